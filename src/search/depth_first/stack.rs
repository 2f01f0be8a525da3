//! The paths that a depth-first search holds, as a stack of levels. A level has the successors of a batch of nodes from
//! the level below, in move order.

use std::ops::Range;

use crate::search::Path;

/// The last move of a path, or its start.
#[derive(Clone, Copy)]
pub struct Node {
    pub total: i64,
    /// The place in the stack of the node before it, unless it is a start.
    pub parent: u32,
    pub choice: u32,
}

struct Level {
    /// The places of its nodes that are yet to be expanded.
    waiting: Range<usize>,
    /// Of those, the ones below this place come before the best solution so far in move order.
    earlier: usize,
}

pub struct Stack {
    width: usize,
    nodes: Vec<Node>,
    /// Beside the nodes.
    states: Vec<u64>,
    levels: Vec<Level>,
}

impl Stack {
    pub fn new(width: usize) -> Self {
        Self { width, nodes: Vec::new(), states: Vec::new(), levels: Vec::new() }
    }

    pub fn depth(&self) -> usize {
        self.levels.len()
    }

    pub fn nodes(&self, places: &Range<usize>) -> &[Node] {
        &self.nodes[places.clone()]
    }

    pub fn states(&self, places: &Range<usize>) -> &[u64] {
        &self.states[places.start * self.width..places.end * self.width]
    }

    /// The place in the top level below which nodes come before the best solution so far in move order.
    pub fn earlier(&self) -> usize {
        self.levels.last().map_or(0, |level| level.earlier)
    }

    /// Adds a level, and gives the places of its nodes. Their parents are in the last batch that was taken.
    pub fn push(&mut self, nodes: &[Node], states: &[u64]) -> Range<usize> {
        let places = self.nodes.len()..self.nodes.len() + nodes.len();
        let earlier = places.start + nodes.partition_point(|node| (node.parent as usize) < self.earlier());
        self.nodes.extend_from_slice(nodes);
        self.states.extend_from_slice(states);
        self.levels.push(Level { waiting: places.clone(), earlier });
        places
    }

    /// The places of the next nodes to expand, which are then in the top level.
    pub fn take(&mut self, most: usize) -> Option<Range<usize>> {
        while self.levels.pop_if(|level| level.waiting.is_empty()).is_some() {}
        let waiting = &mut self.levels.last_mut()?.waiting;
        self.nodes.truncate(waiting.end);
        self.states.truncate(waiting.end * self.width);
        let batch = waiting.start..waiting.end.min(waiting.start + most);
        waiting.start = batch.end;
        Some(batch)
    }

    /// Records that the best solution so far ends at this place in the top level. All that waits in the levels below
    /// comes after it.
    pub fn mark_best(&mut self, place: usize) {
        self.levels.iter_mut().for_each(|level| level.earlier = 0);
        if let Some(top) = self.levels.last_mut() {
            top.earlier = place;
        }
    }

    /// The path that ends at this place in the top level.
    pub fn path_to(&self, mut place: usize) -> Path {
        let mut choices = vec![0; self.depth()];
        for choice in choices.iter_mut().rev() {
            *choice = self.nodes[place].choice;
            place = self.nodes[place].parent as usize;
        }
        Path(choices)
    }
}
