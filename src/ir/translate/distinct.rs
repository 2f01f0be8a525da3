//! Whether a changed array is still `distinct`. Most moves only swap cells, and then there is nothing to test.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::packed::Patch;
use super::{Sym, Translator, Try};
use crate::ir::{Binary, Id, Interval, Unary};

/// Where the guard holds, two cells change places.
#[derive(Clone, Copy)]
pub struct Swap {
    pub guard: Id,
    pub a: Id,
    pub b: Id,
}

impl Translator<'_> {
    /// Whether a variable that is within its bounds is as distinct as its type asks.
    pub fn are_distinct(&mut self, variable: usize, now: &Sym) -> Try<Id> {
        let field = self.field(variable);
        if field.has_lists() && self.instance.case.domains[variable].distinct {
            return self.entries_differ(variable, now);
        }
        let is_plain = field.codes.len() == 1;
        if !field.distinct || is_plain && self.swaps(variable, now)?.is_some() {
            return Ok(Id::TRUE);
        }
        let cells = self.cells_of(variable, now)?;
        if is_plain && field.len > 4 && field.width <= 6 {
            return Ok(self.set_is_full(variable, &cells));
        }
        let was = self.variable(variable);
        let before = self.cells_of(variable, &was)?;
        self.pairs_differ(&cells, &before, field.codes.len())
    }

    /// Whether the cells that are there, in a variable with lists, all differ.
    fn entries_differ(&mut self, variable: usize, now: &Sym) -> Try<Id> {
        let mut entries = vec![(Id::TRUE, now.clone())];
        for _ in &self.instance.case.domains[variable].sizes {
            entries = self.entries_inside(entries)?;
        }
        let mut all = Id::TRUE;
        for ((has_a, a), (has_b, b)) in entries.iter().tuple_combinations() {
            self.spend(1)?;
            let is_same = self.equal(a, b)?;
            let clashes = self.graph.all([*has_a, *has_b, is_same]);
            all = self.graph.select(clashes, Id::FALSE, all);
        }
        Ok(all)
    }

    /// Whether the set of the cells' codes, as bits of a word, has as many members as there are cells.
    fn set_is_full(&mut self, variable: usize, cells: &[Id]) -> Id {
        let mut seen = Id::ZERO;
        for &cell in cells {
            let (code, _) = self.encode(variable, 0, cell);
            let bit = self.graph.binary(Binary::Shl, Id::ONE, code);
            seen = self.graph.binary(Binary::Or, seen, bit);
        }
        let count = self.graph.unary(Unary::Popcount, seen);
        self.graph.within(count, Interval::point(cells.len() as i64))
    }

    /// Whether each tuple of so many `parts` that has changed differs from every other.
    pub fn pairs_differ(&mut self, now: &[Id], before: &[Id], parts: usize) -> Try<Id> {
        let mut all = Id::TRUE;
        for ((a, was_a), (b, was_b)) in now.chunks(parts).zip(before.chunks(parts)).tuple_combinations() {
            self.spend(1)?;
            if a != was_a || b != was_b {
                let alike = a.iter().zip(b).map(|(&a, &b)| self.graph.equal(a, b)).collect_vec();
                let is_same = self.graph.all(alike);
                all = self.graph.select(is_same, Id::FALSE, all);
            }
        }
        Ok(all)
    }

    /// The swaps that have made `now` of a variable, if it can be seen that nothing else has happened.
    pub fn swaps(&mut self, variable: usize, now: &Sym) -> Try<Option<Vec<Swap>>> {
        if let Some(patches) = now.patches_on(variable) {
            let pairs = (0..patches.len()).step_by(2);
            if let Some(swaps) = pairs.map(|first| self.swap_at(variable, patches, first)).collect() {
                return Ok(Some(swaps));
            }
        }
        self.rearrangement(variable, now)
    }

    /// The swap that the patch at `first` and the next one make, if each stores what the other's cell had.
    fn swap_at(&mut self, variable: usize, patches: &[Patch], first: usize) -> Option<Swap> {
        let [a, b] = *patches[first..].first_chunk()?;
        let facts = self.graph.facts(&[a.guard, self.required]);
        let mut was = |cell| {
            let value = self.read(variable, &patches[..first], cell);
            self.graph.resolve(&facts, value)
        };
        let is_swap = a.guard == b.guard && a.value == was(b.cell) && b.value == was(a.cell);
        is_swap.then_some(Swap { guard: a.guard, a: a.cell, b: b.cell })
    }

    /// The swaps that make `now`, if it is the variable's own cells in another order.
    fn rearrangement(&mut self, variable: usize, now: &Sym) -> Try<Option<Vec<Swap>>> {
        let was = self.variable(variable);
        let (mut cells, wanted) = (self.cells_of(variable, &was)?, self.cells_of(variable, now)?);
        let mut places: FxHashMap<_, _> = cells.iter().copied().zip(0..).collect();
        let mut swaps = Vec::new();
        for (here, value) in wanted.into_iter().enumerate() {
            let Some(there) = places.remove(&value) else { return Ok(None) };
            if here != there {
                places.insert(cells[here], there);
                cells.swap(here, there);
                swaps.push(Swap { guard: Id::TRUE, a: self.number(here), b: self.number(there) });
            }
        }
        Ok(Some(swaps))
    }
}
