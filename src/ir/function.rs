//! The functions of a state that an engine runs.

use crate::lang::instance::Instance;

/// Each is compiled by itself, when it has earned it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    /// The successors, and their costs.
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
    /// What a position of a game, or of a puzzle with chance, is worth if it has no moves.
    Ending,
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

    /// What the log calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Moves => "the moves",
            Self::Query(Query::Goal) => "the goal",
            Self::Query(Query::Estimate) => "the estimate",
            Self::Query(Query::Guide) => "the guide",
            Self::Query(Query::Ending) => "the end of play",
            Self::Query(Query::Form) => "the symmetry",
            Self::Query(Query::Index) => "the index",
            Self::Query(Query::Filter) => "`--where`",
            Self::Query(Query::Tally) => "the count of moves",
        }
    }
}
