//! What `solve` prints can be given back as a list of moves.

use crate::shipped::puzzles;
use crate::support::{run, run_on};

/// Several starts, costs, a name with a space, and more than nine moves.
const PUZZLE: &str = r#"
    state.n = { type = "0..40", start = 0 }
    state.side = { type = "[2] bool", start = "[true, false]" }
    start = { for = "first in 0..1", do = "n = first" }
    move = [{ name = "up {by}", for = "by in 1..2", do = "n += by", cost = "by * by" }]
    goal.when = "n == 13"
"#;

#[test]
fn the_default_output_is_a_best_solution() {
    // A state this long is not printed beside each move.
    let long = PUZZLE.replace("side", &"side".repeat(20));
    for (puzzle, shown) in [(PUZZLE, "    start "), (&long, "It starts from ")] {
        for options in [&[][..], &["--any"]] {
            let solved = run_on(puzzle, &[&["solve", "puzzle.toml"], options].concat());
            assert!(solved.stdout.contains(shown), "{solved}");
            let verified = run_on(puzzle, &["verify", "puzzle.toml", "--moves", &solved.stdout]);
            assert_eq!(verified.stdout, "This is a best solution: 12 moves, at a cost of 12.\n", "{solved}");
        }
    }
}

#[test]
fn a_trace_of_any_shipped_puzzle_is_read_back() {
    let mut traced = 0;
    for puzzle in puzzles() {
        let input = &puzzle.example_inputs()[0];
        let ask = |more: &[&str]| {
            let target = [puzzle.path.to_str().unwrap(), "--max-states", "200000"];
            run(&[more, &target, &input.iter().map(String::as_str).collect::<Vec<_>>()].concat())
        };
        let trace = ask(&["solve", "--trace"]);
        // A tree of outcomes is no list of moves, and neither are the traces of several cases.
        if trace.status == 0 && trace.stdout.contains("  start") && !trace.stdout.starts_with("Case") {
            let verdict = ask(&["verify", "--moves", &trace.stdout]);
            assert_eq!(verdict.status, 0, "{:?}: {trace}{verdict}", puzzle.path);
            traced += 1;
        }
    }
    assert!(traced >= 30, "{traced}");
}

#[test]
fn a_move_that_is_changed_in_a_trace_is_judged() {
    let trace = run(&["river", "--trace"]).stdout;
    for (right, wrong, cause) in [
        ("2. cross alone  ", "2. take the wolf", "Move 2, take the wolf, is illegal"),
        ("2. cross alone", "3. cross alone", "the next number should be 2"),
    ] {
        let verdict = run(&["verify", "river", "--moves", &trace.replace(right, wrong)]);
        assert!(verdict.status == 1 && verdict.stdout.contains(cause), "{verdict}");
    }
}
