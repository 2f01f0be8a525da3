//! Values the positions and the moves of a game, or of a puzzle with chance. It picks the method by the kind of value.

use itertools::Itertools;
use num_rational::BigRational;

use super::game::GameSolver;
use super::{Solver, with_nearest_error};
use crate::base::diagnostic::{Diagnostic, counted};
use crate::base::limits::{Halt, Run};
use crate::engine::Space;
use crate::lang::instance::{Choice, Step, abridge};
use crate::lang::typing::rules::{Contest, Hint, Verdict};
use crate::search::System;
use crate::search::chance::{
    Aim, Cycle, Expectation, Expectations, WorstCase, unbounded, with_partial_bounds,
};
use crate::search::game::{GameScore, Scoring, Verdicts, WIN, Window};
use crate::search::positions::{Edge, PositionGraph, append_move};

/// What a position or a move is worth to the player to move.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// The result of a game that has neither points nor chance.
    Verdict {
        /// Who wins.
        verdict: Verdict,
        /// The moves of both players, if the winner hurries and the loser delays. `None` in a draw.
        length: Option<u32>,
    },
    /// A chance, a cost or a margin of points.
    Number {
        /// It is right to nine significant figures.
        approximate: f64,
        /// `None` where the exact fraction costs too much.
        exact: Option<BigRational>,
    },
    /// The goal cannot be made certain.
    Impossible,
}

impl Value {
    fn whole(number: i64) -> Self {
        Self::Number { approximate: number as f64, exact: Some(BigRational::from_integer(number.into())) }
    }

    fn of_score(scoring: Scoring, score: GameScore) -> Self {
        let length = (score != 0).then(|| (WIN - score.abs()) as u32);
        match scoring {
            Scoring::Points => Self::whole(score.into()),
            Scoring::Verdict => Self::Verdict {
                verdict: [Verdict::Lost, Verdict::Drawn, Verdict::Won][(score.signum() + 1) as usize],
                length,
            },
        }
    }
}

pub struct Valuer<'a> {
    pub space: &'a Space<'a>,
    contest: Contest,
    method: Method<'a>,
    /// Whether values come with their exact fractions, where those are cheap.
    pub wants_exact: bool,
}

enum Method<'a> {
    Game(Box<GameSolver<'a>>),
    Expected(Expectations<'a>),
    Worst(PositionGraph, WorstCase),
}

impl Solver<'_> {
    /// Refuses a case that has no start, or several.
    pub fn require_one_start(&self) -> Run<()> {
        let starts = self.starts.len() / self.width();
        if starts != 1 {
            let error = Diagnostic::new(format!(
                "play must have one start, and this case has {}",
                counted(starts, "start")
            ));
            return Err(error.help("let a first move, or its `chance`, choose among them").into());
        }
        Ok(())
    }

    /// Gives `ask` the valuer of this case. That uses the file's symmetry only if it is trusted, or is proved of a game
    /// without chance.
    pub fn with_valuer<T>(&self, ask: impl FnOnce(&mut Valuer) -> Run<T>) -> Run<T> {
        let Some(valued) = &self.case.rules.valued else {
            return Err(Diagnostic::new("this puzzle has a solution to find, and no value")
                .help("a file with `[game]` or `chance` has values")
                .into());
        };
        self.require_one_start()?;
        self.test_trusted_hints_near_start()?;
        let hints = self.hints()?;
        let is_sound = hints.trusts(Hint::Symmetry)
            || !hints.doubts_forms() && matches!(valued.contest, Contest::Verdict | Contest::Margin);
        let plain =
            (self.is_symmetric() && !is_sound).then(|| self.space.without(&[Hint::Symmetry])).transpose()?;
        let space = plain.as_ref().unwrap_or(self.space);
        let method = with_nearest_error(space, Method::new(space, valued.contest))?;
        ask(&mut Valuer { space, contest: valued.contest, method, wants_exact: true })
    }
}

/// The error for a game for points in which play can go on for ever. `line` has the keys of positions that follow one
/// another, and the last has come before.
pub(super) fn cycle_error(space: &Space, line: &[Vec<u64>]) -> Halt {
    let explain = || {
        // A line may go round its cycle several times, so this takes the first position that comes again.
        let end = line.iter().duplicates().next();
        let mut places = line.iter().positions(|key| Some(key) == end);
        let cycle = &line[places.next().unwrap_or(0)..=places.next().unwrap_or(0)];
        let mut names = Vec::new();
        for (from, to) in cycle.iter().tuple_windows() {
            let steps = space.steps_from(from)?.into_iter();
            names.extend(
                steps
                    .filter(|step| space.key_of(&step.state).is_ok_and(|key| key == *to))
                    .map(|step| step.name)
                    .next(),
            );
        }
        let error =
            Diagnostic::new("a game for points must come to an end, and this one can go round a cycle")
                .note(format!("the cycle is {}", abridge(names.iter().map(String::as_str).collect())))
                .help("keep in the state something that every move uses up, or end the game with `over`");
        Run::Ok(space.in_state(error, &cycle[0]).into())
    };
    explain().unwrap_or_else(|halt| halt)
}

impl<'a> Method<'a> {
    fn new(space: &'a Space<'a>, contest: Contest) -> Run<Self> {
        let aim = match contest {
            Contest::Verdict => {
                return GameSolver::new(space, Scoring::Verdict).map(|game| Self::Game(game.into()));
            }
            Contest::Margin => {
                return GameSolver::new(space, Scoring::Points).map(|game| Self::Game(game.into()));
            }
            Contest::ChanceOfWinning => Some(Aim::ChanceOfWinning),
            Contest::ExpectedMargin => Some(Aim::ExpectedMargin),
            Contest::MaxProbability => Some(Aim::MaxProbability),
            Contest::MinExpected => Some(Aim::MinExpected),
            Contest::MaxExpected => Some(Aim::MaxExpected),
            Contest::MinWorst => None,
        };
        space.log(|| "search: the graph of all positions, settled from the ends".into());
        let mut graph = PositionGraph::new(&space.key_of(space.start(0))?, space.limits())?;
        graph.explore(space, u64::MAX).map_err(|halt| with_partial_bounds(halt, &graph, aim))?;
        if matches!(contest, Contest::MinExpected | Contest::MinWorst) {
            refuse_negative_cost(space, &graph)?;
        }
        let Some(aim) = aim else {
            let worst = WorstCase::new(&graph, space.limits())
                .map_err(|halt| with_partial_bounds(halt, &graph, None))?;
            return Ok(Self::Worst(graph, worst));
        };
        Expectations::new(graph, aim, space.limits())?
            .map(Self::Expected)
            .map_err(|Cycle(line)| cycle_error(space, &line))
    }
}

fn refuse_negative_cost(space: &Space, graph: &PositionGraph) -> Run<()> {
    let Some(position) =
        graph.numbers().find(|&position| graph.edges(position).iter().any(|edge| edge.label().amount() < 0))
    else {
        return Ok(());
    };
    let steps = space.steps_from(graph.form(position))?;
    let step = steps.iter().find(|step| step.label().amount() < 0).ok_or_else(|| space.lost_path())?;
    let message = format!(
        "the move `{}` cannot cost {} where the least cost is sought",
        step.name,
        step.label().amount()
    );
    let error = Diagnostic::at(space.case.rules.moves[step.rule].span, message)
        .help("for gains and losses, write `best = \"max-expected\"`");
    Err(space.in_state(error, graph.form(position)).into())
}

fn number_in(graph: &PositionGraph, space: &Space, state: &[u64]) -> Run<u32> {
    graph.number_of(&space.key_of(state)?).ok_or_else(|| space.inconsistent())
}

fn edges_of(graph: &PositionGraph, space: &Space, choice: &Choice) -> Run<Vec<Edge>> {
    let edge = |step: &Step| Ok(Edge::new(number_in(graph, space, &step.state)?, step.label()));
    let (mut outcomes, mut edges) = (choice.outcomes.iter().map(edge).collect::<Run<Vec<_>>>()?, Vec::new());
    append_move(&mut outcomes, &mut edges);
    Ok(edges)
}

/// Every state that is asked about must be reachable from the start.
impl Valuer<'_> {
    pub fn of_position(&mut self, state: &[u64]) -> Run<Value> {
        let space = self.space;
        match &mut self.method {
            Method::Game(game) => with_nearest_error(space, game.score(state, Window::ALL))
                .map(|score| Value::of_score(game.scoring, score)),
            Method::Expected(values) => match values
                .of_position(number_in(&values.graph, space, state)?, self.wants_exact)?
            {
                None if self.contest == Contest::MaxExpected && state == space.start(0) => Err(unbounded()),
                found => Ok(self.expected(found)),
            },
            Method::Worst(graph, worst) => Ok(worst_case(worst.cost(number_in(graph, space, state)?))),
        }
    }

    /// The value of a move for the player who makes it.
    pub fn of_move(&mut self, choice: &Choice) -> Run<Value> {
        let (space, step) = (self.space, &choice.outcomes[0]);
        match &mut self.method {
            Method::Game(game) => {
                let after = with_nearest_error(space, game.score(&step.state, Window::ALL))?;
                Ok(Value::of_score(game.scoring, game.scoring.of_move(step.label(), after)))
            }
            Method::Expected(values) => {
                let found = values.of_move(&edges_of(&values.graph, space, choice)?, self.wants_exact)?;
                Ok(self.expected(found))
            }
            Method::Worst(graph, worst) => {
                Ok(worst_case(worst.cost_of_move(&edges_of(graph, space, choice)?)))
            }
        }
    }

    fn expected(&self, found: Option<Expectation>) -> Value {
        match found {
            None => Value::Impossible,
            Some(Expectation { approximate, exact }) if self.contest == Contest::MinExpected => {
                Value::Number { approximate: 0.0 - approximate, exact: exact.map(|exact| -exact) }
            }
            Some(Expectation { approximate, exact }) => Value::Number { approximate, exact },
        }
    }

    /// Whether a move of a position is as good as any.
    pub fn is_best(&mut self, state: &[u64], choice: &Choice) -> Run<bool> {
        let space = self.space;
        match &mut self.method {
            Method::Game(game) => {
                let best = with_nearest_error(space, game.score(state, Window::ALL))?;
                with_nearest_error(space, game.reaches(&choice.outcomes[0], best))
            }
            Method::Expected(values) => values
                .is_best(number_in(&values.graph, space, state)?, &edges_of(&values.graph, space, choice)?),
            Method::Worst(..) => Ok(self.of_move(choice)? == self.of_position(state)?),
        }
    }

    /// The place of the first best move among a position's `choices`. `None` if it has none, or the goal is impossible.
    pub fn best_move(&mut self, state: &[u64], choices: &[Choice]) -> Run<Option<usize>> {
        let space = self.space;
        let moves = |graph: &PositionGraph| {
            choices.iter().map(|choice| edges_of(graph, space, choice)).collect::<Run<Vec<_>>>()
        };
        match &mut self.method {
            Method::Game(game) => {
                let Some(last) = choices.len().checked_sub(1) else { return Ok(None) };
                let best = with_nearest_error(space, game.score(state, Window::ALL))?;
                for (place, choice) in choices[..last].iter().enumerate() {
                    if with_nearest_error(space, game.reaches(&choice.outcomes[0], best))? {
                        return Ok(Some(place));
                    }
                }
                Ok(Some(last))
            }
            Method::Expected(values) => {
                values.best_move(number_in(&values.graph, space, state)?, &moves(&values.graph)?)
            }
            Method::Worst(graph, worst) => {
                Ok(worst.best_move(number_in(graph, space, state)?, &moves(graph)?))
            }
        }
    }

    /// Values every position. Gives how many there are and, in a game that has verdicts, how many have each.
    pub fn value_all(&mut self) -> Run<(u64, Option<Verdicts>)> {
        match &mut self.method {
            Method::Game(game) => {
                let (positions, verdicts) = with_nearest_error(self.space, game.value_all())?;
                Ok((positions, (game.scoring == Scoring::Verdict).then_some(verdicts)))
            }
            Method::Expected(Expectations { graph, .. }) | Method::Worst(graph, _) => {
                Ok((graph.len() as u64, None))
            }
        }
    }
}

fn worst_case(cost: Option<u64>) -> Value {
    cost.map_or(Value::Impossible, |cost| Value::whole(cost as i64))
}
