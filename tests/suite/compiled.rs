//! What is compiled for each shipped puzzle, what stays on the evaluator, and which index it gets.
//!
//! None of this can change an answer, so no other test would notice a puzzle that became a hundred times slower.

#![cfg(feature = "native")]

use itertools::Itertools;

use crate::shipped::{PuzzleFile, puzzles};
use crate::support::{Run, assert_ran_on, run, run_on};

/// Enough for a search to look for an index.
const MAX_STATES: &str = "20000";

/// Cases of puzzles whose defaults are searched through before an index is thought of.
const LARGER: &[&str] = &[
    "pots --input '10007 9973 1'",
    "burnt-pancake --set n=7",
    "hanoi --set pegs=4 --set discs=10",
    "knight --set n=300",
    "lights --set n=5",
    "missionaries --input '300 200 5'",
    "pancake --set n=9",
    "peg-triangle --set rows=6",
    "queens --set n=10",
    "tiles --input '3 4'",
];

/// Runs a command on the puzzle's defaults, or else on its first example.
fn run_natively(command: &str, puzzle: &PuzzleFile) -> Run {
    let has_defaults =
        puzzle.section("input").all(|(_, input)| input.get("default").or(input.get("sample")).is_some());
    let input = if has_defaults { Vec::new() } else { puzzle.example_inputs().remove(0) };
    let mut args = vec![command, puzzle.name(), "--engine", "native", "--verbose"];
    args.extend(["--threads", "1", "--max-states", MAX_STATES]);
    args.extend(input.iter().map(String::as_str));
    run(&args)
}

/// A note without its count of operations, which every optimisation changes.
fn fact(note: &str) -> &str {
    match note.split_once(" (") {
        Some((fact, _)) if note.starts_with("engine: native") => fact,
        _ => note,
    }
}

fn facts(puzzle: &PuzzleFile) -> String {
    // Only `solve` has a use for an estimate.
    let (stats, solve) = (run_natively("stats", puzzle), run_natively("solve", puzzle));
    let engines = [stats.notes("engine: "), solve.notes("engine: ")].concat();
    let engines = engines.into_iter().map(fact).sorted().collect_vec();
    assert!(!engines.is_empty(), "{stats}");
    let facts = [engines, stats.notes("index: "), stats.notes("visited set: ")].concat();
    format!("{}\n  {}\n", puzzle.name(), facts.iter().unique().join("\n  "))
}

#[test]
fn shipped_puzzles() {
    insta::assert_snapshot!(puzzles().iter().map(facts).join(""));
}

#[test]
fn larger_cases() {
    let facts = |case: &&str| {
        let line = format!("stats {case} --engine native --verbose --threads 1 --max-states {MAX_STATES}");
        let run = run(&shlex::split(&line).unwrap().iter().map(String::as_str).collect_vec());
        assert_ran_on("native", &run);
        let facts = [run.notes("index: "), run.notes("visited set: ")].concat();
        assert!(!facts.is_empty(), "{case}: {run}");
        format!("{case}\n  {}\n", facts.join("\n  "))
    };
    insta::assert_snapshot!(LARGER.iter().map(facts).join(""));
}

#[test]
fn a_long_narrow_search_gets_one_loop() {
    let run = run(&["stats", "pots", "--input", "100003 99991 1", "--engine", "native", "--verbose"]);
    assert_eq!(run.notes("engine: one loop").len(), 1, "{run}");
    assert!(run.notes("engine: eval").is_empty(), "{run}");
}

#[test]
fn what_native_code_leaves_to_the_evaluator_is_told_without_verbose() {
    let file = r#"
        state.n = { type = "1..100000", start = 1 }
        move = [{ name = "+1", do = "n += 1" }]
        goal.when = "len(divisors(n)) == 4"
    "#;
    let native = run_on(file, &["puzzle.toml", "--engine", "native"]);
    assert_eq!(native.status, 0, "{native}");
    assert_eq!(native.notes("engine: eval for ").len(), 1, "{native}");
    assert_eq!(run_on(file, &["puzzle.toml"]).stderr, "");
}

/// The run of equal cells is counted by a `while`, so its length has no bound that translation can find.
#[test]
fn a_range_that_a_loop_has_counted_is_compiled_up_to_the_size_of_the_board() {
    let file = r#"
        state.row = { type = "[5] 0..2", start = 0 }
        state.extra = { type = "0..3", start = 0 }
        [[move]]
        name = "{i}"
        for = "i in 0..4"
        do = """
        let run = 1
        while i + run < 5 and row[i + run] == row[i] { run += 1 }
        for k in 0..<run + extra { row[(i + k) % 5] = (row[(i + k) % 5] + 1) % 3 }
        extra = run % 4"""
    "#;
    let count = |engine| run_on(file, &["stats", "puzzle.toml", "--engine", engine, "--verbose"]);
    let (native, eval) = (count("native"), count("eval"));
    assert!(native.status == 0 && native.stdout == eval.stdout, "{native}{eval}");
    assert!(native.stderr.contains("native for the moves"), "{native}");
}
