//! How a program wants its questions searched.

use std::fmt;
use std::num::NonZero;
use std::ops::RangeInclusive;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use crate::base::limits::{Limits, Progress, Watcher};
use crate::engine::{Engine, Settings, Strategy};
use crate::lang::typing::rules::Hint;

/// How to search. Only a limit, or trust in a wrong hint, can change an answer.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// What runs the moves.
    pub engine: Engine,
    /// Whether bounds and tables may be derived from the rules.
    pub strategy: Strategy,
    /// How many threads to use; all cores by default.
    pub threads: Option<NonZero<usize>>,
    /// The most states to visit for one question.
    pub max_states: Option<u64>,
    /// The most bytes for a session's searches and tables to hold; by default, most of what is free. The memory of the
    /// rest of the program does not count.
    pub max_memory: Option<u64>,
    /// The longest time to take over one question.
    pub timeout: Option<Duration>,
    /// Store `true` in this, from any thread, and the search soon ends with [`Limit::Interrupt`](crate::Limit::Interrupt).
    pub cancel: Option<Arc<AtomicBool>>,
    /// The hints to believe without confirming, besides those that the file names in `trust`.
    pub trust: Vec<Hint>,
    on_progress: Option<Arc<Callback>>,
}

/// A search only calls it, so a panic in one cannot leave it half changed.
struct Callback(AssertUnwindSafe<Box<dyn Fn(Progress) + Send + Sync>>);

impl Options {
    /// Has `callback` told how far a search has got. It is called often, by any of the search's threads, and should
    /// return quickly. Searches may take turns on one case, each with figures of its own, so those can fall.
    pub fn on_progress(&mut self, callback: impl Fn(Progress) + Send + Sync + 'static) -> &mut Self {
        self.on_progress = Some(Arc::new(Callback(AssertUnwindSafe(Box::new(callback)))));
        self
    }

    pub(super) fn settings(&self) -> Settings {
        let mut limits = Limits::new(self.max_states, self.max_memory, self.timeout);
        limits.interrupted = self.cancel.clone().unwrap_or_default();
        limits.watcher = self.on_progress.clone().map(|callback| callback as _);
        Settings {
            engine: self.engine,
            strategy: self.strategy,
            threads: self.threads,
            trust: self.trust.clone(),
            limits,
            ..Settings::default()
        }
    }
}

impl Watcher for Callback {
    fn on_progress(&self, progress: Progress) {
        (*self.0)(progress);
    }
}

impl fmt::Debug for Callback {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Callback")
    }
}

/// Which levels [`Session::generate`](crate::Session::generate) is to look for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LevelOptions {
    /// The names of the inputs to change.
    pub vary: Vec<String>,
    /// How many levels to find.
    pub count: usize,
    /// Each seed gives its own levels, and always the same ones.
    pub seed: u64,
    /// The moves that a best solution may have.
    pub lengths: RangeInclusive<usize>,
    /// Signs of a varied board, each with how many of it a level may have.
    pub signs: Vec<(String, RangeInclusive<usize>)>,
    /// A condition that the first best solution must meet. It may name what a file's `score` may, such as `result.moves`.
    pub condition: Option<String>,
    /// Whether a level must have only one best solution.
    pub unique: bool,
    /// Whether a level must have no piece that could be removed without changing the length.
    pub minimal: bool,
}

impl LevelOptions {
    /// One level of any length, made by changing these inputs.
    pub fn varying(inputs: &[&str]) -> Self {
        let vary = inputs.iter().map(|&name| name.into()).collect();
        Self {
            vary,
            count: 1,
            seed: 0,
            lengths: 1..=usize::MAX,
            signs: Vec::new(),
            condition: None,
            unique: false,
            minimal: false,
        }
    }
}
