//! `puzzlerun play`

mod controller;
mod keyboard;
mod level;
mod match_level;
mod migration;
pub mod page;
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
use crate::lang::typing::rules::Rules;
use crate::render::format::Format;

/// Play a puzzle or a game in the terminal, or write a page on which to play it
#[derive(clap::Args)]
#[command(mut_arg("json", |json| json.hide(true)), after_help = "Examples:
  puzzlerun play river
  puzzlerun play pots --input \"3 5 4\"
  puzzlerun play sokoban --input-file levels.txt -o game.html

Type `help` in the game for its commands. `--timeout` and `--max-states` apply to each hint, to each move of the
machine, and to the search for each level of a page.")]
pub struct Args {
    /// Write a page with every level to this file; `-` is standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// In a game, the label of the player whose side you take [default: the player who begins]
    #[arg(long, value_name = "LABEL")]
    side: Option<String>,
    /// In a file with `chance`, the seed of the dice [default: another each time]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    target: Target,
}

/// `--side` and `--seed`, checked against the file.
#[derive(Clone, Copy)]
pub struct MatchOptions {
    /// 0 or 1.
    side: Option<usize>,
    seed: Option<u64>,
}

impl MatchOptions {
    pub fn new(rules: &Rules, side: Option<&str>, seed: Option<u64>) -> Result<Self, Diagnostic> {
        let valued = rules.valued.as_ref();
        if seed.is_some() && valued.is_none() {
            return Err(Diagnostic::new("`--seed` is for dice, and this puzzle has none")
                .help("leave it out; only a move with `chance` rolls dice"));
        }
        let side = side.map(|label| {
            let Some(players) = valued.and_then(|valued| valued.players.as_ref()) else {
                return Err(Diagnostic::new("`--side` is for a game for two, and this is a puzzle for one")
                    .help("leave it out; only a file with `[game]` has sides"));
            };
            players.labels.iter().position(|known| known == label).ok_or_else(|| {
                Diagnostic::new(format!("this game has no player `{label}`"))
                    .help(format!("write `--side {}` or `--side {}`", players.labels[0], players.labels[1]))
            })
        });
        Ok(Self { side: side.transpose()?, seed })
    }
}

pub fn run(Args { output, side, seed, target }: Args) -> Outcome {
    let output = output.as_deref().map(|path| {
        Destination::new(Some(path), Format::GamePage, &target.file, target.input_file.as_deref())
    });
    let output = output.transpose()?;
    let job = document::open(&target, Needs { takes_stdin: output.is_none(), ..Needs::default() })?;
    let job = Job { takes_levels: true, ..job };
    let options = MatchOptions::new(&job.rules, side.as_deref(), seed)?;
    let played = levels(&job).and_then(|levels| match output {
        Some(output) => page::write(&job, &levels, options, output),
        None => terminal::play(&job, &levels, options),
    });
    Ok(played.unwrap_or_else(|halt| report(halt, &job.rules, None)))
}

/// Reads all the levels of the input. It is an error if there are none.
fn levels(job: &Job) -> Run<Vec<Case>> {
    let mut reader = job.cases();
    let levels: Run<Vec<_>> = reader.by_ref().collect();
    let levels = levels
        .map_err(|halt| halt.explain(|error| reader.place().into_iter().fold(error, Diagnostic::note)))?;
    if levels.is_empty() { Err(Diagnostic::new("the input has no case to play").into()) } else { Ok(levels) }
}
