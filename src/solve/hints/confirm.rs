//! Confirms what was found with doubted hints, by searching again without them.

use std::cmp::Ordering;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::estimate::require_bound_along;
use super::{Thoroughness, test_estimate, test_symmetry};
use crate::base::diagnostic::{Diagnostic, counted};
use crate::base::limits::{Halt, Limit, Run, Stop, once};
use crate::engine::Space;
use crate::lang::instance::{Walk, abridge};
use crate::lang::typing::rules::Hint;
use crate::search::{Objective, System};
use crate::solve::{Outcome, Solver, badness};

/// How many times the work of finding an answer may go on confirming it.
const EFFORT: u32 = 10;
/// The states that an external search visits in about a second.
const STATES_PER_SECOND: u64 = 1 << 21;

impl Solver<'_> {
    /// The outcome of the search for a best solution, which rests on no doubted hint.
    pub(in crate::solve) fn confirmed_outcome(&self) -> Run<Outcome> {
        if let Some(path) = self.solve_at_once()? {
            return self.follow(&path).map(Outcome::Solved);
        }
        let is_doubted = !self.hints()?.doubted.is_empty();
        let outcome = match self.search() {
            Ok(outcome) if is_doubted && !self.needs_no_hints() => self.confirm(Some(outcome))?,
            Ok(outcome) => outcome,
            // To rule out every solution up to the horizon is an answer too, and is treated like any other.
            Err(Halt::Stopped(stop)) if self.has_passed_horizon(&stop) => {
                self.test_trusted_hints(None)?;
                if is_doubted { self.confirm(None)? } else { return Err(Halt::Stopped(stop)) }
            }
            // The bound of a search that used a doubted hint is not proved.
            Err(halt) if is_doubted => return Err(halt.bounded(None)),
            Err(halt) => return Err(halt),
        };
        self.test_trusted_hints(Some(&outcome)).map(|()| outcome)
    }

    pub fn test_trusted_hints_near_start(&self) -> Run<()> {
        self.test_trusted_hints(None)
    }

    /// Tests the trusted hints on a sample, whose place and size go by the outcome that they have led to.
    pub(in crate::solve) fn test_trusted_hints(&self, outcome: Option<&Outcome>) -> Run<()> {
        let (solution, searched) = match outcome {
            Some(Outcome::Solved(walk)) => (Some(walk), 0),
            Some(&Outcome::Exhausted { states: Some(states), .. }) => (None, states),
            _ => (None, 0),
        };
        if self.hints()?.trusts(Hint::Symmetry) {
            test_symmetry(self.space, Thoroughness::Quick, searched)?;
        }
        if self.hints()?.trusts(Hint::Estimate) {
            test_estimate(self.space, solution, Thoroughness::Quick)?;
        }
        Ok(())
    }

    fn has_passed_horizon(&self, stop: &Stop) -> bool {
        self.space.limits().horizon.zip(stop.bound).is_some_and(|(horizon, bound)| bound.rules_out(horizon))
    }

    /// Searches without the doubted hints, and compares the outcome with what was `found` with them.
    pub(in crate::solve) fn confirm(&self, found: Option<Outcome>) -> Run<Outcome> {
        let (space, hints) = (self.space, self.hints()?);
        let solution = if let Some(Outcome::Solved(walk)) = found { Some(walk) } else { None };
        space.log(|| "search: again without the hints that are not proved, to confirm the answer".into());
        let truth = self
            .without_hints(&hints.doubted, solution.as_ref(), |plain| self.transferred_to(plain).search());
        let Some(solution) = solution else {
            return match truth? {
                Outcome::Solved(missed) if space.limits().horizon.is_none() => {
                    Err(self.error_for_missed(missed))
                }
                truth => Ok(truth),
            };
        };
        let best = match truth {
            Ok(Outcome::Solved(best)) => best,
            Ok(_) => return Err(space.lost_path()),
            Err(halt) => {
                self.unconfirmed.get_or_init(|| solution);
                return Err(halt);
            }
        };
        // With an estimate the answer is the first best solution in move order, and Dijkstra's search may take another.
        let profile = space.profile();
        let keeps_own =
            hints.doubts(Hint::Estimate) && profile.objective == Objective::MinSum && profile.has_costs;
        match badness(space, &best).cmp(&badness(space, &solution)) {
            Ordering::Less => Err(self.error_for_missed(best)),
            Ordering::Equal => Ok(Outcome::Solved(if keeps_own { solution } else { best })),
            // Only a trusted hint can have misled the second search.
            Ordering::Greater => Err(self.error_for_missed(solution)),
        }
    }

    /// Requires the symmetry to be right in every reachable state, if it is doubted. A count of forms, or a graph of
    /// them, then says the truth about the real states.
    pub fn confirm_forms(&self) -> Run<()> {
        let (space, hints) = (self.space, self.hints()?);
        let test = || match () {
            () if hints.trusts(Hint::Symmetry) => test_symmetry(space, Thoroughness::Quick, 0),
            () if hints.doubts_forms() => {
                let limits = space.limits().narrowed(Some(self.time_to_confirm()), None);
                match space.within(&limits)?.find_asymmetry(usize::MAX) {
                    Ok(None) => Ok(()),
                    Ok(evidence) => Err(space.wrong_symmetry(evidence).into()),
                    Err(halt) => Err(self.unconfirmed_stop(halt, &[Hint::Symmetry])),
                }
            }
            () => Ok(()),
        };
        once(&self.forms_are_right, test).copied()
    }

    /// Does `work` on the case without these hints, and stops it once it has taken too long. Before it gives up,
    /// it looks for evidence against those hints, near the starts and near a solution that they have led to.
    pub(in crate::solve) fn without_hints<T>(
        &self,
        doubted: &[Hint],
        solution: Option<&Walk>,
        work: impl FnOnce(&Space) -> Run<T>,
    ) -> Run<T> {
        let space = self.space;
        // A search in a work folder may have been resumed, so the time that it took in this run says little.
        let limits = match space.settings.external {
            None => space.limits().narrowed(Some(self.time_to_confirm()), None),
            Some(_) => space.limits().narrowed(None, Some(self.states_to_confirm())),
        };
        let halt = match work(&space.within(&limits)?.without(doubted)?) {
            Ok(result) => return Ok(result),
            Err(halt) => self.unconfirmed_stop(halt, doubted),
        };
        if halt.is(Limit::Unconfirmed) && doubted.contains(&Hint::Symmetry) {
            test_symmetry(space, Thoroughness::Careful, 0)?;
        }
        if halt.is(Limit::Unconfirmed) && doubted.contains(&Hint::Estimate) {
            test_estimate(space, solution, Thoroughness::Careful)?;
        }
        Err(halt)
    }

    fn time_to_confirm(&self) -> Duration {
        (self.started.elapsed() * EFFORT).max(self.space.settings.thresholds.confirm_for)
    }

    fn states_to_confirm(&self) -> u64 {
        let least = self.space.settings.thresholds.confirm_for.as_secs() * STATES_PER_SECOND;
        self.states_in_layers.load(Relaxed).saturating_mul(EFFORT.into()).max(least)
    }

    /// Marks a stop as that of a confirmation. Its limit stays only if it is one of the run's own.
    fn unconfirmed_stop(&self, halt: Halt, hints: &[Hint]) -> Halt {
        let Halt::Stopped(mut stop) = halt else { return halt };
        let limits = self.space.limits();
        let is_allowance_spent = match stop.limit {
            Limit::Time => {
                limits.time_left().is_none_or(|left| !left.is_zero()) && !self.has_passed_horizon(&stop)
            }
            Limit::States => {
                self.space.settings.external.is_some() && limits.admit(self.states_to_confirm() + 1).is_ok()
            }
            _ => false,
        };
        if is_allowance_spent {
            stop.limit = Limit::Unconfirmed;
        }
        stop.unconfirmed = match hints {
            [Hint::Estimate] => &["estimate"],
            [Hint::Symmetry] => &["symmetry"],
            _ => &["estimate", "symmetry"],
        };
        Halt::Stopped(stop)
    }

    /// The error for a solution that is better than a search with the file's hints has found. A hint must be wrong.
    pub fn error_for_missed(&self, better: Walk) -> Halt {
        let space = self.space;
        let blame = || -> Run<Halt> {
            let hints = self.hints()?;
            let estimate = space.case.rules.estimate.as_ref().filter(|_| space.profile().has_estimate);
            if estimate.is_some() {
                require_bound_along(space, &better)?;
            }
            if hints.doubts(Hint::Symmetry) || hints.trusts(Hint::Symmetry) {
                test_symmetry(space, Thoroughness::Full, 0)?;
                return Ok(space.wrong_symmetry(None).into());
            }
            // The estimate is right along this solution, but wrong along one of its images under the symmetry.
            let Some(estimate) = estimate else { return Ok(space.lost_path()) };
            test_estimate(space, Some(&better), Thoroughness::Full)?;
            let error = Diagnostic::at(estimate.expr.span, "this estimate hides a best solution");
            Ok(error.help("it must be right for every state of a form; correct it, or remove it").into())
        };
        blame().map_or_else(
            |evidence| evidence,
            |error| {
                let (count, names) = (counted(better.steps.len(), "move"), abridge(better.names().collect()));
                error.explain(|error| {
                    error.note(format!("the search missed this solution of {count}: {names}"))
                })
            },
        )
    }
}
