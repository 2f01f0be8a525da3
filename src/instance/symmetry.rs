//! The evidence that a `[symmetry]` is wrong: two reachable states that share a form and do not behave alike.
//!
//! A search keeps one state of each form, so it can tell at most that something is amiss. The evidence comes from
//! going through real states on the evaluator, nearest first.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::{Instance, Step};
use crate::limits::Run;
use crate::typing::rules::Objective;

/// Two states of one form, and what tells them apart.
pub struct Asymmetry {
    /// As they are printed.
    pub states: [String; 2],
    /// It speaks of "the first" and "the second".
    pub difference: String,
}

/// All that states of one form must agree on.
struct Behaviour {
    is_goal: bool,
    /// The moves that lead out of the form, each with the form that it leads to. Under "max-sum" any move that
    /// changes the state is among them, as it earns.
    exits: Vec<(Step, Vec<u64>)>,
}

impl Instance<'_> {
    /// Looks among the first `most` states.
    pub fn find_asymmetry(&self, most: usize) -> Run<Option<Asymmetry>> {
        let mut states: IndexSet<_> =
            self.starts.chunks(self.width()).take(most).map(<[u64]>::to_vec).collect();
        let mut first_of_form = FxHashMap::default();
        for number in 0..most {
            let Some(state) = states.get_index(number).cloned() else { break };
            self.limits().poll()?;
            let first = *first_of_form.entry(self.form(&state)?).or_insert(number);
            if first != number
                && let Some(asymmetry) = self.compare(&states[first], &state)?
            {
                return Ok(Some(asymmetry));
            }
            if states.len() < most {
                states.extend(self.steps_from(&state)?.into_iter().map(|step| step.state));
            }
        }
        Ok(None)
    }

    fn form(&self, state: &[u64]) -> Run<Vec<u64>> {
        let mut machine = self.machine_at(state);
        machine.standardize()?;
        Ok(self.layout.pack(&machine.state))
    }

    fn behaviour(&self, state: &[u64]) -> Run<Behaviour> {
        let (own, mut exits) = (self.form(state)?, Vec::new());
        for step in self.steps_from(state)? {
            let form = self.form(&step.state)?;
            if form != own || self.case.rules.objective == Objective::MaxSum && step.state != state {
                exits.push((step, form));
            }
        }
        Ok(Behaviour { is_goal: self.is_goal(state)?, exits })
    }

    fn compare(&self, one: &[u64], other: &[u64]) -> Run<Option<Asymmetry>> {
        let (of_one, of_other) = (self.behaviour(one)?, self.behaviour(other)?);
        let found = |states: [&[u64]; 2], difference| Asymmetry {
            states: states.map(|state| self.describe(state)),
            difference,
        };
        let forward = self.excess(&of_one, &of_other).map(|difference| found([one, other], difference));
        Ok(forward
            .or_else(|| self.excess(&of_other, &of_one).map(|difference| found([other, one], difference))))
    }

    /// Something that the first has and the second lacks.
    fn excess(&self, first: &Behaviour, second: &Behaviour) -> Option<String> {
        if first.is_goal != second.is_goal {
            return first.is_goal.then(|| "the first is a goal, and the second is not".into());
        }
        first.exits.iter().find_map(|(step, form)| {
            let matching = second.exits.iter().filter(|(_, other)| other == form);
            let costs: Vec<_> = matching.map(|(other, _)| other.cost).collect();
            if costs.contains(&step.cost) {
                return None;
            }
            let price = if costs.is_empty() { String::new() } else { format!(" at a cost of {}", step.cost) };
            let (name, after) = (&step.name, self.describe(&step.state));
            Some(format!(
                "from the first, the move `{name}` leads to {after}; no move from the second leads to that form{price}"
            ))
        })
    }
}
