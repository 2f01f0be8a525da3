//! What the log is told of a case's [`Actions`].

use super::{Space, Strategy};
use crate::actions::Actions;
use crate::diagnostic::grouped;
use crate::limits::{During, Run, Task};

/// The most steps that are ever spent on finding actions, or on the goal.
pub const MAX_STEPS: usize = 1 << 27;

impl Space<'_> {
    /// Tells the log, if there is one, how many actions there are, whether or not a search will come to want them.
    pub fn log_actions(&self) -> Run<()> {
        if self.settings.log.is_some() && self.settings.strategy == Strategy::Auto {
            let derived = Actions::derive(self, MAX_STEPS).during(Task::Actions)?;
            self.log(|| match derived {
                Ok(found) => format!("actions: {}", grouped(found.actions.len())),
                Err(obstacle) => format!("actions: none, as {obstacle}"),
            });
        }
        Ok(())
    }
}
