//! `play -o`: writes an HTML page on which every level can be played.

use std::time::{Duration, Instant};

use crate::api::host::{ReferenceSolution, SideLimits};
use crate::base::diagnostic::Diagnostic;
use crate::base::limits::Run;
use crate::cli::job::Job;
use crate::cli::output::Destination;
use crate::cli::{Status, console, document};
use crate::lang::eval::Case;
use crate::render::{game, stop};

/// Limits for each search for a level's reference solution.
const SEARCH_LIMITS: SideLimits = SideLimits::new(u64::MAX, 10);
/// The limits that replace [`SEARCH_LIMITS`] once the page has taken [`HURRY_AFTER`].
const HURRIED_SEARCH_LIMITS: SideLimits = SideLimits::new(u64::MAX, 1);
const HURRY_AFTER: Duration = Duration::from_secs(60);
/// Limits for computing a level's start state, its constants and the moves of its solution.
const WRITING_LIMITS: SideLimits = SideLimits::new(u64::MAX, 60);

pub fn write(job: &Job, levels: &[Case], output: Destination) -> Run<Status> {
    document::limit_memory(job);
    let (mut page, started) = (game::Page::new(&job.rules)?, Instant::now());
    for case in levels {
        let level = if levels.len() > 1 { format!("level {}", case.number) } else { "the puzzle".into() };
        let search = if started.elapsed() < HURRY_AFTER { SEARCH_LIMITS } else { HURRIED_SEARCH_LIMITS };
        let added = add_level(job, case, search.or_given(job.limits()), &mut page);
        let par = added.map_err(|halt| match levels.len() {
            1 => halt,
            _ => halt.explain(|error| error.note(format!("in {level}"))),
        })?;
        match par {
            ReferenceSolution::Best(_) | ReferenceSolution::NoGoal => {}
            ReferenceSolution::Good(_) => {
                console::note(&format!("{level} is measured against a solution that is not proved best"))
            }
            ReferenceSolution::Impossible(_) => {
                console::note(&format!("{level} has no solution, which only a hint tells the player"))
            }
            ReferenceSolution::Unknown(stop) => {
                console::note(&format!("{level} has no known solution: the search {}", stop::describe(stop)));
            }
        }
    }
    output.write(&page.text())?;
    Ok(Status::Answered)
}

fn add_level(job: &Job, case: &Case, search: SideLimits, page: &mut game::Page) -> Run<ReferenceSolution> {
    job.ask_with_side_limits(WRITING_LIMITS, case, |solver| {
        console::notes(&solver.notes);
        if solver.starts.is_empty() {
            return Err(Diagnostic::new("there is no start state, so there is nothing to play").into());
        }
        let par = solver.par(search)?;
        solver.with_side_limits(WRITING_LIMITS, |solver| page.add(solver, &par))?;
        Ok(par)
    })
}
