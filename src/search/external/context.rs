//! Where a search takes place: in which folder, and with which other processes.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::SearchRequest;
use super::folder::Folder;
use crate::base::diagnostic::Diagnostic;
use crate::base::limits::{Limits, Run};

/// The words that one process sends to another in one round.
pub type Message = Vec<u64>;

/// The means by which the processes of a search talk. They go in rounds, in each of which all take part.
pub trait Transport: Send + Sync {
    /// Sends a parcel to each process, this one included, and waits for one from each.
    fn exchange(&self, messages: Vec<Message>, limits: &Limits) -> Run<Vec<Message>>;

    /// Leaves in good order, after the last round.
    fn close(&self) {}
}

/// The post of a process that is by itself.
struct Alone;

impl Transport for Alone {
    fn exchange(&self, messages: Vec<Message>, _: &Limits) -> Run<Vec<Message>> {
        Ok(messages)
    }
}

/// What process 0 tells the others, which do nothing but its searches.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Instruction {
    Search(SearchRequest),
    /// With the exit status.
    End(u8),
}

pub struct ExternalContext {
    /// Without one, the states stay in memory.
    pub folder: Option<Folder>,
    pub process: usize,
    pub processes: usize,
    transport: Box<dyn Transport>,
    /// Whether this process has left a search which the others may still be in.
    is_out_of_step: AtomicBool,
}

impl ExternalContext {
    pub fn alone(folder: Option<Folder>) -> Self {
        Self::shared(folder, 0, 1, Box::new(Alone))
    }

    pub fn shared(
        folder: Option<Folder>,
        process: usize,
        processes: usize,
        transport: Box<dyn Transport>,
    ) -> Self {
        Self { folder, process, processes, transport, is_out_of_step: false.into() }
    }

    pub fn is_out_of_step(&self) -> bool {
        self.is_out_of_step.load(Relaxed)
    }

    /// For process 0.
    pub fn give(&self, order: Instruction, limits: &Limits) -> Run<()> {
        self.broadcast(Some(order), limits).map(drop)
    }

    /// For the others.
    pub fn await_instruction(&self, limits: &Limits) -> Run<Instruction> {
        self.broadcast(None, limits)
    }

    /// For all, after [`Instruction::End`].
    pub fn close(&self) {
        self.transport.close();
    }

    /// Runs a search that all processes end together, unless it fails.
    pub(super) fn together<T>(&self, search: impl FnOnce() -> Run<T>) -> Run<T> {
        search().inspect_err(|_| self.is_out_of_step.store(self.processes > 1, Relaxed))
    }

    /// The value of process 0, in every process. The others pass `None`.
    pub(super) fn broadcast<T: Serialize + DeserializeOwned>(
        &self,
        own: Option<T>,
        limits: &Limits,
    ) -> Run<T> {
        Ok(self.gather(&own, limits)?.swap_remove(0).ok_or_else(|| garbled(0))?)
    }

    /// The value of each process, once all have one.
    pub(super) fn gather<T: Serialize + DeserializeOwned>(&self, own: &T, limits: &Limits) -> Run<Vec<T>> {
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

    /// Sends records of `stride` words to each process, and gives those that have come. There is `None` once no
    /// process has sent any, or `has_more` to send.
    pub(super) fn trade(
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
