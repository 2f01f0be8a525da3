//! The rank of a `distinct` array among all those of its type, by its Lehmer code.
//!
//! A cell's digit is its place among the codes that the cells before it have left unused. For the first few cells
//! that depends on those cells alone, and so it does for the last few of a whole permutation. Each end is thus one
//! table, and only the cells between need a population count.

use std::ops::Range;
use std::sync::Arc;

use super::digit::Digit;
use crate::ir::{Binary, Graph, Id, Unary};
use crate::lang::layout::Field;

/// The most bits that index the table of either end.
const END_BITS: u32 = 16;
/// The most values for which a set of them and a rank share a table's entry.
const TABULATED_VALUES: usize = 16;

/// There is none unless the variable is a `distinct` array whose rank fits a word.
pub fn rank(graph: &mut Graph, field: &Field, codes: &[Id]) -> Option<Digit> {
    let &[(0, greatest @ ..62)] = &field.codes[..] else { return None };
    let (values, len) = (greatest as usize + 1, codes.len());
    if !field.distinct || !(2..=values).contains(&len) {
        return None;
    }
    let ways = |cells: Range<usize>| cells.map(|cell| (values - cell) as i64).try_fold(1, i64::checked_mul);
    let size = ways(0..len)? as u64;
    let end = if values <= TABULATED_VALUES { (END_BITS / field.width) as usize } else { 0 };
    let tail = if len == values { end.min(len / 2) } else { 0 };
    let head = end.min(len - tail);

    let all = (1 << values) - 1;
    let (mut terms, mut unused, mut surplus) = (Vec::new(), graph.constant(all as i64), 0);
    if head > 0 {
        let entry = tabulate(graph, field, 0..head, |cells| {
            let earlier = |at: usize| cells[..at].iter().filter(|&&earlier| earlier < cells[at]).count();
            let rank = (0..head).fold(0, |rank, at| rank * (values - at) + cells[at] - earlier(at));
            cells.iter().fold(rank << values | all, |entry, code| entry ^ 1 << code)
        });
        unused = graph.bits(entry, 0, values as u32);
        terms.push((graph.bits(entry, values as u32, u64::BITS), ways(head..len)?));
    }
    for (at, &code) in codes.iter().enumerate().take(len - tail).skip(head) {
        // Counting down from the greatest code takes the fewest instructions, but counts from 1.
        let from_here = graph.binary(Binary::Shr, unused, code);
        let weight = ways(at + 1..len)?;
        terms.push((graph.unary(Unary::Popcount, from_here), weight));
        surplus += weight;
        let bit = graph.binary(Binary::Shl, Id::ONE, code);
        unused = graph.binary(Binary::Xor, unused, bit);
    }
    if tail > 0 {
        let rank = tabulate(graph, field, len - tail..len, |cells| {
            let later = |at: usize| cells[at..].iter().filter(|&&later| later < cells[at]).count();
            (0..tail).fold(0, |rank, at| rank * (tail - at) + later(at))
        });
        terms.push((rank, 1));
    }
    Some(Digit { value: graph.sum(terms, -surplus), size })
}

/// A function of some neighbouring cells, all in one word, looked up by their bits.
fn tabulate(
    graph: &mut Graph,
    field: &Field,
    cells: Range<usize>,
    function: impl Fn(&[usize]) -> usize,
) -> Id {
    let (width, values) = (field.width as usize, field.codes[0].1 as usize + 1);
    let mut table: Arc<[i64]> = std::iter::repeat_n(0, values << (width * (cells.len() - 1))).collect();
    let entries = Arc::make_mut(&mut table);
    each_arrangement(values, cells.len(), &mut Vec::new(), &mut |codes| {
        entries[codes.iter().rev().fold(0, |bits, code| bits << width | code)] = function(codes) as i64;
    });
    let (word, shift) = field.place(cells.start);
    let word = graph.constant(word as i64);
    let (word, table) = (graph.word(word), graph.add_table(table));
    let bits = graph.bits(word, shift, (width * cells.len()) as u32);
    graph.lookup(table, bits)
}

/// Visits every way to go on from `chosen` to `len` different numbers below `values`, with no allocation for each.
fn each_arrangement(values: usize, len: usize, chosen: &mut Vec<usize>, visit: &mut impl FnMut(&[usize])) {
    if chosen.len() == len {
        return visit(chosen);
    }
    for value in 0..values {
        if !chosen.contains(&value) {
            chosen.push(value);
            each_arrangement(values, len, chosen, visit);
            chosen.pop();
        }
    }
}
