//! Fills a pattern database by breadth-first search on bitmaps, back from the goals.
//!
//! The search moves many states at once, so the only work done for each single state is to write its distance.

use std::sync::atomic::Ordering::Relaxed;

use itertools::Itertools;

use super::bfs::{BitmapBfs, LayerPart};
use super::block_graph::BlockGraph;
use super::split::Split;
use super::{LANE, ROW};
use crate::derived::heuristic::distances::FAR;
use crate::derived::heuristic::projection::{CostPartition, PatternIndex};
use crate::derived::meter::{Meter, Metered};
use crate::derived::model::Model;
use crate::search::Thresholds;
use crate::search::memory::Pages;

/// The most goal arrangements of the pattern's tokens that are listed. Patterns with more do not use bitmaps.
const MAX_GOALS: usize = 1 << 12;

pub struct BitmapFiller<'a> {
    model: &'a Model,
    index: &'a PatternIndex,
    split: Split,
}

impl<'a> BitmapFiller<'a> {
    /// The work of writing one distance. The search itself adds little to that.
    pub const WORK_PER_STATE: u64 = 2;

    /// `None` unless every move costs 1, no two of the pattern's tokens (pieces or cells) are identical, and the blocks
    /// of the bitmaps are large enough to be worthwhile.
    pub fn new(
        model: &'a Model,
        index: &'a PatternIndex,
        partition: CostPartition,
        thresholds: &Thresholds,
    ) -> Option<Self> {
        let tokens = index.tokens().sorted().collect_vec();
        let has_free_moves = partition == CostPartition::Additive && model.hubs > 0;
        let is_level = !has_free_moves && model.moves.iter().all(|step| step.cost == 1);
        if !is_level || !tokens.iter().map(|&token| &model.tokens[token]).all_unique() {
            return None;
        }
        let split = Split::new(model, &tokens, thresholds);
        (split.sizes[LANE] * split.sizes[ROW] >= thresholds.least_block).then_some(Self {
            model,
            index,
            split,
        })
    }

    /// Writes the same `cells` as the bucket search in [`distances`](crate::derived::heuristic::distances) would.
    /// Returns false, with `cells` untouched, if bitmaps turn out not to suit the pattern or the memory.
    pub fn fill(self, cells: &mut Pages<u8>, meter: &Meter) -> Metered<bool> {
        let (Self { model, index, split }, mut goals) = (self, Vec::new());
        let listed = model.each_goal_of(&index.tokens().collect_vec(), |places| {
            goals.push(places.to_vec());
            if goals.len() > MAX_GOALS { Err(()) } else { Ok(()) }
        });
        if listed.is_err() || goals.is_empty() {
            return Ok(false);
        }
        let Some(graph) = BlockGraph::new(split, &model.inverses(), &goals, meter)? else { return Ok(false) };
        let Ok(mut bfs) = BitmapBfs::new(&graph, &goals, meter) else { return Ok(false) };

        let (weights, cells) = (index.weights(model), cells.atomic_bytes());
        let write = |part: LayerPart, depth: u32| {
            graph.each_sum(part, &weights, |cell| cells[cell].store((FAR - depth) as u8, Relaxed));
        };
        bfs.layer().for_each(|part| write(part, 0));
        for depth in 1..FAR {
            match bfs.advance(meter, |part| write(part, depth))? {
                0 => break,
                states => meter.charge(0, states * Self::WORK_PER_STATE)?,
            }
        }
        Ok(true)
    }
}
