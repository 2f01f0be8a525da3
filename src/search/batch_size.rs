//! Adaptive batch sizes: how many states to expand at a time.

use super::{Successors, Thresholds};

/// Doubles or halves the states in a batch, so that a batch and its successors take about `Thresholds::batch_words`.
pub struct BatchSizer {
    pub states: usize,
    words_wanted: usize,
}

impl BatchSizer {
    pub fn new(thresholds: &Thresholds) -> Self {
        Self { states: 1, words_wanted: thresholds.batch_words }
    }

    pub fn adapt(&mut self, batch: &Successors, width: usize) {
        let states = batch.parents();
        let words = (batch.len() + states) * width;
        if words > 2 * self.words_wanted {
            self.states = states.div_ceil(2);
        } else if words < self.words_wanted && states == self.states {
            self.states *= 2;
        }
    }
}
