//! Pattern databases (Culberson and Schaeffer, 1998), which may be additive (Korf and Felner, 2002).
//!
//! A *pattern* is a subset of the model's tokens (pieces or cells). Its database holds, for each arrangement of those
//! tokens, the least cost of bringing them to a goal when all other tokens are ignored.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;

use crate::base::limits::{Limit, Limits};
use crate::derived::bitmaps::BitmapFiller;
use crate::derived::heuristic::distances::{BucketSearch, FAR, distance};
use crate::derived::heuristic::projection::{CostPartition, PatternIndex, Projection};
use crate::derived::meter::{Meter, Metered, PendingWork};
use crate::derived::model::{Automorphism, MAX_COST, Model, Place};
use crate::search::memory::Pages;

pub struct PatternDatabase {
    /// The tokens whose places make up an index, each with what it adds to the index at each of its places.
    digits: Vec<Digit>,
    /// A byte for each index, which [`distance`] decodes.
    pub cells: Arc<Pages<u8>>,
    /// The greatest distance in the table, [`FAR`] aside.
    pub radius: u32,
}

/// One token's part in an index.
struct Digit {
    token: usize,
    /// The weights are indexed by the model's places, so that a lookup needs no subtraction.
    weights: Box<[usize]>,
}

impl PatternDatabase {
    /// Computes the table by searching back from the goals: on bitmaps if the pattern suits them, or else by Dijkstra.
    pub fn fill(
        model: &Model,
        index: &PatternIndex,
        partition: CostPartition,
        meter: &Meter,
        threads: usize,
    ) -> Metered<Pages<u8>> {
        let mut cells = Pages::new(index.size, meter.resources.limits)?;
        if let Some(filler) = BitmapFiller::new(model, index, partition, meter.resources.thresholds)
            && filler.fill(&mut cells, meter)?
        {
            return Ok(cells);
        }
        let mut search =
            BucketSearch::new(Projection::new(model, &model.inverses(), index, partition), cells);
        let mut pending_work = PendingWork::new(meter);
        model.each_goal_of(&index.tokens().collect_vec(), |places| {
            search.add_source(search.projection.key(places.iter().copied()));
            pending_work.add(0, 1)
        })?;
        while !search.is_over() {
            search.advance(meter, threads)?;
        }
        Ok(search.cells)
    }

    pub fn new(model: &Model, index: &PatternIndex, cells: Pages<u8>) -> Self {
        let least = cells.iter().fold(u8::MAX - 1, |least, cell| least.min(cell.wrapping_sub(1)));
        let digit = |(token, stride): (usize, usize)| {
            let places = &model.tokens[token];
            Digit {
                token,
                weights: (0..places.end)
                    .map(|place| usize::from(place.saturating_sub(places.start)) * stride)
                    .collect(),
            }
        };
        Self {
            digits: index.strides().map(digit).collect(),
            cells: cells.into(),
            radius: distance(least + 1),
        }
    }

    /// This table without its hubs, which must be its first tokens. Each entry is the least for any place of theirs.
    /// Dropping the hubs weakens the bound a little, but the table is many times smaller, and so is much faster to read.
    pub fn without_hubs(self, model: &Model, index: &PatternIndex, limits: &Limits) -> Result<Self, Limit> {
        let Some(rest) = PatternIndex::new(model, &index.tokens().skip(model.hubs).collect_vec()) else {
            return Ok(self);
        };
        let mut cells = Pages::new(rest.size, limits)?;
        for (cell, entries) in cells.iter_mut().zip(self.cells.chunks(index.size / rest.size)) {
            *cell = entries.iter().copied().max().unwrap_or(0);
        }
        Ok(Self::new(model, &rest, cells))
    }

    /// This table, read for a state's image under a symmetry. No two tokens of the model may be identical.
    pub fn through(&self, model: &Model, symmetry: &Automorphism) -> Self {
        let digit = |Digit { token, weights }: &Digit| {
            let is_source =
                |places: &Range<Place>| model.tokens[*token].contains(&symmetry[usize::from(places.start)]);
            let source = model.tokens.iter().position(is_source).expect("a symmetry permutes the tokens");
            let weights = symmetry.iter().map(|&image| weights.get(usize::from(image)).copied().unwrap_or(0));
            Digit { token: source, weights: weights.collect() }
        };
        Self {
            digits: self.digits.iter().map(digit).collect(),
            cells: self.cells.clone(),
            radius: self.radius,
        }
    }

    #[inline]
    pub fn index_of(&self, state: &[Place]) -> usize {
        self.digits.iter().map(|digit| digit.weights[usize::from(state[digit.token])]).sum()
    }

    #[inline]
    pub fn bound(&self, state: &[Place]) -> u32 {
        distance(self.cells[self.index_of(state)])
    }

    /// Whether the pattern's tokens can never reach a goal from `state`. [`FAR`] proves that only if the search ended
    /// before the distances outgrew a byte.
    pub fn rules_out(&self, state: &[Place]) -> bool {
        self.bound(state) == FAR && self.radius + MAX_COST < FAR
    }
}
