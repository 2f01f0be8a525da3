//! A shipped puzzle never answers for a misreading. An input that is written in another way has the same answer, or is
//! refused.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::shipped::puzzles;
use crate::support::{Run, run};

/// Every way to make one kind of change to a text. None of them gives the input of another case.
type Change = fn(&str) -> Vec<String>;

/// Each kind of change, with the least number of times that it must be tried, and accepted.
const CHANGES: [(&str, Change, usize, usize); 9] = [
    ("separators", separators, 60, 25),
    ("quotes", quotes, 60, 2),
    ("letter case", letter_case, 10, 3),
    ("title", title, 60, 4),
    ("header", header, 60, 4),
    ("comment", comment, 60, 40),
    ("literal", literal, 60, 30),
    ("joined rows", joined_rows, 20, 10),
    ("transposed rows", transposed_rows, 3, 0),
];

/// How many changes of each kind are made to one input.
const DRAWS: usize = 2;

/// Whether the text is words and numbers, as opposed to a picture or a notation.
fn is_plain(text: &str) -> bool {
    text.chars().all(|c| c.is_alphanumeric() || c.is_whitespace())
}

fn is_numeric(text: &str) -> bool {
    text.split_whitespace().all(|word| word.parse::<i64>().is_ok())
}

fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}

fn by_line(text: &str, change: impl Fn(&str) -> String) -> String {
    text.lines().map(change).collect::<Vec<_>>().join("\n")
}

fn quoted(items: &[&str], quote: char, gap: &str) -> String {
    items.iter().map(|item| format!("{quote}{item}{quote}")).collect::<Vec<_>>().join(gap)
}

fn separators(text: &str) -> Vec<String> {
    let gaps = [",", ", ", ";", "\t", " | "].into_iter().filter(|_| is_plain(text));
    gaps.map(|gap| by_line(text, |line| words(line).join(gap))).collect()
}

fn quotes(text: &str) -> Vec<String> {
    let with = |quote| {
        if is_plain(text) {
            vec![by_line(text, |line| quoted(&words(line), quote, " "))]
        } else if text.contains('\n') {
            ["", ","].map(|end| by_line(text, |line| format!("{quote}{line}{quote}{end}"))).into()
        } else {
            Vec::new()
        }
    };
    [with('"'), with('\'')].concat()
}

/// A picture with both kinds of letter tells things apart by them, as keys from doors.
fn letter_case(text: &str) -> Vec<String> {
    let has_both = text.contains(char::is_lowercase) && text.contains(char::is_uppercase);
    if has_both && !is_plain(text) { Vec::new() } else { vec![text.to_uppercase(), text.to_lowercase()] }
}

fn title(text: &str) -> Vec<String> {
    ["My puzzle", "Title: An easy one", "Puzzle of the day"].map(|title| format!("{title}\n{text}")).into()
}

/// Names for the columns, above the first line or the second.
fn header(text: &str) -> Vec<String> {
    let with = |names| {
        let second = text.split_once('\n').map(|(first, rest)| format!("{first}\n{names}\n{rest}"));
        second.into_iter().chain([format!("{names}\n{text}")])
    };
    ["from,to,length", "first second third"].into_iter().flat_map(with).collect()
}

fn comment(text: &str) -> Vec<String> {
    let lines: Vec<_> = text.lines().collect();
    let mut changed = Vec::new();
    for comment in ["# from the book", "// from the book"] {
        changed.extend([format!("{comment}\n{text}"), format!("{text}\n{comment}")]);
        for (at, line) in lines.iter().enumerate().filter(|(_, line)| !line.trim().is_empty()) {
            let commented = format!("{line}  {comment}");
            changed.push([&lines[..at], &[commented.as_str()], &lines[at + 1..]].concat().join("\n"));
        }
    }
    changed
}

fn literal(text: &str) -> Vec<String> {
    let lists = if is_numeric(text) {
        let rows = text.lines().map(words).filter(|row| !row.is_empty());
        let rows: Vec<_> = rows.map(|row| format!("[{}]", row.join(", "))).collect();
        if rows.len() == 1 { rows } else { vec![format!("[{}]", rows.join(", "))] }
    } else {
        let items = if text.contains('\n') { text.lines().collect() } else { words(text) };
        ['"', '\''].map(|quote| format!("[{}]", quoted(&items, quote, ", "))).into()
    };
    lists.into_iter().flat_map(|list| [format!("data = {list}"), list]).collect()
}

fn joined_rows(text: &str) -> Vec<String> {
    [" ", ", "].map(|gap| text.replace('\n', gap)).into()
}

/// A square block, or one with no sizes before it, would be another case when transposed.
fn transposed_rows(text: &str) -> Vec<String> {
    let sizes = |words: &[&str]| {
        let [rows, columns] = words else { return None };
        let sizes: (usize, usize) = (rows.parse().ok()?, columns.parse().ok()?);
        (sizes.0 != sizes.1 && sizes.0 > 1 && sizes.1 > 1).then_some(sizes)
    };
    let transposed = |cells: &[&str], columns: usize, gap: &str| {
        let column = |at| cells.iter().skip(at).step_by(columns).copied().collect::<Vec<_>>().join(gap);
        (0..columns).map(column).collect::<Vec<_>>().join("\n")
    };
    let (all, lines) = (words(text), text.lines().collect::<Vec<_>>());
    if let Some((rows, columns)) = all.get(..2).and_then(sizes)
        && is_numeric(text)
        && all.len() == 2 + rows * columns
    {
        return vec![format!("{rows} {columns}\n{}", transposed(&all[2..], columns, " "))];
    }
    let below = |at: usize| {
        let (rows, columns) = sizes(&words(lines[at]))?;
        let block = lines.get(at + 1..at + 1 + rows)?;
        let gap = if block.iter().any(|row| words(row).len() > 1) { " " } else { "" };
        let cells = block.iter().map(|row| row.split(gap).filter(|cell| !cell.is_empty()).collect());
        let cells: Vec<Vec<_>> = cells.collect();
        cells.iter().all(|row| row.len() == columns).then(|| {
            let block = transposed(&cells.concat(), columns, gap);
            [&lines[..=at], &[block.as_str()], &lines[at + 1 + rows..]].concat().join("\n")
        })
    };
    (0..lines.len()).filter_map(below).collect()
}

fn solve(puzzle: &str, input: &str) -> Run {
    let options = ["--json", "--engine", "eval", "--threads", "1", "--max-states", "3000"];
    run(&[&[puzzle, &format!("--input={input}")], &options[..]].concat())
}

/// The status, the length and the cost of each case.
fn answers(run: &Run) -> Vec<[Value; 3]> {
    let cases = run.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    cases.map(|case| ["status", "length", "cost"].map(|key| case[key].clone())).collect()
}

#[test]
fn an_input_in_another_form_has_the_same_answer_or_is_refused() {
    let mut counts = BTreeMap::<_, (usize, usize)>::new();
    let mut misread = Vec::new();
    for puzzle in puzzles().iter().filter(|file| !file.path.parent().unwrap().ends_with("formats")) {
        // A new puzzle leaves the draws of the others as they were.
        let mut random = fastrand::Rng::with_seed(puzzle.name().bytes().map(u64::from).sum());
        let inputs = puzzle.example_inputs();
        let inputs = inputs.iter().filter_map(|options| Some(options.get(1)?.trim_end()));
        let solved =
            inputs.filter(|input| input.len() <= 400).map(|input| (input, solve(puzzle.name(), input)));
        for (input, plain) in solved.filter(|(_, run)| run.status == 0).take(3) {
            for (kind, change, ..) in CHANGES {
                let mut changed = change(input);
                changed.retain(|text| text != input);
                random.shuffle(&mut changed);
                for text in changed.iter().take(DRAWS) {
                    let run = solve(puzzle.name(), text);
                    let (tried, accepted) = counts.entry(kind).or_default();
                    *tried += 1;
                    if run.status == 0 && answers(&run) == answers(&plain) {
                        *accepted += 1;
                    } else if run.status != 2 {
                        misread
                            .push(format!("{} with {kind}:\n{text}\n{run}and not\n{plain}", puzzle.name()));
                    }
                }
            }
        }
    }
    assert!(misread.is_empty(), "{}", misread.join("\n"));
    for (kind, _, least_tried, least_accepted) in CHANGES {
        let (tried, accepted) = counts[kind];
        assert!(tried >= least_tried && accepted >= least_accepted, "{kind}: {counts:?}");
    }
}

/// Checks the status and that some line of what is printed has these words.
fn assert_gives(puzzle: &str, options: &[&str], status: i32, cases: &[(&str, &str)]) {
    for (input, expected) in cases {
        let run = run(&[&[puzzle, "--input", input], options].concat());
        let printed = if status == 0 { &run.stdout } else { &run.stderr };
        assert!(run.status == status && printed.contains(expected), "{input:?} gave {run}");
    }
}

#[test]
fn a_route_needs_places_that_are_spelt_one_way() {
    let (two_cases, two_places) = ("A C\nA B 1\nb C 2", "may be one place");
    let refused = [
        ("Ash Elms\nAsh Elm 4", "did you mean `Elm`?"),
        (two_cases, two_places),
        ("A C\nA B 1\nB, C 2", two_places),
        ("A C\nA 'B' 1\nB C 2", two_places),
    ];
    assert_gives("route", &[], 2, &refused);
    assert_gives("route", &["--set", "exact_names=true"], 0, &[(two_cases, "impossible")]);
}

#[test]
fn the_counts_of_a_graph_are_not_its_ends() {
    let (ends, counts) = (["--set", "from=1", "--set", "to=3"], "may count the places and the roads");
    assert_gives("route", &[], 2, &[("3 2\n1 2 5\n2 3 5", counts), ("2 3\n1 2 5\n2 3 5", counts)]);
    assert_gives("route", &[], 0, &[("1 3\n1 2 5\n2 3 5", "cost of 10")]);
    assert_gives("route", &ends, 2, &[("3 2 1\n1 2 5\n2 3 5", counts)]);
    let arcs = [("p sp 3 2\na 1 2 5\na 2 3 5", "cost of 10"), ("p sp 3 2\na 1 2 5\na 3 2 5", "impossible")];
    assert_gives("route", &ends, 0, &arcs);
    assert_gives("route", &ends, 2, &[("p sp 3 3\na 1 2 5\na 2 3 5", "declares 3 arcs, and 2 follow")]);
}

#[test]
fn a_ladder_folds_letter_case_but_takes_no_names() {
    let (ladder, named) = ("pin pit pat hat", "pin hat\nPit pat hat");
    let read = [
        ("PIN HAT\npit pat hat", "PIN PIT PAT HAT"),
        ("pin hat\nPIT PAT HAT", ladder),
        ("pin hat\n['pit', 'pat',\n\n'hat']", ladder),
        ("pin hat\npit pat hat it's café Pan", ladder),
    ];
    assert_gives("word-ladder", &[], 0, &read);
    let refused = [
        (named, "such as `Pit`"),
        ("pin hat\npit pat hut", "did you mean `hut`?"),
        ("pin hat\npit|pat hat", "`pit|pat` may stand for pit"),
    ];
    assert_gives("word-ladder", &[], 2, &refused);
    assert_gives("word-ladder", &["--set", "capitals=are_words"], 0, &[(named, ladder)]);
    assert_gives("word-ladder", &["--set", "capitals=are_names"], 0, &[(named, "impossible")]);
}

#[test]
fn a_slip_is_refused_with_its_cause() {
    for (puzzle, input, cause) in [
        ("valves", "AA 0 BB, cc\nBB 5 AA", "`cc` stands among the tunnels"),
        ("valves", "AA 0 BB, ZZ\nBB 5 AA", "`ZZ`, which has no line"),
        ("valves", "AA 0 BB\nBB 5 CC\nCC 1 BB", "goes both ways"),
        ("valves", "AA 0 BB\nBB 5 AA\nBB 1 AA", "more than one line"),
        ("mu", "MI mu", "`mu` is not a word"),
        ("mu", "MI MIIII 3", "more than 3 letters"),
        ("bridge", "4 1 2 5 10", "may count the people"),
        ("pancake", "4231", "digits run together"),
        ("burnt-pancake", "312", "digits run together"),
        ("topspin", "213456", "digits run together"),
        ("route", "4\n3\n1 2 5\n2 3 4\n3 4 1", "may count the places and the roads"),
        ("noughts-and-crosses", "XO\n.X.\n..O.", "lines of 2 and 3 and 4"),
        ("maze", "   \nS#E\n # ", "a row of floor?"),
        ("fifteen", "Puzzle 1\n1 2\n0 3\n\nPuzzle 2\n1 0\n3 2", "under `Puzzle 2` the goal?"),
        ("word-ladder", "end = 'hat'\nstart = 'pin'\nwords = ['pit', 'pat', 'hat']", "out of order"),
        ("word-ladder", "words = ['pit', 'pat', 'hat']\nstart = 'pin'\nend = 'hat'", "out of order"),
        ("cube", "R U", "--set scramble"),
    ] {
        assert_gives(puzzle, &[], 2, &[(input, cause)]);
    }
}

#[test]
fn a_dressed_input_has_the_answer_of_the_plain_one() {
    for (puzzle, dressed, plain) in [
        ("maze", "  _S_\n  ###\n  _E_", ".S.\n###\n.E."),
        ("maze", "0S0 \n### \n0E0 ", ".S.\n###\n.E."),
        ("maze", "\"   \",\n\"S#E\",\n\" # \"", "...\nS#E\n.#."),
        ("maze", "maze = [\n  \"S#E\",  # top row\n  \"...\",\n]", "S#E\n..."),
        ("maze", "S.#  # top row\n..E", "S.#\n..E"),
        ("sokoban", "#####\n#@$.#  # the row\n#####", "#####\n#@$.#\n#####"),
        ("fifteen", "Desired state:\n1 2\n3 0\n\nCurrent state:\n0 2\n1 3", "0 2\n1 3"),
        ("fifteen", "goal_state = [[1, 2], [3, 0]]\nstart_state = [[0, 2], [1, 3]]", "0 2\n1 3"),
        ("tiles", "1 2 3\n4 _ 5", "1 2 3\n4 0 5"),
        ("rubik", r#"["R", "U'", 'F2']"#, "R U' F2"),
        ("skewb", "R U // easy", "R U"),
        ("valves", "AA 0 BB  # the start\nBB 13 AA", "AA 0 BB\nBB 13 AA"),
        ("route", "A,C\nA,B,1\nB,C,2", "A C\nA B 1\nB C 2"),
    ] {
        let (found, expected) = (solve(puzzle, dressed), solve(puzzle, plain));
        assert!(found.status == 0 && answers(&found) == answers(&expected), "{dressed:?} gave {found}");
    }
}

#[test]
fn a_turn_of_an_inner_layer_is_no_repeat() {
    let run = run(&["verify", "rubik", "--input", "R2", "--moves", "2R"]);
    assert!(run.status == 1 && run.stdout.contains("no such move"), "{run}");
}
