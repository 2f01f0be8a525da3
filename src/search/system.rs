//! The interface between the searches and the state space that they search.
//!
//! A state is a fixed number of words, and a batch of states is laid end to end in one slice. A [`System`] is shared by
//! all threads, and gives each thread a worker that can [`Expand`] states. Four methods of `System` and two of `Expand`
//! are required. The rest make a search faster or its errors clearer.
//!
//! Under symmetry reduction, each state has a *standard form*, or *form* for short, which it shares with the states
//! that are symmetric to it. A *dense index* is a perfect hash function from reachable forms to small integers.

use super::{Objective, Path, Successors, Sweep, Thresholds};
use crate::base::diagnostic::Diagnostic;
use crate::base::limits::{Halt, Limits, Run};

/// States, the moves between them, and which are goals.
pub trait System: Sync {
    type Worker<'w>: Expand
    where
        Self: 'w;

    fn profile(&self) -> Profile;

    fn resources(&self) -> Resources<'_>;

    /// The packed start states.
    fn starts(&self) -> &[u64];

    fn worker(&self) -> Self::Worker<'_>;

    /// The size of the dense index, if there is one: every value of [`Expand::indices`] is below it. Finding an index
    /// may be expensive, so a search asks only once it has grown, and asks again as it grows further.
    fn index_size(&self) -> Run<Option<u64>> {
        Ok(None)
    }

    /// Like [`Self::index_size`], but returns only a size that is known without further work.
    fn known_index_size(&self) -> Option<u64> {
        None
    }

    /// Validates a state that did not come from a search, and fails unless it is safe to give to a worker.
    fn check(&self, _state: &[u64]) -> Run<()> {
        Ok(())
    }

    /// The error that names the move whose weight or amount is out of range in a position, if that can be told.
    fn explain_invalid_label(&self, _position: &[u64]) -> Option<Halt> {
        None
    }

    /// Adds to an error the path to the state where it arose.
    fn blame(&self, halt: Halt, _path: &Path) -> Halt {
        halt
    }

    /// Adds to an error the cycle formed by the last `_moves` moves of a path.
    fn blame_cycle(&self, error: Diagnostic, _path: &Path, _moves: usize) -> Halt {
        error.into()
    }

    /// The error for a path that cannot be followed as it was found.
    fn inconsistent(&self) -> Halt {
        Diagnostic::new("the search found a path that it cannot follow again").into()
    }
}

/// One thread's access to a [`System`].
///
/// Unless documented otherwise, a method that takes `states` and `out` writes one word to `out` for each state.
pub trait Expand {
    /// Adds to `out` the successors of the first `count` states, in move order. The first [`Successors::parents`]
    /// states are skipped, as `out` already has their successors.
    fn successors(&mut self, states: &[u64], count: usize, out: &mut Successors) -> Result<(), Failure>;

    /// 1 for a goal, else 0.
    fn goals(&mut self, states: &[u64], out: &mut [u64]) -> Result<(), Failure>;

    /// The admissible heuristic: a lower bound on the cost of reaching a goal. Each word is read as signed, and as 0 if
    /// it is negative. Under [`Objective::MaxSum`] the value is an upper bound, and may be negative.
    fn estimates(&mut self, _states: &[u64], out: &mut [u64]) -> Result<(), Failure> {
        out.fill(0);
        Ok(())
    }

    /// An inadmissible heuristic: a signed guess at the cost of reaching a goal, which may be too high or too low.
    fn guesses(&mut self, states: &[u64], out: &mut [u64]) -> Result<(), Failure> {
        self.estimates(states, out)
    }

    /// What each position of a game is worth to the player to move, given that it has no moves. It is read as signed.
    fn endings(&mut self, _states: &[u64], out: &mut [u64]) -> Result<(), Failure> {
        out.fill(0);
        Ok(())
    }

    /// Writes the standard form of each state, which is as wide as the state. States of one form are searched once.
    fn forms(&mut self, states: &[u64], out: &mut [u64]) -> Result<(), Failure> {
        out.copy_from_slice(states);
        Ok(())
    }

    /// The dense index of each form: a number below [`System::index_size`] that no other reachable form has.
    fn indices(&mut self, _forms: &[u64], _out: &mut [u64]) -> Result<(), Failure> {
        unreachable!("a system that has an index must give its indices")
    }

    /// Continues a breadth-first search, until `out` has at most `_most` parents in all. Each new successor is marked
    /// as visited and queued as soon as it is generated. An implementation may stop at any point, and may omit move
    /// costs.
    fn sweep(&mut self, _sweep: Sweep, _most: usize, _out: &mut Successors) -> Run<()> {
        Ok(())
    }

    /// Replaces `out` by the successors of `count` states, with their forms.
    #[inline(always)]
    fn expand(&mut self, states: &[u64], count: usize, out: &mut Successors) -> Result<(), Failure> {
        out.clear(count);
        self.extend(states, count, out)
    }

    /// Like [`Self::expand`], but keeps the successors that `out` already has for the first few states.
    #[inline(always)]
    fn extend(&mut self, states: &[u64], count: usize, out: &mut Successors) -> Result<(), Failure> {
        let first = out.len();
        let expanded = self.successors(states, count, out);
        debug_assert_eq!(out.parents(), expanded.as_ref().map_or_else(|failure| failure.at, |()| count));
        // A failure in a standard form takes precedence, as it belongs to an earlier parent than a failure to expand.
        out.canonicalize(first, self).and(expanded)
    }
}

/// The properties of a system that searches depend on. A system that wraps another copies its profile and changes a
/// field or two.
#[derive(Clone, Copy, Debug)]
pub struct Profile {
    /// The words in a state.
    pub width: usize,
    pub objective: Objective,
    /// Whether moves have individual costs. If not, every move costs `unit_cost`, which is above 0.
    pub has_costs: bool,
    pub unit_cost: i64,
    pub has_goal: bool,
    pub has_estimate: bool,
    /// Whether a state's standard form may differ from the state.
    pub is_symmetric: bool,
}

impl Profile {
    /// The profile of a fewest-moves problem with a goal, and with no costs, heuristic or symmetry.
    pub fn plain(width: usize) -> Self {
        Self {
            width,
            objective: Objective::MinSum,
            has_costs: false,
            unit_cost: 1,
            has_goal: true,
            has_estimate: false,
            is_symmetric: false,
        }
    }

    /// Whether the best solution is simply the one with the fewest moves.
    pub fn counts_moves(&self) -> bool {
        self.objective == Objective::MinSum && !self.has_costs
    }
}

/// What a search may use. Of these, only `limits` can change the answer.
#[derive(Clone, Copy)]
pub struct Resources<'a> {
    pub limits: &'a Limits,
    pub threads: usize,
    pub thresholds: &'a Thresholds,
    /// Receives messages about which search and visited set were chosen, and why.
    pub log: Option<fn(&str)>,
}

impl Resources<'_> {
    /// The threads for a search whose count of states depends on how its threads are scheduled. Under a limit on states it
    /// gets one, so that it always stops at the same point.
    pub fn repeatable_threads(&self) -> usize {
        if self.limits.max_states.is_some() { 1 } else { self.threads }
    }

    pub fn log(&self, message: impl FnOnce() -> String) {
        if let Some(log) = self.log {
            log(&message());
        }
    }
}

/// The state at position `at` of a batch could not be processed. All the states before that position have been.
pub struct Failure {
    pub at: usize,
    /// The index of the state's successor that caused the failure, if a successor did.
    pub successor: Option<u32>,
    pub halt: Halt,
}

impl Failure {
    pub fn new(at: usize, halt: Halt) -> Self {
        Self { at, successor: None, halt }
    }

    /// Turns the failure into an error that shows the moves leading to it. `path_to_state` finds the path to the
    /// failing state, and is not called for a stop at a limit.
    pub fn blamed(self, system: &impl System, path_to_state: impl FnOnce() -> Run<Path>) -> Halt {
        if let Halt::Stopped(_) = self.halt {
            return self.halt;
        }
        match path_to_state() {
            Ok(Path(choices)) => {
                system.blame(self.halt, &Path(choices.into_iter().chain(self.successor).collect()))
            }
            Err(earlier) => earlier,
        }
    }

    pub fn blamed_on_start(self, system: &impl System) -> Halt {
        self.blamed(system, || Ok(Path(Vec::new())))
    }
}

impl From<Failure> for Halt {
    fn from(failure: Failure) -> Self {
        failure.halt
    }
}

/// Runs a per-state query, such as [`Expand::goals`], on `count` states, and leaves one answer for each in `out`. On a
/// failure, `out` has only the answers for the states before the failing state.
pub fn answers(
    count: usize,
    out: &mut Vec<u64>,
    ask: impl FnOnce(&mut [u64]) -> Result<(), Failure>,
) -> Result<(), Failure> {
    out.resize(count, 0);
    ask(out).inspect_err(|failure| out.truncate(failure.at))
}
