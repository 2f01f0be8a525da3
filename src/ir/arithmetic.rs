//! Makes arithmetic nodes, in their simplest form.
//!
//! Additions and constant factors all become one kind of sum with its terms in order, so that `a + 1 - a` is
//! the constant 1 however it was written.

use super::graph::Terms;
use super::{Binary, Graph, Id, Interval, Op, Unary};

/// A longer sum is used as it is by other sums, rather than added up again in each.
const MAX_MERGED_TERMS: usize = 8;

impl Graph {
    pub fn sum(&mut self, terms: impl IntoIterator<Item = (Id, i64)>, constant: i64) -> Id {
        let sum = self.merge(terms, constant);
        self.interval_by_cases(sum).map_or(sum, |interval| self.narrow(sum, interval))
    }

    /// `a - min(a, b)` is the greater of `a - a` and `a - b`, so it is never negative: pouring needs no test.
    fn interval_by_cases(&mut self, sum: Id) -> Option<Interval> {
        let (&[other, (extreme, factor)], constant) = self.exact_sum(sum)? else { return None };
        let (op, cases) = match (self.op(extreme), factor > 0) {
            (&Op::Binary(Binary::Min, a, b), true) | (&Op::Binary(Binary::Max, a, b), false) => {
                (Binary::Min, [a, b])
            }
            (&Op::Binary(Binary::Min | Binary::Max, a, b), _) => (Binary::Max, [a, b]),
            _ => return None,
        };
        let [a, b] = cases.map(|case| {
            let terms = [other, (case, factor)];
            self.interval_of_sum(&terms, constant)?;
            let sum = self.merge(terms, constant);
            Some(self.interval(sum))
        });
        Some(op.interval(a?, b?))
    }

    fn merge(&mut self, terms: impl IntoIterator<Item = (Id, i64)>, mut constant: i64) -> Id {
        let (given, mut terms): (Terms, Terms) = (terms.into_iter().collect(), Terms::new());
        let interval = self.interval_of_sum(&given, constant).unwrap_or(Interval::ALL);
        for (id, factor) in given {
            let (inner, offset) = match (self.known(id), self.exact_sum(id)) {
                (Some(value), _) => (&[][..], value),
                (_, Some((inner, offset))) if inner.len() <= MAX_MERGED_TERMS => (inner, offset),
                _ => (&[(id, 1)][..], 0),
            };
            terms.extend(inner.iter().map(|&(id, inner)| (id, inner.wrapping_mul(factor))));
            constant = constant.wrapping_add(offset.wrapping_mul(factor));
        }
        self.work += terms.len();
        terms.sort_unstable();
        terms.dedup_by(|later, first| {
            first.1 = first.1.wrapping_add(if first.0 == later.0 { later.1 } else { 0 });
            first.0 == later.0
        });
        terms.retain(|term| term.1 != 0);
        if let ([(only, 1)], 0) = (&terms[..], constant) {
            return *only;
        }
        let merged = self.interval_of_sum(&terms, constant).unwrap_or(Interval::ALL);
        let id = self.node(Op::Sum(terms, constant), merged);
        self.narrow(id, interval)
    }

    /// The terms and the constant of a sum that never wraps.
    pub fn exact_sum(&self, id: Id) -> Option<(&[(Id, i64)], i64)> {
        let Op::Sum(terms, constant) = self.op(id) else { return None };
        self.interval_of_sum(terms, *constant).map(|_| (&terms[..], *constant))
    }

    /// The interval of a sum, unless it may wrap.
    pub fn interval_of_sum(&self, terms: &[(Id, i64)], constant: i64) -> Option<Interval> {
        Interval::of_sum(terms.iter().map(|&(id, factor)| (self.interval(id), factor)), constant)
    }

    pub fn add(&mut self, a: Id, b: Id) -> Id {
        self.sum([(a, 1), (b, 1)], 0)
    }

    pub fn subtract(&mut self, a: Id, b: Id) -> Id {
        self.sum([(a, 1), (b, -1)], 0)
    }

    pub fn offset(&mut self, a: Id, constant: i64) -> Id {
        if constant == 0 { a } else { self.sum([(a, 1)], constant) }
    }

    pub fn scale(&mut self, a: Id, factor: i64) -> Id {
        self.sum([(a, factor)], 0)
    }

    pub fn bits(&mut self, source: Id, shift: u32, width: u32) -> Id {
        let (width, interval) = (width.min(u64::BITS.saturating_sub(shift)), self.interval(source));
        let mask = u64::MAX.unbounded_shr(u64::BITS - width) as i64;
        match (self.op(source), interval.single()) {
            _ if width == 0 => Id::ZERO,
            (_, Some(value)) => self.constant((value as u64 >> shift) as i64 & mask),
            (&Op::Bits(inner, below, kept), _) => {
                self.bits(inner, below + shift, width.min(kept.saturating_sub(shift)))
            }
            _ if width == u64::BITS || shift == 0 && Interval::new(0, mask).covers(interval) => source,
            _ => {
                let high = if interval.low >= 0 { mask.min(interval.high >> shift) } else { mask };
                self.node(Op::Bits(source, shift, width), Interval::new(0, high))
            }
        }
    }

    pub fn unary(&mut self, op: Unary, a: Id) -> Id {
        match self.known(a) {
            Some(a) => self.constant(op.apply(a)),
            None => self.node(Op::Unary(op, a), op.interval(self.interval(a))),
        }
    }

    pub fn with_constant(&mut self, op: Binary, a: Id, b: i64) -> Id {
        let b = self.constant(b);
        self.binary(op, a, b)
    }

    pub fn binary(&mut self, op: Binary, a: Id, b: Id) -> Id {
        use Binary::*;
        let is_turned = op.commutes() && (self.known(a).is_some(), a) > (self.known(b).is_some(), b);
        let (a, b) = if is_turned { (b, a) } else { (a, b) };
        let (left, right) = (self.interval(a), self.interval(b));
        if let (Some(a), Some(b)) = (left.single(), right.single()) {
            return self.constant(op.apply(a, b));
        }
        let count = |bits: i64| bits as u32 % u64::BITS;
        match (op, right.single()) {
            (And, _) if self.is_bool(a) && self.is_bool(b) => self.and(a, b),
            (Or, _) if self.is_bool(a) && self.is_bool(b) => self.or(a, b),
            (Xor, Some(1)) if self.is_bool(a) => self.not(a),
            (Mul, Some(factor)) => self.scale(a, factor),
            (Shl, Some(bits)) => self.scale(a, 1 << count(bits)),
            (ShrUnsigned, Some(bits)) => self.bits(a, count(bits), u64::BITS),
            (Shr, Some(bits)) if left.low >= 0 => self.bits(a, count(bits), u64::BITS),
            (And, Some(mask)) if mask & mask.wrapping_add(1) == 0 => self.bits(a, 0, mask.count_ones()),
            (Or | Xor | Shr, Some(0)) | (Div, Some(1)) => a,
            (Shl | Shr | ShrUnsigned, _) if a == Id::ZERO => a,
            (And | Or | Min | Max, _) if a == b => a,
            (Xor, _) if a == b => Id::ZERO,
            (Mod, _) if left.low >= 0 && left.high < right.low => a,
            (Min | Max, _) if left.high <= right.low => {
                if op == Min {
                    a
                } else {
                    b
                }
            }
            (Min | Max, _) if right.high <= left.low => {
                if op == Min {
                    b
                } else {
                    a
                }
            }
            _ => self.plain(op, a, b),
        }
    }

    pub(super) fn plain(&mut self, op: Binary, a: Id, b: Id) -> Id {
        self.node(Op::Binary(op, a, b), op.interval(self.interval(a), self.interval(b)))
    }

    /// The quotient and the remainder of a number that is not negative. Sums know how they fit together.
    pub fn divide(&mut self, a: Id, divisor: usize) -> (Id, Id) {
        let quotient = self.with_constant(Binary::Div, a, divisor as i64);
        let remainder = self.sum([(a, 1), (quotient, -(divisor as i64))], 0);
        (quotient, self.narrow(remainder, Interval::new(0, divisor as i64 - 1)))
    }
}
