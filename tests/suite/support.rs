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

impl Run {
    /// What `--verbose` said on one topic, such as `engine: `.
    pub fn notes(&self, topic: &str) -> Vec<&str> {
        let notes = self.stderr.lines().filter_map(|line| line.strip_prefix("note: "));
        notes.filter(|note| note.starts_with(topic)).collect()
    }
}

/// The program, to be run at the top of the repository with no colour and nothing on standard input.
///
/// `PUZZLERUN_PROGRAM` names another build to test in its place, such as a released one.
pub fn command(args: &[&str]) -> Command {
    #[cfg(unix)]
    let_children_be_interrupted();
    let program = std::env::var_os("PUZZLERUN_PROGRAM");
    let mut command = Command::new(program.unwrap_or(env!("CARGO_BIN_EXE_puzzlerun").into()));
    command.args(args).current_dir(env!("CARGO_MANIFEST_DIR")).stdin(Stdio::null());
    command.env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR").stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// Tests that run as a background job have SIGINT ignored, which the program would inherit and heed. A child does not
/// inherit a handler, so this installs one, which acts as the default does.
#[cfg(unix)]
fn let_children_be_interrupted() {
    static HANDLER: std::sync::Once = std::sync::Once::new();
    HANDLER.call_once(|| {
        let always = std::sync::Arc::new(true.into());
        signal_hook::flag::register_conditional_default(signal_hook::consts::SIGINT, always).unwrap();
    });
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
    let run_with = |options: &[&str]| run(&[args, options].concat());
    let eval = run_with(&["--engine", "eval"]);
    if cfg!(feature = "native") {
        let mut native = run_with(&["--engine", "native"]);
        // Whether native code may leave anything to the evaluator is for `assert_ran_on` to say.
        let lines = native.stderr.split_inclusive('\n');
        native.stderr = lines.filter(|line| !line.starts_with("note: engine: eval for ")).collect();
        assert_eq!(eval, native, "the engines differ on {args:?}");
        assert_ran_on("native", &run_with(&["--engine", "native", "--verbose"]));
    }
    eval
}

/// Checks that a run with `--verbose` used this engine alone. Native code may leave its work to the evaluator,
/// and the two would then agree for no good reason.
pub fn assert_ran_on(engine: &str, run: &Run) {
    // A value too large to build is too large to compile.
    if run.status == 2 && run.stderr.contains("the limit of") {
        return;
    }
    let other = if engine == "native" { "engine: eval" } else { "engine: native" };
    assert!(run.notes(other).is_empty(), "not all of this ran on {engine}:\n{run}");

    let has_searched = run.status == 0 && !run.notes("search: ").is_empty();
    let has_no_start = run.stderr.contains("note: dropped ") || run.stdout.contains("no start state");
    if engine == "native" && has_searched && !has_no_start {
        assert!(!run.notes("engine: native").is_empty(), "nothing was compiled:\n{run}");
    }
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
