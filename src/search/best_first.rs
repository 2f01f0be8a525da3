//! Best-first search: A* (Hart, Nilsson and Raphael, 1968), greedy search, and weighted A* (Pohl, 1970).
//!
//! A* needs an admissible heuristic, and finds an optimal solution. It reopens a state if a cheaper path to that state
//! turns up. Which optimal solution A* meets first depends on the order of the open list, so a
//! [tie-break](super::tie_break) then finds the first in move order.
//!
//! Greedy search and weighted A* need only a *guess* (a heuristic that may overestimate), and find some solution
//! quickly. They expand each state once and prune none, so an empty open list still proves that there is no solution.
//!
//! Greedy search also keeps two lists of the [novel](super::novelty) states, and takes most of its batches from those.

use std::collections::{BTreeMap, VecDeque};

use super::novelty::Novelty;
use super::table::NONE;
use super::tie_break::TieBreak;
use super::tree::{Improved, SearchTree};
use super::{
    Budget, Expand, Failure, Found, Heuristic, Objective, Score, Search, Status, Successors, System, answers,
    hash, total_overflows,
};
use crate::base::limits::{Halt, Limit, Progress, Run};
use crate::base::tuning::{GREEDY_STATES_PER_BATCH_ITEM, NOVELTY_BANDS, NOVELTY_TURNS};

/// The most states that are expanded at once.
const BATCH: usize = 32;
/// The bits of a random tie-break.
const TIE_BITS: u32 = 10;

/// Which state is expanded next.
#[derive(Clone)]
pub enum Order<'a> {
    /// The state with the least f = g + h: its path cost plus its admissible heuristic.
    AStar(Heuristic<'a>),
    /// The state that is guessed to be nearest to a goal.
    Greedy,
    /// Greedy search that breaks ties by a hash of the state and this seed, and not by the cost of the path.
    Shuffled { seed: u64 },
    /// Greedy search, restricted to paths whose cost is better than the given cost. This is for the objectives
    /// "min-max" and "max-min", under which the restriction can be tested on each move by itself.
    GreedyBetterThan(i64),
    /// The state with the least path cost plus `percent` percent of its guess.
    Weighted { percent: u16 },
}

/// A key of the open list. The least key is expanded first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Priority {
    value: i128,
    tie_break: i128,
}

type OpenList = BTreeMap<Priority, VecDeque<u32>>;

pub struct BestFirst<'a, S: System + 'a> {
    system: &'a S,
    worker: S::Worker<'a>,
    objective: Objective,
    order: Order<'a>,
    tree: SearchTree<'a, S>,
    is_expanded: Vec<bool>,
    open_list: OpenList,
    /// Under greedy search: a fine and a coarse test of novelty, each with the open states that have passed it.
    novel_lists: Vec<(Novelty, OpenList)>,
    batches: u64,
    /// The numbers of the states in the current batch. `states` holds the packed states.
    batch: Vec<u32>,
    states: Vec<u64>,
    /// Under A*, the f-value of the current batch, which is a lower bound on the cost of every solution.
    bound: Score,
    successors: Successors,
    answers: Vec<u64>,
    /// Takes over once A* has found a best solution.
    tie_break: Option<TieBreak<'a, S>>,
}

impl<S: System> Search for BestFirst<'_, S> {
    fn step(&mut self, budget: Budget) -> Run<Status> {
        if self.tie_break.is_none()
            && let Some(status) = self.search(budget.states()).map_err(|halt| halt.after(self.progress()))?
        {
            return Ok(status);
        }
        self.tie_break.as_mut().expect("A* has found a solution").step(budget)
    }

    fn bound(&self) -> Score {
        self.bound
    }
}

impl<'a, S: System> BestFirst<'a, S> {
    /// A* with the system's own heuristic.
    pub fn a_star(system: &'a S) -> Run<Self> {
        Self::new(system, Order::AStar(Heuristic::of(system)))
    }

    pub fn new(system: &'a S, order: Order<'a>) -> Run<Self> {
        system.resources().log(|| match order {
            Order::AStar(_) => "search: A*; visited set: a hash table of whole states".into(),
            Order::Greedy => "search: greedy".into(),
            Order::Shuffled { seed } => format!("search: greedy, restart {seed}"),
            Order::GreedyBetterThan(cost) => format!("search: greedy, for a better cost than {cost}"),
            Order::Weighted { percent } => format!("search: A*, with the guess weighted at {percent}%"),
        });
        let objective = match system.profile().objective {
            // A total that is to be maximised has no `Score`. The closest substitute is to prefer moves that earn much.
            Objective::MaxSum => Objective::MaxMin,
            objective => objective,
        };
        let mut search = Self {
            system,
            worker: system.worker(),
            objective,
            order,
            tree: SearchTree::new(system, objective),
            is_expanded: Vec::new(),
            open_list: BTreeMap::new(),
            novel_lists: Vec::new(),
            batches: 0,
            batch: vec![NONE],
            states: Vec::new(),
            bound: 0,
            successors: Successors::new(system),
            answers: Vec::new(),
            tie_break: None,
        };
        let starts = search.successors.start(system, &mut search.worker);
        starts.map_err(|failure| failure.blamed_on_start(system))?;
        search.relax().map(|()| search)
    }

    pub fn progress(&self) -> Progress {
        Progress { depth: Objective::MinSum.cost_of(self.bound), states: self.tree.len() as u64 }
    }

    /// Runs A* up to the f-value `bound`. Returns the start states followed by every state that a solution no worse
    /// than `bound` might pass through, and for each state whether it was expanded.
    pub fn region(mut self, bound: Score) -> Run<(Vec<u64>, Vec<bool>)> {
        while self.open_list.first_key_value().is_some_and(|(priority, _)| priority.value <= bound.into()) {
            self.take_batch().and_then(|_| self.expand()).map_err(|halt| halt.after(self.progress()))?;
        }
        let numbers = (0..self.tree.len())
            .filter(|&number| self.is_expanded[number] || self.tree.is_start(number as u32));
        let states = numbers.clone().flat_map(|number| self.tree.state(number as u32)).copied().collect();
        Ok((states, numbers.map(|number| self.is_expanded[number]).collect()))
    }

    /// Searches until more than `max_states` states have been generated. Returns `None` if the tie-break has taken
    /// over.
    fn search(&mut self, max_states: u64) -> Run<Option<Status>> {
        while self.tree.len() as u64 <= max_states {
            if !self.take_batch()? {
                return Ok(Some(Status::Done(Found::Exhausted { states: Some(self.tree.len() as u64) })));
            }
            let tested =
                answers(self.batch.len(), &mut self.answers, |out| self.worker.goals(&self.states, out));
            if let Some(at) = self.answers.iter().position(|&answer| answer != 0) {
                return self.on_goal(self.batch[at]);
            }
            tested.map_err(|failure| self.blame(failure))?;
            let capacity = self.system.resources().thresholds.best_first_states;
            if matches!(self.order, Order::AStar(_)) && self.tree.len() > capacity {
                return Err(Limit::Memory.into());
            }
            self.expand()?;
        }
        Ok(Some(Status::Running { depth: self.progress().depth }))
    }

    /// Ends a greedy or weighted search with the path to `goal`. A* instead starts its tie-break, and returns `None`.
    fn on_goal(&mut self, goal: u32) -> Run<Option<Status>> {
        let (path, cost) = (self.tree.path_to(goal)?, self.tree.score(goal));
        let Order::AStar(heuristic) = &self.order else { return Ok(Some(Status::Done(Found::Goal(path)))) };
        (self.open_list, self.is_expanded) = Default::default();
        let known =
            std::mem::replace(&mut self.tree, SearchTree::new(self.system, self.objective)).into_costs();
        self.tie_break = Some(TieBreak::new(self.system, heuristic.clone(), path, cost, known)?);
        Ok(None)
    }

    /// Takes the next batch from the open list, or returns false if the list is empty. The batch itself is empty if all
    /// its entries were stale.
    fn take_batch(&mut self) -> Run<bool> {
        self.batches += 1;
        let mut novel = self.novel_lists.iter_mut().map(|(_, list)| list).filter(|list| !list.is_empty());
        let list = match self.batches % NOVELTY_TURNS {
            0 => None,
            turn if turn % 2 == 0 => novel.next(),
            _ => novel.next_back(),
        };
        let list = list.unwrap_or(&mut self.open_list);
        let Some(mut bucket) = list.first_entry() else { return Ok(false) };
        let (Priority { value, tie_break }, is_a_star) =
            (*bucket.key(), matches!(self.order, Order::AStar(_)));
        let batch_size =
            if is_a_star { BATCH } else { BATCH.min(1 + self.tree.len() / GREEDY_STATES_PER_BATCH_ITEM) };
        let count = bucket.get().len().min(batch_size);
        self.batch.clear();
        for number in bucket.get_mut().drain(..count) {
            // Under A*, an entry is stale if a cheaper path to its state has been found since.
            let is_live = match is_a_star {
                true => i128::from(self.tree.score(number)) + tie_break == value,
                false => !self.is_expanded[number as usize],
            };
            if is_live {
                self.is_expanded[number as usize] = true;
                self.batch.push(number);
            }
        }
        if bucket.get().is_empty() {
            bucket.remove();
        }
        self.tree.gather(self.batch.iter().copied(), &mut self.states);
        if is_a_star {
            self.bound = value.try_into().unwrap_or(Score::MAX);
            if self.batch.iter().any(|&number| self.tree.score(number) > i64::MAX as u64) {
                return Err(total_overflows().into());
            }
        }
        self.system.resources().limits.report(self.progress()).map(|()| true)
    }

    fn expand(&mut self) -> Run<()> {
        let expanded = self.worker.expand(&self.states, self.batch.len(), &mut self.successors);
        expanded.map_err(|failure| self.blame(failure))?;
        self.relax()
    }

    /// Adds to the open list each successor that has been reached by a better path than before.
    fn relax(&mut self) -> Run<()> {
        let mut improved = self.tree.relax(&self.batch, &self.successors)?;
        self.is_expanded.resize(self.tree.len(), false);
        improved.retain(|state| match self.order {
            Order::AStar(_) => true,
            Order::GreedyBetterThan(cost) if state.score >= self.objective.extend(0, cost) => false,
            _ => !self.is_expanded[state.number as usize],
        });

        self.tree.gather(improved.iter().map(|state| state.number), &mut self.states);
        let estimated = answers(improved.len(), &mut self.answers, |out| match &self.order {
            Order::AStar(heuristic) => heuristic.estimate(&mut self.worker, &self.states, out),
            _ => self.worker.guesses(&self.states, out),
        });
        estimated.map_err(|failure| self.tree.blame(improved[failure.at].number, failure))?;
        for (&Improved { number, score }, &estimate) in improved.iter().zip(&self.answers) {
            let (score, estimate) = (i128::from(score), i128::from(estimate as i64));
            let (value, tie_break) = match self.order {
                Order::AStar(_) => (score + estimate.max(0), estimate.max(0)),
                Order::Greedy | Order::GreedyBetterThan(_) => (estimate, score),
                Order::Shuffled { seed } => (
                    estimate,
                    (hash(&[seed, hash(self.tree.state(number))]) >> (u64::BITS - TIE_BITS)).into(),
                ),
                Order::Weighted { percent } => (100 * score + i128::from(percent) * estimate, estimate),
            };
            self.open_list.entry(Priority { value, tie_break }).or_default().push_back(number);
            if matches!(self.order, Order::Greedy | Order::Shuffled { .. }) && self.novel_lists.is_empty() {
                let bands = [1, value.abs() / NOVELTY_BANDS + 1];
                self.novel_lists.extend(bands.map(|band| (Novelty::new(band), OpenList::new())));
            }
            for (novelty, list) in &mut self.novel_lists {
                if novelty.add(self.tree.state(number), value) {
                    list.entry(Priority { value, tie_break }).or_default().push_back(number);
                }
            }
        }
        Ok(())
    }

    /// Turns a failure in the current batch into an error that shows the path to the failing state.
    fn blame(&self, failure: Failure) -> Halt {
        self.tree.blame(self.batch[failure.at], failure)
    }
}
