//! What a reader must be told to check a proof one move at a time.
//!
//! A proof uses only the laws that the goal breaks, and a move may keep those only because of others: `a += b`
//! keeps `a` even only while `b` is. What a move adds to a law is itself a law, so those are added until each follows
//! from the ones that are stated.

use itertools::Itertools;
use num_integer::Integer;

use super::coset::{Coset, LinearMoves, Shift};
use super::lattice::Lattice;
use super::law::Law;
use crate::base::limits::{Limits, Run};

/// Why some laws hold in every reachable state.
pub enum Grounds {
    /// No move changes the value of any of them, in any state.
    Conserved,
    /// From a state that meets them all and these too, every move leads to another such.
    Inductive(Vec<Law>),
    /// Nothing that can be checked move by move in a few lines.
    Observed,
}

/// At most `most` laws are stated in all.
pub fn grounds(coset: &Coset, laws: &[Law], most: usize, limits: &Limits) -> Run<Grounds> {
    let Some(LinearMoves { shifts, .. }) = &coset.moves else { return Ok(Grounds::Observed) };
    let len = coset.origin.len();
    let (mut stated, mut is_conserved) = (laws.to_vec(), true);
    let mut checked = 0;
    while let Some(law) = stated.get(checked) {
        let changes: Option<Vec<_>> = shifts.iter().map(|shift| change(law, shift, len)).collect();
        let Some(changes) = changes else { return Ok(Grounds::Observed) };
        let changes = changes.into_iter().filter(|change| !change.terms.is_empty());
        for change in changes.sorted_by_key(Law::weight).dedup() {
            limits.poll()?;
            is_conserved = false;
            if stated.len() <= most && !implies(&stated, &change, len) {
                let serves =
                    |law: &Law| implies(&[&stated[..], std::slice::from_ref(law)].concat(), &change, len);
                stated.push(change.clone().simplify(&stated, len, serves));
            }
            if stated.len() > most {
                return Ok(Grounds::Observed);
            }
        }
        checked += 1;
    }
    Ok(if is_conserved { Grounds::Conserved } else { Grounds::Inductive(stated.split_off(laws.len())) })
}

/// How what a move adds to a law depends on the state. At the origin it adds nothing.
fn change(law: &Law, (_, columns): &Shift, len: usize) -> Option<Law> {
    let (own, mut factors) = (law.factors(len), vec![0; len]);
    for (coordinate, column) in columns {
        factors[*coordinate] = Law { terms: column.clone(), modulus: law.modulus }.value(&own)?;
    }
    Some(Law::new(&factors, law.modulus))
}

/// Whether every vector that `laws` take to 0 is taken to 0 by `other`. It is `false` if that cannot be told.
fn implies(laws: &[Law], other: &Law, len: usize) -> bool {
    let forms = laws.iter().chain([other]).map(|law| law.factors(len)).collect_vec();
    let units = (0..len).map(|coordinate| forms.iter().map(|form| form[coordinate]).collect_vec());
    let moduli = laws.iter().enumerate().map(|(column, law)| {
        (0..forms.len()).map(|at| if at == column { law.modulus } else { 0 }).collect_vec()
    });
    // The last column's step is how `other` can vary while all the laws stay as they are.
    let mut values = Lattice::new(forms.len());
    let fits = moduli.chain(units).all(|vector| values.insert(vector).is_some());
    fits && Integer::is_multiple_of(&values.step(laws.len()), &other.modulus)
}
