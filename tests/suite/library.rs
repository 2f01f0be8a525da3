//! What the library offers for a long search: any solution, cancelling, and progress.

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use puzzlerun::{Answer, Case, Error, Limit, Options, Puzzle, Solution};

/// A walk of 2N steps across N squared cells, which no table or proof can shorten. The guide leads straight there.
const FIELD: &str = r#"
input.N = "1.."
state = { x = { type = "0..N", start = 0 }, y = { type = "0..N", start = 0 } }
move = [{ name = "east", do = "x += 1" }, { name = "north", do = "y += 1" }]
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
