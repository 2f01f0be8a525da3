//! Estimates how many distinct states a search has met, in constant memory, by Wegman's adaptive sampling.
//!
//! The sample holds the hashes that begin with at least `zeros` zero bits, and `zeros` rises whenever the sample is too
//! large. The estimate only guides the choice of a method, and never affects an answer.

use rustc_hash::FxHashSet;

use crate::search::hash;

/// The most hashes in the sample. With this many, the estimate is off by about 5%.
const SAMPLE: usize = 512;

#[derive(Default)]
pub struct DistinctCount {
    sample: FxHashSet<u64>,
    zeros: u32,
}

impl DistinctCount {
    #[inline(always)]
    pub fn add(&mut self, key: &[u64]) {
        let hash = hash(key);
        if hash <= u64::MAX >> self.zeros {
            self.keep(hash);
        }
    }

    pub fn count(&self) -> u64 {
        (self.sample.len() as u64) << self.zeros
    }

    #[inline(never)]
    fn keep(&mut self, hash: u64) {
        self.sample.insert(hash);
        if self.sample.len() > SAMPLE {
            self.zeros += 1;
            self.sample.retain(|hash| hash.leading_zeros() >= self.zeros);
        }
    }
}
