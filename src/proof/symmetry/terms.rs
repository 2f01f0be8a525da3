//! Terms: values that depend on an unknown state, stored so that equal terms are one node (hash-consing).
//!
//! Two terms that are the same node are equal in every state. The converse does not hold, but `numbers.rs` and
//! `arrays.rs` build each term in a normal form, so that the order of the operands of `+`, `and` or `sort` is lost.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;

use crate::base::limits::Halt;
use crate::base::value::Value;
use crate::ir::{Binary, Interval};
use crate::lang::eval::Machine;
use crate::lang::typing::rules::Builtin;

/// The most values that an integer may have for a function of it to be stored as a table.
pub const MAX_TABLE: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(u32);

impl Term {
    pub const ZERO: Self = Self(0);
    pub const ONE: Self = Self(1);
    pub const FALSE: Self = Self::ZERO;
    pub const TRUE: Self = Self::ONE;
    /// Stands for the result of an operation that fails in every state. Nothing is assumed of its value.
    pub const UNDEFINED: Self = Self(2);
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Const(Value),
    /// A cell of the unknown state. The number tells such nodes apart.
    Unknown(usize),
    /// An array of known length, whose items are not all constants.
    Array(Vec<Term>),
    /// A function of one small integer, as its result for each value of that integer, from the least up.
    Table(Term, Vec<i64>),
    Apply(Op, Vec<Term>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Sum,
    Negate,
    Binary(Binary),
    All,
    Any,
    Equal,
    Less,
    If,
    Index,
    /// Takes an array, the first index, and the index after the last.
    Slice,
    /// An array with one item replaced. Takes the array, the index and the new item.
    Store,
    /// An array with a slice replaced. Takes what `Slice` takes, and the new items.
    Splice,
    /// The array of the items whose conditions hold. Takes a condition and an item in turn.
    Filter,
    Sort,
    /// A built-in function, by its place in [`Terms::builtins`].
    Builtin(usize),
    /// Whether a value lies inside the type that has this number.
    Fits(usize),
    /// Whether cells of the type that has this number all differ.
    Distinct(usize),
    /// Whether the operation that made its operand has failed.
    Fails,
}

/// What is known of a term in every state.
#[derive(Clone, Debug)]
pub struct Bounds {
    /// The bounds of the integer, or of every integer inside the array.
    pub cells: Interval,
    /// The bounds on the length at each level of an array. An integer has none, and neither has a value of which
    /// nothing is known.
    pub lengths: SmallVec<[Interval; 2]>,
}

impl Bounds {
    pub fn int(cells: Interval) -> Self {
        Self { cells, lengths: SmallVec::new() }
    }

    pub fn unknown() -> Self {
        Self::int(Interval::ALL)
    }

    pub fn of_value(value: &Value) -> Self {
        match value {
            Value::Int(n) => Self::int(Interval::point(*n)),
            array => Self::of_items(array.items().len(), array.items().iter().map(Self::of_value)),
        }
    }

    /// The bounds of an array that has `len` items, with these bounds.
    pub fn of_items(len: usize, items: impl Iterator<Item = Self>) -> Self {
        items
            .reduce(|all, item| all.hull(&item))
            .unwrap_or_else(Self::unknown)
            .array(Interval::point(len as i64))
    }

    /// The bounds of an array whose items have these bounds.
    pub fn array(mut self, length: Interval) -> Self {
        self.lengths.insert(0, length);
        self
    }

    /// The bounds of an item of this array.
    pub fn item(&self) -> Self {
        match self.lengths.split_first() {
            Some((_, inner)) => Self { cells: self.cells, lengths: inner.into() },
            None => Self::unknown(),
        }
    }

    pub fn length(&self) -> Interval {
        self.lengths.first().copied().unwrap_or(Interval::NATURAL)
    }

    /// The bounds of a value that may be either of two.
    pub fn hull(&self, other: &Self) -> Self {
        let is_same_depth = self.lengths.len() == other.lengths.len();
        Self {
            cells: if is_same_depth { self.cells.hull(other.cells) } else { Interval::ALL },
            lengths: self.lengths.iter().zip(&other.lengths).map(|(a, b)| a.hull(*b)).collect(),
        }
    }
}

pub struct Terms<'a> {
    nodes: IndexSet<Node, FxBuildHasher>,
    bounds: Vec<Bounds>,
    pub builtins: Vec<Builtin>,
    /// Computes the built-in functions of constants.
    pub machine: Machine<'a>,
    /// A term for each operation so far that may fail to evaluate.
    pub failures: FxHashSet<Term>,
    /// Whether a choice between values, by `if` or `min`, is kept as a choice where a table could stand for it.
    pub keeps_choices: bool,
    /// A rough count of the work done.
    pub work: usize,
    /// The limit that has stopped the evaluator. No term that was built after that means anything.
    pub stop: Option<Halt>,
}

impl<'a> Terms<'a> {
    pub fn new(machine: Machine<'a>) -> Self {
        let (nodes, bounds, builtins, failures) = Default::default();
        let mut terms =
            Self { nodes, bounds, builtins, machine, failures, keeps_choices: false, work: 0, stop: None };
        let first = [terms.int(0), terms.int(1), terms.unknown(Bounds::unknown())];
        debug_assert_eq!(first, [Term::ZERO, Term::ONE, Term::UNDEFINED]);
        terms
    }

    pub fn node(&self, term: Term) -> &Node {
        &self.nodes[term.0 as usize]
    }

    pub fn bounds(&self, term: Term) -> &Bounds {
        &self.bounds[term.0 as usize]
    }

    pub fn interval(&self, term: Term) -> Interval {
        self.bounds(term).cells
    }

    pub fn known(&self, term: Term) -> Option<&Value> {
        if let Node::Const(value) = self.node(term) { Some(value) } else { None }
    }

    pub fn known_int(&self, term: Term) -> Option<i64> {
        if let Node::Const(Value::Int(n)) = self.node(term) { Some(*n) } else { None }
    }

    /// The operands of a term, if it applies `op`.
    pub fn operands_of(&self, op: Op, term: Term) -> Option<&[Term]> {
        match self.node(term) {
            Node::Apply(own, operands) if *own == op => Some(operands),
            _ => None,
        }
    }

    fn intern(&mut self, node: Node, bounds: impl FnOnce(&Self) -> Bounds) -> Term {
        self.work += 1;
        if let Some(index) = self.nodes.get_index_of(&node) {
            return Term(index as u32);
        }
        let bounds = bounds(self);
        if let (Some(only), true) = (bounds.cells.single(), bounds.lengths.is_empty())
            && !matches!(node, Node::Const(_))
        {
            return self.int(only);
        }
        self.bounds.push(bounds);
        Term(self.nodes.insert_full(node).0 as u32)
    }

    pub fn constant(&mut self, value: &Value) -> Term {
        self.intern(Node::Const(value.clone()), |_| Bounds::of_value(value))
    }

    pub fn int(&mut self, n: i64) -> Term {
        self.constant(&Value::Int(n))
    }

    pub fn unknown(&mut self, bounds: Bounds) -> Term {
        self.intern(Node::Unknown(self.nodes.len()), |_| bounds)
    }

    pub fn array(&mut self, items: Vec<Term>) -> Term {
        self.work += items.len() / 4;
        if let Some(value) = items.iter().map(|&item| self.known(item).cloned()).collect() {
            return self.constant(&value);
        }
        self.intern(Node::Array(items.clone()), |terms| {
            Bounds::of_items(items.len(), items.iter().map(|&item| terms.bounds(item).clone()))
        })
    }

    /// The node for an operation as it stands.
    pub fn apply(&mut self, op: Op, operands: Vec<Term>, bounds: Bounds) -> Term {
        self.work += operands.len() / 4;
        self.intern(Node::Apply(op, operands), |_| bounds)
    }

    /// Records that the operation which made a term may fail.
    pub fn may_fail(&mut self, term: Term) -> Term {
        let failure = self.apply(Op::Fails, vec![term], Bounds::int(Interval::BOOL));
        self.failures.insert(failure);
        term
    }

    pub fn table(&mut self, argument: Term, results: Vec<i64>) -> Term {
        let Interval { low, high } = self.interval(argument);
        self.work += results.len() / 4;
        if results.iter().copied().eq(low..=high) {
            return argument;
        }
        let interval = results.iter().copied().map(Interval::point).reduce(Interval::hull);
        self.intern(Node::Table(argument, results), |_| Bounds::int(interval.unwrap_or(Interval::ALL)))
    }

    /// A term as a function of one small integer: that integer, and the term's value for each of its values.
    pub fn as_table(&self, term: Term) -> Option<(Term, Vec<i64>)> {
        let Bounds { cells, lengths } = self.bounds(term);
        match self.node(term) {
            Node::Const(_) => None,
            Node::Table(argument, results) => Some((*argument, results.clone())),
            _ => (lengths.is_empty() && cells.span() < MAX_TABLE as u64)
                .then(|| (term, (cells.low..=cells.high).collect())),
        }
    }

    /// Computes a function outright, if its operands are constants or functions of one and the same small integer.
    /// `function` gives `None` where it fails.
    pub fn tabulate(
        &mut self,
        operands: &[Term],
        mut function: impl FnMut(&mut Self, &[Value]) -> Option<Value>,
    ) -> Option<Term> {
        let (mut values, mut columns, mut argument) = (SmallVec::<[Value; 3]>::new(), Vec::new(), None);
        for (place, &operand) in operands.iter().enumerate() {
            values.push(self.known(operand).cloned().unwrap_or(Value::Int(0)));
            if self.known(operand).is_none() {
                let (own, column) = self.as_table(operand)?;
                if *argument.get_or_insert(own) != own {
                    return None;
                }
                columns.push((place, column));
            }
        }
        let Some(argument) = argument else {
            return Some(match function(self, &values) {
                Some(value) => self.constant(&value),
                None => self.may_fail(Term::UNDEFINED),
            });
        };
        let mut results = Vec::new();
        for row in 0..columns[0].1.len() {
            columns.iter().for_each(|(place, column)| values[*place] = Value::Int(column[row]));
            results.push(function(self, &values));
        }
        if results.iter().any(Option::is_none) {
            let failure =
                self.table(argument, results.iter().map(|result| result.is_none().into()).collect());
            self.failures.insert(failure);
        }
        self.tables_of(argument, results.iter().map(Option::as_ref).collect())
    }

    /// The term that has these values for those of `argument`, unless they are arrays that differ in length.
    fn tables_of(&mut self, argument: Term, values: Vec<Option<&Value>>) -> Option<Term> {
        let Some(first @ Value::Array(_)) = values.iter().flatten().next() else {
            let int = |value: &Option<&Value>| if let Some(Value::Int(n)) = value { *n } else { 0 };
            let is_defined = values.iter().any(Option::is_some);
            return Some(if is_defined {
                self.table(argument, values.iter().map(int).collect())
            } else {
                Term::UNDEFINED
            });
        };
        let len = first.items().len();
        if first.cells() > MAX_TABLE || values.iter().flatten().any(|value| value.items().len() != len) {
            return None;
        }
        let items = (0..len).map(|place| {
            self.tables_of(
                argument,
                values.iter().map(|value| value.map(|value| &value.items()[place])).collect(),
            )
        });
        let items = items.collect::<Option<_>>()?;
        Some(self.array(items))
    }
}
