//! Depth-first search as a member of the portfolio, for a case in which every solution has the same length.

use std::cell::Cell;

use itertools::Itertools;

use super::unless_out_of_room;
use crate::actions::{Actions, Measure, cells_of};
use crate::base::limits::{During, Run, Task};
use crate::base::tuning::{GRADING_PROBE_MOVES, QUICK_ACTION_WORK};
use crate::engine::{Space, Strategy};
use crate::search::graded::GradedSearch;
use crate::search::{Budget, Score, Search, Status, System};

/// The cost of every solution, if it can be proved that all have the same.
pub fn cost_of_every_solution(space: &Space) -> Run<Option<Score>> {
    let has_small_cells =
        space.layout.fields.iter().all(|field| !field.has_lists() && field.width <= u8::BITS);
    if space.settings.strategy != Strategy::Auto
        || !space.profile().counts_moves()
        || !has_small_cells
        || space.starts.is_empty()
    {
        return Ok(None);
    }
    // A short walk rules out most cases, before any work goes on their actions.
    let (mut state, mut moves) = (space.start(0).to_vec(), Vec::new());
    for _ in 0..GRADING_PROBE_MOVES {
        let Ok(steps) = space.steps_from(&state) else { return Ok(None) };
        moves.extend(steps.iter().map(|step| (cells_of(space, &state), cells_of(space, &step.state))));
        let Some(step) = steps.into_iter().next() else { break };
        state = step.state;
    }
    let measures = Measure::suggested_by(space, &moves);
    if measures.is_empty() {
        return Ok(None);
    }
    let starts = space.starts.chunks(space.width()).map(|start| cells_of(space, start)).collect_vec();
    // What holds of a puzzle with more moves holds of this one too, and most conditions play no part in the proof.
    let steps = QUICK_ACTION_WORK as usize;
    for conditions in [1, 4, usize::MAX] {
        let Ok(actions) = Actions::relaxed(space, steps, conditions).during(Task::Actions)? else { break };
        let Ok(goal) = actions.goal(space, steps, &|_| true).during(Task::Actions)? else { break };
        let length = measures.iter().find_map(|measure| measure.solution_length(&actions, &goal, &starts));
        if let Some(length) = length.filter(|_| actions.failures.is_empty() && goal.failures.is_empty()) {
            return Ok(length.checked_mul(space.profile().unit_cost).map(|cost| cost as Score));
        }
    }
    Ok(None)
}

/// Depth-first search of a puzzle whose solutions all have one cost. Its first step finds out whether it applies.
pub struct GradedDepthFirst<'p, 'a> {
    space: &'a Space<'a>,
    search: Option<GradedSearch<'a, Space<'a>>>,
    /// The cost of every solution, if all have the same.
    cost: Score,
    /// Set for as long as the states seem to form a tree. A search that stores them would then only waste memory.
    pauses_others: &'p Cell<bool>,
}

impl<'p, 'a> GradedDepthFirst<'p, 'a> {
    pub fn new(space: &'a Space<'a>, pauses_others: &'p Cell<bool>) -> Self {
        Self { space, search: None, cost: 0, pauses_others }
    }
}

impl Search for GradedDepthFirst<'_, '_> {
    fn step(&mut self, budget: Budget) -> Run<Status> {
        let search = match &mut self.search {
            Some(search) => search,
            None => {
                let Some(cost) = cost_of_every_solution(self.space)? else { return Ok(Status::GaveUp) };
                self.cost = cost;
                // A* already follows one line to its end, where the file's estimate is good.
                if self.space.profile().has_estimate {
                    return Ok(Status::GaveUp);
                }
                self.space.log(|| "search: depth first, as every solution has the same length".into());
                self.search.insert(GradedSearch::new(self.space, cost)?)
            }
        };
        let status = unless_out_of_room(search.step(budget))?.unwrap_or(Status::GaveUp);
        self.pauses_others.set(matches!(status, Status::Running { .. }) && !search.has_met_repeat);
        if status == Status::GaveUp {
            self.search = None;
        }
        Ok(status)
    }

    fn bound(&self) -> Score {
        self.cost
    }
}

/// A search that does nothing while a flag is set.
pub struct Pausable<'p> {
    pub search: &'p mut dyn Search,
    pub is_paused: &'p Cell<bool>,
}

impl Search for Pausable<'_> {
    fn step(&mut self, budget: Budget) -> Run<Status> {
        if self.is_paused.get() {
            Ok(Status::Running { depth: budget.depth })
        } else {
            self.search.step(budget)
        }
    }

    fn bound(&self) -> Score {
        self.search.bound()
    }
}
