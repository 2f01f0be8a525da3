//! Searching an array. A long one that is searched again and again earns a hash table, which every copy of it shares.

use std::cmp::Ordering;
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU8, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Array, Items, Value};

/// An array of no more cells than this is always scanned.
const SHORT: usize = 24;
/// Building a table takes about as long as this many scans.
const SCANS: u8 = 8;

/// It is no part of an array's value: all indexes are equal, and a clone starts afresh.
#[derive(Debug, Default)]
pub struct Index {
    scans: AtomicU8,
    /// A hash of the items, or 0 until it is asked for.
    digest: AtomicU32,
    table: OnceLock<Box<Table>>,
}

#[derive(Debug)]
struct Table {
    /// How far down in the array the keys lie. Its own items are at depth 1.
    depth: usize,
    /// The first item that is, or holds, each key.
    first: FxHashMap<Value, usize>,
}

impl Table {
    fn new(depth: usize, capacity: usize) -> Self {
        Self { depth, first: FxHashMap::with_capacity_and_hasher(capacity, Default::default()) }
    }

    fn add(&mut self, place: usize, value: &Value, depth: usize) {
        match depth {
            1 => _ = self.first.entry(value.clone()).or_insert(place),
            _ => value.items().iter().for_each(|inner| self.add(place, inner, depth - 1)),
        }
    }

    fn extend(&mut self, first: usize, items: &[Value]) {
        items.iter().zip(first..).for_each(|(item, place)| self.add(place, item, self.depth));
    }
}

impl Index {
    /// Takes in items that are appended from the place `first` on.
    pub fn extend(&mut self, first: usize, items: &[Value]) {
        *self.digest.get_mut() = 0;
        if let Some(table) = self.table.get_mut() {
            table.extend(first, items);
        }
    }
}

impl Array {
    /// A hash that is kept, so that a word which is looked up again and again is read only once.
    pub(super) fn digest(&self) -> u32 {
        let mut digest = self.index.digest.load(Relaxed);
        if digest == 0 {
            digest = FxBuildHasher.hash_one(&self.items[..]) as u32;
            self.index.digest.store(digest, Relaxed);
        }
        digest
    }

    /// The table for a search this deep, if the array has earned one.
    fn table(&self, depth: usize) -> Option<&Table> {
        let Index { scans, table, .. } = &self.index;
        if table.get().is_none() && (self.cells <= SHORT || scans.fetch_add(1, Relaxed) < SCANS) {
            return None;
        }
        let table = table.get_or_init(|| {
            let mut table = Table::new(depth, self.items.len());
            table.extend(0, &self.items);
            table.into()
        });
        Some(&**table).filter(|table| table.depth == depth)
    }
}

impl Value {
    /// The place of the first item that is `wanted`.
    pub fn place_of(&self, wanted: &Value) -> Option<usize> {
        self.place_holding(wanted, 1)
    }

    /// The place of the first item that leads to `wanted`, which lies `depth` levels down.
    pub fn place_holding(&self, wanted: &Value, depth: usize) -> Option<usize> {
        let Self::Array(array) = self else { return None };
        match array.table(depth) {
            Some(table) => table.first.get(wanted).copied(),
            None => array.items.iter().position(|item| item.holds(wanted, depth - 1)),
        }
    }

    fn holds(&self, wanted: &Value, depth: usize) -> bool {
        if depth == 0 {
            self == wanted
        } else {
            self.items().iter().any(|item| item.holds(wanted, depth - 1))
        }
    }

    /// About how many cells of the array the next search this deep will look at.
    pub fn cells_searched(&self, depth: usize) -> usize {
        match self {
            Self::Array(array) if array.index.table.get().is_some_and(|table| table.depth == depth) => {
                SHORT / 2
            }
            _ => self.cells(),
        }
    }

    /// The first occurrence of each item. `visit` is told, for each item in turn, its place among those.
    pub fn unique_with(&self, mut visit: impl FnMut(usize)) -> Value {
        let (mut table, mut kept) = (Table::new(1, 0), Items::new());
        for item in self.items() {
            let known = match self.cells() {
                ..=SHORT => kept.iter().position(|earlier| earlier == item),
                _ => table.first.get(item).copied(),
            };
            visit(known.unwrap_or(kept.len()));
            if known.is_none() {
                table.first.extend((self.cells() > SHORT).then(|| (item.clone(), kept.len())));
                kept.push(item.clone());
            }
        }
        let table = if self.cells() > SHORT { OnceLock::from(Box::new(table)) } else { OnceLock::new() };
        let cells = kept.iter().map(Value::cells).sum();
        Self::Array(Arc::new(Array { items: kept, cells, index: Index { table, ..Index::default() } }))
    }

    /// The first occurrence of each item.
    pub fn unique(&self) -> Value {
        self.unique_with(drop)
    }
}

impl Clone for Index {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl PartialEq for Index {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Index {}

impl PartialOrd for Index {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Index {
    fn cmp(&self, _: &Self) -> Ordering {
        Ordering::Equal
    }
}
