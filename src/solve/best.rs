//! The portfolio for a best solution: a search of the case as it stands, algebra, depth-first search, the search for an
//! invariant, the searches with derived bounds, and a count on bitmaps. Whichever ends first gives the answer, and all
//! of them give the same one.

use std::cell::Cell;

use super::Solver;
use super::algebraic::AlgebraSearch;
use super::census::BitmapVerdict;
use super::derived::{Alone, Derived};
use super::graded::{GradedDepthFirst, Pausable};
use super::pruning::{PlainSearch, plain_search};
use crate::base::limits::{Bound, Halt, Limit, Run};
use crate::base::tuning::{FIRST_WORK_ALONE, STATES_FOR_A_REASON};
use crate::engine::Space;
use crate::search::ida_star::IdaStar;
use crate::search::{Budget, Found, Objective, Portfolio, Score, Search, Status, System, Work, work_of};

/// The state of the portfolio for a best solution of one case.
pub struct BestSolution<'s, 'a> {
    solver: &'s Solver<'a>,
    portfolio: Portfolio,
    pub derived: Derived<'a>,
    /// The plain search, if it has been left unfinished.
    plain: Option<PlainSearch<'s, 'a>>,
    /// The cost of every solution, if all have the same, and otherwise 0.
    pub only_cost: Score,
    /// The work after which each search is left unfinished.
    most: Work,
}

/// The search for an invariant that rules out every goal. It takes one step, whatever its budget.
struct InvariantSearch<'s, 'a>(&'s Solver<'a>);

impl Search for InvariantSearch<'_, '_> {
    fn step(&mut self, _: Budget) -> Run<Status> {
        Ok(if self.0.proof()?.is_some() { Status::Done(Found::Disproved) } else { Status::GaveUp })
    }
}

/// What a lower bound on the score says of the solutions. Under "min-max" and "max-min", a score of 0 says nothing.
pub fn bound_of(space: &Space, score: Score) -> Option<Bound> {
    let objective = space.profile().objective;
    match (objective, objective.cost_of(score)) {
        (_, moves) if space.case.rules.counts_moves() => Some(Bound::Moves(moves)),
        (Objective::MinSum, cost) => Some(Bound::LeastCost(cost)),
        (Objective::MinMax, cost) if score > 0 => Some(Bound::LeastCost(cost)),
        (Objective::MaxMin, cost) if score > 0 => Some(Bound::GreatestCost(cost)),
        _ => None,
    }
}

impl<'s, 'a> BestSolution<'s, 'a> {
    pub fn new(solver: &'s Solver<'a>, most: Work) -> Self {
        let portfolio = Portfolio::new(work_of(solver.space.resources().thresholds.prove_after));
        Self { solver, portfolio, derived: Derived::new(solver.space, most), plain: None, only_cost: 0, most }
    }

    /// Runs the portfolio to an answer, or to `None` if its budget runs out first.
    pub fn find(&mut self) -> Run<Option<Found>> {
        let found = match self.with_all_searches() {
            Err(halt) if halt.is(Limit::Memory) => self.in_less_memory(halt).map_err(Halt::fallen_back),
            found => found,
        };
        found.map_err(|halt| halt.bounded(bound_of(self.solver.space, self.portfolio.bound)))
    }

    /// Lets the next call of [`Self::find`] go on to the end, from where the last one stopped.
    pub fn lift_budget(&mut self) {
        (self.most, self.derived.most) = (Work::MAX, Work::MAX);
    }

    /// Frees the states of the plain search.
    pub fn end_plain_search(&mut self) {
        self.plain = None;
    }

    fn with_all_searches(&mut self) -> Run<Option<Found>> {
        let (space, is_paused) = (self.solver.space, Cell::new(false));
        let mut plain = self.plain.take().map_or_else(|| PlainSearch::new(self.solver), Ok)?;
        let (mut algebra, mut invariant) = (AlgebraSearch::new(self.solver), InvariantSearch(self.solver));
        let (mut depth_first, mut bitmaps) =
            (GradedDepthFirst::new(space, &is_paused), BitmapVerdict::new(space));
        let searches: [&mut dyn Search; 3] = [&mut plain, &mut self.derived, &mut bitmaps];
        let [mut first, mut derived, mut bitmaps] =
            searches.map(|search| Pausable { search, is_paused: &is_paused });
        let searches: Vec<&mut dyn Search> =
            vec![&mut first, &mut algebra, &mut depth_first, &mut invariant, &mut derived, &mut bitmaps];
        let found = self.portfolio.run(searches, self.most)?.answer();
        self.only_cost = depth_first.bound();
        if found != Some(Found::Refuted) {
            self.plain = found.is_none().then_some(plain);
            return Ok(found);
        }
        // The verdict stands. But if the plain search soon comes to its end, its states give a better reason.
        let mut plain = plain.into_complete().map_or_else(|| plain_search(space), Ok)?;
        match self.portfolio.run(vec![&mut *plain], self.most.min(work_of(STATES_FOR_A_REASON))) {
            Err(halt) if matches!(halt, Halt::Error(_)) || halt.is(Limit::Interrupt) => Err(halt),
            Ok(Status::Done(exhausted)) => Ok(Some(exhausted)),
            _ => Ok(found),
        }
    }

    /// Once the plain search has run out of memory, this tries the searches one at a time, each with all the memory.
    fn in_less_memory(&mut self, mut halt: Halt) -> Run<Option<Found>> {
        let space = self.solver.space;
        self.derived.end();
        if space.settings.clear_tables() {
            match self.with_all_searches() {
                Err(again) if again.is(Limit::Memory) => halt = again,
                found => return found,
            }
        }
        self.derived = Derived::new(space, self.most);
        if self.most < Work::MAX {
            return Ok(None);
        }
        let (depth, mut work) = (self.portfolio.depth, FIRST_WORK_ALONE);
        while work == FIRST_WORK_ALONE || self.derived.is_promising(depth) {
            match self.portfolio.run(vec![&mut Alone(&mut self.derived)], work)? {
                Status::Done(found) => return Ok(Some(found)),
                _ => work = work.saturating_mul(4),
            }
        }
        self.derived.end();
        space.settings.clear_tables();
        match space.profile().has_estimate {
            true => Ok(self.portfolio.run(vec![&mut IdaStar::new(space)?], Work::MAX)?.answer()),
            false => Err(halt),
        }
    }
}
