//! The states on the current path of a depth-first search, for cycle detection: a stack with a constant-time membership
//! test.
//!
//! The stack is also a hash set with chaining. The top state is always the head of its chain, so a pop is one store.

use super::hash;

/// The end of a chain.
const END: usize = usize::MAX;

pub struct Ancestors {
    width: usize,
    keys: Vec<u64>,
    /// For each state, the state that was the head of its chain when it was pushed.
    next_in_chain: Vec<usize>,
    /// The most recently pushed state in each chain. The number of chains is a power of two.
    heads: Vec<usize>,
}

impl Ancestors {
    pub fn new(width: usize) -> Self {
        Self { width, keys: Vec::new(), next_in_chain: Vec::new(), heads: vec![END; 256] }
    }

    #[inline]
    pub fn contains(&self, key: &[u64]) -> bool {
        let mut at = self.heads[self.chain(key)];
        while at != END && !self.key(at).iter().eq(key) {
            at = self.next_in_chain[at];
        }
        at != END
    }

    #[inline]
    pub fn push(&mut self, key: &[u64]) {
        self.keys.extend_from_slice(key);
        self.link_next();
        if self.next_in_chain.len() > self.heads.len() {
            self.grow();
        }
    }

    /// Pops all but the first `len` states.
    #[inline]
    pub fn truncate(&mut self, len: usize) {
        for at in (len..self.next_in_chain.len()).rev() {
            let chain = self.chain(self.key(at));
            self.heads[chain] = self.next_in_chain[at];
        }
        self.next_in_chain.truncate(len);
        self.keys.truncate(len * self.width);
    }

    #[inline]
    fn key(&self, at: usize) -> &[u64] {
        &self.keys[at * self.width..][..self.width]
    }

    #[inline]
    fn chain(&self, key: &[u64]) -> usize {
        (hash(key) >> (u64::BITS - self.heads.len().ilog2())) as usize
    }

    /// Makes the first key that is not yet in a chain the head of its chain.
    #[inline]
    fn link_next(&mut self) {
        let at = self.next_in_chain.len();
        let chain = self.chain(self.key(at));
        self.next_in_chain.push(std::mem::replace(&mut self.heads[chain], at));
    }

    #[cold]
    fn grow(&mut self) {
        let len = self.next_in_chain.len();
        self.heads = vec![END; 2 * self.heads.len()];
        self.next_in_chain.clear();
        (0..len).for_each(|_| self.link_next());
    }
}
