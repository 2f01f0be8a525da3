//! The distance table of Dijkstra's algorithm: each generated state's best score so far, and whether the state is
//! *settled*, which means that its score is final.
//!
//! A state's *slot* is its position in the table. At first that is its number in a hash table. Once the system's dense
//! index is small enough to pay, the slot is the state's index.

use bytesize::ByteSize;
use fixedbitset::FixedBitSet;

use crate::base::limits::{Limit, Limits, Run};
use crate::base::tuning::{COST_ENTRIES_PER_STATE, SMALL_COST_ENTRIES_PER_STATE};
use crate::search::memory::{Pages, prefetch};
use crate::search::objective::Score;
use crate::search::table::{NONE, StateTable};
use crate::search::{Expand, Resources, System, answers};

pub struct CostTable {
    /// `None` once the slots are dense indices.
    table: Option<StateTable>,
    /// The bitwise complement of each score, so that a slot that is still zero reads as the worst score.
    scores: Pages<u64>,
    is_generated: FixedBitSet,
    is_settled: FixedBitSet,
    len: u64,
}

impl CostTable {
    pub fn new(width: usize) -> Self {
        let (scores, is_generated, is_settled) = Default::default();
        Self { table: Some(StateTable::new(width)), scores, is_generated, is_settled, len: 0 }
    }

    /// How many states have been generated.
    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn is_hashed(&self) -> bool {
        self.table.is_some()
    }

    /// The best known score of a state. A state that has not been generated, whose slot may be [`NONE`], has the worst
    /// possible score.
    #[inline(always)]
    pub fn score(&self, slot: u64) -> Score {
        !self.scores.get(slot as usize).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub fn is_settled(&self, slot: u64) -> bool {
        self.is_settled.contains(slot as usize)
    }

    #[inline(always)]
    pub fn prefetch(&self, slot: u64) {
        prefetch(&self.scores, slot as usize);
    }

    /// Replaces `slots` by the slot of each of `keys`, or [`NONE`] for a key that has none yet. The keys must be
    /// reachable.
    pub fn find(
        &self,
        worker: &mut impl Expand,
        keys: &[u64],
        width: usize,
        slots: &mut Vec<u64>,
    ) -> Run<()> {
        let count = keys.len() / width;
        match &self.table {
            None => answers(count, slots, |out| worker.indices(keys, out))?,
            Some(table) => {
                let mut numbers = vec![NONE; count];
                table.find_all(keys, &mut numbers);
                slots.clear();
                slots.extend(numbers.into_iter().map(u64::from));
            }
        }
        Ok(())
    }

    /// Replaces `slots` by the slot of each of `keys`, and assigns slots to new keys. Does nothing once the slots are
    /// dense indices.
    pub fn assign_slots(&mut self, keys: &[u64], slots: &mut Vec<u32>, limits: &Limits) -> Result<(), Limit> {
        let Some(table) = &mut self.table else { return Ok(()) };
        table.intern(keys, slots, limits)?;
        if table.len() > self.scores.len() {
            let mut scores = Pages::new(table.len() * 3 / 2, limits)?;
            scores[..self.scores.len()].copy_from_slice(&self.scores);
            self.adopt(scores);
        }
        Ok(())
    }

    /// Records a path to a state, and returns whether the path is better than all earlier ones.
    #[inline(always)]
    pub fn improve(&mut self, slot: u32, score: Score) -> bool {
        let is_new = !self.is_generated.put(slot as usize);
        let known = &mut self.scores[slot as usize];
        let is_better = is_new | (score < !*known);
        *known = !score.min(!*known);
        self.len += u64::from(is_new);
        is_better
    }

    /// Makes a state's score final. Returns false if the state was already settled.
    #[inline(always)]
    pub fn settle(&mut self, slot: u32) -> bool {
        !self.is_settled.put(slot as usize)
    }

    /// Switches to the system's dense index, if there is one that is small enough and there is memory for it. Returns
    /// the new slot for each old slot.
    pub fn switch_to_index(
        &mut self,
        system: &impl System,
        worker: &mut impl Expand,
    ) -> Run<Option<Vec<u64>>> {
        let resources @ Resources { limits, thresholds, .. } = system.resources();
        let Some(table) = self.table.as_ref().filter(|_| thresholds.small_bitmap > 0) else {
            return Ok(None);
        };
        let small = (thresholds.small_bitmap / 8).min(self.len * SMALL_COST_ENTRIES_PER_STATE);
        let max_entries = small.max(self.len * COST_ENTRIES_PER_STATE).min(NONE.into());
        let size = system.index_size()?.filter(|&size| size <= max_entries);
        let Some(scores) = size.and_then(|size| Pages::new(size as usize, limits).ok()) else {
            return Ok(None);
        };
        let bytes = ByteSize(size_of_val(&scores[..]) as u64);
        resources.log(|| format!("visited set: {bytes} of costs, as the index is dense enough"));

        let mut indices = Vec::new();
        answers(table.len(), &mut indices, |out| worker.indices(table.keys(), out))?;
        let hashed = std::mem::replace(self, Self { table: None, ..Self::new(0) });
        self.adopt(scores);
        for (old, &new) in indices.iter().enumerate() {
            self.improve(new as u32, hashed.score(old as u64));
            self.is_settled.set(new as usize, hashed.is_settled[old]);
        }
        Ok(Some(indices))
    }

    fn adopt(&mut self, scores: Pages<u64>) {
        self.is_generated.grow(scores.len());
        self.is_settled.grow(scores.len());
        self.scores = scores;
    }
}
