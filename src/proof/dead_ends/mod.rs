//! Dead ends: small patterns of cells from which no goal can be reached, such as a Sokoban box in a corner, or two
//! boxes side by side against a wall. A search for a solution need not enter a state that has one.
//!
//! The [`operators`] are the puzzle's actions in STRIPS form, and the [`traps`] are found from those. The patterns hold
//! only for states that can be reached from the case's starts.

mod operators;
mod traps;

use itertools::Itertools;

use crate::actions::{Actions, Goal};
use crate::base::bits::ones;
use crate::base::limits::Run;
use crate::lang::instance::Instance;
use operators::{Fact, Task};

/// The dead patterns of one case, as tests on packed states.
pub struct DeadEnds {
    patterns: Vec<Pattern>,
    /// For each word of a state: the bits that some pattern wants to be 0, and those that some pattern wants to be 1.
    watched: Vec<[u64; 2]>,
    /// For each bit of a state and each of its two values, the patterns that want it so.
    watchers: Vec<[Vec<u32>; 2]>,
}

/// A mask and a value for each word of a state.
struct Pattern(Vec<(u64, u64)>);

impl Pattern {
    #[inline]
    fn is_in(&self, state: &[u64]) -> bool {
        self.0.iter().zip(state).all(|(&(mask, value), word)| word & mask == value)
    }
}

impl DeadEnds {
    /// The dead ends, if there are any and no reachable state fails to evaluate. `actions` may allow more moves than
    /// the puzzle has.
    pub fn find(instance: &Instance, actions: &Actions, goal: &Goal) -> Run<Option<Self>> {
        let starts = instance.starts.chunks(instance.width()).map(|start| actions.cells_of(instance, start));
        let Some(task) = Task::new(actions, &starts.collect_vec(), instance.limits())? else {
            return Ok(None);
        };
        if actions.failures.iter().chain(&goal.failures).any(|failure| task.may_reach(failure)) {
            return Ok(None);
        }
        let traps = traps::find(&task, &goal.cubes, instance.limits())?;
        let pattern =
            |trap: &Vec<Fact>| pattern_of(instance, actions, trap.iter().map(|&fact| task.meaning(fact)));
        Ok((!traps.is_empty()).then(|| Self::new(traps.iter().map(pattern).collect(), instance.width())))
    }

    fn new(patterns: Vec<Pattern>, width: usize) -> Self {
        let (mut watched, mut watchers) = (vec![[0; 2]; width], vec![[Vec::new(), Vec::new()]; 64 * width]);
        for (pattern, number) in patterns.iter().zip(0..) {
            for (word, &(mask, value)) in pattern.0.iter().enumerate() {
                for bit in ones(mask) {
                    let wanted = (value >> bit & 1) as usize;
                    watched[word][wanted] |= 1 << bit;
                    watchers[64 * word + bit][wanted].push(number);
                }
            }
        }
        Self { patterns, watched, watchers }
    }

    pub fn patterns(&self) -> usize {
        self.patterns.len()
    }

    pub fn contains(&self, state: &[u64]) -> bool {
        self.patterns.iter().any(|pattern| pattern.is_in(state))
    }

    /// Whether a move has completed a pattern. Only the patterns that have a changed bit are tested.
    #[inline]
    pub fn is_entered(&self, before: &[u64], after: &[u64]) -> bool {
        before.iter().zip(after).zip(&self.watched).enumerate().any(|(word, ((old, new), [zeros, set]))| {
            ones((old ^ new) & (new & set | !new & zeros)).any(|bit| {
                let watchers = &self.watchers[64 * word + bit][(new >> bit & 1) as usize];
                watchers.iter().any(|&number| self.patterns[number as usize].is_in(after))
            })
        })
    }
}

/// The test that some cells have these codes.
fn pattern_of(instance: &Instance, actions: &Actions, codes: impl Iterator<Item = (usize, u8)>) -> Pattern {
    let mut cells = actions.cells_of(instance, instance.start(0));
    let mut masks = vec![0; instance.width()];
    for (cell, code) in codes {
        let before = actions.packed(instance, &cells);
        for other in actions.bounds[cell].iter().chain([code]) {
            cells[cell] = other;
            let after = actions.packed(instance, &cells);
            masks.iter_mut().zip(before.iter().zip(after)).for_each(|(mask, (old, new))| *mask |= old ^ new);
        }
    }
    Pattern(
        masks
            .into_iter()
            .zip(actions.packed(instance, &cells))
            .map(|(mask, word)| (mask, word & mask))
            .collect(),
    )
}
