//! A puzzle file, and the cases that its inputs make.

use std::sync::Arc;

use super::{Answer, Error, Options, Session};
use crate::base::diagnostic::Source;
use crate::base::limits::{Limits, Run, with_stack};
use crate::lang::eval;
use crate::lang::input::{Given, Reader};
use crate::lang::spec::Included;
use crate::lang::typing::rules::Rules;
use crate::lang::typing::{self, Extras};
use crate::search::bfs::Census;

/// A puzzle file that has been read and checked.
#[derive(Clone, Debug)]
pub struct Puzzle(pub(super) Arc<Rules>);

/// A puzzle with the values of its inputs.
#[derive(Debug)]
pub struct Case(pub(super) eval::Case);

impl Puzzle {
    /// Reads the text of a puzzle file. Messages call it `name`.
    pub fn parse(name: &str, text: &str) -> Result<Self, Error> {
        Self::parse_including(name, text, &[])
    }

    /// Like [`Self::parse`], with the name and the text of each file that the puzzle may `include` besides the shipped ones.
    pub fn parse_including(name: &str, text: &str, files: &[(&str, &str)]) -> Result<Self, Error> {
        let included: Vec<_> = files
            .iter()
            .map(|&(name, text)| Included { name: name.into(), source: Source::new(name, text) })
            .collect();
        let extras = Extras { included: &included, ..Extras::default() };
        let rules = typing::load(Source::new(name, text), &extras).map_err(Error::Invalid)?;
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

/// Short cuts for a single question. Each makes a [`Session`] of its own, and so shares no tables.
impl Case {
    /// As [`Session::solve`].
    pub fn solve(&self, options: &Options) -> Result<Answer, Error> {
        self.session(options).solve(self)
    }

    /// As [`Session::solve_any`].
    pub fn solve_any(&self, options: &Options) -> Result<Answer, Error> {
        self.session(options).solve_any(self)
    }

    /// As [`Session::stats`], to any depth.
    pub fn explore(&self, options: &Options) -> Result<Census, Error> {
        self.session(options).stats(self, None)
    }

    fn session(&self, options: &Options) -> Session {
        Session::new(&Puzzle(self.0.rules.clone()), options)
    }
}
