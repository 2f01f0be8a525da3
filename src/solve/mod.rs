//! The [`Solver`] of one case. It picks the searches, and computes each result when first asked for it.

mod algebraic;
mod all_best;
mod any;
mod any_by_algebra;
mod best;
mod census;
mod derived;
mod external;
mod facts;
mod game;
mod graded;
mod greatest;
pub mod hints;
mod modelling;
mod pruning;
mod reason;
mod sampling;
mod tally;
mod valuer;

use std::ops::Deref;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use num_bigint::BigUint;

use crate::algebra::{Algebra, Obstacle, Refutation};
use crate::base::attempts::Attempts;
use crate::base::diagnostic::Diagnostic;
use crate::base::limits::{During, Halt, Limit, Run, Task, once};
use crate::base::tuning::STATES_FOR_A_REASON;
use crate::engine::Space;
use crate::lang::instance::{Instance, Walk};
use crate::lang::typing::rules::Hint;
use crate::proof::invariant::{self, Certificate};
use crate::search::bfs::{self, Census, Unfinished};
use crate::search::dijkstra::Dijkstra;
use crate::search::graph::StateGraph;
use crate::search::{Found, Objective, Path, System, Work, total_overflows};
pub use any::{Rated, Rating};
use best::BestSolution;
pub use census::count;
#[cfg(test)]
pub use derived::{Alone, Beam, Derived};
pub use external::search_at;
pub use facts::total;
#[cfg(test)]
pub use graded::cost_of_every_solution;
use hints::Hints;
#[cfg(test)]
pub use modelling::Modeller;
#[cfg(test)]
pub use pruning::dead_ends_of;
pub use reason::{Evidence, Reason, unless_stopped};
pub use sampling::Drawn;
pub use tally::Tally;
pub use valuer::{Value, Valuer};

/// Answers questions about one case. No public method's answer rests on a hint, unless that hint is proved or trusted.
pub struct Solver<'a> {
    pub space: &'a Space<'a>,
    started: Instant,
    hints: OnceLock<Hints>,
    outcome: OnceLock<Outcome>,
    /// A solution that was found with a doubted hint, if the search to confirm it was stopped.
    unconfirmed: OnceLock<Walk>,
    /// Set once the file's symmetry has passed the tests that a count of its standard forms needs.
    forms_are_right: OnceLock<()>,
    /// The states that a search for a solution has visited, if it ran on disk or on a cluster.
    states_in_layers: AtomicU64,
    census: OnceLock<Census>,
    /// The case without its dead ends. It holds `None` once it is known that none will be found.
    pruned: OnceLock<Option<Space<'a>>>,
    /// A graph that holds every best solution, if the hints that built it are right.
    region: OnceLock<StateGraph<'a, Space<'a>>>,
    /// How many best solutions there are, unless they are endless.
    ways: OnceLock<Option<BigUint>>,
    /// The packed states that lie on best solutions.
    states_on_best: OnceLock<Vec<u64>>,
    /// The proof from the moves alone that no goal can be reached, if there is one.
    proof: OnceLock<Option<Arc<Certificate>>>,
    /// The latest attempt to find the structure of the moves.
    algebra: Arc<Attempts<Algebra, Obstacle>>,
    /// Algebra's proof that no goal can be reached, if it has found one.
    refutation: OnceLock<Refutation>,
    /// Whether algebra has found a best solution.
    is_solved_by_algebra: AtomicBool,
}

#[derive(Clone)]
enum Outcome {
    Solved(Walk),
    /// No goal can be reached. A complete search has shown that, or else an invariant has.
    Exhausted {
        /// How many states the search visited, if they were counted.
        states: Option<u64>,
        /// Whether the search counted symmetric states as one.
        counts_forms: bool,
    },
    /// A derived search has shown that no goal can be reached.
    Refuted,
}

/// Turns a stop at the limit on states or memory into `None`, so that the caller can try another search.
fn unless_out_of_room<T>(result: Run<T>) -> Run<Option<T>> {
    match result {
        Err(halt) if halt.is(Limit::States) || halt.is(Limit::Memory) => Ok(None),
        other => other.map(Some),
    }
}

/// Replaces an error in the rules by the one nearest to a start. That one comes with its moves, and is the same whatever the
/// order of the search and the number of threads.
fn with_nearest_error<T>(space: &Space, result: Run<T>) -> Run<T> {
    result.map_err(|halt| match &halt {
        Halt::Error(error)
            if error.span().is_some()
                && let Err(nearest @ Halt::Error(_)) = bfs::sample(space, STATES_FOR_A_REASON) =>
        {
            nearest
        }
        _ => halt,
    })
}

/// The objective's value for a walk, which takes no search.
pub fn cost(instance: &Instance, walk: &Walk) -> Run<i64> {
    let costs = walk.steps.iter().map(|step| step.cost);
    Ok(match instance.case.rules.objective.into() {
        Objective::MinSum | Objective::MaxSum => {
            costs.map(i128::from).sum::<i128>().try_into().map_err(|_| total_overflows())?
        }
        Objective::MinMax => costs.max().unwrap_or(0),
        Objective::MaxMin => costs.min().unwrap_or(0),
    })
}

/// A measure of a walk in which less is better, whatever the objective. A walk of no moves has badness 0.
pub fn badness(space: &Space, walk: &Walk) -> i128 {
    walk.steps.iter().fold(0, |badness, step| worsen(space.profile().objective, badness, step.cost))
}

/// The [`badness`] of a walk after one more move.
pub fn worsen(objective: Objective, badness: i128, cost: i64) -> i128 {
    match objective {
        Objective::MinSum => badness + i128::from(cost),
        Objective::MaxSum => badness - i128::from(cost),
        bottleneck => badness.max(bottleneck.extend(0, cost).into()),
    }
}

impl<'a> Deref for Solver<'a> {
    type Target = Instance<'a>;

    fn deref(&self) -> &Instance<'a> {
        self.space
    }
}

impl<'a> Solver<'a> {
    pub fn new(space: &'a Space<'a>) -> Self {
        let (hints, outcome, unconfirmed, forms_are_right, states_in_layers) = Default::default();
        let (census, pruned, region, ways, states_on_best, proof) = Default::default();
        let (algebra, refutation, is_solved_by_algebra) = Default::default();
        Self {
            space,
            started: Instant::now(),
            hints,
            outcome,
            unconfirmed,
            forms_are_right,
            states_in_layers,
            census,
            pruned,
            region,
            ways,
            states_on_best,
            proof,
            algebra,
            refutation,
            is_solved_by_algebra,
        }
    }

    /// A solver for `space`, which is this case with fewer hints. It inherits the outcome and the proofs found so far.
    fn transferred_to<'b>(&self, space: &'b Space<'b>) -> Solver<'b> {
        Solver {
            outcome: self.outcome.clone(),
            proof: self.proof.clone(),
            algebra: self.algebra.clone(),
            refutation: self.refutation.clone(),
            ..Solver::new(space)
        }
    }

    pub fn hints(&self) -> Run<&Hints> {
        once(&self.hints, || Hints::of(self.space))
    }

    /// The trusted hints that the answer rests on.
    pub fn trusted(&self) -> Run<Vec<Hint>> {
        Ok(if self.needs_no_hints() { Vec::new() } else { self.hints()?.trusted.clone() })
    }

    /// A proof from the moves alone that no goal can be reached, if one can be found.
    fn proof(&self) -> Run<Option<&Arc<Certificate>>> {
        let prove = || Ok(invariant::prove(self.space, None).during(Task::Proof)?.map(Arc::new));
        once(&self.proof, prove).map(Option::as_ref)
    }

    /// Whether the answer has come from an invariant or from algebra, which use no hints.
    fn needs_no_hints(&self) -> bool {
        matches!(self.proof.get(), Some(Some(_)))
            || self.refutation.get().is_some()
            || self.is_solved_by_algebra.load(Relaxed)
    }

    /// A best solution, or `None` if no goal can be reached.
    pub fn solution(&self) -> Run<Option<&Walk>> {
        Ok(match once(&self.outcome, || self.confirmed_outcome())? {
            Outcome::Solved(walk) => Some(walk),
            Outcome::Exhausted { .. } | Outcome::Refuted => None,
        })
    }

    /// A solution that is not proved best, if [`Self::solution`] was stopped while it was confirming one.
    pub fn unconfirmed_solution(&self) -> Option<&Walk> {
        self.unconfirmed.get()
    }

    /// Counts the states up to a depth. Under a symmetry it counts forms.
    pub fn stats(&self, max_depth: Option<usize>) -> Result<Census, Unfinished> {
        count(self.space, max_depth)
    }

    /// Makes the moves of a path on the evaluator.
    pub fn replay(&self, path: &Path) -> Run<Walk> {
        self.space.replay(path)
    }

    /// Whether other cases are running beside this one.
    pub fn shares_cores(&self) -> bool {
        self.space.shares_cores
    }

    /// Counts all states. Under a symmetry, it also confirms that the count of forms is true of the real states.
    pub fn census(&self) -> Run<&Census> {
        let census = once(&self.census, || count(self.space, None))?;
        self.confirm_forms().map(|()| census)
    }

    /// The objective's value for a walk.
    pub fn cost(&self, walk: &Walk) -> Run<i64> {
        cost(self.space, walk)
    }

    /// The worst of the best costs of all reachable states. Under a symmetry, it goes by the nearest state of each
    /// form.
    pub fn farthest(&self) -> Run<i64> {
        let profile = self.space.profile();
        if profile.counts_moves() {
            let depth = self.census()?.depth() as i64;
            return Ok(depth.checked_mul(profile.unit_cost).ok_or_else(total_overflows)?);
        }
        let farthest = Dijkstra::new(self.space)?.farthest()?;
        self.confirm_forms().map(|()| farthest)
    }

    pub fn require_goal(&self) -> Result<(), Diagnostic> {
        match self.space.case.rules.goal {
            _ if self.case.rules.valued.is_some() => Err(Diagnostic::new(
                "this is for a puzzle with one solution to find, and a game or a puzzle with chance has none",
            )
            .help("`solve` gives its value, and `--all` the value of each move")),
            Some(_) => Ok(()),
            None => Err(Diagnostic::new("this puzzle has no goal")
                .help("add a `[goal]` or give `--goal EXPR`; `states` and `stats` need neither")),
        }
    }

    /// Searches for a best solution with every hint that the space uses, and assumes that they are right.
    fn search(&self) -> Run<Outcome> {
        self.require_goal()?;
        if let Some(external) = &self.space.settings.external {
            return external::solve(external, self);
        }
        self.outcome_of(match self.space.profile().objective {
            Objective::MaxSum => self.greatest_total()?,
            _ => BestSolution::new(self, Work::MAX).find()?.expect("its work has no end"),
        })
    }

    fn outcome_of(&self, found: Found) -> Run<Outcome> {
        Ok(match found {
            Found::Goal(path) => Outcome::Solved(self.check_estimate_along(self.follow(&path)?)?),
            Found::Exhausted { states } => self.exhausted(states),
            Found::Disproved => self.exhausted(None),
            Found::Refuted => Outcome::Refuted,
        })
    }

    fn exhausted(&self, states: Option<u64>) -> Outcome {
        Outcome::Exhausted { states, counts_forms: self.space.is_symmetric() }
    }

    /// Replays a solution on the evaluator, and checks there that it ends at a goal.
    fn follow(&self, path: &Path) -> Run<Walk> {
        let walk = self.space.replay(path)?;
        if self.space.is_goal(walk.end())? { Ok(walk) } else { Err(self.space.inconsistent()) }
    }

    /// Checks that the estimate, if the search has used it, is a true bound all along a solution.
    fn check_estimate_along(&self, walk: Walk) -> Run<Walk> {
        if self.space.profile().has_estimate {
            self.cost(&walk)?;
            hints::require_bound_along(self.space, &walk)?;
        }
        Ok(walk)
    }
}
