//! One case as searches see it: a [`Space`] of packed states, and a [`Worker`] that turns a batch of them into their
//! successors.
//!
//! The evaluator and the JIT both sit behind the worker and give the same answers. So `--engine auto` can start on the
//! evaluator, and change to native code in the middle of a search, once the work done has paid for compiling.

mod actions;
mod asymmetry;
mod compiled;
mod games;
mod index;
mod interpreter;
mod pruned;
mod replay;
mod shared;
mod system;
mod worker;

use std::num::NonZero;
use std::ops::Deref;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};
use std::time::Duration;

use crate::actions::{Actions, Obstacle};
use crate::base::attempts::Attempts;
use crate::base::limits::{Limits, Run};
use crate::derived::{Method, TableCache};
use crate::ir::Function;
pub use crate::ir::Query;
use crate::jit::Kernel;
use crate::lang::eval::Case;
use crate::lang::instance::Instance;
use crate::lang::typing::rules::Hint;
use crate::proof::dead_ends::DeadEnds;
use crate::proof::symmetry::ProofCache;
use crate::ranking::Ranking;
use crate::search::external::ExternalContext;
use crate::search::{self, Profile};
use compiled::Slot;
use games::GameCache;
pub use shared::Families;
use shared::FamilyCode;
use std::sync::atomic::AtomicBool;
pub use worker::Worker;

/// What runs the moves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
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

/// What a search for a solution may derive from the rules.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Strategy {
    /// Tables and searches from both ends, once the plain search has grown
    #[default]
    Auto,
    /// Nothing: breadth first, cheapest first, or A* with the file's estimate
    Plain,
}

/// How searches are run. Only a limit can change an answer.
#[derive(Default)]
pub struct Settings {
    pub engine: Engine,
    pub strategy: Strategy,
    /// The hints to believe in this run, besides those that the file names in `trust`.
    pub trust: Vec<Hint>,
    /// The derived tables, which all cases share.
    pub table_cache: Arc<TableCache>,
    /// The native code that cases share.
    pub families: Arc<Families>,
    /// What the cases of a game share.
    pub games: Arc<GameCache>,
    /// The proofs of the symmetry, which cases may share.
    pub proofs: Arc<ProofCache>,
    /// Whether algebra has been tried on some case before any search, in vain.
    pub has_early_algebra_failed: Arc<AtomicBool>,
    /// Whether dead ends have been looked for early in some case, in vain.
    pub have_early_dead_ends_failed: Arc<AtomicBool>,
    /// The work folder or the cluster, if any. With one, states are counted and solved by an external search.
    pub external: Option<ExternalContext>,
    /// How many threads to use; all cores by default.
    pub threads: Option<NonZero<usize>>,
    pub limits: Limits,
    /// Receives notes on which engine and visited set were chosen, and why.
    pub log: Option<fn(&str)>,
    /// Receives warnings of what the user may not expect, such as what [`Engine::Native`] leaves to the evaluator.
    pub warn: Option<fn(&str)>,
    pub thresholds: Thresholds,
}

impl Settings {
    /// The same settings and shared tables, under other limits and with no work folder or cluster.
    pub fn with_limits(&self, limits: Limits) -> Self {
        Self {
            limits,
            trust: self.trust.clone(),
            table_cache: self.table_cache.clone(),
            families: self.families.clone(),
            games: self.games.clone(),
            proofs: self.proofs.clone(),
            has_early_algebra_failed: self.has_early_algebra_failed.clone(),
            have_early_dead_ends_failed: self.have_early_dead_ends_failed.clone(),
            external: None,
            ..*self
        }
    }

    /// Frees all derived tables, and says whether there were any.
    pub fn clear_tables(&self) -> bool {
        let had_tables = self.table_cache.clear();
        self.limits.gauge.release_freed();
        had_tables
    }

    pub fn threads(&self) -> usize {
        static CORES: LazyLock<usize> =
            LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZero::get));
        self.threads.map_or_else(|| *CORES, NonZero::get)
    }
}

/// The sizes at which the engine changes its methods. Tests lower them to reach every method on small puzzles.
#[derive(Clone, Copy, Debug)]
pub struct Thresholds {
    /// The evaluator's steps on one case after which `--engine auto` first considers compiling.
    pub compile_after: u64,
    /// The evaluator's steps on a family of cases after which it first considers compiling code that they share.
    pub share_after: u64,
    /// How many times over the work of a search counts towards the cost of compiling, and of deriving.
    pub eagerness: u64,
    /// The cells in a box of bounds that is not worth shrinking with invariants.
    pub small_box: u64,
    /// The most combinations of a move's `for` that are written out rather than looped over.
    pub unrolled_moves: usize,
    /// The evaluator's steps that the first case of a run spends on testing a trusted hint. Later cases spend less.
    pub sample_steps: u64,
    /// The time that confirming an answer without its hints may always take, however quickly the answer was found.
    pub confirm_for: Duration,
    pub method: Method,
    pub search: search::Thresholds,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            compile_after: 40_000,
            share_after: 40_000,
            // Without machine code each state of a plain search costs that much more, and derived ones cost the same.
            eagerness: if cfg!(feature = "native") { 1 } else { 64 },
            small_box: 1 << 22,
            unrolled_moves: 256,
            sample_steps: 20_000,
            confirm_for: Duration::from_secs(5),
            method: Method::Auto,
            search: search::Thresholds::default(),
        }
    }
}

/// An [`Instance`], with what it takes to search it.
pub struct Space<'a> {
    pub instance: Instance<'a>,
    pub settings: &'a Settings,
    /// Whether other cases are running beside this one, and so have the other cores.
    pub shares_cores: bool,
    profile: Profile,
    slots: Arc<[Slot; Function::COUNT]>,
    /// The patterns that no move of this space may complete.
    dead_ends: Option<Arc<DeadEnds>>,
    /// The latest attempt to derive actions. Copies of this space share it, as actions do not depend on starts or
    /// hints.
    actions: Arc<Attempts<Actions, Obstacle>>,
    /// The code of this case's family. Like `index` and `sweep`, it holds `None` once it is known that there is none.
    family_code: OnceLock<Option<Arc<Mutex<FamilyCode>>>>,
    index: OnceLock<Option<Ranking>>,
    sweep: OnceLock<Option<Kernel>>,
}

impl<'a> Deref for Space<'a> {
    type Target = Instance<'a>;

    fn deref(&self) -> &Instance<'a> {
        &self.instance
    }
}

impl<'a> Space<'a> {
    pub fn new(case: &'a Case, settings: &'a Settings) -> Run<Self> {
        Ok(Self::of(Instance::new(case, &settings.limits)?, settings))
    }

    fn of(instance: Instance<'a>, settings: &'a Settings) -> Self {
        Self {
            profile: system::profile(&instance),
            instance,
            settings,
            shares_cores: false,
            slots: Arc::default(),
            dead_ends: None,
            actions: Arc::default(),
            family_code: OnceLock::new(),
            index: OnceLock::new(),
            sweep: OnceLock::new(),
        }
    }

    /// The same case, begun from other states, which must all differ. It refuses any that is outside its types.
    pub fn begun_at(&self, starts: Vec<u64>) -> Run<Self> {
        self.copy(self.settings, self.limits(), starts)
    }

    /// The same case, begun from these states and with other settings.
    pub fn under<'b>(&self, settings: &'b Settings, starts: Vec<u64>) -> Run<Space<'b>>
    where
        'a: 'b,
    {
        self.copy(settings, &settings.limits, starts)
    }

    /// The same case, with other limits.
    pub fn within<'b>(&self, limits: &'b Limits) -> Run<Space<'b>>
    where
        'a: 'b,
    {
        self.copy(self.settings, limits, self.starts.clone())
    }

    /// The same case, in which no exact search uses these hints. An estimate may still guide a search for any solution.
    pub fn without(&self, hints: &[Hint]) -> Run<Self> {
        let mut same = self.begun_at(self.starts.clone())?;
        same.profile.has_estimate &= !hints.contains(&Hint::Estimate);
        if hints.contains(&Hint::Symmetry) {
            same.use_symmetry(false);
        }
        Ok(same)
    }

    /// Says whether the states of one standard form are to count as one. It must come before any search.
    pub fn use_symmetry(&mut self, is_used: bool) {
        self.instance.use_symmetry(is_used);
        self.profile.is_symmetric = self.instance.is_symmetric();
    }

    /// A copy that uses the same hints, and has compiled nothing yet.
    fn copy<'b>(&self, settings: &'b Settings, limits: &'b Limits, starts: Vec<u64>) -> Run<Space<'b>>
    where
        'a: 'b,
    {
        let mut space = Space::of(self.instance.begun_at(starts, limits)?, settings);
        (space.profile, space.shares_cores) = (self.profile, self.shares_cores);
        space.actions = self.actions.clone();
        Ok(space)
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
