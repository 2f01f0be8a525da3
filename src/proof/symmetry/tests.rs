//! Which symmetries are proved, and what stands in the way of the others.

use super::Strength::{Canonical, Sound};
use super::{Obstacle, ProofCache, Strength};
use crate::lang::instance::with_instance;

const DIALS: &str = "state.a = { type = '[4] 0..3', start = 0 }";
const TURN: &str = "move = [{ name = 'turn {i}', for = 'i in 0..3', do = 'a[i] = (a[i] + 1) % 4' }]";
const SLIDE: &str =
    "move = [{ name = 'slide {i}', for = 'i in 0..2', do = 'a[i], a[i + 1] = a[i + 1], a[i]' }]";

fn proof(rules: &[&str], goal: &str, symmetry: &str) -> Result<Strength, Obstacle> {
    let file = format!("{}\ngoal.when = '{goal}'\nsymmetry.do = '{symmetry}'", rules.join("\n"));
    with_instance(&file, |instance| ProofCache::default().prove(instance).unwrap())
}

#[test]
fn a_sort_of_like_items_is_proved() {
    let goals = [
        "sum(a) == 7",
        "all(x == 2 for x in a)",
        "3 in a",
        "max(a) - min(a) == 1",
        "sort(a) == [0, 1, 2, 3]",
    ];
    for goal in goals {
        assert_eq!(proof(&[DIALS, TURN], goal, "a = sort(a)"), Ok(Canonical), "{goal}");
    }
    assert_eq!(proof(&[DIALS, TURN], "a[0] == 3 and 2 in a", "a[1..] = sort(a[1..])"), Ok(Canonical));
}

#[test]
fn a_sort_of_stacks_is_proved() {
    let stacks = "state.tube = { type = '[3][..2] 1..2', start = [[1, 2], [2, 1], []] }";
    let pour = "[[move]]
        name = '{i} to {j}'
        for = 'i in 0..2, j in 0..2'
        when = 'i != j and len(tube[i]) > 0'
        do = 'tube[j] = tube[j] ++ tube[i][..<1]; tube[i] = tube[i][1..]'";
    let file = |goal| format!("{stacks}\ngoal.when = '{goal}'\nsymmetry.do = 'tube = sort(tube)'\n{pour}");
    let proof = |goal| with_instance(&file(goal), |instance| ProofCache::default().prove(instance).unwrap());
    assert_eq!(proof("all(len(unique(t)) <= 1 for t in tube)"), Ok(Canonical));
    assert_eq!(proof("tube[0] == [1, 1]"), Err(Obstacle::Goal));
}

#[test]
fn the_least_of_several_images_is_proved() {
    for symmetry in ["a = min(a, reverse(a))", "a = max([a, reverse(a)])"] {
        assert_eq!(proof(&[DIALS, SLIDE], "a[1] == a[2]", symmetry), Ok(Canonical), "{symmetry}");
    }
    // Where the ends are equal, this leaves a state and its mirror image apart.
    assert_eq!(proof(&[DIALS, SLIDE], "a[1] == a[2]", "if a[0] > a[3] { a = reverse(a) }"), Ok(Sound));
    let rotations = "a = min(a[k..] ++ a[..<k] for k in 0..3)";
    assert_eq!(
        proof(&[DIALS, TURN], "any(a[i] == a[(i + 1) % 4] + 2 for i in 0..3)", rotations),
        Ok(Canonical)
    );
    // The slides do not go round the end.
    assert_eq!(proof(&[DIALS, SLIDE], "sum(a) == 1", rotations), Err(Obstacle::Moves));
}

#[test]
fn a_mirror_that_changes_values_is_proved() {
    let walk = "move = [{ name = '{i} {d}', for = 'i in 0..3, d in [-1, 1]', do = 'a[i] += d' }]";
    let mirror = "a = min(a, [3 - x for x in a])";
    assert_eq!(proof(&[DIALS, walk], "a[0] == a[1]", mirror), Ok(Canonical));
    assert_eq!(proof(&[DIALS, walk], "a[0] == 3", mirror), Err(Obstacle::Goal));
    assert_eq!(proof(&[DIALS, TURN], "a[0] == a[1]", mirror), Err(Obstacle::Moves));
}

#[test]
fn any_rule_that_tells_the_items_apart_ends_the_proof() {
    let sorted = |rules: &[&str], goal| proof(rules, goal, "a = sort(a)");
    assert_eq!(sorted(&[DIALS, TURN], "a == [0, 1, 2, 3]"), Err(Obstacle::Goal));
    let telling = [
        "move = [{ name = 'turn {i}', for = 'i in 0..2', do = 'a[i] += 1' }]",
        "move = [{ name = 'turn {i}', for = 'i in 0..3', do = 'a[i] += 1', cost = '1 + i / 3' }]",
        "move = [{ name = 'turn {i}', for = 'i in 0..3', when = 'a != [3, 3, 2, 3]', do = 'a[i] += 1' }]",
        &format!("{TURN}\nalways.limit = 'a[2] < 3'"),
    ];
    for moves in telling {
        assert_eq!(sorted(&[DIALS, moves], "sum(a) == 7"), Err(Obstacle::Moves), "{moves}");
    }
}

#[test]
fn a_form_that_loses_something_is_no_rearrangement() {
    for symmetry in ["a[0] = 0", "a[1] = a[0]", "a = [x % 2 for x in a]", "a = [min(a) for _ in a]"] {
        assert_eq!(proof(&[DIALS, TURN], "true", symmetry), Err(Obstacle::NoRearrangement), "{symmetry}");
    }
}
