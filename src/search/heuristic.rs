//! The admissible heuristic of A* and IDA*: the maximum of the system's own estimate and an optional second lower
//! bound.

use std::rc::Rc;

use super::{Expand, Failure, System};

/// A second lower bound. Given a batch of states and their estimates, it raises each estimate that it can improve on.
type Raise<'a> = dyn Fn(&[u64], &mut [u64]) + 'a;

#[derive(Clone)]
pub struct Heuristic<'a> {
    asks_system: bool,
    raise: Option<Rc<Raise<'a>>>,
}

impl<'a> Heuristic<'a> {
    /// The system's own estimate, or 0 if it has none.
    pub fn of(system: &impl System) -> Self {
        Self { asks_system: system.profile().has_estimate, raise: None }
    }

    pub fn raised_by(self, raise: impl Fn(&[u64], &mut [u64]) + 'a) -> Self {
        Self { raise: Some(Rc::new(raise)), ..self }
    }

    /// Fills `out` with a lower bound for each state, to be read as [`Expand::estimates`] says.
    pub fn estimate(&self, worker: &mut impl Expand, states: &[u64], out: &mut [u64]) -> Result<(), Failure> {
        match self.asks_system {
            true => worker.estimates(states, out)?,
            false => out.fill(0),
        }
        self.raise.iter().for_each(|raise| raise(states, out));
        Ok(())
    }
}
