//! The search for a case's [`Model`]. An attempt that runs out of work is made again later, with more.

use std::sync::Arc;

use itertools::Itertools;

use crate::actions::{Actions, Goal, Obstacle};
use crate::base::limits::{During, Run, Task};
use crate::base::tuning::{LEAST_ACTION_WORK, MAX_ACTION_WORK};
use crate::derived::{Model, ModelBinding, NoModel, Place, Purpose};
use crate::engine::Space;
use crate::search::{Budget, Search, Status, Work};

/// A model, with what ties it to its case.
pub struct Modelled {
    pub actions: Arc<Actions>,
    pub model: Model,
    pub binding: ModelBinding,
    pub starts: Vec<Vec<Place>>,
}

/// Derives a case's actions and then its model, as a [`Search`] that can wait for a larger budget.
pub struct Modeller<'a> {
    space: &'a Space<'a>,
    purpose: Purpose,
    /// The least work with which the next attempt is made.
    due: Work,
}

impl<'a> Modeller<'a> {
    pub fn new(space: &'a Space<'a>, purpose: Purpose) -> Self {
        Self { space, purpose, due: LEAST_ACTION_WORK }
    }

    fn postpone(&mut self, due: Work) -> Run<Status<Modelled>> {
        self.due = due.min(MAX_ACTION_WORK);
        Ok(Status::Running { depth: 0 })
    }
}

impl Search<Modelled> for Modeller<'_> {
    fn step(&mut self, budget: Budget) -> Run<Status<Modelled>> {
        let space = self.space;
        let work = budget.work.saturating_mul(space.settings.thresholds.eagerness).min(MAX_ACTION_WORK);
        if work < self.due {
            return self.postpone(self.due);
        }
        let actions = match space.actions(work)? {
            Ok(actions) if !space.starts.is_empty() => actions.inverted().map_or(actions, Arc::new),
            Err(Obstacle::Effort) if work < MAX_ACTION_WORK => return self.postpone(4 * work),
            _ => return Ok(Status::GaveUp),
        };
        if work < Model::steps_for(&actions).min(MAX_ACTION_WORK) {
            return self.postpone(Model::steps_for(&actions));
        }

        let starts =
            space.starts.chunks(space.width()).map(|start| actions.cells_of(space, start)).collect_vec();
        let goal = |narrow: &dyn Fn(&mut _) -> bool| match space.case.rules.goal {
            Some(_) => actions.goal(space, work as usize, narrow),
            None => Ok(Ok(Goal::default())),
        };
        match Model::new(&actions, &starts, &goal, self.purpose, space.limits()).during(Task::Actions)? {
            Ok((model, binding)) => {
                let starts = starts
                    .iter()
                    .map(|start| binding.state(start).expect("a model has its starts"))
                    .collect();
                Ok(Status::Done(Modelled { actions, model, binding, starts }))
            }
            Err(NoModel::Goal(Obstacle::Effort)) if work < MAX_ACTION_WORK => self.postpone(4 * work),
            Err(reason) => {
                space.log(|| match self.purpose {
                    Purpose::Solving => format!("tables: none, as {reason}"),
                    Purpose::Counting => format!("search: not on bitmaps, as {reason}"),
                });
                Ok(Status::GaveUp)
            }
        }
    }
}
