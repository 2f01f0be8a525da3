//! Counts the work done on one case. The planner decides by this count and never by the clock, so runs are repeatable.
//!
//! A unit of work is about one table lookup: roughly ten nanoseconds.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::base::limits::{During, Halt, Limit, Progress, Task};
use crate::search::Resources;

/// Why a search or the building of a table stopped early.
pub enum Interruption {
    /// The work passed [`Meter::work_limit`]. The caller may try again later with a higher limit.
    BudgetExceeded,
    /// The run must stop, for example at a limit on time or memory.
    Halt(Halt),
}

impl Interruption {
    /// Marks a halt as having come while a table was being built. The progress is reset, because the caller fills in
    /// how far the search itself had got.
    pub fn in_table(self) -> Self {
        match self {
            Self::Halt(halt) => Self::Halt(halt.after(Progress::default()).during(Task::Tables)),
            Self::BudgetExceeded => Self::BudgetExceeded,
        }
    }
}

impl From<Halt> for Interruption {
    fn from(halt: Halt) -> Self {
        Self::Halt(halt)
    }
}

impl From<Limit> for Interruption {
    fn from(limit: Limit) -> Self {
        Self::Halt(limit.into())
    }
}

pub type Metered<T> = Result<T, Interruption>;

/// The work and states counted so far, shared by all the threads of one case.
pub struct Meter<'a> {
    pub resources: Resources<'a>,
    /// Once the work has passed this total, [`Meter::charge`] fails with [`Interruption::BudgetExceeded`].
    pub work_limit: u64,
    /// The cost that the search has reached, which progress reports show as its depth.
    pub depth: i64,
    work: AtomicU64,
    states: AtomicU64,
}

impl<'a> Meter<'a> {
    pub fn new(resources: Resources<'a>) -> Self {
        Self { resources, work_limit: u64::MAX, depth: 0, work: 0.into(), states: 0.into() }
    }

    pub fn work(&self) -> u64 {
        self.work.load(Relaxed)
    }

    pub fn progress(&self) -> Progress {
        Progress { depth: self.depth, states: self.states.load(Relaxed) }
    }

    /// Logs which table is being built, and shows it in progress reports until `Limits::announce(None)` is called.
    pub fn announce(&self, table: &str) {
        self.resources.log(|| format!("tables: {table}"));
        self.resources.limits.announce(Some(&format!("building {table}")));
    }

    /// Records states that were visited and the work that they took, and polls the limits.
    pub fn charge(&self, states: u64, work: u64) -> Metered<()> {
        self.states.fetch_add(states, Relaxed);
        let before = self.work.fetch_add(work, Relaxed);
        self.resources.limits.report(self.progress())?;
        if before > self.work_limit { Err(Interruption::BudgetExceeded) } else { Ok(()) }
    }
}

/// Work that one thread has counted but not yet added to the meter. Batching keeps atomics out of inner loops.
pub struct PendingWork<'m> {
    meter: &'m Meter<'m>,
    states: u64,
    work: u64,
}

impl<'m> PendingWork<'m> {
    const FLUSH_AT: u64 = 1 << 15;

    pub fn new(meter: &'m Meter<'m>) -> Self {
        Self { meter, states: 0, work: 0 }
    }

    #[inline]
    pub fn add(&mut self, states: usize, work: usize) -> Metered<()> {
        self.states += states as u64;
        self.work += work as u64;
        if self.work < Self::FLUSH_AT { Ok(()) } else { self.flush() }
    }

    pub fn flush(&mut self) -> Metered<()> {
        self.meter.charge(std::mem::take(&mut self.states), std::mem::take(&mut self.work))
    }
}
