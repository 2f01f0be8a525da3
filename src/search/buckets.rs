//! A priority queue for scores that many items share (Dial, 1969): a list for each score, and a heap of the scores.
//!
//! Adding an item takes constant time, however far apart the scores are. Only a score that is new goes through the heap.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::objective::Score;

#[derive(Default)]
pub struct Buckets<T> {
    by_score: FxHashMap<Score, Vec<T>>,
    scores: BinaryHeap<Reverse<Score>>,
}

impl<T> Buckets<T> {
    /// The items that have this score, to be added to.
    #[inline]
    pub fn at(&mut self, score: Score) -> &mut Vec<T> {
        self.by_score.entry(score).or_insert_with(|| {
            self.scores.push(Reverse(score));
            Vec::new()
        })
    }

    /// Takes out the items that have the least score, in the order in which they came.
    pub fn pop(&mut self) -> Option<(Score, Vec<T>)> {
        let Reverse(score) = self.scores.pop()?;
        self.by_score.remove_entry(&score)
    }

    /// Every bucket, in no order.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Vec<T>> {
        self.by_score.values_mut()
    }
}
