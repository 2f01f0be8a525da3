//! Numbers the loose cells of states that lie in a few boxes.
//!
//! A box is an interval for each cell, and its states are numbered in mixed radix. The boxes are numbered one after
//! another, and a state that is in several has its number in the last.

use itertools::Itertools;

use super::digit::{Digit, combine};
use super::{LooseCell, Numbering};
use crate::ir::{Graph, Id, Interval};
use crate::lang::instance::Instance;

const MAX_BOXES: usize = 16;

/// The boxes must all differ, and between them hold every state that is to be covered.
pub(super) fn number(graph: &mut Graph, cells: &[LooseCell], boxes: &[Vec<Interval>]) -> Option<Numbering> {
    debug_assert!(!boxes.is_empty() && boxes.iter().all_unique());
    let largest =
        boxes.iter().filter(|&inner| !boxes.iter().any(|outer| outer != inner && covers(outer, inner)));
    let (mut numbered, mut digit) = (0, Digit { value: Id::ZERO, size: 0 });
    for sides in largest {
        if numbered == MAX_BOXES {
            return None;
        }
        let own = within_box(graph, cells, sides)?;
        if numbered == 0 {
            digit.value = own.value;
        } else {
            let tests =
                cells.iter().zip(sides).map(|(cell, &side)| graph.within(cell.code, side)).collect_vec();
            let is_inside = graph.all(tests);
            let number = graph.offset(own.value, digit.size as i64);
            digit.value = graph.select(is_inside, number, digit.value);
        }
        numbered += 1;
        digit.size += own.size;
    }
    Some(Numbering { digit, kind: if numbered == 1 { "bounds" } else { "thin boxes" } })
}

/// The least box that holds all the starts.
pub(super) fn around_starts(instance: &Instance, cells: &[LooseCell]) -> Vec<Interval> {
    let side = |cell: &LooseCell| {
        let field = &instance.layout.fields[cell.variable];
        let codes = instance.starts.chunks(instance.width()).map(|start| field.code(start, cell.cell).into());
        Interval::around(codes).unwrap_or(cell.bounds)
    };
    cells.iter().map(side).collect()
}

fn covers(outer: &[Interval], inner: &[Interval]) -> bool {
    outer.iter().zip(inner).all(|(outer, &inner)| outer.covers(inner))
}

fn within_box(graph: &mut Graph, cells: &[LooseCell], sides: &[Interval]) -> Option<Digit> {
    let digit = |(cell, side): (&LooseCell, &Interval)| Digit {
        value: graph.offset(cell.code, -side.low),
        size: side.span() + 1,
    };
    let digits = cells.iter().zip(sides).map(digit).collect_vec();
    combine(graph, digits)
}
