//! Reads a node as a constant plus multiples of coordinates and of *free* numbers, about which nothing is known.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::base::limits::with_stack;
use crate::ir::{Binary, Graph, Id, Op};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Atom {
    One,
    Coordinate(usize),
    Free(Id),
}

/// Each atom with its factor.
pub type Affine = BTreeMap<Atom, i128>;

pub struct Linearizer {
    known: FxHashMap<Id, Affine>,
    /// Whether `not x` is read as `1 - x`, or only as `1 + x` modulo 2, which keeps a lattice simple.
    is_exact: bool,
}

impl Linearizer {
    pub fn new(graph: &Graph, coordinates: &[Id], is_exact: bool) -> Self {
        let varying = coordinates.iter().enumerate().filter(|(_, id)| graph.known(**id).is_none());
        Self {
            known: varying.map(|(index, &id)| (id, [(Atom::Coordinate(index), 1)].into())).collect(),
            is_exact,
        }
    }

    pub fn affine(&mut self, graph: &Graph, id: Id) -> &Affine {
        if !self.known.contains_key(&id) {
            let affine = with_stack(|| self.read(graph, id)).unwrap_or_else(|| [(Atom::Free(id), 1)].into());
            self.known.insert(id, affine);
        }
        &self.known[&id]
    }

    fn read(&mut self, graph: &Graph, id: Id) -> Option<Affine> {
        let (terms, atom) = match *graph.op(id) {
            _ if let Some(value) = graph.known(id) => (Vec::new(), (Atom::One, value.into())),
            _ if let Some((terms, constant)) = graph.exact_sum(id) => {
                (terms.to_vec(), (Atom::One, constant.into()))
            }
            Op::Binary(Binary::Mod, a, b) => (vec![(a, 1)], (Atom::Free(id), graph.known(b)?.into())),
            Op::Binary(Binary::And, a, mask) if let Some(modulus) = modulus_of_mask(graph, mask) => {
                (vec![(a, 1)], (Atom::Free(id), modulus))
            }
            Op::Binary(Binary::Xor, a, Id::ONE) if self.is_exact && graph.is_bool(a) => {
                (vec![(a, -1)], (Atom::One, 1))
            }
            Op::Binary(Binary::Xor, a, b) => (vec![(a, 1), (b, 1)], (Atom::Free(id), 2)),
            Op::Select(condition, a, b) => {
                let mut difference = self.combine(graph, &[(a, 1), (b, -1)], (Atom::One, 0))?;
                let step = difference.remove(&Atom::One).filter(|_| difference.is_empty())?;
                (vec![(b, 1), (condition, step.try_into().ok()?)], (Atom::One, 0))
            }
            _ => return None,
        };
        self.combine(graph, &terms, atom)
    }

    /// A sum with a node in place of one of its free numbers.
    pub fn replaced(&mut self, graph: &Graph, sum: &Affine, old: Id, new: Id) -> Option<Affine> {
        let mut rest = sum.clone();
        let times = rest.remove(&Atom::Free(old))?.try_into().ok()?;
        self.add(graph, &[(new, times)], rest)
    }

    pub fn combine(&mut self, graph: &Graph, terms: &[(Id, i64)], atom: (Atom, i128)) -> Option<Affine> {
        self.add(graph, terms, [atom].into())
    }

    fn add(&mut self, graph: &Graph, terms: &[(Id, i64)], mut sum: Affine) -> Option<Affine> {
        for &(id, times) in terms {
            for (&atom, factor) in self.affine(graph, id) {
                let entry = sum.entry(atom).or_default();
                *entry = entry
                    .checked_add(factor.checked_mul(times.into())?)
                    .filter(|sum| sum.unsigned_abs() < 1 << 100)?;
            }
        }
        sum.retain(|_, factor| *factor != 0);
        Some(sum)
    }
}

/// The power of 2 whose remainder a mask of low bits takes.
fn modulus_of_mask(graph: &Graph, mask: Id) -> Option<i128> {
    let modulus = u128::try_from(graph.known(mask)?).ok()? + 1;
    modulus.is_power_of_two().then_some(modulus as i128)
}
