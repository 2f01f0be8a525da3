//! A case's [`Model`], which is tried for again and again, with more work each time.

use itertools::Itertools;

use crate::actions::{Actions, Goal, Obstacle, cells_of};
use crate::engine::{MAX_STEPS, Space};
use crate::limits::{During, Run, Task};
use crate::reach::{Binding, Misfit, Model, Place, Purpose};

/// The fewest steps that are worth spending on actions.
const LEAST_STEPS: u64 = 1 << 16;

pub struct Modelled {
    pub actions: Actions,
    pub model: Model,
    pub binding: Binding,
    pub starts: Vec<Vec<Place>>,
}

pub enum Modelling {
    Done(Box<Modelled>),
    /// The next try is to have at least so many steps.
    Postponed(u64),
    /// There are no actions, or they make no model.
    Hopeless(Option<Misfit>),
}

/// Tries for a model in about so many `steps`, unless they are fewer than are `due`. There must be a start.
pub fn try_for_model(space: &Space, purpose: Purpose, steps: u64, due: u64) -> Run<Modelling> {
    let most = MAX_STEPS as u64;
    let steps = steps.saturating_mul(space.settings.thresholds.eagerness).min(most);
    if steps < due.max(LEAST_STEPS) {
        return Ok(Modelling::Postponed(due));
    }
    let later = Modelling::Postponed((4 * steps).min(most));
    let actions = match Actions::derive(space, steps as usize).during(Task::Actions)? {
        Ok(actions) => actions,
        Err(Obstacle::Effort) if steps < most => return Ok(later),
        Err(_) => return Ok(Modelling::Hopeless(None)),
    };
    let needed = Model::steps_for(&actions).min(most);
    if steps < needed {
        return Ok(Modelling::Postponed(needed));
    }

    let starts = space.starts.chunks(space.width()).map(|start| cells_of(space, start)).collect_vec();
    let goal = |narrow: &dyn Fn(&mut _) -> bool| match space.case.rules.goal {
        Some(_) => actions.goal(space, steps as usize, narrow),
        None => Ok(Ok(Goal::default())),
    };
    Ok(match Model::new(&actions, &starts, &goal, purpose, space.limits()).during(Task::Actions)? {
        Ok((model, binding)) => {
            let starts =
                starts.iter().map(|start| binding.state(start).expect("a model has its starts")).collect();
            Modelling::Done(Modelled { actions, model, binding, starts }.into())
        }
        Err(Misfit::Goal(Obstacle::Effort)) if steps < most => later,
        Err(misfit) => Modelling::Hopeless(Some(misfit)),
    })
}
