//! Counts the work of one case, so that the planner can decide by it and never by the clock.
//!
//! A unit of work is about one look at a table: some ten nanoseconds.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::base::limits::{During, Halt, Limit, Progress, Task};
use crate::search::Resources;

/// Why work was broken off.
pub enum Break {
    /// It has had its share for now.
    BudgetExceeded,
    Halt(Halt),
}

impl Break {
    /// Says that a stop came while a table was being built. How far the search had got is for its caller to add.
    pub fn in_table(self) -> Self {
        match self {
            Self::Halt(halt) => Self::Halt(halt.after(Progress::default()).during(Task::Tables)),
            Self::BudgetExceeded => Self::BudgetExceeded,
        }
    }
}

impl From<Halt> for Break {
    fn from(halt: Halt) -> Self {
        Self::Halt(halt)
    }
}

impl From<Limit> for Break {
    fn from(limit: Limit) -> Self {
        Self::Halt(limit.into())
    }
}

pub type Metered<T> = Result<T, Break>;

pub struct Meter<'a> {
    pub resources: Resources<'a>,
    /// The work past which it is broken off.
    pub ceiling: u64,
    /// The cost up to which the search has got, to be shown as its depth.
    pub depth: i64,
    work: AtomicU64,
    states: AtomicU64,
}

impl<'a> Meter<'a> {
    pub fn new(resources: Resources<'a>) -> Self {
        Self { resources, ceiling: u64::MAX, depth: 0, work: 0.into(), states: 0.into() }
    }

    pub fn work(&self) -> u64 {
        self.work.load(Relaxed)
    }

    pub fn progress(&self) -> Progress {
        Progress { depth: self.depth, states: self.states.load(Relaxed) }
    }

    /// Says which table is being built, until the limits are told of no task.
    pub fn announce(&self, table: &str) {
        self.resources.log(|| format!("tables: {table}"));
        self.resources.limits.announce(Some(&format!("building {table}")));
    }

    /// Records states that were visited and the work that they took, and polls the limits.
    pub fn charge(&self, states: u64, work: u64) -> Metered<()> {
        self.states.fetch_add(states, Relaxed);
        let before = self.work.fetch_add(work, Relaxed);
        self.resources.limits.report(self.progress())?;
        if before > self.ceiling { Err(Break::BudgetExceeded) } else { Ok(()) }
    }
}

/// One thread's work that its meter has not been told of yet.
pub struct PendingWork<'m> {
    meter: &'m Meter<'m>,
    states: u64,
    work: u64,
}

impl<'m> PendingWork<'m> {
    const MOST: u64 = 1 << 15;

    pub fn new(meter: &'m Meter<'m>) -> Self {
        Self { meter, states: 0, work: 0 }
    }

    #[inline]
    pub fn add(&mut self, states: usize, work: usize) -> Metered<()> {
        self.states += states as u64;
        self.work += work as u64;
        if self.work < Self::MOST { Ok(()) } else { self.settle() }
    }

    pub fn settle(&mut self) -> Metered<()> {
        self.meter.charge(std::mem::take(&mut self.states), std::mem::take(&mut self.work))
    }
}
