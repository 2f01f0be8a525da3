//! When a case's [`Actions`] are derived. Like compiling, that is done once a search has paid for it.

use super::Space;
use crate::actions::{Actions, Obstacle};
use crate::diagnostic::grouped;
use crate::limits::Run;

/// The most steps that are ever spent on finding actions, or on the goal.
pub const MAX_STEPS: usize = 1 << 27;

impl Space<'_> {
    /// The actions, or what prevents them. After [`Obstacle::Effort`], more `steps` may yet find them.
    pub fn actions(&self, steps: usize) -> Run<Result<&Actions, &Obstacle>> {
        if let Some(known) = self.actions.get() {
            return Ok(known.as_ref());
        }
        let derived = Actions::derive(self, steps.min(MAX_STEPS))?;
        if steps < MAX_STEPS && matches!(derived, Err(Obstacle::Effort)) {
            return Ok(Err(&Obstacle::Effort));
        }
        self.log(|| match &derived {
            Ok(found) => format!("actions: {}", grouped(found.actions.len())),
            Err(obstacle) => format!("actions: none, as {obstacle}"),
        });
        Ok(self.actions.get_or_init(|| derived).as_ref())
    }

    /// Tells the log, if there is one, how many actions there are, whether or not a search will want them.
    pub fn log_actions(&self) -> Run<()> {
        if self.settings.log.is_some() {
            let _ = self.actions(MAX_STEPS)?;
        }
        Ok(())
    }
}
