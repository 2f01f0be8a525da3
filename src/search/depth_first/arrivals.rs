//! The best that a depth-first search has come to each state with, so that it need not go on from there with less.

use crate::base::limits::{Limit, Limits};
use crate::search::table::Table;

/// With this many words of states it forgets them all, which costs time and changes no answer.
const MOST_WORDS: usize = 1 << 21;

/// The end of a path. Of two at one state, the greater makes the other needless if it was made first.
///
/// That is plain if it has earned more. If it has earned the same and is no shorter, it is the earlier in move order,
/// as paths of one length are made in that order. A shorter one may have been made ahead of its turn.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Arrival {
    pub total: i64,
    pub depth: usize,
}

pub struct Arrivals {
    width: usize,
    table: Table,
    best: Vec<Arrival>,
    /// Of the keys that were last looked up.
    numbers: Vec<u32>,
}

impl Arrivals {
    pub fn new(width: usize) -> Self {
        Self { width, table: Table::new(width), best: Vec::new(), numbers: Vec::new() }
    }

    /// Gets ready to [`improve`](Self::improve) on each of these keys in turn.
    pub fn look_up(&mut self, keys: &[u64], limits: &Limits) -> Result<(), Limit> {
        if self.table.len() * self.width >= MOST_WORDS {
            *self = Self::new(self.width);
        }
        self.table.intern(keys, &mut self.numbers, limits)
    }

    /// Records an arrival at one of the keys that were looked up, and says whether it is needed.
    #[inline]
    pub fn improve(&mut self, key: usize, arrival: Arrival) -> bool {
        match self.best.get_mut(self.numbers[key] as usize) {
            Some(best) if *best >= arrival => return false,
            Some(best) => *best = arrival,
            None => self.best.push(arrival),
        }
        true
    }
}
