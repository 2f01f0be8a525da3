//! The greatest total, depth first, for states that form nearly a tree or that an estimate mostly rules out.
//!
//! States are expanded in batches, so the search is depth first only from batch to batch. It gives the first best
//! solution in move order all the same, as the [`Stack`] knows which paths come before the best so far.
//!
//! With no estimate it follows every path, and remembers nothing. With one it drops a path that cannot beat the best so
//! far and, if paths often meet, one that has come to a state with less than another did. It does not look for cycles:
//! one keeps it among the same states or takes it ever deeper, and either makes it give up.

mod arrivals;
mod distinct_count;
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
use arrivals::{Arrival, Arrivals};
use distinct_count::DistinctCount;
use stack::{Node, Stack};

/// The most states in a batch.
const BATCH: usize = 256;
/// How many batches are expanded between two polls.
const POLL_EVERY: u64 = 16;

struct Best {
    total: i64,
    path: Path,
}

pub struct DepthFirst<'a, S: System + 'a> {
    system: &'a S,
    profile: Profile,
    resources: Resources<'a>,
    worker: S::Worker<'a>,
    stack: Stack,
    best: Option<Best>,
    /// `None` until remembering states is seen to pay.
    arrivals: Option<Arrivals>,
    /// How many nodes have been on the stack, and about how many different states they had.
    visits: u64,
    /// The search gives up once it has visited the average state more often than this.
    most_repeats: u64,
    distinct_count: DistinctCount,
    successors: Successors,
    /// The successors that are still of use: a node for each, and its place among them all.
    nodes: Vec<Node>,
    kept: Vec<u32>,
    /// Their states or their keys.
    words: Vec<u64>,
    answers: Vec<u64>,
}

/// It also gives up if a path is very long, or if a total overflows. Its visits count against the limit on states.
impl<S: System> Search for DepthFirst<'_, S> {
    fn step(&mut self, budget: Budget) -> Run<Status> {
        self.search(budget.states()).map_err(|halt| halt.after(self.progress()))
    }
}

impl<'a, S: System> DepthFirst<'a, S> {
    pub fn new(system: &'a S, most_repeats: u64) -> Run<Self> {
        let (profile, resources) = (system.profile(), system.resources());
        debug_assert_eq!(profile.objective, Objective::MaxSum);
        resources.log(|| "search: depth first".into());
        let mut search = Self {
            system,
            profile,
            resources,
            worker: system.worker(),
            stack: Stack::new(profile.width),
            best: None,
            arrivals: None,
            visits: 0,
            most_repeats,
            distinct_count: DistinctCount::default(),
            successors: Successors::new(system),
            nodes: Vec::new(),
            kept: Vec::new(),
            words: Vec::new(),
            answers: Vec::new(),
        };
        search.start().map(|()| search)
    }

    fn search(&mut self, most_visits: u64) -> Run<Status> {
        let (mut batches, mut room) = (0, 1);
        while let Some(batch) = self.stack.take(room) {
            let (states, successors) = (self.stack.states(&batch), &mut self.successors);
            let expanded = self.worker.expand(states, batch.len(), successors);
            expanded.map_err(|failure| self.blame(batch.start, failure))?;
            if !self.extend_paths(&batch) {
                return Ok(Status::GaveUp);
            }
            if self.profile.has_estimate {
                self.drop_hopeless()?;
                if self.arrivals.is_none() && self.repeats_exceed(REPEATS_BEFORE_REMEMBERING) {
                    self.arrivals = Some(Arrivals::new(self.profile.width));
                }
                self.drop_outdone()?;
            }
            self.descend()?;

            let words_each = (self.successors.len() / batch.len() + 1) * self.profile.width;
            room = (self.resources.thresholds.batch_words / 8 / words_each).clamp(1, BATCH.min(2 * room));
            batches += 1;
            if batches % POLL_EVERY == 0 {
                self.resources.limits.report(self.progress())?;
            }
            if self.repeats_exceed(self.most_repeats) || self.stack.depth() > DEEPEST_PATH {
                return Ok(Status::GaveUp);
            }
            if self.visits > most_visits {
                return Ok(Status::Running { depth: 0 });
            }
        }
        self.resources.limits.admit(self.visits)?;
        Ok(Status::Done(
            self.best.take().map_or(Found::Exhausted { states: None }, |best| Found::Goal(best.path)),
        ))
    }

    /// Whether the average state has been visited more than so many times.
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
        self.nodes.extend(self.kept.iter().map(|&choice| Node { total: 0, parent: 0, choice }));
        self.descend()
    }

    /// Makes a node of each successor of the batch that differs from its parent, and says whether all totals fit.
    fn extend_paths(&mut self, batch: &Range<usize>) -> bool {
        let (successors, width) = (&self.successors, self.profile.width);
        let (parents, states) = (self.stack.nodes(batch), self.stack.states(batch));
        // How many successors a state has is as good as random, so no loop here goes over those of one state. This
        // has, for each successor, how many parents have their last just before it.
        let passed = &mut self.answers;
        passed.clear();
        passed.resize(successors.len() + 1, 0);
        successors.ends().iter().for_each(|&end| passed[end as usize] += 1);

        self.nodes.clear();
        self.kept.clear();
        let (mut at, mut first, mut overflows) = (0, 0, false);
        for (place, (state, &passed)) in successors.states().chunks_exact(width).zip(&*passed).enumerate() {
            at += passed as usize;
            first = std::hint::select_unpredictable(passed > 0, place, first);
            let parent = &states[at * width..][..width];
            if state[0] == parent[0] && state == parent {
                continue;
            }
            let (total, is_wrong) = parents[at].total.overflowing_add(successors.cost(place));
            overflows |= is_wrong;
            self.nodes.push(Node {
                total,
                parent: (batch.start + at) as u32,
                choice: (place - first) as u32,
            });
            self.kept.push(place as u32);
        }
        !overflows
    }

    /// Drops the successors whose estimates leave them no hope of being the best.
    fn drop_hopeless(&mut self) -> Run<()> {
        let Some(Best { total: best, .. }) = self.best else { return Ok(()) };
        let states = select(self.successors.states(), self.profile.width, &self.kept, &mut self.words);
        let estimated = answers(self.kept.len(), &mut self.answers, |out| self.worker.estimates(states, out));
        estimated.map_err(|failure| {
            let Node { parent, choice, .. } = self.nodes[failure.at];
            self.blame(0, Failure { at: parent as usize, successor: Some(choice), ..failure })
        })?;
        let (estimates, earlier) = (&self.answers, self.stack.earlier());
        retain(&mut self.nodes, &mut self.kept, |index, node| {
            let hope = node.total.saturating_add(estimates[index] as i64);
            (hope > best) | (hope == best) & ((node.parent as usize) < earlier)
        });
        Ok(())
    }

    /// Drops the successors that a path has come to with more.
    fn drop_outdone(&mut self) -> Run<()> {
        let Some(arrivals) = &mut self.arrivals else { return Ok(()) };
        let keys = select(self.successors.keys(), self.profile.width, &self.kept, &mut self.words);
        arrivals.look_up(keys, self.resources.limits)?;
        let depth = self.stack.depth();
        retain(&mut self.nodes, &mut self.kept, |index, node| {
            arrivals.improve(index, Arrival { total: node.total, depth })
        });
        Ok(())
    }

    /// Puts the successors that are left on the stack, and looks among them for a better solution.
    fn descend(&mut self) -> Run<()> {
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
        let rivals = izip!(level, &self.nodes, &self.answers)
            .filter(|&(_, node, &is_goal)| (is_goal != 0) & (node.total >= least));
        if let Some((place, &Node { total, .. }, _)) = rivals.min_by_key(|(_, node, _)| Reverse(node.total))
            && (self.best.is_none() || total > least || place < self.stack.earlier())
        {
            self.best = Some(Best { total, path: self.stack.path_to(place) });
            self.stack.mark_best(place);
        }
        Ok(())
    }

    /// Adds to an error the path to where it arose, among the nodes of the top level from `first` on.
    fn blame(&self, first: usize, Failure { at, successor, halt }: Failure) -> Halt {
        let mut path = self.stack.path_to(first + at);
        path.0.extend(successor);
        self.system.blame(halt, &path)
    }
}

/// The states at `places`, which rise. They are copied into `buffer` unless they are all that there are.
fn select<'s>(states: &'s [u64], width: usize, places: &[u32], buffer: &'s mut Vec<u64>) -> &'s [u64] {
    if places.len() * width == states.len() {
        return states;
    }
    buffer.clear();
    copy(states, width, places.iter().map(|&place| place as usize), buffer);
    buffer
}

/// Keeps the nodes that are `wanted`, each with its place. Which those are is as good as random, so it has no branch.
#[inline(always)]
fn retain(nodes: &mut Vec<Node>, places: &mut Vec<u32>, mut wanted: impl FnMut(usize, Node) -> bool) {
    let mut count = 0;
    for index in 0..nodes.len() {
        (nodes[count], places[count]) = (nodes[index], places[index]);
        count += usize::from(wanted(index, nodes[index]));
    }
    nodes.truncate(count);
    places.truncate(count);
}
