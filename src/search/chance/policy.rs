//! Bounds the values of a component in which play lasts too long for sweeps, as it does in a random walk.
//!
//! Policy iteration in floating point gives a guess, and iterative refinement adds a correction to it. What each move would
//! still add to the corrected guess is its *residual*. The values lie within a margin of the guess if, at every node, each
//! residual plus the expected margin after that move is less than the node's own margin. That is checked with outward
//! rounding, so nothing rests on how the guess or the margins were found.

use itertools::Itertools;

use super::Aim;
use super::cyclic::{Cyclic, OUTSIDE};
use super::elimination::{Factors, Row};
use super::interval::{Interval, TINY, total_weight};
use super::krylov::{self, SparseMatrix, greatest_magnitude};
use crate::base::limits::{Limits, Run};
use crate::base::tuning::KRYLOV_SHARE;
use crate::search::Work;

/// The part of a margin that is added to it at each step, to cover the rounding of the margins themselves.
const SLACK: f64 = 1e-13;

/// For each node, the number of the move that it makes. A node that has no moves has none.
type Policy = Vec<Option<usize>>;

/// How the equations of one policy are solved.
#[derive(Clone, Copy, PartialEq)]
enum Method {
    Elimination,
    Krylov,
}

/// The equations of one policy, made ready to be solved for any constants.
enum Prepared {
    Factors(Factors),
    Matrix(SparseMatrix),
}

struct System<'a> {
    component: &'a Cyclic<'a>,
    aim: Aim,
    outside: &'a [Interval],
    limits: &'a Limits,
    method: Method,
    work: Work,
    guess: Vec<f64>,
    correction: Vec<f64>,
}

/// Bounds for the value of each node, if they can be proved within `work`. The equations are solved by elimination, unless
/// even one elimination takes too much work.
pub fn bound(
    component: &Cyclic,
    aim: Aim,
    outside: &[Interval],
    work: Work,
    limits: &Limits,
) -> Run<Option<Vec<Interval>>> {
    let zeros = vec![0.0; component.len()];
    let mut system = System {
        component,
        aim,
        outside,
        limits,
        method: Method::Elimination,
        work,
        guess: zeros.clone(),
        correction: zeros,
    };
    if system.prepare(&system.first_policy()?, true)?.is_some() {
        return system.bound();
    }
    if system.work > 0 {
        return Ok(None);
    }
    (system.method, system.work) = (Method::Krylov, KRYLOV_SHARE * work);
    // BiCGSTAB's error is relative to the greatest value, so a tiny value may need elimination, with more work.
    Ok(system.bound()?.filter(|bounds| bounds.iter().all(|bounds| bounds.is_precise())))
}

impl System<'_> {
    fn bound(&mut self) -> Run<Option<Vec<Interval>>> {
        let Some(policy) = self.best_policy()? else { return Ok(None) };
        let Some(margins) = self.margins(&policy)? else { return Ok(None) };
        let bounds = |node: usize| {
            let (value, margin) = (self.guess[node] + self.correction[node], margins[node]);
            let bounds = Interval {
                low: (value.next_down() - margin).next_down(),
                high: (value.next_up() + margin).next_up(),
            };
            if policy[node].is_some() { bounds } else { Interval::HOPELESS }
        };
        Ok(Some((0..self.component.len()).map(bounds).collect()))
    }

    /// A policy that makes for the ways out of the component.
    fn first_policy(&self) -> Run<Policy> {
        let ways_out = self.component.ways_out(self.limits)?.into_iter().enumerate();
        Ok(ways_out.map(|(node, way)| way.or(self.component.moves_of(node).next())).collect())
    }

    /// Improves a policy until no move is clearly better, and leaves its values as the guess.
    fn best_policy(&mut self) -> Run<Option<Policy>> {
        let mut policy = self.first_policy()?;
        loop {
            let Some(equations) = self.prepare(&policy, true)? else { return Ok(None) };
            self.correction.fill(0.0);
            for _ in 0..3 {
                self.guess
                    .iter_mut()
                    .zip(&mut self.correction)
                    .for_each(|(guess, more)| *guess += std::mem::take(more));
                let residuals =
                    policy.iter().map(|chosen| chosen.map_or(0.0, |number| self.residual(number).middle()));
                let Some(correction) = self.solve(&equations, residuals.collect())? else { return Ok(None) };
                self.correction = correction;
            }
            let gain = |number: usize, chosen: usize| {
                let noise = 1e-15 * self.guess[self.component.moves[number].0 as usize].abs();
                self.residual(number).low - self.residual(chosen).high - noise
            };
            if !self.improve(&mut policy, gain) {
                return Ok(Some(policy));
            }
        }
    }

    /// Margins that pass the check. They are the greatest expected sum of the residuals, and so also need policy iteration.
    fn margins(&mut self, best: &Policy) -> Run<Option<Vec<f64>>> {
        // The upper bound must hold against every move, and the lower one only for the best policy's.
        let excess = |number: usize| {
            let Interval { low, high } = self.residual(number);
            if best[self.component.moves[number].0 as usize] == Some(number) { high.max(-low) } else { high }
        };
        let (excesses, mut policy) =
            ((0..self.component.moves.len()).map(excess).collect_vec(), best.clone());
        loop {
            let Some(equations) = self.prepare(&policy, false)? else { return Ok(None) };
            let own = policy.iter().map(|chosen| chosen.map_or(0.0, |number| excesses[number])).collect_vec();
            // The margins must also cover what an approximate solution is out by.
            let cover = if self.method == Method::Krylov {
                16.0 * krylov::TOLERANCE * greatest_magnitude(&own)
            } else {
                0.0
            };
            // With room for the rounding a second time, moves that are equally good pass, and need not be tried one by one.
            let room =
                |chosen: &Option<usize>| chosen.map_or(0.0, |number| self.unrounded_residual(number).1);
            let steps = own
                .iter()
                .zip(&policy)
                .map(|(excess, chosen)| excess + SLACK * excess.abs() + room(chosen) + cover + TINY)
                .collect_vec();
            let Some(rough) = self.solve(&equations, steps.clone())? else { return Ok(None) };
            let slackened = steps.iter().zip(rough).map(|(step, rough)| step + SLACK * rough).collect();
            let Some(margins) = self.solve(&equations, slackened)? else { return Ok(None) };
            let overrun = |number: usize| {
                let after = self
                    .terms(number)
                    .map(|(node, probability, _)| probability * margins[node as usize])
                    .sum::<f64>();
                let rounding = (self.component.moves[number].1.len() + 6) as f64
                    * f64::EPSILON
                    * (after + excesses[number].abs());
                excesses[number] + after + rounding - margins[self.component.moves[number].0 as usize]
            };
            let is_positive = policy
                .iter()
                .zip(&margins)
                .all(|(chosen, &margin)| chosen.is_none() || margin > 0.0 && margin.is_finite());
            if is_positive && (0..excesses.len()).all(|number| overrun(number) < 0.0) {
                return Ok(Some(margins));
            }
            if !self.improve(&mut policy, |number, _| overrun(number)) {
                return Ok(None);
            }
        }
    }

    /// Gives each node the move with the greatest gain over its own, if that is above 0. Says whether any node has changed.
    fn improve(&self, policy: &mut Policy, gain: impl Fn(usize, usize) -> f64) -> bool {
        let mut has_changed = false;
        for (node, chosen) in policy.iter_mut().enumerate() {
            let Some(chosen) = chosen else { continue };
            let others = self.component.moves_of(node).filter(|number| number != chosen);
            let best =
                others.map(|number| (gain(number, *chosen), number)).max_by(|a, b| a.0.total_cmp(&b.0));
            if let Some((_, number)) = best.filter(|(gain, _)| *gain > 0.0) {
                (*chosen, has_changed) = (number, true);
            }
        }
        has_changed
    }

    /// The outcomes of a move that stay in the component: the node, its probability, and whether the mover moves again.
    fn terms(&self, number: usize) -> impl Iterator<Item = (u32, f64, bool)> {
        let outcomes = self.component.moves[number].1;
        let scale = 1.0 / total_weight(outcomes);
        let terms = outcomes.iter().map(move |edge| {
            (
                self.component.node_of(edge.target),
                f64::from(edge.label().weight()) * scale,
                edge.label().again(),
            )
        });
        terms.filter(|term| term.0 != OUTSIDE)
    }

    /// A policy's equations. If they are `for_values`, the opponent's value counts against the mover.
    fn prepare(&mut self, policy: &Policy, for_values: bool) -> Run<Option<Prepared>> {
        let row = |chosen: &Option<usize>| -> Row {
            let terms = chosen.iter().flat_map(|&number| self.terms(number)).sorted_by_key(|term| term.0);
            let signed = terms.map(|(node, probability, again)| {
                (node, if again || !for_values { probability } else { -probability })
            });
            signed.coalesce(|a, b| if a.0 == b.0 { Ok((a.0, a.1 + b.1)) } else { Err((a, b)) }).collect()
        };
        let rows = policy.iter().map(row).collect();
        self.work = self.work.saturating_sub(8 * self.component.moves.len() as Work);
        Ok(match self.method {
            Method::Elimination => Factors::of(rows, &mut self.work, self.limits)?.map(Prepared::Factors),
            Method::Krylov => (self.work > 0).then(|| Prepared::Matrix(SparseMatrix::new(rows))),
        })
    }

    fn solve(&mut self, equations: &Prepared, constants: Vec<f64>) -> Run<Option<Vec<f64>>> {
        match equations {
            Prepared::Factors(factors) => Ok(Some(factors.solve(constants))),
            Prepared::Matrix(matrix) => matrix.solve(constants, &mut self.work, self.limits),
        }
    }

    /// Bounds for the value of a move less that of its node, by the corrected guess. It is summed from differences between
    /// neighbouring nodes, which are much smaller than the values, and so round much less.
    fn residual(&self, number: usize) -> Interval {
        let (bounds, rounding) = self.unrounded_residual(number);
        bounds.widened(rounding)
    }

    /// The bounds of [`Self::residual`] as if nothing were rounded, and the most that rounding can have moved them.
    fn unrounded_residual(&self, number: usize) -> (Interval, f64) {
        let (own, outcomes) = self.component.moves[number];
        let (guess, correction) = (self.guess[own as usize], self.correction[own as usize]);
        if outcomes.is_empty() {
            return (Interval::point(-guess - correction), f64::EPSILON * (guess + correction).abs());
        }
        let (scale, mut sum, mut magnitude, mut width) = (1.0 / total_weight(outcomes), 0.0, 0.0, 0.0);
        for edge in outcomes {
            let (after, more, radius) = match self.component.node_of(edge.target) {
                OUTSIDE => {
                    let bounds = self.outside[edge.target as usize];
                    (bounds.middle(), 0.0, (bounds.high - bounds.middle()).max(bounds.middle() - bounds.low))
                }
                node => (self.guess[node as usize], self.correction[node as usize], 0.0),
            };
            let (label, whole) = (edge.label(), self.aim.whole() as f64);
            let gain = self.aim.gain(label) as f64;
            let parts = if label.again() {
                [after - guess, 0.0, more - correction, gain]
            } else {
                // The two players' values nearly add up to the whole, so what their sum loses to rounding matters.
                let (both, lost) = two_sum(after, guess);
                [whole - both, -lost, -more - correction, gain]
            };
            let probability = f64::from(label.weight()) * scale;
            sum += probability * parts.iter().sum::<f64>();
            magnitude += probability * (parts.iter().map(|part| part.abs()).sum::<f64>() + radius);
            width += probability * radius;
        }
        (Interval::point(sum).widened(width), (outcomes.len() + 8) as f64 * f64::EPSILON * magnitude)
    }
}

/// The rounded sum of two numbers, and exactly what the rounding has lost (Knuth, 1969).
fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let b_in_sum = sum - a;
    (sum, (a - (sum - b_in_sum)) + (b - b_in_sum))
}
