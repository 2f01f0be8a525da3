//! Numbers states nearly without gaps, so that a set of them can be a bitmap and a table of them an array.
//!
//! A rank is a number in mixed radix. Each `distinct` array is one digit ([`arrangement`]). All the other cells,
//! the *loose* ones, make up the least significant digit, in the smallest of these ways:
//!
//! - by their declared bounds, which serves every state;
//! - by the invariants, which may fix a cell, or all but its quotient by some step ([`quotients`]);
//! - by a few thin boxes, where every move leaves some cell at a constant ([`boxes`]).
//!
//! The last two serve only the states that can be reached from the starts, and a ranking's type says whether it
//! may have used them. Ranking is what searches wait for, so it is given as code to be compiled. Unranking is not.

mod arrangement;
mod boxes;
mod digit;
mod quotients;

use std::marker::PhantomData;

use itertools::Itertools;

use crate::instance::Instance;
use crate::invariant::{self, Coset};
use crate::ir::{Graph, Id, Instruction, Interval, Program};
use crate::layout::Field;
use crate::limits::Run;
use arrangement::Arrangement;
use boxes::Boxes;
use digit::{Digit, MAX_SIZE, combine, take_digit};
use quotients::Quotients;

/// Covers every state that is inside its types.
pub enum Typed {}

/// Covers the states that can be reached from the starts, or with `[symmetry]` their standard forms. Any other
/// may share its rank with one of them, or have a rank that is out of range.
pub enum Reachable {}

/// Gives each state that it covers, [`Typed`] or [`Reachable`], a number of its own.
pub struct Ranking<Coverage> {
    /// Lowered code that answers with a state's rank.
    pub program: Program,
    /// A number above every rank.
    pub size: u64,
    arrays: Vec<Arrangement>,
    loose: Vec<LooseCell>,
    numbering: Numbering,
    coverage: PhantomData<Coverage>,
}

/// A cell that is in no ranked array.
#[derive(Clone, Copy)]
struct LooseCell {
    variable: usize,
    /// Its place in the variable, and among all the cells of a state.
    cell: usize,
    coordinate: usize,
    /// The node for its code, and that one's bounds.
    code: Id,
    bounds: Interval,
}

/// One way to make a digit of the loose cells.
struct Numbering {
    digit: Digit,
    scheme: Scheme,
}

enum Scheme {
    Boxes(Boxes),
    Quotients(Quotients),
}

impl Ranking<Typed> {
    /// There is none if there would be too many ranks for any bitmap.
    #[cfg_attr(not(test), allow(dead_code, reason = "a forward search needs only the reachable states"))]
    pub fn of_types(instance: &Instance) -> Option<Self> {
        let mut draft = Draft::new(instance)?;
        let numbering = draft.by_bounds()?;
        draft.finish(numbering)
    }
}

impl Ranking<Reachable> {
    /// The moves are reasoned about only if the declared bounds give more than `small_enough` ranks.
    pub fn of_reachable(instance: &Instance, small_enough: u64) -> Run<Option<Self>> {
        let Some(mut draft) = Draft::new(instance) else { return Ok(None) };
        let by_bounds = draft.by_bounds();
        let whole = by_bounds.as_ref().and_then(|numbering| draft.whole(numbering));
        let is_small = whole.is_some_and(|whole| whole.size <= small_enough);

        let mut choices = Vec::from_iter(by_bounds);
        // A standard form need not be reachable, so it need not keep the invariants.
        if !is_small && !draft.loose.is_empty() && !instance.is_symmetric() {
            choices.extend(draft.by_moves(instance)?);
        }
        let smallest = choices.into_iter().min_by_key(|numbering| numbering.digit.size);
        Ok(smallest.and_then(|numbering| draft.finish(numbering)))
    }
}

impl<Coverage> Ranking<Coverage> {
    /// What its digits are, as it follows "by".
    pub fn kind(&self) -> String {
        let loose = match &self.numbering.scheme {
            _ if self.loose.is_empty() && !self.arrays.is_empty() => None,
            Scheme::Boxes(boxes) if boxes.len() == 1 => Some("bounds"),
            Scheme::Boxes(_) => Some("thin boxes"),
            Scheme::Quotients(_) => Some("invariants"),
        };
        (!self.arrays.is_empty())
            .then_some("the ranks of arrangements")
            .into_iter()
            .chain(loose)
            .join(" and ")
    }

    /// The state that has this rank, unless the rank falls in a gap. It is inside its types, but need not be
    /// reachable.
    #[cfg_attr(not(test), allow(dead_code, reason = "a forward search keeps its states in its queue"))]
    pub fn unrank(&self, instance: &Instance, mut rank: u64) -> Option<Vec<u64>> {
        if rank >= self.size {
            return None;
        }
        let (fields, mut state) = (&instance.layout.fields, vec![0; instance.width()]);
        let number = take_digit(&mut rank, self.numbering.digit.size);
        for array in &self.arrays {
            let codes = array.unrank(take_digit(&mut rank, array.digit.size));
            for (cell, code) in codes.into_iter().enumerate() {
                write(&fields[array.variable], cell, code, &mut state);
            }
        }
        let codes = match &self.numbering.scheme {
            Scheme::Boxes(boxes) => boxes.unrank(number)?,
            Scheme::Quotients(quotients) => quotients.unrank(instance, &state, &self.loose, number)?,
        };
        for (loose, code) in self.loose.iter().zip(codes) {
            if !loose.bounds.covers(Interval::point(code)) {
                return None;
            }
            write(&fields[loose.variable], loose.cell, code as u64, &mut state);
        }
        // A `distinct` array that has no rank of its own has loose cells, which may have come out equal.
        instance.check_state(&state).is_ok().then_some(state)
    }
}

/// A ranking whose arrays have their digits, and whose loose cells are yet to be numbered.
struct Draft {
    graph: Graph,
    arrays: Vec<Arrangement>,
    loose: Vec<LooseCell>,
}

impl Draft {
    fn new(instance: &Instance) -> Option<Self> {
        let (mut graph, mut arrays, mut loose) = (Graph::default(), Vec::new(), Vec::new());
        let mut first = 0;
        for (variable, field) in instance.layout.fields.iter().enumerate() {
            let codes = (0..field.len).map(|cell| read(&mut graph, field, cell)).collect_vec();
            match Arrangement::new(&mut graph, variable, field, &codes) {
                Some(array) => arrays.push(array),
                None => loose.extend(codes.into_iter().enumerate().map(|(cell, code)| LooseCell {
                    variable,
                    cell,
                    coordinate: first + cell,
                    code,
                    bounds: graph.interval(code),
                })),
            }
            first += field.len;
        }
        loose.iter().all(|cell| cell.bounds.span() < MAX_SIZE).then_some(Self { graph, arrays, loose })
    }

    fn by_bounds(&mut self) -> Option<Numbering> {
        let bounds = self.loose.iter().map(|cell| cell.bounds).collect();
        Boxes::number(&mut self.graph, &self.loose, &[bounds])
    }

    /// The numberings that the moves allow.
    fn by_moves(&mut self, instance: &Instance) -> Run<Vec<Numbering>> {
        let Some(mut model) = invariant::model(instance)? else { return Ok(Vec::new()) };
        let Some((coset, reaches)) = Coset::of_moves(instance, &mut model)? else { return Ok(Vec::new()) };
        let by_quotients = Quotients::number(&mut self.graph, &self.loose, &coset, &model.coordinates);

        // A reachable state is a start, or else it is where some move leads.
        let after_moves =
            reaches.iter().map(|reach| self.loose.iter().map(|cell| reach[cell.coordinate]).collect_vec());
        let boxes = after_moves.chain([boxes::around_starts(instance, &self.loose)]).unique().collect_vec();
        let by_boxes = Boxes::number(&mut self.graph, &self.loose, &boxes);
        Ok(by_quotients.into_iter().chain(by_boxes).collect())
    }

    /// The rank of a whole state.
    fn whole(&mut self, numbering: &Numbering) -> Option<Digit> {
        let arrays = self.arrays.iter().map(|array| array.digit);
        combine(&mut self.graph, [numbering.digit].into_iter().chain(arrays))
    }

    fn finish<Coverage>(mut self, numbering: Numbering) -> Option<Ranking<Coverage>> {
        let Digit { value, size } = self.whole(&numbering)?;
        let steps = vec![Instruction::Emit(vec![value], Id::ONE)];
        let mut program = Program { graph: self.graph, steps, gaps: Vec::new() };
        program.lower();
        Some(Ranking {
            program,
            size,
            arrays: self.arrays,
            loose: self.loose,
            numbering,
            coverage: PhantomData,
        })
    }
}

/// The node for a cell's code.
fn read(graph: &mut Graph, field: &Field, cell: usize) -> Id {
    let (word, shift) = field.place(cell);
    let word = graph.constant(word as i64);
    let word = graph.word(word);
    let code = graph.bits(word, shift, field.width);
    let (low, high) = field.codes[cell % field.codes.len()];
    graph.narrow(code, Interval::around([low.into(), high.into()]).unwrap_or(Interval::ALL))
}

/// Sets a cell that is still zero.
fn write(field: &Field, cell: usize, code: u64, state: &mut [u64]) {
    debug_assert!(code <= field.mask() && field.code(state, cell) == 0);
    let (word, shift) = field.place(cell);
    state[word] |= code << shift;
}
