//! Tests a changed state against its types, and packs it.
//!
//! A word is packed as the old word plus the change in each cell. So `a -= 1; b += 2` is one addition, and a
//! cell that left its bounds in the middle of a move leaves no trace.

use itertools::Itertools;

use super::packed::Patch;
use super::{Sym, Translator, Try};
use crate::ir::{Binary, Id, Interval, Op};

/// A way in which a new state may be outside its types.
#[derive(Clone, Copy)]
pub enum Breach {
    Bounds { variable: usize },
    Repetition,
}

/// What happens to one word: bits that flip, and then terms that are added.
#[derive(Clone, Default)]
struct Change {
    flips: i64,
    terms: Vec<(Id, i64)>,
}

/// The one that has this number among all the parts that a variable has room for at a level.
#[derive(Clone, Copy)]
struct Part {
    variable: usize,
    level: usize,
    number: usize,
}

impl Translator<'_> {
    /// The words of the current state, which was `before`. `check` is handed, for each breach that there might be,
    /// the condition that there is none.
    pub fn successor(
        &mut self,
        before: &[Sym],
        check: impl Fn(&mut Self, Breach, Id) -> Try<()>,
    ) -> Try<Vec<Id>> {
        self.spend(self.instance.width() + before.len())?;
        let mut changes = vec![Change::default(); self.instance.width()];
        for (variable, (now, was)) in self.state.clone().iter().zip(before).enumerate() {
            if !now.is(was) {
                let is_in_bounds = self.repack(variable, now, &mut changes)?;
                check(self, Breach::Bounds { variable }, is_in_bounds)?;
                let are_distinct = self.are_distinct(variable, now)?;
                check(self, Breach::Repetition, are_distinct)?;
            }
        }
        Ok(changes.into_iter().enumerate().map(|(index, change)| self.changed_word(index, change)).collect())
    }

    fn changed_word(&mut self, index: usize, Change { flips, mut terms }: Change) -> Id {
        let index = self.number(index);
        let word = self.word(index);
        terms.push((self.graph.with_constant(Binary::Xor, word, flips), 1));
        let changed = self.graph.sum(terms, 0);
        self.own_word(changed)
    }

    /// Adds what has happened to a variable to `changes`, and gives the condition that it is within its bounds.
    fn repack(&mut self, variable: usize, now: &Sym, changes: &mut [Change]) -> Try<Id> {
        if !self.field(variable).is_plain() {
            return self.repack_part(Part { variable, level: 0, number: 0 }, Some(now), Id::TRUE, changes);
        }
        let Some(patches) = now.patches_on(variable) else {
            let cells = self.cells_of(variable, now)?;
            return Ok(self.repack_cells(variable, cells.into_iter().enumerate().collect(), changes));
        };
        let places: Option<Vec<_>> = patches.iter().map(|patch| self.graph.known(patch.cell)).collect();
        let Some(places) = places else { return self.repack_patches(variable, patches, changes) };
        let written = places.into_iter().zip(patches).unique_by(|(place, _)| *place);
        let written =
            written.map(|(place, patch)| (place as usize, self.read(variable, patches, patch.cell)));
        let written = written.collect();
        Ok(self.repack_cells(variable, written, changes))
    }

    /// Repacks cells whose places are known, each given with its last value.
    fn repack_cells(&mut self, variable: usize, written: Vec<(usize, Id)>, changes: &mut [Change]) -> Id {
        let (field, facts) = (self.field(variable), self.facts());
        let mut is_in_bounds = Id::TRUE;
        for (cell, value) in written {
            let value = self.graph.resolve(&facts, value);
            let (new, fits) = self.encode(variable, cell % field.codes.len(), value);
            is_in_bounds = self.graph.and(is_in_bounds, fits);
            self.recode(variable, cell, new, changes);
        }
        is_in_bounds
    }

    /// Gives a cell of a field a new code.
    fn recode(&mut self, field: usize, cell: usize, new: Id, changes: &mut [Change]) {
        let at = self.number(cell);
        let old = self.code(field, at);
        let (word, shift) = self.field(field).place(cell);
        if *self.graph.op(new) == Op::Binary(Binary::Xor, old, Id::ONE) {
            changes[word].flips |= 1 << shift;
        } else if new != old {
            let old = self.pinned(old);
            changes[word].terms.extend([(new, 1 << shift), (old, (1_i64 << shift).wrapping_neg())]);
        }
    }

    /// Repacks a part of a variable that has lists or items, and gives the condition that it is within its bounds. Where
    /// it is not there, as it lies beyond the end of a list, it gets its least codes. There is no value if it never is.
    fn repack_part(
        &mut self,
        part: Part,
        value: Option<&Sym>,
        is_there: Id,
        changes: &mut [Change],
    ) -> Try<Id> {
        self.spend(1)?;
        let (Part { variable, level, number }, field) = (part, self.field(part.variable));
        if is_there == Id::TRUE && value.is_some_and(|value| self.is_untouched(part, value)) {
            return Ok(Id::TRUE);
        }
        let Some(&room) = field.shape.get(level) else {
            let which = number % field.codes.len();
            let least = self.graph.constant(field.codes[which].0 as i64);
            let cell = value.map(|value| self.cell_value(variable, value)).transpose()?;
            let (code, fits) = cell.map_or((least, Id::TRUE), |cell| self.encode(variable, which, cell));
            let code = self.graph.select(is_there, code, least);
            self.recode(variable, number, code, changes);
            return Ok(self.graph.select(is_there, fits, Id::TRUE));
        };
        let len = value.map_or(Id::ZERO, |value| self.len(value));
        let len = self.graph.select(is_there, len, Id::ZERO);
        let mut fits = Id::TRUE;
        if let Some(lengths) = field.lengths[level] {
            fits = self.graph.within(len, Interval::new(0, room as i64));
            self.recode(lengths, number, len, changes);
        }
        for at in 0..room {
            let (index, has_item) =
                (self.number(at), self.graph.within(len, Interval::new(at as i64 + 1, i64::MAX)));
            let item = value.map(|value| self.item_if_any(value, index)).transpose()?.flatten();
            let inner = Part { variable, level: level + 1, number: number * room + at };
            let item_fits = self.repack_part(inner, item.as_ref(), has_item, changes)?;
            fits = self.graph.and(fits, item_fits);
        }
        Ok(fits)
    }

    fn is_untouched(&self, Part { variable, level, number }: Part, value: &Sym) -> bool {
        let Sym::View(view) = value else { return false };
        (view.variable, view.level, self.graph.known(view.number)) == (variable, level, Some(number as i64))
    }

    /// A code, or its value if the move requires it to have one.
    fn pinned(&mut self, code: Id) -> Id {
        match self.graph.is_bool(code).then(|| self.graph.decide(&self.facts(), code)).flatten() {
            Some(truth) => self.graph.constant(truth.into()),
            None => code,
        }
    }

    /// Repacks stores whose places depend on the state. Each adds its own difference, so they may overlap.
    fn repack_patches(&mut self, variable: usize, patches: &[Patch], changes: &mut [Change]) -> Try<Id> {
        let mut is_in_bounds = Id::TRUE;
        for (earlier, patch) in patches.iter().enumerate() {
            let old = self.read(variable, &patches[..earlier], patch.cell);
            self.add_difference(variable, patch, old, changes)?;

            let last = self.read(variable, patches, patch.cell);
            let parts = self.field(variable).codes.len();
            let (_, which) = self.graph.divide(patch.cell, parts);
            for part in 0..parts {
                let is_this = self.graph.equals(which, part as i64);
                let (_, fits) = self.encode(variable, part, last);
                let passes = self.graph.select(is_this, fits, Id::TRUE);
                is_in_bounds = self.graph.and(is_in_bounds, passes);
            }
        }
        Ok(is_in_bounds)
    }

    /// Adds what a store changes to each word that its cell may be in.
    fn add_difference(&mut self, variable: usize, patch: &Patch, old: Id, changes: &mut [Change]) -> Try<()> {
        let (old, _) = self.encode(variable, 0, old);
        let (new, _) = self.encode(variable, 0, patch.value);
        let difference = self.graph.subtract(new, old);
        let (word, shift) = self.place(variable, patch.cell);
        let change = self.graph.binary(Binary::Shl, difference, shift);
        let words = self.graph.interval(word);
        self.spend(words.span() as usize)?;
        for index in words.low..=words.high {
            let is_this = self.graph.equals(word, index);
            let is_changed = self.graph.and(patch.guard, is_this);
            changes[index as usize].terms.push((self.graph.select(is_changed, change, Id::ZERO), 1));
        }
        Ok(())
    }
}
