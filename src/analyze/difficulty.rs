//! What makes a level hard for a person: how few choices it offers, how soon it can be lost, and how unlikely it is to be
//! solved by luck.
//!
//! Random play picks evenly among the available moves that change the state, and stops at a goal. It is an absorbing
//! Markov chain on the state graph.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::limits::Run;
use crate::engine::Space;
use crate::lang::instance::Walk;
use crate::search::graph::{NONE, StateGraph};

/// The iteration for the chance of solving stops when its bounds are this close, as a fraction of the chance.
const PRECISION: f64 = 1e-9;
/// The bounds count as one figure when they are this close.
const SETTLED: f64 = 1e-3;
/// The iteration also stops once it has followed this many moves.
const MAX_FOLLOWED: usize = 100_000_000;

/// What makes a case that has a solution hard for a person.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Difficulty {
    /// How many moves of the first best solution are forced: any other move there changes nothing, or takes the last back.
    pub forced_moves: usize,
    /// The number of the earliest move, from 1, that can lead to a dead end, or `None` if play cannot be lost.
    pub first_losing_move: Option<usize>,
    /// The least and the greatest that the chance can be that random play reaches a goal.
    pub chance_bounds: [f64; 2],
    /// The chance that random play reaches a goal in the fewest moves possible.
    pub chance_in_fewest: f64,
}

impl Difficulty {
    /// The chance that random play reaches a goal, if its bounds agree to three digits.
    pub fn chance(&self) -> Option<f64> {
        let [low, high] = self.chance_bounds;
        (high - low <= SETTLED * low).then(|| low.midpoint(high))
    }

    /// Judges play from the start of `best`.
    pub(super) fn of(graph: &StateGraph<Space>, best: &Walk) -> Run<Self> {
        let play =
            RandomPlay { graph, distances: graph.distances_to_goal()?, start: graph.number_of(&best.start)? };
        let first_losing_move = play.first_losing_move()?;
        Ok(Self {
            forced_moves: forced_moves(graph.system, best)?,
            first_losing_move,
            chance_bounds: if first_losing_move.is_some() { play.chance_bounds()? } else { [1.0; 2] },
            chance_in_fewest: play.chance_in_fewest()?,
        })
    }
}

fn forced_moves(space: &Space, best: &Walk) -> Run<usize> {
    let mut forced = 0;
    for made in 0..best.steps.len() {
        space.limits().poll()?;
        let [before, now, next] =
            [made.saturating_sub(1), made, made + 1].map(|moves| best.state_after(moves));
        forced += usize::from(
            space.steps_from(now)?.iter().all(|step| [before, now, next].contains(&&step.state[..])),
        );
    }
    Ok(forced)
}

struct RandomPlay<'a> {
    graph: &'a StateGraph<'a, Space<'a>>,
    /// Each state's distance to a goal, or [`NONE`] for a dead end.
    distances: &'a [u32],
    start: u32,
}

impl RandomPlay<'_> {
    fn successors(&self, state: u32) -> impl Iterator<Item = u32> + Clone {
        self.graph.edges.of(state).map(|(target, _)| target)
    }

    fn distance(&self, state: u32) -> u32 {
        self.distances[state as usize]
    }

    /// A breadth-first search for a dead end, which does not pass through goals.
    fn first_losing_move(&self) -> Run<Option<usize>> {
        if !self.distances.contains(&NONE) {
            return Ok(None);
        }
        let (mut seen, mut layer) = (FxHashSet::from_iter([self.start]), vec![self.start]);
        for moves in 1.. {
            self.graph.limits().poll()?;
            let onward = layer
                .iter()
                .filter(|&&state| self.distance(state) > 0)
                .flat_map(|&state| self.successors(state));
            layer = onward.filter(|&state| seen.insert(state)).collect();
            if layer.iter().any(|&state| self.distance(state) == NONE) {
                return Ok(Some(moves));
            } else if layer.is_empty() {
                break;
            }
        }
        Ok(None)
    }

    /// Gauss-Seidel iteration. After each sweep, a state has the chance that play from it has been won so far, and the
    /// chance that it is still going on. The true chance is at least the first, and at most the sum of the two.
    fn chance_bounds(&self) -> Run<[f64; 2]> {
        let (limits, is_open) =
            (self.graph.limits(), |state: &u32| !matches!(self.distance(*state), 0 | NONE));
        let mut chances = limits.filled([0.0; 2], self.graph.len())?;
        for state in self.graph.numbers() {
            chances[state as usize] = [self.distance(state) == 0, is_open(&state)].map(f64::from);
        }
        let mut followed = 0;
        loop {
            limits.poll()?;
            for state in self.graph.numbers().rev().filter(is_open) {
                let (mut won, mut open, mut moves) = (0.0, 0.0, 0);
                for [next_won, next_open] in self.successors(state).map(|next| chances[next as usize]) {
                    (won, open, moves) = (won + next_won, open + next_open, moves + 1);
                }
                chances[state as usize] = [won, open].map(|sum| sum / moves as f64);
                followed += moves;
            }
            followed += self.graph.len() / 4;
            let [won, open] = chances[self.start as usize];
            if open <= PRECISION * won || followed > MAX_FOLLOWED {
                return Ok([won, f64::min(won + open, 1.0)]);
            }
        }
    }

    /// Follows the chance of being on each state, along the moves that bring a goal one nearer.
    fn chance_in_fewest(&self) -> Run<f64> {
        let mut layer = vec![(self.start, 1.0)];
        for distance in (0..self.distance(self.start)).rev() {
            self.graph.limits().poll()?;
            let mut next = FxHashMap::<u32, f64>::default();
            for (state, chance) in layer {
                let share = chance / self.successors(state).count() as f64;
                for nearer in self.successors(state).filter(|&other| self.distance(other) == distance) {
                    *next.entry(nearer).or_default() += share;
                }
            }
            layer = next.into_iter().sorted_by_key(|&(state, _)| state).collect();
        }
        Ok(layer.iter().map(|(_, chance)| chance).sum())
    }
}
