//! The goal as a state that can be shown, where the goal is one state.

use crate::actions::packed;
use crate::base::limits::{Run, unless_failed};
use crate::engine::Space;
use crate::search::Work;

/// The work that may go on putting a goal cell by cell, only to show it. It takes some milliseconds.
const SHOWING_WORK: Work = 1 << 19;

/// A state that looks as every goal does, if all goals look alike and that is quickly seen.
pub fn sole_goal(space: &Space) -> Run<Option<Vec<u64>>> {
    let candidate = match by_equations(space)? {
        Some(state) => Some(state),
        None => by_cells(space)?,
    };
    let Some(state) = candidate.filter(|state| space.check_state(state).is_ok()) else { return Ok(None) };
    Ok(unless_failed(space.is_goal(&state))?.filter(|&is_goal| is_goal).map(|_| state))
}

/// For a goal such as `a == 3 and b == target`, which must name every variable that a state is shown by.
fn by_equations(space: &Space) -> Run<Option<Vec<u64>>> {
    let rules = &space.case.rules;
    let is_shown = |variable: &usize| rules.draw.is_none() || rules.draw_reads.contains(variable);
    let is_fixed = |variable: usize| rules.goal_values.iter().any(|(fixed, _)| *fixed == variable);
    if !(0..rules.variables.len()).filter(is_shown).all(is_fixed) {
        return Ok(None);
    }
    let mut machine = space.machine_at(space.start(0));
    for (variable, value) in &rules.goal_values {
        match unless_failed(machine.run(value))? {
            Some(value) if space.case.domains[*variable].check(&value).is_ok() => {
                machine.state[*variable] = value
            }
            _ => return Ok(None),
        }
    }
    Ok(Some(space.layout.pack(&machine.state).to_vec()))
}

/// For a goal that leaves each cell one value, however it is written.
fn by_cells(space: &Space) -> Run<Option<Vec<u64>>> {
    let Ok(actions) = space.actions(SHOWING_WORK)? else { return Ok(None) };
    let Ok(goal) = actions.goal(space, SHOWING_WORK as usize, &|_| true)? else { return Ok(None) };
    let [cube] = &goal.cubes[..] else { return Ok(None) };
    let cells: Option<Vec<_>> = cube.iter().map(|codes| codes.single()).collect();
    Ok(cells.map(|cells| packed(space, &cells).to_vec()))
}
