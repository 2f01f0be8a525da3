//! The types of the built-in functions.

use std::ops::RangeInclusive;

use regex::Regex;

use super::convert::{fits, unify};
use super::rules::{Builtin, Clause, Expr, Fact, Kind, Pattern, Reduction, Selector, TextFunction};
use super::scope::Checker;
use super::{Checked, Typed};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::value::{Relation, Ty, Value};
use crate::lang::syntax::tree::Name;

const MANY: usize = usize::MAX;

/// Each built-in, how it is called, and how many arguments it takes.
const BUILTINS: &[(&str, &str, RangeInclusive<usize>)] = &[
    ("abs", "n", 1..=1),
    ("add", "p, q", 2..=2),
    ("all", "array", 1..=1),
    ("any", "array", 1..=1),
    ("chr", "n", 1..=1),
    ("count", "x == 1 for x in array", 1..=1),
    ("cycled", "array, cycles", 2..=2),
    ("distances", "open, from", 2..=2),
    ("divisors", "n", 1..=1),
    ("find", "array, x", 2..=2),
    ("flat", "array", 1..=1),
    ("gcd", "a, b", 2..=2),
    ("inside", "array, i, j", 2..=MANY),
    ("int", "x", 1..=1),
    ("ints", "text", 1..=1),
    ("is_prime", "n", 1..=1),
    ("isqrt", "n", 1..=1),
    ("join", "array, separator", 2..=2),
    ("len", "array", 1..=1),
    ("lower", "text", 1..=1),
    ("matches", "text, regex", 2..=2),
    ("max", "a, b", 1..=MANY),
    ("min", "a, b", 1..=MANY),
    ("number", "text", 1..=1),
    ("popcount", "n", 1..=1),
    ("replace", "text, old, new", 3..=3),
    ("reverse", "array", 1..=1),
    ("sort", "array", 1..=1),
    ("split", "text, separator", 2..=2),
    ("sum", "array", 1..=1),
    ("text", "x", 1..=1),
    ("transpose", "rows", 1..=1),
    ("unique", "array", 1..=1),
    ("upper", "text", 1..=1),
    ("words", "text", 1..=1),
];

/// Other languages' functions, and how to say the same.
const FOREIGN: &[(&str, &str)] = &[
    ("range", "write `0..<n`"),
    ("sorted", "write `sort(a)`"),
    ("reversed", "write `reverse(a)`"),
    ("str", "write `text(x)`"),
    ("ord", "write `int(c)`"),
    ("pow", "write `a ** b`"),
    ("sqrt", "write `isqrt(n)`, which rounds down"),
    ("length", "write `len(a)`"),
    ("zip", "write `transpose([a, b])`, or loop over the indices"),
    ("push", "write `a = a ++ [x]`"),
    ("append", "write `a = a ++ [x]`"),
    ("pop", "the last item is `a[len(a) - 1]`, and `a = a[..<len(a) - 1]` takes it off"),
    ("enumerate", "loop over the indices, `0..<len(a)`"),
];

impl Checker {
    pub fn builtin(&mut self, name: &Name, mut arguments: Vec<Typed>, span: Span) -> Checked<Typed> {
        let Some((name, usage, arity)) = BUILTINS.iter().find(|builtin| builtin.0 == name.text) else {
            return Err(self.unknown_function(name));
        };
        if !arity.contains(&arguments.len()) {
            return Err(Diagnostic::at(span, format!("`{name}` is given the wrong number of arguments"))
                .help(format!("write `{name}({usage})`")));
        }
        let reduce = |reduction, array: Expr, ty| Typed::new(Kind::Reduce(reduction, array.into()), span, ty);
        let extreme = if *name == "min" { Reduction::Min } else { Reduction::Max };
        let mut first = arguments.remove(0);
        if let (Kind::Fact(fact @ Fact::Scores), []) = (&mut first.expr.kind, &arguments[..]) {
            match *name {
                "sum" => *fact = Fact::ScoreSum,
                "min" | "max" => *fact = Fact::ScoreExtremes,
                "len" => return Ok(Typed::new(Kind::Fact(Fact::ScoreCount), span, Ty::Int)),
                _ => {}
            }
        }
        let (builtin, mut arguments, ty) = match *name {
            "min" | "max" if arguments.is_empty() => {
                let array = first.array()?;
                return Ok(reduce(extreme, array.expr, array.ty.item()));
            }
            "min" | "max" => {
                let (items, ty) = unify([first].into_iter().chain(arguments).collect())?;
                return Ok(reduce(extreme, Expr { kind: Kind::Array(items), span }, ty));
            }
            "sum" if first.ty.item() == Ty::Bool => {
                return Err(Diagnostic::at(span, "`sum` adds integers, not bools").help("write `count`"));
            }
            "sum" => return Ok(reduce(Reduction::Sum, first.convert(&Ty::Int.array())?, Ty::Int)),
            "count" => return Ok(reduce(Reduction::Sum, first.convert(&Ty::Bool.array())?, Ty::Int)),
            "any" => return Ok(reduce(Reduction::Any, first.convert(&Ty::Bool.array())?, Ty::Bool)),
            "all" => return Ok(reduce(Reduction::All, first.convert(&Ty::Bool.array())?, Ty::Bool)),
            "int" if first.ty.depth() == 0 && first.ty.parts().is_empty() => {
                return Ok(Typed { expr: first.expr, ty: Ty::Int });
            }
            "int" => return Ok(Typed { expr: first.convert(&Ty::Int)?, ty: Ty::Int }),
            "cycled" => return self.cycled(first.array()?, arguments.remove(0), span),
            "text" if let Some(digits) = first.digits() => return Ok(Typed { expr: digits, ty: Ty::text() }),
            "text" => (Builtin::Text(first.ty), vec![first.expr], Ty::text()),
            "abs" | "gcd" | "isqrt" | "popcount" | "is_prime" | "divisors" | "chr" => {
                let integers = [first].into_iter().chain(arguments).map(|n| n.convert(&Ty::Int));
                let (builtin, ty) = on_integers(name);
                (builtin, integers.collect::<Checked<_>>()?, ty)
            }
            "upper" | "lower" if first.ty == Ty::Char => (on_texts(name).0, vec![first.expr], Ty::Char),
            "ints" | "number" | "words" | "split" | "matches" | "replace" | "upper" | "lower" => {
                let texts = [first].into_iter().chain(arguments).map(|text| text.convert(&Ty::text()));
                let (texts, (builtin, ty)) = (texts.collect::<Checked<Vec<_>>>()?, on_texts(name));
                if let ("matches", [_, Expr { kind: Kind::Literal(pattern), span }]) = (*name, &texts[..]) {
                    compile_regex(&pattern.show(&Ty::text()), *span)?;
                }
                (builtin, texts, ty)
            }
            "find" if are_texts(&first, &arguments[0]) => {
                (Builtin::OnText(TextFunction::Find), vec![first.expr, arguments.remove(0).expr], Ty::Int)
            }
            "distances" => distances(first, arguments.remove(0))?,
            _ => on_array(name, first.array()?, arguments, span)?,
        };
        if let Builtin::Find(_) = builtin {
            self.hoist(&mut arguments[0]);
        }
        Ok(Typed::new(Kind::Builtin(builtin, arguments), span, ty))
    }

    /// `cycled(a, cycles)` is `[a[i] for i in sources]`, so the translator sees which cell each item comes from.
    fn cycled(&mut self, array: Typed, cycles: Typed, span: Span) -> Checked<Typed> {
        let cycles = cycles.convert(&Ty::Int.array().array()).map_err(|error| {
            error.help("write each cycle as an array of indices, as in `cycled(a, [[0, 1, 2], [3, 4]])`")
        })?;
        let (mut held, expr) = (Vec::new(), |kind| Expr { kind, span });
        let (array, index) = (self.hold(array, &mut held), self.new_slot());
        let len = expr(Kind::Builtin(Builtin::Len, vec![array.expr.clone()]));
        let sources = expr(Kind::Builtin(Builtin::CycleSources, vec![len, cycles]));
        let item = expr(Kind::Index(array.expr.into(), vec![Selector::Index(expr(Kind::Local(index)))]));
        let items = Kind::Comprehension(item.into(), vec![Clause::For(Pattern::Local(index), sources)]);
        Ok(Typed::new(items, span, array.ty).after(held))
    }

    fn unknown_function(&self, Name { text, span }: &Name) -> Diagnostic {
        let error = Diagnostic::at(*span, format!("unknown function `{text}`"));
        if let Some((_, help)) = FOREIGN.iter().find(|foreign| foreign.0 == text) {
            return error.help(*help);
        }
        if self.globals.contains_key(text) || self.local(text).is_some() {
            return error.help(format!("`{text}` is a value; an item of it is `{text}[i]`"));
        }
        let known = BUILTINS.iter().map(|builtin| builtin.0).chain(self.functions.keys().map(String::as_str));
        error.help(format!("define it under `[define]`, as \"{text}(x)\" = \"...\"")).suggest(text, known)
    }
}

impl Typed {
    /// The digits of a count of any size, if this is one as it stands.
    pub fn digits(&self) -> Option<Expr> {
        match &self.expr.kind {
            Kind::Builtin(Builtin::Count, arguments) if arguments.len() == 1 => Some(arguments[0].clone()),
            _ => None,
        }
    }
}

fn on_integers(name: &str) -> (Builtin, Ty) {
    match name {
        "abs" => (Builtin::Abs, Ty::Int),
        "gcd" => (Builtin::Gcd, Ty::Int),
        "isqrt" => (Builtin::Isqrt, Ty::Int),
        "popcount" => (Builtin::Popcount, Ty::Int),
        "is_prime" => (Builtin::IsPrime, Ty::Bool),
        "divisors" => (Builtin::Divisors, Ty::Int.array()),
        _ => (Builtin::Chr, Ty::Char),
    }
}

fn on_texts(name: &str) -> (Builtin, Ty) {
    let (function, ty) = match name {
        "ints" => (TextFunction::Ints, Ty::Int.array()),
        "number" => (TextFunction::Number, Ty::Int),
        "words" => (TextFunction::Words, Ty::text().array()),
        "split" => (TextFunction::Split, Ty::text().array()),
        "matches" => (TextFunction::Matches, Ty::text().array()),
        "replace" => (TextFunction::Replace, Ty::text()),
        "upper" => (TextFunction::Upper, Ty::text()),
        _ => (TextFunction::Lower, Ty::text()),
    };
    (Builtin::OnText(function), ty)
}

/// Whether `find` or `in` looks for a part of a text. An array written `['a', 'b']` is a list of texts instead.
pub fn are_texts(whole: &Typed, part: &Typed) -> bool {
    whole.ty.is_text() && part.ty.is_text() && !matches!(whole.expr.kind, Kind::Array(_))
}

/// `part in whole`, for two texts.
pub fn is_part(whole: Typed, part: Typed, span: Span) -> Typed {
    let place =
        Expr { kind: Kind::Builtin(Builtin::OnText(TextFunction::Find), vec![whole.expr, part.expr]), span };
    let zero = Expr { kind: Kind::Literal(Value::Int(0)), span };
    Typed::new(Kind::Compare(Relation::Ge, place.into(), zero.into()), span, Ty::Bool)
}

pub fn compile_regex(pattern: &str, span: Span) -> Result<Regex, Diagnostic> {
    Regex::new(pattern).map_err(|error| {
        let error = error.to_string();
        let cause = error.lines().next_back().unwrap_or_default().trim_start_matches("error: ");
        Diagnostic::at(span, format!("this is not a regular expression: {cause}"))
            .help("to match a sign such as `(` or `+` itself, put it in square brackets")
    })
}

fn on_array(name: &str, array: Typed, mut rest: Vec<Typed>, span: Span) -> Checked<(Builtin, Vec<Expr>, Ty)> {
    let integers = Ty::Int.array();
    Ok(match name {
        "len" => (Builtin::Len, vec![array.expr], Ty::Int),
        "sort" => (Builtin::Sort, vec![array.expr], array.ty),
        "reverse" => (Builtin::Reverse, vec![array.expr], array.ty),
        "unique" => (Builtin::Unique, vec![array.expr], array.ty),
        "flat" | "transpose" => {
            let row = array.ty.item();
            let row = if row == Ty::Char { Ty::text() } else { row };
            if row.depth() == 0 && row != Ty::Unknown {
                return Err(Diagnostic::at(
                    span,
                    format!("`{name}` takes an array of arrays, not {}", array.ty),
                ));
            }
            let (rows, flat) = (array.convert(&row.clone().array())?, row.item().array());
            match name {
                "flat" => (Builtin::Flat, vec![rows], flat),
                _ => (Builtin::Transpose, vec![rows], flat.array()),
            }
        }
        "add" => {
            (Builtin::Add, vec![array.convert(&integers)?, rest.remove(0).convert(&integers)?], integers)
        }
        "join" => {
            let separator = rest.remove(0).convert(&Ty::text())?;
            (Builtin::Join(array.ty.item()), vec![array.expr, separator], Ty::text())
        }
        "find" => {
            let is_known = rest[0].ty != Ty::Unknown && array.ty != Ty::Unknown;
            let (array, wanted, depth) = search(array, rest.remove(0))?;
            let ty = if depth > 1 { integers } else { Ty::Int };
            (Builtin::Find(depth), vec![array, wanted], if is_known { ty } else { Ty::Unknown })
        }
        _ => inside(array, rest, span)?,
    })
}

/// It takes a grid if its cells are bools, or if it has none and the start is a position.
fn distances(open: Typed, from: Typed) -> Checked<(Builtin, Vec<Expr>, Ty)> {
    let (integers, cell) = (Ty::Int.array(), open.ty.descend(2));
    let is_grid = cell == Ty::Bool || cell == Ty::Unknown && from.ty.depth() > 0;
    let (builtin, cell, from_ty, ty) = match is_grid {
        true => (Builtin::GridDistances, Ty::Bool, integers.clone(), integers.array()),
        false => (Builtin::GraphDistances, Ty::Int, Ty::Int, integers),
    };
    let ty = if open.ty == Ty::Unknown && from.ty == Ty::Unknown { Ty::Unknown } else { ty };
    let arguments = [open.convert(&cell.array().array()), from.convert(&from_ty)];
    let arguments = arguments.into_iter().collect::<Checked<_>>().map_err(|error| {
        error.help(
            "give a grid of bools and a position, as in `distances([[c != '#' for c in row] for row in maze], [r, c])`, \
             or each node's list of neighbours and a node's number",
        )
    })?;
    Ok((builtin, arguments, ty))
}

fn inside(array: Typed, mut indices: Vec<Typed>, span: Span) -> Checked<(Builtin, Vec<Expr>, Ty)> {
    let depth = array.ty.depth();
    if indices.len() > depth && array.ty.descend(depth) != Ty::Unknown {
        return Err(Diagnostic::at(
            span,
            format!("there are more indices here than {} has levels", array.ty),
        ));
    }
    let position = match &indices[..] {
        [position] if position.ty.depth() > 0 => indices.remove(0).convert(&Ty::Int.array())?,
        _ => {
            let indices = indices.into_iter().map(|index| index.convert(&Ty::Int));
            Expr { kind: Kind::Array(indices.collect::<Checked<_>>()?), span }
        }
    };
    Ok((Builtin::Inside, vec![array.expr, position], Ty::Bool))
}

/// The operands of `find` and `in`, and how many levels down in `array` values like `wanted` lie.
pub fn search(array: Typed, wanted: Typed) -> Checked<(Expr, Expr, usize)> {
    let mut array = array.array()?;
    if wanted.ty.is_text() && matches!(array.expr.kind, Kind::Array(_)) && array.ty.is_text() {
        let texts = Ty::text().array();
        array = Typed { expr: array.convert(&texts)?, ty: texts };
    }
    let matches = |ty: &Ty| fits(&wanted.ty, ty) || fits(ty, &wanted.ty);
    match (1..=array.ty.depth().max(1)).find(|&depth| matches(&array.ty.descend(depth))) {
        Some(depth) => Ok((array.expr, wanted.expr, depth)),
        None => {
            Err(Diagnostic::at(wanted.expr.span, format!("{} cannot be found in {}", wanted.ty, array.ty))
                .help("`in` and `find` look for one item, or one cell of a deeper array"))
        }
    }
}
