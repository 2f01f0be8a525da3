//! The conditions of `--where`: on the states that `states` lists, and on the solutions of the levels that `generate` finds.

use std::cmp::Ordering;

use super::rules::{Body, Facts};
use super::scope::Uses;
use super::{Checked, Loader};
use crate::base::value::Ty;
use crate::lang::syntax::Fragment;
use crate::lang::syntax::tree::{Binary, Comparison, Expr, Kind};

/// In the condition of `states --where`, the name of the fewest moves from a start to the state.
pub const DEPTH: &str = "depth";

/// A condition on a state and its depth. The depth is given to it as [`Fact::Length`](super::rules::Fact::Length).
#[derive(Debug)]
pub struct DepthFilter {
    pub condition: Body,
    /// No deeper state meets the condition, so a search can stop here.
    pub max_depth: Option<usize>,
}

impl Loader<'_> {
    /// Checks the condition of `states --where`, and stores it in the rules.
    pub(super) fn state_filter(&mut self, text: Fragment) -> Checked<()> {
        let written = text.expression()?;
        self.checker.knows_depth = true;
        let (condition, facts) = self.checker.body_with_facts(Uses::state(), &written, &Ty::Bool)?;
        self.checker.knows_depth = false;
        let rules = &mut self.checker.rules;
        if facts == Facts::default() {
            rules.filter = Some(condition);
        } else {
            let max_depth = greatest_depth(&written).map(|depth| usize::try_from(depth).unwrap_or(0));
            rules.depth_filter = Some(DepthFilter { condition, max_depth });
        }
        Ok(())
    }

    /// Checks the condition of `generate --where`, which sees what the file's `score` sees, and stores it in the rules.
    pub(super) fn solution_filter(&mut self, text: Fragment) -> Checked<()> {
        let (written, allowed) = (text.expression()?, Uses { facts: Facts::OF_SOLUTION, ..Uses::state() });
        self.checker.rules.solution_filter =
            Some(self.checker.body_with_facts(allowed, &written, &Ty::Bool)?);
        Ok(())
    }
}

/// The greatest depth that a condition allows, if it says so by comparing [`DEPTH`] with a number.
fn greatest_depth(condition: &Expr) -> Option<i64> {
    match &condition.kind {
        Kind::Group(inner) => greatest_depth(inner),
        Kind::Binary(Binary::And, left, right) => {
            greatest_depth(left).into_iter().chain(greatest_depth(right)).min()
        }
        Kind::Binary(Binary::Or, left, right) => Some(greatest_depth(left)?.max(greatest_depth(right)?)),
        Kind::Compare(first, rest) => {
            let lefts = std::iter::once(&**first).chain(rest.iter().map(|(_, operand)| operand));
            lefts.zip(rest).filter_map(|(left, (comparison, right))| bound_of(left, *comparison, right)).min()
        }
        _ => None,
    }
}

fn bound_of(left: &Expr, comparison: Comparison, right: &Expr) -> Option<i64> {
    let Comparison::Order(relation) = comparison else { return None };
    let (number, holds): (i64, &dyn Fn(Ordering) -> bool) = match (&left.kind, &right.kind) {
        (Kind::Name(name), &Kind::Int(number)) if name == DEPTH => (number, &|order| relation.holds(order)),
        (&Kind::Int(number), Kind::Name(name)) if name == DEPTH => {
            (number, &|order| relation.holds(order.reverse()))
        }
        _ => return None,
    };
    (!holds(Ordering::Greater)).then(|| number - i64::from(!holds(Ordering::Equal)))
}
