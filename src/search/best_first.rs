//! A*, for the least total cost under an estimate.
//!
//! States of equal priority are expanded in batches, and one is expanded again if a cheaper path to it turns up. Which
//! of the best solutions that finds is an accident of the frontier, so it goes on to [settle the ties](ties).

use std::collections::{BTreeMap, VecDeque};

use super::checkpoint::Schedule;
use super::objective::Score;
use super::table::NONE;
use super::ties::{self, Solved};
use super::tree::{Improved, Tree};
use super::{
    Checkpoint, Expand, Failure, Found, Objective, Resources, Successors, System, answers, total_overflows,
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

pub struct BestFirst<'a, S: System + 'a> {
    system: &'a S,
    resources: Resources<'a>,
    worker: S::Worker<'a>,
    tree: Tree<'a, S>,
    frontier: BTreeMap<Bucket, VecDeque<u32>>,
    /// The batch taken from the frontier: the numbers, the states and their priority.
    taken: Vec<u32>,
    states: Vec<u64>,
    priority: Score,
    successors: Successors,
    answers: Vec<u64>,
}

impl<'a, S: System> BestFirst<'a, S> {
    pub fn new(system: &'a S) -> Run<Self> {
        let resources = system.resources();
        debug_assert_eq!(system.profile().objective, Objective::MinSum);
        resources.log(|| "search: A*; visited set: a hash table of whole states".into());
        let mut search = Self {
            system,
            resources,
            worker: system.worker(),
            tree: Tree::new(system, Objective::MinSum),
            frontier: BTreeMap::new(),
            taken: vec![NONE],
            states: Vec::new(),
            priority: 0,
            successors: Successors::new(system),
            answers: Vec::new(),
        };
        let starts = search.successors.start(system, &mut search.worker);
        starts.map_err(|failure| failure.blamed_on_start(system))?;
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
                let goal = self.taken[at];
                return self.conclude(goal, &mut schedule);
            }
            tested.map_err(|failure| self.blame(self.taken[failure.at], failure))?;
            if schedule.calls_off(self.progress()).map_err(|halt| halt.after(self.progress()))? {
                return Ok(Found::CalledOff);
            }
            if self.tree.len() > thresholds.best_first_states {
                return Err(Limit::Memory.into());
            }
            self.expand()?;
        }
        Ok(Found::Nothing { states: Some(self.tree.len() as u64) })
    }

    /// The start states, and then every state that a path no worse than `bound` might pass through.
    /// Also says which of them have been expanded.
    pub fn region(mut self, bound: Score) -> Run<(Vec<u64>, Vec<bool>)> {
        let mut expanded = Vec::new();
        while self.frontier.first_key_value().is_some_and(|(bucket, _)| bucket.priority <= bound)
            && self.take()?
        {
            expanded.resize(self.tree.len(), false);
            self.taken.iter().for_each(|&number| expanded[number as usize] = true);
            self.expand()?;
        }
        let wanted =
            |&number: &usize| expanded.get(number) == Some(&true) || self.tree.is_start(number as u32);
        let numbers = (0..self.tree.len()).filter(wanted);
        let states = numbers.clone().flat_map(|number| self.tree.state(number as u32)).copied().collect();
        Ok((states, numbers.map(|number| expanded.get(number) == Some(&true)).collect()))
    }

    fn conclude(self, goal: u32, schedule: &mut Schedule) -> Run<Found> {
        let Self { system, tree, frontier, .. } = self;
        let path = tree.path_to(goal)?;
        drop(frontier);
        let cost = tree.score(goal);
        ties::settle(system, Solved { path, cost, known: tree.into_costs() }, schedule)
    }

    fn progress(&self) -> Progress {
        Progress { depth: Objective::MinSum.cost_of(self.priority), states: self.tree.len() as u64 }
    }

    /// Takes the next batch from the frontier, unless that is empty. The batch may turn out empty.
    fn take(&mut self) -> Run<bool> {
        let Some(mut bucket) = self.frontier.first_entry() else { return Ok(false) };
        let Bucket { priority, estimate } = *bucket.key();
        let count = bucket.get().len().min(BATCH);
        // An entry is stale if its state has since been reached by a better path.
        let is_current = |&number: &u32| self.tree.score(number).saturating_add(estimate) == priority;
        self.taken.clear();
        self.taken.extend(bucket.get_mut().drain(..count).filter(is_current));
        if bucket.get().is_empty() {
            bucket.remove();
        }
        self.tree.gather(self.taken.iter().copied(), &mut self.states);
        self.priority = priority;

        let overflows = |&number: &u32| self.tree.score(number) > i64::MAX as u64;
        if self.taken.iter().any(overflows) {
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
        let relaxed = self.tree.relax(&self.taken, &self.successors);
        let improved = relaxed.map_err(|limit| Halt::from(limit).after(progress))?;

        self.tree.gather(improved.iter().map(|state| state.number), &mut self.states);
        let estimated =
            answers(improved.len(), &mut self.answers, |out| self.worker.estimates(&self.states, out));
        estimated.map_err(|failure| self.blame(improved[failure.at].number, failure))?;
        for (&Improved { number, score }, &estimate) in improved.iter().zip(&self.answers) {
            let estimate = (estimate as i64).max(0) as u64;
            let bucket = Bucket { priority: score.saturating_add(estimate), estimate };
            self.frontier.entry(bucket).or_default().push_back(number);
        }
        Ok(())
    }

    fn blame(&self, number: u32, failure: Failure) -> Halt {
        self.tree.blame(number, failure).after(self.progress())
    }
}
