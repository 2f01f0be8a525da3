//! Giving up on input that has not come.

use super::{Status, console};
use crate::base::diagnostic::Diagnostic;
use crate::base::limits::Halt;
use crate::render::{json, stop};

/// The error that kept something from being read. If it was a limit, this says so and ends the program.
pub fn give_up(halt: Halt, as_json: bool) -> Diagnostic {
    let status = Status::of(&halt);
    let stop = match halt {
        Halt::Error(error) => return error,
        Halt::Stopped(stop) => *stop,
    };
    status.record();
    console::diagnostic(&Diagnostic::new(match stop.task {
        Some(_) => stop::describe(stop),
        None => format!("{}, while waiting for input", stop::cause(stop.limit)),
    }));
    if as_json {
        console::print(&json::line(1, &json::stop(stop)));
    }
    status.exit()
}
