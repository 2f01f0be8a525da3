//! Checks `[game]` and the keys of chance, and lowers them to ordinary moves.
//!
//! - Who is to move becomes a last state variable, if any rule names `player` or `opponent`.
//! - The outcomes of `chance` become further loops of their move.
//! - `again`, `points`, `cost` and `weight` become one [`Label`], in the place of the cost.
//! - The goal becomes the end of play, and no move is available there.

use std::sync::Arc;

use itertools::Itertools;

use super::rules::{
    Arithmetic, Body, Cell, Chance, Clause, Contest, Expr, Initial, Kind, Move, Pattern, Piece, Place, Range,
    Root, Statement, Type, Valued, Variable, Verdict,
};
use super::scope::{Checker, Global, Uses};
use super::{Checked, Loader};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::label::Label;
use crate::base::value::{Enum, Relation, Ty, Value};
use crate::lang::spec::{self, Best, Code, Placed, Spec};
use crate::lang::syntax::tree::{self, Name, Padding};

/// The keys of a `[[move]]` that only games and chance have, parsed.
#[derive(Default)]
pub(super) struct Written {
    pub chance: Option<Vec<(tree::Pattern, tree::Expr)>>,
    weight: Option<tree::Expr>,
    again: Option<tree::Expr>,
    points: Option<tree::Expr>,
}

/// What the loops of a `chance` leave for the rest of their move.
pub(super) struct Outcomes {
    /// The local that is false for the successor that begins the move, and true for its outcomes.
    is_outcome: usize,
    weight: Expr,
    /// Shows the values of the `chance` names.
    pieces: Vec<Piece>,
}

fn node(kind: Kind) -> Expr {
    Expr { kind, span: Span::default() }
}

fn int(n: i64) -> Expr {
    node(Kind::Literal(Value::Int(n)))
}

fn local(slot: usize) -> Expr {
    node(Kind::Local(slot))
}

fn choose(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
    node(Kind::If(condition.into(), then.into(), otherwise.into()))
}

fn compare(relation: Relation, left: Expr, right: Expr) -> Expr {
    node(Kind::Compare(relation, left.into(), right.into()))
}

fn compute(op: Arithmetic, left: Expr, right: Expr) -> Expr {
    node(Kind::Arithmetic(op, left.into(), right.into()))
}

fn assign(variable: usize, value: Expr) -> Statement {
    let place = Place { root: Root::State(variable), steps: Vec::new(), slice: None, span: Span::default() };
    Statement::Assign(vec![(place, value)])
}

pub(super) fn opponent_of(player: Kind) -> Kind {
    compute(Arithmetic::Sub, int(1), node(player)).kind
}

/// Some value that a pattern of this type can take apart.
fn placeholder(pattern: Option<&Pattern>, ty: &Ty) -> Value {
    match pattern {
        Some(Pattern::Unpack(parts, _)) => {
            parts.iter().enumerate().map(|(at, part)| placeholder(Some(part), &ty.part(at))).collect()
        }
        _ if ty.depth() > 0 || !ty.parts().is_empty() => {
            ty.parts().iter().map(|part| placeholder(None, part)).collect()
        }
        _ => Value::Int(0),
    }
}

/// What kind of value the file asks for, if it asks for one in place of a solution.
pub(super) fn contest_of(spec: &Spec) -> Checked<Option<Contest>> {
    let first_key = |key: fn(&spec::Move) -> Option<Span>| spec.moves.iter().find_map(key);
    let refuse = |span: Option<Span>, message: &str, help: &str| {
        span.map_or(Ok(()), |span| Err(Diagnostic::at(span, message).help(help)))
    };
    let chance = first_key(|rule| Some(rule.chance.as_ref()?.span));
    let points = first_key(|rule| Some(rule.points.as_ref()?.span));
    let lone_weight = first_key(|rule| Some(rule.weight.as_ref().filter(|_| rule.chance.is_none())?.span));
    refuse(
        lone_weight,
        "a weight is for the outcomes of `chance`, and this move has none",
        "add `chance = \"die in 1..6\"`",
    )?;

    let Some(game) = &spec.game else {
        let of_games = points.or(first_key(|rule| Some(rule.again.as_ref()?.span)));
        refuse(
            of_games,
            "only a move of a game can have this key",
            "add `[game]` in place of `[goal]`; a puzzle's move has a `cost`",
        )?;
        let contest = match spec.goal.as_ref().map(|goal| goal.best) {
            Some(Best::MaxProbability) => Contest::MaxProbability,
            Some(Best::MinExpected) => Contest::MinExpected,
            Some(Best::MaxExpected) => Contest::MaxExpected,
            Some(Best::MinWorst) => Contest::MinWorst,
            _ => {
                let help = "give `[goal]` a `best` of \"max-probability\", \"min-expected\", \"max-expected\" or \"min-worst\", or write `[game]`";
                let of_values = spec
                    .examples
                    .iter()
                    .flat_map(|example| [&example.verdict, &example.value, &example.best_move])
                    .flatten();
                refuse(
                    of_values.map(|claim| claim.span).next(),
                    "only a game or a puzzle with chance has this",
                    "a solution has a `length` and a `cost`",
                )?;
                return refuse(chance, "a puzzle with chance has no one solution", help).map(|()| None);
            }
        };
        return Ok(Some(contest));
    };
    refuse(
        spec.goal.as_ref().map(|goal| goal.when.span),
        "a game has no `[goal]`",
        "end it with `won`, `lost` or `drawn` under `[game]`",
    )?;
    refuse(
        first_key(|rule| Some(rule.cost.as_ref()?.span)),
        "a move of a game has no cost",
        "write `points` for what the mover gains",
    )?;
    if points.is_none() && game.points.is_none() {
        let over = game.over.as_ref().map(|over| over.span);
        refuse(
            over,
            "`over` ends a game for points, and this game has none",
            "write `won`, `lost` or `drawn`, or add `points`",
        )?;
        return Ok(Some(if chance.is_some() { Contest::ChanceOfWinning } else { Contest::Verdict }));
    }
    let verdicts = [&game.won, &game.lost, &game.drawn].into_iter().flatten().map(|code| code.span);
    let verdict = verdicts.chain(game.stuck.as_ref().map(|stuck| stuck.span)).next();
    refuse(
        verdict,
        "a game for points is decided by its points alone",
        "end it with `over`, and give any last points with `points` under `[game]`",
    )?;
    Ok(Some(if chance.is_some() { Contest::ExpectedMargin } else { Contest::Margin }))
}

impl Loader<'_> {
    /// Declares the enum `Player`, and the names `player` and `opponent`.
    pub(super) fn players(&mut self, spec: &Spec) -> Checked<()> {
        let Some(game) = &spec.game else { return Ok(()) };
        let built_in = |text: &str| Name { text: text.into(), span: Span::default() };
        let labels: Vec<_> = match &game.players {
            None => vec![built_in("first"), built_in("second")],
            Some(Placed { value, .. }) if value.len() == 2 => {
                value.iter().map(|label| self.plain_name(label)).try_collect()?
            }
            Some(Placed { span, .. }) => {
                return Err(Diagnostic::at(*span, "a game has two players")
                    .help("write `players = [\"white\", \"black\"]`"));
            }
        };
        let names =
            Arc::new(Enum::new("Player".into(), labels.iter().map(|label| label.text.clone()).collect()));
        self.checker.declare(&built_in("Player"), Global::Enum(names.clone()))?;
        for (index, label) in labels.iter().enumerate() {
            self.checker.declare(label, Global::Label(names.clone(), index))?;
        }
        for (name, is_opponent) in [("player", false), ("opponent", true)] {
            self.checker.declare(
                &built_in(name),
                Global::Player { names: names.clone(), variable: spec.state.len(), is_opponent },
            )?;
        }
        self.players = Some(names);
        Ok(())
    }

    pub(super) fn written_keys(&self, rule: &spec::Move) -> Checked<Written> {
        let parse =
            |code: &Option<Placed<Code>>| code.as_ref().map(|code| code.expression(self.file)).transpose();
        Ok(Written {
            chance: rule.chance.as_ref().map(|text| text.fragment(self.file).loop_head()).transpose()?,
            weight: parse(&rule.weight)?,
            again: parse(&rule.again)?,
            points: parse(&rule.points)?,
        })
    }

    /// Checks `[game]`, or the goal of a puzzle with chance. The goal's condition must have been checked.
    pub(super) fn valued(&mut self, spec: &Spec) -> Checked<()> {
        let Some(contest) = self.checker.contest else { return Ok(()) };
        let mut valued = Valued {
            contest,
            players: self.players.clone(),
            begins: Body { expr: int(0), locals: 0 },
            turn: None,
            endings: Vec::new(),
            stuck: Verdict::Lost,
            ending_value: None,
            inputs_in_play: 0,
        };
        if let (Some(game), Some(names)) = (&spec.game, self.players.clone()) {
            for (code, verdict) in [
                (&game.won, Verdict::Won),
                (&game.lost, Verdict::Lost),
                (&game.drawn, Verdict::Drawn),
                (&game.over, Verdict::Drawn),
            ] {
                if let Some(code) = code {
                    valued.endings.push((self.of_state(code, &Ty::Bool)?, verdict));
                }
            }
            valued.inputs_in_play = self.checker.inputs_seen;
            valued.stuck = game.stuck.as_ref().map_or(Verdict::Lost, |stuck| stuck.value);
            valued.ending_value =
                game.points.as_ref().map(|code| self.of_state(code, &Ty::Int)).transpose()?;
            self.checker.rules.guide =
                game.guide.as_ref().map(|code| self.of_state(code, &Ty::Int)).transpose()?;
            if let Some(code) = &game.begins {
                let (written, ty) = (code.expression(self.file)?, Ty::Enum(names));
                valued.begins =
                    self.checker.body(Uses::inputs(usize::MAX), |checker| checker.expect(&written, &ty))?;
            }
        }
        if let Some(total) = spec
            .output
            .as_ref()
            .filter(|output| output.score.is_none())
            .and_then(|output| output.total.as_ref())
            && !contest.has_whole_values()
        {
            return Err(Diagnostic::at(
                total.span,
                "`total` needs a whole number from each case, and this file's answers are not whole numbers",
            )
            .help("say what each case adds with `score`"));
        }
        self.checker.rules.valued = Some(valued);
        Ok(())
    }
}

impl Checker {
    /// Adds the loops of a `chance` to `loops`. They run once with placeholders, to begin the move, and then once for each
    /// outcome.
    pub(super) fn outcomes(
        &mut self,
        written: &Written,
        when: Option<&Expr>,
        loops: &mut Vec<(Pattern, Expr)>,
    ) -> Checked<Option<Outcomes>> {
        let Some(chance) = &written.chance else { return Ok(None) };
        let is_outcome = self.new_slot();
        let range = |low, high, inclusive| node(Kind::Range(Range { low, high, inclusive }.into()));
        loops.push((Pattern::Local(is_outcome), range(int(0), int(1), true)));
        // The arrays of `chance` may be evaluated only where the move's `when` holds.
        let is_wanted = || choose(local(is_outcome), when.cloned().unwrap_or(int(1)), int(0));
        let declared = self.declared_locals().len();
        for (pattern, values) in chance {
            let values = self.expr(values)?.array()?;
            let (pattern, span) = (self.bind(pattern, &values.ty.item(), false)?, values.expr.span);
            let values = match values.expr.kind {
                Kind::Range(bounds) => {
                    let Range { low, high, inclusive } = *bounds;
                    range(
                        choose(is_wanted(), low, int(0)),
                        choose(is_wanted(), high, int((!inclusive).into())),
                        inclusive,
                    )
                }
                _ => {
                    let one = [placeholder(Some(&pattern), &values.ty.item())].into_iter().collect();
                    choose(is_wanted(), values.expr, node(Kind::Literal(one)))
                }
            };
            loops.push((pattern, Expr { span, ..values }));
        }
        let mut pieces = Vec::new();
        for (name, at) in self.declared_locals()[declared..].iter().zip(0..) {
            let named = self.local(name).expect("it has just been declared");
            pieces.push(Piece::Prose(if at == 0 { ": " } else { " " }.into()));
            pieces.push(Piece::Hole(local(named.slot), named.ty.clone(), Padding::default()));
        }
        let weight = written.weight.as_ref().map_or(Ok(int(1)), |weight| self.expect(weight, &Ty::Int))?;
        Ok(Some(Outcomes { is_outcome, weight, pieces }))
    }

    /// Gives a checked move its label, and the statements that go with that. The locals of its `do` must be in scope.
    pub(super) fn label(
        &mut self,
        rule: &mut Move,
        written: &Written,
        outcomes: Option<Outcomes>,
    ) -> Checked<()> {
        let Some(contest) = self.contest else { return Ok(()) };
        let amount = match &written.points {
            Some(points) => self.expect(points, &Ty::Int)?,
            None => rule.cost.take().unwrap_or(int((!contest.is_game()).into())),
        };
        let again = match &written.again {
            Some(again) => {
                let again = self.expect(again, &Ty::Bool)?;
                self.on_state_before(again, &mut rule.statements)
            }
            None => int((!contest.is_game()).into()),
        };
        rule.again = Some(again.clone());
        let Some(Outcomes { is_outcome, weight, pieces }) = outcomes else {
            rule.cost = Some(self.packed(amount, int(1), again));
            return Ok(());
        };
        let slot = self.new_slot();
        let happens = Expr { span: weight.span, ..compare(Relation::Ne, local(slot), int(0)) };
        let opening = [Statement::Let(Pattern::Local(slot), weight), Statement::Require(happens, None)];
        let statements = opening.into_iter().chain(std::mem::take(&mut rule.statements)).collect();
        rule.statements = vec![Statement::If(local(is_outcome), statements, Vec::new())];
        let label =
            self.packed(amount, local(slot), compute(Arithmetic::Add, again.clone(), int(Label::IS_OUTCOME)));
        rule.cost = Some(choose(local(is_outcome), label, int(Label::BEGINNING.0)));
        rule.again = Some(choose(local(is_outcome), again, int(1)));
        rule.chance = Some(Chance { is_outcome, name_pieces: rule.name.len() });
        rule.name.extend(pieces);
        Ok(())
    }

    /// Adds statements that evaluate `expr` with the locals as `statements` leave them, but on the state as they found it.
    /// Gives the local that then holds the result.
    fn on_state_before(&mut self, expr: Expr, statements: &mut Vec<Statement>) -> Expr {
        let read = self
            .needs(&expr)
            .reads
            .into_iter()
            .map(|variable| (variable, self.new_slot(), self.new_slot()))
            .collect_vec();
        let keep = |variable, slot| Statement::Let(Pattern::Local(slot), node(Kind::State(variable)));
        let result = self.new_slot();
        statements.splice(0..0, read.iter().map(|&(variable, before, _)| keep(variable, before)));
        statements.extend(
            read.iter().flat_map(|&(variable, before, after)| {
                [keep(variable, after), assign(variable, local(before))]
            }),
        );
        statements.push(Statement::Let(Pattern::Local(result), expr));
        statements.extend(read.iter().map(|&(variable, _, after)| assign(variable, local(after))));
        local(result)
    }

    /// The expression for a [`Label`].
    fn packed(&mut self, amount: Expr, weight: Expr, flags: Expr) -> Expr {
        let (slot, span) = (self.new_slot(), amount.span);
        let between = |value: &Expr, low: i64, then| {
            let below =
                choose(compare(Relation::Lt, value.clone(), int(Label::RANGE)), then, int(Label::INVALID.0));
            choose(compare(Relation::Gt, value.clone(), int(low)), below, int(Label::INVALID.0))
        };
        let high = compute(
            Arithmetic::Mul,
            compute(Arithmetic::Add, local(slot), int(Label::RANGE)),
            int(Label::AMOUNT_UNIT),
        );
        let low = compute(
            Arithmetic::Add,
            compute(Arithmetic::Mul, weight.clone(), int(Label::WEIGHT_UNIT)),
            flags,
        );
        let label =
            between(&local(slot), -Label::RANGE, between(&weight, 0, compute(Arithmetic::Add, high, low)));
        Expr { kind: Kind::Block(vec![Statement::Let(Pattern::Local(slot), amount)], label.into()), span }
    }

    /// Once every rule has been checked: makes the moves pass the turn, and stop where play ends.
    pub(super) fn finish_valued(&mut self) {
        let Some(mut valued) = self.rules.valued.take() else { return };
        if let Some(names) = valued.players.clone().filter(|_| self.names_player) {
            let turn = *valued.turn.insert(self.rules.variables.len());
            let (ty, cells, span) =
                (Ty::Enum(names.clone()), vec![Cell::Label(names)], valued.begins.expr.span);
            let type_ = Type {
                ty,
                dimensions: Vec::new(),
                lines_of: None,
                lists: Vec::new(),
                distinct: false,
                cells,
                span,
            };
            let start = Initial {
                body: Body { expr: valued.begins.expr.clone(), locals: valued.begins.locals },
                fills: false,
            };
            self.rules.variables.push(Variable {
                name: "player".into(),
                about: Some("who is to move".into()),
                type_,
                start,
            });
            for rule in &mut self.rules.moves {
                let next = choose(
                    rule.again.clone().unwrap_or(int(0)),
                    node(Kind::State(turn)),
                    node(opponent_of(Kind::State(turn))),
                );
                rule.statements.push(assign(turn, next));
            }
        }
        let conditions = valued
            .endings
            .iter()
            .map(|(body, verdict)| (body, *verdict))
            .chain(self.rules.goal.iter().map(|goal| (goal, Verdict::Won)));
        let conditions = conditions
            .map(|(body, verdict)| (Body { expr: body.expr.clone(), locals: body.locals }, verdict))
            .collect_vec();
        let conditions =
            conditions.into_iter().map(|(body, verdict)| (self.function(body), verdict)).collect_vec();
        let is_over = conditions.iter().rfold(int(0), |rest, (holds, _)| choose(holds.clone(), int(1), rest));
        if !conditions.is_empty() {
            for rule in &mut self.rules.moves {
                let unless_over = Kind::Comprehension(
                    int(0).into(),
                    vec![Clause::If(node(Kind::Not(is_over.clone().into())))],
                );
                rule.loops.insert(0, (Pattern::Local(rule.locals), node(unless_over)));
                rule.locals += 1;
            }
        }
        if !matches!(valued.contest, Contest::Margin | Contest::ExpectedMargin) {
            let value = conditions.into_iter().rfold(int(valued.stuck.sign()), |rest, (holds, verdict)| {
                choose(holds, int(verdict.sign()), rest)
            });
            valued.ending_value = Some(Body { expr: value, locals: 0 });
        }
        self.rules.goal = Some(Body { expr: is_over, locals: 0 });
        self.rules.valued = Some(valued);
    }

    /// A call of a new function with this body.
    fn function(&mut self, body: Body) -> Expr {
        let span = body.expr.span;
        self.function_needs.push(self.needs(&body.expr));
        self.rules.functions.push(body);
        Expr { kind: Kind::Call(self.rules.functions.len() - 1, Vec::new()), span }
    }
}
