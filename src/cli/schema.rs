//! `puzzlerun schema`

use super::{Outcome, Status, console};
use crate::lang::spec;

/// Print the JSON Schema of puzzle files, for editors
#[derive(clap::Args)]
#[command(after_help = "Examples:
  puzzlerun schema > puzzle.schema.json

An editor that uses Taplo then finds it from a first line `#:schema ./puzzle.schema.json`.")]
pub struct Args {}

pub fn run(Args {}: Args) -> Outcome {
    let schema = spec::schema();
    console::print(&format!("{:#}\n", schema.as_value()));
    Ok(Status::Answered)
}
