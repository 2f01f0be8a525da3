//! A puzzle and its input as straight-line integer code, found by running the rules on an unknown state.
//!
//! The code is a [`Graph`] of operations, shared by all moves, and a list of [`Instruction`]s that use it. Guarded
//! code runs speculatively, so every operation is total and every node's interval holds in every state that
//! is inside its types, whatever the guard. What goes wrong is left to the evaluator: the code only says
//! "I give up on this state".

mod arithmetic;
mod family;
mod function;
mod graph;
mod interval;
mod logic;
mod lower;
mod operation;
mod outline;
pub mod paths;
#[cfg(test)]
mod print;
mod share;
#[cfg(test)]
mod tests;
mod translate;

use crate::base::diagnostic::Span;
pub use family::{Family, FamilyKey, Signature};
pub use function::{Function, Query};
pub use graph::{Graph, Id, Op};
pub use interval::Interval;
pub use operation::{Binary, Unary};
pub use translate::{
    Cellwise, Coordinate, Effort, Model, Omit, Translated, cellwise, model, translate, translate_family,
};

/// The code of one function of a state.
pub struct Program {
    pub graph: Graph,
    pub steps: Vec<Instruction>,
    /// The places that could not be translated. A state that reaches one is given up.
    pub gaps: Vec<Span>,
}

#[derive(Clone, Debug)]
pub enum Instruction {
    /// Skips the rest of the block, unless this holds.
    Require(Id),
    /// Gives up on the state, if this holds.
    GiveUp(Id),
    /// Yields a successor and its cost, or an answer.
    Emit(Vec<Id>, Id),
    /// Adds to one word of the answer.
    Count(usize, Id),
    Block(Vec<Instruction>),
    /// Runs a block `count` times, with `counter` going up from 0.
    Loop {
        counter: Id,
        count: Id,
        body: Vec<Instruction>,
    },
    /// Runs steps that emit nothing, once and then for as long as `again` holds. They are no block: a `Require` among
    /// them skips what follows the loop too. Afterwards each node keeps the value that it had in the last turn.
    While {
        carried: Vec<Carried>,
        body: Vec<Instruction>,
        again: Id,
    },
    /// Computes a node now, so that several blocks share it.
    Compute(Id),
}

/// An unknown that one turn of a `While` hands to the next.
#[derive(Clone, Copy, Debug)]
pub struct Carried {
    pub unknown: Id,
    pub first: Id,
    pub next: Id,
}

impl Instruction {
    /// Calls `visit` on each node that this step and those inside it use.
    pub fn each_node(&mut self, visit: &mut impl FnMut(&mut Id)) {
        match self {
            Self::Require(id) | Self::GiveUp(id) | Self::Count(_, id) | Self::Compute(id) => visit(id),
            Self::Emit(words, cost) => words.iter_mut().chain([cost]).for_each(visit),
            Self::Block(body) => body.iter_mut().for_each(|step| step.each_node(visit)),
            Self::Loop { count, body, .. } => {
                visit(count);
                body.iter_mut().for_each(|step| step.each_node(visit));
            }
            Self::While { carried, body, again } => {
                body.iter_mut().for_each(|step| step.each_node(visit));
                let handed = carried.iter_mut().flat_map(|carried| [&mut carried.first, &mut carried.next]);
                handed.chain([again]).for_each(visit);
            }
        }
    }
}

impl Program {
    /// The nodes that the steps use.
    fn roots(&mut self) -> Vec<Id> {
        let mut roots = Vec::new();
        self.steps.iter_mut().for_each(|step| step.each_node(&mut |id| roots.push(*id)));
        roots
    }

    /// How many places in the code yield a successor.
    pub fn emits(&self) -> usize {
        fn count(step: &Instruction) -> usize {
            match step {
                Instruction::Block(body) | Instruction::Loop { body, .. } => body.iter().map(count).sum(),
                step => matches!(step, Instruction::Emit(..)).into(),
            }
        }
        self.steps.iter().map(count).sum()
    }

    /// About how many instructions the program has.
    pub fn size(&mut self) -> usize {
        let roots = self.roots();
        let nodes = self.graph.reachable(&roots, |_| false);
        roots.len() + nodes.iter().map(|&id| self.graph.op(id).operands().len()).sum::<usize>()
    }
}
