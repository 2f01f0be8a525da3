//! Novelty (Lipovetzky and Geffner, 2017), which keeps a greedy search from being lost in a large region where its
//! guess does not improve. A state is *novel* if it sets a bit that no earlier state with a like guess has set.

use rustc_hash::FxHashMap;

pub struct Novelty {
    /// The guesses that lie in one band of this width count as alike.
    band: i128,
    /// For each band, the bits that its states have set.
    seen: FxHashMap<i128, Vec<u64>>,
}

impl Novelty {
    pub fn new(band: i128) -> Self {
        Self { band, seen: FxHashMap::default() }
    }

    /// Takes in a state, and says whether it is novel.
    pub fn add(&mut self, state: &[u64], guess: i128) -> bool {
        let seen = self.seen.entry(guess / self.band).or_insert_with(|| vec![0; state.len()]);
        let is_novel = seen.iter().zip(state).any(|(seen, word)| word & !seen != 0);
        seen.iter_mut().zip(state).for_each(|(seen, word)| *seen |= word);
        is_novel
    }
}
