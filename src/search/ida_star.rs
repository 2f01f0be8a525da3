//! IDA* (Korf, 1985): depth-first searches under a rising cost bound, in memory that grows only with the path.
//!
//! This version runs on any [`System`], one state at a time, and replaces A* when memory is short.

use super::bounded_dfs::{BoundedDfs, DfsOutcome};
use super::{Budget, Found, Heuristic, Score, Search, Status, System, total_overflows};
use crate::base::limits::{Limit, Progress, Run};

pub struct IdaStar<'a, S: System + 'a> {
    system: &'a S,
    iteration: BoundedDfs<'a, S>,
    /// `progress.depth` is the cost bound of the current iteration.
    progress: Progress,
}

impl<'a, S: System> IdaStar<'a, S> {
    pub fn new(system: &'a S) -> Run<Self> {
        system.resources().log(|| "search: IDA*, as A* would outgrow memory".into());
        Ok(Self {
            system,
            iteration: BoundedDfs::new(system, Heuristic::of(system), 0)?,
            progress: Progress::default(),
        })
    }
}

impl<S: System> Search for IdaStar<'_, S> {
    fn step(&mut self, budget: Budget) -> Run<Status> {
        let (system, progress) = (self.system, &mut self.progress);
        while progress.states <= budget.states() {
            let visited = self.iteration.advance(|_, _| {
                progress.states += 1;
                if progress.states.is_multiple_of(1024) {
                    system.resources().limits.report(*progress)?;
                }
                Ok(true)
            });
            // An error in the rules is reported only if the iteration finds no solution. That agrees with A*, which
            // need not reach a failing state whose f-value ties with the optimal cost.
            let next_bound = match visited.map_err(|halt| halt.after(*progress)) {
                Ok(None) => continue,
                Ok(Some(DfsOutcome::Goal(path))) => return Ok(Status::Done(Found::Goal(path))),
                Err(stop) if stop.is(Limit::Interrupt) => return Err(stop),
                _ if let Some(error) = self.iteration.take_error() => return Err(error),
                Err(stop) => return Err(stop),
                Ok(Some(DfsOutcome::Exhausted)) => {
                    return Ok(Status::Done(Found::Exhausted { states: None }));
                }
                Ok(Some(DfsOutcome::CutOff(next_bound))) => next_bound,
            };
            progress.depth = next_bound.try_into().map_err(|_| total_overflows())?;
            self.iteration = BoundedDfs::new(system, Heuristic::of(system), next_bound)?;
        }
        Ok(Status::Running { depth: progress.depth })
    }

    fn bound(&self) -> Score {
        self.progress.depth as Score
    }
}
