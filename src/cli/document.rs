//! What the commands that write a document share (`graph`, `report` and, in part, `play`): default limits on time and
//! memory, and one output for all cases.

use std::path::Path;
use std::time::{Duration, Instant};

use super::cases::report;
use super::job::Job;
use super::options::{Needs, Target};
use super::output::Destination;
use super::{Outcome, Status, console};
use crate::api::Session;
use crate::api::host::Role;
use crate::base::diagnostic::Diagnostic;
use crate::base::limits::{Halt, Limits, Run};
use crate::lang::input::Reader;
use crate::render::format::Format;
use crate::render::scene::{Album, Scene};

/// The most cases in one output.
const MAX_CASES: usize = 10;
/// Limits on the searches for solutions, unless `--timeout` and `--max-memory` say otherwise.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(20);
const DEFAULT_MEMORY: usize = 1 << 30;

/// Opens the job of a command that has no JSON output, and so rejects `--json`.
pub fn open(target: &Target, needs: Needs) -> Result<Job, Diagnostic> {
    let job = target.open(needs)?;
    match job.json {
        true => Err(Diagnostic::new("this command has no JSON form")
            .help("`solve --trace --json`, `states --json` and `graph --json` give states as JSON")),
        false => Ok(job),
    }
}

/// Limits memory to [`DEFAULT_MEMORY`], unless the user gave a limit or less than that is available.
pub fn limit_memory(session: &Session) {
    if Limits::default().claim(DEFAULT_MEMORY).is_ok() {
        session.limits().max_memory.get_or_init(|| DEFAULT_MEMORY as u64);
    }
}

/// Renders the first cases to `output`, or else to standard output.
pub fn publish(
    target: &Target,
    output: Option<&Path>,
    format: Format,
    wants_any: bool,
    render: fn(&Album) -> String,
) -> Outcome {
    let output = Destination::new(output, format, &target.file, target.input_file.as_deref())?;
    let started = Instant::now();
    let mut job = open(target, Needs::default())?;
    // The default timeout starts now. Only a timeout that the user gave includes the wait for input.
    job.session.settings.limits.timeout.get_or_insert(started.elapsed() + DEFAULT_TIMEOUT);
    limit_memory(&job);

    let mut album =
        Album { rules: &job.rules, after: job.after.as_deref(), scenes: Vec::new(), has_more: false };
    let mut reader = job.cases();
    if let Err(halt) = fill(&job, &mut reader, wants_any, &mut album) {
        return Ok(report(halt, &job.rules, reader.place()));
    }
    let halt = album.scenes.last().and_then(|scene| scene.stop).map(|stop| Halt::Stopped(stop.into()));
    halt.as_ref().map_or(Status::Answered, Status::of).record();
    output.write(&render(&album))?;
    album.omission().inspect(|omission| console::note(omission));
    let place = album
        .scenes
        .last()
        .and_then(|scene| scene.heading.as_ref())
        .map(|case| format!("in {}", case.to_lowercase()));
    Ok(halt.map_or(Status::Answered, |halt| report(halt, &job.rules, place)))
}

fn fill(job: &Job, reader: &mut Reader, wants_any: bool, album: &mut Album) -> Run<()> {
    let limits = job.limits();
    for case in reader {
        let is_spent = |last: &Scene| last.stop.is_some() || limits.poll().is_err();
        if album.scenes.len() == MAX_CASES || album.scenes.last().is_some_and(is_spent) {
            album.has_more = true;
            break;
        }
        album.scenes.push(job.ask(&case?, Role::default(), |solver| {
            console::notes(&solver.notes);
            solver.survey(wants_any, Scene::of)
        })?);
    }
    Ok(())
}
