//! What a player of a level is measured against: the best solution, or failing that a good one.

use super::side_limits::{SideLimits, unless_cut};
use crate::base::limits::{Halt, Run, Stop};
use crate::base::tuning::AnyBudgets;
use crate::lang::instance::Walk;
use crate::solve::{Reason, Solver};

pub enum Par {
    Best(Walk),
    /// The search for a best solution was cut short.
    Good(Walk),
    /// With the reason, unless only the search for any solution could tell.
    Impossible(Option<Reason>),
    Unknown(Stop),
    NoGoal,
}

impl Solver<'_> {
    /// The search for a best solution has these limits, and then the search for any solution has them too.
    pub fn par(&self, limits: SideLimits) -> Run<Par> {
        if self.case.rules.goal.is_none() {
            return Ok(Par::NoGoal);
        }
        let exact = self.aside(limits, |solver| {
            match (unless_cut(solver.solution())?, solver.unconfirmed_solution()) {
                (Ok(Some(walk)), _) => Ok(Par::Best(walk.clone())),
                (Ok(None), _) => Ok(Par::Impossible(Some(solver.why()?))),
                (Err(_), Some(walk)) => Ok(Par::Good(walk.clone())),
                (Err(stop), None) => Err(Halt::Stopped(stop.into())),
            }
        });
        let stop = match unless_cut(exact)? {
            Ok(par) => return Ok(par),
            Err(stop) => stop,
        };
        let any = self.aside(limits, |solver| solver.any(AnyBudgets { exact: 0, ..AnyBudgets::default() }));
        Ok(match unless_cut(any)? {
            Ok(Some(rated)) if rated.rating.is_best => Par::Best(rated.walk),
            Ok(Some(rated)) => Par::Good(rated.walk),
            Ok(None) => Par::Impossible(None),
            Err(_) => Par::Unknown(stop),
        })
    }
}
