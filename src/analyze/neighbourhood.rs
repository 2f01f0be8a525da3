//! The subgraph of states that a drawing has room for. It holds the solution's states first, and then the nearest other
//! states in breadth-first order.

use std::collections::VecDeque;

use indexmap::{IndexMap, IndexSet};

use super::side_limits::catch_limit;
use crate::base::limits::Run;
use crate::engine::{Query, Space, Worker};
use crate::lang::instance::Walk;
use crate::search::System;
use crate::search::graph::{NONE, StateGraph};

/// The most links that are kept. The solution's links, and the first link into each state, are kept even beyond this.
pub const LINKED: usize = 4000;

/// How far a state is from a goal.
#[derive(Clone, Copy, PartialEq)]
pub enum Distance {
    Moves(usize),
    DeadEnd,
    Unknown,
}

pub struct Node {
    pub state: Vec<u64>,
    /// The node's index in the solution. For other nodes, the number of moves from a start within the neighbourhood.
    pub depth: usize,
    pub is_start: bool,
    pub is_goal: bool,
    /// Whether the node is on the solution.
    pub is_best: bool,
    /// Whether some of the moves from this node may have been left out.
    pub is_open: bool,
    pub distance: Distance,
}

/// An edge, which stands for all the moves from one node to another. A move of the solution has its own edge.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Link {
    pub source: usize,
    pub target: usize,
    pub is_best: bool,
}

#[derive(Default)]
pub struct Neighbourhood {
    /// The solution's nodes come first, in the solution's order.
    pub nodes: Vec<Node>,
    /// Each link, with the names of its moves.
    pub links: IndexMap<Link, Vec<String>>,
    /// Whether no reachable state and no move was left out.
    pub is_whole: bool,
    /// The standard form of each node's state under the puzzle's symmetry.
    forms: IndexSet<Vec<u64>>,
    max_nodes: usize,
}

impl Neighbourhood {
    /// Collects at most `max_nodes` states. If time runs out, returns the states found so far.
    pub fn gather(space: &Space, solution: Option<&Walk>, max_nodes: usize) -> Run<Self> {
        let mut this = Self { max_nodes, ..Self::default() };
        let has_every_start = catch_limit(this.fill(space, solution))? == Ok(true);
        this.is_whole = has_every_start && this.nodes.iter().all(|node| !node.is_open);
        // A cheapest solution may not have the fewest moves. Shortcuts into it are ignored, so that it is still drawn
        // from left to right.
        let onward = this.links.keys().filter(|link| link.is_best || !this.nodes[link.target].is_best);
        let is_origin = |number, node: &Node| node.is_start && (number == 0 || !node.is_best);
        let depths = this.distances_from(is_origin, onward.map(|link| (link.source, link.target)));
        this.nodes.iter_mut().zip(depths).for_each(|(node, depth)| node.depth = depth.unwrap_or(0));
        Ok(this)
    }

    /// Adds the solution, the start states and their surroundings. Returns whether every start state fitted.
    fn fill(&mut self, space: &Space, solution: Option<&Walk>) -> Run<bool> {
        let (mut worker, mut last) = (Worker::new(space), None);
        let names = std::iter::once("").chain(solution.into_iter().flat_map(Walk::names));
        for (state, name) in solution.into_iter().flat_map(Walk::states).zip(names) {
            let Some(target) = self.find_or_add(&mut worker, state)? else { break };
            self.nodes[target].is_best = true;
            match last.replace(target) {
                Some(source) => {
                    _ = self.links.insert(Link { source, target, is_best: true }, vec![name.into()])
                }
                None => self.nodes[target].is_start = true,
            }
        }
        // Expand around the solution first, as there may be enough other start states to fill all the room.
        let expanded = self.expand_from(0, &mut worker)?;
        let mut has_every_start = true;
        for start in space.starts.chunks(space.width()) {
            match self.find_or_add(&mut worker, start)? {
                Some(node) => self.nodes[node].is_start = true,
                None => has_every_start = false,
            }
        }
        self.expand_from(expanded, &mut worker).map(|_| has_every_start)
    }

    /// The index of a state's node, which is added if it is new. Returns `None` if a new node does not fit.
    fn find_or_add(&mut self, worker: &mut Worker, state: &[u64]) -> Run<Option<usize>> {
        let mut form = state.to_vec();
        if worker.space.is_symmetric() {
            worker.answer(Query::Form, state, 1, &mut form)?;
        }
        if self.nodes.len() < self.max_nodes && !self.forms.contains(&form) {
            self.nodes.push(Node {
                state: state.to_vec(),
                depth: 0,
                is_start: false,
                is_goal: worker.space.is_goal(state)?,
                is_best: false,
                is_open: true,
                distance: Distance::Unknown,
            });
            self.forms.insert(form.clone());
        }
        Ok(self.forms.get_index_of(&form))
    }

    /// Expands every node from `source` on, including the nodes that this adds. Returns the number of nodes.
    fn expand_from(&mut self, mut source: usize, worker: &mut Worker) -> Run<usize> {
        while let Some(node) = self.nodes.get(source) {
            worker.space.limits().poll()?;
            let mut is_open = false;
            for step in worker.space.steps_from(&node.state)? {
                let known = self.nodes.len();
                let Some(target) = self.find_or_add(worker, &step.state)? else {
                    is_open = true;
                    continue;
                };
                let link = Link { source, target, is_best: false };
                let best = self.links.get(&Link { is_best: true, ..link });
                if step.state == self.nodes[source].state || best.is_some_and(|names| names[0] == step.name) {
                    continue;
                }
                if target == known || self.links.len() < LINKED || self.links.contains_key(&link) {
                    self.links.entry(link).or_default().push(step.name);
                } else {
                    is_open = true;
                }
            }
            self.nodes[source].is_open = is_open;
            source += 1;
        }
        Ok(source)
    }

    /// Breadth-first search: each node's distance from the nearest origin along `edges`, which are (source, target)
    /// pairs.
    fn distances_from(
        &self,
        is_origin: fn(usize, &Node) -> bool,
        edges: impl Iterator<Item = (usize, usize)>,
    ) -> Vec<Option<usize>> {
        let mut next = vec![Vec::new(); self.nodes.len()];
        edges.for_each(|(from, to)| next[from].push(to));
        let nodes = self.nodes.iter().enumerate();
        let mut distances: Vec<_> =
            nodes.map(|(number, node)| is_origin(number, node).then_some(0)).collect();
        let mut queue: VecDeque<_> = (0..next.len()).filter(|&node| distances[node].is_some()).collect();
        while let Some(from) = queue.pop_front() {
            for &to in &next[from] {
                if distances[to].is_none() {
                    distances[to] = distances[from].map(|distance| distance + 1);
                    queue.push_back(to);
                }
            }
        }
        distances
    }

    /// Records that no goal can be reached.
    pub fn mark_all_dead_ends(&mut self) {
        self.nodes.iter_mut().for_each(|node| node.distance = Distance::DeadEnd);
    }

    /// Records the distances to a goal that can be proved from the neighbourhood alone. `shortest`, if given, must be a
    /// solution with the fewest moves.
    pub fn measure_locally(&mut self, shortest: Option<&Walk>) {
        let backwards = || self.links.keys().map(|link| (link.target, link.source));
        let to_goal = self.distances_from(|_, node| node.is_goal, backwards());
        let to_unknown = self.distances_from(|_, node| node.is_open, backwards());
        for (index, node) in self.nodes.iter_mut().enumerate() {
            node.distance = match (to_goal[index], to_unknown[index], shortest) {
                (_, _, Some(walk)) if node.is_best => Distance::Moves(walk.steps.len() - index),
                (None, None, _) => Distance::DeadEnd,
                // A path that uses an omitted move must first reach an open node, so it has at least `open + 1` moves.
                (Some(moves), open, _) if open.is_none_or(|open| moves <= open + 1) => Distance::Moves(moves),
                _ => Distance::Unknown,
            };
        }
    }

    /// Records every distance, from the graph of all states.
    pub fn measure_in(&mut self, graph: &StateGraph<Space>) -> Run<()> {
        let distances = graph.distances_to_goal()?;
        let forms: Vec<_> = self.forms.iter().flatten().copied().collect();
        let numbers = graph.find_all(&mut Worker::new(graph.system), &forms)?;
        for (node, number) in self.nodes.iter_mut().zip(numbers) {
            node.distance = match distances.get(number as usize) {
                Some(&NONE) => Distance::DeadEnd,
                Some(&moves) => Distance::Moves(moves as usize),
                None => return Err(graph.system.inconsistent()),
            };
        }
        Ok(())
    }
}
