//! About how many different states a search has met, in constant memory: Wegman's adaptive sampling.
//!
//! It keeps the hashes that begin with so many zeros, and asks for one more zero whenever it has too many. Only the
//! choice of a method rests on the figure, and never an answer.

use rustc_hash::FxHashSet;

use crate::search::hash;

/// The most hashes that are kept. The figure is then off by about a twentieth.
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
