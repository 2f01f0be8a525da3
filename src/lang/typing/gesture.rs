//! Checks `from` and `to`, the cells by which a player makes a move on a page.

use super::action::Action;
use super::convert::Typed;
use super::rules::{Expr, Gesture};
use super::scope::Checker;
use super::{Checked, Loader};
use crate::base::diagnostic::Diagnostic;
use crate::base::value::Ty;
use crate::lang::spec;
use crate::lang::syntax::tree;

impl Loader<'_> {
    /// The gesture of a move, if it has one. The move is checked a second time for it, once all the rules have been. So
    /// a gesture cannot change how the rules number their constants and functions, on which the key of a player's
    /// record depends.
    pub(super) fn gesture(&mut self, rule: &spec::Move) -> Checked<Option<Gesture>> {
        let Some(from) = &rule.from else {
            let lone = |to: &spec::Placed<_>| {
                Diagnostic::at(to.span, "`to` needs a `from`")
                    .help("`from` has the cells by which the move is picked up; for a move that a tap makes, write only `from`")
            };
            return rule.to.as_ref().map(lone).map_or(Ok(None), Err);
        };
        let (from, to) =
            (from.expression(self.file)?, rule.to.as_ref().map(|to| to.expression(self.file)).transpose()?);
        let action = Action { gesture: Some((from, to)), ..self.action_of(rule)? };
        Ok(self.action_and_gesture(&action)?.1)
    }
}

impl Checker {
    /// An expression for a cell of the picture, or for an array of them. `key` is what the file calls it.
    pub(super) fn positions(&mut self, key: &str, written: &tree::Expr) -> Checked<Expr> {
        let Typed { expr, ty } = self.expr(written)?;
        if !matches!(ty.depth(), 1 | 2) || !matches!(ty.descend(ty.depth()), Ty::Int | Ty::Unknown) {
            return Err(Diagnostic::at(expr.span, format!("`{key}` needs a position, and this is {ty}"))
                .help("write `[row, column]`, counted from 0, or an array of such"));
        }
        Ok(expr)
    }
}
