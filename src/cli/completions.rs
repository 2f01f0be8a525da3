//! `puzzlerun completions`

use clap::{Command, CommandFactory};
use clap_complete::Shell;
use itertools::Itertools;

use super::{Cli, IMPLIED, Outcome, Status, console};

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
    clap_complete::generate(shell, &mut with_implied_options(Cli::command()), "puzzlerun", &mut script);
    console::print(&String::from_utf8_lossy(&script));
    Ok(Status::Answered)
}

/// Adds the options of the [`IMPLIED`] commands to the top level, as they may directly follow the program's name.
fn with_implied_options(program: Command) -> Command {
    let commands = IMPLIED.iter().filter_map(|name| program.find_subcommand(name));
    let options = commands.flat_map(Command::get_arguments).filter(|argument| !argument.is_positional());
    let options = options.unique_by(|option| option.get_id()).cloned().collect_vec();
    program.args(options)
}
