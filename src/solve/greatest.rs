//! The search for the greatest total.
//!
//! The graph of all states answers in time that is linear in their number, but at many times the cost of visiting
//! each. So a large case is searched depth first, until that is seen to come to the same states too often. The two give
//! one solution, and a cycle that is met is left for the graph to show.

use super::reason::unless_stopped;
use super::{Solver, unless_out_of_room, with_nearest_error};
use crate::base::limits::{Limit, Run, once};
use crate::base::tuning::{REPEATS_BEFORE_GRAPH, STATES_FOR_A_REASON};
use crate::search::depth_first::DepthFirst;
use crate::search::graph::StateGraph;
use crate::search::{Found, Search, Status, System, Work, bfs};

impl Solver<'_> {
    pub(super) fn greatest_total(&self) -> Run<Found> {
        let space = self.space;
        if let (states, true) = bfs::sample(space, space.resources().thresholds.prove_after)? {
            once(&self.region, || StateGraph::over(space, states, |_| true))?;
            return self.by_graph();
        }
        if let Some(found) = self.depth_first(REPEATS_BEFORE_GRAPH)? {
            return Ok(found);
        }
        match self.by_graph() {
            // The graph has no use for an estimate, so it may be far larger than what the other search has to visit.
            Err(halt) if halt.is(Limit::Memory) && space.profile().has_estimate => {
                self.depth_first(u64::MAX)?.ok_or(halt)
            }
            result => result,
        }
    }

    fn by_graph(&self) -> Run<Found> {
        let (graph, optimal) = self.optimal()?;
        Ok(optimal
            .solutions(1)?
            .pop()
            .map_or(Found::Exhausted { states: Some(graph.len() as u64) }, Found::Goal))
    }

    /// Runs depth-first branch and bound. Gives `None` once that has visited the average state `repeats` times.
    fn depth_first(&self, repeats: u64) -> Run<Option<Found>> {
        let status = unless_out_of_room(
            DepthFirst::new(self.space, repeats).and_then(|mut search| search.run(Work::MAX)),
        );
        // An estimate may prune the state that has the nearest error.
        let status =
            if self.space.profile().has_estimate { status } else { with_nearest_error(self.space, status) };
        Ok(match status?.and_then(Status::answer) {
            Some(Found::Exhausted { .. }) => Some(Found::Exhausted { states: self.count_for_a_reason()? }),
            found => found,
        })
    }

    /// How many states there are, unless they are very many.
    fn count_for_a_reason(&self) -> Run<Option<u64>> {
        let sample = unless_stopped(bfs::sample(self.space, STATES_FOR_A_REASON))?;
        Ok(sample.filter(|(_, is_all)| *is_all).map(|(states, _)| (states.len() / self.space.width()) as u64))
    }
}
