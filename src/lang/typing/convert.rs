//! Where a value of one type may stand for another.
//!
//! Labels and integers stand for each other as they are. The one real conversion is of a character to
//! text, and it reaches into arrays only where they are written out.

use super::Checked;
use super::rules::{Expr, Kind, Statement};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::value::Ty;

#[derive(Clone)]
pub struct Typed {
    pub expr: Expr,
    pub ty: Ty,
}

impl Typed {
    pub fn new(kind: Kind, span: Span, ty: Ty) -> Self {
        Self { expr: Expr { kind, span }, ty }
    }

    /// The same value, with statements that run first.
    pub fn after(self, statements: Vec<Statement>) -> Self {
        let span = self.expr.span;
        if statements.is_empty() {
            self
        } else {
            Self::new(Kind::Block(statements, self.expr.into()), span, self.ty)
        }
    }

    pub fn convert(self, wanted: &Ty) -> Checked<Expr> {
        // Code that wants an item of `[]` either never runs, or is checked again once a store gives it a type.
        if *wanted == Ty::Unknown {
            return Ok(self.expr);
        }
        let span = self.expr.span;
        convert(self.expr, &self.ty, wanted)
            .ok_or_else(|| mismatch(span, &wanted.to_string(), wanted, &self.ty))
    }

    /// Requires an array, which a character becomes.
    pub fn array(self) -> Checked<Self> {
        match self.ty {
            Ty::Char => Ok(Self { expr: self.convert(&Ty::text())?, ty: Ty::text() }),
            Ty::Array(_) | Ty::Tuple | Ty::Unknown => Ok(self),
            _ => Err(mismatch(self.expr.span, "an array", &Ty::Unknown.array(), &self.ty)),
        }
    }
}

/// Whether every value of type `from` is one of type `to` as it is.
pub fn fits(from: &Ty, to: &Ty) -> bool {
    match (from, to) {
        (Ty::Unknown, _) => true,
        (_, Ty::Unknown) => false,
        _ if from.depth() > 0 && to.depth() > 0 => fits(&from.item(), &to.item()),
        _ => from == to || from.is_number() && to.is_number(),
    }
}

fn convert(expr: Expr, from: &Ty, to: &Ty) -> Option<Expr> {
    if fits(from, to) {
        return Some(expr);
    }
    let span = expr.span;
    let whole = |expr: Box<Expr>| convert(*expr, from, to).map(Box::new);
    let item = |expr| convert(expr, &from.item(), &to.item());
    let kind = match expr.kind {
        kind if *from == Ty::Char && to.is_text() => Kind::Array(vec![Expr { kind, span }]),
        _ if to.depth() == 0 => return None,
        Kind::Array(items) => Kind::Array(items.into_iter().map(item).collect::<Option<_>>()?),
        Kind::Comprehension(each, clauses) => Kind::Comprehension(item(*each)?.into(), clauses),
        Kind::If(condition, then, otherwise) => Kind::If(condition, whole(then)?, whole(otherwise)?),
        Kind::Block(statements, value) => Kind::Block(statements, whole(value)?),
        _ => return None,
    };
    Some(Expr { kind, span })
}

/// Brings values to the one type that they all fit.
pub fn unify(values: Vec<Typed>) -> Checked<(Vec<Expr>, Ty)> {
    let ty = values.iter().try_fold(Ty::Unknown, |ty, value| {
        let wrong = || mismatch(value.expr.span, &ty.to_string(), &ty, &value.ty);
        ty.common(&value.ty).ok_or_else(|| wrong().note("the items of an array all have one type"))
    })?;
    Ok((values.into_iter().map(|value| value.convert(&ty)).collect::<Checked<_>>()?, ty))
}

pub fn unify_two(a: Typed, b: Typed) -> Checked<(Expr, Expr, Ty)> {
    let wrong = || mismatch(b.expr.span, &a.ty.to_string(), &a.ty, &b.ty);
    let ty = a.ty.common(&b.ty).ok_or_else(wrong)?;
    Ok((a.convert(&ty)?, b.convert(&ty)?, ty))
}

fn mismatch(span: Span, expected: &str, wanted: &Ty, found: &Ty) -> Diagnostic {
    let error = Diagnostic::at(span, format!("expected {expected}, found {found}"));
    let cell = |ty: &Ty| ty.descend(ty.depth());
    let help = match (wanted, found) {
        (_, Ty::Mixed(_)) => "take it apart with a pattern, as in `let [a, b] = pair`, or with `pair[0]`",
        (Ty::Bool, _) if found.is_number() => "write `true`, `false`, or a comparison such as `x != 0`",
        (_, Ty::Bool) if wanted.is_number() => {
            "`int(x)` makes 0 or 1 of a bool; bools combine with `and`, `or` and `!=`"
        }
        (_, Ty::Char) if wanted.is_number() => "`int(c)` gives a character's code",
        (Ty::Char, _) if found.is_number() => {
            "write a character in quotes, or `chr(n)` for the one with a code"
        }
        (Ty::Char, _) if found.is_text() => {
            "a character is a literal of length one, such as 'x', or one item of a text"
        }
        (Ty::Bool, _) if found.item() == Ty::Bool => "`any(a)` or `all(a)` makes one bool of many",
        _ if wanted.is_text() && found.depth() == 0 => "`text(x)` gives a value as it prints",
        _ if wanted.item() == Ty::Bool && found.item() == Ty::Int => {
            "compare each item, as in `[x != 0 for x in a]`"
        }
        _ if cell(found) == Ty::Char && found.depth() > 1 && cell(wanted) != Ty::Char => {
            "the strings in a TOML array are text; for expressions, quote the whole array: \"[a, b]\""
        }
        _ if cell(found).common(&cell(wanted)).is_none() => return error,
        _ if found.depth() > wanted.depth() => "pick an item with `[i]`, or remove a level with `flat`",
        _ if found.depth() < wanted.depth() => {
            "`[x]` is an array of one item, and `[x for _ in 0..<n]` one of n"
        }
        _ => return error,
    };
    error.help(help)
}
