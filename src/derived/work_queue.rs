//! Shares a list of jobs among threads.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::derived::meter::Metered;
use crate::search::in_parallel;

/// Hands out the items of a list in order, each to one thread.
pub struct WorkQueue<'a, T> {
    items: &'a [T],
    next: AtomicUsize,
}

impl<'a, T: Sync> WorkQueue<'a, T> {
    /// Runs `work` once on each of up to `threads` threads. Each call should [`take`](Self::take) items until none are
    /// left. If any call fails, the queue is closed so that the other threads stop too.
    pub fn run<R: Send>(
        items: &'a [T],
        threads: usize,
        work: impl Fn(&Self) -> Metered<R> + Sync,
    ) -> Metered<Vec<R>> {
        let queue = Self { items, next: 0.into() };
        let work = |_| work(&queue).inspect_err(|_| queue.close());
        in_parallel(0..threads.min(items.len()), work).into_iter().collect()
    }

    /// The next item, with its index in the list.
    pub fn take(&self) -> Option<(usize, &'a T)> {
        let at = self.next.fetch_add(1, Relaxed);
        Some((at, self.items.get(at)?))
    }

    /// Drops the items that no thread has taken yet.
    pub fn close(&self) {
        self.next.store(self.items.len(), Relaxed);
    }
}
