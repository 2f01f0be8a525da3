//! Signals that must not end the program: SIGXFSZ at a limit on the size of files, and a SIGINT that is ignored.
#![cfg(unix)]

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;

use crate::disk::contents;
use crate::support::{command, finish, run};

/// Starts the program in place of a shell that has first run `setting`.
fn start_after(setting: &str, arguments: &str, place: &TempDir) -> Child {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{setting}; exec \"$0\" {arguments}")]).arg(command(&[]).get_program());
    shell
        .current_dir(place)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

#[test]
fn a_limit_on_file_size_is_an_error_that_leaves_no_file() {
    for arguments in ["report river -o page.html", "graph river -o graph.dot", "new mine.toml"] {
        let place = TempDir::new().unwrap();
        let run = finish(start_after("ulimit -f 0", arguments, &place));
        assert!(run.status == 2 && run.stderr.starts_with("error: cannot write "), "{arguments}: {run}");
        assert!(contents(place.path()).is_empty(), "{arguments}");
    }
    let run = finish(start_after("ulimit -f 0", "river > answer", &TempDir::new().unwrap()));
    assert!(run.status == 2 && run.stderr.starts_with("error: cannot write the output"), "{run}");
}

#[test]
fn a_limit_on_file_size_costs_a_cache_one_note() {
    let (place, scramble) = (TempDir::new().unwrap(), "R U F D L B R2 U' F");
    let cramped =
        finish(start_after("ulimit -f 0", &format!("rubik -i \"{scramble}\" --cache kept"), &place));
    assert_eq!((cramped.status, &cramped.stdout), (0, &run(&["rubik", "-i", scramble]).stdout));
    assert_eq!(cramped.notes("cannot keep tables in kept").len(), 1, "{cramped}");
    assert!(contents(&place.path().join("kept")).is_empty());
}

#[test]
fn an_ignored_interrupt_stays_ignored() {
    let place = TempDir::new().unwrap();
    let mut child = start_after("trap '' INT", "stats tiles --work-dir work --verbose", &place);
    let pid = Pid::from_raw(child.id() as i32);
    let notes = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    let layers = notes.filter(|note| note.starts_with("note: layer "));
    let interrupts = layers.filter(|_| kill(pid, Signal::SIGINT).is_ok()).count();
    let run = finish(child);
    assert!(interrupts > 0 && run.status == 0 && run.stdout.contains("181,440"), "{run}");
}
