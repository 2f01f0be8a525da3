//! What every move preserves. It gives the reason for "impossible", and a smaller index of the states.
//!
//! A state is a point with integer coordinates. All reachable points lie in one coset of a lattice, which is
//! found either from the moves (Karr, 1976; Granger, 1991) or from every state of a complete search, never
//! from a sample. The equalities and congruences that describe the coset are the invariants.
//!
//! A proof is a [`Certificate`]: data that `check.rs` verifies before anyone is given it, and that `render` puts in words.

mod affine;
mod check;
mod coset;
mod exclusion;
mod goal;
mod induction;
mod lattice;
mod law;
mod letters;

use crate::base::limits::Run;
use crate::ir::{self, Coordinate, Effort, Model};
use crate::lang::instance::Instance;
use crate::lang::layout::Field;
pub use coset::Coset;
pub use exclusion::{Exclusion, Need};
pub use induction::Grounds;
pub use law::Law;
pub use letters::{GoalCounts, LetterProof};

/// The most cells in a state that is reasoned about.
const MAX_CELLS: usize = 450;
const EFFORT: Effort = Effort { work: 400_000, unrolled_moves: 1024 };

/// The most laws that a proof asks its reader to check.
pub const MAX_STATED_LAWS: usize = 12;

/// A proof that no goal can be reached.
pub enum Certificate {
    Linear(LinearProof),
    Letters(LetterProof),
}

/// Some sums of coordinates keep the values that they have at the start, and no goal has those values.
pub struct LinearProof {
    pub coordinates: Vec<Coordinate>,
    /// The coordinates of the first start.
    pub origin: Vec<i128>,
    pub exclusion: Exclusion,
    pub grounds: Grounds,
}

/// The puzzle as it is reasoned about, unless it is too large, has lists, or has nothing to do sums with.
pub fn model(instance: &Instance) -> Run<Option<Model>> {
    let cells: usize = instance.layout.fields.iter().map(|field| field.len).sum();
    let has_numbers = instance.layout.fields.iter().any(Field::is_plain);
    let is_beyond = cells > MAX_CELLS || instance.layout.has_lists() || instance.starts.is_empty();
    if is_beyond || cells > 0 && !has_numbers { Ok(None) } else { ir::model(instance, EFFORT) }
}

/// Looks for a proof from the moves, or else from `states`, which must be all the reachable states.
pub fn prove(instance: &Instance, states: Option<&[u64]>) -> Run<Option<Certificate>> {
    if let Some(proof) = prove_by_sums(instance, states)? {
        return Ok(Some(Certificate::Linear(proof)));
    }
    let Some(proof) = states.map_or_else(|| letters::prove(instance), |_| Ok(None))? else { return Ok(None) };
    Ok(accepted(check::letters(instance, &proof)?).then_some(Certificate::Letters(proof)))
}

fn prove_by_sums(instance: &Instance, states: Option<&[u64]>) -> Run<Option<LinearProof>> {
    let Some(mut model) = model(instance)? else { return Ok(None) };
    let Some(goals) = goal::alternatives(&model) else { return Ok(None) };
    let coset = match states {
        Some(states) => Coset::of_states(instance, &model, states)?,
        None => Coset::of_moves(instance, &mut model)?.map(|(coset, _)| coset),
    };
    let Some(coset) = coset else { return Ok(None) };
    let Some(exclusion) = exclusion::exclude(instance, &model, &coset, &goals)? else { return Ok(None) };
    let grounds = induction::grounds(&coset, &exclusion.laws(), MAX_STATED_LAWS, instance.limits())?;
    let proof = LinearProof {
        coordinates: model.coordinates.clone(),
        origin: coset.origin.clone(),
        exclusion,
        grounds,
    };
    let rules = check::LinearRules { instance, model: &model, coset: &coset, goals: &goals, states };
    Ok(accepted(rules.verify(&proof)?).then_some(proof))
}

/// A proof that the checker refuses shows a fault in the prover. It is dropped, and a search then decides the case.
fn accepted(is_valid: bool) -> bool {
    #[cfg(test)]
    assert!(is_valid, "the checker has refused a proof");
    is_valid
}
