//! Runs the scripts in `scripts/` on both engines, and snapshots each beside what it prints.
//!
//! A script is a series of paragraphs, whose lines are told apart by how they begin:
//!
//! - `$ puzzlerun ...` is a command;
//! - `<` is a line of standard input;
//! - `>` is a line that every `puzzle.toml` begins with, until a later paragraph has such lines;
//! - `##` is a remark;
//! - any other is a line of `puzzle.toml`.
//!
//! A paragraph with no lines of `puzzle.toml` keeps those of the one before, and likewise for commands.

use std::fs::{self, File};
use std::path::Path;

use crate::support::{Run, command, finish, on_both_engines};

fn transcript(script: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let (mut head, mut body, mut commands, mut shown) = <(String, String, String, String)>::default();
    for paragraph in script.trim_end().split("\n\n") {
        let marked = |mark: char| -> String {
            let lines = paragraph.lines().filter_map(|line| line.strip_prefix(mark));
            lines.map(|line| format!("{}\n", line.strip_prefix(' ').unwrap_or(line))).collect()
        };
        let plain =
            paragraph.lines().filter(|line| !line.starts_with(['$', '<', '>']) && !line.starts_with("##"));
        let plain = plain.map(|line| format!("{line}\n")).collect();
        for (kept, new) in [(&mut head, marked('>')), (&mut body, plain), (&mut commands, marked('$'))] {
            if !new.is_empty() {
                *kept = new;
            }
        }
        fs::write(folder.path().join("puzzle.toml"), format!("{head}{body}")).unwrap();
        shown.extend(paragraph.lines().filter(|line| !line.starts_with('$')).map(|line| format!("{line}\n")));
        for line in commands.lines() {
            shown += &format!("$ {line}\n{}", execute(folder.path(), line, &marked('<')));
        }
        shown.push('\n');
    }
    shown
}

fn execute(folder: &Path, line: &str, stdin: &str) -> Run {
    let words = shlex::split(line).unwrap();
    let args: Vec<_> = words[1..].iter().map(String::as_str).collect();
    let run = |args: &[&str]| {
        let mut command = command(args);
        if !stdin.is_empty() {
            fs::write(folder.join("stdin"), stdin).unwrap();
            command.stdin(File::open(folder.join("stdin")).unwrap());
        }
        finish(command.current_dir(folder).spawn().unwrap())
    };
    if args.contains(&"--engine") { run(&args) } else { on_both_engines(&args, run) }
}

macro_rules! scripts {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            insta::assert_snapshot!(transcript(include_str!(concat!("scripts/", stringify!($name), ".txt"))));
        }
    )*};
}

scripts!(
    toml_errors,
    growing,
    counting,
    syntax_errors,
    type_errors,
    evaluation_errors,
    inputs,
    reading,
    rules,
    options,
    reasons,
    questions,
    after,
    lists,
    any,
    hints,
    ties,
    totals,
    check,
    warnings,
    pictures,
    play,
    proving,
    games,
    designing,
    chance
);
