//! A hash table with linear probing that interns states: it numbers them consecutively from 0, so that a search can
//! keep its data about each state in plain vectors.

use super::hash;
use super::memory::{Pages, prefetch};
use crate::base::limits::{Footprint, Limit, Limits};

/// The sentinel for a missing state number.
pub const NONE: u32 = u32::MAX;

/// How many keys are prefetched at once. Many more would evict each other from the cache.
const PREFETCHED: usize = 512;

/// A set of packed states, or *keys*, each with a number.
pub struct StateTable {
    width: usize,
    keys: Vec<u64>,
    /// Each slot is 0 if empty, and otherwise holds the high half of a key's hash above the key's number plus one. The
    /// stored hash avoids most key comparisons, and lets the table grow without reading any key.
    slots: Pages<u64>,
    len: usize,
    /// Counts the memory of `keys` against the limit.
    footprint: Footprint,
}

impl StateTable {
    pub fn new(width: usize) -> Self {
        Self { width, keys: Vec::new(), slots: Pages::default(), len: 0, footprint: Footprint::default() }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn key(&self, number: u32) -> &[u64] {
        &self.keys[number as usize * self.width..][..self.width]
    }

    /// Every key, in order of number.
    pub fn keys(&self) -> &[u64] {
        &self.keys
    }

    /// Replaces `numbers` by the number of each of `keys`, and adds the keys that are new.
    pub fn intern(&mut self, keys: &[u64], numbers: &mut Vec<u32>, limits: &Limits) -> Result<(), Limit> {
        self.reserve(keys.len() / self.width, limits)?;
        numbers.clear();
        for keys in keys.chunks(PREFETCHED * self.width) {
            self.prefetch(keys);
            for key in keys.chunks_exact(self.width) {
                let hash = hash(key);
                numbers.push(self.probe(key, hash).unwrap_or_else(|vacant| {
                    self.len += 1;
                    self.slots[vacant] = hash >> 32 << 32 | self.len as u64;
                    self.keys.extend_from_slice(key);
                    self.len as u32 - 1
                }));
            }
        }
        self.footprint.set(size_of_val(&self.keys[..]));
        Ok(())
    }

    /// The key's number, if it has one.
    #[inline]
    pub fn find(&self, key: &[u64]) -> Option<usize> {
        if self.len == 0 {
            return None;
        }
        self.probe(key, hash(key)).ok().map(|number| number as usize)
    }

    /// Fills `numbers` with the number of each key, or [`NONE`].
    pub fn find_all(&self, keys: &[u64], numbers: &mut [u32]) {
        if self.len == 0 {
            return numbers.fill(NONE);
        }
        self.prefetch(keys);
        for (number, key) in numbers.iter_mut().zip(keys.chunks_exact(self.width)) {
            *number = self.probe(key, hash(key)).unwrap_or(NONE);
        }
    }

    pub fn reserve(&mut self, more: usize, limits: &Limits) -> Result<(), Limit> {
        let wanted = self.len + more;
        if wanted * 4 < self.slots.len() * 3 {
            return Ok(());
        }
        i32::try_from(wanted).map_err(|_| Limit::Memory)?;
        self.footprint = limits.footprint();
        let old = std::mem::replace(&mut self.slots, Pages::new(2 * wanted + 16, limits)?);
        for &entry in old.iter().filter(|&&entry| entry != 0) {
            let mut at = self.home(entry);
            while self.slots[at] != 0 {
                at = self.after(at);
            }
            self.slots[at] = entry;
        }
        Ok(())
    }

    /// Prefetches the home slots of all the keys, and then the stored keys that those slots point to.
    fn prefetch(&self, keys: &[u64]) {
        if self.len < 1 << 14 {
            return;
        }
        let homes = || keys.chunks_exact(self.width).map(|key| self.home(hash(key)));
        homes().for_each(|home| prefetch(&self.slots, home));
        homes().for_each(|home| {
            prefetch(&self.keys, (self.slots[home] as u32).saturating_sub(1) as usize * self.width)
        });
    }

    #[inline]
    fn home(&self, hash: u64) -> usize {
        (((hash >> 32) * self.slots.len() as u64) >> 32) as usize
    }

    #[inline]
    fn after(&self, at: usize) -> usize {
        if at + 1 == self.slots.len() { 0 } else { at + 1 }
    }

    /// Returns `Ok` with the key's number, or `Err` with the empty slot where the key belongs.
    #[inline]
    fn probe(&self, key: &[u64], hash: u64) -> Result<u32, usize> {
        let mut at = self.home(hash);
        loop {
            match self.slots[at] {
                0 => return Err(at),
                entry if entry >> 32 == hash >> 32 && self.key(entry as u32 - 1).iter().eq(key) => {
                    return Ok(entry as u32 - 1);
                }
                _ => at = self.after(at),
            }
        }
    }
}
