//! A transposition table that threads share. It holds whole keys, so a lookup is never wrong, and a new entry always
//! replaces the one in its slot.

use std::sync::atomic::{
    AtomicU64,
    Ordering::{Acquire, Relaxed, Release},
};

use crate::base::limits::{Limit, Limits};
use crate::search::memory::{Pages, prefetch};

/// The value of a slot that has no entry.
const EMPTY: u64 = 0;
/// The value of a slot that a thread is reading or writing. Other threads pass the slot over, and do not wait.
const LOCKED: u64 = u64::MAX;

/// Maps keys to values of one word. No value may be 0 or all ones.
pub struct Transpositions {
    /// The words in a key.
    width: usize,
    slots: usize,
    /// Each slot is its value, followed by its key.
    words: Pages<AtomicU64>,
}

impl Transpositions {
    /// A table with no slots, which must be enlarged before it is used.
    pub fn new(width: usize) -> Self {
        Self { width, slots: 0, words: Pages::default() }
    }

    pub fn slots(&self) -> usize {
        self.slots
    }

    pub fn bytes_per_slot(&self) -> usize {
        (self.width + 1) * size_of::<u64>()
    }

    /// Gives the table so many slots, which must be a multiple of those that it has.
    pub fn enlarge(&mut self, slots: usize, limits: &Limits) -> Result<(), Limit> {
        let stride = self.width + 1;
        let mut words = Pages::<AtomicU64>::new(slots * stride, limits)?;
        // Slots are in order of hash, so each old slot becomes a run of new ones. Its entry is copied to them all, which
        // needs no hash. The copies in the wrong slots are never found, and are soon replaced.
        let runs = words.chunks_mut(stride * slots / self.slots.max(1));
        for (old, run) in self.words.chunks(stride).zip(runs) {
            if old[0].load(Relaxed) != EMPTY {
                run.iter_mut()
                    .zip(old.iter().cycle())
                    .for_each(|(new, old)| *new.get_mut() = old.load(Relaxed));
            }
        }
        (self.words, self.slots) = (words, slots);
        Ok(())
    }

    /// Where the slot for a hash begins.
    #[inline(always)]
    fn start(&self, hash: u64, width: usize) -> usize {
        debug_assert_eq!(width, self.width);
        (((hash >> 32) * self.slots as u64) >> 32) as usize * (width + 1)
    }

    #[inline(always)]
    fn slot(&self, hash: u64, width: usize) -> (&AtomicU64, &[AtomicU64]) {
        let slot = &self.words[self.start(hash, width)..][..=width];
        (&slot[0], &slot[1..])
    }

    #[inline(always)]
    pub fn prefetch(&self, hash: u64) {
        prefetch(&self.words, self.start(hash, self.width));
    }

    #[inline(always)]
    pub fn get(&self, hash: u64, key: &[u64]) -> Option<u64> {
        let (value, stored) = self.slot(hash, key.len());
        let holds_key = || stored.iter().zip(key).all(|(stored, &word)| stored.load(Relaxed) == word);
        // Most lookups miss, and those need no lock.
        if !holds_key() {
            return None;
        }
        let found = value.swap(LOCKED, Acquire);
        if found == LOCKED {
            return None;
        }
        let is_entry = found != EMPTY && holds_key();
        value.store(found, Release);
        is_entry.then_some(found)
    }

    #[inline(always)]
    pub fn insert(&self, hash: u64, key: &[u64], new: u64) {
        debug_assert!(new != EMPTY && new != LOCKED);
        let (value, stored) = self.slot(hash, key.len());
        if value.swap(LOCKED, Acquire) != LOCKED {
            stored.iter().zip(key).for_each(|(stored, &word)| stored.store(word, Relaxed));
            value.store(new, Release);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::search::{hash, in_parallel};

    #[test]
    fn entries_outlive_an_enlargement() {
        let (mut table, limits) = (Transpositions::new(1), Limits::default());
        table.enlarge(64, &limits).unwrap();
        (1..40).for_each(|key| table.insert(hash(&[key]), &[key], key + 100));
        let lookups =
            |table: &Transpositions| (0..50).map(|key| table.get(hash(&[key]), &[key])).collect::<Vec<_>>();
        let before = lookups(&table);
        table.enlarge(256, &limits).unwrap();
        assert_eq!((before[0], before[39]), (None, Some(139)));
        assert_eq!(lookups(&table), before);
    }

    #[test]
    fn threads_that_fight_over_a_slot_never_mix_two_entries() {
        let mut table = Transpositions::new(2);
        table.enlarge(1, &Limits::default()).unwrap();
        let hits = in_parallel(0..4, |seed| {
            let (mut rng, mut hits) = (fastrand::Rng::with_seed(seed), 0);
            for _ in 0..200_000 {
                let key = [rng.u64(1..3), rng.u64(1..3)];
                match table.get(0, &key) {
                    Some(value) => {
                        assert_eq!(value, 10 * key[0] + key[1]);
                        hits += 1;
                    }
                    None => table.insert(0, &key, 10 * key[0] + key[1]),
                }
            }
            hits
        });
        assert!(hits.iter().sum::<u64>() > 10_000);
    }
}
