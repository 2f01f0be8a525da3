//! Chooses the next, larger set of pattern databases, estimates the work of building it, and builds it.
//!
//! A pattern is a group of tokens (pieces or cells) plus the hubs: the tokens that every move involves, such as a hole.

use bytesize::ByteSize;
use itertools::Itertools;

use super::{BuildContext, HeuristicSet, NextTable, TableCandidate};
use crate::base::diagnostic::counted;
use crate::base::tuning::{BYTES_PER_WORK, HUBLESS_TABLE_BYTES, MAX_HEURISTICS};
use crate::derived::bitmaps::BitmapFiller;
use crate::derived::heuristic::distances::WORK_PER_STATE;
use crate::derived::heuristic::grouping::Affinity;
use crate::derived::heuristic::lookup::{DerivedHeuristic, HeuristicKind};
use crate::derived::heuristic::pattern_database::PatternDatabase;
use crate::derived::heuristic::projection::{CostPartition, PatternIndex};
use crate::derived::meter::Metered;
use crate::derived::model::Model;

/// The parameters of one set of patterns.
#[derive(Clone, Copy)]
pub struct PatternConfig {
    /// The number of tokens in each pattern, besides the hubs.
    size: usize,
    /// Which grouping of the tokens to use: see [`Affinity::groups`].
    variant: usize,
}

impl PatternConfig {
    pub const FIRST: Self = Self { size: 1, variant: 0 };

    /// The set to build after this one. Additive patterns first get a second grouping of the same size, unless a symmetry
    /// has given them one for nothing. Otherwise the tables grow at least eightfold.
    fn next(self, model: &Model, has_reflection: bool) -> Option<Self> {
        let non_hubs = &model.tokens[model.hubs..];
        if self.size >= non_hubs.len() {
            return None;
        }
        if self.variant == 0
            && self.size > 2
            && !has_reflection
            && cost_partition_for(model) == CostPartition::Additive
        {
            return Some(Self { variant: 1, ..self });
        }
        let bits =
            non_hubs.iter().map(|places| (places.len() as f64).log2()).sum::<f64>() / non_hubs.len() as f64;
        Some(Self { size: (self.size + (3.0 / bits).ceil() as usize).min(non_hubs.len()), variant: 0 })
    }
}

impl HeuristicSet {
    /// The next set of pattern databases, unless the trend of the earlier sets says that it would not beat the best
    /// heuristic or the perimeter.
    pub(super) fn patterns_candidate(
        &self,
        BuildContext { table_cache, model_tables, meter }: BuildContext,
    ) -> Option<TableCandidate> {
        let (PatternConfig { size, variant }, model) = (self.next_patterns?, &model_tables.model);
        let typical = self.best_mean().max(self.tables.perimeter.len() as f64);
        if let [.., before, last] = self.means[..]
            && last + (last - before).max(0.5) < typical
        {
            return None;
        }
        let partition = cost_partition_for(model);
        let groups = Affinity::new(model, partition).groups(model, size, variant).into_iter();
        let groups = groups
            .take(if partition == CostPartition::Additive { usize::MAX } else { MAX_HEURISTICS })
            .pad_using(1, |_| Vec::new());
        let indices = groups.map(|group| PatternIndex::with_hubs(model, group));
        let indices: Vec<_> = indices.collect::<Option<_>>()?;
        let build_work = |index: &PatternIndex| {
            let tokens = index.tokens().collect_vec();
            let each = if table_cache.stored(model, &(&tokens, partition)).is_some() {
                0.0
            } else if BitmapFiller::new(model, index, partition, meter.resources.thresholds).is_some() {
                (BitmapFiller::WORK_PER_STATE + 1) as f64
            } else {
                model_tables.survey.branching + WORK_PER_STATE as f64
            };
            each * model.arrangements(&tokens) + index.size as f64 / BYTES_PER_WORK
        };
        let build_work = indices.iter().map(build_work).sum();
        Some(TableCandidate { table: NextTable::Patterns(indices), build_work })
    }

    pub(super) fn add_patterns(&mut self, context: BuildContext, indices: &[PatternIndex]) -> Metered<()> {
        let (BuildContext { model_tables, meter, .. }, Some(config)) = (context, self.next_patterns) else {
            return Ok(());
        };
        let (model, bytes) = (&model_tables.model, indices.iter().map(|index| index.size).sum::<usize>());
        // While a table is being filled, its queue may take as much memory as the table itself.
        meter.resources.limits.claim(bytes + indices.iter().map(|index| index.size).max().unwrap_or(0))?;
        let partition = cost_partition_for(model);
        let combined = if partition == CostPartition::Additive { "added" } else { "maximised" };
        let (tables, pieces) = (counted(indices.len(), "pattern database"), counted(config.size, "piece"));
        meter.announce(&format!("{tables} of {pieces}, {combined} ({})", ByteSize(bytes as u64)));

        let build = |index: &PatternIndex| {
            let pattern = context.pattern_database(index, partition)?;
            let is_large = partition == CostPartition::Additive && index.size >= HUBLESS_TABLE_BYTES;
            Metered::Ok(if is_large {
                pattern.without_hubs(model, index, meter.resources.limits)?
            } else {
                pattern
            })
        };
        let patterns: Vec<_> = indices.iter().map(build).try_collect()?;
        let sums = if partition == CostPartition::Additive {
            vec![patterns]
        } else {
            patterns.into_iter().map(|it| vec![it]).collect()
        };
        let mut heuristics = sums
            .into_iter()
            .map(|sum| DerivedHeuristic::new(HeuristicKind::Sum(sum), &model_tables.survey.samples))
            .collect_vec();
        if partition == CostPartition::Additive && !model.has_identical_tokens() {
            let symmetries = self.symmetries.iter().flatten().skip(1);
            let images = symmetries
                .filter_map(|symmetry| heuristics[0].through(model, symmetry, &model_tables.survey.samples));
            heuristics.extend(images.take(MAX_HEURISTICS - 1).collect_vec());
        }
        self.next_patterns = config.next(model, heuristics.len() > 1);
        if config.variant == 0 {
            self.means.push(heuristics.iter().map(|heuristic| heuristic.mean).fold(0.0, f64::max));
        }
        meter.resources.log(|| format!("tables: those give a bound of {:.1} on average", heuristics[0].mean));
        heuristics.into_iter().for_each(|heuristic| self.add_heuristic(heuristic));
        Ok(())
    }
}

/// Additive if the model allows that, and otherwise full costs.
pub fn cost_partition_for(model: &Model) -> CostPartition {
    if model.moves_one_token() && model.tokens.len() > model.hubs {
        CostPartition::Additive
    } else {
        CostPartition::FullCost
    }
}

impl BuildContext<'_> {
    /// Loads a pattern database from the store, or builds it.
    pub fn pattern_database(
        self,
        index: &PatternIndex,
        partition: CostPartition,
    ) -> Metered<PatternDatabase> {
        let (model, meter) = (&self.model_tables.model, self.meter);
        let build = || PatternDatabase::fill(model, index, partition, meter, meter.resources.threads);
        let table = (index.tokens().collect_vec(), partition);
        Ok(PatternDatabase::new(
            model,
            index,
            self.table_cache.fetch(model, &table, meter, |len| len == index.size, build)?,
        ))
    }
}
