//! A [`Space`] as the searches see it.

use super::{Space, Worker};
use crate::base::diagnostic::Diagnostic;
use crate::base::limits::{Halt, Run};
use crate::lang::instance::{Instance, abridge};
use crate::lang::typing::rules;
use crate::search::{Objective, Path, Profile, Resources, System};

/// How many states are looked through for two that show why a search by symmetry has contradicted itself.
const COMPARED_STATES: usize = 100_000;

impl System for Space<'_> {
    type Worker<'w>
        = Worker<'w>
    where
        Self: 'w;

    #[inline]
    fn profile(&self) -> Profile {
        self.profile
    }

    #[inline]
    fn resources(&self) -> Resources<'_> {
        Resources {
            limits: self.limits(),
            threads: self.threads(),
            thresholds: &self.settings.thresholds.search,
            log: self.settings.log,
        }
    }

    fn starts(&self) -> &[u64] {
        &self.instance.starts
    }

    fn worker(&self) -> Worker<'_> {
        Worker::new(self)
    }

    fn index_size(&self) -> Run<Option<u64>> {
        Ok(self.index()?.map(|index| index.size))
    }

    fn known_index_size(&self) -> Option<u64> {
        self.known_index().map(|index| index.size)
    }

    fn check(&self, state: &[u64]) -> Run<()> {
        Ok(self.instance.check_state(state)?)
    }

    fn blame(&self, halt: Halt, path: &Path) -> Halt {
        if path.0.is_empty() || !matches!(halt, Halt::Error(_)) {
            return halt;
        }
        self.replay(path).map_or_else(|earlier| earlier, |walk| walk.blame(halt))
    }

    fn blame_cycle(&self, error: Diagnostic, path: &Path, moves: usize) -> Halt {
        let mut walk = match self.replay(path) {
            Ok(walk) => walk,
            Err(earlier) => return earlier,
        };
        let cycle = walk.steps.split_off(walk.steps.len() - moves);
        let names = cycle.iter().map(|step| step.name.as_str()).collect();
        let error = error.note(format!("the cycle is {}", abridge(names)));
        walk.blame(self.in_state(error, walk.end()).into())
    }

    fn explain_invalid_label(&self, position: &[u64]) -> Option<Halt> {
        self.choices(position).err()
    }

    fn inconsistent(&self) -> Halt {
        if !self.is_symmetric() {
            return self.lost_path();
        }
        // The error stands even if the search for an example fails.
        self.wrong_symmetry(self.find_asymmetry(COMPARED_STATES).unwrap_or_default()).into()
    }
}

pub(super) fn profile(instance: &Instance) -> Profile {
    let rules = &instance.case.rules;
    let unit_cost = instance.unit_cost();
    Profile {
        objective: rules.objective.into(),
        has_costs: unit_cost.is_none(),
        unit_cost: unit_cost.unwrap_or(1),
        has_goal: rules.goal.is_some(),
        has_estimate: rules.estimate.is_some(),
        is_symmetric: instance.is_symmetric(),
        ..Profile::plain(instance.width())
    }
}

impl From<rules::Objective> for Objective {
    fn from(objective: rules::Objective) -> Self {
        match objective {
            rules::Objective::MinSum => Self::MinSum,
            rules::Objective::MaxSum => Self::MaxSum,
            rules::Objective::MinMax => Self::MinMax,
            rules::Objective::MaxMin => Self::MaxMin,
        }
    }
}
