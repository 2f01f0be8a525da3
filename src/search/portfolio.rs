//! An algorithm portfolio (Gomes and Selman, 2001): runs several searches in turn, with doubling budgets, until one of
//! them has an answer.
//!
//! Budgets are measured in counted work and never in time, so every run makes the same choices.

use super::Found;
use super::objective::Score;
use crate::base::limits::Run;
use crate::base::tuning::WORK_PER_STATE;

/// An amount of work. One unit is about one lookup in a table, which takes some ten nanoseconds.
pub type Work = u64;

/// What a search is given for one step.
#[derive(Clone, Copy, Debug, Default)]
pub struct Budget {
    /// The total work that the search may have done by the end of the step, including its earlier steps. A search that
    /// can predict whether it will beat the portfolio's first search may use more or less than this.
    pub work: Work,
    /// The solution cost that the portfolio's first search has reached.
    pub depth: i64,
}

impl Budget {
    /// The states that a search which stores every state can visit with this work.
    pub fn states(self) -> u64 {
        if self.work == Work::MAX { u64::MAX } else { self.work / WORK_PER_STATE }
    }
}

/// The work of visiting and storing `states` states.
pub fn work_of(states: u64) -> Work {
    states.saturating_mul(WORK_PER_STATE)
}

/// Where a search stands after a step.
#[derive(Debug, PartialEq)]
pub enum Status<T = Found> {
    Done(T),
    /// The budget is spent. `depth` is the solution cost that the search has reached.
    Running {
        depth: i64,
    },
    /// More work would not help this search.
    GaveUp,
}

impl<T> Status<T> {
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Status<U> {
        match self {
            Self::Done(answer) => Status::Done(convert(answer)),
            Self::Running { depth } => Status::Running { depth },
            Self::GaveUp => Status::GaveUp,
        }
    }

    pub fn answer(self) -> Option<T> {
        if let Self::Done(answer) = self { Some(answer) } else { None }
    }
}

/// A search for an answer of type `T` that can be paused and resumed.
pub trait Search<T = Found> {
    /// Searches until there is an answer or the budget is spent. It may be called again only after [`Status::Running`].
    fn step(&mut self, budget: Budget) -> Run<Status<T>>;

    /// A lower bound on the score of every solution. It stays valid after the search has been stopped.
    fn bound(&self) -> Score {
        0
    }

    /// Runs one step of this search outside a portfolio.
    fn run(&mut self, work: Work) -> Run<Status<T>> {
        self.step(Budget { work, depth: 0 })
    }
}

pub struct Portfolio {
    /// The budget of the first round.
    first_round: Work,
    /// The best lower bound that any search has proved, in any call of [`Self::run`].
    pub bound: Score,
    /// The solution cost that the first search had reached after its last step.
    pub depth: i64,
}

impl Portfolio {
    pub fn new(first_round: Work) -> Self {
        Self { first_round, bound: 0, depth: 0 }
    }

    /// Steps each search in turn, until one has an answer, all have given up, or each has had the budget `max_work`.
    pub fn run<T>(&mut self, mut searches: Vec<&mut dyn Search<T>>, max_work: Work) -> Run<Status<T>> {
        let mut work = self.first_round;
        loop {
            // The only remaining search has no other to yield to, so it gets the whole budget.
            work = if searches.len() == 1 { max_work } else { work.min(max_work) };
            for (position, search) in std::mem::take(&mut searches).into_iter().enumerate() {
                let status = search.step(Budget { work, depth: self.depth });
                self.bound = self.bound.max(search.bound());
                match status? {
                    Status::Done(answer) => return Ok(Status::Done(answer)),
                    Status::Running { depth } if position == 0 => self.depth = depth,
                    Status::Running { .. } => {}
                    Status::GaveUp => continue,
                }
                searches.push(search);
            }
            if searches.is_empty() {
                return Ok(Status::GaveUp);
            }
            if work == max_work {
                return Ok(Status::Running { depth: self.depth });
            }
            work = work.saturating_mul(2).max(WORK_PER_STATE);
        }
    }
}
