//! A long queue of packed states, in blocks that are used again once they have been read.

use std::collections::VecDeque;

use crate::limits::{Limit, Limits};
use crate::search::memory::{HUGE_PAGE, Pages};

const BLOCK: usize = HUGE_PAGE / size_of::<u64>();

#[derive(Default)]
pub struct Queue {
    blocks: VecDeque<Pages<u64>>,
    spare: Vec<Pages<u64>>,
    /// Where the first word is in the first block.
    head: usize,
    words: usize,
}

impl Queue {
    pub fn words(&self) -> usize {
        self.words
    }

    pub fn push(&mut self, mut words: &[u64], limits: &Limits) -> Result<(), Limit> {
        while !words.is_empty() {
            let tail = self.head + self.words;
            if tail == self.blocks.len() * BLOCK {
                self.blocks.push_back(self.spare.pop().map_or_else(|| Pages::new(BLOCK, limits), Ok)?);
            }
            let free = &mut self.blocks[tail / BLOCK][tail % BLOCK..];
            let (now, later) = words.split_at(words.len().min(free.len()));
            free[..now.len()].copy_from_slice(now);
            (self.words, words) = (self.words + now.len(), later);
        }
        Ok(())
    }

    /// Moves the first `words` words to the end of `out`.
    pub fn pop(&mut self, mut words: usize, out: &mut Vec<u64>) {
        self.words -= words;
        while words > 0 {
            let now = words.min(BLOCK - self.head);
            out.extend_from_slice(&self.blocks[0][self.head..][..now]);
            (self.head, words) = (self.head + now, words - now);
            if self.head == BLOCK {
                self.head = 0;
                self.spare.extend(self.blocks.pop_front());
            }
        }
    }
}
