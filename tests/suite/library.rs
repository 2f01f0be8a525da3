//! The library as another program uses it: sessions, their limits, cancelling, and progress.

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use puzzlerun::{
    Answer, Case, Claim, Error, LevelOptions, Limit, Options, Order, Puzzle, Session, Solution, Strategy,
};

/// A walk of 2N steps across N squared cells, which no table or proof can shorten. The guide leads straight there.
/// The `when` keeps algebra out.
const FIELD: &str = r#"
input.N = "1.."
state = { x = { type = "0..N", start = 0 }, y = { type = "0..N", start = 0 } }
move = [{ name = "east", when = "x < y + N", do = "x += 1" }, { name = "north", do = "y += 1" }]
goal = { when = "x == N and y == N", guide = "2 * N - x - y" }
"#;

fn case(rules: &str, input: &str) -> Case {
    Puzzle::parse("field.toml", rules).unwrap().cases(input).unwrap().remove(0)
}

fn solved(answer: Result<Answer, Error>) -> Solution {
    match answer {
        Ok(Answer::Solved(solution)) => solution,
        other => panic!("{other:?}"),
    }
}

#[test]
fn any_solution_says_how_good_it_is() {
    let (small, mut options) = (case(FIELD, "3"), Options::default());
    let best = solved(small.solve(&options));
    assert_eq!((best.cost, best.is_best, best.bound), (6, true, Some(6)));
    assert_eq!(solved(small.solve_any(&options)), best);

    options.max_states = Some(20_000);
    let large = case(FIELD, "1000");
    assert!(matches!(large.solve(&options), Err(Error::Stopped(Limit::States, _))));
    let good = solved(large.solve_any(&options));
    assert_eq!((good.moves.len(), good.is_best), (2000, false));
    assert!(good.bound.is_none_or(|bound| bound < 2000));
}

#[test]
fn any_solution_does_not_trust_an_estimate() {
    let (overestimated, options) =
        (case(&FIELD.replace("guide = \"", "estimate = \"9 + "), "3"), Options::default());
    assert!(matches!(overestimated.solve(&options), Err(Error::Invalid(_))));
    assert_eq!(solved(overestimated.solve_any(&options)).cost, 6);
}

#[test]
fn a_callback_sees_a_search_grow_and_can_cancel_it() {
    let (cancel, seen) = (Arc::new(AtomicBool::new(false)), Arc::new(Mutex::new(Vec::new())));
    let mut options = Options::default();
    options.cancel = Some(cancel.clone());
    let record = seen.clone();
    options.on_progress(move |progress| {
        record.lock().unwrap().push(progress.states);
        cancel.fetch_or(progress.states > 50_000, Relaxed);
    });
    let endless = case(FIELD, "1000000000");
    let Err(Error::Stopped(Limit::Interrupt, progress)) = endless.solve(&options) else {
        panic!("it went on")
    };
    assert!(progress.states > 50_000 && seen.lock().unwrap().iter().any(|&states| states < 50_000));

    assert!(matches!(endless.solve_any(&options), Err(Error::Stopped(Limit::Interrupt, _))));
    assert!(matches!(endless.explore(&options), Err(Error::Stopped(Limit::Interrupt, _))));
}

/// Released programs may rest on these, and a new field could silently take one away.
const _: () = {
    const fn crosses_threads_and_panics<T: Send + Sync + UnwindSafe + RefUnwindSafe>() {}
    crosses_threads_and_panics::<(Options, Answer, Error, Puzzle, Case)>();
};

fn session(rules: &str, input: &str, options: &Options) -> (Session, Case) {
    let puzzle = Puzzle::parse("field.toml", rules).unwrap();
    (Session::new(&puzzle, options), puzzle.cases(input).unwrap().remove(0))
}

#[test]
fn a_session_answers_every_question() {
    let (session, case) = session(FIELD, "2", &Options::default());
    // The walks across a field of 2 by 2 are the 6 ways to choose 2 steps of 4.
    let all = session.solve_all(&case, 2).unwrap();
    assert_eq!(all.count, Some(6_u8.into()));
    assert_eq!(all.listed, [["east", "east", "north", "north"], ["east", "north", "east", "north"]]);
    assert_eq!(session.stats(&case, Some(1)).unwrap().states, 3);
    assert_eq!(session.states(&case, Order::Sorted).unwrap()[5].to_string(), "x = 1, y = 2");

    let analysis = session.analyze(&case).unwrap();
    assert_eq!(
        (analysis.states, analysis.goals, analysis.dead_ends, analysis.hardest_length),
        (9, 1, 0, Some(4))
    );
    assert_eq!(session.verify(&case, "north north east east").unwrap().status, "best");
    let illegal = session.verify(&case, "north north north").unwrap();
    assert_eq!((illegal.status.as_str(), illegal.wrong_move), ("illegal", Some(3)));
    assert_eq!(session.prove(&case, "y < 2").unwrap(), Claim::Fails(vec!["north".into(); 2]));
    assert!(matches!(session.prove(&case, "x + y <= 2 * N").unwrap(), Claim::Holds(_)));

    let mut state = session.starts(&case).unwrap().remove(0);
    let mut walk = Vec::new();
    while let Some(last) = session.moves(&case, &state).unwrap().pop() {
        walk.push(last.name);
        state = last.result;
    }
    assert_eq!(walk, ["north", "north", "east", "east"]);
}

#[test]
fn a_session_checks_examples_and_finds_levels() {
    let wrong = format!("{FIELD}\n[[example]]\ninput = \"3\"\nlength = 5");
    let check = session(&wrong, "3", &Options::default()).0.check().unwrap();
    assert_eq!((check.examples, check.failures.len()), (1, 1));

    let (session, case) = session(&FIELD.replace("1..\"", "1..9\""), "1", &Options::default());
    let mut wanted = LevelOptions::varying(&["N"]);
    wanted.lengths = 10..=10;
    let levels = session.generate(&case, &wanted).unwrap();
    assert_eq!((levels[0].input.trim(), levels[0].length), ("5", 10));
}

#[test]
fn a_session_refuses_what_is_not_its_own() {
    let puzzle = Puzzle::parse("field.toml", FIELD).unwrap();
    let session = Session::new(&puzzle, &Options::default());
    assert!(matches!(session.solve(&case(FIELD, "2")), Err(Error::Invalid(_))));

    let [small, large] = ["1", "900"].map(|input| puzzle.cases(input).unwrap().remove(0));
    let north = session.moves(&large, &session.starts(&large).unwrap()[0]).unwrap().remove(1).result;
    assert!(matches!(session.moves(&small, &north), Err(Error::Invalid(_))));
}

/// Its states are too scattered for a bitmap, so a count takes over 8 bytes for each.
const SCATTERED: &str = r#"
input.N = "1.."
state = { n = { type = "0..N", start = 0 }, x = { type = "0..1000000006", start = 1 } }
move = [{ for = "k in 2..3", name = "{k}", do = "n += 1; x = (x * 1009 + k) % 1000000007" }]
"#;

#[test]
fn sessions_run_at_once_and_count_only_their_own_memory() {
    let ballast = std::hint::black_box(vec![1_u8; 128 << 20]);
    let count = |depth: &str, megabytes: u64| {
        let mut options = Options::default();
        options.max_memory = Some(megabytes << 20);
        let (session, case) = session(SCATTERED, depth, &options);
        session.stats(&case, None)
    };
    std::thread::scope(|scope| {
        let endless = scope.spawn(|| count("60", 24));
        assert_eq!(count("12", 24).unwrap().depth(), 12);
        let Err(Error::Stopped(Limit::Memory, progress)) = endless.join().unwrap() else {
            panic!("it went on")
        };
        assert!((100_000..3 << 20).contains(&progress.states), "{progress:?}");
    });
    drop(ballast);
}

#[test]
fn ties_under_costs_do_not_depend_on_the_strategy() {
    let pancakes = r#"
        input.stack = "[9] distinct 1..9"
        state.p = { type = "[9] distinct 1..9", start = "stack" }
        move = [{ for = "k in 2..9", name = "{k}", cost = "1 + k % 2", do = "p[0..<k] = reverse(p[0..<k])" }]
        goal.when = "p == sort(stack)"
    "#;
    let [auto, plain] = [Strategy::Auto, Strategy::Plain].map(|strategy| {
        let mut options = Options::default();
        options.strategy = strategy;
        let (session, case) = session(pancakes, "9 1 8 2 7 3 6 4 5", &options);
        let first = session.solve_all(&case, 1).unwrap().listed.remove(0);
        assert_eq!(solved(session.solve(&case)).moves, first);
        first
    });
    assert_eq!(auto, plain);
}
