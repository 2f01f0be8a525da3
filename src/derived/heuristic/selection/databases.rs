//! Chooses the next, larger set of pattern databases, estimates the work of building it, and builds it.
//!
//! A pattern is a group of tokens (pieces or cells) plus the hubs: the tokens that every move involves, such as a hole.

use bytesize::ByteSize;
use itertools::Itertools;

use super::{BuildContext, HeuristicSet, Offer, Purchase};
use crate::base::diagnostic::counted;
use crate::base::tuning::{BYTES_PER_WORK, MAX_HEURISTICS};
use crate::derived::bitmaps::Filler;
use crate::derived::heuristic::distances::WORK_PER_STATE;
use crate::derived::heuristic::grouping::Affinity;
use crate::derived::heuristic::lookup::{Bound, Source};
use crate::derived::heuristic::pattern_database::Pattern;
use crate::derived::heuristic::projection::{CostPartition, Index};
use crate::derived::meter::Metered;
use crate::derived::model::Model;

/// The parameters of one set of patterns.
#[derive(Clone, Copy)]
pub struct Grade {
    /// The number of tokens in each pattern, besides the hubs.
    size: usize,
    /// Which grouping of the tokens to use: see [`Affinity::groups`].
    variant: usize,
}

impl Grade {
    pub const FIRST: Self = Self { size: 1, variant: 0 };

    /// The set to build after this one. Additive patterns first get a second grouping of the same size, which helps as
    /// the reflected lookup does in the 15-puzzle. Otherwise the tables grow at least eightfold.
    fn next(self, model: &Model) -> Option<Self> {
        let loose = &model.tokens[model.hubs..];
        if self.size >= loose.len() {
            return None;
        }
        if self.variant == 0 && self.size > 2 && cost_partition_for(model) == CostPartition::ByToken {
            return Some(Self { variant: 1, ..self });
        }
        let bits = loose.iter().map(|places| (places.len() as f64).log2()).sum::<f64>() / loose.len() as f64;
        Some(Self { size: (self.size + (3.0 / bits).ceil() as usize).min(loose.len()), variant: 0 })
    }
}

impl HeuristicSet {
    /// The next set of pattern databases, unless the trend of the earlier sets says that it would not beat the best
    /// heuristic or the perimeter.
    pub(super) fn offer_patterns(
        &self,
        BuildContext { table_cache, model_tables, meter }: BuildContext,
    ) -> Option<Offer> {
        let (Grade { size, variant }, model) = (self.next_patterns?, &model_tables.model);
        let typical = self.best_mean().max(self.tables.perimeter.len() as f64);
        if let [.., before, last] = self.means[..]
            && last + (last - before).max(0.5) < typical
        {
            return None;
        }
        let charge = cost_partition_for(model);
        let groups = Affinity::new(model, charge).groups(model, size, variant).into_iter();
        let groups = groups
            .take(if charge == CostPartition::ByToken { usize::MAX } else { MAX_HEURISTICS })
            .pad_using(1, |_| Vec::new());
        let indices = groups.map(|group| Index::new(model, &(0..model.hubs).chain(group).collect_vec()));
        let indices: Vec<_> = indices.collect::<Option<_>>()?;
        let price = |index: &Index| {
            let tokens = index.tokens().collect_vec();
            let each = if table_cache.stored(model, &(&tokens, charge)).is_some() {
                0.0
            } else if Filler::new(model, index, charge, meter.resources.thresholds).is_some() {
                (Filler::WORK_PER_STATE + 1) as f64
            } else {
                model_tables.survey.branching + WORK_PER_STATE as f64
            };
            each * model.arrangements(&tokens) + index.size as f64 / BYTES_PER_WORK
        };
        let price = indices.iter().map(price).sum();
        Some(Offer { purchase: Purchase::Patterns(indices), price })
    }

    pub(super) fn add_patterns(&mut self, context: BuildContext, indices: &[Index]) -> Metered<()> {
        let (BuildContext { model_tables, meter, .. }, Some(grade)) = (context, self.next_patterns) else {
            return Ok(());
        };
        let (model, bytes) = (&model_tables.model, indices.iter().map(|index| index.size).sum::<usize>());
        // The queue of a table that is being filled may take as much again as the table.
        meter.resources.limits.claim(bytes + indices.iter().map(|index| index.size).max().unwrap_or(0))?;
        let charge = cost_partition_for(model);
        let combined = if charge == CostPartition::ByToken { "added" } else { "maximised" };
        let (tables, pieces) = (counted(indices.len(), "pattern database"), counted(grade.size, "piece"));
        meter.announce(&format!("{tables} of {pieces}, {combined} ({})", ByteSize(bytes as u64)));

        let patterns: Vec<_> = indices.iter().map(|index| context.pattern(index, charge)).try_collect()?;
        let sums = if charge == CostPartition::ByToken {
            vec![patterns]
        } else {
            patterns.into_iter().map(|it| vec![it]).collect()
        };
        let bounds = sums
            .into_iter()
            .map(|sum| Bound::new(Source::Sum(sum), &model_tables.survey.samples))
            .collect_vec();
        if grade.variant == 0 {
            self.means.push(bounds.iter().map(|bound| bound.mean).fold(0.0, f64::max));
        }
        bounds.into_iter().for_each(|bound| self.add_bound(bound));
        self.next_patterns = grade.next(model);
        Ok(())
    }
}

/// Additive if the model allows that, and otherwise full costs.
pub fn cost_partition_for(model: &Model) -> CostPartition {
    if model.moves_one_token() && model.tokens.len() > model.hubs {
        CostPartition::ByToken
    } else {
        CostPartition::Always
    }
}

impl BuildContext<'_> {
    /// Loads a pattern database from the store, or builds it.
    pub fn pattern(self, index: &Index, charge: CostPartition) -> Metered<Pattern> {
        let (model, meter) = (&self.model_tables.model, self.meter);
        let build = || Pattern::fill(model, index, charge, meter, meter.resources.threads);
        let table = (index.tokens().collect_vec(), charge);
        Ok(Pattern::new(
            index.clone(),
            self.table_cache.fetch(model, &table, meter, |len| len == index.size, build)?,
        ))
    }
}
