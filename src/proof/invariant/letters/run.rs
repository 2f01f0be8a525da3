//! Runs the typed tree along one [`Path`], on a word that is not known.

use itertools::Itertools;

use super::path::{COUNTS, Exit, Path, Sum, Try};
use super::word::{Part, Word};
use crate::base::limits::{Run, unless_failed, with_stack};
use crate::base::value::{Relation, Value};
use crate::lang::eval::{Machine, apply_builtin, integer};
use crate::lang::typing::rules::{
    Arithmetic, Builtin, Clause, Expr, Kind, Move, Pattern, Place, Range, Reduction, Root, Selector,
    Statement, TextFunction,
};

/// The greatest number whose remainders are gone through one by one.
const MAX_DIVISOR: i64 = 64;

#[derive(Clone)]
pub enum Sym {
    Int(Sum),
    /// An array of integers or their like.
    Word(Word),
    /// An array of arrays, which is known.
    Deep(Value),
    /// A variable that is neither the word nor a number.
    Opaque,
}

pub struct Runner<'a, 'm> {
    pub machine: &'m mut Machine<'a>,
    pub alphabet: &'m [i64],
    pub path: Path,
    pub state: Vec<Sym>,
    pub locals: Vec<Sym>,
    /// How many more expressions may be evaluated, on this path and all others.
    pub fuel: &'m mut usize,
}

impl From<&Value> for Sym {
    fn from(value: &Value) -> Self {
        match value {
            Value::Int(n) => Self::Int(Sum::of(*n)),
            _ if value.items().iter().any(|item| matches!(item, Value::Array(_))) => {
                Self::Deep(value.clone())
            }
            _ => Self::Word(Word(value.items().iter().map(|item| Part::Item(item.int())).collect())),
        }
    }
}

fn truth(holds: bool) -> Sym {
    Sym::Int(Sum::of(holds))
}

/// A rule that fails has no result.
fn unless_closed<T>(result: Run<T>) -> Try<T> {
    unless_failed(result).map_err(Exit::Halted)?.ok_or(Exit::Closed)
}

impl Runner<'_, '_> {
    /// Makes one of a rule's moves.
    pub fn make(&mut self, rule: &Move) -> Try<()> {
        self.locals = vec![Sym::Opaque; rule.locals];
        for (pattern, array) in &rule.loops {
            let item = self.any_item(array)?;
            self.bind(pattern, item)?;
        }
        if !rule.when.as_ref().map_or(Ok(true), |when| self.holds(when))? {
            return Err(Exit::Closed);
        }
        self.statements(&rule.statements)
    }

    fn any_item(&mut self, array: &Expr) -> Try<Sym> {
        if let Kind::Range(range) = &array.kind {
            let ([first, end], item) = (self.range(range)?, self.path.fresh()?);
            self.path.require_at_least(&item, &first)?;
            self.path.require_at_least(&end, &item.shifted(1))?;
            return Ok(Sym::Int(item));
        }
        let array = self.known(array)?;
        Ok(Sym::from(&array.items()[self.path.choose(array.items().len())?]))
    }

    fn bind(&mut self, pattern: &Pattern, value: Sym) -> Try<()> {
        match pattern {
            Pattern::Local(slot) => self.locals[*slot] = value,
            Pattern::Unpack(parts, _) => {
                let value = self.read(value)?;
                let pairs = parts.iter().zip(value.items());
                pairs.into_iter().try_for_each(|(part, item)| self.bind(part, item.into()))?;
            }
        }
        Ok(())
    }

    fn statements(&mut self, statements: &[Statement]) -> Try<()> {
        statements.iter().try_for_each(|statement| match statement {
            Statement::Let(pattern, value) => self.value(value).and_then(|value| self.bind(pattern, value)),
            Statement::Assign(stores) => {
                let ready =
                    stores.iter().map(|(place, value)| Ok((place, self.stretch(place)?, self.value(value)?)));
                let ready: Vec<_> = ready.collect::<Try<_>>()?;
                ready
                    .into_iter()
                    .try_for_each(|(place, stretch, value)| self.store(place.root, stretch, value))
            }
            Statement::Update(place, op, operand) if place.steps.is_empty() => {
                let (Sym::Int(old), operand) = (self.root(place.root).clone(), self.int(operand)?) else {
                    return Err(Exit::Unknown);
                };
                self.arithmetic(*op, old, operand).map(|new| *self.root(place.root) = Sym::Int(new))
            }
            Statement::If(condition, then, otherwise) => {
                let branch = if self.holds(condition)? { then } else { otherwise };
                self.statements(branch)
            }
            Statement::Require(condition, _) => self.holds(condition)?.then_some(()).ok_or(Exit::Closed),
            _ => Err(Exit::Unknown),
        })
    }

    fn root(&mut self, root: Root) -> &mut Sym {
        match root {
            Root::Local(slot) => &mut self.locals[slot],
            Root::State(index) => &mut self.state[index],
        }
    }

    /// Where a store begins and where it has ended, unless it replaces a whole value.
    fn stretch(&mut self, place: &Place) -> Try<Option<[Sum; 2]>> {
        match (&place.steps[..], &place.slice) {
            ([], None) => Ok(None),
            ([], Some(range)) => self.range(range).map(Some),
            ([Selector::Index(index)], None) => self.int(index).map(|at| Some([at.clone(), at.shifted(1)])),
            _ => Err(Exit::Unknown),
        }
    }

    fn store(&mut self, root: Root, stretch: Option<[Sum; 2]>, value: Sym) -> Try<()> {
        *self.root(root) = match (stretch, self.root(root).clone(), value) {
            (None, _, value) => value,
            (Some([from, to]), Sym::Word(_), _) if self.path.is_at_least(&from, &to)? => return Ok(()),
            (Some([from, to]), Sym::Word(old), value) => {
                let new = match value {
                    Sym::Word(new) => new.0,
                    Sym::Int(item) => vec![Part::Item(item.known().ok_or(Exit::Unknown)?)],
                    _ => return Err(Exit::Unknown),
                };
                let (before, after) =
                    (old.split(&from, &mut self.path)?.0, old.split(&to, &mut self.path)?.1);
                Sym::Word(Word([before.0, new, after.0].concat()))
            }
            _ => return Err(Exit::Unknown),
        };
        Ok(())
    }

    /// Evaluates something without learning from it that it does not fail.
    pub fn supposing<T>(&mut self, evaluate: impl FnOnce(&mut Self) -> Try<T>) -> Try<T> {
        let was_supposing = std::mem::replace(&mut self.path.is_supposing, true);
        let result = evaluate(self);
        self.path.is_supposing = was_supposing;
        result.map_err(|exit| if let Exit::Closed = exit { Exit::Unknown } else { exit })
    }

    pub fn holds(&mut self, condition: &Expr) -> Try<bool> {
        let value = self.int(condition)?;
        self.path.is_at_least(&value, &Sum::of(1))
    }

    fn int(&mut self, expr: &Expr) -> Try<Sum> {
        if let Sym::Int(sum) = self.value(expr)? { Ok(sum) } else { Err(Exit::Unknown) }
    }

    fn known(&mut self, expr: &Expr) -> Try<Value> {
        self.value(expr).and_then(|value| self.read(value))
    }

    /// A value, with all its letters read.
    fn read(&mut self, value: Sym) -> Try<Value> {
        match value {
            Sym::Int(sum) => sum.known().map(Value::Int).ok_or(Exit::Unknown),
            Sym::Word(word) => {
                Ok(word.items(self.alphabet, &mut self.path)?.into_iter().map(Value::Int).collect())
            }
            Sym::Deep(value) => Ok(value),
            Sym::Opaque => Err(Exit::Unknown),
        }
    }

    /// Its first integer, and the one after its last.
    fn range(&mut self, range: &Range) -> Try<[Sum; 2]> {
        Ok([self.int(&range.low)?, self.int(&range.high)?.shifted(range.inclusive.into())])
    }

    fn value(&mut self, expr: &Expr) -> Try<Sym> {
        *self.fuel = self.fuel.checked_sub(1).ok_or(Exit::Unknown)?;
        let value = with_stack(|| self.evaluate(expr))?;
        if let Sym::Word(Word(parts)) = &value {
            *self.fuel = self.fuel.saturating_sub(parts.len());
        }
        Ok(value)
    }

    fn evaluate(&mut self, expr: &Expr) -> Try<Sym> {
        let case = self.machine.case;
        Ok(match &expr.kind {
            Kind::Literal(value) => value.into(),
            Kind::Input(index) => (&case.inputs[*index]).into(),
            Kind::Constant(index) => unless_closed(self.machine.constant(*index))?.into(),
            Kind::Local(slot) => self.locals[*slot].clone(),
            Kind::State(index) => self.state[*index].clone(),
            Kind::Call(function, arguments) => {
                let body = &case.rules.functions[*function];
                let mut locals: Vec<_> =
                    arguments.iter().map(|argument| self.value(argument)).try_collect()?;
                locals.resize(body.locals, Sym::Opaque);
                let outer = std::mem::replace(&mut self.locals, locals);
                let result = self.value(&body.expr)?;
                self.locals = outer;
                result
            }
            Kind::Not(operand) => truth(!self.holds(operand)?),
            Kind::Arithmetic(op, a, b) => {
                let (a, b) = (self.int(a)?, self.int(b)?);
                Sym::Int(self.arithmetic(*op, a, b)?)
            }
            Kind::Compare(relation, a, b) => {
                let (a, b) = (self.value(a)?, self.value(b)?);
                truth(self.compare(*relation, a, b)?)
            }
            Kind::If(condition, then, otherwise) => {
                let branch = if self.holds(condition)? { then } else { otherwise };
                self.value(branch)?
            }
            Kind::Block(statements, value) => self.statements(statements).and_then(|()| self.value(value))?,
            Kind::Array(items) => {
                (&items.iter().map(|item| self.known(item)).collect::<Try<Value>>()?).into()
            }
            Kind::Index(array, steps) => {
                steps.iter().try_fold(self.value(array)?, |array, step| self.index(array, step))?
            }
            Kind::Slice(array, range) => match (self.value(array)?, self.range(range)?) {
                (_, [from, to]) if self.path.is_at_least(&from, &to)? => Sym::Word(Word::default()),
                (Sym::Word(word), [from, to]) => {
                    Sym::Word(word.split(&to, &mut self.path)?.0.split(&from, &mut self.path)?.1)
                }
                _ => return Err(Exit::Unknown),
            },
            Kind::Reduce(reduction, array) => self.reduce(*reduction, array)?,
            Kind::Builtin(builtin, arguments) => {
                let values = arguments.iter().map(|argument| self.value(argument)).try_collect()?;
                self.builtin(builtin, values, expr)?
            }
            Kind::Matching(matching) => self.value(&matching.array)?,
            Kind::Fact(_) | Kind::Range(_) | Kind::Comprehension(..) => return Err(Exit::Unknown),
        })
    }

    fn index(&mut self, array: Sym, step: &Selector) -> Try<Sym> {
        let Selector::Index(index) = step else { return Err(Exit::Unknown) };
        match (array, self.int(index)?) {
            (Sym::Word(word), at) => Ok(Sym::Int(Sum::of(word.item(&at, self.alphabet, &mut self.path)?))),
            (Sym::Deep(array), at) => {
                let place = self.path.choose(array.items().len())?;
                let is_there = self.path.are_equal(&at, &Sum::of(place as i64))?;
                is_there.then(|| Sym::from(&array.items()[place])).ok_or(Exit::Closed)
            }
            _ => Err(Exit::Unknown),
        }
    }

    fn arithmetic(&mut self, op: Arithmetic, a: Sum, b: Sum) -> Try<Sum> {
        match (op, a.known(), b.known()) {
            (_, Some(a), Some(b)) => integer::arithmetic(op, a, b).map(Sum::of).ok_or(Exit::Closed),
            (Arithmetic::Add, ..) => a.plus(1, &b),
            (Arithmetic::Sub, ..) => a.plus(-1, &b),
            (Arithmetic::Mul, Some(times), _) => Sum::of(0).plus(times, &b),
            (Arithmetic::Mul, _, Some(times)) => Sum::of(0).plus(times, &a),
            (Arithmetic::Rem, _, Some(divisor @ 1..=MAX_DIVISOR)) => {
                let remainder = self.path.choose(divisor as usize)? as i64;
                self.path.multiples.push((a.shifted(-remainder), divisor.into()));
                Ok(Sum::of(remainder))
            }
            _ => self.path.fresh(),
        }
    }

    fn compare(&mut self, relation: Relation, a: Sym, b: Sym) -> Try<bool> {
        match (relation, a, b) {
            (Relation::Ne, a, b) => self.compare(Relation::Eq, a, b).map(|are_equal| !are_equal),
            (Relation::Eq, Sym::Int(a), Sym::Int(b)) => self.path.are_equal(&a, &b),
            (Relation::Ge, Sym::Int(a), Sym::Int(b)) | (Relation::Le, Sym::Int(b), Sym::Int(a)) => {
                self.path.is_at_least(&a, &b)
            }
            (Relation::Gt, Sym::Int(a), Sym::Int(b)) | (Relation::Lt, Sym::Int(b), Sym::Int(a)) => {
                self.path.is_at_least(&a, &b.shifted(1))
            }
            (Relation::Eq, Sym::Word(a), Sym::Word(b)) => {
                let lengths = [a.len()?, b.len()?];
                let len = lengths.iter().find_map(Sum::known).ok_or(Exit::Unknown)?;
                Ok(self.path.are_equal(&lengths[0], &lengths[1])? && self.agree(&a, &Sum::of(0), &b, len)?)
            }
            (_, a, b) => Ok(relation.holds(self.read(a)?.cmp(&self.read(b)?))),
        }
    }

    /// Whether so many items of `word`, from a position on, are the first of `part`.
    fn agree(&mut self, word: &Word, from: &Sum, part: &Word, len: i64) -> Try<bool> {
        for offset in 0..len {
            *self.fuel = self.fuel.checked_sub(offset as usize).ok_or(Exit::Unknown)?;
            let own = word.item(&from.shifted(offset), self.alphabet, &mut self.path)?;
            if own != part.item(&Sum::of(offset), self.alphabet, &mut self.path)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The sum over a word of a weight for each letter.
    fn weigh(&mut self, word: &Word, mut weight: impl FnMut(&mut Self, i64) -> Try<i64>) -> Try<Sum> {
        let whole = Word::whole();
        if !matches!(&word.0[..], [Part::Slice(from, to)] if *from == Sum::of(0) && *to == whole.len()?) {
            let items = word.items(self.alphabet, &mut self.path)?;
            return items.into_iter().try_fold(Sum::of(0), |sum, item| Ok(sum.shifted(weight(self, item)?)));
        }
        let mut letters = self.alphabet.iter().zip(COUNTS..);
        letters.try_fold(Sum::of(0), |sum, (&letter, count)| {
            sum.plus(weight(self, letter)?, &Sum::symbol(count))
        })
    }

    /// A count, a sum, `any` or `all` of something that depends on each letter alone.
    fn reduce(&mut self, reduction: Reduction, array: &Expr) -> Try<Sym> {
        let Kind::Comprehension(item, clauses) = &array.kind else { return Err(Exit::Unknown) };
        let [Clause::For(pattern, array), conditions @ ..] = &clauses[..] else { return Err(Exit::Unknown) };
        let Sym::Word(word) = self.value(array)? else { return Err(Exit::Unknown) };
        let weight = |runner: &mut Self, letter: i64| {
            runner.bind(pattern, Sym::Int(Sum::of(letter)))?;
            for condition in conditions {
                let Clause::If(condition) = condition else { return Err(Exit::Unknown) };
                if !runner.holds(condition)? {
                    return Ok(0);
                }
            }
            let weight = runner.int(item)?.known().ok_or(Exit::Unknown)?;
            Ok(if reduction == Reduction::All { 1 - weight } else { weight })
        };
        // The word need not have the letter on which an item fails, and `any` and `all` may stop before it.
        let sum = self.supposing(|runner| runner.weigh(&word, weight))?;
        match reduction {
            Reduction::Sum => Ok(Sym::Int(sum)),
            Reduction::Any => Ok(truth(!self.path.are_equal(&sum, &Sum::of(0))?)),
            Reduction::All => Ok(truth(self.path.are_equal(&sum, &Sum::of(0))?)),
            Reduction::Min | Reduction::Max => Err(Exit::Unknown),
        }
    }

    fn builtin(&mut self, builtin: &Builtin, arguments: Vec<Sym>, expr: &Expr) -> Try<Sym> {
        let is_open = |word: &Word| word.0.iter().any(|part| matches!(part, Part::Slice(..)));
        Ok(match (builtin, &arguments[..]) {
            (Builtin::Len, [Sym::Word(word)]) => Sym::Int(word.len()?),
            (Builtin::Concat, [Sym::Word(a), Sym::Word(b)]) => Sym::Word(Word([&a.0[..], &b.0].concat())),
            (Builtin::Contains(1), [Sym::Int(wanted), Sym::Word(word)]) if is_open(word) => {
                let wanted = wanted.known().ok_or(Exit::Unknown)?;
                let count = self.weigh(word, |_, letter| Ok((letter == wanted).into()))?;
                truth(!self.path.are_equal(&count, &Sum::of(0))?)
            }
            (Builtin::Find(1), [Sym::Word(word), Sym::Int(item)]) if is_open(word) => {
                self.find(word, &Word(vec![Part::Item(item.known().ok_or(Exit::Unknown)?)]))?
            }
            (Builtin::OnText(TextFunction::Find), [Sym::Word(word), Sym::Word(part)]) if is_open(word) => {
                self.find(word, part)?
            }
            _ => {
                let values: Vec<_> =
                    arguments.into_iter().map(|argument| self.read(argument)).try_collect()?;
                (&unless_closed(apply_builtin(self.machine, builtin, &values, expr.span))?).into()
            }
        })
    }

    /// Nowhere, or else any place that has the part.
    fn find(&mut self, word: &Word, part: &Word) -> Try<Sym> {
        if self.path.choose(2)? == 0 {
            return Ok(Sym::Int(Sum::of(-1)));
        }
        let (at, len) = (self.path.fresh()?, part.len()?.known().ok_or(Exit::Unknown)?);
        self.agree(word, &at, part, len)?.then_some(Sym::Int(at)).ok_or(Exit::Closed)
    }
}
