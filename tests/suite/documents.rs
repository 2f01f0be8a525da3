//! The files that `-o` writes: what they may replace, what they give away, and what they share with earlier releases.
//!
//! `tests/released/documents/` has a puzzle, and each kind of document as release 0.2 wrote it for that puzzle.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use crate::drawn::data;
use crate::support::{Run, run, run_in};

/// Each kind of document: the command that writes it, and the name of a file of that kind.
const KINDS: [(&str, &str); 4] =
    [("report", "report.html"), ("play", "game.html"), ("graph", "graph.svg"), ("graph", "graph.dot")];

fn released(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/documents").join(name)
}

/// Writes a document of `river` over a file that holds `earlier`, and gives what the file holds afterwards.
fn write_over(earlier: &[u8], (command, name): (&str, &str)) -> (Run, Vec<u8>) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), earlier).unwrap();
    let run = run_in(folder.path(), &[command, "river", "-o", name]);
    (run, fs::read(folder.path().join(name)).unwrap())
}

#[track_caller]
fn assert_kept(earlier: &[u8], kind: (&str, &str), cause: &str) {
    let (run, after) = write_over(earlier, kind);
    let message = format!("error: the output would replace {}, which {cause}", kind.1);
    assert!(run.status == 2 && run.stderr.starts_with(&message), "{run}");
    assert!(after == earlier, "{kind:?} has replaced the file");
}

#[test]
fn a_document_replaces_an_empty_file_or_one_of_its_kind() {
    for kind in KINDS {
        let (run, fresh) = write_over(b"", kind);
        assert!(run.status == 0 && !fresh.is_empty(), "{run}");
        let old = fs::read_to_string(released(kind.1)).unwrap();
        for earlier in [&fresh, old.as_bytes(), old.replace('\n', "\r\n").as_bytes()] {
            let (run, after) = write_over(earlier, kind);
            assert!(run.status == 0 && after == fresh, "{kind:?}: {run}");
        }
    }
}

#[test]
fn a_document_replaces_no_work_of_a_user() {
    let works: [&[u8]; 6] = [
        b"#####\n#@$.#\n#####\n",
        b"title = 'Mine'\ngoal.when = true\n",
        b"<!doctype html>\n<html lang=\"en\">\n<body>\nMy puzzlerun notes\n</body>\n</html>\n",
        b"<svg xmlns=\"http://www.w3.org/2000/svg\">\n<g></g>\n</svg>\n",
        b"digraph {\n  rankdir=LR\n  a -> b\n}\n",
        b"\x89PNG\r\n\x1a\n\0\xff",
    ];
    for kind in KINDS {
        let with_notes = [fs::read(released(kind.1)).unwrap(), b"My notes\n".into()].concat();
        for work in works.into_iter().chain([&with_notes[..]]) {
            assert_kept(work, kind, "is not a");
        }
        for other in KINDS.into_iter().filter(|other| *other != kind) {
            assert_kept(&fs::read(released(other.1)).unwrap(), kind, "is a");
        }
    }
}

#[cfg(unix)]
#[test]
fn a_file_that_is_saved_during_the_run_is_kept() {
    use std::io::Write;

    use crate::support::{command, finish};

    let folder = tempfile::tempdir().unwrap();
    let mut report = command(&["report", "pots", "--input-file", "-", "-o", "page.html"]);
    let mut child = report.current_dir(&folder).stdin(std::process::Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    // This is more than a pipe holds, so once it is written the program has passed its first look at the file.
    input.write_all(format!("3 5 4{}", " ".repeat(1 << 21)).as_bytes()).unwrap();
    fs::write(folder.path().join("page.html"), "mine").unwrap();
    drop(input);
    assert_eq!(finish(child).status, 2);
    assert_eq!(fs::read_to_string(folder.path().join("page.html")).unwrap(), "mine");
}

#[test]
fn a_document_has_no_path_of_its_author() {
    let top = tempfile::tempdir().unwrap();
    let folder = top.path().join("private-folder");
    let path = |name: &str| folder.join(name).to_str().unwrap().to_owned();
    fs::create_dir(&folder).unwrap();
    let puzzle = "input.top = '1..'\nstate.n = { type = '0..top', start = 0 }\n\
                  move = [{ name = 'up', when = 'n < 50', do = 'n += 1' }]\ngoal.when = 'n == 3'";
    fs::write(path("steps.toml"), puzzle).unwrap();
    fs::write(path("private-input.txt"), "9").unwrap();
    // The goal is reached, is impossible, and is not found within the limits.
    for options in [&["--after", "up"][..], &["--goal", "n == 10"], &["--max-states", "2"]] {
        for (command, name) in KINDS {
            let (file, input, cache) = (path("steps.toml"), path("private-input.txt"), path("private-cache"));
            let args = [command, &file, "--input-file", &input, "--cache", &cache, "-o", &path(name)];
            let run = run_in(&folder, &[&args, options].concat());
            assert!(matches!(run.status, 0 | 3), "{run}");
            let document = fs::read_to_string(path(name)).unwrap();
            assert!(document.contains("steps"), "{name} is not called after the puzzle");
            assert!(
                !document.contains("private-") && !document.contains(top.path().to_str().unwrap()),
                "{name}"
            );
        }
    }
}

/// The key under which a browser keeps the record of each level of a game page.
fn storage_keys(page: &str) -> Vec<Json> {
    data(page)["levels"].as_array().unwrap().iter().map(|level| level["identity"].clone()).collect()
}

#[test]
fn a_level_keeps_the_storage_key_that_it_was_released_with() {
    let keys = |file: PathBuf, options: &[&str]| {
        storage_keys(&run(&[&["play", file.to_str().unwrap(), "-o", "-"], options].concat()).stdout)
    };
    let old = storage_keys(&fs::read_to_string(released("game.html")).unwrap());
    assert_eq!((old.len(), &old), (2, &keys(released("words.toml"), &["--input", "2\n3"])));

    for (puzzle, key) in [
        ("sokoban", "c24f11cecd3279aa"),
        ("river", "eaf5573253557211"),
        ("rush-hour", "028566cf1b1e7538"),
        ("ball-sort", "5c5ed95f8a224f71"),
    ] {
        assert_eq!(
            keys(released(&format!("../puzzles/classic/{puzzle}.toml")), &["--max-states", "50"]),
            [key]
        );
    }
}
