//! The readings of a move list so far, as a tree of the states that they pass through. A reading is a walk from a start
//! state that fits the text.

use indexmap::IndexMap;

use crate::base::limits::Run;
use crate::engine::Space;
use crate::lang::instance::{Step, Walk};
use crate::solve::worsen;

/// The readings that have reached one position in the text. Maps each end state to the node of its best reading.
pub type Ends = IndexMap<Vec<u64>, usize>;

pub struct ReadingTree<'a> {
    space: &'a Space<'a>,
    nodes: Vec<ReadingNode>,
}

/// A start state, or a move and the node that it is made from.
struct ReadingNode {
    step: Step,
    parent: Option<usize>,
    /// The objective's value for the walk to this node, such that lower is better.
    badness: i128,
}

impl<'a> ReadingTree<'a> {
    /// A tree with one root for each start state, and the empty readings that end at those roots.
    pub fn new(space: &'a Space<'a>) -> (Self, Ends) {
        let (mut nodes, mut ends) = (Vec::new(), Ends::new());
        for start in space.starts.chunks(space.width()) {
            ends.insert(start.to_vec(), nodes.len());
            let step = Step { rule: 0, name: String::new(), cost: 0, state: start.to_vec() };
            nodes.push(ReadingNode { step, parent: None, badness: 0 });
        }
        (Self { space, nodes }, ends)
    }

    /// The move that led to a node.
    pub fn step(&self, node: usize) -> &Step {
        &self.nodes[node].step
    }

    pub fn parent(&self, node: usize) -> Option<usize> {
        self.nodes[node].parent
    }

    /// The moves that are available at a node.
    pub fn steps_from(&self, node: usize) -> Run<Vec<Step>> {
        self.space.limits().poll()?;
        self.space.steps_from(&self.step(node).state).map_err(|halt| self.walk_to(node).blame(halt))
    }

    /// Extends the reading at `parent` by `step` and adds it to `ends`, unless `ends` has an equally good reading for
    /// that state. Returns whether a node was added. Nodes are numbered in the order in which they are added.
    pub fn extend(&mut self, parent: usize, step: Step, ends: &mut Ends) -> bool {
        let badness = worsen(self.space.case.rules.objective.into(), self.nodes[parent].badness, step.cost);
        if ends.get(&step.state).is_some_and(|&other| self.nodes[other].badness <= badness) {
            return false;
        }
        ends.insert(step.state.clone(), self.nodes.len());
        self.nodes.push(ReadingNode { step, parent: Some(parent), badness });
        true
    }

    pub fn walk_to(&self, node: usize) -> Walk {
        let chain = std::iter::successors(Some(node), |&node| self.parent(node));
        let mut steps: Vec<_> = chain.map(|node| self.step(node).clone()).collect();
        let start = steps.pop().map(|step| step.state).unwrap_or_default();
        steps.reverse();
        Walk { start, steps }
    }

    pub fn walks_to(&self, ends: &Ends) -> Vec<Walk> {
        ends.values().map(|&node| self.walk_to(node)).collect()
    }
}
