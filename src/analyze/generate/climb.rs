//! One climb towards longer solutions, by simulated annealing (Kirkpatrick, Gelatt and Vecchi, 1983).
//!
//! It first wanders away from the input that was given, so that no two climbs end alike. Its effort is counted in
//! states and never in time, so a seed gives the same levels on any machine.

use std::collections::BTreeSet;

use fastrand::Rng;
use rustc_hash::FxHashSet;

use super::judge::{Finding, Judge, Level};
use crate::base::limits::Run;
use crate::base::value::Value;
use crate::lang::eval::Case;

/// A climb may search as many states as so many of its largest cases have, within these limits. One that has nothing to
/// show goes on, to several times as many.
const CANDIDATES: u64 = 1000;
const EFFORT: [u64; 2] = [4_000_000, 30_000_000];
const PERSISTENCE: u64 = 3;
/// What any candidate costs, in states, and what one costs that is not searched.
const OVERHEAD: u64 = 100;
const GLANCE: u64 = 20;
/// It wanders for so many steps, or for this share of its effort.
const WANDERING: u64 = 60;
const WANDERING_SHARE: u64 = 8;
/// A candidate may have this many times the states of the one that it comes from, or a few in any case.
const GROWTH: u64 = 16;
const FEW_STATES: u64 = 20_000;
/// What a second best solution takes from a candidate's worth, as a share of its length.
const AMBIGUITY: f64 = 0.15;
/// How readily a step down is taken, as a share of the length, at the beginning and at the end of the effort.
const TEMPERATURES: [f64; 2] = [0.12, 0.03];
/// The most candidates that are kept.
const KEPT: usize = 256;

/// The longest candidates of a climb that have a wanted length.
#[derive(Default)]
pub struct Peak {
    candidates: BTreeSet<(usize, Vec<Value>)>,
    /// The length of the longest solution that was seen, wanted or not.
    pub longest: Option<usize>,
}

impl Peak {
    /// The best that is left of those that make a level.
    pub fn next_level(&mut self, judge: &Judge) -> Run<Option<Level>> {
        while let Some((length, inputs)) = self.candidates.pop_last() {
            if let Some(level) = judge.level(inputs, length)? {
                return Ok(Some(level));
            }
        }
        Ok(None)
    }
}

struct Climb<'a> {
    judge: &'a Judge<'a>,
    rng: Rng,
    /// Where it stands, what that is worth unless it has no solution, and the states that it takes to search.
    case: Case,
    worth: Option<f64>,
    size: u64,
    steps: u64,
    spent: u64,
    effort: u64,
    peak: Peak,
    /// The candidates of the greatest wanted length that have been found wanting.
    failed: FxHashSet<Vec<Value>>,
}

/// Ends early with a level of the greatest wanted length, or once it `is_needless`.
pub fn climb(judge: &Judge, first: Case, rng: Rng, is_needless: impl Fn() -> bool) -> Run<Peak> {
    let (peak, failed) = Default::default();
    let (mut inputs, effort) = (first.inputs.clone(), EFFORT[0]);
    let mut climb =
        Climb { judge, rng, case: first, worth: None, size: 0, steps: 0, spent: 0, effort, peak, failed };
    while !climb.consider(inputs)? && !is_needless() && !climb.is_spent() {
        judge.settings.limits.poll()?;
        climb.effort = CANDIDATES.saturating_mul(climb.size).clamp(climb.effort, EFFORT[1]);
        inputs = judge.variation.changed(&climb.case, &mut climb.rng)?;
    }
    Ok(climb.peak)
}

impl Climb<'_> {
    fn is_spent(&self) -> bool {
        self.spent > self.effort * if self.peak.candidates.is_empty() { PERSISTENCE } else { 1 }
    }

    fn is_wandering(&self) -> bool {
        self.steps < WANDERING && self.spent < self.effort / WANDERING_SHARE
    }

    /// Steps to a candidate if it is good enough, and says whether no level could be better.
    fn consider(&mut self, inputs: Vec<Value>) -> Run<bool> {
        let (judge, wanted) = (self.judge, &self.judge.requirements.lengths);
        let is_first = self.spent == 0;
        self.spent += GLANCE;
        let is_new = is_first || inputs != self.case.inputs;
        let Some(case) = is_new.then(|| judge.case(inputs)).transpose()?.flatten() else { return Ok(false) };
        let states =
            if is_first { u64::MAX } else { FEW_STATES.max(GROWTH * self.size) }.min(judge.most_states());
        self.spent += OVERHEAD + self.size;
        let length = match judge.length(&case, states)? {
            Finding::Found(length) => length,
            unsolved => {
                self.spent += if unsolved == Finding::TooLarge { states } else { 0 };
                if self.worth.is_none() {
                    self.size = judge.size(&case, usize::MAX, states)?;
                    self.case = case;
                }
                return Ok(false);
            }
        };
        self.peak.longest = self.peak.longest.max(Some(length));

        let (least, mut worth) =
            (self.least_worth(), length as f64 - 2.0 * length.saturating_sub(*wanted.end()) as f64);
        if worth < least {
            return Ok(false);
        }
        self.spent += if judge.requirements.is_unique { 2 * self.size } else { 0 };
        let is_unique_enough = judge.is_unique_enough(&case)?;
        worth -= if is_unique_enough { 0.0 } else { AMBIGUITY * length as f64 };
        if is_unique_enough
            && wanted.contains(&length)
            && !self.is_wandering()
            && self.keep(&case.inputs, length)?
        {
            return Ok(true);
        }
        if worth >= least {
            self.size = judge.size(&case, length, states)?;
            (self.case, self.worth, self.steps) = (case, Some(worth), self.steps + 1);
            self.spent += self.size;
        }
        Ok(false)
    }

    /// What the next step must be worth. It is drawn so that a step down is the less likely the longer it is.
    fn least_worth(&mut self) -> f64 {
        let Some(worth) = self.worth.filter(|_| !self.is_wandering()) else { return f64::MIN };
        let [hot, cold] = TEMPERATURES;
        let temperature = hot + (cold - hot) * (self.spent % self.effort) as f64 / self.effort as f64;
        // Tosses of a coin stand in for a logarithm, whose last digit differs from one system to another.
        let drop = f64::from(self.rng.u64(..).leading_zeros()) + self.rng.f64();
        worth - 0.7 * drop * temperature * worth.max(5.0)
    }

    /// Says whether it is a level of the greatest wanted length.
    fn keep(&mut self, inputs: &[Value], length: usize) -> Run<bool> {
        let is_longest = length == *self.judge.requirements.lengths.end();
        if is_longest
            && (self.failed.contains(inputs) || self.judge.level(inputs.to_vec(), length)?.is_none())
        {
            self.failed.insert(inputs.to_vec());
            return Ok(false);
        }
        self.peak.candidates.insert((length, inputs.to_vec()));
        if self.peak.candidates.len() > KEPT {
            self.peak.candidates.pop_first();
        }
        Ok(is_longest)
    }
}
