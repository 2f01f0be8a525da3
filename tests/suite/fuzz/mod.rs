//! Damages at random all that the program reads: what people write, and what it has stored.
//!
//! It is seeded and brief. `PUZZLERUN_FUZZ_SECONDS=600 cargo test fuzz` goes on with fresh seeds for that long, and
//! `PUZZLERUN_SEED=N` runs one seed alone.

mod stored;
mod text;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use fastrand::Rng;

/// Runs `round` on the first `seeds` seeds, or on those that the environment asks for. It says whether the damage was
/// refused, and the first seeds must see both outcomes, or the damage is too light or too heavy to test much.
fn fuzz(seeds: u64, round: impl Fn(&mut Rng) -> bool) {
    let variable = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().expect("a whole number"));
    let is_refused = |&seed: &u64| {
        let outcome = catch_unwind(AssertUnwindSafe(|| round(&mut Rng::with_seed(seed))));
        outcome.unwrap_or_else(|_| panic!("rerun with PUZZLERUN_SEED={seed}"))
    };
    if let Some(seed) = variable("PUZZLERUN_SEED") {
        println!("refused: {}", is_refused(&seed));
        return;
    }
    let end = Instant::now() + Duration::from_secs(variable("PUZZLERUN_FUZZ_SECONDS").unwrap_or(0));
    let fresh = std::iter::repeat_with(|| fastrand::u64(..)).take_while(|_| Instant::now() < end);
    let (refused, taken): (Vec<_>, Vec<_>) = (0..seeds).chain(fresh).partition(is_refused);
    println!("{} were taken, and {} refused", taken.len(), refused.len());
    assert!(!refused.is_empty() && !taken.is_empty());
}
