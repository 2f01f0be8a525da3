//! The readings of a list so far, as a tree of the states that they pass through.

use indexmap::IndexMap;

use crate::base::limits::Run;
use crate::engine::Space;
use crate::lang::instance::{Step, Walk};
use crate::solve::worsen;

/// The readings that have come to one place in the text: for each state, the node of the best.
pub type Ends = IndexMap<Vec<u64>, usize>;

pub struct Trail<'a> {
    space: &'a Space<'a>,
    nodes: Vec<Node>,
}

/// A start, or a move and the node before it.
struct Node {
    step: Step,
    parent: Option<usize>,
    badness: i128,
}

impl<'a> Trail<'a> {
    /// A reading of no moves for each start.
    pub fn new(space: &'a Space<'a>) -> (Self, Ends) {
        let (mut nodes, mut ends) = (Vec::new(), Ends::new());
        for start in space.starts.chunks(space.width()) {
            ends.insert(start.to_vec(), nodes.len());
            let step = Step { rule: 0, name: String::new(), cost: 0, state: start.to_vec() };
            nodes.push(Node { step, parent: None, badness: 0 });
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

    /// Adds to `ends` the reading that makes one more move, unless one as good ends in that state.
    /// It says whether there is a new node, which then has the next number.
    pub fn extend(&mut self, parent: usize, step: Step, ends: &mut Ends) -> bool {
        let badness = worsen(self.space.case.rules.objective.into(), self.nodes[parent].badness, step.cost);
        if ends.get(&step.state).is_some_and(|&rival| self.nodes[rival].badness <= badness) {
            return false;
        }
        ends.insert(step.state.clone(), self.nodes.len());
        self.nodes.push(Node { step, parent: Some(parent), badness });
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
