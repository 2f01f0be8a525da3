//! Searches on the side, which may give up without ending the command that asked for them.

use std::time::Duration;

use crate::engine::{Settings, Space};
use crate::limits::{Halt, Limit, Limits, Run, Stop};

/// What one such search may spend. Memory is limited as it is for the whole run.
#[derive(Clone, Copy)]
pub struct Budget {
    pub states: u64,
    pub time: Duration,
}

impl Budget {
    pub const fn new(states: u64, seconds: u64) -> Self {
        Self { states, time: Duration::from_secs(seconds) }
    }

    /// The user's limits in place of these, where any were given.
    pub fn or_given(self, limits: &Limits) -> Self {
        Self { states: limits.max_states.unwrap_or(self.states), time: limits.timeout.unwrap_or(self.time) }
    }

    /// The user's limits in place of these, where they are tighter.
    pub fn at_most(self, limits: &Limits) -> Self {
        let given = self.or_given(limits);
        Self { states: self.states.min(given.states), time: self.time.min(given.time) }
    }

    /// Does `work` on the case as begun from `starts`, with a clock of its own.
    pub fn spend<T>(self, space: &Space, starts: &[u64], work: impl FnOnce(&Space) -> Run<T>) -> Run<T> {
        let outer = space.limits();
        let mut limits = Limits::new(Some(self.states), outer.max_memory.get().copied(), Some(self.time));
        limits.interrupted = outer.interrupted.clone();
        let settings = Settings { limits, library: space.settings.library.clone(), ..*space.settings };
        work(&space.under(&settings, starts.to_vec())?)
    }
}

/// Sets a search that was cut short apart from an error or an interrupt, which end the command.
pub fn unless_cut<T>(result: Run<T>) -> Run<Result<T, Stop>> {
    match result {
        Err(Halt::Stopped(stop)) if stop.limit != Limit::Interrupt => Ok(Err(*stop)),
        other => other.map(Ok),
    }
}
