//! Whether all moves cost the same, in which case the cheapest solution is the shortest.

use itertools::Itertools;

use super::Instance;
use crate::lang::typing::rules::{Body, Move};

impl Instance<'_> {
    /// What every move costs, if that can be seen to be one number above 0 in this case.
    pub fn unit_cost(&self) -> Option<i64> {
        let cost_of = |rule: &Move| match &rule.cost {
            None => Some(1),
            // A cost that fails is no error until a move is made.
            Some(expr) if rule.has_fixed_cost => self
                .machine()
                .run(&Body { expr: expr.clone(), locals: rule.locals })
                .ok()
                .map(|cost| cost.int()),
            Some(_) => None,
        };
        match self.case.rules.moves.iter().map(cost_of).all_equal_value() {
            Ok(cost) => cost.filter(|&cost| cost > 0),
            Err(two_costs) => two_costs.is_none().then_some(1),
        }
    }
}
