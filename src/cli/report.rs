//! `puzzlerun report`

use std::io::IsTerminal;
use std::path::PathBuf;

use super::options::Target;
use super::{Outcome, document};
use crate::base::diagnostic::Diagnostic;
use crate::render::format::Format;
use crate::render::html;

/// Write one HTML page that plays the solution and shows the states
#[derive(clap::Args)]
#[command(mut_arg("json", |json| json.hide(true)), after_help = "Examples:
  puzzlerun report pots --input \"3 5 4\" -o pots.html
  puzzlerun report sokoban --input-file level.txt -o level.html

The page works offline. Unless told otherwise, the search for a best solution stops after 20 seconds or at 1 GiB,
and any solution is then searched for.")]
pub struct Args {
    /// Write to this file; `-` is standard output [default: standard output, unless that is a terminal]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Play any solution, without first searching for a best one
    #[arg(long)]
    any: bool,
    #[command(flatten)]
    target: Target,
}

pub fn run(Args { output, any, target }: Args) -> Outcome {
    if output.is_none() && std::io::stdout().is_terminal() {
        return Err(
            Diagnostic::new("a report is a page for a browser").help("name a file for it: -o report.html")
        );
    }
    document::publish(&target, output.as_deref(), Format::Report, any, html::page)
}
