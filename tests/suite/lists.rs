//! What `solve` prints can be given back as a list of moves.

use crate::support::run_on;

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
