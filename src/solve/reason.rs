//! Why no goal can be reached, in sentences that a person can check.

use super::{Outcome, Solver, Tally, prove};
use crate::diagnostic::{counted, grouped};
use crate::instance::Asymmetry;
use crate::invariant;
use crate::limits::{Halt, Limit, Run};
use crate::search::bfs;

/// How many states are looked through for a flaw in the `[symmetry]` that a verdict rests on.
const COMPARED_STATES: usize = 1000;

impl Solver<'_> {
    /// How many states the search met, if it found no goal and went through them all.
    pub fn searched(&self) -> Option<u64> {
        match self.outcome.get() {
            Some(Outcome::Impossible(states)) => *states,
            _ => None,
        }
    }

    /// The reason, for a case that has been found to be impossible.
    pub fn why(&self) -> Run<Vec<String>> {
        let space = self.space;
        if space.starts.is_empty() {
            return Ok(vec!["There is no start state.".into()]);
        }
        // The verdict stands, so a limit that cuts the explanation short only leaves it poorer.
        let proof = unless_stopped(prove(space, &self.proof))?.flatten().cloned();
        // States that were searched on disk may be far too many to try to hold.
        let fit =
            |&states: &u64| space.limits().claim((states as usize).saturating_mul(8 * space.width())).is_ok();
        let states =
            self.searched().filter(fit).map(|_| unless_stopped(bfs::enumerate(space, None))).transpose()?;
        let states = states.flatten().map(|(_, states)| states);
        let from_states = || match &states {
            Some(states) => unless_stopped(invariant::prove(space, Some(states))),
            None => Ok(None),
        };
        let reason = match proof {
            Some(proof) => proof,
            None if space.is_symmetric() => self.exhaustion() + &self.doubt_of_symmetry()?,
            None => from_states()?.flatten().unwrap_or_else(|| self.exhaustion()),
        };
        let tally = states.map(|states| unless_stopped(Tally::of(space, &states))).transpose()?.flatten();
        Ok(reason
            .lines()
            .map(str::to_owned)
            .chain(tally.and_then(|tally| tally.describe_bounds(space)))
            .collect())
    }

    /// Further lines, if the symmetry is seen to be wrong.
    fn doubt_of_symmetry(&self) -> Run<String> {
        match self.space.find_asymmetry(COMPARED_STATES) {
            Ok(Some(Asymmetry { states: [first, second], difference })) => Ok(format!(
                "\nBut `[symmetry]` is wrong, so a goal may have been missed. It gives these states one form:\n  \
                 {first}\n  {second}\nYet {difference}."
            )),
            Err(halt) if halt.is(Limit::Interrupt) => Err(halt),
            // A move that fails in a state which the search left out is no part of the reason.
            Ok(None) | Err(_) => Ok(String::new()),
        }
    }

    fn exhaustion(&self) -> String {
        let up_to = if self.space.is_symmetric() { ", up to symmetry," } else { "" };
        match self.searched() {
            Some(1) => format!("Only {}{up_to} can be reached, and it is no goal.", counted(1, "state")),
            Some(states) => {
                format!("All {} reachable states{up_to} were searched, and none is a goal.", grouped(states))
            }
            None if matches!(self.outcome.get(), Some(Outcome::Refuted)) => {
                "A search that left out only what cannot lead to a goal has come to its end, and found none."
                    .into()
            }
            None => "All reachable states were searched, and none is a goal.".into(),
        }
    }
}

pub(super) fn unless_stopped<T>(result: Run<T>) -> Run<Option<T>> {
    match result {
        Err(halt @ Halt::Stopped(_)) if !halt.is(Limit::Interrupt) => Ok(None),
        other => other.map(Some),
    }
}
