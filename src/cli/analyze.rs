//! `puzzlerun analyze`

use super::Outcome;
use super::cases::Reply;
use super::options::{Needs, Target};
use crate::analyze::{answer, design};
use crate::limits::{During, Task};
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
        let analysis = design::analyze(&solver).during(Task::Analysis)?;
        if job.json {
            let object = json::resting_on(json::analysis(space, &analysis)?, &analysis.trusted);
            return Ok(json::line(space.case.number, &object).into());
        }
        let why = if analysis.hardest.is_none() { answer::find(&solver)?.why } else { Vec::new() };
        Ok(Reply::from(job.heading(space) + &review::analysis(space, &analysis, &why)?))
    }))
}
