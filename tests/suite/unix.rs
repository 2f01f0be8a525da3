//! The program among other programs: pipes, signals, terminals, and the files that it writes.
#![cfg(target_os = "linux")]

use std::fs::{self, File, Permissions};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;

use crate::support::{Run, command, finish, run, run_in};

/// It prints its input, which has a default.
const ECHO: &str = "input.n = { type = 'int', default = 7 }\ngoal.when = true\noutput.solved = '{n}'";
const GRAPH: [&str; 4] = ["graph", "pots", "-i", "3 5 4"];

pub fn folder_with(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

/// Runs a line of Bash, in which `puzzlerun` is the program.
pub fn shell(folder: &Path, line: &str) -> Run {
    let script = format!("puzzlerun() {{ \"$0\" \"$@\"; }}\n{line}");
    let mut shell = Command::new("bash");
    shell.args(["-c", &script]).arg(command(&[]).get_program()).current_dir(folder);
    finish(shell.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap())
}

/// Starts the program on a pipe that stays open and silent until the writer is used or dropped.
pub fn on_open_pipe(command: &mut Command) -> (Child, impl Write + use<>) {
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    let writer = child.stdin.take().unwrap();
    (child, writer)
}

/// Sends Ctrl-C, once the program has a handler for it.
fn interrupt(child: &Child) {
    let is_caught = || {
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        let mask = status.lines().find_map(|line| line.strip_prefix("SigCgt:\t")).unwrap();
        u64::from_str_radix(mask, 16).unwrap() & 1 << (Signal::SIGINT as u32 - 1) != 0
    };
    while !is_caught() {
        std::thread::sleep(Duration::from_millis(2));
    }
    kill(Pid::from_raw(child.id() as i32), Signal::SIGINT).unwrap();
}

#[test]
fn a_closed_pipe_erases_no_failure() {
    let folder = folder_with(&[("bad.toml", "state = 3")]);
    let status = |line: &str| {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let args: Vec<_> = line.split(' ').collect();
        finish(command(&args).current_dir(&folder).stdout(writer).spawn().unwrap()).status
    };
    assert_eq!(status("check bad.toml pots"), 2);
    assert_eq!(status("check pots bad.toml"), 2);
    assert_eq!(status("verify river --moves swim"), 1);
    assert_eq!(status("stats pancake --max-states 5 --json"), 3);
    assert_eq!(status("stats pancake --max-states 5 --sweep n=4..5"), 3);
    assert_eq!(status("graph river --max-states 2"), 3);
    assert_eq!([status("check pots river"), status("river")], [0, 0]);
}

#[test]
fn ctrl_c_ends_a_wait_for_input() {
    for args in [&["pots"][..], &["verify", "river", "--moves-file", "-"], &["check", "-"]] {
        let (child, _writer) = on_open_pipe(&mut command(args));
        interrupt(&child);
        let expected = "--- standard error\nerror: interrupted, while waiting for input\n--- status 130\n";
        assert_eq!(finish(child).to_string(), expected);
    }
    let (mut child, _writer) = on_open_pipe(&mut command(&["play", "river"]));
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().starts_with("#1")));
    interrupt(&child);
    assert_eq!(finish(child).status, 130);
}

#[test]
fn ctrl_c_at_a_terminal_kills_by_the_signal() {
    let terminal = nix::pty::openpty(None, None).unwrap();
    let (mut child, _writer) = on_open_pipe(command(&["pots"]).stderr(terminal.slave));
    interrupt(&child);
    assert_eq!(child.wait().unwrap().signal(), Some(Signal::SIGINT as i32));
}

#[test]
fn a_timeout_ends_a_wait_for_input() {
    let (child, _writer) = on_open_pipe(&mut command(&["pots", "--timeout", "0.1", "--json"]));
    let run = finish(child);
    assert_eq!(run.stderr, "error: stopped at the limit on time, while waiting for input\n");
    assert!(run.status == 3 && run.stdout.contains(r#""status":"stopped","limit":"time""#), "{run}");
}

#[test]
fn play_keeps_lines_that_are_typed_ahead() {
    let terminal = nix::pty::openpty(None, None).unwrap();
    let mut child = command(&["play", "river"])
        .env("TERM", "xterm")
        .stdin(terminal.slave.try_clone().unwrap())
        .stdout(terminal.slave)
        .spawn()
        .unwrap();
    let mut screen = File::from(terminal.master);
    screen.write_all(b"undo\nhint\n").unwrap();
    let (mut shown, mut has_quit, mut buffer) = (String::new(), false, [0; 4096]);
    while let Ok(count @ 1..) = screen.read(&mut buffer) {
        shown += &String::from_utf8_lossy(&buffer[..count]);
        if !has_quit && shown.contains("There is no move to undo.") {
            screen.write_all(b"quit\n").unwrap();
            has_quit = true;
        }
    }
    assert!(child.wait().unwrap().success() && shown.contains("Try take the goat"), "{shown}");
}

#[test]
fn arrow_keys_make_moves_at_once_and_go_on_to_the_next_level() {
    let terminal = nix::pty::openpty(None, None).unwrap();
    let mut game = command(&["play", "sokoban", "--input", "6#|#@ $.#|6#\n\n5#|#.$@#|5#"]);
    game.env("TERM", "xterm").stdin(terminal.slave.try_clone().unwrap()).stdout(terminal.slave);
    let mut child = game.spawn().unwrap();
    drop(game);
    let (mut screen, mut shown) = (File::from(terminal.master), Vec::new());
    let turns = [
        ("Level 1", "\x1b[A"),
        ("in the way", "\x1b[C\x1b[C"),
        ("Level 2", "\x1b[D"),
        ("in 1 move", "quit\r"),
    ];
    for (awaited, keys) in turns {
        while !String::from_utf8_lossy(&shown)
            .split_once(awaited)
            .is_some_and(|(_, rest)| rest.contains("> "))
        {
            let mut byte = [0];
            screen.read_exact(&mut byte).unwrap();
            shown.extend(byte);
        }
        screen.write_all(keys.as_bytes()).unwrap();
    }
    assert_eq!(child.wait().unwrap().code(), Some(0));
}

#[test]
fn output_to_an_open_file_adds_to_it() {
    let (folder, graph) = (folder_with(&[]), run(&GRAPH).stdout);
    for target in ["- >>", "/dev/stdout >>", "/dev/stderr 2>>", "/dev/fd/3 3>>"] {
        let line = format!("echo earlier > log; puzzlerun graph pots -i '3 5 4' -o {target} log; cat log");
        assert_eq!(shell(folder.path(), &line).to_string(), format!("earlier\n{graph}"), "{target}");
    }
    let line = "{ echo a; puzzlerun graph pots -i '3 5 4' -o /dev/stdout; echo z; } > log; cat log; ls";
    assert_eq!(shell(folder.path(), line).to_string(), format!("a\n{graph}z\nlog\n"));
}

#[test]
fn output_keeps_a_mode_and_a_link_and_spares_a_read_only_file() {
    let folder = folder_with(&[("old.dot", "")]);
    let path = folder.path().join("old.dot");
    std::os::unix::fs::symlink("old.dot", folder.path().join("link.dot")).unwrap();
    let write = |mode| {
        fs::set_permissions(&path, Permissions::from_mode(mode)).unwrap();
        let run = run_in(folder.path(), &[&GRAPH[..], &["-o", "link.dot"]].concat());
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, mode);
        (run.status, fs::read_to_string(&path).unwrap())
    };
    assert_eq!(write(0o444), (2, String::new()));
    assert_eq!(write(0o600), (0, run(&GRAPH).stdout));
}

#[test]
fn output_replaces_nothing_that_was_read() {
    let folder = folder_with(&[("echo.toml", ECHO), ("level", "3 5 4")]);
    for (line, role) in [
        ("puzzlerun report pots --input-file level -o ./level", "the input"),
        ("puzzlerun report pots -o level < level", "the input"),
        ("ln -s echo.toml link; puzzlerun report echo.toml -o link", "the puzzle file"),
    ] {
        let run = shell(folder.path(), line);
        assert!(run.status == 2 && run.stderr.contains(&format!("would replace {role}\n")), "{run}");
    }
    assert_eq!(shell(folder.path(), "cat echo.toml level").stdout, format!("{ECHO}3 5 4"));
}

#[test]
fn bash_completes_options_where_the_command_is_left_out() {
    let offered = |before: &str, word: &str| {
        let line = format!(
            "source <(puzzlerun completions bash)
             COMP_WORDS=(puzzlerun {before} {word}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _puzzlerun puzzlerun {word} \"${{COMP_WORDS[-2]}}\"; echo \"${{COMPREPLY[@]}}\""
        );
        shell(Path::new("."), &line).to_string()
    };
    assert_eq!(offered("pots", "--tra"), "--trace\n");
    assert_eq!(offered("balls", "--pa"), "--paths\n");
    assert_eq!(offered("pots --engine", "n"), "native\n");
    assert_eq!(offered("stats pots", "--tra"), "\n");
    assert_eq!(offered("", "ver"), "verify\n");
}

#[test]
fn a_checkout_keeps_its_line_ends() {
    let attributes = Path::new(env!("CARGO_MANIFEST_DIR")).join(".gitattributes");
    let folder = folder_with(&[(".gitattributes", &fs::read_to_string(attributes).unwrap()), ("a", "a\n")]);
    let line = "unset ${!GIT_@}; git init -q && git add . && rm a && git -c core.autocrlf=true checkout -q a && cat a";
    assert_eq!(shell(folder.path(), line).stdout, "a\n");
}

/// `cargo install --git` looks at every manifest in a repository, and wants only one to have a binary.
#[test]
fn the_yardstick_has_no_binary() {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--no-deps", "--offline", "--format-version=1"]);
    let output =
        cargo.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/yardstick")).output().unwrap();
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let targets = metadata["packages"][0]["targets"].as_array().unwrap();
    assert_eq!(targets.iter().map(|target| &target["kind"][0]).collect::<Vec<_>>(), ["example"; 3]);
}
