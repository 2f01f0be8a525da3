//! Algebra as a member of the portfolios: for a verdict on a group, and for a best solution where moves commute.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use itertools::Itertools;

use super::Solver;
use crate::actions;
use crate::algebra::{Algebra, Meter, Obstacle, Refutation, Scope, Solvable, Try, settled};
use crate::base::limits::{During, Run, Task};
use crate::base::tuning::ALGEBRAIC_CENSUS_WORK;
use crate::base::tuning::{
    ALGEBRA_CREDIT, ALGEBRA_STATE_BITS, COMMUTING_CREDIT, GUARDED_ALGEBRA_SHARE, LEAST_ACTION_WORK,
    MAX_ACTION_WORK, MAX_ALGEBRA_WORK, UNGUARDED_ALGEBRA_SHARE,
};
use crate::engine::Strategy;
use crate::lang::layout::Field;
use crate::search::bfs::Census;
use crate::search::{Budget, Found, Objective, Path, Search, Status, System, Work};

/// The search for a verdict on a group, or for a best solution where moves commute.
pub struct AlgebraSearch<'s, 'a> {
    solver: &'s Solver<'a>,
    /// Whether every move seems to be always available. It is `None` until the first step.
    seems_unguarded: Option<bool>,
    /// The least work with which the structure is looked for again.
    due: Work,
}

impl<'s, 'a> AlgebraSearch<'s, 'a> {
    pub fn new(solver: &'s Solver<'a>) -> Self {
        Self { solver, seems_unguarded: None, due: LEAST_ACTION_WORK }
    }
}

impl Search for AlgebraSearch<'_, '_> {
    fn step(&mut self, budget: Budget) -> Run<Status> {
        let solver = self.solver;
        if !solver.may_use_algebra() {
            return Ok(Status::GaveUp);
        }
        let work = match *self.seems_unguarded.get_or_insert_with(|| solver.seems_unguarded()) {
            true => ALGEBRA_CREDIT + budget.work / UNGUARDED_ALGEBRA_SHARE,
            // A permutation that moves only sometimes may well be a sliding puzzle.
            false if solver.layout.fields.iter().any(Field::is_permutation) => {
                budget.work / UNGUARDED_ALGEBRA_SHARE
            }
            false => budget.work / GUARDED_ALGEBRA_SHARE,
        };
        let work = work.saturating_mul(solver.space.settings.thresholds.eagerness).min(MAX_ALGEBRA_WORK);
        if work < self.due {
            return Ok(Status::Running { depth: 0 });
        }
        let found = match solver.algebra(work)? {
            Ok(algebra) if algebra.permuting().is_none() => {
                self.due = 0;
                solver.solve_commuting(
                    &algebra,
                    true,
                    budget.work.saturating_mul(16).saturating_add(COMMUTING_CREDIT),
                )?
            }
            Ok(algebra) => solver.reachable_goal(&algebra, work)?.and_then(|solvable| match solvable {
                Some(_) => Err(Obstacle::NotCommuting),
                None => Ok(Found::Disproved),
            }),
            Err(obstacle) => Err(obstacle),
        };
        Ok(match found {
            Ok(found) => Status::Done(found),
            Err(Obstacle::Effort) if work < MAX_ALGEBRA_WORK => {
                self.due = if self.due == 0 { 0 } else { (4 * work).min(MAX_ALGEBRA_WORK) };
                Status::Running { depth: 0 }
            }
            Err(obstacle) => {
                solver.space.log(|| format!("algebra: no best solution, as {obstacle}"));
                Status::GaveUp
            }
        })
    }
}

impl Solver<'_> {
    pub(super) fn may_use_algebra(&self) -> bool {
        self.space.settings.strategy == Strategy::Auto && self.case.rules.valued.is_none()
    }

    /// Runs an algebraic method with a budget of work.
    pub(super) fn metered<T>(
        &self,
        work: Work,
        method: impl FnOnce(&mut Meter) -> Try<T>,
    ) -> Run<Result<T, Obstacle>> {
        settled(method(&mut Meter::new(self.limits(), work))).during(Task::Algebra)
    }

    /// The structure of the moves, if about this much work or an earlier call finds it.
    pub(super) fn algebra(&self, work: Work) -> Run<Result<Arc<Algebra>, Obstacle>> {
        // Algebra takes each part of a tuple for a cell, and so cannot use actions that join them.
        let has_joined_cells = self.layout.fields.iter().any(|field| field.joined_sizes().is_some());
        let actions = || match has_joined_cells {
            true => Ok(Err(actions::Obstacle::TooManyCases)),
            false => self.space.actions(work.min(MAX_ACTION_WORK)),
        };
        self.algebra.get_or_try(work, || {
            let result = self.metered(work, |meter| Algebra::of(self, Scope::All(&actions), meter))?;
            Ok(result.inspect(|algebra| self.space.log(|| format!("algebra: {}", algebra.describe()))))
        })
    }

    /// The structure of the moves for a question that has no other quick answer. The log is told if there is none.
    pub(super) fn algebra_with_full_budget(&self) -> Run<Option<Arc<Algebra>>> {
        if !self.may_use_algebra() {
            return Ok(None);
        }
        let found = self.algebra(if self.seems_unguarded() { MAX_ALGEBRA_WORK } else { MAX_ACTION_WORK })?;
        Ok(found.inspect_err(|obstacle| self.space.log(|| format!("algebra: none, as {obstacle}"))).ok())
    }

    /// Whether algebra has been found to apply, or might be with more work.
    pub(super) fn may_be_group(&self) -> bool {
        self.algebra.is_promising()
    }

    /// Whether the first few states along a walk all have the same number of moves. It only guides how work is shared.
    fn seems_unguarded(&self) -> bool {
        let (mut state, mut counts) =
            (self.starts.chunks(self.width()).next().map(<[u64]>::to_vec), Vec::new());
        while let Some(steps) =
            state.filter(|_| counts.len() < 3).and_then(|state| self.steps_from(&state).ok())
        {
            counts.push(steps.len());
            state = steps.into_iter().next().map(|step| step.state);
        }
        counts.len() == 3 && counts.iter().all_equal()
    }

    /// The structure of the moves, if they commute and that is found at once. A search would only delay it. Once this
    /// has failed on one case, the later cases leave algebra to take its turn in the portfolio.
    fn commuting_at_once(&self) -> Run<Option<Algebra>> {
        let (settings, bits) =
            (self.space.settings, self.layout.used_bits.iter().map(|word| word.count_ones()).sum::<u32>());
        let is_wanted = self.may_use_algebra() && settings.external.is_none();
        if !is_wanted || bits < ALGEBRA_STATE_BITS || settings.has_early_algebra_failed.load(Relaxed) {
            return Ok(None);
        }
        let work = if self.seems_unguarded() { MAX_ACTION_WORK } else { LEAST_ACTION_WORK };
        let algebra = self.metered(work, |meter| Algebra::of(self, Scope::Commuting, meter))?.ok();
        settings.has_early_algebra_failed.fetch_or(algebra.is_none(), Relaxed);
        Ok(algebra)
    }

    /// The number of states at each depth, if the moves turn dials and it is found at once.
    pub(super) fn census_at_once(&self) -> Run<Option<Census>> {
        let has_small_cells = self.layout.fields.iter().all(|field| field.width <= u8::BITS);
        if self.is_symmetric() || !has_small_cells || !self.seems_unguarded() {
            return Ok(None);
        }
        let Some(algebra) = self.commuting_at_once()? else { return Ok(None) };
        let census = self.metered(ALGEBRAIC_CENSUS_WORK, |meter| algebra.census(meter))?.ok();
        // Only a search can stop at exactly the limit on states.
        let census = census.filter(|census| self.limits().admit(census.states).is_ok());
        census.iter().for_each(|_| self.space.log(|| format!("algebra: {}", algebra.describe())));
        Ok(census)
    }

    /// A best solution, if the moves commute and it is found at once.
    pub(super) fn solve_at_once(&self) -> Run<Option<Path>> {
        let settings = self.space.settings;
        let algebra = if self.case.rules.goal.is_some() { self.commuting_at_once()? } else { None };
        let Some(algebra) = algebra else { return Ok(None) };
        Ok(match self.solve_commuting(&algebra, true, COMMUTING_CREDIT)? {
            Ok(Found::Goal(path)) => {
                self.space.log(|| format!("algebra: {}", algebra.describe()));
                Some(path)
            }
            Ok(_) => None,
            Err(_) => {
                settings.has_early_algebra_failed.store(true, Relaxed);
                None
            }
        })
    }

    /// A solution by elimination, or the proof that there is none.
    pub(super) fn solve_commuting(
        &self,
        algebra: &Algebra,
        must_be_best: bool,
        work: Work,
    ) -> Run<Result<Found, Obstacle>> {
        self.solve_commuting_by(algebra, must_be_best, &mut Meter::new(self.limits(), work))
    }

    /// Runs [`Self::solve_commuting`] within the work and the limits of a meter.
    pub(super) fn solve_commuting_by(
        &self,
        algebra: &Algebra,
        must_be_best: bool,
        meter: &mut Meter,
    ) -> Run<Result<Found, Obstacle>> {
        if must_be_best && self.space.profile().objective != Objective::MinSum {
            return Ok(Err(Obstacle::Costs));
        }
        let solved = settled(algebra.solve(must_be_best, meter)).during(Task::Algebra)?;
        Ok(solved.map(|solved| match solved {
            Ok(path) => {
                self.is_solved_by_algebra.fetch_or(must_be_best, Relaxed);
                Found::Goal(path)
            }
            Err(refutation) => {
                self.refutation.get_or_init(|| refutation);
                Found::Disproved
            }
        }))
    }

    /// A goal of a permutation puzzle that can be reached. If there is none, the proof of that is kept.
    pub(super) fn reachable_goal(
        &self,
        algebra: &Algebra,
        work: Work,
    ) -> Run<Result<Option<Solvable>, Obstacle>> {
        let Some(puzzle) = algebra.permuting() else { return Ok(Err(Obstacle::NotPermutations)) };
        let keep = |refutation: Refutation| _ = self.refutation.set(refutation);
        Ok(self.metered(work, |meter| puzzle.judge(meter))?.map(|verdict| verdict.map_err(keep).ok()))
    }

    /// Algebra's proof that no goal can be reached, if it has one already or soon finds one.
    pub(super) fn refute(&self) -> Run<Option<&Refutation>> {
        if self.refutation.get().is_none()
            && self.may_use_algebra()
            && self.seems_unguarded()
            && let Ok(algebra) = self.algebra(COMMUTING_CREDIT)?
        {
            match algebra.permuting() {
                Some(_) => _ = self.reachable_goal(&algebra, COMMUTING_CREDIT)?,
                None => _ = self.solve_commuting(&algebra, false, COMMUTING_CREDIT)?,
            }
        }
        Ok(self.refutation.get())
    }
}
