//! What may cut a computation short: time, memory, a count of states, the user, or the loss of another process.
//!
//! There is no watchdog thread. Every long loop calls [`Limits::poll`], and every large allocation is
//! announced with [`Limits::claim`] first. What grows with a search also has a [`Footprint`].

mod memory;
mod stop;

use std::collections::HashSet;
use std::io;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use memory::default_memory;
pub use memory::{Footprint, Gauge};
pub use stop::{
    Bound, During, Halt, Limit, Progress, Run, Stop, Task, Unfinished, ValueBounds, unless_failed,
};

/// Reading the memory in use costs several system calls, so polls closer together than this skip it.
const MEASURE_EVERY: Duration = Duration::from_millis(2);

/// Is told how searches are getting on, by any of their threads.
pub trait Watcher: Send + Sync {
    fn on_progress(&self, progress: Progress);

    /// What is being done besides searching, such as "building a table", and `None` when that is over.
    fn on_task(&self, _task: Option<&str>) {}
}

/// The limits of one run, shared by all its cases and threads.
pub struct Limits {
    pub max_states: Option<u64>,
    /// In bytes, as the gauge measures them. By default, most of what is free.
    pub max_memory: OnceLock<u64>,
    pub gauge: Gauge,
    pub timeout: Option<Duration>,
    /// A search that goes deeper is of no more use, and its time is up.
    pub horizon: Option<i64>,
    pub interrupted: Arc<AtomicBool>,
    /// From this moment on, the run counts as interrupted. A host that cannot watch a search from another thread sets it.
    pub interrupt_at: Option<Instant>,
    /// Whether another process of the run has been lost.
    pub abandoned: Arc<AtomicBool>,
    pub watcher: Option<Arc<dyn Watcher>>,
    started: Instant,
    /// When memory is next measured, in microseconds from the start.
    next_measure: AtomicU64,
    /// Whether several cases are running, and so nobody can tell which of them has used the memory.
    is_shared: Arc<AtomicBool>,
    /// Whether memory has been refused to any of them.
    ran_out_of_shared_memory: Arc<AtomicBool>,
}

impl Default for Limits {
    fn default() -> Self {
        Self::new(None, None, None)
    }
}

impl Limits {
    /// Starts the clock.
    pub fn new(max_states: Option<u64>, max_memory: Option<u64>, timeout: Option<Duration>) -> Self {
        Self {
            max_states,
            max_memory: max_memory.map(OnceLock::from).unwrap_or_default(),
            gauge: Gauge::default(),
            timeout,
            horizon: None,
            interrupted: Arc::default(),
            interrupt_at: None,
            abandoned: Arc::default(),
            watcher: None,
            started: Instant::now(),
            next_measure: AtomicU64::new(0),
            is_shared: Arc::default(),
            ran_out_of_shared_memory: Arc::default(),
        }
    }

    /// Limits for one part of the run, with a clock that starts now. The part shares the run's memory and its watcher,
    /// and is interrupted with it.
    pub fn for_part(&self, max_states: Option<u64>, timeout: Option<Duration>) -> Self {
        Self {
            max_memory: self.max_memory.clone(),
            gauge: self.gauge.clone(),
            horizon: self.horizon,
            interrupted: self.interrupted.clone(),
            interrupt_at: self.interrupt_at,
            abandoned: self.abandoned.clone(),
            watcher: self.watcher.clone(),
            is_shared: self.is_shared.clone(),
            ran_out_of_shared_memory: self.ran_out_of_shared_memory.clone(),
            ..Self::new(max_states, None, timeout)
        }
    }

    /// Limits for a part of the run that must also keep to the run's own limits on states and time.
    pub fn narrowed(&self, time: Option<Duration>, states: Option<u64>) -> Self {
        let (states, time) =
            (self.max_states.into_iter().chain(states), self.time_left().into_iter().chain(time));
        self.for_part(states.min(), time.min())
    }

    /// Limits for work that the answer can do without. A quarter of the time that is left is kept back for the answer.
    pub fn for_spare_time(&self) -> Self {
        self.narrowed(self.time_left().map(|left| left / 4 * 3), None)
    }

    pub fn time_left(&self) -> Option<Duration> {
        self.timeout.map(|timeout| timeout.saturating_sub(self.started.elapsed()))
    }

    /// The bytes that may still be taken.
    pub fn spare_memory(&self) -> u64 {
        self.memory_limit().saturating_sub(self.gauge.bytes_in_use())
    }

    fn memory_limit(&self) -> u64 {
        *self.max_memory.get_or_init(|| default_memory(self.gauge.bytes_in_use()))
    }

    /// A footprint of no bytes yet, which counts against the limit on memory.
    pub fn footprint(&self) -> Footprint {
        self.gauge.footprint()
    }

    /// Runs cases side by side, and says whether they have run short of memory. From the first refusal on every poll
    /// fails, so that they all end soon, and none goes on to a slower method that it might not need by itself.
    pub fn share(&self, cases: impl FnOnce()) -> bool {
        self.is_shared.store(true, Relaxed);
        cases();
        self.is_shared.store(false, Relaxed);
        self.ran_out_of_shared_memory.swap(false, Relaxed)
    }

    /// Whether the cases that [`Self::share`] is running have run short of memory.
    pub fn ran_out_of_shared_memory(&self) -> bool {
        self.ran_out_of_shared_memory.load(Relaxed)
    }

    /// The time since the start, unless it is up or the run has been called off.
    pub fn poll_clock(&self) -> Result<Duration, Limit> {
        let elapsed = self.started.elapsed();
        if self.interrupted.load(Relaxed) || self.interrupt_at.is_some_and(|at| self.started + elapsed >= at)
        {
            return Err(Limit::Interrupt);
        }
        if self.timeout.is_some_and(|timeout| elapsed >= timeout) {
            return Err(Limit::Time);
        }
        if self.abandoned.load(Relaxed) { Err(Limit::Peer) } else { Ok(elapsed) }
    }

    pub fn poll(&self) -> Result<(), Limit> {
        let elapsed = self.poll_clock()?;
        if self.ran_out_of_shared_memory() {
            return Err(Limit::Memory);
        }
        if elapsed.as_micros() as u64 >= self.next_measure.load(Relaxed) {
            self.fits(0)?;
            self.next_measure.store((elapsed + MEASURE_EVERY).as_micros() as u64, Relaxed);
        }
        Ok(())
    }

    /// Polls on behalf of a search that has got this far.
    pub fn report(&self, progress: Progress) -> Run<()> {
        if let Some(watcher) = &self.watcher {
            watcher.on_progress(progress);
        }
        if self.horizon.is_some_and(|horizon| progress.depth > horizon) {
            return Err(Halt::from(Limit::Time).after(progress));
        }
        self.poll().and(self.admit(progress.states)).map_err(|limit| Halt::from(limit).after(progress))
    }

    pub fn announce(&self, task: Option<&str>) {
        if let Some(watcher) = &self.watcher {
            watcher.on_task(task);
        }
    }

    /// Whether a search may hold this many states.
    pub fn admit(&self, states: u64) -> Result<(), Limit> {
        if self.max_states.is_some_and(|most| states > most) { Err(Limit::States) } else { Ok(()) }
    }

    /// Whether `bytes` more may be allocated. Small amounts are left for a poll to notice.
    pub fn claim(&self, bytes: usize) -> Result<(), Limit> {
        if bytes < 1 << 20 { Ok(()) } else { self.fits(bytes as u64) }
    }

    /// A vector of `len` copies of `item`, if there is room for it.
    pub fn filled<T: Clone>(&self, item: T, len: usize) -> Result<Vec<T>, Limit> {
        self.claim(len.saturating_mul(size_of::<T>()))?;
        Ok(vec![item; len])
    }

    /// Whether a set may take one more item. One that is full moves to a table of twice the size, all at once.
    pub fn claim_entry<T, S>(&self, set: &HashSet<T, S>) -> Result<(), Limit> {
        if set.len() < set.capacity() { Ok(()) } else { self.claim(set.len() * 5 / 2 * size_of::<T>()) }
    }

    /// Runs `work` that cannot poll, until time is up. To leave it would free no memory, so what it needs must have
    /// been claimed.
    pub fn wait_for<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Result<T, Limit> {
        wait_for(|| Ok(work()), || self.poll_clock().map(drop))?.map_err(|_| Limit::Memory)
    }

    fn fits(&self, bytes: u64) -> Result<(), Limit> {
        let wanted = self.gauge.bytes_in_use().saturating_add(bytes);
        // Asking the system what is free takes longer than a small search does.
        if wanted < 32 << 20 && self.max_memory.get().is_none() {
            return Ok(());
        }
        if wanted <= self.memory_limit() {
            return Ok(());
        }
        self.ran_out_of_shared_memory.fetch_or(self.is_shared.load(Relaxed), Relaxed);
        Err(Limit::Memory)
    }
}

/// The value in a cell, which `compute` fills unless it fails or is cut short.
pub fn once<T, E>(cell: &OnceLock<T>, compute: impl FnOnce() -> Result<T, E>) -> Result<&T, E> {
    match cell.get() {
        Some(value) => Ok(value),
        None => compute().map(|value| cell.get_or_init(|| value)),
    }
}

/// Runs `work` on a value that may be large, and gives the value back unless the work fails.
///
/// To free millions of small arrays takes a good part of the time that it took to build them. So when time is up or the
/// user has interrupted, another thread frees the value, and the stop is reported at once.
pub fn keep_unless_halted<T: Send + 'static>(mut value: T, work: impl FnOnce(&mut T) -> Run<()>) -> Run<T> {
    let Err(halt) = work(&mut value) else { return Ok(value) };
    if halt.is(Limit::Time) || halt.is(Limit::Interrupt) {
        // If the system refuses a thread, the value is freed here.
        let _ = std::thread::Builder::new().spawn(move || drop(value));
    }
    Err(halt)
}

/// The result of `work` that cannot poll, unless `poll` first gives a reason to wait no longer. The work has a thread
/// of its own, which is then left to end by itself.
pub fn wait_for<T: Send + 'static, E>(
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
    poll: impl Fn() -> Result<(), E>,
) -> Result<io::Result<T>, E> {
    let (sender, receiver) = mpsc::channel();
    let builder = std::thread::Builder::new().stack_size(STACK_BYTES);
    let thread = match builder.spawn(move || drop(sender.send(work()))) {
        Ok(thread) => thread,
        Err(refused) => return Ok(Err(refused)),
    };
    loop {
        match receiver.recv_timeout(MEASURE_EVERY) {
            Ok(result) => return Ok(result),
            Err(RecvTimeoutError::Timeout) => poll()?,
            Err(RecvTimeoutError::Disconnected) => {
                std::panic::resume_unwind(thread.join().expect_err("only a panic sends nothing"))
            }
        }
    }
}

/// Locks a mutex, even if another thread has panicked while holding it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `work` with enough stack for the deepest tree that the parser lets through.
pub fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(3 << 20, STACK_BYTES, work)
}

/// The stack that a thread which evaluates should be given.
pub const STACK_BYTES: usize = 16 << 20;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_stops_all_that_share_the_memory_and_nothing_after_them() {
        let limits = Limits::new(None, Some(1 << 40), None);
        assert!(!limits.share(|| assert_eq!(limits.poll(), Ok(()))));
        assert!(limits.share(|| {
            assert_eq!(limits.claim(usize::MAX), Err(Limit::Memory));
            assert_eq!(limits.poll(), Err(Limit::Memory));
        }));
        assert_eq!(limits.claim(usize::MAX), Err(Limit::Memory));
        assert_eq!(limits.poll(), Ok(()));
    }

    #[test]
    fn a_timeout_does_not_wait_for_a_value_to_be_freed() {
        /// Says on which thread it is dropped.
        struct Witness(mpsc::Sender<std::thread::ThreadId>);
        impl Drop for Witness {
            fn drop(&mut self) {
                self.0.send(std::thread::current().id()).unwrap();
            }
        }
        for (limit, is_freed_here) in [(Limit::Time, false), (Limit::Interrupt, false), (Limit::Memory, true)]
        {
            let (sender, receiver) = mpsc::channel();
            assert!(keep_unless_halted(Witness(sender), |_| Err(limit.into())).is_err());
            assert_eq!(receiver.recv().unwrap() == std::thread::current().id(), is_freed_here);
        }
    }

    #[test]
    fn work_that_cannot_poll_is_waited_for_only_until_time_is_up() {
        assert_eq!(Limits::default().wait_for(|| 7), Ok(7));
        let (_never_sends, receiver) = mpsc::channel::<()>();
        let limits = Limits::new(None, None, Some(Duration::ZERO));
        assert_eq!(limits.wait_for(move || receiver.recv()), Err(Limit::Time));
    }
}
