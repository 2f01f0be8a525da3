//! The coset of a lattice in which every reachable state lies.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::EFFORT;
use super::affine::{Atom, Linearizer};
use super::lattice::{Lattice, Vector, add_multiple};
use super::law::Law;
use crate::base::limits::Run;
use crate::ir::paths::Splitter;
use crate::ir::{Coordinate, Id, Interval, Model};
use crate::lang::instance::Instance;

/// The most [`Lattice::work`] that is spent on the moves.
const MAX_WORK: usize = 200_000_000;
/// How many stray states are taken in before the laws that others are tested against are worked out anew.
const STRAYS: usize = 64;

pub struct Coset {
    /// The coordinates of the first start.
    pub(super) origin: Vector,
    pub(super) lattice: Lattice,
    /// `None` unless the coset was found from the moves.
    pub(super) moves: Option<LinearMoves>,
}

/// All that the moves can add to a state.
pub(super) struct LinearMoves {
    pub shifts: BTreeSet<Shift>,
    /// Vectors of which a move may add any multiple.
    pub freedoms: BTreeSet<Sparse>,
}

/// A vector, as its entries that are not zero.
pub(super) type Sparse = Vec<(usize, i128)>;

/// What one case of a move adds to a state: a constant vector, and one more for each unit of some coordinates.
pub(super) type Shift = (Sparse, Vec<(usize, Sparse)>);

/// The interval of each coordinate after one case of a move.
pub type Reach = Vec<Interval>;

/// The coordinates of a state.
pub fn locate(instance: &Instance, coordinates: &[Coordinate], state: &[u64]) -> Vector {
    let code = |variable: usize, cell| instance.layout.fields[variable].code(state, cell);
    let codes = |variable: usize| {
        (0..instance.layout.fields[variable].len).map(|cell| code(variable, cell)).collect_vec()
    };
    let locate = |&coordinate| match coordinate {
        Coordinate::Cell { variable, cell } => (code(variable, cell) as i64).into(),
        other @ (Coordinate::Parity { variable } | Coordinate::Position { variable, .. }) => {
            derive(instance, other, &codes(variable))
        }
    };
    coordinates.iter().map(locate).collect()
}

/// A coordinate, from the codes of its variable.
pub fn derive(instance: &Instance, coordinate: Coordinate, codes: &[u64]) -> i128 {
    match coordinate {
        Coordinate::Cell { cell, .. } => (codes[cell] as i64).into(),
        Coordinate::Parity { .. } => {
            codes.iter().tuple_combinations().filter(|(a, b)| a > b).count() as i128 % 2
        }
        Coordinate::Position { variable, value, level } => {
            let field = &instance.layout.fields[variable];
            let cell = codes.iter().position(|&code| field.value(code) == value).unwrap_or(0);
            (cell / field.shape[level + 1..].iter().product::<usize>() % field.shape[level]) as i128
        }
    }
}

impl Coset {
    /// From every reachable state, of which there is at least one.
    pub fn of_states(instance: &Instance, model: &Model, states: &[u64]) -> Run<Option<Self>> {
        let (mut coset, mut laws, mut strays) = (Self::at(instance, model), None, 0);
        for (index, state) in states.chunks(instance.width()).enumerate() {
            let mut offset = locate(instance, &model.coordinates, state);
            offset.iter_mut().zip(&coset.origin).for_each(|(entry, origin)| *entry -= origin);
            if !laws
                .as_ref()
                .is_some_and(|laws: &Vec<Law>| laws.iter().all(|law| law.value(&offset) == Some(0)))
            {
                let Some(_) = coset.lattice.insert(offset) else { return Ok(None) };
                strays += 1;
                if strays % STRAYS == 0 {
                    laws = coset.lattice.laws();
                }
            }
            if index % 1024 == 0 {
                instance.limits().poll()?;
            }
            if laws.as_ref().is_some_and(Vec::is_empty) {
                break;
            }
        }
        Ok(Some(coset))
    }

    /// From the starts and the moves, with no search. It also tells where each case of each move leads.
    pub fn of_moves(instance: &Instance, model: &mut Model) -> Run<Option<(Self, Vec<Reach>)>> {
        let Some(mut coset) = Self::of_states(instance, model, &instance.starts)? else { return Ok(None) };
        let Some(transitions) = &model.transitions else { return Ok(None) };
        let max_work = model.graph.work + EFFORT.work;
        let mut splitter = Splitter { graph: &mut model.graph, pivots: &model.pivots, max_work };
        let mut linearizer = Linearizer::new(splitter.graph, &model.nodes, false);
        let (mut freedoms, mut shifts, mut reaches) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
        for transition in transitions {
            instance.limits().poll()?;
            let changed = (0..model.nodes.len())
                .filter(|&index| transition.after[index] != model.nodes[index])
                .collect_vec();
            let outputs =
                changed.iter().flat_map(|&index| [transition.after[index], model.nodes[index]]).collect_vec();
            for case in splitter.cases(transition.given, &outputs) {
                let mut reach = model.nodes.iter().map(|&node| splitter.graph.interval(node)).collect_vec();
                let mut columns = BTreeMap::<Atom, Sparse>::new();
                for (&index, &[after, before]) in changed.iter().zip(case.as_chunks::<2>().0) {
                    reach[index] = reach[index].meet(splitter.graph.interval(after)).unwrap_or(reach[index]);
                    match linearizer.combine(
                        splitter.graph,
                        &[(after, 1), (before, -1)],
                        (Atom::Free(Id::ZERO), 0),
                    ) {
                        Some(change) => change.into_iter().for_each(|(atom, factor)| {
                            columns.entry(atom).or_default().push((index, factor))
                        }),
                        None => _ = freedoms.insert(vec![(index, 1)]),
                    }
                }
                let mut shift = Shift::default();
                for (atom, column) in columns {
                    match atom {
                        Atom::One => shift.0 = column,
                        Atom::Coordinate(index) => shift.1.push((index, column)),
                        Atom::Free(_) => _ = freedoms.insert(column),
                    }
                }
                shifts.insert(shift);
                reaches.push(reach);
            }
        }
        Ok(coset
            .close(&freedoms, &shifts)
            .map(|()| (Self { moves: Some(LinearMoves { shifts, freedoms }), ..coset }, reaches)))
    }

    /// The coset of the first start alone.
    fn at(instance: &Instance, model: &Model) -> Self {
        let origin = locate(instance, &model.coordinates, instance.start(0));
        let mut coset = Self { lattice: Lattice::new(origin.len()), origin, moves: None };
        for index in
            model.coordinates.iter().positions(|coordinate| matches!(coordinate, Coordinate::Parity { .. }))
        {
            coset.lattice.insert(coset.dense(&[(index, 2)]));
        }
        coset
    }

    pub(super) fn dense(&self, sparse: &[(usize, i128)]) -> Vector {
        let mut vector = vec![0; self.origin.len()];
        sparse.iter().for_each(|&(index, entry)| vector[index] = entry);
        vector
    }

    /// Grows the lattice until no move leads out of the coset.
    fn close(&mut self, freedoms: &BTreeSet<Sparse>, shifts: &BTreeSet<Shift>) -> Option<()> {
        for freedom in freedoms.iter().sorted_by_key(|freedom| freedom.len()) {
            self.grow(self.dense(freedom))?;
        }
        // A move is linear, so it is enough to follow it from the origin and along each vector that is added.
        let mut directions = self.lattice.rows().cloned().collect_vec();
        let (mut point, mut is_origin) = (self.origin.clone(), true);
        while !self.lattice.is_everything() {
            for (constant, columns) in shifts {
                let mut felt = columns.iter().filter(|(index, _)| point[*index] != 0).peekable();
                if is_origin || felt.peek().is_some() {
                    let mut change = self.dense(if is_origin { constant } else { &[] });
                    felt.try_for_each(|(index, column)| {
                        add_multiple(&mut change, point[*index], &self.dense(column))
                    })?;
                    if self.grow(change.clone())? {
                        directions.push(change);
                    }
                }
            }
            let Some(direction) = directions.pop() else { break };
            (point, is_origin) = (direction, false);
        }
        Some(())
    }

    fn grow(&mut self, vector: Vector) -> Option<bool> {
        self.lattice.insert(vector).filter(|_| self.lattice.work < MAX_WORK)
    }

    /// Whether a state keeps every invariant.
    #[cfg(test)]
    pub fn contains(&self, instance: &Instance, model: &Model, state: &[u64]) -> bool {
        let point = locate(instance, &model.coordinates, state);
        let offset = point.iter().zip(&self.origin).map(|(entry, origin)| entry - origin).collect();
        self.lattice.clone().insert(offset) != Some(true)
    }

    /// The coset of just these coordinates, in this order.
    pub fn project(&self, order: &[usize]) -> Option<Self> {
        let lattice = self.lattice.project(&order.iter().copied().map(Law::coordinate).collect_vec())?;
        let origin = order.iter().map(|&coordinate| self.origin[coordinate]).collect();
        Some(Self { origin, lattice, moves: None })
    }

    /// The step in which a coordinate can vary once those before it are fixed, or 0.
    pub fn step(&self, coordinate: usize) -> i128 {
        self.lattice.step(coordinate)
    }
}
