//! What small rules become, as printed. The property tests hold actions to the evaluator.

use itertools::Itertools;

use super::Actions;
use crate::lang::instance::with_instance;

const STEPS: usize = 50_000_000;

/// The file, and then its actions and its goal, or what prevented them.
fn printed(file: &str) -> String {
    with_instance(file, |instance| {
        let actions = match Actions::derive(instance, STEPS).unwrap() {
            Ok(actions) => actions,
            Err(obstacle) => return format!("{file}\n\nnone, as {obstacle}"),
        };
        let goal = actions.goal(instance, STEPS, &|_| true).unwrap().unwrap();
        let goal = goal.cubes.iter().map(|cube| format!("goal {}", actions.describe(cube))).join("\n");
        format!("{file}\n\n{actions}{goal}")
    })
}

#[test]
fn a_slide_is_split_by_where_the_hole_is() {
    insta::assert_snapshot!(printed(
        r#"state.tile = { type = "[3] distinct 0..2", start = [0, 1, 2] }
goal.when = "tile == [1, 2, 0]"
[[move]]
name = "{d}"
for = "d in [-1, 1]"
do = "let h = find(tile, 0); require inside(tile, h + d); tile[h], tile[h + d] = tile[h + d], tile[h]""#
    ));
}

#[test]
fn a_twist_is_a_table_and_a_failure_is_kept_apart() {
    insta::assert_snapshot!(printed(
        r#"state.a = { type = "[2] 0..2", start = 1 }
move = [{ name = "turn", do = "a = [(a[1] + 1) % 3, a[0]]" }, { name = "halve", do = "a[0] = 2 / a[0]", cost = 3 }]
goal.when = "sum(a) == 1""#
    ));
}

#[test]
fn a_long_rising_chain_is_one_state() {
    insta::assert_snapshot!(printed(
        r#"state.a = { type = "[14] distinct 0..13", start = "0..13" }
goal.when = "a == sort(a)""#
    ));
}

#[test]
fn a_search_from_the_end_is_split_from_the_end() {
    let file = r#"state.peg = { type = "[24] 0..2", start = 0 }
define."top(p)" = "max([-1] ++ [i if peg[i] == p else -1 for i in 0..<24])"
move = [{ name = "0>1", when = "top(0) > top(1)", do = "peg[top(0)] = 1" }]"#;
    let count =
        with_instance(file, |instance| Actions::derive(instance, STEPS).unwrap().unwrap().actions.len());
    assert_eq!(count, 24, "one for each disc");
}

#[test]
fn what_prevents_actions_is_named() {
    insta::assert_snapshot!(printed(r#"state.n = { type = "0..256", start = 0 }"#));
}
