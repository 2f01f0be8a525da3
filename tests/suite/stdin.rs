//! Standard input is used or refused, and never replaced by a sample. A command that needs none leaves it alone.
#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Stdio;

use crate::shipped::puzzles;
use crate::support::{Run, command, finish, run, run_with_stdin};
use crate::unix::{folder_with, on_open_pipe, shell};

const LEVEL: &str = "#####\n#@$.#\n#####\n";
const WORDS: &str = "cot cog dog";

/// A puzzle that prints its two inputs, which have defaults.
fn echo(stdin_key: &str) -> String {
    let inputs = "input.a = { type = 'int', default = 7 }\ninput.b = { type = 'int', default = 8 }";
    format!("{stdin_key}\n{inputs}\ngoal.when = true\noutput.solved = '{{a}} {{b}}'")
}

/// Runs a line of Bash in a folder that holds a puzzle for each value of `stdin`, and some inputs.
fn bash(line: &str) -> Run {
    let folder = folder_with(&[
        ("always.toml", &echo("stdin = true")),
        ("unless.toml", &echo("stdin = 'unless set'")),
        ("never.toml", &echo("stdin = false")),
        ("unsaid.toml", &echo("")),
        ("five", "5\n"),
        ("list", "1\n2\n"),
        ("words", WORDS),
        ("empty", ""),
    ]);
    shell(folder.path(), line)
}

/// Runs the program on a pipe that already holds `data` and stays open, and gives what is left in the pipe.
fn on_filled_pipe(args: &[&str], data: &str) -> (Run, String) {
    let (mut reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(data.as_bytes()).unwrap();
    let run = finish(command(args).stdin(reader.try_clone().unwrap()).spawn().unwrap());
    drop(writer);
    let mut left = String::new();
    reader.read_to_string(&mut left).unwrap();
    (run, left)
}

/// Starts the program on `stdin`, and sends `data` only after the note that says it is waiting.
fn with_slow_writer(args: &[&str], stdin: Stdio, mut writer: impl Write, data: &str) -> Run {
    let mut child = command(args).stdin(stdin).spawn().unwrap();
    let note = BufReader::new(child.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
    assert!(note.starts_with("note: waiting for `") && note.contains("`--sample`"), "{note}");
    writer.write_all(data.as_bytes()).unwrap();
    drop(writer);
    finish(child)
}

#[track_caller]
fn assert_refused(run: &Run, cause: &str) {
    let names_flag = run.stderr.contains("`--sample`");
    assert!(run.status == 2 && run.stdout.is_empty() && run.stderr.contains(cause) && names_flag, "{run}");
}

#[test]
fn a_slow_pipe_is_read_to_its_end() {
    for (name, data) in [("sokoban", LEVEL), ("hanoi", "3 2")] {
        let (reader, writer) = std::io::pipe().unwrap();
        assert_eq!(with_slow_writer(&[name], reader.into(), writer, data), run(&[name, "-i", data]));
    }
}

#[test]
fn so_is_a_slow_socket() {
    let (reader, writer) = UnixStream::pair().unwrap();
    assert_eq!(with_slow_writer(&["sokoban"], OwnedFd::from(reader).into(), writer, LEVEL).stdout, "R\n");
}

#[test]
fn a_timeout_on_a_silent_pipe_gives_no_sample() {
    let (child, _writer) = on_open_pipe(&mut command(&["sokoban", "--timeout", "0.2"]));
    let run = finish(child);
    assert!(run.status == 3 && run.stdout.is_empty(), "{run}");
}

#[test]
fn an_empty_input_is_refused() {
    for line in [
        "cat missing | puzzlerun sokoban",
        "echo | puzzlerun hanoi",
        "puzzlerun always.toml < empty",
        "puzzlerun stats pancake --set n=3 < empty",
        "puzzlerun sokoban --input-file empty",
        "puzzlerun rubik --input \"$(cat empty)\"",
    ] {
        assert_refused(&bash(line), " is empty");
    }
}

#[test]
fn a_terminal_or_the_flag_gives_the_sample_as_no_input_does() {
    let sample = run(&["sokoban"]);
    assert!(sample.status == 0 && sample.stdout.trim().len() == 11, "{sample}");
    let terminal = nix::pty::openpty(None, None).unwrap();
    assert_eq!(finish(command(&["sokoban"]).stdin(terminal.slave).spawn().unwrap()), sample);
    for data in ["", LEVEL] {
        let (run, left) = on_filled_pipe(&["sokoban", "--sample"], data);
        assert_eq!((&run, left.as_str()), (&sample, data));
    }
}

#[test]
fn every_shipped_puzzle_with_inputs_reads_a_pipe_but_balls() {
    for puzzle in puzzles().iter().filter(|puzzle| puzzle.section("input").next().is_some()) {
        let run = run_with_stdin(&[puzzle.name()], b"\xff");
        assert_eq!(run.stderr.contains("this is not UTF-8 text"), puzzle.name() != "balls", "{run}");
    }
}

#[test]
fn the_file_and_the_command_line_decide_what_is_read() {
    for (line, printed) in [
        ("puzzlerun always.toml < five", "5 8\n"),
        ("cat five | puzzlerun always.toml --set a=1", "1 5\n"),
        ("puzzlerun always.toml < /dev/null", "7 8\n"),
        ("cat five | puzzlerun unless.toml", "5 8\n"),
        ("true | puzzlerun unless.toml --set a=1", "1 8\n"),
        ("puzzlerun never.toml < five", "7 8\n"),
        ("puzzlerun never.toml --input-file - < five", "5 8\n"),
        ("true | puzzlerun unsaid.toml", "7 8\n"),
        ("puzzlerun unsaid.toml --sample < five", "7 8\n"),
        ("puzzlerun word-ladder --set from=cat --set to=dog < words", "cat cot cog dog\n"),
    ] {
        assert_eq!(bash(line).stdout, printed, "{line}");
    }
}

#[test]
fn data_that_would_not_be_read_is_refused() {
    assert_refused(&bash("puzzlerun word-ladder -i 'black white' < words"), "ends before `dictionary`");
    for line in [
        "puzzlerun unsaid.toml < five",
        "puzzlerun unless.toml --set a=1 < five",
        "puzzlerun always.toml -i 1 < five",
        "puzzlerun stats tiles -i 2 --sweep C=2..3 < five",
    ] {
        assert_refused(&bash(line), "standard input holds data");
    }
    for args in [&["pancake", "-i", "3"][..], &["hanoi", "--set", "discs=2"]] {
        let (run, left) = on_filled_pipe(args, "3 1 2");
        assert_refused(&run, "standard input holds data");
        assert_eq!(left, "3 1 2");
    }
}

#[test]
fn a_command_that_needs_no_input_answers_whatever_standard_input_is() {
    for args in [
        &["puzzles/balls.toml", "-q"][..],
        &["puzzles/pots.toml", "--input", "3 5 4"],
        &["river"],
        &["tiles", "--input", "2 2  1 2 0 3"],
    ] {
        let expected = run(args);
        assert_eq!(expected.status, 0);
        for data in ["", "2 2 5\nunrelated\n"] {
            let (on_open_pipe, left) = on_filled_pipe(args, data);
            assert_eq!((&on_open_pipe, left.as_str()), (&expected, data));
            assert_eq!(run_with_stdin(args, data), expected);
        }
    }
}

#[test]
fn an_idle_pipe_is_not_waited_for_unless_it_is_to_be_read() {
    let folder = folder_with(&[("unsaid.toml", &echo(""))]);
    for args in [&["unsaid.toml"][..], &["hanoi", "--set", "discs=2"], &["stats", "tiles", "-i", "2 2"]] {
        let (child, _writer) = on_open_pipe(command(args).current_dir(&folder));
        assert_eq!(finish(child).status, 0);
    }
}

#[test]
fn a_loop_keeps_the_lines_of_its_file() {
    for (command, printed) in [
        ("unsaid.toml", "7 8\n7 8\n"),
        ("unless.toml --set b=$n", "7 1\n7 2\n"),
        ("always.toml -i $n", "1 8\n2 8\n"),
    ] {
        assert_eq!(bash(&format!("while read n; do puzzlerun {command}; done < list")).stdout, printed);
    }
}
