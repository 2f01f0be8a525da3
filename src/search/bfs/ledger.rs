//! The serial half of BFS: what has been found, and the first reason to end.
//!
//! Everything that can end a search has a place in queue order. Threads notice such events out of order, so
//! the ledger keeps the earliest, which is the one that a plain queue would have met.

use super::trail::Trail;
use super::{Batch, Plan};
use crate::limits::{Halt, Limit, Progress};
use crate::space::{Failure, Query, Worker};

pub enum Event {
    /// The state with this number is a goal.
    Goal(u64),
    /// The state with this number, or one of its successors, has failed.
    Halt { number: u64, successor: Option<u32>, halt: Halt },
    /// Every state that was asked for has been found.
    Enough,
}

/// States are numbered from 1, in queue order.
pub struct Ledger {
    pub found: u64,
    /// The number of the next state to be expanded.
    pub next: u64,
    /// The number of the last state in the layer being expanded.
    pub layer_end: u64,
    pub layers: Vec<u64>,
    pub goals: u64,
    pub trail: Option<Trail>,
    pub states: Option<Vec<u64>>,
    /// How many more states the visited set surely has room for.
    pub room: usize,
    /// The earliest event, and its place: twice the number of states found before it, plus one if it came
    /// after the last of them was tested.
    pub event: Option<(u64, Event)>,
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
    pub fn new(plan: &Plan, max_states: Option<u64>) -> Self {
        Self {
            found: 0,
            next: 0,
            layer_end: 0,
            layers: Vec::new(),
            goals: 0,
            trail: plan.keep_paths.then(Trail::default),
            states: plan.keep_states.then(Vec::new),
            room: 0,
            event: None,
            max_states: max_states.unwrap_or(u64::MAX),
            max_layers: plan.max_depth.map_or(usize::MAX, |depth| depth + 1),
            enough: plan.enough.unwrap_or(u64::MAX),
        }
    }

    pub fn progress(&self) -> Progress {
        Progress { depth: self.layers.len().saturating_sub(1) as i64, states: self.found }
    }

    /// Records a batch whose candidates have proved new, and appends them to `fresh`.
    #[inline(always)]
    pub fn commit(&mut self, batch: &mut Batch, width: usize, fresh: &mut Vec<u64>) {
        let Batch { successors, candidates, .. } = batch;
        let mut places = candidates.places();
        self.room -= places.len();
        if places.len() as u64 > self.max_states - self.found {
            places = &places[..(self.max_states - self.found) as usize];
            self.record(
                2 * self.max_states + 1,
                Event::Halt { number: 0, successor: None, halt: Limit::States.into() },
            );
        }

        let (states, before) = (successors.states(), fresh.len());
        match width {
            1 => fresh.extend(places.iter().map(|&place| states[place as usize])),
            _ => places
                .iter()
                .for_each(|&place| fresh.extend_from_slice(&states[place as usize * width..][..width])),
        }
        if let Some(trail) = &mut self.trail {
            trail.extend(self.next, successors.ends(), places);
        }
        if let Some(all) = &mut self.states {
            all.extend_from_slice(&fresh[before..]);
        }
        self.found += places.len() as u64;
        self.next += successors.ends().len() as u64;

        if let Some(Failure { successor, halt, .. }) = batch.failure.take_if(|_| true) {
            self.record(2 * self.found + 1, Event::Halt { number: self.next, successor, halt });
        } else if self.found >= self.enough {
            self.record(2 * self.found + 1, Event::Enough);
        } else if self.next > self.layer_end && self.found > self.layer_end && self.event.is_none() {
            self.layers.push(self.found - self.layer_end);
            self.layer_end = self.found;
            if self.layers.len() == self.max_layers {
                self.record(2 * self.found + 1, Event::Enough);
            }
        }
    }

    pub fn stop(&mut self, halt: Halt) {
        self.record(2 * self.found + 1, Event::Halt { number: 0, successor: None, halt });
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
