//! Limits bind all the work and all the output, and a stop says what it has stopped.

use serde_json::Value as Json;

use crate::support::{Run, run_in, run_on};

/// A binary tree of `2 * n + 1` states.
const TREE: &str = r#"
cases = "until end"
input.n = "1.."
state.x = { type = "0..1000000000000000", start = 0 }
move = [{ name = "a", when = "x < n", do = "x = 2 * x + 1" }, { name = "b", when = "x < n", do = "x = 2 * x + 2" }]
"#;

const LINE: &str = r#"
input.n = "1.."
state.x = { type = "0..n", start = 0 }
move = [{ name = "r", do = "x += 1" }]
goal.when = "x == n"
"#;

const STARTS: &str = r#"
state.x = { type = "0..100000000000", start = 0 }
start = { for = "i in 0..100000000000", do = "x = i" }
move = [{ name = "a", do = "x += 1" }]
goal.when = "x < 0"
"#;

fn run(text: &str, line: &str) -> Run {
    run_on(text, &shlex::split(line).unwrap().iter().map(String::as_str).collect::<Vec<_>>())
}

fn objects(run: &Run) -> Vec<Json> {
    run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[track_caller]
fn assert_stopped(run: &Run, message: &str) {
    assert!(
        run.status == 3 && run.stderr.starts_with(&format!("error: stopped at the limit on {message}")),
        "{run}"
    );
}

#[test]
fn of_cases_side_by_side_only_the_one_that_is_too_large_stops() {
    let input = format!("5 5 3000000000 {}", "20000 ".repeat(24));
    let run = run(TREE, &format!("stats puzzle.toml -i '{input}' --json --max-memory 50M --threads 8"));
    let found = objects(&run).into_iter().map(|object| match object["status"].as_str() {
        Some("complete") => object["states"].to_string(),
        _ => format!("case {} stops on {}", object["case"], object["limit"]),
    });
    let expected = [vec!["11", "11", "case 3 stops on \"memory\""], vec!["40001"; 24]].concat();
    assert_eq!(found.collect::<Vec<_>>(), expected);
    assert_eq!(run.stderr.matches("error: ").count(), 1, "{run}");
}

#[test]
fn starts_are_built_within_each_limit() {
    for (option, limit) in
        [("--max-memory 40M", "memory"), ("--max-states 9", "states"), ("--timeout 0.5", "time")]
    {
        let run = run(STARTS, &format!("puzzle.toml {option}"));
        assert_stopped(&run, &format!("{limit}, while building the start states\n"));
    }
}

#[test]
fn a_stop_in_a_definition_shows_it() {
    let text = "define.slow = 'sum(i % 2 for i in 0..10 ** 15)'\nstate.x = { type = 'bool', start = false }\ngoal.when = 'slow == 0'";
    let run = run(text, "puzzle.toml --timeout 0.5 --json");
    assert_stopped(&run, "time, while computing a definition");
    assert!(run.stderr.contains("1 | define.slow = "), "{run}");
    let keys: Vec<_> = objects(&run)[0].as_object().unwrap().keys().cloned().collect();
    assert_eq!(keys, ["case", "status", "limit", "depth", "states", "bound"]);
}

#[test]
fn a_stop_after_the_search_says_what_was_being_done() {
    let long_names = LINE.replace("\"r\"", &format!("\"{}\"", "r".repeat(10_000)));
    let replay = run(&long_names, "puzzle.toml -i 20000 --max-memory 60M");
    assert_stopped(&replay, "memory, while replaying the moves that were found\n");

    let slow_template = format!("{LINE}output.solved = '{{sum(i % 2 for i in 0..10 ** 15)}}'");
    assert_stopped(
        &run(&slow_template, "puzzle.toml -i 2 --timeout 0.5"),
        "time, while preparing the answer\n",
    );
}

/// Runs a puzzle whose cases are numbers, each of which scores itself, on an input that is too long for an argument.
fn run_total(total: &str, input: &str, options: &[&str]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let puzzle = format!(
        "cases = 'until end'\ninput.n = 'int'\ngoal.when = true\noutput = {{ score = 'n', total = '{total}' }}"
    );
    std::fs::write(folder.path().join("puzzle.toml"), puzzle).unwrap();
    std::fs::write(folder.path().join("input"), input).unwrap();
    run_in(folder.path(), &[&["puzzle.toml", "--input-file", "input"], options].concat())
}

#[test]
fn a_million_cases_are_totalled_in_little_memory() {
    let total = "{sum(result.scores)} {min(result.scores)} {max(result.scores)} {len(result.scores)}";
    let run = run_total(total, &"2 1 4 3 ".repeat(250_000), &["--max-memory", "36M", "--threads", "2"]);
    assert_eq!(run.to_string(), "2500000 1 4 1000000\n");
}

#[test]
fn a_total_is_the_same_whether_or_not_it_lists_the_scores() {
    let most = i64::MAX;
    for input in ["", "3 -1 2", &format!("{most} -1 1"), &format!("{most} 1 -1")] {
        for function in ["sum", "min", "max", "len"] {
            let [summed, listed] = ["result.scores", "result.scores ++ []"].map(|scores| {
                let run = run_total(&format!("{{{function}({scores})}}"), input, &["--quiet"]);
                (run.status, run.stdout, run.stderr.lines().next().map(str::to_owned))
            });
            assert_eq!(summed, listed, "{function} of {input}");
        }
    }
}

#[test]
fn a_run_stops_once_if_no_later_case_has_room() {
    for line in ["stats puzzle.toml -i '1 2 3 4'", "stats puzzle.toml --sweep n=1..4"] {
        let run = run(TREE, &format!("{line} --max-memory 1M"));
        assert_stopped(&run, "memory");
        assert_eq!(run.stderr.matches("error: ").count(), 1, "{run}");
    }
}

#[cfg(feature = "native")]
mod compiling {
    use super::*;

    /// Its second move is some hundreds of thousands of operations.
    const HEAVY: &str = r#"
state.x = { type = "0..1000000", start = 0 }
move = [
    { name = "light", when = "x < 1", do = "x += 1" },
    { name = "heavy", when = "x < 1", do = "x = 2 + sum((x + i) * (x + j) % 7 for i in 0..399 for j in 0..399) % 2" },
]
"#;

    #[test]
    fn code_that_would_be_too_large_names_its_cause() {
        let run = run(HEAVY, "stats puzzle.toml --engine native");
        let note = "the code would be too large, above all for `sum((x + i) * (x + j) % 7 for i in";
        assert!(run.status == 0 && run.stderr.contains(note), "{run}");

        let statements =
            HEAVY.replace("x = 2 + sum(", "for i in 0..399 { for j in 0..399 { x = (x * i + j) % 1009 } } #");
        let run = super::run(&statements, "stats puzzle.toml --engine native");
        assert!(run.status == 0 && run.stderr.contains("too large, above all for the move `heavy`"), "{run}");
    }

    #[test]
    fn compiling_keeps_within_the_memory() {
        let run = run(&HEAVY.replace("399", "149"), "stats puzzle.toml --engine native --max-memory 40M");
        assert_stopped(&run, "memory, while compiling the rules");
    }
}

#[test]
fn a_cell_or_a_name_may_be_wider_than_a_formatter_can_pad() {
    let wide = "w".repeat(70_000);
    let rules = LINE.replace("\"r\"", &format!("\"{wide}\""));
    let table = format!("enum.Cell = ['{wide}', 'a']\noutput.draw = '[[Cell[0]], [a]]'{rules}");
    let traced = run(&table, "puzzle.toml -i 1 --trace");
    assert!(
        traced.status == 0 && traced.stdout.contains(&format!("{}a\n", " ".repeat(69_999))),
        "{}",
        traced.stderr
    );

    let swept = run(
        &format!("input.{wide} = 'int'{LINE}"),
        &format!("stats puzzle.toml --set n=1 --sweep {wide}=7..7"),
    );
    assert!(
        swept.status == 0 && swept.stdout.contains(&format!("\n{}7 ", " ".repeat(69_999))),
        "{}",
        swept.stderr
    );
}

#[test]
fn so_may_one_of_the_states_that_are_shown_side_by_side() {
    let drawn = LINE.replace("x == n", "x > n") + r#"output.draw = "['x' for _ in 0..x * 70000]""#;
    let run = run(&drawn, "puzzle.toml -i 1");
    assert!(run.status == 0 && run.stdout.contains(&"x".repeat(70_001)), "{}", run.stderr);
}

#[test]
fn a_list_longer_than_a_batch_is_sorted_and_filtered_as_a_whole() {
    let text = "state.x = { type = '0..150000', start = 0 }\nmove = [{ name = 'a', do = 'x = (x + 7919) % 150001' }]";
    let listed = run(text, "states puzzle.toml --where 'x % 10 != 3'");
    assert!(listed.stdout.lines().eq((0..=150_000).filter(|x| x % 10 != 3).map(|x| x.to_string())));
}

#[test]
fn json_integers_are_written_in_full() {
    let listed = run("state.x = { type = '0..2 ** 60', start = '2 ** 53 + 1' }", "states puzzle.toml --json");
    assert!(listed.stdout.contains(r#"[{"x":9007199254740993}]"#), "{listed}");
}

#[cfg(target_os = "linux")]
mod streaming {
    use std::io::Read;

    use super::*;
    use crate::support::command;

    const LIMIT: u64 = 40_000_000;

    /// Checks that a command prints more than its limit on memory, and has kept within that when it begins to.
    fn assert_streams(text: &str, line: &str) {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(file.path(), text).unwrap();
        let line = format!("{line} --max-memory {LIMIT}").replace("FILE", file.path().to_str().unwrap());
        let mut child = command(&line.split(' ').collect::<Vec<_>>()).spawn().unwrap();
        let mut output = child.stdout.take().unwrap();
        // The program cannot end before the rest has been read.
        output.read_exact(&mut [0]).expect(&line);
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB")).unwrap();
        let printed = std::io::copy(&mut output, &mut std::io::sink()).unwrap();
        assert!(child.wait().unwrap().success(), "{line}");
        assert!(peak.trim().parse::<u64>().unwrap() * 1024 < LIMIT, "{line} took {peak} kB");
        assert!(printed > LIMIT, "{line} printed only {printed} bytes");
    }

    #[test]
    fn lists_of_states_and_of_paths() {
        let long_key = format!("{LINE}state.{} = {{ type = 'bool', start = false }}", "y".repeat(5000));
        assert_streams(&long_key, "states FILE -i 9000 --json");
        assert_streams(&long_key, "solve FILE -i 9000 --json --trace");
        let long_name = LINE.replace("\"r\"", &format!("\"{}\"", "r".repeat(1000)));
        assert_streams(&long_name, "states FILE -i 300 --paths");
        assert_streams(&long_name, "states FILE -i 300 --paths --json");
    }

    #[test]
    fn pictures() {
        let cells = format!("enum.Cell = ['{}', 'a']", "w".repeat(1000));
        let drawn = format!("{cells}\noutput.draw = '[[Cell[min(i, 1)]] for i in 0..51]'{LINE}");
        assert_streams(&drawn, "states FILE -i 800 --draw");
        assert_streams(&drawn, "solve FILE -i 800 --trace");
    }

    #[test]
    fn all_solutions() {
        let forked = LINE
            .replace("name = \"r\"", &format!("name = \"{}{{i}}\", for = \"i in 0..1\"", "r".repeat(5000)));
        assert_streams(&forked, "solve FILE -i 10 --all");
        assert_streams(&forked, "solve FILE -i 10 --all --json");
    }
}

#[test]
fn starts_that_could_never_be_built_are_refused() {
    let file = "state.a = { type = '[5] 0..119', start = 0 }
        start = { for = 'v in 0..119, w in 0..119, x in 0..119, y in 0..119, z in 0..119', do = 'a = [v, w, x, y, z]' }
        goal.when = 'sum(a) == 500'";
    let run = crate::support::run_on(file, &["puzzle.toml"]);
    assert!(
        run.status == 2
            && run.stderr.contains("24,883,200,000 combinations")
            && run.stderr.contains("`start.when`"),
        "{run}"
    );
}
