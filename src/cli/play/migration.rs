//! Carries players' records over from the pages that release 0.2 wrote for the shipped puzzles.
//!
//! A browser keeps a record under a hash of the level's rules, and many shipped files have been reworded since. So the
//! folder `release-0.2` has those files as they were. A page gets each level under the old rules too, with which it
//! finds the old record and names the old moves.

use include_dir::{Dir, include_dir};
use serde_json::Value as Json;

use super::page::WRITING_LIMITS;
use crate::api::Session;
use crate::base::diagnostic::Source;
use crate::base::limits::Run;
use crate::cli::job::Job;
use crate::lang::input::{Given, Reader};
use crate::lang::spec::shipped;
use crate::lang::typing::Extras;
use crate::render::game::FormerPage;

static RELEASED: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/cli/play/release-0.2");

/// The job's levels as release 0.2 would have had them. `None` if its file is no shipped puzzle that has changed, or if
/// that release would have refused the input.
pub fn former_page(job: &Job) -> Option<Json> {
    let name = shipped().find(|puzzle| puzzle.source().text == job.rules.sources[0].text)?.name;
    let text = RELEASED.get_file(format!("{name}.toml"))?.contents_utf8()?;
    read(job, Source::new(name, text)).ok()
}

fn read(job: &Job, file: Source) -> Run<Json> {
    let extras = Extras { goal: job.rules.given_goal(), ..Extras::default() };
    let mut session = Session::load(file, &extras, WRITING_LIMITS.settings(&job.settings))?;
    session.after.clone_from(&job.after);
    let mut given = Given { named: Vec::new(), ..job.given.clone() };
    for (index, value) in &job.given.named {
        given.set(&session.rules, &job.rules.inputs[*index].name, &value.text)?;
    }
    let mut page = FormerPage::new(&session.rules);
    for case in Reader::of_levels(&session.rules, &given, session.limits()) {
        session.ask_with_side_limits(WRITING_LIMITS, &case?, |solver| page.add(solver))?;
    }
    Ok(page.json())
}
