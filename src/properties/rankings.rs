//! A ranking gives each reachable state a number of its own.

use itertools::Itertools;

use super::engines::lively;
use super::harness::{Specimen, ensure, for_all, on_eval, told};
use super::plain::Plain;
use crate::engine::{Engine, Settings, Space};
use crate::jit::{Kernel, Yield};
use crate::lang::eval::Case;
use crate::ranking::Ranking;
use crate::search::graph::{NONE, StateGraph};
use crate::search::{System, bfs};

/// Checks the ranking of a case, in which the moves are reasoned about past so many ranks, and gives its size.
fn check(case: &Case, small_enough: u64) -> Result<Option<u64>, String> {
    let settings = on_eval();
    let Ok(space) = Space::new(case, &settings) else { return Ok(None) };
    let Some(ranking) = told(case, Ranking::of(&space, small_enough))? else { return Ok(None) };
    let kernel =
        Kernel::compile(&ranking.program, space.width(), Yield::Answer(1), None, space.limits()).unwrap()?;
    let rank = |state: &Vec<u64>| {
        let mut rank = [u64::MAX];
        kernel.answer(state, 1, &mut rank);
        rank[0]
    };
    let ranks = Plain::search(&space, 1000).reached.keys().map(rank).collect_vec();
    let are_sound = ranks.iter().all_unique() && ranks.iter().all(|&rank| rank < ranking.size);
    ensure(are_sound, || format!("the ranks {ranks:?} should differ, and be below {}", ranking.size))?;
    Ok(Some(ranking.size))
}

#[test]
fn states_of_random_puzzles_have_different_ranks() {
    for_all(150, lively, |_, case, _| check(case, u64::MAX).and(check(case, 0)).map(drop));
}

/// By the bounds if those allow one, and by the moves.
fn sizes(toml: &'static str) -> [Option<u64>; 2] {
    [u64::MAX, 0].map(|small_enough| check(&toml.load().unwrap(), small_enough).unwrap())
}

#[test]
fn distinct_arrays_are_ranked_without_gaps() {
    let eleven = r#"
        state.a = { type = "[11] distinct 0..10", start = "[i for i in 0..10]" }
        move = [{ name = "{i} {j}", for = "i in 0..10, j in 0..10", do = "a[i], a[j] = a[j], a[i]" }]
    "#;
    assert_eq!(sizes(eleven), [Some((1..=11).product()); 2]);
    let three_of_twenty = r#"
        state.a = { type = "[3] distinct 0..19", start = "[0, 1, 2]" }
        move = [{ name = "{i} {n}", for = "i in 0..2, n in 0..19", do = "a[i] = n" }]
    "#;
    assert_eq!(sizes(three_of_twenty), [Some(20 * 19 * 18); 2]);
}

/// `a + b` is 100, and `a` is even.
const POURING: &str = r#"
    state.a = { type = "0..100", start = 100 }
    state.b = { type = "0..100", start = 0 }
    move = [{ name = "pour", do = "a -= 2\nb += 2" }]
"#;

#[test]
fn the_moves_shrink_a_ranking() {
    assert_eq!(sizes(POURING), [Some(101 * 101), Some(51)]);
    // Every move leaves one of the two at 0.
    let edges = r#"
        state.a = { type = "0..30", start = 0 }
        state.b = { type = "0..30", start = 0 }
        move = [{ name = "a", do = "a = b + 1\nb = 0" }, { name = "b", do = "b = a + 1\na = 0" }]
    "#;
    let [typed, reachable] = sizes(edges);
    assert_eq!(typed, Some(31 * 31));
    assert!(reachable.is_some_and(|size| (61..=62).contains(&size)), "{reachable:?}");
}

#[test]
fn states_that_differ_only_in_parity_have_different_ranks() {
    // There are too many permutations of 21 for the array to be one digit.
    let toml = r#"
        state.a = { type = "[21] distinct 0..20", start = "[i for i in 0..20]" }
        move = [{ name = "swap", do = "a[0], a[1] = a[1], a[0]" }]
    "#;
    assert!(sizes(toml)[1].is_some());
}

#[test]
fn a_graph_has_no_number_for_a_state_that_only_shares_a_rank() {
    let mut settings = Settings { engine: Engine::Native, ..on_eval() };
    settings.thresholds.small_box = 0;
    let case = POURING.load().unwrap();
    let space = Space::new(&case, &settings).unwrap();
    bfs::census(&space).unwrap();
    assert_eq!(space.index_size().unwrap(), Some(51));

    let graph = StateGraph::explore(&space, None).unwrap();
    let number_of = |a: u64, b: u64| graph.number_of(&[a | b << 7]);
    assert_eq!(number_of(96, 4).unwrap(), 2);
    assert_eq!(number_of(96, 5).unwrap(), NONE);
    assert_eq!(number_of(97, 4).unwrap(), NONE);
    assert!(number_of(96, 101).is_err());
}
