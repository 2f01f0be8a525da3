//! Whether all moves cost the same, in which case the cheapest solution is the shortest.

use itertools::Itertools;

use super::Instance;
use crate::typing::rules::{Body, Expr, Kind, Move, Selector};

impl Instance<'_> {
    /// What every move costs, if that can be seen to be one number above 0 in this case.
    pub fn unit_cost(&self) -> Option<i64> {
        let cost_of = |rule: &Move| match &rule.cost {
            None => Some(1),
            // A cost that fails is no error until a move is made.
            Some(expr) if is_fixed(expr) => {
                self.machine().run(&Body { expr: expr.clone(), locals: 0 }).ok().map(|cost| cost.int())
            }
            Some(_) => None,
        };
        match self.case.rules.moves.iter().map(cost_of).all_equal_value() {
            Ok(cost) => cost.filter(|&cost| cost > 0),
            Err(two_costs) => two_costs.is_none().then_some(1),
        }
    }
}

/// Whether an expression plainly uses no state and no local.
fn is_fixed(expr: &Expr) -> bool {
    match &expr.kind {
        Kind::Literal(_) | Kind::Input(_) | Kind::Constant(_) => true,
        Kind::Not(operand) | Kind::Reduce(_, operand) => is_fixed(operand),
        Kind::Arithmetic(_, left, right) | Kind::Compare(_, left, right) => is_fixed(left) && is_fixed(right),
        Kind::If(condition, then, otherwise) => is_fixed(condition) && is_fixed(then) && is_fixed(otherwise),
        Kind::Array(items) | Kind::Builtin(_, items) => items.iter().all(is_fixed),
        Kind::Index(array, selectors) => {
            let is_fixed_step = |(Selector::Index(at) | Selector::Position(at, _)): &Selector| is_fixed(at);
            is_fixed(array) && selectors.iter().all(is_fixed_step)
        }
        _ => false,
    }
}
