//! Any solution by algebra, and how much work the other searches get once algebra is sure of one.

use super::Solver;
use super::any::Attempt;
use crate::algebra::{self, Algebra, Meter, Permuting, Solvable, settled};
use crate::base::limits::{During, Limit, Run, Task};
use crate::base::tuning::{
    AnyBudgets, BEAM_GROUP_DEPTH, BEAM_SLIDING_BITS, GROUP_TEST_WORK, MAX_ALGEBRA_WORK,
    MAX_WORD_SEARCH_WIDTH, SHORTENING_WORK_PER_SECOND, WORK_BEFORE_ALGEBRA,
};
use crate::search::{Found, Objective, Path, System, Work};

impl Solver<'_> {
    /// The work that the time limit allows for shortening a solution, if there is a limit.
    pub(super) fn work_in_time_limit(&self) -> Option<Work> {
        self.limits().timeout.map(|time| (time.as_secs_f64() * SHORTENING_WORK_PER_SECOND) as Work)
    }

    /// The budgets of the searches that come before algebra, if algebra will find a solution where they fail.
    pub(super) fn budgets_before_algebra(&self, budgets: AnyBudgets) -> Run<Option<AnyBudgets>> {
        if !self.may_use_algebra() {
            return Ok(None);
        }
        let Ok(algebra) = self.algebra(GROUP_TEST_WORK)? else { return Ok(None) };
        let Some(puzzle) = algebra.permuting() else {
            let finds_best = self.space.profile().objective == Objective::MinSum && algebra.costs().is_some();
            return Ok(finds_best.then_some(AnyBudgets { guided: 0, beam: 0, ..budgets }));
        };
        let suits_beam = self.metered(GROUP_TEST_WORK / 8, |meter| puzzle.count(meter))?.is_ok_and(|count| {
            match puzzle.is_sliding() {
                true => count.bits() <= BEAM_SLIDING_BITS,
                false => count.bits() as f64 <= BEAM_GROUP_DEPTH * (puzzle.generators() as f64 - 1.0).log2(),
            }
        });
        let beam = if suits_beam {
            self.work_in_time_limit().map_or(budgets.beam / 8, |work| work / 2)
        } else {
            WORK_BEFORE_ALGEBRA.min(budgets.beam)
        };
        Ok(Some(AnyBudgets { beam, guided: budgets.guided.min(WORK_BEFORE_ALGEBRA / 2), ..budgets }))
    }

    /// A verdict and a solution, if algebra applies.
    pub(super) fn any_by_algebra(&self, budgets: AnyBudgets) -> Run<Option<Attempt>> {
        let Some(algebra) = self.algebra_with_full_budget()? else { return Ok(None) };
        let work = self.work_in_time_limit().unwrap_or(budgets.shortening);
        let found = match algebra.permuting() {
            None => match self.solve_commuting_by(
                &algebra,
                true,
                &mut Meter::new(&self.limits().for_spare_time(), work / 4),
            ) {
                Ok(Ok(found)) => return Ok(Some(Attempt::Exact(found))),
                Err(halt) if !halt.is(Limit::Time) => return Err(halt),
                _ => self.solve_commuting(&algebra, false, MAX_ALGEBRA_WORK)?,
            },
            Some(puzzle) => match self.reachable_goal(&algebra, MAX_ALGEBRA_WORK)? {
                Ok(Some(solvable)) => self.short_word(&algebra, puzzle, &solvable, work)?.map(Found::Goal),
                verdict => verdict.map(|_| Found::Disproved),
            },
        };
        Ok(match found {
            Ok(Found::Goal(path)) => Some(Attempt::Unproved(self.follow(&path)?)),
            Ok(found) => Some(Attempt::Exact(found)),
            Err(obstacle) => {
                self.space.log(|| format!("algebra: no solution, as {obstacle}"));
                None
            }
        })
    }

    /// A solution of a permutation puzzle. Ever wider searches shorten it until `work` is spent or time is nearly up.
    fn short_word(
        &self,
        algebra: &Algebra,
        puzzle: &Permuting,
        solvable: &Solvable,
        work: Work,
    ) -> Run<Result<Path, algebra::Obstacle>> {
        let mut best = match self
            .metered(MAX_ALGEBRA_WORK, |meter| puzzle.solve(solvable, algebra.costs(), 1, meter))?
        {
            Ok(first) => first,
            Err(obstacle) => return Ok(Err(obstacle)),
        };
        let limits = self.limits().for_spare_time();
        let (mut meter, mut width, mut last_work) = (Meter::new(&limits, work), 1, 0);
        while !puzzle.is_sliding() && width < MAX_WORD_SEARCH_WIDTH && 2 * last_work < meter.left {
            self.space.log(|| {
                format!("algebra: a solution of {} moves, and a search for a shorter one", best.1.len())
            });
            let before = meter.left;
            width *= 2;
            match settled(puzzle.solve(solvable, algebra.costs(), width, &mut meter)).during(Task::Algebra) {
                Ok(Ok(found)) => best = best.min(found),
                Err(halt) if !halt.is(Limit::Time) => return Err(halt),
                _ => break,
            }
            last_work = before - meter.left;
        }
        Ok(Ok(algebra::path(best.1)))
    }
}
