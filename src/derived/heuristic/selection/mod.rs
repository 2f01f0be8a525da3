//! The tables that have been built for a model, and the policy for which to build next.
//!
//! A table is built once the searches have done, or are predicted to do, as much work as building it takes. So an easy
//! case builds almost nothing, and no run spends much more on tables than on searching. There are three candidates at
//! any time: deeper move pruning, larger pattern databases and a wider perimeter. Of those that promise an improvement,
//! the cheapest is built first.

mod databases;
mod filters;

use std::sync::Arc;

use super::cache::{ModelTables, TableCache};
use super::gaps::{Ends, GapHeuristic};
use super::lookup::{Bound, Source, Tables};
use super::move_pruning::MovePruning;
use super::projection::Index;
use crate::base::limits::{Limit, Limits};
use crate::base::tuning::{FIRST_TABLE_CREDIT, MAX_HEURISTIC_LAG, MAX_HEURISTICS, MOVE_PRUNING_WORK};
use crate::derived::meter::{Break, Meter, Metered};
use crate::derived::model::Model;
use databases::Grade;
pub use databases::cost_partition_for;
use filters::Inverse;

pub struct HeuristicSet {
    tables: Tables,
    /// The effort with which move pruning was last computed.
    effort: usize,
    /// The pattern databases to build next. `None` if there are no larger ones, or there is no memory for them.
    next_patterns: Option<Grade>,
    /// For each size of pattern built so far, the mean value of its best heuristic.
    means: Vec<f64>,
    /// Computed when the perimeter first needs it.
    inverse: Option<Inverse>,
    /// False once a perimeter filter has not fitted in memory.
    may_widen: bool,
    has_links: bool,
    /// The score for beam search, in models whose admissible heuristics tell too few states apart.
    pub guide: Option<Arc<Bound>>,
    /// The work that the searches have done, minus the estimated work of the tables built since.
    pub credit: u64,
    /// The most work that a solved case has taken.
    pub hardest: u64,
}

enum Purchase {
    MovePruning,
    Patterns(Vec<Index>),
    /// The filters up to this radius.
    Perimeter(usize),
}

/// A table that could be built next.
struct Offer {
    purchase: Purchase,
    /// The estimated work of building the table.
    price: f64,
}

/// What the building of a table reads, and the meter that its work is counted on.
#[derive(Clone, Copy)]
pub struct BuildContext<'a> {
    pub table_cache: &'a TableCache,
    pub model_tables: &'a ModelTables,
    pub meter: &'a Meter<'a>,
}

impl HeuristicSet {
    pub fn new(model: &Model, limits: &Limits) -> Self {
        let sequences = Arc::new(MovePruning::new(model, &model.moves, MOVE_PRUNING_WORK[0], limits));
        Self {
            tables: Tables { bounds: Vec::new(), perimeter: Vec::new(), sequences },
            effort: MOVE_PRUNING_WORK[0],
            next_patterns: Some(Grade::FIRST),
            means: Vec::new(),
            inverse: None,
            may_widen: true,
            has_links: false,
            guide: None,
            credit: FIRST_TABLE_CREDIT,
            hardest: 0,
        }
    }

    /// A snapshot for a search. The perimeter is left out if its radius is far below the best heuristic's mean, as it
    /// would then cut off too little to repay its lookups.
    pub fn tables(&self) -> Tables {
        let mut tables = self.tables.clone();
        if (tables.perimeter.len() as f64) < self.best_mean() - MAX_HEURISTIC_LAG {
            tables.perimeter.clear();
        }
        tables
    }

    fn best_mean(&self) -> f64 {
        self.tables.bounds.first().map_or(0.0, |bound| bound.mean)
    }

    /// Builds every table that is justified by `unspent_work` plus `expected`, the predicted work of the next search.
    /// Returns that prediction, lowered to allow for the new tables.
    pub fn invest(&mut self, context: BuildContext, mut expected: u64) -> Metered<u64> {
        if !std::mem::replace(&mut self.has_links, true) {
            self.add_links(context);
        }
        loop {
            context.meter.resources.limits.poll_clock().map_err(|limit| Break::from(limit).in_table())?;
            let offers =
                [self.offer_sequences(), self.offer_patterns(context), self.offer_perimeter(context)];
            let cheapest = offers.into_iter().flatten().min_by(|a, b| a.price.total_cmp(&b.price));
            let families = self.credit.saturating_add(expected) as f64;
            let Some(Offer { purchase, price }) = cheapest.filter(|offer| offer.price <= families) else {
                return Ok(expected);
            };
            let built = match &purchase {
                Purchase::MovePruning => self.lengthen_sequences(context),
                Purchase::Patterns(indices) => self.add_patterns(context, indices),
                Purchase::Perimeter(radius) => self.widen_perimeter(context, *radius),
            };
            context.meter.resources.limits.announce(None);
            match (built, purchase) {
                (Err(Break::Halt(halt)), Purchase::Patterns(_)) if halt.is(Limit::Memory) => {
                    self.next_patterns = None
                }
                (Err(Break::Halt(halt)), Purchase::Perimeter(_)) if halt.is(Limit::Memory) => {
                    self.may_widen = false
                }
                (built, _) => built.map_err(Break::in_table)?,
            }
            // A table that took a large part of the predicted work is assumed to save about one level of the search.
            let shortened = expected / (context.model_tables.survey.branching as u64).max(4);
            expected = if price > shortened as f64 { shortened } else { expected - price as u64 };
            self.credit = self.credit.saturating_sub(price as u64);
        }
    }

    /// Inserts `heuristic` in order of mean value, and drops the heuristics that are now too weak or too many.
    fn add_bound(&mut self, bound: Bound) {
        let bounds = &mut self.tables.bounds;
        bounds.insert(bounds.partition_point(|other| other.mean > bound.mean), Arc::new(bound));
        let least = bounds[0].mean - MAX_HEURISTIC_LAG;
        bounds.truncate(bounds.partition_point(|bound| bound.mean >= least).min(MAX_HEURISTICS));
    }

    /// Tries the gap heuristic with each way to end the row, and adds the variant with the highest mean.
    fn add_links(&mut self, BuildContext { model_tables, meter, .. }: BuildContext) {
        let Some(goals) = &model_tables.survey.goals else { return };
        let links = [Ends::Loose, Ends::Joined, Ends::FirstFixed, Ends::LastFixed].into_iter();
        let links = links
            .filter_map(|ends| GapHeuristic::new(&model_tables.model, goals, ends, meter.resources.limits));
        let bounds = links.map(|links| Bound::new(Source::GapHeuristic(links), &model_tables.survey.samples));
        if let Some(best) = bounds.max_by(|a, b| a.mean.total_cmp(&b.mean)) {
            meter.resources.log(|| {
                format!("tables: neighbours that must be parted, a bound of {:.1} on average", best.mean)
            });
            self.add_bound(best);
        }
    }

    fn offer_sequences(&self) -> Option<Offer> {
        (self.effort < MOVE_PRUNING_WORK[1])
            .then_some(Offer { purchase: Purchase::MovePruning, price: MOVE_PRUNING_WORK[1] as f64 / 2.0 })
    }

    fn lengthen_sequences(&mut self, BuildContext { model_tables, meter, .. }: BuildContext) -> Metered<()> {
        let (model, limits) = (&model_tables.model, meter.resources.limits);
        self.effort = MOVE_PRUNING_WORK[1];
        self.tables.sequences = Arc::new(MovePruning::new(model, &model.moves, self.effort, limits));
        self.inverse = None;
        Ok(())
    }
}
