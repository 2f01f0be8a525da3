//! The visited set of BFS: a hash set at first, and a bitmap over the system's dense index once a bitmap is small
//! enough to pay.
//!
//! Duplicate detection has two phases. Any number of threads *filter* their batches against the set, which only reads
//! it. The candidates that remain are then inserted by one thread at a time.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytesize::ByteSize;

use super::memory::{Pages, prefetch};
use super::sharded_set::ShardedSet;
use super::{Expand, Resources, System, answers, hash};
use crate::base::limits::{Limits, Run};
use crate::base::tuning::BITMAP_PREMIUM;

/// How many successors ahead of the current one to prefetch.
const PREFETCH_DISTANCE: usize = 32;
/// A bitmap of fewer words than this stays in the CPU's cache, so prefetching does not pay.
const CACHED_WORDS: usize = 1 << 18;

pub enum VisitedSet {
    Hashed(Box<ShardedSet>),
    Dense(Pages<AtomicU64>),
}

/// The successors of a batch that may be new.
#[derive(Default)]
pub struct Candidates {
    /// The hash of every successor, or its dense index if `are_indexed`.
    addresses: Vec<u64>,
    survivors: Vec<u32>,
    len: usize,
    are_indexed: bool,
}

impl Candidates {
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// The candidates' positions among the successors.
    #[inline]
    pub fn positions(&self) -> &[u32] {
        &self.survivors[..self.len]
    }

    /// The candidates' hashes or dense indices.
    pub fn addresses(&self) -> impl Iterator<Item = u64> {
        self.positions().iter().map(|&position| self.addresses[position as usize])
    }

    #[inline(always)]
    fn make_room(&mut self, count: usize) {
        if self.survivors.len() < count + PREFETCH_DISTANCE {
            self.survivors.resize(count + PREFETCH_DISTANCE, 0);
            self.addresses.resize(count + PREFETCH_DISTANCE, 0);
        }
    }

    /// Selects the candidates from the first `count` successors, without branching. `is_wanted` is given a successor's
    /// position, its address, and a later address to prefetch.
    #[inline(always)]
    fn keep(&mut self, count: usize, is_wanted: impl Fn(usize, u64, u64) -> bool) {
        let (addresses, ahead) = (&self.addresses[..count], &self.addresses[PREFETCH_DISTANCE..][..count]);
        let (survivors, mut len) = (&mut self.survivors[..count], 0);
        for position in 0..count {
            survivors[len] = position as u32;
            len += usize::from(is_wanted(position, addresses[position], ahead[position]));
        }
        self.len = len;
    }

    /// Narrows the current candidates, without branching. `is_wanted` is given a candidate's position, its address, and
    /// a later address to prefetch.
    #[inline(always)]
    fn retain(&mut self, is_wanted: impl Fn(usize, u64, u64) -> bool) {
        let (count, addresses, mut len) = (self.len, &self.addresses[..], 0);
        let survivors = &mut self.survivors[..count + PREFETCH_DISTANCE];
        for at in 0..count {
            let (position, ahead) = (survivors[at], survivors[at + PREFETCH_DISTANCE]);
            survivors[len] = position;
            len += usize::from(is_wanted(
                position as usize,
                addresses[position as usize],
                addresses[ahead as usize],
            ));
        }
        self.len = len;
    }
}

impl VisitedSet {
    pub fn new(width: usize) -> Self {
        Self::Hashed(Box::new(ShardedSet::new(width)))
    }

    /// Fills `out` with the keys that may be new. This only reads the set, so many threads can do it at once.
    #[inline(always)]
    pub fn filter(
        &self,
        worker: &mut impl Expand,
        keys: &[u64],
        width: usize,
        out: &mut Candidates,
    ) -> Run<()> {
        let count = keys.len() / width;
        out.make_room(count);
        out.are_indexed = matches!(self, Self::Dense(_));
        match self {
            Self::Dense(bitmap) => {
                worker.indices(keys, &mut out.addresses[..count])?;
                let bitmap = &bitmap[..];
                if bitmap.len() < CACHED_WORDS {
                    out.keep(count, |_, index, _| is_clear(bitmap, index));
                } else {
                    out.keep(count, |_, index, ahead| {
                        prefetch(bitmap, ahead as usize / 64);
                        is_clear(bitmap, index)
                    });
                }
            }
            Self::Hashed(set) => {
                out.addresses
                    .iter_mut()
                    .zip(keys.chunks_exact(width))
                    .for_each(|(address, key)| *address = hash(key));
                out.addresses[..count.min(PREFETCH_DISTANCE)].iter().for_each(|&hash| set.prefetch(hash));
                out.keep(
                    count,
                    #[inline(always)]
                    |position, hash, ahead| {
                        set.prefetch(ahead);
                        !set.definitely_contains(&keys[position * width..][..width], hash)
                    },
                );
            }
        }
        Ok(())
    }

    /// The bitmap, if the set is one and prefetching would not help: either the bitmap fits the cache, or `batch` is
    /// too few states to prefetch ahead in.
    pub fn bitmap_to_sweep(&mut self, batch: usize) -> Option<&mut [AtomicU64]> {
        let Self::Dense(bitmap) = self else { return None };
        (bitmap.len() < CACHED_WORDS || batch < PREFETCH_DISTANCE).then_some(bitmap)
    }

    /// Clones the set, if it is a bitmap of at most `max_bytes` and there is memory for the clone.
    pub fn copy(&self, max_bytes: usize, limits: &Limits) -> Option<Self> {
        let Self::Dense(bitmap) = self else { return None };
        let copy: Pages<AtomicU64> =
            (size_of_val(&bitmap[..]) <= max_bytes).then(|| Pages::new(bitmap.len(), limits))?.ok()?;
        copy.iter().zip(&bitmap[..]).for_each(|(word, original)| word.store(original.load(Relaxed), Relaxed));
        Some(Self::Dense(copy))
    }

    /// Marks these dense indices as visited. Does nothing if the set is a hash set.
    pub fn mark_all(&self, indices: &[u64]) {
        if let Self::Dense(bitmap) = self {
            let bitmap = &bitmap[..];
            indices.iter().for_each(|&index| _ = mark(bitmap, index));
        }
    }

    /// Whether `candidates` were filtered by the set in its current representation, hash set or bitmap.
    pub fn can_insert(&self, candidates: &Candidates) -> bool {
        candidates.are_indexed == matches!(self, Self::Dense(_))
    }

    /// Narrows `candidates` to those that are new, and adds their keys to the set and their states to `queue`.
    /// `spare_capacity` comes from [`Self::reserve`]. It must cover all the candidates, and is reduced by the number
    /// inserted.
    #[inline(always)]
    pub fn insert_new(
        &self,
        states: &[u64],
        keys: &[u64],
        width: usize,
        candidates: &mut Candidates,
        spare_capacity: &mut usize,
        queue: &mut Vec<u64>,
    ) {
        debug_assert!(self.can_insert(candidates) && candidates.len() <= *spare_capacity);
        self.insert(keys, width, candidates);
        *spare_capacity -= candidates.len();
        super::copy(states, width, candidates.positions().iter().map(|&position| position as usize), queue);
    }

    #[inline(always)]
    fn insert(&self, keys: &[u64], width: usize, candidates: &mut Candidates) {
        match self {
            Self::Dense(bitmap) => {
                let bitmap = &bitmap[..];
                if bitmap.len() < CACHED_WORDS {
                    candidates.retain(|_, index, _| mark(bitmap, index));
                } else {
                    candidates.retain(|_, index, ahead| {
                        prefetch(bitmap, ahead as usize / 64);
                        mark(bitmap, index)
                    });
                }
            }
            Self::Hashed(set) => candidates.retain(
                #[inline(always)]
                |position, hash, ahead| {
                    set.prefetch(ahead);
                    set.insert(&keys[position * width..][..width], hash)
                },
            ),
        }
    }

    /// Ensures capacity for `more` states, by growing the hash set or by switching to a bitmap. Returns how many more
    /// states are certain to fit.
    pub fn reserve(&mut self, more: usize, system: &impl System, worker: &mut impl Expand) -> Run<usize> {
        let Self::Hashed(set) = self else { return Ok(usize::MAX) };
        if set.spare_capacity() >= more {
            return Ok(set.spare_capacity());
        }
        let resources = system.resources();
        let Some(bitmap) = bitmap_instead_of(set, system)? else {
            let threads = if set.bytes() < 1 << 20 { 1 } else { resources.threads };
            set.grow(more, threads, resources.limits)?;
            return Ok(set.spare_capacity());
        };
        let size = ByteSize(bitmap.len() as u64 * 8);
        resources.log(|| format!("visited set: a bitmap of {size}, as the index is dense enough"));
        let set = std::mem::replace(&mut **set, ShardedSet::new(0));
        *self = Self::Dense(bitmap);
        let mut indices = Vec::new();
        for keys in set.into_keys() {
            answers(keys.len() / system.profile().width, &mut indices, |out| worker.indices(&keys, out))?;
            self.mark_all(&indices);
        }
        Ok(usize::MAX)
    }
}

/// An empty bitmap to replace `set`, if the system has a dense index that is small enough and there is memory for it.
fn bitmap_instead_of(set: &ShardedSet, system: &impl System) -> Run<Option<Pages<AtomicU64>>> {
    let Resources { limits, thresholds, .. } = system.resources();
    if thresholds.small_bitmap == 0 || (set.len() as u64) < thresholds.prove_after {
        return Ok(None);
    }
    let max_bits = thresholds.small_bitmap.max(set.bytes() as u64 * 8 * BITMAP_PREMIUM);
    let bits = system.index_size()?.filter(|&bits| bits <= max_bits);
    Ok(bits.and_then(|bits| Pages::new(bits.div_ceil(64).try_into().ok()?, limits).ok()))
}

#[inline(always)]
fn is_clear(bitmap: &[AtomicU64], index: u64) -> bool {
    bitmap[index as usize / 64].load(Relaxed) & 1 << (index % 64) == 0
}

/// Sets a bit, and says whether it was clear.
#[inline(always)]
fn mark(bitmap: &[AtomicU64], index: u64) -> bool {
    let (word, bit) = (&bitmap[index as usize / 64], 1 << (index % 64));
    let before = word.load(Relaxed);
    word.store(before | bit, Relaxed);
    before & bit == 0
}
