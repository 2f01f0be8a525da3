//! Statements from pairs.

use pest::iterators::Pair;

use super::expression::arithmetic;
use super::tree::{Expr, Kind, Statement};
use super::{Parsed, Reader, Rule, parts, take};
use crate::base::diagnostic::{Diagnostic, counted};
use crate::base::limits::with_stack;

impl Reader<'_> {
    /// Parses any number of statements and a final value.
    pub fn program(self, text: &str) -> Parsed<Expr> {
        self.parse(Rule::program, text, |reader, pairs| {
            let mut pairs: Vec<_> = pairs.filter(|pair| pair.as_rule() != Rule::EOI).collect();
            let Some(last) = pairs.pop() else {
                return Err(Diagnostic::at(reader.span(0..text.len()), "there is no value here"));
            };
            let statements = reader.statements(pairs)?;
            let value = reader.final_value(last)?;
            let span = value.span;
            Ok(if statements.is_empty() {
                value
            } else {
                Expr { kind: Kind::Block(statements, value.into()), span }
            })
        })
    }

    fn final_value(self, pair: Pair<Rule>) -> Parsed<Expr> {
        let span = self.span_of(&pair);
        let help = match (pair.as_rule(), &parts(pair).collect::<Vec<_>>()[..]) {
            (Rule::assignment, [values]) => match <[Expr; 1]>::try_from(self.exprs(values.clone())?) {
                Ok([value]) => return Ok(value),
                Err(_) => {
                    return Err(Diagnostic::at(span, "expected one value, found several")
                        .help("write an array in `[ ]`, and a number without commas"));
                }
            },
            (Rule::assignment, _) => "`==` compares; `=` assigns, and only `do` can assign the state",
            (Rule::if_else, _) => "a choice of values is written `a if condition else b`",
            _ => "end with the value, on a line of its own",
        };
        Err(Diagnostic::at(span, "expected a value, found a statement").help(help))
    }

    pub fn statements<'i>(self, pairs: impl IntoIterator<Item = Pair<'i, Rule>>) -> Parsed<Vec<Statement>> {
        pairs
            .into_iter()
            .filter(|pair| pair.as_rule() != Rule::EOI)
            .map(|pair| self.statement(pair))
            .collect()
    }

    fn statement(self, pair: Pair<Rule>) -> Parsed<Statement> {
        let (rule, span) = (pair.as_rule(), self.span_of(&pair));
        match rule {
            Rule::if_else => return self.if_else(pair),
            Rule::assignment => return self.assignment(pair),
            _ => {}
        }
        let mut inner = parts(pair);
        Ok(match rule {
            Rule::let_be => {
                let pattern = self.pattern(take(&mut inner))?;
                Statement::Let(pattern, self.expr(take(&mut inner.skip(1)))?)
            }
            Rule::for_each => {
                let (pattern, values) = self.binder(take(&mut inner))?;
                Statement::For(pattern, values, self.statements(parts(take(&mut inner)))?)
            }
            Rule::repeat => {
                let condition = self.expr(take(&mut inner))?;
                Statement::While(condition, self.statements(parts(take(&mut inner)))?)
            }
            Rule::require => {
                let condition = self.expr(take(&mut inner))?;
                let reason = inner.find(|part| part.as_rule() == Rule::reason);
                let template = |reason| with_stack(|| self.literal(&reason)?.template());
                Statement::Require(condition, reason.map(template).transpose()?)
            }
            Rule::break_word => Statement::Break(span),
            _ => Statement::Continue(span),
        })
    }

    fn if_else(self, pair: Pair<Rule>) -> Parsed<Statement> {
        let span = self.span_of(&pair);
        let links: Vec<_> = parts(pair).collect();
        let reader = self.deeper(links.len() / 2, span)?;
        let mut chain = Vec::new();
        for link in links.chunks(2).rev() {
            let block = reader.statements(parts(link[link.len() - 1].clone()))?;
            chain = match link {
                [condition, _] => vec![Statement::If(reader.expr(condition.clone())?, block, chain)],
                _ => block,
            };
        }
        Ok(take(&mut chain.into_iter()))
    }

    fn assignment(self, pair: Pair<Rule>) -> Parsed<Statement> {
        let span = self.span_of(&pair);
        let mut inner = parts(pair);
        let targets = self.exprs(take(&mut inner))?;
        let Some(operator) = inner.next() else {
            return Err(Diagnostic::at(span, "this value is not used").help(match targets[0].kind {
                Kind::Call(..) => {
                    "a function changes nothing: assign what it gives, as in `a = f(a)`, or `require` it"
                }
                _ => "assign with `=`, or make a condition of it with `require`",
            }));
        };
        let values = self.exprs(take(&mut inner))?;
        if targets.len() != values.len() {
            let (targets, values) = (counted(targets.len(), "target"), counted(values.len(), "value"));
            return Err(Diagnostic::at(span, format!("this has {targets} but {values}"))
                .help("write numbers without commas, and take an array apart with `let [a, b] = pair`"));
        }
        let mut stores: Vec<_> = targets.into_iter().zip(values).collect();
        let Some(op) = parts(operator).next() else { return Ok(Statement::Assign(stores)) };
        match stores.pop() {
            Some((target, value)) if stores.is_empty() => {
                Ok(Statement::Update(target, arithmetic(op.as_rule()), value))
            }
            _ => Err(Diagnostic::at(span, format!("`{}=` takes one target", op.as_str()))
                .help("write a statement for each")),
        }
    }

    fn exprs(self, pair: Pair<Rule>) -> Parsed<Vec<Expr>> {
        parts(pair).map(|expr| self.expr(expr)).collect()
    }
}
