//! Where the code being translated runs, and what happens where it cannot.
//!
//! Two conditions say where we are. `required` is what the enclosing blocks have tested already: elsewhere the
//! machine code has jumped away. `guard` is the path through the `if`s and loops of the source: the machine code
//! runs on regardless, so every effect must be made conditional on it.

use super::{Stop, Translator, Try};
use crate::base::diagnostic::Span;
use crate::base::limits::with_stack;
use crate::ir::logic::Facts;
use crate::ir::{Id, Instruction};

/// `None` for what fails wherever it is evaluated.
pub fn unless_given_up<T>(result: Try<T>) -> Try<Option<T>> {
    match result {
        Err(Stop::GiveUp) => Ok(None),
        result => result.map(Some),
    }
}

impl Translator<'_> {
    /// Leaves to the evaluator every state that gets here.
    pub fn gap(&mut self, span: Span) -> Stop {
        self.gaps.push(span);
        Stop::GiveUp
    }

    pub fn facts(&self) -> Facts {
        let mut facts = self.graph.facts(&[self.guard]);
        facts.extend(self.graph.facts(&[self.required]));
        facts
    }

    /// A condition, or its value if the guard settles that.
    pub fn settled(&self, condition: Id) -> Id {
        if self.graph.known(condition).is_some() {
            return condition;
        }
        self.graph
            .decide(&self.facts(), condition)
            .map_or(condition, |truth| if truth { Id::TRUE } else { Id::FALSE })
    }

    /// Runs `work` where a condition holds. It has no result if there is nowhere that it succeeds.
    pub fn guarded<T>(&mut self, condition: Id, work: impl FnOnce(&mut Self) -> Try<T>) -> Try<Option<T>> {
        let (outer, condition) = (self.guard, self.settled(condition));
        self.guard = self.graph.and(outer, condition);
        let result = match self.guard {
            Id::FALSE => Ok(None),
            guard => match work(self) {
                Err(Stop::GiveUp) if guard != outer => {
                    self.steps.push(Instruction::GiveUp(guard));
                    Ok(None)
                }
                result => result.map(Some),
            },
        };
        self.guard = outer;
        result
    }

    /// Gives up where the guard holds and this does not.
    pub fn ensure(&mut self, condition: Id) -> Try<()> {
        let failure = self.graph.not(self.settled(condition));
        self.forbid(failure)
    }

    pub fn forbid(&mut self, failure: Id) -> Try<()> {
        match self.settled(failure) {
            Id::FALSE => {}
            Id::TRUE => return Err(Stop::GiveUp),
            failure => self.steps.push(Instruction::GiveUp(self.graph.and(self.guard, failure))),
        }
        Ok(())
    }

    /// Refuses the move where the guard holds and this does not.
    pub fn require(&mut self, condition: Id) -> Try<()> {
        match self.graph.select(self.guard, self.settled(condition), Id::TRUE) {
            Id::TRUE => {}
            Id::FALSE => return Err(Stop::Refused),
            condition => {
                self.steps.push(Instruction::Require(condition));
                self.required = self.graph.and(self.required, condition);
            }
        }
        Ok(())
    }

    /// The steps that `work` makes, without those at the end that have no effect.
    pub fn block(&mut self, work: impl FnOnce(&mut Self) -> Try<()>) -> Try<Vec<Instruction>> {
        let outer = std::mem::take(&mut self.steps);
        let (required, state) = (self.required, self.state.clone());
        let result = with_stack(|| work(self));
        let mut steps = std::mem::replace(&mut self.steps, outer);
        self.required = required;
        self.state = state;
        self.guard = Id::TRUE;
        match result {
            Ok(()) | Err(Stop::Refused) => {}
            Err(Stop::GiveUp) => steps.push(Instruction::GiveUp(Id::TRUE)),
            Err(stop) => return Err(stop),
        }
        while steps.pop_if(|step| matches!(step, Instruction::Require(_))).is_some() {}
        Ok(steps)
    }
}
