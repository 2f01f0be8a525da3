//! The program's exit status, and its handling of signals.

use std::io::IsTerminal;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use crate::base::limits::{Halt, Limit, lock};

static WORST: Mutex<Status> = Mutex::new(Status::Answered);

/// How a command ended, from best to worst. When cases end differently, the worst status is the program's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Answered,
    /// `verify`, `prove` or `check` found that what it tested is false.
    Refuted,
    /// A limit was reached before there was an answer.
    Stopped,
    /// There is an error in the file, the input or the command line, or output could not be written.
    Wrong,
    Interrupted,
}

impl Status {
    pub fn of(halt: &Halt) -> Self {
        match halt {
            Halt::Error(_) => Self::Wrong,
            _ if halt.is(Limit::Interrupt) => Self::Interrupted,
            _ => Self::Stopped,
        }
    }

    /// Records this status, so that it counts even if the command never returns, as when its output is closed. Returns
    /// the worst status so far.
    pub fn record(self) -> Self {
        let mut worst = lock(&WORST);
        *worst = self.max(*worst);
        *worst
    }

    /// Ends the program with this status, or with a worse one that was recorded.
    pub fn exit(self) -> ! {
        let worst = self.record();
        if worst == Self::Interrupted && is_at_terminal() {
            // Die by SIGINT. A shell takes an ordinary exit to mean that Ctrl-C was handled, and would go on with its
            // loop.
            #[cfg(unix)]
            let _ = signal_hook::low_level::emulate_default_handler(signal_hook::consts::SIGINT);
        }
        std::process::exit(worst.code().into())
    }

    /// The status of a follower in a distributed search, given the exit code of process 0. An interrupt becomes
    /// `Stopped`, since the follower itself was not interrupted.
    pub fn of_code(code: u8) -> Self {
        [Self::Answered, Self::Wrong]
            .into_iter()
            .find(|status| status.code() == code)
            .unwrap_or(Self::Stopped)
    }

    pub fn code(self) -> u8 {
        match self {
            Self::Answered => 0,
            Self::Refuted => 1,
            Self::Wrong => 2,
            Self::Stopped => 3,
            Self::Interrupted => 130,
        }
    }
}

/// Makes Ctrl-C set `interrupted`, so that work stops cleanly. A second Ctrl-C ends the program at once.
///
/// A program that was started with SIGINT ignored, as a script's background job is, goes on ignoring the signal.
pub fn catch_interrupt(interrupted: Arc<AtomicBool>) {
    // If the handler cannot be installed, Ctrl-C still ends the program, only without cleaning up.
    let _ = ctrlc::try_set_handler(move || {
        // The shell must see the interrupt even if the work ends in another way, as when the same Ctrl-C kills the
        // program that writes our input.
        if is_at_terminal() {
            Status::Interrupted.record();
        }
        if interrupted.swap(true, Relaxed) {
            Status::Interrupted.exit()
        }
    });
}

/// Makes a write past `ulimit -f` fail as it would on a full disk. Otherwise SIGXFSZ would kill the program and leave a
/// temporary file behind.
pub fn catch_file_size_limit() {
    // Only the presence of a handler matters, so nothing reads its flag.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default());
}

fn is_at_terminal() -> bool {
    std::io::stdin().is_terminal() || std::io::stdout().is_terminal() || std::io::stderr().is_terminal()
}
