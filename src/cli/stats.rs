//! `puzzlerun stats`

use super::Outcome;
use super::cases::Reply;
use super::options::{Needs, Target};
use super::printout::Printout;
use super::sweep::{self, Sweep};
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
        let columns = [("states", 10), ("depth", 5), ("goals", 5)];
        return sweep::run(job, &args.sweep, &columns, |job, space, row| {
            let solver = Solver::new(space);
            let census = solver.census()?;
            match job.json {
                true => row.object(space, json::stats(census)),
                false => {
                    row.cells(
                        [census.states, census.depth() as u64, census.goals].map(|n| n.to_string()).into(),
                    );
                    Ok(())
                }
            }
        });
    }
    Ok(job.answer(|space| {
        let solver = Solver::new(space);
        let census = solver.census()?;
        let mut out = Printout::new(space);
        match job.json {
            true => out.json(json::stats(census))?,
            false => out.lines(&(job.heading(space) + &text::stats(space, census)))?,
        }
        Ok(Reply::from(out))
    }))
}
