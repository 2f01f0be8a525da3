//! The serial phase of breadth-first search, for a short queue: one thread, and no locks.
//!
//! New states join the queue at once, and the batch that found them goes on to expand them. So one batch can run
//! through thousands of small layers before it is committed, tested against the goal and checked against the limits.

use super::ledger::{GoalTest, Ledger};
use super::{Plan, width};
use crate::base::limits::Run;
use crate::search::pace::Pace;
use crate::search::visited::{Candidates, Visited};
use crate::search::{Expand, Failure, Resources, Successors, Sweep, System, hash};

/// The initial capacity in states. Growing a small hash set costs more than filling it.
const FIRST_ROOM: usize = 40;

/// The buffers for expanding one batch, which the next batch reuses.
struct Batch<'s, S: System + 's> {
    system: &'s S,
    worker: S::Worker<'s>,
    successors: Successors,
    /// The positions of the successors that are new.
    places: Vec<u32>,
    candidates: Candidates,
    /// How many more states to expand in the serial phase before the worker is asked for a fused [`Sweep`].
    until_sweep: usize,
    /// Whether so few states have been found that they are all in the cache.
    is_small: bool,
}

pub struct Narrow<'s, S: System + 's> {
    batch: Batch<'s, S>,
    pace: Pace,
    goal_test: GoalTest,
    /// The packed states. The words before `head` have been expanded, and are dropped from time to time.
    pub queue: Vec<u64>,
    head: usize,
}

impl<'s, S: System> Narrow<'s, S> {
    pub fn new(system: &'s S, plan: &Plan) -> Self {
        let thresholds = system.resources().thresholds;
        let batch = Batch {
            system,
            worker: system.worker(),
            successors: Successors::new(system),
            places: Vec::with_capacity(FIRST_ROOM),
            candidates: Candidates::default(),
            until_sweep: thresholds.sweep_after,
            is_small: thresholds.prove_after > 0,
        };
        let queue = Vec::with_capacity(FIRST_ROOM * system.profile().width);
        Self { batch, pace: Pace::new(thresholds), goal_test: GoalTest::new(system, plan), queue, head: 0 }
    }

    pub fn is_exhausted(&self) -> bool {
        self.head == self.queue.len()
    }

    fn is_long(&self) -> bool {
        let system = self.batch.system;
        self.queue.len() - self.head >= system.resources().thresholds.wide_queue * system.profile().width
    }

    /// Takes the unexpanded states, if there are enough of them for the parallel phase.
    pub fn take_long_queue(&mut self) -> Option<Vec<u64>> {
        self.is_long().then(|| {
            self.queue.drain(..std::mem::take(&mut self.head));
            std::mem::take(&mut self.queue)
        })
    }

    /// Searches until an event ends the search, the queue is empty or long, or more than `max_states` states have been
    /// found.
    pub fn search<const W: usize>(
        &mut self,
        visited: &mut Visited,
        ledger: &mut Ledger,
        most: u64,
    ) -> Run<()> {
        let Resources { limits, thresholds, .. } = self.batch.system.resources();
        let width = width::<W>(&self.batch.successors);
        loop {
            let Self { batch, pace, goal_test, queue, head } = self;
            let failure = if ledger.next == 0 {
                let failure = batch.successors.start(batch.system, &mut batch.worker).err();
                batch.admit::<W>(0, visited, &mut ledger.room, queue).map(|()| failure)?
            } else {
                // A batch is a small fraction of the states expanded so far, so that a small search does not run far
                // past its goal.
                let count = pace.states.min(ledger.next as usize / 8 + 8);
                batch.is_small = ledger.found < thresholds.prove_after;
                let failure = batch.expand::<W>(count, visited, &mut ledger.room, queue, *head)?;
                *head += batch.successors.parents() * width;
                batch.until_sweep = batch.until_sweep.saturating_sub(batch.successors.parents());
                pace.learn(&batch.successors, width);
                failure
            };
            let (first, fresh) = (ledger.found + 1, queue.len() - batch.places.len() * width);
            ledger.commit(batch.successors.ends(), &batch.places, failure, queue);
            ledger.absorb(goal_test.run(&mut batch.worker, &queue[fresh..], first));
            if ledger.has_ended() || *head == queue.len() {
                return Ok(());
            }
            limits.report(ledger.progress())?;
            if *head > queue.len() / 2 {
                queue.drain(..std::mem::take(head));
            }
            if ledger.found > most || self.is_long() {
                return Ok(());
            }
        }
    }
}

impl<S: System> Batch<'_, S> {
    /// Expands up to `max_states` states from `queue[head..]`. Returns the failure that cut the batch short, if any.
    #[inline(never)]
    fn expand<const W: usize>(
        &mut self,
        most: usize,
        visited: &mut Visited,
        room: &mut usize,
        queue: &mut Vec<u64>,
        head: usize,
    ) -> Run<Option<Failure>> {
        self.successors.clear(most);
        self.places.clear();
        let width = width::<W>(&self.successors);
        loop {
            let unexpanded = head + self.successors.parents() * width;
            if self.until_sweep == 0
                && let Some(bitmap) = visited.bitmap_to_sweep((queue.len() - unexpanded) / width)
            {
                let sweep = Sweep { queue, head: unexpanded, places: &mut self.places, visited: bitmap };
                self.worker.sweep(sweep, most, &mut self.successors)?;
            }
            let (count, first) = (most.min((queue.len() - head) / width), self.successors.len());
            if count == self.successors.parents() {
                return Ok(None);
            }
            if let Err(failure) = self.worker.extend(&queue[head..], count, &mut self.successors) {
                return self.admit::<W>(first, visited, room, queue).map(|()| Some(failure));
            }
            self.admit::<W>(first, visited, room, queue)?;
        }
    }

    /// Adds the new states among the successors from index `first` on to the visited set and to the queue.
    #[inline(always)]
    fn admit<const W: usize>(
        &mut self,
        first: usize,
        visited: &mut Visited,
        room: &mut usize,
        queue: &mut Vec<u64>,
    ) -> Run<()> {
        let (width, count) = (width::<W>(&self.successors), self.successors.len() - first);
        if count >= *room {
            let more = if self.is_small && *room == 0 { count + FIRST_ROOM } else { count + 1 };
            *room = visited.reserve(more, self.system, &mut self.worker)?;
        }
        let states = &self.successors.states()[first * width..];
        let keys = &self.successors.keys()[first * width..];
        if let (Visited::Hashed(set), true) = (&*visited, self.is_small) {
            // The set is in the cache, so there is nothing to prefetch and no need for a separate filtering pass.
            for (place, key) in keys.chunks_exact(width).enumerate() {
                if set.insert(key, hash(key)) {
                    queue.extend_from_slice(&states[place * width..][..width]);
                    self.places.push((first + place) as u32);
                    *room -= 1;
                }
            }
            return Ok(());
        }
        visited.sift(&mut self.worker, keys, width, &mut self.candidates)?;
        visited.admit(states, keys, width, &mut self.candidates, room, queue);
        self.places.extend(self.candidates.places().iter().map(|&place| first as u32 + place));
        Ok(())
    }
}
