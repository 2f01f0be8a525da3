//! Dijkstra's algorithm with a bucket for each distance (Dial, 1969) over a [`Projection`], a layer at a time on all
//! cores. It fills pattern databases, and is each side of the bidirectional search.
//!
//! The queue holds *keys*, which are abstract states packed into a word, in *shares*: lists that one thread takes at a
//! time. A distance is stored as its complement in a byte, so that fresh zeroed pages mean "not reached" and improving
//! a distance is an atomic maximum.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use crate::derived::heuristic::orbits::Orbits;
use crate::derived::heuristic::projection::{Projection, Successor};
use crate::derived::meter::{Meter, Metered, PendingWork};
use crate::derived::model::MAX_COST;
use crate::derived::work_queue::WorkQueue;
use crate::search::memory::{Pages, prefetch};

/// The distance of a state that has not been reached. Once the search has ended, this is a valid lower bound too.
pub const FAR: u32 = u8::MAX as u32;
/// How many keys a thread takes at a time.
const SHARE: usize = 4096;
/// How many keys a thread expands before it reads their successors' cells, so that the cache misses overlap.
const BATCH: usize = 128;
/// The work of expanding a state, besides one unit for each successor.
pub const WORK_PER_STATE: usize = 2;

/// Decodes the distance that a cell stores.
#[inline]
pub fn distance(cell: u8) -> u32 {
    (!cell).into()
}

pub struct BucketSearch {
    pub projection: Projection,
    /// If there are any, each key is the least of its images under these symmetries.
    pub orbits: Option<Orbits>,
    pub cells: Pages<u8>,
    /// Bucket `i` holds the keys that wait at distance `depth + i`, in shares.
    buckets: VecDeque<Vec<Vec<u64>>>,
    /// Every state at a smaller distance has been expanded.
    pub depth: u32,
    pub states: u64,
}

/// One thread's part in a layer.
struct LayerWorker<'a> {
    projection: &'a Projection,
    orbits: Option<&'a Orbits>,
    cells: &'a [AtomicU8],
    depth: u32,
    /// The keys at this depth that are yet to be expanded.
    level: Vec<u64>,
    successors: Vec<Successor>,
    /// The index of each of those.
    indices: Vec<usize>,
    /// The keys whose distance this thread has improved, in shares, indexed by the cost of the move.
    found: Vec<Vec<Vec<u64>>>,
    states: u64,
}

impl BucketSearch {
    /// A search with no sources yet. `cells` must hold a zero for each index of `projection`.
    pub fn new(projection: Projection, cells: Pages<u8>) -> Self {
        let buckets = vec![Vec::new(); MAX_COST as usize + 1].into();
        Self { projection, orbits: None, cells, buckets, depth: 0, states: 0 }
    }

    /// The key that stands for all the images of this one.
    #[inline(always)]
    pub fn canonical(&self, key: u64) -> u64 {
        match &self.orbits {
            Some(orbits) => orbits.least(key),
            None => key,
        }
    }

    pub fn add_source(&mut self, key: u64) {
        let key = self.canonical(key);
        if std::mem::replace(&mut self.cells[self.projection.index(key)], u8::MAX) == 0 {
            push(&mut self.buckets[0], key);
        }
    }

    #[inline]
    pub fn distance_of(&self, key: u64) -> u32 {
        distance(self.cells[self.projection.index(self.canonical(key))])
    }

    /// The frontier, in shares: keys that have been reached but not expanded. A key may appear more than once.
    pub fn waiting(&self) -> impl Iterator<Item = &Vec<u64>> {
        self.buckets.iter().flatten()
    }

    pub fn is_over(&self) -> bool {
        self.waiting().next().is_none()
    }

    /// Expands all the states at distance `depth`.
    pub fn advance(&mut self, meter: &Meter, threads: usize) -> Metered<()> {
        // The next layer is usually larger than the whole frontier is now, so twice that memory is accounted for.
        let waiting: usize = self.waiting().map(|share| size_of_val(&share[..])).sum();
        let _footprint = meter.resources.limits.footprint().of(2 * waiting);
        let layer = std::mem::take(&mut self.buckets[0]);
        let (projection, cells, depth) = (&self.projection, self.cells.atomic_bytes(), self.depth);
        let orbits = self.orbits.as_ref();
        let threads = if layer.len() > 2 { threads } else { 1 };
        let workers = WorkQueue::run(&layer, threads, |queue| {
            let (level, successors, found) =
                (Vec::new(), Vec::new(), vec![Vec::new(); MAX_COST as usize + 1]);
            let mut worker = LayerWorker {
                projection,
                orbits,
                cells,
                depth,
                level,
                successors,
                indices: Vec::new(),
                found,
                states: 0,
            };
            let mut pending_work = PendingWork::new(meter);
            while let Some((_, share)) = queue.take() {
                worker.expand(share, &mut pending_work)?;
            }
            pending_work.flush().map(|()| (worker.found, worker.states))
        })?;
        for (found, states) in workers {
            self.buckets.iter_mut().zip(found).for_each(|(bucket, shares)| bucket.extend(shares));
            self.states += states;
        }
        self.buckets.rotate_left(1);
        self.depth += 1;
        Ok(())
    }
}

impl LayerWorker<'_> {
    fn expand(&mut self, share: &[u64], pending_work: &mut PendingWork) -> Metered<()> {
        let (projection, cells, least_cost) = (self.projection, self.cells, self.projection.least_cost());
        for batch in share.chunks(BATCH) {
            // A key is stale if it has been reached by a shorter way since.
            batch.iter().for_each(|&key| prefetch(cells, projection.index(key)));
            let is_current =
                |key: &&u64| distance(cells[projection.index(**key)].load(Relaxed)) == self.depth;
            self.level.extend(batch.iter().filter(is_current));
            while !self.level.is_empty() {
                let (states, successors) = (self.level.len(), self.expand_level(least_cost));
                self.states += states as u64;
                pending_work.add(states, WORK_PER_STATE * states + successors)?;
            }
        }
        Ok(())
    }

    /// Expands the keys in `level`, and replaces them by the new keys that moves of cost 0 lead to. Returns the number
    /// of successors generated.
    fn expand_level(&mut self, least_cost: u32) -> usize {
        let (cells, depth) = (self.cells, self.depth);
        let successors = self.projection.successors(&self.level, &mut self.successors);
        self.level.clear();
        let (count, projection, indices) = (successors.len(), self.projection, &mut self.indices);
        let complement = |successor: &Successor| FAR.saturating_sub(depth + successor.cost) as u8;
        // Moves to the front the successors whose distance may improve, and counts them.
        let mut filter = |successors: &mut [Successor]| {
            indices.clear();
            indices.extend(successors.iter().map(|successor| projection.index(successor.key)));
            indices.iter().for_each(|&index| prefetch(cells, index));
            let (indices, mut kept) = (&mut indices[..successors.len()], 0);
            for at in 0..successors.len() {
                let (successor, index) = (successors[at], indices[at]);
                (successors[kept], indices[kept]) = (successor, index);
                kept += usize::from(cells[index].load(Relaxed) < complement(&successor));
            }
            kept
        };
        let mut kept = filter(successors);
        // Most successors are the least of their images already, and have been seen. So only the rest are reduced.
        if let Some(orbits) = self.orbits {
            successors[..kept].iter_mut().for_each(|successor| successor.key = orbits.least(successor.key));
            kept = filter(&mut successors[..kept]);
        }
        for (successor, &index) in successors[..kept].iter().zip(&self.indices) {
            let (cell, complement) = (&cells[index], complement(successor));
            // No thread can beat a move of the least cost, so a plain store is enough. At worst two threads both queue
            // the key.
            let is_final = successor.cost == least_cost;
            let before = if is_final { cell.load(Relaxed) } else { cell.fetch_max(complement, Relaxed) };
            if before < complement {
                if is_final {
                    cell.store(complement, Relaxed);
                }
                match successor.cost {
                    0 => self.level.push(successor.key),
                    cost => push(&mut self.found[cost as usize], successor.key),
                }
            }
        }
        count
    }
}

#[inline]
fn push(shares: &mut Vec<Vec<u64>>, key: u64) {
    match shares.last_mut() {
        Some(share) if share.len() < SHARE => share.push(key),
        _ => begin_share(shares, key),
    }
}

#[cold]
fn begin_share(shares: &mut Vec<Vec<u64>>, key: u64) {
    let mut share = Vec::with_capacity(if shares.is_empty() { BATCH } else { SHARE });
    share.push(key);
    shares.push(share);
}
