//! `puzzlerun analyze`

use super::cases::Reply;
use super::options::{Needs, Target};
use super::{Outcome, valuation};
use crate::api::host::Quality;
use crate::render::{json, review};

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
    if job.rules.valued.is_some() {
        return Ok(valuation::analyze(&job));
    }
    Ok(job.answer(|solver| {
        let analysis = solver.analyze()?;
        if job.json {
            let object = json::resting_on(json::analysis(solver, &analysis)?, &analysis.trusted);
            return Ok(json::line(solver.case.number, &object).into());
        }
        let why = if analysis.hardest.is_none() { solver.answer(Quality::Best)?.why } else { None };
        Ok(Reply::from(job.heading(solver) + &review::analysis(solver, &analysis, why.as_ref())?))
    }))
}
