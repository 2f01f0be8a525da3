//! Numbers states nearly without gaps, so that a set of them can be a bitmap and a table of them an array.
//!
//! A rank is a number in mixed radix. Each `distinct` array is one digit ([`arrangement`]). All the other cells,
//! the *loose* ones, make up the least significant digit, in the smallest of these ways:
//!
//! - by their declared bounds, which serves every state;
//! - by the invariants, which may fix a cell, or all but its quotient by some step ([`quotients`]);
//! - by a few thin boxes, where every move leaves some cell at a constant ([`boxes`]).
//!
//! The last two serve only the states that can be reached from the starts. Ranking is what searches wait for, so it
//! is given as code to be compiled.

mod arrangement;
mod boxes;
mod digit;
mod quotients;

use itertools::Itertools;

use crate::base::limits::Run;
use crate::ir::{Graph, Id, Instruction, Interval, Program};
use crate::lang::instance::Instance;
use crate::lang::layout::Field;
use crate::proof::invariant::{self, Coset};
use digit::{Digit, MAX_SIZE, combine};

/// Gives a number of its own to each state that can be reached from the starts, or with `[symmetry]` to each standard
/// form of one. Any other state may share its rank with one of them, or have a rank that is out of range.
pub struct Ranking {
    /// Lowered code that answers with a state's rank.
    pub program: Program,
    /// A number above every rank.
    pub size: u64,
    /// What its digits are, as it follows "by".
    pub kind: String,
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
    kind: &'static str,
}

impl Ranking {
    /// There is none if there would be too many ranks for any bitmap. The moves are reasoned about only if the
    /// declared bounds give more than `small_enough` ranks.
    pub fn of(instance: &Instance, small_enough: u64) -> Run<Option<Self>> {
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

/// A ranking whose arrays have their digits, and whose loose cells are yet to be numbered.
struct Draft {
    graph: Graph,
    arrays: Vec<Digit>,
    loose: Vec<LooseCell>,
}

impl Draft {
    fn new(instance: &Instance) -> Option<Self> {
        let (mut graph, mut arrays, mut loose) = (Graph::default(), Vec::new(), Vec::new());
        let mut first = 0;
        for (variable, field) in instance.layout.fields.iter().enumerate() {
            let codes = (0..field.len).map(|cell| read(&mut graph, field, cell)).collect_vec();
            match arrangement::rank(&mut graph, field, &codes) {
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
        boxes::number(&mut self.graph, &self.loose, &[bounds])
    }

    /// The numberings that the moves allow.
    fn by_moves(&mut self, instance: &Instance) -> Run<Vec<Numbering>> {
        let Some(mut model) = invariant::model(instance)? else { return Ok(Vec::new()) };
        let Some((coset, reaches)) = Coset::of_moves(instance, &mut model)? else { return Ok(Vec::new()) };
        let by_quotients = quotients::number(&mut self.graph, &self.loose, &coset, &model.coordinates);

        // A reachable state is a start, or else it is where some move leads.
        let after_moves =
            reaches.iter().map(|reach| self.loose.iter().map(|cell| reach[cell.coordinate]).collect_vec());
        let boxes = after_moves.chain([boxes::around_starts(instance, &self.loose)]).unique().collect_vec();
        let by_boxes = boxes::number(&mut self.graph, &self.loose, &boxes);
        Ok(by_quotients.into_iter().chain(by_boxes).collect())
    }

    /// The rank of a whole state.
    fn whole(&mut self, numbering: &Numbering) -> Option<Digit> {
        combine(&mut self.graph, [numbering.digit].iter().chain(&self.arrays).copied())
    }

    fn finish(mut self, numbering: Numbering) -> Option<Ranking> {
        let Digit { value, size } = self.whole(&numbering)?;
        let steps = vec![Instruction::Emit(vec![value], Id::ONE)];
        let mut program = Program { graph: self.graph, steps, gaps: Vec::new() };
        program.lower();
        let kind = match (self.arrays.is_empty(), self.loose.is_empty()) {
            (true, _) => numbering.kind.into(),
            (false, true) => "the ranks of arrangements".into(),
            (false, false) => format!("the ranks of arrangements and {}", numbering.kind),
        };
        Some(Ranking { program, size, kind })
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
