//! The shipped puzzles' own examples.

use std::path::{Path, PathBuf};

use crate::support::{ENGINES, run};

/// Every file under `folder`, which is relative to the top of the repository, in order.
pub fn files(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).read_dir().unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    let mut found: Vec<_> =
        paths.flat_map(|path| if path.is_dir() { files(path) } else { vec![path] }).collect();
    found.sort();
    found
}

fn examples_hold(threads: &str) {
    let files = files("puzzles");
    let files: Vec<_> = files.iter().map(|path| path.to_str().unwrap()).collect();
    for engine in ENGINES {
        let run = run(&[&["check", "--engine", engine, "--threads", threads], &files[..]].concat());
        assert!(run.status == 0 && run.stderr.is_empty(), "on {engine}: {run}");
        assert_eq!(run.stdout.lines().filter(|line| !line.ends_with(" 0 examples")).count(), files.len());
    }
}

#[test]
fn on_one_thread() {
    examples_hold("1");
}

#[test]
fn on_two_threads() {
    examples_hold("2");
}

#[test]
fn on_five_threads() {
    examples_hold("5");
}
