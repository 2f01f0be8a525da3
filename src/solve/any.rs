//! A good solution soon, in place of a best one, and what is known of how good it is.
//!
//! The portfolio for a best solution has the first try, as many cases are small. Then come the searches that promise
//! nothing: greedy search by the file's guide, beam search by derived tables, and greedy search by the file's estimate.
//! Where algebra applies, those get little work, and algebra comes last. Each has a budget of work rather than of time,
//! so that without a time limit the answer is the same on every run.

use super::best::{BestSolution, bound_of};
use super::derived::{Beam, Derived};
use super::pruning::found_in;
use super::{Outcome, Solver, badness, unless_out_of_room};
use crate::base::limits::{Bound, Halt, Limit, Run, once};
use crate::base::tuning::{AnyBudgets, GUESS_WEIGHTS, SHORT_GUESS_WORK, WORK_PER_STATE};
use crate::base::tuning::{
    FIRST_BEAM_WIDTH, MAX_BEAM_WIDTH, RESTART_SHARE, RESTART_STATES, STATES_FOR_EXACT,
};
use crate::lang::instance::Walk;
use crate::lang::typing::rules::Hint;
use crate::search::best_first::{BestFirst, Order};
use crate::search::dijkstra::Dijkstra;
use crate::search::restarts::Restarts;
use crate::search::{Found, Objective, Portfolio, Score, Search, Status, System, Work, bfs, work_of};

/// A solution that need not be best.
pub struct Rated {
    pub walk: Walk,
    pub rating: Rating,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rating {
    /// Whether it is proved that no solution is better.
    pub is_best: bool,
    /// A bound on the best cost: no solution is better.
    pub bound: Option<i64>,
}

impl Rating {
    /// The rating of a best solution that has this cost.
    pub fn best(cost: i64) -> Self {
        Self { is_best: true, bound: Some(cost) }
    }
}

/// The result of the searches for any solution.
pub(super) enum Attempt {
    /// The answer of an exact search: a best solution, or the proof that there is none.
    Exact(Found),
    Best(Walk),
    Unproved(Walk),
}

impl Solver<'_> {
    /// A good solution, or `None` if no goal can be reached. A doubted estimate is only a guide to this search.
    pub fn any(&self, budgets: AnyBudgets) -> Run<Option<Rated>> {
        self.require_goal()?;
        if let Some(path) = self.solve_at_once()? {
            once(&self.outcome, || self.follow(&path).map(Outcome::Solved))?;
            return self.rated_best();
        }
        let hints = self.hints()?;
        if hints.doubts(Hint::Estimate) {
            let space = self.space.without(&[Hint::Estimate])?;
            let solver = Solver::new(&space);
            let rated = solver.any(budgets)?;
            solver.outcome.into_inner().map(|outcome| self.outcome.set(outcome));
            solver.proof.into_inner().map(|proof| self.proof.set(proof));
            solver.refutation.into_inner().map(|refutation| self.refutation.set(refutation));
            return Ok(rated);
        }
        if hints.doubts(Hint::Symmetry) {
            return self.any_by_doubted_symmetry(budgets);
        }
        let rated = self.any_by_hints(budgets)?;
        self.test_trusted_hints(self.outcome.get()).map(|()| rated)
    }

    /// Finds a solution with the help of a symmetry that is not proved, and then rates that solution without the
    /// symmetry.
    fn any_by_doubted_symmetry(&self, budgets: AnyBudgets) -> Run<Option<Rated>> {
        let hinted = Solver::new(self.space);
        let found = hinted.any_by_hints(budgets).map_err(|halt| halt.bounded(None))?;
        let walk = match found {
            Some(Rated { walk, rating }) if !rating.is_best => walk,
            found => {
                let outcome = found.map_or(self.exhausted(None), |rated| Outcome::Solved(rated.walk));
                match (once(&self.outcome, || self.confirm(Some(outcome))), self.unconfirmed_solution()) {
                    (Ok(_), _) => return self.rated_best(),
                    (Err(Halt::Stopped(stop)), Some(walk)) if stop.limit != Limit::Interrupt => {
                        let bound = stop.bound.map(Bound::value);
                        let rating = Rating { is_best: bound == Some(self.cost(walk)?), bound };
                        return Ok(Some(Rated { walk: walk.clone(), rating }));
                    }
                    (Err(halt), _) => return Err(halt),
                }
            }
        };
        Solver::new(&self.space.without(&[Hint::Symmetry])?)
            .rate(walk, 0, budgets.for_width(self.space.width()))
            .map(Some)
    }

    /// Searches for any solution with every hint that the space uses, and assumes that they are right.
    fn any_by_hints(&self, budgets: AnyBudgets) -> Run<Option<Rated>> {
        let (budgets, mut bound) = (budgets.for_width(self.space.width()), 0);
        let attempt = match self.space.profile().objective {
            // The exact search for the greatest total needs every state, and so is left out only if they are many.
            Objective::MaxSum if self.space.case.rules.guide.is_none() || self.is_small(budgets)? => None,
            Objective::MaxSum => self.greedy_then_improve(Work::MAX, budgets)?,
            _ => self.try_each_search(budgets, &mut bound)?,
        };
        match attempt {
            Some(Attempt::Unproved(walk)) => return self.rate(walk, bound, budgets).map(Some),
            Some(Attempt::Best(walk)) => {
                once(&self.outcome, || self.check_estimate_along(walk).map(Outcome::Solved))?
            }
            Some(Attempt::Exact(found)) => once(&self.outcome, || self.outcome_of(found))?,
            None => once(&self.outcome, || self.search())?,
        };
        self.rated_best()
    }

    /// A best solution, however long that takes.
    pub fn rated_best(&self) -> Run<Option<Rated>> {
        let Some(walk) = self.solution()? else { return Ok(None) };
        let rating = Rating::best(self.cost(walk)?);
        Ok(Some(Rated { walk: walk.copy(self.space.limits())?, rating }))
    }

    /// Tries each search that suits the case, and raises `bound` to what the derived tables prove. `None` leaves the
    /// case to the exact search, with no end to its work.
    fn try_each_search(&self, budgets: AnyBudgets, bound: &mut Score) -> Run<Option<Attempt>> {
        let (space, rules) = (self.space, &self.space.case.rules);
        // Where states are so wide that the exact search has under one round, a good guide is the better bet.
        let first_round = work_of(space.resources().thresholds.prove_after);
        if rules.guide.is_some() && budgets.exact < first_round && !self.is_small(budgets)? {
            // Some weight on the cost keeps this short search from wandering.
            let is_sum = space.profile().objective == Objective::MinSum;
            let order = if is_sum { Order::Weighted { percent: GUESS_WEIGHTS[0] } } else { Order::Greedy };
            if let Some(Found::Goal(path)) =
                self.best_first(order, &mut budgets.guided.min(SHORT_GUESS_WORK))?
            {
                return Ok(Some(Attempt::Unproved(self.follow(&path)?)));
            }
        }
        let mut exact = BestSolution::new(self, budgets.exact.max(first_round));
        if let Some(found) = unless_out_of_room(exact.find())?.flatten() {
            return Ok(Some(Attempt::Exact(found)));
        }

        exact.derived.build_model(Work::MAX)?;
        if budgets.exact > first_round
            && exact.derived.states().is_some_and(|states| states <= STATES_FOR_EXACT)
        {
            exact.lift_budget();
            if let Some(found) = unless_out_of_room(exact.find())?.flatten() {
                return Ok(Some(Attempt::Exact(found)));
            }
        }
        exact.end_plain_search();
        let before_algebra = self.budgets_before_algebra(budgets)?;
        let (short, has_model) = (before_algebra.unwrap_or(budgets), exact.derived.has_model());
        let has_guess = rules.guide.is_some() || rules.estimate.is_some();
        *bound = exact.derived.bound().max(exact.only_cost);
        if has_model && short.beam > 0 {
            if rules.guide.is_some()
                && let Some(attempt) = self.greedy_then_improve(short.guided, budgets)?
            {
                return Ok(Some(attempt));
            }
            let found = self.by_beams(&mut exact.derived, short.beam, before_algebra.is_some())?;
            *bound = exact.derived.bound().max(exact.only_cost);
            if let Some(walk) = found {
                return Ok(Some(Attempt::Unproved(walk)));
            }
        }
        drop(exact);
        if has_guess
            && self.may_be_group()
            && let Some(attempt) = self.greedy_then_improve(short.guided, budgets)?
        {
            return Ok(Some(attempt));
        }
        match self.any_by_algebra(budgets)? {
            None if has_guess => self.greedy_then_improve(Work::MAX, budgets),
            attempt => Ok(attempt),
        }
    }

    /// A solution by beam search. In a group, a time limit pays for wider beams, which find shorter solutions.
    fn by_beams(&self, derived: &mut Derived, work: Work, is_group: bool) -> Run<Option<Walk>> {
        let (mut width, mut walks) = (FIRST_BEAM_WIDTH, Vec::new());
        while let Some(Found::Goal(path)) = (Beam { derived, width }).run(work)?.answer() {
            walks.push(self.follow(&path)?);
            width *= 4;
            let has_time = self
                .limits()
                .time_left()
                .zip(self.limits().timeout)
                .is_some_and(|(left, all)| left > all * 7 / 8);
            if !is_group || !has_time || width > MAX_BEAM_WIDTH {
                break;
            }
        }
        Ok(walks.into_iter().min_by_key(|walk| badness(self.space, walk)))
    }

    /// Whether the exact search's budget is enough for all the states.
    fn is_small(&self, budgets: AnyBudgets) -> Run<bool> {
        Ok(unless_out_of_room(bfs::sample(self.space, budgets.exact / WORK_PER_STATE))?
            .is_some_and(|(_, is_all)| is_all))
    }

    /// Runs a best-first search by the file's guide or estimate, and subtracts the work that it has done from `work`.
    /// Greedy search takes turns with its restarts.
    fn best_first(&self, order: Order, work: &mut Work) -> Run<Option<Found>> {
        let space = self.without_dead_ends(Work::MAX)?.unwrap_or(self.space);
        if space.is_hopeless() {
            return Ok(Some(Found::Refuted));
        }
        let (is_greedy, mut restarts) = (matches!(order, Order::Greedy), Restarts::new(space));
        let Some(mut search) = unless_out_of_room(BestFirst::new(space, order))? else {
            return Ok(None);
        };
        let status = unless_out_of_room(match is_greedy {
            true => Portfolio::new(work_of(RESTART_STATES))
                .run(vec![&mut search, &mut restarts], *work / (1 + RESTART_SHARE)),
            false => search.run(*work),
        })?;
        *work = work.saturating_sub(work_of(search.progress().states) + restarts.work());
        status.map_or(Ok(None), |status| found_in(space, status).map(Status::answer))
    }

    /// Runs greedy best-first search within `work`, and then improves on the solution that it finds.
    fn greedy_then_improve(&self, mut work: Work, budgets: AnyBudgets) -> Run<Option<Attempt>> {
        let mut walk = match self.best_first(Order::Greedy, &mut work)? {
            Some(Found::Goal(path)) => self.follow(&path)?,
            found => return Ok(found.map(Attempt::Exact)),
        };
        let is_best = self.in_spare_time(|solver| match solver.space.profile().objective {
            Objective::MinSum => solver.improve_total(&mut walk, budgets.improving).map(|()| false),
            Objective::MinMax | Objective::MaxMin => solver.improve_bottleneck(&mut walk, budgets.improving),
            Objective::MaxSum => Ok(false),
        })?;
        Ok(Some(if is_best == Some(true) { Attempt::Best(walk) } else { Attempt::Unproved(walk) }))
    }

    /// Runs work that only adds to a solution which has been found. It gives `None` if that work runs out of time, and
    /// keeps enough time back to report the solution.
    fn in_spare_time<T>(&self, work: impl FnOnce(&Solver) -> Run<T>) -> Run<Option<T>> {
        if self.limits().timeout.is_none() {
            return work(self).map(Some);
        }
        let limits = self.limits().for_spare_time();
        let hurried = || {
            let space = self.space.with_code_within(&limits)?;
            let solver = Solver::new(&space);
            if let Some(pruned) = self.pruned.get() {
                once(&solver.pruned, || {
                    pruned.as_ref().map(|pruned| pruned.with_code_within(&limits)).transpose()
                })?;
            }
            work(&solver)
        };
        match hurried() {
            Err(halt) if halt.is(Limit::Time) => Ok(None),
            result => result.map(Some),
        }
    }

    /// Restarting weighted A* (Richter, Thayer and Ruml, 2010): each search gives the guess less weight than the last.
    fn improve_total(&self, walk: &mut Walk, mut work: Work) -> Run<()> {
        for percent in GUESS_WEIGHTS {
            let Some(Found::Goal(path)) = self.best_first(Order::Weighted { percent }, &mut work)? else {
                break;
            };
            let found = self.follow(&path)?;
            if badness(self.space, &found) < badness(self.space, walk) {
                *walk = found;
            }
        }
        Ok(())
    }

    /// Searches again and again, each time without the moves that are as bad as the worst move of the last solution. Says
    /// whether the last is proved best.
    fn improve_bottleneck(&self, walk: &mut Walk, mut work: Work) -> Run<bool> {
        while !walk.steps.is_empty() {
            match self.best_first(Order::GreedyBetterThan(self.cost(walk)?), &mut work)? {
                Some(Found::Goal(path)) => *walk = self.follow(&path)?,
                Some(_) => break,
                None => return Ok(false),
            }
        }
        Ok(true)
    }

    /// Gives a solution the better of two lower bounds: `bound`, and that of a short search. Dijkstra's algorithm makes
    /// that search, because how deep breadth-first search gets on a budget depends on its threads.
    fn rate(&self, walk: Walk, mut bound: Score, budgets: AnyBudgets) -> Run<Rated> {
        let space = self.space;
        let work = budgets.bounding.min(work_of(space.limits().max_states.map_or(u64::MAX, |most| most / 2)));
        if space.profile().objective != Objective::MaxSum {
            let search = |solver: &Solver| {
                let mut search = Dijkstra::new(solver.space)?;
                search.run(work).map(|_| search.bound())
            };
            bound = bound.max(unless_out_of_room(self.in_spare_time(search))?.flatten().unwrap_or(0));
        }
        let bound = bound_of(space, bound).map(Bound::value);
        Ok(Rated { rating: Rating { is_best: bound == Some(self.cost(&walk)?), bound }, walk })
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::base::limits::Limits;
    use crate::engine::{Engine, Settings, Space};
    use crate::lang::instance::with_instance;

    /// The costly move solves this puzzle at once. A search for a cheaper way, or for a bound, is lost in an endless tree.
    const DETOUR: &str = r#"
        state.x = { type = "0..1000000000000000", start = 1 }
        move = [{ name = "on", for = "i in 0..1", do = "x = 2 * x + i" }, { name = "out", do = "x = 0", cost = 1000000 }]
        goal = { when = "x == 0", guide = "min(x, 1)" }
    "#;

    #[test]
    fn a_solution_is_kept_when_time_runs_out_in_improving_on_it() {
        let limits = Limits::new(None, None, Some(Duration::from_secs(4)));
        let settings = Settings { engine: Engine::Eval, limits, ..Settings::default() };
        let budgets = AnyBudgets { exact: 0, improving: Work::MAX / 2, ..AnyBudgets::default() };
        let rated = with_instance(DETOUR, |instance| {
            Solver::new(&Space::new(instance.case, &settings)?).any(budgets)
        })
        .unwrap()
        .unwrap();
        assert_eq!((&*rated.walk.steps[0].name, rated.rating.is_best), ("out", false));
    }
}
