//! Finds the first optimal solution in move order, once A* has found the optimal cost.
//!
//! A [`BoundedDfs`] with that cost as its bound finds the solution. A transposition table prunes a state that is known
//! to have a cheaper path, and a state that has already been entered at the same cost. Neither rule changes the answer,
//! so entries may be dropped when memory is short. With both rules and a consistent heuristic, no state is entered
//! twice.
//!
//! The puzzle is already solved at this point, so nothing here counts towards the limit on states, and errors in the
//! rules are not reported.

use super::bounded_dfs::{BoundedDfs, DfsOutcome};
use super::table::StateTable;
use super::{Budget, Found, Heuristic, Path, Score, Search, Status, System};
use crate::base::limits::{Limit, Limits, Progress, Run};

/// A set of states, with the least known cost of a path to each.
pub struct KnownCosts {
    pub table: StateTable,
    pub scores: Vec<Score>,
}

pub struct TieBreak<'a, S: System + 'a> {
    system: &'a S,
    heuristic: Heuristic<'a>,
    /// The solution that A* found, and its cost.
    path: Path,
    cost: Score,
    dfs: BoundedDfs<'a, S>,
    transpositions: TranspositionTable,
    /// How many states A* generated, plus how many others the depth-first search has entered.
    states: u64,
}

/// The states that the depth-first search remembers, in order to prune duplicates.
struct TranspositionTable {
    /// The states that A* generated. `is_entered` says whether each has been entered at its least known cost.
    known: KnownCosts,
    is_entered: Vec<bool>,
    /// The other states that have been entered. This table is cleared whenever it reaches `capacity` states.
    others: KnownCosts,
    capacity: usize,
    numbers: Vec<u32>,
}

impl<'a, S: System> TieBreak<'a, S> {
    pub fn new(
        system: &'a S,
        heuristic: Heuristic<'a>,
        path: Path,
        cost: Score,
        known: KnownCosts,
    ) -> Run<Self> {
        let (dfs, states) = (BoundedDfs::new(system, heuristic.clone(), cost)?, known.len() as u64);
        let transpositions = TranspositionTable::new(
            known,
            system.resources().thresholds.best_first_states,
            system.profile().width,
        );
        Ok(Self { system, heuristic, path, cost, dfs, transpositions, states })
    }

    fn run_dfs(&mut self, max_states: u64) -> Run<Option<DfsOutcome>> {
        let (limits, mut visits) = (self.system.resources().limits, 0_u64);
        while self.states <= max_states {
            visits += 1;
            if visits.is_multiple_of(256) {
                limits.poll()?;
            }
            let should_enter = |key: &[u64], path_cost| {
                Ok(self.transpositions.enter(key, path_cost, &mut self.states, limits)?)
            };
            if let Some(outcome) = self.dfs.advance(should_enter)? {
                return Ok(Some(outcome));
            }
        }
        Ok(None)
    }

    /// Restarts the depth-first search with a smaller transposition table. Returns false if the table cannot shrink.
    fn restart_in_less_memory(&mut self) -> Run<bool> {
        let width = self.system.profile().width;
        let (held, known) = (
            self.transpositions.others.len(),
            std::mem::replace(&mut self.transpositions.known, KnownCosts::new(width)),
        );
        self.transpositions = match known.len() {
            len if held > len / 4 => TranspositionTable::new(known, held / 2, width),
            0 => return Ok(false),
            len => TranspositionTable::new(KnownCosts::new(width), len / 2, width),
        };
        self.dfs = BoundedDfs::new(self.system, self.heuristic.clone(), self.cost)?;
        Ok(true)
    }
}

impl<S: System> Search for TieBreak<'_, S> {
    fn step(&mut self, budget: Budget) -> Run<Status> {
        let depth = self.cost as i64;
        loop {
            match self.run_dfs(budget.states()) {
                Ok(None) => return Ok(Status::Running { depth }),
                Ok(Some(DfsOutcome::Goal(first))) => return Ok(Status::Done(Found::Goal(first))),
                Err(halt) if !halt.is(Limit::Memory) => {
                    return Err(halt.after(Progress { depth, states: self.states }));
                }
                Err(_) if self.restart_in_less_memory()? => {}
                // Fall back on the solution that A* found. Either the heuristic overestimates along that solution,
                // which the caller will detect, or not even one path fits in memory.
                _ => return Ok(Status::Done(Found::Goal(std::mem::take(&mut self.path)))),
            }
        }
    }
}

impl KnownCosts {
    fn new(width: usize) -> Self {
        Self { table: StateTable::new(width), scores: Vec::new() }
    }

    fn len(&self) -> usize {
        self.scores.len()
    }
}

impl TranspositionTable {
    fn new(known: KnownCosts, capacity: usize, width: usize) -> Self {
        let is_entered = vec![false; known.len()];
        Self { known, is_entered, others: KnownCosts::new(width), capacity, numbers: Vec::new() }
    }

    /// Whether a state should be entered at this cost. If so, the state is recorded, and is counted in `states` unless
    /// A* generated it.
    fn enter(
        &mut self,
        key: &[u64],
        path_cost: Score,
        states: &mut u64,
        limits: &Limits,
    ) -> Result<bool, Limit> {
        if let Some(number) = self.known.table.find(key) {
            let (least, is_entered) = (&mut self.known.scores[number], &mut self.is_entered[number]);
            let should_enter = path_cost < *least || (path_cost == *least && !*is_entered);
            if should_enter {
                (*least, *is_entered) = (path_cost, true);
            }
            return Ok(should_enter);
        }
        match self.others.table.find(key) {
            Some(number) if self.others.scores[number] <= path_cost => return Ok(false),
            Some(number) => self.others.scores[number] = path_cost,
            None if self.capacity == 0 => {}
            None => {
                if self.others.len() == self.capacity {
                    self.others = KnownCosts::new(key.len());
                }
                self.others.table.intern(key, &mut self.numbers, limits)?;
                self.others.scores.push(path_cost);
            }
        }
        *states += 1;
        Ok(true)
    }
}
