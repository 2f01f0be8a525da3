//! `puzzlerun play`

mod keyboard;
mod level;
mod page;
mod terminal;

use std::path::PathBuf;

use super::cases::report;
use super::job::Job;
use super::options::{Needs, Target};
use super::output::Destination;
use super::{Outcome, document};
use crate::base::diagnostic::Diagnostic;
use crate::base::limits::Run;
use crate::lang::eval::Case;
use crate::lang::input::Reader;
use crate::render::format::Format;

/// Play a puzzle in the terminal, or write a page on which to play it
#[derive(clap::Args)]
#[command(mut_arg("json", |json| json.hide(true)), after_help = "Examples:
  puzzlerun play river
  puzzlerun play pots --input \"3 5 4\"
  puzzlerun play sokoban --input-file levels.txt -o game.html

Type `help` in the game for its commands. `--timeout` and `--max-states` apply to each hint, and to the search for
each level of a page.")]
pub struct Args {
    /// Write a page with every level to this file; `-` is standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    target: Target,
}

pub fn run(Args { output, target }: Args) -> Outcome {
    let output = output.as_deref().map(|path| {
        Destination::new(Some(path), Format::GamePage, &target.file, target.input_file.as_deref())
    });
    let output = output.transpose()?;
    let job = document::open(&target, Needs { takes_stdin: output.is_none(), ..Needs::default() })?;
    let played = levels(&job).and_then(|levels| match output {
        Some(output) => page::write(&job, &levels, output),
        None => terminal::play(&job, &levels),
    });
    Ok(played.unwrap_or_else(|halt| report(halt, &job.rules, None)))
}

/// Reads all the levels of the input. It is an error if there are none.
fn levels(job: &Job) -> Run<Vec<Case>> {
    let mut reader = Reader::of_levels(&job.rules, &job.given, job.limits());
    let levels: Run<Vec<_>> = reader.by_ref().collect();
    let levels = levels
        .map_err(|halt| halt.explain(|error| reader.place().into_iter().fold(error, Diagnostic::note)))?;
    if levels.is_empty() { Err(Diagnostic::new("the input has no case to play").into()) } else { Ok(levels) }
}
