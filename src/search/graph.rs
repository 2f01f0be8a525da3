//! States and moves held whole in memory, for the questions that need more than one path.

use std::ops::Range;

pub use super::table::NONE;
use super::table::Table;
use super::{bfs, in_parallel};
use crate::limits::{Halt, Limit, Limits, Progress, Run};
use crate::space::{Path, Query, Space, Successors, Worker};

const BATCH: usize = 64;

/// For each state, a list of states.
#[derive(Default)]
pub struct Edges {
    /// Where each state's list ends.
    ends: Vec<usize>,
    pub targets: Vec<u32>,
}

impl Edges {
    #[inline]
    pub fn range(&self, state: u32) -> Range<usize> {
        state.checked_sub(1).map_or(0, |before| self.ends[before as usize])..self.ends[state as usize]
    }

    /// The states in the list, without any [`NONE`].
    #[inline]
    pub fn of(&self, state: u32) -> impl Iterator<Item = u32> {
        self.targets[self.range(state)].iter().copied().filter(|&target| target != NONE)
    }

    /// The lists of `len` states that have these edges, each a source and a target, turned round.
    pub fn reversing(
        len: usize,
        edges: impl Iterator<Item = (u32, u32)> + Clone,
        limits: &Limits,
    ) -> Result<Self, Limit> {
        let mut ends = limits.filled(0, len)?;
        edges.clone().for_each(|(_, target)| ends[target as usize] += 1);
        let mut total = 0;
        ends.iter_mut().for_each(|end| total += std::mem::replace(end, total));
        limits.poll()?;
        let mut targets = limits.filled(0, total)?;
        edges.for_each(|(source, target)| {
            targets[ends[target as usize]] = source;
            ends[target as usize] += 1;
        });
        Ok(Self { ends, targets })
    }

    /// How many edges each state is from the nearest of `sources`, or [`NONE`].
    pub fn distances(&self, sources: impl Iterator<Item = u32>, limits: &Limits) -> Result<Vec<u32>, Limit> {
        let (mut distances, mut queue, mut head) =
            (limits.filled(NONE, self.ends.len())?, Vec::from_iter(sources), 0);
        queue.iter().for_each(|&source| distances[source as usize] = 0);
        while let Some(&state) = queue.get(head) {
            head += 1;
            if head % (1 << 16) == 0 {
                limits.poll()?;
            }
            for target in self.of(state) {
                if distances[target as usize] == NONE {
                    distances[target as usize] = distances[state as usize] + 1;
                    queue.push(target);
                }
            }
        }
        Ok(distances)
    }
}

/// States are numbered from 0, the start states first.
pub struct Graph<'a> {
    pub space: &'a Space<'a>,
    states: Vec<u64>,
    table: Table,
    /// How many start states there are, counting those of one form once.
    pub starts: u32,
    /// One for each available move, in order. A move that changes nothing or leaves the graph has [`NONE`].
    pub edges: Edges,
    /// Beside `edges.targets`, unless every move costs 1.
    costs: Vec<i64>,
    pub is_goal: Vec<bool>,
}

impl<'a> Graph<'a> {
    /// Every state up to a depth, numbered in BFS order.
    pub fn explore(space: &'a Space<'a>, max_depth: Option<usize>) -> Run<Self> {
        let (census, states) = bfs::enumerate(space, max_depth)?;
        let last_layer = max_depth.and_then(|depth| census.layers().nth(depth)).unwrap_or(0);
        let progress = Progress { depth: census.depth() as i64, states: census.states };
        Self::over(space, states, |number| (number as u64) < census.states - last_layer)
            .map_err(|halt| halt.after(progress))
    }

    /// The graph of `states`, which a search has met, with the moves out of those that it has expanded.
    pub fn over(
        space: &'a Space<'a>,
        states: Vec<u64>,
        is_expanded: impl Fn(usize) -> bool + Sync,
    ) -> Run<Self> {
        let (width, limits, mut worker) = (space.width(), space.limits(), Worker::new(space));
        let (len, mut table, mut numbers) = (states.len() / width, Table::new(width), Vec::new());
        table.reserve(len, limits)?;
        for batch in states.chunks(BATCH * 16 * width) {
            let mut keys = batch.to_vec();
            if space.is_symmetric() {
                worker.answer(Query::Form, batch, batch.len() / width, &mut keys)?;
            }
            table.intern(&keys, &mut numbers, limits)?;
            limits.poll()?;
        }
        let mut starts = Successors::new(space);
        worker.starts(&mut starts)?;
        let starts = (0..starts.len()).map(|start| table.find(starts.key(start)) + 1).max().unwrap_or(0);

        let (edges, costs, is_goal) = Default::default();
        let mut graph = Self { space, states, table, starts, edges, costs, is_goal };
        let share = if len < 1 << 14 { len.max(1) } else { len.div_ceil(space.threads()) };
        let shares = (0..len).step_by(share).map(|first| first..len.min(first + share));
        for part in in_parallel(shares, |share| graph.connect(share, &is_expanded)) {
            graph.append(part?)?;
        }
        Ok(graph)
    }

    fn connect(&self, share: Range<usize>, is_expanded: &impl Fn(usize) -> bool) -> Run<Part> {
        let (space, mut part) = (self.space, Part::default());
        let (mut worker, mut out, mut answers) = (Worker::new(space), Successors::new(space), Vec::new());
        let mut first = share.start;
        while first < share.end {
            let count = (first..share.end)
                .take(BATCH)
                .take_while(|&next| is_expanded(next) == is_expanded(first))
                .count();
            let states = &self.states[first * space.width()..][..count * space.width()];
            worker.ask(Query::Goal, states, &mut answers)?;
            part.is_goal.extend(answers.iter().map(|&answer| answer != 0));
            let before = part.edges.targets.len();
            if is_expanded(first) {
                worker.expand(states, count, &mut out)?;
                self.table.find_all(out.keys(), &mut part.edges.targets);
                for (parent, state) in states.chunks(space.width()).enumerate() {
                    for successor in out.of(parent) {
                        let target = &mut part.edges.targets[before + successor];
                        if *target as usize == first + parent && out.state(successor) == state {
                            *target = NONE;
                        }
                    }
                }
                part.edges.ends.extend(out.ends().iter().map(|&end| before + end as usize));
                if space.case.rules.has_costs() {
                    part.costs.extend((0..out.len()).map(|successor| out.cost(successor)));
                }
            } else {
                part.edges.ends.extend(std::iter::repeat_n(before, count));
            }
            first += count;
            space.limits().poll()?;
        }
        Ok(part)
    }

    fn append(&mut self, part: Part) -> Result<(), Limit> {
        if self.is_goal.is_empty() {
            (self.edges, self.costs, self.is_goal) = (part.edges, part.costs, part.is_goal);
            return Ok(());
        }
        self.space.limits().claim(size_of_val(&part.edges.targets[..]).max(size_of_val(&part.costs[..])))?;
        let before = self.edges.targets.len();
        self.edges.ends.extend(part.edges.ends.into_iter().map(|end| before + end));
        self.edges.targets.extend(part.edges.targets);
        self.costs.extend(part.costs);
        self.is_goal.extend(part.is_goal);
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.table.len()
    }

    pub fn numbers(&self) -> Range<u32> {
        0..self.len() as u32
    }

    /// Every state, packed, in order.
    pub fn states(&self) -> &[u64] {
        &self.states
    }

    pub fn state(&self, number: u32) -> &[u64] {
        &self.states[number as usize * self.space.width()..][..self.space.width()]
    }

    /// The number of the state with this standard form, or [`NONE`].
    pub fn find(&self, key: &[u64]) -> u32 {
        self.table.find(key)
    }

    /// The number of the state that stands for this one, or [`NONE`].
    pub fn number_of(&self, state: &[u64]) -> Run<u32> {
        let mut key = state.to_vec();
        Worker::new(self.space).answer(Query::Form, state, 1, &mut key)?;
        Ok(self.find(&key))
    }

    /// The target and the cost of each move that leads to another state.
    #[inline]
    pub fn moves(&self, state: u32) -> impl Iterator<Item = (u32, i64)> + Clone {
        let moves = self
            .edges
            .range(state)
            .map(|edge| (self.edges.targets[edge], *self.costs.get(edge).unwrap_or(&1)));
        moves.filter(|&(target, _)| target != NONE)
    }

    /// How many moves each state is from a goal, or [`NONE`] for a dead end.
    pub fn distances_to_goal(&self) -> Result<Vec<u32>, Limit> {
        let edges =
            self.numbers().flat_map(|source| self.moves(source).map(move |(target, _)| (source, target)));
        let goals = self.numbers().filter(|&number| self.is_goal[number as usize]);
        Edges::reversing(self.len(), edges, self.space.limits())?.distances(goals, self.space.limits())
    }

    /// A path of real states whose forms have these numbers, the first being a start's.
    pub fn follow(&self, numbers: &[u32]) -> Run<Path> {
        let (mut worker, mut out) = (Worker::new(self.space), Successors::new(self.space));
        let (mut path, mut state) = (Path::default(), Vec::new());
        for &number in numbers {
            if state.is_empty() { worker.starts(&mut out) } else { worker.expand(&state, 1, &mut out) }
                .map_err(Halt::from)?;
            let choice = (0..out.len())
                .find(|&choice| self.find(out.key(choice)) == number && out.state(choice) != state);
            let choice = choice.ok_or_else(|| self.space.inconsistent())?;
            state = out.state(choice).to_vec();
            path.0.push(choice as u32);
        }
        Ok(path)
    }
}

/// What one thread has found out about its share of the states.
#[derive(Default)]
struct Part {
    edges: Edges,
    costs: Vec<i64>,
    is_goal: Vec<bool>,
}
