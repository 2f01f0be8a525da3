//! The distance of each arrangement in a projection from some sources, found a layer at a time on all cores.
//!
//! It is Dijkstra's search with a bucket for each distance. A distance is kept as its complement in a byte, so that
//! fresh pages of zeros mean "not reached" and a better distance is an atomic maximum.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use super::meter::{Meter, Metered, Tab};
use super::model::MAX_COST;
use super::projection::Projection;
use super::tree::Dealer;
use crate::search::memory::{Pages, prefetch};

/// The distance of what has not been reached. It is still a lower bound if the flood has ended.
pub const FAR: u32 = u8::MAX as u32;
/// How many keys a thread takes at a time, and how many of those it expands before it looks at the results.
const SHARE: usize = 4096;
const BATCH: usize = 64;
/// The work of expanding a state, besides one unit for each successor.
pub const WORK_PER_STATE: usize = 2;

#[inline]
pub fn distance(cell: u8) -> u32 {
    (!cell).into()
}

pub struct Flood {
    pub projection: Projection,
    pub cells: Pages<u8>,
    /// The keys that wait at `depth` and each greater distance, in shares.
    buckets: VecDeque<Vec<Vec<u64>>>,
    /// Everything nearer than this has been expanded.
    pub depth: u32,
    pub states: u64,
}

/// One thread's part in a layer.
struct Worker<'a> {
    projection: &'a Projection,
    cells: &'a [AtomicU8],
    depth: u32,
    /// The keys at this depth that are yet to be expanded.
    level: Vec<u64>,
    /// The successors by moves that cost something: the key, its index and the cost.
    further: Vec<(u64, usize, u32)>,
    /// The keys that have been given a better distance, for each cost, in shares.
    found: Vec<Vec<Vec<u64>>>,
    states: u64,
}

impl Flood {
    /// `cells` has a zero for each index.
    pub fn new(projection: Projection, cells: Pages<u8>) -> Self {
        let buckets = vec![Vec::new(); MAX_COST as usize + 1].into();
        Self { projection, cells, buckets, depth: 0, states: 0 }
    }

    pub fn add_source(&mut self, key: u64) {
        if std::mem::replace(&mut self.cells[self.projection.index(key)], u8::MAX) == 0 {
            push(&mut self.buckets[0], key);
        }
    }

    #[inline]
    pub fn distance_of(&self, key: u64) -> u32 {
        distance(self.cells[self.projection.index(key)])
    }

    /// The keys that have a distance and have not been expanded, in shares. Some are there twice.
    pub fn waiting(&self) -> impl Iterator<Item = &Vec<u64>> {
        self.buckets.iter().flatten()
    }

    pub fn is_over(&self) -> bool {
        self.waiting().next().is_none()
    }

    /// Expands what lies at the present depth.
    pub fn advance(&mut self, meter: &Meter, threads: usize) -> Metered<()> {
        let layer = std::mem::take(&mut self.buckets[0]);
        let (projection, cells, depth) = (&self.projection, self.cells.atomic_bytes(), self.depth);
        let threads = if layer.len() > 2 { threads } else { 1 };
        let workers = Dealer::deal(&layer, threads, |dealer| {
            let (level, further, found) = (Vec::new(), Vec::new(), vec![Vec::new(); MAX_COST as usize + 1]);
            let mut worker = Worker { projection, cells, depth, level, further, found, states: 0 };
            let mut tab = Tab::new(meter);
            while let Some((_, share)) = dealer.take() {
                worker.expand(share, &mut tab)?;
            }
            tab.settle().map(|()| (worker.found, worker.states))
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

impl Worker<'_> {
    fn expand(&mut self, share: &[u64], tab: &mut Tab) -> Metered<()> {
        let (projection, cells, depth) = (self.projection, self.cells, self.depth);
        for (number, batch) in share.chunks(BATCH).enumerate() {
            let coming = share.iter().skip((number + 1) * BATCH).take(BATCH);
            coming.for_each(|&key| prefetch(cells, projection.index(key)));
            // A key is stale if it has been reached by a shorter way since.
            let is_current = |key: &&u64| distance(cells[projection.index(**key)].load(Relaxed)) == depth;
            self.level.extend(batch.iter().filter(is_current));

            let (mut states, mut successors) = (0, 0);
            while let Some(key) = self.level.pop() {
                states += 1;
                projection.each_successor(key, |after, cost| {
                    let index = projection.index(after);
                    successors += 1;
                    if cost > 0 {
                        prefetch(cells, index);
                        self.further.push((after, index, cost));
                    } else if improve(&cells[index], depth) {
                        self.level.push(after);
                    }
                });
            }
            for (key, index, cost) in self.further.drain(..) {
                if improve(&cells[index], depth + cost) {
                    push(&mut self.found[cost as usize], key);
                }
            }
            self.states += states as u64;
            tab.add(states, WORK_PER_STATE * states + successors)?;
        }
        Ok(())
    }
}

/// Gives a cell a distance, and says whether that is better than it had.
#[inline]
fn improve(cell: &AtomicU8, distance: u32) -> bool {
    let complement = FAR.saturating_sub(distance) as u8;
    cell.load(Relaxed) < complement && cell.fetch_max(complement, Relaxed) < complement
}

#[inline]
fn push(shares: &mut Vec<Vec<u64>>, key: u64) {
    match shares.last_mut() {
        Some(share) if share.len() < SHARE => share.push(key),
        _ => {
            shares.push(Vec::with_capacity(if shares.is_empty() { BATCH } else { SHARE }));
            push(shares, key);
        }
    }
}
