//! One case from start to answer. It picks the search, and computes each result when first asked for it.

mod any;
mod best;
mod census;
mod derived;
mod facts;
mod greatest;
mod informed;
mod modelling;
mod partitioned;
mod reason;
mod tally;

use std::sync::OnceLock;

use num_bigint::BigUint;

use crate::diagnostic::{Diagnostic, Span};
use crate::engine::Space;
use crate::instance::{Instance, Walk};
use crate::invariant;
use crate::limits::{During, Halt, Run, Task, once};
use crate::search::best_first::BestFirst;
use crate::search::bfs::Census;
use crate::search::cheapest::Cheapest;
use crate::search::graph::StateGraph;
use crate::search::optimal::Optimal;
use crate::search::{Objective, Path, System, total_overflows};
pub use any::{Patience, Rated, Rating};
use best::{Ending, Race};
pub use census::count;
#[cfg(test)]
pub use derived::{Conclusion, Derived};
pub use facts::total;
#[cfg(test)]
pub use modelling::{Modelling, try_for_model};
pub use partitioned::{require_layers, search_at};
pub use tally::Tally;

pub struct Solver<'a> {
    pub space: &'a Space<'a>,
    outcome: OnceLock<Outcome>,
    census: OnceLock<Census>,
    /// A graph that holds every best solution.
    region: OnceLock<StateGraph<'a, Space<'a>>>,
    /// The proof from the moves alone that no goal can be reached, if there is one.
    proof: OnceLock<Option<Vec<String>>>,
}

enum Outcome {
    Solved(Walk),
    /// After a complete search of this many states, if they were counted.
    Impossible(Option<u64>),
    /// A derived search has shown that no goal can be reached.
    Refuted,
}

/// Looks for a proof from the moves, unless that has been done.
fn prove<'p>(space: &Space, proof: &'p OnceLock<Option<Vec<String>>>) -> Run<Option<&'p Vec<String>>> {
    once(proof, || invariant::prove(space, None).during(Task::Proof)).map(Option::as_ref)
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

impl<'a> Solver<'a> {
    pub fn new(space: &'a Space<'a>) -> Self {
        let (outcome, census, region, proof) = Default::default();
        Self { space, outcome, census, region, proof }
    }

    /// A best solution, or `None` if no goal can be reached.
    pub fn solution(&self) -> Run<Option<&Walk>> {
        Ok(match once(&self.outcome, || self.search())? {
            Outcome::Solved(walk) => Some(walk),
            Outcome::Impossible(_) | Outcome::Refuted => None,
        })
    }

    pub fn census(&self) -> Run<&Census> {
        once(&self.census, || Ok(count(self.space, None)?))
    }

    /// The objective's value for a walk.
    pub fn cost(&self, walk: &Walk) -> Run<i64> {
        cost(self.space, walk)
    }

    /// The worst of the best costs of all reachable states.
    pub fn farthest(&self) -> Run<i64> {
        let profile = self.space.profile();
        if profile.counts_moves() {
            let depth = self.census()?.depth() as i64;
            return Ok(depth.checked_mul(profile.unit_cost).ok_or_else(total_overflows)?);
        }
        Cheapest::new(self.space)?.farthest()
    }

    /// The graph in which all best solutions lie, and those solutions.
    pub fn optimal(&self) -> Run<(&StateGraph<'a, Space<'a>>, Optimal<'_, Space<'a>>)> {
        let graph = once(&self.region, || self.explore_region())?;
        Ok((graph, Optimal::new(graph)?))
    }

    /// How many best solutions there are.
    pub fn ways(&self) -> Run<BigUint> {
        if self.solution()?.is_none() {
            return Ok(BigUint::ZERO);
        }
        self.optimal()?.1.ways()?.ok_or_else(|| {
            Diagnostic::new("there are endlessly many best solutions, as one can go round a cycle at no cost")
                .help(
                    "make every move of the cycle count, for instance with a cost above 0 under \"min-sum\"",
                )
                .into()
        })
    }

    pub fn require_goal(&self) -> Result<(), Diagnostic> {
        match self.space.case.rules.goal {
            Some(_) => Ok(()),
            None => Err(Diagnostic::new("this puzzle has no goal")
                .help("add a `[goal]` or give `--goal EXPR`; `states` and `stats` need neither")),
        }
    }

    /// The error for a solution that beats the one which was found. The file's estimate or symmetry must be wrong.
    pub fn outdone_by(&self, better: Walk) -> Halt {
        self.vouch_for(better).err().unwrap_or_else(|| self.space.inconsistent())
    }

    fn search(&self) -> Run<Outcome> {
        self.require_goal()?;
        let (space, proof) = (self.space, &self.proof);
        if let Some(venue) = &space.settings.venue {
            return partitioned::solve(venue, self);
        }
        let ending = if space.profile().objective == Objective::MaxSum {
            self.greatest_total()?
        } else {
            Race::new(space, &|| Ok(prove(space, proof)?.is_some())).run(u64::MAX)?
        };
        self.outcome_of(ending)
    }

    fn outcome_of(&self, ending: Ending) -> Run<Outcome> {
        Ok(match ending {
            Ending::Solved(path) => Outcome::Solved(self.vouch_for(self.follow(&path)?)?),
            Ending::Exhausted(states) => Outcome::Impossible(states),
            Ending::Disproved => Outcome::Impossible(None),
            Ending::Refuted => Outcome::Refuted,
            Ending::Unfinished => unreachable!("a search with no end to its patience is not left unfinished"),
        })
    }

    /// Replays a solution on the evaluator, and checks there that it ends at a goal.
    fn follow(&self, path: &Path) -> Run<Walk> {
        let walk = self.space.replay(path)?;
        if self.space.is_goal(walk.end())? { Ok(walk) } else { Err(self.space.inconsistent()) }
    }

    /// Checks that the estimate, if the search has trusted it, is a true bound all along a solution.
    fn vouch_for(&self, mut walk: Walk) -> Run<Walk> {
        let space = self.space;
        let trusted = space.case.rules.estimate.as_ref().filter(|_| space.profile().has_estimate);
        let Some(estimate) = trusted else { return Ok(walk) };
        let objective = space.profile().objective;
        let mut remaining = i128::from(self.cost(&walk)?);
        for made in 0..=walk.steps.len() {
            let state = walk.state_after(made);
            let promised = space.machine_at(state).run(estimate)?.int();
            if let Some(error) = broken_promise(objective, estimate.expr.span, promised.into(), remaining) {
                let error = space.in_state(error, state);
                walk.steps.truncate(made);
                return Err(walk.blame(error.into()));
            }
            remaining -= walk.steps.get(made).map_or(0, |step| step.cost.into());
        }
        Ok(walk)
    }

    fn explore_region(&self) -> Run<StateGraph<'a, Space<'a>>> {
        let (space, profile) = (self.space, self.space.profile());
        let best = if profile.objective == Objective::MaxSum { None } else { self.solution()? };
        let Some(walk) = best else { return StateGraph::explore(space, None) };
        let bound = walk.steps.iter().fold(0, |score, step| profile.objective.extend(score, step.cost));
        if profile.has_estimate {
            let (states, expanded) = BestFirst::new(space)?.region(bound)?;
            StateGraph::over(space, states, |number| expanded[number])
        } else if profile.counts_moves() {
            StateGraph::explore(space, Some(walk.steps.len()))
        } else {
            StateGraph::of_region(space, Cheapest::new(space)?.region(bound)?)
        }
    }
}

/// The error for an estimate that is on the wrong side of what remains of a solution.
fn broken_promise(objective: Objective, span: Span, promised: i128, remaining: i128) -> Option<Diagnostic> {
    match objective {
        Objective::MaxSum => (promised < remaining).then(|| {
            Diagnostic::at(span, format!("this estimate is {promised}, but {remaining} can still be earned")).help(
                "under \"max-sum\" an estimate must never be too low, or the solution found may not be the best",
            )
        }),
        _ => (promised > remaining).then(|| {
            Diagnostic::at(span, format!("this estimate is {promised}, but a goal can be reached for {remaining}"))
                .help("an estimate must never be too high, or the solution found may not be the best")
                .note("`solve --any` accepts any solution; a guess that may be too high belongs in `goal.guide`")
        }),
    }
}
