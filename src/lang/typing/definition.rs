//! The entries of `[define]`.
//!
//! Definitions are checked when first named, so they may be used above where they are written. A function
//! is checked once for each list of argument types.

use super::rules::{Body, Constant, Expr, Facts, Kind, Memo, Statement};
use super::scope::{Checker, Uses};
use super::{Checked, Typed};
use crate::base::diagnostic::{Diagnostic, Span, counted};
use crate::base::value::Ty;
use crate::lang::syntax::MAX_NESTING;
use crate::lang::syntax::tree::{self, Name};

pub struct Definition {
    pub name: Name,
    pub parameters: Option<Vec<tree::Pattern>>,
    pub body: tree::Expr,
}

/// A definition, checked.
#[derive(Clone)]
pub struct Instance {
    /// An index into the rules' constants or functions.
    index: usize,
    is_constant: bool,
    ty: Ty,
    uses: Uses,
}

impl Checker {
    /// A use of a definition, with its arguments if it is a function.
    pub fn apply(&mut self, index: usize, arguments: Vec<Typed>, span: Span) -> Checked<Typed> {
        let definition = self.definitions[index].clone();
        let (name, wanted) = (&definition.name.text, definition.parameters.as_ref().map_or(0, Vec::len));
        self.used.insert(definition.name.span);
        if arguments.len() != wanted {
            let message = format!("`{name}` takes {}, not {}", counted(wanted, "argument"), arguments.len());
            return Err(Diagnostic::at(span, message));
        }
        let (arguments, types) = arguments.into_iter().map(|typed| (typed.expr, typed.ty)).unzip();
        let Instance { index, is_constant, ty, uses } = self.instance(index, types, span)?;
        self.depend(uses, name, span)?;
        Ok(Typed::new(
            if is_constant { Kind::Constant(index) } else { Kind::Call(index, arguments) },
            span,
            ty,
        ))
    }

    fn instance(&mut self, index: usize, types: Vec<Ty>, span: Span) -> Checked<Instance> {
        let key = (index, types);
        if let Some(known) = self.instances.get(&key) {
            return Ok(known.clone());
        }
        self.check_room(index, span)?;
        let definition = self.definitions[index].clone();
        self.active.push(index);
        let anything = Uses { facts: Facts::ALL, ..Uses::state() };
        let checked = self.in_frame(anything, |checker| checker.definition(&definition, &key.1));
        self.active.pop();

        let (Typed { expr, ty }, frame) = checked?;
        let mut uses = Uses { chain: frame.uses.chain + 1, ..frame.uses };
        if uses.chain > MAX_NESTING {
            return Err(too_long(span));
        }
        let body = Body { expr, locals: frame.locals };
        let is_constant = key.1.is_empty() && !uses.state && uses.facts == Facts::default();
        let index = if is_constant {
            uses.weight = 0;
            self.rules.constants.push(Constant { body, shared: (uses.inputs == 0).then(Memo::default) });
            self.rules.constants.len() - 1
        } else {
            self.function_needs.push(self.needs(&body.expr));
            self.rules.functions.push(body);
            self.rules.functions.len() - 1
        };
        Ok(self.instances.entry(key).or_insert(Instance { index, is_constant, ty, uses }).clone())
    }

    fn check_room(&self, index: usize, span: Span) -> Checked<()> {
        if let Some(first) = self.active.iter().position(|&active| active == index) {
            let cycle = self.active[first..].iter().chain([&index]);
            let names: Vec<_> = cycle.map(|&index| self.definitions[index].name.text.as_str()).collect();
            return Err(Diagnostic::at(span, format!("`{}` is defined in terms of itself", names[0]))
                .note(format!("the cycle is {}", names.join(" -> ")))
                .help("there is no recursion: write a loop, or let the moves do the repeating"));
        }
        if self.active.len() >= MAX_NESTING { Err(too_long(span)) } else { Ok(()) }
    }

    fn definition(&mut self, definition: &Definition, types: &[Ty]) -> Checked<Typed> {
        let mut unpacking = Vec::new();
        let parameters = definition.parameters.iter().flatten().zip(types);
        let arguments: Vec<_> = parameters.clone().map(|_| self.new_slot()).collect();
        for ((parameter, ty), slot) in parameters.zip(arguments) {
            if let tree::Pattern::Unpack(_, span) = parameter {
                let argument = Expr { kind: Kind::Local(slot), span: *span };
                unpacking.push(Statement::Let(self.bind(parameter, ty, false)?, argument));
            } else {
                // A plain parameter is bound to the slot that its argument arrives in.
                let next = std::mem::replace(&mut self.frame.locals, slot);
                self.bind(parameter, ty, false)?;
                self.frame.locals = next;
            }
        }
        Ok(self.expr(&definition.body)?.after(unpacking))
    }

    /// Checks the definitions that nothing names, up to `own_end` in the text: an included one may use a state that this
    /// puzzle lacks. A function is given arguments that fit anywhere.
    pub fn check_unused_definitions(&mut self, own_end: usize) -> Checked<()> {
        for (index, definition) in self.definitions.clone().iter().enumerate() {
            if !self.used.contains(&definition.name.span) && definition.name.span.start as usize <= own_end {
                let types = definition.parameters.iter().flatten().map(|_| Ty::Unknown).collect();
                self.instance(index, types, definition.name.span)?;
            }
        }
        Ok(())
    }
}

fn too_long(span: Span) -> Diagnostic {
    Diagnostic::at(span, "this chain of definitions is longer than the limit of 100")
}
