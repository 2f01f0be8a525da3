//! Tests of the searches on a small system written in Rust, which needs no puzzle file, evaluator or JIT.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::ancestors::Ancestors;
use super::best_first::BestFirst;
use super::bfs::Bfs;
use super::dijkstra::Dijkstra;
use super::graph::{NONE, StateGraph};
use super::ida_star::IdaStar;
use super::optimal::OptimalSolutions;
use super::*;
use crate::base::limits::{Limit, Limits, Run};

/// The states are the numbers below `size`. The start is 1, and a move adds one or doubles.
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
    /// With several threads, the thresholds are set so that BFS goes parallel almost from the start.
    fn new(size: u64, goal: u64, threads: usize) -> Self {
        let parallel_queue = if threads > 1 { 8 } else { 1 << 30 };
        let thresholds =
            Thresholds { parallel_queue, batch_words: 16, prove_after: 100, ..Thresholds::default() };
        Self { size, goal, trap: None, threads, limits: Limits::default(), thresholds }
    }

    fn moves(&self, n: u64) -> impl Iterator<Item = u64> {
        [n + 1, 2 * n].into_iter().filter(|&next| next < self.size)
    }

    /// Where a solution ends, and how many moves it has.
    fn follow(&self, found: Found) -> (u64, u32) {
        let Found::Goal(Path(choices)) = found else { panic!("no solution: {found:?}") };
        let end = choices[1..].iter().fold(1, |n, &choice| self.moves(n).nth(choice as usize).unwrap());
        (end, choices.len() as u32 - 1)
    }
}

/// A doubling for each binary digit after the first, and an addition for each of those that is 1.
fn fewest_moves(n: u64) -> u32 {
    n.ilog2() + n.count_ones() - 1
}

/// Each exact search for a goal.
fn searches(system: &Counting) -> [Box<dyn Search + '_>; 4] {
    [
        Box::new(Bfs::shortest(system)),
        Box::new(BestFirst::a_star(system).unwrap()),
        Box::new(Dijkstra::new(system).unwrap()),
        Box::new(IdaStar::new(system).unwrap()),
    ]
}

/// Runs a search in many small steps.
fn in_steps(search: &mut dyn Search) -> Found {
    (0..).find_map(|step| search.run(work_of(7 * step)).unwrap().answer()).unwrap()
}

#[test]
fn every_search_finds_the_first_shortest_solution_in_one_step_or_many() {
    for (goal, threads) in [(1, 1), (6, 1), (107, 1), (107, 3), (750, 3)] {
        let (system, best) = (Counting::new(1000, goal, threads), (goal, fewest_moves(goal)));
        let graph = StateGraph::explore(&system, None).unwrap();
        assert_eq!(graph.distances_to_goal().unwrap()[0], best.1);
        assert_eq!(graph.number_of(&[1000]).unwrap(), NONE);
        let first = || Found::Goal(OptimalSolutions::new(&graph).unwrap().solutions(1).unwrap().remove(0));
        assert_eq!(system.follow(first()), best);
        for (mut whole, mut stepped) in searches(&system).into_iter().zip(searches(&system)) {
            assert_eq!(whole.run(Work::MAX).unwrap(), Status::Done(first()));
            assert_eq!(in_steps(&mut *stepped), first());
            assert!(stepped.bound() <= best.1.into());
        }
        // This threshold also limits how many states the tie-break remembers beyond those that A* generated.
        for best_first_states in [0, 1, 5] {
            let thresholds = Thresholds { best_first_states, ..system.thresholds };
            let system = Counting { thresholds, ..Counting::new(1000, goal, threads) };
            match BestFirst::a_star(&system).unwrap().run(Work::MAX) {
                Ok(status) => assert_eq!(status, Status::Done(first())),
                Err(halt) => assert!(halt.is(Limit::Memory), "{halt:?}"),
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
    assert_eq!(in_steps(&mut Bfs::shortest(&system)), Found::Exhausted { states: Some(1999) });
}

#[test]
fn a_search_pauses_once_its_budget_is_spent() {
    for threads in [1, 3] {
        let system = Counting::new(5000, 0, threads);
        for mut search in searches(&system).into_iter().take(3) {
            let mut bounds = vec![0];
            for states in [100, 900, 2700] {
                assert!(matches!(search.run(work_of(states)).unwrap(), Status::Running { .. }));
                bounds.push(search.bound());
            }
            assert!(bounds.is_sorted_by(|a, b| a < b), "{bounds:?}");
            assert_eq!(
                search.run(work_of(8100)).unwrap(),
                Status::Done(Found::Exhausted { states: Some(4999) })
            );
        }
    }
}

/// A fake search that records its budgets. Once it is given `ends_at`, it answers `ending`, or gives up if that is
/// `None`.
struct Scripted {
    budgets: Vec<Work>,
    ends_at: Work,
    ending: Option<u8>,
}

impl Search<u8> for Scripted {
    fn step(&mut self, budget: Budget) -> Run<Status<u8>> {
        self.budgets.push(budget.work);
        Ok(match budget.work < self.ends_at {
            true => Status::Running { depth: 0 },
            false => self.ending.map_or(Status::GaveUp, Status::Done),
        })
    }

    fn bound(&self) -> Score {
        self.budgets.len() as Score
    }
}

#[test]
fn a_portfolio_doubles_the_budgets_until_one_search_has_an_answer() {
    let scripted = |ends_at, ending| Scripted { budgets: Vec::new(), ends_at, ending };
    let [mut slow, mut hopeless, mut quick] =
        [scripted(9000, Some(1)), scripted(200, None), scripted(800, Some(2))];
    let mut portfolio = Portfolio::new(100);
    assert_eq!(portfolio.run(vec![&mut slow, &mut hopeless, &mut quick], 5000).unwrap(), Status::Done(2));
    assert_eq!((&slow.budgets[..], &hopeless.budgets[..]), (&[100, 200, 400, 800][..], &[100, 200][..]));
    assert_eq!(portfolio.bound, 4);
    assert_eq!(portfolio.run(vec![&mut slow], 5000).unwrap(), Status::Running { depth: 0 });
    assert_eq!(portfolio.run(vec![&mut hopeless], 5000).unwrap(), Status::GaveUp);
}

#[test]
fn a_panic_in_one_thread_reaches_the_caller() {
    for trap in [500, 1234, 3000] {
        let system = Counting { trap: Some(trap), ..Counting::new(5000, 0, 4) };
        assert!(catch_unwind(AssertUnwindSafe(|| bfs::census(&system))).is_err());
    }
}
