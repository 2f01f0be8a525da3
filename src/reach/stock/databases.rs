//! Ever larger pattern databases: which come next, what they cost, and their building.

use bytesize::ByteSize;
use itertools::Itertools;

use super::{Offer, Purchase, Stock, Workshop};
use crate::diagnostic::counted;
use crate::reach::affinity::Affinity;
use crate::reach::bounds::{Bound, Source};
use crate::reach::flood::WORK_PER_STATE;
use crate::reach::lanes::Filler;
use crate::reach::meter::Metered;
use crate::reach::model::Model;
use crate::reach::patterns::Pattern;
use crate::reach::projection::{Charge, Index};
use crate::tuning::{BYTES_PER_WORK, MAX_HEURISTICS};

/// One set of patterns.
#[derive(Clone, Copy)]
pub struct Grade {
    /// The tokens in each, besides the hubs.
    size: usize,
    /// Which way of grouping them.
    variant: usize,
}

impl Grade {
    pub const FIRST: Self = Self { size: 1, variant: 0 };

    /// A second grouping of patterns that add, which does what a mirror image does for the 15-puzzle. Else patterns
    /// that are at least eight times as large.
    fn next(self, model: &Model) -> Option<Self> {
        let loose = &model.tokens[model.hubs..];
        if self.size >= loose.len() {
            return None;
        }
        if self.variant == 0 && self.size > 2 && charge_for(model) == Charge::ByToken {
            return Some(Self { variant: 1, ..self });
        }
        let bits = loose.iter().map(|places| (places.len() as f64).log2()).sum::<f64>() / loose.len() as f64;
        Some(Self { size: (self.size + (3.0 / bits).ceil() as usize).min(loose.len()), variant: 0 })
    }
}

impl Stock {
    pub(super) fn offer_patterns(&self, Workshop { library, shelf, meter }: Workshop) -> Option<Offer> {
        let (Grade { size, variant }, model) = (self.next_patterns?, &shelf.model);
        let typical = self.best_mean().max(self.tables.perimeter.len() as f64);
        if let [.., before, last] = self.means[..]
            && last + (last - before).max(0.5) < typical
        {
            return None;
        }
        let charge = charge_for(model);
        let groups = Affinity::new(model, charge).groups(model, size, variant).into_iter();
        let groups = groups
            .take(if charge == Charge::ByToken { usize::MAX } else { MAX_HEURISTICS })
            .pad_using(1, |_| Vec::new());
        let indices = groups.map(|group| Index::new(model, &(0..model.hubs).chain(group).collect_vec()));
        let indices: Vec<_> = indices.collect::<Option<_>>()?;
        let price = |index: &Index| {
            let tokens = index.tokens().collect_vec();
            let each = if library.stored(model, &(&tokens, charge)).is_some() {
                0.0
            } else if Filler::new(model, index, charge, meter.resources.thresholds).is_some() {
                (Filler::WORK_PER_STATE + 1) as f64
            } else {
                shelf.survey.branching + WORK_PER_STATE as f64
            };
            each * model.arrangements(&tokens) + index.size as f64 / BYTES_PER_WORK
        };
        let price = indices.iter().map(price).sum();
        Some(Offer { purchase: Purchase::Patterns(indices), price })
    }

    pub(super) fn add_patterns(&mut self, workshop: Workshop, indices: &[Index]) -> Metered<()> {
        let (Workshop { shelf, meter, .. }, Some(grade)) = (workshop, self.next_patterns) else {
            return Ok(());
        };
        let (model, bytes) = (&shelf.model, indices.iter().map(|index| index.size).sum::<usize>());
        // The queue of a table that is being filled may take as much again as the table.
        meter.resources.limits.claim(bytes + indices.iter().map(|index| index.size).max().unwrap_or(0))?;
        let charge = charge_for(model);
        let combined = if charge == Charge::ByToken { "added" } else { "maximised" };
        let (tables, pieces) = (counted(indices.len(), "pattern database"), counted(grade.size, "piece"));
        meter.announce(&format!("{tables} of {pieces}, {combined} ({})", ByteSize(bytes as u64)));

        let patterns: Vec<_> = indices.iter().map(|index| workshop.pattern(index, charge)).try_collect()?;
        let sums = if charge == Charge::ByToken {
            vec![patterns]
        } else {
            patterns.into_iter().map(|it| vec![it]).collect()
        };
        let bounds =
            sums.into_iter().map(|sum| Bound::new(Source::Sum(sum), &shelf.survey.samples)).collect_vec();
        if grade.variant == 0 {
            self.means.push(bounds.iter().map(|bound| bound.mean).fold(0.0, f64::max));
        }
        bounds.into_iter().for_each(|bound| self.add_bound(bound));
        self.next_patterns = grade.next(model);
        Ok(())
    }
}

pub fn charge_for(model: &Model) -> Charge {
    if model.moves_one_token() && model.tokens.len() > model.hubs { Charge::ByToken } else { Charge::Always }
}

impl Workshop<'_> {
    pub fn pattern(self, index: &Index, charge: Charge) -> Metered<Pattern> {
        let (model, meter) = (&self.shelf.model, self.meter);
        let build = || Pattern::fill(model, index, charge, meter, meter.resources.threads);
        let table = (index.tokens().collect_vec(), charge);
        Ok(Pattern::new(
            index.clone(),
            self.library.fetch(model, &table, meter, |len| len == index.size, build)?,
        ))
    }
}
