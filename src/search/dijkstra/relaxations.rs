//! One thread's share of a batch in Dijkstra's algorithm: expands states, and keeps the successors to which the
//! [`CostTable`] knows no better path. This only reads the table, so any number of threads can do it at once.

use super::cost_table::CostTable;
use crate::search::objective::Score;
use crate::search::{Expand, Failure, Objective, Successors, System, copy};

/// How many states are expanded at once.
const BATCH: usize = 64;

/// A move that may give its target state a better score.
#[derive(Clone, Copy)]
pub struct Relaxation {
    /// The slot of the move's source.
    pub parent: u32,
    pub score: Score,
}

pub struct RelaxationBuffer {
    pub relaxations: Vec<Relaxation>,
    /// The target state of each relaxation. The targets' `keys` are filled if the cost table is hashed, and their
    /// `slots` otherwise.
    pub states: Vec<u64>,
    pub keys: Vec<u64>,
    pub slots: Vec<u32>,
    /// How many successors were generated, including those not kept.
    pub generated: usize,
    objective: Objective,
    successors: Successors,
    found: Vec<u64>,
    /// The positions of the successors that are kept.
    kept: Vec<u32>,
}

impl RelaxationBuffer {
    pub fn new(system: &impl System) -> Self {
        let (relaxations, states, keys, slots, found, kept) = Default::default();
        let (objective, successors) = (system.profile().objective, Successors::new(system));
        Self { relaxations, states, keys, slots, generated: 0, objective, successors, found, kept }
    }

    /// Replaces the contents by the start states, with `parent` as the slot of their parent.
    pub fn start(
        &mut self,
        system: &impl System,
        worker: &mut impl Expand,
        parent: u32,
    ) -> Result<(), Failure> {
        self.successors.start(system, worker)?;
        self.relaxations = vec![Relaxation { parent, score: 0 }; self.successors.len()];
        self.states = self.successors.states().to_vec();
        self.keys = self.successors.keys().to_vec();
        Ok(())
    }

    /// Replaces the contents by the relaxations of the moves out of `states`, which have the given slots and all have
    /// `score`.
    pub fn gather(
        &mut self,
        worker: &mut impl Expand,
        cost_table: &CostTable,
        (states, slots): (&[u64], &[u32]),
        score: Score,
    ) -> Result<(), Failure> {
        self.relaxations.clear();
        self.states.clear();
        self.keys.clear();
        self.slots.clear();
        self.generated = 0;
        let width = self.successors.width();
        let batches = states.chunks(BATCH * width).zip(slots.chunks(BATCH));
        for (first, (states, parents)) in (0..).step_by(BATCH).zip(batches) {
            let expanded = worker.expand(states, parents.len(), &mut self.successors);
            expanded.map_err(|failure| Failure { at: first + failure.at, ..failure })?;
            let found = cost_table.find(worker, self.successors.keys(), width, &mut self.found);
            found.map_err(|halt| Failure::new(first, halt))?;
            self.keep_promising(cost_table, parents, score);
        }
        Ok(())
    }

    fn keep_promising(&mut self, cost_table: &CostTable, parents: &[u32], before: Score) {
        let (successors, objective) = (&self.successors, self.objective);
        let score_of = |position: usize| objective.extend(before, successors.cost(position));
        self.generated += successors.len();
        // Which successors are kept is unpredictable, so these loops are branch-free. The first loop reads only the
        // settled bit of each successor, which is far more likely to be in the cache than its score.
        self.kept.resize(successors.len(), 0);
        let mut open = 0;
        for (position, &slot) in self.found.iter().enumerate() {
            self.kept[open] = position as u32;
            open += usize::from(!cost_table.is_settled(slot));
        }
        self.kept[..open].iter().for_each(|&position| cost_table.prefetch(self.found[position as usize]));
        let mut count = 0;
        for index in 0..open {
            let position = self.kept[index] as usize;
            self.kept[count] = position as u32;
            count += usize::from(score_of(position) <= cost_table.score(self.found[position]));
        }
        let kept = self.kept[..count].iter().map(|&position| position as usize);

        let (ends, mut at) = (successors.ends(), 0);
        self.relaxations.extend(kept.clone().map(|position| {
            while ends[at] as usize <= position {
                at += 1;
            }
            Relaxation { parent: parents[at], score: score_of(position) }
        }));
        copy(successors.states(), successors.width(), kept.clone(), &mut self.states);
        match cost_table.is_hashed() {
            true => copy(successors.keys(), successors.width(), kept, &mut self.keys),
            false => self.slots.extend(kept.map(|position| self.found[position] as u32)),
        }
    }
}
