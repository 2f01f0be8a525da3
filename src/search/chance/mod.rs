//! Values Markov decision processes and stochastic games (Shapley, 1953; Condon, 1992), on the graph of all positions.
//!
//! The strongly connected components are settled one by one, the last first. Every value is first bounded in floating
//! point. Exact fractions are worked out on demand, or where the bounds are not close enough.

mod components;
mod cyclic;
mod elimination;
mod exact;
mod interval;
mod krylov;
mod partial;
mod policy;
mod worst_case;

use std::collections::VecDeque;

use itertools::Itertools;
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::ToPrimitive;
use rustc_hash::FxHashSet;

use super::Work;
use super::positions::{Edge, PositionGraph};
use crate::base::diagnostic::Diagnostic;
use crate::base::label::Label;
use crate::base::limits::{Halt, Limits, Run};
use crate::base::tuning::{
    EXACT_WORK, EXACT_WORK_WITHOUT_CYCLES, FEW_POSITIONS, FIRST_SWEEPS, MAX_EXACT_POSITIONS,
    MAX_SWEPT_OUTCOMES, SWEPT_OUTCOMES_PER_NODE_PAIR,
};
use components::Components;
use cyclic::Cyclic;
use exact::{Inexact, Meter};
use interval::{Equations, Interval};
pub use partial::with_partial_bounds;
pub use worst_case::WorstCase;

/// What the mover maximises. An expected cost is held as its negative.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Aim {
    ChanceOfWinning,
    ExpectedMargin,
    MaxProbability,
    MinExpected,
    MaxExpected,
}

impl Aim {
    fn is_game(self) -> bool {
        matches!(self, Self::ChanceOfWinning | Self::ExpectedMargin)
    }

    /// What the two players' values add up to. Endless play is worth half of that.
    #[inline]
    fn whole(self) -> i64 {
        (self == Self::ChanceOfWinning).into()
    }

    #[inline]
    fn gain(self, label: Label) -> i64 {
        match self {
            Self::ChanceOfWinning | Self::MaxProbability => 0,
            Self::MinExpected => -label.amount(),
            Self::ExpectedMargin | Self::MaxExpected => label.amount(),
        }
    }

    /// Twice the value of a position with no moves, or `None` if that is hopeless. Except in a game for points, `ending`
    /// is 1 for a win or a goal, 0 for a draw, and otherwise -1.
    fn doubled_ending(self, ending: i64) -> Option<i128> {
        match self {
            Self::ChanceOfWinning | Self::MaxProbability => Some(i128::from(ending) + 1),
            Self::ExpectedMargin => Some(2 * i128::from(ending)),
            Self::MinExpected => (ending == 1).then_some(0),
            Self::MaxExpected => Some(0),
        }
    }

    fn of_ending(self, ending: i64) -> Interval {
        self.doubled_ending(ending).map_or(Interval::HOPELESS, |twice| Interval::point(twice as f64 / 2.0))
    }
}

/// The error for an expected total that has no bound.
pub fn unbounded() -> Halt {
    Diagnostic::new("the expected total has no bound, as play can go on for ever")
        .help("limit the number of moves in the state, or make every way of playing end")
        .into()
}

/// A value that is right to nine significant figures.
#[derive(Clone, Debug, PartialEq)]
pub struct Expectation {
    pub approximate: f64,
    pub exact: Option<BigRational>,
}

/// The values of all the positions of a graph.
pub struct Expectations<'l> {
    pub graph: PositionGraph,
    aim: Aim,
    limits: &'l Limits,
    components: Components,
    bounds: Vec<Interval>,
    /// The exact values of the components that have been settled so far, with `None` for a hopeless position.
    exact: Vec<Option<BigRational>>,
    exact_components: usize,
    /// The work that may still go on exact values that are not needed.
    exact_work: Work,
    is_exact: bool,
}

/// Standard forms along a cycle, of which the last is the first again.
pub struct Cycle(pub Vec<Vec<u64>>);

impl<'l> Expectations<'l> {
    /// Bounds every value. A game for points may have no cycle, and gives one if it has any.
    pub fn new(graph: PositionGraph, aim: Aim, limits: &'l Limits) -> Run<Result<Self, Cycle>> {
        let bounded =
            bound_all(&graph, aim, limits).map_err(|halt| with_partial_bounds(halt, &graph, Some(aim)))?;
        let Bounded { components, bounds, has_cycles } = match bounded {
            Ok(bounded) => bounded,
            Err(cycle) => return Ok(Err(cycle)),
        };
        let exact_work = match graph.len() {
            ..=FEW_POSITIONS if !has_cycles => EXACT_WORK_WITHOUT_CYCLES,
            ..=MAX_EXACT_POSITIONS => EXACT_WORK,
            _ => 0,
        };
        Ok(Ok(Self {
            graph,
            aim,
            limits,
            components,
            bounds,
            exact: Vec::new(),
            exact_components: 0,
            exact_work,
            is_exact: false,
        }))
    }

    /// The value of a position, or `None` if it is hopeless. With `wants_exact`, a fraction too, unless that costs too much.
    pub fn of_position(&mut self, position: u32, wants_exact: bool) -> Run<Option<Expectation>> {
        let bounds = self.bounds[position as usize];
        let exact = self
            .find_exact(wants_exact, !bounds.is_precise())?
            .then(|| self.exact[position as usize].clone());
        Ok(expectation(bounds, exact.flatten()))
    }

    /// The value of a move for its mover, in the same way.
    pub fn of_move(&mut self, outcomes: &[Edge], wants_exact: bool) -> Run<Option<Expectation>> {
        let bounds = interval::of_move(self.aim, outcomes, &self.bounds);
        let exact = if self.find_exact(wants_exact, !bounds.is_precise())? {
            self.exact_move(outcomes)?
        } else {
            None
        };
        Ok(expectation(bounds, exact))
    }

    fn exact_move(&self, outcomes: &[Edge]) -> Run<Option<BigRational>> {
        let mut meter = Meter { left: Work::MAX, limits: self.limits };
        unlimited(exact::of_move(
            self.aim,
            outcomes,
            |position| self.exact[position as usize].as_ref(),
            &mut meter,
        ))
    }

    /// Whether a move keeps a position's value, as far as is known.
    fn keeps_value(&self, position: u32, outcomes: &[Edge]) -> Run<bool> {
        if interval::of_move(self.aim, outcomes, &self.bounds).high < self.bounds[position as usize].low {
            return Ok(false);
        }
        let own = self.exact.get(position as usize).and_then(Option::as_ref).filter(|_| self.is_exact);
        let Some(own) = own else { return Ok(true) };
        Ok(self.exact_move(outcomes)?.is_some_and(|value| exact::compare(&value, own).is_eq()))
    }

    /// Whether a move of a position is as good as any.
    pub fn is_best(&mut self, position: u32, outcomes: &[Edge]) -> Run<bool> {
        self.find_exact(true, !self.bounds[position as usize].is_precise())?;
        self.keeps_value(position, outcomes)
    }

    /// The first best one of a position's moves. A move that only goes round a cycle may keep the value too, and is passed
    /// over if another best move can bring play to its end.
    pub fn best_move(&mut self, position: u32, moves: &[Vec<Edge>]) -> Run<Option<usize>> {
        if self.bounds[position as usize] == Interval::HOPELESS {
            return Ok(None);
        }
        let best_ones = |values: &Self| -> Run<Vec<usize>> {
            (0..moves.len())
                .filter_map(|at| {
                    values.keeps_value(position, &moves[at]).map(|keeps| keeps.then_some(at)).transpose()
                })
                .collect()
        };
        if best_ones(self)?.len() > 1 {
            self.find_exact(true, !self.bounds[position as usize].is_precise())?;
        }
        let best = best_ones(self)?;
        if best.len() > 1 && self.first_to_end(position, moves, &best[..1], false)?.is_none() {
            return Ok(self.first_to_end(position, moves, &best, true)?.or(Some(best[0])));
        }
        Ok(best.first().copied())
    }

    /// One of the `firsts` among a position's moves, after which best play may end. That play makes only the first best
    /// move of each position, unless `tries_all`. Then the search is breadth first, and gives the move nearest to an end.
    fn first_to_end(
        &self,
        from: u32,
        moves: &[Vec<Edge>],
        firsts: &[usize],
        tries_all: bool,
    ) -> Run<Option<usize>> {
        let mut queue: VecDeque<_> = firsts
            .iter()
            .flat_map(|&first| moves[first].iter().map(move |edge| (edge.target, first)))
            .collect();
        let mut seen = FxHashSet::from_iter([from]);
        while let Some((position, first)) = if tries_all { queue.pop_front() } else { queue.pop_back() } {
            if self.graph.ending(position).is_some() {
                return Ok(Some(first));
            }
            if !seen.insert(position) {
                continue;
            }
            for outcomes in self.graph.moves(position) {
                if self.keeps_value(position, outcomes)? {
                    queue.extend(outcomes.iter().map(|edge| (edge.target, first)));
                    if !tries_all {
                        break;
                    }
                }
            }
            self.limits.poll()?;
        }
        Ok(None)
    }

    /// Works out all the exact values, if they are needed or are wanted and cheap. Says whether they are to be used.
    fn find_exact(&mut self, is_wanted: bool, is_needed: bool) -> Run<bool> {
        if !self.is_exact && (is_needed || is_wanted && self.exact_work > 0) {
            let work = std::mem::take(&mut self.exact_work);
            self.is_exact = match self.settle_exactly(&mut Meter {
                left: if is_needed { Work::MAX } else { work },
                limits: self.limits,
            }) {
                Err(Inexact::Halt(halt)) => {
                    return Err(partial::with_bounds(halt, &self.graph, self.aim, self.bounds[0]));
                }
                result => result.is_ok(),
            };
        }
        Ok(self.is_exact && (is_wanted || is_needed))
    }

    fn settle_exactly(&mut self, meter: &mut Meter) -> Result<(), Inexact> {
        let Self { graph, aim, limits, exact, bounds, .. } = self;
        limits.claim(graph.len() * size_of::<BigRational>())?;
        exact.resize(graph.len(), None);
        let (mut component, mut footprint, mut bytes) =
            (Cyclic::for_graph(graph, limits)?, limits.footprint(), 0);
        for members in self.components.iter().skip(self.exact_components) {
            if let Some(position) = without_cycle(graph, members) {
                let ending = graph.ending(position).and_then(|ending| aim.doubled_ending(ending));
                let mut best = ending.map(|twice| BigRational::new(twice.into(), BigInt::from(2)));
                // The bounds show most moves to be worse than the best.
                let may_be_best = |outcomes: &&[Edge]| {
                    interval::of_move(*aim, outcomes, bounds).high >= bounds[position as usize].low
                };
                for outcomes in graph.moves(position).filter(may_be_best) {
                    let value =
                        exact::of_move(*aim, outcomes, |after| exact[after as usize].as_ref(), meter)?;
                    best = best.into_iter().chain(value).max_by(exact::compare);
                }
                exact[position as usize] = best;
            } else {
                component.enter(
                    graph,
                    members,
                    *aim,
                    |position| exact[position as usize].is_none(),
                    limits,
                )?;
                let sides = if aim.is_game() { 2 } else { 1 };
                let outside = |position: u32, _| {
                    exact[position as usize].as_ref().map(BigRational::reduced).unwrap_or_default()
                };
                let values = exact::solve(&component, *aim, sides, outside, meter)?;
                members.iter().for_each(|&position| {
                    exact[position as usize] = values[sides * component.node_of(position) as usize].clone()
                });
            }
            bytes += members
                .iter()
                .flat_map(|&position| &exact[position as usize])
                .map(|value| value.denom().bits() as usize / 4)
                .sum::<usize>();
            footprint.set(bytes);
            self.exact_components += 1;
        }
        Ok(())
    }
}

/// Bounds on the value of each position.
struct Bounded {
    components: Components,
    bounds: Vec<Interval>,
    has_cycles: bool,
}

fn bound_all(graph: &PositionGraph, aim: Aim, limits: &Limits) -> Run<Result<Bounded, Cycle>> {
    let components =
        Components::of(graph.len(), |position| graph.edges(position).iter().map(|edge| edge.target), limits)?;
    let mut bounds = limits.filled(Interval::point(0.0), graph.len())?;
    let (mut component, mut equations, mut has_cycles) =
        (Cyclic::for_graph(graph, limits)?, Equations::default(), false);
    for (members, count) in components.iter().zip(0_u32..) {
        if let Some(position) = without_cycle(graph, members) {
            let of_moves = || {
                graph
                    .moves(position)
                    .map(|outcomes| interval::of_move(aim, outcomes, &bounds))
                    .fold(Interval::HOPELESS, Interval::max)
            };
            bounds[position as usize] =
                graph.ending(position).map_or_else(of_moves, |ending| aim.of_ending(ending));
        } else if aim == Aim::ExpectedMargin {
            return Ok(Err(cycle_in(graph, members)));
        } else {
            has_cycles = true;
            component.enter(
                graph,
                members,
                aim,
                |position| bounds[position as usize] == Interval::HOPELESS,
                limits,
            )?;
            bound_component(&component, aim, &bounds, &mut equations, limits)?;
            members.iter().for_each(|&position| {
                bounds[position as usize] = equations.values[component.node_of(position) as usize]
            });
        }
        if count % 1024 == 0 {
            limits.poll()?;
        }
    }
    Ok(Ok(Bounded { components, bounds, has_cycles }))
}

fn expectation(bounds: Interval, exact: Option<BigRational>) -> Option<Expectation> {
    let exact = exact.map(|value| value.reduced());
    let bounded = if bounds.low <= 0.0 && bounds.high >= 0.0 { 0.0 } else { bounds.middle() };
    let approximate = exact.as_ref().and_then(ToPrimitive::to_f64).unwrap_or(bounded);
    (bounds != Interval::HOPELESS).then_some(Expectation { approximate, exact })
}

fn unlimited<T>(result: Result<T, Inexact>) -> Run<T> {
    result.map_err(|inexact| match inexact {
        Inexact::Halt(halt) => halt,
        Inexact::TooCostly => unreachable!("its work has no limit"),
    })
}

/// The one position of a component, if it has no cycle.
fn without_cycle(graph: &PositionGraph, members: &[u32]) -> Option<u32> {
    let &[position] = members else { return None };
    graph.edges(position).iter().all(|edge| edge.target != position).then_some(position)
}

/// Puts bounds for a component's values in `equations`. Sweeps and policy iteration take turns, with growing budgets.
fn bound_component(
    component: &Cyclic,
    aim: Aim,
    bounds: &[Interval],
    equations: &mut Equations,
    limits: &Limits,
) -> Run<()> {
    // A small component is soon solved exactly, so the others are given up sooner there.
    let most_work =
        (component.len() as Work).pow(2).saturating_mul(SWEPT_OUTCOMES_PER_NODE_PAIR).min(MAX_SWEPT_OUTCOMES);
    let mut sweeps = FIRST_SWEEPS;
    while !equations.solve(component, aim, bounds, sweeps, limits)? {
        let work =
            sweeps * component.moves.iter().map(|(_, outcomes)| outcomes.len() as Work + 1).sum::<Work>();
        if let Some(values) = policy::bound(component, aim, bounds, work, limits)? {
            equations.values = values;
            break;
        } else if work > most_work {
            equations.values = bound_exactly(component, aim, bounds, limits)?;
            break;
        }
        sweeps *= 4;
    }
    Ok(())
}

/// Bounds a component's values where floating point cannot: it is solved in fractions, for each end of the earlier bounds.
fn bound_exactly(component: &Cyclic, aim: Aim, bounds: &[Interval], limits: &Limits) -> Run<Vec<Interval>> {
    let outside = |position: u32, side: usize| {
        let Interval { low, high } = bounds[position as usize];
        BigRational::from_float([low, high][side]).unwrap_or_default()
    };
    let values = unlimited(exact::solve(component, aim, 2, outside, &mut Meter { left: Work::MAX, limits }))?;
    let rounded = |value: &Option<BigRational>, outward: fn(f64) -> f64| {
        let near = value.as_ref()?.to_f64()?;
        Some(if BigRational::from_float(near) == *value { near } else { outward(near) })
    };
    let ends = values
        .iter()
        .tuples()
        .map(|(low, high)| rounded(low, f64::next_down).zip(rounded(high, f64::next_up)));
    Ok(ends.map(|ends| ends.map_or(Interval::HOPELESS, |(low, high)| Interval { low, high })).collect())
}

fn cycle_in(graph: &PositionGraph, members: &[u32]) -> Cycle {
    let (inside, mut line) = (members.iter().collect::<FxHashSet<_>>(), indexmap::IndexSet::new());
    let mut position = members[members.len() - 1];
    while line.insert(position) {
        position = graph
            .edges(position)
            .iter()
            .map(|edge| edge.target)
            .find(|target| inside.contains(target))
            .unwrap_or(position);
    }
    let cycle = line.into_iter().skip_while(|&earlier| earlier != position).chain([position]);
    Cycle(cycle.map(|position| graph.form(position).to_vec()).collect())
}
