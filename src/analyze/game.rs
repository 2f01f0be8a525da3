//! A case played a move at a time, with a short search after each move to see how things stand.

use super::side_limits::{SideLimits, unless_cut};
use super::transcript;
use crate::base::limits::{Limits, Run, Stop, unless_failed};
use crate::lang::instance::{Step, Walk};
use crate::solve::{Solver, badness};

/// For the searches that the player did not ask for, and so should not have to wait for.
const GLANCE: SideLimits = SideLimits::new(200_000, 1);
/// It has no limit on states, as a derived search visits a great many and keeps none.
const HINT: SideLimits = SideLimits::new(u64::MAX, 20);

pub struct Game {
    pub walk: Walk,
    /// The rest of a best way to a goal, last move first, while the player keeps to it.
    plan: Option<Vec<Step>>,
    /// After how many of the walk's moves no goal could be reached, if that is known.
    lost_after: Option<usize>,
    glance: SideLimits,
    hint: SideLimits,
}

pub enum Hint<'g> {
    /// A best way on from here, last move first.
    Plan(&'g [Step]),
    Lost(Loss),
    Stopped(Stop),
}

/// How things stand at the end of the moves made so far.
pub enum Standing {
    /// At a goal, with a best solution to compare if one was quickly found.
    Solved(Option<Rival>),
    Lost(Loss),
    Open,
}

pub struct Rival {
    pub best: Walk,
    /// Whether the player's solution is as good.
    pub is_matched: bool,
}

/// Why no goal can be reached.
#[derive(Clone, Copy)]
pub enum Loss {
    FromTheStart,
    ByAMove,
}

impl Game {
    /// Begins at the first start, which must exist. The searches heed the limits that the user has `given`.
    pub fn new(solver: &Solver, given: &Limits) -> Self {
        let walk = Walk { start: solver.start(0).to_vec(), steps: Vec::new() };
        let (glance, hint) = (GLANCE.at_most(given), HINT.or_given(given));
        Self { walk, plan: None, lost_after: None, glance, hint }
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

    /// The moves that a list of names stands for here, or why it stands for none.
    pub fn read(&self, solver: &Solver, names: &str) -> Run<Result<Vec<Step>, String>> {
        let here = solver.space.begun_at(self.walk.end().to_vec())?;
        Ok(match transcript::read(&here, names, self.walk.steps.len())? {
            Ok(mut walks) if walks.len() == 1 => Ok(walks.swap_remove(0).steps),
            Ok(_) => Err("Several moves have that name, so give its number.".into()),
            Err(illegal) => Err(illegal.problem),
        })
    }

    /// Finds out whether the game is lost, if that is quickly done.
    pub fn glance(&mut self, solver: &Solver) -> Run<()> {
        if_answered(self.search(solver, self.glance)).map(drop)
    }

    pub fn hint(&mut self, solver: &Solver) -> Run<Hint<'_>> {
        Ok(match unless_cut(self.search(solver, self.hint))? {
            Ok(()) => self.plan.as_deref().map_or(Hint::Lost(self.loss()), Hint::Plan),
            Err(stop) => Hint::Stopped(stop),
        })
    }

    pub fn standing(&self, solver: &Solver) -> Run<Standing> {
        if solver.is_goal(self.walk.end())? {
            return self.rival(solver).map(Standing::Solved);
        }
        Ok(if self.lost_after.is_some() { Standing::Lost(self.loss()) } else { Standing::Open })
    }

    fn loss(&self) -> Loss {
        if self.lost_after == Some(0) { Loss::FromTheStart } else { Loss::ByAMove }
    }

    fn rival(&self, solver: &Solver) -> Run<Option<Rival>> {
        let best = if_answered(self.glance.solve(solver.space, &solver.starts))?.flatten();
        // Under a wrong estimate or symmetry, the player may have beaten what was taken for a best solution.
        let own = badness(solver.space, &self.walk);
        let best = best.filter(|best| badness(solver.space, best) <= own);
        Ok(best.map(|best| Rival { is_matched: badness(solver.space, &best) == own, best }))
    }

    fn search(&mut self, solver: &Solver, budget: SideLimits) -> Run<()> {
        if self.plan.is_none() && self.lost_after.is_none() {
            match budget.solve(solver.space, self.walk.end())? {
                Some(walk) => self.plan = Some(walk.steps.into_iter().rev().collect()),
                None => self.lost_after = Some(self.walk.steps.len()),
            }
        }
        Ok(())
    }
}

/// A search that nobody asked for says nothing of a limit, nor of a move that fails far from the player.
fn if_answered<T>(result: Run<T>) -> Run<Option<T>> {
    Ok(unless_failed(unless_cut(result))?.and_then(Result::ok))
}
