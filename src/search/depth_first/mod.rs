//! Depth-first branch and bound for the objective "max-sum". It suits a state space that is nearly a tree, or that the
//! heuristic mostly prunes.
//!
//! States are expanded in batches, so the search is depth first only from batch to batch. It still gives the first
//! optimal solution in move order, as the [`LevelStack`] tracks which paths come before the *incumbent*, the best
//! solution so far.
//!
//! Without a heuristic, the search follows every path and stores no visited states. With a heuristic, it prunes a path
//! that cannot beat the incumbent. If paths often meet, it also prunes a path that reaches a state with a lower total
//! than another path did. There is no cycle detection: a cycle makes the search either revisit states too often or go
//! too deep, and in both cases it gives up.

mod distinct_count;
mod dominance;
mod stack;

use std::cmp::Reverse;
use std::ops::Range;

use itertools::izip;

use super::{
    Budget, Expand, Failure, Found, Objective, Path, Profile, Resources, Search, Status, Successors, System,
    answers, copy,
};
use crate::base::limits::{Halt, Limit, Progress, Run};
use crate::base::tuning::{DEEPEST_PATH, REPEATS_BEFORE_REMEMBERING};
use distinct_count::DistinctCount;
use dominance::{DominanceTable, PathRank};
use stack::{LevelStack, PathNode};

/// The most states in a batch.
const BATCH: usize = 256;
/// How many batches are expanded between two checks of the limits.
const POLL_EVERY: u64 = 16;

struct Incumbent {
    total: i64,
    path: Path,
}

pub struct DepthFirst<'a, S: System + 'a> {
    system: &'a S,
    profile: Profile,
    resources: Resources<'a>,
    worker: S::Worker<'a>,
    stack: LevelStack,
    best: Option<Incumbent>,
    /// `None` until states repeat often enough for dominance pruning to pay.
    dominance: Option<DominanceTable>,
    /// How many nodes have been pushed on the stack. `distinct_count` estimates how many distinct states they had.
    visits: u64,
    /// The search gives up once it has visited the average state more often than this.
    max_repeats: u64,
    distinct_count: DistinctCount,
    successors: Successors,
    /// A node for each successor that has not been pruned. `kept` has the position of each among all the successors.
    nodes: Vec<PathNode>,
    kept: Vec<u32>,
    /// A buffer for the states or the keys of the kept successors.
    words: Vec<u64>,
    answers: Vec<u64>,
}

/// The search gives up if states repeat too often, if a path is very long, or if a total overflows. Each visit counts
/// against the limit on states.
impl<S: System> Search for DepthFirst<'_, S> {
    fn step(&mut self, budget: Budget) -> Run<Status> {
        self.search(budget.states()).map_err(|halt| halt.after(self.progress()))
    }
}

impl<'a, S: System> DepthFirst<'a, S> {
    pub fn new(system: &'a S, max_repeats: u64) -> Run<Self> {
        let (profile, resources) = (system.profile(), system.resources());
        debug_assert_eq!(profile.objective, Objective::MaxSum);
        resources.log(|| "search: depth first".into());
        let mut search = Self {
            system,
            profile,
            resources,
            worker: system.worker(),
            stack: LevelStack::new(profile.width),
            best: None,
            dominance: None,
            visits: 0,
            max_repeats,
            distinct_count: DistinctCount::default(),
            successors: Successors::new(system),
            nodes: Vec::new(),
            kept: Vec::new(),
            words: Vec::new(),
            answers: Vec::new(),
        };
        search.start().map(|()| search)
    }

    fn search(&mut self, max_visits: u64) -> Run<Status> {
        let (mut batches, mut batch_size) = (0, 1);
        while let Some(batch) = self.stack.take(batch_size) {
            let (states, successors) = (self.stack.states(&batch), &mut self.successors);
            let expanded = self.worker.expand(states, batch.len(), successors);
            expanded.map_err(|failure| self.blame(batch.start, failure))?;
            if !self.extend_paths(&batch) {
                return Ok(Status::GaveUp);
            }
            if self.profile.has_estimate {
                self.prune_by_bound()?;
                if self.dominance.is_none() && self.repeats_exceed(REPEATS_BEFORE_REMEMBERING) {
                    self.dominance = Some(DominanceTable::new(self.profile.width));
                }
                self.prune_dominated()?;
            }
            self.push_level()?;

            let words_each = (self.successors.len() / batch.len() + 1) * self.profile.width;
            batch_size =
                (self.resources.thresholds.batch_words / 8 / words_each).clamp(1, BATCH.min(2 * batch_size));
            batches += 1;
            if batches % POLL_EVERY == 0 {
                self.resources.limits.report(self.progress())?;
            }
            if self.repeats_exceed(self.max_repeats) || self.stack.depth() > DEEPEST_PATH {
                return Ok(Status::GaveUp);
            }
            if self.visits > max_visits {
                return Ok(Status::Running { depth: 0 });
            }
        }
        self.resources.limits.admit(self.visits)?;
        Ok(Status::Done(
            self.best.take().map_or(Found::Exhausted { states: None }, |best| Found::Goal(best.path)),
        ))
    }

    /// Whether the average state has been visited more than `repeats` times.
    fn repeats_exceed(&self, repeats: u64) -> bool {
        self.visits > repeats.saturating_mul(self.distinct_count.count())
    }

    fn progress(&self) -> Progress {
        Progress { depth: self.stack.depth() as i64, states: self.visits }
    }

    fn start(&mut self) -> Run<()> {
        let started = self.successors.start(self.system, &mut self.worker);
        started.map_err(|failure| failure.blamed_on_start(self.system))?;
        self.kept.extend(0..self.successors.len() as u32);
        self.nodes.extend(self.kept.iter().map(|&choice| PathNode { total: 0, parent: 0, choice }));
        self.push_level()
    }

    /// Makes a node of each successor of the batch that differs from its parent. Returns false if a total overflows.
    fn extend_paths(&mut self, batch: &Range<usize>) -> bool {
        let (successors, width) = (&self.successors, self.profile.width);
        let (parents, states) = (self.stack.nodes(batch), self.stack.states(batch));
        // The number of successors of a state is unpredictable, so a loop for each parent would cause branch
        // mispredictions. Instead one loop covers all the successors, and `passed[i]` counts the parents whose
        // successors end just before successor `i`.
        let passed = &mut self.answers;
        passed.clear();
        passed.resize(successors.len() + 1, 0);
        successors.ends().iter().for_each(|&end| passed[end as usize] += 1);

        self.nodes.clear();
        self.kept.clear();
        let (mut at, mut first, mut overflows) = (0, 0, false);
        for (position, (state, &passed)) in successors.states().chunks_exact(width).zip(&*passed).enumerate()
        {
            at += passed as usize;
            first = std::hint::select_unpredictable(passed > 0, position, first);
            let parent = &states[at * width..][..width];
            if state[0] == parent[0] && state == parent {
                continue;
            }
            let (total, overflowed) = parents[at].total.overflowing_add(successors.cost(position));
            overflows |= overflowed;
            self.nodes.push(PathNode {
                total,
                parent: (batch.start + at) as u32,
                choice: (position - first) as u32,
            });
            self.kept.push(position as u32);
        }
        !overflows
    }

    /// Prunes the successors whose upper bound shows that they cannot replace the incumbent.
    fn prune_by_bound(&mut self) -> Run<()> {
        let Some(Incumbent { total: best, .. }) = self.best else { return Ok(()) };
        let states = select(self.successors.states(), self.profile.width, &self.kept, &mut self.words);
        let estimated = answers(self.kept.len(), &mut self.answers, |out| self.worker.estimates(states, out));
        estimated.map_err(|failure| {
            let PathNode { parent, choice, .. } = self.nodes[failure.at];
            self.blame(0, Failure { at: parent as usize, successor: Some(choice), ..failure })
        })?;
        let (estimates, earlier) = (&self.answers, self.stack.earlier());
        retain(&mut self.nodes, &mut self.kept, |index, node| {
            let upper_bound = node.total.saturating_add(estimates[index] as i64);
            (upper_bound > best) | (upper_bound == best) & ((node.parent as usize) < earlier)
        });
        Ok(())
    }

    /// Prunes the successors whose state has already been reached by a path that is at least as good.
    fn prune_dominated(&mut self) -> Run<()> {
        let Some(dominance) = &mut self.dominance else { return Ok(()) };
        let keys = select(self.successors.keys(), self.profile.width, &self.kept, &mut self.words);
        dominance.look_up(keys, self.resources.limits)?;
        let depth = self.stack.depth();
        retain(&mut self.nodes, &mut self.kept, |index, node| {
            dominance.improve(index, PathRank { total: node.total, depth })
        });
        Ok(())
    }

    /// Pushes the kept successors on the stack as a new level, and updates the incumbent if one of them is a better
    /// goal.
    fn push_level(&mut self) -> Run<()> {
        let width = self.profile.width;
        self.visits += self.kept.len() as u64;
        match select(self.successors.keys(), width, &self.kept, &mut self.words) {
            keys if width == 1 => keys.iter().for_each(|&key| self.distinct_count.add(&[key])),
            keys => keys.chunks_exact(width).for_each(|key| self.distinct_count.add(key)),
        }
        let states = select(self.successors.states(), width, &self.kept, &mut self.words);
        let level = self.stack.push(&self.nodes, states);
        u32::try_from(level.end).map_err(|_| Limit::Memory)?;

        let tested = answers(level.len(), &mut self.answers, |out| self.worker.goals(states, out));
        tested.map_err(|failure| self.blame(level.start, failure))?;
        let least = self.best.as_ref().map_or(i64::MIN, |best| best.total);
        let goals = izip!(level, &self.nodes, &self.answers)
            .filter(|&(_, node, &is_goal)| (is_goal != 0) & (node.total >= least));
        if let Some((position, &PathNode { total, .. }, _)) =
            goals.min_by_key(|(_, node, _)| Reverse(node.total))
            && (self.best.is_none() || total > least || position < self.stack.earlier())
        {
            self.best = Some(Incumbent { total, path: self.stack.path_to(position) });
            self.stack.mark_best(position);
        }
        Ok(())
    }

    /// Turns a failure into an error that shows its path. The failing batch begins at position `first`, in the top
    /// level.
    fn blame(&self, first: usize, Failure { at, successor, halt }: Failure) -> Halt {
        let mut path = self.stack.path_to(first + at);
        path.0.extend(successor);
        self.system.blame(halt, &path)
    }
}

/// The states at `positions`, which must be increasing. They are copied into `buffer` unless all states are selected.
fn select<'s>(states: &'s [u64], width: usize, positions: &[u32], buffer: &'s mut Vec<u64>) -> &'s [u64] {
    if positions.len() * width == states.len() {
        return states;
    }
    buffer.clear();
    copy(states, width, positions.iter().map(|&position| position as usize), buffer);
    buffer
}

/// Keeps the nodes that are `wanted`, and their entries in `positions`. The loop is branch-free, as `wanted` is
/// unpredictable.
#[inline(always)]
fn retain(
    nodes: &mut Vec<PathNode>,
    positions: &mut Vec<u32>,
    mut wanted: impl FnMut(usize, PathNode) -> bool,
) {
    let mut count = 0;
    for index in 0..nodes.len() {
        (nodes[count], positions[count]) = (nodes[index], positions[index]);
        count += usize::from(wanted(index, nodes[index]));
    }
    nodes.truncate(count);
    positions.truncate(count);
}
