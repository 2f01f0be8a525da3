//! Bounds on the value of the start, from the positions nearest to it, for a search that a limit has stopped.
//!
//! Every position begins with the widest bounds that its kind of value can have, and those not yet expanded keep them. The
//! true values satisfy the Bellman equations, so each sweep of those equations keeps the bounds true, however early the
//! sweeps end. This is interval iteration (Haddad and Monmege, 2014) on a part of the graph.

use super::Aim;
use super::interval::{Interval, total_weight, worth};
use crate::base::limits::{Halt, Progress, ValueBounds};
use crate::base::tuning::{PARTIAL_OUTCOMES, PARTIAL_SWEPT_OUTCOMES};
use crate::search::positions::{Edge, PositionGraph};

/// Reported bounds are rounded outward to whole multiples of one part in this.
const RESOLUTION: f64 = 1e6;

/// Records in a stop what the graph so far proves of the start's value. With no `aim`, the value is the worst-case cost.
pub fn with_partial_bounds(halt: Halt, graph: &PositionGraph, aim: Option<Aim>) -> Halt {
    if matches!(halt, Halt::Error(_)) {
        return halt;
    }
    let bellman = Bellman { aim: aim.unwrap_or(Aim::MinExpected), is_worst_case: aim.is_none() };
    match bellman.bound_start(graph) {
        Some(bounds) => with_bounds(halt, graph, bellman.aim, bounds),
        None => halt,
    }
}

/// Records in a stop how many positions there are so far, and these bounds on the start's value.
pub(super) fn with_bounds(halt: Halt, graph: &PositionGraph, aim: Aim, bounds: Interval) -> Halt {
    halt.after(Progress { depth: 0, states: graph.len() as u64 }).knowing(reported(aim, bounds))
}

/// Bounds on a value as the user sees it, where a cost is not held as its negative. A bound that holds of every value of
/// its kind is left out.
fn reported(aim: Aim, bounds: Interval) -> ValueBounds {
    let round_down = |bound: f64| {
        let parts = (bound * RESOLUTION).floor();
        let rounded =
            [parts, parts - 1.0].map(|parts| parts / RESOLUTION).into_iter().find(|&near| near <= bound);
        rounded.unwrap_or(bound)
    };
    let widest = widest(aim);
    let low = Some(round_down(bounds.low)).filter(|&low| low > widest.low && low.is_finite());
    let high = Some(0.0 - round_down(-bounds.high)).filter(|&high| high < widest.high && high.is_finite());
    match aim {
        Aim::MinExpected => {
            ValueBounds::Number { low: high.map(|high| 0.0 - high), high: low.map(|low| 0.0 - low) }
        }
        _ => ValueBounds::Number { low, high },
    }
}

/// The bounds that hold of every value of this kind.
fn widest(aim: Aim) -> Interval {
    match aim {
        Aim::ChanceOfWinning | Aim::MaxProbability => Interval { low: 0.0, high: 1.0 },
        Aim::MinExpected => Interval { low: f64::NEG_INFINITY, high: 0.0 },
        Aim::ExpectedMargin | Aim::MaxExpected => Interval { low: f64::NEG_INFINITY, high: f64::INFINITY },
    }
}

/// The Bellman equation: how the value of a position follows from those after it.
#[derive(Clone, Copy)]
struct Bellman {
    aim: Aim,
    /// Whether a move is worth its worst outcome, and not the mean of them.
    is_worst_case: bool,
}

impl Bellman {
    /// Bounds the value of the start. `None` if a move has a negative cost where the least cost is sought,
    /// which the rules do not allow.
    fn bound_start(self, graph: &PositionGraph) -> Option<Interval> {
        let is_near = |&position: &u32| graph.edge_numbers(position).end <= PARTIAL_OUTCOMES;
        let near = (0..graph.expanded().min(PARTIAL_OUTCOMES) as u32).take_while(is_near).count() as u32;
        let outcomes = || (0..near).flat_map(|position| graph.edges(position));
        if self.aim == Aim::MinExpected && outcomes().any(|edge| edge.label().amount() < 0) {
            return None;
        }
        let mut bounds = vec![widest(self.aim); near as usize];
        for _ in 0..PARTIAL_SWEPT_OUTCOMES / (outcomes().count() + near as usize + 1) {
            let mut has_narrowed = false;
            // Positions are numbered breadth first, so going backward carries most values to the start in one sweep.
            for position in (0..near).rev() {
                let (old, new) = (bounds[position as usize], self.of_position(graph, position, &bounds));
                bounds[position as usize] =
                    Interval { low: old.low.max(new.low), high: old.high.min(new.high) };
                has_narrowed |= bounds[position as usize] != old;
            }
            if !has_narrowed {
                break;
            }
        }
        Some(bounds.first().copied().unwrap_or(widest(self.aim)))
    }

    fn of_position(self, graph: &PositionGraph, position: u32, bounds: &[Interval]) -> Interval {
        match graph.ending(position) {
            Some(ending) => self.aim.of_ending(ending),
            None => graph
                .moves(position)
                .map(|outcomes| self.of_move(outcomes, bounds))
                .fold(Interval::HOPELESS, Interval::max),
        }
    }

    /// Bounds the value of a move. Either end of the result may be infinite, so each is rounded by itself.
    fn of_move(self, outcomes: &[Edge], bounds: &[Interval]) -> Interval {
        let after = |edge: &Edge| {
            worth(self.aim, *edge, bounds.get(edge.target as usize).copied().unwrap_or(widest(self.aim)))
        };
        let end = |end_of: fn(Interval) -> f64, outward: f64| {
            let terms = outcomes.iter().map(|edge| (f64::from(edge.label().weight()), end_of(after(edge))));
            if self.is_worst_case {
                return terms.map(|(_, term)| term).fold(f64::INFINITY, f64::min);
            }
            let (sum, magnitude) = terms.fold((0.0, 0.0), |(sum, magnitude), (weight, term)| {
                (sum + weight * term, magnitude + weight * term.abs())
            });
            let error =
                if sum.is_finite() { (outcomes.len() + 6) as f64 * f64::EPSILON * magnitude } else { 0.0 };
            (sum + outward * error) / total_weight(outcomes)
        };
        Interval { low: end(|bounds| bounds.low, -1.0), high: end(|bounds| bounds.high, 1.0) }
    }
}
