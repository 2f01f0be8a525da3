//! BFS while the queue is short: one thread, and no locks.
//!
//! New states join the queue at once, and the batch that found them goes on to expand them. So one batch can run
//! through thousands of thin layers before the ledger, the goal and the limits get their turn.

use super::ledger::{Ledger, test_goal};
use super::{Pace, Plan, wide, width};
use crate::engine::{Failure, Space, Successors, Worker};
use crate::limits::Run;
use crate::native::Frontier;
use crate::search::visited::{Candidates, Visited};

struct Batch<'a> {
    worker: Worker<'a>,
    successors: Successors,
    /// Which of the successors are new.
    places: Vec<u32>,
    candidates: Candidates,
    /// How many states have been expanded while the queue was short.
    expanded: usize,
}

/// Searches until the ledger has an event or the queue is empty. Says whether it gave up as hopeless.
pub fn search<const W: usize>(space: &Space, plan: &Plan, ledger: &mut Ledger) -> bool {
    run::<W>(space, plan, ledger).unwrap_or_else(|halt| {
        ledger.stop(halt);
        false
    })
}

fn run<const W: usize>(space: &Space, plan: &Plan, ledger: &mut Ledger) -> Run<bool> {
    let (width, thresholds) = (width::<W>(space), space.settings.thresholds);
    let (mut visited, mut pace, mut doubt) = (Visited::new(width), Pace::new(space), plan.doubt);
    let (worker, successors) = (Worker::new(space), Successors::new(space));
    let mut batch =
        Batch { worker, successors, places: Vec::new(), candidates: Candidates::default(), expanded: 0 };
    // The queue is `line[head..]`.
    let (mut line, mut head, mut answers) = (Vec::new(), 0, Vec::new());
    let mut failure = batch.worker.starts(&mut batch.successors).err();
    batch.admit::<W>(0, &mut visited, &mut ledger.room, &mut line)?;
    loop {
        let (first, fresh) = (ledger.found + 1, line.len() - batch.places.len() * width);
        ledger.commit(batch.successors.ends(), &batch.places, failure, &mut line);
        ledger.absorb(test_goal(&mut batch.worker, plan, &line[fresh..], first, &mut answers));
        if ledger.event.is_some() || head == line.len() {
            return Ok(false);
        }
        space.limits().report(ledger.progress())?;
        if let Some(is_hopeless) = doubt.take_if(|_| ledger.found > thresholds.prove_after)
            && is_hopeless()?
        {
            return Ok(true);
        }

        let is_wide = line.len() - head >= thresholds.wide_queue * width && doubt.is_none();
        if is_wide || head > line.len() / 2 {
            line.drain(..std::mem::take(&mut head));
        }
        if is_wide {
            visited = wide::search::<W>(space, plan, visited, ledger, &mut line);
            if ledger.event.is_some() {
                return Ok(false);
            }
        }
        // A small search does not go far past its goal.
        let most = pace.states.min(ledger.next as usize / 8 + 1);
        failure = batch.expand::<W>(most, &mut visited, &mut ledger.room, &mut line, head)?;
        head += batch.successors.ends().len() * width;
        batch.expanded += batch.successors.ends().len();
        pace.learn(&batch.successors, width);
    }
}

impl Batch<'_> {
    /// Expands up to `most` states from `line[head..]`, and gives the failure that cut that short, if one did.
    #[inline(never)]
    fn expand<const W: usize>(
        &mut self,
        most: usize,
        visited: &mut Visited,
        room: &mut usize,
        line: &mut Vec<u64>,
        head: usize,
    ) -> Run<Option<Failure>> {
        self.successors.clear(most);
        self.places.clear();
        let space = self.worker.space;
        let (width, is_deep) = (width::<W>(space), self.expanded >= space.settings.thresholds.sweep_after);
        loop {
            if is_deep
                && let Some(bitmap) =
                    visited.at_hand((line.len() - head) / width - self.successors.ends().len())
            {
                let frontier = Frontier { line, head, places: &mut self.places, visited: bitmap };
                self.worker.sweep(frontier, most, &mut self.successors)?;
            }
            let (count, first) = (most.min((line.len() - head) / width), self.successors.len());
            if count == self.successors.ends().len() {
                return Ok(None);
            }
            if let Err(failure) = self.worker.extend(&line[head..], count, &mut self.successors) {
                return self.admit::<W>(first, visited, room, line).map(|()| Some(failure));
            }
            self.admit::<W>(first, visited, room, line)?;
        }
    }

    /// Adds the successors from `first` on that are new to the visited set and to the queue.
    #[inline(always)]
    fn admit<const W: usize>(
        &mut self,
        first: usize,
        visited: &mut Visited,
        room: &mut usize,
        line: &mut Vec<u64>,
    ) -> Run<()> {
        let (width, count) = (width::<W>(self.worker.space), self.successors.len() - first);
        if count >= *room {
            visited.reserve(count + 1, &mut self.worker)?;
            *room = visited.room();
        }
        let (states, keys) = (self.successors.states(), &self.successors.keys()[first * width..]);
        visited.sift(&mut self.worker, keys, width, &mut self.candidates)?;
        visited.insert(keys, width, &mut self.candidates);
        *room -= self.candidates.len();
        for place in self.candidates.places().iter().map(|&place| first + place as usize) {
            self.places.push(place as u32);
            line.extend_from_slice(&states[place * width..][..width]);
        }
        Ok(())
    }
}
