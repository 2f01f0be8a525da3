//! The moves of a graph, as one list for each state, laid end to end.

use std::ops::Range;

use super::{NONE, POLL_EVERY};
use crate::base::limits::{Limit, Limits};
use crate::search::memory::{Pages, prefetch};

/// How many items ahead of its use their memory is asked for. An address that is itself loaded goes twice as far.
const AHEAD: usize = 16;

#[derive(Default)]
pub struct Edges {
    /// Where each state's list begins, and then where the last one ends.
    pub(super) bounds: Pages<usize>,
    /// A move that changes nothing or leaves the graph has [`NONE`].
    pub(super) targets: Pages<u32>,
    /// Beside `targets`, unless every move has the `unit_cost`.
    pub(super) costs: Pages<i64>,
    pub(super) unit_cost: i64,
}

impl Edges {
    /// Lists that are yet to be filled. `bounds` comes as a 0 and then the length of each.
    pub(super) fn sized(mut bounds: Pages<usize>, has_costs: bool, limits: &Limits) -> Result<Self, Limit> {
        let mut total = 0;
        for bound in bounds.iter_mut() {
            total += *bound;
            *bound = total;
        }
        // Pages count as used only once they are written to, so the two are claimed together.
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

    /// The same moves turned round, each list in order of number.
    pub(super) fn reversed(&self, limits: &Limits) -> Result<Self, Limit> {
        let targets = &self.targets[..];
        let ahead = |edge: usize| targets.get(edge).map_or(0, |&target| target as usize);
        let mut lengths = Pages::new(self.len() + 1, limits)?;
        let counts = &mut lengths[1..];
        for (edge, &target) in targets.iter().enumerate().filter(|(_, target)| **target != NONE) {
            prefetch(counts, ahead(edge + 2 * AHEAD));
            counts[target as usize] += 1;
        }
        let mut reversed = Self::sized(lengths, !self.costs.is_empty(), limits)?;

        // Each list's beginning moves on as it is filled, and so ends up as the next one's.
        let (next, sources, costs) = (&mut *reversed.bounds, &mut *reversed.targets, &mut *reversed.costs);
        for source in 0..self.len() {
            if source % POLL_EVERY == 0 {
                limits.poll()?;
            }
            for edge in self.range(source as u32).filter(|&edge| targets[edge] != NONE) {
                prefetch(next, ahead(edge + 4 * AHEAD));
                prefetch(sources, *next.get(ahead(edge + 2 * AHEAD)).unwrap_or(&0));
                let place = &mut next[targets[edge] as usize];
                sources[*place] = source as u32;
                if let Some(cost) = costs.get_mut(*place) {
                    *cost = self.costs[edge];
                }
                *place += 1;
            }
        }
        next.rotate_right(1);
        next[0] = 0;
        Ok(Self { unit_cost: self.unit_cost, ..reversed })
    }
}
