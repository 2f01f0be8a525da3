//! The spelling does not matter: however its author puts a puzzle, the search is derived from its rules.
//!
//! The files in `tests/spellings` whose names begin with the same word are one puzzle and one position. The
//! cost in each one's example is from a separate search, with no derived bounds.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::shipped::{PuzzleFile, files};
use crate::support::{Run, run, run_on};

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

#[test]
fn pancakes_keep_their_bound_in_any_order_of_cells() {
    // The cell `order[k]` holds the pancake that is `k` from the top.
    let file = "define.order = '[(7 * k + 3) % 20 for k in 0..19]'
        define.stack = [13, 2, 17, 8, 0, 19, 5, 11, 15, 3, 9, 18, 6, 1, 14, 10, 4, 16, 12, 7]
        state.a = { type = '[20] distinct 0..19', start = '[stack[find(order, cell)] for cell in 0..19]' }
        move = [{ name = '{k}', for = 'k in 2..20', do = 'a = cycled(a, [[order[i], order[k - 1 - i]] for i in 0..<k / 2])' }]
        goal.when = 'all(a[order[k]] == k for k in 0..19)'
        output.solved = '{result.moves}'";
    let solve = |file: &str| run_on(file, &["puzzle.toml", "--verbose", "--timeout", "60"]);
    let (shuffled, plain) = (solve(file), solve(&file.replace("(7 * k + 3) % 20", "k")));
    assert!(!shuffled.notes("tables: neighbours").is_empty(), "{shuffled}");
    assert_eq!((shuffled.status, shuffled.stdout), (0, plain.stdout));
}

/// The bounds are those of the usual spelling, in which a cell says which tile is there.
#[test]
fn tiles_stored_by_position_get_added_pattern_databases() {
    let spelling =
        files("tests/spellings").into_iter().find(|path| path.ends_with("tiles-positions.toml")).unwrap();
    let board = "2 9 10 7 6 15 4 3 1 14 13 8 5 0 11 12";
    let run = run(&[spelling.to_str().unwrap(), "--input", board, "--verbose", "--max-states", "200000000"]);
    assert!(run.status == 0 && run.stderr.contains("pieces, added"), "{run}");
}
