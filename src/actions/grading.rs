//! Proves that every solution has the same length, because each move changes some measure of the state by the same
//! amount.

use std::ops::Range;

use itertools::Itertools;

use super::cells::cells_in;
use super::{Action, Actions, Codes, Cube, Effect, Goal};
use crate::lang::instance::Instance;

/// A sum over some cells: of their codes, or else the number of them that have one code.
#[derive(Clone)]
pub struct Measure {
    cells: Range<usize>,
    counted: Option<u8>,
}

impl Measure {
    /// Each measure of one variable that takes a single step along every one of these moves, which are pairs of states.
    pub fn suggested_by(instance: &Instance, moves: &[(Vec<u8>, Vec<u8>)]) -> Vec<Self> {
        let (mut measures, mut end) = (Vec::new(), 0);
        for field in &instance.layout.fields {
            let cells = end..end + cells_in(field);
            let changed = moves.iter().take(1).flat_map(|(before, after)| {
                cells
                    .clone()
                    .filter(|&cell| before[cell] != after[cell])
                    .flat_map(|cell| [Some(before[cell]), Some(after[cell])])
            });
            measures
                .extend(changed.chain([None]).unique().map(|counted| Self { cells: cells.clone(), counted }));
            end = cells.end;
        }
        let steps = |measure: &Self| {
            moves.iter().map(|(before, after)| measure.of(after) - measure.of(before)).all_equal_value()
        };
        measures.retain(|measure| steps(measure).is_ok_and(|step| step != 0));
        measures
    }

    fn weight(&self, cell: usize, code: u8) -> i64 {
        let weight = self.counted.map_or(code.into(), |counted| i64::from(code == counted));
        if self.cells.contains(&cell) { weight } else { 0 }
    }

    fn of(&self, state: &[u8]) -> i64 {
        state.iter().enumerate().map(|(cell, &code)| self.weight(cell, code)).sum()
    }

    /// The measure of the states in a cube, if it is the same for all.
    fn throughout(&self, cube: &Cube) -> Option<i64> {
        self.cells.clone().map(|cell| constant(cube[cell], |code| self.weight(cell, code))).sum()
    }

    /// What an action adds to the measure, if that is always the same.
    fn step(&self, action: &Action) -> Option<i64> {
        let mut step = 0;
        let mut involved = Vec::new();
        for (cell, effect) in &action.effects {
            involved.push(*cell);
            match effect {
                Effect::Set(code) => step += self.weight(*cell, *code),
                Effect::Map { source, .. } => involved.push(*source),
            }
        }
        // Each old code adds the weights of the cells that are computed from it, and takes away its own if it is
        // replaced.
        let change = |old: usize, code: u8| {
            let gained = action.effects.iter().map(|(cell, effect)| match effect {
                Effect::Map { source, table } if *source == old => {
                    self.weight(*cell, table[usize::from(code)])
                }
                _ => 0,
            });
            gained.sum::<i64>() - action.effect_on(old).map_or(0, |_| self.weight(old, code))
        };
        let changes =
            involved.into_iter().unique().map(|old| constant(action.guard[old], |code| change(old, code)));
        Some(step + changes.sum::<Option<i64>>()?)
    }

    /// The number of moves in every solution, if this measure shows that there is only one such number.
    pub fn solution_length(&self, actions: &Actions, goal: &Goal, starts: &[Vec<u8>]) -> Option<i64> {
        let step = actions
            .actions
            .iter()
            .map(|action| self.step(action))
            .all_equal_value()
            .ok()?
            .filter(|&step| step != 0)?;
        let end = goal.cubes.iter().map(|cube| self.throughout(cube)).all_equal_value().ok()??;
        let start = starts.iter().map(|start| self.of(start)).all_equal_value().ok()?;
        Some((end - start) / step).filter(|&length| length >= 0)
    }
}

/// The value of a function, if it has only one on these codes.
fn constant(codes: Codes, function: impl Fn(u8) -> i64) -> Option<i64> {
    codes.iter().map(function).all_equal_value().ok()
}
