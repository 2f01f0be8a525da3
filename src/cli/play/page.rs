//! `play -o`: writes an HTML page on which every level can be played.

use std::time::{Duration, Instant};

use serde_json::Value as Json;

use super::{MatchOptions, migration};
use crate::api::Session;
use crate::api::host::{ReferenceSolution, SideLimits};
use crate::base::diagnostic::{Diagnostic, counted, one_line};
use crate::base::limits::Run;
use crate::cli::job::Job;
use crate::cli::output::Destination;
use crate::cli::{Status, console, document};
use crate::lang::eval::Case;
use crate::render::{game, match_page, stop};

/// Limits for each search for a level's reference solution.
const SEARCH_LIMITS: SideLimits = SideLimits::new(u64::MAX, 10);
/// The limits that replace [`SEARCH_LIMITS`] once the page has taken [`HURRY_AFTER`].
const HURRIED_SEARCH_LIMITS: SideLimits = SideLimits::new(u64::MAX, 1);
const HURRY_AFTER: Duration = Duration::from_secs(60);
/// Limits for computing a level's start state, its constants and the moves of its solution.
pub(super) const WRITING_LIMITS: SideLimits = SideLimits::new(u64::MAX, 60);

pub(super) fn write(job: &Job, levels: &[Case], options: MatchOptions, output: Destination) -> Run<Status> {
    let file = if let Destination::File(path, _) = output { Some(path) } else { None };
    output.write(&text(job, levels, options, migration::former_page(job))?)?;
    if let Some(path) = file {
        let (name, levels) = (path.to_string_lossy(), counted(levels.len(), "level"));
        console::print(&format!("Wrote {}, with {levels}. Open it in a browser to play.\n", one_line(&name)));
    }
    Ok(Status::Answered)
}

/// The page for these levels. `former` is from [`migration::former_page`].
pub fn text(session: &Session, levels: &[Case], options: MatchOptions, former: Option<Json>) -> Run<String> {
    document::limit_memory(session);
    let (mut page, started) = (game::Page::new(&session.rules)?, Instant::now());
    let mut room = match_page::STRATEGY_POSITIONS;
    for case in levels {
        let alone = if session.rules.is_game() { "the game" } else { "the puzzle" };
        let level = if levels.len() > 1 { format!("level {}", case.number) } else { alone.into() };
        let search = if started.elapsed() < HURRY_AFTER { SEARCH_LIMITS } else { HURRIED_SEARCH_LIMITS };
        let search = search.or_given(session.limits());
        let added = match session.rules.valued {
            Some(_) => add_match(session, case, search, &mut room, &mut page),
            None => add_level(session, case, search, &mut page).map(|par| remark_on(&par)),
        };
        let remark = added.map_err(|halt| match levels.len() {
            1 => halt,
            _ => halt.explain(|error| error.note(format!("in {level}"))),
        })?;
        remark.inspect(|remark| console::note(&format!("{level} {remark}")));
    }
    let (MatchOptions { side, seed }, after) = (options, session.after.as_deref());
    Ok(page.text(game::Opening { side, seed, after, former }))
}

/// What the author should know of a level's reference solution, in words that follow the level's name.
fn remark_on(par: &ReferenceSolution) -> Option<String> {
    match par {
        ReferenceSolution::Best(_) | ReferenceSolution::NoGoal => None,
        ReferenceSolution::Good(_) => Some("is measured against a solution that is not proved best".into()),
        ReferenceSolution::Impossible(_) => {
            Some("has no solution, which only a hint tells the player".into())
        }
        ReferenceSolution::Unknown(stop) => {
            Some(format!("has no known solution: the search {}", stop::describe(*stop)))
        }
    }
}

/// Adds a level of a game or of a puzzle with chance, and takes its strategy's positions out of `room`. Returns a
/// remark if the level has no strategy.
fn add_match(
    session: &Session,
    case: &Case,
    search: SideLimits,
    room: &mut usize,
    page: &mut game::Page,
) -> Run<Option<String>> {
    session.ask_with_side_limits(WRITING_LIMITS, case, |solver| {
        console::notes(&solver.notes);
        solver.require_one_start()?;
        let strategy = solver.whole_strategy(*room, search)?;
        *room -= strategy.positions();
        solver.with_side_limits(WRITING_LIMITS, |solver| page.add_match(solver, &strategy))?;
        Ok(match_page::why_imperfect(&strategy).map(|why| format!("will not be played perfectly: {why}")))
    })
}

fn add_level(
    session: &Session,
    case: &Case,
    search: SideLimits,
    page: &mut game::Page,
) -> Run<ReferenceSolution> {
    session.ask_with_side_limits(WRITING_LIMITS, case, |solver| {
        console::notes(&solver.notes);
        if solver.starts.is_empty() {
            return Err(Diagnostic::new("there is no start state, so there is nothing to play").into());
        }
        let par = solver.par(search)?;
        solver.with_side_limits(WRITING_LIMITS, |solver| page.add(solver, &par))?;
        Ok(par)
    })
}
