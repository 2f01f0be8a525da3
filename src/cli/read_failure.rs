//! Handles a failure to read a puzzle or an input, before any case has begun.

use super::{Status, console};
use crate::base::diagnostic::Diagnostic;
use crate::base::limits::Halt;
use crate::render::{json, stop};

/// Returns the error in `halt`, for the caller to report. If `halt` is a limit instead, reports it and ends the
/// program.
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
