//! Shows that no alternative of the goal lies in the coset, with as few and as simple laws as it can find.

use itertools::Itertools;
use num_integer::Integer;

use super::coset::{Coset, derive};
use super::goal::{Alternative, Condition, propagate};
use super::lattice::add_multiple;
use super::law::Law;
use crate::base::limits::Run;
use crate::ir::{Coordinate, Model};
use crate::lang::instance::Instance;

/// The most equalities that are tried one at a time, for a shorter proof than all of them give.
const TRIED_ALONE: usize = 8;

/// Every goal that keeps the `premises` breaks one of the `breaches`.
#[derive(Default)]
pub struct Exclusion {
    /// Equalities that narrow the goal down.
    pub premises: Vec<Law>,
    /// Laws, with what each kind of goal needs of them.
    pub breaches: Vec<(Law, Vec<Need>)>,
    /// For each alternative of the goal. There is none where the bounds and the premises already rule it out.
    pub(super) contradictions: Vec<Option<Contradiction>>,
}

/// Shows that one alternative of the goal breaks a law.
pub(super) struct Contradiction {
    /// The law's place among the breaches.
    pub breach: usize,
    pub conditions: Combination,
}

/// Conditions that a goal meets, each with a multiplier. Their forms add up to a law.
type Combination = Vec<(i128, Condition)>;

pub enum Need {
    /// The sum itself, whatever its modulus.
    Exactly(i128),
    Remainder(i128),
    /// Any of a range, which does not have that of the start.
    Another,
}

impl Need {
    pub fn value(&self) -> Option<i128> {
        if let Self::Exactly(value) | Self::Remainder(value) = self { Some(*value) } else { None }
    }
}

struct Prover<'a> {
    instance: &'a Instance<'a>,
    model: &'a Model,
    coset: &'a Coset,
}

pub fn exclude(
    instance: &Instance,
    model: &Model,
    coset: &Coset,
    goals: &[Alternative],
) -> Run<Option<Exclusion>> {
    let prover = Prover { instance, model, coset };
    let Some(laws) = coset.lattice.laws() else { return Ok(None) };
    let (mut premises, len) =
        (laws.into_iter().filter(|law| law.modulus == 0).collect_vec(), coset.origin.len());
    if prover.prove(&premises, goals)?.is_none() && premises.len() < 2 {
        return Ok(None);
    }
    for index in 0..premises.len().min(4 * TRIED_ALONE) {
        let law = premises.remove(index);
        premises.insert(index, law.simplify(&premises, len, |_| true));
    }
    premises.sort_by_key(Law::weight);
    let Some(mut proof) = prover.prove(&premises, goals)? else { return Ok(None) };
    for fewer in [&[][..]].into_iter().chain(premises.chunks(1).take(TRIED_ALONE)) {
        if let Some(shorter) = prover.prove(fewer, goals)?.filter(|shorter| shorter.size() < proof.size()) {
            proof = shorter;
        }
    }
    Ok(Some(proof))
}

impl Exclusion {
    /// The laws that it rests on.
    pub fn laws(&self) -> Vec<Law> {
        let laws = self.premises.iter().chain(self.breaches.iter().map(|(law, _)| law));
        laws.filter(|law| !law.terms.is_empty()).cloned().collect()
    }

    /// Of two that are as long, the one with fewer premises is plainer: it says what the goals have instead.
    fn size(&self) -> (usize, usize, usize) {
        let laws = || self.premises.iter().chain(self.breaches.iter().map(|breach| &breach.0));
        (laws().count(), laws().map(|law| law.terms.len()).sum(), self.premises.len())
    }
}

impl Prover<'_> {
    fn prove(&self, premises: &[Law], goals: &[Alternative]) -> Run<Option<Exclusion>> {
        let mut proof = Exclusion { premises: premises.to_vec(), ..Exclusion::default() };
        for goal in goals {
            self.instance.limits().poll()?;
            let Some(fixed) =
                fixed_coordinates(self.instance, self.model, goal, premises, &self.coset.origin)
            else {
                proof.contradictions.push(None);
                continue;
            };
            let breach = self.reused(&proof, &fixed).or_else(|| self.breach(goal, &fixed));
            let breach =
                breach.map(|(law, value, conditions)| (self.need(&law, value, &fixed), law, conditions));
            let missed =
                || self.missed(goal).map(|(law, condition)| (Need::Another, law, vec![(1, condition)]));
            let Some((need, law, conditions)) = breach.or_else(missed) else { return Ok(None) };
            let breach = proof.breaches.iter().position(|breach| breach.0 == law).unwrap_or_else(|| {
                proof.breaches.push((law, Vec::new()));
                proof.breaches.len() - 1
            });
            proof.breaches[breach].1.push(need);
            proof.contradictions.push(Some(Contradiction { breach, conditions }));
        }
        Ok(Some(proof))
    }

    /// One number is plainer than its remainder, but a sum of several is not.
    fn need(&self, law: &Law, value: i128, fixed: &[Option<i128>]) -> Need {
        match law.terms[..] {
            _ if law.modulus == 0 => Need::Exactly(value),
            [(index, 1)]
                if let (Coordinate::Cell { .. }, Some(cell)) =
                    (self.model.coordinates[index], fixed[index]) =>
            {
                Need::Exactly(cell)
            }
            _ => Need::Remainder(value),
        }
    }

    /// A law that keeps one of a goal's sums out of its whole range, and that condition of the goal.
    fn missed(&self, goal: &Alternative) -> Option<(Law, Condition)> {
        goal.iter().filter(|(_, [low, high])| low < high).find_map(|condition @ (form, [low, high])| {
            let sum = Law { modulus: 0, ..form.clone() };
            let step = self.coset.lattice.project(std::slice::from_ref(&sum))?.step(0).gcd(&form.modulus);
            let above = sum.value(&self.coset.origin)? - low;
            let nearest = above.checked_rem_euclid(step).unwrap_or(above);
            (!(0..=high - low).contains(&nearest))
                .then(|| (Law::new(&form.factors(self.coset.origin.len()), step), condition.clone()))
        })
    }

    /// A law that the proof has already, if these coordinates break it too, with its value there.
    fn reused(&self, proof: &Exclusion, fixed: &[Option<i128>]) -> Option<(Law, i128, Combination)> {
        let point = fixed.iter().map(|value| value.unwrap_or(0)).collect_vec();
        let mut settled = proof
            .breaches
            .iter()
            .map(|breach| &breach.0)
            .filter(|law| law.terms.iter().all(|term| fixed[term.0].is_some()));
        settled.find_map(|law| {
            let value = law.value(&point)?;
            (value != law.value(&self.coset.origin)?).then(|| {
                let condition =
                    |&(index, factor): &(usize, i128)| (factor, (Law::coordinate(index), [point[index]; 2]));
                (law.clone(), value, law.terms.iter().map(condition).collect())
            })
        })
    }

    /// The simplest law that is broken by what the goal fixes, with its value there.
    fn breach(&self, goal: &Alternative, fixed: &[Option<i128>]) -> Option<(Law, i128, Combination)> {
        let coordinates =
            fixed.iter().enumerate().filter_map(|(index, value)| Some((Law::coordinate(index), (*value)?)));
        let equations = goal.iter().filter(|(form, [low, high])| {
            low == high && form.terms.iter().any(|term| fixed[term.0].is_none())
        });
        // More equations than coordinates would only repeat each other.
        let equations = equations.take(fixed.len()).map(|(form, [value, _])| (form.clone(), *value));
        let (forms, targets): (Vec<_>, Vec<_>) = coordinates.chain(equations).unzip();
        let origin: Vec<_> =
            forms.iter().map(|form| form.value(&self.coset.origin)).collect::<Option<_>>()?;

        let mut values = self.coset.lattice.project(&forms)?;
        for (index, form) in forms.iter().enumerate().filter(|(_, form)| form.modulus != 0) {
            values.insert(Law { terms: vec![(index, form.modulus)], modulus: 0 }.factors(forms.len()))?;
        }
        let laws = values.laws()?;
        let is_broken = |law: &Law| {
            law.value(&targets).zip(law.value(&origin)).is_some_and(|(there, here)| there != here)
        };
        let broken =
            laws.iter().filter(|law| is_broken(law)).sorted_by_key(|law| law.weight()).take(TRIED_ALONE);
        let law =
            broken.map(|law| law.clone().simplify(&laws, forms.len(), is_broken)).min_by_key(Law::weight)?;

        let mut factors = vec![0; fixed.len()];
        law.terms.iter().try_for_each(|&(form, times)| {
            add_multiple(&mut factors, times, &forms[form].factors(fixed.len()))
        })?;
        // A sum reads best if it begins with a plus.
        let sign = Law::new(&factors, law.modulus).terms.first().map_or(1, |term| term.1.signum());
        let value = sign * law.value(&targets)?;
        let factors = factors.iter().map(|factor| sign * factor).collect_vec();
        let conditions =
            law.terms.iter().map(|&(form, times)| (sign * times, (forms[form].clone(), [targets[form]; 2])));
        let value = value.checked_rem_euclid(law.modulus).unwrap_or(value);
        Some((Law::new(&factors, law.modulus), value, conditions.collect()))
    }
}

/// The value of each coordinate that has only one, in the goals of one alternative that keep the premises as they are at
/// the origin. `None` if the bounds leave no such goal.
pub(super) fn fixed_coordinates(
    instance: &Instance,
    model: &Model,
    goal: &Alternative,
    premises: &[Law],
    origin: &[i128],
) -> Option<Vec<Option<i128>>> {
    let kept = premises.iter().filter_map(|law| Some((law.clone(), [law.value(origin)?; 2]))).collect_vec();
    let mut bounds = model.nodes.iter().map(|&node| model.graph.interval(node).ends()).collect_vec();
    propagate(&mut bounds, goal.iter().chain(&kept)).then_some(())?;
    let coordinates =
        || model.coordinates.iter().zip(bounds.iter().map(|&[low, high]| (low == high).then_some(low)));
    let codes = |wanted| {
        let is_cell = |coordinate: &Coordinate| matches!(coordinate, Coordinate::Cell { variable, .. } if *variable == wanted);
        let cells = coordinates().filter(|(coordinate, _)| is_cell(coordinate));
        cells.map(|(_, code)| Some(code? as u64)).collect::<Option<Vec<_>>>()
    };
    let value = |(&coordinate, bounded): (_, Option<i128>)| match coordinate {
        Coordinate::Cell { .. } => bounded,
        Coordinate::Parity { variable } | Coordinate::Position { variable, .. } => {
            bounded.or_else(|| Some(derive(instance, coordinate, &codes(variable)?)))
        }
    };
    Some(coordinates().map(value).collect())
}
