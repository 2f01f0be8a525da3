//! One case as searches see it: packed states, and a [`Worker`] that turns a batch of them into their
//! successors.
//!
//! Both engines sit behind the worker and give the same answers, so `auto` can start on the evaluator and
//! change to native code in the middle of a search, once the work done has paid for compiling.

mod compiled;
mod interpreter;
mod replay;
mod worker;

use std::num::NonZero;
use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use crate::diagnostic::{Diagnostic, counted};
use crate::eval::{Case, Machine, Refusal};
use crate::layout::Layout;
use crate::limits::{Limits, Run};
use compiled::Compiler;
pub use replay::{Path, Step, Walk, abridge};
pub use worker::{Failure, Query, Successors, Worker};

/// What runs the moves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Engine {
    /// The evaluator for a small search, and native code once a search has grown
    #[default]
    Auto,
    /// The evaluator alone
    Eval,
    /// Native code from the start
    Native,
}

/// How searches are run. Only a limit can change an answer.
#[derive(Default)]
pub struct Settings {
    pub engine: Engine,
    /// All cores by default.
    pub threads: Option<NonZero<usize>>,
    pub limits: Limits,
    /// Is told which engine and visited set were chosen, and why.
    pub log: Option<fn(&str)>,
    pub thresholds: Thresholds,
}

impl Settings {
    pub fn threads(&self) -> usize {
        static CORES: LazyLock<usize> =
            LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZero::get));
        self.threads.map_or_else(|| *CORES, NonZero::get)
    }
}

/// The sizes at which a search changes its methods. Tests lower them to reach every method on small puzzles.
#[derive(Clone, Copy, Debug)]
pub struct Thresholds {
    /// The evaluator's steps after which `auto` thinks of compiling.
    pub compile_after: u64,
    /// How many times over each of those steps counts towards the cost of compiling.
    pub eagerness: u64,
    /// The states waiting in a queue that make it worth starting threads.
    pub wide_queue: usize,
    /// The states taken from a short queue after which the moves and the index are made into one kernel.
    pub sweep_after: usize,
    /// About how many words of successors one batch should make.
    pub batch_words: usize,
    /// The bits in a bitmap that is small enough to take over from any hash set.
    pub small_bitmap: u64,
    /// The cells in a box of bounds that is not worth shrinking with invariants.
    pub small_box: u64,
    /// The most combinations of a move's `for` that are written out rather than looped over.
    pub unrolled_moves: usize,
    /// The states after which A* gives way to IDA*, even with memory to spare.
    pub best_first_states: usize,
    /// The states after which a search pauses to reason about the moves, for a proof that it is hopeless and
    /// for an index.
    pub prove_after: u64,
    /// The layers of a backward search that are found by reading every move, before the moves are turned round.
    pub scanned_layers: usize,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            compile_after: 40_000,
            eagerness: 1,
            wide_queue: 8192,
            sweep_after: 1 << 17,
            batch_words: 8192,
            small_bitmap: 1 << 26,
            small_box: 1 << 22,
            unrolled_moves: 256,
            best_first_states: 1 << 31,
            prove_after: 4096,
            scanned_layers: 20,
        }
    }
}

pub struct Space<'a> {
    pub case: &'a Case,
    pub settings: &'a Settings,
    pub layout: Layout,
    /// The packed start states, all different.
    pub starts: Vec<u64>,
    /// What the user should know about start states that were dropped.
    pub notes: Vec<String>,
    /// Whether other cases are running beside this one, and so have the other cores.
    pub shares_cores: bool,
    compiler: Compiler,
}

impl<'a> Space<'a> {
    pub fn new(case: &'a Case, settings: &'a Settings) -> Run<Self> {
        let (layout, compiler) = (Layout::new(case)?, Compiler::default());
        let mut space = Self {
            case,
            settings,
            layout,
            starts: Vec::new(),
            notes: Vec::new(),
            shares_cores: false,
            compiler,
        };
        space.find_starts()?;
        Ok(space)
    }

    fn find_starts(&mut self) -> Run<()> {
        let mut machine = self.machine();
        machine.reset()?;
        let (mut seen, mut dropped) = (FxHashSet::default(), vec![0_u64; self.case.rules.always.len()]);
        machine.each_start(&mut |outcome| {
            match outcome.map(|state| self.layout.pack(state)) {
                Ok(words) if seen.insert(words.clone()) => self.starts.extend(words),
                Err(Refusal::Always(index)) => dropped[index] += 1,
                _ => {}
            }
            Ok(())
        })?;
        for ((name, _), &count) in
            self.case.rules.always.iter().zip(&dropped).filter(|(_, count)| **count > 0)
        {
            self.notes.push(format!(
                "dropped {} that `[always]` refuses, at `{name}`",
                counted(count, "start state")
            ));
        }
        Ok(())
    }

    /// The same case, begun from other states, which must all differ.
    pub fn begun_at(&self, starts: Vec<u64>) -> Self {
        Self {
            layout: self.layout.clone(),
            starts,
            notes: Vec::new(),
            compiler: Compiler::default(),
            ..*self
        }
    }

    /// The words in a packed state.
    #[inline]
    pub fn width(&self) -> usize {
        self.layout.words
    }

    #[inline]
    pub fn limits(&self) -> &'a Limits {
        &self.settings.limits
    }

    pub fn threads(&self) -> usize {
        if self.shares_cores { 1 } else { self.settings.threads() }
    }

    pub fn is_symmetric(&self) -> bool {
        self.case.rules.symmetry.is_some()
    }

    pub fn machine(&self) -> Machine<'a> {
        Machine::new(self.case, self.limits())
    }

    /// An evaluator that is in this state.
    pub fn machine_at(&self, state: &[u64]) -> Machine<'a> {
        let mut machine = self.machine();
        machine.state = self.layout.unpack(state);
        machine
    }

    pub fn start(&self, index: usize) -> &[u64] {
        &self.starts[index * self.width()..][..self.width()]
    }

    /// Adds the state in which an error arose to its message.
    pub fn in_state(&self, error: Diagnostic, state: &[u64]) -> Diagnostic {
        error.note(format!("in the state {}", self.case.describe(&self.layout.unpack(state))))
    }

    pub fn log(&self, message: impl FnOnce() -> String) {
        if let Some(log) = self.settings.log {
            log(&message());
        }
    }
}
