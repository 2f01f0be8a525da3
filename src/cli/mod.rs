//! The command line, with a file for each command. No other layer touches the terminal, the network or the exit status.
//! No other layer touches files either, except for the layers of a search on disk.

mod analyze;
pub(crate) mod cache;
mod case_output;
mod cases;
mod check;
#[cfg_attr(not(feature = "cluster"), path = "no_cluster.rs")]
mod cluster;
mod completions;
mod console;
pub(crate) mod document;
mod exit;
mod external;
pub(crate) mod files;
mod generate;
mod graph;
mod input;
mod job;
mod list;
mod memory;
mod new;
mod options;
mod output;
pub(crate) mod play;
mod progress;
mod prove;
mod read_failure;
mod report;
mod run_spec;
mod schema;
mod solve;
mod states;
mod stats;
mod stdin;
mod sweep;
mod table;
mod total;
mod valuation;
mod verify;
mod work_dir;

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue};
use clap::{CommandFactory, Parser, Subcommand};

use self::exit::Status;
#[cfg(feature = "python")]
pub(crate) use self::options::MAX_THREADS;
use crate::base::diagnostic::Diagnostic;
use crate::base::limits::with_stack;

/// The commands that may be left out, in the order in which they are tried.
const IMPLIED: [&str; 2] = ["solve", "states"];

const EXAMPLES: &str = "\
Examples:
  puzzlerun pots --input \"3 5 4\"            solve a shipped puzzle, by its name
  puzzlerun mine.toml --trace               solve your own, and draw each state
  puzzlerun balls                           see why a goal is impossible
  puzzlerun stats pancake --sweep n=1..9    count states for each value of an input
  puzzlerun verify pots -i \"3 5 3\" --moves \"FILL(1)\"
  puzzlerun play sokoban -o game.html       write a page to play on
  puzzlerun new mine.toml                   start a puzzle file

Exit status: 0 answered, 1 `verify`, `prove` or `check` failed, 2 an error, 3 stopped by a limit, 130 interrupted.";

/// Finds a puzzle's shortest solution, or the reason there is none, from its rules in a TOML file
#[derive(Parser)]
#[command(
    name = "puzzlerun",
    version,
    override_usage = "puzzlerun [COMMAND] <FILE> [OPTIONS]",
    after_help = EXAMPLES,
    arg_required_else_help = true
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    console: console::Args,
}

#[derive(Subcommand)]
enum Command {
    Solve(solve::Args),
    States(states::Args),
    Stats(stats::Args),
    Analyze(analyze::Args),
    Verify(verify::Args),
    Prove(prove::Args),
    Check(check::Args),
    Graph(graph::Args),
    Report(report::Args),
    Play(play::Args),
    Generate(generate::Args),
    New(new::Args),
    List(list::Args),
    Schema(schema::Args),
    Completions(completions::Args),
}

/// A command's exit status, or an error that is still to be printed.
type Outcome = Result<Status, Diagnostic>;

pub fn main(args: Vec<OsString>) -> ExitCode {
    exit::catch_file_size_limit();
    let (Cli { command, console }, is_implied) = parse(args);
    console.apply();
    let outcome = with_stack(|| match command {
        Command::Solve(args) => solve::run(args, is_implied),
        Command::States(args) => states::run(args, is_implied),
        Command::Stats(args) => stats::run(args),
        Command::Analyze(args) => analyze::run(args),
        Command::Verify(args) => verify::run(args),
        Command::Prove(args) => prove::run(args),
        Command::Check(args) => check::run(args),
        Command::Graph(args) => graph::run(args),
        Command::Report(args) => report::run(args),
        Command::Play(args) => play::run(args),
        Command::Generate(args) => generate::run(args),
        Command::New(args) => new::run(args),
        Command::List(args) => list::run(args),
        Command::Schema(args) => schema::run(args),
        Command::Completions(args) => completions::run(args),
    });
    progress::clear();
    let status = outcome.unwrap_or_else(|error| {
        console::diagnostic(&error);
        Status::Wrong
    });
    status.exit()
}

/// Ends the program when an allocation fails. This function must not allocate.
pub fn out_of_memory() -> ! {
    let message =
        "error: stopped, as the system refused more memory; `--max-memory` stops a search in good order\n";
    let _ = std::io::stderr().write_all(message.as_bytes());
    Status::Stopped.exit()
}

/// Parses the command line, trying each [`IMPLIED`] command if none is named. Also returns whether the command was
/// implied.
fn parse(args: Vec<OsString>) -> (Cli, bool) {
    use clap::error::ErrorKind::{InvalidSubcommand, UnknownArgument};
    let error = match Cli::try_parse_from(&args) {
        Ok(cli) => return (cli, false),
        Err(error) => error,
    };
    let command = args.get(1).and_then(|first| Some(Cli::command().find_subcommand(first)?.to_string()));
    if let (Some(command), Some(ContextValue::String(option))) =
        (&command, error.get(ContextKind::InvalidArg))
        && error.kind() == UnknownArgument
        && external::OPTIONS.contains(&option.as_str())
    {
        console::diagnostic(&external::refusal(&format!("`{command}`")));
        Status::Wrong.exit();
    }
    if !matches!(error.kind(), InvalidSubcommand | UnknownArgument) || command.is_some() {
        console::exit_with_usage(error);
    }
    let implying = |command: &str| Cli::try_parse_from([&args[..1], &[command.into()], &args[1..]].concat());
    let [first, second] = IMPLIED;
    let cli = implying(first).or_else(|error| implying(second).or(Err(error)));
    (cli.unwrap_or_else(|error| console::exit_with_usage(error)), true)
}
