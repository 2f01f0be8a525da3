//! Greedy and weighted best-first search (Pohl, 1970): some solution soon, by a guess at the distance to a goal.
//!
//! The guess promises nothing, so it only orders the frontier. Each state is expanded once, and none is left out:
//! a search that runs dry has shown that there is no solution.

use std::collections::{BTreeMap, VecDeque};

use super::objective::Score;
use super::table::NONE;
use super::tree::{Improved, Tree};
use super::{Expand, Failure, Found, Objective, Successors, System, answers};
use crate::limits::{Halt, Progress, Run};

/// A batch spreads the search, which only a large one can afford: it gains a state for so many that have been met.
const STATES_PER_TAKEN: usize = 8192;
const BATCH: usize = 32;

/// Which state is expanded next.
#[derive(Clone, Copy, Debug)]
pub enum Order {
    /// The one that is guessed to be nearest a goal.
    Greedy,
    /// The same, of those that some path reaches whose cost is better than this. It is for "min-max" and "max-min",
    /// where that is a test of each move by itself.
    GreedyBetterThan(i64),
    /// The one with the least sum of its cost and so many hundredths of the guess.
    Weighted { percent: u16 },
}

/// The order of the frontier.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Bucket {
    priority: i128,
    tie_break: i128,
}

pub struct Guided<'a, S: System + 'a> {
    system: &'a S,
    worker: S::Worker<'a>,
    objective: Objective,
    order: Order,
    tree: Tree<'a, S>,
    is_taken: Vec<bool>,
    frontier: BTreeMap<Bucket, VecDeque<u32>>,
    /// The numbers of the batch taken from the frontier.
    taken: Vec<u32>,
    states: Vec<u64>,
    successors: Successors,
    answers: Vec<u64>,
}

impl<'a, S: System> Guided<'a, S> {
    pub fn new(system: &'a S, order: Order) -> Self {
        let objective = match system.profile().objective {
            // A total that may rise has no score. The nearest thing is to prefer moves that earn much.
            Objective::MaxSum => Objective::MaxMin,
            objective => objective,
        };
        Self {
            system,
            worker: system.worker(),
            objective,
            order,
            tree: Tree::new(system, objective),
            is_taken: Vec::new(),
            frontier: BTreeMap::new(),
            taken: vec![NONE],
            states: Vec::new(),
            successors: Successors::new(system),
            answers: Vec::new(),
        }
    }

    /// Searches until it has met more states than `allowance`, and takes those that it has met off that.
    pub fn solve(mut self, allowance: &mut u64) -> Run<Found> {
        self.system.resources().log(|| match self.order {
            Order::Greedy => "search: greedy".into(),
            Order::GreedyBetterThan(cost) => format!("search: greedy, for a better cost than {cost}"),
            Order::Weighted { percent } => format!("search: A*, with the guess weighted at {percent}%"),
        });
        let found = self.search(*allowance).map_err(|halt| halt.after(self.progress()));
        *allowance = allowance.saturating_sub(self.tree.len() as u64);
        found
    }

    fn search(&mut self, allowance: u64) -> Run<Found> {
        let starts = self.successors.start(self.system, &mut self.worker);
        starts.map_err(|failure| failure.blamed_on_start(self.system))?;
        self.relax()?;
        while self.take() {
            self.system.resources().limits.report(self.progress())?;
            let tested =
                answers(self.taken.len(), &mut self.answers, |out| self.worker.goals(&self.states, out));
            if let Some(at) = self.answers.iter().position(|&answer| answer != 0) {
                return self.tree.path_to(self.taken[at]).map(Found::Goal);
            }
            tested.map_err(|failure| self.blame(failure))?;
            if self.tree.len() as u64 > allowance {
                return Ok(Found::CalledOff);
            }
            let expanded = self.worker.expand(&self.states, self.taken.len(), &mut self.successors);
            expanded.map_err(|failure| self.blame(failure))?;
            self.relax()?;
        }
        Ok(Found::Nothing { states: Some(self.tree.len() as u64) })
    }

    /// It has no depth to tell of, as it does not go in order of cost.
    fn progress(&self) -> Progress {
        Progress { depth: 0, states: self.tree.len() as u64 }
    }

    /// Takes the next batch from the frontier, unless that is empty. The batch may turn out empty.
    fn take(&mut self) -> bool {
        let Some(mut bucket) = self.frontier.first_entry() else { return false };
        let count = bucket.get().len().min(BATCH).min(1 + self.tree.len() / STATES_PER_TAKEN);
        let is_first_time = |&number: &u32| !std::mem::replace(&mut self.is_taken[number as usize], true);
        self.taken.clear();
        self.taken.extend(bucket.get_mut().drain(..count).filter(is_first_time));
        if bucket.get().is_empty() {
            bucket.remove();
        }
        self.tree.gather(self.taken.iter().copied(), &mut self.states);
        true
    }

    /// A better path to a state that has been expanded shortens the solution, but is not searched again.
    fn relax(&mut self) -> Run<()> {
        let mut improved = self.tree.relax(&self.taken, &self.successors)?;
        self.is_taken.resize(self.tree.len(), false);
        improved.retain(|state| !self.is_taken[state.number as usize] && self.admits(state.score));

        self.tree.gather(improved.iter().map(|state| state.number), &mut self.states);
        let guessed =
            answers(improved.len(), &mut self.answers, |out| self.worker.guesses(&self.states, out));
        guessed.map_err(|failure| self.tree.blame(improved[failure.at].number, failure))?;
        for (&Improved { number, score }, &guess) in improved.iter().zip(&self.answers) {
            let (score, guess) = (i128::from(score), i128::from(guess as i64));
            let bucket = match self.order {
                Order::Greedy | Order::GreedyBetterThan(_) => Bucket { priority: guess, tie_break: score },
                Order::Weighted { percent } => {
                    Bucket { priority: 100 * score + i128::from(percent) * guess, tie_break: guess }
                }
            };
            self.frontier.entry(bucket).or_default().push_back(number);
        }
        Ok(())
    }

    fn admits(&self, score: Score) -> bool {
        match self.order {
            Order::GreedyBetterThan(cost) => score < self.objective.extend(0, cost),
            Order::Greedy | Order::Weighted { .. } => true,
        }
    }

    fn blame(&self, failure: Failure) -> Halt {
        self.tree.blame(self.taken[failure.at], failure)
    }
}
