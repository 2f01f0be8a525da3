//! The plain search as a member of the portfolio. Once it has grown, it starts again without the dead ends, if any can
//! be derived.

use std::sync::atomic::Ordering::Relaxed;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Solver;
use crate::actions::{Actions, Obstacle};
use crate::base::diagnostic::counted;
use crate::base::limits::{During, Run, Task, once};
use crate::base::tuning::{
    DEAD_END_CREDIT, DEAD_END_SHARE, MAX_ACTION_WORK, ONE_WAY_PROBE_STATES, WORK_BEFORE_DEAD_ENDS,
};
use crate::engine::{Space, Strategy};
use crate::proof::dead_ends::DeadEnds;
use crate::search::best_first::BestFirst;
use crate::search::bfs::Bfs;
use crate::search::dijkstra::Dijkstra;
use crate::search::{Budget, Expand, Found, Objective, Score, Search, Status, Successors, System, Work};

/// A*, breadth-first search or Dijkstra's algorithm. These need nothing derived, and `--search plain` runs only them.
pub fn plain_search<'a>(space: &'a Space<'a>) -> Run<Box<dyn Search + 'a>> {
    Ok(match space.profile() {
        profile if profile.has_estimate => Box::new(BestFirst::a_star(space)?),
        profile if profile.counts_moves() => Box::new(Bfs::shortest(space)),
        _ => Box::new(Dijkstra::new(space)?),
    })
}

pub struct PlainSearch<'s, 'a> {
    solver: &'s Solver<'a>,
    /// The space that is being searched: the solver's own, or else the same without its dead ends.
    space: &'s Space<'s>,
    search: Box<dyn Search + 's>,
    /// The budget at which dead ends are next looked for.
    due: Work,
}

impl<'s, 'a> PlainSearch<'s, 'a> {
    pub fn new(solver: &'s Solver<'a>) -> Run<Self> {
        let known = solver.pruned.get();
        let space = known.and_then(Option::as_ref).unwrap_or(solver.space);
        let due = if known.is_some() { Work::MAX } else { WORK_BEFORE_DEAD_ENDS };
        Ok(Self { solver, space, search: plain_search(space)?, due })
    }

    /// The search itself, unless it has left states out.
    pub fn into_complete(self) -> Option<Box<dyn Search + 's>> {
        self.space.dead_ends().is_none().then_some(self.search)
    }

    /// Looks for dead ends with the work that a budget has earned, and starts again without them if there are any.
    fn prune(&mut self, budget: Work) -> Run<()> {
        let settings = self.space.settings;
        let credit = if settings.have_early_dead_ends_failed.load(Relaxed) { 0 } else { DEAD_END_CREDIT };
        let work = (budget / DEAD_END_SHARE).saturating_mul(settings.thresholds.eagerness).max(credit);
        let pruned = if work < DEAD_END_CREDIT { None } else { self.solver.without_dead_ends(work)? };
        settings.have_early_dead_ends_failed.fetch_or(pruned.is_none(), Relaxed);
        self.due = if self.solver.pruned.get().is_some() { Work::MAX } else { budget.saturating_mul(4) };
        if let Some(space) = pruned {
            (self.space, self.search) = (space, plain_search(space)?);
        }
        Ok(())
    }
}

impl Search for PlainSearch<'_, '_> {
    fn step(&mut self, budget: Budget) -> Run<Status> {
        while !self.space.is_hopeless() {
            let work = budget.work.min(self.due);
            match self.search.step(Budget { work, ..budget })? {
                Status::Running { .. } if work == self.due && work < Work::MAX => self.prune(work)?,
                status => return found_in(self.space, status),
            }
        }
        Ok(Status::Done(Found::Refuted))
    }

    fn bound(&self) -> Score {
        self.search.bound()
    }
}

/// The answer of a search in `space`, as an answer for the whole case.
pub fn found_in(space: &Space, status: Status) -> Run<Status> {
    Ok(match status {
        Status::Done(Found::Goal(path)) => Status::Done(Found::Goal(space.among_all_moves(&path)?)),
        Status::Done(Found::Exhausted { .. }) if space.dead_ends().is_some() => Status::Done(Found::Refuted),
        other => other,
    })
}

impl<'a> Solver<'a> {
    /// The case without its dead ends, if it has any and about this much work or an earlier call finds them.
    pub fn without_dead_ends(&self, work: Work) -> Run<Option<&Space<'a>>> {
        if let Some(known) = self.pruned.get() {
            return Ok(known.as_ref());
        }
        let dead_ends = match dead_ends_of(self.space, work.min(MAX_ACTION_WORK)).during(Task::Actions)? {
            Err(Obstacle::Effort) if work < MAX_ACTION_WORK => return Ok(None),
            found => found.ok().flatten(),
        };
        let prune = |dead_ends: DeadEnds| {
            self.space.log(|| format!("dead ends: {}", counted(dead_ends.patterns(), "pattern")));
            self.space.without_dead_ends(dead_ends)
        };
        once(&self.pruned, || dead_ends.map(prune).transpose()).map(Option::as_ref)
    }
}

pub fn dead_ends_of(space: &Space, work: Work) -> Run<Result<Option<DeadEnds>, Obstacle>> {
    let may_prune =
        space.settings.strategy == Strategy::Auto && space.profile().objective != Objective::MaxSum;
    if !may_prune || space.dead_ends().is_some() || !seems_one_way(space) {
        return Ok(Ok(None));
    }
    let actions = match space.actions(work)? {
        Err(Obstacle::Gap(_)) => Actions::without_floods(space, work as usize)?.map(Into::into),
        exact => exact,
    };
    let actions = match actions {
        Ok(actions) => actions,
        Err(obstacle) => return Ok(Err(obstacle)),
    };
    match actions.goal(space, work as usize, &|_| true)? {
        Ok(goal) => DeadEnds::find(space, &actions, &goal).map(Ok),
        Err(obstacle) => Ok(Err(obstacle)),
    }
}

/// Whether some move near the start cannot be undone by the next. Otherwise there is no use in looking for dead ends.
fn seems_one_way(space: &Space) -> bool {
    let (mut worker, mut successors) = (space.worker(), Successors::new(space));
    let mut queue =
        space.starts.chunks(space.width()).take(1).map(|start| (start.to_vec(), None)).collect_vec();
    let mut seen: FxHashSet<_> = queue.iter().map(|(start, _)| start.clone()).collect();
    for at in 0..ONE_WAY_PROBE_STATES {
        let Some((state, parent)) = queue.get(at).cloned() else { break };
        successors.clear(1);
        if worker.successors(&state, 1, &mut successors).is_err() {
            break;
        }
        let next = || successors.states().chunks(space.width());
        if parent.is_some_and(|parent: usize| !next().contains(&&queue[parent].0[..])) {
            return true;
        }
        let room = ONE_WAY_PROBE_STATES.saturating_sub(queue.len());
        queue.extend(
            next().filter(|next| seen.insert(next.to_vec())).take(room).map(|next| (next.to_vec(), Some(at))),
        );
    }
    false
}
