//! The search tree of a best-first search: every generated state, with its best known score and a parent pointer.

use super::objective::Score;
use super::path::retrace;
use super::table::{NONE, StateTable};
use super::tie_break::KnownCosts;
use super::{Failure, Objective, Path, Successors, System};
use crate::base::limits::{Footprint, Halt, Limit, Run};

pub struct SearchTree<'a, S> {
    system: &'a S,
    objective: Objective,
    width: usize,
    is_symmetric: bool,
    table: StateTable,
    /// In a symmetric system, the concrete state that represents each standard form in `table`.
    concrete: Vec<u64>,
    scores: Vec<Score>,
    parents: Vec<u32>,
    numbers: Vec<u32>,
    footprint: Footprint,
}

/// A state that has been reached by a better path than before.
pub struct Improved {
    pub number: u32,
    pub score: Score,
}

impl<'a, S: System> SearchTree<'a, S> {
    pub fn new(system: &'a S, objective: Objective) -> Self {
        debug_assert_ne!(objective, Objective::MaxSum);
        let profile = system.profile();
        Self {
            system,
            objective,
            width: profile.width,
            is_symmetric: profile.is_symmetric,
            table: StateTable::new(profile.width),
            concrete: Vec::new(),
            scores: Vec::new(),
            parents: Vec::new(),
            numbers: Vec::new(),
            footprint: system.resources().limits.footprint(),
        }
    }

    pub fn len(&self) -> usize {
        self.table.len()
    }

    #[inline]
    pub fn score(&self, number: u32) -> Score {
        self.scores[number as usize]
    }

    #[inline]
    pub fn is_start(&self, number: u32) -> bool {
        self.parents[number as usize] == NONE
    }

    #[inline]
    pub fn state(&self, number: u32) -> &[u64] {
        if self.is_symmetric {
            &self.concrete[number as usize * self.width..][..self.width]
        } else {
            self.table.key(number)
        }
    }

    /// Replaces `out` by the states that have these numbers.
    pub fn gather(&self, numbers: impl IntoIterator<Item = u32>, out: &mut Vec<u64>) {
        out.clear();
        numbers.into_iter().for_each(|number| out.extend_from_slice(self.state(number)));
    }

    /// Relaxes the moves from `parents` to their `successors`, and returns the states that are new or have a better
    /// path. The start states are passed as the successors of the single parent [`NONE`].
    pub fn relax(&mut self, parents: &[u32], successors: &Successors) -> Result<Vec<Improved>, Limit> {
        self.table.intern(successors.keys(), &mut self.numbers, self.system.resources().limits)?;
        let mut improved = Vec::with_capacity(self.numbers.len());
        for (at, &parent) in parents.iter().enumerate() {
            let before = self.scores.get(parent as usize).copied();
            for successor in successors.of(at) {
                let number = self.numbers[successor] as usize;
                let score =
                    before.map_or(0, |before| self.objective.extend(before, successors.cost(successor)));
                if number == self.scores.len() {
                    self.scores.push(score);
                    self.parents.push(parent);
                    if self.is_symmetric {
                        self.concrete.extend_from_slice(successors.state(successor));
                    }
                } else if score < self.scores[number] {
                    (self.scores[number], self.parents[number]) = (score, parent);
                } else {
                    continue;
                }
                improved.push(Improved { number: number as u32, score });
            }
        }
        // Each state has a score, a parent, and usually one entry in the open list.
        self.footprint
            .set(self.len() * (size_of::<Score>() + 2 * size_of::<u32>()) + size_of_val(&self.concrete[..]));
        Ok(improved)
    }

    /// Reconstructs the path to a state from the parent pointers, taking the best move between each two states.
    pub fn path_to(&self, number: u32) -> Run<Path> {
        let parent = |&number: &u32| Some(self.parents[number as usize]).filter(|&parent| parent != NONE);
        let backwards: Vec<_> = std::iter::successors(Some(number), parent).collect();
        let forms = backwards.iter().rev().map(|&number| self.table.key(number));
        retrace(self.system, forms, |cost| self.objective.extend(0, cost))
    }

    /// Drops the parent pointers, and keeps each state's score.
    pub fn into_costs(self) -> KnownCosts {
        KnownCosts { table: self.table, scores: self.scores }
    }

    /// Turns a failure in the state `number` into an error that shows the path to that state.
    pub fn blame(&self, number: u32, failure: Failure) -> Halt {
        failure.blamed(self.system, || self.path_to(number))
    }
}
