//! Lists, tables and comments in an input, `among`, `[[rewrite]]` and `include`, and lists of a cube's turns.

use std::fs;

use tempfile::TempDir;

use crate::support::{Run, run, run_in, run_on};

const ROADS: &str = "lines of (word, word, int)";

#[track_caller]
fn assert_prints(run: &Run, expected: &str) {
    assert!(run.status == 0 && run.stdout.strip_suffix('\n') == Some(expected), "not {expected:?}: {run}");
}

#[track_caller]
fn assert_refused(run: &Run, parts: &[&str]) {
    assert!(run.status == 2 && parts.iter().all(|part| run.stderr.contains(part)), "not {parts:?}: {run}");
}

/// Reads a text as this type, from `--input` and from `--set`. Items are printed between `/`, and rows between `|`.
fn read(type_: &str, text: &str) -> [Run; 2] {
    let shown = match type_ {
        ROADS => "join([join([r[0], r[1], text(r[2])], '/') for r in x], '|')",
        "[] int" | "[] word" | "lines" => "join(x, '/')",
        _ => "join([join(r, '/') for r in x], '|')",
    };
    let file = format!("input.x = \"{type_}\"\ngoal.when = true\noutput.solved = \"{{{shown}}}\"");
    [format!("--input={text}"), format!("--set=x={text}")]
        .map(|given| run_on(&file, &["puzzle.toml", &given]))
}

#[track_caller]
fn assert_reads(type_: &str, texts: &[&str], expected: &str) {
    for run in texts.iter().flat_map(|text| read(type_, text)) {
        assert_prints(&run, expected);
    }
}

#[track_caller]
fn assert_unreadable(type_: &str, text: &str, cause: &str) {
    for run in read(type_, text) {
        assert_refused(&run, &[cause]);
    }
}

#[test]
fn a_literal_is_read_as_the_plain_array() {
    let rows = ["[[1, 2], [3, 4]]", "rows = [[1, 2],\n  [3, 4],\n]", "((1, 2), (3, 4))"];
    assert_reads("[][] int", &rows, "1/2|3/4");
    assert_reads("[2][3] int", &["[[1, 2, 3], [4, 5, 6]]", "[1,2,3,4,5,6]"], "1/2/3|4/5/6");
    assert_reads("[] word", &[r#"["ant", "big owl"]"#, "['ant', 'big owl']"], "ant/big owl");
    assert_reads("lines", &[r#"["a b", "c"]"#], "a b/c");
    assert_reads("grid", &[r#"maze = ["S.#", "..E"]"#, "[\"S.#\",\n \"..E\"]"], "S/./#|././E");
    assert_reads(ROADS, &[r#"[["Ely", "Hull", 120], ["Hull", "York", 40]]"#], "Ely/Hull/120|Hull/York/40");
}

#[test]
fn brackets_without_quotes_are_part_of_a_grid() {
    assert_reads("grid", &["[..]\n[..]"], "[/././]|[/././]");
}

#[test]
fn a_literal_must_fit_the_type() {
    assert_unreadable("[][] int", "[[1, 2], [3, 4]", "never closed");
    assert_unreadable("[2][3] int", "[[1, 2], [3, 4], [5, 6]]", "needs 2 items");
    assert_unreadable("[2][3] int", "[[1,2],[3,4,5,6]]", "needs 3 items");
    assert_unreadable("[2][3] int", "1 2\n3 4\n5 6", "3 lines of 2");
    assert_unreadable("grid('S.E')", r#"["S.", ".X"]"#, r#"not "X""#);
}

#[test]
fn csv_has_three_delimiters() {
    assert_reads(
        ROADS,
        &[r#"Ely,"New York",120"#, "Ely;New York;120", "Ely\tNew York\t120"],
        "Ely/New York/120",
    );
    assert_reads(ROADS, &["Ely, Hull, 120"], "Ely/Hull/120");
    assert_reads(ROADS, &[r#""a ""b""",c,1"#], r#"a "b"/c/1"#);
    assert_unreadable(ROADS, "Ely,,120", "field 2 of this row has no value");
}

#[test]
fn a_header_is_passed_over_only_if_it_cannot_be_data() {
    let headed = ["from,to,miles\nEly,Hull,120", "from to miles\nEly Hull 120"];
    assert_reads(ROADS, &headed, "Ely/Hull/120");
    assert_unreadable(ROADS, "Ely,Hull,far\nHull,York,40", "not `far`");
    assert_unreadable(ROADS, "Ely,Hull,12O\nYork,Leeds,40", "not `12O`");
    assert_unreadable(ROADS, "from,to,miles", "not `miles`");
}

#[test]
fn a_row_of_words_that_may_be_a_header_is_refused() {
    let pairs = "lines of (word, word)";
    for header in ["from,to", "Source;Target", "node1 node2", "\"city_a\",\"city_b\""] {
        assert_unreadable(pairs, &format!("{header}\nEly,Hull"), "may be a header");
    }
    assert_reads(pairs, &["start,end\nstart,Hull"], "start/end|start/Hull");
    assert_reads(pairs, &["node1,node2\nnode3,node4"], "node1/node2|node3/node4");
    assert_reads(pairs, &["Ely,Hull\nfrom,to"], "Ely/Hull|from/to");
    assert_reads(pairs, &["a,b\nc,d"], "a/b|c/d");
}

#[test]
fn a_comment_has_a_word_and_one_mark() {
    assert_reads("[][] int", &["1 2  # top row\n# the middle\n3 4 // last row"], "1/2|3/4");
    assert_reads("[] word", &["ant owl # two words"], "ant/owl");
    assert_reads("grid('S.E')", &["S.  # top row\n.E"], "S/.|./E");
    assert_reads(ROADS, &["# my roads\nEly Hull 120 # the long one"], "Ely/Hull/120");
    assert_unreadable("[][] int", "1 2 # 3 4", "not `#`");
    assert_unreadable("[][] int", "1 2 # a # row", "not `#`");
}

#[test]
fn what_may_be_data_is_no_comment() {
    assert_reads("lines", &["one # top row\n# two words"], "one # top row/# two words");
    assert_reads("grid", &["S.# top row"], "S/./#/ /t/o/p/ /r/o/w");
    assert_reads("[] word", &["C# F#"], "C#/F#");
    assert_reads(ROADS, &["#A Hull 120"], "#A/Hull/120");
}

#[test]
fn two_conventions_are_refused_unless_the_rest_decides() {
    assert_unreadable("[] int", "1,500", "write 1500, or else 1 500");
    assert_reads("[] int", &["1, 500", "[1,500]"], "1/500");
    assert_reads("[] int", &["1,500 12,5"], "1/500/12/5");
    assert_unreadable("lines of (word, word)", "New York,Boston", "at its commas or at its spaces");
    assert_reads("lines of (word, word)", &["New York,Boston\nEly,Hull"], "New York/Boston|Ely/Hull");
}

#[test]
fn a_value_must_be_among_the_items() {
    let file = r#"
        input.town = { type = "word", among = "towns" }
        input.towns = "[] word"
        goal.when = true
        output.solved = "{town}"
    "#;
    let given = |args: &[&str]| run_on(file, &[&["puzzle.toml"], args].concat());
    let (cause, help) = ("`town` is `Hall`, which is not among `towns`", "did you mean `Hull`?");
    assert_prints(&given(&["-i", "Hull  Ely Hull"]), "Hull");
    assert_refused(&given(&["-i", "Hall  Ely Hull"]), &[cause, help, "--input:1:1"]);
    assert_refused(&given(&["--set", "town=Hall", "-i", "Ely Hull"]), &[cause, help, "--set town:1:1"]);
    assert_refused(&given(&["-i", "hull Hull"]), &[help]);
}

fn tally(args: &[&str]) -> Run {
    let file = r#"
        ignore = '^;'
        rewrite = [
          { match = '\|+', to = "{len(group[0])}" },
          { match = '(\d+)x(\d+)', to = "{number(group[1]) * number(group[2])}" },
          { if = '^!$', match = '!\n|0' },
        ]
        input.counts = "[] 0..20"
        goal.when = true
        output.solved = "{counts}"
    "#;
    run_on(file, &[&["puzzle.toml"], args].concat())
}

#[test]
fn rewrites_apply_in_order_to_the_text_alone() {
    for (input, counts) in
        [("||| 12 ||", "3 12 2"), ("|||x|| 10", "6 10"), ("!\n10 20", "1 2"), ("; note\n1", "1")]
    {
        assert_prints(&tally(&["-i", input]), counts);
    }
    assert_refused(&tally(&["--set", "counts=|||"]), &["`|||`"]);
}

#[test]
fn an_error_points_into_the_text_as_it_was_given() {
    assert_refused(&tally(&["-i", "|||||| oops"]), &["--input:1:8", "1 | |||||| oops\n  |        ^^^^\n"]);
    assert_refused(&tally(&["-i", "1 5x5"]), &["not 25", "1 | 1 5x5\n  |   ^^^\n"]);
}

const FORMAT: &str = r#"input.n = "0.."
define.twice = "2 * n"
accept = "require n != 13 else '`13` is unlucky.'"
rewrite = [{ match = "dozen", to = "12" }]
"#;

/// A folder with `format.toml`, and a `puzzle.toml` that begins with `head`.
fn folder(head: &str, format: &str) -> TempDir {
    let rest = "input.m = { type = 'int', default = 0 }\ngoal.when = true\noutput.solved = '{twice + m}'";
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("puzzle.toml"), format!("{head}\n{rest}")).unwrap();
    fs::write(folder.path().join("format.toml"), format).unwrap();
    folder
}

const INCLUDE: &str = "include = 'format.toml'";

fn including(head: &str, format: &str, input: &str) -> Run {
    run_in(folder(head, format).path(), &["puzzle.toml", "-i", input])
}

#[test]
fn an_included_file_gives_its_inputs_rules_and_checks() {
    assert_prints(&including(INCLUDE, FORMAT, "dozen 1"), "25");
    assert_refused(&including(INCLUDE, FORMAT, "13"), &["`13` is unlucky."]);
}

#[test]
fn an_included_file_is_beside_the_puzzle_wherever_that_is_run_from() {
    let folder = folder(INCLUDE, FORMAT);
    assert_prints(&run(&[folder.path().join("puzzle.toml").to_str().unwrap(), "-i", "4"]), "8");
}

#[test]
fn a_shipped_file_is_included_by_its_name() {
    let file = "include = 'pots'\ngoal.when = true\noutput.solved = '{A + B + C}'";
    assert_prints(&run_on(file, &["puzzle.toml", "-i", "3 5 4"]), "12");
}

#[test]
fn a_missing_file_a_path_and_a_cycle_are_refused() {
    for name in ["absent.toml", "format"] {
        let run = including(&format!("include = '{name}'"), FORMAT, "3");
        assert_refused(&run, &[&format!("`{name}`"), "puzzle.toml:1:"]);
    }
    assert_refused(&including("include = './format.toml'", FORMAT, "3"), &["takes no path"]);
    assert_refused(&including("include = 'puzzle.toml'", FORMAT, "3"), &["includes itself"]);
    assert_refused(&including(INCLUDE, "include = 'puzzle.toml'", "3"), &["includes itself"]);
}

#[test]
fn a_name_must_not_be_in_both_files() {
    for (line, cause) in [("define.twice = 1", "`twice` is already"), ("input.n = 'int'", "`n` is already")] {
        assert_refused(&including(&format!("{INCLUDE}\n{line}"), FORMAT, "3"), &[cause, "puzzle.toml:2:"]);
    }
}

#[test]
fn an_error_in_an_included_file_names_that_file() {
    for (twice, cause) in
        [("", "quoted"), ("'2 * nn'", "unknown name"), ("'6 / (n - 3)'", "division by zero")]
    {
        let format = format!("input.n = 'int'\ndefine.twice = {twice}\n");
        assert_refused(&including(INCLUDE, &format, "3"), &[cause, "format.toml:2:"]);
    }
}

#[test]
fn a_work_folder_is_refused_after_the_included_file_changes() {
    let folder = folder(INCLUDE, FORMAT);
    let count = || run_in(folder.path(), &["stats", "puzzle.toml", "-i", "3", "--work-dir", "work"]);
    assert_eq!((count().status, count().status), (0, 0));
    fs::write(folder.path().join("format.toml"), FORMAT.replace("2 * n", "3 * n")).unwrap();
    assert_refused(&count(), &["before it was edited"]);
}

#[test]
fn a_report_holds_both_texts() {
    let page = run_in(folder(INCLUDE, FORMAT).path(), &["report", "puzzle.toml", "-i", "3", "-o", "-"]);
    assert!(page.stdout.contains("is unlucky") && page.stdout.contains("twice + m"), "{}", page.stderr);
}

fn verify_cube(scramble: &str, moves: &str) -> Run {
    run(&["verify", "rubik", "-i", scramble, "--moves", moves])
}

#[test]
fn turns_may_have_powers_and_a_length() {
    for (scramble, moves, length) in [
        ("U' F2", "F2' U", "2 moves"),
        ("R", "R3", "1 move"),
        ("U' R'", "R U (2f)", "2 moves"),
        ("U' R' U' R'", "(R U)2", "4 moves"),
    ] {
        assert_prints(&verify_cube(scramble, moves), &format!("This is a best solution: {length}."));
    }
}

#[test]
fn a_wide_turn_or_a_rotation_is_not_read_as_something_else() {
    for (scramble, moves, cause) in
        [("U' R'", "r U", "is illegal"), ("U' R' U' R'", "(R U) x2", "is ambiguous")]
    {
        let run = verify_cube(scramble, moves);
        assert!(run.status == 1 && run.stdout.contains(cause), "{run}");
    }
}

#[test]
fn a_comment_that_fits_a_row_is_refused() {
    assert_unreadable("lines of (word, word)", "# Edges\na b", "may be a comment");
    assert_unreadable(ROADS, "A,B,1\n# B,C,2", "may be a comment");
    assert_reads("lines of (word, word)", &["\"#\" wall\n. floor"], "#/wall|./floor");
    assert_reads("lines of (word, word)", &["# x\n. y"], "#/x|./y");
}

#[test]
fn a_header_must_not_show_another_order_or_hide_a_slip() {
    assert_unreadable(ROADS, "weight,source,target\n3,1,2", "`weight` where `x` takes a word");
    assert_unreadable("lines of (int, int)", "to,from\n11,3", "`to` before `from`");
    assert_unreadable("lines of (int, int)", "l0,I5\n11,3", "not `l0`");
    assert_unreadable(ROADS, "Ely,Hull,ten\nYork,Leeds,40", "not `ten`");
    assert_reads("lines of (int, int)", &["x1,y1\n11,3"], "11/3");
}

#[test]
fn an_empty_field_is_refused_but_an_empty_row_is_not() {
    assert_unreadable("[][] int", "1,,3\n4,5,6", "the field before it is empty");
    assert_unreadable("[][] int", "1,2,3\n,5,6", "the field before it is empty");
    assert_reads("[][] int", &["1,,\n4,5,6"], "1|4/5/6");
    assert_reads(ROADS, &["Ely,Hull,120\n,,"], "Ely/Hull/120");
}

#[test]
fn ragged_lines_are_not_folded_into_rows() {
    assert_unreadable("[2][3] int", "1 2\n3 4 5 6", "lines of 2 and 4");
    assert_unreadable("[2][3] int", "[1 2; 3 4; 5 6]", "3 lines of 2");
    assert_reads("[2][3] int", &["[1 2 3; 4 5 6]", "1 2 3 4\n5\n6"], "1/2/3|4/5/6");
    assert_reads("[2][6] int", &["0 1 2 3 4 5 6 7 8 9\n10 11"], "0/1/2/3/4/5|6/7/8/9/10/11");
}

#[test]
fn a_comma_may_follow_a_word_in_quotes() {
    assert_reads("[] word", &[r#""ant", "big owl","cat""#], "ant/big owl/cat");
}
