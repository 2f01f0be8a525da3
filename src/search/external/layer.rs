//! A finished layer of external BFS. It is a checkpoint: it holds everything that the search needs to continue.

use serde::{Deserialize, Serialize};

use super::event::Event;
use super::record::RecordLayout;
use super::storage::BlockStorage;
use super::stream::{SortedStream, StreamReader};
use crate::base::limits::Progress;
use crate::search::System;

/// What the search has found so far. Every process has the same history.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct LayerHistory {
    /// The number of states at each depth. `goals` has the number of goals at each depth.
    pub states: Vec<u64>,
    pub goals: Vec<u64>,
    /// The bits in the longest path of the last layer.
    pub longest_path: u32,
    /// Why there is no further layer, once that is known.
    pub end: Option<End>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum End {
    Exhausted,
    Event(Event),
}

impl LayerHistory {
    pub fn progress(&self) -> Progress {
        Progress { depth: self.states.len().saturating_sub(1) as i64, states: total(&self.states) }
    }

    /// How many steps the search has run: one for each layer, and one more if a step found the end.
    pub fn steps(&self) -> usize {
        self.states.len() + usize::from(self.end.is_some())
    }

    pub fn truncate(&mut self, layers: usize) {
        self.states.truncate(layers);
        self.goals.truncate(layers);
    }
}

pub fn total(counts: &[u64]) -> u64 {
    counts.iter().fold(0, |total, &count| total.saturating_add(count))
}

/// Everything that is stored with a layer besides its states.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct LayerMetadata {
    pub history: LayerHistory,
    /// How many of the states found so far belong to this process's partitions.
    pub held: u64,
    /// Whether older layers are dropped. That is sound if every move can be undone, as a state's successors then lie at
    /// most one layer back.
    pub forgets: bool,
    /// The words of a path in the frontier's records.
    pub path_words: u16,
    /// The depths at which the sets of earlier keys were written.
    pub earlier: Vec<usize>,
}

/// A set of records or keys, sorted and free of duplicates, with a stream for each partition of this process. An empty
/// set may have no streams.
pub struct RecordSet {
    pub storage: BlockStorage,
    pub streams: Vec<SortedStream>,
}

impl RecordSet {
    pub fn reader(&self, partition: usize, stride: usize) -> StreamReader<'_> {
        StreamReader::new(&self.storage, self.streams.get(partition).map_or(&[], Vec::as_slice), stride)
    }

    pub fn len(&self) -> u64 {
        self.streams.iter().flatten().map(|block| u64::from(block.records)).sum()
    }

    pub fn bytes(&self) -> u64 {
        self.streams.iter().flatten().map(|block| u64::from(block.bytes)).sum()
    }
}

pub struct Layer {
    pub metadata: LayerMetadata,
    pub frontier: RecordSet,
    /// The keys of the earlier layers (the closed list), oldest first. Each set is over twice the size of the next, so
    /// there are few sets.
    pub earlier: Vec<RecordSet>,
}

impl Layer {
    /// The empty layer before depth 0. A step from this layer yields the start states.
    pub fn none() -> Self {
        let frontier = RecordSet { storage: BlockStorage::in_memory(), streams: Vec::new() };
        Self { metadata: LayerMetadata::default(), frontier, earlier: Vec::new() }
    }

    pub fn layout(&self, system: &impl System) -> RecordLayout {
        let profile = system.profile();
        RecordLayout {
            key: profile.width,
            path: self.metadata.path_words.into(),
            is_symmetric: profile.is_symmetric,
        }
    }

    pub fn sets(&self) -> impl Iterator<Item = &RecordSet> {
        [&self.frontier].into_iter().chain(&self.earlier)
    }

    /// How many sets of earlier keys the next layer keeps unchanged. The remaining sets are merged with the keys of
    /// this frontier, as in a log-structured merge tree. So a key is rewritten only when its set grows by at least 50%,
    /// and not for every layer.
    pub fn unmerged_sets(&self) -> usize {
        let (mut unmerged, mut merged) = (&self.earlier[..], self.frontier.len());
        while let [older @ .., last] = unmerged
            && last.len() <= 2 * merged
        {
            (unmerged, merged) = (older, merged + last.len());
        }
        unmerged.len()
    }
}
