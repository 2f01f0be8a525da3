//! The exact score of each position that has been valued, in a table that threads share without locks.
//!
//! It begins as a hash table of whole states with linear probing, in shards that grow one at a time. Where states have few
//! bits, it becomes an array that the state itself indexes.

use std::sync::atomic::{
    AtomicU32,
    Ordering::{Acquire, Relaxed, Release},
};

use super::GameScore;
use crate::base::limits::{Limit, Limits};
use crate::search::hash;
use crate::search::memory::{Pages, prefetch};

const SHARDS: usize = 16;
const FIRST_SLOTS: usize = 32;
/// A table of fewer slots than this in a shard doubles when it grows. A larger one grows by two fifths, to save memory.
const DOUBLING_SLOTS: usize = 1 << 20;
/// An array takes over once it has no more than this many entries for each slot of the hash table.
const ENTRIES_PER_SLOT: usize = 64;

/// The first word of a slot is one of these two, or else an encoded score.
const EMPTY: u32 = 0;
const BEING_WRITTEN: u32 = 1;

fn encode(score: GameScore) -> u32 {
    score as u32 ^ 1 << 31
}

fn decode(word: u32) -> GameScore {
    (word ^ 1 << 31) as GameScore
}

pub struct Memo {
    width: usize,
    /// How many states there could be, if a state is one word.
    universe: Option<usize>,
    /// A slot has its score and then its key, in words of 32 bits, so that no padding is needed.
    shards: Vec<Pages<AtomicU32>>,
    slots: usize,
    /// A score for each possible state, or nothing while the shards are in use.
    array: Pages<AtomicU32>,
}

/// One thread's access to a [`Memo`]. `W` is the width of a state, or 0 if that is known only at run time.
pub struct MemoView<'m, const W: usize> {
    width: usize,
    shards: [&'m [AtomicU32]; SHARDS],
    slots: usize,
    array: &'m [AtomicU32],
}

/// What has come of an insertion.
#[derive(PartialEq)]
pub enum Inserted {
    New,
    Known,
    NoRoom,
}

impl Memo {
    /// For states of `width` words, of which only the low `bits` are used.
    pub fn new(width: usize, bits: u32, limits: &Limits) -> Result<Self, Limit> {
        let shards = (0..SHARDS)
            .map(|_| Pages::new(FIRST_SLOTS * (2 * width + 1), limits))
            .collect::<Result<_, _>>()?;
        let universe = 1_usize.checked_shl(bits).filter(|_| width == 1);
        Ok(Self { width, universe, shards, slots: FIRST_SLOTS, array: Pages::default() })
    }

    /// How many positions it should hold before it grows.
    pub fn capacity(&self) -> u64 {
        let percent = if self.slots < DOUBLING_SLOTS { 60 } else { 82 };
        if self.array.is_empty() { (SHARDS * self.slots) as u64 * percent / 100 } else { u64::MAX }
    }

    pub fn view<const W: usize>(&self) -> MemoView<'_, W> {
        let shards = std::array::from_fn(|shard| self.shards.get(shard).map_or(&[][..], |slots| slots));
        MemoView { width: self.width, shards, slots: self.slots, array: &self.array }
    }

    /// After an error the table must not be used again.
    pub fn grow(&mut self, limits: &Limits) -> Result<(), Limit> {
        let slots = if self.slots < DOUBLING_SLOTS { 2 * self.slots } else { self.slots / 5 * 7 };
        let (stride, mut key) = (2 * self.width + 1, vec![0; self.width]);
        let dense = self.universe.filter(|&size| size <= ENTRIES_PER_SLOT * SHARDS * slots);
        self.array = dense.and_then(|size| Pages::new(size, limits).ok()).unwrap_or_default();
        self.slots = slots;
        for shard in 0..SHARDS {
            let larger =
                if self.array.is_empty() { Pages::new(slots * stride, limits)? } else { Pages::default() };
            let old = std::mem::replace(&mut self.shards[shard], larger);
            let view = self.view::<0>();
            for slot in old.chunks(stride).filter(|slot| slot[0].load(Relaxed) != EMPTY) {
                for (word, halves) in key.iter_mut().zip(slot[1..].chunks(2)) {
                    *word = u64::from(halves[0].load(Relaxed)) | u64::from(halves[1].load(Relaxed)) << 32;
                }
                view.insert(&key, decode(slot[0].load(Relaxed)));
            }
            limits.poll()?;
        }
        Ok(())
    }

    pub fn scores(&self) -> impl Iterator<Item = GameScore> {
        let hashed = self.shards.iter().flat_map(|shard| shard.iter().step_by(2 * self.width + 1));
        hashed
            .chain(self.array.iter())
            .map(|word| word.load(Relaxed))
            .filter(|&word| word != EMPTY)
            .map(decode)
    }
}

impl<const W: usize> MemoView<'_, W> {
    #[inline(always)]
    pub fn width(&self) -> usize {
        if W == 0 { self.width } else { W }
    }

    /// A key's shard, and its first slot there.
    #[inline(always)]
    fn home(&self, key: &[u64]) -> (&[AtomicU32], usize) {
        let hash = hash(&key[..self.width()]);
        (self.shards[(hash >> 60) as usize], (((hash << 4 >> 32) * self.slots as u64) >> 32) as usize)
    }

    #[inline(always)]
    pub fn prefetch(&self, key: &[u64]) {
        if self.array.is_empty() {
            let (shard, at) = self.home(key);
            prefetch(shard, at * (2 * self.width() + 1));
        } else {
            prefetch(self.array, key[0] as usize);
        }
    }

    #[inline(always)]
    fn holds(&self, slot: &[AtomicU32], key: &[u64]) -> bool {
        let word = |at: usize| {
            u64::from(slot[2 * at + 1].load(Relaxed)) | u64::from(slot[2 * at + 2].load(Relaxed)) << 32
        };
        (0..self.width()).all(|at| word(at) == key[at])
    }

    /// A score that another thread is still writing counts as unknown.
    #[inline(always)]
    pub fn get(&self, key: &[u64]) -> Option<GameScore> {
        if !self.array.is_empty() {
            return Some(self.array[key[0] as usize].load(Relaxed)).filter(|&word| word != EMPTY).map(decode);
        }
        let ((shard, mut at), stride) = (self.home(key), 2 * self.width() + 1);
        for _ in 0..self.slots {
            let slot = &shard[at * stride..][..stride];
            match slot[0].load(Acquire) {
                EMPTY => return None,
                word if word != BEING_WRITTEN && self.holds(slot, key) => return Some(decode(word)),
                _ => at = if at + 1 == self.slots { 0 } else { at + 1 },
            }
        }
        None
    }

    #[inline]
    pub fn insert(&self, key: &[u64], score: GameScore) -> Inserted {
        if !self.array.is_empty() {
            let was = self.array[key[0] as usize].swap(encode(score), Relaxed);
            return if was == EMPTY { Inserted::New } else { Inserted::Known };
        }
        let ((shard, home), stride) = (self.home(key), 2 * self.width() + 1);
        for at in (home..self.slots).chain(0..home) {
            let slot = &shard[at * stride..][..stride];
            if slot[0].load(Relaxed) == EMPTY
                && slot[0].compare_exchange(EMPTY, BEING_WRITTEN, Acquire, Relaxed).is_ok()
            {
                for (word, halves) in key.iter().zip(slot[1..].chunks(2)) {
                    halves[0].store(*word as u32, Relaxed);
                    halves[1].store((word >> 32) as u32, Relaxed);
                }
                slot[0].store(encode(score), Release);
                return Inserted::New;
            }
            while slot[0].load(Acquire) == BEING_WRITTEN {
                std::hint::spin_loop();
            }
            if self.holds(slot, key) {
                return Inserted::Known;
            }
        }
        Inserted::NoRoom
    }
}
