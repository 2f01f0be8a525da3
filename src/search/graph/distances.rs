//! Distances from a set of states in an explicit graph, by breadth-first search.
//!
//! A layer can be found top-down, from the edges of the previous layer, or bottom-up, from the edges of every unreached
//! state. The arguments of `is_allowed` are an edge's reached end, its other end and its cost.

use fixedbitset::FixedBitSet;

use super::{Edges, NONE, POLL_EVERY};
use crate::base::limits::{Limit, Limits};
use crate::search::in_parallel;
use crate::search::memory::{Pages, prefetch};

/// How many states ahead of the current one to prefetch edges for.
const PREFETCH_DISTANCE: usize = 8;

pub struct DistanceSearch<'l> {
    limits: &'l Limits,
    /// The distance of each state, or [`NONE`] if the state has not been reached.
    pub distances: Pages<u32>,
    /// Whether each state has a distance. Unlike `distances`, this set is small enough to stay in the cache.
    reached: FixedBitSet,
    /// The states at `depth`.
    layer: Vec<u32>,
    depth: u32,
}

impl<'l> DistanceSearch<'l> {
    pub fn new(states: usize, sources: impl Iterator<Item = u32>, limits: &'l Limits) -> Result<Self, Limit> {
        let (mut distances, reached) = (Pages::new(states, limits)?, FixedBitSet::with_capacity(states));
        distances.fill(NONE);
        let mut search = Self { limits, distances, reached, layer: sources.collect(), depth: 0 };
        search.record_layer();
        Ok(search)
    }

    fn record_layer(&mut self) {
        let distances = &mut self.distances[..];
        for &state in &self.layer {
            self.reached.insert(state as usize);
            distances[state as usize] = self.depth;
        }
    }

    pub fn is_finished(&self) -> bool {
        self.layer.is_empty()
    }

    /// Runs the search to its end, top-down along `edges`.
    pub fn run_top_down(
        &mut self,
        edges: &Edges,
        is_allowed: impl Fn(u32, u32, i64) -> bool,
    ) -> Result<(), Limit> {
        let (mut last, mut passed) = (Vec::new(), 0);
        while !self.is_finished() {
            std::mem::swap(&mut last, &mut self.layer);
            for (position, &state) in last.iter().enumerate() {
                if let Some(&[soon, .., later]) =
                    last.get(position + PREFETCH_DISTANCE..position + 3 * PREFETCH_DISTANCE)
                {
                    prefetch(&edges.bounds, later as usize);
                    prefetch(&edges.targets, edges.bounds[soon as usize]);
                }
                for (other, cost) in edges.of(state) {
                    if !self.reached.contains(other as usize) && is_allowed(state, other, cost) {
                        self.reached.insert(other as usize);
                        self.layer.push(other);
                    }
                }
                passed += 1;
                if passed % POLL_EVERY == 0 {
                    self.limits.poll()?;
                }
            }
            last.clear();
            self.depth += 1;
            self.record_layer();
        }
        Ok(())
    }

    /// Finds one layer bottom-up, against the direction of `edges`, by scanning the edges of every unreached state.
    /// Each thread takes `share` states.
    pub fn step_bottom_up(
        &mut self,
        edges: &Edges,
        share: usize,
        is_allowed: impl Fn(u32, u32, i64) -> bool + Sync,
    ) -> Result<(), Limit> {
        let (reached, states) = (&self.reached, self.reached.len());
        let leads_in = |&state: &u32| {
            !reached.contains(state as usize)
                && edges
                    .of(state)
                    .any(|(to, cost)| reached.contains(to as usize) && is_allowed(to, state, cost))
        };
        let shares = (0..states).step_by(share).map(|first| first as u32..states.min(first + share) as u32);
        self.layer = in_parallel(shares, |share| Vec::from_iter(share.filter(leads_in))).concat();
        self.depth += 1;
        self.record_layer();
        self.limits.poll()
    }
}
