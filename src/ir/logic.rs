//! Makes conditions and choices, in their simplest form, and tells what follows from a guard.

use num_integer::Integer;
use smallvec::SmallVec;

use super::{Binary, Graph, Id, Interval, Op};

/// How many of a guard's latest conjuncts are consulted.
const RECALL: usize = 24;

/// Conditions that are known to hold.
pub type Facts = SmallVec<[Id; RECALL]>;

impl Graph {
    pub fn within(&mut self, id: Id, wanted: Interval) -> Id {
        let interval = self.interval(id);
        let Some(both) = interval.meet(wanted) else { return Id::FALSE };
        if both == interval {
            return Id::TRUE;
        }
        if let Some((core, wanted)) = self.isolate(id, both) {
            return wanted.map_or(Id::FALSE, |wanted| self.within(core, wanted));
        }
        match *self.op(id) {
            _ if interval == Interval::BOOL => {
                if both.low == 1 {
                    id
                } else {
                    self.not(id)
                }
            }
            Op::Select(condition, a, b)
                if self.is_shallow(a) && self.is_shallow(b) && self.known(a).or(self.known(b)).is_some() =>
            {
                let (a, b) = (self.within(a, both), self.within(b, both));
                self.select(condition, a, b)
            }
            _ => {
                let low = if both.low == interval.low { i64::MIN } else { both.low };
                let high = if both.high == interval.high { i64::MAX } else { both.high };
                self.node(Op::Within(id, Interval::new(low, high)), Interval::BOOL)
            }
        }
    }

    fn is_shallow(&self, id: Id) -> bool {
        !matches!(self.op(id), Op::Select(..))
    }

    /// Moves a sum's constant, its sign and a sole factor to the other side of a comparison.
    fn isolate(&mut self, id: Id, wanted: Interval) -> Option<(Id, Option<Interval>)> {
        let (terms, constant) = self.exact_sum(id)?;
        let factor = if let [(_, factor)] = terms { *factor } else { terms.first()?.1.signum() };
        let terms = terms
            .iter()
            .map(|&(id, inner)| Some((id, inner.checked_div(factor)?)))
            .collect::<Option<Vec<_>>>()?;
        self.interval_of_sum(&terms, 0).filter(|_| (factor, constant) != (1, 0))?;
        let solve = |interval: Interval| {
            let [a, b] =
                interval.ends().map(|end| (end - i128::from(constant)) * i128::from(factor.signum()));
            let size = i128::from(factor).abs();
            let (low, high) = (Integer::div_ceil(&a.min(b), &size), Integer::div_floor(&a.max(b), &size));
            Interval::around([low, high]).filter(|_| low <= high)
        };
        let core = self.sum(terms, 0);
        Some((solve(self.interval(id)).map_or(core, |interval| self.narrow(core, interval)), solve(wanted)))
    }

    pub fn outside(&mut self, id: Id, unwanted: Interval) -> Id {
        let within = self.within(id, unwanted);
        self.not(within)
    }

    pub fn equals(&mut self, id: Id, value: i64) -> Id {
        self.within(id, Interval::point(value))
    }

    pub fn equal(&mut self, a: Id, b: Id) -> Id {
        match (self.known(a), self.known(b)) {
            (_, Some(b)) => self.equals(a, b),
            (Some(a), _) => self.equals(b, a),
            _ => {
                let difference = self.subtract(a.min(b), a.max(b));
                self.equals(difference, 0)
            }
        }
    }

    pub fn less(&mut self, a: Id, b: Id) -> Id {
        match (self.known(a), self.known(b)) {
            (_, Some(b)) => self.outside(a, Interval::new(b, i64::MAX)),
            (Some(a), _) => self.outside(b, Interval::new(i64::MIN, a)),
            _ if self.interval_of_sum(&[(a, 1), (b, -1)], 0).is_none() => self.binary(Binary::Less, a, b),
            _ => {
                let difference = self.subtract(a, b);
                self.within(difference, Interval::new(i64::MIN, -1))
            }
        }
    }

    /// Whether `index` is one of `0..<len`.
    pub fn is_index(&mut self, index: Id, len: Id) -> Id {
        let (is_natural, is_below) = (self.within(index, Interval::NATURAL), self.less(index, len));
        self.and(is_natural, is_below)
    }

    /// `index` if it is one of `0..<len`, and else 0, so that it is safe under any guard.
    pub fn clamp(&mut self, index: Id, len: usize) -> Id {
        let valid = Interval::new(0, len as i64 - 1);
        let is_valid = self.within(index, valid);
        let clamped = self.select(is_valid, index, Id::ZERO);
        self.narrow(clamped, valid)
    }

    pub fn not(&mut self, condition: Id) -> Id {
        match (self.known(condition), self.op(condition).clone()) {
            (Some(truth), _) => self.constant(truth ^ 1),
            (_, Op::Binary(Binary::Xor, inner, Id::ONE)) if self.is_bool(inner) => inner,
            (_, Op::Within(id, Interval { low: i64::MIN, high })) => {
                self.within(id, Interval::new(high + 1, i64::MAX))
            }
            (_, Op::Within(id, Interval { low, high: i64::MAX })) => {
                self.within(id, Interval::new(i64::MIN, low - 1))
            }
            (_, Op::Within(id, interval)) => self.node(Op::Outside(id, interval), Interval::BOOL),
            (_, Op::Outside(id, interval)) => self.within(id, interval),
            _ => self.plain(Binary::Xor, condition, Id::ONE),
        }
    }

    pub fn and(&mut self, a: Id, b: Id) -> Id {
        for (given, other) in [(a, b), (b, a)] {
            if let Some(follows) = self.decide(&self.facts(&[given]), other) {
                return if follows { given } else { Id::FALSE };
            }
        }
        match (self.op(a), self.op(b)) {
            (&Op::Within(one, first), &Op::Within(other, second)) if one == other => {
                first.meet(second).map_or(Id::FALSE, |both| self.within(one, both))
            }
            _ => self.plain(Binary::And, a, b),
        }
    }

    pub fn or(&mut self, a: Id, b: Id) -> Id {
        for (given, other) in [(a, b), (b, a)] {
            if let Some(truth) = self.known(given) {
                return if truth == 0 { other } else { Id::TRUE };
            }
        }
        if a == b { a } else { self.plain(Binary::Or, a, b) }
    }

    pub fn all(&mut self, conditions: impl IntoIterator<Item = Id>) -> Id {
        conditions.into_iter().fold(Id::TRUE, |all, condition| self.and(all, condition))
    }

    pub fn select(&mut self, condition: Id, a: Id, b: Id) -> Id {
        if let Some(truth) = self.known(condition) {
            return if truth == 0 { b } else { a };
        }
        let opposite = self.not(condition);
        let (then, otherwise) = (self.facts(&[condition]), self.facts(&[opposite]));
        let (a, b) = (self.resolve(&then, a), self.resolve(&otherwise, b));
        match (a, b) {
            _ if a == b => a,
            (_, Id::FALSE) if self.is_bool(a) => self.and(condition, a),
            (Id::FALSE, _) if self.is_bool(b) => self.and(opposite, b),
            (Id::TRUE, _) if self.is_bool(b) => self.or(condition, b),
            (_, Id::TRUE) if self.is_bool(a) => self.or(opposite, a),
            _ => {
                let interval = self.interval_given(&then, a).hull(self.interval_given(&otherwise, b));
                let is_turned = matches!(self.op(condition), Op::Binary(Binary::Xor, _, Id::ONE));
                self.node(
                    if is_turned { Op::Select(opposite, b, a) } else { Op::Select(condition, a, b) },
                    interval,
                )
            }
        }
    }

    /// The parts of a conjunction.
    pub fn conjuncts(&self, id: Id) -> Option<[Id; 2]> {
        match *self.op(id) {
            Op::Binary(Binary::And, a, b) if self.is_bool(a) && self.is_bool(b) => Some([a, b]),
            _ => None,
        }
    }

    /// Some of what holds where these guards do.
    pub fn facts(&self, guards: &[Id]) -> Facts {
        let (mut facts, mut next) = (Facts::from_slice(guards), 0);
        while next < facts.len() && facts.len() + 2 <= RECALL {
            facts.extend(self.conjuncts(facts[next]).into_iter().flatten());
            next += 1;
        }
        facts
    }

    /// Whether a condition holds where the facts do, if that is easy to see.
    pub fn decide(&self, facts: &[Id], condition: Id) -> Option<bool> {
        self.decide_within(facts, condition, 3)
    }

    fn decide_within(&self, facts: &[Id], condition: Id, depth: u32) -> Option<bool> {
        let is_fact = |op: Op| facts.iter().any(|&fact| *self.op(fact) == op);
        let inner = |id| self.decide_within(facts, id, depth.checked_sub(1)?);
        let lies_in = |id, wanted: Interval| {
            let interval = self.interval_given(facts, id);
            let is_apart = wanted.meet(interval).is_none() || is_fact(Op::Outside(id, wanted));
            (is_apart || wanted.covers(interval)).then_some(!is_apart)
        };
        match *self.op(condition) {
            _ if self.known(condition).is_some() => Some(self.known(condition) == Some(1)),
            _ if facts.contains(&condition) => Some(true),
            _ if is_fact(Op::Binary(Binary::Xor, condition, Id::ONE)) => Some(false),
            Op::Within(id, wanted) => lies_in(id, wanted),
            Op::Outside(id, unwanted) => lies_in(id, unwanted).map(|truth| !truth),
            Op::Binary(Binary::Xor, a, Id::ONE) if self.is_bool(a) => inner(a).map(|truth| !truth),
            Op::Binary(op @ (Binary::And | Binary::Or), a, b) if self.is_bool(a) && self.is_bool(b) => {
                let (decisive, parts) = (Some(op == Binary::Or), [inner(a), inner(b)]);
                if parts.contains(&decisive) { decisive } else { parts[0].and(parts[1]) }
            }
            _ => None,
        }
    }

    /// The interval of a node where the facts hold. It belongs to that branch, not to the node.
    pub fn interval_given(&self, facts: &[Id], id: Id) -> Interval {
        let narrow = |interval: Interval, other: Option<Interval>| {
            other.and_then(|other| interval.meet(other)).unwrap_or(interval)
        };
        let told = |id| {
            facts.iter().fold(self.interval(id), |interval, &fact| match *self.op(fact) {
                Op::Within(subject, bounds) if subject == id => narrow(interval, Some(bounds)),
                _ => interval,
            })
        };
        match self.exact_sum(id) {
            Some((&[(inner, factor)], constant)) => {
                let ends = told(inner).ends().map(|end| end * i128::from(factor) + i128::from(constant));
                narrow(told(id), Interval::around(ends))
            }
            _ => told(id),
        }
    }

    /// A node without the choices that the facts settle.
    pub fn resolve(&self, facts: &[Id], mut id: Id) -> Id {
        while let Op::Select(condition, a, b) = *self.op(id)
            && let Some(truth) = self.decide(facts, condition)
        {
            id = if truth { a } else { b };
        }
        id
    }
}
