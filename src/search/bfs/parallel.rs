//! The parallel phase of breadth-first search, for a long queue.
//!
//! Each thread takes a batch from the queue, together with a numbered ticket. A batch then goes through three steps:
//!
//! 1. *Prepare*: the batch is expanded, and filtered against the visited set. That only reads, so all threads do it at
//!    once.
//! 2. *Commit*: when the ticket's turn comes, the new states join the visited set, the commit log and the queue.
//!    Tickets are in queue order, so the states are numbered as a serial BFS would number them.
//! 3. *Test*: the new states are tested against the goal, after the turn has been passed on.
//!
//! A thread whose turn has not come prepares other batches, so threads seldom wait, and there is no barrier between
//! layers.

use std::collections::VecDeque;
use std::sync::Mutex;

use super::commit_log::{CommitLog, GoalTest, GoalTestResult};
use super::queue::BlockQueue;
use super::replicas::VisitedReplicas;
use super::turn::CommitTurn;
use super::{BfsOptions, width};
use crate::base::limits::{Run, lock};
use crate::search::batch_size::BatchSizer;
use crate::search::visited::{Candidates, VisitedSet};
use crate::search::{Expand, Failure, Resources, Successors, System, in_parallel};

/// How many batches may wait for their turn, in all threads together.
const BACKLOG: usize = 8;

/// The queue and the visited set, as several threads use them.
pub struct ParallelBfs {
    visited: VisitedReplicas,
    queue: BlockQueue,
}

impl ParallelBfs {
    pub fn new(visited: VisitedSet, states: &[u64], resources: Resources) -> Run<Self> {
        let mut queue = BlockQueue::default();
        queue.push(states, resources.limits)?;
        Ok(Self { visited: VisitedReplicas::new(visited, resources.threads, resources.limits), queue })
    }

    /// Searches until an event ends the search, the queue is short, or more than `state_budget` states have been found.
    pub fn search<const W: usize>(
        &mut self,
        system: &impl System,
        options: &BfsOptions,
        commit_log: &mut CommitLog,
        state_budget: u64,
    ) {
        let shared = SharedState {
            resources: system.resources(),
            state_budget,
            turn: CommitTurn::default(),
            commit_log: Mutex::new(commit_log),
            visited: &self.visited,
            source: Mutex::new(BatchSource { queue: &mut self.queue, next_ticket: 0, is_closed: false }),
        };
        in_parallel(0..shared.resources.threads, |number| {
            let _guard = shared.turn.abandon_on_panic();
            BfsThread::<_, W>::new(system, options, &shared, number).work();
        });
    }

    /// Ends the parallel phase: moves the unexpanded states into `queue`, and returns the visited set.
    pub fn into_serial(mut self, queue: &mut Vec<u64>) -> VisitedSet {
        self.queue.pop(self.queue.words(), queue);
        self.visited.into_set()
    }
}

/// The data that the threads share. To avoid deadlock, a thread takes locks in the order of these fields.
struct SharedState<'s> {
    resources: Resources<'s>,
    /// No more batches are handed out once more states than this have been found.
    state_budget: u64,
    turn: CommitTurn,
    commit_log: Mutex<&'s mut CommitLog>,
    visited: &'s VisitedReplicas,
    source: Mutex<BatchSource<'s>>,
}

/// The queue and the ticket counter. They have their own lock, so that taking a batch need not wait for a commit.
struct BatchSource<'s> {
    queue: &'s mut BlockQueue,
    next_ticket: u64,
    /// Set once the search has ended or paused, or the queue has become short. No more batches are then handed out.
    is_closed: bool,
}

/// A prepared batch that is waiting to be committed.
struct PreparedBatch {
    ticket: u64,
    successors: Successors,
    candidates: Candidates,
    /// The failure that kept the rest of the batch from being expanded, if any.
    failure: Option<Failure>,
}

/// The data that is private to one thread. `W` is the state width, or 0 if that is known only at run time.
struct BfsThread<'t, 's, S: System + 't, const W: usize> {
    system: &'t S,
    shared: &'t SharedState<'s>,
    number: usize,
    worker: S::Worker<'t>,
    batch_sizer: BatchSizer,
    goal_test: GoalTest,
    /// The batches that this thread has prepared, in ticket order.
    backlog: VecDeque<PreparedBatch>,
    /// Committed batches, kept for their buffers.
    spare: Vec<PreparedBatch>,
    /// The states that this thread last took from the queue, or last added to the queue.
    states: Vec<u64>,
    /// The result of this thread's last goal test, which goes into the commit log at its next turn.
    tested: GoalTestResult,
}

impl<'t, 's, S: System, const W: usize> BfsThread<'t, 's, S, W> {
    fn new(system: &'t S, options: &BfsOptions, shared: &'t SharedState<'s>, number: usize) -> Self {
        Self {
            system,
            shared,
            number,
            worker: system.worker(),
            batch_sizer: BatchSizer::new(shared.resources.thresholds),
            goal_test: GoalTest::new(system, options),
            backlog: VecDeque::new(),
            spare: Vec::new(),
            states: Vec::new(),
            tested: GoalTestResult::default(),
        }
    }

    fn work(mut self) {
        let turn = &self.shared.turn;
        let max_backlog = BACKLOG.div_ceil(self.shared.resources.threads);
        loop {
            let is_my_turn = self.backlog.front().is_some_and(|batch| turn.is(batch.ticket));
            if !is_my_turn
                && self.backlog.len() < max_backlog
                && let Some(ticket) = self.take_states()
            {
                self.prepare(ticket);
                continue;
            }
            let Some(batch) = self.backlog.pop_front() else { break };
            if turn.wait_for(batch.ticket).is_err() {
                return;
            }
            self.take_turn(batch);
        }
        lock(&self.shared.commit_log).record_goal_test(self.tested);
    }

    /// Moves the next states of the queue into `self.states`, and returns the ticket for committing them.
    fn take_states(&mut self) -> Option<u64> {
        let width = self.system.profile().width;
        let mut source = lock(&self.shared.source);
        let waiting = source.queue.words() / width;
        source.is_closed |= waiting <= self.shared.resources.thresholds.parallel_queue / 8;
        if source.is_closed {
            return None;
        }
        // Half of the queue is left for the other threads.
        let count = self.batch_sizer.states.min(waiting.div_ceil(2));
        self.states.clear();
        source.queue.pop(count * width, &mut self.states);
        source.next_ticket += 1;
        Some(source.next_ticket - 1)
    }

    /// Expands the states just taken, filters their successors, and adds the batch to the backlog.
    #[inline(always)]
    fn prepare(&mut self, ticket: u64) {
        let (mut successors, mut candidates) = match self.spare.pop() {
            Some(batch) => (batch.successors, batch.candidates),
            None => (Successors::new(self.system), Candidates::default()),
        };
        let width = width::<W>(&successors);
        let failure = self.worker.expand(&self.states, self.states.len() / width, &mut successors).err();
        self.batch_sizer.adapt(&successors, width);

        let visited = self.shared.visited.read(self.number);
        let filtered = visited.filter(&mut self.worker, successors.keys(), width, &mut candidates);
        drop(visited);
        if let Err(halt) = filtered {
            lock(&self.shared.commit_log).stop(halt);
        }
        self.backlog.push_back(PreparedBatch { ticket, successors, candidates, failure });
    }

    /// Commits the batch whose turn it is, passes the turn on, and tests the new states.
    #[inline(always)]
    fn take_turn(&mut self, mut batch: PreparedBatch) {
        let shared = self.shared;
        debug_assert!(shared.turn.is(batch.ticket));
        let mut commit_log = lock(&shared.commit_log);
        commit_log.record_goal_test(std::mem::take(&mut self.tested));

        let first = commit_log.found + 1;
        self.states.clear();
        if !commit_log.has_ended()
            && let Err(halt) = self.commit(&mut batch, &mut commit_log)
        {
            commit_log.stop(halt);
        }
        if commit_log.has_ended() || commit_log.found > shared.state_budget {
            lock(&shared.source).is_closed = true;
        }
        let progress = commit_log.progress();
        drop(commit_log);
        shared.turn.pass();
        self.spare.push(batch);

        self.tested = self.goal_test.run(&mut self.worker, &self.states, first);
        if let Err(halt) = shared.resources.limits.report(progress) {
            lock(&shared.commit_log).stop(halt);
        }
    }

    /// Adds a batch's new states to the visited set, the commit log and the queue, and leaves them in `self.states`.
    #[inline(always)]
    fn commit(&mut self, batch: &mut PreparedBatch, commit_log: &mut CommitLog) -> Run<()> {
        let PreparedBatch { successors, candidates, failure, .. } = batch;
        let (shared, width) = (self.shared, width::<W>(successors));
        if candidates.len() >= commit_log.spare_capacity {
            commit_log.spare_capacity =
                shared.visited.write().reserve(candidates.len() + 1, self.system, &mut self.worker)?;
        }
        let (states, keys) = (successors.states(), successors.keys());
        let visited = shared.visited.read(self.number);
        // The hash set may have become a bitmap while the batch waited.
        if !visited.can_insert(candidates) {
            visited.filter(&mut self.worker, keys, width, candidates)?;
        }
        visited.insert_new(states, keys, width, candidates, &mut commit_log.spare_capacity, &mut self.states);
        shared.visited.broadcast(self.number, candidates);

        commit_log.commit(successors.ends(), candidates.positions(), failure.take(), &mut self.states);
        Ok(lock(&shared.source).queue.push(&self.states, shared.resources.limits)?)
    }
}
