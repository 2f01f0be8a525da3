//! The moves and the goal in terms of a state's *coordinates*, for reasoning rather than for running.

use itertools::Itertools;

use super::distinct::Swap;
use super::{Effort, Outcome, Sought, Stop, Sym, Translator, Try, finished};
use crate::base::limits::Run;
use crate::ir::{Graph, Id, Instruction, Interval};
use crate::lang::instance::Instance;

/// A number that a state has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Coordinate {
    /// The code of a cell.
    Cell { variable: usize, cell: usize },
    /// The pairs of a permutation that are out of order, modulo 2.
    Parity { variable: usize },
    /// One index of the position at which a permutation has a value.
    Position { variable: usize, value: i64, level: usize },
}

/// One move, or all those of a loop.
pub struct Transition {
    /// Some of what holds when it is available.
    pub given: Id,
    /// The coordinates after it. A parity may be any number with that parity.
    pub after: Vec<Id>,
}

pub struct Model {
    pub graph: Graph,
    /// The cells come first, in order.
    pub coordinates: Vec<Coordinate>,
    /// The node of each coordinate.
    pub nodes: Vec<Id>,
    /// The moves, unless some could not be translated.
    pub transitions: Option<Vec<Transition>>,
    pub goal: Option<Id>,
    /// The places where permutations have the values that the moves look for. Much depends on them alone.
    pub pivots: Vec<Id>,
}

pub fn model(instance: &Instance, effort: Effort) -> Run<Option<Model>> {
    finished(Translator::new(instance, effort).model())
}

impl Translator<'_> {
    fn model(mut self) -> Try<Model> {
        self.is_for_reasoning = true;
        let goal = self.block(|translator| translator.answer(&translator.instance.case.rules.goal))?;
        let goal = match &goal[..] {
            [checks @ .., Instruction::Emit(answer, _)] if self.gaps.is_empty() => {
                Some(self.sought(answer[0], checks))
            }
            _ => None,
        };
        self.gaps.clear();
        let has_moves = match self.block(Self::moves) {
            Err(Stop::TooLarge) => false,
            moves => moves.map(|_| self.gaps.is_empty())?,
        };
        self.effort.work += self.graph.work;

        let (fields, searches) = (&self.instance.layout.fields, self.searches.clone());
        let cells = fields.iter().enumerate().flat_map(|(variable, field)| {
            (0..field.len).map(move |cell| Coordinate::Cell { variable, cell })
        });
        let parities = fields
            .iter()
            .positions(|field| field.is_permutation())
            .map(|variable| Coordinate::Parity { variable });
        let positions = searches.iter().flat_map(|&Sought { variable, value, .. }| {
            (0..fields[variable].shape.len()).map(move |level| Coordinate::Position {
                variable,
                value,
                level,
            })
        });
        let coordinates = cells.chain(parities).chain(positions).collect_vec();
        let parities = fields.iter().map(|_| self.graph.unknown(Interval::BOOL)).collect_vec();
        let before = self.state.clone();
        let codes = before.iter().enumerate().map(|(variable, value)| self.codes_of(variable, value));
        let codes: Vec<_> = codes.try_collect()?;
        let nodes = self.coordinates(&before, &codes, &parities, &searches)?;
        let outcomes =
            std::mem::take(&mut self.outcomes).into_iter().map(|Outcome { required: given, after }| {
                self.required = given;
                Ok(Transition { given, after: self.coordinates(&after, &codes, &parities, &searches)? })
            });
        let transitions = has_moves.then(|| outcomes.try_collect()).transpose()?;
        let pivots = searches.iter().map(|search| search.place).collect();
        Ok(Model { graph: self.graph, coordinates, nodes, transitions, goal, pivots })
    }

    /// What a proof must rule out. A claim does not hold where it cannot be evaluated, whereas a goal is not reached there.
    fn sought(&mut self, goal: Id, checks: &[Instruction]) -> Id {
        let is_claim = self.instance.case.rules.is_claim;
        checks.iter().fold(goal, |sought, check| match check {
            Instruction::GiveUp(fails) if is_claim => self.graph.or(sought, *fails),
            _ => sought,
        })
    }

    fn codes_of(&mut self, variable: usize, value: &Sym) -> Try<Vec<Id>> {
        let cells = self.cells_of(variable, value)?;
        Ok(cells.into_iter().map(|cell| self.encode(variable, 0, cell).0).collect())
    }

    /// The same, given the codes `before` a move. One that stores in a few known cells costs only those.
    fn codes_after(&mut self, variable: usize, value: &Sym, before: &[Id]) -> Try<Vec<Id>> {
        let Some(patches) = value.patches_on(variable) else { return self.codes_of(variable, value) };
        let mut codes = before.to_vec();
        for patch in patches {
            let Some(place) = self.graph.known(patch.cell) else { return self.codes_of(variable, value) };
            let cell = self.read(variable, patches, patch.cell);
            codes[place as usize] = self.encode(variable, 0, cell).0;
        }
        Ok(codes)
    }

    fn coordinates(
        &mut self,
        state: &[Sym],
        before: &[Vec<Id>],
        parities: &[Id],
        searches: &[Sought],
    ) -> Try<Vec<Id>> {
        let (mut nodes, mut swaps) = (Vec::new(), Vec::new());
        for (variable, value) in state.iter().enumerate() {
            let field = self.field(variable);
            nodes.extend(self.codes_after(variable, value, &before[variable])?);
            swaps.push(if field.is_permutation() { self.swaps(variable, value)? } else { None });
        }
        for variable in self.instance.layout.fields.iter().positions(|field| field.is_permutation()) {
            let Some(swaps) = &swaps[variable] else {
                nodes.push(self.graph.unknown(Interval::BOOL));
                continue;
            };
            let real = swaps.iter().map(|&Swap { guard, a, b }| {
                let is_self_loop = self.graph.equal(a, b);
                (self.graph.select(is_self_loop, Id::FALSE, guard), 1)
            });
            let terms = real.chain([(parities[variable], 1)]).collect_vec();
            nodes.push(self.graph.sum(terms, 0));
        }
        for &Sought { variable, mut place, .. } in searches {
            let field = self.field(variable);
            for &Swap { guard, a, b } in swaps[variable].iter().flatten() {
                let (is_a, is_b) = (self.graph.equal(place, a), self.graph.equal(place, b));
                let unless_a = self.graph.select(is_b, a, place);
                let swapped = self.graph.select(is_a, b, unless_a);
                place = self.graph.select(guard, swapped, place);
            }
            if swaps[variable].is_none() {
                place = self.graph.unknown(Interval::new(0, field.len as i64 - 1));
            }
            nodes.extend(self.position(place, &field.shape));
        }
        Ok(nodes)
    }
}
