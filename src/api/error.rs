//! Why a question has no answer.

use std::fmt;

use crate::base::diagnostic::Diagnostic;
use crate::base::limits::{Halt, Limit, Progress, Stop};
use crate::lang::typing::rules::Rules;
use crate::render;

/// Why there is no answer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Error {
    /// The file or the input is wrong, or a move failed to evaluate.
    Invalid(Diagnostic),
    /// A limit stopped the search, which had got this far. After [`Limit::Unconfirmed`], [`Session::solve_any`](crate::Session::solve_any) can still
    /// give a solution, and [`Options::trust`](crate::Options::trust) an answer.
    Stopped(Limit, Progress),
}

impl Error {
    pub(super) fn new(halt: Halt, rules: &Rules) -> Self {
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
