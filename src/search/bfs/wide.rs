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

use super::copies::Copies;
use super::ledger::{GoalTest, Ledger, Tested};
use super::queue::Queue;
use super::turn::Turn;
use super::{Plan, width};
use crate::base::limits::{Run, lock};
use crate::search::pace::Pace;
use crate::search::visited::{Candidates, Visited};
use crate::search::{Expand, Failure, Resources, Successors, System, in_parallel};

/// How many batches may wait for their turn, in all threads together.
const BACKLOG: usize = 8;

/// The queue and the visited set, as several threads use them.
pub struct Wide {
    visited: Copies,
    queue: Queue,
}

impl Wide {
    pub fn new(visited: Visited, states: &[u64], resources: Resources) -> Run<Self> {
        let mut queue = Queue::default();
        queue.push(states, resources.limits)?;
        Ok(Self { visited: Copies::new(visited, resources.threads, resources.limits), queue })
    }

    /// Searches until an event ends the search, the queue is short, or more than `max_states` states have been found.
    pub fn search<const W: usize>(
        &mut self,
        system: &impl System,
        plan: &Plan,
        ledger: &mut Ledger,
        most: u64,
    ) {
        let shared = Shared {
            resources: system.resources(),
            most,
            turn: Turn::default(),
            ledger: Mutex::new(ledger),
            visited: &self.visited,
            supply: Mutex::new(Supply { queue: &mut self.queue, next_ticket: 0, is_closed: false }),
        };
        in_parallel(0..shared.resources.threads, |number| {
            let _guard = shared.turn.abandon_on_panic();
            Thread::<_, W>::new(system, plan, &shared, number).work();
        });
    }

    /// Ends the parallel phase: moves the unexpanded states into `queue`, and returns the visited set.
    pub fn hand_over(mut self, queue: &mut Vec<u64>) -> Visited {
        self.queue.pop(self.queue.words(), queue);
        self.visited.into_set()
    }
}

/// The data that the threads share. To avoid deadlock, a thread takes locks in the order of these fields.
struct Shared<'s> {
    resources: Resources<'s>,
    /// No more batches are handed out once more states than this have been found.
    most: u64,
    turn: Turn,
    ledger: Mutex<&'s mut Ledger>,
    visited: &'s Copies,
    supply: Mutex<Supply<'s>>,
}

/// The queue has its own lock, apart from the commit log's, so that taking a batch need not wait for a commit.
struct Supply<'s> {
    queue: &'s mut Queue,
    next_ticket: u64,
    /// Set once the search has ended or paused, or the queue has become short. No more batches are then handed out.
    is_closed: bool,
}

/// A prepared batch that is waiting to be committed.
struct Batch {
    ticket: u64,
    successors: Successors,
    candidates: Candidates,
    /// The failure that kept the rest of the batch from being expanded, if any.
    failure: Option<Failure>,
}

/// The data that is private to one thread. `W` is the state width, or 0 if that is known only at run time.
struct Thread<'t, 's, S: System + 't, const W: usize> {
    system: &'t S,
    shared: &'t Shared<'s>,
    number: usize,
    worker: S::Worker<'t>,
    pace: Pace,
    goal_test: GoalTest,
    /// The batches that this thread has prepared, in ticket order.
    backlog: VecDeque<Batch>,
    /// Committed batches, kept for their buffers.
    spare: Vec<Batch>,
    /// The states that this thread last took from the queue, or last added to the queue.
    states: Vec<u64>,
    /// The result of this thread's last goal test, which goes into the commit log at its next turn.
    tested: Tested,
}

impl<'t, 's, S: System, const W: usize> Thread<'t, 's, S, W> {
    fn new(system: &'t S, plan: &Plan, shared: &'t Shared<'s>, number: usize) -> Self {
        Self {
            system,
            shared,
            number,
            worker: system.worker(),
            pace: Pace::new(shared.resources.thresholds),
            goal_test: GoalTest::new(system, plan),
            backlog: VecDeque::new(),
            spare: Vec::new(),
            states: Vec::new(),
            tested: Tested::default(),
        }
    }

    fn work(mut self) {
        let turn = &self.shared.turn;
        let most_waiting = BACKLOG.div_ceil(self.shared.resources.threads);
        loop {
            let is_due = self.backlog.front().is_some_and(|batch| turn.is(batch.ticket));
            if !is_due
                && self.backlog.len() < most_waiting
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
        lock(&self.shared.ledger).absorb(self.tested);
    }

    /// Moves the next states of the queue into `self.states`, and returns the ticket for committing them.
    fn take_states(&mut self) -> Option<u64> {
        let width = self.system.profile().width;
        let mut supply = lock(&self.shared.supply);
        let waiting = supply.queue.words() / width;
        supply.is_closed |= waiting <= self.shared.resources.thresholds.wide_queue / 8;
        if supply.is_closed {
            return None;
        }
        // At least half of the queue, rounded down, is left for the other threads.
        let count = self.pace.states.min(waiting.div_ceil(2));
        self.states.clear();
        supply.queue.pop(count * width, &mut self.states);
        supply.next_ticket += 1;
        Some(supply.next_ticket - 1)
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
        self.pace.learn(&successors, width);

        let visited = self.shared.visited.read(self.number);
        let sifted = visited.sift(&mut self.worker, successors.keys(), width, &mut candidates);
        drop(visited);
        if let Err(halt) = sifted {
            lock(&self.shared.ledger).stop(halt);
        }
        self.backlog.push_back(Batch { ticket, successors, candidates, failure });
    }

    /// Commits the batch whose turn it is, passes the turn on, and tests the new states.
    #[inline(always)]
    fn take_turn(&mut self, mut batch: Batch) {
        let shared = self.shared;
        debug_assert!(shared.turn.is(batch.ticket));
        let mut ledger = lock(&shared.ledger);
        ledger.absorb(std::mem::take(&mut self.tested));

        let first = ledger.found + 1;
        self.states.clear();
        if !ledger.has_ended()
            && let Err(halt) = self.commit(&mut batch, &mut ledger)
        {
            ledger.stop(halt);
        }
        if ledger.has_ended() || ledger.found > shared.most {
            lock(&shared.supply).is_closed = true;
        }
        let progress = ledger.progress();
        drop(ledger);
        shared.turn.pass();
        self.spare.push(batch);

        self.tested = self.goal_test.run(&mut self.worker, &self.states, first);
        if let Err(halt) = shared.resources.limits.report(progress) {
            lock(&shared.ledger).stop(halt);
        }
    }

    /// Adds a batch's new states to the visited set, the commit log and the queue, and leaves them in `self.states`.
    #[inline(always)]
    fn commit(&mut self, batch: &mut Batch, ledger: &mut Ledger) -> Run<()> {
        let Batch { successors, candidates, failure, .. } = batch;
        let (shared, width) = (self.shared, width::<W>(successors));
        if candidates.len() >= ledger.room {
            ledger.room =
                shared.visited.write().reserve(candidates.len() + 1, self.system, &mut self.worker)?;
        }
        let (states, keys) = (successors.states(), successors.keys());
        let visited = shared.visited.read(self.number);
        // The hash set may have become a bitmap while the batch waited.
        if !visited.can_admit(candidates) {
            visited.sift(&mut self.worker, keys, width, candidates)?;
        }
        visited.admit(states, keys, width, candidates, &mut ledger.room, &mut self.states);
        shared.visited.announce(self.number, candidates);

        ledger.commit(successors.ends(), candidates.places(), failure.take(), &mut self.states);
        Ok(lock(&shared.supply).queue.push(&self.states, shared.resources.limits)?)
    }
}
