//! Depth-first search of a *graded* puzzle, in which every solution has the same length. The first solution that it meets
//! is then the first best one in move order, and it needs almost no memory.

use super::bounded_dfs::{BoundedDfs, DfsOutcome};
use super::table::StateTable;
use super::{Budget, Found, Heuristic, Score, Search, Status, System};
use crate::base::limits::{Progress, Run};

/// The search forgets the states that it has entered each time they are this many, until it first meets one again.
const WINDOW: usize = 1 << 12;

pub struct GradedSearch<'a, S: System + 'a> {
    system: &'a S,
    dfs: BoundedDfs<'a, S>,
    /// The cost of every solution.
    cost: Score,
    entered: StateTable,
    /// Whether two paths have led to one state. If not, the states seem to form a tree.
    pub has_met_repeat: bool,
    progress: Progress,
}

impl<'a, S: System> GradedSearch<'a, S> {
    /// The rules must never fail to evaluate, as this search would not meet the same failure first as another.
    pub fn new(system: &'a S, cost: Score) -> Run<Self> {
        Ok(Self {
            system,
            dfs: BoundedDfs::new(system, Heuristic::of(system), cost)?,
            cost,
            entered: StateTable::new(system.profile().width),
            has_met_repeat: false,
            progress: Progress { depth: 0, states: 0 },
        })
    }
}

impl<S: System> Search for GradedSearch<'_, S> {
    fn step(&mut self, budget: Budget) -> Run<Status> {
        let (limits, mut numbers) = (self.system.resources().limits, Vec::new());
        while self.progress.states < budget.states() {
            let outcome = self.dfs.advance(|key, _| {
                let known = self.entered.len();
                self.entered.intern(key, &mut numbers, limits)?;
                self.has_met_repeat |= self.entered.len() == known;
                Ok(self.entered.len() > known)
            })?;
            match outcome {
                Some(DfsOutcome::Goal(path)) => return Ok(Status::Done(Found::Goal(path))),
                Some(_) => return Ok(Status::Done(Found::Refuted)),
                None => self.progress.states += 1,
            }
            if self.entered.len() >= WINDOW && !self.has_met_repeat {
                self.entered = StateTable::new(self.system.profile().width);
            }
            limits.admit(self.progress.states)?;
            if self.progress.states.is_multiple_of(1024) {
                limits.report(self.progress)?;
            }
        }
        Ok(Status::Running { depth: 0 })
    }

    fn bound(&self) -> Score {
        self.cost
    }
}
