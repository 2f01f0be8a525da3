//! The result of counting a state space: the number of states in all, and at each depth.

use serde::{Serialize, Serializer};

use crate::base::limits::Halt;

/// The size and shape of a state space.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Census {
    /// How many states can be reached.
    pub states: u64,
    /// How many of the reachable states are goals.
    pub goals: u64,
    pub(crate) layers: Layers,
    /// Whether the count stopped at a requested depth, with more states beyond that depth.
    pub is_partial: bool,
}

/// A count that was cut short: the reason, and the layers that were finished by then.
#[derive(Debug)]
pub struct Unfinished {
    pub halt: Halt,
    pub layers: Layers,
}

impl From<Halt> for Unfinished {
    fn from(halt: Halt) -> Self {
        Self { halt, layers: Layers::default() }
    }
}

impl From<Unfinished> for Halt {
    fn from(unfinished: Unfinished) -> Self {
        unfinished.halt
    }
}

impl Census {
    /// The most moves that any state needs.
    pub fn depth(&self) -> usize {
        self.layers.depth()
    }

    /// How many states lie at each depth, from the start states on.
    pub fn layers(&self) -> impl Iterator<Item = u64> {
        self.layers.iter()
    }
}

/// The number of states at each depth. A small layer takes one byte, as a deep search has nearly as many layers as
/// states.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Layers {
    sizes: Vec<u8>,
    /// The true size of each layer whose entry in `sizes` is `u8::MAX`, in order.
    large: Vec<u64>,
}

impl Layers {
    #[inline]
    pub fn push(&mut self, size: u64) {
        self.sizes.push(size.try_into().unwrap_or(u8::MAX));
        if size >= u8::MAX.into() {
            self.large.push(size);
        }
    }

    pub fn len(&self) -> usize {
        self.sizes.len()
    }

    pub fn depth(&self) -> usize {
        self.len().saturating_sub(1)
    }

    pub fn iter(&self) -> impl Iterator<Item = u64> {
        let mut large = self.large.iter().copied();
        self.sizes
            .iter()
            .filter_map(move |&size| if size == u8::MAX { large.next() } else { Some(size.into()) })
    }
}

impl Serialize for Layers {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}
