//! `puzzlerun analyze`

use super::Outcome;
use super::cases::Reply;
use super::options::{Needs, Target};
use crate::analyze::design;
use crate::render::{json, review};
use crate::solve::Solver;

/// Count the best solutions and the dead ends, and find the hardest states
#[derive(clap::Args)]
#[command(after_help = "Examples:
  puzzlerun analyze missionaries
  puzzlerun analyze tiles --input \"3 3\"")]
pub struct Args {
    #[command(flatten)]
    target: Target,
}

pub fn run(args: Args) -> Outcome {
    let job = args.target.open(Needs::default())?;
    Ok(job.answer(|space| {
        let solver = Solver::new(space);
        let analysis = design::analyze(&solver)?;
        Ok(Reply::from(match job.json {
            true => json::line(space.case.number, &json::analysis(&solver, &analysis)?),
            false => job.heading(space) + &review::analysis(&solver, &analysis)?,
        }))
    }))
}
