//! `puzzlerun verify`

use std::path::{Path, PathBuf};

use super::cases::Reply;
use super::options::{Needs, Target};
use super::{Outcome, Status, console, files, read_failure, valuation};
use crate::api::host::Verdict;
use crate::base::diagnostic::Source;
use crate::base::limits::Halt;
use crate::render::{json, review, text};

/// Judge a list of moves: are they legal, do they reach the goal, are they best?
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("list").required(true), after_help = "Examples:
  puzzlerun verify pots -i \"3 5 2\" --moves \"FILL(2) POUR(2,1)\"
  puzzlerun pots -i \"3 5 4\" | puzzlerun verify pots -i \"3 5 4\" --moves-file -")]
pub struct Args {
    /// The names of the moves, perhaps after their number
    #[arg(long, value_name = "TEXT", group = "list", allow_hyphen_values = true)]
    moves: Option<String>,
    /// A file that holds them; `-` is standard input
    #[arg(long, value_name = "PATH", group = "list")]
    moves_file: Option<PathBuf>,
    #[command(flatten)]
    target: Target,
}

pub fn run(args: Args) -> Outcome {
    console::ignore_broken_pipe();
    let takes_stdin = args.moves_file.as_deref() == Some(Path::new("-"));
    let job = args.target.open(Needs { takes_stdin, ..Needs::default() })?;
    let moves = match &args.moves_file {
        Some(path) => {
            files::read_input(path, job.limits()).map_err(|halt| read_failure::give_up(halt, job.json))?
        }
        None => Source::new("--moves", args.moves.as_deref().unwrap_or_default()),
    };
    if job.rules.valued.is_some() {
        return Ok(valuation::verify(&job, &moves.text));
    }
    Ok(job.answer(|solver| {
        let (verdict, trusted) = solver.verify(&moves.text)?;
        let text = match job.json {
            true => json::line(solver.case.number, &json::verdict(solver, &verdict, &trusted)?),
            false => job.heading(solver) + &text::reasons(&review::verdict(solver, &verdict)?),
        };
        Ok(match verdict {
            Verdict::Best(_) | Verdict::RightlyImpossible => Reply::from(text),
            Verdict::Unproved { stop, .. } => {
                Reply { halt: Some(Halt::Stopped(stop.into())), ..Reply::from(text) }
            }
            _ => Reply { status: Status::Refuted, ..Reply::from(text) },
        })
    }))
}
