//! What a command is to work on: a session, its input, and how the answers are to be printed.

use std::ops::Deref;

use crate::api::Session;
use crate::lang::input::{Given, Reader};

pub struct Job {
    pub session: Session,
    pub given: Given,
    pub json: bool,
    /// Whether `--work-dir` would work for this command, so that it can be suggested when memory runs out.
    pub could_use_disk: bool,
    /// Whether a file with no `cases` takes several all the same, each from a new line on.
    pub takes_levels: bool,
    /// Whether the command counts or lists states, and so treats symmetric states as one.
    pub counts_forms: bool,
}

impl Deref for Job {
    type Target = Session;

    fn deref(&self) -> &Session {
        &self.session
    }
}

impl Job {
    pub fn cases(&self) -> Reader<'_> {
        if self.takes_levels {
            Reader::of_levels(&self.rules, &self.given, self.limits())
        } else {
            self.session.read(&self.given)
        }
    }
}
