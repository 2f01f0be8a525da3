//! The nodes. Equal operations are one node, and a node comes after its operands.

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::{Binary, Interval, Unary};
use crate::base::limits::with_stack;
use crate::lang::eval::distances::{Terrain, UNREACHED};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(u32);

impl Id {
    pub const ZERO: Self = Self(0);
    pub const ONE: Self = Self(1);
    pub const FALSE: Self = Self::ZERO;
    pub const TRUE: Self = Self::ONE;

    /// A number below [`Graph::len`].
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Nodes, each with its factor.
pub type Terms = SmallVec<[(Id, i64); 2]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Const(i64),
    /// The word of the packed state that has this index.
    Word(Id),
    /// The parameter that has this index, in code for a family of cases. Whoever makes this node sees to it that
    /// there is one.
    Parameter(Id),
    /// A loop's counter, or any other value that is not computed. The number tells them apart.
    Unknown(usize),
    /// The unsigned field with this shift and width.
    Bits(Id, u32, u32),
    /// The terms, in order, and a constant. It wraps.
    Sum(Terms, i64),
    /// Every comparison with a constant is one of these two.
    Within(Id, Interval),
    Outside(Id, Interval),
    Unary(Unary, Id),
    Binary(Binary, Id, Id),
    Select(Id, Id, Id),
    /// An entry of a table. Whoever makes this node sees to it that the entry exists.
    Lookup(usize, Id),
    /// Memory that holds these values. It is no number, and only the next two operations take it.
    Stored(Box<[Id]>),
    /// Memory that holds each node's distance from one, in a graph that other memory describes.
    Flood(Terrain, Id, Id),
    /// An entry of memory. Whoever makes this node sees to it that the entry exists.
    Entry(Id, Id),
}

impl Op {
    /// Whether its value cannot be worked out from those of its operands.
    pub fn is_opaque(&self) -> bool {
        use Op::*;
        matches!(self, Word(_) | Parameter(_) | Unknown(_) | Stored(_) | Flood(..) | Entry(..))
    }

    pub fn operands(&self) -> SmallVec<[Id; 4]> {
        match *self {
            Self::Const(_) | Self::Unknown(_) => smallvec![],
            Self::Word(a) | Self::Bits(a, ..) | Self::Within(a, _) | Self::Outside(a, _) => smallvec![a],
            Self::Parameter(a) | Self::Unary(_, a) | Self::Lookup(_, a) => smallvec![a],
            Self::Sum(ref terms, _) => terms.iter().map(|term| term.0).collect(),
            Self::Stored(ref values) => SmallVec::from_slice(values),
            Self::Binary(_, a, b) | Self::Flood(_, a, b) | Self::Entry(a, b) => smallvec![a, b],
            Self::Select(condition, a, b) => smallvec![condition, a, b],
        }
    }
}

pub struct Graph {
    ops: IndexSet<Op, FxBuildHasher>,
    intervals: Vec<Interval>,
    tables: IndexSet<Arc<[i64]>, FxBuildHasher>,
    table_intervals: Vec<Interval>,
    /// A rough count of the work done in building it.
    pub work: usize,
}

impl Default for Graph {
    fn default() -> Self {
        let (ops, intervals, tables, table_intervals) = Default::default();
        let mut graph = Self { ops, intervals, tables, table_intervals, work: 0 };
        graph.constant(0);
        graph.constant(1);
        graph
    }
}

impl Graph {
    pub fn len(&self) -> usize {
        self.ops.len()
    }

    /// Every node, operands first.
    pub fn ids(&self) -> impl Iterator<Item = Id> + use<> {
        (0..self.len() as u32).map(Id)
    }

    pub fn op(&self, id: Id) -> &Op {
        &self.ops[id.0 as usize]
    }

    pub fn interval(&self, id: Id) -> Interval {
        self.intervals[id.0 as usize]
    }

    /// The node's value, if it has only one.
    pub fn known(&self, id: Id) -> Option<i64> {
        self.interval(id).single()
    }

    pub fn is_bool(&self, id: Id) -> bool {
        Interval::BOOL.covers(self.interval(id))
    }

    pub fn table(&self, table: usize) -> &[i64] {
        &self.tables[table]
    }

    pub fn constant(&mut self, value: i64) -> Id {
        self.node(Op::Const(value), Interval::point(value))
    }

    /// The node for an operation as it stands, or a constant if its interval has one value.
    pub(super) fn node(&mut self, op: Op, interval: Interval) -> Id {
        self.work += 1;
        let (index, is_new) = self.ops.insert_full(interval.single().map_or(op, Op::Const));
        self.intervals.extend(is_new.then_some(interval));
        Id(index as u32)
    }

    /// Records that a node lies in an interval. That must be so whatever guard the node is used under.
    pub fn narrow(&mut self, id: Id, interval: Interval) -> Id {
        let ours = &mut self.intervals[id.0 as usize];
        *ours = ours.meet(interval).unwrap_or(*ours);
        self.known(id).map_or(id, |value| self.constant(value))
    }

    pub fn unknown(&mut self, interval: Interval) -> Id {
        self.node(Op::Unknown(self.ops.len()), interval)
    }

    pub fn word(&mut self, index: Id) -> Id {
        self.node(Op::Word(index), Interval::ALL)
    }

    pub fn parameter(&mut self, index: Id, interval: Interval) -> Id {
        self.node(Op::Parameter(index), interval)
    }

    /// Adds a table, which must not be empty.
    pub fn add_table(&mut self, entries: Arc<[i64]>) -> usize {
        self.work += entries.len() / 64;
        let interval = entries.iter().copied().map(Interval::point).reduce(Interval::hull);
        let (table, is_new) = self.tables.insert_full(entries);
        self.table_intervals.extend(interval.filter(|_| is_new));
        table
    }

    pub fn lookup(&mut self, table: usize, index: Id) -> Id {
        match self.known(index) {
            Some(index) => self.constant(self.entry(table, index)),
            None => self.node(Op::Lookup(table, index), self.table_intervals[table]),
        }
    }

    pub fn entry(&self, table: usize, index: i64) -> i64 {
        *self.tables[table].get(index as usize).unwrap_or(&self.tables[table][0])
    }

    /// An operation on the values of its operands. It must not be one that reads the state or other memory.
    #[inline]
    pub fn apply(&self, op: &Op, operand: impl Fn(usize) -> i64) -> i64 {
        let lies_in = |interval: Interval| interval.covers(Interval::point(operand(0)));
        match *op {
            Op::Const(value) => value,
            Op::Word(_)
            | Op::Parameter(_)
            | Op::Unknown(_)
            | Op::Stored(_)
            | Op::Flood(..)
            | Op::Entry(..) => {
                unreachable!("its value does not follow from its operands")
            }
            Op::Bits(_, shift, width) => {
                (operand(0) as u64 >> shift & u64::MAX >> (u64::BITS - width)) as i64
            }
            Op::Sum(ref terms, constant) => {
                let products = terms.iter().enumerate().map(|(at, term)| operand(at).wrapping_mul(term.1));
                products.fold(constant, i64::wrapping_add)
            }
            Op::Within(_, wanted) => lies_in(wanted).into(),
            Op::Outside(_, unwanted) => (!lies_in(unwanted)).into(),
            Op::Unary(op, _) => op.apply(operand(0)),
            Op::Binary(op, ..) => op.apply(operand(0), operand(1)),
            Op::Select(..) => operand(if operand(0) == 0 { 2 } else { 1 }),
            Op::Lookup(table, _) => self.entry(table, operand(0)),
        }
    }

    pub fn stored(&mut self, values: &[Id]) -> Id {
        self.work += values.len() / 16;
        self.node(Op::Stored(values.into()), Interval::ALL)
    }

    /// The stored words must fit the terrain, and `from` must be a node of it, whatever the guard.
    pub fn flood(&mut self, terrain: Terrain, words: Id, from: Id) -> Id {
        self.node(Op::Flood(terrain, words, from), Interval::ALL)
    }

    /// An entry of memory that is not empty, or any of its entries where that one does not exist.
    pub fn load(&mut self, memory: Id, index: Id) -> Id {
        let (len, values) = match self.op(memory) {
            Op::Stored(values) => match self.known(index) {
                Some(index) => return *values.get(index as usize).unwrap_or(&values[0]),
                None => (values.len(), values.iter().map(|&id| self.interval(id)).reduce(Interval::hull)),
            },
            Op::Flood(terrain, ..) => {
                (terrain.nodes(), Some(Interval::new(UNREACHED, terrain.nodes() as i64)))
            }
            _ => unreachable!("it is no memory"),
        };
        let index = self.clamp(index, len);
        self.node(Op::Entry(memory, index), values.unwrap_or(Interval::ALL))
    }

    /// The node's operation on other operands, simplified.
    pub(super) fn rebuild(&mut self, id: Id, operands: &[Id]) -> Id {
        let op = self.op(id).clone();
        match (&op, operands) {
            _ if op.operands()[..] == *operands => id,
            (Op::Word(_), &[index]) => self.word(index),
            (Op::Parameter(_), &[index]) => self.parameter(index, self.interval(id)),
            (&Op::Bits(_, shift, width), &[a]) => self.bits(a, shift, width),
            (Op::Sum(terms, constant), _) => {
                self.sum(operands.iter().zip(terms).map(|(&a, term)| (a, term.1)), *constant)
            }
            (&Op::Within(_, interval), &[a]) => self.within(a, interval),
            (&Op::Outside(_, interval), &[a]) => self.outside(a, interval),
            (&Op::Unary(op, _), &[a]) => self.unary(op, a),
            (&Op::Binary(op, ..), &[a, b]) => self.binary(op, a, b),
            (Op::Select(..), &[condition, a, b]) => self.select(condition, a, b),
            (&Op::Lookup(table, _), &[index]) => self.lookup(table, index),
            (Op::Stored(_), values) => self.stored(values),
            (&Op::Flood(terrain, ..), &[words, from]) => self.flood(terrain, words, from),
            (Op::Entry(..), &[memory, index]) => self.node(Op::Entry(memory, index), self.interval(id)),
            _ => id,
        }
    }

    /// What a node becomes when others are replaced as `replaced` says. That also remembers the results.
    pub(super) fn substitute(&mut self, id: Id, replaced: &mut FxHashMap<Id, Id>) -> Id {
        if let Some(&known) = replaced.get(&id) {
            return known;
        }
        self.work += 1;
        let mut operands = self.op(id).operands();
        with_stack(|| operands.iter_mut().for_each(|operand| *operand = self.substitute(*operand, replaced)));
        let result = self.rebuild(id, &operands);
        replaced.insert(id, result);
        result
    }

    /// The nodes that `roots` need, operands first. It does not look behind a leaf, or list one.
    pub fn reachable(&self, roots: &[Id], mut is_leaf: impl FnMut(Id) -> bool) -> Vec<Id> {
        let (mut seen, mut pending) = (FxHashSet::default(), roots.to_vec());
        while let Some(id) = pending.pop() {
            if !seen.contains(&id) && !is_leaf(id) {
                seen.insert(id);
                pending.extend(self.op(id).operands());
            }
        }
        itertools::sorted_unstable(seen).collect()
    }
}
