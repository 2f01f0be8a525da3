//! `puzzlerun solve`

use serde_json::Value as Json;

use super::cases::Reply;
use super::options::{Job, Needs, Target, positive};
use super::sweep::{self, Row, Sweep};
use super::{Outcome, console, states};
use crate::analyze::answer::{self, Answer};
use crate::analyze::transcript;
use crate::diagnostic::{Diagnostic, grouped};
use crate::engine::Space;
use crate::instance::Walk;
use crate::limits::Run;
use crate::render::{json, text};
use crate::solve::{Patience, Rated, Rating, Solver};
use crate::typing::rules::Cases;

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
    /// List every best solution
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
    /// Make these moves first, and go on from there
    #[arg(long, value_name = "MOVES", allow_hyphen_values = true)]
    after: Option<String>,
    /// Solve for each value of an input, and print a table; may be repeated
    #[arg(long, value_name = "NAME=1..10", conflicts_with_all = ["trace", "all"])]
    sweep: Vec<Sweep>,
    #[command(flatten)]
    target: Target,
}

pub fn run(args: Args, is_implied: bool) -> Outcome {
    let job = args.target.open(Needs { swept: sweep::names(&args.sweep), ..Needs::default() })?;
    if !args.sweep.is_empty() {
        let mut columns = vec![("answer", 10), ("moves", 5)];
        if !job.rules.counts_moves() {
            columns.push(("cost", 4));
        }
        if args.any {
            columns.extend([("best", 8), ("bound", 5)]);
        }
        return sweep::run(job, &args.sweep, &columns, |job, space| {
            args.resumed(space, |solver| args.row(job, solver))
        });
    }
    if is_implied && job.rules.goal.is_none() {
        return Ok(states::list(&job, &states::Form::default()));
    }
    let answer = |space: &Space| args.resumed(space, |solver| args.answer(&job, solver)).map(Reply::from);
    Ok(if args.all || args.any { job.in_turn(answer) } else { job.answer(answer) })
}

impl Args {
    /// Asks a question of the case as it is after the moves of `--after`.
    fn resumed<T>(&self, space: &Space, ask: impl FnOnce(&Solver) -> Run<T>) -> Run<T> {
        let Some(moves) = &self.after else { return self.put(space, ask) };
        let walks = transcript::read(space, moves, 0)?.map_err(|stumble| {
            Diagnostic::new("the moves of `--after` cannot be made").note(stumble.problem)
        })?;
        self.put(&space.begun_at(walks.iter().flat_map(Walk::end).copied().collect())?, ask)
    }

    /// An estimate can be too high without ever being seen to be, so under `--any` no claim rests on it.
    fn put<T>(&self, space: &Space, ask: impl FnOnce(&Solver) -> Run<T>) -> Run<T> {
        if self.any { ask(&Solver::new(&space.doubting_estimate()?)) } else { ask(&Solver::new(space)) }
    }

    fn find(&self, solver: &Solver) -> Run<Answer> {
        if self.any { answer::find_any(solver) } else { answer::find(solver) }
    }

    fn answer(&self, job: &Job, solver: &Solver) -> Run<String> {
        let all = if self.all && solver.solution()?.is_some() { Some(self.solutions(solver)?) } else { None };
        if job.json {
            return self.json(solver, all.as_deref());
        }
        let rated = match self.any {
            true if self.trace => solver.any(Patience::default())?,
            true => answer::any_for_template(solver)?,
            false => solver.rated_best()?,
        };
        let is_templated = if rated.is_some() { &job.rules.solved } else { &job.rules.unsolved }.is_some();
        let heading = if is_templated && !self.trace { String::new() } else { job.heading(solver.space) };
        let Some(walks) = all else {
            let (solution, rating) = rated.map(|Rated { walk, rating }| (walk, rating)).unzip();
            return Ok(heading + &self.text(solver, solution.as_ref(), rating.filter(|_| self.any))?);
        };
        let shown = walks.iter().map(|walk| self.text(solver, Some(walk), None)).collect::<Run<Vec<_>>>()?;
        let gap = if shown.iter().all(|text| text.lines().count() == 1) { "" } else { "\n" };
        Ok(heading + &shown.join(gap))
    }

    fn text(&self, solver: &Solver, solution: Option<&Walk>, rating: Option<Rating>) -> Run<String> {
        if let Some(walk) = solution.filter(|_| self.trace) {
            return text::trace(solver.space, walk, rating);
        }
        let mut answer = Answer { rating, ..answer::for_reading(solver, solution)? };
        if let Some(rating) = rating.filter(|_| answer.printed.is_some()) {
            note_standing(solver.space, rating);
        }
        if self.why && solution.is_none() && answer.printed.is_some() {
            answer.why = solver.why()?;
        }
        text::answer(solver.space, &answer)
    }

    fn json(&self, solver: &Solver, all: Option<&[Walk]>) -> Run<String> {
        let (space, answer) = (solver.space, self.find(solver)?);
        let mut object = json::answer(space, &answer)?;
        if let Some(walk) = answer.solution.filter(|_| self.trace) {
            object["path"] = walk.states().map(|state| json::state(space, state)).collect();
        }
        if let Some(walks) = all {
            object["solutions"] = walks.iter().map(|walk| walk.names().collect::<Json>()).collect();
        }
        Ok(json::line(space.case.number, &object))
    }

    fn solutions(&self, solver: &Solver) -> Run<Vec<Walk>> {
        let (_, optimal) = solver.optimal()?;
        let paths = optimal.solutions(self.limit.get())?;
        match optimal.ways()? {
            None => console::note("there are endlessly many best solutions; these repeat no state"),
            Some(ways) if ways > paths.len().into() => {
                let (listed, ways) = (grouped(paths.len()), grouped(ways));
                console::note(&format!("listing {listed} of {ways} best solutions; `--limit` sets how many"));
            }
            Some(_) => {}
        }
        paths.iter().map(|path| solver.space.replay(path)).collect()
    }

    fn row(&self, job: &Job, solver: &Solver) -> Run<Row> {
        if job.json {
            return json::answer(solver.space, &self.find(solver)?).map(Row::Object);
        }
        let rated = if self.any { solver.any(Patience::default())? } else { solver.rated_best()? };
        let Some(Rated { walk, rating }) = rated else { return Ok(Row::Cells(vec!["impossible".into()])) };
        let mut cells = vec!["solved".into(), walk.steps.len().to_string()];
        if !job.rules.counts_moves() {
            cells.push(solver.cost(&walk)?.to_string());
        }
        if self.any {
            cells.push(if rating.is_best { "proved" } else { "unproved" }.into());
            cells.extend(rating.bound.map(|bound| bound.to_string()));
        }
        Ok(Row::Cells(cells))
    }
}

/// A template has standard output to itself, so how good its solution is goes in a note.
fn note_standing(space: &Space, rating: Rating) {
    let of_case = match space.case.rules.cases {
        Cases::One => String::new(),
        _ => format!(" of case {}", space.case.number),
    };
    console::note(&format!("the solution{of_case} is {}", text::standing(space, rating)));
}
