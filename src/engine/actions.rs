//! A case's [`Actions`], which are derived once and then kept for every search that wants them.

use std::sync::Arc;

use super::{Space, Strategy};
use crate::actions::{Actions, Obstacle};
use crate::base::diagnostic::grouped;
use crate::base::limits::{During, Run, Task};
use crate::base::tuning::QUICK_ACTION_WORK;
use crate::search::Work;

impl Space<'_> {
    /// The actions, if about this much work or an earlier call finds them.
    pub fn actions(&self, work: Work) -> Run<Result<Arc<Actions>, Obstacle>> {
        self.actions.get_or_try(work, || Actions::derive(self, work as usize).during(Task::Actions))
    }

    /// Tells the log, if there is one, how many actions there are, whether or not a search will come to want them.
    pub fn log_actions(&self) -> Run<()> {
        if self.settings.log.is_some() && self.settings.strategy == Strategy::Auto {
            let derived = self.actions(QUICK_ACTION_WORK)?;
            self.log(|| match derived {
                Ok(found) => format!("actions: {}", grouped(found.actions.len())),
                Err(Obstacle::Effort) => "actions: none after a short try; a long search tries harder".into(),
                Err(obstacle) => format!("actions: none, as {obstacle}"),
            });
        }
        Ok(())
    }
}
