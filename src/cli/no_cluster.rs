//! Stands in for `cluster/` in a build without that feature, where `--hosts` is an error.

use std::path::Path;

use super::question::Question;
use crate::api::host::Transport;
use crate::base::diagnostic::Diagnostic;
use crate::base::limits::{Limits, Run};

pub fn loss() -> &'static [String] {
    &[]
}

pub enum Member {}

impl Member {
    pub fn new(_hosts: &Path, _process: usize, _limits: &Limits) -> Run<Self> {
        let error = Diagnostic::new("this build of puzzlerun cannot share a search among processes");
        Err(error.help("build it with the feature `cluster`").into())
    }

    pub fn processes(&self) -> usize {
        match *self {}
    }

    pub fn join(self, _question: &Question, _limits: &Limits) -> Run<Box<dyn Transport>> {
        match self {}
    }
}
