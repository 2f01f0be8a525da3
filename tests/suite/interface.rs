//! What a release offered is still offered: commands, flags, JSON keys, exit statuses and shipped puzzles.
//!
//! The interface is listed as facts, one a line, and `tests/released/interface.txt` is that list for the released
//! build. Facts may be added, but none may go. Each run leaves its own list in `target/tmp/interface.txt`.

use std::collections::BTreeSet;
use std::path::Path;

use itertools::Itertools;
use serde_json::Value as Json;

use crate::shipped::puzzles;
use crate::support::{run, run_in};

const RELEASED: &str = include_str!("../released/interface.txt");

/// Between them, these reach every status of every command that prints JSON.
const QUESTIONS: &[&str] = &[
    "pots -i '3 5 4'",
    "solve pots -i '3 5 4' --trace --all",
    "solve pots -i '2 4 3'",
    "solve pots -i '3 5 4' --max-states 2",
    "solve pots -i '3 5 4' --timeout 0",
    "solve cube --max-memory 1K",
    "solve pots -i '2 4' --sweep C=2..2",
    "solve pots -i '2 4' --sweep C=3..3",
    "solve pots -i '3 5' --sweep C=4..4 --max-states 2",
    "solve pots -i '0 0 0'",
    "solve pots --no-such-flag",
    "states pots -i '3 5 4' --paths",
    "states pots -i '3 5 4' --max-states 2",
    "stats pots -i '3 5 4'",
    "stats pots -i '3 5' --sweep C=4..4",
    "stats pots -i '3 5 4' --max-states 2",
    "analyze pots -i '3 5 4'",
    "analyze pots -i '2 4 3'",
    "analyze pots -i '3 5 4' --max-states 2",
    "verify pots -i '3 5 3' --moves 'FILL(1)'",
    "verify pots -i '3 5 3' --moves 'FILL(2) FILL(1)'",
    "verify pots -i '3 5 3' --moves 'FILL(2)'",
    "verify pots -i '3 5 3' --moves 'SPILL'",
    "verify pots -i '3 5 3' --moves impossible",
    "verify pots -i '2 4 3' --moves impossible",
    "verify pots -i '3 5 4' --moves 'FILL(2) FILL(1)' --goal 'a + b == 8' --max-states 1",
    "check pots",
    "check pots --max-states 2",
    "check refuted.toml",
    "check missing.toml",
];

const REFUTED: &str = r#"
state.n = { type = "0..1", start = 0 }
move = [{ name = "up", do = "n += 1" }]
goal.when = "n == 1"
example = [{ length = 2 }]
"#;

/// The flags in a command's help, and the values that each can take.
fn flags(command: &[&str]) -> Vec<String> {
    let help = run(&[command, &["-h"]].concat()).stdout;
    let prefix = [&["puzzlerun"], command].concat().join(" ");
    let mut facts = vec![prefix.clone()];
    for line in help.lines().map(str::trim).filter(|line| line.starts_with(['-', '<'])) {
        let usage = line.split("  ").next().unwrap();
        let names = usage.split([',', ' ']).filter(|word| word.starts_with('-')).collect_vec();
        facts.extend(names.iter().map(|name| format!("{prefix} {name}")));
        if let Some((_, values)) = line.split_once("[possible values: ") {
            let flag = names.last().map_or(prefix.clone(), |name| format!("{prefix} {name}"));
            facts.extend(values.trim_end_matches(']').split(", ").map(|value| format!("{flag} {value}")));
        }
    }
    facts
}

fn commands() -> Vec<String> {
    let help = run(&["-h"]).stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = listed.map_while(|line| line.split_whitespace().next());
    names.flat_map(|name| flags(&[name])).chain(flags(&[])).collect()
}

/// The path and the type of everything in a value, and the words that scripts test for.
fn keys(path: &str, value: &Json) -> Vec<String> {
    match value {
        Json::Object(object) => {
            object.iter().flat_map(|(key, item)| keys(&format!("{path}.{key}"), item)).collect()
        }
        Json::Array(items) if items.is_empty() => vec![format!("{path} is an array")],
        Json::Array(items) => {
            let inner = items.iter().flat_map(|item| keys(&format!("{path}[]"), item));
            inner.chain([format!("{path} is an array")]).collect()
        }
        Json::String(_) if [".status", ".limit"].contains(&path) => vec![format!("{path} is {value}")],
        Json::String(_) => vec![format!("{path} is a string")],
        Json::Number(_) => vec![format!("{path} is a number")],
        Json::Bool(_) => vec![format!("{path} is a bool")],
        Json::Null => vec![format!("{path} is null")],
    }
}

fn answers() -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("refuted.toml"), REFUTED).unwrap();
    let mut facts = Vec::new();
    for question in QUESTIONS {
        let words = shlex::split(question).unwrap();
        let run = run_in(folder.path(), &words.iter().map(String::as_str).chain(["--json"]).collect_vec());
        facts.push(format!("{question}: exits with {}", run.status));
        for line in run.stdout.lines() {
            let keys = keys("", &serde_json::from_str(line).unwrap());
            facts.extend(keys.iter().map(|key| format!("{question}: {key}")));
        }
    }
    facts
}

fn shipped() -> Vec<String> {
    let (list, mut facts) = (run(&["list"]).stdout, Vec::new());
    for puzzle in puzzles() {
        let name = puzzle.name();
        if list.lines().any(|line| line.starts_with(&format!("{name} "))) {
            facts.push(format!("puzzle {name}"));
        }
        // Inputs are read in order, so their places are promised too.
        for ((input, declaration), place) in puzzle.section("input").zip(1..) {
            facts.push(format!("puzzle {name}: input {place} is {input}"));
            // A sample stands in for a default when the puzzle is run with no input.
            if declaration.get("default").or(declaration.get("sample")).is_some() {
                facts.push(format!("puzzle {name}: input {place} has a default"));
            }
        }
        facts.extend(
            puzzle.section("state").map(|(variable, _)| format!("puzzle {name}: state has {variable}")),
        );
    }
    facts
}

#[test]
fn nothing_that_was_released_is_gone() {
    let offered: BTreeSet<_> = [commands(), answers(), shipped()].into_iter().flatten().collect();
    let list = Path::new(env!("CARGO_TARGET_TMPDIR")).join("interface.txt");
    std::fs::write(list, offered.iter().join("\n") + "\n").unwrap();

    let gone = RELEASED.lines().filter(|fact| !offered.contains(*fact)).join("\n");
    assert!(gone.is_empty(), "these were released, and are no longer so:\n{gone}");
}
