//! Comparing and sorting values.
//!
//! Arrays of one shape are first packed into integer *keys* that compare as they do, so that the least of
//! eight boards costs seven comparisons rather than seven for each cell.

use itertools::Itertools;

use super::sequence::Entries;
use super::{Stop, Sym, Translator, Try};
use crate::base::value::Relation;
use crate::ir::{Binary, Id, Interval};

const KEY_BITS: u32 = 62;

pub struct Sort {
    given: Sym,
    sorted: Sym,
}

/// How to get arrays back from their keys.
struct Packing {
    shape: Vec<usize>,
    /// For each cell: its values, its key, and its shift and width there.
    cells: Vec<(Interval, usize, u32, u32)>,
}

impl Translator<'_> {
    pub fn compare(&mut self, relation: Relation, a: &Sym, b: &Sym) -> Try<Id> {
        let holds = match relation {
            Relation::Eq | Relation::Ne => self.equal(a, b)?,
            _ => {
                let mut pair = [a.clone(), b.clone()];
                self.pack_keys(&mut pair)?;
                let is_turned = matches!(relation, Relation::Gt | Relation::Le);
                self.less(&pair[usize::from(is_turned)], &pair[usize::from(!is_turned)])?
            }
        };
        Ok(if matches!(relation, Relation::Ne | Relation::Le | Relation::Ge) {
            self.graph.not(holds)
        } else {
            holds
        })
    }

    pub fn equal(&mut self, a: &Sym, b: &Sym) -> Try<Id> {
        if let (Sym::Int(a), Sym::Int(b)) = (a, b) {
            return Ok(self.graph.equal(*a, *b));
        }
        for (array, other) in [(a, b), (b, a)] {
            if self.last_sort.as_ref().is_some_and(|sort| sort.given.is(array) && sort.sorted.is(other)) {
                return self.is_sorted(array);
            }
        }
        if let Some(is_same) = self.same_pick(a, b)? {
            return Ok(is_same);
        }
        let lens = (self.len(a), self.len(b));
        let mut all = self.graph.equal(lens.0, lens.1);
        for at in 0..self.graph.interval(lens.0).high.min(self.graph.interval(lens.1).high) as usize {
            if all == Id::FALSE {
                break;
            }
            let (ours, theirs, is_there) = (self.nth(a, at)?, self.nth(b, at)?, self.has(a, at));
            let is_same = self.equal(&ours, &theirs)?;
            let agrees = self.graph.select(is_there, is_same, Id::TRUE);
            all = self.graph.and(all, agrees);
        }
        Ok(all)
    }

    /// `a == sort(a)` needs no sorting, and in this form it can be reasoned about.
    fn is_sorted(&mut self, array: &Sym) -> Try<Id> {
        let mut all = Id::TRUE;
        for ((_, earlier), (is_there, later)) in self.entries_of(array)?.into_iter().tuple_windows() {
            let falls = self.less(&later, &earlier)?;
            let falls = self.graph.and(is_there, falls);
            all = self.graph.select(falls, Id::FALSE, all);
        }
        Ok(all)
    }

    fn less(&mut self, a: &Sym, b: &Sym) -> Try<Id> {
        if let (Sym::Int(a), Sym::Int(b)) = (a, b) {
            return Ok(self.graph.less(*a, *b));
        }
        let lens = (self.len(a), self.len(b));
        let is_shorter = self.graph.less(lens.0, lens.1);
        let pairs = self.entries_of(a)?.into_iter().zip(self.entries_of(b)?);
        pairs.rev().try_fold(is_shorter, |later, ((has_ours, ours), (has_theirs, theirs))| {
            let (is_same, is_less) = (self.equal(&ours, &theirs)?, self.less(&ours, &theirs)?);
            let (has_both, here) =
                (self.graph.and(has_ours, has_theirs), self.graph.select(is_same, later, is_less));
            Ok(self.graph.select(has_both, here, is_shorter))
        })
    }

    /// The lesser and the greater.
    fn ordered(&mut self, a: &Sym, b: &Sym) -> Try<[Sym; 2]> {
        self.spend(1)?;
        if let (Sym::Int(a), Sym::Int(b)) = (a, b) {
            return Ok([Binary::Min, Binary::Max].map(|op| Sym::Int(self.graph.binary(op, *a, *b))));
        }
        let is_less = self.less(a, b)?;
        Ok([self.choose(is_less, a, b)?, self.choose(is_less, b, a)?])
    }

    pub fn extreme(&mut self, is_least: bool, entries: Entries) -> Try<Sym> {
        let (conditions, mut items): (Vec<_>, Vec<_>) = entries.into_iter().unzip();
        let packing = self.pack_keys(&mut items)?;
        let (has_any, best) = self.fold_extreme(is_least, &conditions, &items)?.ok_or(Stop::GiveUp)?;
        self.ensure(has_any)?;
        self.unpack_key(&packing, best)
    }

    /// Whether any item is there, and the least or greatest that is.
    fn fold_extreme(&mut self, is_least: bool, conditions: &[Id], items: &[Sym]) -> Try<Option<(Id, Sym)>> {
        let mut entries = conditions.iter().copied().zip(items.iter().cloned());
        let Some(first) = entries.next() else { return Ok(None) };
        let folded = entries.try_fold(first, |(has_any, best), (is_there, item)| {
            let better = self.ordered(&best, &item)?[usize::from(!is_least)].clone();
            let better = self.choose(has_any, &better, &item)?;
            Ok((self.graph.or(has_any, is_there), self.choose(is_there, &better, &best)?))
        });
        folded.map(Some)
    }

    /// Batcher's merge exchange (Knuth, Algorithm 5.2.2M).
    pub fn sort(&mut self, array: &Sym) -> Try<Sym> {
        let (conditions, mut items): (Vec<_>, Vec<_>) = self.entries_of(array)?.into_iter().unzip();
        let packing = self.pack_keys(&mut items)?;
        // What lies beyond the end must stay there, so it is made as great as anything.
        if let Some((_, greatest)) = self.fold_extreme(false, &conditions, &items)? {
            for (item, &is_there) in items.iter_mut().zip(&conditions) {
                *item = self.choose(is_there, item, &greatest)?;
            }
        }
        let top = items.len().next_power_of_two() / 2;
        for p in std::iter::successors(Some(top), |p| Some(p / 2)).take_while(|&p| p > 0) {
            let (mut q, mut r, mut distance) = (top, 0, p);
            while distance > 0 {
                for i in (0..items.len().saturating_sub(distance)).filter(|i| i & p == r) {
                    [items[i], items[i + distance]] = self.ordered(&items[i], &items[i + distance])?;
                }
                (distance, q, r) = (q - p, q / 2, p);
            }
        }
        let items = items.into_iter().map(|key| self.unpack_key(&packing, key)).try_collect()?;
        let len = self.len(array);
        let sorted = self.list(items, len);
        self.last_sort = Some(Sort { given: array.clone(), sorted: sorted.clone() });
        Ok(sorted)
    }

    /// The length at each level, if it is the same in every state and for every part.
    fn shape(&mut self, values: &[Sym]) -> Try<Option<Vec<usize>>> {
        if matches!(values.first(), None | Some(Sym::Int(_))) {
            return Ok(Some(Vec::new()));
        }
        let lens = values.iter().map(|value| self.len(value)).collect_vec();
        let Ok(Some(len @ 1..)) = lens.iter().map(|&len| self.graph.known(len)).all_equal_value() else {
            return Ok(None);
        };
        let items: Vec<_> = values.iter().map(|value| self.items(value)).flatten_ok().try_collect()?;
        Ok(self.shape(&items)?.map(|inner| [vec![len as usize], inner].concat()))
    }

    /// Replaces arrays by their keys, if they have one shape and small cells.
    fn pack_keys(&mut self, values: &mut [Sym]) -> Try<Option<Packing>> {
        let Some(shape) = self.shape(values)?.filter(|shape| !shape.is_empty()) else { return Ok(None) };
        let mut rows = vec![Vec::new(); values.len()];
        values.iter().zip(&mut rows).try_for_each(|(value, row)| self.cells(value, row))?;
        let (mut cells, mut key, mut free) = (Vec::new(), 0, KEY_BITS);
        for cell in 0..rows[0].len() {
            let hull = rows.iter().map(|row| self.graph.interval(row[cell])).reduce(Interval::hull);
            let Some(values) = hull.filter(|values| values.span() >> KEY_BITS == 0) else { return Ok(None) };
            let width = u64::BITS - values.span().leading_zeros();
            (key, free) = if width > free { (key + 1, KEY_BITS - width) } else { (key, free - width) };
            cells.push((values, key, free, width));
        }
        for (value, row) in values.iter_mut().zip(rows) {
            let mut keys = vec![Vec::new(); key + 1];
            for (cell, &(values, key, shift, _)) in row.into_iter().zip(&cells) {
                keys[key].push((self.graph.offset(cell, values.low.wrapping_neg()), 1 << shift));
            }
            let mut keys = keys.into_iter().map(|terms| Sym::Int(self.graph.sum(terms, 0))).collect_vec();
            *value = if key == 0 { keys.remove(0) } else { self.array(keys) };
        }
        Ok(Some(Packing { shape, cells }))
    }

    fn unpack_key(&mut self, packing: &Option<Packing>, key: Sym) -> Try<Sym> {
        let Some(Packing { shape, cells }) = packing else { return Ok(key) };
        let mut keys = Vec::new();
        self.cells(&key, &mut keys)?;
        let cell = |&(values, key, shift, width): &(Interval, usize, u32, u32)| {
            let code = self.graph.bits(keys[key], shift, width);
            let code = self.graph.narrow(code, Interval::new(0, values.span() as i64));
            Sym::Int(self.graph.offset(code, values.low))
        };
        let mut level = cells.iter().map(cell).collect_vec();
        for &len in shape.iter().rev() {
            level = level.chunks(len).map(|items| self.array(items.to_vec())).collect();
        }
        Ok(level.remove(0))
    }
}
