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

use super::checkpoint::Schedule;
use super::{Checkpoint, Found, Successors, System};
use crate::limits::{Bound, Halt, Run};
pub use census::{Census, Layers, Unfinished};
use ledger::{Event, Ledger};

#[derive(Clone, Copy, Default)]
struct Plan {
    stop_at_goal: bool,
    keep_paths: bool,
    keep_states: bool,
    /// States at this depth are found but not expanded.
    max_depth: Option<usize>,
    /// Whether they are expanded all the same, until that shows that there is something beyond them.
    looks_beyond: bool,
    /// The search ends soon after it has found this many states.
    enough: Option<u64>,
}

/// What a search leaves behind.
struct Outcome {
    census: Census,
    /// Empty unless the plan keeps them.
    states: Vec<u64>,
    found: Found,
}

/// Counts every reachable state.
pub fn census(system: &impl System) -> Run<Census> {
    Ok(search(system, &Plan::default(), None)?.census)
}

/// Counts the states up to a depth, and pauses first once it has more than `mark`.
pub fn count(
    system: &impl System,
    max_depth: Option<usize>,
    mark: u64,
    checkpoint: Checkpoint,
) -> Result<Census, Unfinished> {
    let plan = Plan { max_depth, looks_beyond: true, ..Plan::default() };
    Ok(search(system, &plan, Some(Schedule::new(checkpoint, mark)))?.census)
}

/// Every state up to a depth, packed, in queue order.
pub fn enumerate(system: &impl System, max_depth: Option<usize>) -> Run<(Census, Vec<u64>)> {
    let plan = Plan { keep_states: true, max_depth, ..Plan::default() };
    let Outcome { census, states, .. } = search(system, &plan, None)?;
    Ok((census, states))
}

/// The first `most` states or a few more, packed, and whether they are all that there are.
pub fn sample(system: &impl System, most: u64) -> Run<(Vec<u64>, bool)> {
    let plan = Plan { keep_states: true, enough: Some(most), ..Plan::default() };
    let Outcome { census, states, .. } = search(system, &plan, None)?;
    Ok((states, census.states < most))
}

/// The first shortest solution in move order.
pub fn shortest(system: &impl System, checkpoint: Checkpoint) -> Run<Found> {
    let plan = Plan { stop_at_goal: true, keep_paths: true, ..Plan::default() };
    let schedule = Schedule::new(checkpoint, system.resources().thresholds.prove_after);
    Ok(search(system, &plan, Some(schedule))?.found)
}

fn search(system: &impl System, plan: &Plan, schedule: Option<Schedule>) -> Result<Outcome, Unfinished> {
    system
        .resources()
        .log(|| "search: breadth first; visited set: a hash set of whole states, to begin with".into());
    let mut ledger = Ledger::new(system, plan, schedule);
    // The commonest widths are constants in copies of their own, so that a state stays in registers.
    let searched = match system.profile().width {
        1 => narrow::search::<1>(system, plan, &mut ledger),
        2 => narrow::search::<2>(system, plan, &mut ledger),
        _ => narrow::search::<0>(system, plan, &mut ledger),
    };
    if let Err(halt) = searched {
        ledger.stop(halt);
    }
    let event = ledger.take_event();
    let is_partial = plan.looks_beyond && event.is_some();
    let path_to = |number| ledger.trail.as_ref().map(|trail| trail.path(number));
    let found = match event {
        Some(Event::Goal(number)) => Found::Goal(path_to(number).unwrap_or_default()),
        Some(Event::Halt { halt: stop @ Halt::Stopped(_), number, .. }) => {
            // A stop that came in the work on some state may have left those from there on untested.
            let mut tested = number.checked_sub(1).unwrap_or(ledger.found);
            let cleared =
                ledger.layers.iter().map_while(|size| tested.checked_sub(size).map(|rest| tested = rest));
            let bound = plan.stop_at_goal.then_some(Bound::Moves(cleared.count() as i64));
            return Err(Unfinished {
                halt: stop.after(ledger.progress()).bounded(bound),
                layers: ledger.layers,
            });
        }
        Some(Event::Halt { number, successor, halt }) => {
            // Paths are paid for only by the searches that turn out to need one.
            let Some(mut path) = path_to(number) else {
                drop(ledger);
                let again = Plan { keep_paths: true, keep_states: false, ..*plan };
                return search(system, &again, None).and(Err(halt.into()));
            };
            path.0.extend(successor);
            return Err(system.blame(halt, &path).into());
        }
        Some(Event::CalledOff) => Found::CalledOff,
        Some(Event::Enough) | None => Found::Nothing { states: Some(ledger.found) },
    };
    let census = Census { states: ledger.found, goals: ledger.goals, layers: ledger.layers, is_partial };
    Ok(Outcome { census, states: ledger.states.unwrap_or_default(), found })
}

/// The words in a state: `W`, which the compiler knows, unless that is 0.
#[inline(always)]
fn width<const W: usize>(successors: &Successors) -> usize {
    debug_assert!(W == 0 || W == successors.width());
    if W == 0 { successors.width() } else { W }
}
