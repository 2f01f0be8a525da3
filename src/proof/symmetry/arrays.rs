//! Arrays of terms, and the built-in functions on them.
//!
//! Whatever does not depend on the order of an array's items is built from those items in a fixed order. Any function
//! that has no rule here stays a node of its own, which equals only the same function of the same arguments.

use itertools::Itertools;

use super::terms::{Bounds, Node, Op, Term, Terms};
use crate::base::diagnostic::Span;
use crate::base::limits::Halt;
use crate::base::value::{Relation, Value};
use crate::ir::Interval;
use crate::lang::eval::apply_builtin;
use crate::lang::typing::rules::{Arithmetic, Builtin, Reduction};

/// The most items that are written out for an array that is not written out already.
const MAX_ITEMS: i64 = 1 << 12;

/// An item that an array may have, and the condition under which it has it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Candidate {
    pub condition: Term,
    pub item: Term,
}

impl Terms<'_> {
    /// The items of a constant array, or of one that was built item by item.
    pub fn written_items(&mut self, array: Term) -> Option<Vec<Term>> {
        match self.node(array).clone() {
            Node::Array(items) => Some(items),
            Node::Const(array @ Value::Array(_)) => {
                Some(array.items().iter().map(|item| self.constant(item)).collect())
            }
            _ => None,
        }
    }

    /// The items of an array whose length is the same in every state.
    pub fn items(&mut self, array: Term) -> Option<Vec<Term>> {
        self.written_items(array).or_else(|| {
            let len = self.bounds(array).length().single().filter(|&len| len <= MAX_ITEMS)?;
            Some((0..len).map(|place| self.item_at(array, place)).collect())
        })
    }

    /// The items that an array may have, in order, unless they may be too many.
    pub fn candidates(&mut self, array: Term) -> Option<Vec<Candidate>> {
        if let Some(items) = self.items(array) {
            return Some(items.into_iter().map(|item| Candidate { condition: Term::TRUE, item }).collect());
        }
        if let Some(operands) = self.operands_of(Op::Filter, array) {
            return Some(
                operands.iter().tuples().map(|(&condition, &item)| Candidate { condition, item }).collect(),
            );
        }
        if let Some(&[front, back]) = self.arguments_of(&Builtin::Concat, array) {
            return Some([self.candidates(front)?, self.candidates(back)?].concat());
        }
        let (most, len) = (self.bounds(array).length().high, self.len(array));
        let candidate = |place| {
            let place = self.int(place);
            let item = self.apply(Op::Index, vec![array, place], self.bounds(array).item());
            Candidate { condition: self.less(place, len), item }
        };
        (most <= MAX_ITEMS).then(|| (0..most).map(candidate).collect())
    }

    /// The array of the candidates whose conditions hold.
    pub fn filter(&mut self, mut candidates: Vec<Candidate>) -> Term {
        candidates.retain(|candidate| candidate.condition != Term::FALSE);
        let certain = candidates.iter().filter(|candidate| candidate.condition == Term::TRUE).count();
        if certain == candidates.len() {
            return self.array(candidates.iter().map(|candidate| candidate.item).collect());
        }
        let items = candidates.iter().map(|candidate| self.bounds(candidate.item).clone());
        let mut bounds = Bounds::of_items(candidates.len(), items);
        bounds.lengths[0].low = certain as i64;
        let operands =
            candidates.iter().flat_map(|candidate| [candidate.condition, candidate.item]).collect();
        self.apply(Op::Filter, operands, bounds)
    }

    /// `first..<end`, unless it may be too long.
    pub fn range(&mut self, first: Term, end: Term) -> Option<Term> {
        let most = self.interval(end).high.saturating_sub(self.interval(first).low);
        let candidate = |offset| {
            let offset = self.int(offset);
            let item = self.sum(&[first, offset]);
            Candidate { condition: self.less(item, end), item }
        };
        let candidates = (most <= MAX_ITEMS).then(|| (0..most).map(candidate).collect())?;
        Some(self.filter(candidates))
    }

    pub fn item_at(&mut self, array: Term, place: i64) -> Term {
        let place = self.int(place);
        self.index(array, place)
    }

    pub fn index(&mut self, array: Term, index: Term) -> Term {
        let item_of =
            |_: &mut Self, both: &[Value]| both[0].items().get(usize::try_from(both[1].int()).ok()?).cloned();
        if let (Node::Array(items), Some(place)) = (self.node(array), self.known_int(index)) {
            let item = usize::try_from(place).ok().and_then(|place| items.get(place).copied());
            return item.unwrap_or_else(|| self.may_fail(Term::UNDEFINED));
        }
        if self.known(array).is_some()
            && let Some(item) = self.tabulate(&[array, index], item_of)
        {
            return item;
        }
        let item = self.apply(Op::Index, vec![array, index], self.bounds(array).item());
        let Interval { low, high } = self.interval(index);
        if low >= 0 && high < self.bounds(array).length().low { item } else { self.may_fail(item) }
    }

    /// The array with `item` in place of the one at `index`.
    pub fn store(&mut self, array: Term, index: Term, item: Term) -> Term {
        let Some(mut items) = self.items(array) else {
            let bounds = self.bounds(array).item().hull(self.bounds(item)).array(self.bounds(array).length());
            return self.apply(Op::Store, vec![array, index, item], bounds);
        };
        let Interval { low, high } = self.interval(index);
        for (old, place) in items.iter_mut().zip(0..).filter(|(_, place)| (low..=high).contains(place)) {
            let place = self.int(place);
            let is_here = self.equal(index, place);
            *old = self.select(is_here, item, *old);
        }
        self.array(items)
    }

    /// The items of an array of known length, and those of them that a slice with constant ends takes.
    fn known_slice(
        &mut self,
        array: Term,
        [first, end]: [Term; 2],
    ) -> Option<(Vec<Term>, std::ops::Range<usize>)> {
        let (first, end, items) = (self.known_int(first)?, self.known_int(end)?, self.items(array)?);
        let range = if first < end { usize::try_from(first).ok()?..usize::try_from(end).ok()? } else { 0..0 };
        (range.end <= items.len()).then_some((items, range))
    }

    /// `array[first..<end]`
    pub fn slice(&mut self, array: Term, ends: [Term; 2]) -> Term {
        if let Some((items, range)) = self.known_slice(array, ends) {
            return self.array(items[range].to_vec());
        }
        let bounds = self.bounds(array).item().array(Interval::new(0, self.bounds(array).length().high));
        let slice = self.apply(Op::Slice, vec![array, ends[0], ends[1]], bounds);
        self.may_fail(slice)
    }

    /// The array with `part` in place of a slice.
    pub fn splice(&mut self, array: Term, ends: [Term; 2], part: Term) -> Term {
        if let (Some((mut items, range)), Some(part)) = (self.known_slice(array, ends), self.items(part))
            && range.len() == part.len()
        {
            items[range].copy_from_slice(&part);
            return self.array(items);
        }
        let bounds =
            self.bounds(array).item().hull(&self.bounds(part).item()).array(self.bounds(array).length());
        let spliced = self.apply(Op::Splice, vec![array, ends[0], ends[1], part], bounds);
        self.may_fail(spliced)
    }

    pub fn len(&mut self, array: Term) -> Term {
        let length = self.bounds(array).length();
        if let Some(len) = length.single() {
            return self.int(len);
        }
        if let Some(operands) = self.operands_of(Op::Filter, array) {
            let conditions = operands.iter().copied().step_by(2).collect_vec();
            return self.sum(&conditions);
        }
        if let Some(&[front, back]) = self.arguments_of(&Builtin::Concat, array) {
            let lengths = [self.len(front), self.len(back)];
            return self.sum(&lengths);
        }
        // How many different items an array has does not depend on their order.
        let counted = match self.arguments_of(&Builtin::Unique, array) {
            Some(&[items]) => {
                let sorted = self.sort(items);
                self.opaque(&Builtin::Unique, &[sorted], Bounds::unknown())
            }
            _ => array,
        };
        self.opaque(&Builtin::Len, &[counted], Bounds::int(length))
    }

    pub fn sort(&mut self, array: Term) -> Term {
        let unordered =
            self.candidates(array).map_or(array, |all| self.filter(all.into_iter().sorted().collect()));
        let sort = |_: &mut Self, items: &[Value]| Some(items.iter().cloned().sorted().collect());
        if let Some(items) = self.written_items(unordered) {
            let may_tabulate = !self.keeps_choices || self.known(unordered).is_some();
            if items.len() < 2 {
                return unordered;
            }
            if may_tabulate && let Some(sorted) = self.tabulate(&items, sort) {
                return sorted;
            }
        }
        self.apply(Op::Sort, vec![unordered], self.bounds(unordered).clone())
    }

    /// The least or the greatest item, which is an end of the sorted array.
    fn extreme(&mut self, candidates: &[Candidate], is_least: bool) -> Term {
        let mut rivals = Vec::new();
        for &candidate in candidates {
            match self.rivals_of(candidate.item, is_least).filter(|_| candidate.condition == Term::TRUE) {
                Some(items) => rivals.extend(items.into_iter().map(|item| Candidate { item, ..candidate })),
                None => rivals.push(candidate),
            }
        }
        let rivals = self.filter(rivals);
        let (sorted, len, minus_one) = (self.sort(rivals), self.len(rivals), self.int(-1));
        let place = if is_least { Term::ZERO } else { self.sum(&[len, minus_one]) };
        self.index(sorted, place)
    }

    /// The items that a term is the least of, or the greatest, if it is such a term.
    fn rivals_of(&mut self, term: Term, is_least: bool) -> Option<Vec<Term>> {
        let &[sorted, place] = self.operands_of(Op::Index, term)? else { return None };
        let items = self.written_items(self.operands_of(Op::Sort, sorted)?[0])?;
        (self.known_int(place)? == if is_least { 0 } else { items.len() as i64 - 1 }).then_some(items)
    }

    pub fn reduce(&mut self, reduction: Reduction, array: Term) -> Option<Term> {
        let candidates = self.candidates(array)?;
        let mut or_else = |absent| {
            let items =
                candidates.iter().map(|candidate| self.select(candidate.condition, candidate.item, absent));
            items.collect_vec()
        };
        Some(match reduction {
            Reduction::Sum => {
                let summands = or_else(Term::ZERO);
                self.checked_sum(&summands)
            }
            Reduction::Any => {
                let conditions = or_else(Term::FALSE);
                self.any(&conditions)
            }
            Reduction::All => {
                let conditions = or_else(Term::TRUE);
                self.all(&conditions)
            }
            Reduction::Min | Reduction::Max => self.extreme(&candidates, reduction == Reduction::Min),
        })
    }

    pub fn builtin(&mut self, builtin: &Builtin, arguments: &[Term]) -> Term {
        let compute = |terms: &mut Self, values: &[Value]| {
            match apply_builtin(&mut terms.machine, builtin, values, Span::default()) {
                Ok(value) => return Some(value),
                Err(Halt::Error(_)) => {}
                Err(stop) => terms.stop = Some(stop),
            }
            None
        };
        // `abs` of a difference is kept as the greater of two sums, which is the same either way round.
        let is_difference = *builtin == Builtin::Abs && self.operands_of(Op::Sum, arguments[0]).is_some();
        let computed = if is_difference { None } else { self.tabulate(arguments, compute) };
        computed.or_else(|| self.builtin_by_rule(builtin, arguments)).unwrap_or_else(|| {
            let first = self.bounds(arguments[0]);
            let (bounds, is_safe) = match builtin {
                Builtin::IsPrime | Builtin::Inside | Builtin::Contains(_) => {
                    (Bounds::int(Interval::BOOL), true)
                }
                Builtin::Reverse => (first.clone(), true),
                Builtin::Unique => (first.item().array(Interval::new(0, first.length().high)), true),
                Builtin::Find(1) => (Bounds::int(Interval::new(-1, first.length().high)), true),
                Builtin::Popcount => (Bounds::int(Interval::new(0, 64)), first.cells.low >= 0),
                _ => (Bounds::unknown(), false),
            };
            let result = self.opaque(builtin, arguments, bounds);
            if is_safe { result } else { self.may_fail(result) }
        })
    }

    /// A built-in function in terms of the items of its arguments, where it has a rule for that.
    fn builtin_by_rule(&mut self, builtin: &Builtin, arguments: &[Term]) -> Option<Term> {
        let (a, b) = (arguments[0], arguments[arguments.len() - 1]);
        let items = match builtin {
            Builtin::Len => return Some(self.len(a)),
            Builtin::Sort => return Some(self.sort(a)),
            Builtin::Concat => return Some(self.concat(a, b)),
            Builtin::Inside => return self.inside(a, b),
            Builtin::Contains(depth) if self.known(b).is_none() => return self.contains(b, a, *depth),
            Builtin::Find(1) if self.known(a).is_none() => return self.find(a, b),
            Builtin::Flat => {
                return self.items(a)?.into_iter().reduce(|front, back| self.concat(front, back));
            }
            Builtin::Abs => {
                let both = [a, self.negate(a)].map(|item| Candidate { condition: Term::TRUE, item });
                return Some(self.extreme(&both, false));
            }
            Builtin::Reverse => self.items(a)?.into_iter().rev().collect(),
            Builtin::Add => {
                let (ours, theirs) = (self.items(a)?, self.items(b)?);
                let pairs = (ours.len() == theirs.len()).then(|| ours.into_iter().zip(theirs))?;
                pairs.map(|(x, y)| self.arithmetic(Arithmetic::Add, x, y)).collect()
            }
            Builtin::Transpose => {
                let rows: Vec<_> =
                    self.items(a)?.into_iter().map(|row| self.items(row)).collect::<Option<_>>()?;
                let width = rows.iter().map(Vec::len).all_equal_value().ok()?;
                (0..width).map(|column| self.array(rows.iter().map(|row| row[column]).collect())).collect()
            }
            _ => return None,
        };
        Some(self.array(items))
    }

    fn concat(&mut self, front: Term, back: Term) -> Term {
        if let (Some(first), Some(second)) = (self.items(front), self.items(back)) {
            return self.array([first, second].concat());
        }
        let (first, second) = (self.bounds(front), self.bounds(back));
        let length =
            Interval::of_sum([(first.length(), 1), (second.length(), 1)], 0).unwrap_or(Interval::NATURAL);
        self.opaque(&Builtin::Concat, &[front, back], first.item().hull(&second.item()).array(length))
    }

    /// `inside(array, position)`, for an array whose lengths are the same in every state.
    fn inside(&mut self, array: Term, position: Term) -> Option<Term> {
        let mut conditions = Vec::new();
        for (level, index) in self.items(position)?.into_iter().enumerate() {
            let len = self.int(self.bounds(array).lengths.get(level)?.single()?);
            conditions.extend([self.compare(Relation::Ge, index, Term::ZERO), self.less(index, len)]);
        }
        Some(self.all(&conditions))
    }

    /// Whether `wanted` lies `depth` levels down in `value`.
    fn contains(&mut self, value: Term, wanted: Term, depth: usize) -> Option<Term> {
        if depth == 0 {
            return Some(self.equal(value, wanted));
        }
        let mut matches = Vec::new();
        for Candidate { condition, item } in self.candidates(value)? {
            let is_there = self.contains(item, wanted, depth - 1)?;
            matches.push(self.all(&[condition, is_there]));
        }
        Some(self.any(&matches))
    }

    fn find(&mut self, array: Term, wanted: Term) -> Option<Term> {
        let (items, absent) = (self.items(array)?, self.int(-1));
        Some(items.into_iter().enumerate().rev().fold(absent, |later, (place, item)| {
            let (is_here, place) = (self.equal(item, wanted), self.int(place as i64));
            self.select(is_here, place, later)
        }))
    }

    /// The node for a built-in function as it stands.
    fn opaque(&mut self, builtin: &Builtin, arguments: &[Term], bounds: Bounds) -> Term {
        if !self.builtins.contains(builtin) {
            self.builtins.push(builtin.clone());
        }
        let number = self.builtins.iter().take_while(|known| *known != builtin).count();
        self.apply(Op::Builtin(number), arguments.to_vec(), bounds)
    }

    /// The arguments of a term, if it is a call of this built-in function.
    fn arguments_of(&self, builtin: &Builtin, term: Term) -> Option<&[Term]> {
        self.operands_of(Op::Builtin(self.builtins.iter().position(|known| known == builtin)?), term)
    }
}
