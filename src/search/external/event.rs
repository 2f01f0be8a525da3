//! What ends a search before its states do: a goal, or rules that fail.
//!
//! Threads and processes meet events in any order, so each keeps the earliest that it has met. An event holds no
//! message, only where it happened. So it can be sent and stored, and whoever needs the message runs the rules again.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::record::{Shape, choices};
use crate::base::limits::{Halt, Run};
use crate::search::{Expand, Failure, Path, Successors, System};

/// Events compare as a plain queue would meet them. Where records have no paths, the order is merely fixed.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Event {
    path: Vec<u32>,
    stage: Stage,
    state: Vec<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Starting,
    Expanding,
    Testing,
}

impl Event {
    pub const AT_THE_START: Self = Self { path: Vec::new(), stage: Stage::Starting, state: Vec::new() };

    fn follows(&self, stage: Stage, record: &[u64], shape: Shape) -> bool {
        let by_path = choices(shape.path(record)).cmp(self.path.iter().copied());
        by_path.then(stage.cmp(&self.stage)).then(shape.state(record).cmp(&self.state)).is_lt()
    }

    /// Lets it happen again. That gives the path to a goal, or the error.
    pub fn repeat(&self, system: &impl System) -> Run<Path> {
        let (mut worker, mut out, mut is_goal) = (system.worker(), Successors::new(system), [0]);
        let mut path = Path(self.path.clone());
        if self.stage != Stage::Starting {
            self.vouch(system)?;
        }
        let result = match self.stage {
            Stage::Starting => out.start(system, &mut worker),
            Stage::Expanding => worker.expand(&self.state, 1, &mut out),
            Stage::Testing => worker.goals(&self.state, &mut is_goal),
        };
        match result {
            Ok(()) if is_goal == [1] && !path.0.is_empty() => Ok(path),
            Ok(()) => Err(system.inconsistent()),
            Err(Failure { successor, halt, .. }) => {
                let has_path = self.stage == Stage::Starting || !path.0.is_empty();
                path.0.extend(successor.filter(|_| has_path));
                Err(system.blame(halt, &path))
            }
        }
    }

    /// It may have come from a file or from another process, so its path must be seen to lead to its state.
    fn vouch(&self, system: &impl System) -> Run<()> {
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
pub struct Earliest(pub Option<Event>);

impl Earliest {
    /// Does `work` on the records that could give an earlier event. The work ends at any event, and is then given
    /// the rest: it returns the place of a goal, or fails.
    pub fn attend(
        &mut self,
        stage: Stage,
        records: &[u64],
        shape: Shape,
        mut work: impl FnMut(&[u64]) -> Result<Option<usize>, Failure>,
    ) -> Run<()> {
        let (mut rest, stride) = (Cow::Borrowed(records), shape.stride());
        loop {
            if let Some(event) = &self.0 {
                let earlier = rest.chunks_exact(stride).filter(|record| event.follows(stage, record, shape));
                rest = earlier.flatten().copied().collect();
            }
            let at = match work(&rest) {
                Ok(None) => return Ok(()),
                Ok(Some(at)) | Err(Failure { at, halt: Halt::Error(_), .. }) => at,
                Err(stopped) => return Err(stopped.halt),
            };
            let (record, later) = rest[at * stride..].split_at(stride);
            let (path, state) = (choices(shape.path(record)).collect(), shape.state(record).to_vec());
            self.0 = Some(Event { path, stage, state });
            rest = later.to_vec().into();
        }
    }
}
