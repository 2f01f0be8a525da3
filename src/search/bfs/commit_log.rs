//! The bookkeeping of BFS, to which batches are committed in queue order: the counts, the layers, the parent pointers,
//! and the reason to stop.
//!
//! Every event that can end the search has a time at which a serial, one-state-at-a-time BFS would meet it. Threads
//! notice events out of order, so the [`CommitLog`] keeps the earliest. That makes the result independent of the number
//! of threads.

use super::parent_pointers::ParentPointers;
use super::{BfsOptions, Layers};
use crate::base::limits::{Footprint, Halt, Limit, Progress};
use crate::search::{Expand, Failure, System, answers};

/// A reason to end the search before the queue is empty.
pub enum StopEvent {
    /// The state with this number is a goal.
    Goal(u64),
    /// The state with this number, or one of its successors, has failed.
    Halt { number: u64, successor: Option<u32>, halt: Halt },
    /// The deepest layer that was asked for has been found.
    LastLayer,
}

impl StopEvent {
    /// A halt that no particular state caused, such as a limit.
    fn stop(halt: Halt) -> Self {
        Self::Halt { number: 0, successor: None, halt }
    }
}

/// A point in the run of a serial BFS that tests each state against the goal as soon as it is found.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct SerialTime {
    /// The number of the last state found.
    state: u64,
    is_tested: bool,
}

impl SerialTime {
    fn testing(state: u64) -> Self {
        Self { state, is_tested: false }
    }

    fn after(state: u64) -> Self {
        Self { state, is_tested: true }
    }
}

/// An event, and when a serial BFS would have met it.
struct TimedEvent {
    time: SerialTime,
    event: StopEvent,
}

/// Everything that the committed batches have found. States are numbered from 1, in queue order.
pub struct CommitLog {
    pub found: u64,
    /// The number of the next state to be expanded.
    pub next: u64,
    /// The number of the last state in the layer being expanded.
    layer_end: u64,
    pub layers: Layers,
    pub goals: u64,
    pub parent_pointers: Option<ParentPointers>,
    pub states: Option<Vec<u64>>,
    /// How many more states are certain to fit in the visited set.
    pub spare_capacity: usize,
    /// The earliest known event that ends the search.
    earliest_event: Option<TimedEvent>,
    /// Whether the search stopped at a requested depth, with more states beyond that depth.
    pub is_partial: bool,
    footprint: Footprint,
    width: usize,
    max_states: u64,
    max_layers: usize,
    looks_beyond: bool,
}

impl CommitLog {
    pub fn new(system: &impl System, options: &BfsOptions) -> Self {
        Self {
            found: 0,
            next: 0,
            layer_end: 0,
            layers: Layers::default(),
            goals: 0,
            parent_pointers: options.keep_paths.then(ParentPointers::default),
            states: options.keep_states.then(Vec::new),
            spare_capacity: 0,
            earliest_event: None,
            is_partial: false,
            footprint: system.resources().limits.footprint(),
            width: system.profile().width,
            max_states: system.resources().limits.max_states.unwrap_or(u64::MAX),
            max_layers: options.max_depth.map_or(usize::MAX, |depth| depth.saturating_add(1)),
            looks_beyond: options.looks_beyond,
        }
    }

    #[inline]
    pub fn has_ended(&self) -> bool {
        self.earliest_event.is_some()
    }

    pub fn take_event(&mut self) -> Option<StopEvent> {
        self.earliest_event.take().map(|earliest_event| earliest_event.event)
    }

    pub fn progress(&self) -> Progress {
        Progress { depth: self.layers.depth() as i64, states: self.found }
    }

    /// Records the next `ends.len()` states of the queue as expanded. `ends` has the end of each state's successors,
    /// and `positions` says which successors are new. The new states are at the end of `fresh`, and those beyond the
    /// limit on depth or on states are removed from it.
    pub fn commit(
        &mut self,
        ends: &[u32],
        positions: &[u32],
        failure: Option<Failure>,
        fresh: &mut Vec<u64>,
    ) {
        debug_assert!(positions.is_sorted() && positions.last().is_none_or(|last| Some(last) < ends.last()));
        let (states_left, before) =
            (self.max_states - self.found, fresh.len() - positions.len() * self.width);
        let allowed = &positions[..positions.len().min(states_left.try_into().unwrap_or(usize::MAX))];
        let kept = self.close_layers(ends, positions).inspect(|&wanted| {
            // A move that fails beyond the last layer also shows that the count is partial, as a new state would.
            let has_failed = matches!(failure, Some(Failure { halt: Halt::Error(_), .. }));
            if !self.looks_beyond || wanted < positions.len() || has_failed {
                self.record(SerialTime::after(self.layer_end), StopEvent::LastLayer);
            }
        });
        let kept = kept.unwrap_or_else(|| {
            if allowed.len() < positions.len() {
                self.record(SerialTime::after(self.max_states), StopEvent::stop(Limit::States.into()));
            }
            allowed.len()
        });
        fresh.truncate(before + kept * self.width);
        if let Some(parent_pointers) = &mut self.parent_pointers {
            parent_pointers.extend(self.next, ends, &positions[..kept]);
        }
        if let Some(all) = &mut self.states {
            all.extend_from_slice(&fresh[before..]);
        }
        self.found += kept as u64;
        self.next += ends.len() as u64;

        if let Some(Failure { successor, halt, .. }) = failure {
            self.record(
                SerialTime::after(self.found),
                StopEvent::Halt { number: self.next, successor, halt },
            );
        }
        let kept_states = self.states.as_ref().map_or(0, |states| size_of_val(&states[..]));
        self.footprint.set(
            kept_states
                + self.parent_pointers.as_ref().map_or(0, ParentPointers::bytes)
                + size_of_val(&fresh[..]),
        );
    }

    /// Records the layers that a batch completes. If the deepest requested layer is complete, returns how many of the
    /// batch's new states lie within the requested depth.
    fn close_layers(&mut self, ends: &[u32], positions: &[u32]) -> Option<usize> {
        let mut count = 0;
        while self.layers.len() < self.max_layers {
            let &end = ends.get(self.layer_end.checked_sub(self.next)? as usize)?;
            count += positions[count..].iter().take_while(|&&position| position < end).count();
            let layer_end = self.found + count as u64;
            if layer_end == self.layer_end || layer_end > self.max_states {
                return None;
            }
            self.layers.push(layer_end - self.layer_end);
            self.layer_end = layer_end;
        }
        Some(count)
    }

    pub fn stop(&mut self, halt: Halt) {
        self.record(SerialTime::after(self.found), StopEvent::stop(halt));
    }

    pub fn record_goal_test(&mut self, tested: GoalTestResult) {
        self.goals += tested.goals;
        if let Some(TimedEvent { time, event }) = tested.earliest_event {
            self.record(time, event);
        }
    }

    #[cold]
    fn record(&mut self, time: SerialTime, event: StopEvent) {
        if self.earliest_event.as_ref().is_none_or(|earliest| time < earliest.time) {
            self.earliest_event = Some(TimedEvent { time, event });
        }
    }
}

/// The result of testing a batch of states against the goal.
#[derive(Default)]
pub struct GoalTestResult {
    goals: u64,
    earliest_event: Option<TimedEvent>,
}

/// Tests new states against the goal. Each thread has its own, so testing needs no lock.
pub struct GoalTest {
    width: usize,
    has_goal: bool,
    stop_at_goal: bool,
    answers: Vec<u64>,
}

impl GoalTest {
    pub fn new(system: &impl System, options: &BfsOptions) -> Self {
        let profile = system.profile();
        Self {
            width: profile.width,
            has_goal: profile.has_goal,
            stop_at_goal: options.stop_at_goal,
            answers: Vec::new(),
        }
    }

    /// Tests `states`, which are numbered consecutively from `first`.
    pub fn run(&mut self, worker: &mut impl Expand, states: &[u64], first: u64) -> GoalTestResult {
        if !self.has_goal {
            return GoalTestResult::default();
        }
        let tested = answers(states.len() / self.width, &mut self.answers, |out| worker.goals(states, out));
        let goals = self.answers.iter().sum();
        let earliest_event = if self.stop_at_goal && goals > 0 {
            let number = first + self.answers.iter().take_while(|&&answer| answer == 0).count() as u64;
            Some(TimedEvent { time: SerialTime::testing(number), event: StopEvent::Goal(number) })
        } else {
            tested.err().map(|Failure { at, halt, .. }| {
                let number = first + at as u64;
                TimedEvent {
                    time: SerialTime::testing(number),
                    event: StopEvent::Halt { number, successor: None, halt },
                }
            })
        };
        GoalTestResult { goals, earliest_event }
    }
}
