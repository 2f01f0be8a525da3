//! `play` in a terminal: the loop that reads the player's input and prints the response, one level after another.

use rustyline::error::ReadlineError;

use super::MatchOptions;
use super::controller::{Controller, Place, Response};
use super::keyboard::{Keyboard, PlayerInput};
use super::level::LevelController;
use super::match_level::MatchController;
use crate::api::host::{Match, SideLimits, Solver};
use crate::base::diagnostic::Diagnostic;
use crate::base::diagnostic::one_line;
use crate::base::limits::{Limit, Run};
use crate::cli::cases::report;
use crate::cli::job::Job;
use crate::cli::{Status, console};
use crate::lang::eval::Case;
use crate::render::turn;

/// Limits for listing moves and drawing. They restart at each turn, so that the player's thinking time does not count.
pub const TURN_LIMITS: SideLimits = SideLimits::new(u64::MAX, 60);

struct GameLoop<'a> {
    job: &'a Job,
    levels: &'a [Case],
    options: MatchOptions,
    keyboard: Keyboard,
    status: Status,
    is_welcomed: bool,
}

pub(super) fn play(job: &Job, levels: &[Case], options: MatchOptions) -> Run<Status> {
    let keyboard = Keyboard::new(job.settings.limits.interrupted.clone());
    let mut game_loop =
        GameLoop { job, levels, options, keyboard, status: Status::Answered, is_welcomed: false };
    let mut next = Some(0);
    while let Some(level) = next {
        next =
            job.ask_with_side_limits(TURN_LIMITS, &levels[level], |solver| game_loop.play(solver, level))?;
    }
    Ok(game_loop.status)
}

/// A seed that differs from game to game, and is short enough to type again.
fn seed_from_clock() -> u64 {
    std::time::UNIX_EPOCH.elapsed().map_or(0, |time| time.subsec_micros().into())
}

impl GameLoop<'_> {
    /// Plays a level, and returns the index of the level to play next, if any.
    fn play(&mut self, solver: &Solver, level: usize) -> Run<Option<usize>> {
        let (job, count) = (self.job, self.levels.len());
        console::notes(&solver.notes);
        if solver.starts.is_empty() {
            console::print(&turn::level(level, count));
            console::print("There is no start state, so there is nothing to play.\n");
            return Ok(Some(level + 1).filter(|next| *next < count));
        }
        let place = Place { level, levels: count };
        let mut controller: Box<dyn Controller> = match &job.rules.valued {
            Some(valued) => {
                let seed = self.options.seed.unwrap_or_else(seed_from_clock);
                let played = Match::new(solver, valued, self.options.side, seed, job.limits())?;
                Box::new(MatchController::new(solver, played, place))
            }
            None => Box::new(LevelController::new(solver, job.limits(), place)),
        };
        if !std::mem::replace(&mut self.is_welcomed, true) {
            console::print(&turn::welcome(solver, &controller.named_keys(), self.keyboard.is_live())?);
            let after = job
                .after
                .iter()
                .map(|moves| format!("Play begins after these moves: {}\n", one_line(moves.trim())));
            console::print(&after.collect::<String>());
        }
        console::print(&(turn::level(level, count) + &controller.opening(solver)));

        let mut input = PlayerInput::Line(":restart".into());
        loop {
            match solver.with_side_limits(TURN_LIMITS, |solver| controller.handle(solver, &input)) {
                Ok(Response::Stay(text)) => console::print(&text),
                Ok(Response::Leave(text, next)) => {
                    console::print(&text);
                    return Ok(next);
                }
                Err(halt) if halt.is(Limit::Interrupt) => return Ok(self.interrupted()),
                // Report the error but keep playing: an author who has found a faulty rule will want to undo and look
                // again.
                Err(halt) => self.status = report(halt, &job.rules, None).record(),
            }
            input = match self.keyboard.read(controller.keys()) {
                Ok(input) => input,
                Err(ReadlineError::Eof) => return Ok(None),
                Err(ReadlineError::Interrupted) => return Ok(self.interrupted()),
                Err(error) => return Err(Diagnostic::new(format!("cannot read the moves: {error}")).into()),
            };
        }
    }

    fn interrupted(&mut self) -> Option<usize> {
        self.status = Status::Interrupted;
        None
    }
}
