//! Why a move, a start or a case is refused, in the author's words where there are any.

use super::statement::{Flow, OnFailure};
use super::{Breach, Case, Machine, State};
use crate::diagnostic::{Diagnostic, Span};
use crate::limits::{Halt, Run};
use crate::typing::rules::{Move, Statement};

/// Why a move is not available.
#[derive(Clone, Debug)]
pub enum Refusal {
    When(Span),
    Require(Span),
    /// This variable would leave its type.
    Type(usize, Breach),
    /// This entry of `[always]` would not hold.
    Always(usize),
}

impl Refusal {
    /// The cause, as it follows "because".
    fn explain(&self, case: &Case) -> String {
        let rules = &case.rules;
        match self {
            Self::When(span) => format!("`when = \"{}\"` does not hold", rules.quote(*span)),
            Self::Require(span) => format!("`require {}` does not hold", rules.quote(*span)),
            Self::Type(index, breach) => {
                let variable = &rules.variables[*index];
                case.domains[*index].explain(breach, &variable.name, &variable.type_.ty)
            }
            Self::Always(index) => format!("it would break `{}` of `[always]`", rules.always[*index].0),
        }
    }
}

impl Machine<'_> {
    /// Runs `accept`. What it returns is the refusal, which has yet to be given a place in the input.
    pub fn objection(&mut self) -> Run<Option<Diagnostic>> {
        let Some(accept) = &self.case.rules.accept else { return Ok(None) };
        let run = |machine: &mut Self| machine.explaining(&accept.statements);
        let Flow::Refused(span) = self.in_frame(self.stack.len(), accept.locals, run)? else {
            return Ok(None);
        };
        Ok(Some(match self.reason.take() {
            Some(reason) => Diagnostic::new(reason),
            None => Diagnostic::new("the puzzle does not accept this input")
                .note(Refusal::Require(span).explain(self.case)),
        }))
    }

    /// Why the move being visited is refused, as it follows "because".
    pub fn cause(&mut self, rule: &Move, refusal: &Refusal) -> Run<String> {
        Ok(match self.reason_for(rule, refusal)? {
            Some(reason) => reason.strip_suffix('.').unwrap_or(&reason).to_owned(),
            None => refusal.explain(self.case),
        })
    }

    /// The first reason that `[start]` gives for refusing the machine's state.
    pub fn reason_against_start(&mut self) -> Run<Option<String>> {
        let Some(rule) = &self.case.rules.start else { return Ok(None) };
        let mut first = None;
        self.each_combination(rule, &mut State::new(), &mut |machine, attempt| {
            if let (None, Err(refusal)) = (&first, &attempt.outcome) {
                first = machine.reason_for(rule, refusal)?;
            }
            Ok(())
        })?;
        Ok(first)
    }

    /// Makes the move being visited once more, for the words of the `require` that refuses it.
    fn reason_for(&mut self, rule: &Move, refusal: &Refusal) -> Run<Option<String>> {
        let Refusal::Require(_) = refusal else { return Ok(None) };
        let before = self.state.clone();
        let flow = self.explaining(&rule.statements);
        self.state = before;
        match flow {
            // The move is refused all the same if its template cannot be filled in.
            Ok(_) | Err(Halt::Error(_)) => Ok(self.reason.take()),
            Err(stopped) => Err(stopped),
        }
    }

    fn explaining(&mut self, statements: &[Statement]) -> Run<Flow> {
        self.on_failure = OnFailure::Explain;
        let flow = self.statements(statements);
        self.on_failure = OnFailure::Refuse;
        flow
    }
}
