//! What is known of a computation that was cut short: by what, how far it had got, and what it was doing.

use crate::base::diagnostic::{Diagnostic, Span};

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
    /// The user interrupted it, or the caller cancelled it.
    Interrupt,
    /// Another process that had a share of it is missing or lost.
    Peer,
    /// Its answer rests on a hint of the file, and to confirm that answer without the hint would take too long.
    Unconfirmed,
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

/// What a search has shown of the start's value for the player to move, without finding it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ValueBounds {
    /// The fewest moves in which that player might win, and might lose. `None` if that result is ruled out.
    Verdict {
        to_win: Option<u32>,
        to_lose: Option<u32>,
    },
    Margin {
        low: Option<i32>,
        high: Option<i32>,
    },
    /// The least and the most that a value with chance can be.
    Number {
        low: Option<f64>,
        high: Option<f64>,
    },
}

/// Work other than searching, which a limit may stop too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    Input,
    /// Computing the definition whose text is here.
    Definition(Span),
    Starts,
    Compiling,
    Actions,
    Tables,
    Proof,
    Algebra,
    Hints,
    Replay,
    Analysis,
    Ordering,
    Output,
}

/// Which limit cut a search short, and how far it had got.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stop {
    pub limit: Limit,
    pub progress: Progress,
    /// Only a search for a solution has one.
    pub bound: Option<Bound>,
    /// Only a search for a value has these.
    pub value: Option<ValueBounds>,
    pub task: Option<Task>,
    /// Whether the search of first choice had run out of memory, and it was a slower one that was stopped.
    pub has_fallen_back: bool,
    /// The names of the hints that the stopped work was to do without, if it was confirming an answer.
    pub unconfirmed: &'static [&'static str],
}

impl Stop {
    pub fn new(limit: Limit, progress: Progress) -> Self {
        Self {
            limit,
            progress,
            bound: None,
            value: None,
            task: None,
            has_fallen_back: false,
            unconfirmed: &[],
        }
    }
}

/// Why a derivation or a proof did not finish: it met an obstacle of its own kind, or the whole run was halted.
pub enum Unfinished<O> {
    Obstacle(O),
    Halt(Halt),
}

impl<O> From<Halt> for Unfinished<O> {
    fn from(halt: Halt) -> Self {
        Self::Halt(halt)
    }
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

    /// Records what is known of the start's value, if this is a stop.
    pub fn knowing(mut self, bounds: ValueBounds) -> Self {
        if let Self::Stopped(stop) = &mut self {
            stop.value = Some(bounds);
        }
        self
    }

    /// Records that memory had run out before, if this is a stop.
    pub fn fallen_back(mut self) -> Self {
        if let Self::Stopped(stop) = &mut self {
            stop.has_fallen_back = true;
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
        Self::Stopped(Box::new(Stop::new(limit, Progress::default())))
    }
}

/// The result of anything that evaluates or searches.
pub type Run<T> = Result<T, Halt>;

/// Names the work that a result comes from, for the message if a limit has stopped it.
pub trait During {
    /// The innermost name holds, and a stop that a search has given its progress is that search's.
    fn during(self, task: Task) -> Self;
}

impl During for Halt {
    fn during(mut self, task: Task) -> Self {
        if let Self::Stopped(stop) = &mut self
            && stop.progress.states == 0
        {
            stop.task.get_or_insert(task);
        }
        self
    }
}

impl<T> During for Run<T> {
    fn during(self, task: Task) -> Self {
        self.map_err(|halt| halt.during(task))
    }
}

/// `None` for an error, but not for a stop.
pub fn unless_failed<T>(result: Run<T>) -> Run<Option<T>> {
    match result {
        Err(Halt::Error(_)) => Ok(None),
        other => other.map(Some),
    }
}
