//! Maps a standard form to its state's number in a graph, by a hash table or by an array over the dense index.

use super::NONE;
use crate::base::limits::{Limit, Run};
use crate::search::memory::{Pages, prefetch};
use crate::search::table::StateTable;
use crate::search::{Expand, Profile, System, answers};

const BATCH: usize = 1024;
/// With more index entries than this for each state, an array would take more memory than a hash table.
const MAX_ENTRIES_PER_STATE: u64 = 6;

pub enum StateNumbering {
    Hashed(StateTable),
    /// For each dense index, the state's number plus one, or 0 if there is no such state.
    Dense(Pages<u32>),
}

impl StateNumbering {
    /// Numbers `states` in the order given. Their standard forms must all differ.
    pub fn new(system: &impl System, worker: &mut impl Expand, states: &[u64]) -> Run<Self> {
        let Profile { width, is_symmetric, .. } = system.profile();
        let limits = system.resources().limits;
        let len = u32::try_from(states.len() / width).ok().filter(|&len| len < NONE).ok_or(Limit::Memory)?;
        let mut numbering = match system.known_index_size() {
            Some(size) if size <= MAX_ENTRIES_PER_STATE * u64::from(len) => {
                Self::Dense(Pages::new(size as usize, limits)?)
            }
            _ => {
                let mut table = StateTable::new(width);
                table.reserve(len as usize, limits)?;
                Self::Hashed(table)
            }
        };
        let (mut count, mut indices, mut numbers) = (0, Vec::new(), Vec::new());
        for batch in states.chunks(BATCH * width) {
            let mut keys = batch.to_vec();
            if is_symmetric {
                worker.forms(batch, &mut keys)?;
            }
            match &mut numbering {
                Self::Hashed(table) => table.intern(&keys, &mut numbers, limits)?,
                Self::Dense(by_index) => {
                    answers(keys.len() / width, &mut indices, |out| worker.indices(&keys, out))?;
                    for &index in &indices {
                        debug_assert_eq!(by_index[index as usize], 0, "two forms have one index");
                        count += 1;
                        by_index[index as usize] = count;
                    }
                }
            }
            limits.poll()?;
        }
        Ok(numbering)
    }

    /// Fills `numbers` with the number of each form in `keys`, or [`NONE`]. An unreachable form may wrongly get the
    /// number of a reachable one.
    pub fn find_all(&self, worker: &mut impl Expand, keys: &[u64], numbers: &mut [u32]) -> Run<()> {
        match self {
            Self::Hashed(table) => table.find_all(keys, numbers),
            Self::Dense(by_index) => {
                let (by_index, mut indices) = (&by_index[..], vec![0; numbers.len()]);
                worker.indices(keys, &mut indices)?;
                indices.iter().for_each(|&index| prefetch(by_index, index as usize));
                for (number, index) in numbers.iter_mut().zip(indices) {
                    *number = by_index.get(index as usize).map_or(NONE, |number| number.wrapping_sub(1));
                }
            }
        }
        Ok(())
    }
}
