//! Lower bounds on the cost that remains, whatever they come from.

use std::sync::Arc;

use crate::derived::heuristic::distances::distance;
use crate::derived::heuristic::gaps::GapHeuristic;
use crate::derived::heuristic::move_pruning::MovePruning;
use crate::derived::heuristic::pattern_database::Pattern;
use crate::derived::heuristic::perimeter::BloomFilter;
use crate::derived::model::Place;
use crate::search::memory::prefetch;

pub enum Source {
    /// Patterns that share the cost of each move between them, or just one.
    Sum(Vec<Pattern>),
    GapHeuristic(GapHeuristic),
}

pub struct Bound {
    pub source: Source,
    /// Over a sample of states.
    pub mean: f64,
    /// It cuts off next to nothing that has this much left to spend.
    pub most: u32,
}

/// Room for a bound to work in.
#[derive(Default)]
pub struct Scratch {
    indices: Vec<usize>,
    at: Vec<Place>,
}

impl Bound {
    pub fn new(source: Source, samples: &[Vec<Place>]) -> Self {
        let most = match &source {
            Source::Sum(patterns) => patterns.iter().map(|pattern| pattern.radius).sum(),
            Source::GapHeuristic(links) => links.most(),
        };
        let bound = Self { source, mean: 0.0, most };
        // A dead end would swamp the mean.
        let values: Vec<_> =
            samples.iter().map(|state| bound.of(state)).filter(|&value| value <= most).collect();
        let mean = values.iter().sum::<u32>() as f64 / values.len().max(1) as f64;
        Self { mean, most: if values.len() < samples.len() { u32::MAX } else { most }, ..bound }
    }

    pub fn of(&self, state: &[Place]) -> u32 {
        match &self.source {
            Source::Sum(patterns) => patterns.iter().map(|pattern| pattern.bound(state)).sum(),
            Source::GapHeuristic(links) => links.bound(state, &mut Vec::new()),
        }
    }

    /// Replaces `out` by the bound for each state. All its reads of large tables are asked for before any is made.
    #[inline]
    pub fn of_all<'s>(
        &self,
        states: impl ExactSizeIterator<Item = &'s [Place]> + Clone,
        scratch: &mut Scratch,
        out: &mut Vec<u32>,
    ) {
        out.clear();
        match &self.source {
            Source::Sum(patterns) => {
                let count = states.len();
                scratch.indices.clear();
                for Pattern { index, cells, .. } in patterns {
                    let (first, cells) = (scratch.indices.len(), &cells[..]);
                    scratch.indices.extend(states.clone().map(|state| index.of(state)));
                    scratch.indices[first..].iter().for_each(|&at| prefetch(cells, at));
                }
                out.resize(count, 0);
                for (pattern, indices) in patterns.iter().zip(scratch.indices.chunks(count.max(1))) {
                    let cells = &pattern.cells[..];
                    out.iter_mut().zip(indices).for_each(|(sum, &at)| *sum += distance(cells[at]));
                }
            }
            Source::GapHeuristic(links) => {
                out.extend(states.map(|state| links.bound(state, &mut scratch.at)))
            }
        }
    }

    /// The work of one look at it.
    pub fn work(&self) -> usize {
        match &self.source {
            Source::Sum(patterns) => patterns.len().div_ceil(3),
            Source::GapHeuristic(_) => 2,
        }
    }

    pub fn rules_out(&self, state: &[Place]) -> bool {
        matches!(&self.source, Source::Sum(patterns) if patterns.iter().any(|pattern| pattern.rules_out(state)))
    }
}

/// What a search has to go by, at one moment.
#[derive(Clone)]
pub struct Tables {
    /// The strongest first. The greatest of them counts.
    pub bounds: Vec<Arc<Bound>>,
    /// A filter for each distance from 0.
    pub perimeter: Vec<Arc<BloomFilter>>,
    pub sequences: Arc<MovePruning>,
}

impl Tables {
    /// The greatest of the bounds, the perimeter aside.
    pub fn bound(&self, state: &[Place]) -> u32 {
        self.bounds.iter().map(|bound| bound.of(state)).max().unwrap_or(0)
    }
}
