//! A FIFO queue of packed states for the parallel BFS, in blocks that are reused once they have been read.
//!
//! The first write to a page is the most expensive, as it causes a page fault. So the blocks are small, and are reused
//! quickly, until the queue is long enough for huge pages to pay.

use std::collections::VecDeque;

use crate::base::limits::{Limit, Limits};
use crate::search::memory::{HUGE_PAGE, Pages};

const LARGE_BLOCK: usize = HUGE_PAGE / size_of::<u64>();
const SMALL_BLOCK: usize = LARGE_BLOCK / 32;

#[derive(Default)]
pub struct BlockQueue {
    blocks: VecDeque<Pages<u64>>,
    spare: Vec<Pages<u64>>,
    /// Where the first word is in the first block.
    head: usize,
    /// How many words of the last block are yet to be written.
    free: usize,
    words: usize,
}

impl BlockQueue {
    pub fn words(&self) -> usize {
        self.words
    }

    pub fn push(&mut self, mut words: &[u64], limits: &Limits) -> Result<(), Limit> {
        while !words.is_empty() {
            let Some(last) = self.blocks.back_mut().filter(|_| self.free > 0) else {
                self.add_block(limits)?;
                continue;
            };
            let (now, later) = words.split_at(words.len().min(self.free));
            let tail = last.len() - self.free;
            last[tail..][..now.len()].copy_from_slice(now);
            self.free -= now.len();
            self.words += now.len();
            words = later;
        }
        Ok(())
    }

    /// Moves the first `words` words to the end of `out`.
    pub fn pop(&mut self, mut words: usize, out: &mut Vec<u64>) {
        self.words -= words;
        while words > 0 {
            let unread = &self.blocks[0][self.head..];
            let now = words.min(unread.len());
            out.extend_from_slice(&unread[..now]);
            self.head += now;
            words -= now;
            if now == unread.len() {
                self.head = 0;
                self.spare.extend(self.blocks.pop_front());
            }
        }
    }

    fn add_block(&mut self, limits: &Limits) -> Result<(), Limit> {
        let size = if self.words < LARGE_BLOCK { SMALL_BLOCK } else { LARGE_BLOCK };
        let block = self.spare.pop().map_or_else(|| Pages::new(size, limits), Ok)?;
        self.free = block.len();
        self.blocks.push_back(block);
        Ok(())
    }
}
