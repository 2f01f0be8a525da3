//! The typed tree as JSON. A node is an array: its kind, and then its parts.

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::{Uses, type_, unmet, value};
use crate::lang::typing::rules::{
    Builtin, Clause, Expr, Kind, Move, Pattern, Piece, Place, Range, Root, Rules, Selector, Statement,
    TextFunction,
};

pub struct Writer<'r> {
    pub rules: &'r Rules,
    pub(super) uses: Uses<'r>,
}

impl<'r> Writer<'r> {
    pub fn rule(&mut self, rule: &'r Move) -> Json {
        let loops = rule.loops.iter().map(|(names, array)| json!(["for", pattern(names), self.expr(array)]));
        json!({
            "loops": loops.collect_vec(),
            "name": self.pieces(&rule.name),
            "key": rule.key.as_ref().map(|(pieces, _)| self.pieces(pieces)),
            "when": rule.when.as_ref().map(|when| json!([self.expr(when), unmet(self.rules, when.span)])),
            "statements": self.statements(&rule.statements),
            "isNamedInDo": rule.naming > 0,
            "cost": rule.cost.as_ref().map(|cost| self.expr(cost)),
        })
    }

    pub fn expr(&mut self, expr: &'r Expr) -> Json {
        match &expr.kind {
            Kind::Literal(literal) => json!(["literal", value(literal)]),
            Kind::Local(slot) => json!(["local", slot]),
            Kind::State(index) => json!(["state", index]),
            Kind::Input(index) => {
                self.uses.inputs.insert(*index);
                json!(["input", index])
            }
            Kind::Constant(index) => {
                self.uses.constants.insert(*index);
                json!(["constant", index])
            }
            Kind::Call(function, arguments) => {
                self.uses.functions.insert(*function);
                node("call", [(*function).into(), self.exprs(arguments)])
            }
            Kind::Fact(_) => unreachable!("only the templates of `[output]` see a result"),
            Kind::Not(operand) => node("not", [self.expr(operand)]),
            Kind::Arithmetic(op, a, b) => node("arithmetic", [name(op), self.expr(a), self.expr(b)]),
            Kind::Compare(relation, a, b) => node("compare", [name(relation), self.expr(a), self.expr(b)]),
            Kind::If(condition, then, otherwise) => {
                node("if", [condition, then, otherwise].map(|it| self.expr(it)))
            }
            Kind::Block(statements, result) => {
                node("block", [self.statements(statements), self.expr(result)])
            }
            Kind::Array(items) => node("array", [self.exprs(items)]),
            Kind::Range(range) => node("range", [self.range(range)]),
            Kind::Comprehension(item, clauses) => {
                let clauses = clauses.iter().map(|clause| self.clause(clause)).collect();
                node("comprehension", [self.expr(item), clauses])
            }
            Kind::Reduce(reduction, array) => node("reduce", [name(reduction), self.expr(array)]),
            Kind::Index(array, steps) => node("index", [self.expr(array), self.selectors(steps)]),
            Kind::Slice(array, range) => node("slice", [self.expr(array), self.range(range)]),
            Kind::Builtin(builtin, arguments) => self.builtin(builtin, arguments),
            // The page makes the groups itself, or it would hold the table twice.
            Kind::Matching(matching) => {
                let groups = &self.rules.constants[matching.groups].body.expr;
                node("matching", [&matching.array, groups, &matching.key].map(|it| self.expr(it)))
            }
        }
    }

    fn exprs(&mut self, exprs: &'r [Expr]) -> Json {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    fn builtin(&mut self, builtin: &Builtin, arguments: &'r [Expr]) -> Json {
        let (function, detail) = match builtin {
            Builtin::Find(depth) => ("Find".into(), (*depth).into()),
            Builtin::Contains(depth) => ("Contains".into(), (*depth).into()),
            Builtin::Text(ty) => ("Text".into(), type_(ty)),
            Builtin::Join(ty) => ("Join".into(), type_(ty)),
            Builtin::OnText(TextFunction::Find) => ("FindText".into(), Json::Null),
            Builtin::OnText(function) => (name(function), Json::Null),
            plain => (name(plain), Json::Null),
        };
        if *builtin == Builtin::OnText(TextFunction::Matches) {
            self.uses.patterns.push(&arguments[1]);
        }
        node("builtin", [function, detail, self.exprs(arguments)])
    }

    fn range(&mut self, Range { low, high, inclusive }: &'r Range) -> Json {
        Json::Array(vec![self.expr(low), self.expr(high), (*inclusive).into()])
    }

    fn clause(&mut self, clause: &'r Clause) -> Json {
        match clause {
            Clause::For(names, array) => node("for", [pattern(names), self.expr(array)]),
            Clause::If(condition) => node("if", [self.expr(condition)]),
        }
    }

    /// Each with the number of indices in it, if it is a position.
    fn selectors(&mut self, steps: &'r [Selector]) -> Json {
        let selector = |step: &'r Selector| match step {
            Selector::Index(index) => vec![self.expr(index), Json::Null],
            Selector::Position(position, rank) => vec![self.expr(position), (*rank).into()],
        };
        steps.iter().map(selector).collect()
    }

    pub fn statements(&mut self, statements: &'r [Statement]) -> Json {
        statements.iter().map(|statement| self.statement(statement)).collect()
    }

    fn statement(&mut self, statement: &'r Statement) -> Json {
        match statement {
            Statement::Let(names, value) => node("let", [pattern(names), self.expr(value)]),
            Statement::Assign(stores) => node(
                "assign",
                [stores.iter().map(|(place, value)| vec![self.place(place), self.expr(value)]).collect()],
            ),
            Statement::Update(place, op, operand) => {
                node("update", [self.place(place), name(op), self.expr(operand)])
            }
            Statement::If(condition, then, otherwise) => {
                node("if", [self.expr(condition), self.statements(then), self.statements(otherwise)])
            }
            Statement::For(names, array, body) => {
                node("for", [pattern(names), self.expr(array), self.statements(body)])
            }
            Statement::While(condition, body) => node("while", [self.expr(condition), self.statements(body)]),
            Statement::Require(condition, reason) => {
                let reason = reason.as_ref().map(|reason| self.pieces(reason));
                node(
                    "require",
                    [self.expr(condition), unmet(self.rules, condition.span).into(), reason.into()],
                )
            }
            Statement::Break => node("break", []),
            Statement::Continue => node("continue", []),
        }
    }

    fn place(&mut self, place: &'r Place) -> Json {
        let (Root::Local(slot) | Root::State(slot)) = place.root;
        json!({
            "isState": matches!(place.root, Root::State(_)),
            "slot": slot,
            "steps": self.selectors(&place.steps),
            "slice": place.slice.as_ref().map(|range| self.range(range)),
        })
    }

    fn pieces(&mut self, pieces: &'r [Piece]) -> Json {
        let piece = |piece: &'r Piece| match piece {
            Piece::Prose(prose) => json!(prose),
            Piece::Hole(expr, ty, padding) => {
                json!([self.expr(expr), type_(ty), padding.width, padding.zeros])
            }
        };
        pieces.iter().map(piece).collect()
    }
}

/// `json!` would copy each part, and so take quadratic time on a deep tree.
fn node<const N: usize>(kind: &str, parts: [Json; N]) -> Json {
    std::iter::once(kind.into()).chain(parts).collect()
}

/// The scripts know an operation by the name of its variant.
fn name(operation: impl std::fmt::Debug) -> Json {
    format!("{operation:?}").into()
}

fn pattern(names: &Pattern) -> Json {
    match names {
        Pattern::Local(slot) => (*slot).into(),
        Pattern::Unpack(parts, _) => parts.iter().map(pattern).collect(),
    }
}
