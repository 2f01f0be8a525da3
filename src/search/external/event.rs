//! The events that end an external search before the states run out: a goal, or an error in the rules.
//!
//! Threads and processes meet events in any order, so each keeps the earliest that it has met. An event holds only
//! where it happened, and no error message. So an event can be sent and stored, and the message is recovered by running
//! the rules again.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::record::{RecordLayout, choices};
use crate::base::limits::{Halt, Run};
use crate::search::{Expand, Failure, Path, Successors, System};

/// Events are ordered as a serial BFS would meet them. If records have no paths, the order is arbitrary but
/// deterministic.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Event {
    path: Vec<u32>,
    stage: EventStage,
    state: Vec<u64>,
}

/// What was being done to a state when an event happened.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EventStage {
    Starting,
    Expanding,
    Testing,
}

impl Event {
    pub const AT_THE_START: Self = Self { path: Vec::new(), stage: EventStage::Starting, state: Vec::new() };

    /// Whether this event is later than an event at `stage` of `record` would be.
    fn comes_after(&self, stage: EventStage, record: &[u64], layout: RecordLayout) -> bool {
        let by_path = choices(layout.path(record)).cmp(self.path.iter().copied());
        by_path.then(stage.cmp(&self.stage)).then(layout.state(record).cmp(&self.state)).is_lt()
    }

    /// Runs the rules again where the event happened. Returns the path if the event is a goal, and otherwise the error.
    pub fn replay(&self, system: &impl System) -> Run<Path> {
        let (mut worker, mut out, mut is_goal) = (system.worker(), Successors::new(system), [0]);
        let mut path = Path(self.path.clone());
        if self.stage != EventStage::Starting {
            self.validate(system)?;
        }
        let result = match self.stage {
            EventStage::Starting => out.start(system, &mut worker),
            EventStage::Expanding => worker.expand(&self.state, 1, &mut out),
            EventStage::Testing => worker.goals(&self.state, &mut is_goal),
        };
        match result {
            Ok(()) if is_goal == [1] && !path.0.is_empty() => Ok(path),
            Ok(()) => Err(system.inconsistent()),
            Err(Failure { successor, halt, .. }) => {
                let has_path = self.stage == EventStage::Starting || !path.0.is_empty();
                path.0.extend(successor.filter(|_| has_path));
                Err(system.blame(halt, &path))
            }
        }
    }

    /// Checks that the event's path leads to its state, as the event may have come from a file or from another process.
    fn validate(&self, system: &impl System) -> Run<()> {
        system.check(&self.state)?;
        let (mut worker, mut out, mut state) = (system.worker(), Successors::new(system), Vec::new());
        for &choice in &self.path {
            match state.is_empty() {
                true => out.start(system, &mut worker)?,
                false => worker.expand(&state, 1, &mut out)?,
            }
            if choice as usize >= out.len() {
                return Err(system.inconsistent());
            }
            out.state(choice as usize).clone_into(&mut state);
        }
        if self.path.is_empty() || state == self.state { Ok(()) } else { Err(system.inconsistent()) }
    }
}

/// The earliest event that one thread has met.
#[derive(Default)]
pub struct EarliestEvent(pub Option<Event>);

impl EarliestEvent {
    /// Runs `work` on the records that could give an earlier event than the current one, and keeps the earliest event.
    /// `work` stops at its first event, by returning the position of a goal or by failing, and is then called again on
    /// the remaining records.
    pub fn process(
        &mut self,
        stage: EventStage,
        records: &[u64],
        layout: RecordLayout,
        mut work: impl FnMut(&[u64]) -> Result<Option<usize>, Failure>,
    ) -> Run<()> {
        let (mut rest, stride) = (Cow::Borrowed(records), layout.stride());
        loop {
            if let Some(event) = &self.0 {
                let earlier =
                    rest.chunks_exact(stride).filter(|record| event.comes_after(stage, record, layout));
                rest = earlier.flatten().copied().collect();
            }
            let at = match work(&rest) {
                Ok(None) => return Ok(()),
                Ok(Some(at)) | Err(Failure { at, halt: Halt::Error(_), .. }) => at,
                Err(stopped) => return Err(stopped.halt),
            };
            let (record, later) = rest[at * stride..].split_at(stride);
            let (path, state) = (choices(layout.path(record)).collect(), layout.state(record).to_vec());
            self.0 = Some(Event { path, stage, state });
            rest = later.to_vec().into();
        }
    }
}
