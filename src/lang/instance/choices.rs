//! The moves of a game or of a puzzle with chance, as the evaluator makes them: each with its name and its outcomes.

use super::{Instance, Step, Walk};
use crate::base::diagnostic::Diagnostic;
use crate::base::label::Label;
use crate::base::limits::Run;

/// An available move.
#[derive(Clone, Debug)]
pub struct Choice {
    pub name: String,
    /// At least one. The name of an outcome of `chance` ends with the values of the `chance` names, as in `roll: 6`.
    pub outcomes: Vec<Step>,
}

impl Step {
    /// In a game or a puzzle with chance, a step's cost is a label.
    pub fn label(&self) -> Label {
        Label(self.cost)
    }
}

impl Instance<'_> {
    /// The moves available in a position, in order.
    pub fn choices(&self, state: &[u64]) -> Run<Vec<Choice>> {
        let mut choices = Vec::<Choice>::new();
        let tried = self.machine_at(state).each_move(&mut |machine, attempt| {
            let (Ok(after), rule) = (attempt.outcome, attempt.rule) else { return Ok(()) };
            let label = Label(machine.cost(rule)?);
            if label == Label::INVALID {
                let error = Diagnostic::at(rule.span, "this move's weight, points or cost is out of range");
                return Err(error
                    .help("a weight is from 0 to 2^30 - 1, and points and costs are less than 2^30 from 0")
                    .into());
            }
            if !label.is_outcome() || label == Label::BEGINNING {
                let pieces = rule.chance.as_ref().map_or(rule.name.len(), |chance| chance.name_pieces);
                choices.push(Choice { name: machine.pieces(&rule.name[..pieces])?, outcomes: Vec::new() });
            }
            if let Some(choice) = choices.last_mut().filter(|_| label != Label::BEGINNING) {
                let (name, state) = (machine.name(rule)?, self.layout.pack(after));
                let rule = self.case.rules.moves.element_offset(rule).unwrap_or(0);
                choice.outcomes.push(Step { rule, name, cost: label.0, state });
            }
            Ok(())
        });
        tried.map_err(|halt| halt.explain(|error| self.in_state(error, state)))?;
        choices.retain(|choice| !choice.outcomes.is_empty());
        Ok(choices)
    }

    /// Who is to move at the start of a game: 0 or 1.
    pub fn first_to_move(&self) -> Run<usize> {
        let Some(valued) = &self.case.rules.valued else { return Ok(0) };
        match self.machine().run(&valued.begins)?.int() {
            player @ 0..=1 => Ok(player as usize ^ usize::from(self.has_turn_passed)),
            other => Err(Diagnostic::at(
                valued.begins.expr.span,
                format!("`begins` is {other}, which is no player"),
            )
            .help("give a player's label, or 0 or 1")
            .into()),
        }
    }

    /// Whether a game's walk leaves the other player to move.
    pub fn passes_turn(&self, walk: &Walk) -> bool {
        let passes = walk.steps.iter().filter(|step| !step.label().again()).count();
        self.case.rules.is_game() && passes % 2 == 1
    }

    /// The label of player 0 or 1.
    pub fn player_name(&self, player: usize) -> &str {
        let players = self.case.rules.valued.as_ref().and_then(|valued| valued.players.as_ref());
        players.map_or("", |players| &players.labels[player])
    }
}
