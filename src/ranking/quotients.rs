//! Numbers the loose cells of states that keep the invariants.
//!
//! Take the cells in some order. Once the ranked arrays and the cells before it are known, the invariants either
//! fix a cell, or let it vary in multiples of some step. So its remainder by the step need not be stored, and its
//! digit is the quotient.

use itertools::Itertools;

use super::digit::{Digit, combine};
use super::{LooseCell, Numbering};
use crate::ir::{Binary, Coordinate, Graph};
use crate::proof::invariant::Coset;

pub(super) fn number(
    graph: &mut Graph,
    cells: &[LooseCell],
    coset: &Coset,
    coordinates: &[Coordinate],
) -> Option<Numbering> {
    // The parity of an array whose cells are loose is in no digit, so it must not be used to fix them.
    let is_known = |coordinate: &Coordinate| {
        let (Coordinate::Cell { variable, .. }
        | Coordinate::Parity { variable }
        | Coordinate::Position { variable, .. }) = *coordinate;
        cells.iter().all(|cell| cell.variable != variable)
    };
    let known = coordinates.iter().copied().filter(is_known).count();
    // The widest cells come last, where they are likeliest to be fixed by the others.
    let order = (0..cells.len()).sorted_by_key(|&place| cells[place].bounds.span()).collect_vec();
    let columns =
        coordinates.iter().positions(is_known).chain(order.iter().map(|&place| cells[place].coordinate));
    let coset = coset.project(&columns.collect_vec())?;

    let mut digits = Vec::new();
    for (&place, column) in order.iter().zip(known..) {
        let (cell, step) = (&cells[place], coset.step(column));
        let size = quotients(cell, step);
        if size > 1 {
            let above = graph.offset(cell.code, -cell.bounds.low);
            digits.push(Digit { value: graph.with_constant(Binary::Div, above, step as i64), size });
        }
    }
    Some(Numbering { digit: combine(graph, digits)?, kind: "invariants" })
}

/// How many values a cell's digit has. A step of 0 means that the cell is fixed.
fn quotients(cell: &LooseCell, step: i128) -> u64 {
    i128::from(cell.bounds.span()).checked_div(step).map_or(1, |greatest| greatest as u64 + 1)
}
