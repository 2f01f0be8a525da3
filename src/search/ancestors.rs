//! The states on the path of a depth-first search: a stack that can also be asked, in constant time, what it holds.
//!
//! It is a chained hash set. The latest state is always the head of its chain, so taking it off is one store.

use super::hash;

/// The end of a chain.
const END: usize = usize::MAX;

pub struct Ancestors {
    width: usize,
    keys: Vec<u64>,
    /// For each state, the one before it in its chain.
    earlier: Vec<usize>,
    /// The latest state in each chain. There are a power of two of them.
    heads: Vec<usize>,
}

impl Ancestors {
    pub fn new(width: usize) -> Self {
        Self { width, keys: Vec::new(), earlier: Vec::new(), heads: vec![END; 256] }
    }

    #[inline]
    pub fn contains(&self, key: &[u64]) -> bool {
        let mut at = self.heads[self.chain(key)];
        while at != END && !self.key(at).iter().eq(key) {
            at = self.earlier[at];
        }
        at != END
    }

    #[inline]
    pub fn push(&mut self, key: &[u64]) {
        self.keys.extend_from_slice(key);
        self.link_next();
        if self.earlier.len() > self.heads.len() {
            self.grow();
        }
    }

    /// Keeps the first `len`.
    #[inline]
    pub fn truncate(&mut self, len: usize) {
        for at in (len..self.earlier.len()).rev() {
            let chain = self.chain(self.key(at));
            self.heads[chain] = self.earlier[at];
        }
        self.earlier.truncate(len);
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

    /// Puts the first key that is in no chain at the head of its own.
    #[inline]
    fn link_next(&mut self) {
        let at = self.earlier.len();
        let chain = self.chain(self.key(at));
        self.earlier.push(std::mem::replace(&mut self.heads[chain], at));
    }

    #[cold]
    fn grow(&mut self) {
        let len = self.earlier.len();
        self.heads = vec![END; 2 * self.heads.len()];
        self.earlier.clear();
        (0..len).for_each(|_| self.link_next());
    }
}
