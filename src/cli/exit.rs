//! How the program ends: its status, and the signals that would end it.

use std::io::IsTerminal;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use crate::base::limits::{Halt, Limit, lock};

static WORST: Mutex<Status> = Mutex::new(Status::Answered);

/// Of several, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Answered,
    Refuted,
    Stopped,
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

    /// Makes this count even if the command never returns, as when its output is closed. Gives the worst so far.
    pub fn record(self) -> Self {
        let mut worst = lock(&WORST);
        *worst = self.max(*worst);
        *worst
    }

    /// Ends the program with this status, or with a worse one that was recorded.
    pub fn exit(self) -> ! {
        let worst = self.record();
        if worst == Self::Interrupted && is_at_terminal() {
            // A shell takes any ordinary exit to mean that Ctrl-C was dealt with, and goes on with its loop.
            #[cfg(unix)]
            let _ = signal_hook::low_level::emulate_default_handler(signal_hook::consts::SIGINT);
        }
        std::process::exit(worst.code().into())
    }

    /// What the other processes of a run make of the status of the first. It is not they who were interrupted.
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

/// Lets Ctrl-C raise a flag, so that work stops in good order. A second one ends the program at once.
///
/// A program that was started with SIGINT ignored, as a script's background job is, goes on ignoring it.
pub fn catch_interrupt(interrupted: Arc<AtomicBool>) {
    // Without the handler, Ctrl-C still ends the program, if less politely.
    let _ = ctrlc::try_set_handler(move || {
        // The shell must hear of it even if the work ends otherwise, as when the writer of its input dies too.
        if is_at_terminal() {
            Status::Interrupted.record();
        }
        if interrupted.swap(true, Relaxed) {
            Status::Interrupted.exit()
        }
    });
}

/// Makes a write past `ulimit -f` fail as on a full disk, where SIGXFSZ would kill the program and leave a draft behind.
pub fn catch_file_size_limit() {
    // Only the presence of a handler matters, so nothing reads its flag.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default());
}

fn is_at_terminal() -> bool {
    std::io::stdin().is_terminal() || std::io::stdout().is_terminal() || std::io::stderr().is_terminal()
}
