//! The checking of statements.
//!
//! A local has the one type that its first value and all its later stores fit. A store that needs a wider
//! type than the local has so far marks the frame stale, and the body is checked again.

use std::mem::take;

use super::convert::fits;
use super::expression::{Subscript, to_the_end};
use super::rules::Fact;
use super::rules::{Expr, Kind, Piece, Place, Root, Selector, Statement};
use super::scope::{Checker, Global, array_of};
use super::{Checked, Typed};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::limits::with_stack;
use crate::base::value::Ty;
use crate::lang::syntax::tree::{self, Kind as Syntax, Statement as Written};

/// A place, the type of what it holds, and where its root was declared if that is a local.
struct Target {
    place: Place,
    ty: Ty,
    declared: Option<Span>,
}

impl Checker {
    /// Checks statements whose locals stay in scope.
    pub fn statements(&mut self, statements: &[Written]) -> Checked<Vec<Statement>> {
        with_stack(|| statements.iter().map(|statement| self.statement(statement)).collect())
    }

    fn block(&mut self, statements: &[Written]) -> Checked<Vec<Statement>> {
        self.scoped(|checker| checker.statements(statements))
    }

    fn loop_body(&mut self, statements: &[Written]) -> Checked<Vec<Statement>> {
        let outer = std::mem::replace(&mut self.frame.in_loop, true);
        let body = self.block(statements);
        self.frame.in_loop = outer;
        body
    }

    fn statement(&mut self, statement: &Written) -> Checked<Statement> {
        Ok(match statement {
            Written::Let(pattern, value) => {
                let mut value = self.expr(value)?;
                if let tree::Pattern::Name(name) = pattern
                    && let Some(ty) =
                        self.frame.widened.get(&name.span).and_then(|wider| wider.common(&value.ty))
                {
                    value = Typed { expr: value.convert(&ty)?, ty };
                }
                Statement::Let(self.bind(pattern, &value.ty, true)?, value.expr)
            }
            Written::Assign(stores) => {
                let stores = stores.iter().map(|(target, value)| self.store(target, value));
                Statement::Assign(stores.collect::<Checked<_>>()?)
            }
            Written::Update(target, op, value) => {
                let Target { place, ty, .. } = self.target(target)?;
                let is_array = ty.depth() > 0;
                Typed::new(super::expression::int(0), target.span, ty).convert(&Ty::Int).map_err(
                    |error| {
                        if is_array {
                            error.help("`a = a ++ b` joins arrays or texts, and `a[i] += 1` changes an item")
                        } else {
                            error
                        }
                    },
                )?;
                Statement::Update(place, *op, self.expect(value, &Ty::Int)?)
            }
            Written::If(condition, then, otherwise) => {
                let condition = self.expect(condition, &Ty::Bool)?;
                let (then, otherwise) = self.either(|c| c.block(then), |c| c.block(otherwise))?;
                Statement::If(condition, then, otherwise)
            }
            Written::For(pattern, values, body) => self.scoped(|checker| {
                let (pattern, values) = checker.binder(pattern, values)?;
                Ok(Statement::For(pattern, values, checker.loop_body(body)?))
            })?,
            Written::While(condition, body) => {
                Statement::While(self.expect(condition, &Ty::Bool)?, self.loop_body(body)?)
            }
            Written::Require(condition, _) if !self.frame.may_require => {
                return Err(Diagnostic::at(
                    condition.span,
                    "only `accept` and the `do` of a move or of `[start]` can `require`",
                )
                .help("make this condition part of a value, and require that value in the move"));
            }
            Written::Require(condition, reason) => {
                let condition = self.expect(condition, &Ty::Bool)?;
                Statement::Require(condition, reason.as_ref().map(|reason| self.reason(reason)).transpose()?)
            }
            Written::Break(span) | Written::Continue(span) if !self.frame.in_loop => {
                return Err(Diagnostic::at(*span, "this is not inside a `for` or a `while`")
                    .help("`require false` gives up a move"));
            }
            Written::Break(_) => Statement::Break,
            Written::Continue(_) => Statement::Continue,
        })
    }

    pub fn pieces(&mut self, template: &[tree::Piece]) -> Checked<Vec<Piece>> {
        let piece = |piece: &tree::Piece| match piece {
            tree::Piece::Prose(text) => Ok(Piece::Prose(text.clone())),
            tree::Piece::Hole(expr, padding) => {
                let mut hole = self.expr(expr)?;
                match (&mut hole.expr.kind, padding.places) {
                    (Kind::Fact(fact @ Fact::Value), Some(_)) => {
                        (*fact, hole.ty) = (Fact::PreciseValue, Ty::text())
                    }
                    (_, Some(_)) => {
                        let error = Diagnostic::at(expr.span, "only `result.value` has decimals to round");
                        return Err(error.help("numbers are whole; `{n:4}` pads one"));
                    }
                    _ => {}
                }
                let (expr, ty) = hole.digits().map_or((hole.expr, hole.ty), |digits| (digits, Ty::text()));
                Ok(Piece::Hole(expr, ty, *padding))
            }
        };
        template.iter().map(piece).collect()
    }

    /// The template of a `require`. It sees what the statements around it see, but cannot act as they do.
    fn reason(&mut self, template: &[tree::Piece]) -> Checked<Vec<Piece>> {
        let frame = &mut self.frame;
        let outer = (take(&mut frame.acts), take(&mut frame.may_require), take(&mut frame.in_loop));
        let pieces = self.pieces(template);
        (self.frame.acts, self.frame.may_require, self.frame.in_loop) = outer;
        pieces
    }

    fn store(&mut self, target: &tree::Expr, value: &tree::Expr) -> Checked<(Place, Expr)> {
        let Target { place, mut ty, declared } = self.target(target)?;
        let value = self.expr(value)?;
        if let Some(declared) = declared
            && !fits(&value.ty, &ty)
            && let Some(wider) = ty.common(&value.ty).filter(|wider| *wider != ty)
        {
            let levels =
                place.steps.iter().map(|step| if let Selector::Position(_, rank) = step { *rank } else { 1 });
            let whole =
                (0..levels.sum()).try_fold(wider.clone(), |item, _: usize| array_of(item, place.span))?;
            let known = self.frame.widened.get(&declared);
            let whole = known.and_then(|known| known.common(&whole)).unwrap_or(whole);
            // If the local could not take this type on the last pass, the conversion below says why.
            if known != Some(&whole) || self.frame.stale {
                self.frame.widened.insert(declared, whole);
                self.frame.stale = true;
                ty = wider;
            }
        }
        Ok((place, value.convert(&ty)?))
    }

    fn target(&mut self, target: &tree::Expr) -> Checked<Target> {
        let span = target.span;
        let (base, index) = match &target.kind {
            Syntax::Name(name) => return self.root(name, span),
            Syntax::Index(base, index) => (self.target(base)?, index),
            _ => {
                return Err(Diagnostic::at(span, "this cannot be assigned")
                    .help("assign a variable `x`, an item `a[i]` or a slice `a[i..<j]`; `==` compares"));
            }
        };
        let Target { mut place, mut ty, declared } = base;
        if let Ty::Mixed(_) = ty {
            return Err(Diagnostic::at(span, "a part of this tuple cannot be assigned")
                .help("take it apart with `let [a, b] = pair`, or assign the whole of it"));
        }
        if place.slice.is_some() || ty.depth() == 0 && ty != Ty::Unknown {
            let what = if place.slice.is_some() { "a slice".into() } else { ty.to_string() };
            return Err(Diagnostic::at(span, format!("{what} has no items to assign")));
        }
        match self.subscript(&ty, index)? {
            Subscript::Slice(range) => place.slice = Some(range),
            Subscript::Onward(low) => place.slice = Some(to_the_end(low, value_at(&place))),
            Subscript::Selector(step, item) => {
                place.steps.push(step);
                ty = item;
            }
        }
        Ok(Target { place: Place { span, ..place }, ty, declared })
    }

    fn root(&mut self, name: &str, span: Span) -> Checked<Target> {
        let target = |root, ty, declared| {
            Ok(Target { place: Place { root, steps: Vec::new(), slice: None, span }, ty, declared })
        };
        let copy = format!("make a copy that can change: `let {name} = {name}`");
        let (what, help) = match self.local(name).cloned() {
            Some(local) if local.mutable => {
                return target(Root::Local(local.slot), local.ty, Some(local.span));
            }
            Some(_) => ("a `for` name or a parameter", copy),
            None => match self.global(name) {
                Some(Global::Variable(index, ty)) if self.frame.acts => {
                    return target(Root::State(index), ty, None);
                }
                Some(Global::Variable(..)) => ("state, which only a `do` can change", copy),
                Some(Global::Player { .. }) => {
                    ("set by the turn", "write `again` on a move after which the same player goes on".into())
                }
                Some(_) => ("not a state variable", format!("declare it under `[state]`, or {copy}")),
                None => {
                    let known = self.globals.keys().map(String::as_str);
                    return Err(self
                        .unknown(name, span)
                        .help(format!("write `let {name} = ...`"))
                        .suggest(name, known));
                }
            },
        };
        Err(Diagnostic::at(span, format!("`{name}` cannot be assigned: it is {what}")).help(help))
    }
}

/// The expression that reads a place which is no slice.
fn value_at(Place { root, steps, span, .. }: &Place) -> Expr {
    let whole = match *root {
        Root::Local(slot) => Kind::Local(slot),
        Root::State(variable) => Kind::State(variable),
    };
    Expr { kind: Kind::Index(Expr { kind: whole, span: *span }.into(), steps.clone()), span: *span }
}
