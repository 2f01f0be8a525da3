//! The tables that have been built for a model, and the policy for which to build next.
//!
//! A table is built once the searches have done, or are predicted to do, as much work as building it takes. So an easy
//! case builds almost nothing, and no run spends much more on tables than on searching. The candidates at any time
//! are the model's symmetries, deeper move pruning, larger pattern databases and a wider perimeter. Of those that promise an improvement,
//! the cheapest is built first.

mod databases;
mod filters;

use std::sync::Arc;

use itertools::Itertools;

use super::cache::{ModelTables, TableCache};
use super::gaps::{GapHeuristic, RowEnds, rows};
use super::lookup::{DerivedHeuristic, HeuristicKind, SearchTables};
use super::move_pruning::MovePruning;
use super::perimeter_hash::{LANES, PerimeterHash};
use super::projection::PatternIndex;
use crate::base::limits::{Limit, Limits};
use crate::base::tuning::{INITIAL_TABLE_WORK, MAX_HEURISTIC_LAG, MAX_HEURISTICS, MOVE_PRUNING_WORK};
use crate::base::tuning::{LEAST_PERIMETER_SYMMETRIES, SYMMETRY_WORK_PER_ENTRY};
use crate::derived::meter::{Interruption, Meter, Metered};
use crate::derived::model::{Automorphism, Model};
use databases::PatternConfig;
pub use databases::cost_partition_for;
use filters::InverseMoves;

pub struct HeuristicSet {
    tables: SearchTables,
    /// The effort with which move pruning was last computed.
    effort: usize,
    /// The pattern databases to build next. `None` if there are no larger ones, or there is no memory for them.
    next_patterns: Option<PatternConfig>,
    /// For each size of pattern built so far, the mean value of its best heuristic.
    means: Vec<f64>,
    /// Computed when the perimeter first needs it.
    inverse: Option<InverseMoves>,
    /// False once a perimeter filter has not fitted in memory.
    may_widen: bool,
    has_tried_gaps: bool,
    /// The model's symmetries, once they have been looked for.
    symmetries: Option<Vec<Automorphism>>,
    /// The score for beam search, in models whose admissible heuristics tell too few states apart.
    pub guide: Option<Arc<DerivedHeuristic>>,
    /// The work that the searches have done, minus the estimated work of the tables built since.
    pub unspent_work: u64,
    /// The most work that a solved case has taken.
    pub hardest_case_work: u64,
}

enum NextTable {
    MovePruning,
    Symmetries,
    Patterns(Vec<PatternIndex>),
    /// The filters up to this radius.
    Perimeter(usize),
}

/// A table that could be built next.
struct TableCandidate {
    table: NextTable,
    /// The estimated work of building the table.
    build_work: f64,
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
        let move_pruning = Arc::new(MovePruning::new(model, &model.moves, MOVE_PRUNING_WORK[0], limits));
        Self {
            tables: SearchTables {
                heuristics: Vec::new(),
                perimeter: Vec::new(),
                hash: PerimeterHash::new(model, &model.moves, &[]).into(),
                move_pruning,
            },
            effort: MOVE_PRUNING_WORK[0],
            next_patterns: Some(PatternConfig::FIRST),
            means: Vec::new(),
            inverse: None,
            may_widen: true,
            has_tried_gaps: false,
            symmetries: None,
            guide: None,
            unspent_work: INITIAL_TABLE_WORK,
            hardest_case_work: 0,
        }
    }

    /// A snapshot for a search. The perimeter is left out if its radius is far below the best heuristic's mean, as it
    /// would then cut off too little to repay its lookups.
    pub fn tables(&self) -> SearchTables {
        let mut tables = self.tables.clone();
        if (tables.perimeter.len() as f64) < self.best_mean() - MAX_HEURISTIC_LAG {
            tables.perimeter.clear();
        }
        tables
    }

    fn best_mean(&self) -> f64 {
        self.tables.heuristics.first().map_or(0.0, |heuristic| heuristic.mean)
    }

    /// Builds every table that is justified by `unspent_work` plus `expected`, the predicted work of the next search.
    /// Returns that prediction, lowered to allow for the new tables.
    pub fn build_due_tables(&mut self, context: BuildContext, mut expected: u64) -> Metered<u64> {
        if !std::mem::replace(&mut self.has_tried_gaps, true) {
            self.add_gap_heuristic(context);
        }
        loop {
            context
                .meter
                .resources
                .limits
                .poll_clock()
                .map_err(|limit| Interruption::from(limit).in_table())?;
            let candidates = [
                self.move_pruning_candidate(),
                self.symmetries_candidate(&context.model_tables.model),
                self.patterns_candidate(context),
                self.perimeter_candidate(context),
            ];
            let cheapest =
                candidates.into_iter().flatten().min_by(|a, b| a.build_work.total_cmp(&b.build_work));
            let affordable = self.unspent_work.saturating_add(expected) as f64;
            let Some(TableCandidate { table, build_work }) =
                cheapest.filter(|candidate| candidate.build_work <= affordable)
            else {
                return Ok(expected);
            };
            let built = match &table {
                NextTable::MovePruning => self.deepen_move_pruning(context),
                NextTable::Symmetries => self.find_symmetries(context),
                NextTable::Patterns(indices) => self.add_patterns(context, indices),
                NextTable::Perimeter(radius) => self.widen_perimeter(context, *radius),
            };
            context.meter.resources.limits.announce(None);
            match (built, table) {
                (Err(Interruption::Halt(halt)), NextTable::Patterns(_)) if halt.is(Limit::Memory) => {
                    self.next_patterns = None
                }
                (Err(Interruption::Halt(halt)), NextTable::Perimeter(_)) if halt.is(Limit::Memory) => {
                    self.may_widen = false
                }
                (built, _) => built.map_err(Interruption::in_table)?,
            }
            // A table that took a large part of the predicted work is assumed to save about one level of the search.
            let shortened = expected / (context.model_tables.survey.branching as u64).max(4);
            expected = if build_work > shortened as f64 { shortened } else { expected - build_work as u64 };
            self.unspent_work = self.unspent_work.saturating_sub(build_work as u64);
        }
    }

    /// Inserts `heuristic` in order of mean value, and drops the heuristics that are now too weak or too many.
    fn add_heuristic(&mut self, heuristic: DerivedHeuristic) {
        let heuristics = &mut self.tables.heuristics;
        heuristics
            .insert(heuristics.partition_point(|other| other.mean > heuristic.mean), Arc::new(heuristic));
        let least = heuristics[0].mean - MAX_HEURISTIC_LAG;
        heuristics
            .truncate(heuristics.partition_point(|heuristic| heuristic.mean >= least).min(MAX_HEURISTICS));
    }

    /// Tries the gap heuristic with each way to end the row, and adds the variant with the highest mean.
    fn add_gap_heuristic(&mut self, BuildContext { model_tables, meter, .. }: BuildContext) {
        let Some(goals) = &model_tables.survey.goals else { return };
        let gaps = [RowEnds::Loose, RowEnds::Joined, RowEnds::FirstFixed, RowEnds::LastFixed].into_iter();
        let (model, limits) = (&model_tables.model, meter.resources.limits);
        let rows = goals.first().map(|goal| rows(model, goal, limits)).unwrap_or_default();
        let gaps = gaps
            .cartesian_product(&rows)
            .filter_map(|(ends, row)| GapHeuristic::new(model, goals, row, ends, limits));
        let heuristics = gaps.map(|gaps| {
            DerivedHeuristic::new(HeuristicKind::GapHeuristic(gaps), &model_tables.survey.samples)
        });
        if let Some(best) = heuristics.max_by(|a, b| a.mean.total_cmp(&b.mean)) {
            meter.resources.log(|| {
                format!("tables: neighbours that must be parted, a bound of {:.1} on average", best.mean)
            });
            self.add_heuristic(best);
        }
    }

    fn symmetries_candidate(&self, model: &Model) -> Option<TableCandidate> {
        let build_work = (SYMMETRY_WORK_PER_ENTRY * model.moves.len() * model.sites.len()) as f64;
        self.symmetries.is_none().then_some(TableCandidate { table: NextTable::Symmetries, build_work })
    }

    /// Finds the symmetries. If they are many, the perimeter is begun again with one entry for each class of states.
    fn find_symmetries(&mut self, BuildContext { model_tables, meter, .. }: BuildContext) -> Metered<()> {
        let model = &model_tables.model;
        let group = self.symmetries.insert(model.automorphisms(LANES, meter)?);
        meter.resources.log(|| format!("symmetry: {} found in the moves and the goal", group.len()));
        if group.len() >= LEAST_PERIMETER_SYMMETRIES {
            self.tables.hash = PerimeterHash::new(model, &model.moves, group).into();
            (self.tables.perimeter, self.inverse) = Default::default();
        }
        Ok(())
    }

    fn move_pruning_candidate(&self) -> Option<TableCandidate> {
        (self.effort < MOVE_PRUNING_WORK[1]).then_some(TableCandidate {
            table: NextTable::MovePruning,
            build_work: MOVE_PRUNING_WORK[1] as f64 / 2.0,
        })
    }

    fn deepen_move_pruning(&mut self, BuildContext { model_tables, meter, .. }: BuildContext) -> Metered<()> {
        let (model, limits) = (&model_tables.model, meter.resources.limits);
        self.effort = MOVE_PRUNING_WORK[1];
        self.tables.move_pruning = Arc::new(MovePruning::new(model, &model.moves, self.effort, limits));
        self.inverse = None;
        Ok(())
    }
}
