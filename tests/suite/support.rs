//! Runs the program.

use std::fmt;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

/// The engines that this build has.
pub const ENGINES: &[&str] = if cfg!(feature = "native") { &["eval", "native"] } else { &["eval"] };

#[derive(Debug, PartialEq)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

/// The program, to be run at the top of the repository with no colour and nothing on standard input.
pub fn command(args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_puzzlerun"));
    command.args(args).current_dir(env!("CARGO_MANIFEST_DIR")).stdin(Stdio::null());
    command.env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR").stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

pub fn run(args: &[&str]) -> Run {
    finish(command(args).spawn().unwrap())
}

pub fn run_in(folder: &Path, args: &[&str]) -> Run {
    finish(command(args).current_dir(folder).spawn().unwrap())
}

pub fn run_with_stdin(args: &[&str], stdin: impl AsRef<[u8]>) -> Run {
    let mut child = command(args).stdin(Stdio::piped()).spawn().unwrap();
    let (mut pipe, bytes) = (child.stdin.take().unwrap(), stdin.as_ref());
    std::thread::scope(|scope| {
        // The program need not read it all.
        scope.spawn(move || pipe.write_all(bytes));
        finish(child)
    })
}

/// Runs in an empty folder that holds `text` as `puzzle.toml`.
pub fn run_on(text: impl AsRef<[u8]>, args: &[&str]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("puzzle.toml"), text).unwrap();
    run_in(folder.path(), args)
}

/// What `run` gives with each engine, which must be the same.
pub fn on_both_engines(args: &[&str], run: impl Fn(&[&str]) -> Run) -> Run {
    let runs = ENGINES.iter().map(|engine| run(&[args, &["--engine", engine]].concat()));
    runs.reduce(|eval, native| {
        assert_eq!(eval, native, "the engines differ on {args:?}");
        eval
    })
    .unwrap()
}

pub fn finish(child: std::process::Child) -> Run {
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

/// As a snapshot shows it: the output, then any messages, then the status unless it is 0.
impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.stdout)?;
        if !self.stderr.is_empty() {
            write!(f, "--- standard error\n{}", self.stderr)?;
        }
        if self.status != 0 {
            writeln!(f, "--- status {}", self.status)?;
        }
        Ok(())
    }
}
