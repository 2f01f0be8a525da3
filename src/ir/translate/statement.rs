//! Statements. Each runs under the guard, and `break` and `continue` only make that narrower.

use itertools::Itertools;

use super::{Stop, Sym, Translator, Try};
use crate::base::limits::with_stack;
use crate::ir::{Id, Instruction};
use crate::lang::typing::rules::{Expr, Pattern, Place, Root, Statement};

/// A place with its indices evaluated. A slice is its first index and its length.
struct Address {
    root: Root,
    path: Vec<Id>,
    slice: Option<(Id, Id)>,
}

impl Translator<'_> {
    pub fn statements(&mut self, statements: &[Statement]) -> Try<()> {
        let entered = self.guard;
        for statement in statements {
            match with_stack(|| if self.guard == Id::FALSE { Ok(()) } else { self.statement(statement) }) {
                // The states that have jumped away do not get here.
                Err(Stop::GiveUp) if self.guard != entered => {
                    self.steps.push(Instruction::GiveUp(std::mem::replace(&mut self.guard, Id::FALSE)));
                }
                result => result?,
            }
        }
        Ok(())
    }

    fn statement(&mut self, statement: &Statement) -> Try<()> {
        match statement {
            Statement::Let(pattern, value) => self.value(value).and_then(|value| self.bind(pattern, value)),
            Statement::Assign(stores) => {
                let ready =
                    stores.iter().map(|(place, value)| Ok((self.value(value)?, self.address(place)?)));
                let ready: Vec<_> = ready.try_collect()?;
                ready.into_iter().try_for_each(|(value, address)| self.store(address, |_, _| Ok(value)))
            }
            Statement::Update(place, op, operand) => {
                let (operand, address) = (self.int(operand)?, self.address(place)?);
                self.store(address, |translator, old| {
                    translator.arithmetic(*op, old.int(), operand).map(Sym::Int)
                })
            }
            Statement::If(condition, then, otherwise) => self.branch(condition, then, otherwise),
            Statement::For(pattern, array, body) => self.repeat(pattern, array, body),
            Statement::While(condition, body) => self.repeat_while(condition, body),
            Statement::Require(condition, _) => {
                self.int(condition).and_then(|condition| self.require(condition))
            }
            Statement::Break | Statement::Continue => {
                if let Statement::Break = statement {
                    self.looping = self.graph.select(self.guard, Id::FALSE, self.looping);
                }
                self.guard = Id::FALSE;
                Ok(())
            }
        }
    }

    fn branch(&mut self, condition: &Expr, then: &[Statement], otherwise: &[Statement]) -> Try<()> {
        let condition = self.int(condition)?;
        let (mut has_jumped, mut after) = (false, Id::FALSE);
        for (condition, statements) in [(condition, then), (self.graph.not(condition), otherwise)] {
            self.guarded(condition, |translator| {
                let before = translator.guard;
                translator.statements(statements)?;
                has_jumped |= translator.guard != before;
                after = translator.graph.or(after, translator.guard);
                Ok(())
            })?;
        }
        if has_jumped {
            self.guard = after;
        }
        Ok(())
    }

    fn repeat(&mut self, pattern: &Pattern, array: &Expr, body: &[Statement]) -> Try<()> {
        let entries = self.entries(array)?;
        let outer = std::mem::replace(&mut self.looping, Id::TRUE);
        let result = entries.into_iter().try_for_each(|(is_there, item)| {
            let is_reached = self.graph.and(self.looping, is_there);
            let turn = |translator: &mut Self| {
                translator.bind(pattern, item).and_then(|()| translator.statements(body))
            };
            self.spend(1).and_then(|()| self.guarded(is_reached, turn)).map(drop)
        });
        self.looping = outer;
        result
    }

    fn address(&mut self, place: &Place) -> Try<Address> {
        let path = self.path(&place.steps)?;
        let slice = place.slice.as_ref().map(|range| self.range(range, place.span)).transpose()?;
        Ok(Address { root: place.root, path, slice })
    }

    pub fn root(&mut self, root: Root) -> &mut Sym {
        match root {
            Root::Local(slot) => &mut self.locals[slot].value,
            Root::State(variable) => &mut self.state[variable],
        }
    }

    /// Replaces what is at `address` by what `update` makes of it.
    fn store(
        &mut self,
        Address { root, path, slice }: Address,
        update: impl FnOnce(&mut Self, &Sym) -> Try<Sym>,
    ) -> Try<()> {
        let whole = self.root(root).clone();
        let old = path.iter().try_fold(whole.clone(), |array, &index| self.index(&array, index))?;
        let mut new = update(self, &old)?;
        if let Some((first, count)) = slice {
            new = self.splice(&old, first, count, &new)?;
        }
        match root {
            Root::Local(slot) => {
                let condition = if self.locals[slot].guard == self.guard { Id::TRUE } else { self.guard };
                self.locals[slot].value = self.replace(&whole, &path, &new, condition)?;
            }
            Root::State(variable) if !self.field(variable).is_plain() => {
                let new = self.fitted(variable, path.len(), &new)?;
                self.state[variable] = self.replace(&whole, &path, &new, self.guard)?;
            }
            Root::State(variable) => {
                let (new, mut cells) =
                    (self.conform(&new, &self.field(variable).shape[path.len()..])?, Vec::new());
                self.cells(&new, &mut cells)?;
                self.state[variable] = match self.patched(&whole, &path, &cells).filter(|_| !path.is_empty())
                {
                    Some(patched) => patched,
                    None => self.replace(&whole, &path, &new, self.guard)?,
                };
            }
        }
        Ok(())
    }
}
