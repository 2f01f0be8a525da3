//! Tuples whose parts differ in type, such as `(word, word, int)`.
//!
//! Only an input declares one. An array that is written with such parts is that tuple, and any other
//! array whose items differ in type stays the mistake that it most likely is.

use super::expression::{Subscript, int};
use super::rules::{Expr, Kind, Selector};
use super::scope::Checker;
use super::{Checked, Typed};
use crate::base::diagnostic::{Diagnostic, Span, counted};
use crate::base::value::{Ty, Value};
use crate::lang::syntax::tree;

impl Checker {
    /// Notes the mixed tuple that a declared type is made of, if it is.
    pub fn admit_tuple(&mut self, declared: &Ty) {
        let cell = declared.descend(declared.depth());
        if matches!(cell, Ty::Mixed(_)) && !self.tuples.contains(&cell) {
            self.tuples.push(cell);
        }
    }

    /// The tuple that these items make, unless they make an array or fit no tuple.
    pub fn tuple(&self, items: &[Typed], span: Span) -> Option<Typed> {
        if self.tuples.is_empty()
            || items.iter().try_fold(Ty::Unknown, |ty, item| ty.common(&item.ty)).is_some()
        {
            return None;
        }
        let candidates = self.tuples.iter().filter(|tuple| tuple.parts().len() == items.len());
        let fitting = candidates.filter_map(|tuple| {
            let parts = items.iter().zip(tuple.parts()).map(|(item, part)| item.clone().convert(part).ok());
            Some(Typed::new(Kind::Array(parts.collect::<Option<_>>()?), span, tuple.clone()))
        });
        // A character fits text too, so one that has these very types comes first.
        fitting.min_by_key(|tuple| !tuple.ty.parts().iter().eq(items.iter().map(|item| &item.ty)))
    }

    /// One part of a tuple. Its type depends on the index, which must therefore be known now.
    pub fn part(&mut self, parts: &[Ty], index: &tree::Expr) -> Checked<Subscript> {
        let span = index.span;
        let index = if let tree::Kind::Onward(_) = index.kind { None } else { Some(self.expr(index)?) };
        let Some(at) =
            index.filter(|index| index.ty.is_number()).and_then(|index| self.known_integer(&index.expr))
        else {
            return Err(Diagnostic::at(
                span,
                "the parts of this tuple differ in type, so its index must be a constant",
            )
            .help("write a number, as in `pair[0]`, or a pattern, as in `let [a, b] = pair`"));
        };
        let Some(ty) = usize::try_from(at).ok().and_then(|at| parts.get(at)) else {
            let message = format!("index {at} is outside a tuple of {}", counted(parts.len(), "part"));
            return Err(Diagnostic::at(span, message).help("indices start at 0"));
        };
        Ok(Subscript::Selector(Selector::Index(Expr { kind: int(at), span }), ty.clone()))
    }

    /// The value of a literal, of a label, or of a definition that is one.
    fn known_integer(&self, expr: &Expr) -> Option<i64> {
        match expr.kind {
            Kind::Literal(Value::Int(n)) => Some(n),
            Kind::Constant(index) => self.known_integer(&self.rules.constants[index].body.expr),
            _ => None,
        }
    }
}
