//! What a player of a level is measured against: the best solution, or failing that a good one.

use super::budget::{Budget, unless_cut};
use crate::engine::Space;
use crate::instance::Walk;
use crate::limits::{Halt, Run, Stop};
use crate::solve::{Patience, Solver};

pub enum Par {
    Best(Walk),
    /// The search for a best solution was cut short.
    Good(Walk),
    /// With the reason.
    Impossible(Vec<String>),
    Unknown(Stop),
    NoGoal,
}

impl Par {
    /// The search for a best solution has this budget, and then that for any solution has it too.
    pub fn of(space: &Space, budget: Budget) -> Run<Self> {
        if space.case.rules.goal.is_none() {
            return Ok(Self::NoGoal);
        }
        let exact = budget.spend(space, &space.starts, |space| {
            let solver = Solver::new(space);
            match (unless_cut(solver.solution())?, solver.unconfirmed_solution()) {
                (Ok(Some(walk)), _) => Ok(Self::Best(walk.clone())),
                (Ok(None), _) => solver.why().map(Self::Impossible),
                (Err(_), Some(walk)) => Ok(Self::Good(walk.clone())),
                (Err(stop), None) => Err(Halt::Stopped(stop.into())),
            }
        });
        let stop = match unless_cut(exact)? {
            Ok(par) => return Ok(par),
            Err(stop) => stop,
        };
        let hasty = Patience { exact: 0, ..Patience::default() };
        let any = budget.spend(space, &space.starts, |space| Solver::new(space).any(hasty));
        Ok(match unless_cut(any)? {
            Ok(Some(rated)) if rated.rating.is_best => Self::Best(rated.walk),
            Ok(Some(rated)) => Self::Good(rated.walk),
            Ok(None) => Self::Impossible(Vec::new()),
            Err(_) => Self::Unknown(stop),
        })
    }
}
