//! The spelling does not matter: however its author puts a puzzle, the search is derived from its rules.
//!
//! The files in `tests/spellings` whose names begin with the same word are one puzzle and one position. The
//! cost in each one's example is from a separate search, with no derived bounds.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::shipped::{PuzzleFile, files};
use crate::support::{Run, run};

const DERIVED_SEARCHES: [&str; 3] =
    ["search: IDA* with derived bounds", "search: from both ends", "algebra: the moves turn dials"];

fn spellings() -> Vec<PuzzleFile> {
    files("tests/spellings").into_iter().map(PuzzleFile::read).collect()
}

fn cost(spelling: &PuzzleFile) -> i64 {
    spelling.table["example"][0]["cost"].as_integer().unwrap()
}

fn is_derived(run: &Run) -> bool {
    DERIVED_SEARCHES.iter().any(|search| !run.notes(search).is_empty())
}

#[test]
fn a_family_expects_one_cost() {
    let mut costs = BTreeMap::new();
    for spelling in &spellings() {
        let (family, _) = spelling.name().split_once('-').unwrap();
        let expected = *costs.entry(family.to_owned()).or_insert(cost(spelling));
        assert_eq!(cost(spelling), expected, "{}", spelling.name());
    }
}

#[test]
fn a_derived_search_solves_each_spelling() {
    let fault = |spelling: &PuzzleFile| {
        let run = run(&["check", spelling.path.to_str().unwrap(), "--verbose", "--max-memory", "1GiB"]);
        (run.status != 0 || !is_derived(&run)).then(|| format!("{}:\n{run}", spelling.name()))
    };
    let faults = spellings().iter().filter_map(fault).join("\n");
    assert!(faults.is_empty(), "{faults}");
}

/// Michael Reid proved that the pattern of six spots takes 8 turns.
#[test]
fn a_cube_may_be_scrambled_by_its_input_or_by_moves() {
    let six_spots = "U D' R L' F B' U D'";
    for scramble in [&["--input", six_spots][..], &["--input", "()", "--after", six_spots]] {
        let run = run(&[&["rubik", "--verbose"], scramble].concat());
        assert!(is_derived(&run), "{run}");
        assert_eq!(run.stdout.split_whitespace().count(), 8, "{run}");
    }
}

#[test]
fn a_scramble_that_cannot_be_read_is_an_error() {
    for scramble in
        ["R 2", "2R", "R22", "R0", "R''", "R'2", "' R", "(R U", "R U)", "(2R)", "[R, U]", "r", "Rw", "M"]
    {
        let run = run(&["rubik", "--input", scramble]);
        assert!(run.status == 2 && run.stderr.contains("scramble"), "{scramble}: {run}");
    }
}

/// A puzzle that loses its actions keeps its answers, so no other test would notice.
#[test]
fn shipped_puzzles_have_actions() {
    let names = "tiles cube pancake burnt-pancake hanoi lights peg-triangle sokoban rubik topspin";
    let actions = |name| {
        let run = run(&[name, "--verbose"]);
        format!("{name}: {}\n", run.notes("actions: ").join("; "))
    };
    insta::assert_snapshot!(names.split(' ').map(actions).join(""));
}
