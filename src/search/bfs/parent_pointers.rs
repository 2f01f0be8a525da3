//! The parent pointers of a breadth-first search, compressed to about ten bits a state.
//!
//! States are numbered in queue order, so their parents' numbers never decrease. That lets all the parents be stored in
//! unary in one bit string, where state `n` with parent `p` sets bit `n + p`. One more byte for each state says which
//! of the parent's moves led to it. Number 0 is a virtual root whose successors are the start states.

use crate::search::Path;

#[derive(Default)]
pub struct ParentPointers {
    parents: Vec<u64>,
    choices: Vec<u8>,
    /// The move indices that do not fit a byte, in order of state.
    large: Vec<LargeChoice>,
}

struct LargeChoice {
    state: u64,
    choice: u32,
}

impl ParentPointers {
    /// Records the new states of a batch whose parents are numbered from `first`. `ends` has the end of each parent's
    /// successors, and `positions` says which successors are new.
    pub fn extend(&mut self, first: u64, ends: &[u32], positions: &[u32]) {
        let mut number = self.choices.len() as u64;
        self.parents.resize(((number + first) as usize + positions.len() + ends.len()) / 64 + 2, 0);
        let (mut parent, mut start) = (0, 0);
        self.choices.extend(positions.iter().map(|&position| {
            while ends[parent] <= position {
                start = ends[parent];
                parent += 1;
            }
            number += 1;
            let bit = number + first + parent as u64;
            self.parents[bit as usize / 64] |= 1 << (bit % 64);
            if position - start >= u8::MAX.into() {
                self.large.push(LargeChoice { state: number, choice: position - start });
            }
            (position - start).min(u8::MAX.into()) as u8
        }));
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.parents[..]) + self.choices.len() + size_of_val(&self.large[..])
    }

    /// The path from a start to the state with this number.
    pub fn path(&self, mut number: u64) -> Path {
        // Parents have lower numbers, so one backward scan serves the whole path. `before` counts the set bits in the
        // words before `word`.
        let (mut word, mut before) = (self.parents.len(), self.choices.len() as u64);
        let mut choices = Vec::new();
        while number > 0 {
            choices.push(match self.large.binary_search_by_key(&number, |large| large.state) {
                Ok(at) => self.large[at].choice,
                Err(_) => self.choices[number as usize - 1].into(),
            });
            while before >= number {
                word -= 1;
                before -= u64::from(self.parents[word].count_ones());
            }
            let bits = (before + 1..number).fold(self.parents[word], |bits, _| bits & (bits - 1));
            number = word as u64 * 64 + u64::from(bits.trailing_zeros()) - number;
        }
        choices.reverse();
        Path(choices)
    }
}
