//! Everything that the library offers: load a puzzle, bind its input, solve, explore.

use std::fmt;
use std::num::NonZero;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use crate::analyze::answer;
use crate::diagnostic::{Diagnostic, Source};
use crate::engine::{Engine, Settings, Space};
use crate::input::{Given, Reader};
use crate::limits::{Halt, Limit, Limits, Progress, Run, Stop, Watcher, with_stack};
use crate::search::bfs::Census;
use crate::solve::{Rating, Solver, cost, count};
use crate::typing::rules::{Facts, Hint, Rules};
use crate::typing::{self, Extras};
use crate::{eval, render};

/// A puzzle file that has been read and checked.
#[derive(Clone, Debug)]
pub struct Puzzle(Arc<Rules>);

/// A puzzle with the values of its inputs.
#[derive(Debug)]
pub struct Case(eval::Case);

/// How to search. Only a limit, or trust in a wrong hint, can change an answer.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// What runs the moves.
    pub engine: Engine,
    /// How many threads to use; all cores by default.
    pub threads: Option<NonZero<usize>>,
    /// The most states to visit.
    pub max_states: Option<u64>,
    /// The most bytes for the whole process to hold; by default, most of what is free.
    pub max_memory: Option<u64>,
    /// The longest time to take.
    pub timeout: Option<Duration>,
    /// Store `true` in this, from any thread, and the search soon ends with [`Limit::Interrupt`].
    pub cancel: Option<Arc<AtomicBool>>,
    /// The hints to believe without confirming, besides those that the file names in `trust`.
    pub trust: Vec<Hint>,
    on_progress: Option<Arc<Callback>>,
}

/// A search only calls it, so a panic in one cannot leave it half changed.
struct Callback(AssertUnwindSafe<Box<dyn Fn(Progress) + Send + Sync>>);

/// Whether a goal can be reached.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Answer {
    /// It can, and this is a way.
    Solved(Solution),
    /// It cannot.
    #[non_exhaustive]
    Impossible {
        /// The reason, in sentences whose wording may change.
        why: Vec<String>,
        /// The trusted hints that this verdict rests on.
        trusted: Vec<Hint>,
    },
}

/// A way to a goal. Only that of [`Case::solve_any`] may fail to be a best one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Solution {
    /// The names of the moves.
    pub moves: Vec<String>,
    /// The value of the puzzle's objective.
    pub cost: i64,
    /// Whether it is proved that no solution is better.
    pub is_best: bool,
    /// No solution has a better cost than this.
    pub bound: Option<i64>,
    /// The trusted hints that `is_best` and `bound` rest on.
    pub trusted: Vec<Hint>,
}

/// Why there is no answer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Error {
    /// The file or the input is wrong, or a move failed to evaluate.
    Invalid(Diagnostic),
    /// A limit stopped the search, which had got this far. After [`Limit::Unconfirmed`], [`Case::solve_any`] can still
    /// give a solution, and [`Options::trust`] an answer.
    Stopped(Limit, Progress),
}

impl Puzzle {
    /// Reads the text of a puzzle file. Messages call it `name`.
    pub fn parse(name: &str, text: &str) -> Result<Self, Error> {
        let rules = typing::load(Source::new(name, text), &Extras::default()).map_err(Error::Invalid)?;
        Ok(Self(Arc::new(rules)))
    }

    /// Reads an input, which is one case unless the file has `cases`. Defaults fill what it leaves out, and
    /// samples never do.
    pub fn cases(&self, input: &str) -> Result<Vec<Case>, Error> {
        self.read(&Given::text("input", input))
    }

    /// The case that the file's samples and defaults make. It is an error if some input has neither.
    pub fn sample(&self) -> Result<Case, Error> {
        Ok(self.read(&Given::default())?.pop().expect("with no text there is one case"))
    }

    fn read(&self, given: &Given) -> Result<Vec<Case>, Error> {
        let limits = Limits::default();
        let cases = || Reader::new(&self.0, given, &limits).map(|case| case.map(Case)).collect::<Run<_>>();
        with_stack(cases).map_err(|halt| Error::new(halt, &self.0))
    }
}

impl Case {
    /// Finds a best solution, or the reason there is none.
    pub fn solve(&self, options: &Options) -> Result<Answer, Error> {
        self.ask(options, |space| Answer::new(space, answer::find(&Solver::new(space))?))
    }

    /// Finds a good solution soon, as `solve --any` does. "Impossible" is as certain as with [`Self::solve`].
    pub fn solve_any(&self, options: &Options) -> Result<Answer, Error> {
        self.ask(options, |space| {
            Answer::new(space, answer::find_any(&Solver::new(space), Facts::default())?)
        })
    }

    /// Counts every reachable state. Under a `[symmetry]`, the states of one form count as one.
    pub fn explore(&self, options: &Options) -> Result<Census, Error> {
        self.ask(options, |space| Ok(count(space, None)?))
    }

    fn ask<T>(&self, options: &Options, question: impl FnOnce(&Space) -> Run<T>) -> Result<T, Error> {
        let settings = options.settings();
        with_stack(|| question(&Space::new(&self.0, &settings)?))
            .map_err(|halt| Error::new(halt, &self.0.rules))
    }
}

impl Options {
    /// Has `callback` told how far a search has got. It is called often, by any of the search's threads, and should
    /// return quickly. Searches may take turns on one case, each with figures of its own, so those can fall.
    pub fn on_progress(&mut self, callback: impl Fn(Progress) + Send + Sync + 'static) -> &mut Self {
        self.on_progress = Some(Arc::new(Callback(AssertUnwindSafe(Box::new(callback)))));
        self
    }

    /// Starts the clock.
    fn settings(&self) -> Settings {
        let mut limits = Limits::new(self.max_states, self.max_memory, self.timeout);
        limits.interrupted = self.cancel.clone().unwrap_or_default();
        limits.watcher = self.on_progress.clone().map(|callback| callback as _);
        Settings {
            engine: self.engine,
            threads: self.threads,
            trust: self.trust.clone(),
            limits,
            ..Settings::default()
        }
    }
}

impl Watcher for Callback {
    fn on_progress(&self, progress: Progress) {
        (*self.0)(progress);
    }
}

impl fmt::Debug for Callback {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Callback")
    }
}

impl Answer {
    fn new(space: &Space, found: answer::Answer) -> Run<Self> {
        let trusted = found.trusted;
        let Some(walk) = &found.solution else { return Ok(Self::Impossible { why: found.why, trusted }) };
        let cost = cost(space, walk)?;
        let Rating { is_best, bound } = found.rating.unwrap_or(Rating::best(cost));
        Ok(Self::Solved(Solution {
            moves: walk.names().map(str::to_owned).collect(),
            cost,
            is_best,
            bound,
            trusted,
        }))
    }
}

impl Error {
    fn new(halt: Halt, rules: &Rules) -> Self {
        match halt {
            Halt::Error(error) => Self::Invalid(error.locate(&rules.sources)),
            Halt::Stopped(stop) => Self::Stopped(stop.limit, stop.progress),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Invalid(error) => error.fmt(f),
            &Self::Stopped(limit, progress) => {
                f.write_str(&render::stop::describe(Stop::new(limit, progress)))
            }
        }
    }
}

impl std::error::Error for Error {}
