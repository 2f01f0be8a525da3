//! Breadth-first search (Moore, 1959). On any number of threads, it finds exactly what a serial BFS would.
//!
//! A batch of states is expanded and filtered against the visited set, which only reads shared data. The batch is then
//! committed to the [`CommitLog`] in queue order. While the queue is short, [`serial`] does both steps on one thread.
//! Once the queue is long, [`parallel`] overlaps the batches of several threads.

mod census;
mod commit_log;
mod parallel;
mod parent_pointers;
mod queue;
mod replicas;
mod serial;
mod turn;

use super::visited::VisitedSet;
use super::{Budget, Found, Score, Search, Status, Successors, System};
use crate::base::limits::{Halt, Run};
pub use census::{Census, Layers, Unfinished};
use commit_log::{CommitLog, StopEvent};
use parallel::ParallelBfs;
use serial::SerialBfs;

#[derive(Clone, Copy, Default)]
struct BfsOptions {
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
    options: BfsOptions,
    commit_log: CommitLog,
    serial: SerialBfs<'s, S>,
    /// `None` once the search has ended.
    phase: Option<Phase>,
    /// How many layers are known to hold no goal.
    goal_free_layers: usize,
}

enum Phase {
    Serial(VisitedSet),
    Parallel(ParallelBfs),
}

/// Counts every reachable state.
pub fn census(system: &impl System) -> Run<Census> {
    let mut search = Bfs::new(system, BfsOptions::default());
    search.advance(u64::MAX).map(|_| search.census())
}

/// Every state up to a depth, packed, in queue order.
pub fn enumerate(system: &impl System, max_depth: Option<usize>) -> Run<(Census, Vec<u64>)> {
    let mut search = Bfs::new(system, BfsOptions { keep_states: true, max_depth, ..BfsOptions::default() });
    search.advance(u64::MAX)?;
    Ok((search.census(), search.commit_log.states.unwrap_or_default()))
}

/// The first `max_states` states in queue order, or a few more, packed. Also returns whether those are all the
/// reachable states.
pub fn sample(system: &impl System, max_states: u64) -> Run<(Vec<u64>, bool)> {
    let mut search = Bfs::new(system, BfsOptions { keep_states: true, ..BfsOptions::default() });
    search.advance(max_states.saturating_sub(1))?;
    Ok((search.commit_log.states.unwrap_or_default(), search.commit_log.found < max_states))
}

impl<S: System> Search for Bfs<'_, S> {
    fn step(&mut self, budget: Budget) -> Run<Status> {
        self.advance(budget.states())
    }

    fn bound(&self) -> Score {
        (self.goal_free_layers as Score).saturating_mul(self.system.profile().unit_cost as Score)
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
        Self::new(system, BfsOptions { stop_at_goal: true, keep_paths: true, ..BfsOptions::default() })
    }

    /// The count of the states up to a depth.
    pub fn count(system: &'s S, max_depth: Option<usize>) -> Self {
        Self::new(system, BfsOptions { max_depth, looks_beyond: true, ..BfsOptions::default() })
    }

    fn new(system: &'s S, options: BfsOptions) -> Self {
        system
            .resources()
            .log(|| "search: breadth first; visited set: a hash set of whole states, to begin with".into());
        let phase = Some(Phase::Serial(VisitedSet::new(system.profile().width)));
        Self {
            system,
            options,
            commit_log: CommitLog::new(system, &options),
            serial: SerialBfs::new(system, &options),
            phase,
            goal_free_layers: 0,
        }
    }

    /// The sizes of the layers that are finished.
    pub fn into_layers(self) -> Layers {
        self.commit_log.layers
    }

    fn census(&mut self) -> Census {
        let CommitLog { found, goals, layers, is_partial, .. } = &mut self.commit_log;
        Census { states: *found, goals: *goals, layers: std::mem::take(layers), is_partial: *is_partial }
    }

    /// Searches until the search ends, or more than `state_budget` states have been found.
    fn advance(&mut self, state_budget: u64) -> Run<Status> {
        // The search is monomorphised for the most common widths, so that a state stays in registers.
        let searched = match self.system.profile().width {
            1 => self.search::<1>(state_budget),
            2 => self.search::<2>(state_budget),
            _ => self.search::<0>(state_budget),
        };
        if let Err(halt) = searched {
            self.commit_log.stop(halt);
        }
        if self.phase.is_none() {
            return self.conclude().map(Status::Done);
        }
        self.goal_free_layers = self.commit_log.layers.len();
        Ok(Status::Running {
            depth: self.commit_log.progress().depth.saturating_mul(self.system.profile().unit_cost),
        })
    }

    /// Runs the search, switching between the serial and parallel phases as the queue grows and shrinks. Leaves
    /// `self.phase` as `None` if the search has ended.
    fn search<const W: usize>(&mut self, state_budget: u64) -> Run<()> {
        let (system, commit_log) = (self.system, &mut self.commit_log);
        while let Some(phase) = self.phase.take_if(|_| commit_log.found <= state_budget) {
            let next = match phase {
                Phase::Serial(mut visited) => {
                    self.serial.search::<W>(&mut visited, commit_log, state_budget)?;
                    if commit_log.has_ended() {
                        break;
                    }
                    match self.serial.take_long_queue() {
                        Some(queue) => {
                            Phase::Parallel(ParallelBfs::new(visited, &queue, system.resources())?)
                        }
                        None if self.serial.is_exhausted() => break,
                        None => Phase::Serial(visited),
                    }
                }
                Phase::Parallel(mut parallel) => {
                    parallel.search::<W>(system, &self.options, commit_log, state_budget);
                    match () {
                        () if commit_log.has_ended() => break,
                        () if commit_log.found > state_budget => Phase::Parallel(parallel),
                        () => Phase::Serial(parallel.into_serial(&mut self.serial.queue)),
                    }
                }
            };
            self.phase = Some(next);
        }
        Ok(())
    }

    /// Turns the event that ended the search into an answer or an error.
    fn conclude(&mut self) -> Run<Found> {
        let (event, commit_log) = (self.commit_log.take_event(), &mut self.commit_log);
        commit_log.is_partial = self.options.looks_beyond && event.is_some();
        let path_to =
            |number| commit_log.parent_pointers.as_ref().map(|parent_pointers| parent_pointers.path(number));
        match event {
            Some(StopEvent::Goal(number)) => Ok(Found::Goal(path_to(number).unwrap_or_default())),
            Some(StopEvent::LastLayer) | None => Ok(Found::Exhausted { states: Some(commit_log.found) }),
            Some(StopEvent::Halt { halt: stop @ Halt::Stopped(_), number, .. }) => {
                // If the stop came while state `number` was being processed, the states from there on may not have been
                // tested against the goal.
                let mut tested = number.checked_sub(1).unwrap_or(commit_log.found);
                let goal_free_layers = commit_log
                    .layers
                    .iter()
                    .map_while(|size| tested.checked_sub(size).map(|rest| tested = rest));
                self.goal_free_layers = goal_free_layers.count();
                Err(stop.after(commit_log.progress()))
            }
            Some(StopEvent::Halt { number, successor, halt }) => {
                // The error needs a path. A search that kept no parent pointers runs again with them, so only a failing
                // search pays for them.
                let Some(mut path) = path_to(number) else {
                    *self = Self::new(
                        self.system,
                        BfsOptions { keep_paths: true, keep_states: false, ..self.options },
                    );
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
