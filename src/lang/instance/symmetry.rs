//! The words for what tells apart two states that a wrong `[symmetry]` gives one form.

use super::{Instance, Step};
use crate::base::diagnostic::Diagnostic;
use crate::base::limits::Run;
use crate::lang::typing::rules::Objective;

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
    /// The error for a wrong `[symmetry]`, with the states that show it if any are known.
    pub fn wrong_symmetry(&self, evidence: Option<Asymmetry>) -> Diagnostic {
        let span = self.case.rules.symmetry.as_ref().map(|symmetry| symmetry.span).unwrap_or_default();
        let notes = evidence.into_iter().flat_map(|Asymmetry { states: [first, second], difference }| {
            [format!("the first is {first}"), format!("the second is {second}"), difference]
        });
        let error = Diagnostic::at(span, "states with one standard form do not behave alike");
        notes.fold(error, Diagnostic::note).help(
            "states with one form must have matching moves, costs and goal status; correct `[symmetry]`, or remove it",
        )
    }

    /// Whether the symmetry is meant to keep the goal. It need not keep a condition from the command line.
    pub fn is_goal_symmetric(&self) -> bool {
        !self.case.rules.sees_past_symmetry
    }

    /// The standard form of a state.
    pub fn form(&self, state: &[u64]) -> Run<Vec<u64>> {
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
        Ok(Behaviour { is_goal: self.is_goal_symmetric() && self.is_goal(state)?, exits })
    }

    /// What tells apart two states of one form, if anything does.
    pub fn compare(&self, one: &[u64], other: &[u64]) -> Run<Option<Asymmetry>> {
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
