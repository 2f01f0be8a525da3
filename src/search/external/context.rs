//! The environment of an external search: its work folder, and the collective operations (broadcast, all-gather and
//! all-to-all) by which its processes communicate.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::SearchRequest;
use super::folder::WorkFolder;
use crate::base::diagnostic::Diagnostic;
use crate::base::limits::{Limits, Run};

/// The words that one process sends to another in one round.
pub type Message = Vec<u64>;

/// The connection between the processes of a search. Communication goes in rounds, and every process takes part in
/// every round.
pub trait Transport: Send + Sync {
    /// Sends one message to each process, including this process, and waits for one message from each.
    fn exchange(&self, messages: Vec<Message>, limits: &Limits) -> Run<Vec<Message>>;

    /// Shuts the connection down cleanly, after the last round.
    fn close(&self) {}
}

/// The transport of a single-process search.
struct Loopback;

impl Transport for Loopback {
    fn exchange(&self, messages: Vec<Message>, _: &Limits) -> Run<Vec<Message>> {
        Ok(messages)
    }
}

/// A command from process 0 to the other processes, which only run the searches that process 0 asks for.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Instruction {
    Search(SearchRequest),
    /// Exit with this status.
    End(u8),
}

pub struct ExternalContext {
    /// The work folder. If there is none, the states stay in memory.
    pub folder: Option<WorkFolder>,
    pub process: usize,
    pub processes: usize,
    transport: Box<dyn Transport>,
    /// Whether this process has left a search which the others may still be in.
    is_out_of_step: AtomicBool,
}

impl ExternalContext {
    pub fn alone(folder: Option<WorkFolder>) -> Self {
        Self::shared(folder, 0, 1, Box::new(Loopback))
    }

    pub fn shared(
        folder: Option<WorkFolder>,
        process: usize,
        processes: usize,
        transport: Box<dyn Transport>,
    ) -> Self {
        Self { folder, process, processes, transport, is_out_of_step: false.into() }
    }

    pub fn is_out_of_step(&self) -> bool {
        self.is_out_of_step.load(Relaxed)
    }

    /// Sends an instruction to every other process. Only process 0 calls this.
    pub fn give(&self, instruction: Instruction, limits: &Limits) -> Run<()> {
        self.broadcast(Some(instruction), limits).map(drop)
    }

    /// Waits for the next instruction from process 0. Every other process calls this.
    pub fn await_instruction(&self, limits: &Limits) -> Run<Instruction> {
        self.broadcast(None, limits)
    }

    /// Closes the transport. Every process calls this after [`Instruction::End`].
    pub fn close(&self) {
        self.transport.close();
    }

    /// Runs a search that all processes finish together. If the search fails here, this process is marked as out of
    /// step.
    pub(super) fn run_collective<T>(&self, search: impl FnOnce() -> Run<T>) -> Run<T> {
        search().inspect_err(|_| self.is_out_of_step.store(self.processes > 1, Relaxed))
    }

    /// Returns the value of process 0 in every process. The other processes pass `None`.
    pub(super) fn broadcast<T: Serialize + DeserializeOwned>(
        &self,
        own: Option<T>,
        limits: &Limits,
    ) -> Run<T> {
        Ok(self.all_gather(&own, limits)?.swap_remove(0).ok_or_else(|| garbled(0))?)
    }

    /// Returns the value of each process in every process. It waits for them all, so it also serves as a barrier.
    pub(super) fn all_gather<T: Serialize + DeserializeOwned>(
        &self,
        own: &T,
        limits: &Limits,
    ) -> Run<Vec<T>> {
        let mut text = serde_json::to_vec(own).expect("a report is plain data");
        text.resize(text.len().next_multiple_of(size_of::<u64>()), b' ');
        let message: Message = text.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
        let read = |(process, message): (usize, Message)| {
            let text: Vec<u8> = message.into_iter().flat_map(u64::to_le_bytes).collect();
            serde_json::from_slice(&text).map_err(|_| garbled(process).into())
        };
        self.transport
            .exchange(vec![message; self.processes], limits)?
            .into_iter()
            .enumerate()
            .map(read)
            .collect()
    }

    /// Sends records of `stride` words to each process, and returns the records received. Returns `None` once no
    /// process has sent any records or has set `has_more`.
    pub(super) fn all_to_all(
        &self,
        mut messages: Vec<Message>,
        stride: usize,
        has_more: bool,
        limits: &Limits,
    ) -> Run<Option<Vec<Message>>> {
        let is_busy = has_more || messages.iter().any(|message| !message.is_empty());
        messages.iter_mut().for_each(|message| message.push(is_busy.into()));
        let (mut received, mut is_anyone_busy) = (self.transport.exchange(messages, limits)?, false);
        for (process, message) in received.iter_mut().enumerate() {
            let is_busy = message.pop().filter(|_| message.len().is_multiple_of(stride));
            is_anyone_busy |= is_busy.ok_or_else(|| garbled(process))? == 1;
        }
        Ok(is_anyone_busy.then_some(received))
    }
}

/// The error for a message that has arrived intact, but makes no sense to this process.
pub fn garbled(process: usize) -> Diagnostic {
    Diagnostic::new(format!("what came from process {process} is garbled"))
        .help("install the same build of puzzlerun on every machine, and run the same commands again")
}
