//! The stack of a batched depth-first search. Each level holds the successors of one batch of nodes from the level
//! below, in move order.

use std::ops::Range;

use crate::search::Path;

/// A node of the search tree: the last move of a path, or its start, and the path's total.
#[derive(Clone, Copy)]
pub struct PathNode {
    pub total: i64,
    /// The position of the parent node in the stack. Unused for a start.
    pub parent: u32,
    pub choice: u32,
}

struct StackLevel {
    /// The positions of the level's nodes that are yet to be expanded.
    waiting: Range<usize>,
    /// The waiting nodes below this position come before the best solution so far in move order.
    earlier: usize,
}

pub struct LevelStack {
    width: usize,
    nodes: Vec<PathNode>,
    /// The packed state of each node.
    states: Vec<u64>,
    levels: Vec<StackLevel>,
}

impl LevelStack {
    pub fn new(width: usize) -> Self {
        Self { width, nodes: Vec::new(), states: Vec::new(), levels: Vec::new() }
    }

    pub fn depth(&self) -> usize {
        self.levels.len()
    }

    pub fn nodes(&self, positions: &Range<usize>) -> &[PathNode] {
        &self.nodes[positions.clone()]
    }

    pub fn states(&self, positions: &Range<usize>) -> &[u64] {
        &self.states[positions.start * self.width..positions.end * self.width]
    }

    /// The position in the top level below which nodes come before the best solution so far in move order.
    pub fn earlier(&self) -> usize {
        self.levels.last().map_or(0, |level| level.earlier)
    }

    /// Adds a level, and returns the positions of its nodes. Their parents must be in the last batch that was taken.
    pub fn push(&mut self, nodes: &[PathNode], states: &[u64]) -> Range<usize> {
        let positions = self.nodes.len()..self.nodes.len() + nodes.len();
        let earlier = positions.start + nodes.partition_point(|node| (node.parent as usize) < self.earlier());
        self.nodes.extend_from_slice(nodes);
        self.states.extend_from_slice(states);
        self.levels.push(StackLevel { waiting: positions.clone(), earlier });
        positions
    }

    /// Pops the finished levels, and returns the positions of the next nodes to expand, which are in the top level.
    pub fn take(&mut self, max_nodes: usize) -> Option<Range<usize>> {
        while self.levels.pop_if(|level| level.waiting.is_empty()).is_some() {}
        let waiting = &mut self.levels.last_mut()?.waiting;
        self.nodes.truncate(waiting.end);
        self.states.truncate(waiting.end * self.width);
        let batch = waiting.start..waiting.end.min(waiting.start + max_nodes);
        waiting.start = batch.end;
        Some(batch)
    }

    /// Records that the best solution so far ends at this position in the top level. Every waiting node in the levels
    /// below comes after that solution in move order.
    pub fn mark_best(&mut self, position: usize) {
        self.levels.iter_mut().for_each(|level| level.earlier = 0);
        if let Some(top) = self.levels.last_mut() {
            top.earlier = position;
        }
    }

    /// The path that ends at this position in the top level.
    pub fn path_to(&self, mut position: usize) -> Path {
        let mut choices = vec![0; self.depth()];
        for choice in choices.iter_mut().rev() {
            *choice = self.nodes[position].choice;
            position = self.nodes[position].parent as usize;
        }
        Path(choices)
    }
}
