//! `play` in a terminal: the loop that reads the player's input and prints the response, one level after another.

use rustyline::error::ReadlineError;

use super::keyboard::{Keyboard, PlayerInput};
use super::level::{LevelController, Response};
use crate::api::host::{SideLimits, Solver};
use crate::base::diagnostic::Diagnostic;
use crate::base::limits::{Limit, Run};
use crate::cli::cases::report;
use crate::cli::job::Job;
use crate::cli::{Status, console};
use crate::lang::eval::Case;
use crate::render::turn;

/// Limits for listing moves and drawing. They restart at each turn, so that the player's thinking time does not count.
const TURN_LIMITS: SideLimits = SideLimits::new(u64::MAX, 60);

struct GameLoop<'a> {
    job: &'a Job,
    levels: &'a [Case],
    keyboard: Keyboard,
    status: Status,
    is_welcomed: bool,
}

pub fn play(job: &Job, levels: &[Case]) -> Run<Status> {
    let keyboard = Keyboard::new(job.settings.limits.interrupted.clone());
    let mut game_loop = GameLoop { job, levels, keyboard, status: Status::Answered, is_welcomed: false };
    let mut next = Some(0);
    while let Some(level) = next {
        next =
            job.ask_with_side_limits(TURN_LIMITS, &levels[level], |solver| game_loop.play(solver, level))?;
    }
    Ok(game_loop.status)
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
        let mut controller = LevelController::new(solver, job.limits(), level, count);
        if !std::mem::replace(&mut self.is_welcomed, true) {
            console::print(&turn::welcome(solver, &controller.named_keys(), self.keyboard.is_live())?);
        }
        console::print(&(turn::level(level, count) + &turn::starts(solver)));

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
