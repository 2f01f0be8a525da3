//! Algebra's counts, verdicts, solutions and samples agree with plain enumeration, on small random groups and sums.

use fastrand::Rng;
use indexmap::IndexSet;
use itertools::Itertools;

use super::harness::{Check, Coverage, ensure, for_all, on_each_engine, on_eval, pick, same, told};
use crate::algebra::{self, Algebra, Meter, Obstruction, Scope, Try, settled};
use crate::engine::{Settings, Space, Strategy};
use crate::lang::eval::Case;
use crate::search::Work;
use crate::solve::Solver;

fn shuffled(rng: &mut Rng, len: usize) -> Vec<usize> {
    let mut items = (0..len).collect_vec();
    rng.shuffle(&mut items);
    items
}

/// For each place, the place that its piece comes from and the twist that it gets.
type Turn = Vec<(usize, usize)>;

/// A turn of pieces that lie in two rings, the first of which has `split` places.
fn turn(rng: &mut Rng, pieces: usize, split: usize, sides: usize, keeps_twist: bool) -> Turn {
    let mut sources = (0..pieces).collect_vec();
    for ring in [0..split, split..pieces] {
        let cycle =
            shuffled(rng, ring.len()).into_iter().take(rng.usize(2..=5)).map(|place| ring.start + place);
        cycle.tuple_windows().for_each(|(a, b)| sources.swap(a, b));
    }
    let mut twists =
        (0..pieces).map(|place| if sources[place] == place { 0 } else { rng.usize(..sides) }).collect_vec();
    if keeps_twist {
        twists[0] = (twists[0] + sides - twists[..split].iter().sum::<usize>() % sides) % sides;
    }
    sources.into_iter().zip(twists).collect()
}

/// A permutation puzzle in one of four spellings, from a start that may be unsolvable.
fn twisty(rng: &mut Rng) -> String {
    let (pieces, split, sides) =
        pick(rng, [(4, 4, 3), (5, 5, 2), (6, 6, 1), (7, 4, 1), (5, 3, 2), (7, 7, 1), (8, 4, 1)]);
    let keeps_twist = rng.bool();
    let turns = (0..rng.usize(2..=3)).map(|_| turn(rng, pieces, split, sides, keeps_twist)).collect_vec();
    let split = if rng.u8(..8) == 0 { pieces } else { split };
    let start = turn(rng, pieces, split, sides, false);
    let pairs = |turn: &Turn| turn.iter().map(|&(source, twist)| vec![source, twist]).collect_vec();
    let stickers = |turn: &Turn| {
        turn.iter()
            .flat_map(|&(source, twist)| (0..sides).map(move |side| source * sides + (side + twist) % sides))
            .collect_vec()
    };
    let (last, count, checked) = (pieces - 1, pieces * sides, pick(rng, [pieces, pieces, pieces - 2]));
    let (table, state, step, goal) = match rng.u8(..4) {
        spelling @ (0 | 1) => {
            let colours =
                (0..count).map(|sticker| if spelling == 0 { sticker } else { rng.usize(..3) }).collect_vec();
            let first = stickers(&start).into_iter().map(|sticker| colours[sticker]).collect_vec();
            let distinct = if spelling == 0 { "distinct" } else { "" };
            let goal = match rng.u8(..4) {
                0 if spelling == 1 => format!("all(at[i] <= at[i + 1] for i in 0..<{})", count - 1),
                _ => format!("all(at[i] == {colours:?}[i] for i in 0..<{})", checked * sides),
            };
            (
                format!("{:?}", turns.iter().map(stickers).collect_vec()),
                format!("at = {{ type = '[{count}] {distinct} 0..{count}', start = {first:?} }}"),
                "at = [at[i] for i in turns[m]]".to_owned(),
                goal,
            )
        }
        2 => (
            format!("{:?}", turns.iter().map(pairs).collect_vec()),
            format!(
                "piece = {{ type = '[{pieces}] distinct 0..{last}', start = {:?} }}\ntwist = {{ type = '[{pieces}] 0..<{sides}', start = {:?} }}",
                start.iter().map(|pair| pair.0).collect_vec(),
                start.iter().map(|pair| pair.1).collect_vec()
            ),
            format!(
                "piece, twist = [piece[i] for [i, _] in turns[m]], [(twist[i] + g) % {sides} for [i, g] in turns[m]]"
            ),
            format!("all(piece[i] == i and twist[i] == 0 for i in 0..<{checked})"),
        ),
        _ => (
            format!("{:?}", turns.iter().map(pairs).collect_vec()),
            format!(
                "place = {{ type = '[{pieces}] distinct (0..{last}, 0..<{sides})', start = {:?} }}",
                pairs(&start)
            ),
            format!("place = [[turns[m][p][0], (t + turns[m][p][1]) % {sides}] for [p, t] in place]"),
            format!("all(place[i] == [i, 0] for i in 0..<{checked})"),
        ),
    };
    format!(
        "define.turns = {table}\n[state]\n{state}\n[[move]]\nname = '{{m}}'\nfor = 'm in 0..<len(turns)'\ndo = '{step}'\n[goal]\nwhen = '{goal}'"
    )
}

/// Pieces that slide along the edges of a random graph, with or without a variable for the hole.
fn sliding(rng: &mut Rng) -> String {
    let places = rng.usize(4..=7);
    let mut edges = (1..places).map(|place| [rng.usize(place.saturating_sub(2)..place), place]).collect_vec();
    edges.extend((0..rng.usize(1..=3)).map(|_| shuffled(rng, places)).map(|order| [order[0], order[1]]));
    let edges = edges.iter().flat_map(|&[a, b]| [[a, b], [b, a]]).unique().collect_vec();
    let kinds = pick(rng, [places, places, 3]);
    let mut board = || shuffled(rng, places).into_iter().map(|piece| piece.min(kinds)).collect_vec();
    let (start, goal) = (board(), board());
    let (hole, guard, step) = match rng.bool() {
        true => ("hole = { type = '0..6', start = 'find(first, 0)' }", "hole == a", "; hole = b"),
        false => ("", "tile[a] == 0", ""),
    };
    format!(
        "define.first = {start:?}\n[state]\ntile = {{ type = '[{places}] 0..6', start = 'first' }}\n{hole}\n[[move]]\nname = '{{a}}{{b}}'\n\
         for = '[a, b] in {edges:?}'\ndo = 'require {guard}; tile[a], tile[b] = tile[b], tile[a]{step}'\n[goal]\nwhen = 'tile == {goal:?}'"
    )
}

/// Dials of mixed sizes, or counters that go one way, with random costs.
fn commuting(rng: &mut Rng) -> String {
    let (cells, moves, has_dials) = (rng.usize(2..=4), rng.usize(2..=6), rng.bool());
    let sizes = (0..cells)
        .map(|_| if has_dials { pick(rng, [2, 2, 3, 4, 6]) } else { pick(rng, [2, 8, 12]) })
        .collect_vec();
    let mut step = |size: usize| if has_dials { rng.usize(..size) } else { pick(rng, [0, 0, 1, 1, 2, 3]) };
    let steps = (0..moves).map(|_| sizes.iter().map(|&size| step(size)).collect_vec()).collect_vec();
    let costs = (0..moves).map(|_| pick(rng, [1, 1, 2, 3])).collect_vec();
    let (mut state, mut changes, mut goals) = (Vec::new(), Vec::new(), Vec::new());
    for (cell, &size) in sizes.iter().enumerate() {
        let (near, far, goes_up) = (rng.usize(..size / 2), rng.usize(size / 2..size), rng.bool());
        let (start, end) = if goes_up { (near, far) } else { (far, near) };
        state.push(format!("x{cell} = {{ type = '0..<{size}', start = {start} }}"));
        changes.push(match has_dials {
            true => format!("x{cell} = (x{cell} + steps[m][{cell}]) % {size}"),
            false => format!("x{cell} {}= steps[m][{cell}]", if goes_up { '+' } else { '-' }),
        });
        goals.push(match rng.u8(..8) {
            0 => "true".to_owned(),
            1 if !has_dials => format!("x{cell} {}= {end}", if goes_up { '>' } else { '<' }),
            _ => format!("x{cell} == {end}"),
        });
    }
    let other_goal = if rng.u8(..4) == 0 { " or x0 == 1 and x1 == 0" } else { "" };
    format!(
        "define = {{ steps = {steps:?}, costs = {costs:?} }}\n[state]\n{}\n[[move]]\nname = '{{m}}'\nfor = 'm in 0..<{moves}'\ndo = '{}'\n{}\n\
         [goal]\nwhen = '{}{other_goal}'",
        state.join("\n"),
        changes.join("; "),
        pick(rng, ["", "cost = 'costs[m]'"]),
        goals.join(" and ")
    )
}

/// Every reachable state, by the evaluator.
fn enumerate(space: &Space) -> IndexSet<Vec<u64>> {
    let mut states = IndexSet::from([space.starts.clone()]);
    for done in 0.. {
        let Some(state) = states.get_index(done).cloned() else { break };
        states.extend(space.steps_from(&state).unwrap().into_iter().map(|step| step.state));
    }
    states
}

fn finished<T>(space: &Space, method: impl FnOnce(&mut Meter) -> Try<T>) -> Result<T, String> {
    settled(method(&mut Meter::new(space.limits(), Work::MAX)))
        .unwrap()
        .map_err(|obstacle| format!("no algebra, as {obstacle}"))
}

fn algebra_of(space: &Space) -> Result<Algebra, String> {
    finished(space, |meter| Algebra::of(space, Scope::All(&|| space.actions(1 << 27)), meter))
}

/// Checks the count and a sample's path. In a small puzzle it checks that samples are uniform, by Pearson's test.
fn check_count_and_samples(
    space: &Space,
    algebra: &Algebra,
    states: &IndexSet<Vec<u64>>,
    rng: &mut Rng,
    tested: &Coverage,
) -> Check {
    same("count", finished(space, |meter| algebra.count(meter))?, states.len().into())?;
    let sample = finished(space, |meter| algebra.sample(rng, true, meter))?;
    let walk = told(space.case, space.replay(&algebra::path(sample.choices)))?;
    same("the end of a scramble", walk.end(), &packed(space, &sample.state))?;
    if !(6..=120).contains(&states.len()) {
        return Ok(());
    }
    const EXPECTED: f64 = 30.0;
    let mut hits = vec![0.0; states.len()];
    for _ in 0..states.len() * EXPECTED as usize {
        let state = packed(space, &finished(space, |meter| algebra.sample(rng, false, meter))?.state);
        hits[states.get_index_of(&state[..]).ok_or("a sample cannot be reached")?] += 1.0;
    }
    let (statistic, freedom) = (
        hits.iter().map(|hits: &f64| (hits - EXPECTED).powi(2) / EXPECTED).sum::<f64>(),
        hits.len() as f64 - 1.0,
    );
    tested.add();
    ensure(statistic < freedom + 6.0 * (2.0 * freedom).sqrt() + 24.0, || {
        format!("the samples are not uniform: {hits:?}")
    })
}

#[derive(Default)]
struct GroupCoverage {
    solved: Coverage,
    uniform: Coverage,
    /// The reasons met: no place, a twist, a parity, and pieces that settle the rest.
    reasons: [Coverage; 4],
}

fn check_group(case: &Case, rng: &mut Rng, coverage: &GroupCoverage) -> Check {
    let settings = on_eval();
    let space = told(case, Space::new(case, &settings))?;
    let (states, algebra) = (enumerate(&space), algebra_of(&space)?);
    check_count_and_samples(&space, &algebra, &states, rng, &coverage.uniform)?;
    let has_goal = states.iter().any(|state| space.is_goal(state).unwrap());
    // Turns that move nothing, or only twist, commute. And a goal that no arrangement meets is left to the searches.
    let Some(puzzle) = algebra.permuting() else { return Ok(()) };
    match finished(&space, |meter| puzzle.judge(meter)) {
        Ok(Ok(solvable)) => {
            let (_, choices) =
                finished(&space, |meter| puzzle.solve(&solvable, algebra.costs(), pick(rng, [1, 2]), meter))?;
            coverage.solved.add();
            let walk = told(case, space.replay(&algebra::path(choices)))?;
            ensure(space.is_goal(walk.end()).unwrap(), || "the solution ends at no goal".into())
        }
        Ok(Err(refutation)) => {
            let kind = match refutation.obstruction {
                Obstruction::NoPlace { .. } => 0,
                Obstruction::Twist { .. } => 1,
                Obstruction::Parity { .. } => 2,
                _ => 3,
            };
            coverage.reasons[kind].add();
            ensure(!has_goal, || format!("a goal can be reached, despite {refutation:?}"))
        }
        Err(obstacle) => ensure(!has_goal, || obstacle),
    }
}

#[test]
fn permutation_puzzles_agree_with_enumeration() {
    let coverage = GroupCoverage::default();
    for_all(400, twisty, |_, case, rng| check_group(case, rng, &coverage));
    coverage.solved.require("solved", 80);
    coverage.uniform.require("tests of uniformity", 40);
    coverage.reasons.iter().for_each(|reason| reason.require("refusals of one kind", 5));
}

#[test]
fn sliding_puzzles_agree_with_enumeration() {
    let coverage = GroupCoverage::default();
    for_all(200, sliding, |_, case, rng| check_group(case, rng, &coverage));
    coverage.solved.require("solved", 40);
    coverage.uniform.require("tests of uniformity", 30);
    coverage.reasons[2].require("refusals by parity", 1);
}

#[test]
fn moves_that_commute_give_the_first_best_solution() {
    let [solved, refuted, uniform] = std::array::from_fn(|_| Coverage::default());
    for_all(600, commuting, |toml, case, rng| {
        let plain = Settings { strategy: Strategy::Plain, ..on_eval() };
        let space = told(case, Space::new(case, &plain))?;
        let best = |space: &Space| {
            told(case, Solver::new(space).solution().map(|walk| walk.map(|walk| walk.steps.clone())))
        };
        let expected = best(&space)?;
        on_each_engine(rng, None, |settings, _| {
            same("the portfolio's answer", &best(&told(case, Space::new(case, settings))?)?, &expected)
        })?;
        let Ok(algebra) = algebra_of(&space) else {
            return ensure(!toml.contains('%'), || "dials were not seen".into());
        };
        if toml.contains('%') {
            check_count_and_samples(&space, &algebra, &enumerate(&space), rng, &uniform)?;
        }
        let Ok(found) = finished(&space, |meter| algebra.solve(true, meter)) else { return Ok(()) };
        solved.add_if(expected.as_ref().is_some_and(|steps| steps.len() > 1));
        refuted.add_if(found.is_err());
        same("the solution", found.ok().map(|path| space.replay(&path).unwrap().steps), expected)
    });
    solved.require("solutions of several moves", 120);
    refuted.require("refusals", 100);
    uniform.require("tests of uniformity", 100);
}

/// Each of the 14 dials is turned with the next, by any number of hours, so one move for each is enough.
#[test]
fn any_solution_of_dials_makes_one_long_turn_for_several_short_ones() {
    let clocks = |rng: &mut Rng| {
        let hours = (0..14).map(|_| rng.u8(..12)).collect_vec();
        format!(
            "state.dial = {{ type = '[14] 0..11', start = {hours:?} }}\ngoal.when = 'all(d == 0 for d in dial)'\n\
             [[move]]\nname = '{{i}}+{{by}}'\nfor = 'i in 0..13, by in 1..11'\n\
             do = 'for j in i..min(i + 1, 13) {{ dial[j] = (dial[j] + by) % 12 }}'"
        )
    };
    for_all(5, clocks, |_, case, _| {
        let settings = on_eval();
        let space = told(case, Space::new(case, &settings))?;
        let algebra = algebra_of(&space).unwrap();
        let path = finished(&space, |meter| algebra.solve(false, meter)).unwrap().unwrap();
        let walk = told(case, space.replay(&path))?;
        let is_solved = told(case, space.is_goal(walk.end()))?;
        ensure(is_solved && walk.steps.len() <= 14, || format!("{} moves", walk.steps.len()))
    });
}

fn packed(space: &Space, codes: &[i64]) -> Vec<u64> {
    space.layout.pack_codes(codes.iter().map(|&code| code as u64)).to_vec()
}
