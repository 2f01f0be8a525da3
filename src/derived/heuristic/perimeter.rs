//! Perimeter search (Dillenburg and Nelson, 1994), with the perimeter stored in Bloom filters (Bloom, 1970).
//!
//! Filter `d` holds every state within cost `d` of a goal, so a forward search can cut off a node that has `d` left to
//! spend and is not in that filter. A Bloom filter has no false negatives, so the cut is exact. A false positive is
//! only searched one move further, and fails there. So a state needs just a byte or two, and a filter can be filled by
//! depth-first search back from the goals, with no queue.

use std::sync::Mutex;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::base::limits::lock;
use crate::derived::heuristic::move_pruning::{MoveHistory, MovePruning};
use crate::derived::heuristic::perimeter_hash::PerimeterHash;
use crate::derived::heuristic::subtrees::{MoveTree, Route, Subtree};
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

    /// How many move sequences were followed to fill the filter. Several may lead to the same state. Under a group of
    /// symmetries, this and [`Self::states`] are about what they would be without it.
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
        let enough = match group.len() {
            0 if threads == 1 => 1,
            0 => 64 * threads,
            images => 32 * images,
        };
        let mut classes = FxHashSet::default();
        let mut top = self.tree.split(self.goals, radius, enough, |state| {
            above.add(self.hasher.of(state));
            classes.extend(least_image(state, group));
        });
        if !group.is_empty() {
            top.subtrees = self.below_each_class(top.subtrees, &classes);
            top.subtrees.iter().for_each(|subtree| above.add(self.hasher.of(&subtree.state)));
        }
        let mut counts = WorkQueue::run(&top.subtrees, threads, |queue| {
            let (mut writer, mut stack) = (writer(), Vec::new());
            while let Some((_, subtree)) = queue.take() {
                stack.resize(subtree.state.len() * radius as usize, 0);
                writer.descend(&subtree.state, subtree.history, subtree.remaining, &mut stack)?;
            }
            writer.finish()
        })?;
        let images = group.len().max(1) as u64;
        counts.iter_mut().for_each(|counts| counts.sequences *= images);
        counts.push(above.finish()?);
        drop(regions);
        pages[0] = counts.iter().map(|counts| counts.sequences).sum();
        pages[1] = counts.iter().map(|counts| counts.states * images).sum();
        Ok(pages)
    }
}

impl BackwardSearch<'_> {
    /// The subtrees one move below `roots`, where one root stands for all its images. That root must have every move,
    /// whichever led to it, except those that lead back to the `classes` of states above.
    fn below_each_class(&self, roots: Vec<Subtree>, classes: &FxHashSet<Vec<Place>>) -> Vec<Subtree> {
        let (group, least_remaining) =
            (self.hasher.group(), roots.iter().map(|root| root.remaining).min().unwrap_or(0));
        let mut children = Vec::new();
        for root in roots
            .into_iter()
            .filter(|root| root.remaining > 0)
            .unique_by(|root| (root.remaining, least_image(&root.state, group)))
        {
            for transition in self.tree.move_pruning.after(MovePruning::START) {
                let state = self.tree.moves[usize::from(transition.move_index)].after(&root.state);
                let Some((state, remaining)) = state.zip(root.remaining.checked_sub(transition.cost.into()))
                else {
                    continue;
                };
                if remaining >= least_remaining
                    || !least_image(&state, group).is_some_and(|class| classes.contains(&class))
                {
                    children.push(Subtree {
                        route: Route::default(),
                        state,
                        history: transition.history,
                        remaining,
                    });
                }
            }
        }
        children
    }
}

/// The image of a state that stands for its class, if there is a group.
fn least_image(state: &[Place], group: &[Automorphism]) -> Option<Vec<Place>> {
    let image = |symmetry: &Automorphism| {
        state.iter().map(|&place| symmetry[usize::from(place)]).sorted_unstable().collect()
    };
    group.iter().map(image).min()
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
