//! Arithmetic, comparisons and choices on terms, each in a normal form.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::terms::{Bounds, Node, Op, Term, Terms};
use crate::base::value::{Relation, Value};
use crate::ir::{Binary, Interval};
use crate::lang::eval::integer;
use crate::lang::typing::rules::Arithmetic;

impl Terms<'_> {
    pub fn arithmetic(&mut self, op: Arithmetic, a: Term, b: Term) -> Term {
        let binary = match op {
            Arithmetic::Add => return self.checked_sum(&[a, b]),
            Arithmetic::Sub => {
                let negated = self.negate(b);
                return self.checked_sum(&[a, negated]);
            }
            Arithmetic::Mul => Binary::Mul,
            Arithmetic::Div => Binary::Div,
            Arithmetic::Rem => Binary::Mod,
            Arithmetic::Pow => Binary::Pow,
            Arithmetic::Shl => Binary::Shl,
            Arithmetic::Shr => Binary::Shr,
            Arithmetic::BitAnd => Binary::And,
            Arithmetic::BitOr => Binary::Or,
            Arithmetic::Xor => Binary::Xor,
        };
        let compute =
            |_: &mut Self, n: &[Value]| integer::arithmetic(op, n[0].int(), n[1].int()).map(Value::Int);
        self.tabulate(&[a, b], compute).unwrap_or_else(|| self.binary(binary, a, b))
    }

    fn binary(&mut self, op: Binary, a: Term, b: Term) -> Term {
        let (interval, right) = (op.interval(self.interval(a), self.interval(b)), self.interval(b));
        let operands = match op.commutes() {
            true => self.flattened(Op::Binary(op), &[a, b]).into_iter().sorted().collect(),
            false => vec![a, b],
        };
        let is_safe = match op {
            Binary::And | Binary::Or | Binary::Xor => true,
            Binary::Div | Binary::Mod => right.low > 0,
            Binary::Shr => Interval::new(0, 63).covers(right),
            Binary::Pow => right.low >= 0 && interval != Interval::ALL,
            _ => interval != Interval::ALL,
        };
        if !is_safe {
            let attempt = self.apply(Op::Binary(op), operands.clone(), Bounds::unknown());
            return self.may_fail(attempt);
        }
        self.apply(Op::Binary(op), operands, Bounds::int(interval))
    }

    /// The terms, with its own operands in place of each that applies `op`.
    fn flattened(&self, op: Op, terms: &[Term]) -> Vec<Term> {
        terms
            .iter()
            .flat_map(|term| self.operands_of(op, *term).unwrap_or(std::slice::from_ref(term)))
            .copied()
            .collect()
    }

    /// A sum that is added up in this order, and so may overflow on the way.
    pub fn checked_sum(&mut self, terms: &[Term]) -> Term {
        let with_zero = terms.iter().map(|&term| (self.interval(term).hull(Interval::point(0)), 1));
        if Interval::of_sum(with_zero, 0).is_none() {
            // The order of two terms cannot matter.
            let order =
                if terms.len() == 2 { terms.iter().copied().sorted().collect() } else { terms.to_vec() };
            let order = self.array(order);
            self.may_fail(order);
        }
        self.sum(terms)
    }

    /// The terms of a sum, with one table for each small integer that they depend on, and its constant. Each table
    /// begins with 0, so that sums which differ by a constant have the same terms.
    fn summands(&mut self, terms: &[Term]) -> (Vec<Term>, i64) {
        let (mut summands, mut constant) = (Vec::new(), 0_i64);
        let mut tables = BTreeMap::<Term, Vec<i64>>::new();
        for term in self.flattened(Op::Sum, terms) {
            if let Some(n) = self.known_int(term) {
                constant = constant.wrapping_add(n);
            } else if let Some((argument, results)) = self.as_table(term) {
                constant = constant.wrapping_add(results[0]);
                let totals = tables.entry(argument).or_insert_with(|| vec![0; results.len()]);
                for (total, result) in totals.iter_mut().zip(&results) {
                    *total = total.wrapping_add(result.wrapping_sub(results[0]));
                }
            } else {
                summands.push(term);
            }
        }
        summands.extend(tables.into_iter().map(|(argument, totals)| self.table(argument, totals)));
        (summands.into_iter().filter(|&term| term != Term::ZERO).sorted().collect(), constant)
    }

    pub fn sum(&mut self, terms: &[Term]) -> Term {
        let (mut summands, constant) = self.summands(terms);
        match summands[..] {
            [] => return self.int(constant),
            [only] if constant == 0 => return only,
            [only] if let Some((argument, results)) = self.as_table(only) => {
                return self.table(argument, results.iter().map(|n| n.wrapping_add(constant)).collect());
            }
            _ => {}
        }
        let interval = Interval::of_sum(summands.iter().map(|&term| (self.interval(term), 1)), constant);
        summands.push(self.int(constant));
        self.apply(Op::Sum, summands, Bounds::int(interval.unwrap_or(Interval::ALL)))
    }

    pub fn negate(&mut self, term: Term) -> Term {
        match self.node(term).clone() {
            Node::Apply(Op::Negate, operands) => operands[0],
            Node::Apply(Op::Sum, summands) => {
                let negated = summands.into_iter().map(|summand| self.negate(summand)).collect_vec();
                self.sum(&negated)
            }
            _ => self.tabulate(&[term], |_, n| Some(Value::Int(n[0].int().wrapping_neg()))).unwrap_or_else(
                || {
                    let interval = Interval::of_sum([(self.interval(term), -1)], 0).unwrap_or(Interval::ALL);
                    self.apply(Op::Negate, vec![term], Bounds::int(interval))
                },
            ),
        }
    }

    pub fn not(&mut self, condition: Term) -> Term {
        self.equal(condition, Term::FALSE)
    }

    pub fn all(&mut self, conditions: &[Term]) -> Term {
        self.connect(Op::All, conditions)
    }

    pub fn any(&mut self, conditions: &[Term]) -> Term {
        self.connect(Op::Any, conditions)
    }

    /// `op` is [`Op::All`] or [`Op::Any`]. Conditions on one small integer are merged into one table.
    fn connect(&mut self, op: Op, conditions: &[Term]) -> Term {
        let (neutral, decisive) =
            if op == Op::All { (Term::TRUE, Term::FALSE) } else { (Term::FALSE, Term::TRUE) };
        let merge = if op == Op::All { i64::min } else { i64::max };
        let (mut operands, mut tables) = (Vec::new(), BTreeMap::<Term, Vec<i64>>::new());
        for condition in self.flattened(op, conditions) {
            let Some((argument, results)) = self.as_table(condition) else {
                operands.push(condition);
                continue;
            };
            let merged = tables.entry(argument).or_insert_with(|| results.clone());
            merged.iter_mut().zip(results).for_each(|(merged, result)| *merged = merge(*merged, result));
        }
        operands.extend(tables.into_iter().map(|(argument, results)| self.table(argument, results)));
        let operands = operands.into_iter().filter(|&term| term != neutral).sorted().dedup().collect_vec();
        match operands[..] {
            _ if operands.contains(&decisive) => decisive,
            [] => neutral,
            [only] => only,
            _ => self.apply(op, operands, Bounds::int(Interval::BOOL)),
        }
    }

    pub fn compare(&mut self, relation: Relation, a: Term, b: Term) -> Term {
        let opposite = match relation {
            Relation::Eq => return self.equal(a, b),
            Relation::Lt => return self.less(a, b),
            Relation::Gt => return self.less(b, a),
            Relation::Ne => self.equal(a, b),
            Relation::Ge => self.less(a, b),
            Relation::Le => self.less(b, a),
        };
        self.not(opposite)
    }

    pub fn equal(&mut self, a: Term, b: Term) -> Term {
        if a == b {
            return Term::TRUE;
        }
        if let Some(result) = self.tabulate(&[a, b], |_, both| Some(Value::Int((both[0] == both[1]).into())))
        {
            return result;
        }
        // One and the same relabelling of two numbers leaves them as equal or unequal as they were.
        if let (&Node::Table(x, ref ours), &Node::Table(y, ref theirs)) = (self.node(a), self.node(b))
            && (ours, self.interval(x)) == (theirs, self.interval(y))
            && ours.iter().all_unique()
        {
            return self.equal(x, y);
        }
        if let (Some(ours), Some(theirs)) = (self.items(a), self.items(b)) {
            if ours.len() != theirs.len() {
                return Term::FALSE;
            }
            let pairs = ours.into_iter().zip(theirs).map(|(a, b)| self.equal(a, b)).collect_vec();
            return self.all(&pairs);
        }
        self.apply(Op::Equal, vec![a.min(b), a.max(b)], Bounds::int(Interval::BOOL))
    }

    pub fn less(&mut self, a: Term, b: Term) -> Term {
        self.tabulate(&[a, b], |_, both| Some(Value::Int((both[0] < both[1]).into()))).unwrap_or_else(|| {
            let are_ints = self.bounds(a).lengths.is_empty() && self.bounds(b).lengths.is_empty();
            let interval = if are_ints {
                Binary::Less.interval(self.interval(a), self.interval(b))
            } else {
                Interval::BOOL
            };
            self.apply(Op::Less, vec![a, b], Bounds::int(interval))
        })
    }

    /// `then if condition else otherwise`
    pub fn select(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        if condition == Term::FALSE {
            return otherwise;
        }
        if condition == Term::TRUE || then == otherwise {
            return then;
        }
        if let Some(result) = self.select_bool(condition, then, otherwise) {
            return result;
        }
        if let Node::Table(positive, results) = self.node(condition)
            && results[..] == [1, 0]
            && self.interval(*positive) == Interval::BOOL
        {
            return self.select(*positive, otherwise, then);
        }
        if let (Some(ours), Some(theirs)) = (self.written_items(then), self.written_items(otherwise))
            && ours.len() == theirs.len()
        {
            let items = ours.into_iter().zip(theirs).map(|(a, b)| self.select(condition, a, b)).collect();
            return self.array(items);
        }
        if !self.keeps_choices
            && let Some(result) = self
                .select_table(condition, then, otherwise)
                .or_else(|| self.select_summands(condition, then, otherwise))
        {
            return result;
        }
        let bounds = self.bounds(then).hull(self.bounds(otherwise));
        self.apply(Op::If, vec![condition, then, otherwise], bounds)
    }

    /// The choice as a table, if all three operands depend on one small integer alone.
    pub fn select_table(&mut self, condition: Term, then: Term, otherwise: Term) -> Option<Term> {
        let choose = |_: &mut Self, all: &[Value]| Some(all[if all[0].int() != 0 { 1 } else { 2 }].clone());
        self.tabulate(&[condition, then, otherwise], choose)
    }

    /// The choice as an `and` or an `or`, if it is one.
    fn select_bool(&mut self, condition: Term, then: Term, otherwise: Term) -> Option<Term> {
        let is_bool =
            |term| self.bounds(term).lengths.is_empty() && Interval::BOOL.covers(self.interval(term));
        if !is_bool(then) || !is_bool(otherwise) {
            return None;
        }
        let opposite = self.not(condition);
        match (then, otherwise) {
            (_, Term::FALSE) => Some(self.all(&[condition, then])),
            (Term::TRUE, _) => Some(self.any(&[condition, otherwise])),
            (Term::FALSE, _) => Some(self.all(&[opposite, otherwise])),
            (_, Term::TRUE) => Some(self.any(&[opposite, then])),
            _ => None,
        }
    }

    /// Moves the summands that both sides share out of the choice. A total that a loop adds to under an `if` is then
    /// one sum, whatever the order of the turns.
    fn select_summands(&mut self, condition: Term, then: Term, otherwise: Term) -> Option<Term> {
        let ((ours, our_constant), (mut theirs, their_constant)) =
            (self.summands(&[then]), self.summands(&[otherwise]));
        let (mut shared, mut ours): (Vec<_>, Vec<_>) = ours.into_iter().partition(|term| {
            theirs.iter().position(|other| other == term).map(|place| theirs.remove(place)).is_some()
        });
        if shared.is_empty() {
            return None;
        }
        ours.push(self.int(our_constant.wrapping_sub(their_constant)));
        let (ours, theirs) = (self.sum(&ours), self.sum(&theirs));
        shared.extend([self.select(condition, ours, theirs), self.int(their_constant)]);
        Some(self.sum(&shared))
    }
}
