//! One run of simulated annealing (Kirkpatrick, Gelatt and Vecchi, 1983), which mutates an input in search of longer
//! solutions.
//!
//! A run begins with a random walk away from the given input, so that different runs end at different levels. Its
//! budget is counted in states and never in time, so a seed gives the same levels on any machine.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use fastrand::Rng;
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::Xxh3Builder;

use super::evaluator::{Evaluator, Level, SearchOutcome};
use super::signs::distance_to;
use crate::base::limits::Run;
use crate::base::value::Value;
use crate::lang::eval::Case;
use crate::lang::input::write_case;

/// A run's budget is enough states to search its largest case this many times, clamped to [`BUDGET_RANGE`].
const BUDGET_IN_SEARCHES: u64 = 1000;
const BUDGET_RANGE: [u64; 2] = [4_000_000, 30_000_000];
/// A run that has kept no candidate goes on until it has spent this many times its budget.
const OVERRUN_FACTOR: u64 = 3;
/// The fixed cost, in states, of searching a candidate.
const SEARCH_OVERHEAD: u64 = 100;
/// The cost, in states, of proposing a candidate, even one that is never searched.
const PROPOSAL_COST: u64 = 20;
/// The opening random walk ends after this many steps, or after 1 / [`RANDOM_WALK_BUDGET_DIVISOR`] of the budget.
const RANDOM_WALK_STEPS: u64 = 60;
const RANDOM_WALK_BUDGET_DIVISOR: u64 = 8;
/// A candidate's search may visit this many times the states of the current case, or [`MIN_STATE_LIMIT`] if more.
const MAX_GROWTH: u64 = 16;
const MIN_STATE_LIMIT: u64 = 20_000;
/// The fraction of its length that a candidate's score loses for each flaw of its solutions, such as not being unique.
const FLAW_PENALTY: f64 = 0.15;
/// What a candidate's score loses for each sign too many or too few. No length of a solution is likely to outweigh it.
const SIGN_PENALTY: f64 = 1000.0;
/// The temperature at the start and at the end of the budget, as a fraction of the current score.
const TEMPERATURES: [f64; 2] = [0.12, 0.03];
/// A run ends after this many proposals in a row that it has seen before, since there are then probably no others.
const MAX_REPEATS: u32 = 2000;
/// The most candidates that are kept.
const MAX_KEPT: usize = 256;

/// The result of a run: its candidates with the longest solutions, among those within the wanted lengths.
#[derive(Default)]
pub struct Shortlist {
    candidates: BTreeSet<(usize, Vec<Value>)>,
    pub nearest: Option<NearMiss>,
}

/// A candidate that has a solution, but fails some requirement.
pub struct NearMiss {
    pub level: Level,
    /// Each requirement that it fails, in words that follow "it".
    pub flaws: Vec<&'static str>,
    /// How far it is from the wanted counts of signs, and then from the other requirements. Less is nearer.
    pub(super) distance: [usize; 2],
}

impl Shortlist {
    /// Removes candidates, longest first, until one meets all the requirements, and returns that one as a level.
    pub fn next_level(&mut self, evaluator: &Evaluator) -> Run<Option<Level>> {
        while let Some((length, inputs)) = self.candidates.pop_last() {
            if let Some(level) = evaluator.level(inputs, length)? {
                return Ok(Some(level));
            }
        }
        Ok(None)
    }
}

struct Annealer<'a> {
    evaluator: &'a Evaluator<'a>,
    /// The length of solution that this run aims at, which is one of the wanted lengths.
    target: usize,
    rng: Rng,
    /// The current candidate.
    case: Case,
    /// The score of `case`, or `None` if it has no solution.
    score: Option<f64>,
    /// How many states a search of `case` visits.
    size: u64,
    /// How many candidates have been accepted.
    steps: u64,
    /// The states charged so far against `budget`.
    spent: u64,
    budget: u64,
    shortlist: Shortlist,
    /// Candidates of the target length that failed another requirement, so that none is checked twice.
    failed: FxHashSet<Vec<Value>>,
}

/// Runs until the budget is spent, a level whose solution has `target` moves is found, or `is_cancelled` returns true.
/// No longer level is kept.
pub fn anneal(
    evaluator: &Evaluator,
    first: Case,
    target: usize,
    rng: Rng,
    is_cancelled: impl Fn() -> bool,
) -> Run<Shortlist> {
    let (shortlist, failed) = Default::default();
    let (mut inputs, budget) = (first.inputs.clone(), BUDGET_RANGE[0]);
    let mut annealer = Annealer {
        evaluator,
        target,
        rng,
        case: first,
        score: None,
        size: 0,
        steps: 0,
        spent: 0,
        budget,
        shortlist,
        failed,
    };
    let (mut proposed, mut repeats) = (FxHashSet::default(), 0);
    while repeats < MAX_REPEATS && !annealer.consider(inputs)? && !is_cancelled() && !annealer.is_spent() {
        evaluator.settings.limits.poll()?;
        annealer.budget =
            BUDGET_IN_SEARCHES.saturating_mul(annealer.size).clamp(annealer.budget, BUDGET_RANGE[1]);
        inputs = evaluator.mutate(&annealer.case, &mut annealer.rng)?;
        repeats = if proposed.insert(Xxh3Builder::new().hash_one(&inputs)) { 0 } else { repeats + 1 };
    }
    Ok(annealer.shortlist)
}

impl Annealer<'_> {
    fn is_spent(&self) -> bool {
        self.spent > self.budget * if self.shortlist.candidates.is_empty() { OVERRUN_FACTOR } else { 1 }
    }

    fn is_in_random_walk(&self) -> bool {
        self.steps < RANDOM_WALK_STEPS && self.spent < self.budget / RANDOM_WALK_BUDGET_DIVISOR
    }

    /// Scores a candidate, and makes it current if it is accepted. Returns true if it is a level of the target
    /// length, which ends the run.
    fn consider(&mut self, inputs: Vec<Value>) -> Run<bool> {
        let (evaluator, wanted) = (self.evaluator, &self.evaluator.requirements.lengths);
        let is_first = self.spent == 0;
        self.spent += PROPOSAL_COST;
        let is_new = is_first || inputs != self.case.inputs;
        let Some(case) = is_new.then(|| evaluator.case(inputs)).transpose()?.flatten() else {
            return Ok(false);
        };
        let states = if is_first { u64::MAX } else { MIN_STATE_LIMIT.max(MAX_GROWTH * self.size) }
            .min(evaluator.max_states());
        self.spent += SEARCH_OVERHEAD + self.size;
        let length = match evaluator.length(&case, states)? {
            SearchOutcome::Found(length) => length,
            unsolved => {
                self.spent += if unsolved == SearchOutcome::TooLarge { states } else { 0 };
                if self.score.is_none() {
                    self.size = evaluator.size(&case, usize::MAX, states)?;
                    self.case = case;
                }
                return Ok(false);
            }
        };

        let (threshold, stray_signs) = (self.acceptance_threshold(), evaluator.stray_signs(&case.inputs));
        let excess = length.saturating_sub(self.target);
        let mut score = length as f64 - 2.0 * excess as f64 - SIGN_PENALTY * stray_signs as f64;
        if score < threshold {
            return Ok(false);
        }
        self.spent += if evaluator.judges_solutions(&case) { 2 * self.size } else { 0 };
        let mut flaws = evaluator.flaws(&case)?;
        score -= FLAW_PENALTY * (length * flaws.len()) as f64;
        let distance = [stray_signs, distance_to(wanted, length).saturating_add(flaws.len())];
        if distance == [0, 0] {
            if excess == 0 && !self.is_in_random_walk() && self.keep(&case.inputs, length)? {
                return Ok(true);
            }
        } else if self.shortlist.nearest.as_ref().is_none_or(|nearest| distance < nearest.distance) {
            flaws.extend((stray_signs > 0).then_some("has too many or too few of a sign"));
            flaws.extend((!wanted.contains(&length)).then_some(if excess > 0 {
                "is too long"
            } else {
                "is too short"
            }));
            let level = Level { text: write_case(&case.rules, &case.inputs), length, states: 0 };
            self.shortlist.nearest = Some(NearMiss { level, flaws, distance });
        }
        if score >= threshold {
            self.size = evaluator.size(&case, length, states)?;
            (self.case, self.score, self.steps) = (case, Some(score), self.steps + 1);
            self.spent += self.size;
        }
        Ok(false)
    }

    /// Draws the lowest score at which the next candidate is accepted. This is the Metropolis criterion: the chance of
    /// accepting a worse candidate falls exponentially with how much worse it is.
    fn acceptance_threshold(&mut self) -> f64 {
        let Some(score) = self.score.filter(|_| !self.is_in_random_walk()) else { return f64::MIN };
        let [hot, cold] = TEMPERATURES;
        let temperature = hot + (cold - hot) * (self.spent % self.budget) as f64 / self.budget as f64;
        // Counting leading zeros approximates an exponential distribution without a logarithm, whose last digit differs
        // from one system to another.
        let drop = f64::from(self.rng.u64(..).leading_zeros()) + self.rng.f64();
        score - 0.7 * drop * temperature * score.max(5.0)
    }

    /// Adds a candidate to the shortlist. Returns true if it is a level of the target length.
    fn keep(&mut self, inputs: &[Value], length: usize) -> Run<bool> {
        let is_longest = length == self.target;
        if is_longest
            && (self.failed.contains(inputs) || self.evaluator.level(inputs.to_vec(), length)?.is_none())
        {
            self.failed.insert(inputs.to_vec());
            return Ok(false);
        }
        self.shortlist.candidates.insert((length, inputs.to_vec()));
        if self.shortlist.candidates.len() > MAX_KEPT {
            self.shortlist.candidates.pop_first();
        }
        Ok(is_longest)
    }
}
