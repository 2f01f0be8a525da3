//! The types of expressions, and their lowering to the core.

use super::convert::{unify, unify_two};
use super::rules::Contest;
use super::rules::{
    Arithmetic, Builtin, Clause, Expr, Fact, Facts, Kind, Objective, Pattern, Range, Selector, Statement,
};
use super::scope::{Checker, Uses, array_of};
use super::{Checked, Typed};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::limits::with_stack;
use crate::base::value::{Relation, Ty, Value};
use crate::lang::syntax::tree::{self, Binary, Comparison, Kind as Syntax, Name};

/// What a pair of brackets after an array holds.
pub enum Subscript {
    /// The step, and the type it leads to.
    Selector(Selector, Ty),
    Slice(Range),
    /// A slice from this index to the end.
    Onward(Expr),
}

impl Checker {
    pub fn expect(&mut self, expr: &tree::Expr, wanted: &Ty) -> Checked<Expr> {
        self.expr(expr)?.convert(wanted)
    }

    pub fn expr(&mut self, expr: &tree::Expr) -> Checked<Typed> {
        self.frame.uses.weight += 1;
        self.spend(if let Syntax::Text(text) = &expr.kind { text.len() } else { 1 }, expr.span)?;
        with_stack(|| self.expr_here(expr))
    }

    fn expr_here(&mut self, expr: &tree::Expr) -> Checked<Typed> {
        let span = expr.span;
        let (kind, ty) = match &expr.kind {
            Syntax::Int(n) => (int(*n), Ty::Int),
            Syntax::Bool(truth) => (int((*truth).into()), Ty::Bool),
            Syntax::Char(c) => (int(*c as i64), Ty::Char),
            Syntax::Text(text) => (Kind::Literal(Value::text(text)), Ty::text()),
            Syntax::Name(name) => return self.name(name, span),
            Syntax::Result(name) => self.fact(name, span)?,
            Syntax::Group(inner) => return self.expr(inner),
            Syntax::Neg(operand) => {
                let (zero, operand) = (Expr { kind: int(0), span }, self.expect(operand, &Ty::Int)?);
                (Kind::Arithmetic(Arithmetic::Sub, zero.into(), operand.into()), Ty::Int)
            }
            Syntax::Not(operand) => (Kind::Not(self.expect(operand, &Ty::Bool)?.into()), Ty::Bool),
            Syntax::Binary(op, left, right) => self.binary(*op, left, right, span)?,
            Syntax::Compare(first, rest) => {
                let first = self.expr(first)?;
                return self.chain(first, rest);
            }
            Syntax::Range { low, high, inclusive } => {
                let (range, item) = self.range(low, high, *inclusive)?;
                (Kind::Range(range.into()), item.array())
            }
            Syntax::If { condition, then, otherwise } => {
                let condition = self.expect(condition, &Ty::Bool)?;
                let (then, otherwise) = self.either(|c| c.expr(then), |c| c.expr(otherwise))?;
                let (then, otherwise, ty) = unify_two(then, otherwise)?;
                (Kind::If(condition.into(), then.into(), otherwise.into()), ty)
            }
            Syntax::Array(items) => {
                let items = self.exprs(items)?;
                if let Some(tuple) = self.tuple(&items, span) {
                    return Ok(tuple);
                }
                let (items, ty) = unify(items)?;
                (Kind::Array(items), array_of(ty, span)?)
            }
            Syntax::Comprehension(item, clauses) => self.scoped(|checker| {
                let clauses = checker.clauses(clauses)?;
                let item = checker.expr(item)?;
                Ok((Kind::Comprehension(item.expr.into(), clauses), array_of(item.ty, span)?))
            })?,
            Syntax::Index(base, index) => self.index(base, index)?,
            Syntax::Onward(_) => unreachable!("the grammar has this only as an index"),
            Syntax::Call(name, arguments) => {
                let arguments = self.exprs(arguments)?;
                return match self.functions.get(&name.text) {
                    Some(&index) => self.apply(index, arguments, span),
                    None => self.builtin(name, arguments, span),
                };
            }
            Syntax::Block(statements, value) => {
                return self.scoped(|checker| {
                    let statements = checker.statements(statements)?;
                    Ok(checker.expr(value)?.after(statements))
                });
            }
        };
        Ok(Typed::new(kind, span, ty))
    }

    fn exprs(&mut self, exprs: &[tree::Expr]) -> Checked<Vec<Typed>> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    /// Declares the pattern's names for a loop over `values`.
    pub fn binder(&mut self, pattern: &tree::Pattern, values: &tree::Expr) -> Checked<(Pattern, Expr)> {
        let values =
            self.expr(values)?.array().map_err(|error| error.help("loop over a range, such as `0..<n`"))?;
        Ok((self.bind(pattern, &values.ty.item(), false)?, values.expr))
    }

    fn clauses(&mut self, clauses: &[tree::Clause]) -> Checked<Vec<Clause>> {
        let clause = |clause: &tree::Clause| match clause {
            tree::Clause::For(pattern, values) => {
                self.binder(pattern, values).map(|(p, e)| Clause::For(p, e))
            }
            tree::Clause::If(condition) => self.expect(condition, &Ty::Bool).map(Clause::If),
        };
        let mut clauses: Vec<_> = clauses.iter().map(clause).collect::<Checked<_>>()?;
        for at in 1..clauses.len() {
            if let [.., Clause::For(pattern, array), Clause::If(condition)] = &mut clauses[..=at] {
                self.narrow_loop(pattern, array, condition);
            }
        }
        Ok(clauses)
    }

    fn fact(&mut self, name: &Name, span: Span) -> Checked<(Kind, Ty)> {
        let names = Fact::NAMED.map(|(name, _)| name);
        let Some(&(_, fact)) = Fact::NAMED.iter().find(|(known, _)| *known == name.text) else {
            return Err(Diagnostic::at(name.span, format!("there is no `result.{}`", name.text))
                .help(format!("there are {}", names.join(", ")))
                .suggest(&name.text, names));
        };
        self.depend(
            Uses { facts: Facts::of(&[fact]), ..Uses::default() },
            &format!("result.{}", name.text),
            span,
        )?;
        let has_meaning = match (fact, self.contest) {
            (Fact::Case | Fact::States | Fact::Goals | Fact::Scores, _) => true,
            (Fact::Verdict | Fact::Move, contest) => contest.is_some(),
            (Fact::Value, contest) => contest.is_some_and(|contest| contest != Contest::Verdict),
            (Fact::Length, contest) => contest.is_none_or(|contest| contest == Contest::Verdict),
            (_, contest) => contest.is_none(),
        };
        if !has_meaning {
            let help =
                "a game has `verdict`, `length` and `move`; with points or chance it has `value` and `move`";
            return Err(Diagnostic::at(
                span,
                format!("`result.{}` has no meaning in this kind of file", name.text),
            )
            .help(help));
        }
        let ty = match (fact, &self.rules.draw) {
            (Fact::Verdict | Fact::Move, _) => Ty::text(),
            (Fact::Value, _) if !self.contest.is_some_and(Contest::has_whole_values) => Ty::text(),
            (Fact::Moves, _) => Ty::text().array(),
            (Fact::Scores, _) => Ty::Int.array(),
            (Fact::Path | Fact::OnBest, Some((_, picture))) => picture.clone().array(),
            (Fact::Path | Fact::OnBest, None) => {
                let message = format!("`result.{}` is made of pictures, and there are none", name.text);
                return Err(Diagnostic::at(span, message).help("add `draw = \"...\"` to `[output]`"));
            }
            (Fact::Farthest, _) if self.rules.objective == Objective::MaxSum => {
                return Err(Diagnostic::at(span, "`result.farthest` has no meaning under \"max-sum\""));
            }
            _ => Ty::Int,
        };
        let kind = Kind::Fact(fact);
        let is_count = matches!(fact, Fact::Ways | Fact::AllWays);
        Ok((if is_count { Kind::Builtin(Builtin::Count, vec![Expr { kind, span }]) } else { kind }, ty))
    }

    fn binary(
        &mut self,
        op: Binary,
        left: &tree::Expr,
        right: &tree::Expr,
        span: Span,
    ) -> Checked<(Kind, Ty)> {
        // Both `n ^ 2` and `10 ^ 9` look like powers. Someone who means the bits can write `0x2`, which is longer.
        let is_written = |operand: &tree::Expr, numbers: [i64; 2]| {
            let is_decimal = |n: i64| (operand.span.end - operand.span.start) as usize == n.to_string().len();
            matches!(operand.kind, tree::Kind::Int(n) if numbers.contains(&n) && is_decimal(n))
        };
        if matches!(op, Binary::Integer(Arithmetic::Xor))
            && (is_written(right, [2, 3]) || is_written(left, [2, 10]))
        {
            self.doubtful_xors.insert(span);
        }
        let (left, right) = (self.expr(left)?, self.expr(right)?);
        let op = match op {
            Binary::And => return Ok((and(left.convert(&Ty::Bool)?, right.convert(&Ty::Bool)?), Ty::Bool)),
            Binary::Or => {
                let (left, right) = (left.convert(&Ty::Bool)?, right.convert(&Ty::Bool)?);
                return Ok((
                    Kind::If(left.into(), Expr { kind: int(1), span }.into(), right.into()),
                    Ty::Bool,
                ));
            }
            Binary::Concat => {
                let (left, right, ty) = unify_two(left.array()?, right.array()?)?;
                return Ok((Kind::Builtin(Builtin::Concat, vec![left, right]), ty));
            }
            Binary::Integer(op) => op,
        };
        let on_array = left.ty.depth() + right.ty.depth() > 0;
        let integer = |operand: Typed| {
            operand.convert(&Ty::Int).map_err(|error| match op {
                Arithmetic::Mul if on_array => error.help("repeat a value with `[0 for _ in 0..<n]`"),
                Arithmetic::Add if on_array => {
                    error.help("`a ++ b` joins arrays, and `add(a, b)` adds item by item")
                }
                _ => error,
            })
        };
        if let Some(digits) = left.digits().filter(|_| op == Arithmetic::Rem) {
            return Ok((Kind::Builtin(Builtin::Count, vec![digits, integer(right)?]), Ty::Int));
        }
        Ok((Kind::Arithmetic(op, integer(left)?.into(), integer(right)?.into()), Ty::Int))
    }

    /// `a < b < c` is `a < b and b < c`, with `b` computed once.
    fn chain(&mut self, left: Typed, rest: &[(Comparison, tree::Expr)]) -> Checked<Typed> {
        let [(comparison, right), rest @ ..] = rest else { return Ok(left) };
        let right = self.expr(right)?;
        if rest.is_empty() {
            return self.compare(*comparison, left, right);
        }
        let mut held = Vec::new();
        let (left, right) = (self.hold(left, &mut held), self.hold(right, &mut held));
        let first = self.compare(*comparison, left, right.clone())?.expr;
        let rest = with_stack(|| self.chain(right, rest))?.expr;
        let span = first.span.to(rest.span);
        Ok(Typed::new(and(first, rest), span, Ty::Bool).after(held))
    }

    /// Computes a value into a local, unless it is as cheap as one, so that it can be named twice.
    pub(super) fn hold(&mut self, value: Typed, held: &mut Vec<Statement>) -> Typed {
        if matches!(value.expr.kind, Kind::Literal(_) | Kind::Local(_) | Kind::Input(_) | Kind::State(_)) {
            return value;
        }
        let (slot, span) = (self.new_slot(), value.expr.span);
        held.push(Statement::Let(Pattern::Local(slot), value.expr));
        Typed::new(Kind::Local(slot), span, value.ty)
    }

    fn compare(&mut self, comparison: Comparison, left: Typed, right: Typed) -> Checked<Typed> {
        let span = left.expr.span.to(right.expr.span);
        let kind = match comparison {
            Comparison::Order(relation) => {
                let is_one_and_many = left.ty.item() == right.ty || right.ty.item() == left.ty;
                let (left, right, _) = unify_two(left, right).map_err(|error| match is_one_and_many {
                    true => error
                        .help("compare each item, as in `all(x == 0 for x in a)`, or pick one with `[i]`"),
                    false => error,
                })?;
                Kind::Compare(relation, left.into(), right.into())
            }
            Comparison::In => return self.membership(left, right, span),
            Comparison::NotIn => Kind::Not(self.membership(left, right, span)?.expr.into()),
        };
        Ok(Typed::new(kind, span, Ty::Bool))
    }

    fn membership(&mut self, wanted: Typed, array: Typed, span: Span) -> Checked<Typed> {
        if super::builtin::are_texts(&array, &wanted) {
            return Ok(super::builtin::is_part(array, wanted, span));
        }
        let Kind::Range(range) = array.expr.kind else {
            let (mut array, wanted, depth) = super::builtin::search(array, wanted)?;
            self.hoist(&mut array);
            let operands = vec![wanted, array];
            return Ok(Typed::new(Kind::Builtin(Builtin::Contains(depth), operands), span, Ty::Bool));
        };
        let item = array.ty.item();
        let mut held = Vec::new();
        let [wanted, low, high] = [wanted.convert(&item)?, range.low, range.high]
            .map(|expr| Box::new(self.hold(Typed { expr, ty: item.clone() }, &mut held).expr));
        let below = if range.inclusive { Relation::Le } else { Relation::Lt };
        let [above, below] =
            [Kind::Compare(Relation::Le, low, wanted.clone()), Kind::Compare(below, wanted, high)]
                .map(|kind| Expr { kind, span });
        Ok(Typed::new(and(above, below), span, Ty::Bool).after(held))
    }

    /// A range of integers, labels or characters, and which of those it holds.
    fn range(&mut self, low: &tree::Expr, high: &tree::Expr, inclusive: bool) -> Checked<(Range, Ty)> {
        let (low, high) = (self.expr(low)?, self.expr(high)?);
        let item = match low.ty.common(&high.ty) {
            Some(ty @ (Ty::Char | Ty::Enum(_) | Ty::Unknown)) => ty,
            _ => Ty::Int,
        };
        Ok((Range { low: low.convert(&item)?, high: high.convert(&item)?, inclusive }, item))
    }

    fn index(&mut self, base: &tree::Expr, index: &tree::Expr) -> Checked<(Kind, Ty)> {
        let mut base = self.expr(base)?;
        if base.ty.parts().is_empty() {
            base = base.array().map_err(|error| error.help("only an array has items to index"))?;
        }
        Ok(match (self.subscript(&base.ty, index)?, base.expr) {
            (Subscript::Slice(range), array) => (Kind::Slice(array.into(), range.into()), base.ty),
            (Subscript::Onward(low), array) => {
                let (span, mut held) = (array.span.to(index.span), Vec::new());
                let array = self.hold(Typed { expr: array, ty: base.ty.clone() }, &mut held).expr;
                let slice = Kind::Slice(array.clone().into(), to_the_end(low, array).into());
                (Typed::new(slice, span, base.ty.clone()).after(held).expr.kind, base.ty)
            }
            (Subscript::Selector(step, ty), Expr { kind: Kind::Index(array, mut steps), .. }) => {
                steps.push(step);
                (Kind::Index(array, steps), ty)
            }
            (Subscript::Selector(step, ty), mut array) => {
                self.hoist(&mut array);
                (Kind::Index(array.into(), vec![step]), ty)
            }
        })
    }

    pub fn subscript(&mut self, array: &Ty, index: &tree::Expr) -> Checked<Subscript> {
        if let Ty::Mixed(parts) = array {
            return self.part(parts, index);
        }
        if let Syntax::Range { low, high, inclusive } = &index.kind {
            let (low, high) = (self.expect(low, &Ty::Int)?, self.expect(high, &Ty::Int)?);
            return Ok(Subscript::Slice(Range { low, high, inclusive: *inclusive }));
        }
        if let Syntax::Onward(low) = &index.kind {
            return self.expect(low, &Ty::Int).map(Subscript::Onward);
        }
        let index = self.expr(index)?;
        if index.ty.depth() == 0 {
            let item = if index.ty == Ty::Unknown { Ty::Unknown } else { array.item() };
            return Ok(Subscript::Selector(Selector::Index(index.convert(&Ty::Int)?), item));
        }
        let position = index.convert(&Ty::Int.array())?;
        let cells = (0..array.depth()).find(|&level| level > 0 && array.descend(level) == Ty::Tuple);
        let dimensions = cells.unwrap_or(array.depth());
        let rank = match &position.kind {
            Kind::Array(indices) if indices.len() == array.depth() => indices.len(),
            Kind::Array(indices)
                if indices.len() != dimensions && array.descend(dimensions) != Ty::Unknown =>
            {
                let message =
                    format!("a position in this array has {dimensions} indices, not {}", indices.len());
                return Err(
                    Diagnostic::at(position.span, message).help("write `a[i][j]` to stop short of a cell")
                );
            }
            _ => dimensions,
        };
        Ok(Subscript::Selector(Selector::Position(position, rank), array.descend(rank)))
    }
}

pub fn int(n: i64) -> Kind {
    Kind::Literal(Value::Int(n))
}

/// The indices of `array` from `low` on.
pub fn to_the_end(low: Expr, array: Expr) -> Range {
    let span = array.span;
    Range { low, high: Expr { kind: Kind::Builtin(Builtin::Len, vec![array]), span }, inclusive: false }
}

fn and(left: Expr, right: Expr) -> Kind {
    let no = Expr { kind: int(0), span: left.span };
    Kind::If(left.into(), right.into(), no.into())
}
