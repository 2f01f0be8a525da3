//! The edges of a graph in compressed sparse row form: one adjacency list for each state, laid end to end.

use std::ops::Range;

use super::{NONE, POLL_EVERY};
use crate::base::limits::{Limit, Limits};
use crate::search::memory::{Pages, prefetch};

/// The unit of prefetching distance, in edges. A load that yields another address is prefetched twice as far ahead.
const PREFETCH_DISTANCE: usize = 16;

#[derive(Default)]
pub struct Edges {
    /// Where each state's list begins, and then where the last one ends.
    pub(super) bounds: Pages<usize>,
    /// The target of each edge, or [`NONE`] for a move that changes nothing or leaves the graph.
    pub(super) targets: Pages<u32>,
    /// The cost of each edge. Empty if every move costs `unit_cost`.
    pub(super) costs: Pages<i64>,
    pub(super) unit_cost: i64,
}

impl Edges {
    /// Allocates lists that are yet to be filled. On entry, `bounds` holds a 0 and then the length of each list.
    pub(super) fn sized(mut bounds: Pages<usize>, has_costs: bool, limits: &Limits) -> Result<Self, Limit> {
        let mut total = 0;
        for bound in bounds.iter_mut() {
            total += *bound;
            *bound = total;
        }
        // Pages count as used only once they are written to, so the memory for targets and costs is claimed together.
        let costs = if has_costs { total } else { 0 };
        limits.claim(total * size_of::<u32>() + costs * size_of::<i64>())?;
        Ok(Self {
            bounds,
            targets: Pages::new(total, limits)?,
            costs: Pages::new(costs, limits)?,
            unit_cost: 1,
        })
    }

    fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    #[inline]
    pub fn range(&self, state: u32) -> Range<usize> {
        self.bounds[state as usize]..self.bounds[state as usize + 1]
    }

    /// The other end and the cost of each of a state's moves.
    #[inline(always)]
    pub fn of(&self, state: u32) -> impl Iterator<Item = (u32, i64)> + Clone {
        let (range, costs, unit_cost) = (self.range(state), &self.costs[..], self.unit_cost);
        let moves = self.targets[range.clone()].iter().zip(range);
        moves
            .map(move |(&target, edge)| (target, *costs.get(edge).unwrap_or(&unit_cost)))
            .filter(|&(target, _)| target != NONE)
    }

    /// The transposed graph, built by counting sort. Each list is in order of state number.
    pub(super) fn reversed(&self, limits: &Limits) -> Result<Self, Limit> {
        let targets = &self.targets[..];
        let ahead = |edge: usize| targets.get(edge).map_or(0, |&target| target as usize);
        let mut lengths = Pages::new(self.len() + 1, limits)?;
        let counts = &mut lengths[1..];
        for (edge, &target) in targets.iter().enumerate().filter(|(_, target)| **target != NONE) {
            prefetch(counts, ahead(edge + 2 * PREFETCH_DISTANCE));
            counts[target as usize] += 1;
        }
        let mut reversed = Self::sized(lengths, !self.costs.is_empty(), limits)?;

        // Each list's start serves as its write cursor, and so ends up as the next list's start. The rotation below
        // undoes that.
        let (next, sources, costs) = (&mut *reversed.bounds, &mut *reversed.targets, &mut *reversed.costs);
        for source in 0..self.len() {
            if source % POLL_EVERY == 0 {
                limits.poll()?;
            }
            for edge in self.range(source as u32).filter(|&edge| targets[edge] != NONE) {
                prefetch(next, ahead(edge + 4 * PREFETCH_DISTANCE));
                prefetch(sources, *next.get(ahead(edge + 2 * PREFETCH_DISTANCE)).unwrap_or(&0));
                let position = &mut next[targets[edge] as usize];
                sources[*position] = source as u32;
                if let Some(cost) = costs.get_mut(*position) {
                    *cost = self.costs[edge];
                }
                *position += 1;
            }
        }
        next.rotate_right(1);
        next[0] = 0;
        Ok(Self { unit_cost: self.unit_cost, ..reversed })
    }
}
