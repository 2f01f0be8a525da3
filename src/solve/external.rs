//! A case's searches in a work folder or on a cluster. All are external breadth-first searches, with no heuristic.

use std::sync::atomic::Ordering::Relaxed;

use super::{Outcome, Solver};
use crate::actions::{Goal, cells_of};
use crate::base::diagnostic::Diagnostic;
use crate::base::limits::{Bound, During, Run, Task};
use crate::base::tuning::QUICK_ACTION_WORK;
use crate::derived::{Model, Purpose};
use crate::engine::{Space, Strategy};
use crate::search::System;
use crate::search::bfs::{Census, Unfinished};
use crate::search::external::{self, Conclusion, ExternalContext, KnownFacts, SearchRequest};

fn request(space: &Space, seeks_goal: bool, max_depth: Option<usize>) -> SearchRequest {
    SearchRequest {
        case: space.case.number,
        seeks_goal,
        is_symmetric: space.is_symmetric(),
        is_plain: space.settings.strategy == Strategy::Plain,
        max_depth,
        max_states: space.limits().max_states,
    }
}

pub(super) fn count(
    external: &ExternalContext,
    space: &Space,
    max_depth: Option<usize>,
) -> Result<Census, Unfinished> {
    match search_at(external, space, request(space, false, max_depth), &|| Ok(false))? {
        Conclusion::Counted(census) => Ok(census),
        Conclusion::Solved(..) | Conclusion::Hopeless => Err(System::inconsistent(space).into()),
    }
}

/// Finds a shortest solution by external breadth-first search. The file's estimate is not used, so it need not be true.
pub(super) fn solve(external: &ExternalContext, solver: &Solver) -> Run<Outcome> {
    let space = solver.space;
    solver.require_layers()?;
    let is_disproved = || Ok(solver.proof()?.is_some());
    let conclusion = search_at(external, space, request(space, true, None), &is_disproved);
    let conclusion = conclusion.map_err(|Unfinished { halt, layers }| {
        let least = (layers.len() as i64).saturating_mul(space.profile().unit_cost);
        let bound = if space.case.rules.counts_moves() { Bound::Moves } else { Bound::LeastCost };
        halt.bounded(Some(bound(least)))
    });
    let conclusion = conclusion?;
    if let Conclusion::Solved(_, states) | Conclusion::Counted(Census { states, .. }) = conclusion {
        solver.states_in_layers.store(states, Relaxed);
    }
    Ok(match conclusion {
        Conclusion::Solved(path, _) => Outcome::Solved(solver.follow(&path)?),
        Conclusion::Counted(census) => solver.exhausted(Some(census.states)),
        Conclusion::Hopeless => solver.exhausted(None),
    })
}

/// Takes part in a search. Only process 0 looks for a proof that there is no goal, or that moves can be undone.
pub fn search_at(
    external: &ExternalContext,
    space: &Space,
    request: SearchRequest,
    is_disproved: &dyn Fn() -> Run<bool>,
) -> Result<Conclusion, Unfinished> {
    let known_facts = || {
        let is_hopeless = is_disproved()?;
        Ok(KnownFacts {
            is_hopeless,
            is_reversible: !is_hopeless && !request.is_plain && is_reversible(space).during(Task::Actions)?,
        })
    };
    external::search(space, external, request, &known_facts)
}

impl Solver<'_> {
    /// Refuses a case that cannot be solved a layer at a time.
    pub fn require_layers(&self) -> Result<(), Diagnostic> {
        self.require_goal()?;
        let obstacle = if !self.space.profile().counts_moves() {
            "find only the fewest moves, and this puzzle goes by the costs of its moves"
        } else if self.case.rules.output_facts().need_all_best() {
            "find one best solution, and this puzzle's output speaks of all of them"
        } else {
            return Ok(());
        };
        Err(Diagnostic::new(format!("`--work-dir` and `--hosts` {obstacle}"))
            .help("solve it without them; `stats` takes them for any puzzle"))
    }
}

/// Whether a state's successors are sure to lie at most one layer back, so that earlier layers can be dropped.
fn is_reversible(space: &Space) -> Run<bool> {
    // A wrong symmetry can lead back to a form of any earlier layer. If that were dropped, the search might never end.
    if space.is_symmetric() {
        return Ok(false);
    }
    let Ok(actions) = space.actions(QUICK_ACTION_WORK)? else { return Ok(false) };
    let starts: Vec<_> = space.starts.chunks(space.width()).map(|start| cells_of(space, start)).collect();
    let model =
        Model::new(&actions, &starts, &|_| Ok(Ok(Goal::default())), Purpose::Counting, space.limits())?;
    Ok(model.map_or(Ok(false), |(model, _)| model.is_reversible(space.limits()))?)
}
