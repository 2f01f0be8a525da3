//! What a node comes to over all the states of a cube: a constant, a table of one cell, or something that needs the
//! cube to be split.

use std::cmp::Reverse;
use std::rc::Rc;

use smallvec::SmallVec;

use super::{Codes, Cube};
use crate::base::limits::with_stack;
use crate::ir::{Binary, Cellwise, Graph, Id, Interval, Op};

/// A function of one cell. Only the entries for the codes in the cube mean anything.
#[derive(Clone)]
pub struct Table {
    pub cell: usize,
    pub entries: Rc<[i64]>,
}

#[derive(Clone)]
pub enum Partial {
    Constant(i64),
    Table(Table, Interval),
    /// It depends on several cells, and the pivot is the best to settle first.
    Mixed(Pivot, Interval),
}

/// A function of one cell, by whose values a cube may be split.
#[derive(Clone)]
pub struct Pivot {
    pub table: Table,
    /// Whether it chooses between other values, rather than being an operand.
    steers: bool,
}

impl Partial {
    fn interval(&self) -> Interval {
        match *self {
            Self::Constant(value) => Interval::point(value),
            Self::Table(_, interval) | Self::Mixed(_, interval) => interval,
        }
    }

    /// What to split by, to bring this nearer to a constant.
    pub fn pivot(&self) -> Option<Pivot> {
        match self {
            Self::Constant(_) => None,
            Self::Table(table, _) => Some(Pivot { table: table.clone(), steers: false }),
            Self::Mixed(pivot, _) => Some(pivot.clone()),
        }
    }

    /// The value, or else what to split by.
    pub fn constant(&self) -> Result<i64, Pivot> {
        self.pivot().map_or(Ok(self.interval().low), Err)
    }

    fn at(&self, code: u8) -> i64 {
        match self {
            Self::Table(table, _) => table.entries[usize::from(code)],
            other => other.interval().low,
        }
    }
}

/// A cube, and how often each cell has been split on the way to it.
#[derive(Clone)]
pub struct Branch {
    pub cube: Cube,
    pub splits: Vec<u8>,
}

/// A set of cells, by their numbers modulo 128. It may thus seem to have more cells than were put in it, but never fewer.
type CellMask = u128;

fn mask_of(cell: usize) -> CellMask {
    1 << (cell % CellMask::BITS as usize)
}

pub struct Evaluator<'a> {
    graph: &'a Graph,
    cells: &'a [Id],
    /// Whether the last cell is the first to be split, other things being equal.
    is_reversed: bool,
    /// What each node comes to in the current branch, if that has been asked, and the cells that this depends on.
    known: Vec<Option<(Partial, CellMask)>>,
    asked: Vec<Id>,
    /// The cells that have been looked at for the node that is being computed.
    looked_at: CellMask,
    branch: Branch,
    pub steps: usize,
}

impl<'a> Evaluator<'a> {
    pub fn new(rules: &'a Cellwise, is_reversed: bool) -> Self {
        let branch = Branch { cube: Cube(Vec::new()), splits: Vec::new() };
        let (graph, cells) = (&rules.graph, &rules.cells[..]);
        Self {
            graph,
            cells,
            is_reversed,
            known: vec![None; graph.len()],
            asked: Vec::new(),
            looked_at: 0,
            branch,
            steps: 0,
        }
    }

    /// Makes this the branch that [`Self::value`] speaks of. Its cube must not be empty.
    pub fn enter(&mut self, branch: &Branch) {
        self.steps += branch.cube.len() / 4;
        let (mut changed, mut widened) = (0, 0);
        for (cell, (&new, &old)) in branch.cube.iter().zip(self.branch.cube.iter()).enumerate() {
            if new != old || branch.splits[cell] != self.branch.splits[cell] {
                changed |= mask_of(cell);
                widened |= if (new - old).is_empty() { 0 } else { mask_of(cell) };
            }
        }
        if changed != 0 {
            self.steps += self.asked.len() / 4;
            self.asked.retain(|id| {
                let known = &mut self.known[id.index()];
                // What is constant in a cube is so in each part of it.
                known.take_if(|(value, cells)| {
                    let invalidating = if matches!(value, Partial::Constant(_)) { widened } else { changed };
                    *cells & invalidating != 0
                });
                known.is_some()
            });
        }
        self.branch.cube.0.clone_from(&branch.cube.0);
        self.branch.splits.clone_from(&branch.splits);
    }

    pub fn value(&mut self, id: Id) -> Partial {
        if let Some(value) = self.graph.known(id) {
            return Partial::Constant(value);
        }
        if let Some((value, cells)) = &self.known[id.index()] {
            self.looked_at |= cells;
            return value.clone();
        }
        self.steps += 8;
        let outer = std::mem::take(&mut self.looked_at);
        let value = with_stack(|| self.compute(id));
        self.known[id.index()] = Some((value.clone(), self.looked_at));
        self.looked_at |= outer;
        self.asked.push(id);
        value
    }

    fn compute(&mut self, id: Id) -> Partial {
        let op = self.graph.op(id);
        match *op {
            Op::Unknown(_) if let Some(cell) = self.cells.iter().position(|&cell| cell == id) => {
                self.looked_at |= mask_of(cell);
                return self.tabulate(cell, i64::from);
            }
            Op::Select(condition, a, b) if let Partial::Constant(truth) = self.value(condition) => {
                return self.value(if truth == 0 { b } else { a });
            }
            // The older operand is the start of a chain of conditions, and the rest need not be looked at.
            Op::Binary(Binary::And, a, b) if let Partial::Constant(0) = self.value(a.min(b)) => {
                return Partial::Constant(0);
            }
            _ => {}
        }
        let operands: SmallVec<[Partial; 4]> = op.operands().into_iter().map(|id| self.value(id)).collect();
        let graph = self.graph;
        let apply = |code| graph.apply(op, |at| operands[at].at(code));
        let Some(first) = operands.iter().find_map(Partial::pivot) else {
            return Partial::Constant(apply(0));
        };
        let is_of_that_cell = |operand: &Partial| match operand {
            Partial::Constant(_) => true,
            Partial::Table(table, _) => table.cell == first.table.cell,
            Partial::Mixed(..) => false,
        };
        if operands.iter().all(is_of_that_cell) {
            return self.tabulate(first.table.cell, apply);
        }
        let interval = self.interval(id, &operands);
        if let Some(value) = interval.single() {
            return Partial::Constant(value);
        }
        let pivot = match op {
            // The first pivot is then the condition's.
            Op::Select(..) => Pivot { steers: true, ..first },
            _ => operands
                .iter()
                .filter_map(Partial::pivot)
                .max_by_key(|pivot| self.priority(pivot))
                .unwrap_or(first),
        };
        Partial::Mixed(pivot, interval)
    }

    /// A cell that has been split before is likely to be where the move is looking.
    fn priority(&self, pivot: &Pivot) -> impl Ord + use<> {
        let cell = pivot.table.cell;
        let place = if self.is_reversed { self.cells.len() - cell } else { cell };
        (pivot.steers, self.branch.splits[cell] > 0, Reverse(place))
    }

    fn tabulate(&mut self, cell: usize, function: impl Fn(u8) -> i64) -> Partial {
        let codes: Codes = self.branch.cube[cell];
        if let Some(code) = codes.single() {
            return Partial::Constant(function(code));
        }
        self.steps += codes.len();
        let (mut entries, mut interval) = (vec![0; codes.end()], Interval::new(i64::MAX, i64::MIN));
        for code in codes.iter() {
            let value = function(code);
            entries[usize::from(code)] = value;
            interval = interval.hull(Interval::point(value));
        }
        let table = || Partial::Table(Table { cell, entries: entries.into() }, interval);
        interval.single().map_or_else(table, Partial::Constant)
    }

    /// The interval of a node whose operands depend on several cells.
    fn interval(&self, id: Id, operands: &[Partial]) -> Interval {
        let (of, anywhere) = (|at: usize| operands[at].interval(), self.graph.interval(id));
        let truth = |is_sure: bool, is_possible: bool| Interval::new(is_sure.into(), is_possible.into());
        let here = match *self.graph.op(id) {
            Op::Sum(ref terms, constant) => {
                Interval::of_sum(terms.iter().enumerate().map(|(at, term)| (of(at), term.1)), constant)
                    .unwrap_or(anywhere)
            }
            Op::Within(_, wanted) => truth(wanted.covers(of(0)), wanted.meet(of(0)).is_some()),
            Op::Outside(_, unwanted) => truth(unwanted.meet(of(0)).is_none(), !unwanted.covers(of(0))),
            Op::Unary(op, _) => op.interval(of(0)),
            Op::Binary(Binary::Or, a, b) if self.graph.is_bool(a) && self.graph.is_bool(b) => {
                Binary::Max.interval(of(0), of(1))
            }
            Op::Binary(op, ..) => op.interval(of(0), of(1)),
            Op::Select(..) => of(1).hull(of(2)),
            _ => anywhere,
        };
        here.meet(anywhere).unwrap_or(anywhere)
    }
}
