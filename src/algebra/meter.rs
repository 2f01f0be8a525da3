//! Counts the work of an algebraic method, and says why one did not finish.

use std::fmt;

use crate::base::attempts::Retry;
use crate::base::limits::{Limit, Limits, Run};
use crate::search::Work;

/// The work between two checks of the limits.
const WORK_PER_POLL: Work = 1 << 14;

/// Why algebra does not answer a question about a case.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Obstacle {
    NotOneStart,
    /// The rules have lists, or something else that cannot be written as formulas in single cells.
    NoFormulas,
    Guarded,
    NotPermutations,
    TooLarge,
    Goal,
    /// The moves do not commute, so algebra has no best solution.
    NotCommuting,
    Costs,
    /// The moves add to counters, so algebra has no count of states.
    NotAGroup,
    /// More work might do it.
    Effort,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::NotOneStart => "there is not exactly one start",
            Self::NoFormulas => "the moves cannot be written as formulas in single cells",
            Self::Guarded => "some move is not always available",
            Self::NotPermutations => "the moves neither permute pieces nor add to counters",
            Self::TooLarge => "there are too many pieces, places or moves",
            Self::Goal => "the goal is not a short list of arrangements",
            Self::NotCommuting => "the moves do not commute",
            Self::Costs => "the aim is not the least sum of fixed costs above 0",
            Self::NotAGroup => "the moves cannot be undone",
            Self::Effort => "it would take too long",
        })
    }
}

pub type Unfinished = crate::base::limits::Unfinished<Obstacle>;

pub type Try<T> = Result<T, Unfinished>;

impl From<Obstacle> for Unfinished {
    fn from(obstacle: Obstacle) -> Self {
        Self::Obstacle(obstacle)
    }
}

impl From<Limit> for Unfinished {
    fn from(limit: Limit) -> Self {
        Self::Halt(limit.into())
    }
}

/// Separates a stop at a limit from an obstacle. A lack of memory is an obstacle, as another search may need less.
pub fn settled<T>(result: Try<T>) -> Run<Result<T, Obstacle>> {
    match result {
        Ok(found) => Ok(Ok(found)),
        Err(Unfinished::Obstacle(obstacle)) => Ok(Err(obstacle)),
        Err(Unfinished::Halt(halt)) if halt.is(Limit::Memory) => Ok(Err(Obstacle::TooLarge)),
        Err(Unfinished::Halt(halt)) => Err(halt),
    }
}

pub fn require(holds: bool, obstacle: Obstacle) -> Try<()> {
    if holds { Ok(()) } else { Err(obstacle.into()) }
}

/// A budget of work.
pub struct Meter<'a> {
    pub limits: &'a Limits,
    pub left: Work,
    since_poll: Work,
}

impl<'a> Meter<'a> {
    pub fn new(limits: &'a Limits, work: Work) -> Self {
        Self { limits, left: work, since_poll: 0 }
    }

    /// Fails with [`Obstacle::Effort`] once the budget is spent.
    #[inline]
    pub fn spend(&mut self, work: usize) -> Try<()> {
        self.left = self.left.checked_sub(work as Work).ok_or(Obstacle::Effort)?;
        self.since_poll += work as Work;
        if self.since_poll >= WORK_PER_POLL {
            self.since_poll = 0;
            self.limits.poll()?;
        }
        Ok(())
    }
}

impl Retry for Obstacle {
    fn is_lack_of_work(&self) -> bool {
        matches!(self, Self::Effort)
    }
}
