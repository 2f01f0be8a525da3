//! Greedy search with random restarts (Gomes, Selman and Kautz, 1998).
//!
//! A greedy search as a rule either succeeds soon or is lost for very long, and which it is often turns on how ties are
//! broken. So many short searches, each with its own order of ties, solve cases that one long search does not.

use super::best_first::{BestFirst, Order};
use super::{Budget, Search, Status, System, Work, work_of};
use crate::base::limits::Run;
use crate::base::tuning::{RESTART_SHARE, RESTART_STATES};

pub struct Restarts<'a, S> {
    system: &'a S,
    /// How many short searches there have been. It seeds the next, so every run makes the same choices.
    runs: u64,
}

impl<'a, S: System> Restarts<'a, S> {
    pub fn new(system: &'a S) -> Self {
        Self { system, runs: 0 }
    }

    pub fn work(&self) -> Work {
        work_of(self.runs * RESTART_STATES)
    }
}

impl<S: System> Search for Restarts<'_, S> {
    fn step(&mut self, budget: Budget) -> Run<Status> {
        while self.work() < budget.work.saturating_mul(RESTART_SHARE) {
            self.runs += 1;
            match BestFirst::new(self.system, Order::Shuffled { seed: self.runs })?
                .run(work_of(RESTART_STATES))?
            {
                Status::Running { .. } => {}
                ended => return Ok(ended),
            }
        }
        Ok(Status::Running { depth: 0 })
    }
}
