//! Dijkstra's search, and A* when it is given an estimate.
//!
//! It serves the three objectives under which a path only gets worse as it grows, by turning each into a
//! [`Score`] to be minimised. States of equal priority are expanded in batches.

use std::collections::{BTreeMap, VecDeque};

use super::table::{NONE, Table};
use super::{Doubt, Found};
use crate::diagnostic::Diagnostic;
use crate::engine::{Failure, Path, Query, Space, Successors, Worker};
use crate::limits::{Halt, Limit, Progress, Run};
use crate::typing::rules::Objective;

const BATCH: usize = 32;
const SIGN: u64 = 1 << 63;

/// How bad a path is. One of no moves scores 0.
pub type Score = u64;

/// The score of a path after one more move.
#[inline]
pub fn extend(objective: Objective, score: Score, cost: i64) -> Score {
    match objective {
        Objective::MinMax => score.max(cost as u64 ^ SIGN),
        Objective::MaxMin => score.max(!(cost as u64 ^ SIGN)),
        Objective::MinSum | Objective::MaxSum => score.saturating_add(cost as u64),
    }
}

/// The cost of a path that has moves and this score.
fn cost_of(objective: Objective, score: Score) -> i64 {
    match objective {
        Objective::MinMax => (score ^ SIGN) as i64,
        Objective::MaxMin => (!score ^ SIGN) as i64,
        Objective::MinSum | Objective::MaxSum => score.try_into().unwrap_or(i64::MAX),
    }
}

pub fn total_overflows() -> Diagnostic {
    Diagnostic::new("overflow: the total cost of a path does not fit in 64 bits").help("use smaller costs")
}

pub struct BestFirst<'a> {
    space: &'a Space<'a>,
    worker: Worker<'a>,
    uses_estimate: bool,
    table: Table,
    /// With `[symmetry]`, the real state that stands for each form.
    real: Vec<u64>,
    scores: Vec<Score>,
    parents: Vec<u32>,
    /// By score plus estimate, and then by estimate, so that ties go to the states nearest a goal.
    frontier: BTreeMap<(Score, Score), VecDeque<u32>>,
    /// The batch taken from the frontier: the numbers, the states and their priority.
    taken: Vec<u32>,
    states: Vec<u64>,
    priority: Score,
    successors: Successors,
    numbers: Vec<u32>,
    answers: Vec<u64>,
}

impl<'a> BestFirst<'a> {
    pub fn new(space: &'a Space<'a>, uses_estimate: bool) -> Run<Self> {
        let uses_estimate = uses_estimate && space.case.rules.estimate.is_some();
        space.log(|| {
            format!(
                "search: {}; visited set: a hash table of whole states",
                if uses_estimate { "A*" } else { "cheapest first" }
            )
        });
        let (real, scores, parents, frontier, taken, states, numbers, answers) = Default::default();
        let (worker, table, successors) =
            (Worker::new(space), Table::new(space.width()), Successors::new(space));
        let mut search = Self {
            space,
            worker,
            uses_estimate,
            table,
            real,
            scores,
            parents,
            frontier,
            taken,
            states,
            priority: 0,
            successors,
            numbers,
            answers,
        };
        let starts = search.worker.starts(&mut search.successors);
        starts
            .map_err(|failure| space.blame(failure.halt, &Path(failure.successor.into_iter().collect())))?;
        search.taken.push(NONE);
        search.relax()?;
        Ok(search)
    }

    pub fn solve(mut self, doubt: Doubt) -> Run<Found> {
        let (mut doubt, thresholds) = (Some(doubt), self.space.settings.thresholds);
        while self.take()? {
            let tested = self.worker.ask(Query::Goal, &self.states, &mut self.answers);
            if let Some(at) = self.answers.iter().position(|&answer| answer != 0) {
                return self.path_to(self.taken[at]).map(Found::Goal);
            }
            tested.map_err(|failure| self.blame(self.taken[failure.at], failure))?;
            if let Some(ask) = doubt.take_if(|_| self.table.len() as u64 > thresholds.prove_after)
                && ask()?
            {
                return Ok(Found::Hopeless);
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
                worst = cost_of(self.space.case.rules.objective, self.priority);
            }
            self.expand()?;
        }
        Ok(worst)
    }

    /// The start states, and then every state that a path no worse than `bound` might pass through.
    /// Also says which of them have been expanded.
    pub fn region(mut self, bound: Score) -> Run<(Vec<u64>, Vec<bool>)> {
        let mut expanded = Vec::new();
        while self.frontier.first_key_value().is_some_and(|((priority, _), _)| *priority <= bound)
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
        let depth =
            if self.priority == 0 { 0 } else { cost_of(self.space.case.rules.objective, self.priority) };
        Progress { depth, states: self.table.len() as u64 }
    }

    fn state(&self, number: u32) -> &[u64] {
        let width = self.space.width();
        if self.real.is_empty() {
            self.table.key(number)
        } else {
            &self.real[number as usize * width..][..width]
        }
    }

    /// Takes the next batch from the frontier, unless that is empty. The batch may turn out empty.
    fn take(&mut self) -> Run<bool> {
        let Some(mut bucket) = self.frontier.first_entry() else { return Ok(false) };
        let (priority, estimate) = *bucket.key();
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
        (self.states, self.priority) = (states, priority);

        let overflows = |&number: &u32| self.scores[number as usize] > i64::MAX as u64;
        if self.space.case.rules.objective == Objective::MinSum && self.taken.iter().any(overflows) {
            return Err(total_overflows().into());
        }
        self.space.limits().report(self.progress()).map(|()| true)
    }

    fn expand(&mut self) -> Run<()> {
        let expanded = self.worker.expand(&self.states, self.taken.len(), &mut self.successors);
        expanded.map_err(|failure| self.blame(self.taken[failure.at], failure))?;
        self.relax()
    }

    /// Puts on the frontier each successor that has been reached by a better path than before.
    fn relax(&mut self) -> Run<()> {
        let (space, progress) = (self.space, self.progress());
        self.table
            .intern(self.successors.keys(), &mut self.numbers, space.limits())
            .map_err(|limit| Halt::from(limit).after(progress))?;
        let mut improved = Vec::with_capacity(self.numbers.len());
        for (at, &parent) in self.taken.iter().enumerate() {
            let before = self.scores.get(parent as usize).copied();
            for successor in self.successors.of(at) {
                let number = self.numbers[successor] as usize;
                let score = before.map_or(0, |before| {
                    extend(space.case.rules.objective, before, self.successors.cost(successor))
                });
                if number == self.scores.len() {
                    self.scores.push(score);
                    self.parents.push(parent);
                    if space.is_symmetric() {
                        self.real.extend_from_slice(self.successors.state(successor));
                    }
                } else if score < self.scores[number] {
                    (self.scores[number], self.parents[number]) = (score, parent);
                } else {
                    continue;
                }
                improved.push((number as u32, score));
            }
        }

        self.answers.clear();
        self.answers.resize(improved.len(), 0);
        if self.uses_estimate {
            let states: Vec<_> =
                improved.iter().flat_map(|&(number, _)| self.state(number)).copied().collect();
            let estimated = self.worker.ask(Query::Estimate, &states, &mut self.answers);
            estimated.map_err(|failure| self.blame(improved[failure.at].0, failure))?;
        }
        for (&(number, score), &estimate) in improved.iter().zip(&self.answers) {
            let estimate = (estimate as i64).max(0) as u64;
            self.frontier.entry((score.saturating_add(estimate), estimate)).or_default().push_back(number);
        }
        Ok(())
    }

    fn blame(&mut self, number: u32, failure: Failure) -> Halt {
        if let Halt::Stopped(_) = failure.halt {
            return failure.halt.after(self.progress());
        }
        match self.path_to(number) {
            Ok(Path(choices)) => {
                self.space.blame(failure.halt, &Path(choices.into_iter().chain(failure.successor).collect()))
            }
            Err(earlier) => earlier,
        }
    }

    /// Follows the parents' forms with real states, by the best move between each two.
    fn path_to(&mut self, number: u32) -> Run<Path> {
        let chain: Vec<_> =
            std::iter::successors(Some(number), |&n| Some(self.parents[n as usize]).filter(|&p| p != NONE))
                .collect();
        let (mut path, mut state, out) = (Path::default(), Vec::new(), &mut self.successors);
        for &number in chain.iter().rev() {
            if state.is_empty() { self.worker.starts(out) } else { self.worker.expand(&state, 1, out) }?;
            let leading_there = (0..out.len()).filter(|&choice| out.key(choice) == self.table.key(number));
            let best = leading_there
                .min_by_key(|&choice| extend(self.space.case.rules.objective, 0, out.cost(choice)));
            let choice = best.ok_or_else(|| self.space.inconsistent())?;
            state = out.state(choice).to_vec();
            path.0.push(choice as u32);
        }
        Ok(path)
    }
}
