//! The serial half of BFS: what has been found, and the first reason to end.
//!
//! Everything that can end a search has a place in queue order. Threads notice such events out of order, so
//! the ledger keeps the earliest, which is the one that a plain queue would have met.

use super::trail::Trail;
use super::{Layers, Plan};
use crate::engine::{Failure, Query, Space, Worker};
use crate::limits::{Halt, Limit, Progress};

pub enum Event {
    /// The state with this number is a goal.
    Goal(u64),
    /// The state with this number, or one of its successors, has failed.
    Halt { number: u64, successor: Option<u32>, halt: Halt },
    /// Every state that was asked for has been found.
    Enough,
}

impl Event {
    /// An end that no state is to blame for.
    fn stop(halt: Halt) -> Self {
        Self::Halt { number: 0, successor: None, halt }
    }
}

/// States are numbered from 1, in queue order.
pub struct Ledger {
    pub found: u64,
    /// The number of the next state to be expanded.
    pub next: u64,
    /// The number of the last state in the layer being expanded.
    layer_end: u64,
    pub layers: Layers,
    pub goals: u64,
    pub trail: Option<Trail>,
    pub states: Option<Vec<u64>>,
    /// How many more states the visited set surely has room for.
    pub room: usize,
    /// The earliest event, and its place: twice the number of states found before it, plus one if it came
    /// after the last of them was tested.
    pub event: Option<(u64, Event)>,
    width: usize,
    max_states: u64,
    max_layers: usize,
    enough: u64,
}

/// What testing some states against the goal has shown.
pub struct Tested {
    goals: u64,
    event: Option<(u64, Event)>,
}

impl Ledger {
    pub fn new(plan: &Plan, space: &Space) -> Self {
        Self {
            found: 0,
            next: 0,
            layer_end: 0,
            layers: Layers::default(),
            goals: 0,
            trail: plan.keep_paths.then(Trail::default),
            states: plan.keep_states.then(Vec::new),
            room: 0,
            event: None,
            width: space.width(),
            max_states: space.limits().max_states.unwrap_or(u64::MAX),
            max_layers: plan.max_depth.map_or(usize::MAX, |depth| depth + 1),
            enough: plan.enough.unwrap_or(u64::MAX),
        }
    }

    pub fn progress(&self) -> Progress {
        Progress { depth: self.layers.depth() as i64, states: self.found }
    }

    /// Records the next states of the queue as expanded. `ends` divides their successors between them, and
    /// those at `places` are new. The new states end `fresh`, which loses any that come after an event.
    pub fn commit(&mut self, ends: &[u32], places: &[u32], failure: Option<Failure>, fresh: &mut Vec<u64>) {
        let (room, before) = (self.max_states - self.found, fresh.len() - places.len() * self.width);
        let allowed = &places[..places.len().min(room.try_into().unwrap_or(usize::MAX))];
        let kept = self.close_layers(ends, places).unwrap_or_else(|| {
            if allowed.len() < places.len() {
                self.record(2 * self.max_states + 1, Event::stop(Limit::States.into()));
            }
            allowed.len()
        });
        fresh.truncate(before + kept * self.width);
        if let Some(trail) = &mut self.trail {
            trail.extend(self.next, ends, &places[..kept]);
        }
        if let Some(all) = &mut self.states {
            all.extend_from_slice(&fresh[before..]);
        }
        self.found += kept as u64;
        self.next += ends.len() as u64;

        if let Some(Failure { successor, halt, .. }) = failure {
            self.record(2 * self.found + 1, Event::Halt { number: self.next, successor, halt });
        } else if self.found >= self.enough {
            self.record(2 * self.found + 1, Event::Enough);
        }
    }

    /// Records the layers that a batch completes. If one is the last that is wanted, says how many of the new
    /// states there are up to its end.
    fn close_layers(&mut self, ends: &[u32], places: &[u32]) -> Option<usize> {
        let mut count = 0;
        while let Some(&end) = self.layer_end.checked_sub(self.next).and_then(|last| ends.get(last as usize))
        {
            count += places[count..].iter().take_while(|&&place| place < end).count();
            let layer_end = self.found + count as u64;
            if layer_end == self.layer_end || layer_end > self.max_states {
                break;
            }
            self.layers.push(layer_end - std::mem::replace(&mut self.layer_end, layer_end));
            if self.layers.len() == self.max_layers {
                self.record(2 * layer_end + 1, Event::Enough);
                return Some(count);
            }
        }
        None
    }

    pub fn stop(&mut self, halt: Halt) {
        self.record(2 * self.found + 1, Event::stop(halt));
    }

    pub fn absorb(&mut self, tested: Tested) {
        self.goals += tested.goals;
        if let Some((place, event)) = tested.event {
            self.record(place, event);
        }
    }

    #[cold]
    fn record(&mut self, place: u64, event: Event) {
        if self.event.as_ref().is_none_or(|(earliest, _)| place < *earliest) {
            self.event = Some((place, event));
        }
    }
}

/// Tests states against the goal. The first has the number `first`.
pub fn test_goal(
    worker: &mut Worker,
    plan: &Plan,
    states: &[u64],
    first: u64,
    answers: &mut Vec<u64>,
) -> Tested {
    if worker.space.case.rules.goal.is_none() {
        return Tested { goals: 0, event: None };
    }
    let failure = worker.ask(Query::Goal, states, answers).err();
    let goals = answers.iter().sum();
    let goal = (plan.stop_at_goal && goals > 0)
        .then(|| first + answers.iter().take_while(|&&answer| answer == 0).count() as u64);
    let event = goal.map(|number| (2 * number, Event::Goal(number))).or(failure.map(
        |Failure { at, halt, .. }| {
            let number = first + at as u64;
            (2 * number, Event::Halt { number, successor: None, halt })
        },
    ));
    Tested { goals, event }
}
