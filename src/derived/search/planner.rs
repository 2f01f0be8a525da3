//! Chooses and runs the derived search for one case: IDA*, bidirectional search or beam search.
//!
//! The planner works in slices, each up to an allowance of work, so that it can take turns with the *plain search*: the
//! general search that runs on the puzzle without a model. Between iterations of IDA* it builds whichever heuristic
//! tables the work so far has justified.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use crate::base::limits::{During, Halt, Progress, Run, Task, lock};
use crate::base::tuning::{
    BIDIRECTIONAL_BYTES_PER_STATE, BIDIRECTIONAL_FIRST_BYTES, BUDGET_OVERRUN, MAX_IDA_STAR_COST,
    SMALL_ITERATION_WORK, TRIAL_WORK,
};
use crate::derived::heuristic::cache::{ModelTables, TableCache};
use crate::derived::heuristic::lookup::SearchTables;
use crate::derived::heuristic::orbits::MAX_IMAGES;
use crate::derived::heuristic::projection::PatternIndex;
use crate::derived::heuristic::selection::BuildContext;
use crate::derived::heuristic::subtrees::Route;
use crate::derived::meter::{Interruption, Meter, Metered};
use crate::derived::model::{Model, Place};
use crate::derived::search::beam;
use crate::derived::search::bidirectional::{Bidirectional, BidirectionalStatus};
use crate::derived::search::ida_star::{Estimate, Iteration, IterationResult};
use crate::search::{Resources, Status};

/// Which search looks for an optimal solution.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Method {
    /// IDA*, unless the puzzle has many short cycles. In that case bidirectional search if possible, or else A*.
    #[default]
    Auto,
    IdaStar,
    Bidirectional,
    /// A*, which the caller runs with [`SharedHeuristics`].
    AStar,
}

/// A solution, or `None` for the proof that there is none.
type PlannerStatus = Status<Option<Route>>;

/// The search has not ended. The depth here is a placeholder: callers read [`Planner::bound`] instead.
const UNDECIDED: PlannerStatus = Status::Running { depth: 0 };

/// A handle on a model's heuristics, which improve as tables are built.
pub struct SharedHeuristics(Arc<ModelTables>);

impl SharedHeuristics {
    /// A heuristic function over the tables that exist now.
    pub fn current(&self) -> impl Fn(&[Place]) -> u32 + use<> {
        let tables = lock(&self.0.heuristics).tables();
        move |state| tables.bound(state)
    }
}

pub struct Planner<'a> {
    table_cache: &'a TableCache,
    model_tables: Arc<ModelTables>,
    starts: Vec<Vec<Place>>,
    meter: Meter<'a>,
    method: Method,
    bidirectional: Option<Bidirectional>,
    /// No solution is cheaper than this, in the model's cost units.
    bound: u32,
    /// The work that the last iteration of IDA* took.
    last_iteration_work: u64,
    /// The work that the next iteration is predicted to take.
    expected: u64,
    /// Whether IDA* has used the file's estimate. An estimate that is too high can raise the threshold past a solution,
    /// so an exhausted search is then no proof that there is none.
    has_used_estimate: bool,
}

impl<'a> Planner<'a> {
    /// `resources` counts all the threads of the run. The planner takes its share according to how many cases are
    /// searching.
    pub fn new(
        table_cache: &'a TableCache,
        model: Model,
        starts: Vec<Vec<Place>>,
        resources: Resources<'a>,
        method: Method,
    ) -> Run<Self> {
        let model_tables = table_cache
            .model_tables(model, &starts, resources.limits)
            .map_err(Halt::from)
            .during(Task::Tables)?;
        let meter = Meter::new(resources);
        let mut planner = Self {
            table_cache,
            model_tables,
            starts,
            meter,
            method,
            bidirectional: None,
            bound: 0,
            last_iteration_work: 0,
            expected: 0,
            has_used_estimate: false,
        };
        if method == Method::Bidirectional || method == Method::Auto && planner.has_cycles() {
            planner.begin_bidirectional();
        }
        if planner.bidirectional.is_none() {
            resources.log(|| "search: IDA* with derived bounds, in turn with the plain search".into());
        }
        Ok(planner)
    }

    /// No solution is cheaper than this, in the model's cost units.
    pub fn bound(&self) -> u32 {
        self.bound
    }

    pub fn progress(&self) -> Progress {
        self.meter.progress()
    }

    /// An estimate of the number of states, which errs on the high side.
    pub fn states(&self) -> f64 {
        self.model_tables.survey.states
    }

    fn has_cycles(&self) -> bool {
        self.model_tables.survey.has_short_cycles || lock(&self.model_tables.heuristics).has_met_cycles()
    }

    /// Whether the derived search is likely to beat a plain search that has reached cost `depth`. With few goal states
    /// it usually is, unless the file's estimate has taken the plain search much deeper than the derived search got in
    /// a fair trial.
    pub fn is_promising(&self, depth: u32) -> bool {
        let keeps_up = self.meter.work() < TRIAL_WORK || self.bound >= depth / 5 * 4;
        let is_suited = self.model_tables.survey.goals.is_some() && keeps_up || self.bound > depth + 1;
        self.bidirectional.is_some() || is_suited && !self.has_cycles()
    }

    /// The heuristics for the caller to run A* with, if that is likely to win: short cycles rule out IDA*, and yet the
    /// start's heuristic value is over twice the cost `depth` that the plain search has reached.
    pub fn heuristics_for_a_star(&self, depth: u32) -> Option<SharedHeuristics> {
        let bounds = SharedHeuristics(self.model_tables.clone());
        let least = self.starts.iter().map(|start| bounds.current()(start)).min().unwrap_or(0);
        let is_suited = self.bidirectional.is_none() && self.has_cycles() && least / 2 > depth;
        (is_suited || self.method == Method::AStar).then_some(bounds)
    }

    /// Counts `work` that the caller's A* has done, and builds the tables that are now justified.
    pub fn build_due_tables(&mut self, work: u64) -> Run<()> {
        self.searching(|planner| {
            planner.meter.work_limit = u64::MAX;
            let mut heuristics = lock(&planner.model_tables.heuristics);
            heuristics.unspent_work += work;
            heuristics.build_due_tables(planner.context(), 0).map(|_| UNDECIDED)
        })
        .map(drop)
    }

    /// The total work that the planner should have had by the time the plain search has stored `states` states. If the
    /// derived search is promising, the allowance grows fast, to keep the plain search small. It is capped at what the
    /// plain search would need to visit every state, except for a bidirectional search, which visits none twice.
    pub fn allowance(&self, states: u64, depth: u32) -> u64 {
        let modest = states / 8;
        if !self.is_promising(depth) {
            return modest;
        }
        let ample = states
            .saturating_mul((states >> 8).clamp(16, 4096))
            .max(BUDGET_OVERRUN * lock(&self.model_tables.heuristics).hardest_case_work);
        if self.bidirectional.is_some() {
            return ample.max(states.saturating_mul(states >> 4));
        }
        // Dijkstra's search takes several times as long for each state as breadth-first search does.
        let each = if self.model_tables.model.moves.iter().all(|step| step.cost == 1) { 0.25 } else { 2.0 };
        ample.min((self.model_tables.survey.states * each) as u64).max(modest)
    }

    /// Searches for an optimal solution until the planner's total work reaches `allowance`.
    pub fn advance(&mut self, allowance: u64, estimate: Option<&dyn Estimate>) -> Run<PlannerStatus> {
        let status = self.searching(|planner| {
            while planner.meter.work() < allowance {
                planner.meter.depth = planner.bound.into();
                let status = match planner.bidirectional.take() {
                    Some(bidirectional) => planner.step_bidirectional(bidirectional)?,
                    None => planner.step_ida_star(allowance, estimate)?,
                };
                if status != UNDECIDED {
                    return Ok(status);
                }
            }
            Ok(UNDECIDED)
        })?;
        if let Status::Done(Some(_)) = status {
            let hardest_case_work = &mut lock(&self.model_tables.heuristics).hardest_case_work;
            *hardest_case_work = (*hardest_case_work).max(self.meter.work() + 1);
        }
        Ok(status)
    }

    /// Searches for any solution with ever wider beams, until the planner's total work reaches `allowance`.
    pub fn find_any(&mut self, first_width: usize, allowance: u64) -> Run<PlannerStatus> {
        self.searching(|planner| {
            planner.meter.work_limit = allowance;
            let found = beam::search(planner.context(), &planner.starts, first_width);
            let heuristics = lock(&planner.model_tables.heuristics);
            let (tables, guide) = (heuristics.tables(), heuristics.guide.as_ref());
            let bound = |start: &Vec<Place>| {
                tables.bound_with_perimeter(start).max(guide.map_or(0, |guide| guide.greatest_term(start)))
            };
            planner.bound = planner.starts.iter().map(bound).min().unwrap_or(0).max(planner.bound);
            found.map(|found| found.map_or(Status::GaveUp, |route| Status::Done(Some(route))))
        })
    }

    /// Runs `search` with this case counted among those that share the cores. Running out of work is not an error.
    fn searching(&mut self, search: impl FnOnce(&mut Self) -> Metered<PlannerStatus>) -> Run<PlannerStatus> {
        self.table_cache.searching.fetch_add(1, Relaxed);
        let status = search(self);
        self.table_cache.searching.fetch_sub(1, Relaxed);
        match status {
            Ok(status) => Ok(status),
            Err(Interruption::BudgetExceeded) => Ok(UNDECIDED),
            Err(Interruption::Halt(halt)) => Err(halt),
        }
    }

    fn context(&self) -> BuildContext<'_> {
        BuildContext { table_cache: self.table_cache, model_tables: &self.model_tables, meter: &self.meter }
    }

    fn threads(&self) -> usize {
        self.table_cache.share_of(self.meter.resources.threads)
    }

    /// Builds the tables that are due, and runs one iteration of IDA*.
    fn step_ida_star(&mut self, allowance: u64, estimate: Option<&dyn Estimate>) -> Metered<PlannerStatus> {
        self.meter.work_limit = allowance.saturating_mul(BUDGET_OVERRUN);
        let tables = {
            let mut heuristics = lock(&self.model_tables.heuristics);
            self.expected = heuristics.build_due_tables(self.context(), self.expected)?;
            heuristics.tables()
        };
        let open = self
            .starts
            .iter()
            .filter(|start| !tables.heuristics.iter().any(|heuristic| heuristic.rules_out(start)));
        let Some(least) = open.map(|start| tables.bound(start)).min() else { return Ok(Status::Done(None)) };
        self.bound = self.bound.max(least);
        self.meter.depth = self.bound.into();
        if self.bound > MAX_IDA_STAR_COST {
            return Ok(Status::GaveUp);
        }
        if self.method == Method::Auto && self.has_cycles() && self.begin_bidirectional() {
            return Ok(UNDECIDED);
        }

        let (model, before) = (&self.model_tables.model, self.meter.work());
        let estimate = estimate.filter(|&estimate| self.is_estimate_useful(&tables, estimate));
        self.has_used_estimate |= estimate.is_some();
        let iteration = Iteration { model, tables: &tables, estimate, meter: &self.meter };
        let result = iteration.run(
            &self.starts,
            self.bound as u16,
            if self.expected < SMALL_ITERATION_WORK { 1 } else { self.threads() },
        );
        let work = self.meter.work() - before;
        lock(&self.model_tables.heuristics).unspent_work += work;
        let growth = (work as f64 / self.last_iteration_work.max(1) as f64)
            .clamp(2.0, self.model_tables.survey.branching.max(6.0));
        (self.last_iteration_work, self.expected) = (work, (work as f64 * growth) as u64);
        Ok(match result? {
            IterationResult::Solved(route) => Status::Done(Some(route)),
            IterationResult::Exhausted if self.has_used_estimate => Status::GaveUp,
            IterationResult::Exhausted => Status::Done(None),
            IterationResult::ThresholdTooLow(shortfall) => {
                self.bound += shortfall;
                self.meter.charge(0, 64)?;
                UNDECIDED
            }
        })
    }

    /// Whether the file's estimate beats the tables on over a tenth of the samples, and so is worth evaluating.
    fn is_estimate_useful(&self, tables: &SearchTables, estimate: &dyn Estimate) -> bool {
        let (samples, mut estimates) = (&self.model_tables.survey.samples, Vec::new());
        estimate.estimator()(&samples.concat(), &mut estimates);
        let derived = samples.iter().map(|state| tables.bound(state).max(tables.perimeter.len() as u32));
        derived.zip(estimates).filter(|(derived, own)| own > derived).count() * 10 > samples.len()
    }

    /// Switches to bidirectional search, and returns whether the model allows that. The switch is tried only once.
    fn begin_bidirectional(&mut self) -> bool {
        let ModelTables { model, survey, backward, .. } = &*self.model_tables;
        self.method = Method::IdaStar;
        let bidirectional = PatternIndex::new(model, &survey.by_activity)
            .filter(|_| !model.has_identical_tokens())
            .and_then(|index| {
                let goals = survey.goals.as_ref()?;
                let meter = Meter::new(self.meter.resources);
                let group = model.automorphisms(MAX_IMAGES, &meter).ok()?;
                Bidirectional::new(model, index, &self.starts, goals, &group, lock(backward).take()).ok()
            });
        self.bidirectional = bidirectional;
        if self.bidirectional.is_some() {
            self.meter.resources.log(|| "search: from both ends, as short cycles abound".into());
        }
        self.bidirectional.is_some()
    }

    /// Advances the bidirectional search by one layer. If it gets too deep or uses memory too sparsely, it is dropped
    /// and IDA* takes over.
    fn step_bidirectional(&mut self, mut bidirectional: Bidirectional) -> Metered<PlannerStatus> {
        // A layer that is interrupted cannot be resumed, so the work limit must not apply.
        self.meter.work_limit = u64::MAX;
        let status = match bidirectional.advance(
            &self.model_tables.model,
            &self.starts,
            &self.meter,
            self.threads(),
        )? {
            BidirectionalStatus::Solved(route) => Status::Done(Some(route)),
            BidirectionalStatus::Impossible => Status::Done(None),
            BidirectionalStatus::TooDeep => return Ok(UNDECIDED),
            BidirectionalStatus::LowerBound(bound) => {
                self.bound = self.bound.max(bound);
                let is_dense = bidirectional.bytes()
                    < BIDIRECTIONAL_FIRST_BYTES + BIDIRECTIONAL_BYTES_PER_STATE * bidirectional.states();
                self.bidirectional = is_dense.then_some(bidirectional);
                return Ok(UNDECIDED);
            }
        };
        *lock(&self.model_tables.backward) = Some(bidirectional.into_backward());
        Ok(status)
    }
}

#[cfg(test)]
impl Planner<'_> {
    pub fn expect(&mut self, work: u64) {
        self.expected = work;
    }

    pub fn method(&self) -> Method {
        if self.bidirectional.is_some() { Method::Bidirectional } else { self.method }
    }

    pub fn has_symmetric_perimeter(&self) -> bool {
        let tables = lock(&self.model_tables.heuristics).tables();
        tables.perimeter.len() > 2 && !tables.hash.group().is_empty()
    }

    pub fn bound_for(&self, state: &[Place]) -> u32 {
        lock(&self.model_tables.heuristics).tables().bound_with_perimeter(state)
    }
}
