//! BFS while the queue is long.
//!
//! Each thread takes a batch from the queue and a ticket with it. It expands and sifts on its own, commits when
//! its ticket's turn comes, and tests the new states against the goal. Until then it goes on with other batches,
//! so threads seldom wait, and there is no barrier between layers.

use std::collections::VecDeque;
use std::sync::Mutex;

use super::copies::Copies;
use super::ledger::{Ledger, test_goal};
use super::queue::Queue;
use super::turn::Turn;
use super::{Pace, Plan, lock, width};
use crate::engine::{Failure, Space, Successors, Worker};
use crate::limits::Run;
use crate::search::in_parallel;
use crate::search::visited::{Candidates, Visited};

/// How many batches may wait for their turn, in all threads together.
const BACKLOG: usize = 8;

/// Some states' successors, on their way to the ledger.
struct Batch {
    ticket: u64,
    successors: Successors,
    candidates: Candidates,
    failure: Option<Failure>,
}

struct Shared<'s> {
    visited: Copies,
    ledger: Mutex<&'s mut Ledger>,
    supply: Mutex<Supply>,
    turn: Turn,
}

/// The queue, apart from the ledger, so that taking from it need not wait for a commit to end.
struct Supply {
    queue: Queue,
    tickets: u64,
    is_closed: bool,
}

/// Works on the queue `line` until the ledger has an event or the queue is short again.
pub fn search<const W: usize>(
    space: &Space,
    plan: &Plan,
    visited: Visited,
    ledger: &mut Ledger,
    line: &mut Vec<u64>,
) -> Visited {
    let mut queue = Queue::default();
    if let Err(limit) = queue.push(&std::mem::take(line), space.limits()) {
        ledger.stop(limit.into());
        return visited;
    }
    let supply = Supply { queue, tickets: 0, is_closed: false };
    let shared = Shared {
        visited: Copies::new(visited, space.threads(), space.limits()),
        ledger: ledger.into(),
        supply: supply.into(),
        turn: Turn::default(),
    };
    in_parallel(0..space.threads(), |thread| shared.work::<W>(space, plan, thread));
    if lock(&shared.ledger).event.is_none() {
        let queue = &mut lock(&shared.supply).queue;
        queue.pop(queue.words(), line);
    }
    shared.visited.into_set()
}

impl Shared<'_> {
    fn work<const W: usize>(&self, space: &Space, plan: &Plan, thread: usize) {
        let (width, mut worker, mut pace) = (width::<W>(space), Worker::new(space), Pace::new(space));
        let (mut backlog, mut spare) = (VecDeque::<Batch>::new(), Vec::<Batch>::new());
        let (mut states, mut answers, mut tested) = (Vec::new(), Vec::new(), None);
        loop {
            let is_due = backlog.front().is_some_and(|batch| self.turn.is(batch.ticket));
            if !is_due
                && backlog.len() < BACKLOG.div_ceil(space.threads())
                && let Some(ticket) = self.take(space, pace.states, &mut states)
            {
                let (mut successors, mut candidates) = spare.pop().map_or_else(
                    || (Successors::new(space), Candidates::default()),
                    |batch| (batch.successors, batch.candidates),
                );
                let failure = worker.expand(&states, states.len() / width, &mut successors).err();
                pace.learn(&successors, width);
                let sifted =
                    self.visited.read(thread).sift(&mut worker, successors.keys(), width, &mut candidates);
                sifted.unwrap_or_else(|halt| lock(&self.ledger).stop(halt));
                backlog.push_back(Batch { ticket, successors, candidates, failure });
                continue;
            }
            let Some(mut batch) = backlog.pop_front() else { break };

            self.turn.wait_for(batch.ticket);
            let mut ledger = lock(&self.ledger);
            tested.take().into_iter().for_each(|tested| ledger.absorb(tested));
            let first = ledger.found + 1;
            states.clear();
            if ledger.event.is_none()
                && let Err(halt) = self.commit::<W>(&mut worker, thread, &mut ledger, &mut batch, &mut states)
            {
                ledger.stop(halt);
            }
            if ledger.event.is_some() {
                lock(&self.supply).is_closed = true;
            }
            let progress = ledger.progress();
            drop(ledger);
            self.turn.pass();
            spare.push(batch);

            tested = Some(test_goal(&mut worker, plan, &states, first, &mut answers));
            space.limits().report(progress).unwrap_or_else(|halt| lock(&self.ledger).stop(halt));
        }
        tested.into_iter().for_each(|tested| lock(&self.ledger).absorb(tested));
    }

    /// Replaces `states` by at most `size` states of the queue, and gives the ticket for committing them.
    fn take(&self, space: &Space, size: usize, states: &mut Vec<u64>) -> Option<u64> {
        let (mut supply, width) = (lock(&self.supply), space.width());
        let waiting = supply.queue.words() / width;
        supply.is_closed |= waiting <= space.settings.thresholds.wide_queue / 8;
        if supply.is_closed {
            return None;
        }
        states.clear();
        supply.queue.pop(size.min(waiting.div_ceil(2)) * width, states);
        supply.tickets += 1;
        Some(supply.tickets - 1)
    }

    #[inline(always)]
    fn commit<const W: usize>(
        &self,
        worker: &mut Worker,
        thread: usize,
        ledger: &mut Ledger,
        Batch { successors, candidates, failure, .. }: &mut Batch,
        fresh: &mut Vec<u64>,
    ) -> Run<()> {
        let width = width::<W>(worker.space);
        if candidates.len() >= ledger.room {
            let mut visited = self.visited.write();
            visited.reserve(candidates.len() + 1, worker)?;
            ledger.room = visited.room();
        }
        let visited = self.visited.read(thread);
        if !visited.suits(candidates) {
            visited.sift(worker, successors.keys(), width, candidates)?;
        }
        visited.insert(successors.keys(), width, candidates);
        self.visited.announce(thread, candidates);
        ledger.room -= candidates.len();

        let (states, places) = (successors.states(), candidates.places());
        match width {
            1 => fresh.extend(places.iter().map(|&place| states[place as usize])),
            _ => {
                places.iter().for_each(|&at| fresh.extend_from_slice(&states[at as usize * width..][..width]))
            }
        }
        ledger.commit(successors.ends(), places, failure.take(), fresh);
        Ok(lock(&self.supply).queue.push(fresh, worker.space.limits())?)
    }
}
