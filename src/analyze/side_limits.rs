//! Limits for side searches, such as the search for a hint. A side search may give up without ending the command that
//! started it.

use std::time::Duration;

use crate::base::limits::{Halt, Limit, Limits, Run, Stop};
use crate::engine::{Settings, Space};
use crate::lang::instance::Walk;
use crate::solve::Solver;

/// What one side search may spend. Its memory is limited only by the limit on the whole run.
#[derive(Clone, Copy)]
pub struct SideLimits {
    pub states: u64,
    pub time: Duration,
    /// The search may stop once it has ruled out every solution of this cost or less. See [`Limits::horizon`].
    pub horizon: Option<i64>,
}

impl SideLimits {
    pub const NONE: Self = Self::new(u64::MAX, u64::MAX);

    pub const fn new(states: u64, seconds: u64) -> Self {
        Self { states, time: Duration::from_secs(seconds), horizon: None }
    }

    /// What is left of the user's limits.
    pub fn remaining(limits: &Limits) -> Self {
        let (states, time) =
            (limits.max_states.unwrap_or(u64::MAX), limits.time_left().unwrap_or(Duration::MAX));
        Self { states, time, horizon: None }
    }

    /// These limits, with each one replaced by the user's limit if the user gave one.
    pub fn or_given(self, limits: &Limits) -> Self {
        Self {
            states: limits.max_states.unwrap_or(self.states),
            time: limits.timeout.unwrap_or(self.time),
            ..self
        }
    }

    /// These limits, with each one replaced by the user's limit if that is tighter.
    pub fn at_most(self, limits: &Limits) -> Self {
        let given = self.or_given(limits);
        Self { states: self.states.min(given.states), time: self.time.min(given.time), ..self }
    }

    /// A copy of `outer` with these limits, and with a clock that starts now.
    pub fn settings(self, outer: &Settings) -> Settings {
        let mut limits = outer.limits.for_part(Some(self.states), Some(self.time));
        limits.horizon = self.horizon;
        outer.with_limits(limits)
    }

    /// Runs `work` under these limits and a fresh clock, on the same case but with `starts` as its start states.
    pub fn run<T>(self, space: &Space, starts: &[u64], work: impl FnOnce(&Space) -> Run<T>) -> Run<T> {
        work(&space.under(&self.settings(space.settings), starts.to_vec())?)
    }

    /// A best solution from `starts`, or `None` if there is none.
    pub fn solve(self, space: &Space, starts: &[u64]) -> Run<Option<Walk>> {
        self.run(space, starts, |space| Solver::new(space).solution().map(Option::<&Walk>::cloned))
    }
}

impl Solver<'_> {
    /// Runs `question` on the same case under other limits and a fresh clock.
    pub fn with_side_limits<T>(
        &self,
        limits: SideLimits,
        question: impl FnOnce(&Solver) -> Run<T>,
    ) -> Run<T> {
        limits.run(self.space, &self.starts, |space| question(&Solver::new(space)))
    }
}

/// Moves a search that hit a limit into the inner `Err`, for the caller to handle. An error or Ctrl-C stays in the
/// outer `Err`, and so still ends the command.
pub fn catch_limit<T>(result: Run<T>) -> Run<Result<T, Stop>> {
    match result {
        Err(Halt::Stopped(stop)) if stop.limit != Limit::Interrupt => Ok(Err(*stop)),
        other => other.map(Ok),
    }
}
