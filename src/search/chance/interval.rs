//! Proved bounds on values, in floating point. Every operation is rounded outward.
//!
//! A component with cycles is solved by optimistic value iteration (Hartmanns and Kaminski, 2020). Gauss-Seidel sweeps, sped
//! up by Aitken's extrapolation, give a guess. A narrow box is put round that guess, and the values are proved to lie in the
//! box only if further sweeps map it strictly inside itself. That a guess has stopped changing proves nothing.

use super::Aim;
use super::cyclic::{Cyclic, OUTSIDE};
use crate::base::limits::{Limits, Run};
use crate::search::positions::Edge;

/// The first margin of a box, relative to its values, and the widest that is tried.
const MARGINS: [f64; 2] = [3e-14, 3e-11];
/// A margin for values of 0.
pub const TINY: f64 = 1e-290;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

impl Interval {
    /// The value of a position from which the goal cannot be made certain.
    pub const HOPELESS: Self = Self::point(f64::NEG_INFINITY);

    pub const fn point(value: f64) -> Self {
        Self { low: value, high: value }
    }

    pub fn middle(self) -> f64 {
        self.low.midpoint(self.high)
    }

    /// Whether its middle is right to more than nine significant figures.
    pub fn is_precise(self) -> bool {
        self.low == self.high || self.high - self.low <= 2e-10 * self.middle().abs() + 1e-250
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        let greater = |a: f64, b: f64| if a > b { a } else { b };
        Self { low: greater(self.low, other.low), high: greater(self.high, other.high) }
    }

    #[inline(always)]
    fn magnitude(self) -> f64 {
        if -self.low > self.high { -self.low } else { self.high }
    }

    #[inline(always)]
    pub fn widened(self, margin: f64) -> Self {
        Self { low: self.low - margin, high: self.high + margin }
    }

    /// The other player's value, where the two add up to `whole`.
    #[inline(always)]
    fn opposed(self, whole: f64) -> Self {
        Self { low: whole - self.high, high: whole - self.low }
    }
}

/// A sum of weighted intervals, with what is needed to bound its rounding error.
#[derive(Clone, Copy, Default)]
struct Sum {
    low: f64,
    high: f64,
    magnitude: f64,
}

impl Sum {
    #[inline(always)]
    fn add(&mut self, weight: f64, term: Interval) {
        *self = Self {
            low: self.low + weight * term.low,
            high: self.high + weight * term.high,
            magnitude: self.magnitude + weight * term.magnitude(),
        };
    }

    /// The sum of `terms` terms, each of which has been rounded a few times itself.
    #[inline(always)]
    fn rounded(self, terms: usize) -> Interval {
        Interval { low: self.low, high: self.high }
            .widened((terms + 6) as f64 * (f64::EPSILON / 2.0) * self.magnitude)
    }
}

/// What an outcome is worth to the mover, given the value of the position that it leads to.
#[inline(always)]
pub fn worth(aim: Aim, edge: Edge, after: Interval) -> Interval {
    let own = if edge.label().again() { after } else { after.opposed(aim.whole() as f64) };
    let gain = aim.gain(edge.label()) as f64;
    Interval { low: own.low + gain, high: own.high + gain }
}

pub fn total_weight(outcomes: &[Edge]) -> f64 {
    outcomes.iter().map(|edge| u64::from(edge.label().weight())).sum::<u64>() as f64
}

/// The value of a move for its mover, given the values of the positions that it may lead to.
#[inline]
pub fn of_move(aim: Aim, outcomes: &[Edge], values: &[Interval]) -> Interval {
    let (scale, mut sum) = (1.0 / total_weight(outcomes), Sum::default());
    let (first, mut is_certain) = (worth(aim, outcomes[0], values[outcomes[0].target as usize]), true);
    for &edge in outcomes {
        let after = values[edge.target as usize];
        if after == Interval::HOPELESS {
            return after;
        }
        let term = worth(aim, edge, after);
        is_certain &= term == first && after.low == after.high && after.low == f64::from(after.low as i32);
        sum.add(f64::from(edge.label().weight()) * scale, term);
    }
    // A whole number that every outcome gives needs no rounding, and so a certain loss stays exactly 0.
    if is_certain { first } else { sum.rounded(outcomes.len()) }
}

/// An outcome that stays in the component.
struct Term {
    node: u32,
    again: bool,
    probability: f64,
}

/// The equations of one component. Its buffers serve again for the next.
#[derive(Default)]
pub struct Equations {
    /// For each move: what does not depend on the component's values, where its terms end, and how many outcomes it has.
    moves: Vec<(Sum, u32, u32)>,
    terms: Vec<Term>,
    /// The nodes whose values a sweep reads before it has written them. Only these carry anything to the next sweep.
    carried: Vec<usize>,
    pub values: Vec<Interval>,
}

impl Equations {
    /// Bounds the value of each node, given `outside` for the positions of earlier components. Says whether it has.
    pub fn solve(
        &mut self,
        component: &Cyclic,
        aim: Aim,
        outside: &[Interval],
        most_sweeps: u64,
        limits: &Limits,
    ) -> Run<bool> {
        self.set_up(component, aim, outside);
        let mut sweeps = Sweeps { left: most_sweeps, made: 0 };
        let mut margin = MARGINS[0];
        while margin <= MARGINS[1] && self.converge(component, aim, margin, &mut sweeps, limits)? {
            let scale = self.values.iter().map(|value| value.magnitude()).fold(0.0, f64::max);
            // A value that is a difference is only as precise as the numbers that it is the difference of.
            let is_relative = matches!(aim, Aim::MaxProbability | Aim::MinExpected);
            let widened = |value: Interval| {
                value.widened(
                    margin * if is_relative { value.magnitude() } else { scale.max(aim.whole() as f64) }
                        + TINY,
                )
            };
            let boxed: Vec<_> = self.carried.iter().map(|&node| widened(self.values[node])).collect();
            self.carried.iter().zip(&boxed).for_each(|(&node, &bounds)| self.values[node] = bounds);
            for _ in 0..sweeps.made.min(sweeps.left) {
                self.sweep(component, aim, &mut sweeps, limits)?;
                let is_inside = |(&node, bounds): (&usize, &Interval)| {
                    bounds.low < self.values[node].low && self.values[node].high < bounds.high
                };
                if self.carried.iter().zip(&boxed).all(is_inside) {
                    return Ok(true);
                }
            }
            margin *= 10.0;
        }
        Ok(false)
    }

    fn set_up(&mut self, component: &Cyclic, aim: Aim, outside: &[Interval]) {
        let Self { moves, terms, carried, values } = self;
        (_, _, _, _) = (moves.clear(), terms.clear(), carried.clear(), values.clear());
        values.resize(component.len(), Interval::point(aim.whole() as f64 / 2.0));
        for &(own, outcomes) in &component.moves {
            let (scale, mut fixed) = (1.0 / total_weight(outcomes), Sum::default());
            for &edge in outcomes {
                let (probability, node) =
                    (f64::from(edge.label().weight()) * scale, component.node_of(edge.target));
                if node == OUTSIDE {
                    fixed.add(probability, worth(aim, edge, outside[edge.target as usize]));
                } else {
                    fixed.add(probability, Interval::point(aim.gain(edge.label()) as f64));
                    terms.push(Term { node, again: edge.label().again(), probability });
                    carried.extend(
                        (node >= own).then_some(node as usize).filter(|node| carried.last() != Some(node)),
                    );
                }
            }
            moves.push((fixed, terms.len() as u32, 2 * outcomes.len() as u32));
        }
        carried.sort_unstable();
        carried.dedup();
    }

    fn sweep(&mut self, component: &Cyclic, aim: Aim, sweeps: &mut Sweeps, limits: &Limits) -> Run<()> {
        let (whole, mut first_term) = (aim.whole() as f64, 0);
        for node in 0..component.len() {
            let mut best = Interval::HOPELESS;
            for &(mut sum, end, count) in &self.moves[component.moves_of(node)] {
                for term in &self.terms[std::mem::replace(&mut first_term, end as usize)..end as usize] {
                    let after = self.values[term.node as usize];
                    sum.add(term.probability, if term.again { after } else { after.opposed(whole) });
                }
                best = best.max(sum.rounded(count as usize));
            }
            self.values[node] = best;
        }
        *sweeps = Sweeps { left: sweeps.left.saturating_sub(1), made: sweeps.made + 1 };
        if sweeps.made.is_multiple_of(64) || self.terms.len() > 1 << 14 {
            limits.poll()?;
        }
        Ok(())
    }

    /// Sweeps until the values change by much less than `margin`, and says whether they did before the sweeps ran out.
    fn converge(
        &mut self,
        component: &Cyclic,
        aim: Aim,
        margin: f64,
        sweeps: &mut Sweeps,
        limits: &Limits,
    ) -> Run<bool> {
        let (mut before, mut change, mut last_change) = (Vec::new(), Vec::<[f64; 2]>::new(), Vec::new());
        while sweeps.left > 0 {
            before.clear();
            before.extend(self.carried.iter().map(|&node| self.values[node]));
            self.sweep(component, aim, sweeps, limits)?;
            std::mem::swap(&mut change, &mut last_change);
            change.clear();
            let now = || self.carried.iter().map(|&node| self.values[node]);
            change.extend(
                now().zip(&before).map(|(now, before)| [now.low - before.low, now.high - before.high]),
            );
            let is_still = |(change, now): (&[f64; 2], Interval)| {
                change[0].abs().max(change[1].abs())
                    <= margin / 32.0 * now.magnitude().max(aim.whole() as f64) + TINY / 32.0
            };
            if change.iter().zip(now()).all(is_still) {
                return Ok(true);
            }
            if let Some(ratio) = common_ratio(change.as_flattened(), last_change.as_flattened()) {
                for (&node, [low, high]) in self.carried.iter().zip(change.drain(..)) {
                    let (value, rest) = (&mut self.values[node], low.midpoint(high) * ratio / (1.0 - ratio));
                    *value = Interval { low: value.low + rest, high: value.high + rest };
                }
            }
        }
        Ok(false)
    }
}

/// How many sweeps a component may still have, and has had.
struct Sweeps {
    left: u64,
    made: u64,
}

/// The ratio below 1 by which one change is the last one's multiple, if it very nearly is. The changes to come are then a
/// geometric series.
fn common_ratio(change: &[f64], last: &[f64]) -> Option<f64> {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let ratio = dot(change, last) / dot(last, last);
    let error = change.iter().zip(last).map(|(now, last)| (now - ratio * last).powi(2)).sum::<f64>();
    (ratio.abs() < 1.0 - 1e-9 && error <= (0.01 * (1.0 - ratio)).powi(2) * dot(change, change))
        .then_some(ratio)
}
