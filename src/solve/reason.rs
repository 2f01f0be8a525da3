//! Why no goal can be reached, in sentences that a person can check.

use super::{Outcome, Solver, Tally, prove};
use crate::diagnostic::grouped;
use crate::engine::Space;
use crate::invariant;
use crate::limits::{Halt, Limit, Run};
use crate::search::bfs;
use crate::typing::rules::Hint;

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
    pub fn why(&self) -> Run<Vec<String>> {
        self.as_searched(|space| self.transferred_to(space).explain())
    }

    fn explain(&self) -> Run<Vec<String>> {
        let space = self.space;
        if space.starts.is_empty() {
            return Ok(vec!["There is no start state.".into()]);
        }
        // The verdict stands, so a limit that cuts the explanation short only leaves it poorer.
        if let Some(proof) = unless_stopped(prove(space, &self.proof))?.flatten() {
            return Ok(proof.clone());
        }
        // States that were searched on disk may be far too many to try to hold.
        let fit =
            |&states: &u64| space.limits().claim((states as usize).saturating_mul(8 * space.width())).is_ok();
        let states =
            self.searched().filter(fit).map(|_| unless_stopped(bfs::enumerate(space, None))).transpose()?;
        let states = states.flatten().map(|(_, states)| states);
        let mut reason = match &states {
            _ if space.is_symmetric() => vec![self.exhaustion()],
            Some(states)
                if let Some(proof) = unless_stopped(invariant::prove(space, Some(states)))?.flatten() =>
            {
                proof
            }
            _ => vec![self.exhaustion()],
        };
        // A reason that comes from the states which were reached rests on the bounds that kept out others.
        let tally = states.map(|states| unless_stopped(Tally::of(space, &states))).transpose()?.flatten();
        reason.extend(tally.and_then(|tally| tally.describe_bounds(space)));
        Ok(reason)
    }

    fn exhaustion(&self) -> String {
        let up_to = if self.space.is_symmetric() { ", up to symmetry," } else { "" };
        let goal = if self.space.case.rules.is_claim { "counterexample" } else { "goal" };
        match self.searched() {
            Some(1) => format!("Only 1 state{up_to} can be reached, and it is no {goal}."),
            Some(states) => {
                format!(
                    "All {} reachable states{up_to} were searched, and none is a {goal}.",
                    grouped(states)
                )
            }
            None if matches!(self.outcome.get(), Some(Outcome::Refuted)) => {
                format!(
                    "A search that left out only what cannot lead to a {goal} has come to its end, and found none."
                )
            }
            None => format!("All reachable states were searched, and none is a {goal}."),
        }
    }
}

pub(super) fn unless_stopped<T>(result: Run<T>) -> Run<Option<T>> {
    match result {
        Err(halt @ Halt::Stopped(_)) if !halt.is(Limit::Interrupt) => Ok(None),
        other => other.map(Some),
    }
}
