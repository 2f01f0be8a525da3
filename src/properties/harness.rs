//! Tries a property on one seed after another, and reports the simplest failure that it can find.

use std::fmt::Debug;
use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use fastrand::Rng;

use crate::base::diagnostic::Source;
use crate::base::limits::{Halt, Limits, Run, with_stack};
use crate::derived::Method;
use crate::engine::{Engine, Settings, Thresholds};
use crate::lang::eval::Case;
use crate::lang::input::{Given, Reader};
use crate::lang::typing::{self, Extras};
use crate::search;

/// The most simpler specimens that are tried after a failure.
const SHRINKS: usize = 1500;

/// How a property failed, if it did.
pub type Check = Result<(), String>;

/// A random puzzle.
pub trait Specimen: Sized {
    fn toml(&self) -> String;

    /// Puzzles like this one but simpler, which need not be valid.
    fn simpler(&self) -> impl Iterator<Item = Self>;

    /// Its one case, or the message that refuses it.
    fn load(&self) -> Result<Case, String> {
        self.load_with(&Given::text("input", ""))
    }

    fn load_with(&self, given: &Given) -> Result<Case, String> {
        let rules = typing::load(Source::new("random.toml", &self.toml()), &Extras::default());
        let rules = Arc::new(rules.map_err(|error| error.to_string())?);
        let case = Reader::new(&rules, given, &Limits::default()).next();
        case.expect("a case").map_err(|halt| format!("{halt:?}"))
    }
}

/// A puzzle that is written out.
impl<T: AsRef<str>> Specimen for T {
    fn toml(&self) -> String {
        self.as_ref().into()
    }

    fn simpler(&self) -> impl Iterator<Item = Self> {
        std::iter::empty()
    }
}

/// Requires `property` of the specimens from the first `seeds` seeds, or from those that the environment
/// asks for. A specimen that does not load is passed over, but most of them must load.
pub fn for_all<S: Specimen>(
    seeds: u64,
    generate: fn(&mut Rng) -> S,
    property: impl Fn(&S, &Case, &mut Rng) -> Check,
) {
    let variable = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().expect("a whole number"));
    let seeds: Box<dyn Iterator<Item = u64>> = match variable("PUZZLERUN_SEED") {
        Some(seed) => Box::new([seed].into_iter()),
        None => {
            let end = Instant::now() + Duration::from_secs(variable("PUZZLERUN_FUZZ_SECONDS").unwrap_or(0));
            let fresh =
                std::iter::repeat_with(|| fastrand::u64(..)).take_while(move |_| Instant::now() < end);
            Box::new((0..seeds).chain(fresh))
        }
    };
    let (mut tried, mut loaded) = (0, 0);
    for seed in seeds {
        // Under `--nocapture`, this names the seed even if generated code brings the process down.
        print!("{seed} ");
        let mut rng = Rng::with_seed(seed);
        let specimen = generate(&mut rng);
        (tried, loaded) = (tried + 1, loaded + u64::from(with_stack(|| specimen.load().is_ok())));
        let failure_of = |specimen: &S| {
            let check = || specimen.load().map_or(Ok(()), |case| property(specimen, &case, &mut rng.clone()));
            catch_unwind(AssertUnwindSafe(|| with_stack(check))).unwrap_or(Err("it panicked".into())).err()
        };
        if let Some(failure) = failure_of(&specimen) {
            let (specimen, failure) = shrink(specimen, failure, failure_of);
            panic!("\n{}\n{failure}\n\nrerun with PUZZLERUN_SEED={seed}", specimen.toml());
        }
    }
    require_coverage("specimens that load", loaded, tried * 4 / 5);
}

/// Counts how often a property has reached something that it is there to test.
#[derive(Default)]
pub struct Coverage(AtomicU64);

impl Coverage {
    pub fn add_if(&self, is_reached: bool) {
        self.0.fetch_add(is_reached.into(), Relaxed);
    }

    pub fn add(&self) {
        self.add_if(true);
    }

    #[track_caller]
    pub fn require(&self, what: &str, least: u64) {
        require_coverage(what, self.0.load(Relaxed), least);
    }
}

/// A run of one seed need reach nothing.
#[track_caller]
fn require_coverage(what: &str, count: u64, least: u64) {
    println!("\n{what}: {count}");
    assert!(
        count >= least || std::env::var("PUZZLERUN_SEED").is_ok(),
        "{what}: only {count}, and {least} are needed"
    );
}

fn shrink<S: Specimen>(
    mut specimen: S,
    mut failure: String,
    test: impl Fn(&S) -> Option<String>,
) -> (S, String) {
    // What came before a success has mostly been tried already, so it waits for the next pass.
    let (mut next, mut has_shrunk) = (0, false);
    for _ in 0..SHRINKS {
        let Some(simpler) = specimen.simpler().nth(next) else {
            if !std::mem::take(&mut has_shrunk) {
                break;
            }
            next = 0;
            continue;
        };
        match test(&simpler) {
            Some(again) => (specimen, failure, has_shrunk) = (simpler, again, true),
            None => next += 1,
        }
    }
    (specimen, failure)
}

pub fn same<T: PartialEq + Debug>(what: &str, found: T, expected: T) -> Check {
    ensure(found == expected, || format!("{what}:\n   found {found:?}\nexpected {expected:?}"))
}

pub fn ensure(holds: bool, failure: impl FnOnce() -> String) -> Check {
    if holds { Ok(()) } else { Err(failure()) }
}

/// A result that can be compared: an error as it prints, and a stop as the name of its limit.
pub fn told<T>(case: &Case, result: Run<T>) -> Result<T, String> {
    result.map_err(|halt| match halt {
        Halt::Error(error) => error.locate(&case.rules.sources).to_string(),
        Halt::Stopped(stop) => format!("{:?}", stop.limit),
    })
}

/// Runs `check` on each engine, with threads and thresholds that bring out every method on a small puzzle.
pub fn on_each_engine(
    rng: &mut Rng,
    max_states: Option<u64>,
    check: impl Fn(&Settings, &mut Rng) -> Check,
) -> Check {
    let native = cfg!(feature = "native").then_some([Engine::Native, Engine::Auto]);
    [Engine::Eval].into_iter().chain(native.into_iter().flatten()).try_for_each(|engine| {
        let thresholds = Thresholds {
            compile_after: 1 << rng.u32(0..16),
            share_after: 1 << rng.u32(0..16),
            eagerness: pick(rng, [1, 50, u64::MAX]),
            small_box: pick(rng, [0, 0, 64, 1 << 26]),
            unrolled_moves: pick(rng, [0, 3, 256, 256]),
            sample_steps: 0,
            confirm_for: Duration::from_secs(3600),
            method: pick(rng, [Method::Auto, Method::IdaStar, Method::Bidirectional, Method::AStar]),
            search: search::Thresholds {
                parallel_queue: pick(rng, [1, 2, 8, 24, 8192]),
                sweep_after: pick(rng, [0, 0, 3, 1 << 17]),
                batch_words: pick(rng, [1, 8, 64, 8192]),
                small_bitmap: pick(rng, [0, 1, 1 << 12, 1 << 22, 1 << 22]),
                prove_after: pick(rng, [0, 20, 4096]),
                best_first_states: pick(rng, [0, 2, 1 << 31, 1 << 31]),
                scanned_layers: pick(rng, [0, 1, 20]),
                ..bitmap_thresholds(rng)
            },
        };
        let (threads, limits) = (pick(rng, [1, 2, 5]), Limits::new(max_states, None, None));
        let settings =
            Settings { engine, threads: NonZero::new(threads), limits, thresholds, ..Settings::default() };
        let context = format!("on {engine:?} with {threads} threads and {thresholds:?}");
        check(&settings, rng).map_err(|failure| format!("{failure}\n{context}"))
    })
}

/// Thresholds under which a small puzzle has lanes, rows and blocks, on any vectors.
pub fn bitmap_thresholds(rng: &mut Rng) -> search::Thresholds {
    search::Thresholds {
        lanes: pick(rng, [1, 2, 6, 9, 24, 128]),
        rows: pick(rng, [1, 2, 4, 16, 700]),
        vector_bits: pick(rng, [0, 256, 512]),
        least_block: pick(rng, [1, 1, 700]),
        parallel_layer: pick(rng, [0, 100, 1 << 16]),
        ..search::Thresholds::default()
    }
}

pub fn on_eval() -> Settings {
    Settings { engine: Engine::Eval, ..Settings::default() }
}

pub fn pick<T, const N: usize>(rng: &mut Rng, choices: [T; N]) -> T {
    rng.choice(choices).expect("a choice")
}
