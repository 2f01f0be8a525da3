//! A strategy: the value and the first best move of many positions, kept so that play needs no further search.

use indexmap::IndexSet;

use super::side_limits::{SideLimits, catch_limit};
use crate::base::limits::{Run, Stop};
use crate::lang::instance::Instance;
use crate::lang::typing::rules::Contest;
use crate::solve::{Solver, Value, Valuer};

/// What perfect play makes of one position.
#[derive(Clone)]
pub struct Advice {
    pub value: Value,
    /// The place of the first best move among the choices. `None` if there is no move, or the goal is impossible.
    pub best: Option<usize>,
    /// Under "min-worst", the place of each move's worst outcome. Otherwise it is empty.
    pub worst: Vec<usize>,
}

/// The strategy for a whole case, or the reason that there is none.
pub enum WholeStrategy {
    Known(Vec<(Vec<u64>, Advice)>),
    TooLarge,
    Stopped(Stop),
}

impl WholeStrategy {
    pub fn positions(&self) -> usize {
        if let Self::Known(positions) = self { positions.len() } else { 0 }
    }
}

impl Valuer<'_> {
    pub(super) fn advice(&mut self, state: &[u64]) -> Run<Advice> {
        self.space.limits().poll()?;
        let choices = self.space.choices(state)?;
        let (value, best) = (self.of_position(state)?, self.best_move(state, &choices)?);
        let mut worst = Vec::new();
        if self.space.case.rules.valued.as_ref().is_some_and(|valued| valued.contest == Contest::MinWorst) {
            for choice in &choices {
                let outcome = self.worst_outcome(choice)?;
                worst.push(choice.outcomes.element_offset(outcome).unwrap_or(0));
            }
        }
        Ok(Advice { value, best, worst })
    }
}

/// The positions that play can reach from the start, in breadth-first order, until there are more than `most`.
pub(super) fn nearest_positions(instance: &Instance, most: usize) -> Run<IndexSet<Vec<u64>>> {
    let (mut positions, mut expanded) = (IndexSet::from([instance.start(0).to_vec()]), 0);
    while let Some(state) = positions.get_index(expanded).filter(|_| positions.len() <= most) {
        instance.limits().poll()?;
        let steps = instance.steps_from(state)?;
        positions.extend(steps.into_iter().map(|step| step.state));
        expanded += 1;
    }
    Ok(positions)
}

impl Solver<'_> {
    /// The advice for every position, if there are at most `most`. Symmetric positions are listed one by one.
    pub fn whole_strategy(&self, most: usize, limits: SideLimits) -> Run<WholeStrategy> {
        let found = self.with_side_limits(limits, |solver| {
            let positions = nearest_positions(solver, most)?;
            if positions.len() > most {
                return Ok(WholeStrategy::TooLarge);
            }
            solver.with_valuer(|valuer| {
                valuer.wants_exact = false;
                valuer.value_all()?;
                let advised =
                    positions.into_iter().map(|state| valuer.advice(&state).map(|advice| (state, advice)));
                advised.collect::<Run<_>>().map(WholeStrategy::Known)
            })
        });
        Ok(catch_limit(found)?.unwrap_or_else(WholeStrategy::Stopped))
    }
}
