//! BFS while the queue is long.
//!
//! Each thread takes a batch from the queue and a ticket with it. It expands and sifts on its own, waits for
//! its ticket's turn to commit, and tests the new states against the goal. There is no barrier between layers.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::copies::Copies;
use super::ledger::{Ledger, test_goal};
use super::queue::Queue;
use super::{Batch, Plan, width};
use crate::limits::Run;
use crate::search::in_parallel;
use crate::search::visited::Visited;
use crate::space::Space;

/// How often a thread looks for its turn before it offers its core to another.
const SPINS: u32 = 200;

struct Shared<'s> {
    visited: Copies,
    ledger: Mutex<&'s mut Ledger>,
    supply: Mutex<Supply>,
    turn: AtomicU64,
}

/// The queue, and what a thread needs to know to take from it without waiting for a commit to end.
struct Supply {
    queue: Queue,
    /// The number of the first state in the queue.
    next: u64,
    layer_end: u64,
    tickets: u64,
    is_closed: bool,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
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
    let supply =
        Supply { queue, next: ledger.next, layer_end: ledger.layer_end, tickets: 0, is_closed: false };
    let shared = Shared {
        visited: Copies::new(visited, space.threads(), space.limits()),
        ledger: ledger.into(),
        supply: supply.into(),
        turn: 0.into(),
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
        let width = width::<W>(space);
        let mut batch = Batch::new(space);
        let (mut states, mut answers, mut tested) = (Vec::new(), Vec::new(), None);
        while let Some(ticket) = self.take(space, batch.size, &mut states) {
            batch.expand(&states, states.len() / width, width);
            let sifted = batch.sift(&self.visited.read(thread), width);

            self.wait_for(ticket);
            let mut ledger = lock(&self.ledger);
            tested.take().into_iter().for_each(|tested| ledger.absorb(tested));
            let first = ledger.found + 1;
            states.clear();
            if ledger.event.is_none()
                && let Err(halt) = sifted
                    .and_then(|()| self.commit::<W>(space, thread, &mut ledger, &mut batch, &mut states))
            {
                ledger.stop(halt);
            }
            if ledger.event.is_some() {
                lock(&self.supply).is_closed = true;
            }
            let progress = ledger.progress();
            drop(ledger);
            self.turn.store(ticket + 1, Release);

            tested = Some(test_goal(&mut batch.worker, plan, &states, first, &mut answers));
            if let Err(halt) = space.limits().report(progress) {
                lock(&self.ledger).stop(halt);
            }
        }
        tested.into_iter().for_each(|tested| lock(&self.ledger).absorb(tested));
    }

    /// Replaces `states` by at most `size` states of one layer, and gives the ticket for committing them.
    fn take(&self, space: &Space, size: usize, states: &mut Vec<u64>) -> Option<u64> {
        let (mut supply, width) = (lock(&self.supply), space.width());
        let waiting = supply.queue.words() / width;
        supply.is_closed |= waiting <= space.settings.thresholds.wide_queue / 8;
        if supply.is_closed {
            return None;
        }
        // Whatever waits beyond the end of the layer being committed belongs to the next one.
        let in_layer = supply.layer_end.checked_sub(supply.next).map_or(waiting, |more| more as usize + 1);
        let count = size.min(in_layer).min(waiting.div_ceil(2));
        states.clear();
        supply.queue.pop(count * width, states);
        supply.next += count as u64;
        supply.tickets += 1;
        Some(supply.tickets - 1)
    }

    fn wait_for(&self, ticket: u64) {
        let mut spins = 0;
        while self.turn.load(Acquire) != ticket {
            spins = SPINS.min(spins + 1);
            if spins < SPINS { std::hint::spin_loop() } else { std::thread::yield_now() }
        }
    }

    #[inline(always)]
    fn commit<const W: usize>(
        &self,
        space: &Space,
        thread: usize,
        ledger: &mut Ledger,
        batch: &mut Batch,
        fresh: &mut Vec<u64>,
    ) -> Run<()> {
        if batch.candidates.len() >= ledger.room {
            let mut visited = self.visited.write();
            visited.reserve(batch.candidates.len() + 1, &mut batch.worker)?;
            ledger.room = visited.room();
        }
        let visited = self.visited.read(thread);
        if !visited.suits(&batch.candidates) {
            batch.sift(&visited, width::<W>(space))?;
        }
        visited.insert(batch.successors.keys(), width::<W>(space), &mut batch.candidates);
        self.visited.announce(thread, &batch.candidates);
        ledger.commit(batch, width::<W>(space), fresh);
        let mut supply = lock(&self.supply);
        supply.layer_end = ledger.layer_end;
        Ok(supply.queue.push(fresh, space.limits())?)
    }
}
