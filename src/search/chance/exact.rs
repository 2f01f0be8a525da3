//! Values as exact fractions.
//!
//! A component with cycles is solved by strategy iteration (Howard, 1960; Hoffman and Karp, 1966), and each pair of
//! strategies is valued by Gaussian elimination. In a game, each position is a node twice over: once for each side to move.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{One, Zero};

use super::cyclic::{Cyclic, OUTSIDE};
use super::{Aim, unbounded};
use crate::base::limits::{Halt, Limits};
use crate::search::Work;
use crate::search::positions::Edge;

/// Why there is no exact value.
pub enum Inexact {
    TooCostly,
    Halt(Halt),
}

impl<T: Into<Halt>> From<T> for Inexact {
    fn from(halt: T) -> Self {
        Self::Halt(halt.into())
    }
}

/// Counts the work of arithmetic on long numbers.
pub struct Meter<'l> {
    pub left: Work,
    pub limits: &'l Limits,
}

impl Meter<'_> {
    /// Counts an operation that has given `result`, and that took a greatest common divisor if it `reduces`.
    fn spend(&mut self, result: &BigRational, reduces: bool) -> Result<(), Inexact> {
        let words = result.numer().bits().max(result.denom().bits()) / 64 + 1;
        let (before, work) =
            (self.left, if reduces { 100 + 20 * words * (words + 8) } else { 30 + words * words / 4 });
        self.left = before.checked_sub(work).ok_or(Inexact::TooCostly)?;
        if before >> 16 != self.left >> 16 {
            self.limits.poll()?;
        }
        Ok(())
    }
}

/// Compares fractions that need not be in their lowest terms.
pub fn compare(a: &BigRational, b: &BigRational) -> Ordering {
    (a.numer() * b.denom()).cmp(&(b.numer() * a.denom()))
}

/// The value of a move, or `None` if it may lead to a hopeless position. It is not in its lowest terms: the denominators
/// of a puzzle share most of their factors, so Euclid's algorithm on two of them ends long before a full reduction would.
pub fn of_move<'v>(
    aim: Aim,
    outcomes: &[Edge],
    value: impl Fn(u32) -> Option<&'v BigRational>,
    meter: &mut Meter,
) -> Result<Option<BigRational>, Inexact> {
    let (mut numerator, mut denominator, mut weights) = (BigInt::ZERO, BigInt::one(), 0_u64);
    for edge in outcomes {
        let (Some(after), label) = (value(edge.target), edge.label()) else { return Ok(None) };
        let own =
            if label.again() { after.numer().clone() } else { after.denom() * aim.whole() - after.numer() };
        let term = (own + after.denom() * aim.gain(label)) * label.weight();
        let (mut divisor, mut rest) = (denominator.clone(), after.denom().clone());
        while !rest.is_zero() {
            divisor = &divisor % &rest;
            std::mem::swap(&mut divisor, &mut rest);
        }
        let factor = after.denom() / &divisor;
        numerator = numerator * &factor + term * (&denominator / &divisor);
        denominator *= factor;
        weights += u64::from(label.weight());
        meter.spend(after, false)?;
    }
    let sum = BigRational::new_raw(numerator, denominator * weights);
    Ok(Some(if sum.denom().bits() <= 128 { sum.reduced() } else { sum }))
}

/// A linear function of the values of nodes.
#[derive(Clone, Default)]
struct Linear {
    constant: BigRational,
    terms: BTreeMap<usize, BigRational>,
    /// Whether play may leave the component.
    has_exit: bool,
}

impl Linear {
    fn at(&self, values: &[BigRational], meter: &mut Meter) -> Result<BigRational, Inexact> {
        self.terms.iter().try_fold(self.constant.clone(), |sum, (&node, factor)| {
            let sum = sum + factor * &values[node];
            meter.spend(&sum, true).map(|()| sum)
        })
    }
}

/// A component whose nodes are numbered `sides * node + side`. In a game, every value is that for side 0.
struct Arena<'m, 'l> {
    sides: usize,
    is_game: bool,
    /// The value of each move of each node.
    moves: Vec<Vec<Linear>>,
    strategy: Vec<usize>,
    /// The value of endless play.
    endless: BigRational,
    meter: &'m mut Meter<'l>,
}

/// Solves a component for one or two `sides`, and gives the value of each node for each, or `None` where it is hopeless.
///
/// `outside` gives the value of an earlier position for a side. If that is a lower bound for side 0 and an upper bound for
/// side 1, then so are the results.
pub fn solve(
    component: &Cyclic,
    aim: Aim,
    sides: usize,
    outside: impl Fn(u32, usize) -> BigRational,
    meter: &mut Meter,
) -> Result<Vec<Option<BigRational>>, Inexact> {
    let whole = BigRational::from(BigInt::from(aim.whole()));
    let for_side_0 =
        |value: BigRational, side: usize| if aim.is_game() && side == 1 { &whole - value } else { value };
    let (ways_out, mut moves, mut strategy) = (component.ways_out(meter.limits)?, Vec::new(), Vec::new());
    for (node, side) in (0..component.len()).cartesian_product(0..sides) {
        let mut own = Vec::new();
        for &(_, outcomes) in &component.moves[component.moves_of(node)] {
            let total: u64 = outcomes.iter().map(|edge| u64::from(edge.label().weight())).sum();
            let mut value = Linear { has_exit: outcomes.is_empty(), ..Linear::default() };
            for edge in outcomes {
                let (label, probability) =
                    (edge.label(), BigRational::new(edge.label().weight().into(), total.into()));
                let next_side = side ^ usize::from(!label.again());
                value.constant += &probability * BigInt::from(aim.gain(label));
                match component.node_of(edge.target) {
                    OUTSIDE => {
                        value.constant +=
                            probability * for_side_0(outside(edge.target, next_side), next_side);
                        value.has_exit = true;
                    }
                    next => *value.terms.entry(sides * next as usize + next_side).or_default() += probability,
                }
                meter.spend(&value.constant, true)?;
            }
            own.push(value);
        }
        moves.push(own);
        strategy.push(ways_out[node].map_or(0, |number| number - component.moves_of(node).start));
    }
    let mut arena =
        Arena { sides, is_game: aim.is_game(), moves, strategy, endless: &whole / BigInt::from(2), meter };
    let values = loop {
        // Side 0 improves only against a best reply.
        let values = arena.evaluate()?;
        let has_replied = sides == 2 && arena.improve(1, &values)?;
        if !has_replied && !arena.improve(0, &values)? {
            break values;
        }
    };
    let results = values.into_iter().zip(&arena.moves).enumerate();
    Ok(results
        .map(|(node, (value, moves))| (!moves.is_empty()).then(|| for_side_0(value, node % sides)))
        .collect())
}

impl Arena<'_, '_> {
    /// The value of each node under the current strategies.
    fn evaluate(&mut self) -> Result<Vec<BigRational>, Inexact> {
        let chosen = self
            .moves
            .iter()
            .zip(&self.strategy)
            .map(|(moves, &choice)| moves.get(choice).cloned().unwrap_or_default());
        let mut rows = chosen.collect_vec();
        let mut readers = vec![BTreeSet::new(); rows.len()];
        rows.iter()
            .enumerate()
            .for_each(|(reader, row)| row.terms.keys().for_each(|&node| _ = readers[node].insert(reader)));
        for node in 0..rows.len() {
            let mut row = std::mem::take(&mut rows[node]);
            let leaving = BigRational::one() - row.terms.remove(&node).unwrap_or_default();
            if !leaving.is_zero() {
                row.terms.values_mut().chain([&mut row.constant]).for_each(|factor| *factor /= &leaving);
            } else if row.constant.is_zero() {
                row.constant = self.endless.clone();
            } else {
                // The first strategy leaves the component, so an improvement can only close a cycle that gains.
                return Err(unbounded().into());
            }
            for reader in std::mem::take(&mut readers[node]).into_iter().filter(|&reader| reader > node) {
                let factor = rows[reader].terms.remove(&node).unwrap_or_default();
                rows[reader].constant += &factor * &row.constant;
                self.meter.spend(&rows[reader].constant, true)?;
                for (&other, term) in &row.terms {
                    let sum = rows[reader].terms.entry(other).or_default();
                    *sum += &factor * term;
                    self.meter.spend(sum, true)?;
                    readers[other].insert(reader);
                }
            }
            rows[node] = row;
        }
        let mut values = vec![BigRational::zero(); rows.len()];
        for (node, row) in rows.iter().enumerate().rev() {
            values[node] = row.at(&values, self.meter)?;
        }
        Ok(values)
    }

    /// Orders two values as a side prefers them.
    fn preference(&self, side: usize, a: &BigRational, b: &BigRational) -> Ordering {
        if self.is_game && side == 1 { compare(b, a) } else { compare(a, b) }
    }

    /// Gives a side a better strategy, and says whether there was one.
    fn improve(&mut self, side: usize, values: &[BigRational]) -> Result<bool, Inexact> {
        let mut has_improved = false;
        for node in (side..values.len()).step_by(self.sides) {
            let mut best = values[node].clone();
            for choice in (0..self.moves[node].len()).filter(|_| self.moves[node].len() > 1) {
                let value = self.moves[node][choice].at(values, self.meter)?;
                if self.preference(side, &value, &best).is_gt() {
                    (best, self.strategy[node], has_improved) = (value, choice, true);
                }
            }
        }
        Ok(has_improved || self.is_game && self.seek_endless_play(side, values)?)
    }

    /// Looks for nodes where a side would gain by endless play, and can keep play among them for ever. No single move shows
    /// that gain, as each keeps the value. Says whether there are any, and gives the side those moves.
    fn seek_endless_play(&mut self, side: usize, values: &[BigRational]) -> Result<bool, Inexact> {
        let mut is_in =
            values.iter().map(|value| self.preference(side, &self.endless, value).is_gt()).collect_vec();
        let mut keeping = vec![Vec::new(); values.len()];
        for node in (0..values.len()).filter(|&node| is_in[node]) {
            for choice in 0..self.moves[node].len() {
                // While side 1 looks for its best reply, side 0 keeps to its strategy.
                let is_open = side == 0 || node % 2 == 1 || choice == self.strategy[node];
                if is_open && self.moves[node][choice].at(values, self.meter)? == values[node] {
                    keeping[node].push(choice);
                }
            }
        }
        let stays = |node: usize, choice: usize, is_in: &[bool]| {
            let Linear { terms, has_exit, .. } = &self.moves[node][choice];
            !has_exit && terms.keys().all(|&next| is_in[next])
        };
        let mut has_shrunk = true;
        while std::mem::take(&mut has_shrunk) {
            for node in 0..values.len() {
                let mut moves = keeping[node].iter().map(|&choice| stays(node, choice, &is_in));
                if is_in[node]
                    && !if node % 2 == side { moves.contains(&true) } else { !moves.contains(&false) }
                {
                    (is_in[node], has_shrunk) = (false, true);
                }
            }
            self.meter.limits.poll()?;
        }
        for node in (side..values.len()).step_by(2).filter(|&node| is_in[node]) {
            self.strategy[node] =
                keeping[node].iter().copied().find(|&choice| stays(node, choice, &is_in)).unwrap_or(0);
        }
        Ok(is_in.contains(&true))
    }
}
