//! What a command prints for one case, sent on as it is made so that no answer is too long for the memory.

use std::io;

use serde::Serialize;

use super::console;
use crate::api::host::Solver;
use crate::base::limits::{Limit, Limits, Run};
use crate::render::{escaped_json, json};

/// About how many bytes are printed at once.
const CHUNK: usize = 1 << 16;

/// A short text is printed only if the command succeeds.
pub struct Printout<'a> {
    case: u64,
    limits: &'a Limits,
    /// Whether other cases may have to be printed first, so that all must be kept.
    is_held: bool,
    /// Whole characters, as they are added in whole strings.
    pending: Vec<u8>,
    /// Why the last write was refused.
    refusal: Option<Limit>,
}

impl<'a> Printout<'a> {
    pub fn new(solver: &Solver<'a>) -> Self {
        let (case, limits, is_held) = (solver.case.number, solver.limits(), solver.shares_cores());
        Self { case, limits, is_held, pending: Vec::new(), refusal: None }
    }

    /// Adds whole lines, after which a limit may end the text.
    pub fn lines(&mut self, text: &str) -> Run<()> {
        if self.add(text.as_bytes())? {
            self.limits.poll()?;
        }
        Ok(())
    }

    /// Adds the case's line of JSON. No limit ends one that has begun to be printed, as half an object is of no use.
    pub fn json(&mut self, object: impl Serialize) -> Run<()> {
        let object = json::numbered(self.case, object);
        if escaped_json::to_writer(&mut *self, &object).is_err() {
            return Err(self.refusal.expect("only a limit refuses a write").into());
        }
        self.add(b"\n")?;
        Ok(())
    }

    /// What has not been printed yet.
    pub fn rest(self) -> String {
        String::from_utf8(self.pending).expect("only whole characters are added")
    }

    /// Says whether it has printed anything.
    fn add(&mut self, bytes: &[u8]) -> Result<bool, Limit> {
        let chunks_before = self.pending.len() / CHUNK;
        self.pending.extend_from_slice(bytes);
        if self.pending.len() / CHUNK == chunks_before {
            return Ok(false);
        }
        if self.is_held {
            return self.limits.poll().map(|()| false);
        }
        console::print(&String::from_utf8_lossy(&self.pending));
        self.pending.clear();
        Ok(true)
    }
}

impl io::Write for Printout<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.refusal = self.add(bytes).err();
        if self.refusal.is_some() { Err(io::ErrorKind::Other.into()) } else { Ok(bytes.len()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
