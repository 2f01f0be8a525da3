//! Tests a changed state against its types, and packs it.
//!
//! A word is packed as the old word plus the change in each cell. So `a -= 1; b += 2` is one addition, and a
//! cell that left its bounds in the middle of a move leaves no trace.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::packed::Patch;
use super::{Sym, Translator, Try};
use crate::ir::{Binary, Id, Interval, Op, Unary};

/// Where a guard holds, two cells change places.
pub type Swap = (Id, Id, Id);

/// Given the variable if they are its bounds, deals with a condition that the state must meet.
type Check<'c, 'a> = dyn Fn(&mut Translator<'a>, Option<usize>, Id) -> Try<()> + 'c;

/// What happens to one word: bits that flip, and then terms that are added.
#[derive(Clone, Default)]
struct Change {
    flips: i64,
    terms: Vec<(Id, i64)>,
}

impl<'a> Translator<'a> {
    /// The words of the current state, which was `before`.
    pub fn successor(
        &mut self,
        before: &[Sym],
        check: impl Fn(&mut Self, Option<usize>, Id) -> Try<()>,
    ) -> Try<Vec<Id>> {
        self.spend(self.instance.width() + before.len())?;
        let mut changes = vec![Change::default(); self.instance.width()];
        for (variable, (now, was)) in self.state.clone().iter().zip(before).enumerate() {
            if !now.is(was) {
                self.repack(variable, now, &mut changes, &check)?;
                let are_distinct = self.are_distinct(variable, now)?;
                check(self, None, are_distinct)?;
            }
        }
        let word = |(index, Change { flips, mut terms })| {
            let index = self.number(index);
            let word = self.graph.word(index);
            terms.push((self.graph.with_constant(Binary::Xor, word, flips), 1));
            self.graph.sum(terms, 0)
        };
        Ok(changes.into_iter().enumerate().map(word).collect())
    }

    /// The patches on a variable, if it is nothing more than patched.
    fn patches(variable: usize, value: &Sym) -> Option<&[Patch]> {
        match value {
            Sym::View(view) if (view.variable, view.level) == (variable, 0) => Some(&view.patches),
            _ => None,
        }
    }

    fn repack(
        &mut self,
        variable: usize,
        now: &Sym,
        changes: &mut [Change],
        check: &Check<'_, 'a>,
    ) -> Try<()> {
        let (field, mut cells) = (self.field(variable), Vec::new());
        let written = match Self::patches(variable, now) {
            Some(patches) => {
                match patches.iter().map(|patch| self.graph.known(patch.cell)).collect::<Option<Vec<_>>>() {
                    None => return self.repack_patches(variable, patches, changes, check),
                    Some(places) => (places.into_iter().zip(patches).unique_by(|(cell, _)| *cell))
                        .map(|(cell, patch)| (cell as usize, self.read(variable, patches, patch.cell)))
                        .collect_vec(),
                }
            }
            None => self.cells(now, &mut cells).map(|()| cells.into_iter().enumerate().collect())?,
        };
        let (mut is_valid, facts) = (Id::TRUE, self.facts());
        for (cell, value) in written {
            let (new, fits) =
                self.encode(variable, cell % field.codes.len(), self.graph.resolve(&facts, value));
            is_valid = self.graph.and(is_valid, fits);
            let (at, (word, shift)) = (self.number(cell), field.place(cell));
            let old = self.code(variable, at);
            if *self.graph.op(new) == Op::Binary(Binary::Xor, old, Id::ONE) {
                changes[word].flips |= 1 << shift;
            } else if new != old {
                let old = self.pinned(&facts, old);
                changes[word].terms.extend([(new, 1 << shift), (old, (1_i64 << shift).wrapping_neg())]);
            }
        }
        check(self, Some(variable), is_valid)
    }

    /// A code, or its value if the move requires it to have one.
    fn pinned(&mut self, facts: &[Id], code: Id) -> Id {
        match self.graph.is_bool(code).then(|| self.graph.decide(facts, code)).flatten() {
            Some(truth) => self.graph.constant(truth.into()),
            None => code,
        }
    }

    fn repack_patches(
        &mut self,
        variable: usize,
        patches: &[Patch],
        changes: &mut [Change],
        check: &Check<'_, 'a>,
    ) -> Try<()> {
        let (parts, mut is_valid) = (self.field(variable).codes.len(), Id::TRUE);
        for (earlier, &Patch { guard, cell, value }) in patches.iter().enumerate() {
            let old = self.read(variable, &patches[..earlier], cell);
            let (old, new) = (self.encode(variable, 0, old).0, self.encode(variable, 0, value).0);
            let (difference, (word, shift)) = (self.graph.subtract(new, old), self.place(variable, cell));
            let change = self.graph.binary(Binary::Shl, difference, shift);
            let words = self.graph.interval(word);
            self.spend(words.span() as usize)?;
            for index in words.low..=words.high {
                let is_this = self.graph.equals(word, index);
                let is_changed = self.graph.and(guard, is_this);
                changes[index as usize].terms.push((self.graph.select(is_changed, change, Id::ZERO), 1));
            }

            let (last, which) = (self.read(variable, patches, cell), self.graph.divide(cell, parts).1);
            for part in 0..parts {
                let (is_this, fits) =
                    (self.graph.equals(which, part as i64), self.encode(variable, part, last).1);
                let passes = self.graph.select(is_this, fits, Id::TRUE);
                is_valid = self.graph.and(is_valid, passes);
            }
        }
        check(self, Some(variable), is_valid)
    }

    /// The swaps that have made `now` of a variable, if it can be seen that nothing else has happened.
    pub fn swaps(&mut self, variable: usize, now: &Sym) -> Try<Option<Vec<Swap>>> {
        if let Some(patches) = Self::patches(variable, now) {
            let swap = |first: usize| {
                let (earlier, [a, b]) = (&patches[..first], *patches[first..].first_chunk()?);
                let facts = self.graph.facts(&[a.guard, self.required]);
                let mut was = |cell| {
                    let value = self.read(variable, earlier, cell);
                    self.graph.resolve(&facts, value)
                };
                (a.guard == b.guard && a.value == was(b.cell) && b.value == was(a.cell))
                    .then_some((a.guard, a.cell, b.cell))
            };
            if let Some(swaps) = (0..patches.len()).step_by(2).map(swap).collect() {
                return Ok(Some(swaps));
            }
        }
        let (mut cells, mut wanted, was) = (Vec::new(), Vec::new(), self.variable(variable));
        self.cells(&was, &mut cells)?;
        self.cells(now, &mut wanted)?;
        let mut places: FxHashMap<_, _> = cells.iter().copied().zip(0..).collect();
        let mut swaps = Vec::new();
        for (here, value) in wanted.into_iter().enumerate() {
            let Some(there) = places.remove(&value) else { return Ok(None) };
            if here != there {
                places.insert(cells[here], there);
                cells.swap(here, there);
                swaps.push((Id::TRUE, self.number(here), self.number(there)));
            }
        }
        Ok(Some(swaps))
    }

    /// Whether a variable that is within its bounds is as distinct as its type asks.
    fn are_distinct(&mut self, variable: usize, now: &Sym) -> Try<Id> {
        let (field, mut cells) = (self.field(variable), Vec::new());
        let parts = field.codes.len();
        if !field.distinct || parts == 1 && self.swaps(variable, now)?.is_some() {
            return Ok(Id::TRUE);
        }
        self.cells(now, &mut cells)?;
        if parts == 1 && field.len > 4 && field.width <= 6 {
            let mut seen = Id::ZERO;
            for cell in cells {
                let code = self.encode(variable, 0, cell).0;
                let bit = self.graph.binary(Binary::Shl, Id::ONE, code);
                seen = self.graph.binary(Binary::Or, seen, bit);
            }
            let count = self.graph.unary(Unary::Popcount, seen);
            return Ok(self.graph.within(count, Interval::point(field.len as i64)));
        }
        let (mut before, was) = (Vec::new(), self.variable(variable));
        self.cells(&was, &mut before)?;
        let mut all = Id::TRUE;
        for ((a, was_a), (b, was_b)) in cells.chunks(parts).zip(before.chunks(parts)).tuple_combinations() {
            self.spend(1)?;
            if a != was_a || b != was_b {
                let alike = a.iter().zip(b).map(|(&a, &b)| self.graph.equal(a, b)).collect_vec();
                let is_same = self.graph.all(alike);
                all = self.graph.select(is_same, Id::FALSE, all);
            }
        }
        Ok(all)
    }
}
