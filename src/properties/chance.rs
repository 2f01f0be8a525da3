//! Every value with chance agrees with the best of all strategies, each of which is valued in exact fractions.

use fastrand::Rng;
use itertools::Itertools;
use num_rational::BigRational;
use num_traits::{One, ToPrimitive, Zero};

use super::arena::{Arena, Outcome};
use super::harness::{Check, Coverage, ensure, for_all, on_each_engine, same, told};
use crate::base::limits::{Halt, ValueBounds};
use crate::engine::Space;
use crate::lang::eval::Case;
use crate::lang::typing::rules::Contest;
use crate::solve::{Solver, Value};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Truth {
    Finite(BigRational),
    /// An expected cost where the goal is not certain, or an expected total with no bound.
    Infinite,
}

fn fraction(numerator: i64, denominator: i64) -> BigRational {
    BigRational::new(numerator.into(), denominator.into())
}

/// The value for the first player, if each side makes the move that `strategy` gives for each position.
fn value_under(arena: &Arena, strategy: [&[usize]; 2]) -> Truth {
    let (len, contest) = (arena.len(), arena.contest);
    // A node is a position, plus `len` if the second player is to move.
    let outcomes = |node: usize| {
        arena.moves[node % len].get(strategy[node / len][node % len]).map_or(&[][..], Vec::as_slice)
    };
    let next =
        |node: usize, outcome: &Outcome| outcome.target + len * ((node / len) ^ usize::from(!outcome.again));
    let reach = |from: usize| {
        Arena::reach([from], |node| outcomes(node).iter().map(move |outcome| next(node, outcome)))
    };
    let (nodes, counts_amounts) =
        (reach(0), !matches!(contest, Contest::ChanceOfWinning | Contest::MaxProbability));
    let mut rows = Vec::new();
    for (place, &node) in nodes.iter().enumerate() {
        let (mut row, sign, ending) = (
            vec![BigRational::zero(); nodes.len() + 1],
            1 - 2 * (node / len) as i64,
            arena.endings[node % len],
        );
        let is_endless = reach(node).iter().all(|&later| !outcomes(later).is_empty());
        let gains = reach(node).iter().flat_map(|&later| outcomes(later)).any(|outcome| outcome.amount > 0);
        let is_recurrent = is_endless && reach(node).iter().all(|&later| reach(later).contains(&node));
        row[place] = BigRational::one();
        row[nodes.len()] = match contest {
            Contest::MinExpected if is_endless || outcomes(node).is_empty() && ending != 1 => {
                return Truth::Infinite;
            }
            Contest::MaxExpected if is_recurrent && gains => return Truth::Infinite,
            Contest::ChanceOfWinning if is_recurrent => fraction(1, 2),
            _ if !outcomes(node).is_empty() => BigRational::zero(),
            Contest::ChanceOfWinning | Contest::MaxProbability => fraction(sign * ending + 1, 2),
            Contest::ExpectedMargin => fraction(sign * ending, 1),
            _ => BigRational::zero(),
        };
        let total = outcomes(node).iter().map(|outcome| outcome.weight).sum();
        for outcome in outcomes(node).iter().filter(|_| !is_recurrent) {
            row[nodes.iter().position(|&other| other == next(node, outcome)).unwrap()] -=
                fraction(outcome.weight, total);
            row[nodes.len()] +=
                fraction(outcome.weight * sign * outcome.amount * i64::from(counts_amounts), total);
        }
        rows.push(row);
    }
    // Gauss-Jordan elimination. The matrix of a chain that is sure to stop needs no pivoting.
    for pivot in 0..rows.len() {
        let unit = rows[pivot].iter().map(|entry| entry / &rows[pivot][pivot]).collect_vec();
        for row in rows.iter_mut().filter(|row| !row[pivot].is_zero()) {
            *row = row.iter().zip(&unit).map(|(entry, part)| entry - &row[pivot] * part).collect();
        }
        rows[pivot] = unit;
    }
    Truth::Finite(rows[0][nodes.len()].clone())
}

fn worst_case(arena: &Arena) -> Truth {
    let mut costs = vec![None::<i64>; arena.len()];
    for _ in 0..=arena.len() {
        let of_move = |outcomes: &Vec<Outcome>| {
            outcomes
                .iter()
                .try_fold(0, |worst, outcome| Some((costs[outcome.target]? + outcome.amount).max(worst)))
        };
        let of_position = |(moves, &ending): (&Vec<Vec<Outcome>>, &i64)| {
            if moves.is_empty() { (ending == 1).then_some(0) } else { moves.iter().filter_map(of_move).min() }
        };
        costs = arena.moves.iter().zip(&arena.endings).map(of_position).collect();
    }
    costs[0].map_or(Truth::Infinite, |cost| Truth::Finite(fraction(cost, 1)))
}

/// The best value among the first player's strategies, or among those that begin with the move `first`.
fn truth(arena: &Arena, first: Option<usize>) -> Truth {
    let all = arena.moves.iter().map(|moves| 0..moves.len().max(1)).multi_cartesian_product().collect_vec();
    let replies = &all[..if arena.contest.is_game() { all.len() } else { 1 }];
    let own = all.iter().filter(|own| first.is_none_or(|first| own[0] == first));
    let values = own.filter_map(|own| replies.iter().map(|reply| value_under(arena, [own, reply])).min());
    if arena.contest == Contest::MinExpected { values.min() } else { values.max() }.unwrap()
}

/// Stops the search at a random count of states, and holds the bounds that it gives to the true value.
fn check_stopped(case: &Case, expected: &Truth, rng: &mut Rng, bounded: &Coverage) -> Check {
    let max_states = rng.u64(1..6);
    on_each_engine(rng, Some(max_states), |settings, _| {
        let space = told(case, Space::new(case, settings))?;
        let Err(Halt::Stopped(stop)) = Solver::new(&space).with_valuer(|_| Ok(())) else { return Ok(()) };
        let Some(ValueBounds::Number { low, high }) = stop.value else {
            return Err("a stop has no bounds".into());
        };
        let [low, high] = [low, high].map(|bound| bound.and_then(BigRational::from_float).map(Truth::Finite));
        let is_telling =
            |bound: &Truth| ![0, 1].map(|whole| Truth::Finite(fraction(whole, 1))).contains(bound);
        bounded.add_if(low.iter().chain(&high).any(is_telling));
        let holds = low.as_ref().is_none_or(|low| low <= expected)
            && high.as_ref().is_none_or(|high| expected <= high);
        ensure(holds, || format!("{expected:?} is not from {low:?} to {high:?}"))
    })
}

fn check(arena: &Arena, case: &Case, rng: &mut Rng, [cyclic, infinite, bounded]: &[Coverage; 3]) -> Check {
    let is_refused = arena.contest == Contest::ExpectedMargin && arena.has_cycle();
    let expected = if arena.contest == Contest::MinWorst { worst_case(arena) } else { truth(arena, None) };
    cyclic.add_if(arena.has_cycle() && expected != Truth::Infinite);
    infinite.add_if(expected == Truth::Infinite);
    if !is_refused {
        check_stopped(case, &expected, &mut rng.fork(), bounded)?;
    }
    on_each_engine(rng, None, |settings, _| {
        let space = told(case, Space::new(case, settings))?;
        let found = Solver::new(&space).with_valuer(|valuer| {
            valuer.wants_exact = false;
            let bounded = valuer.of_position(space.start(0))?;
            valuer.wants_exact = true;
            Ok((
                bounded,
                valuer.of_position(space.start(0))?,
                valuer.best_move(space.start(0), &space.choices(space.start(0))?)?,
            ))
        });
        match (told(case, found), &expected) {
            (Err(error), _) if is_refused => ensure(error.contains("the cycle is m"), || error),
            (Err(error), Truth::Infinite) if arena.contest == Contest::MaxExpected => {
                ensure(error.contains("no bound"), || error)
            }
            (Ok((Value::Impossible, Value::Impossible, None)), Truth::Infinite)
                if arena.contest != Contest::MaxExpected =>
            {
                Ok(())
            }
            (
                Ok((Value::Number { approximate, .. }, Value::Number { exact, .. }, best)),
                Truth::Finite(value),
            ) if !is_refused => {
                same("the fraction", exact.as_ref(), Some(value))?;
                let near = value.to_f64().unwrap();
                ensure((approximate - near).abs() <= 2e-10 * near.abs(), || {
                    format!("{approximate} is far from {value}")
                })?;
                ensure(arena.contest == Contest::MinWorst || truth(arena, best) == expected, || {
                    format!("move {best:?} is not best")
                })
            }
            (found, _) => Err(format!("found {found:?}\nexpected {expected:?}")),
        }
    })
}

/// Tests one kind of value, and requires so many cases that have a cycle and a value, so many that have no finite value, and
/// so many stops with a bound other than 0 or 1.
fn require(seeds: u64, generate: fn(&mut Rng) -> Arena, least: [u64; 3]) {
    let reached = Default::default();
    for_all(seeds, generate, |arena, case, rng| check(arena, case, rng, &reached));
    reached[0].require("cases with a cycle", least[0]);
    reached[1].require("cases with no finite value", least[1]);
    reached[2].require("stops with a telling bound", least[2]);
}

#[test]
fn chances_of_winning() {
    require(120, |rng| Arena::random(Contest::ChanceOfWinning, 5, rng), [40, 0, 8]);
}

#[test]
fn expected_margins() {
    require(50, |rng| Arena::random(Contest::ExpectedMargin, 5, rng), [1, 0, 1]);
}

#[test]
fn probabilities() {
    require(80, |rng| Arena::random(Contest::MaxProbability, 7, rng), [25, 0, 3]);
}

#[test]
fn least_expected_costs() {
    require(100, |rng| Arena::random(Contest::MinExpected, 7, rng), [12, 12, 25]);
}

#[test]
fn greatest_expected_totals() {
    require(100, |rng| Arena::random(Contest::MaxExpected, 7, rng), [15, 3, 1]);
}

#[test]
fn worst_cases() {
    require(80, |rng| Arena::random(Contest::MinWorst, 9, rng), [5, 12, 10]);
}
