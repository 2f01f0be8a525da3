//! An explicit state graph: all states and moves in memory, for the questions that need more than one path.

mod distances;
mod edges;
mod numbering;

use std::ops::Range;
use std::sync::OnceLock;

use super::dijkstra::Region;
use super::memory::Pages;
use super::objective::Score;
use super::path::retrace;
pub use super::table::NONE;
use super::{Expand, Path, Profile, Successors, System, answers, bfs, in_parallel};
use crate::base::limits::{Footprint, Limit, Limits, Progress, Run, once};
use distances::DistanceSearch;
pub use edges::Edges;
use numbering::StateNumbering;

const BATCH: usize = 64;
/// How many states are processed between two checks of the limits.
const POLL_EVERY: usize = 1 << 14;
/// Fewer states than this are not worth a thread.
const MIN_SHARE: usize = 1 << 13;

/// States are numbered from 0, the start states first.
pub struct StateGraph<'a, S> {
    pub system: &'a S,
    width: usize,
    states: Vec<u64>,
    numbering: StateNumbering,
    /// How many start states there are. Starts with the same standard form count once.
    pub starts: u32,
    /// An edge for each available move, in move order.
    pub edges: Edges,
    reversed: OnceLock<Edges>,
    to_goal: OnceLock<Pages<u32>>,
    pub is_goal: Vec<bool>,
    /// The score of the best path to each state, if the search that found the states supplied it. Otherwise empty.
    pub scores: Vec<Score>,
    _footprint: Footprint,
}

impl<'a, S: System> StateGraph<'a, S> {
    /// Every state up to a depth, numbered in BFS order.
    pub fn explore(system: &'a S, max_depth: Option<usize>) -> Run<Self> {
        let (census, states) = bfs::enumerate(system, max_depth)?;
        let last_layer = max_depth.and_then(|depth| census.layers().nth(depth)).unwrap_or(0);
        let progress = Progress { depth: census.depth() as i64, states: census.states };
        Self::over(system, states, |number| (number as u64) < census.states - last_layer)
            .map_err(|halt| halt.after(progress))
    }

    /// The graph of the states that Dijkstra's algorithm has settled.
    pub fn of_region(system: &'a S, Region { states, scores }: Region) -> Run<Self> {
        Ok(Self { scores, ..Self::over(system, states, |_| true)? })
    }

    /// Builds the graph of `states`, which must come from a search. Only the states for which `is_expanded` holds get
    /// outgoing edges.
    pub fn over(system: &'a S, states: Vec<u64>, is_expanded: impl Fn(usize) -> bool + Sync) -> Run<Self> {
        let (mut worker, mut out) = (system.worker(), Successors::new(system));
        let graph = Self {
            system,
            width: system.profile().width,
            numbering: StateNumbering::new(system, &mut worker, &states)?,
            _footprint: system.resources().limits.footprint().of(size_of_val(&states[..])),
            states,
            starts: 0,
            edges: Edges::default(),
            reversed: OnceLock::new(),
            to_goal: OnceLock::new(),
            is_goal: Vec::new(),
            scores: Vec::new(),
        };

        out.start(system, &mut worker)?;
        let starts = graph.find_all(&mut worker, out.keys())?.into_iter().max().map_or(0, |last| last + 1);
        let (is_goal, mut edges) = graph.count_edges(&is_expanded)?;
        graph.fill_edges(&mut edges)?;
        Ok(Self { starts, edges, is_goal, ..graph })
    }

    pub fn limits(&self) -> &'a Limits {
        self.system.resources().limits
    }

    /// How many states each thread deals with.
    fn share(&self) -> usize {
        self.len().div_ceil(self.system.resources().threads).max(MIN_SHARE)
    }

    /// The first pass: finds the goals and counts each state's moves, so that the adjacency lists can be allocated at
    /// their final size.
    fn count_edges(&self, is_expanded: &(impl Fn(usize) -> bool + Sync)) -> Run<(Vec<bool>, Edges)> {
        let (system, limits, share) = (self.system, self.limits(), self.share());
        let (mut is_goal, mut lengths) =
            (limits.filled(false, self.len())?, Pages::new(self.len() + 1, limits)?);
        let shares = (0..).step_by(share).zip(is_goal.chunks_mut(share).zip(lengths[1..].chunks_mut(share)));
        let done = in_parallel(shares, |(first, (is_goal, lengths))| {
            let (mut worker, mut out, mut goals) = (system.worker(), Successors::new(system), Vec::new());
            for batch in batches(first..first + lengths.len(), is_expanded) {
                let (states, own) = (self.states_in(&batch), batch.start - first..batch.end - first);
                answers(batch.len(), &mut goals, |out| worker.goals(states, out))?;
                is_goal[own.clone()].iter_mut().zip(&goals).for_each(|(is, &answer)| *is = answer != 0);
                if is_expanded(batch.start) {
                    worker.expand(states, batch.len(), &mut out)?;
                    lengths[own].iter_mut().zip(0..).for_each(|(length, at)| *length = out.of(at).len());
                }
                limits.poll()?;
            }
            Ok(())
        });
        done.into_iter().collect::<Run<()>>()?;
        let Profile { has_costs, unit_cost, .. } = system.profile();
        Ok((is_goal, Edges { unit_cost, ..Edges::sized(lengths, has_costs, limits)? }))
    }

    /// The second pass: fills the adjacency lists. Each thread writes its own range of them.
    fn fill_edges(&self, Edges { bounds, targets, costs, .. }: &mut Edges) -> Run<()> {
        let (system, bounds, mut targets, mut costs) =
            (self.system, &bounds[..], &mut targets[..], &mut costs[..]);
        let shares = (0..self.len()).step_by(self.share()).map(|first| {
            let share = first..self.len().min(first + self.share());
            let edges = ..bounds[share.end] - bounds[first];
            (
                share,
                targets.split_off_mut(edges).unwrap_or_default(),
                costs.split_off_mut(edges).unwrap_or_default(),
            )
        });
        let done = in_parallel(shares, |(share, targets, costs)| {
            let (mut worker, mut out) = (system.worker(), Successors::new(system));
            let has_moves = |number: usize| bounds[number] < bounds[number + 1];
            for batch in batches(share.clone(), has_moves).filter(|batch| has_moves(batch.start)) {
                let (states, before) = (self.states_in(&batch), bounds[batch.start] - bounds[share.start]);
                worker.expand(states, batch.len(), &mut out)?;
                let targets = &mut targets[before..][..out.len()];
                self.numbering.find_all(&mut worker, out.keys(), targets)?;
                for (at, state) in states.chunks(self.width).enumerate() {
                    for successor in out.of(at) {
                        if targets[successor] as usize == batch.start + at
                            && out.is_self_loop(successor, state)
                        {
                            targets[successor] = NONE;
                        }
                    }
                }
                costs.iter_mut().skip(before).zip(0..out.len()).for_each(|(cost, at)| *cost = out.cost(at));
                self.limits().poll()?;
            }
            Ok(())
        });
        done.into_iter().collect()
    }

    pub fn len(&self) -> usize {
        self.states.len() / self.width
    }

    pub fn numbers(&self) -> Range<u32> {
        0..self.len() as u32
    }

    /// Every state, packed, in order.
    pub fn states(&self) -> &[u64] {
        &self.states
    }

    fn states_in(&self, numbers: &Range<usize>) -> &[u64] {
        &self.states[numbers.start * self.width..numbers.end * self.width]
    }

    pub fn state(&self, number: u32) -> &[u64] {
        self.states_in(&(number as usize..number as usize + 1))
    }

    /// The number of the state with each standard form in `keys`, or [`NONE`]. The forms must be reachable.
    pub fn find_all(&self, worker: &mut impl Expand, keys: &[u64]) -> Run<Vec<u32>> {
        let mut numbers = vec![NONE; keys.len() / self.width];
        self.numbering.find_all(worker, keys, &mut numbers).map(|()| numbers)
    }

    /// The number of the graph's state that has the same standard form as `state`, or [`NONE`]. `state` is validated,
    /// and need not be reachable.
    pub fn number_of(&self, state: &[u64]) -> Run<u32> {
        self.system.check(state)?;
        let mut worker = self.system.worker();
        let form = self.form_of(&mut worker, state)?;
        let number = self.find_all(&mut worker, &form)?[0];
        // An unreachable form may share a dense index with a reachable one, so the forms are compared.
        let is_same = number != NONE && self.form_of(&mut worker, self.state(number))? == form;
        Ok(if is_same { number } else { NONE })
    }

    fn form_of(&self, worker: &mut impl Expand, state: &[u64]) -> Run<Vec<u64>> {
        let mut form = state.to_vec();
        if self.system.profile().is_symmetric {
            worker.forms(state, &mut form)?;
        }
        Ok(form)
    }

    /// The moves into each state.
    pub fn reversed(&self) -> Result<&Edges, Limit> {
        once(&self.reversed, || self.edges.reversed(self.limits()))
    }

    /// How many moves each state is from a start.
    pub fn distances_from_start(&self) -> Result<Pages<u32>, Limit> {
        let mut search = DistanceSearch::new(self.len(), 0..self.starts, self.limits())?;
        search.run_top_down(&self.edges, |_, _, _| true)?;
        Ok(search.distances)
    }

    /// How many moves each state needs to reach one of `ends`, or [`NONE`]. A move is given to `is_allowed` as
    /// its source, its target and its cost.
    pub fn distances_to(
        &self,
        ends: impl Iterator<Item = u32>,
        is_allowed: impl Fn(u32, u32, i64) -> bool + Sync,
    ) -> Result<Pages<u32>, Limit> {
        let mut search = DistanceSearch::new(self.len(), ends, self.limits())?;
        let is_allowed = |target, source, cost| is_allowed(source, target, cost);
        // Reversing the edges costs as much as many bottom-up scans, and a shallow graph is finished before that pays.
        let mut scans = 0..self.system.resources().thresholds.scanned_layers;
        while !search.is_finished() {
            match scans.next().filter(|_| self.reversed.get().is_none()) {
                Some(_) => search.step_bottom_up(&self.edges, self.share(), is_allowed)?,
                None => search.run_top_down(self.reversed()?, is_allowed)?,
            }
        }
        Ok(search.distances)
    }

    /// How many moves each state is from a goal, or [`NONE`] for a dead end.
    pub fn distances_to_goal(&self) -> Result<&[u32], Limit> {
        let goals = self.numbers().filter(|&number| self.is_goal[number as usize]);
        Ok(once(&self.to_goal, || self.distances_to(goals, |_, _, _| true))?)
    }

    /// A path through concrete states whose standard forms have these numbers. The first number must be a start's.
    pub fn follow(&self, numbers: &[u32]) -> Run<Path> {
        let mut worker = self.system.worker();
        let forms = numbers.iter().map(|&number| self.form_of(&mut worker, self.state(number)));
        let forms = forms.collect::<Run<Vec<_>>>()?;
        retrace(self.system, forms.iter().map(Vec::as_slice), |_| 0)
    }
}

/// Cuts `numbers` into short runs, in each of which `kind` has one value.
fn batches(mut numbers: Range<usize>, kind: impl Fn(usize) -> bool) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let first = numbers.clone().next()?;
        numbers.start += numbers.clone().take(BATCH).take_while(|&next| kind(next) == kind(first)).count();
        Some(first..numbers.start)
    })
}
