//! Finds out what standard input is connected to, and whether data is waiting there, without consuming any.

use std::time::Duration;

/// A kind of standard input that may hold data. A terminal and `/dev/null` have no `StdinKind`.
#[derive(Clone, Copy, PartialEq)]
pub enum StdinKind {
    File,
    /// A pipe or a socket.
    Pipe,
}

#[cfg(unix)]
impl StdinKind {
    pub fn of_stdin() -> Option<Self> {
        use rustix::fs::{FileType, fstat};

        match FileType::from_raw_mode(fstat(std::io::stdin()).ok()?.st_mode) {
            FileType::RegularFile => Some(Self::File),
            FileType::Fifo | FileType::Socket => Some(Self::Pipe),
            _ => None,
        }
    }

    /// Whether standard input holds data that seems meant for this program. For a pipe, waits up to `grace` for data.
    ///
    /// A file that has been partly read is taken to belong to another reader, such as a shell's `while read` loop.
    pub fn has_data(self, grace: Duration) -> bool {
        use rustix::event::{PollFd, PollFlags, Timespec, poll};
        use rustix::fs::{fstat, tell};

        let stdin = std::io::stdin();
        match self {
            Self::File => tell(&stdin) == Ok(0) && fstat(&stdin).is_ok_and(|file| file.st_size > 0),
            Self::Pipe => {
                // Ignore the result of `poll` and count the bytes instead, as a closed, empty pipe is "readable" too.
                let grace = Timespec::try_from(grace).unwrap_or_default();
                let _ = poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&grace));
                rustix::io::ioctl_fionread(&stdin).is_ok_and(|bytes| bytes > 0)
            }
        }
    }
}

#[cfg(not(unix))]
impl StdinKind {
    pub fn of_stdin() -> Option<Self> {
        (!std::io::IsTerminal::is_terminal(&std::io::stdin())).then_some(Self::Pipe)
    }

    /// This system offers no way to look at a pipe without reading it.
    pub fn has_data(self, _grace: Duration) -> bool {
        false
    }
}
