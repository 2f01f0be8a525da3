//! The goal as alternatives, each a list of linear conditions. What is not linear is left out, so the
//! alternatives may allow more than the goal does, but never less.

use itertools::{Itertools, iproduct};
use num_integer::Integer;

use super::affine::{Atom, Linearizer};
use super::law::Law;
use crate::ir::{Binary, Graph, Id, Interval, Model, Op};
use crate::limits::with_stack;

const MAX_ALTERNATIVES: usize = 256;
/// The most parts of a goal that are looked at.
const MAX_PARTS: usize = 20_000;
/// The most rounds in which bounds are drawn from one another.
const ROUNDS: usize = 32;

/// A form, and the least and greatest value that it may have.
pub type Condition = (Law, [i128; 2]);
pub type Alternative = Vec<Condition>;

struct Reader<'a> {
    graph: &'a Graph,
    linearizer: Linearizer,
    parts: usize,
}

pub fn alternatives(model: &Model) -> Option<Vec<Alternative>> {
    let mut reader = Reader {
        graph: &model.graph,
        linearizer: Linearizer::new(&model.graph, &model.nodes, true),
        parts: 0,
    };
    Some(reader.read(model.goal?, true)).filter(|alternatives| !alternatives.iter().any(Vec::is_empty))
}

fn anything() -> Vec<Alternative> {
    vec![Alternative::new()]
}

impl Reader<'_> {
    /// The ways for a condition to have this truth.
    fn read(&mut self, condition: Id, truth: bool) -> Vec<Alternative> {
        self.parts += 1;
        match *self.graph.op(condition) {
            _ if let Some(value) = self.graph.known(condition) => {
                if (value != 0) == truth {
                    anything()
                } else {
                    Vec::new()
                }
            }
            _ if self.parts > MAX_PARTS => anything(),
            Op::Binary(Binary::Xor, a, Id::ONE) if self.graph.is_bool(a) => {
                with_stack(|| self.read(a, !truth))
            }
            Op::Binary(op @ (Binary::And | Binary::Or), a, b)
                if self.graph.is_bool(a) && self.graph.is_bool(b) =>
            {
                let (a, b) = with_stack(|| (self.read(a, truth), self.read(b, truth)));
                match (op == Binary::And) == truth {
                    true if a.len() * b.len() > MAX_ALTERNATIVES => std::cmp::min_by_key(a, b, Vec::len),
                    true => iproduct!(&a, &b).map(|(a, b)| [&a[..], b].concat()).collect(),
                    false if a.len() + b.len() > MAX_ALTERNATIVES => anything(),
                    false => [a, b].concat(),
                }
            }
            Op::Within(id, interval) => self.bound(id, interval, truth),
            Op::Outside(id, interval) => self.bound(id, interval, !truth),
            _ => self.bound(condition, Interval::point(truth.into()), true),
        }
    }

    fn bound(&mut self, id: Id, interval: Interval, is_inside: bool) -> Vec<Alternative> {
        let (mut constant, mut terms) = (0, Vec::new());
        for (&atom, &factor) in self.linearizer.affine(self.graph, id) {
            match atom {
                Atom::One => constant = factor,
                Atom::Coordinate(index) => terms.push((index, factor)),
                Atom::Free(_) => return anything(),
            }
        }
        let ([low, high], [least, most]) = (interval.ends(), self.graph.interval(id).ends());
        let parts = if is_inside {
            vec![[low.max(least), high.min(most)]]
        } else {
            vec![[least, low - 1], [high + 1, most]]
        };
        let parts = parts.into_iter().filter(|[low, high]| low <= high);
        parts
            .map(|ends| vec![(Law { terms: terms.clone(), modulus: 0 }, ends.map(|end| end - constant))])
            .collect()
    }
}

/// Narrows the bounds of the coordinates by what the conditions say. It is `false` if nothing meets them.
pub fn propagate<'c>(
    bounds: &mut [[i128; 2]],
    conditions: impl Iterator<Item = &'c Condition> + Clone,
) -> bool {
    for _ in 0..ROUNDS {
        let before = bounds.to_vec();
        if conditions.clone().any(|condition| narrow(bounds, condition) == Some(false)) {
            return false;
        }
        if bounds == before {
            break;
        }
    }
    true
}

/// Whether the condition can still be met, unless the numbers are too large to tell.
fn narrow(bounds: &mut [[i128; 2]], (form, [low, high]): &Condition) -> Option<bool> {
    let reach = |&(index, factor): &(usize, i128)| {
        let [a, b] = bounds[index]
            .map(|end| end.checked_mul(factor).filter(|product| product.unsigned_abs() < 1 << 110));
        Some([a?.min(b?), a?.max(b?)])
    };
    let reaches: Vec<_> = form.terms.iter().map(reach).collect::<Option<_>>()?;
    let [least, most] = [0, 1].map(|end| reaches.iter().map(|reach| reach[end]).sum::<i128>());
    for (&(index, factor), [own_least, own_most]) in form.terms.iter().zip_eq(reaches) {
        let [a, b] = [low - (most - own_most), high - (least - own_least)].map(|end| end * factor.signum());
        let [a, b] = if factor > 0 { [a, b] } else { [b, a] };
        let [low, high] = &mut bounds[index];
        (*low, *high) = (
            Integer::div_ceil(&a, &factor.abs()).max(*low),
            Integer::div_floor(&b, &factor.abs()).min(*high),
        );
        if low > high {
            return Some(false);
        }
    }
    Some(least <= *high && *low <= most)
}
