//! Searches on the side, which may give up without ending the command that asked for them.

use std::time::Duration;

use crate::base::limits::{Halt, Limit, Limits, Run, Stop};
use crate::engine::{Settings, Space};
use crate::lang::instance::Walk;
use crate::solve::Solver;

/// What one such search may spend. Memory is limited as it is for the whole run.
#[derive(Clone, Copy)]
pub struct SideLimits {
    pub states: u64,
    pub time: Duration,
    /// As [`Limits::horizon`].
    pub horizon: Option<i64>,
}

impl SideLimits {
    pub const NONE: Self = Self::new(u64::MAX, u64::MAX);

    pub const fn new(states: u64, seconds: u64) -> Self {
        Self { states, time: Duration::from_secs(seconds), horizon: None }
    }

    /// All that the user's limits still allow.
    pub fn left_of(limits: &Limits) -> Self {
        let (states, time) =
            (limits.max_states.unwrap_or(u64::MAX), limits.time_left().unwrap_or(Duration::MAX));
        Self { states, time, horizon: None }
    }

    /// The user's limits in place of these, where any were given.
    pub fn or_given(self, limits: &Limits) -> Self {
        Self {
            states: limits.max_states.unwrap_or(self.states),
            time: limits.timeout.unwrap_or(self.time),
            ..self
        }
    }

    /// The user's limits in place of these, where they are tighter.
    pub fn at_most(self, limits: &Limits) -> Self {
        let given = self.or_given(limits);
        Self { states: self.states.min(given.states), time: self.time.min(given.time), ..self }
    }

    /// The same settings but for these limits, with a clock that starts now.
    pub fn settings(self, outer: &Settings) -> Settings {
        let mut limits = outer.limits.for_part(Some(self.states), Some(self.time));
        limits.horizon = self.horizon;
        outer.with_limits(limits)
    }

    /// Does `work` on the case as begun from `starts`, with a clock of its own.
    pub fn spend<T>(self, space: &Space, starts: &[u64], work: impl FnOnce(&Space) -> Run<T>) -> Run<T> {
        work(&space.under(&self.settings(space.settings), starts.to_vec())?)
    }

    /// A best solution from `starts`, or `None` if there is none.
    pub fn solve(self, space: &Space, starts: &[u64]) -> Run<Option<Walk>> {
        self.spend(space, starts, |space| Solver::new(space).solution().map(Option::<&Walk>::cloned))
    }
}

impl Solver<'_> {
    /// Asks a question of the same case under other limits, with a clock of its own.
    pub fn aside<T>(&self, limits: SideLimits, question: impl FnOnce(&Solver) -> Run<T>) -> Run<T> {
        limits.spend(self.space, &self.starts, |space| question(&Solver::new(space)))
    }
}

/// Sets a search that was cut short apart from an error or an interrupt, which end the command.
pub fn unless_cut<T>(result: Run<T>) -> Run<Result<T, Stop>> {
    match result {
        Err(Halt::Stopped(stop)) if stop.limit != Limit::Interrupt => Ok(Err(*stop)),
        other => other.map(Ok),
    }
}
