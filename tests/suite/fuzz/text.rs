//! Puzzle files, inputs and lists of moves. Any answer or error will do, but no panic.

use std::time::Duration;

use fastrand::Rng;
use itertools::Itertools;
use puzzlerun::{Engine, Error, Options, Puzzle, Session};
use serde_json::Value as Json;

use super::fuzz;
use crate::shipped::files;
use crate::support::run_with_stdin;

const SCRAPS: &str = "[] [[]] [0] 0 1 -1 64 9223372036854775807 ( ) [ ] { } ' '' 'a' 'ab' \" \\ \\u00e9 \n \t \r # \
    , ; : . .. ..< = == ++ ** - / in if else for let not true result.path break require distinct grid word \
    bool char int find flat transpose min join text 汉 é \u{feff} \u{301} \0 _";
/// What the reader of lists of moves gives a meaning to.
const NOTATION: &str =
    "( ) (( )2 )99 2( x2 x 0 1 2 3 1. 2. 99999999999999999999 4000000000 , . \n \t ’ ′ İ ß \u{301} start";

/// Words, and every other character alone.
fn tokens(text: &str) -> Vec<&str> {
    let starts = text
        .char_indices()
        .tuple_windows()
        .filter(|((_, a), (_, b))| !a.is_alphanumeric() || !b.is_alphanumeric());
    let cuts = [0].into_iter().chain(starts.map(|(_, (at, _))| at)).chain([text.len()]);
    cuts.tuple_windows().map(|(from, to)| &text[from..to]).collect()
}

fn mutate(text: &str, scraps: &str, rng: &mut Rng) -> String {
    let (original, scraps) = (tokens(text), scraps.split(' ').collect_vec());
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
    let puzzle = Puzzle::parse("fuzz.toml", file)?;
    let session = Session::new(&puzzle, &options);
    puzzle.cases(input)?.iter().take(2).try_for_each(|case| {
        // Counting tries the algebra, and only a game or a puzzle with chance has a value.
        let _ = session.count(case);
        session.value(case).map(drop).or_else(|_| session.solve(case).map(drop))
    })
}

#[test]
fn files_and_inputs() {
    let corpus = corpus();
    fuzz(1000, |rng| {
        let (mut file, mut input) = rng.choice(&corpus).unwrap().clone();
        let victim = if rng.u8(..3) == 0 { &mut input } else { &mut file };
        *victim = mutate(victim, SCRAPS, rng);
        let is_refused = std::panic::catch_unwind(|| match attempt(&file, &input) {
            Err(Error::Invalid(error)) => error.to_string().starts_with("error: "),
            _ => false,
        });
        is_refused.unwrap_or_else(|_| panic!("on the input {input:?} to\n{file}"))
    });
}

/// A list that is taken for a best solution must at least cost what one does.
#[test]
fn lists_of_moves() {
    let puzzles: [&[&str]; 6] =
        [&["pots", "-i", "3 5 4"], &["river"], &["bridge"], &["cube"], &["sokoban"], &["hanoi", "-i", "3 3"]];
    let ask = |args: &[&str], puzzle: &[&str], moves: &str| run_with_stdin(&[args, puzzle].concat(), moves);
    let solved = puzzles.map(|puzzle| {
        let best: Json =
            serde_json::from_str(&ask(&["solve", "--json", "--sample"], puzzle, "").stdout).unwrap();
        let names = best["moves"].as_array().unwrap().iter().map(|name| name.as_str().unwrap()).join(" ");
        (puzzle, best["cost"].clone(), [names, ask(&["solve", "--sample"], puzzle, "").stdout])
    });
    fuzz(150, |rng| {
        let (puzzle, cost, lists) = rng.choice(&solved).unwrap();
        let moves =
            mutate(rng.choice(lists).unwrap(), rng.choice([NOTATION, NOTATION, SCRAPS]).unwrap(), rng);
        let run = ask(&["verify", "--json", "--timeout", "5", "--moves-file", "-"], puzzle, &moves);
        assert!(run.status <= 3, "{moves:?} for {puzzle:?}: {run}");
        if run.status == 0 {
            let verdict: Json = serde_json::from_str(&run.stdout).unwrap();
            assert_eq!(verdict["cost"], *cost, "{moves:?} for {puzzle:?}");
        }
        run.status != 0
    });
}
