//! `puzzlerun schema`

use schemars::generate::SchemaSettings;

use super::{Outcome, Status, console};
use crate::spec::Spec;

/// Print the JSON Schema of puzzle files, for editors
#[derive(clap::Args)]
#[command(after_help = "Examples:
  puzzlerun schema > puzzle.schema.json

An editor that uses Taplo then finds it from a first line `#:schema ./puzzle.schema.json`.")]
pub struct Args {}

pub fn run(Args {}: Args) -> Outcome {
    // Draft 7 is the one that editors know best.
    let schema = SchemaSettings::draft07().into_generator().into_root_schema_for::<Spec>();
    console::print(&format!("{:#}\n", schema.as_value()));
    Ok(Status::Answered)
}
