//! Turns a permutation that says where each piece is into one that says what is at each position.
//!
//! A sliding puzzle may be written either way. In the first, a slide has a case for each tile, and nothing shows that
//! the tiles take each other's places. In the second it is one swap, from which far better tables are derived.

use std::ops::Range;

use itertools::Itertools;

use super::{Action, Actions, Codes, Cube, Effect};

impl Actions {
    /// These moves with one permutation inverted, if every move then rearranges its cells, and there are no more
    /// actions. The result's cubes and states are all in the inverted form.
    pub fn inverted(&self) -> Option<Self> {
        let is_permutation = |cells: &&Range<usize>| {
            let all: Codes = (0..cells.len()).map(|code| code as u8).collect();
            cells.len() <= 256 && self.bounds[(*cells).clone()].iter().all(|codes| *codes == all)
        };
        self.distinct.iter().filter(is_permutation).find_map(|cells| {
            let mut actions: Vec<Action> = Vec::new();
            for action in &self.actions {
                let Some(guard) = narrowed(&action.guard, cells) else { continue };
                let action = invert(action, guard, cells)?;
                let mut of_same_move = actions.iter_mut().rev().take_while(|other| other.id == action.id);
                if !of_same_move.any(|other| absorbs(other, &action)) {
                    actions.push(action);
                }
            }
            Some(Self {
                actions,
                failures: self.failures.iter().map(|cube| transposed(cube, cells)).collect(),
                bounds: self.bounds.clone(),
                distinct: self.distinct.clone(),
                inverted: Some(cells.clone()),
                rules: self.rules.clone(),
            })
        })
    }
}

/// Inverts the permutation in some cells of a state.
pub fn invert_cells(state: &mut [u8], cells: &Range<usize>) {
    let values = state[cells.clone()].to_vec();
    for (index, value) in values.into_iter().enumerate() {
        state[cells.start + usize::from(value)] = index as u8;
    }
}

/// The cube of the inverses of a cube's permutations: cell `i` may have `j` wherever cell `j` could have `i`.
pub fn transposed(cube: &Cube, cells: &Range<usize>) -> Cube {
    let mut result = cube.clone();
    result[cells.clone()].fill(Codes::default());
    for (index, codes) in cube[cells.clone()].iter().enumerate() {
        codes.iter().for_each(|value| result[cells.start + usize::from(value)].insert(index as u8));
    }
    result
}

/// The codes that are the only one of some cell.
fn taken(codes: &[Codes]) -> Codes {
    codes.iter().filter_map(Codes::single).collect()
}

/// A cube without the codes that no permutation in it can have, because another cell must. `None` if nothing is left.
fn narrowed(cube: &Cube, cells: &Range<usize>) -> Option<Cube> {
    let narrow_and_transpose = |mut cube: Cube| {
        let taken = taken(&cube[cells.clone()]);
        cube[cells.clone()]
            .iter_mut()
            .filter(|codes| codes.len() > 1)
            .for_each(|codes| *codes = *codes - taken);
        transposed(&cube, cells)
    };
    let next = narrow_and_transpose(narrow_and_transpose(cube.clone()));
    match () {
        () if next.is_empty() || transposed(&next, cells).is_empty() => None,
        () if next == *cube => Some(next),
        () => narrowed(&next, cells),
    }
}

/// An action on the inverted permutation, if where a piece goes depends only on where it is.
fn invert(action: &Action, guard: Cube, cells: &Range<usize>) -> Option<Action> {
    let mut destinations = vec![None; cells.len()];
    for cell in cells.clone() {
        for position in guard[cell].iter() {
            let to = match action.effect_on(cell) {
                None => position,
                Some(Effect::Set(to)) => *to,
                Some(Effect::Map { source, table }) if *source == cell => table[usize::from(position)],
                Some(Effect::Map { source, table }) => table[usize::from(guard[*source].single()?)],
            };
            if *destinations[usize::from(position)].get_or_insert(to) != to {
                return None;
            }
        }
    }
    let mut effects = action.effects.iter().filter(|(cell, _)| !cells.contains(cell)).cloned().collect_vec();
    let reads_it = |effect: &Effect| matches!(effect, Effect::Map { source, .. } if cells.contains(source));
    if !destinations.iter().all_unique() || effects.iter().any(|(_, effect)| reads_it(effect)) {
        return None;
    }
    for (from, to) in destinations.into_iter().enumerate() {
        let (source, table) = (cells.start + from, (0..cells.len()).map(|code| code as u8).collect());
        let to = cells.start + usize::from(to?);
        effects.extend((to != source).then_some((to, Effect::Map { source, table })));
    }
    effects.sort_by_key(|(cell, _)| *cell);
    // A code that another cell must have may as well be allowed. Then the cases of one move differ in a single cell.
    let mut guard = transposed(&guard, cells);
    let taken = taken(&guard[cells.clone()]);
    guard[cells.clone()].iter_mut().filter(|codes| codes.len() > 1).for_each(|codes| *codes = *codes | taken);
    Some(Action { guard, effects, ..*action })
}

/// Widens an action to cover another case of its move, if the two differ only in one cell of their guards.
fn absorbs(action: &mut Action, other: &Action) -> bool {
    let differing = action.guard.iter().zip(other.guard.iter()).positions(|(ours, theirs)| ours != theirs);
    match differing.exactly_one().ok() {
        Some(cell) if (action.cost, &action.effects) == (other.cost, &other.effects) => {
            action.guard[cell] = action.guard[cell] | other.guard[cell];
            true
        }
        _ => false,
    }
}
