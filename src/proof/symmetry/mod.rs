//! Proves from the rules that a file's `[symmetry]` is right, for every state inside the types.
//!
//! The proof has two steps. `generators.rs` finds a few rearrangements of the state, such that a sequence of them leads
//! from any state to its standard form. `automorphism.rs` shows that each of them keeps the goal, the moves and their
//! costs. Two states with one form are then images of each other, and so are equally far from a goal.
//!
//! Both steps run the rules on an unknown state, and compare the terms that come out. So a proof may fail for a
//! symmetry that is right, but it cannot succeed for one that is wrong.

mod arrays;
mod automorphism;
mod cells;
mod execution;
mod generators;
mod numbers;
mod terms;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex};

use crate::base::diagnostic::{Span, shorten};
use crate::base::limits::{Run, lock, unless_failed};
use crate::base::value::Value;
use crate::lang::eval::Domain;
use crate::lang::instance::Instance;
use crate::lang::typing::rules::{Move, Rules};
use automorphism::Behaviour;
use cells::Cells;
use execution::{Attempt, Executor, Unfinished};

/// How many proofs are kept for later cases.
const KEPT_PROOFS: usize = 32;

/// How much of a symmetry is proved.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Strength {
    /// States with one form are images of each other. That is all that a search for one best solution needs.
    Sound,
    /// All the images of a state also have one form. A graph of the forms then has the moves of every real state.
    Canonical,
}

/// Why a symmetry was not proved.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Obstacle {
    /// The standard form is not seen to be a rearrangement of the state.
    NoRearrangement,
    /// A rearrangement is not seen to keep the goal.
    Goal,
    /// A rearrangement is not seen to keep the moves.
    Moves,
    /// The loop or the range at this place cannot be written out.
    LongLoop(Span),
    Effort,
}

impl Obstacle {
    /// A clause that can follow "as".
    pub fn describe(self, rules: &Rules) -> String {
        match self {
            Self::NoRearrangement => {
                "it is neither a sort of like items nor a choice among images of the state".into()
            }
            Self::Goal => "the goal may tell apart the states that it rearranges".into(),
            Self::Moves => "the moves may tell apart the states that it rearranges".into(),
            Self::LongLoop(span) => format!("`{}` has no small bound", shorten(&rules.quote(span), 60)),
            Self::Effort => "the proof would take too long".into(),
        }
    }
}

/// An input, or a definition that uses no state.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Parameter {
    Input(usize),
    Constant(usize),
}

impl Parameter {
    /// `None` for a definition that fails to evaluate.
    fn value(self, instance: &Instance) -> Run<Option<Value>> {
        match self {
            Self::Input(index) => Ok(Some(instance.case.inputs[index].clone())),
            Self::Constant(index) => unless_failed(instance.machine().constant(index).cloned()),
        }
    }
}

/// The result of a proof, and all of a case that the proof looked at.
struct Proof {
    rules: Arc<Rules>,
    types: Vec<Domain>,
    parameters: BTreeMap<Parameter, Option<Value>>,
    result: Result<Strength, Obstacle>,
}

/// The latest proofs. Cases often differ only in their start, and then one proof serves them all.
#[derive(Default)]
pub struct ProofCache(Mutex<VecDeque<Arc<Proof>>>);

impl ProofCache {
    /// Proves the symmetry of a case, or says why it cannot. A file that has none needs no proof.
    pub fn prove(&self, instance: &Instance) -> Run<Result<Strength, Obstacle>> {
        let case = instance.case;
        let Some(symmetry) = &case.rules.symmetry else { return Ok(Ok(Strength::Canonical)) };
        let earlier = lock(&self.0).clone();
        for proof in earlier {
            if proof.applies_to(instance)? {
                return Ok(proof.result);
            }
        }
        let mut executor = Executor::new(instance);
        let result = match prove(&mut executor, symmetry) {
            Ok(strength) => Ok(strength),
            Err(Unfinished::Obstacle(obstacle)) => Err(obstacle),
            Err(Unfinished::Halt(halt)) => return Err(halt),
        };
        let (rules, types) = (case.rules.clone(), case.domains.clone());
        let mut proofs = lock(&self.0);
        proofs.push_front(Arc::new(Proof { rules, types, parameters: executor.parameters, result }));
        proofs.truncate(KEPT_PROOFS);
        Ok(result)
    }
}

impl Proof {
    fn applies_to(&self, instance: &Instance) -> Run<bool> {
        if !Arc::ptr_eq(&self.rules, &instance.case.rules) || self.types != instance.case.domains {
            return Ok(false);
        }
        for (parameter, value) in &self.parameters {
            if parameter.value(instance)? != *value {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

fn prove(executor: &mut Executor, symmetry: &Move) -> Attempt<Strength> {
    let cells = Cells::new(executor);
    let generators = generators::generators(executor, &cells, symmetry)?;
    if generators.is_empty() {
        return executor.spend(1).map(|()| Strength::Canonical);
    }
    let behaviour = Behaviour::of(executor, &cells, &cells.unknown())?;
    for generator in &generators {
        behaviour.require_kept_by(executor, &cells, generator)?;
    }
    let form = cells.form_of(executor, &cells.unknown(), symmetry)?;
    for generator in &generators {
        if cells.form_of(executor, &generator.image, symmetry)? != form {
            return Ok(Strength::Sound);
        }
    }
    executor.spend(1).map(|()| Strength::Canonical)
}
