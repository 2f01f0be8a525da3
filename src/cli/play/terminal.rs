//! `play` in a terminal: one level after another.

use rustyline::error::ReadlineError;

use super::keyboard::{Keyboard, Typed};
use super::table::{Reply, Table};
use crate::api::host::{SideLimits, Solver};
use crate::base::diagnostic::Diagnostic;
use crate::base::limits::{Limit, Run};
use crate::cli::cases::report;
use crate::cli::job::Job;
use crate::cli::{Status, console};
use crate::lang::eval::Case;
use crate::render::turn;

/// For listing and drawing, afresh at each turn, so that the time the player takes does not count.
const TURN: SideLimits = SideLimits::new(u64::MAX, 60);

struct Sitting<'a> {
    job: &'a Job,
    levels: &'a [Case],
    keyboard: Keyboard,
    status: Status,
    is_welcomed: bool,
}

pub fn play(job: &Job, levels: &[Case]) -> Run<Status> {
    let keyboard = Keyboard::new(job.settings.limits.interrupted.clone());
    let mut sitting = Sitting { job, levels, keyboard, status: Status::Answered, is_welcomed: false };
    let mut next = Some(0);
    while let Some(level) = next {
        next = job.ask_aside(TURN, &levels[level], |solver| sitting.play(solver, level))?;
    }
    Ok(sitting.status)
}

impl Sitting<'_> {
    /// Plays a level, and says which is to follow, if any.
    fn play(&mut self, solver: &Solver, level: usize) -> Run<Option<usize>> {
        let (job, count) = (self.job, self.levels.len());
        solver.notes.iter().for_each(|note| console::note(note));
        if solver.starts.is_empty() {
            console::print(&turn::level(level, count));
            console::print("There is no start state, so there is nothing to play.\n");
            return Ok(Some(level + 1).filter(|next| *next < count));
        }
        let mut table = Table::new(&solver, job.limits(), level, count);
        if !std::mem::replace(&mut self.is_welcomed, true) {
            console::print(&turn::welcome(&solver, &table.named_keys(), self.keyboard.is_live())?);
        }
        console::print(&(turn::level(level, count) + &turn::starts(&solver)));

        let mut typed = Typed::Line(":restart".into());
        loop {
            match solver.aside(TURN, |solver| table.obey(solver, &typed)) {
                Ok(Reply::Stay(text)) => console::print(&text),
                Ok(Reply::Leave(text, next)) => {
                    console::print(&text);
                    return Ok(next);
                }
                Err(halt) if halt.is(Limit::Interrupt) => return Ok(self.interrupted()),
                // An author who has found a faulty rule will want to undo and look again.
                Err(halt) => self.status = report(halt, &job.rules, None).record(),
            }
            typed = match self.keyboard.read(table.keys()) {
                Ok(typed) => typed,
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
