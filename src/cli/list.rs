//! `puzzlerun list`

use std::path::Path;

use itertools::Itertools;

use super::{Outcome, Status, console};
use crate::lang::spec::{Spec, shipped};
use crate::render::text::STRONG;

/// List the shipped puzzles, with their inputs
#[derive(clap::Args)]
#[command(after_help = "Examples:
  puzzlerun list
  puzzlerun hanoi --set discs=6    run one by its name")]
pub struct Args {}

pub fn run(Args {}: Args) -> Outcome {
    let column = shipped().map(|puzzle| puzzle.name.len()).max().unwrap_or(0) + 2;
    let mut text = String::from(
        "Run a puzzle by its name. An input in brackets has a default. One marked * has a sample, for a run with no input.\n",
    );
    for (folder, puzzles) in &shipped().chunk_by(|puzzle| puzzle.path.parent().unwrap_or(Path::new(""))) {
        text += &match folder.to_string_lossy() {
            name if name.is_empty() => "\n".into(),
            name => format!("\n{name}:\n"),
        };
        for puzzle in puzzles {
            let spec = Spec::parse_with_included(&puzzle.source(), &[], &mut Vec::new())?;
            let title = spec.title.unwrap_or_default();
            text += &format!("{STRONG}{:column$}{STRONG:#}{title}\n", puzzle.name);
            for (name, input) in &spec.input {
                let input = input.table();
                let name =
                    if input.default.is_some() { format!("[{}]", name.value) } else { name.value.clone() };
                let mark = if input.sample.is_some() { "*" } else { "" };
                let about = input.about.map(|about| format!(", {about}")).unwrap_or_default();
                text += &format!("{:column$}  {name}{mark}: {}{about}\n", "", input.type_.value);
            }
        }
    }
    console::print(&text);
    Ok(Status::Answered)
}
