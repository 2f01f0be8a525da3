//! Whose turn it is to commit.
//!
//! A turn usually comes within microseconds, so a thread spins for it. If it does not, the thread that has it is
//! probably short of a core, and sleeping is the way to hand one over, inside a virtual machine too.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::lock;

const SPIN: Duration = Duration::from_micros(100);

#[derive(Default)]
pub struct Turn {
    ticket: AtomicU64,
    /// Waking costs a system call, even if no thread is asleep.
    sleepers: Mutex<usize>,
    passed: Condvar,
}

impl Turn {
    pub fn is(&self, ticket: u64) -> bool {
        self.ticket.load(Acquire) == ticket
    }

    pub fn wait_for(&self, ticket: u64) {
        let start = Instant::now();
        while !self.is(ticket) {
            if start.elapsed() > SPIN {
                return self.sleep_until(ticket);
            }
            std::hint::spin_loop();
        }
    }

    fn sleep_until(&self, ticket: u64) {
        let mut sleepers = lock(&self.sleepers);
        *sleepers += 1;
        *self.passed.wait_while(sleepers, |_| !self.is(ticket)).unwrap_or_else(PoisonError::into_inner) -= 1;
    }

    pub fn pass(&self) {
        self.ticket.fetch_add(1, Release);
        if *lock(&self.sleepers) > 0 {
            self.passed.notify_all();
        }
    }
}
