//! Expressions. Integers take a path of their own, and arrays are borrowed where they are only looked at.

use std::cmp::Ordering;
use std::ops::RangeInclusive;

use smallvec::SmallVec;

use super::{Machine, check_size, integer};
use crate::base::diagnostic::{Diagnostic, Span, counted};
use crate::base::limits::{Halt, Run};
use crate::base::value::{Items, Value};
use crate::lang::typing::rules::{
    Arithmetic, Clause, Expr, Kind, Matching, Pattern, Range, Reduction, Selector,
};

/// Indices, each with the place where it is written.
pub type Path = SmallVec<[(i64, Span); 4]>;

impl<'a> Machine<'a> {
    /// Evaluates an integer, a bool, a character or a label.
    #[inline(always)]
    pub(super) fn int(&mut self, expr: &Expr) -> Run<i64> {
        match &expr.kind {
            Kind::Literal(value) => Ok(value.int()),
            Kind::Local(slot) => Ok(self.stack[self.base + slot].int()),
            Kind::State(index) => Ok(self.state[*index].int()),
            Kind::Input(index) => Ok(self.case.inputs[*index].int()),
            _ => self.compound_int(expr),
        }
    }

    #[inline(never)]
    fn compound_int(&mut self, expr: &Expr) -> Run<i64> {
        self.steps += 1;
        match &expr.kind {
            Kind::Not(operand) => Ok(self.int(operand)? ^ 1),
            Kind::Arithmetic(op, a, b) => {
                let (a, b) = (self.int(a)?, self.int(b)?);
                arithmetic(*op, a, b, expr.span)
            }
            Kind::Compare(relation, a, b) => Ok(relation.holds(self.compare(a, b)?).into()),
            Kind::If(condition, then, otherwise) => {
                let branch = if self.int(condition)? != 0 { then } else { otherwise };
                self.int(branch)
            }
            _ => self.look(expr, Value::int),
        }
    }

    #[inline(always)]
    fn compare(&mut self, a: &Expr, b: &Expr) -> Run<Ordering> {
        let is_integer = |expr: &Expr| match expr.kind {
            Kind::Local(slot) => matches!(self.stack[self.base + slot], Value::Int(_)),
            ref kind => matches!(kind, Kind::Arithmetic(..) | Kind::Literal(Value::Int(_))),
        };
        if is_integer(a) || is_integer(b) {
            Ok(self.int(a)?.cmp(&self.int(b)?))
        } else {
            self.compare_values(a, b)
        }
    }

    /// An array that is written out, as in `[r, c] == at`, is not built, which would take longer than all the rest.
    #[inline(never)]
    fn compare_values(&mut self, a: &Expr, b: &Expr) -> Run<Ordering> {
        let mut items = Items::new();
        if let Kind::Array(exprs) = &a.kind {
            let cells = self.items(exprs, a.span, &mut items)?;
            self.spend(cells)?;
            return self.look(b, |b| items[..].cmp(b.items()));
        }
        let array = match self.value(a)? {
            Value::Int(a) => return Ok(a.cmp(&self.int(b)?)),
            array => array,
        };
        self.spend(array.cells())?;
        match &b.kind {
            Kind::Array(exprs) => self.items(exprs, b.span, &mut items).map(|_| array.items().cmp(&items)),
            _ => self.look(b, |b| array.cmp(b)),
        }
    }

    /// Fills `items` with those of an array that is written out, and counts their cells.
    #[inline(always)]
    fn items(&mut self, exprs: &[Expr], span: Span, items: &mut Items) -> Run<usize> {
        self.steps += exprs.len() as u64;
        let mut cells = 0;
        for expr in exprs {
            let item = self.value(expr)?;
            cells += item.cells();
            items.push(item);
        }
        check_size(cells, span)?;
        Ok(cells)
    }

    #[inline]
    pub(super) fn value(&mut self, expr: &Expr) -> Run<Value> {
        match &expr.kind {
            Kind::Literal(value) => Ok(value.clone()),
            Kind::Local(slot) => Ok(self.stack[self.base + slot].clone()),
            Kind::State(index) => Ok(self.state[*index].clone()),
            Kind::Input(index) => Ok(self.case.inputs[*index].clone()),
            Kind::Constant(_) | Kind::Index(..) => self.look(expr, Value::clone),
            Kind::Not(_) | Kind::Arithmetic(..) | Kind::Compare(..) => {
                self.compound_int(expr).map(Value::Int)
            }
            _ => self.compound(expr),
        }
    }

    #[inline(never)]
    fn compound(&mut self, expr: &Expr) -> Run<Value> {
        let span = expr.span;
        self.steps += 1;
        match &expr.kind {
            Kind::Fact(wanted) => {
                let known = self.facts.iter().find(|(fact, _)| fact == wanted);
                Ok(known.expect("a template is given the facts that it names").1.clone())
            }
            Kind::Call(function, arguments) => self.call(*function, arguments),
            Kind::If(condition, then, otherwise) => {
                let branch = if self.int(condition)? != 0 { then } else { otherwise };
                self.value(branch)
            }
            Kind::Block(statements, value) => {
                self.statements(statements)?;
                self.value(value)
            }
            Kind::Array(exprs) => {
                let mut items = Items::with_capacity(exprs.len());
                self.items(exprs, span, &mut items)?;
                Ok(items.into())
            }
            Kind::Range(range) => {
                let range = self.range(range)?;
                self.reserve(range.size_hint().0, span)?;
                Ok(range.map(Value::Int).collect())
            }
            Kind::Comprehension(item, clauses) => {
                let (mut items, mut cells) = (Items::new(), 0);
                self.comprehend(item, clauses, &mut |_, item: Value| {
                    cells += item.cells();
                    check_size(cells, span)?;
                    items.push(item);
                    Ok(true)
                })?;
                Ok(items.into())
            }
            Kind::Reduce(reduction, array) => self.reduce(*reduction, array, span),
            Kind::Slice(array, range) => {
                let (array, range) = (self.value(array)?, self.range(range)?);
                let items = &array.items()[slice(range, array.items().len(), span)?];
                self.reserve(items.len(), span)?;
                Ok(items.iter().cloned().collect())
            }
            Kind::Builtin(builtin, arguments) => self.builtin(builtin, arguments, span),
            Kind::Matching(matching) => self.value(&matching.array),
            _ => self.value(expr),
        }
    }

    /// Shows `look` the value of `expr`, without copying one that already exists.
    #[inline]
    pub(super) fn look<T>(&mut self, expr: &Expr, look: impl FnOnce(&Value) -> T) -> Run<T> {
        let Kind::Index(array, steps) = &expr.kind else { return self.look_at(expr, &[], look) };
        if let [Selector::Index(index)] = &steps[..] {
            let path = [(self.int(index)?, index.span)];
            return self.look_at(array, &path, look);
        }
        self.look_along(array, steps, look)
    }

    #[inline(never)]
    fn look_along<T>(&mut self, array: &Expr, steps: &[Selector], look: impl FnOnce(&Value) -> T) -> Run<T> {
        if let [Selector::Index(row), Selector::Index(column)] = steps {
            let path = [(self.int(row)?, row.span), (self.int(column)?, column.span)];
            return self.look_at(array, &path, look);
        }
        let mut path = Path::new();
        self.path(steps, &mut path)?;
        self.look_at(array, &path, look)
    }

    #[inline(always)]
    fn look_at<T>(&mut self, root: &Expr, path: &[(i64, Span)], look: impl FnOnce(&Value) -> T) -> Run<T> {
        let computed;
        let mut value = match &root.kind {
            Kind::Local(slot) => &self.stack[self.base + slot],
            Kind::State(index) => &self.state[*index],
            Kind::Input(index) => &self.case.inputs[*index],
            Kind::Constant(index) => self.constant(*index)?,
            _ => {
                computed = self.value(root)?;
                &computed
            }
        };
        for &(index, span) in path {
            value = item(value, index, span)?;
        }
        Ok(look(value))
    }

    #[inline]
    pub(super) fn path(&mut self, steps: &[Selector], path: &mut Path) -> Run<()> {
        for step in steps {
            match step {
                Selector::Index(index) => path.push((self.int(index)?, index.span)),
                Selector::Position(position, rank) => self.position(position, *rank, path)?,
            }
        }
        Ok(())
    }

    fn position(&mut self, position: &Expr, rank: usize, path: &mut Path) -> Run<()> {
        let indices = self.value(position)?;
        if indices.items().len() != rank {
            let message =
                format!("a position in this array has {rank} indices, not {}", indices.items().len());
            return Err(Diagnostic::at(position.span, message)
                .help("give an index for every dimension")
                .into());
        }
        path.extend(indices.items().iter().map(|index| (index.int(), position.span)));
        Ok(())
    }

    pub(super) fn range(&mut self, range: &Range) -> Run<RangeInclusive<i64>> {
        let (low, high) = (self.int(&range.low)?, self.int(&range.high)?);
        Ok(match high.checked_sub((!range.inclusive).into()) {
            Some(last) => low..=last,
            None => RangeInclusive::new(1, 0),
        })
    }

    /// Hands `visit` each item of an array until it returns `false`. A range is never built.
    #[inline]
    pub(super) fn each(
        &mut self,
        array: &Expr,
        mut visit: impl FnMut(&mut Self, Value) -> Run<bool>,
    ) -> Run<bool> {
        let (array, group) = match &array.kind {
            Kind::Matching(matching) => (&matching.array, self.group(matching)?),
            _ => (array, None),
        };
        let (range, array) = match (&array.kind, group) {
            (_, Some(group)) => (RangeInclusive::new(1, 0), group),
            (Kind::Range(range), _) => (self.range(range)?, Value::Int(0)),
            _ => (RangeInclusive::new(1, 0), self.value(array)?),
        };
        for item in range.map(Value::Int).chain(array.items().iter().cloned()) {
            self.spend(1)?;
            if !visit(self, item)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The items that match, unless all of them must be tried.
    #[inline(never)]
    fn group(&mut self, matching: &Matching) -> Run<Option<Value>> {
        if self.tries_all {
            return Ok(None);
        }
        match self.constant(matching.groups).and_then(|table| Ok((table.items(), self.value(&matching.key)?)))
        {
            Ok((table, key)) => {
                self.spend(table[0].cells_searched(1) + key.cells())?;
                let group = table[0].place_of(&key).map(|place| table[1].items()[place].clone());
                Ok(Some(group.unwrap_or_else(|| Items::new().into())))
            }
            // The condition may guard against this error. If not, it will meet it.
            Err(Halt::Error(_)) => Ok(None),
            Err(stopped) => Err(stopped),
        }
    }

    #[inline(always)]
    pub(super) fn bind(&mut self, pattern: &Pattern, value: Value) -> Run<()> {
        match pattern {
            Pattern::Local(slot) => self.stack[self.base + slot] = value,
            Pattern::Unpack(parts, span) => self.unpack(parts, value.items(), *span)?,
        }
        Ok(())
    }

    fn unpack(&mut self, parts: &[Pattern], items: &[Value], span: Span) -> Run<()> {
        if parts.len() != items.len() {
            let (parts, items) = (counted(parts.len(), "part"), counted(items.len(), "item"));
            return Err(
                Diagnostic::at(span, format!("this pattern has {parts}, but the array has {items}")).into()
            );
        }
        parts.iter().zip(items).try_for_each(|(part, item)| self.bind(part, item.clone()))
    }

    /// Hands `sink` each item of a comprehension until it returns `false`.
    fn comprehend(
        &mut self,
        item: &Expr,
        clauses: &[Clause],
        sink: &mut impl FnMut(&mut Self, Value) -> Run<bool>,
    ) -> Run<bool> {
        match clauses {
            [] => self.value(item).and_then(|item| sink(self, item)),
            [Clause::If(condition), rest @ ..] => {
                Ok(self.int(condition)? == 0 || self.comprehend(item, rest, sink)?)
            }
            [Clause::For(pattern, array), rest @ ..] => self.each(array, |machine, value| {
                machine.bind(pattern, value)?;
                // The innermost loop makes no call for each item.
                match rest {
                    [] => machine.value(item).and_then(|item| sink(machine, item)),
                    _ => machine.comprehend(item, rest, sink),
                }
            }),
        }
    }

    fn reduce(&mut self, reduction: Reduction, array: &Expr, span: Span) -> Run<Value> {
        let mut result = match reduction {
            Reduction::Sum | Reduction::Any => Some(Value::Int(0)),
            Reduction::All => Some(Value::Int(1)),
            Reduction::Min | Reduction::Max => None,
        };
        let mut sink = |machine: &mut Self, item: Value| {
            // Comparing arrays is work that nothing else has counted.
            machine.steps += item.cells() as u64 - 1;
            let decisive = matches!(
                (reduction, &item),
                (Reduction::Any, Value::Int(1)) | (Reduction::All, Value::Int(0))
            );
            result = Some(match (reduction, result.take()) {
                (Reduction::Sum, Some(sum)) => {
                    Value::Int(arithmetic(Arithmetic::Add, sum.int(), item.int(), span)?)
                }
                (Reduction::Min, Some(least)) => least.min(item),
                (Reduction::Max, Some(greatest)) => greatest.max(item),
                _ => item,
            });
            Ok(!decisive)
        };
        match &array.kind {
            Kind::Comprehension(item, clauses) => self.comprehend(item, clauses, &mut sink)?,
            _ => self.each(array, sink)?,
        };
        result.ok_or_else(|| {
            let name = if reduction == Reduction::Min { "min" } else { "max" };
            let help = format!("give it a value to fall back on, as in `{name}([0] ++ a)`");
            Diagnostic::at(span, format!("`{name}` of an empty array")).help(help).into()
        })
    }
}

#[inline]
pub fn arithmetic(op: Arithmetic, a: i64, b: i64, span: Span) -> Run<i64> {
    integer::arithmetic(op, a, b).ok_or_else(|| integer::failure(op, a, b, span).into())
}

#[inline]
pub fn item(array: &Value, index: i64, span: Span) -> Result<&Value, Diagnostic> {
    let items = array.items();
    usize::try_from(index)
        .ok()
        .and_then(|index| items.get(index))
        .ok_or_else(|| outside(index, items.len(), span))
}

#[cold]
fn outside(index: i64, len: usize, span: Span) -> Diagnostic {
    let help = match index {
        -1 => {
            "indices start at 0, and the last item is `a[len(a) - 1]`; `find` gives -1 for what is not there"
        }
        _ if usize::try_from(index) == Ok(len) => {
            "indices are `0..<len(a)`, since `..` includes its end; test one first with `inside(a, i)`"
        }
        _ => "indices start at 0; test one first with `inside(a, i)`",
    };
    Diagnostic::at(span, format!("index {index} is outside an array of {}", counted(len, "item"))).help(help)
}

/// The items of an array of length `len` that a slice takes.
pub fn slice(
    range: RangeInclusive<i64>,
    len: usize,
    span: Span,
) -> Result<std::ops::Range<usize>, Diagnostic> {
    let (first, last) = (*range.start(), *range.end());
    if range.is_empty() {
        return Ok(0..0);
    }
    if first < 0 || last >= len as i64 {
        let message = format!("the slice {first}..{last} is outside an array of {}", counted(len, "item"));
        return Err(Diagnostic::at(span, message).help("`i..j` includes `j`, and `i..<j` stops before it"));
    }
    Ok(first as usize..last as usize + 1)
}
