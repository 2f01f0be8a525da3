//! Chooses how far to widen the perimeter, estimates the work of that, and builds the new filters.
//!
//! The perimeter has a Bloom filter for each radius, which holds the states within that cost of a goal. The size of the
//! next filter is extrapolated from the growth of those that exist.

use std::sync::Arc;

use bytesize::ByteSize;

use super::{BuildContext, HeuristicSet, NextTable, TableCandidate};
use crate::base::limits::Limit;
use crate::base::tuning::{BYTES_PER_WORK, PERIMETER_BITS};
use crate::derived::heuristic::cache::ModelTables;
use crate::derived::heuristic::distances::FAR;
use crate::derived::heuristic::move_pruning::MovePruning;
use crate::derived::heuristic::perimeter::{BackwardSearch, BloomFilter};
use crate::derived::heuristic::perimeter_hash::PerimeterHash;
use crate::derived::heuristic::subtrees::MoveTree;
use crate::derived::meter::Metered;
use crate::derived::model::Move;

/// The inverse moves with their move pruning and hashes, for searching back from the goals.
pub struct InverseMoves {
    moves: Vec<Move>,
    move_pruning: MovePruning,
    hash: PerimeterHash,
}

impl HeuristicSet {
    /// Whether the perimeter's move sequences multiply much faster than its states. That reveals cycles which move
    /// pruning misses.
    pub fn has_met_cycles(&self) -> bool {
        let [.., before, _, last] = &self.tables.perimeter[..] else { return false };
        let growth = |count: fn(&BloomFilter) -> u64| (count(last) as f64 / count(before).max(1) as f64).ln();
        last.sequences() > 3 * last.states() + (1 << 16)
            && growth(BloomFilter::states) < 0.8 * growth(BloomFilter::sequences)
    }

    /// Whether the perimeter holds every state that can reach a goal: it has not grown over a span of radii as long as
    /// the costliest move.
    fn is_perimeter_complete(&self, model_tables: &ModelTables) -> bool {
        matches!(self.latest_filters(model_tables), Some([first, .., last]) if first.sequences() == last.sequences())
    }

    /// The last filters, spanning the cost of the costliest move. `None` until there are that many.
    fn latest_filters(&self, model_tables: &ModelTables) -> Option<&[Arc<BloomFilter>]> {
        let dearest = model_tables.model.moves.iter().map(|step| step.cost as usize).max().unwrap_or(1);
        self.tables.perimeter.rchunks_exact(dearest + 1).next()
    }

    /// About how many states share one entry of a filter.
    fn images(&self) -> f64 {
        self.tables.hash.group().len().max(1) as f64
    }

    /// Extrapolates `count` (of states or of sequences) to the filter of `radius`.
    fn extrapolate(&self, model_tables: &ModelTables, radius: usize, count: fn(&BloomFilter) -> u64) -> f64 {
        let (filters, goals) =
            (&self.tables.perimeter, model_tables.survey.goals.as_ref().map_or(0, Vec::len));
        let (last, growth) = match self.latest_filters(model_tables) {
            Some(latest @ [first, .., last]) => (
                count(last) as f64,
                (count(last) as f64 / count(first).max(1) as f64).powf(1.0 / (latest.len() - 1) as f64),
            ),
            _ => (
                filters.last().map_or(goals as u64, |last| count(last)) as f64,
                model_tables.survey.branching + 1.0,
            ),
        };
        last * growth.powi((radius + 1 - filters.len().max(1)) as i32)
    }

    pub(super) fn perimeter_candidate(
        &self,
        BuildContext { table_cache, model_tables, .. }: BuildContext,
    ) -> Option<TableCandidate> {
        model_tables.survey.goals.as_ref().filter(|_| {
            self.may_widen && !self.has_met_cycles() && !self.is_perimeter_complete(model_tables)
        })?;
        let built = self.tables.perimeter.len();
        // Small filters are built one at a time, to measure the growth. After that, a radius is only useful if it
        // reaches the mean value of the best heuristic.
        let is_small = self.extrapolate(model_tables, built, BloomFilter::sequences) < 2000.0;
        let radius = if is_small { built } else { built.max(self.best_mean() as usize) };
        let build_work =
            |radius| match table_cache.stored(&model_tables.model, &(radius, self.tables.hash.signature())) {
                Some(bytes) => bytes as f64 / BYTES_PER_WORK,
                None => {
                    self.extrapolate(model_tables, radius, BloomFilter::sequences)
                        * self.tables.hash.work() as f64
                        / self.images()
                        + 64.0
                }
            };
        (radius < FAR as usize).then(|| TableCandidate {
            table: NextTable::Perimeter(radius),
            build_work: (built..=radius).map(build_work).sum(),
        })
    }

    /// Builds or loads the filters up to radius `most`, each with the first of [`PERIMETER_BITS`] that fits in memory.
    pub(super) fn widen_perimeter(
        &mut self,
        BuildContext { table_cache, model_tables, meter }: BuildContext,
        most: usize,
    ) -> Metered<()> {
        let (model, goals) = (&model_tables.model, model_tables.survey.goals.as_deref().unwrap_or_default());
        for radius in self.tables.perimeter.len()..=most {
            let states = self.extrapolate(model_tables, radius, BloomFilter::states) / self.images();
            let sizes = PERIMETER_BITS.map(|bits| BloomFilter::words_for(states, bits));
            let fits = |words: &usize| meter.resources.limits.claim(words.saturating_mul(9)).is_ok();
            let words = sizes.into_iter().find(fits).ok_or(Limit::Memory)?;
            if words > 1 << 12 {
                meter.announce(&format!(
                    "all that is within {radius} of the goal ({})",
                    ByteSize(words as u64 * 8)
                ));
            }
            let InverseMoves { moves, move_pruning, hash } = self.inverse.get_or_insert_with(|| {
                let moves = model.inverses();
                InverseMoves {
                    move_pruning: MovePruning::new(model, &moves, self.effort, meter.resources.limits),
                    hash: PerimeterHash::new(model, &moves, self.tables.hash.group()),
                    moves,
                }
            });
            let backward = BackwardSearch { tree: MoveTree { moves, move_pruning }, hasher: hash, goals };
            let build = || backward.fill(radius as u32, words, meter, meter.resources.threads);
            let pages = table_cache.fetch(
                model,
                &(radius, hash.signature()),
                meter,
                BloomFilter::may_have_words,
                build,
            )?;
            self.tables.perimeter.push(Arc::new(BloomFilter(pages)));
        }
        Ok(())
    }
}
