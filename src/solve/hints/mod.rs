//! The file's hints, `[symmetry]` and `estimate`, and what an answer may rest on.
//!
//! The rules alone decide what is best and what is impossible. A hint that is proved from the rules is used freely. One
//! that the user trusts is used too, but is tested on a sample of states. Any other hint may find an answer, and that
//! answer is then confirmed by a search that does without the hint.

mod confirm;
mod estimate;
mod sample;
#[cfg(test)]
mod tests;

use crate::base::limits::{During, Run, Task};
use crate::engine::Space;
use crate::lang::typing::rules::Hint;
use crate::proof::symmetry::Strength;
use crate::search::System;
pub(super) use estimate::require_bound_along;
use sample::{Thoroughness, test_estimate, test_symmetry};

/// The hints that a case's searches use and that are not proved.
#[derive(Clone, Default)]
pub struct Hints {
    /// The hints that the user says to believe.
    pub trusted: Vec<Hint>,
    /// The hints that are neither trusted nor proved. An answer must be confirmed without them.
    pub doubted: Vec<Hint>,
    /// The hints that are doubted for an answer which is read from a graph of standard forms, such as a count of all
    /// best solutions. That needs a stronger proof of the symmetry.
    pub doubted_in_graph: Vec<Hint>,
}

impl Hints {
    pub fn of(space: &Space) -> Run<Self> {
        let mut hints = Self::default();
        // An external search has no use for an estimate.
        let has_estimate = space.profile().has_estimate && space.settings.external.is_none();
        for (hint, is_used) in [(Hint::Estimate, has_estimate), (Hint::Symmetry, space.is_symmetric())] {
            if is_used && is_trusted(space, hint) {
                hints.trusted.push(hint);
            } else if is_used {
                let strength = proof_of(space, hint)?;
                hints.doubted.extend(strength.is_none().then_some(hint));
                hints.doubted_in_graph.extend((strength != Some(Strength::Canonical)).then_some(hint));
            }
        }
        Ok(hints)
    }

    pub fn doubts(&self, hint: Hint) -> bool {
        self.doubted.contains(&hint)
    }

    /// Whether states of one form may have moves to different forms.
    pub fn doubts_forms(&self) -> bool {
        self.doubted_in_graph.contains(&Hint::Symmetry)
    }

    pub fn trusts(&self, hint: Hint) -> bool {
        self.trusted.contains(&hint)
    }
}

/// Tests the symmetry for a command that counts or lists forms. Such a count is right by definition, but it would
/// mislead if the states of one form were unlike.
pub fn test_forms(space: &Space) -> Run<()> {
    match Hints::of(space)? {
        hints if hints.doubts_forms() => test_symmetry(space, Thoroughness::Careful, 0),
        hints if hints.trusts(Hint::Symmetry) => test_symmetry(space, Thoroughness::Quick, 0),
        _ => Ok(()),
    }
}

/// Tests each hint that is not proved, on every state of a small case and on the first states of a large one.
pub fn test_fully(space: &Space) -> Run<()> {
    if space.is_symmetric() && proof_of(space, Hint::Symmetry)? != Some(Strength::Canonical) {
        test_symmetry(space, Thoroughness::Full, 0)?;
    }
    if space.profile().has_estimate { test_estimate(space, None, Thoroughness::Full) } else { Ok(()) }
}

/// Whether the file or the command line says to believe a hint.
fn is_trusted(space: &Space, hint: Hint) -> bool {
    space.case.rules.trust.contains(&hint) || space.settings.trust.contains(&hint)
}

/// How much of a hint follows from the rules, if any. No proof is tried for an estimate.
fn proof_of(space: &Space, hint: Hint) -> Run<Option<Strength>> {
    match hint {
        Hint::Symmetry => Ok(space.settings.proofs.prove(space).during(Task::Hints)?.ok()),
        _ => Ok(None),
    }
}

/// Tells the log, if there is one, whether the symmetry is proved.
pub fn log_symmetry(space: &Space) -> Run<()> {
    if space.settings.log.is_some() && space.is_symmetric() {
        let proof = space.settings.proofs.prove(space).during(Task::Hints)?;
        space.log(|| match proof {
            Ok(Strength::Canonical) => "symmetry: proved from the rules".into(),
            Ok(Strength::Sound) => {
                "symmetry: proved from the rules, but like states may get several forms".into()
            }
            Err(obstacle) => format!("symmetry: not proved, as {}", obstacle.describe(&space.case.rules)),
        });
    }
    Ok(())
}
