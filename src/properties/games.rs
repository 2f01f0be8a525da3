//! Every solver of games without chance agrees with negamax to a fixed depth.

use std::num::NonZero;

use fastrand::Rng;
use itertools::Itertools;

use super::arena::Arena;
use super::harness::{Check, Coverage, ensure, for_all, on_each_engine, on_eval, pick, same, told};
use crate::engine::{Settings, Space, Strategy};
use crate::lang::eval::Case;
use crate::lang::typing::rules::{Contest, Verdict};
use crate::search::game::{AlphaBeta, Scoring, Tabulated, Tabulation, WIN, Window, retrograde};
use crate::search::positions::PositionGraph;
use crate::search::{Search, Status, work_of};
use crate::solve::{Solver, Value};

/// The score of each move of each position. A game that is not over after twice as many moves as there are positions is drawn.
fn negamax(arena: &Arena) -> (Vec<i64>, Vec<Vec<i64>>) {
    let (is_verdict, mut scores, mut of_moves) =
        (arena.contest == Contest::Verdict, vec![0; arena.len()], Vec::new());
    for _ in 0..2 * arena.len() {
        let of_move = |outcomes: &Vec<_>| {
            let super::arena::Outcome { target, amount, again, .. } = outcomes[0];
            let own: i64 = if again { scores[target] } else { -scores[target] };
            if is_verdict { own - own.signum() } else { own + amount }
        };
        of_moves = arena.moves.iter().map(|moves| moves.iter().map(of_move).collect_vec()).collect_vec();
        let at_end = |ending: &i64| if is_verdict { ending * i64::from(WIN) } else { *ending };
        scores = of_moves
            .iter()
            .zip(&arena.endings)
            .map(|(moves, ending)| moves.iter().copied().max().unwrap_or(at_end(ending)))
            .collect();
    }
    (scores, of_moves)
}

fn score_of(value: Value) -> Option<i64> {
    match value {
        Value::Verdict { verdict, length } => {
            Some(verdict.sign() * (i64::from(WIN) - i64::from(length.unwrap_or(0))))
        }
        number => number.integer(),
    }
}

#[derive(Default)]
struct Reached {
    tabulated: Coverage,
    retrograde_with_cycle: Coverage,
    alpha_beta: Coverage,
    alpha_beta_with_cycle: Coverage,
    cycle_errors: Coverage,
}

fn check(arena: &Arena, case: &Case, rng: &mut Rng, reached: &Reached) -> Check {
    let ((scores, of_moves), has_cycle) = (negamax(arena), arena.has_cycle());
    let scoring = if arena.contest == Contest::Verdict { Scoring::Verdict } else { Scoring::Points };
    on_each_engine(rng, None, |settings, rng| {
        let space = told(case, Space::new(case, settings))?;
        let (start, solver) = (space.start(0), Solver::new(&space));
        if has_cycle && scoring == Scoring::Points {
            reached.cycle_errors.add();
            let error = told(case, solver.value_census().map(drop)).err().unwrap_or_default();
            return ensure(error.contains("the cycle is m"), || format!("no cycle is shown: {error}"));
        }
        let bits = pick(rng, [8, 64]);
        match told(
            case,
            Tabulation::new(&space, scoring, bits)
                .and_then(|mut table| table.run(start, u64::MAX, space.threads())),
        )? {
            Tabulated::Score(score) => {
                same("the tabulated score", (i64::from(score), false), (scores[0], has_cycle))
                    .map(|()| reached.tabulated.add())?
            }
            other => ensure(has_cycle, || format!("the tabulation gives {other:?}"))?,
        }
        if scoring == Scoring::Verdict {
            let mut graph = told(case, PositionGraph::new(start, space.limits()))?;
            let found =
                told(case, graph.explore(&space, u64::MAX).and_then(|_| retrograde(&graph, space.limits())))?;
            let expected = graph
                .numbers()
                .map(|number| scores[space.layout.unpack(graph.form(number))[0].int() as usize]);
            same(
                "the retrograde scores",
                found.into_iter().map(i64::from).collect_vec(),
                expected.collect(),
            )?;
            reached.retrograde_with_cycle.add_if(has_cycle);
        }
        let near = scores[0] as i32
            + rng.i32(-2..=1) * i32::from(scores[0] != 0 || scoring == Scoring::Points)
            - i32::from(scores[0] == 0 && rng.bool());
        let mut search = AlphaBeta::new(&space, scoring, false);
        for window in [Window { low: near, high: near + 1 }, Window::ALL] {
            match told(case, search.query(start, window).run(work_of(3000)))? {
                Status::Done(score) => same("the score by alpha-beta", score, window.clamp(scores[0] as i32))
                    .map(|()| {
                        reached.alpha_beta.add();
                        reached.alpha_beta_with_cycle.add_if(has_cycle);
                    })?,
                _ => ensure(has_cycle && scores[0] == 0, || "alpha-beta does not end".into())?,
            }
        }
        let wanted = crate::analyze::valuation::Wanted { options: true, line: true, template: false };
        let found = told(case, solver.valuation(wanted))?;
        same("the value", score_of(found.value), Some(scores[0]))?;
        same(
            "the options",
            found.options.into_iter().flatten().filter_map(|(_, value)| score_of(value)).collect(),
            of_moves[0].clone(),
        )?;
        same(
            "the best move",
            found.best,
            of_moves[0].iter().position(|&score| score == scores[0]).map(|place| format!("m{place}")),
        )?;
        let line = found
            .line
            .filter(|_| scoring == Scoring::Verdict && scores[0] != 0)
            .map(|line| line.walk.steps.len() as i64);
        ensure(line.is_none_or(|length| length == i64::from(WIN) - scores[0].abs()), || {
            format!("the line has {line:?} moves")
        })
    })
}

#[test]
fn verdicts_agree_with_negamax() {
    let reached = Reached::default();
    for_all(
        150,
        |rng| Arena::random(Contest::Verdict, 14, rng),
        |arena, case, rng| check(arena, case, rng, &reached),
    );
    reached.tabulated.require("tabulated games", 30);
    reached.retrograde_with_cycle.require("retrograde analyses with a cycle", 50);
    reached.alpha_beta_with_cycle.require("answers by alpha-beta with a cycle", 50);
}

#[test]
fn margins_agree_with_negamax() {
    let reached = Reached::default();
    for_all(
        100,
        |rng| Arena::random(Contest::Margin, 14, rng),
        |arena, case, rng| check(arena, case, rng, &reached),
    );
    reached.tabulated.require("tabulated games", 60);
    reached.alpha_beta.require("answers by alpha-beta", 120);
    reached.cycle_errors.require("games with a cycle", 3);
}

/// Columns of cells, with gravity or without, and random lines.
fn positional_game(rng: &mut Rng) -> String {
    let (columns, height) = pick(rng, [(3, 3), (4, 2), (2, 4), (7, 1), (3, 2), (5, 2)]);
    let length = rng.usize(2..=4);
    let lines = (0..rng.usize(1..10))
        .map(|_| rng.choose_multiple((0..columns).cartesian_product(0..height).map(|(c, r)| [c, r]), length))
        .collect_vec();
    let drop = match rng.bool() || columns * height > 8 {
        true => {
            "for = 'c in 0..<len(board)', when = 'board[c][len(board[0]) - 1] == 0', do = 'board[c][find(board[c], 0)] = 1 + player'"
        }
        false => {
            "for = 'c in 0..<len(board), r in 0..<len(board[0])', when = 'board[c][r] == 0', do = 'board[c][r] = 1 + player'"
        }
    };
    let is_line = pick(
        rng,
        [
            "all(board[p] == 1 + opponent for p in line)",
            "count(board[p] == 1 + opponent for p in line) == len(line)",
        ],
    );
    let full = pick(rng, ["stuck = 'drawn'", "drawn = 'all(cell != 0 for cell in flat(board))'"]);
    format!(
        "state.board = {{ type = '[{columns}][{height}] 0..2', start = 0 }}\nmove = [{{ name = '{{c}}', {drop} }}]\n\
         game = {{ lost = 'any({is_line} for line in {lines:?})', {full} }}"
    )
}

#[test]
fn positional_games_agree_with_their_tabulation() {
    let (recognised, decisive) = (Coverage::default(), Coverage::default());
    for_all(60, positional_game, |_, case, rng| {
        let plain = Settings { strategy: Strategy::Plain, ..Settings::default() };
        let mut derived = Settings { threads: NonZero::new(pick(rng, [1, 3])), ..on_eval() };
        derived.thresholds.search.prove_after = 0;
        let (space, reference) =
            (told(case, Space::new(case, &derived))?, told(case, Space::new(case, &plain))?);
        recognised.add_if(told(case, space.placement())?.is_some());
        let mut states = vec![space.start(0).to_vec()];
        while let Some(step) = rng.choice(told(case, space.steps_from(&states[states.len() - 1]))?) {
            states.push(step.state);
        }
        let answers = |space: &Space| {
            Solver::new(space).with_valuer(|valuer| {
                let answer = |state: &Vec<u64>| {
                    Ok((valuer.of_position(state)?, valuer.best_move(state, &space.choices(state)?)?))
                };
                states.iter().map(answer).collect::<Result<Vec<_>, _>>()
            })
        };
        let expected = told(case, answers(&reference))?;
        decisive.add_if(
            expected.iter().any(|(value, _)| {
                matches!(value, Value::Verdict { verdict: Verdict::Won, length: Some(3..) })
            }),
        );
        same("the values and best moves along a game", told(case, answers(&space))?, expected)
    });
    recognised.require("games that are seen to be positional", 55);
    decisive.require("games with a win in several moves", 10);
}
