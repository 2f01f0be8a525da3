//! Arrays that use no state are tables: built once, and looked into by key rather than scanned.
//!
//! A constant is computed when it is first needed, so its errors arise where they would have. The only errors that
//! are lost are those of a condition on the items that a loop passes over.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::expression::int;
use super::needs::Needs;
use super::rules::{Body, Builtin, Clause, Constant, Expr, Kind, Matching, Memo, Pattern};
use super::scope::Checker;
use crate::base::value::{Relation, Value};

/// An array of no more items than this, written out, is as quick to build as to fetch.
const FEW: usize = 8;
/// The most terms in a key. It is copied, so keys inside keys would otherwise double at each level.
const LONGEST_KEY: usize = 1 << 10;

impl Checker {
    /// Makes a constant of an array that would be built the same each time, as if it had been named in `[define]`.
    pub fn hoist(&mut self, array: &mut Expr) {
        let is_cheap = match &array.kind {
            Kind::Literal(_) | Kind::Input(_) | Kind::Constant(_) | Kind::Index(..) => true,
            Kind::Array(items) => items.len() <= FEW,
            _ => false,
        };
        if !is_cheap && self.needs(array).is_constant() {
            let kind = std::mem::replace(&mut array.kind, int(0));
            array.kind = Kind::Constant(self.add_constant(Expr { kind, span: array.span }));
        }
    }

    fn add_constant(&mut self, expr: Expr) -> usize {
        let shared = (!self.needs(&expr).input).then(Memo::default);
        self.rules.constants.push(Constant { body: Body { expr, locals: self.frame.locals }, shared });
        self.rules.constants.len() - 1
    }

    /// Where a loop over a table is followed by a condition that equates parts of the item with something that is known
    /// before the loop, lets it pass over the other items.
    pub fn narrow_loop(&mut self, pattern: &Pattern, array: &mut Expr, condition: &Expr) {
        let mut slots = BTreeSet::new();
        pattern.add_slots(&mut slots);
        let is_part = |expr: &Expr| {
            let Needs { locals, state, patience, terms, .. } = self.needs(expr);
            // A number of a range is a key only if it picks an item of some table.
            let is_worthwhile = !matches!(array.kind, Kind::Range(_)) || matches!(expr.kind, Kind::Index(..));
            let is_plain = !state && !patience && terms <= LONGEST_KEY;
            is_worthwhile && is_plain && !locals.is_empty() && locals.is_subset(&slots)
        };
        let is_known_before = |expr: &Expr| {
            let Needs { locals, patience, terms, .. } = self.needs(expr);
            !patience && terms <= LONGEST_KEY && locals.last() < slots.first()
        };
        let both_ways = equations(condition).into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
        let (parts, wanted): (Vec<_>, Vec<_>) =
            both_ways.filter(|(part, key)| is_part(part) && is_known_before(key)).unzip();
        if parts.is_empty() || !self.needs(array).is_constant() {
            return;
        }
        let span = array.span;
        let together = |exprs: Vec<&Expr>| match exprs.into_iter().cloned().exactly_one() {
            Ok(only) => only,
            Err(several) => Expr { kind: Kind::Array(several.collect()), span },
        };
        if !matches!(array.kind, Kind::Range(_)) {
            self.hoist(array);
        }
        let each = vec![Clause::For(pattern.clone(), array.clone())];
        let keys = Expr { kind: Kind::Comprehension(together(parts).into(), each), span };
        let groups = Expr { kind: Kind::Builtin(Builtin::Group, vec![array.clone(), keys.clone()]), span };
        let (keys, groups) = (self.add_constant(keys), self.add_constant(groups));
        array.kind =
            Kind::Matching(Matching { array: array.clone(), keys, groups, key: together(wanted) }.into());
    }
}

/// The two sides of each `==` that a condition cannot hold without.
fn equations(condition: &Expr) -> Vec<(&Expr, &Expr)> {
    let (mut found, mut pending) = (Vec::new(), vec![condition]);
    while let Some(condition) = pending.pop() {
        match &condition.kind {
            Kind::Compare(Relation::Eq, a, b) => found.push((&**a, &**b)),
            Kind::If(first, second, otherwise) if matches!(otherwise.kind, Kind::Literal(Value::Int(0))) => {
                pending.extend([&**second, first]);
            }
            _ => {}
        }
    }
    found
}
