//! Everything that the library offers: load a puzzle, bind its input, solve, explore.

use std::fmt;
use std::num::NonZero;
use std::sync::Arc;
use std::time::Duration;

use crate::analyze::answer;
use crate::diagnostic::{Diagnostic, Source};
use crate::engine::{Engine, Settings, Space};
use crate::input::{Given, Reader};
use crate::limits::{Halt, Limit, Limits, Progress, Run, Stop, with_stack};
use crate::search::bfs::Census;
use crate::solve::{Solver, cost};
use crate::typing::rules::Rules;
use crate::typing::{self, Extras};
use crate::{eval, render};

/// A puzzle file that has been read and checked.
#[derive(Clone, Debug)]
pub struct Puzzle(Arc<Rules>);

/// A puzzle with the values of its inputs.
#[derive(Debug)]
pub struct Case(eval::Case);

/// How to search. Only a limit can change an answer.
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
}

/// Whether a goal can be reached.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Answer {
    /// It can, and this is a best way.
    Solved(Solution),
    /// It cannot.
    #[non_exhaustive]
    Impossible {
        /// The reason, in sentences whose wording may change.
        why: Vec<String>,
    },
}

/// A best solution.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Solution {
    /// The names of the moves.
    pub moves: Vec<String>,
    /// The value of the puzzle's objective.
    pub cost: i64,
}

/// Why there is no answer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Error {
    /// The file or the input is wrong, or a move failed to evaluate.
    Invalid(Diagnostic),
    /// A limit stopped the search, which had got this far.
    Stopped(Limit, Progress),
}

impl Puzzle {
    /// Reads the text of a puzzle file. Messages call it `name`.
    pub fn parse(name: &str, text: &str) -> Result<Self, Error> {
        let rules = typing::load(Source::new(name, text), &Extras::default()).map_err(Error::Invalid)?;
        Ok(Self(Arc::new(rules)))
    }

    /// Reads an input, which is one case unless the file has `cases`. Defaults fill what it leaves out.
    pub fn cases(&self, input: &str) -> Result<Vec<Case>, Error> {
        let (given, limits) = (Given::text("input", input), Limits::default());
        let cases = || Reader::new(&self.0, &given, &limits).map(|case| case.map(Case)).collect::<Run<_>>();
        with_stack(cases).map_err(|halt| Error::new(halt, &self.0))
    }
}

impl Case {
    /// Finds a best solution, or the reason there is none.
    pub fn solve(&self, options: &Options) -> Result<Answer, Error> {
        self.ask(options, |solver| {
            let answer = answer::find(solver)?;
            Ok(match &answer.solution {
                Some(walk) => Answer::Solved(Solution {
                    moves: walk.names().map(str::to_owned).collect(),
                    cost: cost(solver.space, walk)?,
                }),
                None => Answer::Impossible { why: answer.why },
            })
        })
    }

    /// Counts every reachable state.
    pub fn explore(&self, options: &Options) -> Result<Census, Error> {
        self.ask(options, |solver| solver.census().cloned())
    }

    fn ask<T>(&self, options: &Options, question: impl FnOnce(&Solver) -> Run<T>) -> Result<T, Error> {
        let limits = Limits::new(options.max_states, options.max_memory, options.timeout);
        let settings =
            Settings { engine: options.engine, threads: options.threads, limits, ..Settings::default() };
        with_stack(|| question(&Solver::new(&Space::new(&self.0, &settings)?)))
            .map_err(|halt| Error::new(halt, &self.0.rules))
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
            &Self::Stopped(limit, progress) => f.write_str(&render::text::stop(Stop::new(limit, progress))),
        }
    }
}

impl std::error::Error for Error {}
