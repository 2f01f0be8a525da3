//! What a search needs of the thing that it searches.
//!
//! A state is a fixed number of words, and states come in batches, laid end to end. A [`System`] is shared by all
//! threads, and gives each a worker that can [`Expand`] states. Four methods of the one and two of the other are
//! required. The rest make a search faster or its errors clearer.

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

    /// A number above all that [`Expand::indices`] gives, if there is a dense index. It may take work to find
    /// out, so a search asks only once it has grown, and asks again as it grows.
    fn index_size(&self) -> Run<Option<u64>> {
        Ok(None)
    }

    /// The same, if it takes no more work.
    fn known_index_size(&self) -> Option<u64> {
        None
    }

    /// Refuses a state from outside a search, unless a worker may be given it.
    fn check(&self, _state: &[u64]) -> Run<()> {
        Ok(())
    }

    /// Adds to an error the path to the state where it arose.
    fn blame(&self, halt: Halt, _path: &Path) -> Halt {
        halt
    }

    /// Adds to an error the cycle that the last `_moves` moves of a path go round.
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
/// Each question about states fills `out` with one word for each of them, unless it says otherwise.
pub trait Expand {
    /// Adds to `out` the successors of the first `count` states, in move order. It has those of the first
    /// [`Successors::parents`] already.
    fn successors(&mut self, states: &[u64], count: usize, out: &mut Successors) -> Result<(), Failure>;

    /// 1 for a goal, else 0.
    fn goals(&mut self, states: &[u64], out: &mut [u64]) -> Result<(), Failure>;

    /// A lower bound on the cost of reaching a goal. It is read as signed, and as 0 if it is negative. Under
    /// [`Objective::MaxSum`] it is an upper bound, and may be negative.
    fn estimates(&mut self, _states: &[u64], out: &mut [u64]) -> Result<(), Failure> {
        out.fill(0);
        Ok(())
    }

    /// A signed guess at that cost, which promises nothing.
    fn guesses(&mut self, states: &[u64], out: &mut [u64]) -> Result<(), Failure> {
        self.estimates(states, out)
    }

    /// The words of each state's standard form. States of one form are searched once.
    fn forms(&mut self, states: &[u64], out: &mut [u64]) -> Result<(), Failure> {
        out.copy_from_slice(states);
        Ok(())
    }

    /// A number below [`System::index_size`] that no other reachable form has.
    fn indices(&mut self, _forms: &[u64], _out: &mut [u64]) -> Result<(), Failure> {
        unreachable!("a system that has an index must give its indices")
    }

    /// Goes on through the queue, up to `_most` states in all, and admits their successors as it makes them. It
    /// may stop anywhere, and may leave out costs.
    fn sweep(&mut self, _sweep: Sweep, _most: usize, _out: &mut Successors) -> Run<()> {
        Ok(())
    }

    /// Replaces `out` by the successors of `count` states, with their forms.
    #[inline(always)]
    fn expand(&mut self, states: &[u64], count: usize, out: &mut Successors) -> Result<(), Failure> {
        out.clear(count);
        self.extend(states, count, out)
    }

    /// The same, where `out` has the successors of the first few already.
    #[inline(always)]
    fn extend(&mut self, states: &[u64], count: usize, out: &mut Successors) -> Result<(), Failure> {
        let first = out.len();
        let expanded = self.successors(states, count, out);
        debug_assert_eq!(out.parents(), expanded.as_ref().map_or_else(|failure| failure.at, |()| count));
        // A form that fails belongs to an earlier state than the one that could not be expanded.
        out.standardize(first, self).and(expanded)
    }
}

/// What kind of system it is. A wrapper changes a field or two of another's.
#[derive(Clone, Copy, Debug)]
pub struct Profile {
    /// The words in a state.
    pub width: usize,
    pub objective: Objective,
    /// If not, every move has the `unit_cost`, which is above 0.
    pub has_costs: bool,
    pub unit_cost: i64,
    pub has_goal: bool,
    pub has_estimate: bool,
    /// Whether a state's form may differ from it.
    pub is_symmetric: bool,
}

impl Profile {
    /// Of a system with a goal to reach in the fewest moves, and nothing more.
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

/// What a search may use. Only a limit can change its answer.
#[derive(Clone, Copy)]
pub struct Resources<'a> {
    pub limits: &'a Limits,
    pub threads: usize,
    pub thresholds: &'a Thresholds,
    /// Is told which search and visited set were chosen, and why.
    pub log: Option<fn(&str)>,
}

impl Resources<'_> {
    pub fn log(&self, message: impl FnOnce() -> String) {
        if let Some(log) = self.log {
            log(&message());
        }
    }
}

/// A state of a batch could not be dealt with. Those before it have been.
pub struct Failure {
    pub at: usize,
    /// Which of its successors is to blame, if one is.
    pub successor: Option<u32>,
    pub halt: Halt,
}

impl Failure {
    pub fn new(at: usize, halt: Halt) -> Self {
        Self { at, successor: None, halt }
    }

    /// Adds to an error the moves to where it arose, given a way to find those to its state.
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

/// Replaces `out` by the answers to a question about `count` states, or about those before one that fails.
pub fn answers(
    count: usize,
    out: &mut Vec<u64>,
    ask: impl FnOnce(&mut [u64]) -> Result<(), Failure>,
) -> Result<(), Failure> {
    out.resize(count, 0);
    ask(out).inspect_err(|failure| out.truncate(failure.at))
}
