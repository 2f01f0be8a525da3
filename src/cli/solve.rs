//! `puzzlerun solve`

use super::case_output::CaseOutput;
use super::cases::Reply;
use super::job::Job;
use super::options::{Needs, Target, positive};
use super::sweep::{self, Row, Sweep};
use super::total::Scores;
use super::{Outcome, Status, console, external, states, valuation};
use crate::api::host::{Answer, Path, Quality, Rated, Rating, SideLimits, Solver, Wanted};
use crate::api::objects;
use crate::base::diagnostic::{Diagnostic, grouped};
use crate::base::limits::{Bound, During, Halt, Run, Stop, Task};
use crate::lang::instance::Walk;
use crate::render::json;
use crate::render::text::{self, Sink};

/// Find the best solution, or the reason there is none (the default)
#[derive(clap::Args)]
#[command(after_help = "Examples:
  puzzlerun solve pots --input \"3 5 4\" --trace
  puzzlerun solve missionaries --all
  puzzlerun solve pots -i \"3 5 4\" --after \"FILL(1)\" --goal \"a + b == 7\"")]
pub struct Args {
    /// Draw each state beside its move
    #[arg(long)]
    trace: bool,
    /// List every best solution, or the value of every move
    #[arg(long)]
    all: bool,
    /// Find a good solution soon, and say whether it is proved best
    #[arg(long, conflicts_with = "all")]
    any: bool,
    /// The most solutions that `--all` lists
    #[arg(long, value_name = "N", requires = "all", default_value = "1000", value_parser = positive)]
    limit: std::num::NonZero<usize>,
    /// Add the reason for an impossible goal to a templated answer
    #[arg(long)]
    why: bool,
    /// Solve for each value of an input, as in n=1..10 or n=5,7,9, and print a table; may be repeated
    #[arg(long, value_name = "NAME=VALUES", conflicts_with_all = ["trace", "all"])]
    sweep: Vec<Sweep>,
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    external: external::Args,
}

pub fn run(args: Args, is_implied: bool) -> Outcome {
    let mut job = args.external.open(&args.target, Needs { swept: &args.sweep, ..Needs::default() })?;
    if let Some(contest) = job.rules.valued.as_ref().map(|valued| valued.contest) {
        if args.external.are_given() {
            return Err(external::refusal("the value of a game or of a puzzle with chance"));
        }
        if args.any {
            return Err(Diagnostic::new(
                "`--any` looks for a solution, and a game or a puzzle with chance has a value",
            )
            .help("leave it out"));
        }
        let wanted = Wanted { options: args.all, line: args.trace, template: false };
        return if args.sweep.is_empty() {
            Ok(valuation::solve(&job, wanted))
        } else {
            valuation::sweep(job, &args.sweep, contest)
        };
    }
    if !args.sweep.is_empty() {
        let mut columns = vec![("answer", 10), ("moves", 5)];
        if !job.rules.counts_moves() {
            columns.push(("cost", 4));
        }
        if args.any {
            columns.extend([("best", 8), ("bound", 5)]);
        }
        return sweep::run(job, &args.sweep, &columns, |job, solver, row| args.row(job, solver, row));
    }
    let is_listing = is_implied && job.rules.goal.is_none();
    let unsupported_options =
        [(is_listing, "a listing of states"), (args.all, "`--all`"), (args.any, "`--any`")];
    let unsupported =
        unsupported_options.into_iter().find_map(|(is_asked_for, name)| is_asked_for.then_some(name));
    if let Some(unsupported) = unsupported.filter(|_| args.external.are_given()) {
        return Err(external::refusal(unsupported));
    }
    if is_listing {
        return Ok(states::list(&job, &states::ListingOptions::default()));
    }
    job.could_use_disk = unsupported.is_none() && job.rules.counts_moves();
    Ok(args.external.run(&args.target, job, |solver| solver.require_layers(), |job| args.answer_all(job)))
}

impl Args {
    fn answer_all(&self, job: &Job) -> Status {
        let scores = Scores::new(job);
        let answer = |solver: &Solver| {
            let mut out = CaseOutput::new(solver);
            match (self.answer(job, solver, &mut out), solver.unconfirmed_solution()) {
                (Ok(score), _) => {
                    scores.record(solver.case.number, score);
                    Ok(Reply::from(out))
                }
                // Print without limits, since the run's own time may have run out.
                (Err(Halt::Stopped(stop)), Some(walk)) => solver
                    .with_side_limits(SideLimits::NONE, |solver| self.unconfirmed(job, solver, walk, *stop)),
                (Err(halt), _) => Err(halt),
            }
        };
        let status = if self.all || self.any { job.answer_sequentially(answer) } else { job.answer(answer) };
        scores.print_total(status)
    }

    /// Shows a solution that relies on a hint that could not be confirmed. The file's template is not used, as it would
    /// present the solution as the final answer.
    fn unconfirmed(&self, job: &Job, solver: &Solver, walk: &Walk, stop: Stop) -> Run<Reply> {
        let rating = Some(Rating { is_best: false, bound: stop.bound.map(Bound::value) });
        let answer = Answer { solution: Some(walk.clone()), rating, ..Answer::default() };
        let text = match job.json {
            true => json::line(solver.case.number, &json::unconfirmed(solver, walk, stop)?),
            false if self.trace => {
                job.heading(solver) + &text::gathered(|out| text::trace(solver, walk, rating, out))?
            }
            false => job.heading(solver) + &text::gathered(|out| text::answer(solver, &answer, out))?,
        };
        Ok(Reply { halt: Some(Halt::Stopped(stop.into())), ..text.into() })
    }

    fn quality(&self) -> Quality {
        if self.any { Quality::Any } else { Quality::Best }
    }

    /// Prints the answer to a case, and returns the case's score for the file's `total`.
    fn answer(&self, job: &Job, solver: &Solver, out: &mut CaseOutput) -> Run<Option<i64>> {
        let is_listed = self.all && solver.solution()?.is_some();
        let all = is_listed.then(|| self.solutions(solver).during(Task::Analysis)).transpose()?;
        if job.json {
            return self.json(solver, all.as_deref(), out);
        }
        let wanted = if self.trace { job.rules.scored_facts() } else { job.rules.output_facts() };
        let rated = solver.rated(self.quality(), wanted)?;
        let score = match &rated {
            Some(Rated { walk, .. }) if job.rules.total.is_some() => solver.score(walk)?,
            _ => None,
        };
        let is_asked_for = self.trace || self.all || (self.why && rated.is_none());
        if is_asked_for || !job.rules.is_silent(rated.is_some()) {
            self.print(job, solver, rated, all, &mut |lines| out.lines(lines))?;
        } else if let Some(Rated { rating, .. }) = rated.filter(|rated| !rated.rating.is_best) {
            note_rating(solver, rating);
        }
        Ok(score)
    }

    fn print(
        &self,
        job: &Job,
        solver: &Solver,
        rated: Option<Rated>,
        all: Option<Vec<Path>>,
        out: Sink,
    ) -> Run<()> {
        if self.trace || job.rules.template(rated.is_some()).is_none() {
            out(&job.heading(solver))?;
        }
        let Some(paths) = all else {
            let (solution, rating) = rated.map(|Rated { walk, rating }| (walk, rating)).unzip();
            return self.text(solver, solution.as_ref(), rating.filter(|_| self.any), out);
        };
        let gap = self.gap(solver, &paths)?;
        for (index, path) in paths.iter().enumerate() {
            out(if index > 0 { gap } else { "" })?;
            self.text(solver, Some(&solver.replay(path)?), None, out)?;
        }
        Ok(())
    }

    /// The separator between solutions: a blank line, unless every solution fits on one line.
    fn gap(&self, solver: &Solver, paths: &[Path]) -> Run<&'static str> {
        for path in paths {
            let mut lines = 0;
            self.text(solver, Some(&solver.replay(path)?), None, &mut |text| {
                lines += text.lines().count();
                Ok(solver.limits().poll()?)
            })?;
            if lines != 1 {
                return Ok("\n");
            }
        }
        Ok("")
    }

    fn text(&self, solver: &Solver, solution: Option<&Walk>, rating: Option<Rating>, out: Sink) -> Run<()> {
        if let Some(walk) = solution.filter(|_| self.trace) {
            return text::trace(solver, walk, rating, out);
        }
        let mut answer = Answer { rating, ..solver.answer_for_reading(solution)? };
        if let Some(rating) = rating.filter(|_| answer.printed.is_some()) {
            note_rating(solver, rating);
        }
        if self.why && solution.is_none() && answer.printed.is_some() {
            answer.why = Some(solver.why()?);
        }
        text::answer(solver, &answer, out)
    }

    fn json(&self, solver: &Solver, all: Option<&[Path]>, out: &mut CaseOutput) -> Run<Option<i64>> {
        let answer = solver.scored_answer(self.quality())?;
        out.json(objects::solved(solver, &answer, self.trace, all)?)?;
        Ok(answer.score)
    }

    fn solutions(&self, solver: &Solver) -> Run<Vec<Path>> {
        let paths = solver.best_paths(self.limit.get())?;
        match solver.ways_unless_endless()? {
            None => console::note("there are endlessly many best solutions; these repeat no state"),
            Some(ways) if *ways > paths.len().into() => {
                let (listed, ways) = (grouped(paths.len()), grouped(ways));
                console::note(&format!("listing {listed} of {ways} best solutions; `--limit` sets how many"));
            }
            Some(_) => {}
        }
        Ok(paths)
    }

    fn row(&self, job: &Job, solver: &Solver, row: &mut Row) -> Run<()> {
        if job.json {
            return row.object(solver, json::answer(solver, &solver.scored_answer(self.quality())?)?);
        }
        self.cells(job, solver).map(|cells| row.cells(cells))
    }

    fn cells(&self, job: &Job, solver: &Solver) -> Run<Vec<String>> {
        let rated = solver.rated(self.quality(), Default::default())?;
        let Some(Rated { walk, rating }) = rated else { return Ok(vec!["impossible".into()]) };
        let mut cells = vec!["solved".into(), walk.steps.len().to_string()];
        if !job.rules.counts_moves() {
            cells.push(solver.cost(&walk)?.to_string());
        }
        if self.any {
            cells.push(if rating.is_best { "proved" } else { "unproved" }.into());
            cells.extend(rating.bound.map(|bound| bound.to_string()));
        }
        Ok(cells)
    }
}

/// Says in a note how good a solution is, because standard output must hold only the file's template.
fn note_rating(solver: &Solver, rating: Rating) {
    let of_case =
        if solver.case.is_alone { String::new() } else { format!(" of case {}", solver.case.number) };
    console::note(&format!("the solution{of_case} is {}", text::standing(solver, rating)));
}
