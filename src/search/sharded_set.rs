//! A hash set of whole packed states, with linear probing, that many threads may read while one inserts.
//!
//! The set is split into shards that are resized one at a time, each growing by 50%. So the memory per state stays
//! between 1.3 and 2 times the size of the state, with no peak during a resize.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashSet;

use super::memory::{Pages, prefetch};
use super::{hash, in_parallel};
use crate::base::limits::{Limit, Limits, lock};

const SHARD_BITS: u32 = 4;
/// A key's first word is stored XORed with this constant, so that a zero word can mark an empty slot.
const EMPTY: u64 = 0xa5c3_96e1_5b2d_f078;

pub struct ShardedSet {
    width: usize,
    shards: [Shard; 1 << SHARD_BITS],
    /// The number of keys in each shard. The counts are allocated apart from `shards`, so that an insertion does not
    /// invalidate the cache lines that readers use.
    lens: Box<[AtomicUsize; 1 << SHARD_BITS]>,
    /// The keys whose first word is `EMPTY`. In a shard they would look like empty slots.
    sentinel_keys: Mutex<FxHashSet<Vec<u64>>>,
}

#[derive(Default)]
struct Shard {
    words: Pages<AtomicU64>,
    slots: usize,
}

impl Shard {
    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        ((u128::from(hash << SHARD_BITS) * self.slots as u128) >> 64) as usize
    }

    /// The empty slot where `key` belongs, or `None` if it is present.
    #[inline(always)]
    fn vacant_slot(&self, key: &[u64], hash: u64) -> Option<&[AtomicU64]> {
        let (words, mut at) = (&self.words[..], self.home(hash));
        loop {
            let slot = &words[at * key.len()..][..key.len()];
            match slot[0].load(Acquire) {
                0 => return Some(slot),
                first
                    if first ^ EMPTY == key[0] && (1..key.len()).all(|i| slot[i].load(Relaxed) == key[i]) =>
                {
                    return None;
                }
                _ => at = if at + 1 == self.slots { 0 } else { at + 1 },
            }
        }
    }

    #[inline(always)]
    fn insert(&self, key: &[u64], hash: u64) -> bool {
        let Some(slot) = self.vacant_slot(key, hash) else { return false };
        // A reader that sees the first word must see the others.
        (1..key.len()).for_each(|i| slot[i].store(key[i], Relaxed));
        slot[0].store(key[0] ^ EMPTY, Release);
        true
    }

    #[inline(always)]
    fn each_key(&self, key: &mut [u64], mut visit: impl FnMut(&[u64])) {
        for slot in self.words.chunks_exact(key.len()).filter(|slot| slot[0].load(Relaxed) != 0) {
            key.iter_mut().zip(slot).for_each(|(word, stored)| *word = stored.load(Relaxed));
            key[0] ^= EMPTY;
            visit(key);
        }
    }

    fn resize(&mut self, slots: usize, width: usize, limits: &Limits) -> Result<(), Limit> {
        let larger = Self { words: Pages::new(slots * width, limits)?, slots };
        let insert = |key: &[u64]| _ = larger.insert(key, hash(key));
        match width {
            1 => self.each_key(&mut [0], insert),
            _ => self.each_key(&mut vec![0; width], insert),
        }
        *self = larger;
        limits.poll()
    }
}

impl ShardedSet {
    pub fn new(width: usize) -> Self {
        Self { width, shards: Default::default(), lens: Box::default(), sentinel_keys: Mutex::default() }
    }

    #[inline(always)]
    fn shard(&self, hash: u64) -> &Shard {
        &self.shards[shard_of(hash)]
    }

    #[inline(always)]
    pub fn prefetch(&self, hash: u64) {
        let shard = self.shard(hash);
        prefetch(&shard.words, shard.home(hash) * self.width);
    }

    /// A lookup that may give a false negative: it can miss a key that is being inserted, or that is in
    /// `sentinel_keys`. Only [`Self::insert`] is exact.
    #[inline(always)]
    pub fn definitely_contains(&self, key: &[u64], hash: u64) -> bool {
        self.shard(hash).vacant_slot(key, hash).is_none()
    }

    /// Inserts a key, and returns whether it was new. The set must have spare capacity, and no other thread may be
    /// inserting.
    #[inline(always)]
    pub fn insert(&self, key: &[u64], hash: u64) -> bool {
        if key[0] == EMPTY {
            return lock(&self.sentinel_keys).insert(key.to_vec());
        }
        let (is_new, len) = (self.shard(hash).insert(key, hash), &self.lens[shard_of(hash)]);
        len.store(len.load(Relaxed) + usize::from(is_new), Relaxed);
        is_new
    }

    /// How many keys can be inserted, even if all fall in one shard.
    pub fn spare_capacity(&self) -> usize {
        self.shards
            .iter()
            .zip(&*self.lens)
            .map(|(shard, len)| (shard.slots / 4 * 3).saturating_sub(len.load(Relaxed)))
            .min()
            .unwrap_or(0)
    }

    pub fn len(&self) -> usize {
        self.lens.iter().map(|len| len.load(Relaxed)).sum()
    }

    pub fn bytes(&self) -> usize {
        self.shards.iter().map(|shard| size_of_val(&shard.words[..])).sum()
    }

    /// Makes room for `more` keys.
    pub fn grow(&mut self, more: usize, threads: usize, limits: &Limits) -> Result<(), Limit> {
        let fullest = self.lens.iter().map(|len| len.load(Relaxed)).max().unwrap_or(0);
        let (slots, width) = (2 * (fullest + more) + 4, self.width);
        // Each thread holds an old and a new shard at once, so more threads would raise the peak memory.
        let threads = threads.min(2);
        let shares = self.shards.chunks_mut((1_usize << SHARD_BITS).div_ceil(threads));
        in_parallel(shares, |share| share.iter_mut().try_for_each(|shard| shard.resize(slots, width, limits)))
            .into_iter()
            .collect()
    }

    /// Yields the keys one shard at a time, and frees each shard as it goes.
    pub fn into_keys(self) -> impl Iterator<Item = Vec<u64>> {
        let sentinel_keys = self.sentinel_keys.into_inner().unwrap_or_else(PoisonError::into_inner);
        let shards = self.shards.into_iter().map(move |shard| {
            let mut keys = Vec::new();
            shard.each_key(&mut vec![0; self.width], |key| keys.extend_from_slice(key));
            keys
        });
        shards.chain(sentinel_keys)
    }
}

#[inline(always)]
fn shard_of(hash: u64) -> usize {
    (hash >> (u64::BITS - SHARD_BITS)) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holds_a_key_that_looks_like_an_empty_slot() {
        let mut set = ShardedSet::new(2);
        set.grow(3, 1, &Limits::default()).unwrap();
        let inserted =
            [[EMPTY, 1], [0, 0], [EMPTY, 1], [EMPTY, 2], [0, 0]].map(|key| set.insert(&key, hash(&key)));
        assert_eq!(inserted, [true, true, false, true, false]);
        assert_eq!(set.into_keys().flatten().count(), 6);
    }
}
