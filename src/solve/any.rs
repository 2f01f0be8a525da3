//! A good solution soon, in place of a best one, and what is known of how good it is.
//!
//! The exact search has the first try, as many cases are small. Then come the searches that promise nothing: by the
//! file's guide, by derived tables, by the file's estimate. Each is given work to do rather than time, so that the
//! answer is the same on every run.

use std::cmp::min_by_key;

use super::best::{Ending, Race};
use super::derived::Conclusion;
use super::{Outcome, Solver, prove};
use crate::instance::Walk;
use crate::limits::{Bound, Halt, Limit, Run, once};
use crate::search::cheapest::Cheapest;
use crate::search::guided::{Guided, Order};
use crate::search::{Found, Objective, System, bfs};
use crate::typing::rules::Hint;

/// The weights, in hundredths, under which a greedy solution is improved on. Each as a rule takes longer than the
/// one before, and finds a cheaper solution.
const WEIGHTS: [u16; 6] = [500, 300, 200, 150, 125, 100];

/// The states of a search by the guide that comes before the exact one.
const SHORT_GUESS: u64 = 1 << 16;

/// However wide they are, a search may have so many states.
const FEW_STATES: u64 = 256;

/// How much each search may do.
#[derive(Clone, Copy, Debug)]
pub struct Patience {
    /// The states of the exact search.
    pub exact: u64,
    /// The states of a search by the guide, while derived tables wait for their turn.
    pub guided: u64,
    /// The work of the search by derived tables.
    pub derived: u64,
    /// The states spent on improving a solution.
    pub improving: u64,
    /// The states spent on a bound.
    pub bounding: u64,
}

impl Default for Patience {
    fn default() -> Self {
        Self { exact: 1 << 19, guided: 1 << 22, derived: 1 << 32, improving: 1 << 22, bounding: 1 << 17 }
    }
}

impl Patience {
    /// What is spent on a best solution or a better one is as much work for states of any width. A wider state takes
    /// longer to make, and as a rule has more moves too, and a longer guide.
    fn for_width(self, words: usize) -> Self {
        let fewer = |states: u64| (states / (words as u64).pow(3)).max(states.min(FEW_STATES));
        Self {
            exact: fewer(self.exact),
            improving: fewer(self.improving),
            bounding: fewer(self.bounding),
            ..self
        }
    }
}

/// A solution that need not be best.
pub struct Rated {
    pub walk: Walk,
    pub rating: Rating,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rating {
    /// Whether it is proved that no solution is better.
    pub is_best: bool,
    /// No solution has a better cost than this.
    pub bound: Option<i64>,
}

impl Rating {
    /// Of a best solution that has this cost.
    pub fn best(cost: i64) -> Self {
        Self { is_best: true, bound: Some(cost) }
    }
}

/// How the searches for any solution have ended.
enum Lead {
    /// As an exact search does: with a best solution, or with the proof that there is none.
    Settled(Ending),
    Proved(Walk),
    Unproved(Walk),
}

impl Solver<'_> {
    /// A good solution, or `None` if no goal can be reached. A doubted estimate is only a guide to this search.
    pub fn any(&self, patience: Patience) -> Run<Option<Rated>> {
        self.require_goal()?;
        let hints = self.hints()?;
        if hints.doubts(Hint::Estimate) {
            let space = self.space.without(&[Hint::Estimate])?;
            let solver = Solver::new(&space);
            let rated = solver.any(patience)?;
            solver.outcome.into_inner().map(|outcome| self.outcome.set(outcome));
            solver.proof.into_inner().map(|proof| self.proof.set(proof));
            return Ok(rated);
        }
        if hints.doubts(Hint::Symmetry) {
            return self.any_by_doubted_symmetry(patience);
        }
        let rated = self.any_by_hints(patience)?;
        self.test_trusted_hints(self.outcome.get()).map(|()| rated)
    }

    /// The symmetry helps to find a solution. What is said of that solution is then worked out without it.
    fn any_by_doubted_symmetry(&self, patience: Patience) -> Run<Option<Rated>> {
        let hinted = Solver::new(self.space);
        let found = hinted.any_by_hints(patience).map_err(|halt| halt.bounded(None))?;
        let walk = match found {
            Some(Rated { walk, rating }) if !rating.is_best => walk,
            found => {
                let outcome = found.map_or(self.exhausted(None), |rated| Outcome::Solved(rated.walk));
                match (once(&self.outcome, || self.confirm(Some(outcome))), self.unconfirmed_solution()) {
                    (Ok(_), _) => return self.rated_best(),
                    (Err(Halt::Stopped(stop)), Some(walk)) if stop.limit != Limit::Interrupt => {
                        let bound = stop.bound.map(Bound::value);
                        let rating = Rating { is_best: bound == Some(self.cost(walk)?), bound };
                        return Ok(Some(Rated { walk: walk.clone(), rating }));
                    }
                    (Err(halt), _) => return Err(halt),
                }
            }
        };
        Solver::new(&self.space.without(&[Hint::Symmetry])?)
            .rate(walk, 0, patience.for_width(self.space.width()))
            .map(Some)
    }

    /// Searches with every hint that the space uses, and takes them for right.
    fn any_by_hints(&self, patience: Patience) -> Run<Option<Rated>> {
        let (patience, mut derived_bound) = (patience.for_width(self.space.width()), 0);
        let lead = match self.space.profile().objective {
            Objective::MaxSum => self.any_of_greatest_total(patience)?,
            _ => self.any_in_turn(patience, &mut derived_bound)?,
        };
        match lead {
            Some(Lead::Unproved(walk)) => return self.rate(walk, derived_bound, patience).map(Some),
            Some(Lead::Proved(walk)) => once(&self.outcome, || self.vouch_for(walk).map(Outcome::Solved))?,
            Some(Lead::Settled(ending)) => once(&self.outcome, || self.outcome_of(ending))?,
            None => once(&self.outcome, || self.search())?,
        };
        self.rated_best()
    }

    /// A best solution, however long that takes.
    pub fn rated_best(&self) -> Run<Option<Rated>> {
        let Some(walk) = self.solution()? else { return Ok(None) };
        let rating = Rating::best(self.cost(walk)?);
        Ok(Some(Rated { walk: walk.copy(self.space.limits())?, rating }))
    }

    /// Tries each search that suits the case. `None` leaves it to the exact one.
    fn any_in_turn(&self, patience: Patience, derived_bound: &mut i64) -> Run<Option<Lead>> {
        let (space, rules, proof) = (self.space, &self.space.case.rules, &self.proof);
        // The exact search cannot be called off before its first pause, and a good guide may need fewer states.
        let first_pause = space.resources().thresholds.prove_after;
        if rules.guide.is_some()
            && patience.exact < first_pause
            && !self.is_small(patience)?
            && let Some(walk) = self.short_guess(patience.guided.min(SHORT_GUESS))?
        {
            return Ok(Some(Lead::Unproved(walk)));
        }

        let is_disproved = || Ok(prove(space, proof)?.is_some());
        let mut race = Race::new(space, &is_disproved);
        match if_room(race.run(patience.exact))? {
            Some(Ending::Unfinished) | None => {}
            Some(ending) => return Ok(Some(Lead::Settled(ending))),
        }

        race.derived.prepare(u64::MAX)?;
        *derived_bound = race.derived.bound;
        if race.derived.is_running() {
            if rules.guide.is_some()
                && let Some(lead) = self.follow_guess(patience.guided, patience)?
            {
                return Ok(Some(lead));
            }
            let conclusion = race.derived.find_any(patience.derived)?;
            *derived_bound = race.derived.bound;
            match conclusion {
                Some(Conclusion::Solved(path)) => return Ok(Some(Lead::Unproved(self.follow(&path)?))),
                Some(Conclusion::Impossible) => return Ok(Some(Lead::Settled(Ending::Refuted))),
                None => race.derived.end(),
            }
        }
        if rules.guide.is_none() && rules.estimate.is_none() {
            return Ok(None);
        }
        self.follow_guess(u64::MAX, patience)
    }

    /// The exact search needs every state, and so is left out only if they are many.
    fn any_of_greatest_total(&self, patience: Patience) -> Run<Option<Lead>> {
        if self.space.case.rules.guide.is_none() || self.is_small(patience)? {
            return Ok(None);
        }
        self.follow_guess(u64::MAX, patience)
    }

    /// Whether the exact search has the patience for all the states.
    fn is_small(&self, patience: Patience) -> Run<bool> {
        Ok(if_room(bfs::sample(self.space, patience.exact))?.is_some_and(|(_, is_all)| is_all))
    }

    /// A solution within a few states, if the guide leads to one. Some weight on the cost keeps it from wandering.
    fn short_guess(&self, mut allowance: u64) -> Run<Option<Walk>> {
        let is_sum = self.space.profile().objective == Objective::MinSum;
        let order = if is_sum { Order::Weighted { percent: WEIGHTS[0] } } else { Order::Greedy };
        match if_room(Guided::new(self.space, order).solve(&mut allowance))? {
            Some(Found::Goal(path)) => self.follow(&path).map(Some),
            _ => Ok(None),
        }
    }

    /// Searches greedily, in so many states, and improves on what that finds.
    fn follow_guess(&self, mut allowance: u64, patience: Patience) -> Run<Option<Lead>> {
        let walk = match if_room(Guided::new(self.space, Order::Greedy).solve(&mut allowance))? {
            Some(Found::Goal(path)) => self.follow(&path)?,
            Some(Found::Nothing { states }) => return Ok(Some(Lead::Settled(Ending::Exhausted(states)))),
            Some(Found::CalledOff) | None => return Ok(None),
        };
        Ok(Some(match self.space.profile().objective {
            Objective::MinSum => Lead::Unproved(self.lower_total(walk, patience.improving)?),
            Objective::MinMax | Objective::MaxMin => self.ease_bottleneck(walk, patience.improving)?,
            Objective::MaxSum => Lead::Unproved(walk),
        }))
    }

    fn lower_total(&self, mut walk: Walk, mut allowance: u64) -> Run<Walk> {
        let total = |walk: &Walk| walk.steps.iter().map(|step| i128::from(step.cost)).sum::<i128>();
        for percent in WEIGHTS {
            let search = Guided::new(self.space, Order::Weighted { percent });
            let Some(Found::Goal(path)) = if_room(search.solve(&mut allowance))? else { break };
            walk = min_by_key(walk, self.follow(&path)?, total);
        }
        Ok(walk)
    }

    /// Searches again and again without the moves that are as bad as the worst of the last solution.
    fn ease_bottleneck(&self, mut walk: Walk, mut allowance: u64) -> Run<Lead> {
        while !walk.steps.is_empty() {
            let search = Guided::new(self.space, Order::GreedyBetterThan(self.cost(&walk)?));
            match if_room(search.solve(&mut allowance))? {
                Some(Found::Goal(path)) => walk = self.follow(&path)?,
                Some(Found::Nothing { .. }) => return Ok(Lead::Proved(walk)),
                Some(Found::CalledOff) | None => return Ok(Lead::Unproved(walk)),
            }
        }
        Ok(Lead::Proved(walk))
    }

    /// The plain search's own depth would differ with its threads, so the bound comes from one whose depth does not.
    fn rate(&self, walk: Walk, derived_bound: i64, patience: Patience) -> Run<Rated> {
        let searched =
            || if_room(Cheapest::new(self.space).and_then(|search| search.bound(patience.bounding)));
        let bound = match self.space.profile().objective {
            Objective::MinSum => searched()?.flatten().max(Some(derived_bound)),
            Objective::MinMax | Objective::MaxMin => searched()?.flatten(),
            Objective::MaxSum => None,
        };
        let rating = Rating { is_best: bound == Some(self.cost(&walk)?), bound };
        Ok(Rated { walk, rating })
    }
}

/// A search that has too little room leaves the case to the next.
pub(super) fn if_room<T>(result: Run<T>) -> Run<Option<T>> {
    match result {
        Err(halt) if halt.is(Limit::States) || halt.is(Limit::Memory) => Ok(None),
        other => other.map(Some),
    }
}
