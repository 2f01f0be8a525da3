//! Pauses in a search, at which its caller may think again: look for a proof that it is hopeless, or for a better way.

use crate::limits::{Progress, Run};

/// Is called when a search has found more states than its mark, which at first is
/// [`prove_after`](super::Thresholds::prove_after). The search's other threads sleep meanwhile, so it may take long
/// and start threads of its own.
///
/// How far past the mark a search has got depends on its batches, and so on its threads. A decision that is to be
/// repeatable goes by the mark.
pub type Checkpoint<'a> = &'a mut (dyn FnMut(Progress) -> Run<Decision> + Send);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    /// Go on, and pause again once there are more states than this.
    GoOnUntil(u64),
    /// End with [`Found::CalledOff`](super::Found::CalledOff), unless a goal is among the states found.
    CallOff,
}

/// A checkpoint, and when it is next due.
pub(super) struct Schedule<'a> {
    checkpoint: Checkpoint<'a>,
    mark: u64,
}

impl<'a> Schedule<'a> {
    pub fn new(checkpoint: Checkpoint<'a>, mark: u64) -> Self {
        Self { checkpoint, mark }
    }

    /// Calls the checkpoint if it is due, and says whether it has called the search off.
    #[inline]
    pub fn calls_off(&mut self, progress: Progress) -> Run<bool> {
        if progress.states > self.mark {
            match (self.checkpoint)(progress)? {
                Decision::GoOnUntil(mark) => self.mark = mark,
                Decision::CallOff => return Ok(true),
            }
        }
        Ok(false)
    }
}
