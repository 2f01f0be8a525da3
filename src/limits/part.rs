//! Limits for one part of a run, which may stop while the run goes on.

use std::time::Duration;

use super::Limits;

impl Limits {
    /// These limits, and beside them one on the time from now and one on states.
    pub fn narrowed(&self, time: Option<Duration>, states: Option<u64>) -> Self {
        Self {
            max_memory: self.max_memory.clone(),
            horizon: self.horizon,
            interrupted: self.interrupted.clone(),
            abandoned: self.abandoned.clone(),
            watcher: self.watcher.clone(),
            is_shared: self.is_shared.clone(),
            is_crowded: self.is_crowded.clone(),
            ..Self::new(tighter(self.max_states, states), None, tighter(self.time_left(), time))
        }
    }
}

fn tighter<T: Ord>(one: Option<T>, other: Option<T>) -> Option<T> {
    one.into_iter().chain(other).min()
}
