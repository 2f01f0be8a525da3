//! `puzzlerun prove`

use super::case_output::CaseOutput;
use super::cases::Reply;
use super::options::{Needs, Target};
use super::{Outcome, Status, console};
use crate::api::host::Quality;
use crate::base::diagnostic::Diagnostic;
use crate::render::{json, review};

/// Show that a condition holds in every reachable state, or give the shortest counterexample
#[derive(clap::Args)]
#[command(
    mut_arg("goal", |goal| goal.hide(true)),
    mut_arg("stray", |claim| claim.hide(false).required(true).value_name("EXPR").help("The condition, in quotes")),
    override_usage = "puzzlerun prove <FILE> <EXPR> [OPTIONS]",
    after_help = "Examples:
  puzzlerun prove balls \"red + white + blue == 12\"
  puzzlerun prove pots --input \"3 5 4\" \"a + b != 7\"
  puzzlerun prove cube \"sum(twist) % 3 == 0\"

The status is 0 if it holds, and 1 if it does not."
)]
pub struct Args {
    #[command(flatten)]
    target: Target,
}

pub fn run(Args { mut target }: Args) -> Outcome {
    console::ignore_broken_pipe();
    let [claim] = <[_; 1]>::try_from(std::mem::take(&mut target.stray)).map_err(|_| {
        Diagnostic::new("`prove` takes one condition").help("put it in quotes, and any input after `--input`")
    })?;
    let job = target.open(Needs { claim: Some(&claim), ..Needs::default() })?;
    if job.rules.given_goal().is_some() {
        return Err(Diagnostic::new("a claim has nothing to do with the goal").help("leave out `--goal`"));
    }
    Ok(job.answer(|solver| {
        let (answer, mut out) = (solver.answer(Quality::Best)?, CaseOutput::new(solver));
        if job.json {
            out.json(json::claim(solver, &answer))?;
        } else {
            out.lines(&job.heading(solver))?;
            review::claim(solver, &answer, &mut |text| out.lines(text))?;
        }
        let status = if answer.solution.is_some() { Status::Refuted } else { Status::Answered };
        Ok(Reply { status, ..out.into() })
    }))
}
