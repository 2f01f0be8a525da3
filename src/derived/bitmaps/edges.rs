//! The moves between *blocks* of states, indexed by source and by target, with parallel moves merged where possible.
//!
//! An edge takes each row (a word) of its source block to a row of its target, and shuffles the row's lanes (its bits).
//! Moves that are available on disjoint rows or lanes can share one edge. For example, Hanoi has 36 moves for the three
//! discs in its lanes, but a state allows at most six of them, and they merge into about that many shuffles.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::axis::{AxisTable, BLOCKED_ELEMENT};
use super::shuffle::Shuffle;
use super::{LANE, ROW};

#[derive(Clone, Copy)]
pub struct BlockEdge {
    pub source: u32,
    pub target: u32,
    /// Indices into [`BlockEdges::shuffles`] and [`BlockEdges::rows`].
    pub tables: [u32; 2],
}

pub struct BlockEdges {
    /// In order of target.
    all: Vec<BlockEdge>,
    /// For each block, where its incoming edges begin in `all`. A last entry marks the end.
    first_into: Vec<usize>,
    /// The target of each edge, in order of source.
    targets: Vec<u32>,
    /// For each block, where its outgoing edges begin in `targets`. A last entry marks the end.
    first_from: Vec<usize>,
    pub shuffles: Vec<Shuffle>,
    /// The row tables, each of which says where every row goes.
    pub rows: Vec<AxisTable>,
}

/// Interns the tables of both axes, and merges them. Lane tables are inverted, to say where each lane comes from. Two
/// tables can be merged if there is no index at which both have an entry.
#[derive(Default)]
struct TableMerger {
    tables: [IndexSet<AxisTable, FxBuildHasher>; 2],
    /// The memoised results of [`Self::merge`].
    merged: FxHashMap<Vec<[u32; 2]>, Vec<[u32; 2]>>,
}

impl BlockEdges {
    /// `found` must be sorted by source, and its `tables` must index `lanes` and `rows`.
    pub fn new(
        mut found: Vec<BlockEdge>,
        blocks: usize,
        lanes: Vec<AxisTable>,
        rows: Vec<AxisTable>,
    ) -> Self {
        let mut merger = TableMerger::default();
        let numbers = [(LANE, lanes.iter().map(|table| inverted(table)).collect()), (ROW, rows)];
        let numbers = numbers.map(|(axis, tables): (_, Vec<_>)| {
            let number = |table: AxisTable| {
                table.iter().any(|&to| to != BLOCKED_ELEMENT).then(|| merger.number(axis, table))
            };
            tables.into_iter().map(number).collect_vec()
        });
        let renumbered = |edge: &BlockEdge| {
            let [lane, row] = [LANE, ROW].map(|axis| numbers[axis][edge.tables[axis] as usize]);
            Some([lane?, row?])
        };

        let mut all = Vec::with_capacity(found.len());
        found.chunk_by_mut(|a, b| a.source == b.source).for_each(|own| own.sort_by_key(|edge| edge.target));
        for parallel in found.chunk_by(|a, b| (a.source, a.target) == (b.source, b.target)) {
            let edge = |tables| BlockEdge { tables, ..parallel[0] };
            match parallel {
                [only] => all.extend(renumbered(only).map(edge)),
                _ => all.extend(
                    merger.merge(parallel.iter().filter_map(renumbered).collect()).into_iter().map(edge),
                ),
            }
        }

        let targets = all.iter().map(|edge| edge.target).collect();
        let first_from = starts_of(all.iter().map(|edge| edge.source), blocks);
        let first_into = starts_of(all.iter().map(|edge| edge.target), blocks);
        all.sort_by_key(|edge| edge.target);
        let [lanes, rows] = merger.tables;
        let shuffles = lanes.iter().map(|sources| Shuffle::new(sources)).collect();
        Self { all, first_into, targets, first_from, shuffles, rows: rows.into_iter().collect() }
    }

    pub fn leading_to(&self, block: usize) -> &[BlockEdge] {
        &self.all[self.first_into[block]..self.first_into[block + 1]]
    }

    pub fn targets_of(&self, block: usize) -> &[u32] {
        &self.targets[self.first_from[block]..self.first_from[block + 1]]
    }
}

impl TableMerger {
    fn number(&mut self, axis: usize, table: AxisTable) -> u32 {
        self.tables[axis].insert_full(table).0 as u32
    }

    /// Merges the `[lane table, row table]` pairs of parallel edges into fewer pairs with the same combined effect.
    fn merge(&mut self, pairs: Vec<[u32; 2]>) -> Vec<[u32; 2]> {
        if let Some(known) = self.merged.get(&pairs) {
            return known.clone();
        }
        let distinct = pairs.iter().copied().unique().collect();
        let merged = [LANE, ROW].into_iter().fold(distinct, |pairs, axis| self.merge_along(axis, pairs));
        self.merged.insert(pairs, merged.clone());
        merged
    }

    /// Merges the tables of `axis`, among pairs that have the same table on the other axis.
    fn merge_along(&mut self, axis: usize, pairs: Vec<[u32; 2]>) -> Vec<[u32; 2]> {
        let mut unions = Vec::<([u32; 2], AxisTable)>::new();
        for pair in pairs {
            let table = &self.tables[axis][pair[axis] as usize];
            let has_room = |(first, union): &&mut ([u32; 2], AxisTable)| {
                first[1 - axis] == pair[1 - axis]
                    && union.iter().zip(table).all(|(&a, &b)| a.max(b) == BLOCKED_ELEMENT)
            };
            match unions.iter_mut().find(has_room) {
                Some((_, union)) => union.iter_mut().zip(table).for_each(|(a, &b)| *a = b.min(*a)),
                None => unions.push((pair, table.clone())),
            }
        }
        let numbered = |(mut pair, union): ([u32; 2], AxisTable)| {
            pair[axis] = self.number(axis, union);
            pair
        };
        unions.into_iter().map(numbered).collect()
    }
}

fn inverted(table: &[u16]) -> AxisTable {
    let mut sources = vec![BLOCKED_ELEMENT; table.len()];
    for (&to, from) in table.iter().zip(0..).filter(|(to, _)| **to != BLOCKED_ELEMENT) {
        debug_assert_eq!(sources[usize::from(to)], BLOCKED_ELEMENT, "two lanes lead to one");
        sources[usize::from(to)] = from;
    }
    sources.into()
}

/// The offset at which each block would begin if `list` were sorted, followed by the list's length.
fn starts_of(list: impl Iterator<Item = u32>, blocks: usize) -> Vec<usize> {
    let mut starts = vec![0; blocks + 1];
    list.for_each(|block| starts[block as usize + 1] += 1);
    (1..=blocks).for_each(|block| starts[block] += starts[block - 1]);
    starts
}
