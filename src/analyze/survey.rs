//! Gathers the data for `graph` and `report`: a case's answer, its number of states, and the states around its
//! solution.
//!
//! Only the search for the answer gets the user's full limits. The other searches have small budgets, so a huge puzzle
//! gives a less detailed picture rather than none.

use std::borrow::Cow;

use super::appraisal::Appraisal;
use super::neighbourhood::Neighbourhood;
use super::side_limits::{SideLimits, catch_limit};
use crate::base::limits::{Run, Stop};
use crate::base::tuning::AnyBudgets;
use crate::engine::Space;
use crate::lang::instance::{Instance, Walk};
use crate::lang::typing::rules::{Contest, Hint};
use crate::search::bfs;
use crate::search::graph::StateGraph;
use crate::solve::{Rated, Rating, Reason, Solver};

/// The most states in a picture.
pub const DRAWN: usize = 500;
/// How many states are drawn besides the solution's, when there are too many to draw them all.
const EXTRA_STATES: usize = 120;
const COUNT_LIMITS: SideLimits = SideLimits::new(4_000_000, 3);
/// Limits for computing each state's distance to a goal, which needs the whole graph.
const DISTANCE_LIMITS: SideLimits = SideLimits::new(200_000, 3);
pub(super) const NEIGHBOURHOOD_LIMITS: SideLimits = SideLimits::new(u64::MAX, 3);
/// Limits for drawing, which must happen even when the search has used up the user's time.
const DRAWING_LIMITS: SideLimits = SideLimits::new(u64::MAX, 20);

pub enum SolveOutcome<'s> {
    /// A best solution, or else any solution with its rating.
    Solved(Cow<'s, Walk>, Option<Rating>),
    Impossible,
    /// Nothing is known, as the search was cut short.
    Stopped(Stop),
    NoGoal,
    /// The file is a game or a puzzle with chance, and so has values in place of a solution.
    Valued(Contest, Box<Appraisal>),
}

pub struct Survey<'s> {
    pub finding: SolveOutcome<'s>,
    /// Why the goal is impossible, if it is.
    pub why: Option<Reason>,
    /// The puzzle file's output template, filled in, unless a limit prevented that.
    pub printed: Option<String>,
    /// How many states can be reached, if they could be counted.
    pub states: Option<u64>,
    /// The states at each depth; only at the first depths, if they could not all be counted.
    pub layers: bfs::Layers,
    pub neighbourhood: Neighbourhood,
}

impl Solver<'_> {
    /// Surveys the case, and lets `draw` make a picture of it. If `wants_any`, no best solution is searched for.
    pub fn survey<T>(&self, wants_any: bool, draw: impl FnOnce(&Instance, Survey) -> Run<T>) -> Run<T> {
        // A picture merges symmetric states into one node, so it must not use a symmetry that could not be confirmed.
        // The confirmation does not cover the odds of a move with chance.
        let has_chance = self.case.rules.valued.is_some()
            && self.case.rules.moves.iter().any(|rule| rule.chance.is_some());
        if (has_chance || catch_limit(self.confirm_forms())?.is_err()) && self.is_symmetric() {
            return Solver::new(&self.space.without(&[Hint::Symmetry])?).survey(wants_any, draw);
        }
        let survey = Survey::of(self, wants_any)?;
        self.with_side_limits(DRAWING_LIMITS, |solver| draw(solver, survey))
    }
}

impl<'s> SolveOutcome<'s> {
    /// Searches for a best solution, and for any solution if a limit stops that search or `wants_any`.
    fn of(solver: &'s Solver, wants_any: bool) -> Run<Self> {
        if solver.case.rules.goal.is_none() {
            return Ok(Self::NoGoal);
        }
        let rated = |rated: Rated| Self::Solved(Cow::Owned(rated.walk), Some(rated.rating));
        if wants_any {
            let found = catch_limit(solver.any(AnyBudgets::default()))?;
            return Ok(found.map_or_else(Self::Stopped, |found| found.map_or(Self::Impossible, rated)));
        }
        let stop = match catch_limit(solver.solution())? {
            Ok(found) => {
                return Ok(found.map_or(Self::Impossible, |walk| Self::Solved(Cow::Borrowed(walk), None)));
            }
            Err(stop) => stop,
        };
        let limits = SideLimits::NONE.or_given(solver.limits());
        let found = solver
            .with_side_limits(limits, |solver| solver.any(AnyBudgets { exact: 0, ..AnyBudgets::default() }));
        Ok(catch_limit(found)?.ok().flatten().map_or(Self::Stopped(stop), rated))
    }
}

impl<'s> Survey<'s> {
    fn of(solver: &'s Solver, wants_any: bool) -> Run<Self> {
        let space = solver.space;
        if let Some(valued) = &space.case.rules.valued {
            let (appraisal, neighbourhood) = Appraisal::of(solver)?;
            let printed = appraisal.start.as_ref().and_then(|start| start.printed.clone());
            let (finding, (states, layers)) =
                (SolveOutcome::Valued(valued.contest, appraisal.into()), count(space)?);
            return Ok(Self { finding, why: None, printed, states, layers, neighbourhood });
        }
        let finding = SolveOutcome::of(solver, wants_any)?;
        let (states, layers) = count(space)?;

        let (solution, is_best) = match &finding {
            SolveOutcome::Solved(walk, rating) => (Some(&**walk), rating.is_none_or(|rating| rating.is_best)),
            _ => (None, false),
        };
        let max_nodes = match states {
            Some(states) if states <= DRAWN as u64 => DRAWN,
            _ => room_around(solution),
        };
        let mut neighbourhood = NEIGHBOURHOOD_LIMITS
            .run(space, &space.starts, |space| Neighbourhood::gather(space, solution, max_nodes))?;
        match finding {
            SolveOutcome::NoGoal | SolveOutcome::Valued(..) => {}
            SolveOutcome::Impossible => neighbourhood.mark_all_dead_ends(),
            SolveOutcome::Solved(..) | SolveOutcome::Stopped(_) => {
                let counts_moves = space.case.rules.counts_moves();
                neighbourhood.measure_locally(solution.filter(|_| counts_moves && is_best));
                if !neighbourhood.is_whole && states.is_some_and(|states| states <= DISTANCE_LIMITS.states) {
                    side_search(DISTANCE_LIMITS, space, |space| {
                        neighbourhood.measure_in(&StateGraph::explore(space, None)?)
                    })?
                    .ok();
                }
            }
        }

        let template = || catch_limit(solver.templated(solution)).map(Result::unwrap_or_default);
        let (why, printed) = match finding {
            SolveOutcome::Solved(_, None) => (None, template()?),
            SolveOutcome::Impossible => (Some(solver.why()?), template()?),
            _ => (None, None),
        };
        Ok(Self { finding, why, printed, states, layers, neighbourhood })
    }
}

/// How many states are drawn, when there are too many to draw them all.
pub(super) fn room_around(walk: Option<&Walk>) -> usize {
    DRAWN.min(EXTRA_STATES + walk.map_or(0, |walk| walk.steps.len() + 1))
}

/// Runs `work` under the tighter of `limits` and the user's limits. Hitting a limit gives the inner `Err`.
fn side_search<T>(
    limits: SideLimits,
    space: &Space,
    work: impl FnOnce(&Space) -> Run<T>,
) -> Run<Result<T, Stop>> {
    catch_limit(limits.at_most(space.limits()).run(space, &space.starts, work))
}

/// The number of states and the size of each BFS layer. If the count is cut short, only the first layers.
fn count(space: &Space) -> Run<(Option<u64>, bfs::Layers)> {
    Ok(match side_search(COUNT_LIMITS, space, |space| bfs::census(space))? {
        Ok(census) => (Some(census.states), census.layers),
        Err(Stop { progress, .. }) => {
            // Count again, two layers less deep: the last layer reached is unfinished, and the one before it may take
            // too long.
            let depth = usize::try_from(progress.depth - 2).unwrap_or(0);
            let first = side_search(COUNT_LIMITS, space, |space| bfs::enumerate(space, Some(depth)))?;
            (None, first.map(|(census, _)| census.layers).unwrap_or_default())
        }
    })
}
