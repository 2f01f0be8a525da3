//! Runs the examples in the README and in `docs/`, each page in a scratch folder that has a copy of `puzzles/`.
//!
//! A block fenced as `toml file=NAME` is written to that file, and one fenced as `toml append=NAME` is added
//! to it. A `console` block holds lines `$ puzzlerun ...`, each followed by its standard output and then its
//! standard error, where a line `...` stands for any lines.

use std::fs;
use std::path::Path;

use itertools::Itertools;

use crate::shipped::files;
use crate::support::run_in;

const TOP: &str = env!("CARGO_MANIFEST_DIR");

/// The info string and the lines of each fenced block.
fn blocks(page: &str) -> Vec<(&str, Vec<&str>)> {
    let (mut lines, mut blocks) = (page.lines(), Vec::new());
    while let Some(info) = lines.find_map(|line| line.strip_prefix("```")) {
        blocks.push((info.trim(), lines.by_ref().take_while(|line| *line != "```").collect()));
    }
    blocks
}

fn matches(expected: &[&str], actual: &[&str]) -> bool {
    match (expected, actual) {
        (["...", rest @ ..], _) => (0..=actual.len()).any(|skipped| matches(rest, &actual[skipped..])),
        ([wanted, rest @ ..], [line, later @ ..]) => {
            wanted.trim_end() == line.trim_end() && matches(rest, later)
        }
        _ => expected.iter().chain(actual).all(|line| line.is_empty()),
    }
}

/// What is wrong with a command and its output, if anything.
fn fault(folder: &Path, session: &[&str]) -> Option<String> {
    let words = session[0].strip_prefix("$ puzzlerun").and_then(shlex::split);
    let Some(words) = words else { return Some(format!("`{}` is no puzzlerun command", session[0])) };
    let run = run_in(folder, &words.iter().map(String::as_str).collect_vec());
    let actual = run.stdout + &run.stderr;
    let is_right = matches(&session[1..], &actual.lines().collect_vec());
    (!is_right).then(|| format!("{}\n--- but it prints\n{actual}", session.join("\n")))
}

fn faults(page: &Path) -> Vec<String> {
    let scratch = tempfile::tempdir().unwrap();
    let (folder, mut faults) = (scratch.path(), Vec::new());
    for puzzle in files("puzzles") {
        let copy = folder.join(puzzle.strip_prefix(TOP).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::copy(puzzle, copy).unwrap();
    }
    for (info, lines) in blocks(&fs::read_to_string(page).unwrap()) {
        let text = lines.join("\n") + "\n";
        if let Some(name) = info.strip_prefix("toml file=") {
            fs::write(folder.join(name), text).unwrap();
        } else if let Some(name) = info.strip_prefix("toml append=") {
            fs::write(folder.join(name), fs::read_to_string(folder.join(name)).unwrap() + &text).unwrap();
        } else if info == "console" {
            let sessions = lines.chunk_by(|_, next| !next.starts_with("$ "));
            faults.extend(sessions.filter_map(|session| fault(folder, session)));
        }
    }
    faults.into_iter().map(|fault| format!("=== {}\n{fault}", page.display())).collect()
}

#[test]
fn the_examples_print_what_the_pages_say() {
    let pages = files("docs").into_iter().chain([Path::new(TOP).join("README.md")]);
    let pages =
        pages.filter(|page| page.extension().is_some_and(|extension| extension == "md") && page.exists());
    let faults = pages.flat_map(|page| faults(&page)).join("\n");
    assert!(faults.is_empty(), "{faults}");
}
