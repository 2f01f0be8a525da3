//! What every move preserves. It gives the reason for "impossible", and a smaller index of the states.
//!
//! A state is a point with integer coordinates. All reachable points lie in one coset of a lattice, which is
//! found either from the moves (Karr, 1976; Granger, 1991) or from every state of a complete search, never
//! from a sample. The equalities and congruences that describe the coset are the invariants.

mod affine;
mod coset;
mod exclusion;
mod goal;
mod induction;
mod lattice;
mod law;
mod letters;
mod marks;
mod notation;
mod phrases;
mod wording;

use crate::instance::Instance;
use crate::ir::{self, Effort, Model};
use crate::layout::Field;
use crate::limits::Run;
pub use coset::Coset;

/// The most cells in a state that is reasoned about.
const MAX_CELLS: usize = 450;
const EFFORT: Effort = Effort { work: 400_000, unrolled_moves: 1024 };

/// The puzzle as it is reasoned about, unless it is too large, has lists, or has nothing to do sums with.
pub fn model(instance: &Instance) -> Run<Option<Model>> {
    let cells: usize = instance.layout.fields.iter().map(|field| field.len).sum();
    let has_numbers = instance.layout.fields.iter().any(Field::is_plain);
    let is_beyond = cells > MAX_CELLS || instance.layout.has_lists() || instance.starts.is_empty();
    if is_beyond || cells > 0 && !has_numbers { Ok(None) } else { ir::model(instance, EFFORT) }
}

/// The lines of a proof that no goal can be reached: from the moves, or else from `states`, which must be all there are.
pub fn prove(instance: &Instance, states: Option<&[u64]>) -> Run<Option<Vec<String>>> {
    match prove_by_sums(instance, states)? {
        None if states.is_none() => letters::prove(instance),
        proof => Ok(proof),
    }
}

fn prove_by_sums(instance: &Instance, states: Option<&[u64]>) -> Run<Option<Vec<String>>> {
    let Some(mut model) = model(instance)? else { return Ok(None) };
    let Some(goals) = goal::alternatives(&model) else { return Ok(None) };
    let coset = match states {
        Some(states) => Coset::of_states(instance, &model, states)?,
        None => Coset::of_moves(instance, &mut model)?.map(|(coset, _)| coset),
    };
    let Some(coset) = coset else { return Ok(None) };
    let Some(proof) = exclusion::exclude(instance, &model, &coset, &goals)? else { return Ok(None) };
    let grounds = induction::grounds(&coset, &proof.laws(), wording::STATED, instance.limits())?;
    Ok(Some(wording::word(instance, &model.coordinates, &coset, &proof, &grounds)))
}
