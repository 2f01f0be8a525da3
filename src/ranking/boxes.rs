//! Numbers the loose cells of states that lie in a few boxes.
//!
//! A box is an interval for each cell, and its states are numbered in mixed radix. The boxes are numbered one after
//! another, and a state that is in several has its number in the last.

use itertools::Itertools;

use super::digit::{Digit, combine, take_digit};
use super::{LooseCell, Numbering, Scheme};
use crate::instance::Instance;
use crate::ir::{Graph, Id, Interval};

const MAX_BOXES: usize = 16;

pub struct Boxes(Vec<NumberedBox>);

struct NumberedBox {
    sides: Vec<Interval>,
    /// The number of its least corner.
    first: u64,
}

impl Boxes {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// The boxes must all differ, and between them hold every state that is to be covered.
    pub(super) fn number(
        graph: &mut Graph,
        cells: &[LooseCell],
        boxes: &[Vec<Interval>],
    ) -> Option<Numbering> {
        debug_assert!(!boxes.is_empty() && boxes.iter().all_unique());
        let largest =
            boxes.iter().filter(|&inner| !boxes.iter().any(|outer| outer != inner && covers(outer, inner)));
        let (mut numbered, mut digit) = (Vec::new(), Digit { value: Id::ZERO, size: 0 });
        for sides in largest {
            if numbered.len() == MAX_BOXES {
                return None;
            }
            let own = within_box(graph, cells, sides)?;
            if numbered.is_empty() {
                digit.value = own.value;
            } else {
                let tests =
                    cells.iter().zip(sides).map(|(cell, &side)| graph.within(cell.code, side)).collect_vec();
                let is_inside = graph.all(tests);
                let number = graph.offset(own.value, digit.size as i64);
                digit.value = graph.select(is_inside, number, digit.value);
            }
            numbered.push(NumberedBox { sides: sides.clone(), first: digit.size });
            digit.size += own.size;
        }
        Some(Numbering { digit, scheme: Scheme::Boxes(Self(numbered)) })
    }

    /// The codes of the cells, unless a later box has given them another number.
    pub fn unrank(&self, number: u64) -> Option<Vec<i64>> {
        let (up_to_own, later) = self.0.split_at(self.0.partition_point(|own| own.first <= number));
        let own = up_to_own.last()?;
        let mut digits = number - own.first;
        let codes = own
            .sides
            .iter()
            .map(|side| side.low + take_digit(&mut digits, side.span() + 1) as i64)
            .collect_vec();
        let point = codes.iter().copied().map(Interval::point).collect_vec();
        later.iter().all(|other| !covers(&other.sides, &point)).then_some(codes)
    }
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
