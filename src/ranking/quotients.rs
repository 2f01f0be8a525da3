//! Numbers the loose cells of states that keep the invariants.
//!
//! Take the cells in some order. Once the ranked arrays and the cells before it are known, the invariants either
//! fix a cell, or let it vary in multiples of some step. So its remainder by the step need not be stored, and its
//! digit is the quotient.

use itertools::Itertools;

use super::digit::{Digit, combine, take_digit};
use super::{LooseCell, Numbering, Scheme};
use crate::instance::Instance;
use crate::invariant::{Coset, locate};
use crate::ir::{Binary, Coordinate, Graph};

pub struct Quotients {
    /// The coordinates that the ranked arrays settle.
    known: Vec<Coordinate>,
    /// The places of the loose cells, in the order in which they are taken.
    order: Vec<usize>,
    /// On the known coordinates, and then those cells.
    coset: Coset,
}

impl Quotients {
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
        let known = coordinates.iter().copied().filter(is_known).collect_vec();
        // The widest cells come last, where they are likeliest to be fixed by the others.
        let order = (0..cells.len()).sorted_by_key(|&place| cells[place].bounds.span()).collect_vec();
        let columns =
            coordinates.iter().positions(is_known).chain(order.iter().map(|&place| cells[place].coordinate));
        let coset = coset.project(&columns.collect_vec())?;

        let mut digits = Vec::new();
        for (&place, column) in order.iter().zip(known.len()..) {
            let (cell, step) = (&cells[place], coset.step(column));
            let size = quotients(cell, step);
            if size > 1 {
                let above = graph.offset(cell.code, -cell.bounds.low);
                digits.push(Digit { value: graph.with_constant(Binary::Div, above, step as i64), size });
            }
        }
        let digit = combine(graph, digits)?;
        Some(Numbering { digit, scheme: Scheme::Quotients(Self { known, order, coset }) })
    }

    /// The codes of the loose cells that go with the ranked arrays of `state`, unless the invariants allow none.
    pub(super) fn unrank(
        &self,
        instance: &Instance,
        state: &[u64],
        cells: &[LooseCell],
        mut number: u64,
    ) -> Option<Vec<i64>> {
        let known = locate(instance, &self.known, state);
        let point = self.coset.point(|column, possible| {
            if let Some(&value) = known.get(column) {
                return value;
            }
            let (cell, step) = (&cells[self.order[column - known.len()]], self.coset.step(column));
            if step == 0 {
                return possible;
            }
            let low = i128::from(cell.bounds.low);
            let quotient = i128::from(take_digit(&mut number, quotients(cell, step)));
            low + quotient * step + (possible - low).rem_euclid(step)
        })?;
        let mut codes = vec![0; cells.len()];
        for (&place, &code) in self.order.iter().zip(&point[known.len()..]) {
            codes[place] = code.try_into().ok()?;
        }
        Some(codes)
    }
}

/// How many values a cell's digit has. A step of 0 means that the cell is fixed.
fn quotients(cell: &LooseCell, step: i128) -> u64 {
    i128::from(cell.bounds.span()).checked_div(step).map_or(1, |greatest| greatest as u64 + 1)
}
