//! The shipped puzzles' own examples.

use std::path::{Path, PathBuf};

use crate::support::{ENGINES, assert_ran_on, run};

/// Every file under `folder`, which is relative to the top of the repository, in order.
pub fn files(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).read_dir().unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    let mut found: Vec<_> =
        paths.flat_map(|path| if path.is_dir() { files(path) } else { vec![path] }).collect();
    found.sort();
    found
}

/// A puzzle file, as its text and as TOML. The TOML also has the inputs of any file that it includes.
pub struct PuzzleFile {
    pub path: PathBuf,
    pub text: String,
    pub table: toml::Table,
}

impl PuzzleFile {
    pub fn read(path: PathBuf) -> Self {
        // A checkout may have changed the line endings.
        let text = std::fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
        let mut table: toml::Table = text.parse().unwrap();
        if let Some(name) = table.get("include").and_then(toml::Value::as_str) {
            let included = files("puzzles")
                .into_iter()
                .find(|path| path.file_stem().unwrap() == name)
                .map(Self::read)
                .unwrap();
            let own = table.get("input").and_then(toml::Value::as_table).into_iter().flatten();
            let inputs = included
                .section("input")
                .chain(own)
                .map(|(name, input)| (name.clone(), input.clone()))
                .collect();
            table.insert("input".into(), toml::Value::Table(inputs));
        }
        Self { table, path, text }
    }

    pub fn name(&self) -> &str {
        self.path.file_stem().unwrap().to_str().unwrap()
    }

    /// The entries of `[input]` or `[state]`, in order.
    pub fn section(&self, key: &str) -> impl Iterator<Item = (&String, &toml::Value)> {
        self.table.get(key).and_then(toml::Value::as_table).into_iter().flatten()
    }

    /// For each example, the options that give its input.
    pub fn example_inputs(&self) -> Vec<Vec<String>> {
        let options = |example: &toml::Value| match example.get("input") {
            Some(toml::Value::String(text)) => vec!["--input".into(), text.clone()],
            Some(number) => vec!["--input".into(), number.to_string()],
            None => Vec::new(),
        };
        self.table["example"].as_array().unwrap().iter().map(options).collect()
    }
}

/// The shipped files, but for the formats that only read input.
pub fn puzzles() -> Vec<PuzzleFile> {
    files("puzzles")
        .into_iter()
        .filter(|path| !path.parent().unwrap().ends_with("formats"))
        .map(PuzzleFile::read)
        .collect()
}

fn examples_hold(threads: &str) {
    let files = files("puzzles");
    let files: Vec<_> = files.iter().map(|path| path.to_str().unwrap()).collect();
    for engine in ENGINES {
        let options = ["check", "--verbose", "--engine", engine, "--threads", threads];
        let run = run(&[&options, &files[..]].concat());
        let has_only_notes = run.stderr.lines().all(|line| line.starts_with("note: "));
        assert!(run.status == 0 && has_only_notes, "on {engine}: {run}");
        assert_ran_on(engine, &run);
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
