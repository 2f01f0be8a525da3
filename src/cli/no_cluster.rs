//! Stands in for `cluster/` in a build without that feature, where `--hosts` is an error.

use std::path::Path;

use super::run_spec::RunSpec;
use crate::api::host::Transport;
use crate::base::diagnostic::Diagnostic;
use crate::base::limits::{Limits, Run};

pub fn lost_peers() -> &'static [String] {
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

    pub fn join(self, _spec: &RunSpec, _limits: &Limits) -> Run<Box<dyn Transport>> {
        match self {}
    }
}
