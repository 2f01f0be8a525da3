//! Arrays whose length depends on the state: ranges, slices, comprehensions and what is made of them.

use std::cell::Cell;

use itertools::Itertools;

use super::guard::unless_given_up;
use super::matching::{Narrowed, Sieve};
use super::turns::FAR;
use super::{Stop, Sym, Translator, Try};
use crate::base::diagnostic::Span;
use crate::base::limits::with_stack;
use crate::ir::{Binary, Id, Interval};
use crate::lang::typing::rules::{Arithmetic, Builtin, Clause, Expr, Kind, Range, Reduction};

/// The most items that a range whose length is unknown is unrolled to.
const MAX_UNROLLED: i64 = 1024;

/// Items, each with the condition for it to be there.
pub type Entries = Vec<(Id, Sym)>;

type Sink<'s, 'a> = dyn FnMut(&mut Translator<'a>, Id, Sym) + 's;

impl<'a> Translator<'a> {
    /// The first number of a range, and how many it has.
    pub fn range(&mut self, range: &Range, span: Span) -> Try<(Id, Id)> {
        let (low, high) = (self.int(&range.low)?, self.int(&range.high)?);
        let (terms, extra) = ([(high, 1), (low, -1)], range.inclusive.into());
        let count = self.graph.sum(terms, extra);
        if self.graph.interval_of_sum(&terms, extra).is_none() {
            // So long a range is no error, but only the evaluator can tell whether it is wanted whole.
            self.gaps.push(span);
            let difference = self.arithmetic(Arithmetic::Sub, high, low)?;
            self.arithmetic(Arithmetic::Add, difference, if range.inclusive { Id::ONE } else { Id::ZERO })?;
        }
        Ok((low, self.graph.binary(Binary::Max, count, Id::ZERO)))
    }

    /// The greatest value that `count` has here, if so many items can be written out.
    fn most(&mut self, count: Id, span: Span) -> Try<i64> {
        let Interval { low, high } = self.graph.interval_given(&self.facts(), count);
        if high >= FAR / 2
            && !self.is_for_reasoning
            && let Some(guess) = self.longest_side().filter(|&side| low <= side && side <= MAX_UNROLLED)
        {
            // What a `while` has counted has no useful bound, and is most often a distance along the board.
            let is_more = self.graph.within(count, Interval::new(guess + 1, i64::MAX));
            self.guarded(is_more, |translator| Try::<()>::Err(translator.gap(span)))?;
            return self.spend(guess as usize).map(|()| guess);
        }
        if low != high && high > MAX_UNROLLED {
            return Err(self.gap(span));
        }
        self.spend(high as usize).map(|()| high)
    }

    /// The greatest length of any dimension of the state.
    pub fn longest_side(&self) -> Option<i64> {
        self.instance.layout.fields.iter().flat_map(|field| &field.shape).max().map(|&side| side as i64)
    }

    /// The array of what `item` makes of each number in a range.
    pub fn consecutive(
        &mut self,
        first: Id,
        count: Id,
        span: Span,
        item: impl Fn(&mut Self, Id) -> Try<Sym>,
    ) -> Try<Sym> {
        let mut items = Vec::new();
        for offset in 0..self.most(count, span)? {
            let number = self.graph.offset(first, offset);
            match item(self, number) {
                Err(Stop::GiveUp) => break,
                item => items.push(item?),
            }
        }
        Ok(self.list(items, count))
    }

    /// Gives up unless a slice is empty or inside its array. Gives its length in a narrower interval.
    pub fn check_slice(&mut self, array: &Sym, first: Id, count: Id) -> Try<Id> {
        let len = self.len(array);
        let (is_empty, begins_inside) = (self.graph.equals(count, 0), self.graph.is_index(first, len));
        let room = self.graph.subtract(len, first);
        let overhangs = self.graph.less(room, count);
        let fits = self.graph.select(overhangs, Id::FALSE, begins_inside);
        let is_valid = self.graph.or(is_empty, fits);
        self.ensure(is_valid)?;
        Ok(self.graph.with_constant(Binary::Min, count, self.graph.interval(len).high))
    }

    pub fn slice(&mut self, array: &Sym, first: Id, count: Id, span: Span) -> Try<Sym> {
        let count = self.check_slice(array, first, count)?;
        self.consecutive(first, count, span, |translator, index| translator.item(array, index))
    }

    /// `array` with a slice replaced by `part`.
    pub fn splice(&mut self, array: &Sym, first: Id, count: Id, part: &Sym) -> Try<Sym> {
        let (count, len) = (self.check_slice(array, first, count)?, self.len(part));
        let fits = self.graph.equal(count, len);
        self.ensure(fits)?;
        let mut items = self.items(array)?;
        for (item, at) in items.iter_mut().zip(0..) {
            let offset = self.graph.sum([(first, -1)], at);
            let is_replaced = self.graph.is_index(offset, len);
            if let Some(new) = self.item_if_any(part, offset)? {
                *item = self.choose(is_replaced, &new, item)?;
            }
        }
        let len = self.len(array);
        Ok(self.list(items, len))
    }

    pub fn item_if_any(&mut self, array: &Sym, index: Id) -> Try<Option<Sym>> {
        unless_given_up(self.item(array, index))
    }

    pub fn concat(&mut self, head: &Sym, tail: &Sym) -> Try<Sym> {
        let (head_len, tail_len) = (self.len(head), self.len(tail));
        let (len, mut items) = (self.graph.add(head_len, tail_len), self.items(head)?);
        for at in self.graph.interval(head_len).low as usize..self.graph.interval(len).high as usize {
            let (offset, is_head) = (self.graph.sum([(head_len, -1)], at as i64), self.has(head, at));
            match (self.item_if_any(tail, offset)?, items.get(at)) {
                (Some(from_tail), Some(from_head)) => {
                    items[at] = self.choose(is_head, from_head, &from_tail)?
                }
                (from_tail, _) => items.extend(from_tail),
            }
        }
        Ok(self.list(items, len))
    }

    pub fn entries_of(&mut self, array: &Sym) -> Try<Entries> {
        Ok(self.items(array)?.into_iter().enumerate().map(|(at, item)| (self.has(array, at), item)).collect())
    }

    /// The items of all these arrays.
    pub fn entries_inside(&mut self, rows: Entries) -> Try<Entries> {
        let mut entries = Vec::new();
        for (has_row, row) in rows {
            let items = self.entries_of(&row)?.into_iter();
            entries.extend(items.map(|(is_there, item)| (self.graph.and(has_row, is_there), item)));
        }
        Ok(entries)
    }

    /// What a loop over an expression goes through.
    pub fn entries(&mut self, array: &Expr) -> Try<Entries> {
        match &array.kind {
            Kind::Comprehension(item, clauses) => {
                let mut entries = Entries::new();
                let sink = &mut |_: &mut Self, is_there, item| entries.push((is_there, item));
                self.comprehend(item, clauses, Id::TRUE, &Cell::new(Id::TRUE), sink).map(|()| entries)
            }
            Kind::Range(range) => {
                let (first, count) = self.range(range, array.span)?;
                self.range_entries(first, count, array.span)
            }
            Kind::Matching(matching) => match self.narrow(matching)? {
                Narrowed::Group(group) => self.entries_of(&group),
                Narrowed::Whole(None) => self.entries(&matching.array),
                Narrowed::Whole(Some(sieve)) => self.sifted_entries(&matching.array, &sieve),
            },
            // To build it would be to move each item to an index that depends on all those before.
            Kind::Builtin(Builtin::Concat, parts) => {
                parts.iter().map(|part| with_stack(|| self.entries(part))).flatten_ok().collect()
            }
            _ => self.value(array).and_then(|array| self.entries_of(&array)),
        }
    }

    fn sifted_entries(&mut self, array: &Expr, sieve: &Sieve) -> Try<Entries> {
        let mut entries = self.value(array).and_then(|array| self.entries_of(&array))?;
        for (at, (is_there, _)) in entries.iter_mut().enumerate() {
            let at = self.number(at);
            let passes = self.passes(sieve, at)?;
            *is_there = self.graph.and(*is_there, passes);
        }
        Ok(entries)
    }

    /// If the range keeps within few numbers, the entries are those constants, as they index cheaply.
    fn range_entries(&mut self, first: Id, count: Id, span: Span) -> Try<Entries> {
        let (most, firsts) = (self.most(count, span)?, self.graph.interval(first));
        let is_narrow = firsts.span() <= most as u64 && firsts.high.checked_add(most).is_some();
        let mut entries = Entries::new();
        for step in 0..most + if is_narrow { firsts.span() as i64 } else { 0 } {
            let number = if is_narrow {
                self.graph.constant(firsts.low + step)
            } else {
                self.graph.offset(first, step)
            };
            let offset = self.graph.subtract(number, first);
            entries.push((self.graph.is_index(offset, count), Sym::Int(number)));
        }
        entries.retain(|entry| entry.0 != Id::FALSE);
        Ok(entries)
    }

    /// Hands `sink` each item, for as long as `is_wanted` holds.
    fn comprehend(
        &mut self,
        item: &Expr,
        clauses: &[Clause],
        is_there: Id,
        is_wanted: &Cell<Id>,
        sink: &mut Sink<'_, 'a>,
    ) -> Try<()> {
        let Some((clause, rest)) = clauses.split_first() else {
            return self.value(item).map(|item| sink(self, is_there, item));
        };
        let (pattern, entries) = match clause {
            Clause::For(pattern, array) => (Some(pattern), self.entries(array)?),
            Clause::If(condition) => (None, vec![(self.int(condition)?, Sym::Int(Id::ZERO))]),
        };
        for (condition, value) in entries {
            let condition = self.settled(condition);
            let (is_there, is_reached) =
                (self.graph.and(is_there, condition), self.graph.and(is_wanted.get(), condition));
            self.guarded(is_reached, |translator| {
                pattern.map(|pattern| translator.bind(pattern, value)).transpose()?;
                translator.comprehend(item, rest, is_there, is_wanted, sink)
            })?;
        }
        Ok(())
    }

    /// The array of the items that are there.
    pub fn compact(&mut self, entries: Entries) -> Try<Sym> {
        let (mut items, mut len) = (Vec::<Sym>::new(), Id::ZERO);
        for (is_there, item) in entries.into_iter().filter(|entry| entry.0 != Id::FALSE) {
            // An item that is not there is overwritten by the next, or else lies beyond the end.
            for (at, slot) in items.iter_mut().enumerate().skip(self.graph.interval(len).low as usize) {
                let is_next = self.graph.equals(len, at as i64);
                *slot = self.choose(is_next, &item, slot)?;
            }
            items.push(item);
            len = self.graph.add(len, is_there);
        }
        Ok(self.list(items, len))
    }

    pub fn reduce(&mut self, reduction: Reduction, array: &Expr) -> Try<Sym> {
        match reduction {
            Reduction::Any | Reduction::All => {
                self.quantify(reduction == Reduction::All, array).map(Sym::Int)
            }
            Reduction::Min | Reduction::Max => {
                let entries = self.entries(array)?;
                self.extreme(reduction == Reduction::Min, entries)
            }
            Reduction::Sum => {
                let entries = self.entries(array)?.into_iter();
                let terms = entries
                    .map(|(is_there, item)| self.graph.select(is_there, item.int(), Id::ZERO))
                    .collect_vec();
                let reach = |&term: &Id| self.graph.interval(term).ends().into_iter().map(i128::abs).max();
                if terms.iter().flat_map(reach).sum::<i128>() <= i64::MAX.into() {
                    return Ok(Sym::Int(self.graph.sum(terms.into_iter().map(|term| (term, 1)), 0)));
                }
                terms
                    .into_iter()
                    .try_fold(Id::ZERO, |sum, term| self.arithmetic(Arithmetic::Add, sum, term))
                    .map(Sym::Int)
            }
        }
    }

    /// `all` or `any`, which do not evaluate what comes after the item that settles them.
    fn quantify(&mut self, is_all: bool, array: &Expr) -> Try<Id> {
        let (mut result, is_open) = (if is_all { Id::TRUE } else { Id::FALSE }, Cell::new(Id::TRUE));
        let mut sink = |translator: &mut Self, is_there, item: Sym| {
            let graph = &mut translator.graph;
            let truth = graph.select(is_there, item.int(), if is_all { Id::TRUE } else { Id::FALSE });
            result = if is_all { graph.and(result, truth) } else { graph.or(result, truth) };
            is_open.set(if is_all { result } else { graph.not(result) });
        };
        match &array.kind {
            Kind::Comprehension(item, clauses) => {
                self.comprehend(item, clauses, Id::TRUE, &is_open, &mut sink)?
            }
            _ => self.entries(array)?.into_iter().for_each(|(is_there, item)| sink(self, is_there, item)),
        }
        Ok(result)
    }
}
