//! Numbers the reachable states nearly without gaps, so that a visited set can be a bitmap.
//!
//! The index is a number in mixed radix. A `distinct` array is one digit, its rank. Every other cell is a digit
//! too, unless the moves show that less will do: the invariants may fix a cell, or all but its quotient by some
//! step, or every move may leave some cell at a constant, so that the states lie in a few thin boxes.

use itertools::Itertools;

use super::rank::rank;
use crate::engine::Space;
use crate::invariant::{self, Coset};
use crate::ir::{Binary, Graph, Id, Instruction, Interval, Op, Program};
use crate::layout::Field;
use crate::limits::Run;

/// No bitmap could have more bits than this.
const MAX_SIZE: u64 = 1 << 40;
const MAX_BOXES: usize = 16;

/// A node whose values are `0..<size`.
#[derive(Clone, Copy)]
pub struct Digit {
    pub value: Id,
    pub size: u64,
}

/// A cell that is a digit by itself: its number among all cells, and its code.
type Plain = (usize, Id);

/// A state's number, as lowered code.
pub struct Index {
    pub program: Program,
    /// A number above them all.
    pub size: u64,
}

pub fn derive(space: &Space) -> Run<Option<Index>> {
    let (mut graph, mut ranks, mut plain, mut first) = (Graph::default(), Vec::new(), Vec::new(), 0);
    for field in &space.layout.fields {
        let codes = (0..field.len).map(|cell| code(&mut graph, field, cell)).collect_vec();
        match rank(&mut graph, field, &codes) {
            Some(digit) => ranks.push(digit),
            None => plain.extend((first..).zip(codes)),
        }
        first += field.len;
    }
    if plain.iter().any(|cell| graph.interval(cell.1).span() >= MAX_SIZE) {
        return Ok(None);
    }
    let declared = plain.iter().map(|cell| graph.interval(cell.1)).collect_vec();
    let mut choices = Vec::from_iter(in_box(&mut graph, &plain, &declared));
    let size = combine(&mut graph, choices.iter().chain(&ranks).copied())
        .filter(|_| !choices.is_empty())
        .map_or(u64::MAX, |index| index.size);
    // A standard form need not be reachable, so it need not keep the invariants.
    if size > space.settings.thresholds.small_box
        && !plain.is_empty()
        && !space.is_symmetric()
        && let Some(mut model) = invariant::model(space)?
        && let Some((coset, mut reaches)) = Coset::of_moves(space, &mut model)?
    {
        choices.extend(in_coset(&mut graph, &plain, &coset, model.coordinates.len()));
        let codes = |start| {
            space.layout.fields.iter().flat_map(move |field| {
                (0..field.len).map(move |cell| Interval::point(field.code(start, cell) as i64))
            })
        };
        let starts = space.starts.chunks(space.width()).map(|start| codes(start).collect_vec());
        reaches.extend(starts.reduce(|a, b| a.into_iter().zip(b).map(|(a, b)| a.hull(b)).collect()));
        let boxes = reaches
            .iter()
            .map(|reach| plain.iter().map(|cell| reach[cell.0]).collect_vec())
            .unique()
            .collect_vec();
        choices.extend(in_boxes(&mut graph, &plain, &boxes));
    }
    let Some(smallest) = choices.into_iter().min_by_key(|digit| digit.size) else { return Ok(None) };
    let index = combine(&mut graph, [smallest].into_iter().chain(ranks));
    Ok(index.map(|Digit { value, size }| {
        let mut program =
            Program { graph, steps: vec![Instruction::Emit(vec![value], Id::ONE)], gaps: Vec::new() };
        program.lower();
        Index { program, size }
    }))
}

fn code(graph: &mut Graph, field: &Field, cell: usize) -> Id {
    let (word, shift) = field.place(cell);
    let word = graph.constant(word as i64);
    let word = graph.word(word);
    let (code, (low, high)) = (graph.bits(word, shift, field.width), field.codes[cell % field.codes.len()]);
    graph.narrow(code, Interval::around([low.into(), high.into()]).unwrap_or(Interval::ALL))
}

/// One number from its digits, the least significant first. Digits that are neighbours in a word stay there.
fn combine(graph: &mut Graph, digits: impl IntoIterator<Item = Digit>) -> Option<Digit> {
    let (mut terms, mut size) = (Vec::<(Id, i64)>::new(), 1_u64);
    for digit in digits.into_iter().filter(|digit| digit.size > 1) {
        match (terms.last_mut(), graph.op(digit.value)) {
            (Some((last, weight)), &Op::Bits(word, shift, width))
                if let Op::Bits(same, below, kept) = *graph.op(*last)
                    && (same, below + kept, (*weight as u64) << kept) == (word, shift, size) =>
            {
                *last = graph.bits(word, below, kept + width);
            }
            _ => terms.push((digit.value, size as i64)),
        }
        size = size.checked_mul(digit.size).filter(|&size| size <= MAX_SIZE)?;
    }
    Some(Digit { value: graph.sum(terms, 0), size })
}

fn in_box(graph: &mut Graph, plain: &[Plain], sides: &[Interval]) -> Option<Digit> {
    let digits = plain
        .iter()
        .zip(sides)
        .map(|(cell, side)| Digit { value: graph.offset(cell.1, -side.low), size: side.span() + 1 });
    let digits = digits.collect_vec();
    combine(graph, digits)
}

/// Two states of the coset first differ at a cell that has a step, and there by a multiple of it.
fn in_coset(graph: &mut Graph, plain: &[Plain], coset: &Coset, coordinates: usize) -> Option<Digit> {
    // The widest cells come last, where they are likeliest to be fixed by the others.
    let plain = plain.iter().sorted_by_key(|cell| graph.interval(cell.1).span()).collect_vec();
    let others = (0..coordinates).filter(|&coordinate| plain.iter().all(|cell| cell.0 != coordinate));
    let steps = coset.steps(&others.chain(plain.iter().map(|cell| cell.0)).collect_vec())?;
    let digits = plain.iter().zip(&steps[coordinates - plain.len()..]).filter_map(|(&&(_, code), &step)| {
        let (interval, step) = (graph.interval(code), i64::try_from(step).ok().filter(|&step| step > 0)?);
        let above = graph.offset(code, -interval.low);
        Some(Digit {
            value: graph.with_constant(Binary::Div, above, step),
            size: interval.span() / step as u64 + 1,
        })
    });
    let digits = digits.collect_vec();
    combine(graph, digits)
}

/// Numbers the boxes one after another. A state that is in several has its number in the last.
fn in_boxes(graph: &mut Graph, plain: &[Plain], boxes: &[Vec<Interval>]) -> Option<Digit> {
    let covers = |outer: &[Interval], inner: &[Interval]| {
        outer != inner && outer.iter().zip(inner).all(|(a, b)| a.covers(*b))
    };
    let mut index = Digit { value: Id::ZERO, size: 0 };
    let largest = boxes.iter().filter(|inner| !boxes.iter().any(|outer| covers(outer, inner)));
    for (sides, count) in largest.zip(1..) {
        let own = in_box(graph, plain, sides).filter(|_| count <= MAX_BOXES)?;
        let tests = plain.iter().zip(sides).map(|(cell, &side)| graph.within(cell.1, side)).collect_vec();
        let (is_inside, number) = (
            if count == 1 { Id::TRUE } else { graph.all(tests) },
            graph.offset(own.value, index.size as i64),
        );
        index = Digit { value: graph.select(is_inside, number, index.value), size: index.size + own.size };
    }
    Some(index)
}
