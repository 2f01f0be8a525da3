//! The searches on a system that has no file, no evaluator and no machine code.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::ancestors::Ancestors;
use super::best_first::BestFirst;
use super::cheapest::Cheapest;
use super::graph::{NONE, StateGraph};
use super::optimal::Optimal;
use super::*;
use crate::limits::{Limit, Limits, Progress, Run};

/// The numbers below `size`, from 1, by adding one or doubling.
struct Counting {
    size: u64,
    goal: u64,
    /// Expanding this state panics.
    trap: Option<u64>,
    threads: usize,
    limits: Limits,
    thresholds: Thresholds,
}

impl System for Counting {
    type Worker<'w> = &'w Self;

    fn profile(&self) -> Profile {
        Profile::plain(1)
    }

    fn resources(&self) -> Resources<'_> {
        Resources { limits: &self.limits, threads: self.threads, thresholds: &self.thresholds, log: None }
    }

    fn starts(&self) -> &[u64] {
        &[1]
    }

    fn worker(&self) -> &Self {
        self
    }
}

impl Expand for &Counting {
    fn successors(&mut self, states: &[u64], count: usize, out: &mut Successors) -> Result<(), Failure> {
        for &n in &states[out.parents()..count] {
            assert_ne!(Some(n), self.trap, "the trap");
            let added = out.add_parent(|out| {
                for next in self.moves(n) {
                    out.push(&[next], 1, &self.limits)?;
                }
                Ok(())
            });
            added.map_err(|halt| Failure::new(out.parents(), halt))?;
        }
        Ok(())
    }

    fn goals(&mut self, states: &[u64], out: &mut [u64]) -> Result<(), Failure> {
        out.iter_mut().zip(states).for_each(|(answer, &n)| *answer = u64::from(n == self.goal));
        Ok(())
    }
}

impl Counting {
    /// With several threads, it is searched by the wide BFS almost from the start.
    fn new(size: u64, goal: u64, threads: usize) -> Self {
        let wide_queue = if threads > 1 { 8 } else { 1 << 30 };
        let thresholds =
            Thresholds { wide_queue, batch_words: 16, prove_after: 100, ..Thresholds::default() };
        Self { size, goal, trap: None, threads, limits: Limits::default(), thresholds }
    }

    fn moves(&self, n: u64) -> impl Iterator<Item = u64> {
        [n + 1, 2 * n].into_iter().filter(|&next| next < self.size)
    }

    /// Where a solution ends, and how many moves it has.
    fn follow(&self, found: Run<Found>) -> (u64, u32) {
        let Ok(Found::Goal(Path(choices))) = found else { panic!("no solution: {found:?}") };
        let end = choices[1..].iter().fold(1, |n, &choice| self.moves(n).nth(choice as usize).unwrap());
        (end, choices.len() as u32 - 1)
    }
}

/// A doubling for each binary digit after the first, and an addition for each of those that is 1.
fn fewest_moves(n: u64) -> u32 {
    n.ilog2() + n.count_ones() - 1
}

fn never(_: Progress) -> Run<Decision> {
    Ok(Decision::GoOnUntil(u64::MAX))
}

#[test]
fn every_search_finds_a_shortest_solution() {
    for (goal, threads) in [(1, 1), (6, 1), (107, 1), (107, 3), (750, 3)] {
        let (system, best) = (Counting::new(1000, goal, threads), (goal, fewest_moves(goal)));
        assert_eq!(system.follow(bfs::shortest(&system, &mut never)), best);
        assert_eq!(system.follow(BestFirst::new(&system).unwrap().solve(&mut never)), best);
        assert_eq!(system.follow(deepening::solve(&system)), best);

        let graph = StateGraph::explore(&system, None).unwrap();
        assert_eq!(graph.distances_to_goal().unwrap()[0], best.1);
        assert_eq!(graph.number_of(&[1000]).unwrap(), NONE);
        let first = Optimal::new(&graph).unwrap().solutions(1).unwrap().remove(0);
        let first = Found::Goal(first);
        assert_eq!(bfs::shortest(&system, &mut never).unwrap(), first);
        assert_eq!(deepening::solve(&system).unwrap(), first);
        assert_eq!(Cheapest::new(&system).unwrap().in_move_order().solve(&mut never).unwrap(), first);
        // This is also the room for the states that the first search did not meet.
        for best_first_states in [0, 1, 5, 1 << 31] {
            let thresholds = Thresholds { best_first_states, ..system.thresholds };
            let system = Counting { thresholds, ..Counting::new(1000, goal, threads) };
            match BestFirst::new(&system).unwrap().solve(&mut never) {
                Ok(found) => assert_eq!(found, first),
                Err(halt) => assert!(halt.is(Limit::Memory) && best_first_states < 1000, "{halt:?}"),
            }
        }
    }
}

#[test]
fn ancestors_are_those_pushed_and_not_taken_off() {
    let mut ancestors = Ancestors::new(2);
    (0..3000).for_each(|n| ancestors.push(&[n % 7, n]));
    ancestors.truncate(1000);
    ancestors.push(&[2500 % 7, 2500]);
    let held: Vec<_> = (0..4000).filter(|&n| ancestors.contains(&[n % 7, n])).collect();
    assert_eq!(held, (0..1000).chain([2500]).collect::<Vec<_>>());
}

#[test]
fn states_come_in_the_order_of_a_plain_queue() {
    let system = Counting::new(2000, 0, 3);
    let (mut order, mut queue) = (Vec::new(), VecDeque::from([1]));
    while let Some(n) = queue.pop_front() {
        if !order.contains(&n) {
            order.push(n);
            queue.extend(system.moves(n));
        }
    }
    assert_eq!(bfs::enumerate(&system, None).unwrap().1, order);
    assert_eq!(bfs::shortest(&system, &mut never).unwrap(), Found::Nothing { states: Some(1999) });
}

/// Narrow BFS, wide BFS and best-first search, of 4,999 states and no goal.
fn each_pausing_search(check: impl Fn(&dyn Fn(Checkpoint) -> Run<Found>)) {
    let (narrow, wide) = (Counting::new(5000, 0, 1), Counting::new(5000, 0, 3));
    check(&|checkpoint| bfs::shortest(&narrow, checkpoint));
    check(&|checkpoint| bfs::shortest(&wide, checkpoint));
    check(&|checkpoint| BestFirst::new(&narrow)?.solve(checkpoint));
    check(&|checkpoint| Cheapest::new(&narrow)?.solve(checkpoint));
}

#[test]
fn a_search_pauses_soon_after_each_mark() {
    each_pausing_search(|search| {
        let mut marks = vec![100];
        let found = search(&mut |progress| {
            let mark = marks[marks.len() - 1];
            assert!((mark + 1..mark + 100).contains(&progress.states), "{progress:?} for {mark}");
            marks.push(3 * mark);
            Ok(Decision::GoOnUntil(3 * mark))
        });
        assert_eq!(found.unwrap(), Found::Nothing { states: Some(4999) });
        assert_eq!(marks, [100, 300, 900, 2700, 8100]);
    });
}

#[test]
fn a_checkpoint_can_end_a_search() {
    each_pausing_search(|search| {
        let mut decisions = [Decision::GoOnUntil(1000), Decision::CallOff].into_iter();
        assert_eq!(search(&mut |_| Ok(decisions.next().unwrap())).unwrap(), Found::CalledOff);
        assert!(search(&mut |_| Err(Limit::Time.into())).unwrap_err().is(Limit::Time));
    });
}

#[test]
fn a_panic_in_one_thread_reaches_the_caller() {
    for trap in [500, 1234, 3000] {
        let system = Counting { trap: Some(trap), ..Counting::new(5000, 0, 4) };
        assert!(catch_unwind(AssertUnwindSafe(|| bfs::census(&system))).is_err());
    }
    // This thread holds the turn and the ledger.
    let system = Counting::new(5000, 0, 4);
    let search = || bfs::shortest(&system, &mut |_| panic!("the checkpoint"));
    assert!(catch_unwind(AssertUnwindSafe(search)).is_err());
}
