//! Breadth-first search that finds exactly what a plain queue would, on any number of threads.
//!
//! A batch of states is expanded and sifted, which only reads, and then committed to the [`Ledger`] in queue
//! order. While the queue is short, one thread does both with no locks and no cost per layer. Once it is
//! long, [`wide`] overlaps the batches of several threads.

mod copies;
mod ledger;
mod queue;
mod trail;
mod wide;

use super::visited::{Candidates, Visited};
use super::{Doubt, Found};
use crate::limits::{Halt, Run};
use crate::space::{Failure, Space, Successors, Worker};
use ledger::{Event, Ledger, test_goal};

/// The most states that a narrow search expands between tests of the goal and the limits.
const STRETCH: u64 = 1024;

#[derive(Clone, Copy, Default)]
struct Plan<'a> {
    stop_at_goal: bool,
    keep_paths: bool,
    keep_states: bool,
    /// States at this depth are found but not expanded.
    max_depth: Option<usize>,
    /// The search ends soon after it has found this many states.
    enough: Option<u64>,
    doubt: Option<Doubt<'a>>,
}

/// The size and shape of a state space.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Census {
    /// How many states can be reached.
    pub states: u64,
    /// How many of them are goals.
    pub goals: u64,
    /// How many states lie at each depth, from the start states on.
    pub layers: Vec<u64>,
}

impl Census {
    /// The most moves that any state needs.
    pub fn depth(&self) -> usize {
        self.layers.len().saturating_sub(1)
    }
}

/// Counts every reachable state.
pub fn census(space: &Space) -> Run<Census> {
    search(space, &Plan::default()).map(|(census, ..)| census)
}

/// Every state up to a depth, packed, in queue order.
pub fn enumerate(space: &Space, max_depth: Option<usize>) -> Run<(Census, Vec<u64>)> {
    search(space, &Plan { keep_states: true, max_depth, ..Plan::default() })
        .map(|(census, states, _)| (census, states))
}

/// The first `most` states or a few more, packed, and whether they are all that there are.
pub fn sample(space: &Space, most: u64) -> Run<(Vec<u64>, bool)> {
    search(space, &Plan { keep_states: true, enough: Some(most), ..Plan::default() })
        .map(|(census, states, _)| (states, census.states < most))
}

/// The first shortest solution in move order.
pub fn shortest(space: &Space, doubt: Doubt) -> Run<Found> {
    search(space, &Plan { stop_at_goal: true, keep_paths: true, doubt: Some(doubt), ..Plan::default() })
        .map(|(.., found)| found)
}

fn search(space: &Space, plan: &Plan) -> Run<(Census, Vec<u64>, Found)> {
    space.log(|| "search: breadth first; visited set: a hash set of whole states, to begin with".into());
    let mut ledger = Ledger::new(plan, space.limits().max_states);
    // The commonest widths are constants in copies of their own, so that a state stays in registers.
    let is_hopeless = match space.width() {
        1 => narrow::<1>(space, plan, &mut ledger),
        2 => narrow::<2>(space, plan, &mut ledger),
        _ => narrow::<0>(space, plan, &mut ledger),
    };
    let path_to = |number| ledger.trail.as_ref().map(|trail| trail.path(number));
    let found = match ledger.event.take().map(|(_, event)| event) {
        Some(Event::Goal(number)) => Found::Goal(path_to(number).unwrap_or_default()),
        Some(Event::Halt { halt: stop @ Halt::Stopped(_), .. }) => return Err(stop.after(ledger.progress())),
        Some(Event::Halt { number, successor, halt }) => {
            // Paths are paid for only by the searches that turn out to need one.
            let Some(mut path) = path_to(number) else {
                drop(ledger);
                return search(space, &Plan { keep_paths: true, keep_states: false, ..*plan }).and(Err(halt));
            };
            path.0.extend(successor);
            return Err(space.blame(halt, &path));
        }
        _ if is_hopeless => Found::Hopeless,
        _ => Found::Nothing { states: Some(ledger.found) },
    };
    Ok((
        Census { states: ledger.found, goals: ledger.goals, layers: ledger.layers },
        ledger.states.unwrap_or_default(),
        found,
    ))
}

/// One thread's batch, on its way from expansion to the ledger.
struct Batch<'a> {
    worker: Worker<'a>,
    successors: Successors,
    candidates: Candidates,
    failure: Option<Failure>,
    /// How many states the next batch should have.
    size: usize,
    words_wanted: usize,
}

impl<'a> Batch<'a> {
    fn new(space: &'a Space<'a>) -> Self {
        let (worker, successors, candidates) =
            (Worker::new(space), Successors::new(space), Candidates::default());
        Self {
            worker,
            successors,
            candidates,
            failure: None,
            size: 1,
            words_wanted: space.settings.thresholds.batch_words,
        }
    }

    #[inline(always)]
    fn expand(&mut self, states: &[u64], count: usize, width: usize) {
        if let Err(failure) = self.worker.expand(states, count, &mut self.successors) {
            self.failure = Some(failure);
        }
        let words = (self.successors.len() + count) * width;
        if words > 2 * self.words_wanted {
            self.size = count.div_ceil(2);
        } else if words < self.words_wanted && count == self.size {
            self.size *= 2;
        }
    }

    #[inline(always)]
    fn sift(&mut self, visited: &Visited, width: usize) -> Run<()> {
        visited.sift(&mut self.worker, &self.successors, width, &mut self.candidates)
    }

    /// Inserts and commits, when no other thread is at work.
    #[inline(always)]
    fn settle(
        &mut self,
        visited: &mut Visited,
        ledger: &mut Ledger,
        width: usize,
        fresh: &mut Vec<u64>,
    ) -> Run<()> {
        if self.successors.len() >= ledger.room {
            visited.reserve(self.successors.len() + 1, &mut self.worker)?;
            ledger.room = visited.room();
        }
        visited.admit(&mut self.worker, &self.successors, width, &mut self.candidates)?;
        ledger.commit(self, width, fresh);
        Ok(())
    }
}

/// `W` words if that is not 0, and else the space's.
#[inline(always)]
fn width<const W: usize>(space: &Space) -> usize {
    if W == 0 { space.width() } else { W }
}

/// Searches until the ledger has an event or the queue is empty. Says whether it gave up as hopeless.
fn narrow<const W: usize>(space: &Space, plan: &Plan, ledger: &mut Ledger) -> bool {
    let (width, thresholds) = (width::<W>(space), space.settings.thresholds);
    let (mut visited, mut batch, mut doubt) = (Visited::new(width), Batch::new(space), plan.doubt);
    // The queue is `line[head..]`, and the states from `tested` on have not been tested against the goal.
    let (mut line, mut head, mut tested, mut answers) = (Vec::new(), 0, 0, Vec::new());
    batch.failure = batch.worker.starts(&mut batch.successors).err();
    let mut status = batch.settle(&mut visited, ledger, width, &mut line);
    loop {
        let first = ledger.found + 1 - ((line.len() - tested) / width) as u64;
        ledger.absorb(test_goal(&mut batch.worker, plan, &line[tested..], first, &mut answers));
        if ledger.event.is_some() || status.is_ok() && head == line.len() {
            return false;
        }
        let doubt_now = doubt.take_if(|_| ledger.found > thresholds.prove_after);
        match status
            .and_then(|()| space.limits().report(ledger.progress()))
            .and_then(|()| doubt_now.map_or(Ok(false), |ask| ask()))
        {
            Ok(false) => {}
            Ok(true) => return true,
            Err(halt) => {
                ledger.stop(halt);
                return false;
            }
        }
        if head > line.len() / 2 {
            line.drain(..std::mem::take(&mut head));
        }
        status = Ok(());
        if line.len() - head >= thresholds.wide_queue * width && doubt.is_none() {
            line.drain(..std::mem::take(&mut head));
            visited = wide::search::<W>(space, plan, visited, ledger, &mut line);
            tested = line.len();
            continue;
        }

        tested = line.len();
        let (last, full) =
            (ledger.next + (ledger.next / 8).min(STRETCH), line.len() + thresholds.batch_words);
        while ledger.next <= last
            && head < line.len()
            && line.len() < full
            && status.is_ok()
            && ledger.event.is_none()
        {
            let count = batch.size.min((ledger.layer_end + 1 - ledger.next) as usize);
            batch.expand(&line[head..][..count * width], count, width);
            head += count * width;
            status = batch.settle(&mut visited, ledger, width, &mut line);
        }
    }
}
