//! The searches with derived bounds, as members of a case's portfolio: when they may begin, how much of a budget they
//! take, and their routes as paths.

use std::sync::Arc;

use super::modelling::{Modelled, Modeller};
use super::unless_out_of_room;
use crate::actions::Actions;
use crate::base::limits::{Progress, Run};
use crate::base::tuning::{DERIVED_A_STAR_SHARE, SHALLOW_DEPTH};
use crate::derived::{Estimate, Estimator, ModelBinding, Planner, Purpose, Route};
use crate::engine::{Space, Strategy};
use crate::search::best_first::{BestFirst, Order};
use crate::search::{
    Budget, Expand, Found, Heuristic, Objective, Path, Resources, Score, Search, Status, System, Work,
    work_of,
};

/// The searches with derived heuristics. As a [`Search`], they take a share of the work beside the plain search.
pub struct Derived<'a> {
    space: &'a Space<'a>,
    /// Builds the model. It is `None` once there is a model, or it is known that there will be none.
    modeller: Option<Modeller<'a>>,
    searches: Option<Box<Searches<'a>>>,
    /// The most work that these searches may take beside the plain search.
    pub most: Work,
    /// The best lower bound on a solution's cost that these searches have proved.
    bound: Score,
}

/// The derived search for a best solution when no plain search runs beside it, so that it takes all of each budget.
pub struct Alone<'d, 'a>(pub &'d mut Derived<'a>);

/// Beam search, for any solution.
pub struct Beam<'d, 'a> {
    pub derived: &'d mut Derived<'a>,
    /// The states in each layer of the first beam that is tried.
    pub width: usize,
}

/// The searches on one model.
struct Searches<'a> {
    space: &'a Space<'a>,
    actions: Arc<Actions>,
    binding: Arc<ModelBinding>,
    planner: Planner<'a>,
    /// Whether the author's estimate can be asked about the model's states.
    has_estimate: bool,
    /// A* with the derived bounds, once it has taken over from the planner's searches, and the work that it has had.
    a_star: Option<(BestFirst<'a, Space<'a>>, Work)>,
}

impl Search for Derived<'_> {
    fn step(&mut self, budget: Budget) -> Run<Status> {
        // A case that follows one which needed tables will most likely need them too.
        let is_urgent = self.space.settings.table_cache.has_solved_a_case();
        self.build_model(if is_urgent { Work::MAX } else { work_for_model(budget, self.space) })?;
        let most = self.most;
        self.search(|searches| searches.take_share(budget, most))
    }

    fn bound(&self) -> Score {
        self.bound
    }
}

impl Search for Alone<'_, '_> {
    fn step(&mut self, budget: Budget) -> Run<Status> {
        self.0.build_model(Work::MAX)?;
        self.0.search(|searches| searches.advance(budget.work))
    }

    fn bound(&self) -> Score {
        self.0.bound
    }
}

impl Search for Beam<'_, '_> {
    fn step(&mut self, budget: Budget) -> Run<Status> {
        self.derived.build_model(Work::MAX)?;
        self.derived.search(|searches| {
            searches.planner.find_any(self.width, budget.work).map(|status| searches.translate(status))
        })
    }

    fn bound(&self) -> Score {
        self.derived.bound
    }
}

/// The work that may go on a model, beside a plain search that has had this budget. As a rule that is a few hundredths
/// of the plain search's time. But a search that is large and still shallow grows so fast that it will soon need help,
/// and a `distinct` array as a rule holds pieces that good tables can be made of.
fn work_for_model(budget: Budget, space: &Space) -> Work {
    let profile = space.profile();
    let least = match () {
        () if space.layout.fields.iter().any(|field| field.distinct) => 8.0,
        () if profile.counts_moves() && !profile.has_estimate => 0.5,
        () => 1.0,
    };
    let per_state = (SHALLOW_DEPTH / (budget.depth / profile.unit_cost) as f64).powi(3).clamp(least, 32.0);
    (budget.states() as f64 * per_state) as Work
}

impl<'a> Derived<'a> {
    pub fn new(space: &'a Space<'a>, most: Work) -> Self {
        let may_derive =
            space.settings.strategy == Strategy::Auto && space.profile().objective == Objective::MinSum;
        let modeller = may_derive.then(|| Modeller::new(space, Purpose::Solving));
        Self { space, modeller, searches: None, most, bound: 0 }
    }

    /// An estimate of the number of states, if there is a model.
    pub fn states(&self) -> Option<f64> {
        self.searches.as_ref().map(|searches| searches.planner.states())
    }

    pub fn has_model(&self) -> bool {
        self.searches.is_some()
    }

    /// Whether these searches are likely to beat a plain search that has got to this cost.
    pub fn is_promising(&self, depth: i64) -> bool {
        self.searches.as_ref().is_some_and(|searches| searches.planner.is_promising(searches.in_units(depth)))
    }

    /// Frees the tables. Every later step gives up.
    pub fn end(&mut self) {
        (self.modeller, self.searches) = (None, None);
    }

    /// Tries for a model with about this much work, unless there is one or will be none.
    pub fn build_model(&mut self, work: Work) -> Run<()> {
        let Some(mut modeller) = self.modeller.take() else { return Ok(()) };
        match unless_out_of_room(modeller.run(work))? {
            Some(Status::Done(modelled)) => self.searches = Some(Searches::new(self.space, modelled)?.into()),
            Some(Status::Running { .. }) => self.modeller = Some(modeller),
            Some(Status::GaveUp) | None => {}
        }
        Ok(())
    }

    fn search(&mut self, step: impl FnOnce(&mut Searches<'a>) -> Run<Status>) -> Run<Status> {
        let Some(searches) = &mut self.searches else {
            return Ok(if self.modeller.is_some() { Status::Running { depth: 0 } } else { Status::GaveUp });
        };
        let status = step(searches);
        self.bound = self.bound.max(searches.bound());
        let depth = Objective::MinSum.cost_of(self.bound);
        let states = searches
            .a_star
            .as_ref()
            .map_or(searches.planner.progress(), |(search, _)| search.progress())
            .states;
        // The plain search may yet finish within a limit on states or memory that has stopped these searches.
        match unless_out_of_room(status).map_err(|halt| halt.after(Progress { depth, states }))? {
            Some(Status::Running { .. }) => Ok(Status::Running { depth }),
            // A wider beam may follow one that has found a solution.
            Some(solved @ Status::Done(Found::Goal(_))) => Ok(solved),
            ended => {
                self.end();
                Ok(ended.unwrap_or(Status::GaveUp))
            }
        }
    }
}

#[cfg(test)]
impl Derived<'_> {
    /// Makes the planner expect `work` in its next round, so that it builds tables and starts threads.
    pub fn expect(&mut self, work: Work) {
        self.searches.iter_mut().for_each(|searches| searches.planner.expect(work));
    }

    /// The search that the next step will run.
    pub fn method(&self) -> Option<crate::derived::Method> {
        self.searches.as_ref().map(|searches| searches.planner.method())
    }

    /// Whether a perimeter has been built with one entry for each class of symmetric states.
    pub fn has_symmetric_perimeter(&self) -> bool {
        self.searches.as_ref().is_some_and(|searches| searches.planner.has_symmetric_perimeter())
    }

    /// The greatest bound that any table has for a state that can be reached.
    pub fn bound_for(&self, state: &[u64]) -> Option<i64> {
        let searches = self.searches.as_ref()?;
        let state = searches
            .binding
            .state(&searches.actions.cells_of(self.space, state))
            .expect("a model has all that can be reached");
        Some(i64::from(searches.planner.bound_for(&state)) * searches.binding.unit)
    }
}

impl<'a> Searches<'a> {
    fn new(space: &'a Space<'a>, Modelled { actions, model, binding, starts }: Modelled) -> Run<Self> {
        let settings = space.settings;
        let has_estimate = model.is_whole && space.profile().has_estimate;
        let resources = Resources { threads: settings.threads(), ..space.resources() };
        let planner =
            Planner::new(&settings.table_cache, model, starts, resources, settings.thresholds.method)?;
        Ok(Self { space, actions, binding: binding.into(), planner, has_estimate, a_star: None })
    }

    /// A cost of the case as a cost of the model.
    fn in_units(&self, cost: i64) -> u32 {
        (cost / self.binding.unit).try_into().unwrap_or(u32::MAX - 1)
    }

    fn bound(&self) -> Score {
        let by_a_star = self.a_star.as_ref().map_or(0, |(search, _)| search.bound());
        by_a_star.max(Score::from(self.planner.bound()).saturating_mul(self.binding.unit as Score))
    }

    /// Does the work that is due beside a plain search with this budget, but no more than `most` in all.
    fn take_share(&mut self, budget: Budget, most: Work) -> Run<Status> {
        let (space, depth) = (self.space, self.in_units(budget.depth));
        if self.a_star.is_none()
            && let Some(bounds) = self.planner.heuristics_for_a_star(depth)
        {
            let (actions, binding) = (self.actions.clone(), self.binding.clone());
            let heuristic = Heuristic::of(space).raised_by(move |states, estimates| {
                let bound_of = bounds.current();
                for (state, estimate) in states.chunks(space.width()).zip(estimates) {
                    let derived =
                        binding.state(&actions.cells_of(space, state)).map_or(0, |state| bound_of(&state));
                    *estimate = i64::from(derived).saturating_mul(binding.unit).max(*estimate as i64) as u64;
                }
            });
            space.log(|| "search: A* with derived bounds, in turn with the plain search".into());
            self.a_star = Some((BestFirst::new(space, Order::AStar(heuristic))?, 0));
        }
        let eagerness = space.settings.thresholds.eagerness;
        let Some((a_star, work)) = &mut self.a_star else {
            return self
                .advance(self.planner.allowance(budget.states(), depth).saturating_mul(eagerness).min(most));
        };
        // A* pauses whenever it has doubled, for the tables that its work has paid for.
        let share = budget.work.saturating_mul(DERIVED_A_STAR_SHARE).saturating_mul(eagerness).min(most);
        while *work < share {
            *work =
                work.saturating_mul(2).max(work_of(space.resources().thresholds.prove_after + 1)).min(share);
            match a_star.run(*work)? {
                Status::Running { .. } => self.planner.build_due_tables(*work)?,
                ended => return Ok(ended),
            }
        }
        Ok(Status::Running { depth: 0 })
    }

    /// Runs the planner's search for a best solution, until it has done so much work in all.
    fn advance(&mut self, work: Work) -> Run<Status> {
        let estimate = OwnEstimate { space: self.space, actions: &self.actions, binding: &self.binding };
        let status = self.planner.advance(work, self.has_estimate.then_some(&estimate))?;
        Ok(self.translate(status))
    }

    fn translate(&self, status: Status<Option<Route>>) -> Status {
        status.map(|route| route.map_or(Found::Refuted, |route| Found::Goal(self.path(self.space, &route))))
    }

    /// Turns a route of the model's moves into a path. A move's place among the available moves is the number of
    /// earlier actions whose guards hold.
    fn path(&self, space: &Space, route: &Route) -> Path {
        let (mut choices, mut state) =
            (vec![route.start as u32], self.actions.cells_of(space, space.start(route.start)));
        for action in route.moves.iter().map(|&number| self.binding.actions[usize::from(number)]) {
            let earlier = &self.actions.actions[..action];
            choices.push(earlier.iter().filter(|other| other.guard.contains(&state)).count() as u32);
            state = self.actions.actions[action].apply(&state);
        }
        Path(choices)
    }
}

/// The author's estimate, as a function of the model's states. It counts as 0 where it fails to evaluate.
struct OwnEstimate<'a> {
    space: &'a Space<'a>,
    actions: &'a Actions,
    binding: &'a ModelBinding,
}

impl Estimate for OwnEstimate<'_> {
    fn estimator(&self) -> Estimator<'_> {
        let Self { space, actions, binding } = *self;
        let (mut worker, mut cells) = (space.worker(), actions.cells_of(space, space.start(0)));
        let (mut states, mut answers) = (Vec::new(), Vec::new());
        Box::new(move |places, out| {
            states.clear();
            for state in places.chunks(binding.width()) {
                binding.write(state, &mut cells);
                states.extend(actions.packed(space, &cells));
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
