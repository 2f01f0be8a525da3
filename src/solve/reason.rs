//! Why no goal can be reached.

use std::sync::Arc;

use super::{Outcome, Solver, Tally};
use crate::algebra::{Obstruction, Refutation};
use crate::base::limits::{Halt, Limit, Run};
use crate::engine::Space;
use crate::lang::typing::rules::Hint;
use crate::proof::invariant::{self, Certificate};
use crate::search::{System, bfs};

pub struct Reason {
    pub evidence: Evidence,
    /// For each variable, how many moves its bounds refused. It is empty unless the evidence rests on those bounds.
    pub refused: Vec<u64>,
}

pub enum Evidence {
    NoStart,
    Invariant(Arc<Certificate>),
    Algebra(Refutation),
    /// Every reachable state was searched. With `counts_forms`, symmetric states counted as one.
    Exhausted {
        states: Option<u64>,
        counts_forms: bool,
    },
    /// A search that pruned states by derived bounds came to its end.
    Refuted,
}

impl Solver<'_> {
    /// How many states the search met, if it found no goal and went through them all.
    pub fn searched(&self) -> Option<u64> {
        match self.outcome.get() {
            Some(Outcome::Exhausted { states, .. }) => *states,
            _ => None,
        }
    }

    /// Does `work` on the states as [`Self::searched`] counts them: without the symmetry, if the verdict was confirmed so.
    pub fn as_searched<T>(&self, work: impl FnOnce(&Space) -> Run<T>) -> Run<T> {
        match self.outcome.get() {
            Some(Outcome::Exhausted { counts_forms: false, .. }) if self.space.is_symmetric() => {
                work(&self.space.without(&[Hint::Symmetry])?)
            }
            _ => work(self.space),
        }
    }

    /// The reason, for a case that has been found to be impossible.
    pub fn why(&self) -> Run<Reason> {
        self.as_searched(|space| self.transferred_to(space).explain())
    }

    /// Looks for the best evidence that no goal is reachable. The verdict is already certain, so a limit that cuts this
    /// short only leaves a poorer reason.
    fn explain(&self) -> Run<Reason> {
        let space = self.space;
        let only = |evidence| Ok(Reason { evidence, refused: Vec::new() });
        if space.starts.is_empty() {
            return only(Evidence::NoStart);
        }
        // A few states are their own best reason, and can be listed.
        let is_small =
            self.searched().is_some_and(|states| states <= space.resources().thresholds.prove_after);
        let refutation = if is_small { None } else { unless_stopped(self.refute())?.flatten() };
        // An invariant can be checked by hand, but for a twist it is the harder to follow.
        if refutation.is_none_or(|found| !matches!(found.obstruction, Obstruction::Twist { .. }))
            && let Some(certificate) = unless_stopped(self.proof())?.flatten()
        {
            return only(Evidence::Invariant(certificate.clone()));
        }
        if let Some(refutation) = refutation {
            return only(Evidence::Algebra(refutation.clone()));
        }
        if matches!(self.outcome.get(), Some(Outcome::Refuted)) {
            return only(Evidence::Refuted);
        }
        let exhausted = Evidence::Exhausted { states: self.searched(), counts_forms: space.is_symmetric() };
        // States that were searched on disk may be far too many to hold.
        let fit =
            |states: u64| space.limits().claim((states as usize).saturating_mul(8 * space.width())).is_ok();
        let listed = self.searched().is_some_and(fit).then(|| unless_stopped(bfs::enumerate(space, None)));
        let Some((_, states)) = listed.transpose()?.flatten() else { return only(exhausted) };

        let observed =
            (!space.is_symmetric()).then(|| unless_stopped(invariant::prove(space, Some(&states))));
        let observed = observed.transpose()?.flatten().flatten();
        Ok(Reason {
            evidence: observed.map_or(exhausted, |certificate| Evidence::Invariant(certificate.into())),
            refused: unless_stopped(Tally::of(space, &states))?
                .map(|tally| tally.refused)
                .unwrap_or_default(),
        })
    }
}

/// Turns a stop at any limit into `None`, unless the user has interrupted the run.
pub fn unless_stopped<T>(result: Run<T>) -> Run<Option<T>> {
    match result {
        Err(halt @ Halt::Stopped(_)) if !halt.is(Limit::Interrupt) => Ok(None),
        other => other.map(Some),
    }
}
