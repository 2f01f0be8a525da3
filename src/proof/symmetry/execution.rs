//! Symbolic execution of expressions and statements: the evaluator's work, done on terms.
//!
//! Loops are written out. Where a condition depends on the state, both branches are run and their results merged.

use std::collections::BTreeMap;

use super::arrays::Candidate;
use super::terms::{Term, Terms};
use super::{Obstacle, Parameter};
use crate::base::limits::with_stack;
use crate::base::value::{Relation, Value};
use crate::lang::instance::Instance;
use crate::lang::typing::rules::{
    Body, Clause, Expr, Kind, Pattern, Place, Range, Root, Selector, Statement,
};

/// The most work that is spent on one proof, which takes a few tenths of a second.
const MAX_WORK: usize = 4_000_000;
/// The most turns of a `while` whose condition depends on the state.
const MAX_UNCERTAIN_TURNS: usize = 64;

/// How a run of statements has ended. It may depend on the state, so it is kept as a term of these numbers.
const GOES_ON: i64 = 0;
const CONTINUES: i64 = 1;
const BREAKS: i64 = 2;

/// Why a proof was not finished.
pub type Unfinished = crate::base::limits::Unfinished<Obstacle>;

impl From<Obstacle> for Unfinished {
    fn from(obstacle: Obstacle) -> Self {
        Self::Obstacle(obstacle)
    }
}

pub type Attempt<T> = Result<T, Unfinished>;

/// All that statements can change.
#[derive(Clone)]
pub struct Frame {
    pub state: Vec<Term>,
    pub locals: Vec<Term>,
    /// Whether every `require` so far holds.
    pub required: Term,
    ending: Term,
}

impl Frame {
    pub fn new(state: Vec<Term>, locals: usize) -> Self {
        Self { state, locals: vec![Term::UNDEFINED; locals], required: Term::TRUE, ending: Term::ZERO }
    }
}

pub struct Executor<'a> {
    pub instance: &'a Instance<'a>,
    pub terms: Terms<'a>,
    pub frame: Frame,
    /// The inputs and definitions that have been looked at, with their values.
    pub parameters: BTreeMap<Parameter, Option<Value>>,
    next_poll: usize,
}

impl<'a> Executor<'a> {
    pub fn new(instance: &'a Instance<'a>) -> Self {
        let (terms, frame) = (Terms::new(instance.machine()), Frame::new(Vec::new(), 0));
        Self { instance, terms, frame, parameters: BTreeMap::new(), next_poll: 0 }
    }

    /// Counts work, and ends the proof if it has taken too much, or if a limit has stopped the run.
    pub fn spend(&mut self, work: usize) -> Attempt<()> {
        self.terms.work += work + std::mem::take(&mut self.terms.machine.steps) as usize / 8;
        if self.terms.work >= self.next_poll {
            self.next_poll = self.terms.work + (1 << 12);
            self.instance.limits().poll().map_err(|limit| Unfinished::Halt(limit.into()))?;
        }
        match self.terms.stop.take() {
            Some(stop) => Err(Unfinished::Halt(stop)),
            None if self.terms.work > MAX_WORK => Err(Obstacle::Effort.into()),
            None => Ok(()),
        }
    }

    /// The value of a body in the current state. `locals` begins with the arguments, if it is a function's.
    pub fn run(&mut self, body: &Body, mut locals: Vec<Term>) -> Attempt<Term> {
        locals.resize(body.locals, Term::UNDEFINED);
        let outer = std::mem::replace(&mut self.frame.locals, locals);
        let value = self.value(&body.expr);
        self.frame.locals = outer;
        value
    }

    pub fn value(&mut self, expr: &Expr) -> Attempt<Term> {
        self.spend(1)?;
        with_stack(|| self.evaluate(expr))
    }

    fn values(&mut self, exprs: &[Expr]) -> Attempt<Vec<Term>> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    fn evaluate(&mut self, expr: &Expr) -> Attempt<Term> {
        Ok(match &expr.kind {
            Kind::Literal(value) => self.terms.constant(value),
            Kind::Local(slot) => self.frame.locals[*slot],
            Kind::State(variable) => self.frame.state[*variable],
            Kind::Input(index) => self.parameter(Parameter::Input(*index))?,
            Kind::Constant(index) => self.parameter(Parameter::Constant(*index))?,
            Kind::Fact(_) => unreachable!("only the output can name a result"),
            Kind::Call(function, arguments) => {
                let arguments = self.values(arguments)?;
                self.run(&self.instance.case.rules.functions[*function], arguments)?
            }
            Kind::Not(operand) => self.value(operand).map(|operand| self.terms.not(operand))?,
            Kind::Arithmetic(op, a, b) => {
                let (a, b) = (self.value(a)?, self.value(b)?);
                self.terms.arithmetic(*op, a, b)
            }
            Kind::Compare(relation, a, b) => {
                let (a, b) = (self.value(a)?, self.value(b)?);
                self.terms.compare(*relation, a, b)
            }
            Kind::If(condition, then, otherwise) => self.choice(condition, then, otherwise)?,
            Kind::Block(statements, value) => self.statements(statements).and_then(|()| self.value(value))?,
            Kind::Array(items) => self.values(items).map(|items| self.terms.array(items))?,
            Kind::Range(range) => {
                let [first, end] = self.ends(range)?;
                self.terms.range(first, end).ok_or(Obstacle::LongLoop(expr.span))?
            }
            Kind::Comprehension(item, clauses) => {
                let mut candidates = Vec::new();
                self.comprehend(item, clauses, Term::TRUE, &mut candidates)?;
                self.terms.filter(candidates)
            }
            Kind::Reduce(reduction, array) => {
                let items = self.value(array)?;
                self.terms.reduce(*reduction, items).ok_or(Obstacle::LongLoop(array.span))?
            }
            Kind::Index(array, steps) => {
                let (array, path) = (self.value(array)?, self.path(steps)?);
                path.into_iter().fold(array, |array, index| self.terms.index(array, index))
            }
            Kind::Slice(array, range) => {
                let (array, ends) = (self.value(array)?, self.ends(range)?);
                self.terms.slice(array, ends)
            }
            Kind::Builtin(builtin, arguments) => {
                self.values(arguments).map(|arguments| self.terms.builtin(builtin, &arguments))?
            }
            Kind::Matching(matching) => self.value(&matching.array)?,
        })
    }

    fn parameter(&mut self, parameter: Parameter) -> Attempt<Term> {
        if !self.parameters.contains_key(&parameter) {
            let value = parameter.value(self.instance).map_err(Unfinished::Halt)?;
            self.parameters.insert(parameter, value);
        }
        Ok(match &self.parameters[&parameter] {
            Some(value) => self.terms.constant(value),
            None => self.terms.may_fail(Term::UNDEFINED),
        })
    }

    fn choice(&mut self, condition: &Expr, then: &Expr, otherwise: &Expr) -> Attempt<Term> {
        let condition = match self.value(condition)? {
            Term::TRUE => return self.value(then),
            Term::FALSE => return self.value(otherwise),
            uncertain => uncertain,
        };
        let (then, otherwise) = (self.value(then)?, self.value(otherwise)?);
        // In a standard form, a choice of one number by its own value is a relabelling, and no choice of an image.
        let relabelled =
            self.terms.keeps_choices.then(|| self.terms.select_table(condition, then, otherwise));
        Ok(relabelled.flatten().unwrap_or_else(|| self.terms.select(condition, then, otherwise)))
    }

    /// The first number of a range, and the one after its last.
    fn ends(&mut self, range: &Range) -> Attempt<[Term; 2]> {
        let (first, last) = (self.value(&range.low)?, self.value(&range.high)?);
        if range.inclusive && self.terms.interval(last).high == i64::MAX {
            return Err(Obstacle::LongLoop(range.high.span).into());
        }
        Ok([first, if range.inclusive { self.terms.sum(&[last, Term::ONE]) } else { last }])
    }

    fn path(&mut self, steps: &[Selector]) -> Attempt<Vec<Term>> {
        let mut path = Vec::new();
        for step in steps {
            match step {
                Selector::Index(index) => path.push(self.value(index)?),
                Selector::Position(position, rank) => {
                    let position = self.value(position)?;
                    path.extend(self.unpack(position, *rank));
                }
            }
        }
        Ok(path)
    }

    /// The items of an array that must have `len` of them.
    pub fn unpack(&mut self, array: Term, len: usize) -> Vec<Term> {
        if self.terms.bounds(array).length().single() != Some(len as i64) {
            self.terms.may_fail(array);
        }
        (0..len as i64).map(|place| self.terms.item_at(array, place)).collect()
    }

    pub fn bind(&mut self, pattern: &Pattern, value: Term) {
        match pattern {
            Pattern::Local(slot) => self.frame.locals[*slot] = value,
            Pattern::Unpack(parts, _) => {
                parts
                    .iter()
                    .zip(self.unpack(value, parts.len()))
                    .for_each(|(part, item)| self.bind(part, item));
            }
        }
    }

    /// What a loop over an array may go through.
    pub fn candidates(&mut self, array: &Expr) -> Attempt<Vec<Candidate>> {
        let items = self.value(array)?;
        Ok(self.terms.candidates(items).ok_or(Obstacle::LongLoop(array.span))?)
    }

    fn comprehend(
        &mut self,
        item: &Expr,
        clauses: &[Clause],
        condition: Term,
        out: &mut Vec<Candidate>,
    ) -> Attempt<()> {
        match clauses {
            _ if condition == Term::FALSE => {}
            [] => out.push(Candidate { condition, item: self.value(item)? }),
            [Clause::If(test), rest @ ..] => {
                let test = self.value(test)?;
                let both = self.terms.all(&[condition, test]);
                self.comprehend(item, rest, both, out)?;
            }
            [Clause::For(pattern, array), rest @ ..] => {
                for candidate in self.candidates(array)? {
                    self.bind(pattern, candidate.item);
                    let both = self.terms.all(&[condition, candidate.condition]);
                    self.comprehend(item, rest, both, out)?;
                }
            }
        }
        Ok(())
    }

    pub fn statements(&mut self, statements: &[Statement]) -> Attempt<()> {
        for (done, statement) in statements.iter().enumerate() {
            if self.frame.ending != Term::ZERO {
                return self.unless_ended(|executor| executor.statements(&statements[done..]));
            }
            if self.frame.required == Term::FALSE {
                break;
            }
            with_stack(|| self.statement(statement))?;
        }
        Ok(())
    }

    fn statement(&mut self, statement: &Statement) -> Attempt<()> {
        match statement {
            Statement::Let(pattern, value) => self.value(value).map(|value| self.bind(pattern, value))?,
            Statement::Assign(stores) => {
                let ready =
                    stores.iter().map(|(place, value)| Ok((place, self.value(value)?, self.address(place)?)));
                for (place, value, (path, ends)) in ready.collect::<Attempt<Vec<_>>>()? {
                    self.update(place.root, &path, |terms, old| {
                        ends.map_or(value, |ends| terms.splice(old, ends, value))
                    });
                }
            }
            Statement::Update(place, op, operand) => {
                let (operand, (path, _)) = (self.value(operand)?, self.address(place)?);
                self.update(place.root, &path, |terms, old| terms.arithmetic(*op, old, operand));
            }
            Statement::If(condition, then, otherwise) => {
                let condition = self.value(condition)?;
                self.branch(
                    condition,
                    |executor| executor.statements(then),
                    |executor| executor.statements(otherwise),
                )?;
            }
            Statement::For(pattern, array, body) => {
                let candidates = self.candidates(array)?;
                self.turns_of_for(pattern, &candidates, body)?;
                self.frame.ending = Term::ZERO;
            }
            Statement::While(condition, body) => {
                self.turns_of_while(condition, body, 0)?;
                self.frame.ending = Term::ZERO;
            }
            Statement::Require(condition, _) => {
                let holds = self.value(condition)?;
                self.frame.required = self.terms.all(&[self.frame.required, holds]);
            }
            Statement::Break => self.frame.ending = self.terms.int(BREAKS),
            Statement::Continue => self.frame.ending = self.terms.int(CONTINUES),
        }
        Ok(())
    }

    /// The indices of a place, and the ends of its slice.
    fn address(&mut self, place: &Place) -> Attempt<(Vec<Term>, Option<[Term; 2]>)> {
        Ok((self.path(&place.steps)?, place.slice.as_ref().map(|range| self.ends(range)).transpose()?))
    }

    /// Replaces what lies at `path` by what `change` makes of it.
    fn update(&mut self, root: Root, path: &[Term], change: impl FnOnce(&mut Terms, Term) -> Term) {
        let whole = match root {
            Root::Local(slot) => &mut self.frame.locals[slot],
            Root::State(variable) => &mut self.frame.state[variable],
        };
        let (mut arrays, mut old) = (Vec::new(), *whole);
        for &index in path {
            arrays.push((old, index));
            old = self.terms.index(old, index);
        }
        let new = change(&mut self.terms, old);
        *whole =
            arrays.into_iter().rev().fold(new, |item, (array, index)| self.terms.store(array, index, item));
    }

    /// Runs `then` where a condition holds and `otherwise` elsewhere.
    fn branch(
        &mut self,
        condition: Term,
        then: impl FnOnce(&mut Self) -> Attempt<()>,
        otherwise: impl FnOnce(&mut Self) -> Attempt<()>,
    ) -> Attempt<()> {
        match condition {
            Term::TRUE => return with_stack(|| then(self)),
            Term::FALSE => return otherwise(self),
            _ => self.spend(self.frame.state.len() + self.frame.locals.len())?,
        }
        let required = std::mem::replace(&mut self.frame.required, Term::TRUE);
        let before = self.frame.clone();
        with_stack(|| then(self))?;
        let taken = std::mem::replace(&mut self.frame, before);
        otherwise(self)?;

        let Frame { state, locals, required: either, ending } = &mut self.frame;
        let theirs = state.iter_mut().chain(locals).chain([either, ending]);
        let ours = taken.state.into_iter().chain(taken.locals).chain([taken.required, taken.ending]);
        ours.zip(theirs).for_each(|(ours, theirs)| *theirs = self.terms.select(condition, ours, *theirs));
        self.frame.required = self.terms.all(&[required, self.frame.required]);
        Ok(())
    }

    /// Runs `rest` where no `break` or `continue` has been met.
    fn unless_ended(&mut self, rest: impl FnOnce(&mut Self) -> Attempt<()>) -> Attempt<()> {
        let goes_on = self.terms.int(GOES_ON);
        let goes_on = self.terms.equal(self.frame.ending, goes_on);
        let then = |executor: &mut Self| {
            executor.frame.ending = Term::ZERO;
            rest(executor)
        };
        self.branch(goes_on, then, |_| Ok(()))
    }

    /// Runs one turn of a loop, after which only a `break` still counts.
    fn turn(&mut self, body: &[Statement]) -> Attempt<()> {
        self.spend(1)?;
        self.statements(body)?;
        let breaks = self.terms.int(BREAKS);
        let has_broken = self.terms.compare(Relation::Eq, self.frame.ending, breaks);
        self.frame.ending = self.terms.select(has_broken, breaks, Term::ZERO);
        Ok(())
    }

    fn turns_of_for(
        &mut self,
        pattern: &Pattern,
        candidates: &[Candidate],
        body: &[Statement],
    ) -> Attempt<()> {
        for (done, &Candidate { condition, item }) in candidates.iter().enumerate() {
            if self.frame.ending != Term::ZERO {
                return self
                    .unless_ended(|executor| executor.turns_of_for(pattern, &candidates[done..], body));
            }
            self.bind(pattern, item);
            self.branch(condition, |executor| executor.turn(body), |_| Ok(()))?;
        }
        Ok(())
    }

    /// `uncertain` counts the turns so far that are made in some states and not in others.
    fn turns_of_while(&mut self, condition: &Expr, body: &[Statement], uncertain: usize) -> Attempt<()> {
        if uncertain > MAX_UNCERTAIN_TURNS {
            return Err(Obstacle::LongLoop(condition.span).into());
        }
        let later_turns = |executor: &mut Self| executor.turns_of_while(condition, body, uncertain + 1);
        while self.frame.required != Term::FALSE {
            if self.frame.ending != Term::ZERO {
                return self.unless_ended(later_turns);
            }
            match self.value(condition)? {
                Term::TRUE => self.turn(body)?,
                holds => {
                    let then = |executor: &mut Self| executor.turn(body).and_then(|()| later_turns(executor));
                    return self.branch(holds, then, |_| Ok(()));
                }
            }
        }
        Ok(())
    }

    /// Runs `visit` for each combination of a move's `for` names, with the condition under which there is such a move.
    pub fn each_combination(
        &mut self,
        loops: &[(Pattern, Expr)],
        condition: Term,
        visit: &mut impl FnMut(&mut Self, Term) -> Attempt<()>,
    ) -> Attempt<()> {
        let [(pattern, array), inner @ ..] = loops else { return visit(self, condition) };
        self.candidates(array)?.into_iter().try_for_each(|candidate| {
            self.bind(pattern, candidate.item);
            let both = self.terms.all(&[condition, candidate.condition]);
            self.each_combination(inner, both, visit)
        })
    }
}
