//! Expressions.

use itertools::Itertools;

use super::{Local, Stop, Sym, Translator, Try};
use crate::base::limits::with_stack;
use crate::ir::{Binary, Id, Interval};
use crate::lang::typing::rules::{Arithmetic, Expr, Kind, Pattern, Selector};

impl Translator<'_> {
    pub fn int(&mut self, expr: &Expr) -> Try<Id> {
        Ok(self.value(expr)?.int())
    }

    pub fn value(&mut self, expr: &Expr) -> Try<Sym> {
        self.spend(1)?;
        Ok(match with_stack(|| self.weighed(expr.span, |translator| translator.value_here(expr)))? {
            Sym::Int(id) if self.graph.known(id).is_none() => Sym::Int(self.graph.resolve(&self.facts(), id)),
            Sym::Int(id) => Sym::Int(self.graph.narrow(id, Interval::ALL)),
            array => array,
        })
    }

    fn value_here(&mut self, expr: &Expr) -> Try<Sym> {
        let case = self.instance.case;
        Ok(match &expr.kind {
            Kind::Literal(value) => self.constant(value),
            Kind::Local(slot) => self.locals[*slot].value.clone(),
            Kind::State(index) => self.state[*index].clone(),
            Kind::Input(index) => self.input(*index, expr.span)?,
            Kind::Constant(index) => self.definition(*index, expr.span)?,
            Kind::Fact(_) => return Err(self.gap(expr.span)),
            Kind::Call(function, arguments) => {
                let (body, arguments) = (&case.rules.functions[*function], self.values(arguments)?);
                self.in_frame(arguments, body.locals, |translator| translator.value(&body.expr))?
            }
            Kind::Not(operand) => {
                let operand = self.int(operand)?;
                Sym::Int(self.graph.not(operand))
            }
            Kind::Arithmetic(op, a, b) => {
                let (a, b) = (self.int(a)?, self.int(b)?);
                Sym::Int(self.arithmetic(*op, a, b)?)
            }
            Kind::Compare(relation, a, b) => {
                let (a, b) = (self.value(a)?, self.value(b)?);
                Sym::Int(self.compare(*relation, &a, &b)?)
            }
            Kind::If(condition, then, otherwise) => self.conditional(condition, then, otherwise)?,
            Kind::Block(statements, value) => {
                self.statements(statements)?;
                self.value(value)?
            }
            Kind::Array(items) => {
                let items = self.values(items)?;
                self.array(items)
            }
            Kind::Range(range) => {
                let (first, count) = self.range(range, expr.span)?;
                self.consecutive(first, count, expr.span, |_, number| Ok(Sym::Int(number)))?
            }
            Kind::Comprehension(..) => {
                let entries = self.entries(expr)?;
                self.compact(entries)?
            }
            Kind::Reduce(reduction, array) => self.reduce(*reduction, array)?,
            Kind::Index(array, steps) => {
                let (path, array) = (self.path(steps)?, self.value(array)?);
                path.iter().try_fold(array, |array, &index| self.index(&array, index))?
            }
            Kind::Slice(array, range) => {
                let (array, (first, count)) = (self.value(array)?, self.range(range, expr.span)?);
                self.slice(&array, first, count, expr.span)?
            }
            Kind::Matching(matching) => self.value(&matching.array)?,
            Kind::Builtin(builtin, arguments) => {
                let arguments = self.values(arguments)?;
                self.builtin(builtin, &arguments, expr.span)?
            }
        })
    }

    fn values(&mut self, exprs: &[Expr]) -> Try<Vec<Sym>> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    fn conditional(&mut self, condition: &Expr, then: &Expr, otherwise: &Expr) -> Try<Sym> {
        let condition = self.int(condition)?;
        let opposite = self.graph.not(condition);
        let then = self.guarded(condition, |translator| translator.value(then))?;
        match (then, self.guarded(opposite, |translator| translator.value(otherwise))?) {
            (Some(then), Some(otherwise)) => self.choose(condition, &then, &otherwise),
            (then, otherwise) => then.or(otherwise).ok_or(Stop::GiveUp),
        }
    }

    pub fn path(&mut self, steps: &[Selector]) -> Try<Vec<Id>> {
        let mut path = Vec::new();
        for step in steps {
            match step {
                Selector::Index(index) => path.push(self.int(index)?),
                Selector::Position(position, rank) => {
                    let position = self.value(position)?;
                    path.extend(self.unpack(&position, *rank)?.iter().map(Sym::int));
                }
            }
        }
        Ok(path)
    }

    /// The items of an array that must have this many.
    pub fn unpack(&mut self, array: &Sym, count: usize) -> Try<Vec<Sym>> {
        let len = self.len(array);
        let fits = self.graph.equals(len, count as i64);
        self.ensure(fits)?;
        (0..count).map(|at| self.nth(array, at)).try_collect()
    }

    pub fn bind(&mut self, pattern: &Pattern, value: Sym) -> Try<()> {
        match pattern {
            Pattern::Local(slot) => self.locals[*slot] = Local { value, guard: self.guard },
            Pattern::Unpack(parts, _) => {
                for (part, item) in parts.iter().zip(self.unpack(&value, parts.len())?) {
                    self.bind(part, item)?;
                }
            }
        }
        Ok(())
    }

    pub fn arithmetic(&mut self, op: Arithmetic, a: Id, b: Id) -> Try<Id> {
        if matches!(op, Arithmetic::Shl | Arithmetic::Shr) {
            return self.shift(op, a, b);
        }
        let graph = &mut self.graph;
        let (result, failure) = match op {
            Arithmetic::Add => (graph.add(a, b), graph.binary(Binary::AddOverflows, a, b)),
            Arithmetic::Sub => (graph.subtract(a, b), graph.binary(Binary::SubOverflows, a, b)),
            Arithmetic::Mul => (graph.binary(Binary::Mul, a, b), graph.binary(Binary::MulOverflows, a, b)),
            Arithmetic::Pow => (graph.binary(Binary::Pow, a, b), graph.binary(Binary::PowFails, a, b)),
            Arithmetic::BitAnd => (graph.binary(Binary::And, a, b), Id::FALSE),
            Arithmetic::BitOr => (graph.binary(Binary::Or, a, b), Id::FALSE),
            Arithmetic::Xor => (graph.binary(Binary::Xor, a, b), Id::FALSE),
            _ => {
                let (is_zero, is_least, is_minus_one) =
                    (graph.equals(b, 0), graph.equals(a, i64::MIN), graph.equals(b, -1));
                let overflows = graph.and(is_least, is_minus_one);
                let is_unsafe = graph.or(is_zero, overflows);
                let divisor = graph.select(is_unsafe, Id::ONE, b);
                match op {
                    Arithmetic::Div => (graph.binary(Binary::Div, a, divisor), is_unsafe),
                    _ => (graph.binary(Binary::Mod, a, divisor), is_zero),
                }
            }
        };
        self.forbid(failure).map(|()| result)
    }

    fn shift(&mut self, op: Arithmetic, a: Id, bits: Id) -> Try<Id> {
        let is_shift = self.graph.within(bits, Interval::new(0, 63));
        self.ensure(is_shift)?;
        let bits = self.graph.clamp(bits, 64);
        if op == Arithmetic::Shr {
            return Ok(self.graph.binary(Binary::Shr, a, bits));
        }
        let shifted = self.graph.binary(Binary::Shl, a, bits);
        if self.graph.interval(a).corners(self.graph.interval(bits), |a, bits| a << bits).is_none() {
            let back = self.graph.binary(Binary::Shr, shifted, bits);
            let is_whole = self.graph.equal(back, a);
            self.ensure(is_whole)?;
        }
        Ok(shifted)
    }
}
