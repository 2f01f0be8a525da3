//! Puzzles in which each move adds fixed amounts to counters, and no counter goes both up and down.
//!
//! A solution is a count for each move, and its moves can be made in any order. The counts are found bit by bit.
//! Elimination modulo 2 says which sets of moves can be those that are made an odd number of times. Taking such a set
//! away and halving what is left gives a smaller problem of the same kind.

use std::cmp::Reverse;
use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Counts;
use super::echelon::{Echelon, Residue, Row, add_row};
use super::formulas::{Calculator, Formulas};
use super::meter::{Meter, Obstacle, Try, require};
use super::normal_form::{Atom, normal_form};
use crate::base::limits::Footprint;
use crate::ir::{Id, Interval};

/// The most moves in a solution that is written out.
const MAX_LENGTH: u64 = 1 << 24;
/// The most codes of a cell that an atom is tried on.
const MAX_TRIED: u64 = 1 << 12;

pub struct Counters {
    start: Vec<i64>,
    /// For each move, what it adds to each cell.
    steps: Vec<Vec<i64>>,
    /// For each cell, -1 if moves lower it, and otherwise 1.
    signs: Vec<i64>,
    /// For each move, the interval in which each cell must lie for the move to be available.
    guards: Vec<Vec<Interval>>,
    /// The interval in which each cell must lie, for each way to meet the goal.
    pub goals: Vec<Vec<Interval>>,
}

impl Counters {
    /// What each move adds to each cell, if that is all that the moves do, and no cell goes both ways.
    pub fn steps_of(formulas: &Formulas) -> Option<Vec<Vec<i64>>> {
        let step = |(&new, &old): (&Id, &Id)| match formulas.graph.exact_sum(new) {
            _ if new == old => Some(0),
            Some((terms, step)) if terms == [(old, 1)] => Some(step),
            _ => None,
        };
        let steps =
            formulas.moves.iter().map(|one| one.cells.iter().zip(&formulas.cells).map(step).collect());
        let steps: Vec<Vec<i64>> = steps.collect::<Option<_>>()?;
        let is_monotone = |cell: usize| {
            steps.iter().map(|steps| steps[cell].signum()).filter(|&sign| sign != 0).all_equal()
        };
        (0..formulas.cells.len()).all(is_monotone).then_some(steps)
    }

    pub fn new(formulas: &Formulas, steps: Vec<Vec<i64>>, start: Vec<i64>) -> Try<Self> {
        let sign = |cell: usize| if steps.iter().any(|steps| steps[cell] < 0) { -1 } else { 1 };
        let signs = (0..start.len()).map(sign).collect();
        let mut calculator = Calculator::new(formulas);
        let mut boxes = |conditions: &[Id]| boxes(formulas, conditions, &mut calculator);
        require(
            formulas.failures.iter().all(|&failure| boxes(&[failure]).is_some_and(|all| all.is_empty())),
            Obstacle::Guarded,
        )?;
        let guards = formulas.moves.iter().map(|one| boxes(&one.conditions)?.into_iter().exactly_one().ok());
        let guards = guards.collect::<Option<_>>().ok_or(Obstacle::Guarded)?;
        let goals = boxes(&[formulas.goal]).ok_or(Obstacle::Goal)?;
        Ok(Self { start, steps, signs, guards, goals })
    }

    /// The cheapest counts that reach a goal, if any do. Ties go to those that make the earliest moves most often.
    pub fn solve(&self, goal: &[Interval], costs: &[i64], meter: &mut Meter) -> Try<Option<Counts>> {
        // How far each cell must travel in its own direction.
        let mut distances = Vec::new();
        for (cell, goal) in goal.iter().enumerate() {
            let (start, sign) = (self.start[cell], self.signs[cell]);
            let ends = [goal.low, goal.high].map(|end| (end - start) * sign);
            let farthest = if self.steps.iter().all(|steps| steps[cell] == 0) { 0 } else { i64::MAX };
            let wanted = Interval::new(ends[0].min(ends[1]), ends[0].max(ends[1]));
            let Some(distance) = wanted.meet(Interval::new(0, farthest)) else { return Ok(None) };
            // No guard may refuse a step that does not overshoot, or the order of the moves would matter.
            for (steps, guard) in
                self.steps.iter().zip(&self.guards).filter(|(steps, _)| steps[cell].abs() <= distance.high)
            {
                let last = start + sign * distance.high - steps[cell];
                require(
                    guard[cell].covers(Interval::point(start).hull(Interval::point(last))),
                    Obstacle::Guarded,
                )?;
            }
            distances.push(distance);
        }
        let exact = distances.iter().positions(|distance| distance.single().is_some()).collect_vec();
        let parities = |steps: &Vec<i64>| exact.iter().map(|&cell| (steps[cell] & 1) as Residue).collect();
        let echelon = Echelon::new(&self.steps.iter().map(parities).collect_vec(), exact.len(), 2, meter)?;
        let null_space = echelon.null_space();
        require(null_space.len() + 4 < meter.left.max(1).ilog2() as usize, Obstacle::Effort)?;
        let mut halving = Halving {
            steps: &self.steps,
            costs,
            exact,
            echelon,
            null_space,
            known: FxHashMap::default(),
            footprint: meter.limits.footprint(),
        };
        Ok(halving.cheapest(distances, meter)?.map(|best| best.1.0.clone()))
    }

    /// The place of each move of a solution among the moves that are then available.
    pub fn choices(&self, counts: &Counts, meter: &mut Meter) -> Try<Vec<u32>> {
        require(
            counts.iter().map(|&count| u128::from(count)).sum::<u128>() <= MAX_LENGTH.into(),
            Obstacle::TooLarge,
        )?;
        let (mut state, mut choices) = (self.start.clone(), Vec::new());
        for (index, &count) in counts.iter().enumerate() {
            for _ in 0..count {
                meter.limits.poll()?;
                let is_available = |guard: &&Vec<Interval>| {
                    guard.iter().zip(&state).all(|(allowed, &code)| allowed.covers(Interval::point(code)))
                };
                choices.push(self.guards[..index].iter().filter(is_available).count() as u32);
                state.iter_mut().zip(&self.steps[index]).for_each(|(code, step)| *code += step);
            }
        }
        Ok(choices)
    }
}

/// The states in which some conditions hold, as boxes with an interval for each cell, if they can be written so.
fn boxes(formulas: &Formulas, conditions: &[Id], calculator: &mut Calculator) -> Option<Vec<Vec<Interval>>> {
    let (graph, mut boxes) = (&formulas.graph, Vec::new());
    let cell_read_by = |formula| formulas.support(formula)?.iter().copied().exactly_one().ok();
    'conjunctions: for atoms in normal_form(graph, conditions, &|formula| cell_read_by(formula).is_some())? {
        let mut intervals = formulas.cells.iter().map(|&cell| graph.interval(cell)).collect_vec();
        for atom @ Atom { formula, wanted } in atoms {
            let cell = cell_read_by(formula)?;
            let narrowed = if formula == formulas.cells[cell] {
                intervals[cell].meet(wanted)
            } else {
                let Interval { low, high } =
                    Some(intervals[cell]).filter(|codes| codes.span() <= MAX_TRIED)?;
                let holds = |&code: &i64| {
                    calculator.set(&[cell], &[code]);
                    atom.accepts(calculator.value(formula))
                };
                let codes = (low..=high).filter(holds).collect_vec();
                if codes.iter().tuple_windows().any(|(code, next)| code + 1 != *next) {
                    return None;
                }
                codes.first().zip(codes.last()).map(|(&low, &high)| Interval::new(low, high))
            };
            let Some(narrowed) = narrowed else { continue 'conjunctions };
            intervals[cell] = narrowed;
        }
        boxes.push(intervals);
    }
    Some(boxes)
}

/// The cost and the counts of a solution. The least is the best.
type Solution = (i128, Reverse<Counts>);

struct Halving<'a> {
    steps: &'a [Vec<i64>],
    costs: &'a [i64],
    /// The cells that must travel an exact distance. There is an equation for the parity of each.
    exact: Vec<usize>,
    echelon: Echelon,
    null_space: Vec<Row>,
    known: FxHashMap<Vec<Interval>, Option<Rc<Solution>>>,
    footprint: Footprint,
}

impl Halving<'_> {
    /// The best way to make each cell travel a distance in its interval.
    fn cheapest(&mut self, distances: Vec<Interval>, meter: &mut Meter) -> Try<Option<Rc<Solution>>> {
        if distances.iter().all(|distance| distance.low == 0) {
            return Ok(Some(Rc::new((0, Reverse(vec![0; self.steps.len()])))));
        }
        if let Some(known) = self.known.get(&distances) {
            return Ok(known.clone());
        }
        self.footprint.set(self.known.len() * (64 + 16 * distances.len() + 8 * self.steps.len()));
        let parities = self.exact.iter().map(|&cell| (distances[cell].low & 1) as Residue).collect_vec();
        let Some(mut odd) = self.echelon.solve(&parities) else { return Ok(None) };
        let mut best: Option<Solution> = None;
        // A Gray code goes through the null space by adding one row at a time.
        for turn in 1_u64.. {
            meter.spend(8 + self.steps.len() * distances.len() / 16)?;
            if let Some(halves) = self.halved(&distances, &odd)
                && let Some(rest) = self.cheapest(halves, meter)?
            {
                let counts =
                    rest.1.0.iter().zip(&odd).map(|(&half, &odd)| 2 * half + u64::from(odd)).collect_vec();
                let costs =
                    counts.iter().zip(self.costs).map(|(&count, &cost)| i128::from(count) * i128::from(cost));
                let solution = (costs.fold(0, i128::saturating_add), Reverse(counts));
                best = best.into_iter().chain([solution]).min();
            }
            let Some(row) = self.null_space.get(turn.trailing_zeros() as usize) else { break };
            add_row(&mut odd, &row.entries, 2);
        }
        let best = best.map(Rc::new);
        self.known.insert(distances, best.clone());
        Ok(best)
    }

    /// Half of what is left once each of the `odd` moves has been made, unless they overshoot.
    fn halved(&self, distances: &[Interval], odd: &[Residue]) -> Option<Vec<Interval>> {
        let half = |(cell, distance): (usize, &Interval)| {
            let made = self.steps.iter().zip(odd).map(|(steps, &odd)| steps[cell].abs() * i64::from(odd));
            let travelled = made.fold(0, i64::saturating_add);
            let (low, high) =
                (((distance.low - travelled + 1) >> 1).max(0), (distance.high - travelled) >> 1);
            (low <= high).then(|| Interval::new(low, high))
        };
        distances.iter().enumerate().map(half).collect()
    }
}
