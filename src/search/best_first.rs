//! Dijkstra's search, and A* when it is given an estimate.
//!
//! It serves the three objectives that have a [`Score`]. States of equal priority are expanded in batches.
//! Which of the best solutions that finds is an accident of the frontier, so A* goes on to [settle the ties](ties).

use std::collections::{BTreeMap, VecDeque};

use super::checkpoint::Schedule;
use super::objective::Score;
use super::table::NONE;
use super::ties::{self, Solved};
use super::tree::{Improved, Tree};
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

pub struct BestFirst<'a, S: System + 'a> {
    system: &'a S,
    profile: Profile,
    resources: Resources<'a>,
    worker: S::Worker<'a>,
    uses_estimate: bool,
    settles_ties: bool,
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
            settles_ties: uses_estimate,
            tree: Tree::new(system, profile.objective),
            frontier: BTreeMap::new(),
            taken: vec![NONE],
            states: Vec::new(),
            priority: 0,
            successors: Successors::new(system),
            answers: Vec::new(),
        };
        let starts = search.successors.start(system, &mut search.worker);
        starts
            .map_err(|failure| system.blame(failure.halt, &Path(failure.successor.into_iter().collect())))?;
        search.relax()?;
        Ok(search)
    }

    /// Makes it find the first best solution in move order, as A* always does. It is for "min-sum".
    pub fn in_move_order(self) -> Self {
        debug_assert_eq!(self.profile.objective, Objective::MinSum);
        Self { settles_ties: true, ..self }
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
            if self.uses_estimate && self.tree.len() > thresholds.best_first_states {
                return Err(Limit::Memory.into());
            }
            self.expand()?;
        }
        Ok(Found::Nothing { states: Some(self.tree.len() as u64) })
    }

    /// A cost that no solution betters, from a search of about so many states. There is none to give while a
    /// solution of no moves is possible.
    pub fn bound(mut self, states: u64) -> Run<Option<i64>> {
        let states = states.min(self.resources.limits.max_states.map_or(u64::MAX, |most| most / 2));
        while self.take()? {
            let tested =
                answers(self.taken.len(), &mut self.answers, |out| self.worker.goals(&self.states, out));
            if self.tree.len() as u64 > states || self.answers.iter().any(|&answer| answer != 0) {
                break;
            }
            tested.map_err(|failure| self.blame(self.taken[failure.at], failure))?;
            self.expand()?;
        }
        Ok((self.priority > 0).then(|| self.profile.objective.cost_of(self.priority)))
    }

    /// The worst of the best costs of all states.
    pub fn farthest(mut self) -> Run<i64> {
        let mut worst = 0;
        while self.take()? {
            if self.taken.iter().any(|&number| !self.tree.is_start(number)) {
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
        let Self { system, uses_estimate, settles_ties, tree, frontier, .. } = self;
        let path = tree.path_to(goal)?;
        if !settles_ties {
            return Ok(Found::Goal(path));
        }
        drop(frontier);
        let cost = tree.score(goal);
        ties::settle(system, Solved { path, cost, known: tree.into_costs(), uses_estimate }, schedule)
    }

    fn progress(&self) -> Progress {
        let depth = if self.priority == 0 { 0 } else { self.profile.objective.cost_of(self.priority) };
        Progress { depth, states: self.tree.len() as u64 }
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
        let relaxed = self.tree.relax(&self.taken, &self.successors);
        let improved = relaxed.map_err(|limit| Halt::from(limit).after(progress))?;

        self.answers.clear();
        self.answers.resize(improved.len(), 0);
        if self.uses_estimate {
            self.tree.gather(improved.iter().map(|state| state.number), &mut self.states);
            let estimated = self.worker.estimates(&self.states, &mut self.answers);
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
        self.tree.blame(number, failure).after(self.progress())
    }
}
