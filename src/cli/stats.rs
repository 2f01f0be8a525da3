//! `puzzlerun stats`

use super::case_output::CaseOutput;
use super::cases::Reply;
use super::job::Job;
use super::options::{Needs, Target};
use super::sweep::{self, Sweep};
use super::{Outcome, external};
use crate::api::host::{Solver, Unfinished};
use crate::base::limits::{Halt, Run};
use crate::render::{json, text};

/// Count the states, at each depth, and the goals
#[derive(clap::Args)]
#[command(after_help = "Examples:
  puzzlerun stats tiles --input \"3 3\"
  puzzlerun stats rubik --max-depth 5
  puzzlerun stats pancake --sweep n=1..9
  puzzlerun stats ball-sort --input \"12 3\" --work-dir work --max-memory 128MiB")]
pub struct Args {
    /// Count for each value of an input, as in n=1..10 or n=5,7,9, and print a table; may be repeated
    #[arg(long, value_name = "NAME=VALUES")]
    sweep: Vec<Sweep>,
    /// Count only the states within so many moves of a start
    #[arg(long, value_name = "N")]
    max_depth: Option<usize>,
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    external: external::Args,
}

pub fn run(args: Args) -> Outcome {
    let needs = Needs { swept: &args.sweep, counts_forms: true, ..Needs::default() };
    let mut job = args.external.open(&args.target, needs)?;
    if args.sweep.is_empty() {
        job.could_use_disk = true;
        let command = |job: &Job| job.answer(|solver| reply(job, solver, args.max_depth));
        return Ok(args.external.run(&args.target, job, |_| Ok(()), command));
    }
    let columns = [("states", 10), ("depth", 5), ("goals", 5)];
    sweep::run(job, &args.sweep, &columns, |job, solver, row| match solver.stats(args.max_depth) {
        Ok(census) if job.json => row.object(solver, json::stats(&census)),
        Ok(census) => {
            let depth = format!("{}{}", census.depth(), if census.is_partial { "+" } else { "" });
            row.cells(vec![census.states.to_string(), depth, census.goals.to_string()]);
            Ok(())
        }
        Err(Unfinished { halt, layers }) => {
            row.finished = Some(layers);
            Err(halt)
        }
    })
}

fn reply(job: &Job, solver: &Solver, max_depth: Option<usize>) -> Run<Reply> {
    let census = match solver.stats(max_depth) {
        Ok(census) => census,
        Err(Unfinished { halt: Halt::Stopped(stop), layers }) => {
            let text = match job.json {
                true => json::line(solver.case.number, &json::stopped_stats(*stop, &layers)),
                false => job.heading(solver) + &text::finished_layers(&layers),
            };
            return Ok(Reply { halt: Some(Halt::Stopped(stop)), ..text.into() });
        }
        Err(unfinished) => return Err(unfinished.halt),
    };
    let mut out = CaseOutput::new(solver);
    match job.json {
        true => out.json(json::stats(&census))?,
        false => out.lines(&(job.heading(solver) + &text::stats(solver, &census)))?,
    }
    Ok(Reply::from(out))
}
