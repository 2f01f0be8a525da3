//! The tree of what an author wrote. Names are not resolved and types are not known yet.

use crate::base::diagnostic::Span;
use crate::base::value::Relation;

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: Kind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Int(i64),
    Bool(bool),
    Char(char),
    Text(String),
    Name(String),
    /// `result.name`
    Result(Name),
    /// Parentheses, which end a chain of comparisons.
    Group(Box<Expr>),
    Neg(Box<Expr>),
    Not(Box<Expr>),
    Binary(Binary, Box<Expr>, Box<Expr>),
    /// `a < b <= c`
    Compare(Box<Expr>, Vec<(Comparison, Expr)>),
    Range {
        low: Box<Expr>,
        high: Box<Expr>,
        inclusive: bool,
    },
    If {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    Array(Vec<Expr>),
    Comprehension(Box<Expr>, Vec<Clause>),
    Index(Box<Expr>, Box<Expr>),
    /// `i..`, which stands only as an index.
    Onward(Box<Expr>),
    Call(Name, Vec<Expr>),
    /// Statements before a final value.
    Block(Vec<Statement>, Box<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Or,
    And,
    Concat,
    Integer(Arithmetic),
}

/// An operation on two integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Pow,
    Shl,
    Shr,
    BitAnd,
    BitOr,
    Xor,
}

#[derive(Clone, Copy, Debug)]
pub enum Comparison {
    Order(Relation),
    In,
    NotIn,
}

#[derive(Clone, Debug)]
pub enum Clause {
    For(Pattern, Expr),
    If(Expr),
}

#[derive(Clone, Debug)]
pub enum Pattern {
    Name(Name),
    Unpack(Vec<Pattern>, Span),
}

#[derive(Clone, Debug)]
pub enum Statement {
    Let(Pattern, Expr),
    Assign(Vec<(Expr, Expr)>),
    Update(Expr, Arithmetic, Expr),
    If(Expr, Vec<Statement>, Vec<Statement>),
    For(Pattern, Expr, Vec<Statement>),
    While(Expr, Vec<Statement>),
    /// The condition, and the template after `else`.
    Require(Expr, Option<Vec<Piece>>),
    Break(Span),
    Continue(Span),
}

/// `[R][C] distinct 0..<R*C`
#[derive(Clone, Debug)]
pub struct Type {
    /// `None` is `[]` or `lines of`.
    pub dimensions: Vec<Option<Expr>>,
    /// The dimension that is written `lines of`.
    pub lines_of: Option<usize>,
    /// The dimensions that are written `[..n]`.
    pub lists: Vec<usize>,
    pub distinct: bool,
    /// One cell type, or the several of a tuple.
    pub cells: Vec<Cell>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Cell {
    /// A range, a name, `char(...)` or `grid(...)`, parsed as an expression.
    Plain(Expr),
    /// `lo..`
    AtLeast(Expr),
    OneOf(Expr),
}

#[derive(Clone, Debug)]
pub enum Piece {
    Prose(String),
    Hole(Expr, Padding),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Padding {
    pub width: usize,
    pub zeros: bool,
    /// The decimal places to round to.
    pub places: Option<usize>,
}
