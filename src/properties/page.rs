//! The rules in a page do what the evaluator does. These tests need Node, so `.ci/browser` runs them.

use std::cell::{Cell, RefCell};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use fastrand::Rng;
use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::engines::lively;
use super::harness::{Check, Specimen, for_all, on_eval, pick, same, told};
use super::plain::Plain;
use crate::base::limits::{Run, with_stack};
use crate::engine::Space;
use crate::lang::eval::Case;
use crate::lang::instance::Instance;
use crate::render::picture::Picture;
use crate::render::program::{self, Program};

const STATES: u64 = 60;

struct Node(RefCell<Child>);

impl Node {
    fn start() -> Self {
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/browser/evaluate.js");
        let mut child = Command::new("node")
            .arg(script)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("node");
        writeln!(child.stdin.as_mut().unwrap(), "{}", json!(program::SCRIPT)).unwrap();
        Self(child.into())
    }

    fn ask(&self, question: &Json) -> Json {
        let (mut child, mut line) = (self.0.borrow_mut(), String::new());
        child.stdin.as_mut().unwrap().write_all(format!("{question}\n").as_bytes()).unwrap();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    /// Compares the first states of a case.
    fn agrees_on(&self, case: &Case) -> Check {
        let settings = on_eval();
        let Ok(space) = Space::new(case, &settings) else { return Ok(()) };
        let states = Plain::search(&space, STATES).states();
        let states = states.chunks(space.width()).take(STATES as usize).collect_vec();
        let program = Program::of(&case.rules);
        if program.check().is_err() {
            return Ok(());
        }
        let answers = self.ask(&json!({
            "program": program.json,
            "setting": told(case, program.setting(&space))?,
            "states": states.iter().map(|state| program::state(&space, state)).collect_vec(),
        }));
        states.iter().enumerate().try_for_each(|(index, state)| {
            let expected = describe(&space, state);
            expected.as_object().unwrap().iter().try_for_each(|(part, expected)| {
                let what = format!("{part} in {}", space.describe(state));
                same(&what, answers[index][part].to_string(), expected.to_string())
            })
        })
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.0.get_mut().wait().unwrap();
    }
}

/// As `tests/browser/evaluate.js` does.
fn describe(instance: &Instance, state: &[u64]) -> Json {
    let or_failure = |result: Run<Json>| result.unwrap_or("fails".into());
    let tried = || instance.tried(state, &instance.directions().unwrap_or_default());
    let steps = instance.steps_from(state).and_then(|steps| {
        let keys = tried()?.into_iter().filter(|tried| tried.outcome.is_ok()).map(|tried| tried.key);
        let steps = steps.iter().zip(keys).map(|(step, key)| {
            let (cost, state) = (program::integer(step.cost), program::state(instance, &step.state));
            json!({ "name": step.name, "key": key, "cost": cost, "state": state })
        });
        Ok(steps.collect())
    });
    let picture = Picture::of(instance, state).map(|picture| {
        let panels = picture.panels.iter().map(|panel| {
            let separator = if panel.is_text { "" } else { "\t" };
            panel.rows.iter().map(|row| row.cells().join(separator)).collect_vec()
        });
        panels.collect()
    });
    json!({
        "steps": or_failure(steps),
        "isGoal": or_failure(instance.is_goal(state).map(Json::from)),
        "picture": or_failure(picture),
    })
}

#[test]
#[ignore = "needs Node"]
fn a_page_agrees_with_the_evaluator_on_random_puzzles() {
    let node = Node::start();
    for_all(1500, lively, |_, case, _| node.agrees_on(case));
}

#[test]
#[ignore = "needs Node"]
fn a_page_agrees_with_the_evaluator_on_the_classic_puzzles() {
    let node = Node::start();
    for file in Path::new(env!("CARGO_MANIFEST_DIR")).join("puzzles/classic").read_dir().unwrap() {
        let text = std::fs::read_to_string(file.unwrap().path()).unwrap();
        let case = text.as_str().load_with(&Default::default()).unwrap();
        with_stack(|| node.agrees_on(&case))
            .unwrap_or_else(|failure| panic!("{:?}: {failure}", case.rules.title));
    }
}

#[test]
#[ignore = "needs Node"]
fn a_page_passes_over_the_items_of_a_table_that_do_not_match() {
    let node = Node::start();
    for (array, condition) in [
        ("roads", "10 / w > 1 and a == at"),
        ("roads", "10 / w > 1 and a == at and b == at + 1"),
        ("[[a, b, w] for [a, b, w] in roads if 10 / w > 1 and a == at]", "true"),
        ("roads", "at > 0 and a == 1 / at"),
        ("roads", "w > 0 and a / w == at"),
    ] {
        let text = format!(
            "define.roads = [[0, 1, 2], [1, 2, 5], [7, 8, 0], [0, 3, 1]]\n\
             state.at = {{ type = '0..9', start = 0 }}\n\
             move = [{{ name = 'to {{b}}', for = '[a, b, w] in {array}', when = '{condition}', do = 'at = b' }}]"
        );
        node.agrees_on(&text.as_str().load().unwrap()).unwrap_or_else(|failure| panic!("{text}\n{failure}"));
    }
}

/// What random puzzles seldom reach: the ends of the integers, and texts beyond ASCII.
#[test]
#[ignore = "needs Node"]
fn a_page_agrees_with_the_evaluator_at_the_edges() {
    const NUMBERS: &str = "[-2 ** 62 * 2, -2 ** 53, 1 - 2 ** 53, -2 ** 31 - 1, -7, -1, 0, 1, 2, 63, 64, 65, 1114112, \
                           2 ** 31, 3215031751, 2 ** 53 - 1, 2 ** 53 + 1, 3037000499 ** 2, 2 ** 61 - 1, 2 ** 62 - 1 + 2 ** 62]";
    const TEXTS: &str =
        r"['', 'a', ' -12 ', '+7', 'x=-3, 2-4 −5', 'Straße İ', 'a😀b😀', 'aab\nab', 'é_1 ٣', 'ΟΔΟΣ']";
    let of_numbers =
        ["+", "-", "*", "/", "%", "**", "<<", ">>", "&", "|", "^", "<"].map(|op| format!("a {op} b"));
    let of_numbers = of_numbers.iter().map(String::as_str).chain([
        "gcd(a, b)",
        "abs(a)",
        "isqrt(a)",
        "popcount(a)",
        "is_prime(a)",
        "chr(a)",
        "divisors(a % 5000)",
        "[i for i in a..a + b % 3]",
        "[1, 2, 3][a..<b]",
        "text([[a, b], [b]])",
    ]);
    let patterns = [
        r"a*",
        r"(?i)STRA\w+",
        r"\b\w",
        r"(?m)^a|b$",
        r"\d|\pL{2,3}?",
        r"(?x) [^a\s] .",
        r"(?-u:\B)",
        "[[:alpha:]&&[^a]]+",
    ];
    let patterns = patterns.map(|pattern| format!("matches(a, {pattern:?})"));
    let of_texts = patterns.iter().map(String::as_str).chain([
        "ints(a)",
        "number(a)",
        "words(a)",
        "split(a, b)",
        "replace(a, b, '$&')",
        "upper(a)",
        "lower(a)",
        "[upper(c) for c in a]",
        "find(a, b)",
        "find(a, 'b😀')",
        "b in a",
        "a < b",
        "join([a, b], a)",
    ]);
    let node = Node::start();
    for (values, expression) in of_numbers.map(|it| (NUMBERS, it)).chain(of_texts.map(|it| (TEXTS, it))) {
        for first in 0..if values == NUMBERS { 20 } else { 10 } {
            let text = format!(
                "define.values = '''{values} '''\n\
                 state.i = {{ type = '0..<len(values)', start = 0 }}\n\
                 move = [{{ name = 'on', do = 'i += 1' }}]\n\
                 output.draw = '''let [a, b] = [values[({first} + i) % len(values)], values[i]]; text({expression})'''"
            );
            node.agrees_on(&text.as_str().load().unwrap())
                .unwrap_or_else(|failure| panic!("{text}\n{failure}"));
        }
    }
}

/// A random regular expression, at most so deep. Empty branches and lazy or nested repetitions are common in it, since
/// that is where engines differ.
fn random_pattern(rng: &mut Rng, depth: u32) -> String {
    const ATOMS: &str =
        r"a a a b b ab . (?s:.) [ab] [^a] \w \W \d \s \n \r é ☃ 😀 (?i:É) (?i:k) \pL (?-u:\w) [a&&b]";
    const ASSERTIONS: &str = r"^ $ (?m:^) (?m:$) (?mR:^) (?mR:$) \b \B \< \> \b{start-half} \b{end-half}";
    let one_of = |rng: &mut Rng, words: &'static str| rng.choice(words.split(' ').collect_vec()).unwrap();
    let inner = |rng: &mut Rng| random_pattern(rng, depth - 1);
    match rng.u32(..if depth == 0 { 8 } else { 32 }) {
        0 => String::new(),
        1 => format!("(?{}u:{})", pick(rng, ["", "-"]), one_of(rng, ASSERTIONS)),
        2..8 => one_of(rng, ATOMS).into(),
        8..16 => inner(rng) + &inner(rng),
        16..23 => format!("({}{}|{})", pick(rng, ["", "?:"]), inner(rng), inner(rng)),
        _ => format!("({}){}{}", inner(rng), one_of(rng, "* * + ? {2} {0,2} {2,}"), pick(rng, ["", "", "?"])),
    }
}

/// A puzzle whose states are some texts, each drawn as the matches of a pattern with a mark after each.
fn matching(pattern: &str, texts: &[String]) -> String {
    format!(
        "define.texts = '''{}'''\n\
         define.pattern = '''{}'''\n\
         state.i = {{ type = '0..<len(texts)', start = 0 }}\n\
         move = [{{ name = 'on', do = 'i += 1' }}]\n\
         output.draw = \"flat([found ++ '/' for found in matches(texts[i], pattern)])\"",
        format!("{texts:?}").replace(r"\r", r#"" ++ [chr(13)] ++ ""#),
        json!(pattern)
    )
}

#[test]
#[ignore = "needs Node"]
fn a_page_agrees_with_the_evaluator_on_random_patterns() {
    fn puzzle(rng: &mut Rng) -> String {
        let letters = pick(rng, ["a", "ab", "aab ", "ab\r\n", "ab1_ \néÉ☃😀\u{212a}"]).chars().collect_vec();
        let mut text = |length| (0..length).map(|_| *rng.choice(&letters).unwrap()).collect();
        let texts = [0, 1, 2, 3, 5, 8, 13, 21].map(&mut text);
        matching(&random_pattern(rng, 4), &texts)
    }
    let (node, compared, with_several_matches) = (Node::start(), Cell::new(0), Cell::new(0));
    for_all(2000, puzzle, |_, case, _| {
        let settings = on_eval();
        let space = told(case, Space::new(case, &settings))?;
        let states = Plain::search(&space, STATES).states();
        let last = Picture::of(&space, &states[states.len() - space.width()..]);
        let drawn = told(case, last)?.lines(None).concat();
        compared.update(|count| count + 1);
        with_several_matches
            .update(|count| count + usize::from(drawn.matches('/').count() > 1 && drawn.contains('a')));
        node.agrees_on(case)
    });
    if std::env::var_os("PUZZLERUN_SEED").is_none() {
        assert!(
            compared.get() >= 2000 && with_several_matches.get() > 400,
            "{compared:?} {with_several_matches:?}"
        );
    }
}

#[test]
#[ignore = "needs Node"]
fn a_page_agrees_with_the_evaluator_where_a_backtracking_engine_would_not() {
    let (node, texts) =
        (Node::start(), ["".into(), "aab".into(), "a☃a".into(), "a".repeat(60), "A".repeat(500)]);
    for pattern in ["(|a)*", "(|a)+", "(a*)*b", "(a|aa)+$b", "(a??)*", r"(?-u:\B)", ".*[^A-Z]|[A-Z]", "("] {
        let case = matching(pattern, &texts).load().unwrap();
        node.agrees_on(&case).unwrap_or_else(|failure| panic!("{pattern}: {failure}"));
    }
}
