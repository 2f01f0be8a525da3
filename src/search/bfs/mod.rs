//! Breadth-first search that finds exactly what a plain queue would, on any number of threads.
//!
//! A batch of states is expanded and sifted, which only reads, and then committed to the [`Ledger`] in queue
//! order. While the queue is short, [`narrow`] does both on one thread. Once it is long, [`wide`] overlaps
//! the batches of several threads.

mod census;
mod copies;
mod ledger;
mod narrow;
mod queue;
mod trail;
mod turn;
mod wide;

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{Doubt, Found};
use crate::engine::{Space, Successors};
use crate::limits::{Halt, Run};
pub use census::{Census, Layers};
use ledger::{Event, Ledger};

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
    let mut ledger = Ledger::new(plan, space);
    // The commonest widths are constants in copies of their own, so that a state stays in registers.
    let is_hopeless = match space.width() {
        1 => narrow::search::<1>(space, plan, &mut ledger),
        2 => narrow::search::<2>(space, plan, &mut ledger),
        _ => narrow::search::<0>(space, plan, &mut ledger),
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

/// `W` words if that is not 0, and else the space's.
#[inline(always)]
fn width<const W: usize>(space: &Space) -> usize {
    if W == 0 { space.width() } else { W }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// How many states a batch should have, learnt from how many successors the last ones had.
struct Pace {
    states: usize,
    words_wanted: usize,
}

impl Pace {
    fn new(space: &Space) -> Self {
        Self { states: 1, words_wanted: space.settings.thresholds.batch_words }
    }

    fn learn(&mut self, batch: &Successors, width: usize) {
        let states = batch.ends().len();
        let words = (batch.len() + states) * width;
        if words > 2 * self.words_wanted {
            self.states = states.div_ceil(2);
        } else if words < self.words_wanted && states == self.states {
            self.states *= 2;
        }
    }
}
