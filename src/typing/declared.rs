//! The declared types of inputs and state variables, and their first values.

use super::Checked;
use super::convert::fits;
use super::expression::int;
use super::rules::{Arithmetic, Body, Cell, Expr, Initial, Kind, Type};
use super::scope::{Checker, Global, Uses};
use crate::diagnostic::Diagnostic;
use crate::syntax::tree::{self, Kind as Syntax};
use crate::value::Ty;

const HOW: &str =
    "types look like `0..9`, `0..<n`, `bool`, `char('ab')`, an enum's name, or `[n]` before one of them";

impl Checker {
    /// The type of a declaration's values. It needs only the enums, so it is known before any expression
    /// is checked.
    pub fn static_type(&mut self, written: &tree::Type) -> Checked<Ty> {
        let mut cells = Vec::new();
        for tree::Cell { expr, open } in &written.cells {
            cells.push(match &expr.kind {
                _ if *open => Ty::Int,
                Syntax::Range { low, .. } if matches!(low.kind, Syntax::Char(_)) => {
                    return Err(Diagnostic::at(expr.span, "a range in a type is of integers")
                        .help("write `char('a'..'z')` for a range of characters"));
                }
                Syntax::Range { .. } => Ty::Int,
                Syntax::Call(name, arguments) if name.text == "char" && arguments.len() == 1 => Ty::Char,
                Syntax::Name(name) => match (self.global(name), name.as_str()) {
                    (Some(Global::Enum(names)), _) => Ty::Enum(names),
                    (_, "int") => Ty::Int,
                    (_, "bool") => Ty::Bool,
                    (_, "char") => Ty::Char,
                    (_, "word") => Ty::text(),
                    (_, "grid") => Ty::text().array(),
                    _ => {
                        let enums =
                            self.globals.iter().filter(|(_, (global, _))| matches!(global, Global::Enum(_)));
                        let known = enums
                            .map(|(name, _)| name.as_str())
                            .chain(["int", "bool", "char", "word", "grid"]);
                        return Err(Diagnostic::at(expr.span, format!("unknown type `{name}`"))
                            .help(HOW)
                            .suggest(name, known));
                    }
                },
                _ => return Err(Diagnostic::at(expr.span, "this is not a type").help(HOW)),
            });
        }
        let cell = match &cells[..] {
            [cell] => cell.clone(),
            _ if cells.iter().all(Ty::is_number) => Ty::Tuple,
            _ => {
                return Err(Diagnostic::at(written.span, "a tuple holds only integers")
                    .help("give each part a variable of its own, or write `0..1` for a bool"));
            }
        };
        Ok(written.dimensions.iter().fold(cell, |item, _| item.array()))
    }

    pub fn declared_type(&mut self, written: &tree::Type, allowed: Uses) -> Checked<Type> {
        let ty = self.static_type(written)?;
        let dimensions =
            written.dimensions.iter().map(|size| size.as_ref().map(|size| self.size(size, allowed)));
        let dimensions: Vec<_> = dimensions.map(Option::transpose).collect::<Checked<_>>()?;
        let cells = written.cells.iter().map(|cell| self.cell(cell, allowed)).collect::<Checked<_>>()?;
        if written.distinct && dimensions.is_empty() {
            return Err(Diagnostic::at(written.span, "only the cells of an array can be `distinct`")
                .help("write it after the sizes, as in `[n] distinct 1..n`"));
        }
        if dimensions.iter().filter(|size| size.is_none()).count() > 2 {
            return Err(Diagnostic::at(written.span, "at most two sizes can be left out")
                .help("`[] T` reads a line, and `[][] T` lines up to a blank one"));
        }
        Ok(Type { ty, dimensions, distinct: written.distinct, cells, span: written.span })
    }

    fn size(&mut self, size: &tree::Expr, allowed: Uses) -> Checked<Body> {
        if let Syntax::Name(name) = &size.kind
            && let Some(Global::Enum(names)) = self.global(name)
        {
            return Ok(Body {
                expr: Expr { kind: int(names.labels.len() as i64), span: size.span },
                locals: 0,
            });
        }
        self.body(allowed, |checker| checker.expect(size, &Ty::Int))
    }

    fn cell(&mut self, tree::Cell { expr, open }: &tree::Cell, allowed: Uses) -> Checked<Cell> {
        let mut bound = |expr: &tree::Expr| self.body(allowed, |checker| checker.expect(expr, &Ty::Int));
        Ok(match &expr.kind {
            _ if *open => Cell::Int(Some(bound(expr)?), None),
            Syntax::Range { low, high, inclusive } => {
                let (low, mut high) = (bound(low)?, bound(high)?);
                if !inclusive {
                    let span = high.expr.span;
                    let one = Expr { kind: int(1), span };
                    high.expr =
                        Expr { kind: Kind::Arithmetic(Arithmetic::Sub, high.expr.into(), one.into()), span };
                }
                Cell::Int(Some(low), Some(high))
            }
            Syntax::Call(_, arguments) => Cell::Char(Some(self.body(allowed, |checker| {
                let alphabet = checker.expr(&arguments[0])?;
                let levels = alphabet.ty.depth().max(1);
                alphabet.convert(&(0..levels).fold(Ty::Char, |item, _| item.array()))
            })?)),
            Syntax::Name(name) => match (self.global(name), name.as_str()) {
                (Some(Global::Enum(names)), _) => Cell::Label(names),
                (_, "bool") => Cell::Bool,
                (_, "char") => Cell::Char(None),
                (_, "word") => Cell::Word,
                (_, "grid") => Cell::Grid,
                _ => Cell::Int(None, None),
            },
            _ => return Err(Diagnostic::at(expr.span, "this is not a type").help(HOW)),
        })
    }

    pub fn initial(&mut self, value: &tree::Expr, of: &Type, allowed: Uses) -> Checked<Initial> {
        let cell = of.ty.descend(of.dimensions.len());
        let can_fill = !of.dimensions.is_empty() && of.dimensions.iter().all(Option::is_some);
        let ((expr, fills), frame) = self.in_frame(allowed, |checker| {
            let value = checker.expr(value)?;
            let is_cell = fits(&value.ty, &cell) && value.ty != Ty::Unknown.array() || value.ty.depth() == 0;
            let fills = can_fill && is_cell;
            Ok((value.convert(if fills { &cell } else { &of.ty })?, fills))
        })?;
        Ok(Initial { body: Body { expr, locals: frame.locals }, fills })
    }
}

impl Type {
    /// Refuses the types that only an input may have.
    pub fn require_bounds(&self) -> Checked<()> {
        let is_bounded = |cell: &Cell| {
            matches!(cell, Cell::Int(_, Some(_)) | Cell::Bool | Cell::Label(_) | Cell::Char(Some(_)))
        };
        if self.dimensions.iter().all(Option::is_some) && self.cells.iter().all(is_bounded) {
            return Ok(());
        }
        Err(Diagnostic::at(self.span, "a state variable needs fixed sizes and bounds")
            .help("write `0..100`, `[n] bool`, or `[n] char('a'..'z')` for text; the open types are only for `[input]`"))
    }
}
