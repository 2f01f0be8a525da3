//! The visited set as several threads see it.
//!
//! A bitmap that fits a core's cache is worth little if other cores keep writing to it. So each thread has its
//! own copy of a small one, and is sent the indices that the others add. Any other set is shared.

use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use crate::base::limits::{Limits, lock};
use crate::search::visited::{Candidates, Visited};

/// The most bytes in all the copies together.
const MAX_BYTES: usize = 16 << 20;

pub struct Copies {
    sets: Vec<RwLock<Visited>>,
    /// For each copy, the indices that it lacks. There are none if the one set is shared.
    inboxes: Vec<Mutex<Vec<Arc<[u64]>>>>,
}

impl Copies {
    pub fn new(visited: Visited, threads: usize, limits: &Limits) -> Self {
        let copies: Option<Vec<_>> =
            (1..threads).map(|_| visited.copy(MAX_BYTES / threads, limits)).collect();
        let sets: Vec<_> =
            [visited].into_iter().chain(copies.into_iter().flatten()).map(RwLock::new).collect();
        let inboxes = sets.iter().filter(|_| sets.len() > 1).map(|_| Mutex::default()).collect();
        Self { sets, inboxes }
    }

    /// A thread's set, with all that has been committed so far.
    pub fn read(&self, thread: usize) -> RwLockReadGuard<'_, Visited> {
        let set = self.sets[thread % self.sets.len()].read().unwrap_or_else(PoisonError::into_inner);
        if let Some(inbox) = self.inboxes.get(thread) {
            let news = std::mem::take(&mut *lock(inbox));
            news.iter().for_each(|indices| set.mark_all(indices));
        }
        set
    }

    /// The set, to be grown. One that has copies never needs to be.
    pub fn write(&self) -> RwLockWriteGuard<'_, Visited> {
        debug_assert!(self.inboxes.is_empty());
        self.sets[0].write().unwrap_or_else(PoisonError::into_inner)
    }

    /// Tells the other threads what one has inserted.
    pub fn announce(&self, thread: usize, inserted: &Candidates) {
        let mut indices = None;
        for (_, inbox) in self.inboxes.iter().enumerate().filter(|(other, _)| *other != thread) {
            let indices = indices.get_or_insert_with(|| inserted.addresses().collect::<Arc<[u64]>>());
            lock(inbox).push(indices.clone());
        }
    }

    pub fn into_set(mut self) -> Visited {
        drop(self.read(0));
        self.sets.swap_remove(0).into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}
