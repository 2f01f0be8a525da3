//! Reads state variables where they lie packed. A few stores are kept beside the words as patches, so that
//! a move which changes two cells of a large array costs two cells.

use std::rc::Rc;

use super::{Sought, Sym, Translator};
use crate::base::limits::with_stack;
use crate::ir::{Binary, Id, Interval, Op, Unary};
use crate::lang::eval::Values;
use crate::lang::layout::Field;

/// After more stores than this, an array is taken apart into its cells.
const MAX_PATCHES: usize = 12;
/// The most letters of an alphabet that a value is compared with, one by one.
const MAX_COMPARED: usize = 64;

#[derive(Clone, PartialEq)]
pub struct View {
    pub variable: usize,
    /// How many indices have been applied, and which of all the parts at that level they lead to.
    pub level: usize,
    pub number: Id,
    pub patches: Rc<[Patch]>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Patch {
    pub guard: Id,
    pub cell: Id,
    pub value: Id,
}

impl Sym {
    /// The patches on a variable, if this is the whole of it and nothing more than patched.
    pub fn patches_on(&self, variable: usize) -> Option<&[Patch]> {
        match self {
            Self::View(view) if view.variable == variable && view.level == 0 => Some(&view.patches),
            _ => None,
        }
    }
}

impl<'a> Translator<'a> {
    pub fn field(&self, variable: usize) -> &'a Field {
        &self.instance.layout.fields[variable]
    }

    /// A variable as the state has it.
    pub fn variable(&mut self, variable: usize) -> Sym {
        self.viewed(View { variable, level: 0, number: Id::ZERO, patches: Rc::new([]) })
    }

    fn viewed(&mut self, view: View) -> Sym {
        match self.view_shape(&view) {
            [] => {
                let cell = self.graph.clamp(view.number, self.field(view.variable).len);
                let value = self.read(view.variable, &view.patches, cell);
                self.cell(view.variable, value)
            }
            _ => Sym::View(view),
        }
    }

    pub fn view_shape(&self, view: &View) -> &'a [usize] {
        &self.field(view.variable).shape[view.level..]
    }

    pub fn view_len(&mut self, view: &View) -> Id {
        match self.field(view.variable).lengths[view.level] {
            Some(lengths) => {
                let list = self.graph.clamp(view.number, self.field(lengths).len);
                self.code(lengths, list)
            }
            None => self.number(self.view_shape(view)[0]),
        }
    }

    fn descend(&mut self, view: &View, index: Id) -> View {
        let number = self.graph.sum([(view.number, self.view_shape(view)[0] as i64), (index, 1)], 0);
        View { level: view.level + 1, number, ..view.clone() }
    }

    pub fn view_item(&mut self, view: &View, index: Id) -> Sym {
        let inner = self.descend(view, index);
        self.viewed(inner)
    }

    /// `whole` with `cells` stored from `path` on, where the guard holds, if that can be done by patches.
    pub fn patched(&mut self, whole: &Sym, path: &[Id], cells: &[Id]) -> Option<Sym> {
        let Sym::View(view) = whole else { return None };
        if view.level > 0 || view.patches.len() + cells.len() > MAX_PATCHES {
            return None;
        }
        let part = path.iter().fold(view.clone(), |view, &index| self.descend(&view, index));
        let first = self.graph.scale(part.number, cells.len() as i64);
        let len = self.field(view.variable).len;
        let patches = cells.iter().zip(0..).map(|(&value, offset)| {
            let cell = self.graph.offset(first, offset);
            Patch { guard: self.guard, cell: self.graph.clamp(cell, len), value }
        });
        Some(Sym::View(View {
            patches: view.patches.iter().copied().chain(patches).collect(),
            ..view.clone()
        }))
    }

    /// The value of a cell, which must exist, after some patches.
    pub fn read(&mut self, variable: usize, patches: &[Patch], cell: Id) -> Id {
        let sought = self.searches.iter().find(|search| search.variable == variable && search.place == cell);
        let stored = match sought {
            Some(&Sought { value, .. }) => self.graph.constant(value),
            None => {
                let code = self.code(variable, cell);
                self.decode(variable, code)
            }
        };
        patches.iter().fold(stored, |before, patch| {
            let is_same = self.graph.equal(patch.cell, cell);
            let is_stored = self.graph.and(patch.guard, is_same);
            self.graph.select(is_stored, patch.value, before)
        })
    }

    /// The index of the word that holds a cell, and the cell's shift in it.
    pub fn place(&mut self, variable: usize, cell: Id) -> (Id, Id) {
        let field = self.field(variable);
        let (word, slot) = self.graph.divide(cell, field.per_word());
        (
            self.graph.offset(word, field.word as i64),
            self.graph.sum([(slot, field.width.into())], field.shift.into()),
        )
    }

    pub fn code(&mut self, variable: usize, cell: Id) -> Id {
        let (field, (word, shift)) = (self.field(variable), self.place(variable, cell));
        let word = self.word(word);
        let shifted = self.graph.binary(Binary::ShrUnsigned, word, shift);
        let code = self.graph.bits(shifted, 0, field.width);
        let parts = match self.graph.known(cell) {
            Some(cell) => &field.codes[cell as usize % field.codes.len()..][..1],
            None => &field.codes,
        };
        let codes = Interval::around(parts.iter().flat_map(|&(low, high)| [low.into(), high.into()]));
        self.graph.narrow(code, codes.unwrap_or(Interval::ALL))
    }

    pub fn decode(&mut self, variable: usize, code: Id) -> Id {
        let field = self.field(variable);
        match field.alphabet.as_deref() {
            Some(&[first, second]) => self.graph.sum([(code, second - first)], first),
            Some(letters @ [_, ..]) => {
                let table = self.graph.add_table(letters.into());
                self.graph.lookup(table, code)
            }
            _ => {
                let value = self.graph.offset(code, field.base);
                let greatest = field.codes.iter().map(|codes| codes.1).max().unwrap_or(0);
                self.graph
                    .narrow(value, Interval::new(field.base, field.base.wrapping_add_unsigned(greatest)))
            }
        }
    }

    /// The code of a value, and whether the value is one that the `part` of a cell may have.
    pub fn encode(&mut self, variable: usize, part: usize, value: Id) -> (Id, Id) {
        let field = self.field(variable);
        let Some(letters) = &field.alphabet else {
            let is_valid = match self.instance.case.domains[variable].parts[part] {
                Values::Between(low, high) => {
                    self.is_in_bounds(variable, part, Interval::new(low, high), value)
                }
                Values::Items(ref items) => {
                    let count = self.number(items.items().len());
                    self.graph.is_index(value, count)
                }
                _ => Id::FALSE,
            };
            return (self.graph.offset(value, field.base.wrapping_neg()), is_valid);
        };
        match self.graph.op(value).clone() {
            _ if letters.is_empty() => (Id::ZERO, Id::FALSE),
            Op::Lookup(table, code) if self.graph.table(table) == letters => (code, Id::TRUE),
            Op::Select(condition, a, b) if self.spend(1).is_ok() => {
                let [a, b] = with_stack(|| [a, b].map(|value| self.encode(variable, part, value)));
                (self.graph.select(condition, a.0, b.0), self.graph.select(condition, a.1, b.1))
            }
            _ if letters.len() > MAX_COMPARED
                && let Some(found) = self.look_up_letter(variable, value) =>
            {
                found
            }
            _ => {
                let passed = letters
                    .iter()
                    .skip(1)
                    .map(|&letter| (self.graph.within(value, Interval::new(letter, i64::MAX)), 1));
                let passed: Vec<_> = passed.collect();
                let code = self.graph.sum(passed, 0);
                let letter = self.decode(variable, code);
                (code, self.graph.equal(letter, value))
            }
        }
    }

    /// Whether an untouched variable has a cell with this value, and the first such cell if it has.
    pub fn search(&mut self, variable: usize, wanted: Id) -> (Id, Id) {
        let field = self.field(variable);
        let (code, is_valid) = self.encode(variable, 0, wanted);
        let mut first = self.number(field.len);
        for start in (0..field.len).step_by(field.per_word()).rev() {
            let (cells, (word, shift)) = (field.per_word().min(field.len - start), field.place(start));
            let ones = (0..cells as u32).fold(0, |ones, slot| ones | 1 << (slot * field.width));
            let word = self.number(word);
            let word = self.word(word);
            // A cell that matches becomes zero, and the first such is the first to borrow.
            let (word, pattern) = (self.graph.bits(word, shift, u64::BITS), self.graph.scale(code, ones));
            let differences = self.graph.binary(Binary::Xor, word, pattern);
            let borrowed = self.graph.offset(differences, ones.wrapping_neg());
            let inverse = self.graph.with_constant(Binary::Xor, differences, -1);
            let matches = self.graph.binary(Binary::And, borrowed, inverse);
            let matches = self.graph.with_constant(Binary::And, matches, ones << (field.width - 1));
            let zeros = self.graph.unary(Unary::TrailingZeros, matches);
            let slot = self.graph.with_constant(Binary::Div, zeros, field.width.into());
            if cells == field.len && field.is_permutation() && is_valid == Id::TRUE {
                first = slot;
                break;
            }
            let (is_here, cell) = (
                self.graph.within(slot, Interval::new(0, cells as i64 - 1)),
                self.graph.offset(slot, start as i64),
            );
            first = self.graph.select(is_here, cell, first);
        }
        let cells = Interval::new(0, field.len as i64 - 1);
        if field.is_permutation() && is_valid == Id::TRUE {
            first = self.graph.narrow(first, cells);
            let search = self.graph.known(wanted).map(|value| Sought { variable, value, place: first });
            self.searches.extend(search.filter(|search| !self.searches.contains(search)));
        }
        let is_found = self.graph.within(first, cells);
        (self.graph.and(is_valid, is_found), first)
    }
}
