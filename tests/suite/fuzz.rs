//! Damages the shipped puzzles and their inputs at random. Any answer or error will do, but no panic.
//!
//! It is seeded and brief. `PUZZLERUN_FUZZ_SECONDS=600 cargo test fuzz` runs it for that long on fresh seeds.

use std::time::{Duration, Instant};

use fastrand::Rng;
use itertools::Itertools;
use puzzlerun::{Engine, Error, Options, Puzzle};

use crate::shipped::files;

const ROUNDS: u64 = 1000;
const SCRAPS: &str = "[] [[]] [0] 0 1 -1 64 9223372036854775807 ( ) [ ] { } ' '' 'a' 'ab' \" \\ \\u00e9 \n \t \r # \
    , ; : . .. ..< = == ++ ** - / in if else for let not true result.path break require distinct grid word \
    bool char int find flat transpose min join text 汉 é \u{feff} \u{301} \0 _";

/// Words, and every other character alone.
fn tokens(text: &str) -> Vec<&str> {
    let starts = text
        .char_indices()
        .tuple_windows()
        .filter(|((_, a), (_, b))| !a.is_alphanumeric() || !b.is_alphanumeric());
    let cuts = [0].into_iter().chain(starts.map(|(_, (at, _))| at)).chain([text.len()]);
    cuts.tuple_windows().map(|(from, to)| &text[from..to]).collect()
}

fn mutate(text: &str, rng: &mut Rng) -> String {
    let (original, scraps) = (tokens(text), SCRAPS.split(' ').collect_vec());
    let is_word = |token: &&str| token.starts_with(char::is_alphanumeric);
    let mut tokens = original.clone();
    for _ in 0..rng.usize(1..=2) {
        let at = rng.usize(..=tokens.len());
        let end = tokens.len().min(at + rng.usize(..4));
        let (scrap, from) = (scraps[rng.usize(..scraps.len())], rng.usize(..original.len()));
        match (rng.u8(..6), tokens[at..].iter().position(is_word)) {
            // A word for a word often still parses, and so reaches the later stages.
            (0..2, Some(word)) => {
                tokens[at + word] = original[from..].iter().copied().find(is_word).unwrap_or(scrap)
            }
            (2..4, Some(word)) => tokens[at + word] = scrap,
            (4, _) => drop(tokens.splice(at..end, [scrap])),
            _ => drop(tokens.splice(at..end, original[from..].iter().copied().take(rng.usize(..12)))),
        }
    }
    tokens.concat()
}

/// Each shipped file without its comments, with each of its examples' inputs.
fn corpus() -> Vec<(String, String)> {
    let samples = |path| {
        let text = std::fs::read_to_string(path).unwrap();
        let table: toml::Table = text.parse().unwrap();
        let rules = text.lines().skip_while(|line| !line.starts_with('[') && !line.starts_with("cases"));
        let rules =
            rules.take_while(|line| *line != "[[example]]").filter(|line| !line.starts_with("# ")).join("\n");
        let input = |example: &toml::Value| {
            example.get("input").map(|input| input.as_str().map_or(input.to_string(), String::from))
        };
        let examples = table["example"].as_array().unwrap();
        examples.iter().map(|example| (rules.clone(), input(example).unwrap_or_default())).collect_vec()
    };
    files("puzzles").into_iter().flat_map(samples).collect()
}

fn attempt(file: &str, input: &str) -> Result<(), Error> {
    let mut options = Options::default();
    (options.engine, options.max_states, options.timeout) =
        (Engine::Eval, Some(20), Some(Duration::from_millis(10)));
    let cases = Puzzle::parse("fuzz.toml", file)?.cases(input)?;
    cases.iter().take(2).try_for_each(|case| case.solve(&options).map(drop))
}

#[test]
fn damaged_files_and_inputs_cause_no_panic() {
    let seconds = std::env::var("PUZZLERUN_FUZZ_SECONDS").ok().map(|seconds| seconds.parse().unwrap());
    let (corpus, started) = (corpus(), Instant::now());
    let mut rng = if seconds.is_some() { Rng::new() } else { Rng::with_seed(1) };
    let goes_on =
        |round: &u64| seconds.map_or(*round < ROUNDS, |seconds| started.elapsed().as_secs() < seconds);
    let mut outcomes = [0; 2];
    for _ in (0..).take_while(goes_on) {
        let (mut file, mut input) = corpus[rng.usize(..corpus.len())].clone();
        let victim = if rng.u8(..4) == 0 { &mut input } else { &mut file };
        *victim = mutate(victim, &mut rng);
        let is_refused = std::panic::catch_unwind(|| match attempt(&file, &input) {
            Err(Error::Invalid(error)) => error.to_string().starts_with("error: "),
            _ => false,
        });
        outcomes[usize::from(is_refused.unwrap_or_else(|_| panic!("on the input {input:?} to\n{file}")))] +=
            1;
    }
    println!("{} ran, and {} were refused", outcomes[0], outcomes[1]);
    assert!(outcomes.iter().all(|&count| count > 0));
}
