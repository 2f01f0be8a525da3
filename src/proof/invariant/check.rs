//! The checker of proofs. It searches for nothing and simplifies nothing, so it can be trusted further than the prover.
//!
//! A proof is checked twice: against the moves and the goal in symbolic form, which covers every state, and against the
//! evaluator on the states nearest to the start, which guards that symbolic form.

use indexmap::IndexSet;

use super::coset::{Coset, Sparse, locate};
use super::exclusion::{Contradiction, fixed_coordinates};
use super::goal::Alternative;
use super::lattice::{Vector, add_multiple};
use super::{GoalCounts, Grounds, Law, LetterProof, LinearProof};
use crate::base::limits::{Run, unless_failed};
use crate::ir::Model;
use crate::lang::instance::Instance;

/// The evaluator makes the moves from this many states.
const EVALUATED_STATES: usize = 8;

/// What a linear proof is checked against. The coset's lattice is only a witness: the checker verifies that too.
pub struct LinearRules<'a> {
    pub instance: &'a Instance<'a>,
    pub model: &'a Model,
    pub coset: &'a Coset,
    pub goals: &'a [Alternative],
    /// All the reachable states, if the proof rests on those and not on the moves.
    pub states: Option<&'a [u64]>,
}

impl LinearRules<'_> {
    pub fn verify(&self, proof: &LinearProof) -> Run<bool> {
        let mut laws = proof.exclusion.laws();
        if let Grounds::Inductive(supporting) = &proof.grounds {
            laws.extend_from_slice(supporting);
        }
        let keeps_laws = |state: &[u64]| {
            let point = locate(self.instance, &proof.coordinates, state);
            laws.iter()
                .all(|law| law.value(&point).is_some_and(|value| Some(value) == law.value(&proof.origin)))
        };
        for (index, state) in
            self.states.unwrap_or(&self.instance.starts).chunks(self.instance.width()).enumerate()
        {
            if index % 1024 == 0 {
                self.instance.limits().poll()?;
            }
            if !keeps_laws(state) || self.states.is_none() && !self.spans_state(state) {
                return Ok(false);
            }
        }
        let are_constant =
            laws.iter().all(|law| self.coset.lattice.rows().all(|row| law.value(row) == Some(0)));
        Ok((self.states.is_some() || are_constant && self.is_closed_under_moves()?)
            && self.goals.len() == proof.exclusion.contradictions.len()
            && self
                .goals
                .iter()
                .zip(&proof.exclusion.contradictions)
                .all(|(goal, why)| self.excludes(proof, goal, why))
            && holds_near_start(self.instance, keeps_laws)?)
    }

    fn spans_state(&self, state: &[u64]) -> bool {
        let mut offset = locate(self.instance, &self.model.coordinates, state);
        add_multiple(&mut offset, -1, &self.coset.origin).is_some() && self.spans(offset)
    }

    /// Whether a vector is a sum of the lattice's rows. Those are in echelon form, so back substitution tells.
    fn spans(&self, mut vector: Vector) -> bool {
        for row in self.coset.lattice.rows() {
            let Some(pivot) = row.iter().position(|&entry| entry != 0) else { continue };
            let times = vector[pivot] / row[pivot];
            if times != 0 && add_multiple(&mut vector, -times, row).is_none() {
                return false;
            }
        }
        vector.iter().all(|&entry| entry == 0)
    }

    /// Whether no move leads out of the coset. What a move adds to a state is affine in the state, so it is enough to
    /// look at the origin and along each row of the lattice.
    fn is_closed_under_moves(&self) -> Run<bool> {
        let (Coset { origin, lattice, .. }, Some(moves)) = (self.coset, &self.coset.moves) else {
            return Ok(false);
        };
        let spans_sum = |parts: Vec<(i128, &Sparse)>| {
            let mut sum = vec![0; origin.len()];
            let adds_up = parts
                .iter()
                .all(|(times, part)| add_multiple(&mut sum, *times, &self.coset.dense(part)).is_some());
            adds_up && self.spans(sum)
        };
        for (constant, columns) in &moves.shifts {
            self.instance.limits().poll()?;
            let at = |point: &Vector| {
                columns
                    .iter()
                    .map(|(index, column)| (point[*index], column))
                    .filter(|part| part.0 != 0)
                    .collect::<Vec<_>>()
            };
            let along_rows = lattice.rows().map(at).filter(|parts| !parts.is_empty());
            if !along_rows.chain([[at(origin), vec![(1, constant)]].concat()]).all(spans_sum) {
                return Ok(false);
            }
        }
        Ok(moves.freedoms.iter().all(|freedom| spans_sum(vec![(1, freedom)])))
    }

    /// Whether one alternative of the goal is ruled out, by its bounds or else by the contradiction.
    fn excludes(&self, proof: &LinearProof, goal: &Alternative, why: &Option<Contradiction>) -> bool {
        let Some(fixed) =
            fixed_coordinates(self.instance, self.model, goal, &proof.exclusion.premises, &proof.origin)
        else {
            return true;
        };
        let Some(Contradiction { breach, conditions }) = why else { return false };
        let (law, mut factors, mut range) =
            (&proof.exclusion.breaches[*breach].0, vec![0; fixed.len()], [0; 2]);
        let reduce = |number: i128| number.checked_rem_euclid(law.modulus).unwrap_or(number);
        let adds_up = conditions.iter().all(|(times, condition @ (form, [low, high]))| {
            let is_fixed =
                matches!(form.terms[..], [(index, 1)] if fixed[index] == Some(*low) && low == high);
            let ends = if *times < 0 { [*high, *low] } else { [*low, *high] };
            (is_fixed || goal.contains(condition))
                && times.checked_mul(form.modulus).map(reduce) == Some(0)
                && add_multiple(&mut factors, *times, &form.factors(fixed.len())).is_some()
                && add_multiple(&mut range, *times, &ends).is_some()
        });
        let misses_start = |start: i128| !(0..=range[1] - range[0]).contains(&reduce(start - range[0]));
        adds_up
            && Law::new(&factors, law.modulus) == *law
            && law.value(&proof.origin).is_some_and(misses_start)
    }
}

pub fn letters(instance: &Instance, proof: &LetterProof) -> Run<bool> {
    let is_reached = |count: i128| proof.remainders.contains(&count.rem_euclid(proof.modulus));
    let is_kept =
        |&(times, plus): &(i128, i128)| proof.remainders.iter().all(|count| is_reached(times * count + plus));
    let (GoalCounts::Values(goals) | GoalCounts::Remainders(goals)) = &proof.goals;
    let has_reached_count = |state: &[u64]| {
        let word = instance.layout.read(&instance.layout.fields[proof.variable], state);
        let letters: Vec<_> =
            word.items().iter().filter_map(|item| proof.alphabet.binary_search(&item.int()).ok()).collect();
        proof.head.is_none_or(|head| letters.first() == Some(&head))
            && is_reached(letters.iter().map(|&letter| proof.weights[letter]).sum())
    };
    Ok(instance.starts.chunks(instance.width()).all(has_reached_count)
        && proof.changes.iter().flatten().all(is_kept)
        && !goals.iter().copied().any(is_reached)
        && holds_near_start(instance, has_reached_count)?)
}

/// Whether an invariant holds, and the goal does not, in the states that the evaluator reaches first.
fn holds_near_start(instance: &Instance, invariant: impl Fn(&[u64]) -> bool) -> Run<bool> {
    let mut states = IndexSet::from([instance.start(0).to_vec()]);
    for index in 0..EVALUATED_STATES {
        let Some(state) = states.get_index(index) else { break };
        if unless_failed(instance.is_goal(state))? == Some(true) {
            return Ok(false);
        }
        let steps = unless_failed(instance.steps_from(state))?.unwrap_or_default();
        states.extend(steps.into_iter().map(|step| step.state));
    }
    Ok(states.iter().all(|state| invariant(state)))
}

#[cfg(test)]
mod tests {
    use super::super::{Certificate, goal, model, prove};
    use super::*;
    use crate::lang::instance::with_instance;

    /// Whether the checker accepts the proof that `a` is never odd, after `damage` to the proof or to the lattice.
    fn accepts(damage: fn(&mut LinearProof, &mut Coset)) -> bool {
        let file = "state.a = { type = '0..9000', start = 0 }
            move = [{ name = 'two', do = 'a += 2' }, { name = 'far', when = 'a > 8000', do = 'a += 6' }]
            goal.when = 'a == 7'";
        with_instance(file, |instance| {
            let Some(Certificate::Linear(mut proof)) = prove(instance, None).unwrap() else {
                panic!("no proof")
            };
            let mut model = model(instance).unwrap().unwrap();
            let goals = goal::alternatives(&model).unwrap();
            let (mut coset, _) = Coset::of_moves(instance, &mut model).unwrap().unwrap();
            damage(&mut proof, &mut coset);
            LinearRules { instance, model: &model, coset: &coset, goals: &goals, states: None }
                .verify(&proof)
                .unwrap()
        })
    }

    #[test]
    fn a_damaged_proof_is_refused() {
        assert!(accepts(|_, _| {}));
        assert!(!accepts(|proof, _| proof.exclusion.breaches[0].0.modulus = 4), "a law that a move breaks");
        assert!(!accepts(|proof, _| proof.origin[0] = 1), "a law that the start breaks");
        assert!(
            !accepts(|proof, _| proof.exclusion.contradictions[0] = None),
            "a goal that is not ruled out"
        );
        let other_goal = |proof: &mut LinearProof, _: &mut Coset| {
            proof.exclusion.contradictions[0].as_mut().unwrap().conditions[0].1.1 = [5, 5];
        };
        assert!(!accepts(other_goal), "a condition that the goal does not have");
        let odd_move = |_: &mut LinearProof, coset: &mut Coset| {
            coset.moves.as_mut().unwrap().shifts.insert((vec![(0, 3)], Vec::new()));
        };
        assert!(!accepts(odd_move), "a move that leaves the lattice");
    }

    #[test]
    fn a_damaged_count_of_letters_is_refused() {
        let file = "state.w = { type = \"[..40] char('AB')\", start = \"'AB'\" }
            move = [{ name = 'double', do = 'w = w ++ w' }]
            goal.when = \"w == 'AAAB'\"";
        with_instance(file, |instance| {
            let Some(Certificate::Letters(mut proof)) = prove(instance, None).unwrap() else {
                panic!("no proof")
            };
            assert!(letters(instance, &proof).unwrap());
            proof.remainders.pop_last();
            assert!(!letters(instance, &proof).unwrap());
        });
    }
}
