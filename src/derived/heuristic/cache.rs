//! Shares heuristic tables among the cases of a run and, through a [`TableStore`], between runs.

use std::hash::Hash;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use bytemuck::Pod;
use xxhash_rust::xxh3::Xxh3Default;

use crate::base::limits::{Limit, Limits, lock};
use crate::base::tuning::LEAST_CACHED_BYTES;
use crate::derived::heuristic::distances::BucketSearch;
use crate::derived::heuristic::selection::HeuristicSet;
use crate::derived::heuristic::survey::ModelSurvey;
use crate::derived::heuristic::zobrist::Zobrist;
use crate::derived::meter::{Meter, Metered};
use crate::derived::model::{Model, Place};
use crate::search::memory::Pages;

/// Part of every [`TableKey`]. Raise it whenever a table's layout or meaning changes, so that stale tables are not loaded.
const FORMAT: u32 = 1;

/// Identifies a stored table: a digest of the model, the table's parameters and the program's version.
pub type TableKey = u128;

/// Keeps tables between runs. A store may lose any table, but must never return bytes other than those it was given.
pub trait TableStore: Send + Sync {
    /// The size in bytes of the table under `key`, if there is one. The contents need not be verified yet.
    fn size(&self, key: TableKey) -> Option<usize>;

    /// Fills `bytes`, and returns whether they are complete and exactly what was saved under `key`.
    fn load(&self, key: TableKey, bytes: &mut [u8]) -> bool;

    fn save(&self, key: TableKey, bytes: &[u8]);
}

/// The heuristic tables of a run, shared by all its cases.
#[derive(Default)]
pub struct TableCache {
    pub store: Option<Box<dyn TableStore>>,
    /// Only the latest model's tables are kept, so that an input of many sizes does not fill the memory.
    latest: Mutex<Option<Arc<ModelTables>>>,
    /// How many cases are searching, and so share the cores.
    pub searching: AtomicUsize,
}

/// A model, with everything that has been computed from it.
pub struct ModelTables {
    pub model: Model,
    pub survey: ModelSurvey,
    pub zobrist: Zobrist,
    pub heuristics: Mutex<HeuristicSet>,
    /// The backward side of a bidirectional search, kept here between cases so that the next can resume it.
    pub backward: Mutex<Option<BucketSearch>>,
}

impl TableCache {
    pub fn with_store(store: Box<dyn TableStore>) -> Self {
        Self { store: Some(store), ..Self::default() }
    }

    /// The tables for `model`: those of the previous case if its model is equal, and otherwise a fresh set.
    pub fn model_tables(
        &self,
        model: Model,
        starts: &[Vec<Place>],
        limits: &Limits,
    ) -> Result<Arc<ModelTables>, Limit> {
        let mut latest = lock(&self.latest);
        latest.take_if(|model_tables| model_tables.model != model);
        if let Some(model_tables) = &*latest {
            return Ok(model_tables.clone());
        }
        let (heuristics, zobrist) = (HeuristicSet::new(&model, limits), Zobrist::new(&model, &model.moves));
        let survey = ModelSurvey::new(&model, starts, &heuristics.tables().move_pruning, &zobrist, limits)?;
        let model_tables =
            ModelTables { model, survey, zobrist, heuristics: heuristics.into(), backward: Mutex::default() };
        Ok(latest.insert(Arc::new(model_tables)).clone())
    }

    /// Whether a derived search has solved a case with the tables that are now cached.
    pub fn has_solved_a_case(&self) -> bool {
        let latest = lock(&self.latest).clone();
        latest.is_some_and(|model_tables| lock(&model_tables.heuristics).hardest_case_work > 0)
    }

    /// Drops the tables in memory, and returns whether there were any.
    pub fn clear(&self) -> bool {
        lock(&self.latest).take().is_some()
    }

    /// One case's share of `threads`, given how many cases are searching.
    pub fn share_of(&self, threads: usize) -> usize {
        threads.div_ceil(self.searching.load(Relaxed).max(1))
    }

    /// The size in bytes of a table, if the store has it.
    pub fn stored(&self, model: &Model, table: &impl Hash) -> Option<usize> {
        self.store.as_ref()?.size(key(model, table))
    }

    /// Loads a table from the store if it is there and `fits` accepts its length. Otherwise calls `build`, and saves
    /// the result if it is large enough to be worth keeping. `table` identifies the table among those of `model`.
    pub fn fetch<T: Pod>(
        &self,
        model: &Model,
        table: &impl Hash,
        meter: &Meter,
        fits: impl Fn(usize) -> bool,
        build: impl FnOnce() -> Metered<Pages<T>>,
    ) -> Metered<Pages<T>> {
        let Some(store) = &self.store else { return build() };
        let key = key(model, table);
        if let Some(len) = store.size(key).map(|bytes| bytes / size_of::<T>()).filter(|&len| fits(len))
            && let Ok(mut pages) = Pages::new(len, meter.resources.limits)
            && store.load(key, bytemuck::cast_slice_mut(&mut pages))
        {
            meter.resources.log(|| "tables: read from the cache".into());
            return Ok(pages);
        }
        let pages = build()?;
        if size_of_val(&pages[..]) >= LEAST_CACHED_BYTES {
            store.save(key, bytemuck::cast_slice(&pages));
        }
        Ok(pages)
    }
}

fn key(model: &Model, table: &impl Hash) -> TableKey {
    let mut digest = Xxh3Default::new();
    (env!("CARGO_PKG_VERSION"), FORMAT, model, table).hash(&mut digest);
    digest.digest128()
}
