//! Traps (Lipovetzky, Muise and Geffner, 2016): sets of facts that no goal state has, and that a move can only exchange
//! for another trap.
//!
//! Single facts are found together, as a greatest fixpoint. Those are Sokoban's dead squares. A larger trap is grown
//! from one fact: while some operator escapes from the set, a fact that blocks that operator is added. Those are its
//! frozen boxes.

use fixedbitset::FixedBitSet;
use itertools::Itertools;

use super::operators::{Fact, Operator, Task};
use crate::actions::Cube;
use crate::base::limits::{Limit, Limits};
use crate::base::tuning::{MAX_TRAP_FACTS, TRAP_TRIES};

struct TrapSearch<'a> {
    task: &'a Task,
    /// For each fact, the operators that may make it false.
    deleters: Vec<Vec<&'a Operator>>,
    traps: Vec<Vec<Fact>>,
    /// For each fact, the traps that have it.
    traps_with: Vec<Vec<usize>>,
    /// How many more sets may be tried for the current seed.
    tries: usize,
}

/// Some traps, smallest first.
pub fn find(task: &Task, goals: &[Cube], limits: &Limits) -> Result<Vec<Vec<Fact>>, Limit> {
    let mut deleters = vec![Vec::new(); task.reached.len()];
    for operator in &task.operators {
        for &new in &operator.added {
            let deleted = task.of_same_cell(new).filter(|&old| old != new && operator.allowed[old]);
            deleted.for_each(|old| deleters[old].push(operator));
        }
    }
    let is_in_no_goal = |&fact: &Fact| {
        let (cell, code) = task.meaning(fact);
        goals.iter().all(|goal| !goal[cell].contains(code))
    };
    let seeds = task.reached.ones().filter(is_in_no_goal).collect_vec();
    let traps_with = vec![Vec::new(); task.reached.len()];
    let mut search = TrapSearch { task, deleters, traps: Vec::new(), traps_with, tries: 0 };
    search.single_facts(&seeds).ones().for_each(|fact| search.record(vec![fact]));
    for (size, &seed) in (2..=MAX_TRAP_FACTS).cartesian_product(&seeds) {
        limits.poll()?;
        search.tries = TRAP_TRIES;
        search.grow(&mut vec![seed], size);
    }
    Ok(search.traps)
}

impl<'a> TrapSearch<'a> {
    /// The largest subset of `seeds` that no operator leads out of.
    fn single_facts(&self, seeds: &[Fact]) -> FixedBitSet {
        let mut kept = FixedBitSet::with_capacity(self.task.reached.len());
        kept.extend(seeds.iter().copied());
        loop {
            let escapes =
                |operator: &&Operator| !self.known_after(&[], operator).into_iter().any(|fact| kept[fact]);
            let lost = kept.ones().filter(|&fact| self.deleters[fact].iter().any(escapes)).collect_vec();
            if lost.is_empty() {
                return kept;
            }
            lost.into_iter().for_each(|fact| kept.remove(fact));
        }
    }

    /// Records the traps of up to `size` facts that are made by adding blockers to a set.
    fn grow(&mut self, facts: &mut Vec<Fact>, size: usize) {
        if self.tries == 0 || self.has_trap(facts) {
            return;
        }
        self.tries -= 1;
        let Some(escape) = self.escape_from(facts) else { return self.record(facts.clone()) };
        if facts.len() < size {
            for blocker in self.blockers(escape, facts) {
                facts.push(blocker);
                self.grow(facts, size);
                facts.pop();
            }
        }
    }

    /// An operator that may make one of these facts false without leading into a known trap.
    fn escape_from(&self, facts: &[Fact]) -> Option<&'a Operator> {
        let deleters = facts.iter().flat_map(|&fact| &self.deleters[fact]).copied();
        deleters
            .filter(|operator| facts.iter().all(|&fact| operator.allowed[fact]))
            .find(|operator| !self.has_trap(&self.known_after(facts, operator)))
    }

    /// The facts that rule an operator out and may hold together with `facts`. A cell with several such facts is passed
    /// over, as it is most likely the position of whoever makes the move, and so soon changes.
    fn blockers(&self, operator: &Operator, facts: &[Fact]) -> Vec<Fact> {
        let blocking = self.task.reached.difference(&operator.allowed);
        let by_cell = blocking.dedup_by_with_count(|&a, &b| self.task.of_same_cell(a).contains(&b));
        let alone = by_cell.filter(|&(count, _)| count == 1).map(|(_, fact)| fact);
        alone.filter(|&blocker| facts.iter().all(|&fact| self.task.together[fact][blocker])).collect()
    }

    /// The facts that are sure to hold after an operator, if `before` held.
    fn known_after(&self, before: &[Fact], operator: &Operator) -> Vec<Fact> {
        let is_kept =
            |&&fact: &&Fact| !operator.added.iter().any(|&new| self.task.of_same_cell(new).contains(&fact));
        before.iter().chain(&operator.required).filter(is_kept).chain(&operator.added).copied().collect()
    }

    fn has_trap(&self, facts: &[Fact]) -> bool {
        let mut traps = facts.iter().flat_map(|&fact| &self.traps_with[fact]);
        traps.any(|&trap| self.traps[trap].iter().all(|fact| facts.contains(fact)))
    }

    fn record(&mut self, trap: Vec<Fact>) {
        trap.iter().for_each(|&fact| self.traps_with[fact].push(self.traps.len()));
        self.traps.push(trap);
    }
}
