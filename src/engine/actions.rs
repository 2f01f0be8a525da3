//! What the log is told of a case's [`Actions`].

use super::{Space, Strategy};
use crate::actions::{Actions, Obstacle};
use crate::diagnostic::grouped;
use crate::limits::{During, Run, Task};

/// The most steps that are ever spent on finding actions, or on the goal.
pub const MAX_STEPS: usize = 1 << 27;
/// The most that are spent for the log's sake, which should not make a quick run slow.
const STEPS_FOR_THE_LOG: usize = 1 << 24;

impl Space<'_> {
    /// Tells the log, if there is one, how many actions there are, whether or not a search will come to want them.
    pub fn log_actions(&self) -> Run<()> {
        if self.settings.log.is_some() && self.settings.strategy == Strategy::Auto {
            let derived = Actions::derive(self, STEPS_FOR_THE_LOG).during(Task::Actions)?;
            self.log(|| match derived {
                Ok(found) => format!("actions: {}", grouped(found.actions.len())),
                Err(Obstacle::Effort) => "actions: none after a short try; a long search tries harder".into(),
                Err(obstacle) => format!("actions: none, as {obstacle}"),
            });
        }
        Ok(())
    }
}
