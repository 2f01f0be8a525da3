//! The searches of [`reach`](crate::reach) on one case: when they may begin, and their routes as paths.

use std::sync::Arc;

use super::any::if_room;
use super::informed::Informed;
use super::modelling::{Modelled, Modelling, try_for_model};
use crate::actions::{Actions, cells_of, packed};
use crate::engine::{Space, Strategy};
use crate::limits::{Progress, Run};
use crate::reach::{Binding, Estimate, Estimator, Planner, Purpose, Route, Verdict};
use crate::search::{Expand, Objective, Path, Resources, System};

pub struct Derived<'a> {
    space: &'a Space<'a>,
    stage: Stage<'a>,
    /// No solution costs less.
    pub bound: i64,
}

enum Stage<'a> {
    /// There is no model yet. The next try will have at least so many steps.
    Waiting(u64),
    Running(Box<Attempt<'a>>),
    Over,
}

struct Attempt<'a> {
    actions: Actions,
    binding: Arc<Binding>,
    planner: Planner<'a>,
    /// Whether the author's estimate can be asked about the model's states.
    has_estimate: bool,
}

pub enum Conclusion {
    Solved(Path),
    Impossible,
}

impl<'a> Derived<'a> {
    pub fn new(space: &'a Space<'a>) -> Self {
        let may_derive =
            space.settings.strategy == Strategy::Auto && space.profile().objective == Objective::MinSum;
        let stage = if may_derive && !space.starts.is_empty() { Stage::Waiting(0) } else { Stage::Over };
        Self { space, stage, bound: 0 }
    }

    pub fn is_running(&self) -> bool {
        matches!(self.stage, Stage::Running(_))
    }

    pub fn is_over(&self) -> bool {
        matches!(self.stage, Stage::Over)
    }

    /// Whether it is likely to do better than a plain search that has got this far.
    pub fn is_promising(&self, plain: Progress) -> bool {
        matches!(&self.stage, Stage::Running(attempt) if attempt.planner.is_promising(attempt.depth(plain)))
    }

    /// The case with the derived bounds as its estimate, if A* on that is likely to do better than a plain search that
    /// has got this far.
    pub fn informed(&self, plain: Progress) -> Option<Informed<'a>> {
        let Stage::Running(attempt) = &self.stage else { return None };
        let bounds = attempt.planner.bounds_for_best_first(attempt.depth(plain))?;
        Some(Informed { space: self.space, binding: attempt.binding.clone(), bounds })
    }

    /// Builds the tables that so much work by A* pays for.
    pub fn invest(&mut self, work: u64) -> Run<()> {
        self.search(|attempt, _| attempt.planner.invest(work)).map(drop)
    }

    /// Lets go of its tables, and does no more.
    pub fn end(&mut self) {
        self.stage = Stage::Over;
    }

    /// Tries for a model, unless there is one or will be none. It may take about so many `steps`.
    pub fn prepare(&mut self, steps: u64) -> Run<()> {
        let space = self.space;
        let Stage::Waiting(due) = self.stage else { return Ok(()) };
        let modelling = if_room(try_for_model(space, Purpose::Solving, steps, due))?;
        self.stage = match modelling.unwrap_or(Modelling::Hopeless(None)) {
            Modelling::Done(modelled) => Stage::Running(Attempt::new(space, *modelled)?.into()),
            Modelling::Postponed(due) => Stage::Waiting(due),
            Modelling::Hopeless(misfit) => {
                misfit.inspect(|misfit| space.log(|| format!("tables: none, as {misfit}")));
                Stage::Over
            }
        };
        Ok(())
    }

    /// Does its share of the work, beside a plain search that has got this far, but no more than `most`.
    pub fn advance(&mut self, plain: Progress, most: u64) -> Run<Option<Conclusion>> {
        let eagerness = self.space.settings.thresholds.eagerness;
        self.search(|attempt, space| {
            let allowance = attempt.planner.allowance(plain.states, attempt.depth(plain));
            attempt.advance(space, allowance.saturating_mul(eagerness).min(most))
        })
    }

    /// Goes on until it has done so much work in all.
    pub fn advance_to(&mut self, allowance: u64) -> Run<Option<Conclusion>> {
        self.search(|attempt, space| attempt.advance(space, allowance))
    }

    /// Looks for a solution that need not be best, until it has done so much work in all.
    pub fn find_any(&mut self, allowance: u64) -> Run<Option<Conclusion>> {
        self.search(|attempt, _| attempt.planner.find_any(allowance))
    }

    fn search(
        &mut self,
        search: impl FnOnce(&mut Attempt<'a>, &'a Space<'a>) -> Run<Verdict>,
    ) -> Run<Option<Conclusion>> {
        let Stage::Running(attempt) = &mut self.stage else { return Ok(None) };
        let verdict = search(attempt, self.space);
        self.bound = self.bound.max(i64::from(attempt.planner.bound()).saturating_mul(attempt.binding.unit));
        let conclusion = match verdict
            .map_err(|halt| halt.after(Progress { depth: self.bound, ..attempt.planner.progress() }))?
        {
            Verdict::Undecided => return Ok(None),
            Verdict::Solved(route) => Some(Conclusion::Solved(attempt.path(self.space, &route))),
            Verdict::Impossible => Some(Conclusion::Impossible),
            Verdict::GivenUp => None,
        };
        self.end();
        Ok(conclusion)
    }
}

#[cfg(test)]
impl Derived<'_> {
    /// Has the next round expected to take so much work, and so to buy tables and to start threads.
    pub fn expect(&mut self, work: u64) {
        if let Stage::Running(attempt) = &mut self.stage {
            attempt.planner.expect(work);
        }
    }

    /// The greatest bound that any table has for a state that can be reached.
    pub fn bound_for(&self, state: &[u64]) -> Option<i64> {
        let Stage::Running(attempt) = &self.stage else { return None };
        let state =
            attempt.binding.state(&cells_of(self.space, state)).expect("a model has all that can be reached");
        Some(i64::from(attempt.planner.bound_for(&state)) * attempt.binding.unit)
    }
}

impl<'a> Attempt<'a> {
    fn new(space: &'a Space<'a>, Modelled { actions, model, binding, starts }: Modelled) -> Run<Self> {
        let settings = space.settings;
        let has_estimate = model.is_whole && space.profile().has_estimate;
        let resources = Resources { threads: settings.threads(), ..space.resources() };
        let planner = Planner::new(&settings.library, model, starts, resources, settings.thresholds.method)?;
        Ok(Self { actions, binding: binding.into(), planner, has_estimate })
    }

    /// The cost that a plain search has got to, in the model's costs.
    fn depth(&self, plain: Progress) -> u32 {
        (plain.depth / self.binding.unit).try_into().unwrap_or(u32::MAX - 1)
    }

    fn advance(&mut self, space: &Space, allowance: u64) -> Run<Verdict> {
        let estimate = OwnEstimate { space, binding: &self.binding };
        self.planner.advance(allowance, self.has_estimate.then_some(&estimate))
    }

    /// A move's place among those available is the number of actions before its own that apply.
    fn path(&self, space: &Space, route: &Route) -> Path {
        let (mut choices, mut state) = (vec![route.start as u32], cells_of(space, space.start(route.start)));
        for action in route.moves.iter().map(|&number| self.binding.actions[usize::from(number)]) {
            let earlier = &self.actions.actions[..action];
            choices.push(earlier.iter().filter(|other| other.guard.contains(&state)).count() as u32);
            state = self.actions.actions[action].apply(&state);
        }
        Path(choices)
    }
}

/// The author's estimate, as a function of the model's states. Where it fails it says nothing.
struct OwnEstimate<'a> {
    space: &'a Space<'a>,
    binding: &'a Binding,
}

impl Estimate for OwnEstimate<'_> {
    fn estimator(&self) -> Estimator<'_> {
        let Self { space, binding } = *self;
        let (mut worker, mut cells) = (space.worker(), cells_of(space, space.start(0)));
        let (mut states, mut answers) = (Vec::new(), Vec::new());
        Box::new(move |places, out| {
            states.clear();
            for state in places.chunks(binding.width()) {
                binding.write(state, &mut cells);
                states.extend(packed(space, &cells));
            }
            answers.resize(states.len() / space.width(), 0);
            if let Err(failure) = worker.estimates(&states, &mut answers) {
                answers[failure.at..].fill(0);
            }
            let in_units = |&answer: &u64| {
                ((answer as i64).max(0) as u64).div_ceil(binding.unit as u64).min(u16::MAX.into()) as u32
            };
            out.clear();
            out.extend(answers.iter().map(in_units));
        })
    }
}
