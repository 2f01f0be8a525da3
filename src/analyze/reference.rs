//! The reference solution that a player is measured against, like par in golf: an optimal solution if one can be found
//! in time, and otherwise a good one.

use super::side_limits::{SideLimits, catch_limit};
use crate::base::limits::{Halt, Run, Stop};
use crate::base::tuning::AnyBudgets;
use crate::lang::instance::Walk;
use crate::solve::{Reason, Solver};

pub enum ReferenceSolution {
    Best(Walk),
    /// A solution that is not proved optimal, because the search for an optimal one was cut short.
    Good(Walk),
    /// No goal can be reached. The reason is missing if only the fallback search, for any solution, proved that.
    Impossible(Option<Reason>),
    Unknown(Stop),
    NoGoal,
}

impl Solver<'_> {
    /// Searches for an optimal solution, and falls back to searching for any solution. Each search gets the full
    /// `limits`.
    pub fn par(&self, limits: SideLimits) -> Run<ReferenceSolution> {
        if self.case.rules.goal.is_none() {
            return Ok(ReferenceSolution::NoGoal);
        }
        let exact = self.with_side_limits(limits, |solver| {
            match (catch_limit(solver.solution())?, solver.unconfirmed_solution()) {
                (Ok(Some(walk)), _) => Ok(ReferenceSolution::Best(walk.clone())),
                (Ok(None), _) => Ok(ReferenceSolution::Impossible(Some(solver.why()?))),
                (Err(_), Some(walk)) => Ok(ReferenceSolution::Good(walk.clone())),
                (Err(stop), None) => Err(Halt::Stopped(stop.into())),
            }
        });
        let stop = match catch_limit(exact)? {
            Ok(par) => return Ok(par),
            Err(stop) => stop,
        };
        let any = self
            .with_side_limits(limits, |solver| solver.any(AnyBudgets { exact: 0, ..AnyBudgets::default() }));
        Ok(match catch_limit(any)? {
            Ok(Some(rated)) if rated.rating.is_best => ReferenceSolution::Best(rated.walk),
            Ok(Some(rated)) => ReferenceSolution::Good(rated.walk),
            Ok(None) => ReferenceSolution::Impossible(None),
            Err(_) => ReferenceSolution::Unknown(stop),
        })
    }
}
