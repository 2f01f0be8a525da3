//! A person playing one case of a puzzle, a move at a time. After each move, a short search checks whether a goal can
//! still be reached.

use super::side_limits::{SideLimits, catch_limit};
use super::transcript;
use crate::base::limits::{Limits, Run, Stop, unless_failed};
use crate::lang::instance::{Step, Walk};
use crate::solve::{Solver, badness};

/// Limits for the searches that the player did not ask for, and so should not have to wait for.
const QUICK_SEARCH_LIMITS: SideLimits = SideLimits::new(200_000, 1);
/// Limits for a hint. States are not limited, as a derived search visits a great many and stores none.
pub(super) const HINT_LIMITS: SideLimits = SideLimits::new(u64::MAX, 20);

/// One attempt at a case: the moves made so far, and what searches have found out about the current state.
pub struct Playthrough {
    pub walk: Walk,
    /// The rest of an optimal path to a goal, last move first. It is dropped when the player leaves that path.
    plan: Option<Vec<Step>>,
    /// The number of moves after which the goal was found to be unreachable, if it has been.
    lost_after: Option<usize>,
    quick_limits: SideLimits,
    hint_limits: SideLimits,
}

pub enum PlayerHint<'g> {
    /// An optimal path from the current state to a goal, last move first.
    Plan(&'g [Step]),
    Lost(Loss),
    Stopped(Stop),
}

/// How things stand at the end of the moves made so far.
pub enum PlayStatus {
    /// The player is at a goal. Holds an optimal solution to compare with, if one was found quickly.
    Solved(Option<BestComparison>),
    Lost(Loss),
    Open,
}

/// An optimal solution, to compare with the player's.
pub struct BestComparison {
    pub best: Walk,
    /// Whether the player's solution is as good as `best`.
    pub is_matched: bool,
}

/// Why no goal can be reached.
#[derive(Clone, Copy)]
pub enum Loss {
    FromTheStart,
    ByAMove,
}

impl Playthrough {
    /// Begins at the first start state, which must exist. Searches respect the limits that the user has `given`.
    pub fn new(solver: &Solver, given: &Limits) -> Self {
        let walk = Walk { start: solver.start(0).to_vec(), steps: Vec::new() };
        let (quick_limits, hint_limits) = (QUICK_SEARCH_LIMITS.at_most(given), HINT_LIMITS.or_given(given));
        Self { walk, plan: None, lost_after: None, quick_limits, hint_limits }
    }

    pub fn restart(&mut self, start: Vec<u64>) {
        (self.walk, self.plan, self.lost_after) = (Walk { start, steps: Vec::new() }, None, None);
    }

    pub fn make(&mut self, step: Step) {
        let is_planned = |next: Step| next.state == step.state && next.cost == step.cost;
        self.plan.take_if(|plan| !plan.pop().is_some_and(is_planned));
        self.walk.steps.push(step);
    }

    pub fn undo(&mut self) -> Option<Step> {
        let step = self.walk.steps.pop()?;
        self.plan = None;
        self.lost_after.take_if(|made| *made > self.walk.steps.len());
        Some(step)
    }

    /// The moves that a list of names stands for in the current state, or a message that says what is wrong with the
    /// list.
    pub fn read(&self, solver: &Solver, names: &str) -> Run<Result<Vec<Step>, String>> {
        let here = solver.space.begun_at(self.walk.end().to_vec())?;
        Ok(match transcript::read(&here, names, self.walk.steps.len())? {
            Ok(mut walks) if walks.len() == 1 => Ok(walks.swap_remove(0).steps),
            Ok(_) => Err("Several moves have that name, so give its number.".into()),
            Err(illegal) => Err(illegal.problem),
        })
    }

    /// Runs a short search to find out whether the goal has become unreachable.
    pub fn check_if_lost(&mut self, solver: &Solver) -> Run<()> {
        if_answered(self.search(solver, self.quick_limits)).map(drop)
    }

    pub fn hint(&mut self, solver: &Solver) -> Run<PlayerHint<'_>> {
        Ok(match catch_limit(self.search(solver, self.hint_limits))? {
            Ok(()) => self.plan.as_deref().map_or(PlayerHint::Lost(self.loss()), PlayerHint::Plan),
            Err(stop) => PlayerHint::Stopped(stop),
        })
    }

    pub fn standing(&self, solver: &Solver) -> Run<PlayStatus> {
        if solver.is_goal(self.walk.end())? {
            return self.compare_with_best(solver).map(PlayStatus::Solved);
        }
        Ok(if self.lost_after.is_some() { PlayStatus::Lost(self.loss()) } else { PlayStatus::Open })
    }

    fn loss(&self) -> Loss {
        if self.lost_after == Some(0) { Loss::FromTheStart } else { Loss::ByAMove }
    }

    fn compare_with_best(&self, solver: &Solver) -> Run<Option<BestComparison>> {
        let best = if_answered(self.quick_limits.solve(solver.space, &solver.starts))?.flatten();
        // If the file's estimate or symmetry is wrong, the player may have beaten the supposedly optimal solution.
        let own = badness(solver.space, &self.walk);
        let best = best.filter(|best| badness(solver.space, best) <= own);
        Ok(best.map(|best| BestComparison { is_matched: badness(solver.space, &best) == own, best }))
    }

    /// Searches from the current state and sets `plan` or `lost_after`, unless one of them is already known.
    fn search(&mut self, solver: &Solver, limits: SideLimits) -> Run<()> {
        if self.plan.is_none() && self.lost_after.is_none() {
            match limits.solve(solver.space, self.walk.end())? {
                Some(walk) => self.plan = Some(walk.steps.into_iter().rev().collect()),
                None => self.lost_after = Some(self.walk.steps.len()),
            }
        }
        Ok(())
    }
}

/// Turns a limit or an error into `None`. The player did not ask for the search, and so should not be told that it gave
/// up, or that a rule fails in some distant state.
fn if_answered<T>(result: Run<T>) -> Run<Option<T>> {
    Ok(unless_failed(catch_limit(result))?.and_then(Result::ok))
}
