//! Dominance pruning for branch and bound: a transposition table of the best path seen to each state, so that a worse
//! path to that state need not be extended.

use crate::base::limits::{Limit, Limits};
use crate::search::table::StateTable;

/// The table is cleared when its keys reach this many words. Clearing costs time, but changes no answer.
const MAX_WORDS: usize = 1 << 21;

/// Ranks the paths to one state. A path is dominated by a previously generated path of equal or greater rank.
///
/// That is clear if the previous path has a greater total. If it has the same total and is no shorter, it comes first
/// in move order, as paths of one length are generated in that order. A shorter path may have been generated ahead of
/// its place in move order, so it dominates no longer path with the same total.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct PathRank {
    pub total: i64,
    pub depth: usize,
}

pub struct DominanceTable {
    width: usize,
    table: StateTable,
    best: Vec<PathRank>,
    /// The table's number for each key in the last call of `look_up`.
    numbers: Vec<u32>,
}

impl DominanceTable {
    pub fn new(width: usize) -> Self {
        Self { width, table: StateTable::new(width), best: Vec::new(), numbers: Vec::new() }
    }

    /// Looks up a batch of keys. [`Self::improve`] must then be called for each of them, in order.
    pub fn look_up(&mut self, keys: &[u64], limits: &Limits) -> Result<(), Limit> {
        if self.table.len() * self.width >= MAX_WORDS {
            *self = Self::new(self.width);
        }
        self.table.intern(keys, &mut self.numbers, limits)
    }

    /// Records a path to the key at index `key` of the last lookup. Returns false if the path is dominated.
    #[inline]
    pub fn improve(&mut self, key: usize, rank: PathRank) -> bool {
        match self.best.get_mut(self.numbers[key] as usize) {
            Some(best) if *best >= rank => return false,
            Some(best) => *best = rank,
            None => self.best.push(rank),
        }
        true
    }
}
