//! A [`Space`] that leaves out the moves into dead ends. It has all the solutions of the whole space.

use std::sync::Arc;

use super::{Space, Worker};
use crate::base::limits::{Limits, Run};
use crate::proof::dead_ends::DeadEnds;
use crate::search::{Path, Successors};

impl Space<'_> {
    /// This case without the moves that enter a dead end. The two spaces share their native code.
    pub fn without_dead_ends(&self, dead_ends: DeadEnds) -> Run<Self> {
        let mut pruned = self.begun_at(self.starts.clone())?;
        (pruned.slots, pruned.dead_ends) = (self.slots.clone(), Some(Arc::new(dead_ends)));
        Ok(pruned)
    }

    /// A copy of this space under other limits. The copy shares the native code, and prunes the same dead ends.
    pub fn with_code_within<'b>(&'b self, limits: &'b Limits) -> Run<Space<'b>> {
        let mut same = self.within(limits)?;
        (same.slots, same.dead_ends) = (self.slots.clone(), self.dead_ends.clone());
        Ok(same)
    }

    pub fn dead_ends(&self) -> Option<&DeadEnds> {
        self.dead_ends.as_deref()
    }

    /// Whether every start is a dead end.
    pub fn is_hopeless(&self) -> bool {
        self.dead_ends()
            .is_some_and(|dead| self.starts.chunks(self.width()).all(|start| dead.contains(start)))
    }

    /// A path of this space, with each move's place counted among all the available moves, dead ends included.
    pub fn among_all_moves(&self, path: &Path) -> Run<Path> {
        let Some(dead_ends) = self.dead_ends() else { return Ok(path.clone()) };
        let (mut worker, mut successors) = (Worker::new(self), Successors::new(self));
        let (mut state, mut choices) = (self.start(path.0[0] as usize).to_vec(), vec![path.0[0]]);
        for &choice in &path.0[1..] {
            successors.clear(1);
            worker.all_successors(&state, 1, &mut successors)?;
            let mut live =
                (0..successors.len()).filter(|&at| !dead_ends.is_entered(&state, successors.state(at)));
            let place = live.nth(choice as usize).ok_or_else(|| self.lost_path())?;
            state = successors.state(place).to_vec();
            choices.push(place as u32);
        }
        Ok(Path(choices))
    }
}
