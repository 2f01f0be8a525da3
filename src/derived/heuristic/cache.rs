//! The tables that the cases of a run share, and the way to keep them between runs.

use std::hash::Hash;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use bytemuck::Pod;
use xxhash_rust::xxh3::Xxh3Default;

use crate::base::limits::{Limit, Limits, lock};
use crate::base::tuning::LEAST_CACHED_BYTES;
use crate::derived::heuristic::distances::Flood;
use crate::derived::heuristic::selection::HeuristicSet;
use crate::derived::heuristic::survey::Survey;
use crate::derived::heuristic::zobrist::Zobrist;
use crate::derived::meter::{Meter, Metered};
use crate::derived::model::{Model, Place};
use crate::search::memory::Pages;

/// To be raised whenever the same description would come to mean another table.
const FORMAT: u32 = 1;

/// A digest of a model, of which of its tables is meant, and of the program that built it.
pub type Key = u128;

/// Where tables are kept between runs. It may lose any, but must never give back other bytes than it was given.
pub trait Store: Send + Sync {
    /// How many bytes there seem to be under a key.
    fn size(&self, key: Key) -> Option<usize>;

    /// Fills `bytes`, and says whether they are whole and just those that were saved.
    fn load(&self, key: Key, bytes: &mut [u8]) -> bool;

    fn save(&self, key: Key, bytes: &[u8]);
}

#[derive(Default)]
pub struct TableCache {
    pub store: Option<Box<dyn Store>>,
    /// Only the latest model's tables are kept, so that an input of many sizes does not fill the memory.
    latest: Mutex<Option<Arc<ModelTables>>>,
    /// How many cases are searching, and so share the cores.
    pub searching: AtomicUsize,
}

/// All that is known of one model.
pub struct ModelTables {
    pub model: Model,
    pub survey: Survey,
    pub hashes: Zobrist,
    pub heuristics: Mutex<HeuristicSet>,
    /// The goal's side of a search from both ends, while no case is using it.
    pub backward: Mutex<Option<Flood>>,
}

impl TableCache {
    pub fn with_store(store: Box<dyn Store>) -> Self {
        Self { store: Some(store), ..Self::default() }
    }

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
        let (heuristics, hashes) = (HeuristicSet::new(&model, limits), Zobrist::new(&model, &model.moves));
        let survey = Survey::new(&model, starts, &heuristics.tables().sequences, &hashes, limits)?;
        let model_tables =
            ModelTables { model, survey, hashes, heuristics: heuristics.into(), backward: Mutex::default() };
        Ok(latest.insert(Arc::new(model_tables)).clone())
    }

    /// Whether tables have solved a case of this run, and are at hand for the next.
    pub fn is_proven(&self) -> bool {
        let latest = lock(&self.latest).clone();
        latest.is_some_and(|model_tables| lock(&model_tables.heuristics).hardest > 0)
    }

    /// Lets go of all tables, and says whether there were any.
    pub fn clear(&self) -> bool {
        lock(&self.latest).take().is_some()
    }

    /// How many of all the threads one case may use.
    pub fn share_of(&self, threads: usize) -> usize {
        threads.div_ceil(self.searching.load(Relaxed).max(1))
    }

    /// The bytes of a table that can be had without building it.
    pub fn stored(&self, model: &Model, table: &impl Hash) -> Option<usize> {
        self.store.as_ref()?.size(key(model, table))
    }

    /// A table from the store, if that has one of a length that `fits`, or else as `build` makes it.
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

fn key(model: &Model, table: &impl Hash) -> Key {
    let mut digest = Xxh3Default::new();
    (env!("CARGO_PKG_VERSION"), FORMAT, model, table).hash(&mut digest);
    digest.digest128()
}
