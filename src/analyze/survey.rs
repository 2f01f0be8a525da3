//! What a picture of a case can show: the answer, the size, and the states around the solution.
//!
//! Only the answer is searched for under the user's limits. The rest has small budgets, so a huge puzzle
//! gives a poorer picture rather than none.

use super::neighbourhood::Neighbourhood;
use super::side_limits::{SideLimits, unless_cut};
use crate::base::limits::{Run, Stop};
use crate::engine::Space;
use crate::lang::instance::{Instance, Walk};
use crate::lang::typing::rules::Hint;
use crate::search::bfs;
use crate::search::graph::StateGraph;
use crate::solve::{Reason, Solver};

/// The most states in a picture.
pub const DRAWN: usize = 500;
/// How many states are drawn beside the solution's, when they cannot all be.
const BESIDE: usize = 120;
const COUNTING: SideLimits = SideLimits::new(4_000_000, 3);
/// For the distance from each state to a goal, which needs the whole graph.
const MEASURING: SideLimits = SideLimits::new(200_000, 3);
const GATHERING: SideLimits = SideLimits::new(u64::MAX, 3);
/// For the pictures, which are drawn even when the search has used up its time.
const DRAWING: SideLimits = SideLimits::new(u64::MAX, 20);

pub enum Finding<'s> {
    Solved(&'s Walk),
    Impossible,
    /// Nothing is known, as the search was cut short.
    Stopped(Stop),
    NoGoal,
}

pub struct Survey<'s> {
    pub finding: Finding<'s>,
    /// Why the goal is impossible, if it is.
    pub why: Option<Reason>,
    /// The file's own template, filled in, unless a limit prevented that.
    pub printed: Option<String>,
    /// How many states can be reached, if they could be counted.
    pub states: Option<u64>,
    /// The states at each depth; only at the first depths, if they could not all be counted.
    pub layers: bfs::Layers,
    pub neighbourhood: Neighbourhood,
}

impl Solver<'_> {
    /// Surveys the case, and lets `draw` make a picture of it.
    pub fn survey<T>(&self, draw: impl FnOnce(&Instance, Survey) -> Run<T>) -> Run<T> {
        // A picture gives one node to all the states of a form, and so cannot use a symmetry that was not confirmed.
        if unless_cut(self.confirm_forms())?.is_err() && self.is_symmetric() {
            return Solver::new(&self.space.without(&[Hint::Symmetry])?).survey(draw);
        }
        let survey = Survey::of(self)?;
        self.aside(DRAWING, |solver| draw(solver, survey))
    }
}

impl<'s> Survey<'s> {
    fn of(solver: &'s Solver) -> Run<Self> {
        let space = solver.space;
        let finding =
            match space.case.rules.goal.as_ref().map(|_| unless_cut(solver.solution())).transpose()? {
                None => Finding::NoGoal,
                Some(Ok(Some(walk))) => Finding::Solved(walk),
                Some(Ok(None)) => Finding::Impossible,
                Some(Err(stop)) => Finding::Stopped(stop),
            };
        let (states, layers) = count(space)?;

        let solution = if let Finding::Solved(walk) = finding { Some(walk) } else { None };
        let room = match states {
            Some(states) if states <= DRAWN as u64 => DRAWN,
            _ => DRAWN.min(BESIDE + solution.map_or(0, |walk| walk.steps.len() + 1)),
        };
        let mut neighbourhood =
            GATHERING.spend(space, &space.starts, |space| Neighbourhood::gather(space, solution, room))?;
        match finding {
            Finding::NoGoal => {}
            Finding::Impossible => neighbourhood.give_up(),
            Finding::Solved(_) | Finding::Stopped(_) => {
                let counts_moves = space.case.rules.counts_moves();
                neighbourhood.measure_alone(solution.filter(|_| counts_moves));
                if !neighbourhood.is_whole && states.is_some_and(|states| states <= MEASURING.states) {
                    aside(MEASURING, space, |space| {
                        neighbourhood.measure_in(&StateGraph::explore(space, None)?)
                    })?
                    .ok();
                }
            }
        }

        let template = || unless_cut(solver.templated(solution)).map(Result::unwrap_or_default);
        let (why, printed) = match finding {
            Finding::Solved(_) => (None, template()?),
            Finding::Impossible => (Some(solver.why()?), template()?),
            Finding::Stopped(_) | Finding::NoGoal => (None, None),
        };
        Ok(Self { finding, why, printed, states, layers, neighbourhood })
    }
}

fn aside<T>(budget: SideLimits, space: &Space, work: impl FnOnce(&Space) -> Run<T>) -> Run<Result<T, Stop>> {
    unless_cut(budget.at_most(space.limits()).spend(space, &space.starts, work))
}

fn count(space: &Space) -> Run<(Option<u64>, bfs::Layers)> {
    Ok(match aside(COUNTING, space, |space| bfs::census(space))? {
        Ok(census) => (Some(census.states), census.layers),
        Err(Stop { progress, .. }) => {
            // The last layer that the count reached is unfinished, and the one before may have taken too long.
            let depth = usize::try_from(progress.depth - 2).unwrap_or(0);
            let first = aside(COUNTING, space, |space| bfs::enumerate(space, Some(depth)))?;
            (None, first.map(|(census, _)| census.layers).unwrap_or_default())
        }
    })
}
