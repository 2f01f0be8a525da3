//! The states that BFS has met: a hash set at first, and a bitmap once that is the better buy.
//!
//! A batch is *sifted* by any number of threads, which only read, and what is left is then inserted by one
//! thread at a time.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytesize::ByteSize;

use super::hash;
use super::hashed::HashedSet;
use super::memory::{Pages, prefetch};
use crate::limits::Run;
use crate::space::{Query, Successors, Thresholds, Worker};

/// How many successors ahead of the one being tested their memory is asked for.
const AHEAD: usize = 32;
/// A bitmap of fewer words than this stays in a core's own cache.
const CACHED_WORDS: usize = 1 << 16;
/// A bitmap takes over from a hash set that is this many times smaller, since it is that much faster.
const BITMAP_PREMIUM: u64 = 2;

pub enum Visited {
    Hashed(Box<HashedSet>),
    Dense(Pages<AtomicU64>),
}

/// The successors of a batch that may be new.
#[derive(Default)]
pub struct Candidates {
    /// The hash or the index of every successor.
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

    /// Their places among the successors.
    #[inline]
    pub fn places(&self) -> &[u32] {
        &self.survivors[..self.len]
    }

    #[inline(always)]
    fn keep(&mut self, count: usize, is_wanted: impl Fn(usize, &[u64]) -> bool) {
        let (addresses, survivors, mut len) =
            (&self.addresses[..count + AHEAD], &mut self.survivors[..count], 0);
        for place in 0..count {
            survivors[len] = place as u32;
            len += usize::from(is_wanted(place, addresses));
        }
        self.len = len;
    }

    #[inline(always)]
    fn retain(&mut self, is_wanted: impl Fn(usize, u64) -> bool) {
        let (survivors, mut len) = (&mut self.survivors[..self.len], 0);
        for at in 0..survivors.len() {
            let place = survivors[at];
            survivors[len] = place;
            len += usize::from(is_wanted(place as usize, self.addresses[place as usize]));
        }
        self.len = len;
    }
}

impl Visited {
    pub fn new(width: usize) -> Self {
        Self::Hashed(Box::new(HashedSet::new(width)))
    }

    #[inline(always)]
    pub fn sift(
        &self,
        worker: &mut Worker,
        successors: &Successors,
        width: usize,
        out: &mut Candidates,
    ) -> Run<()> {
        let (keys, count) = (successors.keys(), successors.len());
        if out.survivors.len() <= count {
            out.survivors.resize(2 * count + 1, 0);
            out.addresses.resize(2 * count + AHEAD, 0);
        }
        out.are_indexed = matches!(self, Self::Dense(_));
        match self {
            Self::Dense(bitmap) => {
                worker.answer(Query::Index, keys, count, &mut out.addresses[..count])?;
                let bitmap = &bitmap[..];
                let is_clear =
                    |index: u64| bitmap[index as usize / 64].load(Relaxed) >> (index % 64) & 1 == 0;
                if bitmap.len() < CACHED_WORDS || count < AHEAD {
                    out.keep(count, |place, indices| is_clear(indices[place]));
                } else {
                    out.keep(count, |place, indices| {
                        prefetch(bitmap, indices[place + AHEAD] as usize / 64);
                        is_clear(indices[place])
                    });
                }
            }
            Self::Hashed(set) => {
                out.addresses
                    .iter_mut()
                    .zip(keys.chunks_exact(width))
                    .for_each(|(address, key)| *address = hash(key));
                out.addresses[..count.min(AHEAD)].iter().for_each(|&hash| set.prefetch(hash));
                out.keep(count, |place, hashes| {
                    set.prefetch(hashes[place + AHEAD]);
                    !set.surely_has(&keys[place * width..][..width], hashes[place])
                });
            }
        }
        Ok(())
    }

    /// Whether `candidates` were sifted by this kind of set.
    pub fn suits(&self, candidates: &Candidates) -> bool {
        candidates.are_indexed == matches!(self, Self::Dense(_))
    }

    /// Inserts the candidates, and keeps those that are new. There must be room for all.
    #[inline(always)]
    pub fn insert(&self, keys: &[u64], width: usize, candidates: &mut Candidates) {
        match self {
            Self::Dense(bitmap) => {
                let bitmap = &bitmap[..];
                candidates.retain(|_, index| mark(bitmap, index));
            }
            Self::Hashed(set) => {
                candidates.retain(|place, hash| set.insert(&keys[place * width..][..width], hash))
            }
        }
    }

    /// How many more states surely fit.
    pub fn room(&self) -> usize {
        match self {
            Self::Dense(_) => usize::MAX,
            Self::Hashed(set) => set.room(),
        }
    }

    /// Makes room for `more` states, if it lacks it, by growing or by becoming a bitmap.
    pub fn reserve(&mut self, more: usize, worker: &mut Worker) -> Run<()> {
        let (Self::Hashed(set), space) = (&mut *self, worker.space) else { return Ok(()) };
        if set.room() >= more {
            return Ok(());
        }
        let Thresholds { small_bitmap, prove_after, .. } = space.settings.thresholds;
        let size =
            if small_bitmap > 0 && set.len() as u64 >= prove_after { space.index_size()? } else { None };
        let size = size.filter(|&size| size <= small_bitmap.max(set.bytes() as u64 * 8 * BITMAP_PREMIUM));
        let Some(bitmap) =
            size.and_then(|size| Pages::new(size.div_ceil(64).try_into().ok()?, space.limits()).ok())
        else {
            let threads = if set.bytes() < 1 << 20 { 1 } else { space.threads() };
            return Ok(set.grow(more, threads, space.limits())?);
        };
        space.log(|| {
            format!(
                "visited set: a bitmap of {}, as the index is dense enough",
                ByteSize(bitmap.len() as u64 * 8)
            )
        });
        let mut indices = Vec::new();
        for keys in std::mem::replace(&mut **set, HashedSet::new(0)).into_keys() {
            worker.ask(Query::Index, &keys, &mut indices)?;
            indices.iter().for_each(|&index| _ = mark(&bitmap, index));
        }
        *self = Self::Dense(bitmap);
        Ok(())
    }
}

/// Sets a bit, and says whether it was clear.
#[inline(always)]
fn mark(bitmap: &[AtomicU64], index: u64) -> bool {
    let (word, bit) = (&bitmap[index as usize / 64], 1 << (index % 64));
    let before = word.load(Relaxed);
    word.store(before | bit, Relaxed);
    before & bit == 0
}
