//! `puzzlerun new`

use std::path::PathBuf;

use super::{Outcome, Status, console, output};
use crate::base::diagnostic::{Diagnostic, one_line};

/// Write a commented puzzle file to start from
#[derive(clap::Args)]
#[command(after_help = "Examples:
  puzzlerun new mine.toml && puzzlerun mine.toml --trace")]
pub struct Args {
    /// The file to write, which must not exist; .toml is added to a name without an extension
    file: PathBuf,
}

pub fn run(Args { mut file }: Args) -> Outcome {
    if file.extension().is_none() && !file.is_dir() {
        file.set_extension("toml");
    }
    if file.symlink_metadata().is_ok() {
        return Err(Diagnostic::new(format!("{} exists, and `new` replaces nothing", file.display()))
            .help("give another name"));
    }
    output::create(&file, include_str!("starter.toml"))?;
    let name = one_line(&file.to_string_lossy()).into_owned();
    console::print(&format!("Wrote {name}. Solve it with `puzzlerun {name}`, then make it your own.\n"));
    Ok(Status::Answered)
}
