//! Makes the threads of the parallel BFS commit their batches in ticket order, as in a ticket lock.
//!
//! A turn usually comes within microseconds, so a waiting thread spins. If the turn takes longer, the thread that holds
//! it is probably waiting for a core. The waiting thread then sleeps, which frees a core even inside a virtual machine.

use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::base::limits::lock;

const SPIN: Duration = Duration::from_micros(100);

#[derive(Default)]
pub struct CommitTurn {
    ticket: AtomicU64,
    is_abandoned: AtomicBool,
    /// How many threads are asleep. They are counted because a notification costs a system call even if none is.
    sleepers: Mutex<usize>,
    changed: Condvar,
}

/// A thread has panicked, and the turns of the tickets that it held will never be passed on.
pub struct Abandoned;

impl CommitTurn {
    pub fn is(&self, ticket: u64) -> bool {
        self.ticket.load(Acquire) == ticket
    }

    pub fn wait_for(&self, ticket: u64) -> Result<(), Abandoned> {
        debug_assert!(self.ticket.load(Acquire) <= ticket);
        let start = Instant::now();
        while !self.is(ticket) {
            if start.elapsed() > SPIN {
                self.sleep_until(ticket);
                break;
            }
            std::hint::spin_loop();
        }
        if self.is_abandoned.load(Acquire) { Err(Abandoned) } else { Ok(()) }
    }

    fn sleep_until(&self, ticket: u64) {
        let must_wait = |_: &mut usize| !self.is(ticket) && !self.is_abandoned.load(Acquire);
        let mut sleepers = lock(&self.sleepers);
        *sleepers += 1;
        sleepers = self.changed.wait_while(sleepers, must_wait).unwrap_or_else(PoisonError::into_inner);
        *sleepers -= 1;
    }

    pub fn pass(&self) {
        self.ticket.fetch_add(1, Release);
        self.wake();
    }

    /// Returns a guard for a thread that takes tickets. If that thread panics, the guard releases the waiting threads,
    /// so that the panic can reach the caller.
    pub fn abandon_on_panic(&self) -> PanicGuard<'_> {
        PanicGuard(self)
    }

    fn wake(&self) {
        if *lock(&self.sleepers) > 0 {
            self.changed.notify_all();
        }
    }
}

pub struct PanicGuard<'t>(&'t CommitTurn);

impl Drop for PanicGuard<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.is_abandoned.store(true, Release);
            self.0.wake();
        }
    }
}
