//! The declared types of inputs and state variables, and their first values.

use itertools::Itertools;

use super::convert::fits;
use super::expression::int;
use super::rules::{Arithmetic, Body, Cell, Expr, Initial, Kind, Type};
use super::scope::{Checker, Global, Uses, array_of};
use super::{Checked, Typed};
use crate::base::diagnostic::Diagnostic;
use crate::base::value::Ty;
use crate::lang::syntax::lines_in_a_line;
use crate::lang::syntax::tree::{self, Kind as Syntax};

const HOW: &str =
    "types look like `0..9`, `0..<n`, `bool`, `char('ab')`, an enum's name, or `[n]` before one of them";
const NAMED_TYPES: [&str; 7] = ["int", "bool", "char", "word", "line", "lines", "grid"];

impl Checker {
    /// The type of a declaration's values. It needs only the enums, so it is known before any expression
    /// is checked. Only the items of a `one of` are left unknown.
    pub fn static_type(&mut self, written: &tree::Type) -> Checked<Ty> {
        let cells: Vec<_> = written.cells.iter().map(|cell| self.cell_type(cell)).try_collect()?;
        let cell = match &cells[..] {
            [cell] => cell.clone(),
            _ if cells.iter().any(|cell| cell.depth() > 1) => {
                return Err(Diagnostic::at(written.span, "a tuple cannot hold `lines` or a `grid`")
                    .help("give each part an input of its own"));
            }
            _ if cells.iter().all(Ty::is_number) => Ty::Tuple,
            _ if cells.iter().all_equal() => cells[0].clone().array(),
            _ => Ty::Mixed(cells.into()),
        };
        Ok(written.dimensions.iter().fold(cell, |item, _| item.array()))
    }

    fn cell_type(&mut self, cell: &tree::Cell) -> Checked<Ty> {
        let expr = match cell {
            tree::Cell::Plain(expr) => expr,
            tree::Cell::AtLeast(_) => return Ok(Ty::Int),
            tree::Cell::OneOf(_) => return Ok(Ty::Unknown),
        };
        Ok(match &expr.kind {
            Syntax::Range { .. } if is_range_of_integers(expr) => Ty::Int,
            Syntax::Range { .. } => {
                return Err(Diagnostic::at(expr.span, "a range in a type is of integers")
                    .help("write `char('a'..'z')` for a range of characters"));
            }
            Syntax::Call(name, arguments) => match (name.text.as_str(), &arguments[..]) {
                ("char", [_]) => Ty::Char,
                ("grid", [digits]) if is_range_of_integers(digits) => Ty::Int.array().array(),
                ("grid", [_]) => Ty::text().array(),
                _ => return Err(not_a_type(expr)),
            },
            Syntax::Name(name) => match (self.global(name), name.as_str()) {
                (Some(Global::Enum(names)), _) => Ty::Enum(names),
                (_, "int") => Ty::Int,
                (_, "bool") => Ty::Bool,
                (_, "char") => Ty::Char,
                (_, "word" | "line") => Ty::text(),
                (_, "grid" | "lines") => Ty::text().array(),
                _ => {
                    let enums =
                        self.globals.iter().filter(|(_, (global, _))| matches!(global, Global::Enum(_)));
                    let known = enums.map(|(name, _)| name.as_str()).chain(NAMED_TYPES);
                    return Err(Diagnostic::at(expr.span, format!("unknown type `{name}`"))
                        .help(HOW)
                        .suggest(name, known));
                }
            },
            _ => return Err(not_a_type(expr)),
        })
    }

    pub fn declared_type(&mut self, written: &tree::Type, allowed: Uses) -> Checked<Type> {
        let dimensions =
            written.dimensions.iter().map(|size| size.as_ref().map(|size| self.size(size, allowed)));
        let dimensions: Vec<_> = dimensions.map(Option::transpose).collect::<Checked<_>>()?;
        let cells: Vec<_> = written.cells.iter().map(|cell| self.cell(cell, allowed)).try_collect()?;
        let ty = match &cells[..] {
            [Cell::OneOf(_, item)] => {
                dimensions.iter().try_fold(item.clone(), |ty, _| array_of(ty, written.span))?
            }
            _ => self.static_type(written)?,
        };
        if written.distinct && dimensions.is_empty() {
            return Err(Diagnostic::at(written.span, "only the cells of an array can be `distinct`")
                .help("write it after the sizes, as in `[n] distinct 1..n`"));
        }
        if let Some(level) = written.lines_of {
            let open_sizes = |sizes: &[Option<Body>]| sizes.iter().filter(|size| size.is_none()).count();
            let is_block = matches!(cells[0], Cell::Lines | Cell::Grid(_));
            if is_block || open_sizes(&dimensions[level + 1..]) > 1 || open_sizes(&dimensions[..level]) > 0 {
                return Err(lines_in_a_line(written.span));
            }
        }
        if dimensions.iter().filter(|size| size.is_none()).count() > 2 {
            return Err(Diagnostic::at(written.span, "at most two sizes can be left out")
                .help("`[] T` reads a line, and `[][] T` lines up to a blank one"));
        }
        Ok(Type {
            ty,
            dimensions,
            lines_of: written.lines_of,
            lists: written.lists.clone(),
            distinct: written.distinct,
            cells,
            span: written.span,
        })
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
        self.bound(size, allowed)
    }

    fn cell(&mut self, cell: &tree::Cell, allowed: Uses) -> Checked<Cell> {
        let expr = match cell {
            tree::Cell::Plain(expr) => expr,
            tree::Cell::AtLeast(low) => return Ok(Cell::Int(Some(self.bound(low, allowed)?), None)),
            tree::Cell::OneOf(array) => return self.one_of(array, allowed),
        };
        Ok(match &expr.kind {
            Syntax::Call(name, arguments) if name.text == "char" => self.alphabet(&arguments[0], allowed)?,
            Syntax::Call(_, arguments) if is_range_of_integers(&arguments[0]) => {
                Cell::Grid(self.range_cell(&arguments[0], allowed)?.into())
            }
            Syntax::Call(_, arguments) => Cell::Grid(self.alphabet(&arguments[0], allowed)?.into()),
            Syntax::Name(name) => match (self.global(name), name.as_str()) {
                (Some(Global::Enum(names)), _) => Cell::Label(names),
                (_, "bool") => Cell::Bool,
                (_, "char") => Cell::Char(None),
                (_, "word") => Cell::Word,
                (_, "line") => Cell::Line,
                (_, "lines") => Cell::Lines,
                (_, "grid") => Cell::Grid(Cell::Char(None).into()),
                _ => Cell::Int(None, None),
            },
            _ => self.range_cell(expr, allowed)?,
        })
    }

    fn one_of(&mut self, array: &tree::Expr, allowed: Uses) -> Checked<Cell> {
        let (Typed { expr, ty }, frame) = self.in_frame(allowed, |checker| {
            let help = "give the choices as an array, as in `one of ['red', 'green']`";
            checker.expr(array)?.array().map_err(|error| error.help(help))
        })?;
        if ty.item() == Ty::Unknown {
            return Err(Diagnostic::at(array.span, "there is nothing here to be one of")
                .help("give at least one item"));
        }
        Ok(Cell::OneOf(Body { expr, locals: frame.locals }, ty.item()))
    }

    fn bound(&mut self, bound: &tree::Expr, allowed: Uses) -> Checked<Body> {
        self.body(allowed, |checker| checker.expect(bound, &Ty::Int))
    }

    fn range_cell(&mut self, range: &tree::Expr, allowed: Uses) -> Checked<Cell> {
        let Syntax::Range { low, high, inclusive } = &range.kind else { return Err(not_a_type(range)) };
        let (low, mut high) = (self.bound(low, allowed)?, self.bound(high, allowed)?);
        if !inclusive {
            let span = high.expr.span;
            let one = Expr { kind: int(1), span };
            high.expr = Expr { kind: Kind::Arithmetic(Arithmetic::Sub, high.expr.into(), one.into()), span };
        }
        Ok(Cell::Int(Some(low), Some(high)))
    }

    fn alphabet(&mut self, letters: &tree::Expr, allowed: Uses) -> Checked<Cell> {
        let alphabet = self.body(allowed, |checker| {
            let letters = checker.expr(letters)?;
            let levels = letters.ty.depth().max(1);
            letters.convert(&(0..levels).fold(Ty::Char, |item, _| item.array()))
        })?;
        Ok(Cell::Char(Some(alphabet)))
    }

    pub fn initial(&mut self, value: &tree::Expr, of: &Type, allowed: Uses) -> Checked<Initial> {
        let cell = of.ty.descend(of.fixed_levels());
        let can_fill = of.fixed_levels() > 0 && of.dimensions.iter().all(Option::is_some);
        let ((expr, fills), frame) = self.in_frame(allowed, |checker| {
            let value = checker.expr(value)?;
            let is_whole = value.ty == Ty::Unknown.array() && of.lists.is_empty();
            let is_cell = fits(&value.ty, &cell) && !is_whole || value.ty.depth() == 0;
            let fills = can_fill && is_cell;
            Ok((value.convert(if fills { &cell } else { &of.ty })?, fills))
        })?;
        Ok(Initial { body: Body { expr, locals: frame.locals }, fills })
    }
}

fn is_range_of_integers(expr: &tree::Expr) -> bool {
    matches!(&expr.kind, Syntax::Range { low, .. } if !matches!(low.kind, Syntax::Char(_)))
}

fn not_a_type(expr: &tree::Expr) -> Diagnostic {
    Diagnostic::at(expr.span, "this is not a type").help(HOW)
}

/// Refuses the types that only a state variable may have.
pub fn require_readable(written: &tree::Type) -> Checked<()> {
    let (what, help) = match &written.cells[..] {
        [tree::Cell::OneOf(_)] => {
            ("`one of`", "read a `word` or an `int`, and `require` it to be `in` the array under `accept`")
        }
        _ if !written.lists.is_empty() => {
            ("`[..n]`", "`[] T` reads any number of values, to the end of the line")
        }
        _ => return Ok(()),
    };
    Err(Diagnostic::at(written.span, format!("{what} is only for a state variable")).help(help))
}

impl Type {
    /// Refuses the types that only an input may have.
    pub fn require_bounds(&self) -> Checked<()> {
        if self.cells.len() > 1 && self.ty.descend(self.dimensions.len()) != Ty::Tuple {
            return Err(Diagnostic::at(self.span, "a tuple in the state holds only integers")
                .help("give each part a variable of its own, or write `0..1` for a bool"));
        }
        let is_bounded = |cell: &Cell| {
            matches!(
                cell,
                Cell::Int(_, Some(_)) | Cell::Bool | Cell::Label(_) | Cell::Char(Some(_)) | Cell::OneOf(..)
            )
        };
        if self.dimensions.iter().all(Option::is_some) && self.cells.iter().all(is_bounded) {
            return Ok(());
        }
        Err(Diagnostic::at(self.span, "a state variable needs bounds on its sizes and values")
            .help("write `0..100`, `[..n] 0..9` for a list, and `[..n] char('a'..'z')` or `one of words` for text; the open types are only for `[input]`"))
    }
}
