//! Expressions from pairs. The precedence table is here.

use std::sync::LazyLock;

use pest::iterators::Pair;
use pest::pratt_parser::{Assoc, Op, PrattParser};

use super::tree::{Arithmetic, Binary, Clause, Comparison, Expr, Kind};
use super::{Fragment, Parsed, Reader, Rule, parts, take};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::value::Relation;

/// From loosest to tightest.
static PRECEDENCE: LazyLock<PrattParser<Rule>> = LazyLock::new(|| {
    let left = |rule| Op::infix(rule, Assoc::Left);
    let order = left(Rule::lt) | left(Rule::le) | left(Rule::gt) | left(Rule::ge);
    PrattParser::new()
        .op(left(Rule::or))
        .op(left(Rule::and))
        .op(Op::prefix(Rule::not))
        .op(left(Rule::eq) | left(Rule::ne) | order | left(Rule::within) | left(Rule::outside))
        .op(left(Rule::through) | left(Rule::until))
        .op(left(Rule::bit_or))
        .op(left(Rule::xor))
        .op(left(Rule::bit_and))
        .op(left(Rule::shl) | left(Rule::shr))
        .op(left(Rule::add) | left(Rule::sub) | left(Rule::concat))
        .op(left(Rule::mul) | left(Rule::div) | left(Rule::rem))
        .op(Op::prefix(Rule::neg))
        .op(Op::infix(Rule::pow, Assoc::Right))
        .op(Op::postfix(Rule::index))
});

impl Reader<'_> {
    /// Reads an `expr`, or a `chain`, which is one without `if` and `else`.
    pub fn expr(self, pair: Pair<Rule>) -> Parsed<Expr> {
        if pair.as_rule() == Rule::chain {
            return self.chain(pair);
        }
        let reader = self.deeper(pair.clone().into_inner().len() / 4, self.span_of(&pair))?;
        let mut chains: Vec<_> = parts(pair).map(|chain| reader.chain(chain)).collect::<Parsed<_>>()?;
        let mut expr = take(&mut chains.pop().into_iter());
        while let (Some(condition), Some(then)) = (chains.pop(), chains.pop()) {
            let span = then.span.to(expr.span);
            let kind = Kind::If { condition: condition.into(), then: then.into(), otherwise: expr.into() };
            expr = Expr { kind, span };
        }
        Ok(expr)
    }

    fn chain(self, pair: Pair<Rule>) -> Parsed<Expr> {
        use Rule::{array, boolean, group, integer, reference, result, string};
        const OPERANDS: [Rule; 7] = [integer, string, boolean, result, group, array, reference];
        let operators = parts(pair.clone()).filter(|part| !OPERANDS.contains(&part.as_rule())).count();
        let reader = self.deeper(operators, self.span_of(&pair))?;
        PRECEDENCE
            .map_primary(|primary| reader.primary(primary))
            .map_prefix(|op, operand| {
                let operand = Box::new(operand?);
                let span = reader.span_of(&op).to(operand.span);
                let kind = match (op.as_rule(), &operand.kind) {
                    (Rule::not, _) => Kind::Not(operand),
                    (_, Kind::Int(n)) if *n >= 0 => Kind::Int(-n),
                    _ => Kind::Neg(operand),
                };
                Ok(Expr { kind, span })
            })
            .map_postfix(|base, index| {
                let (base, end) = (base?, reader.span_of(&index));
                let span = base.span.to(end);
                Ok(Expr { kind: Kind::Index(base.into(), reader.subscript(index)?.into()), span })
            })
            .map_infix(|left, op, right| Ok(infix(left?, op.as_rule(), right?)))
            .parse(pair.into_inner())
    }

    /// What stands between the brackets of an index. A slice may leave out either end.
    fn subscript(self, pair: Pair<Rule>) -> Parsed<Expr> {
        let mut parts = parts(pair);
        let first = take(&mut parts);
        let Some(second) = parts.next() else { return self.expr(first) };
        let span = self.span_of(&first).to(self.span_of(&second));
        Ok(match first.as_rule() {
            Rule::expr => Expr { kind: Kind::Onward(self.expr(first)?.into()), span },
            dots => match self.expr(second)? {
                Expr { kind: Kind::Int(end @ ..0), span } => {
                    return Err(Diagnostic::at(
                        span,
                        "a slice does not count from the end, so this one is always empty",
                    )
                    .help(format!(
                        "to leave off the last items, write `a[..<len(a) - {}]`",
                        end.unsigned_abs()
                    )));
                }
                end => infix(Expr { kind: Kind::Int(0), span: self.span_of(&first) }, dots, end),
            },
        })
    }

    fn primary(self, pair: Pair<Rule>) -> Parsed<Expr> {
        let span = self.span_of(&pair);
        let kind = match pair.as_rule() {
            Rule::integer => Kind::Int(integer(pair.as_str(), span)?),
            Rule::boolean => Kind::Bool(pair.as_str() == "true"),
            Rule::string => {
                let text = self.literal(&pair)?.text;
                text.parse().map_or(Kind::Text(text), Kind::Char)
            }
            Rule::result => Kind::Result(self.name(&take(&mut parts(pair)))),
            Rule::group => Kind::Group(self.expr(take(&mut parts(pair)))?.into()),
            Rule::array => self.items(pair)?,
            _ => {
                let mut parts = parts(pair);
                let name = self.name(&take(&mut parts));
                match parts.next().map(|list| (self.span_of(&list), self.items(list))) {
                    None => Kind::Name(name.text),
                    Some((span, items)) => match items? {
                        Kind::Array(arguments) => Kind::Call(name, arguments),
                        kind => Kind::Call(name, vec![Expr { kind, span }]),
                    },
                }
            }
        };
        Ok(Expr { kind, span })
    }

    /// What stands between brackets: an array or a comprehension.
    fn items(self, pair: Pair<Rule>) -> Parsed<Kind> {
        let items: Vec<_> = parts(pair).collect();
        match &items[..] {
            [item, clauses] if clauses.as_rule() == Rule::clauses => {
                let reader = self.deeper(clauses.clone().into_inner().len(), self.span_of(clauses))?;
                let clause = |pair: Pair<Rule>| match pair.as_rule() {
                    Rule::each => reader.binder(pair).map(|(pattern, values)| Clause::For(pattern, values)),
                    _ => reader.expr(take(&mut parts(pair))).map(Clause::If),
                };
                let item = reader.expr(item.clone())?;
                Ok(Kind::Comprehension(
                    item.into(),
                    parts(clauses.clone()).map(clause).collect::<Parsed<_>>()?,
                ))
            }
            _ => items.into_iter().map(|item| self.expr(item)).collect::<Parsed<_>>().map(Kind::Array),
        }
    }

    /// The text that a literal in quotes stands for.
    pub fn literal(self, pair: &Pair<Rule>) -> Parsed<Fragment> {
        let (quoted, start) = (pair.as_str(), pair.as_span().start() + 1);
        let mut chars = quoted[1..quoted.len() - 1].char_indices();
        let place = |at: usize| self.span(start + at..start + at).start as usize;
        let (mut text, mut anchors) = (String::new(), Vec::new());
        while let Some((at, c)) = chars.next() {
            anchors.push((text.len(), place(at)));
            text.push(match (c, (c == '\\').then(|| take(&mut chars).1)) {
                (c, None) | (_, Some(c @ ('\\' | '\'' | '"'))) => c,
                (_, Some('n')) => '\n',
                (_, Some('t')) => '\t',
                (_, Some(other)) => {
                    let span = self.span(start + at..start + at + 1 + other.len_utf8());
                    return Err(Diagnostic::at(span, format!("`\\{other}` is not an escape"))
                        .help(r#"the escapes are \n \t \\ \' and \""#)
                        .note(format!(
                            r"a regular expression needs `\\{other}` here, which is `\\\\{other}` inside TOML's double quotes"
                        )));
                }
            });
        }
        anchors.push((text.len(), place(quoted.len() - 2)));
        Ok(Fragment { text, anchors })
    }
}

fn integer(digits: &str, span: Span) -> Parsed<i64> {
    let hexadecimal = digits.strip_prefix("0x").or(digits.strip_prefix("0X"));
    hexadecimal.map_or_else(|| digits.parse(), |digits| i64::from_str_radix(digits, 16)).map_err(|_| {
        Diagnostic::at(span, "this number does not fit in 64 bits")
            .help(format!("the greatest is {0}, and the least is written `-{0} - 1`", i64::MAX))
    })
}

fn infix(left: Expr, op: Rule, right: Expr) -> Expr {
    let span = left.span.to(right.span);
    let kind = match (comparison(op), left.kind) {
        (Some(next), Kind::Compare(first, mut rest)) => {
            rest.push((next, right));
            Kind::Compare(first, rest)
        }
        (comparison, kind) => {
            let left = Box::new(Expr { kind, span: left.span });
            match (comparison, op) {
                (Some(only), _) => Kind::Compare(left, vec![(only, right)]),
                (_, Rule::through | Rule::until) => {
                    Kind::Range { low: left, high: right.into(), inclusive: op == Rule::through }
                }
                (_, Rule::or) => Kind::Binary(Binary::Or, left, right.into()),
                (_, Rule::and) => Kind::Binary(Binary::And, left, right.into()),
                (_, Rule::concat) => Kind::Binary(Binary::Concat, left, right.into()),
                _ => Kind::Binary(Binary::Integer(arithmetic(op)), left, right.into()),
            }
        }
    };
    Expr { kind, span }
}

fn comparison(op: Rule) -> Option<Comparison> {
    Some(Comparison::Order(match op {
        Rule::eq => Relation::Eq,
        Rule::ne => Relation::Ne,
        Rule::lt => Relation::Lt,
        Rule::le => Relation::Le,
        Rule::gt => Relation::Gt,
        Rule::ge => Relation::Ge,
        Rule::within => return Some(Comparison::In),
        Rule::outside => return Some(Comparison::NotIn),
        _ => return None,
    }))
}

pub fn arithmetic(op: Rule) -> Arithmetic {
    match op {
        Rule::add => Arithmetic::Add,
        Rule::sub => Arithmetic::Sub,
        Rule::mul => Arithmetic::Mul,
        Rule::div => Arithmetic::Div,
        Rule::rem => Arithmetic::Rem,
        Rule::pow => Arithmetic::Pow,
        Rule::shl => Arithmetic::Shl,
        Rule::shr => Arithmetic::Shr,
        Rule::bit_and => Arithmetic::BitAnd,
        Rule::bit_or => Arithmetic::BitOr,
        _ => Arithmetic::Xor,
    }
}
