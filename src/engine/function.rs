//! The functions of a state that an engine runs.

use crate::instance::Instance;
use crate::ir;

/// Each is compiled by itself, when it has earned it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Moves,
    Query(Query),
}

/// A function whose answer has a fixed size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Query {
    /// 1 for a goal, else 0.
    Goal,
    Estimate,
    Guide,
    /// The words of the standard form.
    Form,
    /// A number below the size of the dense index that no other reachable form has.
    Index,
    /// 1 for a state that `states --where` lists, else 0.
    Filter,
    /// For each `[[move]]`, how many of its moves are available. Then, for each variable, how many moves its
    /// bounds refuse.
    Tally,
}

impl Query {
    /// The words in an answer.
    pub fn size(self, instance: &Instance) -> usize {
        match self {
            Self::Form => instance.width(),
            Self::Tally => instance.case.rules.moves.len() + instance.case.rules.variables.len(),
            _ => 1,
        }
    }
}

impl Function {
    pub const COUNT: usize = Self::Query(Query::Tally).number() + 1;

    #[inline]
    pub const fn number(self) -> usize {
        match self {
            Self::Moves => 0,
            Self::Query(query) => query as usize + 1,
        }
    }

    /// The part of the file that it is translated from.
    pub fn source(self) -> ir::Function {
        match self {
            Self::Moves => ir::Function::Moves,
            Self::Query(Query::Goal) => ir::Function::Goal,
            Self::Query(Query::Estimate) => ir::Function::Estimate,
            Self::Query(Query::Guide) => ir::Function::Guide,
            Self::Query(Query::Form) => ir::Function::Form,
            Self::Query(Query::Filter) => ir::Function::Filter,
            Self::Query(Query::Tally) => ir::Function::Tally,
            Self::Query(Query::Index) => unreachable!("an index is derived, not written by the author"),
        }
    }

    /// What the log calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Moves => "the moves",
            Self::Query(Query::Goal) => "the goal",
            Self::Query(Query::Estimate) => "the estimate",
            Self::Query(Query::Guide) => "the guide",
            Self::Query(Query::Form) => "the symmetry",
            Self::Query(Query::Index) => "the index",
            Self::Query(Query::Filter) => "`--where`",
            Self::Query(Query::Tally) => "the count of moves",
        }
    }
}
