//! A match: a person playing one case of a game against the machine, or of a puzzle with chance against the dice.

use rustc_hash::FxHashMap;

use super::guess::best_guess;
use super::play::HINT_LIMITS;
use super::side_limits::{SideLimits, catch_limit};
use super::strategy::{Advice, nearest_positions};
use super::valuation::roll;
use crate::base::limits::{Limits, Run, Stop};
use crate::lang::instance::{Choice, Instance, Walk};
use crate::lang::typing::rules::{Contest, Valued};
use crate::solve::Solver;

/// With chance, valuing one position values all that follow it. The advice for so many of the nearest is then kept, so
/// that the next moves need no search.
const KEPT_POSITIONS: usize = 5000;
/// Limits for a guess, which is made after the search has used up its time.
const GUESS_LIMITS: SideLimits = SideLimits::new(u64::MAX, 60);

pub struct Match {
    pub walk: Walk,
    pub contest: Contest,
    /// The person's side: 0 or 1.
    pub side: usize,
    pub seed: u64,
    /// Who makes the first move.
    first: usize,
    limits: SideLimits,
    known: FxHashMap<Vec<u64>, Advice>,
}

impl Match {
    /// Begins at the first start state, which must exist. The person moves first unless `side` says otherwise. Searches
    /// respect the limits that the user has `given`.
    pub fn new(
        solver: &Solver,
        valued: &Valued,
        side: Option<usize>,
        seed: u64,
        given: &Limits,
    ) -> Run<Self> {
        solver.require_one_start()?;
        let (walk, first) =
            (Walk { start: solver.start(0).to_vec(), steps: Vec::new() }, solver.first_to_move()?);
        let (side, limits) = (side.unwrap_or(first), HINT_LIMITS.or_given(given));
        Ok(Self { walk, contest: valued.contest, side, seed, first, limits, known: FxHashMap::default() })
    }

    /// Who made each move, and last who is to move now.
    pub fn movers(&self) -> Vec<usize> {
        let mut movers = vec![self.first];
        for step in &self.walk.steps {
            movers.push(movers[movers.len() - 1] ^ usize::from(!step.label().again()));
        }
        movers
    }

    pub fn mover(&self) -> usize {
        self.movers()[self.walk.steps.len()]
    }

    /// Each player's points so far. In a puzzle, the first is the total cost.
    pub fn totals(&self) -> [i64; 2] {
        let mut totals = [0_i64; 2];
        for (step, mover) in self.walk.steps.iter().zip(self.movers()) {
            totals[mover] = totals[mover].saturating_add(step.label().amount());
        }
        totals
    }

    /// What the end of play brings the player to move: points, or else the sign of a verdict.
    pub fn ending(&self, instance: &Instance) -> Run<i64> {
        let rule = instance.case.rules.valued.as_ref().and_then(|valued| valued.ending_value.as_ref());
        rule.map_or(Ok(0), |rule| Ok(instance.machine_at(self.walk.end()).run(rule)?.int()))
    }

    pub fn restart(&mut self) {
        self.walk.steps.clear();
    }

    /// Takes back the person's last move and the machine's replies. Returns whether there was such a move.
    pub fn undo(&mut self) -> bool {
        let last = self.movers()[..self.walk.steps.len()].iter().rposition(|&mover| mover == self.side);
        last.map(|made| self.walk.steps.truncate(made)).is_some()
    }

    /// The advice for the current position, unless a limit stops the search for it.
    pub fn advice(&mut self, solver: &Solver) -> Run<Result<Advice, Stop>> {
        let here = self.walk.end();
        if let Some(advice) = self.known.get(here) {
            return Ok(Ok(advice.clone()));
        }
        let kept =
            if matches!(self.contest, Contest::Verdict | Contest::Margin) { 0 } else { KEPT_POSITIONS };
        let known = &mut self.known;
        catch_limit(self.limits.run(solver.space, here, |space| {
            Solver::new(space).with_valuer(|valuer| {
                valuer.wants_exact = false;
                let advice = valuer.advice(here)?;
                let mut keep_nearest = || {
                    for state in nearest_positions(space, kept)? {
                        let advice = valuer.advice(&state)?;
                        known.insert(state, advice);
                    }
                    Run::Ok(())
                };
                // A limit that is reached now only leaves less advice for later.
                catch_limit(keep_nearest())?.ok();
                Ok(advice)
            })
        }))
    }

    /// Makes one of the current position's `choices`. The dice depend only on the seed and the number of the move, so an
    /// undo does not roll them again. Returns the limit, if any, that kept the worst outcome from being found.
    pub fn make(&mut self, solver: &Solver, choices: &[Choice], place: usize) -> Run<Option<Stop>> {
        let choice = &choices[place];
        let mut dice = fastrand::Rng::with_seed(self.seed);
        self.walk.steps.iter().for_each(|_| _ = dice.u64(..));
        let (mut step, mut stop) = (roll(choice, &mut dice), None);
        if self.contest == Contest::MinWorst && choice.outcomes.len() > 1 {
            match self.advice(solver)? {
                Ok(advice) => step = &choice.outcomes[advice.worst[place]],
                Err(cause) => stop = Some(cause),
            }
        }
        self.walk.steps.push(step.clone());
        Ok(stop)
    }

    /// Makes the machine's move among `choices`, which must not be empty. Returns the limit, if any, that made it a guess.
    pub fn reply(&mut self, solver: &Solver, choices: &[Choice]) -> Run<Option<Stop>> {
        let advice =
            if choices.len() == 1 { Ok(None) } else { self.advice(solver)?.map(|advice| advice.best) };
        let place = match advice {
            Ok(best) => best.unwrap_or(0),
            Err(_) => solver.with_side_limits(GUESS_LIMITS, |solver| best_guess(solver, choices))?,
        };
        self.make(solver, choices, place)?;
        Ok(advice.err())
    }
}
