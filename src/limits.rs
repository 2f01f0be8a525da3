//! What may cut a computation short: time, memory, a count of states, or the user.
//!
//! There is no watchdog thread. Every long loop calls [`Limits::poll`], and every large allocation is
//! announced with [`Limits::claim`] first.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use crate::diagnostic::Diagnostic;

/// Reading the memory in use costs several system calls, so polls closer together than this skip it.
const MEASURE_EVERY: Duration = Duration::from_millis(2);

/// Which limit stopped a search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// It would have needed more memory than it may use.
    Memory,
    /// It met more states than it may visit.
    States,
    /// Its time ran out.
    Time,
    /// The user interrupted it.
    Interrupt,
}

/// How far a search has got.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The depth reached, or the cost in a search that goes by cost.
    pub depth: i64,
    /// The states met.
    pub states: u64,
}

/// What a search has shown of the solutions, without finding one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    /// None has fewer moves, where moves are what counts.
    Moves(i64),
    /// None costs less.
    LeastCost(i64),
    /// None costs more, where more is better.
    GreatestCost(i64),
}

impl Bound {
    pub fn value(self) -> i64 {
        let (Self::Moves(value) | Self::LeastCost(value) | Self::GreatestCost(value)) = self;
        value
    }

    /// Whether it says that no solution is as good as one of this cost.
    pub fn rules_out(self, cost: i64) -> bool {
        match self {
            Self::Moves(least) | Self::LeastCost(least) => cost < least,
            Self::GreatestCost(greatest) => cost > greatest,
        }
    }
}

/// Which limit cut a search short, and how far it had got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stop {
    pub limit: Limit,
    pub progress: Progress,
    /// Only a search for a solution has one.
    pub bound: Option<Bound>,
}

/// Why a computation ended without its result.
#[derive(Clone, Debug)]
pub enum Halt {
    Error(Diagnostic),
    Stopped(Box<Stop>),
}

impl Halt {
    /// Records how far the search had got, if this is a stop.
    pub fn after(mut self, progress: Progress) -> Self {
        if let Self::Stopped(stop) = &mut self {
            stop.progress = progress;
        }
        self
    }

    /// Records what is known of the solutions, if this is a stop.
    pub fn bounded(mut self, bound: Option<Bound>) -> Self {
        if let Self::Stopped(stop) = &mut self {
            stop.bound = bound;
        }
        self
    }

    /// Adds to the message, if this is an error.
    pub fn explain(self, add: impl FnOnce(Diagnostic) -> Diagnostic) -> Self {
        match self {
            Self::Error(error) => Self::Error(add(error)),
            stopped => stopped,
        }
    }

    pub fn is(&self, limit: Limit) -> bool {
        matches!(self, Self::Stopped(stop) if stop.limit == limit)
    }
}

impl From<Diagnostic> for Halt {
    fn from(error: Diagnostic) -> Self {
        Self::Error(error)
    }
}

impl From<Limit> for Halt {
    fn from(limit: Limit) -> Self {
        Self::Stopped(Box::new(Stop { limit, progress: Progress::default(), bound: None }))
    }
}

/// The result of anything that evaluates or searches.
pub type Run<T> = Result<T, Halt>;

/// Is told how searches are getting on, by any of their threads.
pub trait Watcher: Send + Sync {
    fn on_progress(&self, progress: Progress);

    /// What is being done besides searching, such as "building a table", and `None` when that is over.
    fn on_task(&self, task: Option<&str>);
}

/// The limits of one run, shared by all its cases and threads.
pub struct Limits {
    pub max_states: Option<u64>,
    /// In bytes, for the whole process. By default, most of what is free.
    pub max_memory: OnceLock<u64>,
    pub timeout: Option<Duration>,
    /// A search that goes deeper is of no more use, and its time is up.
    pub horizon: Option<i64>,
    pub interrupted: Arc<AtomicBool>,
    pub watcher: Option<Arc<dyn Watcher>>,
    started: Instant,
    /// When memory is next measured, in microseconds from the start.
    next_measure: AtomicU64,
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
            timeout,
            horizon: None,
            interrupted: Arc::default(),
            watcher: None,
            started: Instant::now(),
            next_measure: AtomicU64::new(0),
        }
    }

    pub fn time_left(&self) -> Option<Duration> {
        self.timeout.map(|timeout| timeout.saturating_sub(self.started.elapsed()))
    }

    pub fn poll(&self) -> Result<(), Limit> {
        if self.interrupted.load(Relaxed) {
            return Err(Limit::Interrupt);
        }
        let elapsed = self.started.elapsed();
        if self.timeout.is_some_and(|timeout| elapsed >= timeout) {
            return Err(Limit::Time);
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

    fn fits(&self, bytes: u64) -> Result<(), Limit> {
        let wanted = memory_in_use().saturating_add(bytes);
        // Asking the system what is free takes longer than a small search does.
        if wanted < 32 << 20 && self.max_memory.get().is_none() {
            return Ok(());
        }
        if wanted <= *self.max_memory.get_or_init(default_memory) { Ok(()) } else { Err(Limit::Memory) }
    }
}

/// The bytes that this process has resident.
pub fn memory_in_use() -> u64 {
    memory_stats::memory_stats().map_or(0, |usage| usage.physical_mem as u64)
}

/// What the process holds now, and four fifths of what the machine or its container has free.
fn default_memory() -> u64 {
    let Ok(mut system) = sysinfo::System::new() else { return u64::MAX };
    system.refresh_memory();
    let container = system.cgroup_limits().map(|cgroup| cgroup.total_memory.saturating_sub(cgroup.rss));
    match system.available_memory() {
        0 => u64::MAX,
        machine => memory_in_use() + machine.min(container.unwrap_or(machine)) / 5 * 4,
    }
}

/// The value in a cell, which `compute` fills unless it fails or is cut short.
pub fn once<T, E>(cell: &OnceLock<T>, compute: impl FnOnce() -> Result<T, E>) -> Result<&T, E> {
    match cell.get() {
        Some(value) => Ok(value),
        None => compute().map(|value| cell.get_or_init(|| value)),
    }
}

/// Runs `work` with enough stack for the deepest tree that the parser lets through.
pub fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(3 << 20, STACK_BYTES, work)
}

/// The stack that a thread which evaluates should be given.
pub const STACK_BYTES: usize = 16 << 20;
