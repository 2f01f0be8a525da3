//! `puzzlerun stats`

use super::Outcome;
use super::cases::Reply;
use super::options::{Needs, Target};
use super::sweep::{self, Row, Sweep};
use crate::render::{json, text};
use crate::solve::Solver;

/// Count the states, at each depth, and the goals
#[derive(clap::Args)]
#[command(after_help = "Examples:
  puzzlerun stats tiles --input \"3 3\"
  puzzlerun stats pancake --sweep n=1..9")]
pub struct Args {
    /// Count for each value of an input, and print a table; may be repeated
    #[arg(long, value_name = "NAME=1..10")]
    sweep: Vec<Sweep>,
    #[command(flatten)]
    target: Target,
}

pub fn run(args: Args) -> Outcome {
    let job = args.target.open(Needs { swept: sweep::names(&args.sweep), ..Needs::default() })?;
    if !args.sweep.is_empty() {
        return sweep::run(job, &args.sweep, &[("states", 10), ("depth", 5), ("goals", 5)], |job, space| {
            let solver = Solver::new(space);
            let census = solver.census()?;
            Ok(match job.json {
                true => Row::Object(serde_json::json!(json::stats(census))),
                false => Row::Cells(
                    [census.states, census.depth() as u64, census.goals].map(|n| n.to_string()).into(),
                ),
            })
        });
    }
    Ok(job.answer(|space| {
        let solver = Solver::new(space);
        let census = solver.census()?;
        Ok(Reply::from(match job.json {
            true => json::line(space.case.number, &json::stats(census)),
            false => job.heading(space) + &text::stats(space, census),
        }))
    }))
}
