//! The goal as alternatives, each a list of linear conditions. What is not linear is left out, so the
//! alternatives may allow more than the goal does, but never less.

use std::collections::BTreeMap;

use itertools::{Itertools, iproduct};
use num_integer::Integer;

use super::affine::{Affine, Atom, Linearizer};
use super::law::Law;
use crate::base::limits::with_stack;
use crate::ir::{Binary, Graph, Id, Interval, Model, Op};

const MAX_ALTERNATIVES: usize = 256;
/// The most parts of a goal that are looked at.
const MAX_PARTS: usize = 20_000;
/// Up to this many remainders are listed as separate alternatives.
const LISTED_REMAINDERS: i128 = 6;
/// Beyond every value of a sum.
const FAR: i128 = 1 << 110;
/// The most rounds in which bounds are drawn from one another.
const ROUNDS: usize = 32;

/// A form, and the least and greatest value that it may have, give or take a multiple of its modulus.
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
    let alternatives = reader.read(model.goal?, true).into_iter().map(merged).collect_vec();
    (!alternatives.iter().any(Vec::is_empty)).then_some(alternatives)
}

/// With one condition for each form that has no modulus, so that two bounds which meet are seen to be an equation.
fn merged(conditions: Alternative) -> Alternative {
    let (mut ranges, mut congruences) = (BTreeMap::new(), Vec::new());
    for (mut form, [mut low, mut high]) in conditions {
        if form.terms[0].1 < 0 {
            form.terms.iter_mut().for_each(|term| term.1 = -term.1);
            [low, high] = [-high, -low];
        }
        if form.modulus != 0 {
            congruences.push((form, [low, high]));
            continue;
        }
        let [least, most] = ranges.entry(form.terms).or_insert([low, high]);
        (*least, *most) = (low.max(*least), high.min(*most));
    }
    ranges.into_iter().map(|(terms, ends)| (Law { terms, modulus: 0 }, ends)).chain(congruences).collect()
}

fn both(a: Vec<Alternative>, b: Vec<Alternative>) -> Vec<Alternative> {
    match a.len() * b.len() > MAX_ALTERNATIVES {
        true => std::cmp::min_by_key(a, b, Vec::len),
        false => iproduct!(&a, &b).map(|(a, b)| [&a[..], b].concat()).collect(),
    }
}

fn either(a: Vec<Alternative>, b: Vec<Alternative>) -> Vec<Alternative> {
    let all = [a, b].concat();
    if all.len() > MAX_ALTERNATIVES || all.iter().any(Vec::is_empty) { anything() } else { all }
}

/// The ways for a sum to lie in a range. Free numbers that come only in multiples leave a congruence.
fn linear(sum: &Affine, ends: [i128; 2]) -> Vec<Alternative> {
    let (mut constant, mut form) = (0, Law { terms: Vec::new(), modulus: 0 });
    for (&atom, &factor) in sum {
        match atom {
            Atom::One => constant = factor,
            Atom::Coordinate(index) => form.terms.push((index, factor)),
            Atom::Free(_) => form.modulus = form.modulus.gcd(&factor),
        }
    }
    let [low, high] = ends.map(|end| end - constant);
    match form.modulus {
        0 if form.terms.is_empty() && !(low..=high).contains(&0) => Vec::new(),
        _ if form.terms.is_empty() || form.modulus != 0 && high - low + 1 >= form.modulus => anything(),
        1.. if high - low < LISTED_REMAINDERS => {
            (low..=high).map(|value| vec![(form.clone(), [value; 2])]).collect()
        }
        _ => vec![vec![(form, [low, high])]],
    }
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
                if (op == Binary::And) == truth { both(a, b) } else { either(a, b) }
            }
            Op::Within(id, interval) => self.bound(id, interval, truth),
            Op::Outside(id, interval) => self.bound(id, interval, !truth),
            _ => self.bound(condition, Interval::point(truth.into()), true),
        }
    }

    fn bound(&mut self, id: Id, interval: Interval, is_inside: bool) -> Vec<Alternative> {
        let sum = self.linearizer.affine(self.graph, id).clone();
        let ([low, high], [least, most]) = (interval.ends(), self.graph.interval(id).ends());
        let parts = if is_inside {
            vec![[low.max(least), high.min(most)]]
        } else {
            vec![[least, low - 1], [high + 1, most]]
        };
        let ways = parts.into_iter().filter(|[low, high]| low <= high).map(|[low, high]| {
            if self.extreme(&sum).is_none() {
                return linear(&sum, [low, high]);
            }
            let opposite = sum.iter().map(|(&atom, factor)| (atom, -factor)).collect();
            let below = if high < most { self.at_most(&sum, high) } else { anything() };
            both(below, if low > least { self.at_most(&opposite, -low) } else { anything() })
        });
        ways.fold(Vec::new(), either)
    }

    /// A `min` or a `max` in a sum, with its operands, and whether the sum is the greater of what those would make it.
    fn extreme(&self, sum: &Affine) -> Option<(Id, [Id; 2], bool)> {
        sum.iter().find_map(|(&atom, &factor)| match atom {
            Atom::Free(id) if let Op::Binary(op @ (Binary::Min | Binary::Max), a, b) = *self.graph.op(id) => {
                Some((id, [a, b], (op == Binary::Max) == (factor > 0)))
            }
            _ => None,
        })
    }

    /// The greater of two is small only if both are, and the lesser if either is.
    fn at_most(&mut self, sum: &Affine, most: i128) -> Vec<Alternative> {
        self.parts += 1;
        let Some((id, operands, is_greater)) = self.extreme(sum) else { return linear(sum, [-FAR, most]) };
        let [a, b] = operands.map(|operand| {
            let replaced =
                self.linearizer.replaced(self.graph, sum, id, operand).filter(|_| self.parts < MAX_PARTS);
            replaced.map_or_else(anything, |sum| with_stack(|| self.at_most(&sum, most)))
        });
        if is_greater { both(a, b) } else { either(a, b) }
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

/// Whether the condition can still be met, unless it is a congruence or the numbers are too large to tell.
fn narrow(bounds: &mut [[i128; 2]], (form, [low, high]): &Condition) -> Option<bool> {
    if form.modulus != 0 {
        return None;
    }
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
    Some(low <= high && least <= *high && *low <= most)
}
