//! Checked expressions and statements: the small core that every engine runs.

use super::rules::Fact;
use crate::base::diagnostic::Span;
use crate::base::value::{Relation, Ty, Value};
use crate::lang::syntax::tree::{Arithmetic, Padding};

/// An expression and the number of locals it needs. A function's arguments are its first locals.
#[derive(Debug)]
pub struct Body {
    pub expr: Expr,
    pub locals: usize,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: Kind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Literal(Value),
    Local(usize),
    State(usize),
    Input(usize),
    Constant(usize),
    Fact(Fact),
    Call(usize, Vec<Expr>),
    Not(Box<Expr>),
    Arithmetic(Arithmetic, Box<Expr>, Box<Expr>),
    Compare(Relation, Box<Expr>, Box<Expr>),
    /// Also `and` and `or`.
    If(Box<Expr>, Box<Expr>, Box<Expr>),
    Block(Vec<Statement>, Box<Expr>),
    Array(Vec<Expr>),
    Range(Box<Range>),
    Comprehension(Box<Expr>, Vec<Clause>),
    Reduce(Reduction, Box<Expr>),
    Index(Box<Expr>, Vec<Selector>),
    Slice(Box<Expr>, Box<Range>),
    Builtin(Builtin, Vec<Expr>),
    Matching(Box<Matching>),
}

/// The array of a loop that wants only the items with a certain key. Its condition must not be evaluated for the others,
/// as it may fail there. But if `groups` or `key` cannot be evaluated, the loop is given every item.
#[derive(Clone, Debug)]
pub struct Matching {
    pub array: Expr,
    /// The constant that has the key of each item, and the one that [`Builtin::Group`] has made of the array.
    pub keys: usize,
    pub groups: usize,
    pub key: Expr,
}

#[derive(Clone, Debug)]
pub struct Range {
    pub low: Expr,
    pub high: Expr,
    pub inclusive: bool,
}

#[derive(Clone, Debug)]
pub enum Selector {
    Index(Expr),
    /// An array of this many indices.
    Position(Expr, usize),
}

#[derive(Clone, Debug)]
pub enum Clause {
    For(Pattern, Expr),
    If(Expr),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    /// Also `count`, as a bool is 0 or 1.
    Sum,
    Min,
    Max,
    Any,
    All,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Builtin {
    Abs,
    Gcd,
    Isqrt,
    Popcount,
    IsPrime,
    Divisors,
    Chr,
    Len,
    Sort,
    Reverse,
    Unique,
    Flat,
    Transpose,
    Concat,
    Add,
    /// Takes the array and a position.
    Inside,
    /// Takes the array and what is looked for this many levels down.
    Find(usize),
    /// Takes what is looked for, and then the array.
    Contains(usize),
    /// Takes a grid of bools and a position.
    GridDistances,
    /// Takes each node's neighbours, and a node.
    GraphDistances,
    /// Takes an array and a key for each item. Gives the different keys, and for each the items that have it.
    Group,
    /// Takes a length and some cycles of indices. Gives, for each index, the one whose item the cycles move there.
    CycleSources,
    /// Takes the digits of a count. Gives the count, or its remainder if a modulus follows.
    Count,
    /// Takes a value of this type.
    Text(Ty),
    /// Takes items of this type, and a separator.
    Join(Ty),
    OnText(TextFunction),
}

/// A function whose arguments are all texts. `Upper` and `Lower` also take a character, and then give one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextFunction {
    Ints,
    Number,
    Words,
    Split,
    Matches,
    Replace,
    Upper,
    Lower,
    /// Where the second text is part of the first, or -1.
    Find,
}

#[derive(Clone, Debug)]
pub enum Pattern {
    Local(usize),
    Unpack(Vec<Pattern>, Span),
}

#[derive(Clone, Debug)]
pub enum Statement {
    Let(Pattern, Expr),
    Assign(Vec<(Place, Expr)>),
    Update(Place, Arithmetic, Expr),
    If(Expr, Vec<Statement>, Vec<Statement>),
    For(Pattern, Expr, Vec<Statement>),
    While(Expr, Vec<Statement>),
    /// The condition, and the author's words for when it fails.
    Require(Expr, Option<Vec<Piece>>),
    Break,
    Continue,
}

/// The target of an assignment.
#[derive(Clone, Debug)]
pub struct Place {
    pub root: Root,
    pub steps: Vec<Selector>,
    pub slice: Option<Range>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Root {
    Local(usize),
    State(usize),
}

#[derive(Clone, Debug)]
pub enum Piece {
    Prose(String),
    Hole(Expr, Ty, Padding),
}
