//! Moves, start states and standard forms.

use super::statement::Flow;
use super::{Machine, Refusal, State};
use crate::base::diagnostic::Diagnostic;
use crate::base::diagnostic::grouped;
use crate::base::limits::Run;
use crate::base::value::Value;
use crate::lang::typing::rules::{Expr, Move, Objective, Pattern};

/// So many combinations of `[start]` would take hours to build.
const MAX_START_COMBINATIONS: u64 = 1 << 32;

/// One combination of a move's `for` names, tried. The machine is in the state before it, with its locals.
pub struct Attempt<'t> {
    pub rule: &'t Move,
    pub outcome: Result<&'t [Value], Refusal>,
}

type Visit<'v, 'a> = dyn FnMut(&mut Machine<'a>, Attempt) -> Run<()> + 'v;

impl<'a> Machine<'a> {
    /// Tries every move on the machine's state, in order.
    pub fn each_move(&mut self, visit: &mut Visit<'_, 'a>) -> Run<()> {
        self.each_move_of(&self.case.rules.moves, visit)
    }

    /// The same for some of the `[[move]]`s.
    pub fn each_move_of(&mut self, rules: &[Move], visit: &mut Visit<'_, 'a>) -> Run<()> {
        let mut spare = State::new();
        rules.iter().try_for_each(|rule| self.each_combination(rule, &mut spare, visit))
    }

    /// Puts the machine in the state that the variables' `start` values make.
    pub fn reset(&mut self) -> Run<()> {
        let declared = self.case.rules.variables.iter().zip(&self.case.domains);
        let values = declared
            .map(|(variable, domain)| self.initial(&variable.start, &variable.name, &variable.type_, domain));
        self.state = values.collect::<Run<_>>()?;
        Ok(())
    }

    /// Tries every start: the machine's state, or what `[start]` makes of it.
    pub fn each_start(&mut self, visit: &mut impl FnMut(Result<&[Value], Refusal>) -> Run<()>) -> Run<()> {
        match &self.case.rules.start {
            Some(rule) => {
                self.each_combination(rule, &mut State::new(), &mut |_, attempt| visit(attempt.outcome))
            }
            None => visit(self.broken_condition()?.map_or(Ok(&self.state), Err)),
        }
    }

    /// Refuses a `[start]` that has no `when`, and far more combinations than could ever be built. They are estimated from
    /// the length of each loop at the first item of those before it.
    pub fn refuse_endless_starts(&mut self) -> Run<()> {
        let Some(rule) =
            self.case.rules.start.as_ref().filter(|rule| rule.when.is_none() && rule.loops.len() > 1)
        else {
            return Ok(());
        };
        self.reset()?;
        let mut combinations = 1_u64;
        self.in_frame(self.stack.len(), rule.locals, |machine| {
            for (pattern, array) in &rule.loops {
                let mut len = 0;
                machine.each(array, |machine, value| {
                    if len == 0 {
                        machine.bind(pattern, value)?;
                    }
                    len += 1;
                    Ok(len < MAX_START_COMBINATIONS.isqrt())
                })?;
                combinations = combinations.saturating_mul(len);
                if len == 0 {
                    break;
                }
            }
            Run::Ok(())
        })?;
        if combinations < MAX_START_COMBINATIONS {
            return Ok(());
        }
        Err(Diagnostic::at(rule.span, format!("`[start]` has some {} combinations or more, and all are built before any is tested", grouped(combinations)))
            .help("put the conditions in `start.when`; or make each choice a move, so that a wrong one is dropped at once")
            .into())
    }

    /// Puts the machine's state into its standard form.
    pub fn standardize(&mut self) -> Run<()> {
        let Some(rule) = &self.case.rules.symmetry else { return Ok(()) };
        let before = self.state.clone();
        self.in_frame(self.stack.len(), rule.locals, |machine| machine.statements(&rule.statements))?;
        let Some(Refusal::Type(index, breach)) = self.broken_type(&before) else { return Ok(()) };
        let variable = &self.case.rules.variables[index];
        Err(Diagnostic::at(rule.span, "a standard form must be inside the state's types")
            .note(self.case.domains[index].explain(&breach, &variable.name, &variable.type_.ty))
            .into())
    }

    /// The cost of the move being visited.
    pub fn cost(&mut self, rule: &Move) -> Run<i64> {
        let Some(expr) = &rule.cost else { return Ok(1) };
        match self.int(expr)? {
            cost @ ..0 if self.case.rules.objective == Objective::MinSum => {
                Err(Diagnostic::at(expr.span, format!("a move cannot cost {cost} under \"min-sum\""))
                    .help("to gain as much as possible, make gains positive and write `best = \"max-sum\"`")
                    .into())
            }
            cost => Ok(cost),
        }
    }

    /// Whether the successor being visited only begins a move with chance, and is none of its outcomes.
    pub fn is_beginning(&self, rule: &Move) -> bool {
        rule.chance.as_ref().is_some_and(|chance| self.stack[self.base + chance.is_outcome].int() == 0)
    }

    /// The name of the move being visited.
    pub fn name(&mut self, rule: &Move) -> Run<String> {
        self.pieces(&rule.name)
    }

    pub(super) fn each_combination(
        &mut self,
        rule: &Move,
        spare: &mut State,
        visit: &mut Visit<'_, 'a>,
    ) -> Run<()> {
        self.in_frame(self.stack.len(), rule.locals, |machine| {
            machine.combine(rule, &rule.loops, spare, visit)
        })
    }

    fn combine(
        &mut self,
        rule: &Move,
        loops: &[(Pattern, Expr)],
        spare: &mut State,
        visit: &mut Visit<'_, 'a>,
    ) -> Run<()> {
        let [(pattern, array), inner @ ..] = loops else {
            let refusal = self.attempt(rule, spare).map_err(|halt| {
                halt.explain(|error| match self.name_of_failed(rule).filter(|name| !name.is_empty()) {
                    Some(name) => error.note(format!("in the move `{name}`")),
                    None => error,
                })
            })?;
            return visit(self, Attempt { rule, outcome: refusal.map_or(Ok(&spare[..]), Err) });
        };
        self.each(array, |machine, value| {
            machine.bind(pattern, value)?;
            machine.combine(rule, inner, spare, visit).map(|()| true)
        })
        .map(drop)
    }

    /// Leaves the state after the move in `after`, unless the move is refused.
    fn attempt(&mut self, rule: &Move, after: &mut State) -> Run<Option<Refusal>> {
        if let Some(when) = &rule.when
            && self.int(when)? == 0
        {
            return Ok(Some(Refusal::When(when.span)));
        }
        after.clone_from(&self.state);
        let refusal = self.statements(&rule.statements).and_then(|flow| match flow {
            Flow::Refused(span) => Ok(Some(Refusal::Require(span))),
            _ => self.broken_type(after).map_or_else(|| self.broken_condition(), |broken| Ok(Some(broken))),
        });
        std::mem::swap(&mut self.state, after);
        match refusal {
            Ok(Some(broken @ (Refusal::Type(..) | Refusal::Always(_)))) if rule.chance.is_some() => {
                let error = Diagnostic::at(
                    rule.span,
                    "an outcome of this move leads to a state that is not allowed, and to drop it would falsify the odds",
                );
                Err(error.note(broken.explain(self.case)).help("widen the type, or rule the outcome out with `require` so that the rest share its weight").into())
            }
            refusal => refusal,
        }
    }

    /// The first variable that is outside its type, given that all were inside in `before`.
    fn broken_type(&mut self, before: &[Value]) -> Option<Refusal> {
        let changed = self.state.iter().zip(before).enumerate().filter(|(_, (now, was))| !now.is(was));
        changed.into_iter().find_map(|(index, (value, _))| {
            self.steps += value.cells() as u64;
            self.case.domains[index].check(value).err().map(|breach| Refusal::Type(index, breach))
        })
    }

    fn broken_condition(&mut self) -> Run<Option<Refusal>> {
        for (index, (_, condition)) in self.case.rules.always.iter().enumerate() {
            if !self.holds(condition)? {
                return Ok(Some(Refusal::Always(index)));
            }
        }
        Ok(None)
    }
}
