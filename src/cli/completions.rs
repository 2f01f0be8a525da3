//! `puzzlerun completions`

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, Outcome, Status, console};

/// Print a script that completes commands and options in a shell
#[derive(clap::Args)]
#[command(after_help = "Examples:
  source <(puzzlerun completions bash)
  puzzlerun completions fish > ~/.config/fish/completions/puzzlerun.fish")]
pub struct Args {
    /// The shell that will read it
    shell: Shell,
}

pub fn run(Args { shell }: Args) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "puzzlerun", &mut script);
    console::print(&String::from_utf8_lossy(&script));
    Ok(Status::Answered)
}
