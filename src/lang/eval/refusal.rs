//! Why a move, a start or a case is refused, in the author's words where there are any, and what such a move is called.

use super::statement::{Flow, OnFailure};
use super::{Breach, Case, Machine, State};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::limits::{Halt, Run, unless_failed};
use crate::base::value::Value;
use crate::lang::typing::rules::{Move, Pattern, Statement};

/// The most steps that are spent on the name of a move which is not made.
const REHEARSAL_STEPS: u64 = 1 << 16;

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
    pub(super) fn explain(&self, case: &Case) -> String {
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
        for accept in &self.case.rules.accepts {
            let run = |machine: &mut Self| machine.explaining(&accept.statements);
            if let Flow::Refused(span) = self.in_frame(self.stack.len(), accept.locals, run)? {
                return Ok(Some(match self.reason.take() {
                    Some(reason) => Diagnostic::new(reason),
                    None => Diagnostic::new("the puzzle does not accept this input")
                        .note(Refusal::Require(span).explain(self.case)),
                }));
            }
        }
        Ok(None)
    }

    /// Why the move being visited is refused, as it follows "because".
    pub fn cause(&mut self, rule: &Move, refusal: &Refusal) -> Run<String> {
        Ok(match (self.reason_for(rule, refusal)?, refusal) {
            (Some(reason), _) => reason.strip_suffix('.').unwrap_or(&reason).to_owned(),
            (None, Refusal::Always(index)) => {
                format!("it would break the rule \"{}\"", self.case.rules.always[*index].0.replace('_', " "))
            }
            (None, _) => refusal.explain(self.case),
        })
    }

    /// The name that the refused move being visited would have had, as far as that can be told.
    pub fn name_of_refused(&mut self, rule: &Move) -> Run<Option<String>> {
        self.rehearse(rule)?;
        unless_failed(self.name(rule))
    }

    /// The name of the move that has just failed, or its template if the failure has left a part of it unknown.
    pub(super) fn name_of_failed(&mut self, rule: &Move) -> Option<String> {
        match self.rehearse(rule).ok()? >= rule.naming {
            true => self.name(rule).ok(),
            false => Some(self.case.rules.quote_string(rule.span)),
        }
    }

    /// Gives the locals in a move's name their values, with no heed to `require`, and says how many statements ran.
    /// A move that was refused for good reason may well fail or never end, and its name seldom needs what comes after.
    fn rehearse(&mut self, rule: &Move) -> Run<usize> {
        if rule.naming == 0 {
            return Ok(0);
        }
        for statement in &rule.statements {
            if let Statement::Let(Pattern::Local(slot), _) = statement {
                self.stack[self.base + slot] = Value::Int(0);
            }
        }
        let before = self.state.clone();
        self.on_failure = OnFailure::PassOver { until: self.steps + REHEARSAL_STEPS };
        let outcomes = rule.statements.chunks(1).map(|statement| unless_failed(self.statements(statement)));
        let ran = outcomes.map_while(Result::transpose).try_fold(0, |ran, outcome| outcome.map(|_| ran + 1));
        (self.on_failure, self.state) = (OnFailure::Refuse, before);
        ran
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
