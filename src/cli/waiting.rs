//! Waiting for input that may never come.
//!
//! A read from a pipe or a terminal cannot poll the limits, so it is made on a thread of its own, which is left
//! behind if the wait is given up.

use std::io;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use super::{Status, console};
use crate::diagnostic::Diagnostic;
use crate::limits::Halt;
use crate::render::{json, text};

const POLL_EVERY: Duration = Duration::from_millis(10);

/// The result of `read`, unless `poll` first gives a reason to wait no longer.
pub fn wait_for<T: Send + 'static, E>(
    read: impl FnOnce() -> io::Result<T> + Send + 'static,
    poll: impl Fn() -> Result<(), E>,
) -> Result<io::Result<T>, E> {
    let (sender, receiver) = mpsc::channel();
    if let Err(error) = std::thread::Builder::new().spawn(move || sender.send(read()).is_ok()) {
        return Ok(Err(error));
    }
    loop {
        match receiver.recv_timeout(POLL_EVERY) {
            Ok(result) => return Ok(result),
            Err(RecvTimeoutError::Timeout) => poll()?,
            Err(RecvTimeoutError::Disconnected) => return Ok(Err(io::ErrorKind::Other.into())),
        }
    }
}

/// The error that kept something from being read. If it was a limit, this says so and ends the program.
pub fn give_up(halt: Halt, as_json: bool) -> Diagnostic {
    let status = Status::of(&halt);
    let stop = match halt {
        Halt::Error(error) => return error,
        Halt::Stopped(stop) => *stop,
    };
    status.record();
    console::diagnostic(&Diagnostic::new(format!("{}, while waiting for input", text::cause(stop.limit))));
    if as_json {
        console::print(&json::line(1, &json::stop(stop)));
    }
    status.exit()
}
