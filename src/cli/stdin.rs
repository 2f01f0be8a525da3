//! What standard input is connected to, and whether data waits there. Nothing here takes a byte from it.

use std::time::Duration;

/// A kind of standard input that may hold data. A terminal and `/dev/null` are neither.
#[derive(Clone, Copy, PartialEq)]
pub enum Stream {
    File,
    /// A pipe or a socket.
    Pipe,
}

#[cfg(unix)]
impl Stream {
    pub fn of_stdin() -> Option<Self> {
        use rustix::fs::{FileType, fstat};

        match FileType::from_raw_mode(fstat(std::io::stdin()).ok()?.st_mode) {
            FileType::RegularFile => Some(Self::File),
            FileType::Fifo | FileType::Socket => Some(Self::Pipe),
            _ => None,
        }
    }

    /// Whether standard input holds data that seems meant for this program. A pipe gets `grace` to show some.
    ///
    /// A file of which a part has been read belongs to its reader, such as a shell's `while read` loop.
    pub fn has_data(self, grace: Duration) -> bool {
        use rustix::event::{PollFd, PollFlags, Timespec, poll};
        use rustix::fs::{fstat, tell};

        let stdin = std::io::stdin();
        match self {
            Self::File => tell(&stdin) == Ok(0) && fstat(&stdin).is_ok_and(|file| file.st_size > 0),
            Self::Pipe => {
                // However the wait ends, the count of bytes decides: a closed pipe is "readable" too.
                let grace = Timespec::try_from(grace).unwrap_or_default();
                let _ = poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&grace));
                rustix::io::ioctl_fionread(&stdin).is_ok_and(|bytes| bytes > 0)
            }
        }
    }
}

#[cfg(not(unix))]
impl Stream {
    pub fn of_stdin() -> Option<Self> {
        (!std::io::IsTerminal::is_terminal(&std::io::stdin())).then_some(Self::Pipe)
    }

    /// This system offers no way to look at a pipe without reading it.
    pub fn has_data(self, _grace: Duration) -> bool {
        false
    }
}
