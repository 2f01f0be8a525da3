//! Buffers what a command prints for one case. Long output is flushed in chunks, so that it need not fit in memory.

use std::io;

use serde::Serialize;

use super::console;
use crate::api::host::Solver;
use crate::base::limits::{Limit, Limits, Run};
use crate::render::{escaped_json, json};

/// About how many bytes are printed at once.
const CHUNK_BYTES: usize = 1 << 16;

/// The output of one case. Output shorter than a chunk stays buffered, and so is printed only if the command succeeds.
pub struct CaseOutput<'a> {
    case: u64,
    limits: &'a Limits,
    /// Whether cases are running in parallel. Earlier cases may then have to be printed first, so nothing is flushed.
    is_held: bool,
    /// The bytes not yet printed. They are valid UTF-8, as only whole strings are added.
    pending: Vec<u8>,
    /// The limit that made the last write fail, which `io::Write` cannot return directly.
    limit_hit: Option<Limit>,
}

impl<'a> CaseOutput<'a> {
    pub fn new(solver: &Solver<'a>) -> Self {
        let (case, limits, is_held) = (solver.case.number, solver.limits(), solver.shares_cores());
        Self { case, limits, is_held, pending: Vec::new(), limit_hit: None }
    }

    /// Adds whole lines. Limits are checked after each flush, so a limit cuts the output only at the end of a line.
    pub fn lines(&mut self, text: &str) -> Run<()> {
        if self.add(text.as_bytes())? {
            self.limits.poll()?;
        }
        Ok(())
    }

    /// Adds the case's line of JSON. Once part of the line is printed no limit interrupts it, as half an object is of
    /// no use.
    pub fn json(&mut self, object: impl Serialize) -> Run<()> {
        let object = json::numbered(self.case, object);
        if escaped_json::to_writer(&mut *self, &object).is_err() {
            return Err(self.limit_hit.expect("only a limit refuses a write").into());
        }
        self.add(b"\n")?;
        Ok(())
    }

    /// What has not been printed yet.
    pub fn rest(self) -> String {
        String::from_utf8(self.pending).expect("only whole characters are added")
    }

    /// Buffers `bytes`, and flushes if a chunk is full. Returns whether anything was printed.
    #[inline]
    fn add(&mut self, bytes: &[u8]) -> Result<bool, Limit> {
        let chunks_before = self.pending.len() / CHUNK_BYTES;
        self.pending.extend_from_slice(bytes);
        if self.pending.len() / CHUNK_BYTES == chunks_before { Ok(false) } else { self.flush_chunk() }
    }

    #[cold]
    fn flush_chunk(&mut self) -> Result<bool, Limit> {
        if self.is_held {
            return self.limits.poll().map(|()| false);
        }
        console::print(str::from_utf8(&self.pending).expect("only whole characters are added"));
        self.pending.clear();
        Ok(true)
    }
}

impl io::Write for CaseOutput<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.add(bytes).map(drop).map_err(|limit| {
            self.limit_hit = Some(limit);
            io::ErrorKind::Other.into()
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
