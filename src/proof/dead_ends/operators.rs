//! A puzzle's actions as STRIPS operators over *facts*. A fact says that one cell has one code.
//!
//! The h² analysis (Haslum and Geffner, 2000) finds which pairs of facts may hold together in a reachable state. It
//! learns, for instance, that a Sokoban keeper never stands on a box, which no single action says.

use std::ops::Range;

use fixedbitset::FixedBitSet;
use itertools::Itertools;

use crate::actions::{Action, Actions, Codes, Cube, Effect};
use crate::base::limits::{Limit, Limits};

const MAX_FACTS: usize = 1 << 12;
const MAX_OPERATORS: usize = 1 << 13;
/// The most start states whose pairs of facts are gone through.
const MAX_STARTS: usize = 64;

pub type Fact = usize;

pub struct Operator {
    /// The facts that must hold.
    pub required: Vec<Fact>,
    /// Every fact that may hold when the operator applies.
    pub allowed: FixedBitSet,
    /// One fact for each cell that the operator writes.
    pub added: Vec<Fact>,
}

/// The operators that may ever apply, and the pairs of facts that may ever hold.
pub struct Task {
    /// The facts of each cell, in order of code.
    facts: Vec<Range<Fact>>,
    cell_of: Vec<usize>,
    pub operators: Vec<Operator>,
    pub reached: FixedBitSet,
    /// For each fact, the facts that may hold together with it.
    pub together: Vec<FixedBitSet>,
}

impl Task {
    /// `None` if there would be too many facts or operators.
    pub fn new(actions: &Actions, starts: &[Vec<u8>], limits: &Limits) -> Result<Option<Self>, Limit> {
        let (mut facts, mut cell_of) = (Vec::new(), Vec::new());
        for (cell, codes) in actions.bounds.iter().enumerate() {
            facts.push(cell_of.len()..cell_of.len() + codes.end());
            cell_of.resize(cell_of.len() + codes.end(), cell);
        }
        if cell_of.len() > MAX_FACTS || starts.len() > MAX_STARTS {
            return Ok(None);
        }
        let reached = FixedBitSet::with_capacity(cell_of.len());
        let together = vec![reached.clone(); cell_of.len()];
        let mut task = Self { facts, cell_of, operators: Vec::new(), reached, together };
        let counts = actions.actions.iter().map(|action| {
            sources(action).map(|source| action.guard[source].len()).fold(1, usize::saturating_mul)
        });
        if counts.fold(0, usize::saturating_add) > MAX_OPERATORS {
            return Ok(None);
        }
        let mut operators = actions.actions.iter().flat_map(|action| task.operators_of(action)).collect_vec();
        for start in starts {
            let facts = task.set_of(start.iter().enumerate().map(|(cell, &code)| task.fact(cell, code)));
            facts.ones().for_each(|fact| _ = task.join(fact, &facts));
        }
        while task.apply_all(&operators) {
            limits.poll()?;
        }
        operators.retain_mut(|operator| {
            let possible = task.possible(&operator.required, &operator.allowed);
            possible.map(|possible| operator.allowed = possible).is_some()
        });
        Ok(Some(Self { operators, ..task }))
    }

    fn fact(&self, cell: usize, code: u8) -> Fact {
        self.facts[cell].start + usize::from(code)
    }

    /// A fact's cell and code.
    pub fn meaning(&self, fact: Fact) -> (usize, u8) {
        (self.cell_of[fact], (fact - self.facts[self.cell_of[fact]].start) as u8)
    }

    /// All the facts about the same cell as this one.
    pub fn of_same_cell(&self, fact: Fact) -> Range<Fact> {
        self.facts[self.cell_of[fact]].clone()
    }

    /// Whether some reachable state may lie in a cube.
    pub fn may_reach(&self, cube: &Cube) -> bool {
        let (required, allowed) = self.conditions_of(cube);
        self.possible(&required, &allowed).is_some()
    }

    fn set_of(&self, facts: impl Iterator<Item = Fact>) -> FixedBitSet {
        let mut set = FixedBitSet::with_capacity(self.cell_of.len());
        set.extend(facts);
        set
    }

    /// The facts that a cube requires, and those that it allows.
    fn conditions_of(&self, cube: &Cube) -> (Vec<Fact>, FixedBitSet) {
        let cells = || cube.iter().enumerate();
        let required = cells().filter_map(|(cell, codes)| Some(self.fact(cell, codes.single()?)));
        let allowed = cells().flat_map(|(cell, codes)| codes.iter().map(move |code| self.fact(cell, code)));
        (required.collect(), self.set_of(allowed))
    }

    /// An operator for each choice of codes in the cells that an action computes from.
    fn operators_of(&self, action: &Action) -> Vec<Operator> {
        let choices = sources(action).map(|cell| action.guard[cell].iter().map(move |code| (cell, code)));
        let operator = |choice: Vec<(usize, u8)>| {
            let (mut guard, mut before) = (action.guard.clone(), vec![0; action.guard.len()]);
            for (cell, code) in choice {
                (guard[cell], before[cell]) = (Codes::only(code), code);
            }
            let (after, (required, allowed)) = (action.apply(&before), self.conditions_of(&guard));
            let added = action.effects.iter().map(|&(cell, _)| self.fact(cell, after[cell])).collect();
            Operator { required, allowed, added }
        };
        choices.multi_cartesian_product().map(operator).collect()
    }

    /// The allowed facts that may hold together with all the required ones. `None` if that leaves some cell without a
    /// fact.
    fn possible(&self, required: &[Fact], allowed: &FixedBitSet) -> Option<FixedBitSet> {
        if !required.iter().all(|&fact| self.reached[fact]) {
            return None;
        }
        let mut possible = allowed & &self.reached;
        required.iter().for_each(|&fact| possible.intersect_with(&self.together[fact]));
        self.facts.iter().all(|facts| possible.contains_any_in_range(facts.clone())).then_some(possible)
    }

    /// Applies each operator that may apply, and says whether any pair of facts is new.
    fn apply_all(&mut self, operators: &[Operator]) -> bool {
        let mut has_grown = false;
        for Operator { required, allowed, added } in operators {
            let Some(mut after) = self.possible(required, allowed) else { continue };
            for &fact in added {
                after.remove_range(self.of_same_cell(fact));
                after.insert(fact);
            }
            added.iter().for_each(|&fact| has_grown |= self.join(fact, &after));
        }
        has_grown
    }

    /// Records that a fact may hold together with each of some others, and says whether any of that is new.
    fn join(&mut self, fact: Fact, others: &FixedBitSet) -> bool {
        let new = others.difference(&self.together[fact]).collect_vec();
        self.reached.insert(fact);
        for &other in &new {
            self.together[fact].insert(other);
            self.together[other].insert(fact);
        }
        !new.is_empty()
    }
}

/// The cells whose old codes an action computes from.
fn sources(action: &Action) -> impl Iterator<Item = usize> {
    let source = |(_, effect): &(usize, Effect)| match effect {
        Effect::Set(_) => None,
        Effect::Map { source, .. } => Some(*source),
    };
    action.effects.iter().filter_map(source).unique()
}
