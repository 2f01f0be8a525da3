//! Puts a condition in disjunctive normal form, with atoms that each read only a small part of the state.

use itertools::Itertools;

use crate::base::limits::with_stack;
use crate::ir::{Binary, Graph, Id, Interval, Op};

/// The most atoms that are written down in the course of one conversion.
const MAX_ATOMS: usize = 1 << 21;
const MAX_CONJUNCTIONS: usize = 1024;

/// The claim that a formula lies in an interval.
#[derive(Clone, Copy, Debug)]
pub struct Atom {
    pub formula: Id,
    pub wanted: Interval,
}

impl Atom {
    fn is(formula: Id, truth: bool) -> Self {
        Self { formula, wanted: Interval::point(truth.into()) }
    }

    pub fn accepts(&self, value: i64) -> bool {
        self.wanted.covers(Interval::point(value))
    }
}

/// A list of conjunctions, of which one must hold.
pub type Disjunction = Vec<Vec<Atom>>;

/// The normal form of "all these conditions hold", if it is short and every atom can be made local.
pub fn normal_form(graph: &Graph, conditions: &[Id], is_local: &dyn Fn(Id) -> bool) -> Option<Disjunction> {
    let atoms = conditions.iter().map(|&condition| Atom::is(condition, true)).collect();
    Converter { graph, is_local, atoms_left: MAX_ATOMS }.all(atoms)
}

struct Converter<'a> {
    graph: &'a Graph,
    is_local: &'a dyn Fn(Id) -> bool,
    atoms_left: usize,
}

impl Converter<'_> {
    fn convert(&mut self, Atom { formula, wanted }: Atom) -> Option<Disjunction> {
        self.atoms_left = self.atoms_left.checked_sub(1)?;
        let possible = self.graph.interval(formula);
        let Some(wanted) = wanted.meet(possible) else { return Some(Vec::new()) };
        let atom = Atom { formula, wanted };
        if wanted == possible {
            Some(vec![Vec::new()])
        } else if let Some(conjuncts) = self.conjuncts(atom) {
            self.all(conjuncts)
        } else if (self.is_local)(formula) {
            Some(vec![vec![atom]])
        } else {
            let cases: Option<Vec<_>> = self.cases(atom)?.into_iter().map(|case| self.all(case)).collect();
            Some(cases?.concat()).filter(|all| all.len() <= MAX_CONJUNCTIONS)
        }
    }

    fn all(&mut self, atoms: Vec<Atom>) -> Option<Disjunction> {
        let mut product = vec![Vec::new()];
        for atom in atoms {
            let factor = with_stack(|| self.convert(atom))?;
            if product.len() * factor.len() > MAX_CONJUNCTIONS {
                return None;
            }
            let pairs = product.iter().cartesian_product(&factor);
            product = pairs.map(|(left, right): (&Vec<Atom>, _)| [&left[..], right].concat()).collect();
            self.atoms_left = self.atoms_left.checked_sub(product.iter().map(Vec::len).sum())?;
        }
        Some(product)
    }

    /// Smaller atoms that together say the same, if there are such.
    fn conjuncts(&self, Atom { formula, wanted }: Atom) -> Option<Vec<Atom>> {
        let (graph, possible) = (self.graph, self.graph.interval(formula));
        let (is_true, are_bool) = (wanted.low == 1, |a, b| graph.is_bool(a) && graph.is_bool(b));
        let both = |a, b, wanted| Some(vec![Atom { formula: a, wanted }, Atom { formula: b, wanted }]);
        match *graph.op(formula) {
            Op::Binary(Binary::And, a, b) if is_true && are_bool(a, b) => both(a, b, wanted),
            Op::Binary(Binary::Or, a, b) if wanted == Interval::point(0) => both(a, b, wanted),
            Op::Binary(Binary::Xor, a, Id::ONE) if graph.is_bool(a) => Some(vec![Atom::is(a, !is_true)]),
            Op::Within(formula, wanted) if is_true => Some(vec![Atom { formula, wanted }]),
            Op::Outside(formula, wanted) if !is_true => Some(vec![Atom { formula, wanted }]),
            Op::Binary(Binary::Max, a, b) if wanted.low == possible.low => {
                both(a, b, Interval::new(i64::MIN, wanted.high))
            }
            Op::Binary(Binary::Min, a, b) if wanted.high == possible.high => {
                both(a, b, Interval::new(wanted.low, i64::MAX))
            }
            // A sum has its least value only if every term has, and likewise its greatest.
            Op::Sum(..) => {
                let (terms, constant) = graph.exact_sum(formula)?;
                let (range, value) = (graph.interval_of_sum(terms, constant)?, wanted.single()?);
                let at_its_end = |&(formula, factor): &(Id, i64)| {
                    let Interval { low, high } = graph.interval(formula);
                    let end = if (value == range.low) == (factor > 0) { low } else { high };
                    Atom { formula, wanted: Interval::point(end) }
                };
                [range.low, range.high].contains(&value).then(|| terms.iter().map(at_its_end).collect())
            }
            _ => None,
        }
    }

    /// Conjunctions of smaller atoms, of which one must hold, if there are such.
    fn cases(&self, Atom { formula, wanted }: Atom) -> Option<Disjunction> {
        let graph = self.graph;
        match *graph.op(formula) {
            Op::Binary(Binary::And | Binary::Or, a, b) if graph.is_bool(a) && graph.is_bool(b) => {
                Some([a, b].map(|formula| vec![Atom { formula, wanted }]).into())
            }
            Op::Within(formula, avoided) | Op::Outside(formula, avoided) => {
                let below = avoided.low.checked_sub(1).map(|high| Interval::new(i64::MIN, high));
                let above = avoided.high.checked_add(1).map(|low| Interval::new(low, i64::MAX));
                Some(below.into_iter().chain(above).map(|wanted| vec![Atom { formula, wanted }]).collect())
            }
            Op::Select(condition, a, b) if graph.is_bool(condition) => {
                let case = |(truth, formula)| vec![Atom::is(condition, truth), Atom { formula, wanted }];
                Some([(true, a), (false, b)].map(case).into())
            }
            _ => None,
        }
    }
}
