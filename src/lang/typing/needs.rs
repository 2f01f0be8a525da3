//! What a checked expression needs from its surroundings.

use std::collections::BTreeSet;

use super::rules::{
    Body, Builtin, Clause, Expr, Fact, Kind, Pattern, Piece, Place, Range, Root, Rules, Selector, Statement,
};
use super::scope::Checker;
use crate::base::limits::with_stack;
use crate::base::value::{Relation, Value};

#[derive(Clone, Default)]
pub struct Needs {
    /// The locals that it uses and does not declare.
    pub locals: BTreeSet<usize>,
    /// Whether it uses the state or a `result`.
    pub state: bool,
    /// The state variables that it looks at, and those that it assigns.
    pub reads: BTreeSet<usize>,
    pub assigns: BTreeSet<usize>,
    pub input: bool,
    /// Whether it uses `result.scores` as a whole array.
    pub scores: bool,
    /// Whether it has a `while`, and so may never end.
    pub patience: bool,
    /// How many expressions it is made of, the bodies of functions aside.
    pub terms: usize,
}

impl Needs {
    /// Whether it has one value throughout a case.
    pub fn is_constant(&self) -> bool {
        !self.state && self.locals.is_empty()
    }
}

impl Checker {
    /// The state variables that a condition with so many locals requires to equal a constant, and those constants.
    pub fn equations(&self, condition: &Expr, locals: usize) -> Vec<(usize, Body)> {
        match &condition.kind {
            Kind::If(left, right, otherwise) if matches!(otherwise.kind, Kind::Literal(Value::Int(0))) => {
                [left, right].into_iter().flat_map(|part| self.equations(part, locals)).collect()
            }
            Kind::Compare(Relation::Eq, left, right) => [(left, right), (right, left)]
                .into_iter()
                .filter_map(|(variable, value)| match variable.kind {
                    Kind::State(index) if self.needs(value).is_constant() => {
                        Some((index, Body { expr: (**value).clone(), locals }))
                    }
                    _ => None,
                })
                .collect(),
            _ => Vec::new(),
        }
    }

    /// If a condition only asks that one of some variables equal a constant or hold it in a cell, those and their
    /// constants.
    pub fn choices(&self, condition: &Expr, locals: usize) -> Option<Vec<(usize, Body)>> {
        match &condition.kind {
            Kind::If(left, then, right) if matches!(then.kind, Kind::Literal(Value::Int(1))) => {
                let mut choices = self.choices(left, locals)?;
                choices.extend(self.choices(right, locals)?);
                Some(choices)
            }
            Kind::Builtin(Builtin::Contains(_), operands)
                if let [value, Expr { kind: Kind::State(index), .. }] = &operands[..]
                    && self.needs(value).is_constant() =>
            {
                Some(vec![(*index, Body { expr: value.clone(), locals })])
            }
            Kind::Compare(..) => {
                Some(self.equations(condition, locals)).filter(|equations| !equations.is_empty())
            }
            _ => None,
        }
    }

    pub fn needs(&self, expr: &Expr) -> Needs {
        self.survey(|survey| survey.expr(expr))
    }

    /// States of one form agree on every variable that `[symmetry]` does not assign, and need agree on no other.
    pub fn sees_past_symmetry(&self, condition: &Body) -> bool {
        self.rules.symmetry.as_ref().is_some_and(|symmetry| {
            let rearranged = self.survey(|survey| survey.statements(&symmetry.statements)).assigns;
            !self.needs(&condition.expr).reads.is_disjoint(&rearranged)
        })
    }

    pub fn lists_scores(&self, template: &[Piece]) -> bool {
        self.survey(|survey| survey.pieces(template.iter())).scores
    }

    /// How many of the statements it takes to declare every local that a template uses.
    pub fn naming<'p>(&self, statements: &[Statement], template: impl Iterator<Item = &'p Piece>) -> usize {
        let used = self.survey(|survey| survey.pieces(template)).locals;
        let declares_one = |statement: &Statement| {
            let mut declared = BTreeSet::new();
            if let Statement::Let(pattern, _) = statement {
                pattern.add_slots(&mut declared);
            }
            !declared.is_disjoint(&used)
        };
        statements.iter().rposition(declares_one).map_or(0, |last| last + 1)
    }

    fn survey(&self, walk: impl FnOnce(&mut Survey)) -> Needs {
        let (rules, functions) = (&self.rules, &self.function_needs);
        let mut survey = Survey { rules, functions, needs: Needs::default(), declared: BTreeSet::new() };
        walk(&mut survey);
        Needs { locals: &survey.needs.locals - &survey.declared, ..survey.needs }
    }
}

impl Pattern {
    /// Adds the locals that it declares.
    pub fn add_slots(&self, slots: &mut BTreeSet<usize>) {
        match self {
            Self::Local(slot) => _ = slots.insert(*slot),
            Self::Unpack(parts, _) => parts.iter().for_each(|part| part.add_slots(slots)),
        }
    }
}

/// No slot is declared twice in a body, so the order of uses and declarations does not matter.
struct Survey<'a> {
    rules: &'a Rules,
    functions: &'a [Needs],
    needs: Needs,
    declared: BTreeSet<usize>,
}

impl Survey<'_> {
    fn exprs<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) {
        exprs.into_iter().for_each(|expr| with_stack(|| self.expr(expr)));
    }

    fn expr(&mut self, expr: &Expr) {
        self.needs.terms += 1;
        match &expr.kind {
            Kind::Literal(_) => {}
            Kind::Local(slot) => _ = self.needs.locals.insert(*slot),
            Kind::State(variable) => {
                self.needs.state = true;
                self.needs.reads.insert(*variable);
            }
            Kind::Fact(fact) => {
                self.needs.state = true;
                self.needs.scores |= *fact == Fact::Scores;
            }
            Kind::Input(_) => self.needs.input = true,
            Kind::Constant(index) => self.needs.input |= self.rules.constants[*index].shared.is_none(),
            Kind::Call(function, arguments) => {
                let Needs { state, reads, input, scores, patience, .. } = &self.functions[*function];
                self.needs.state |= state;
                self.needs.reads.extend(reads);
                self.needs.input |= input;
                self.needs.scores |= scores;
                self.needs.patience |= patience;
                self.exprs(arguments);
            }
            Kind::Not(a) | Kind::Reduce(_, a) => self.exprs([&**a]),
            Kind::Arithmetic(_, a, b) | Kind::Compare(_, a, b) => self.exprs([&**a, b]),
            Kind::If(condition, then, otherwise) => self.exprs([&**condition, then, otherwise]),
            Kind::Block(statements, value) => {
                self.statements(statements);
                self.exprs([&**value]);
            }
            Kind::Array(items) | Kind::Builtin(_, items) => self.exprs(items),
            Kind::Range(range) => self.range(range),
            Kind::Comprehension(item, clauses) => {
                for clause in clauses {
                    match clause {
                        Clause::For(pattern, array) => self.binding(pattern, array),
                        Clause::If(condition) => self.exprs([condition]),
                    }
                }
                self.exprs([&**item]);
            }
            Kind::Index(array, steps) => {
                self.exprs([&**array]);
                self.steps(steps);
            }
            Kind::Slice(array, range) => {
                self.exprs([&**array]);
                self.range(range);
            }
            Kind::Matching(matching) => self.exprs([&matching.array, &matching.key]),
        }
    }

    fn range(&mut self, range: &Range) {
        self.exprs([&range.low, &range.high]);
    }

    fn steps(&mut self, steps: &[Selector]) {
        self.exprs(steps.iter().map(|(Selector::Index(index) | Selector::Position(index, _))| index));
    }

    fn pieces<'p>(&mut self, pieces: impl Iterator<Item = &'p Piece>) {
        self.exprs(pieces.filter_map(|piece| match piece {
            Piece::Hole(expr, ..) => Some(expr),
            Piece::Prose(_) => None,
        }));
    }

    fn binding(&mut self, pattern: &Pattern, value: &Expr) {
        pattern.add_slots(&mut self.declared);
        self.exprs([value]);
    }

    fn store(&mut self, place: &Place, value: &Expr) {
        match place.root {
            Root::Local(slot) => _ = self.needs.locals.insert(slot),
            Root::State(variable) => {
                self.needs.state = true;
                self.needs.assigns.insert(variable);
            }
        }
        self.steps(&place.steps);
        place.slice.iter().for_each(|range| self.range(range));
        self.exprs([value]);
    }

    fn statements(&mut self, statements: &[Statement]) {
        statements.iter().for_each(|statement| with_stack(|| self.statement(statement)));
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Let(pattern, value) => self.binding(pattern, value),
            Statement::Assign(stores) => stores.iter().for_each(|(place, value)| self.store(place, value)),
            Statement::Update(place, _, operand) => self.store(place, operand),
            Statement::If(condition, then, otherwise) => {
                self.exprs([condition]);
                self.statements(then);
                self.statements(otherwise);
            }
            Statement::For(pattern, array, body) => {
                self.binding(pattern, array);
                self.statements(body);
            }
            Statement::While(condition, body) => {
                self.needs.patience = true;
                self.exprs([condition]);
                self.statements(body);
            }
            Statement::Require(condition, reason) => {
                self.pieces(reason.iter().flatten());
                self.exprs([condition]);
            }
            Statement::Break | Statement::Continue => {}
        }
    }
}
