//! `solve` and `verify` for a game, or for a puzzle with chance.

use super::case_output::CaseOutput;
use super::cases::Reply;
use super::job::Job;
use super::sweep::{self, Sweep};
use super::total::Scores;
use super::{Outcome, Status};
use crate::api::host::{Value, Wanted};
use crate::lang::typing::rules::Contest;
use crate::render::{json, text, valuation};

pub fn solve(job: &Job, wanted: Wanted) -> Status {
    let scores = Scores::new(job);
    let is_plain = !job.json && !wanted.line && !wanted.options;
    let status = job.answer(|solver| {
        let (found, mut out) =
            (solver.valuation(Wanted { template: is_plain, ..wanted })?, CaseOutput::new(solver));
        scores.record(solver.case.number, found.score);
        if job.json {
            out.json(valuation::object(solver, &found))?;
        } else if !is_plain || !job.rules.is_silent(found.value != Value::Impossible) {
            out.lines(&if found.printed.is_none() { job.heading(solver) } else { String::new() })?;
            valuation::answer(solver, &found, &mut |lines| out.lines(lines))?;
        }
        Ok(Reply::from(out))
    });
    scores.print_total(status)
}

pub fn sweep(job: Job, sweeps: &[Sweep], contest: Contest) -> Outcome {
    let columns: &[_] = if contest == Contest::Verdict {
        &[("answer", 7), ("moves", 5), ("move", 12)]
    } else {
        &[("value", 12), ("move", 12)]
    };
    sweep::run(job, sweeps, columns, |job, solver, row| {
        let found = solver.valuation(Wanted::default())?;
        if job.json {
            return row.object(solver, valuation::object(solver, &found));
        }
        let mut cells = vec![found.value.decimal().unwrap_or(found.value.status().into())];
        if let Value::Verdict { length, .. } = found.value {
            cells.push(length.map_or("-".into(), |length| length.to_string()));
        }
        cells.extend(found.best.map(|best| crate::base::diagnostic::one_line(&best).into_owned()));
        row.cells(cells);
        Ok(())
    })
}

pub fn verify(job: &Job, moves: &str) -> Status {
    job.answer(|solver| {
        let review = solver.review(moves)?;
        let text = match job.json {
            true => json::line(solver.case.number, &valuation::review_object(solver, &review)),
            false => job.heading(solver) + &text::reasons(&valuation::review(solver, &review)),
        };
        let is_faultless = review.problem.is_none() && review.mistakes.is_empty();
        Ok(Reply {
            status: if is_faultless { Status::Answered } else { Status::Refuted },
            ..Reply::from(text)
        })
    })
}
