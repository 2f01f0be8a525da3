//! Answers by algebra, for puzzles whose moves have a structure that makes search needless.
//!
//! | the moves | what is known of them |
//! | --- | --- |
//! | permute pieces, or slide them into one hole | a count, a random state, a verdict, and some solution |
//! | turn dials, as in Lights Out | the same, and a best solution |
//! | add to counters | a verdict and a best solution |
//!
//! The structure is derived from the rules, and holds in every reachable state. No hint plays a part.

mod counters;
mod echelon;
mod formulas;
mod group;
mod meter;
mod modular;
mod normal_form;
mod null_space;
mod peeling;
mod permuting;
mod sites;
mod sliding;
mod tokens;
mod words;

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;
use num_bigint::BigUint;

use crate::actions::{self, Actions, Codes, Cube};
use crate::base::limits::Run;
use crate::base::tuning::MAX_ACTION_WORK;
use crate::lang::instance::Instance;
use crate::search::Path;
use crate::search::bfs::Census;
use counters::Counters;
use formulas::Formulas;
pub use group::{Kind, PieceCells};
pub use meter::{Meter, Obstacle, Try, settled};
use meter::{Unfinished, require};
use modular::Dials;
pub use permuting::{Permuting, Solvable};
use sites::Sites;
use sliding::Board;
use tokens::{TokenSet, Tokens};

/// The most ways to meet the goal that are judged one by one.
const MAX_GOALS: usize = 4096;

/// How often each move is made.
type Counts = Vec<u64>;

/// Gives a case's actions, which are derived only if they are needed.
type ActionSource<'a> = &'a dyn Fn() -> Run<Result<Arc<Actions>, actions::Obstacle>>;

/// Which structures are looked for.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    /// Only moves that commute, which are soon found or ruled out.
    Commuting,
    /// Groups too. Sliding puzzles and unusual goals need the case's actions.
    All(ActionSource<'a>),
}

impl Scope<'_> {
    fn actions(self) -> Run<Result<Arc<Actions>, actions::Obstacle>> {
        match self {
            Self::Commuting => Ok(Err(actions::Obstacle::Effort)),
            Self::All(source) => source(),
        }
    }
}

/// A reachable state, as the code of each cell, and some choices that lead to it from the start.
pub struct Sample {
    pub state: Vec<i64>,
    pub choices: Vec<u32>,
}

/// Why a goal cannot be reached.
#[derive(Clone, Debug)]
pub enum Obstruction {
    /// Of the places that these pieces can reach, only so many suit them, which is too few.
    NoPlace { pieces: Vec<PieceCells>, places: usize },
    /// Each move keeps the sum of these pieces' twists, modulo a number, and the goal has another sum.
    Twist { kind: Kind, modulus: usize },
    /// Each move is an even permutation of these pieces taken together, and the goal needs an odd one.
    Parity { kinds: Vec<Kind> },
    /// Wherever the `placed` pieces are in places that suit them, one of the `misfits` is not. `order` is that of the
    /// group.
    Settled { placed: Vec<PieceCells>, misfits: Vec<PieceCells>, settles_all: bool, order: BigUint },
    /// The moves commute, and no counts of them solve the equations.
    NoCounts,
}

/// The proof that none of the ways to meet the goal can be reached.
#[derive(Clone, Debug)]
pub struct Refutation {
    /// What is in the way of the most nearly possible of them.
    pub obstruction: Obstruction,
    pub ways: usize,
    /// Whether it speaks of the walks that bring a hole back to where it starts.
    pub has_hole: bool,
}

/// What the moves of a case are.
pub struct Algebra {
    structure: Structure,
    /// The cost of each move, if all are fixed and above 0.
    costs: Option<Vec<i64>>,
}

enum Structure {
    Counters(Counters),
    Dials { tokens: Tokens, dials: Dials, goals: Result<Vec<TokenSet>, Obstacle> },
    Permuting(Box<Permuting>),
}

impl Algebra {
    /// Finds the structure of the moves.
    pub fn of(instance: &Instance, scope: Scope, meter: &mut Meter) -> Try<Self> {
        require(instance.starts.len() == instance.width(), Obstacle::NotOneStart)?;
        let fields = instance.layout.fields.iter();
        let start =
            fields.flat_map(|field| field.codes_in(instance.start(0))).map(|code| code as i64).collect_vec();
        match Self::of_formulas(instance, &start, scope, meter) {
            Err(Unfinished::Obstacle(obstacle)) => {
                let actions = scope.actions()?.map_err(|lacking| match lacking {
                    actions::Obstacle::Effort => Obstacle::Effort,
                    _ => obstacle,
                })?;
                let bytes = actions::cells_of(instance, instance.start(0));
                let board = settled(Board::of(&actions, &bytes, meter))?.map_err(|_| obstacle)?;
                let tokens = board.tokens(&start, meter)?;
                let cubes = goal_cubes(instance, &actions, &|cube| board.narrow(cube), meter)?;
                let goals =
                    cubes.map(|cubes| cubes.iter().flat_map(|cube| board.goals_in(cube, &tokens)).collect());
                Ok(Self {
                    structure: Structure::Permuting(
                        Permuting::new(tokens, Some(board), goals, meter)?.into(),
                    ),
                    costs: None,
                })
            }
            found => found,
        }
    }

    fn of_formulas(instance: &Instance, start: &[i64], scope: Scope, meter: &mut Meter) -> Try<Self> {
        let formulas = Formulas::of(instance, meter.left)?;
        let costs = formulas.costs();
        if let Some(steps) =
            Counters::steps_of(&formulas).filter(|steps| steps.iter().flatten().any(|&step| step != 0))
        {
            require(instance.layout.fields.iter().all(|field| !field.distinct), Obstacle::Guarded)?;
            return Ok(Self {
                structure: Structure::Counters(Counters::new(&formulas, steps, start.to_vec())?),
                costs,
            });
        }
        let sites = Sites::of(instance, &formulas, meter)?;
        require(matches!(scope, Scope::All(_)) || sites.stay_in_place(), Obstacle::NotCommuting)?;
        let tokens = sites.tokens(instance, start, meter)?;
        let goals = match sites.where_true(formulas.goal, &tokens) {
            Some(goals) => Ok(goals),
            None => goals_by_actions(instance, &tokens, scope, meter)?,
        };
        let structure = match Dials::of(&tokens) {
            Some(dials) => Structure::Dials { tokens, dials, goals },
            None => {
                let goals = goals.map(|goals| goals.into_iter().map(|goal| (0, goal)).collect());
                Structure::Permuting(Permuting::new(tokens, None, goals, meter)?.into())
            }
        };
        Ok(Self { structure, costs })
    }

    /// What the log says of it.
    pub fn describe(&self) -> String {
        match &self.structure {
            Structure::Counters(_) => "the moves add to counters, and commute".into(),
            Structure::Dials { .. } => "the moves turn dials, and commute".into(),
            Structure::Permuting(puzzle) => puzzle.describe(),
        }
    }

    /// The puzzle, if its moves permute pieces and do not commute.
    pub fn permuting(&self) -> Option<&Permuting> {
        if let Structure::Permuting(puzzle) = &self.structure { Some(puzzle) } else { None }
    }

    pub fn costs(&self) -> Option<&[i64]> {
        self.costs.as_deref()
    }

    /// How many states can be reached.
    pub fn count(&self, meter: &mut Meter) -> Try<BigUint> {
        match &self.structure {
            Structure::Counters(_) => Err(Obstacle::NotAGroup.into()),
            Structure::Dials { dials, .. } => dials.count(meter),
            Structure::Permuting(puzzle) => puzzle.count(meter),
        }
    }

    /// How many states lie at each depth, and how many are goals.
    pub fn census(&self, meter: &mut Meter) -> Try<Census> {
        let Structure::Dials { dials, goals, .. } = &self.structure else {
            return Err(Obstacle::NotCommuting.into());
        };
        let goals = match goals.as_deref() {
            Ok([]) => 0,
            Ok([goal]) => dials.count_goals(goal, meter)?,
            _ => return Err(Obstacle::Goal.into()),
        };
        let mut census = Census { goals, ..Census::default() };
        for size in dials.layers(meter)? {
            census.layers.push(size);
            census.states += size;
        }
        Ok(census)
    }

    /// A state that is uniform over all that can be reached. Its choices may be left out unless they are wanted.
    pub fn sample(&self, random: &mut fastrand::Rng, wants_choices: bool, meter: &mut Meter) -> Try<Sample> {
        match &self.structure {
            Structure::Counters(_) => Err(Obstacle::NotAGroup.into()),
            Structure::Dials { tokens, dials, .. } => Ok(dials.sample(tokens, random)),
            Structure::Permuting(puzzle) => puzzle.sample(random, wants_choices, self.costs(), meter),
        }
    }

    /// Where the moves commute: a solution, or the proof that there is none. If `must_be_best`, it is the cheapest that
    /// comes first in move order.
    pub fn solve(&self, must_be_best: bool, meter: &mut Meter) -> Try<Result<Path, Refutation>> {
        let costs = if must_be_best { Some(self.costs().ok_or(Obstacle::Costs)?) } else { None };
        let solutions: Vec<_> = match &self.structure {
            Structure::Counters(counters) => {
                let costs = self.costs().ok_or(Obstacle::Costs)?;
                counters.goals.iter().map(|goal| counters.solve(goal, costs, meter)).try_collect()?
            }
            Structure::Dials { dials, goals, .. } => goals
                .as_ref()
                .map_err(|&obstacle| obstacle)?
                .iter()
                .map(|goal| dials.solve(goal, costs, meter))
                .try_collect()?,
            Structure::Permuting(_) => return Err(Obstacle::NotCommuting.into()),
        };
        require(!solutions.is_empty(), Obstacle::Goal)?;
        let cost = |counts: &Counts| {
            let costs = counts
                .iter()
                .zip(costs.unwrap_or_default())
                .map(|(&count, &cost)| i128::from(count) * i128::from(cost));
            costs.fold(0, i128::saturating_add)
        };
        let Some(counts) = solutions.iter().flatten().min_by_key(|&counts| (cost(counts), Reverse(counts)))
        else {
            return Ok(Err(Refutation {
                obstruction: Obstruction::NoCounts,
                ways: solutions.len(),
                has_hole: false,
            }));
        };
        let choices = match &self.structure {
            Structure::Counters(counters) => counters.choices(counts, meter)?,
            _ => counts
                .iter()
                .zip(0..)
                .flat_map(|(&count, choice)| std::iter::repeat_n(choice, count as usize))
                .collect(),
        };
        Ok(Ok(path(choices)))
    }
}

/// The path that makes some choices from the only start.
pub fn path(choices: Vec<u32>) -> Path {
    Path([0].into_iter().chain(choices).collect())
}

/// The goal as sets of tokens, by splitting the states into cubes. That can do what a normal form cannot, such as "each
/// face has one colour".
fn goals_by_actions(
    instance: &Instance,
    tokens: &Tokens,
    scope: Scope,
    meter: &mut Meter,
) -> Try<Result<Vec<TokenSet>, Obstacle>> {
    let Ok(actions) = scope.actions()? else { return Ok(Err(Obstacle::Goal)) };
    let cells_of = |token: &'_ tokens::Token| {
        tokens.sites[token.site].iter().copied().zip(token.codes.clone()).collect_vec()
    };
    let mut reachable = vec![Codes::default(); actions.bounds.len()];
    tokens.list.iter().flat_map(cells_of).for_each(|(cell, code)| reachable[cell].insert(code as u8));
    let narrow = |cube: &mut Cube| {
        cube.iter_mut()
            .zip(&reachable)
            .filter(|(_, codes)| !codes.is_empty())
            .for_each(|(kept, &codes)| *kept = *kept & codes);
        true
    };
    let goal = |cube: &Cube| {
        tokens.those(|token| cells_of(token).iter().all(|&(cell, code)| cube[cell].contains(code as u8)))
    };
    Ok(goal_cubes(instance, &actions, &narrow, meter)?.map(|cubes| cubes.iter().map(goal).collect()))
}

fn goal_cubes(
    instance: &Instance,
    actions: &Actions,
    narrow: &dyn Fn(&mut Cube) -> bool,
    meter: &Meter,
) -> Try<Result<Vec<Cube>, Obstacle>> {
    Ok(match actions.goal(instance, meter.left as usize / 4, narrow)? {
        Ok(goal) if goal.failures.is_empty() && goal.cubes.len() <= MAX_GOALS => Ok(goal.cubes),
        Err(actions::Obstacle::Effort) if meter.left < MAX_ACTION_WORK / 64 => {
            return Err(Obstacle::Effort.into());
        }
        _ => Err(Obstacle::Goal),
    })
}
