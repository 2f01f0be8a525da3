//! What a command is to work on: the rules, their input, and the settings of its searches.

use std::sync::Arc;

use crate::analyze::transcript;
use crate::diagnostic::Diagnostic;
use crate::engine::{Settings, Space};
use crate::eval::Case;
use crate::input::Given;
use crate::instance::{Walk, abridge};
use crate::limits::Run;
use crate::typing::rules::Rules;

pub struct Job {
    pub rules: Arc<Rules>,
    pub given: Given,
    pub settings: Settings,
    pub json: bool,
    /// Whether its command would take `--work-dir`.
    pub could_use_disk: bool,
    /// Whether its command counts or lists forms, and so uses the symmetry whatever the goal.
    pub counts_forms: bool,
    pub after: Option<String>,
}

impl Job {
    /// The states of a case, as it is after the moves of `--after`.
    pub fn space<'a>(&'a self, case: &'a Case) -> Run<Space<'a>> {
        self.space_under(case, &self.settings)
    }

    /// The same, with other settings.
    pub fn space_under<'a>(&self, case: &'a Case, settings: &'a Settings) -> Run<Space<'a>> {
        let mut space = Space::new(case, settings)?;
        space.use_symmetry(self.counts_forms || space.is_symmetric());
        let Some(moves) = &self.after else { return Ok(space) };
        let (readings, is_exact) = transcript::read_telling_how(&space, moves, 0)?;
        let walks = readings.map_err(|stumble| {
            Diagnostic::new("the moves of `--after` cannot be made").note(stumble.problem)
        })?;
        let mut resumed = space.begun_at(walks.iter().flat_map(Walk::end).copied().collect())?;
        resumed.instance.notes = space.notes.clone();
        // Another letter case may be another move to whoever wrote the list, as on a twisty puzzle.
        if !is_exact {
            let read = abridge(walks[0].names().collect());
            resumed.instance.notes.push(format!("the moves of `--after` are read as: {read}"));
        }
        Ok(resumed)
    }
}
