//! Breadth-first search (Moore, 1959). On any number of threads, it finds exactly what a serial BFS would.
//!
//! A batch of states is expanded and filtered against the visited set, which only reads shared data. The batch is then
//! committed to the [`CommitLog`] in queue order. While the queue is short, [`serial`] does both steps on one thread.
//! Once the queue is long, [`parallel`] overlaps the batches of several threads.

mod census;
mod copies;
mod ledger;
mod narrow;
mod queue;
mod trail;
mod turn;
mod wide;

use super::visited::Visited;
use super::{Budget, Found, Score, Search, Status, Successors, System};
use crate::base::limits::{Halt, Run};
pub use census::{Census, Layers, Unfinished};
use ledger::{Event, Ledger};
use narrow::Narrow;
use wide::Wide;

#[derive(Clone, Copy, Default)]
struct Plan {
    stop_at_goal: bool,
    keep_paths: bool,
    keep_states: bool,
    /// States at this depth are found but not expanded.
    max_depth: Option<usize>,
    /// Whether states at `max_depth` are expanded anyway, just far enough to learn whether anything lies beyond them.
    looks_beyond: bool,
}

/// A breadth-first search. As a [`Search`], it answers with a [`Found`] if it was made by [`Self::shortest`], and with
/// a [`Census`] if it was made by [`Self::count`].
pub struct Bfs<'s, S: System + 's> {
    system: &'s S,
    plan: Plan,
    ledger: Ledger,
    narrow: Narrow<'s, S>,
    /// `None` once the search has ended.
    phase: Option<Phase>,
    /// How many layers are known to hold no goal.
    cleared: usize,
}

enum Phase {
    Narrow(Visited),
    Wide(Wide),
}

/// Counts every reachable state.
pub fn census(system: &impl System) -> Run<Census> {
    let mut search = Bfs::new(system, Plan::default());
    search.advance(u64::MAX).map(|_| search.census())
}

/// Every state up to a depth, packed, in queue order.
pub fn enumerate(system: &impl System, max_depth: Option<usize>) -> Run<(Census, Vec<u64>)> {
    let mut search = Bfs::new(system, Plan { keep_states: true, max_depth, ..Plan::default() });
    search.advance(u64::MAX)?;
    Ok((search.census(), search.ledger.states.unwrap_or_default()))
}

/// The first `max_states` states in queue order, or a few more, packed. Also returns whether those are all the
/// reachable states.
pub fn sample(system: &impl System, most: u64) -> Run<(Vec<u64>, bool)> {
    let mut search = Bfs::new(system, Plan { keep_states: true, ..Plan::default() });
    search.advance(most.saturating_sub(1))?;
    Ok((search.ledger.states.unwrap_or_default(), search.ledger.found < most))
}

impl<S: System> Search for Bfs<'_, S> {
    fn step(&mut self, budget: Budget) -> Run<Status> {
        self.advance(budget.states())
    }

    fn bound(&self) -> Score {
        (self.cleared as Score).saturating_mul(self.system.profile().unit_cost as Score)
    }
}

impl<S: System> Search<Census> for Bfs<'_, S> {
    fn step(&mut self, budget: Budget) -> Run<Status<Census>> {
        Ok(self.advance(budget.states())?.map(|_| self.census()))
    }
}

impl<'s, S: System> Bfs<'s, S> {
    /// The search for the first shortest solution in move order.
    pub fn shortest(system: &'s S) -> Self {
        Self::new(system, Plan { stop_at_goal: true, keep_paths: true, ..Plan::default() })
    }

    /// The count of the states up to a depth.
    pub fn count(system: &'s S, max_depth: Option<usize>) -> Self {
        Self::new(system, Plan { max_depth, looks_beyond: true, ..Plan::default() })
    }

    fn new(system: &'s S, plan: Plan) -> Self {
        system
            .resources()
            .log(|| "search: breadth first; visited set: a hash set of whole states, to begin with".into());
        let phase = Some(Phase::Narrow(Visited::new(system.profile().width)));
        Self {
            system,
            plan,
            ledger: Ledger::new(system, &plan),
            narrow: Narrow::new(system, &plan),
            phase,
            cleared: 0,
        }
    }

    /// The sizes of the layers that are finished.
    pub fn into_layers(self) -> Layers {
        self.ledger.layers
    }

    fn census(&mut self) -> Census {
        let Ledger { found, goals, layers, is_partial, .. } = &mut self.ledger;
        Census { states: *found, goals: *goals, layers: std::mem::take(layers), is_partial: *is_partial }
    }

    /// Searches until the search ends, or more than `max_states` states have been found.
    fn advance(&mut self, most: u64) -> Run<Status> {
        // The search is monomorphised for the most common widths, so that a state stays in registers.
        let searched = match self.system.profile().width {
            1 => self.search::<1>(most),
            2 => self.search::<2>(most),
            _ => self.search::<0>(most),
        };
        if let Err(halt) = searched {
            self.ledger.stop(halt);
        }
        if self.phase.is_none() {
            return self.conclude().map(Status::Done);
        }
        self.cleared = self.ledger.layers.len();
        Ok(Status::Running {
            depth: self.ledger.progress().depth.saturating_mul(self.system.profile().unit_cost),
        })
    }

    /// Runs the search, switching between the serial and parallel phases as the queue grows and shrinks. Leaves
    /// `self.phase` as `None` if the search has ended.
    fn search<const W: usize>(&mut self, most: u64) -> Run<()> {
        let (system, ledger) = (self.system, &mut self.ledger);
        while let Some(phase) = self.phase.take_if(|_| ledger.found <= most) {
            let next = match phase {
                Phase::Narrow(mut visited) => {
                    self.narrow.search::<W>(&mut visited, ledger, most)?;
                    match self.narrow.take_long_queue() {
                        _ if ledger.has_ended() => break,
                        Some(queue) => Phase::Wide(Wide::new(visited, &queue, system.resources())?),
                        None if self.narrow.is_exhausted() => break,
                        None => Phase::Narrow(visited),
                    }
                }
                Phase::Wide(mut wide) => {
                    wide.search::<W>(system, &self.plan, ledger, most);
                    match () {
                        () if ledger.has_ended() => break,
                        () if ledger.found > most => Phase::Wide(wide),
                        () => Phase::Narrow(wide.hand_over(&mut self.narrow.queue)),
                    }
                }
            };
            self.phase = Some(next);
        }
        Ok(())
    }

    fn conclude(&mut self) -> Run<Found> {
        let (event, ledger) = (self.ledger.take_event(), &mut self.ledger);
        ledger.is_partial = self.plan.looks_beyond && event.is_some();
        let path_to = |number| ledger.trail.as_ref().map(|trail| trail.path(number));
        match event {
            Some(Event::Goal(number)) => Ok(Found::Goal(path_to(number).unwrap_or_default())),
            Some(Event::LastLayer) | None => Ok(Found::Exhausted { states: Some(ledger.found) }),
            Some(Event::Halt { halt: stop @ Halt::Stopped(_), number, .. }) => {
                // If the stop came while state `number` was being processed, the states from there on may not have been
                // tested against the goal.
                let mut tested = number.checked_sub(1).unwrap_or(ledger.found);
                let cleared =
                    ledger.layers.iter().map_while(|size| tested.checked_sub(size).map(|rest| tested = rest));
                self.cleared = cleared.count();
                Err(stop.after(ledger.progress()))
            }
            Some(Event::Halt { number, successor, halt }) => {
                // The error needs a path. A search that kept no parent pointers runs again with them, so only a failing
                // search pays for them.
                let Some(mut path) = path_to(number) else {
                    *self =
                        Self::new(self.system, Plan { keep_paths: true, keep_states: false, ..self.plan });
                    return self.advance(u64::MAX).and(Err(halt));
                };
                path.0.extend(successor);
                Err(self.system.blame(halt, &path))
            }
        }
    }
}

/// The words in a state: the compile-time constant `W`, or the run-time width if `W` is 0.
#[inline(always)]
fn width<const W: usize>(successors: &Successors) -> usize {
    debug_assert!(W == 0 || W == successors.width());
    if W == 0 { successors.width() } else { W }
}
