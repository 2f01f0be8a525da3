//! The visited set of the parallel BFS, replicated for each thread if it is small.
//!
//! A bitmap that fits a core's cache gains little if other cores keep writing to it. So each thread has its own replica
//! of a small bitmap, and is sent the indices that the other threads add. A hash set or a large bitmap is shared.

use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use crate::base::limits::{Limits, lock};
use crate::search::visited::{Candidates, VisitedSet};

/// The most bytes in all the replicas together.
const MAX_BYTES: usize = 16 << 20;

pub struct VisitedReplicas {
    sets: Vec<RwLock<VisitedSet>>,
    /// For each replica, the indices that it has yet to mark. Empty if the threads share one set.
    inboxes: Vec<Mutex<Vec<Arc<[u64]>>>>,
}

impl VisitedReplicas {
    pub fn new(visited: VisitedSet, threads: usize, limits: &Limits) -> Self {
        let replicas: Option<Vec<_>> =
            (1..threads).map(|_| visited.copy(MAX_BYTES / threads, limits)).collect();
        let sets: Vec<_> =
            [visited].into_iter().chain(replicas.into_iter().flatten()).map(RwLock::new).collect();
        let inboxes = sets.iter().filter(|_| sets.len() > 1).map(|_| Mutex::default()).collect();
        Self { sets, inboxes }
    }

    /// The set that `thread` uses, brought up to date with everything committed so far.
    pub fn read(&self, thread: usize) -> RwLockReadGuard<'_, VisitedSet> {
        let set = self.sets[thread % self.sets.len()].read().unwrap_or_else(PoisonError::into_inner);
        if let Some(inbox) = self.inboxes.get(thread) {
            let pending = std::mem::take(&mut *lock(inbox));
            pending.iter().for_each(|indices| set.mark_all(indices));
        }
        set
    }

    /// Locks the shared set so that it can grow. A replicated set is a bitmap, which never needs to grow.
    pub fn write(&self) -> RwLockWriteGuard<'_, VisitedSet> {
        debug_assert!(self.inboxes.is_empty());
        self.sets[0].write().unwrap_or_else(PoisonError::into_inner)
    }

    /// Sends the indices that `thread` has inserted to the other threads' replicas.
    pub fn broadcast(&self, thread: usize, inserted: &Candidates) {
        let mut indices = None;
        for (_, inbox) in self.inboxes.iter().enumerate().filter(|(other, _)| *other != thread) {
            let indices = indices.get_or_insert_with(|| inserted.addresses().collect::<Arc<[u64]>>());
            lock(inbox).push(indices.clone());
        }
    }

    pub fn into_set(mut self) -> VisitedSet {
        drop(self.read(0));
        self.sets.swap_remove(0).into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}
