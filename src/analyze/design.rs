//! The `analyze` command's figures for a puzzle designer, such as dead ends and hardest states. They are computed from
//! the full state graph.

use num_bigint::BigUint;

use super::difficulty::Difficulty;
use crate::base::limits::{During, Run, Task};
use crate::lang::instance::Walk;
use crate::lang::typing::rules::Hint;
use crate::search::graph::{NONE, StateGraph};
use crate::search::optimal::OptimalSolutions;
use crate::solve::{Solver, Tally};

/// How many of the hardest states are kept.
const MAX_HARDEST_STATES: usize = 10;

pub struct Analysis {
    pub states: usize,
    pub goals: usize,
    pub best: Option<Walk>,
    /// The number of optimal solutions, or `None` if there are infinitely many.
    pub ways: Option<BigUint>,
    pub dead_ends: usize,
    pub hardest: Option<Hardest>,
    /// The `name` of each `[[move]]` that is available in no state.
    pub unused_moves: Vec<String>,
    pub difficulty: Option<Difficulty>,
    pub tally: Tally,
    /// The file's hints that were trusted without confirmation in computing these figures.
    pub trusted: Vec<Hint>,
}

/// The states that need the most moves to reach a goal.
pub struct Hardest {
    pub length: u32,
    pub count: usize,
    /// The first [`MAX_HARDEST_STATES`] of these states, packed.
    pub states: Vec<Vec<u64>>,
}

impl Solver<'_> {
    pub fn analyze(&self) -> Run<Analysis> {
        self.analysis().during(Task::Analysis)
    }

    fn analysis(&self) -> Run<Analysis> {
        let (space, rules) = (self.space, &self.space.case.rules);
        self.require_goal()?;
        let graph = StateGraph::explore(space, None)?;
        self.confirm_forms()?;
        let optimal = OptimalSolutions::new(&graph)?;
        let (mut ways, best) = (optimal.ways()?, optimal.solutions(1)?.pop());
        drop(optimal);
        // Two states with the same standard form may have the same successors but different numbers of moves to each.
        // So under a doubted symmetry, a separate solver counts the solutions.
        if self.hints()?.doubts_forms() {
            ways = Solver::new(&space.without(&[Hint::Estimate])?).ways_unless_endless()?.cloned();
        }

        let distances = graph.distances_to_goal()?;
        let at = |length| graph.numbers().zip(distances).filter(move |(_, distance)| **distance == length);
        let hardest =
            distances.iter().copied().filter(|&distance| distance != NONE).max().map(|length| Hardest {
                length,
                count: at(length).count(),
                states: at(length)
                    .take(MAX_HARDEST_STATES)
                    .map(|(number, _)| graph.state(number).to_vec())
                    .collect(),
            });
        let tally = Tally::of(space, graph.states())?;
        let unused = rules.moves.iter().zip(&tally.available).filter(|(_, count)| **count == 0);
        let best = best.map(|path| space.replay(&path)).transpose()?;
        Ok(Analysis {
            difficulty: best.as_ref().map(|best| Difficulty::of(&graph, best)).transpose()?,
            states: graph.len(),
            goals: at(0).count(),
            best,
            ways,
            dead_ends: at(NONE).count(),
            hardest,
            unused_moves: unused.map(|(rule, _)| rules.quote_string(rule.span)).collect(),
            tally,
            trusted: self.hints()?.trusts(Hint::Symmetry).then_some(Hint::Symmetry).into_iter().collect(),
        })
    }
}
