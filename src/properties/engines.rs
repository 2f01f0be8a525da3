//! Both engines, with any threads and thresholds, do exactly what a plain queue on the evaluator does.

use fastrand::Rng;
use itertools::{Itertools, izip};

use super::grammar::File;
use super::harness::{Check, Specimen, ensure, for_all, on_each_engine, on_eval, same, told};
use super::plain::Plain;
use crate::base::limits::Halt;
use crate::engine::{Engine, Query, Space, Worker};
use crate::search::bfs::Bfs;
use crate::search::{Expand, Failure, Found, Path, Search, Status, Successors, System, bfs};

const MAX_STATES: u64 = 400;

/// A puzzle that is drawn again, as a rule, if it fails or runs out of moves at once.
pub fn lively(rng: &mut Rng) -> File {
    loop {
        let (file, settings) = (File::any(rng), on_eval());
        let Ok(case) = file.load() else { return file };
        let is_lively = Space::new(&case, &settings).is_ok_and(|space| {
            let plain = Plain::search(&space, 12);
            plain.sound().count() >= if plain.halt.is_some() { 3 } else { 12 }
        });
        if is_lively || rng.u8(..6) == 0 {
            return file;
        }
    }
}

#[test]
fn engines_agree_with_a_plain_queue() {
    for_all(300, lively, |_, case, rng| {
        let settings = on_eval();
        let reference = told(case, Space::new(case, &settings));
        let plain = reference.as_ref().map(|reference| (reference, Plain::search(reference, MAX_STATES)));
        on_each_engine(rng, Some(MAX_STATES), |settings, rng| {
            let space = told(case, Space::new(case, settings));
            let starts = |space: &Result<Space, String>| space.as_ref().map(|s| s.starts.clone()).ok();
            same(
                "the starts",
                (starts(&space), space.as_ref().err()),
                (starts(&reference), reference.as_ref().err()),
            )?;
            let (Ok(space), Ok((reference, plain))) = (&space, &plain) else { return Ok(()) };
            if settings.engine == Engine::Native {
                compare_states(space, reference, &plain.states(), rng)?;
                check_index(space, plain)?;
            }
            compare_searches(space, plain, rng)
        })
    });
}

/// Runs the searches in any order, as `auto` changes engine in whichever comes first.
pub fn compare_searches(space: &Space, plain: &Plain, rng: &mut Rng) -> Check {
    let case = space.case;
    let enumeration = || told(case, plain.enumerate());
    let mut searches: [&dyn Fn() -> Check; 5] = [
        &|| same("the census", told(case, bfs::census(space)), enumeration().map(|(census, _)| census)),
        &|| same("the states", told(case, bfs::enumerate(space, None)), enumeration()),
        &|| {
            // The search pauses whenever it has doubled, as it does in a portfolio.
            let mut search = Bfs::shortest(space);
            let found =
                (0..64).find_map(|round| search.run(1 << round).map(Status::answer).transpose()).unwrap();
            let path = found.map(|found| if let Found::Goal(path) = found { Some(path) } else { None });
            same("the path", told(case, path), told(case, plain.shortest()))
        },
        &|| {
            let Some(depth) = plain.sound().next_back().and_then(|last| last.depth().checked_sub(1)) else {
                return Ok(());
            };
            same("the first layers", told(case, bfs::enumerate(space, Some(depth))), Ok(plain.up_to(depth)))
        },
        &|| plain.sound().rev().take(8).try_for_each(|reached| compare_replay(space, &reached.path)),
    ];
    rng.shuffle(&mut searches);
    searches.iter().try_for_each(|search| search())
}

/// Compares each move of a replay with the one at its place among all that the evaluator can make.
fn compare_replay(space: &Space, path: &Path) -> Check {
    let walk = told(space.case, space.replay(path))?;
    for (state, step, &choice) in izip!(walk.states(), &walk.steps, &path.0[1..]) {
        let steps = told(space.case, space.steps_from(state))?;
        same("a move of a replay", step, &steps[choice as usize])?;
    }
    Ok(())
}

/// Compares the successors and the answers of every state, in batches that go on after each failure.
pub fn compare_states(space: &Space, reference: &Space, states: &[u64], rng: &mut Rng) -> Check {
    let (mut worker, mut evaluator, width) = (Worker::new(space), Worker::new(reference), space.width());
    let rules = &space.case.rules;
    let queries = [
        (Query::Goal, rules.goal.is_some()),
        (Query::Estimate, rules.estimate.is_some()),
        (Query::Guide, rules.guide.is_some()),
        (Query::Form, rules.symmetry.is_some()),
        (Query::Tally, true),
    ];
    let queries = queries.into_iter().filter(|(_, is_defined)| *is_defined).map(|(query, _)| Some(query));
    for query in queries.chain([None]) {
        let (mut rest, mut failures) = (states, 0);
        while !rest.is_empty() && failures < 20 {
            let batch = &rest[..rest.len().min(rng.usize(1..40) * width)];
            let (found, expected) =
                (respond(&mut worker, query, batch), respond(&mut evaluator, query, batch));
            for (state, pair) in batch.chunks(width).zip(found.iter().zip_longest(&expected)) {
                ensure(pair.clone().both().is_some_and(|(found, expected)| found == expected), || {
                    let what = query.map_or("successors".into(), |query| format!("{query:?}"));
                    let state = space.describe(state);
                    format!("{what} of {state}, as found and as expected: {pair:#?}")
                })?;
            }
            failures += expected.iter().filter(|response| matches!(response, Response::Failure(..))).count();
            rest = &rest[expected.len() * width..];
        }
    }
    Ok(())
}

#[derive(Debug, PartialEq)]
enum Response {
    Answer(Vec<u64>),
    /// The state, the key and the cost of each.
    Successors(Vec<(Vec<u64>, Vec<u64>, i64)>),
    Failure(Option<u32>, String),
}

/// The answers to a query, or else the successors, for each state up to the first that fails.
fn respond(worker: &mut Worker, query: Option<Query>, states: &[u64]) -> Vec<Response> {
    let (space, mut out) = (worker.space, Successors::new(worker.space));
    let (count, size) = (states.len() / space.width(), query.map_or(0, |query| query.size(space)));
    // Nothing may count on finding zeros in the buffer.
    let mut answers = vec![u64::MAX; count * size];
    let failure = match query {
        Some(query) => worker.answer(query, states, count, &mut answers).err(),
        None => worker.expand(states, count, &mut out).err(),
    };
    let successor = |index| (out.state(index).to_vec(), out.key(index).to_vec(), out.cost(index));
    let response = |at| match query {
        Some(_) => Response::Answer(answers[at * size..][..size].to_vec()),
        None => Response::Successors(out.of(at).map(successor).collect()),
    };
    let done = failure.as_ref().map_or(count, |failure| failure.at);
    let failure = failure.map(|Failure { successor, halt, .. }| {
        Response::Failure(successor, told::<()>(space.case, Err(halt)).unwrap_err())
    });
    (0..done).map(response).chain(failure).collect()
}

/// A dense index must tell all reachable forms apart.
fn check_index(space: &Space, plain: &Plain) -> Check {
    let Some(size) = told(space.case, space.index_size())? else { return Ok(()) };
    let (forms, mut indices) = (plain.reached.keys().flatten().copied().collect_vec(), Vec::new());
    told(space.case, Worker::new(space).ask(Query::Index, &forms, &mut indices).map_err(Halt::from))?;
    ensure(indices.iter().all(|&index| index < size) && indices.iter().all_unique(), || {
        format!("these indices should all differ and be below {size}: {indices:?}")
    })
}

#[test]
fn random_puzzles_are_worth_testing() {
    const SEEDS: u64 = 300;
    /// A trait, and how many puzzles in a hundred must have it.
    type Quota = (&'static str, u64, fn(&Space, &Plain) -> bool);
    let quotas: [Quota; 9] = [
        ("load", 90, |_, _| true),
        ("have 20 states", 50, |_, plain| plain.sound().count() >= 20),
        ("have 100 states", 25, |_, plain| plain.sound().count() >= 100),
        ("run out of states", 20, |_, plain| plain.sound().count() >= 10 && plain.halt.is_none()),
        ("fail", 10, |_, plain| matches!(plain.halt, Some((Halt::Error(_), _)))),
        ("fail after a while", 4, |_, plain| matches!(plain.halt, Some((Halt::Error(_), 5..)))),
        ("need two moves", 10, |_, plain| matches!(plain.shortest(), Ok(Some(path)) if path.0.len() > 2)),
        ("are wider than a word", 10, |space, _| space.width() > 1),
        ("have several starts", 8, |space, _| space.starts.len() > space.width()),
    ];
    let (settings, mut counts) = (on_eval(), quotas.map(|_| 0));
    for case in (0..SEEDS).flat_map(|seed| lively(&mut Rng::with_seed(seed)).load()) {
        let Ok(space) = Space::new(&case, &settings) else { continue };
        let plain = Plain::search(&space, 100);
        counts.iter_mut().zip(quotas).for_each(|(count, (.., has))| *count += u64::from(has(&space, &plain)));
    }
    for (count, (name, percent, _)) in counts.into_iter().zip(quotas) {
        println!("{count} of {SEEDS} puzzles {name}");
        assert!(count * 100 >= percent * SEEDS, "at least {percent}% should");
    }
}

#[test]
#[cfg(feature = "native")]
fn many_random_puzzles_have_a_dense_index() {
    let settings = crate::engine::Settings { engine: Engine::Native, ..on_eval() };
    let has_index = |case: &crate::lang::eval::Case| {
        let space = Space::new(case, &settings).ok()?;
        // An index is derived only once the moves have been compiled.
        bfs::sample(&space, 2).ok()?;
        space.index_size().ok()?
    };
    let cases = (0..60).flat_map(|seed| lively(&mut Rng::with_seed(seed)).load());
    let count = cases.filter_map(|case| has_index(&case)).count();
    assert!(count >= 30, "only {count} of 60 have one");
}
