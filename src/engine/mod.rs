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
use std::ops::Deref;
use std::sync::LazyLock;

use crate::eval::Case;
use crate::instance::Instance;
use crate::limits::{Limits, Run};
use compiled::Compiler;
pub use replay::Path;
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

/// An [`Instance`], with what it takes to search it.
pub struct Space<'a> {
    pub instance: Instance<'a>,
    pub settings: &'a Settings,
    /// Whether other cases are running beside this one, and so have the other cores.
    pub shares_cores: bool,
    compiler: Compiler,
}

impl<'a> Deref for Space<'a> {
    type Target = Instance<'a>;

    fn deref(&self) -> &Instance<'a> {
        &self.instance
    }
}

impl<'a> Space<'a> {
    pub fn new(case: &'a Case, settings: &'a Settings) -> Run<Self> {
        let instance = Instance::new(case, &settings.limits)?;
        Ok(Self { instance, settings, shares_cores: false, compiler: Compiler::default() })
    }

    /// The same case, begun from other states, which must all differ.
    pub fn begun_at(&self, starts: Vec<u64>) -> Self {
        self.under(self.settings, starts)
    }

    /// The same, with other settings.
    pub fn under<'b>(&self, settings: &'b Settings, starts: Vec<u64>) -> Space<'b>
    where
        'a: 'b,
    {
        let instance = self.instance.begun_at(starts, &settings.limits);
        Space { instance, settings, shares_cores: self.shares_cores, compiler: Compiler::default() }
    }

    pub fn threads(&self) -> usize {
        if self.shares_cores { 1 } else { self.settings.threads() }
    }

    pub fn log(&self, message: impl FnOnce() -> String) {
        if let Some(log) = self.settings.log {
            log(&message());
        }
    }
}
