//! Puzzle files that were written for a release keep their meaning, and shipped puzzles keep their answers.
//!
//! `tests/released/checksums.txt` has the checksum of each shipped file as it was released. While a file is
//! unchanged, its own examples test both promises. Once it is rewritten, its released text must be kept under
//! `tests/released/`, at the path that it had.

use std::path::Path;

use serde_json::Value as Json;

use crate::shipped::{PuzzleFile, puzzles};
use crate::support::{Run, on_both_engines, run_on};

const CHECKSUMS: &str = include_str!("../released/checksums.txt");
const RELEASE_COMMIT: &str = "7339d1f";

/// A shipped puzzle whose text is no longer that of the release.
struct Rewritten {
    released: PuzzleFile,
    current: PuzzleFile,
}

/// FNV-1a, of 64 bits.
fn checksum(text: &str) -> String {
    let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    format!("{:016x}", text.bytes().fold(0xcbf2_9ce4_8422_2325, mix))
}

fn rewritten() -> Vec<Rewritten> {
    let (mut shipped, mut rewritten) = (puzzles(), Vec::new());
    for line in CHECKSUMS.lines() {
        let (sum, path) = line.split_once(' ').unwrap();
        let place = shipped.iter().position(|puzzle| puzzle.path.file_name() == Path::new(path).file_name());
        let current = shipped.swap_remove(place.unwrap_or_else(|| panic!("{path} is no longer shipped")));
        if checksum(&current.text) == sum {
            continue;
        }
        let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released").join(path);
        let folder = Path::new(path).parent().unwrap().display();
        let keep = format!(
            "mkdir -p tests/released/{folder} && git show {RELEASE_COMMIT}:{path} > tests/released/{path}"
        );
        assert!(fixture.exists(), "{path} has changed, so keep its released text:\n{keep}");
        let released = PuzzleFile::read(fixture);
        assert_eq!(checksum(&released.text), sum, "this is not the released text; restore it:\n{keep}");
        rewritten.push(Rewritten { released, current });
    }
    rewritten
}

fn assert_examples_hold(name: &str, text: &str) {
    let run = on_both_engines(&["check", "puzzle.toml"], |args| run_on(text, args));
    assert_eq!(run.status, 0, "{name}: {run}");
}

fn solve(puzzle: &PuzzleFile, input: &[String], options: &[&str]) -> Run {
    let mut args = vec!["puzzle.toml"];
    args.extend(input.iter().map(String::as_str));
    args.extend(options);
    run_on(&puzzle.text, &args)
}

/// For each case, the parts of its answer that are promised. The wording of a reason is not.
fn answers(puzzle: &PuzzleFile, input: &[String]) -> Vec<[Json; 3]> {
    let promised = |line: &str| {
        let answer: Json = serde_json::from_str(line).unwrap();
        ["status", "cost", "moves"].map(|key| answer[key].clone())
    };
    solve(puzzle, input, &["--json"]).stdout.lines().map(promised).collect()
}

#[test]
fn released_files_keep_their_meaning() {
    for Rewritten { released, .. } in rewritten() {
        assert_examples_hold(released.name(), &released.text);
    }
}

#[test]
fn released_examples_hold_on_the_current_files() {
    for Rewritten { released, current } in rewritten() {
        let examples = toml::Table::from_iter([("example".to_owned(), released.table["example"].clone())]);
        assert_examples_hold(current.name(), &format!("{}\n{examples}", current.text));
    }
}

/// An example may claim only a length, but the moves and the file's own output are promised too.
#[test]
fn the_current_files_print_what_the_released_ones_do() {
    for Rewritten { released, current } in rewritten() {
        for input in released.example_inputs() {
            let place = format!("{} {input:?}", current.name());
            assert_eq!(answers(&released, &input), answers(&current, &input), "{place}");
            // A picture is for people, and may change.
            let output = released.table.get("output").and_then(toml::Value::as_table);
            if output.is_some_and(|output| output.keys().any(|key| key != "draw")) {
                // So may the reason that a goal is impossible.
                let printed = |puzzle| {
                    let text = solve(puzzle, &input, &[]).stdout;
                    text.split_inclusive("The goal is impossible.").next().unwrap_or_default().to_owned()
                };
                assert_eq!(printed(&released), printed(&current), "{place}");
            }
        }
    }
}
