//! Perimeter search (Dillenburg and Nelson, 1994), with the perimeter stored in Bloom filters (Bloom, 1970).
//!
//! Filter `d` holds every state within cost `d` of a goal, so a forward search can cut off a node that has `d` left to
//! spend and is not in that filter. A Bloom filter has no false negatives, so the cut is exact. A false positive is
//! only searched one move further, and fails there. So a state needs just a byte or two, and a filter can be filled by
//! depth-first search back from the goals, with no queue.

use std::sync::Mutex;

use itertools::Itertools;

use crate::base::limits::lock;
use crate::derived::heuristic::move_pruning::{MoveHistory, MovePruning};
use crate::derived::heuristic::perimeter_hash::PerimeterHash;
use crate::derived::heuristic::subtrees::{MoveTree, Subtree};
use crate::derived::meter::{Meter, Metered, PendingWork};
use crate::derived::model::{Automorphism, Place};
use crate::derived::work_queue::WorkQueue;
use crate::search::memory::{Pages, prefetch};

/// The least size of a region. A filter is written one region at a time, because random writes to all of it would stall
/// on TLB misses.
const REGION_WORDS: usize = 1 << 17;
const MAX_REGIONS: usize = 1024;
/// How many hashes a thread collects for one region before it locks the region and writes them.
const BIN: usize = 2048;
/// The number of words before the bits. They hold [`BloomFilter::sequences`] and [`BloomFilter::states`].
const HEADER: usize = 2;

/// The states within some cost of a goal. Each state sets four bits in a single word, so a lookup is one cache miss.
pub struct BloomFilter(pub Pages<u64>);

/// The index of the word and the mask of the bits for `hash`, in a filter that is `words` long.
#[inline]
fn address(hash: u64, words: usize) -> (usize, u64) {
    let word = HEADER + ((u128::from(hash) * (words - HEADER) as u128) >> u64::BITS) as usize;
    (word, [8, 14, 20, 26].iter().fold(0, |bits, shift| bits | 1 << (hash >> shift & 63)))
}

impl BloomFilter {
    /// The length of a filter that spends `bits_each` bits on each of `states` states.
    pub fn words_for(states: f64, bits_each: f64) -> usize {
        (states * bits_each / 64.0).max(64.0) as usize
    }

    /// Whether `words` is a valid length for a filter, as a check on one that is loaded from the store.
    pub fn may_have_words(words: usize) -> bool {
        words > HEADER
    }

    /// How many move sequences were followed to fill the filter. Several may lead to the same state.
    pub fn sequences(&self) -> u64 {
        self.0[0]
    }

    /// How many sequences set a new bit: the number of distinct states, less the few false positives.
    pub fn states(&self) -> u64 {
        self.0[1]
    }

    #[inline]
    pub fn prefetch(&self, hash: u64) {
        prefetch(&self.0, address(hash, self.0.len()).0);
    }

    #[inline]
    pub fn may_have(&self, hash: u64) -> bool {
        let (word, bits) = address(hash, self.0.len());
        self.0[word] & bits == bits
    }
}

/// A search back from the goals. `tree` and `hasher` are those of the inverse moves.
pub struct BackwardSearch<'a> {
    pub tree: MoveTree<'a>,
    pub hasher: &'a PerimeterHash,
    pub goals: &'a [Vec<Place>],
}

/// One thread's part in filling a filter.
struct FilterWriter<'a, 'w> {
    backward: &'a BackwardSearch<'a>,
    words: usize,
    /// The base-2 logarithm of the number of words in a region.
    region_bits: u32,
    regions: &'a [Mutex<&'w mut [u64]>],
    /// For each region, the hashes that are yet to be written.
    bins: Vec<Vec<u64>>,
    counts: FillCounts,
    pending_work: PendingWork<'a>,
}

#[derive(Default)]
struct FillCounts {
    sequences: u64,
    states: u64,
}

impl BackwardSearch<'_> {
    /// Builds the contents of a [`BloomFilter`], `words` long, of the states within cost `radius` of a goal.
    pub fn fill(&self, radius: u32, words: usize, meter: &Meter, threads: usize) -> Metered<Pages<u64>> {
        let mut pages = Pages::new(words, meter.resources.limits)?;
        let region_bits = (words / MAX_REGIONS).max(REGION_WORDS).next_power_of_two().ilog2();
        let regions: Vec<_> = pages.chunks_mut(1 << region_bits).map(Mutex::new).collect();
        let writer = || FilterWriter {
            backward: self,
            words,
            region_bits,
            regions: &regions,
            bins: vec![Vec::new(); regions.len()],
            counts: FillCounts::default(),
            pending_work: PendingWork::new(meter),
        };

        let (group, mut above) = (self.hasher.group(), writer());
        let threads = if words < 1 << 12 { 1 } else { threads };
        let enough = if group.is_empty() && threads == 1 { 1 } else { 64 * threads.max(group.len()) };
        let mut top = self.tree.split(self.goals, radius, enough, |state| {
            above.add(self.hasher.of(state));
        });
        if !group.is_empty() {
            top.subtrees = one_of_each_class(top.subtrees, group);
        }
        let mut counts = WorkQueue::run(&top.subtrees, threads, |queue| {
            let (mut writer, mut stack) = (writer(), Vec::new());
            while let Some((_, subtree)) = queue.take() {
                stack.resize(subtree.state.len() * radius as usize, 0);
                writer.descend(&subtree.state, subtree.history, subtree.remaining, &mut stack)?;
            }
            writer.finish()
        })?;
        let above = above.finish()?;
        counts.push(FillCounts { sequences: above.sequences.div_ceil(group.len().max(1) as u64), ..above });
        drop(regions);
        pages[0] = counts.iter().map(|counts| counts.sequences).sum();
        pages[1] = counts.iter().map(|counts| counts.states).sum();
        Ok(pages)
    }
}

/// Keeps one of the subtrees whose roots are images of each other. It must stand for them all, whatever moves led to them,
/// so it forgets its own.
fn one_of_each_class(subtrees: Vec<Subtree>, group: &[Automorphism]) -> Vec<Subtree> {
    let image = |state: &[Place], symmetry: &Automorphism| {
        state.iter().map(|&place| symmetry[usize::from(place)]).sorted_unstable().collect_vec()
    };
    let class = |subtree: &Subtree| {
        (subtree.remaining, group.iter().map(|symmetry| image(&subtree.state, symmetry)).min())
    };
    let open = subtrees.into_iter().filter(|subtree| subtree.remaining > 0);
    open.unique_by(class).map(|subtree| Subtree { history: MovePruning::START, ..subtree }).collect()
}

impl FilterWriter<'_, '_> {
    /// Adds the states within cost `remaining` of `state`. `stack` has room for one state at each depth.
    fn descend(
        &mut self,
        state: &[Place],
        history: MoveHistory,
        remaining: u32,
        stack: &mut [Place],
    ) -> Metered<()> {
        let BackwardSearch { tree, hasher, .. } = self.backward;
        let transitions = tree.move_pruning.after(history);
        for transition in transitions {
            let Some(remaining) = remaining.checked_sub(transition.cost.into()) else { continue };
            let Some(hash) = hasher.after(transition.move_index, state) else { continue };
            self.add(hash);
            if remaining > 0 {
                let (after, deeper) = stack.split_at_mut(state.len());
                tree.moves[usize::from(transition.move_index)].apply(state, after);
                self.descend(after, transition.history, remaining, deeper)?;
            }
        }
        self.pending_work.add(transitions.len(), transitions.len() * hasher.work())
    }

    #[inline]
    fn add(&mut self, hash: u64) {
        let region = address(hash, self.words).0 >> self.region_bits;
        self.bins[region].push(hash);
        if self.bins[region].len() == BIN {
            self.flush(region);
        }
    }

    #[inline(never)]
    fn flush(&mut self, region: usize) {
        let (mut words, first) = (lock(&self.regions[region]), region << self.region_bits);
        self.counts.sequences += self.bins[region].len() as u64;
        for hashes in self.bins[region].chunks(128) {
            hashes.iter().for_each(|&hash| prefetch(&words, address(hash, self.words).0 - first));
            for (word, bits) in hashes.iter().map(|&hash| address(hash, self.words)) {
                self.counts.states += u64::from(words[word - first] & bits != bits);
                words[word - first] |= bits;
            }
        }
        self.bins[region].clear();
    }

    fn finish(mut self) -> Metered<FillCounts> {
        (0..self.bins.len()).for_each(|region| self.flush(region));
        self.pending_work.flush().map(|()| self.counts)
    }
}
