//! Counts that are large enough to be made on bitmaps, against published figures.

use serde_json::{Value as Json, json};

use crate::support::{run, run_on};

/// The JSON of a count, and whether it was made on bitmaps.
fn count(args: &[&str]) -> (Json, bool) {
    let run = run(&[&["stats", "--json", "--verbose"], args].concat());
    let is_on_bitmaps = !run.notes("search: whole layers on bitmaps").is_empty();
    (
        serde_json::from_str(&run.stdout).unwrap(),
        is_on_bitmaps && run.notes("search: not on bitmaps").is_empty(),
    )
}

/// OEIS A092113, A079761 and A079873.
#[test]
fn the_order_of_pieces_their_turns_and_cells_all_make_lanes() {
    let published: [(&[&str], Json); 3] = [
        (
            &["pancake", "--set", "n=9"],
            json!([1, 8, 56, 391, 2278, 10666, 38015, 93585, 132697, 79379, 5804]),
        ),
        (&["cube"], json!([1, 9, 54, 321, 1847, 9992, 50136, 227536, 870072, 1887748, 623800, 2644])),
        (&["lights", "--set", "n=5", "--max-depth", "6"], json!([1, 25, 300, 2300, 12650, 53130, 176176])),
    ];
    for (args, layers) in published {
        let (census, is_on_bitmaps) = count(args);
        assert_eq!((&census["layers"], is_on_bitmaps), (&layers, true), "{args:?}");
    }
}

/// A ninth of all the stacks have the smallest on top.
#[test]
fn goals_are_counted_there_however_many() {
    let (census, is_on_bitmaps) = count(&["pancake", "--set", "n=9", "--goal", "stack[0] == 1"]);
    assert_eq!((&census["goals"], is_on_bitmaps), (&json!(40_320), true));
}

#[test]
fn the_queue_counts_when_it_is_asked_to_or_may_be_stopped() {
    let (on_bitmaps, _) = count(&["pancake", "--set", "n=9"]);
    assert_eq!(count(&["pancake", "--set", "n=9", "--search", "plain"]), (on_bitmaps, false));
    let (stopped, is_on_bitmaps) = count(&["pancake", "--set", "n=9", "--max-states", "3000"]);
    let finished = json!([1, 8, 56, 391, 2278]);
    assert_eq!((&stopped["states"], &stopped["layers"], is_on_bitmaps), (&json!(3000), &finished, false));
}

/// The Chinese rings lie on one path, which is no work for a queue with machine code, and much for a bitmap.
#[cfg(feature = "native")]
#[test]
fn thin_layers_go_back_to_the_queue() {
    let rings = r#"
        state.on = { type = "[18] bool", start = false }
        [[move]]
        name = "{i}"
        for = "i in 0..<18"
        when = "all(on[j] == (j == i - 1) for j in 0..<i)"
        do = "on[i] = not on[i]"
    "#;
    let run = run_on(rings, &["stats", "puzzle.toml", "--json", "--verbose"]);
    assert!(run.stdout.contains(r#""states":262144,"depth":262143,"#), "{run}");
    assert_eq!(run.notes("search: not on bitmaps").len(), 1, "{}", run.stderr);
}
