//! Dijkstra's search, and A* when it is given an estimate.
//!
//! It serves the three objectives that have a [`Score`]. States of equal priority are expanded in batches.

use std::collections::{BTreeMap, VecDeque};

use super::checkpoint::Schedule;
use super::objective::Score;
use super::path::retrace;
use super::table::{NONE, Table};
use super::{
    Checkpoint, Expand, Failure, Found, Objective, Path, Profile, Resources, Successors, System, answers,
    total_overflows,
};
use crate::limits::{Halt, Limit, Progress, Run};

const BATCH: usize = 32;

/// The order of the frontier. Ties go to the states nearest a goal.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Bucket {
    /// The score plus the estimate.
    priority: Score,
    estimate: Score,
}

/// A state that has been reached by a better path than before.
struct Improved {
    number: u32,
    score: Score,
}

pub struct BestFirst<'a, S: System + 'a> {
    system: &'a S,
    profile: Profile,
    resources: Resources<'a>,
    worker: S::Worker<'a>,
    uses_estimate: bool,
    table: Table,
    /// In a symmetric system, the real state that stands for each form.
    real: Vec<u64>,
    scores: Vec<Score>,
    parents: Vec<u32>,
    frontier: BTreeMap<Bucket, VecDeque<u32>>,
    /// The batch taken from the frontier: the numbers, the states and their priority.
    taken: Vec<u32>,
    states: Vec<u64>,
    priority: Score,
    successors: Successors,
    numbers: Vec<u32>,
    answers: Vec<u64>,
}

impl<'a, S: System> BestFirst<'a, S> {
    pub fn new(system: &'a S, uses_estimate: bool) -> Run<Self> {
        let (profile, resources) = (system.profile(), system.resources());
        debug_assert_ne!(profile.objective, Objective::MaxSum);
        let uses_estimate = uses_estimate && profile.has_estimate;
        let name = if uses_estimate { "A*" } else { "cheapest first" };
        resources.log(|| format!("search: {name}; visited set: a hash table of whole states"));
        let mut search = Self {
            system,
            profile,
            resources,
            worker: system.worker(),
            uses_estimate,
            table: Table::new(profile.width),
            real: Vec::new(),
            scores: Vec::new(),
            parents: Vec::new(),
            frontier: BTreeMap::new(),
            taken: vec![NONE],
            states: Vec::new(),
            priority: 0,
            successors: Successors::new(system),
            numbers: Vec::new(),
            answers: Vec::new(),
        };
        let starts = search.successors.start(system, &mut search.worker);
        starts
            .map_err(|failure| system.blame(failure.halt, &Path(failure.successor.into_iter().collect())))?;
        search.relax()?;
        Ok(search)
    }

    pub fn solve(mut self, checkpoint: Checkpoint) -> Run<Found> {
        let thresholds = self.resources.thresholds;
        let mut schedule = Schedule::new(checkpoint, thresholds.prove_after);
        while self.take()? {
            let tested =
                answers(self.taken.len(), &mut self.answers, |out| self.worker.goals(&self.states, out));
            if let Some(at) = self.answers.iter().position(|&answer| answer != 0) {
                return self.path_to(self.taken[at]).map(Found::Goal);
            }
            tested.map_err(|failure| self.blame(self.taken[failure.at], failure))?;
            if schedule.calls_off(self.progress()).map_err(|halt| halt.after(self.progress()))? {
                return Ok(Found::CalledOff);
            }
            if self.uses_estimate && self.table.len() > thresholds.best_first_states {
                return Err(Limit::Memory.into());
            }
            self.expand()?;
        }
        Ok(Found::Nothing { states: Some(self.table.len() as u64) })
    }

    /// The worst of the best costs of all states.
    pub fn farthest(mut self) -> Run<i64> {
        let mut worst = 0;
        while self.take()? {
            if self.taken.iter().any(|&number| self.parents[number as usize] != NONE) {
                worst = self.profile.objective.cost_of(self.priority);
            }
            self.expand()?;
        }
        Ok(worst)
    }

    /// The start states, and then every state that a path no worse than `bound` might pass through.
    /// Also says which of them have been expanded.
    pub fn region(mut self, bound: Score) -> Run<(Vec<u64>, Vec<bool>)> {
        let mut expanded = Vec::new();
        while self.frontier.first_key_value().is_some_and(|(bucket, _)| bucket.priority <= bound)
            && self.take()?
        {
            expanded.resize(self.table.len(), false);
            self.taken.iter().for_each(|&number| expanded[number as usize] = true);
            self.expand()?;
        }
        let wanted = |&number: &usize| expanded.get(number) == Some(&true) || self.parents[number] == NONE;
        let numbers = (0..self.table.len()).filter(wanted);
        let states = numbers.clone().flat_map(|number| self.state(number as u32)).copied().collect();
        Ok((states, numbers.map(|number| expanded.get(number) == Some(&true)).collect()))
    }

    fn progress(&self) -> Progress {
        let depth = if self.priority == 0 { 0 } else { self.profile.objective.cost_of(self.priority) };
        Progress { depth, states: self.table.len() as u64 }
    }

    fn state(&self, number: u32) -> &[u64] {
        let width = self.profile.width;
        if self.real.is_empty() {
            self.table.key(number)
        } else {
            &self.real[number as usize * width..][..width]
        }
    }

    /// Takes the next batch from the frontier, unless that is empty. The batch may turn out empty.
    fn take(&mut self) -> Run<bool> {
        let Some(mut bucket) = self.frontier.first_entry() else { return Ok(false) };
        let Bucket { priority, estimate } = *bucket.key();
        let count = bucket.get().len().min(BATCH);
        // An entry is stale if its state has since been reached by a better path.
        let is_current = |&number: &u32| self.scores[number as usize].saturating_add(estimate) == priority;
        self.taken.clear();
        self.taken.extend(bucket.get_mut().drain(..count).filter(is_current));
        if bucket.get().is_empty() {
            bucket.remove();
        }
        let mut states = std::mem::take(&mut self.states);
        states.clear();
        self.taken.iter().for_each(|&number| states.extend_from_slice(self.state(number)));
        self.states = states;
        self.priority = priority;

        let overflows = |&number: &u32| self.scores[number as usize] > i64::MAX as u64;
        if self.profile.objective == Objective::MinSum && self.taken.iter().any(overflows) {
            return Err(total_overflows().into());
        }
        self.resources.limits.report(self.progress()).map(|()| true)
    }

    fn expand(&mut self) -> Run<()> {
        let expanded = self.worker.expand(&self.states, self.taken.len(), &mut self.successors);
        expanded.map_err(|failure| self.blame(self.taken[failure.at], failure))?;
        self.relax()
    }

    /// Puts on the frontier each successor that has been reached by a better path than before.
    fn relax(&mut self) -> Run<()> {
        let progress = self.progress();
        self.table
            .intern(self.successors.keys(), &mut self.numbers, self.resources.limits)
            .map_err(|limit| Halt::from(limit).after(progress))?;
        let mut improved = Vec::with_capacity(self.numbers.len());
        for (at, &parent) in self.taken.iter().enumerate() {
            let before = self.scores.get(parent as usize).copied();
            for successor in self.successors.of(at) {
                let number = self.numbers[successor] as usize;
                let score = before.map_or(0, |before| {
                    self.profile.objective.extend(before, self.successors.cost(successor))
                });
                if number == self.scores.len() {
                    self.scores.push(score);
                    self.parents.push(parent);
                    if self.profile.is_symmetric {
                        self.real.extend_from_slice(self.successors.state(successor));
                    }
                } else if score < self.scores[number] {
                    (self.scores[number], self.parents[number]) = (score, parent);
                } else {
                    continue;
                }
                improved.push(Improved { number: number as u32, score });
            }
        }

        self.answers.clear();
        self.answers.resize(improved.len(), 0);
        if self.uses_estimate {
            let states: Vec<_> =
                improved.iter().flat_map(|state| self.state(state.number)).copied().collect();
            let estimated = self.worker.estimates(&states, &mut self.answers);
            estimated.map_err(|failure| self.blame(improved[failure.at].number, failure))?;
        }
        for (&Improved { number, score }, &estimate) in improved.iter().zip(&self.answers) {
            let estimate = (estimate as i64).max(0) as u64;
            let bucket = Bucket { priority: score.saturating_add(estimate), estimate };
            self.frontier.entry(bucket).or_default().push_back(number);
        }
        Ok(())
    }

    fn blame(&self, number: u32, failure: Failure) -> Halt {
        if let Halt::Stopped(_) = failure.halt {
            return failure.halt.after(self.progress());
        }
        match self.path_to(number) {
            Ok(Path(choices)) => {
                self.system.blame(failure.halt, &Path(choices.into_iter().chain(failure.successor).collect()))
            }
            Err(earlier) => earlier,
        }
    }

    /// Follows the parents' forms with real states, by the best move between each two.
    fn path_to(&self, number: u32) -> Run<Path> {
        let parent = |&number: &u32| Some(self.parents[number as usize]).filter(|&parent| parent != NONE);
        let backwards: Vec<_> = std::iter::successors(Some(number), parent).collect();
        let forms = backwards.iter().rev().map(|&number| self.table.key(number));
        retrace(self.system, forms, |cost| self.profile.objective.extend(0, cost))
    }
}
