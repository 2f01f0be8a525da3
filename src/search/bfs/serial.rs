//! The serial phase of breadth-first search, for a short queue: one thread, and no locks.
//!
//! New states join the queue at once, and the batch that found them goes on to expand them. So one batch can run
//! through thousands of small layers before it is committed, tested against the goal and checked against the limits.

use super::commit_log::{CommitLog, GoalTest};
use super::{BfsOptions, width};
use crate::base::limits::Run;
use crate::search::batch_size::BatchSizer;
use crate::search::visited::{Candidates, VisitedSet};
use crate::search::{Expand, Failure, Resources, Successors, Sweep, System, hash};

/// The initial capacity in states. Growing a small hash set costs more than filling it.
const INITIAL_CAPACITY: usize = 40;

/// The buffers for expanding one batch, which the next batch reuses.
struct SerialBatch<'s, S: System + 's> {
    system: &'s S,
    worker: S::Worker<'s>,
    successors: Successors,
    /// The positions of the successors that are new.
    positions: Vec<u32>,
    candidates: Candidates,
    /// How many more states to expand in the serial phase before the worker is asked for a fused [`Sweep`].
    until_sweep: usize,
    /// Whether so few states have been found that they are all in the cache.
    is_small: bool,
}

pub struct SerialBfs<'s, S: System + 's> {
    batch: SerialBatch<'s, S>,
    batch_sizer: BatchSizer,
    goal_test: GoalTest,
    /// The packed states. The words before `head` have been expanded, and are dropped from time to time.
    pub queue: Vec<u64>,
    head: usize,
}

impl<'s, S: System> SerialBfs<'s, S> {
    pub fn new(system: &'s S, options: &BfsOptions) -> Self {
        let thresholds = system.resources().thresholds;
        let batch = SerialBatch {
            system,
            worker: system.worker(),
            successors: Successors::new(system),
            positions: Vec::with_capacity(INITIAL_CAPACITY),
            candidates: Candidates::default(),
            until_sweep: thresholds.sweep_after,
            is_small: thresholds.prove_after > 0,
        };
        let queue = Vec::with_capacity(INITIAL_CAPACITY * system.profile().width);
        Self {
            batch,
            batch_sizer: BatchSizer::new(thresholds),
            goal_test: GoalTest::new(system, options),
            queue,
            head: 0,
        }
    }

    pub fn is_exhausted(&self) -> bool {
        self.head == self.queue.len()
    }

    fn is_long(&self) -> bool {
        let system = self.batch.system;
        self.queue.len() - self.head >= system.resources().thresholds.parallel_queue * system.profile().width
    }

    /// Takes the unexpanded states, if there are enough of them for the parallel phase.
    pub fn take_long_queue(&mut self) -> Option<Vec<u64>> {
        self.is_long().then(|| {
            self.queue.drain(..std::mem::take(&mut self.head));
            std::mem::take(&mut self.queue)
        })
    }

    /// Searches until an event ends the search, the queue is empty or long, or more than `state_budget` states have
    /// been found.
    pub fn search<const W: usize>(
        &mut self,
        visited: &mut VisitedSet,
        commit_log: &mut CommitLog,
        state_budget: u64,
    ) -> Run<()> {
        let Resources { limits, thresholds, .. } = self.batch.system.resources();
        let width = width::<W>(&self.batch.successors);
        loop {
            let Self { batch, batch_sizer, goal_test, queue, head } = self;
            let failure = if commit_log.next == 0 {
                let failure = batch.successors.start(batch.system, &mut batch.worker).err();
                batch.insert_new::<W>(0, visited, &mut commit_log.spare_capacity, queue).map(|()| failure)?
            } else {
                // A batch is a small fraction of the states expanded so far, so that a small search does not run far
                // past its goal.
                let count = batch_sizer.states.min(commit_log.next as usize / 8 + 8);
                batch.is_small = commit_log.found < thresholds.prove_after;
                let failure =
                    batch.expand::<W>(count, visited, &mut commit_log.spare_capacity, queue, *head)?;
                *head += batch.successors.parents() * width;
                batch.until_sweep = batch.until_sweep.saturating_sub(batch.successors.parents());
                batch_sizer.adapt(&batch.successors, width);
                failure
            };
            let (first, fresh) = (commit_log.found + 1, queue.len() - batch.positions.len() * width);
            commit_log.commit(batch.successors.ends(), &batch.positions, failure, queue);
            commit_log.record_goal_test(goal_test.run(&mut batch.worker, &queue[fresh..], first));
            if commit_log.has_ended() || *head == queue.len() {
                return Ok(());
            }
            limits.report(commit_log.progress())?;
            if *head > queue.len() / 2 {
                queue.drain(..std::mem::take(head));
            }
            if commit_log.found > state_budget || self.is_long() {
                return Ok(());
            }
        }
    }
}

impl<S: System> SerialBatch<'_, S> {
    /// Expands up to `batch_size` states from `queue[head..]`. Returns the failure that cut the batch short, if any.
    #[inline(never)]
    fn expand<const W: usize>(
        &mut self,
        batch_size: usize,
        visited: &mut VisitedSet,
        spare_capacity: &mut usize,
        queue: &mut Vec<u64>,
        head: usize,
    ) -> Run<Option<Failure>> {
        self.successors.clear(batch_size);
        self.positions.clear();
        let width = width::<W>(&self.successors);
        loop {
            let unexpanded = head + self.successors.parents() * width;
            if self.until_sweep == 0
                && let Some(bitmap) = visited.bitmap_to_sweep((queue.len() - unexpanded) / width)
            {
                let sweep = Sweep { queue, head: unexpanded, places: &mut self.positions, visited: bitmap };
                self.worker.sweep(sweep, batch_size, &mut self.successors)?;
            }
            let (count, first) = (batch_size.min((queue.len() - head) / width), self.successors.len());
            if count == self.successors.parents() {
                return Ok(None);
            }
            if let Err(failure) = self.worker.extend(&queue[head..], count, &mut self.successors) {
                return self.insert_new::<W>(first, visited, spare_capacity, queue).map(|()| Some(failure));
            }
            self.insert_new::<W>(first, visited, spare_capacity, queue)?;
        }
    }

    /// Adds the new states among the successors from index `first` on to the visited set and to the queue.
    #[inline(always)]
    fn insert_new<const W: usize>(
        &mut self,
        first: usize,
        visited: &mut VisitedSet,
        spare_capacity: &mut usize,
        queue: &mut Vec<u64>,
    ) -> Run<()> {
        let (width, count) = (width::<W>(&self.successors), self.successors.len() - first);
        if count >= *spare_capacity {
            let more =
                if self.is_small && *spare_capacity == 0 { count + INITIAL_CAPACITY } else { count + 1 };
            *spare_capacity = visited.reserve(more, self.system, &mut self.worker)?;
        }
        let states = &self.successors.states()[first * width..];
        let keys = &self.successors.keys()[first * width..];
        if let (VisitedSet::Hashed(set), true) = (&*visited, self.is_small) {
            // The set is in the cache, so there is nothing to prefetch and no need for a separate filtering pass.
            for (position, key) in keys.chunks_exact(width).enumerate() {
                if set.insert(key, hash(key)) {
                    queue.extend_from_slice(&states[position * width..][..width]);
                    self.positions.push((first + position) as u32);
                    *spare_capacity -= 1;
                }
            }
            return Ok(());
        }
        visited.filter(&mut self.worker, keys, width, &mut self.candidates)?;
        visited.insert_new(states, keys, width, &mut self.candidates, spare_capacity, queue);
        self.positions.extend(self.candidates.positions().iter().map(|&position| first as u32 + position));
        Ok(())
    }
}
