//! The unknown state as a row of cells, which are what a symmetry moves about.
//!
//! A cell is an integer, or else a whole list or an item of a `one of`, which is moved as one piece.

use indexmap::IndexSet;
use itertools::Itertools;

use super::execution::{Attempt, Executor, Frame};
use super::terms::{Bounds, MAX_TABLE, Op, Term};
use crate::base::value::{Relation, Value};
use crate::ir::Interval;
use crate::lang::eval::{Domain, Values};
use crate::lang::typing::rules::Move;

pub struct Cell {
    /// The cell's value in the unknown state.
    pub term: Term,
    /// The place of its type in [`Cells::types`].
    pub type_: usize,
    pub variable: usize,
}

pub struct Cells {
    pub all: Vec<Cell>,
    pub types: IndexSet<Domain>,
    /// For each variable, the lengths of the levels that lie above its cells.
    shapes: Vec<Vec<usize>>,
}

impl Cells {
    pub fn new(executor: &mut Executor) -> Self {
        let mut cells = Self { all: Vec::new(), types: IndexSet::new(), shapes: Vec::new() };
        for (variable, domain) in executor.instance.case.domains.iter().enumerate() {
            let levels = domain.lists.first().copied().unwrap_or(domain.shape().len());
            let shape = domain.shape()[..levels].to_vec();
            for place in 0..shape.iter().product() {
                let type_ = type_of_cell(domain, levels, place);
                let term = unknown_of(&type_, executor);
                cells.all.push(Cell { term, type_: cells.types.insert_full(type_).0, variable });
            }
            cells.shapes.push(shape);
        }
        cells
    }

    /// The value of each cell in the unknown state.
    pub fn unknown(&self) -> Vec<Term> {
        self.all.iter().map(|cell| cell.term).collect()
    }

    /// The value of each variable, given that of each cell.
    pub fn assemble(&self, executor: &mut Executor, mut cells: &[Term]) -> Vec<Term> {
        self.shapes.iter().map(|shape| nest(executor, shape, &mut cells)).collect()
    }

    /// The value of each cell in the executor's state.
    pub fn read(&self, executor: &mut Executor) -> Vec<Term> {
        let mut cells = Vec::with_capacity(self.all.len());
        for (shape, value) in self.shapes.iter().zip(executor.frame.state.clone()) {
            let unpack = |level: Vec<Term>, &len| {
                level.into_iter().flat_map(|array| executor.unpack(array, len)).collect()
            };
            cells.extend(shape.iter().fold(vec![value], unpack));
        }
        cells
    }

    /// The cells of the standard form of a state.
    pub fn form_of(&self, executor: &mut Executor, state: &[Term], symmetry: &Move) -> Attempt<Vec<Term>> {
        executor.frame = Frame::new(self.assemble(executor, state), symmetry.locals);
        executor.statements(&symmetry.statements)?;
        Ok(self.read(executor))
    }

    /// Whether a state is inside its types, given that the state `before` it was.
    pub fn fit(&self, executor: &mut Executor, before: &[Term], after: &[Term]) -> Term {
        let changed = (0..self.all.len()).filter(|&place| before[place] != after[place]).collect_vec();
        let mut conditions = changed
            .iter()
            .map(|&place| self.fits_type(executor, self.all[place].type_, after[place]))
            .collect_vec();
        for variable in changed.iter().map(|&place| self.all[place].variable).dedup() {
            let domain = &executor.instance.case.domains[variable];
            if domain.distinct {
                let own = self.all.iter().positions(|cell| cell.variable == variable).collect_vec();
                let tuple = if domain.lists.is_empty() { domain.parts.len() } else { 1 };
                let mut items = |state: &[Term]| {
                    let tuples =
                        own.chunks(tuple).map(|parts| parts.iter().map(|&place| state[place]).collect());
                    tuples.map(|parts| executor.terms.array(parts)).sorted().collect_vec()
                };
                // Items that have only changed places still differ.
                let (old, new) = (items(before), items(after));
                let op = Op::Distinct(self.all[own[0]].type_);
                conditions
                    .extend((old != new).then(|| executor.terms.apply(op, new, Bounds::int(Interval::BOOL))));
            }
        }
        executor.terms.all(&conditions)
    }

    fn fits_type(&self, executor: &mut Executor, number: usize, value: Term) -> Term {
        let (terms, type_) = (&mut executor.terms, &self.types[number]);
        let is_int = type_.sizes.is_empty() && !matches!(type_.parts[0], Values::Items(_));
        let check = |_: &mut _, value: &[_]| Some(Value::Int(type_.check(&value[0]).is_ok().into()));
        match type_.parts[0] {
            _ if let Some(known) = terms.tabulate(&[value], check) => known,
            Values::Between(low, high) if is_int => {
                let (low, high) = (terms.int(low), terms.int(high));
                let both =
                    [terms.compare(Relation::Le, low, value), terms.compare(Relation::Le, value, high)];
                terms.all(&both)
            }
            _ => terms.apply(Op::Fits(number), vec![value], Bounds::int(Interval::BOOL)),
        }
    }
}

/// The type of the cell at `place` in a variable that is taken apart for so many `levels`.
fn type_of_cell(variable: &Domain, levels: usize, place: usize) -> Domain {
    if variable.lists.is_empty() {
        let parts = vec![variable.parts[place % variable.parts.len()].clone()];
        return Domain { sizes: Vec::new(), lists: Vec::new(), distinct: false, parts };
    }
    Domain {
        sizes: variable.sizes[levels..].to_vec(),
        lists: variable.lists.iter().map(|level| level - levels).collect(),
        distinct: false,
        parts: variable.parts.clone(),
    }
}

/// A term that can be any value of a cell's type.
fn unknown_of(type_: &Domain, executor: &mut Executor) -> Term {
    let terms = &mut executor.terms;
    if let ([], [Values::Alphabet(letters)]) = (&type_.sizes[..], &type_.parts[..])
        && (2..=MAX_TABLE).contains(&letters.len())
    {
        let place = terms.unknown(Bounds::int(Interval::new(0, letters.len() as i64 - 1)));
        return terms.table(place, letters.clone());
    }
    let part = |values: &Values| match values {
        Values::Between(low, high) if low <= high => Bounds::int(Interval::new(*low, *high)),
        Values::Alphabet(letters) if let (Some(&low), Some(&high)) = (letters.first(), letters.last()) => {
            Bounds::int(Interval::new(low, high))
        }
        Values::Items(items) => Bounds::of_value(items).item(),
        _ => Bounds::unknown(),
    };
    let mut bounds = match &type_.parts[..] {
        [only] => part(only),
        tuple => Bounds::of_items(tuple.len(), tuple.iter().map(part)),
    };
    for (level, size) in type_.sizes.iter().enumerate().rev() {
        let most = size.unwrap_or(0) as i64;
        bounds = bounds.array(Interval::new(if type_.lists.contains(&level) { 0 } else { most }, most));
    }
    terms.unknown(bounds)
}

/// An array of this shape, made of cells from the front of `cells`.
fn nest(executor: &mut Executor, shape: &[usize], cells: &mut &[Term]) -> Term {
    let [len, inner @ ..] = shape else { return *cells.split_off_first().expect("a term for each cell") };
    let items = (0..*len).map(|_| nest(executor, inner, cells)).collect();
    executor.terms.array(items)
}
