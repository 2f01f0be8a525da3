//! Pattern databases (Culberson and Schaeffer, 1998), which may be additive (Korf and Felner, 2002).
//!
//! A *pattern* is a subset of the model's tokens (pieces or cells). Its database holds, for each arrangement of those
//! tokens, the least cost of bringing them to a goal when all other tokens are ignored.

use itertools::Itertools;

use crate::derived::bitmaps::BitmapFiller;
use crate::derived::heuristic::distances::{BucketSearch, FAR, distance};
use crate::derived::heuristic::projection::{CostPartition, PatternIndex, Projection};
use crate::derived::meter::{Meter, Metered, PendingWork};
use crate::derived::model::{MAX_COST, Model, Place};
use crate::search::memory::Pages;

pub struct PatternDatabase {
    pub index: PatternIndex,
    /// A byte for each index, which [`distance`] decodes.
    pub cells: Pages<u8>,
    /// The greatest distance in the table, [`FAR`] aside.
    pub radius: u32,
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

    pub fn new(index: PatternIndex, cells: Pages<u8>) -> Self {
        let least = cells.iter().fold(u8::MAX - 1, |least, cell| least.min(cell.wrapping_sub(1)));
        Self { index, cells, radius: distance(least + 1) }
    }

    #[inline]
    pub fn bound(&self, state: &[Place]) -> u32 {
        distance(self.cells[self.index.of(state)])
    }

    /// Whether the pattern's tokens can never reach a goal from `state`. [`FAR`] proves that only if the search ended
    /// before the distances outgrew a byte.
    pub fn rules_out(&self, state: &[Place]) -> bool {
        self.bound(state) == FAR && self.radius + MAX_COST < FAR
    }
}
