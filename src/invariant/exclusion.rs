//! Shows that no alternative of the goal lies in the coset, with as few and as simple laws as it can find.

use itertools::Itertools;
use num_integer::Integer;

use super::coset::{Coset, derive};
use super::goal::{Alternative, Condition, propagate};
use super::lattice::add_multiple;
use super::law::Law;
use crate::instance::Instance;
use crate::ir::{Coordinate, Model};
use crate::limits::Run;

/// The most equalities that are tried one at a time, for a shorter proof than all of them give.
const TRIED_ALONE: usize = 8;

/// Every goal that keeps the `premises` breaks one of the `breaches`.
#[derive(Default)]
pub struct Proof {
    /// Equalities that narrow the goal down.
    pub premises: Vec<Law>,
    /// Laws, with what each kind of goal needs of them.
    pub breaches: Vec<(Law, Vec<Need>)>,
}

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
) -> Run<Option<Proof>> {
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

impl Proof {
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
    fn prove(&self, premises: &[Law], goals: &[Alternative]) -> Run<Option<Proof>> {
        let kept = premises.iter().filter_map(|law| Some((law.clone(), [law.value(&self.coset.origin)?; 2])));
        let (kept, mut proof): (Vec<Condition>, _) =
            (kept.collect(), Proof { premises: premises.to_vec(), ..Proof::default() });
        for goal in goals {
            self.instance.limits().poll()?;
            let mut bounds =
                self.model.nodes.iter().map(|&node| self.model.graph.interval(node).ends()).collect_vec();
            if !propagate(&mut bounds, goal.iter().chain(&kept)) {
                continue;
            }
            let fixed = self.fixed(&bounds);
            let breach = self.reused(&proof, &fixed).or_else(|| self.breach(goal, &fixed));
            let breach = breach.map(|(law, value)| (self.need(&law, value, &fixed), law));
            let Some((need, law)) = breach.or_else(|| Some((Need::Another, self.missed(goal)?))) else {
                return Ok(None);
            };
            match proof.breaches.iter_mut().find(|breach| breach.0 == law) {
                Some((_, needs)) => needs.push(need),
                None => proof.breaches.push((law, vec![need])),
            }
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

    /// A law that keeps one of a goal's sums out of its whole range.
    fn missed(&self, goal: &Alternative) -> Option<Law> {
        goal.iter().filter(|(_, [low, high])| low < high).find_map(|(form, [low, high])| {
            let sum = Law { modulus: 0, ..form.clone() };
            let step = self.coset.lattice.project(std::slice::from_ref(&sum))?.step(0).gcd(&form.modulus);
            let above = sum.value(&self.coset.origin)? - low;
            let nearest = above.checked_rem_euclid(step).unwrap_or(above);
            (!(0..=high - low).contains(&nearest))
                .then(|| Law::new(&form.factors(self.coset.origin.len()), step))
        })
    }

    /// The value of each coordinate that the bounds leave only one.
    fn fixed(&self, bounds: &[[i128; 2]]) -> Vec<Option<i128>> {
        let coordinates = || {
            self.model.coordinates.iter().zip(bounds.iter().map(|&[low, high]| (low == high).then_some(low)))
        };
        let codes = |wanted| {
            let cells = coordinates().filter(|(coordinate, _)| matches!(coordinate, Coordinate::Cell { variable, .. } if *variable == wanted));
            cells.map(|(_, code)| Some(code? as u64)).collect::<Option<Vec<_>>>()
        };
        let value = |(&coordinate, bounded): (_, Option<i128>)| match coordinate {
            Coordinate::Cell { .. } => bounded,
            Coordinate::Parity { variable } | Coordinate::Position { variable, .. } => {
                bounded.or_else(|| Some(derive(self.instance, coordinate, &codes(variable)?)))
            }
        };
        coordinates().map(value).collect()
    }

    /// A law that the proof has already, if these coordinates break it too, with its value there.
    fn reused(&self, proof: &Proof, fixed: &[Option<i128>]) -> Option<(Law, i128)> {
        let point = fixed.iter().map(|value| value.unwrap_or(0)).collect_vec();
        let mut settled = proof
            .breaches
            .iter()
            .map(|breach| &breach.0)
            .filter(|law| law.terms.iter().all(|term| fixed[term.0].is_some()));
        settled.find_map(|law| {
            let value = law.value(&point)?;
            (value != law.value(&self.coset.origin)?).then(|| (law.clone(), value))
        })
    }

    /// The simplest law that is broken by what the goal fixes, with its value there.
    fn breach(&self, goal: &Alternative, fixed: &[Option<i128>]) -> Option<(Law, i128)> {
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
        Some((Law::new(&factors, law.modulus), value.checked_rem_euclid(law.modulus).unwrap_or(value)))
    }
}
