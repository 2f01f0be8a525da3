//! How searches read the derived heuristics: one interface over pattern databases and the gap heuristic.

use std::sync::Arc;

use crate::derived::heuristic::distances::distance;
use crate::derived::heuristic::gaps::GapHeuristic;
use crate::derived::heuristic::move_pruning::MovePruning;
use crate::derived::heuristic::pattern_database::PatternDatabase;
use crate::derived::heuristic::perimeter::BloomFilter;
use crate::derived::heuristic::perimeter_hash::PerimeterHash;
use crate::derived::model::Place;
use crate::derived::model::{Automorphism, Model};
use crate::search::memory::prefetch;

pub enum HeuristicKind {
    /// The sum of additive pattern databases, or a single pattern database.
    Sum(Vec<PatternDatabase>),
    GapHeuristic(GapHeuristic),
}

/// A lower bound on the cost from a state to a goal, with statistics that say when it is worth evaluating.
pub struct DerivedHeuristic {
    pub kind: HeuristicKind,
    /// The mean value over the sampled states, dead ends excluded.
    pub mean: f64,
    /// The highest value short of a dead end. IDA* skips the heuristic for nodes with this much cost remaining. It is
    /// `u32::MAX` if a sample was a dead end, because dead ends are worth detecting at any depth.
    pub max_value: u32,
}

/// Buffers that [`DerivedHeuristic::evaluate_batch`] reuses between calls.
#[derive(Default)]
pub struct LookupScratch {
    indices: Vec<usize>,
    at: Vec<Place>,
}

impl DerivedHeuristic {
    pub fn new(kind: HeuristicKind, samples: &[Vec<Place>]) -> Self {
        let max_value = match &kind {
            HeuristicKind::Sum(patterns) => patterns.iter().map(|pattern| pattern.radius).sum(),
            HeuristicKind::GapHeuristic(gaps) => gaps.max_value(),
        };
        let heuristic = Self { kind, mean: 0.0, max_value };
        // Dead ends are left out, because their huge values would swamp the mean.
        let values: Vec<_> = samples
            .iter()
            .map(|state| heuristic.evaluate(state))
            .filter(|&value| value <= max_value)
            .collect();
        let mean = values.iter().sum::<u32>() as f64 / values.len().max(1) as f64;
        Self { mean, max_value: if values.len() < samples.len() { u32::MAX } else { max_value }, ..heuristic }
    }

    /// The heuristic that looks up a state's image under a symmetry, unless that agrees with this one on all the samples.
    pub fn through(&self, model: &Model, symmetry: &Automorphism, samples: &[Vec<Place>]) -> Option<Self> {
        let HeuristicKind::Sum(patterns) = &self.kind else { return None };
        let images = Self::new(
            HeuristicKind::Sum(patterns.iter().map(|pattern| pattern.through(model, symmetry)).collect()),
            samples,
        );
        samples.iter().any(|state| images.evaluate(state) != self.evaluate(state)).then_some(images)
    }

    pub fn evaluate(&self, state: &[Place]) -> u32 {
        match &self.kind {
            HeuristicKind::Sum(patterns) => patterns.iter().map(|pattern| pattern.bound(state)).sum(),
            HeuristicKind::GapHeuristic(gaps) => gaps.bound(state, &mut Vec::new()),
        }
    }

    /// Overwrites `out` with the value of each state. All table entries are prefetched before any is read, so that the
    /// cache misses overlap.
    #[inline]
    pub fn evaluate_batch<'s>(
        &self,
        states: impl ExactSizeIterator<Item = &'s [Place]> + Clone,
        scratch: &mut LookupScratch,
        out: &mut Vec<u32>,
    ) {
        out.clear();
        match &self.kind {
            HeuristicKind::Sum(patterns) => {
                let count = states.len();
                scratch.indices.clear();
                for pattern in patterns {
                    let (first, cells) = (scratch.indices.len(), &pattern.cells[..]);
                    scratch.indices.extend(states.clone().map(|state| pattern.index_of(state)));
                    scratch.indices[first..].iter().for_each(|&at| prefetch(cells, at));
                }
                out.resize(count, 0);
                for (pattern, indices) in patterns.iter().zip(scratch.indices.chunks(count.max(1))) {
                    let cells = &pattern.cells[..];
                    out.iter_mut().zip(indices).for_each(|(sum, &at)| *sum += distance(cells[at]));
                }
            }
            HeuristicKind::GapHeuristic(gaps) => {
                out.extend(states.map(|state| gaps.bound(state, &mut scratch.at)))
            }
        }
    }

    /// The greatest of its terms. Each is a lower bound, even where their sum is only a guide.
    pub fn greatest_term(&self, state: &[Place]) -> u32 {
        match &self.kind {
            HeuristicKind::Sum(patterns) => {
                patterns.iter().map(|pattern| pattern.bound(state)).max().unwrap_or(0)
            }
            HeuristicKind::GapHeuristic(_) => self.evaluate(state),
        }
    }

    /// The units of work that one evaluation takes.
    pub fn work(&self) -> usize {
        match &self.kind {
            HeuristicKind::Sum(patterns) => patterns.len().div_ceil(2),
            HeuristicKind::GapHeuristic(_) => 2,
        }
    }

    /// Whether the heuristic proves that no goal is reachable from `state`.
    pub fn rules_out(&self, state: &[Place]) -> bool {
        matches!(&self.kind, HeuristicKind::Sum(patterns) if patterns.iter().any(|pattern| pattern.rules_out(state)))
    }
}

/// A snapshot of the tables that have been built, which a search can read without holding a lock.
#[derive(Clone)]
pub struct SearchTables {
    /// Sorted by mean value, highest first. A search uses their maximum.
    pub heuristics: Vec<Arc<DerivedHeuristic>>,
    /// Filter `d` holds every state within cost `d` of a goal.
    pub perimeter: Vec<Arc<BloomFilter>>,
    /// The hash that those filters go by.
    pub hash: Arc<PerimeterHash>,
    pub move_pruning: Arc<MovePruning>,
}

impl SearchTables {
    /// The best bound that these tables know. It takes longer than [`Self::bound`].
    pub fn bound_with_perimeter(&self, state: &[Place]) -> u32 {
        let hash = self.hash.of(state);
        let missing = self.perimeter.iter().rposition(|filter| !filter.may_have(hash));
        self.bound(state).max(missing.map_or(0, |radius| radius as u32 + 1))
    }

    /// The maximum of the heuristics. The perimeter is not consulted.
    pub fn bound(&self, state: &[Place]) -> u32 {
        self.heuristics.iter().map(|heuristic| heuristic.evaluate(state)).max().unwrap_or(0)
    }
}
