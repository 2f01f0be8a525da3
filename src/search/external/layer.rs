//! A finished layer, with all that a search needs to go on from it.

use serde::{Deserialize, Serialize};

use super::event::Event;
use super::record::Shape;
use super::stream::{Reader, Stream};
use super::volume::Volume;
use crate::base::limits::Progress;
use crate::search::System;

/// What the search has found so far. It is the same in every process.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct History {
    /// The states at each depth, and the goals among them.
    pub states: Vec<u64>,
    pub goals: Vec<u64>,
    /// The bits in the longest path of the last layer.
    pub longest_path: u32,
    /// What there is in place of another layer, once that is known.
    pub end: Option<End>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum End {
    Exhausted,
    Event(Event),
}

impl History {
    pub fn progress(&self) -> Progress {
        Progress { depth: self.states.len().saturating_sub(1) as i64, states: total(&self.states) }
    }

    /// How many layers have been looked for, counting one that turned out to be the end.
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

/// What a layer knows besides its states.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Contents {
    pub history: History,
    /// How many of all the states have been this process's.
    pub held: u64,
    /// Whether every move can be undone, so that a state's successors lie at most one layer back.
    pub forgets: bool,
    /// The words of a path in the frontier's records.
    pub path_words: u16,
    /// The depths at which the sets of earlier keys were written.
    pub earlier: Vec<usize>,
}

/// Settled records or keys, in a stream for each partition of this process. An empty set may have no streams.
pub struct Set {
    pub volume: Volume,
    pub streams: Vec<Stream>,
}

impl Set {
    pub fn reader(&self, partition: usize, stride: usize) -> Reader<'_> {
        Reader::new(&self.volume, self.streams.get(partition).map_or(&[], Vec::as_slice), stride)
    }

    pub fn len(&self) -> u64 {
        self.streams.iter().flatten().map(|block| u64::from(block.records)).sum()
    }

    pub fn bytes(&self) -> u64 {
        self.streams.iter().flatten().map(|block| u64::from(block.bytes)).sum()
    }
}

pub struct Layer {
    pub contents: Contents,
    pub frontier: Set,
    /// The keys of the layers before, oldest first. Each set is over twice the size of the next, so there are few.
    pub earlier: Vec<Set>,
}

impl Layer {
    /// What the starts are found from.
    pub fn none() -> Self {
        let frontier = Set { volume: Volume::in_memory(), streams: Vec::new() };
        Self { contents: Contents::default(), frontier, earlier: Vec::new() }
    }

    pub fn shape(&self, system: &impl System) -> Shape {
        let profile = system.profile();
        Shape {
            key: profile.width,
            path: self.contents.path_words.into(),
            is_symmetric: profile.is_symmetric,
        }
    }

    pub fn sets(&self) -> impl Iterator<Item = &Set> {
        [&self.frontier].into_iter().chain(&self.earlier)
    }

    /// How many sets of keys the next layer takes over as they are. It merges the rest with the keys of this
    /// frontier. So a key is written again only when its set has grown by half, and not for every layer.
    pub fn lasting_sets(&self) -> usize {
        let (mut lasting, mut merged) = (&self.earlier[..], self.frontier.len());
        while let [older @ .., last] = lasting
            && last.len() <= 2 * merged
        {
            (lasting, merged) = (older, merged + last.len());
        }
        lasting.len()
    }
}
