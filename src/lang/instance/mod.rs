//! One case and its meaning: how its states are packed, where it starts, and what the evaluator makes of a state.
//!
//! Nothing here searches or compiles, so everything that only reads or shows states can stand on it.

mod check;
mod choices;
mod costs;
mod keys;
mod symmetry;
#[cfg(test)]
mod testing;
mod walk;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::base::diagnostic::{Diagnostic, counted};
use crate::base::limits::{During, Limits, Run, Task};
use crate::lang::eval::{Case, Machine, Refusal};
use crate::lang::layout::Layout;
pub use choices::Choice;
pub use keys::{Directions, Tried};
pub use symmetry::Asymmetry;
#[cfg(test)]
pub use testing::with_instance;
pub use walk::{Step, Walk, abridge};

/// So many starts are built whatever the limit on states, as a search may find a goal among the first of them.
const FEW_STARTS: usize = 1 << 16;

pub struct Instance<'a> {
    pub case: &'a Case,
    limits: &'a Limits,
    pub layout: Layout,
    /// The packed start states, all different.
    pub starts: Vec<u64>,
    /// What the user should know about start states that were dropped.
    pub notes: Vec<String>,
    /// Whether searches count the states of one standard form as one.
    uses_symmetry: bool,
    /// Whether the player to move at the start is the opponent of the one who begins the game.
    pub has_turn_passed: bool,
}

impl<'a> Instance<'a> {
    pub fn new(case: &'a Case, limits: &'a Limits) -> Run<Self> {
        let mut instance = Self::without_starts(case, limits)?;
        instance.find_starts().during(Task::Starts)?;
        Ok(instance)
    }

    pub fn without_starts(case: &'a Case, limits: &'a Limits) -> Run<Self> {
        let (layout, uses_symmetry) = (Layout::new(case)?, case.rules.symmetry_of_goal().is_some());
        Ok(Self {
            case,
            limits,
            layout,
            starts: Vec::new(),
            notes: Vec::new(),
            uses_symmetry,
            has_turn_passed: false,
        })
    }

    fn find_starts(&mut self) -> Run<()> {
        let mut machine = self.machine();
        machine.reset()?;
        let (mut seen, mut dropped) = (FxHashSet::default(), vec![0_u64; self.case.rules.always.len()]);
        machine.each_start(&mut |outcome| {
            self.limits.claim_entry(&seen)?;
            match outcome.map(|state| self.layout.pack(state)) {
                Ok(words) if seen.insert(SmallVec::<[u64; 2]>::from_slice(&words)) => {
                    self.starts.extend(words);
                    if seen.len() == FEW_STARTS {
                        Machine::new(self.case, self.limits).refuse_endless_starts()?;
                    }
                }
                Err(Refusal::Always(index)) => dropped[index] += 1,
                _ => {}
            }
            // The limit counts like states as one, and only a search knows which those are.
            if seen.len() > FEW_STARTS && self.case.rules.symmetry.is_none() {
                self.limits.admit(seen.len() as u64)?;
            }
            Ok(())
        })?;
        for ((name, _), &count) in
            self.case.rules.always.iter().zip(&dropped).filter(|(_, count)| **count > 0)
        {
            self.notes.push(format!(
                "dropped {} that `[always]` refuses, at `{name}`",
                counted(count, "start state")
            ));
        }
        if self.starts.is_empty()
            && let Some(reason) = machine.reason_against_start()?
        {
            self.notes.push(format!("`[start]` leaves no start state: {reason}"));
        }
        Ok(())
    }

    /// The same case, begun from other states, which must all differ. It refuses any that is outside its types.
    pub fn begun_at(&self, starts: Vec<u64>, limits: &'a Limits) -> Run<Self> {
        starts.chunks(self.width()).try_for_each(|start| self.check_state(start))?;
        Ok(Self { limits, layout: self.layout.clone(), starts, notes: Vec::new(), ..*self })
    }

    /// Says whether the states of one standard form are to count as one, if the file has a `[symmetry]`.
    pub fn use_symmetry(&mut self, is_used: bool) {
        self.uses_symmetry = is_used && self.case.rules.symmetry.is_some();
    }

    /// The words in a packed state.
    #[inline]
    pub fn width(&self) -> usize {
        self.layout.words
    }

    #[inline]
    pub fn limits(&self) -> &'a Limits {
        self.limits
    }

    pub fn is_symmetric(&self) -> bool {
        self.uses_symmetry
    }

    pub fn machine(&self) -> Machine<'a> {
        Machine::new(self.case, self.limits())
    }

    /// An evaluator that is in this state.
    pub fn machine_at(&self, state: &[u64]) -> Machine<'a> {
        let mut machine = self.machine();
        machine.state = self.layout.unpack(state);
        machine
    }

    pub fn start(&self, index: usize) -> &[u64] {
        &self.starts[index * self.width()..][..self.width()]
    }

    /// `a = 3, b = [1, 2]`
    pub fn describe(&self, state: &[u64]) -> String {
        self.case.describe(&self.layout.unpack(state))
    }

    /// Adds the state in which an error arose to its message.
    pub fn in_state(&self, error: Diagnostic, state: &[u64]) -> Diagnostic {
        error.note(format!("in the state {}", self.describe(state)))
    }
}
