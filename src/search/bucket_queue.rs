//! A bucket queue (Dial, 1969): a priority queue for scores that many items share.
//!
//! There is a list for each score, and a binary heap of the distinct scores. Adding an item to an existing bucket takes
//! constant time, however far apart the scores are. Only a new score goes through the heap.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::objective::Score;

#[derive(Default)]
pub struct BucketQueue<T> {
    by_score: FxHashMap<Score, Vec<T>>,
    scores: BinaryHeap<Reverse<Score>>,
}

impl<T> BucketQueue<T> {
    /// The bucket for `score`, which is created if there is none.
    #[inline]
    pub fn at(&mut self, score: Score) -> &mut Vec<T> {
        self.by_score.entry(score).or_insert_with(|| {
            self.scores.push(Reverse(score));
            Vec::new()
        })
    }

    /// Removes the bucket with the least score. Its items are in insertion order.
    pub fn pop(&mut self) -> Option<(Score, Vec<T>)> {
        let Reverse(score) = self.scores.pop()?;
        self.by_score.remove_entry(&score)
    }

    /// Every bucket, in arbitrary order.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Vec<T>> {
        self.by_score.values_mut()
    }
}
