//! `puzzlerun solve`

use serde_json::Value as Json;

use super::cases::Reply;
use super::options::{Job, Needs, Target, positive};
use super::sweep::{self, Row, Sweep};
use super::{Outcome, console, states};
use crate::analyze::{answer, transcript};
use crate::diagnostic::{Diagnostic, grouped};
use crate::engine::Space;
use crate::instance::Walk;
use crate::limits::Run;
use crate::render::{json, text};
use crate::solve::Solver;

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
        let columns = [("answer", 10), ("moves", 5), ("cost", 4)];
        let columns = &columns[..if job.rules.counts_moves() { 2 } else { 3 }];
        return sweep::run(job, &args.sweep, columns, |job, space| {
            args.resumed(space, |solver| row(job, solver))
        });
    }
    if is_implied && job.rules.goal.is_none() {
        return Ok(states::list(&job, &states::Form::default()));
    }
    let answer = |space: &Space| args.resumed(space, |solver| args.answer(&job, solver)).map(Reply::from);
    Ok(if args.all { job.in_turn(answer) } else { job.answer(answer) })
}

impl Args {
    /// Asks a question of the case as it is after the moves of `--after`.
    fn resumed<T>(&self, space: &Space, ask: impl FnOnce(&Solver) -> Run<T>) -> Run<T> {
        let Some(moves) = &self.after else { return ask(&Solver::new(space)) };
        let walks = transcript::read(space, moves, 0)?.map_err(|stumble| {
            Diagnostic::new("the moves of `--after` cannot be made").note(stumble.problem)
        })?;
        ask(&Solver::new(&space.begun_at(walks.iter().flat_map(Walk::end).copied().collect())?))
    }

    fn answer(&self, job: &Job, solver: &Solver) -> Run<String> {
        let (solution, rules) = (solver.solution()?, &job.rules);
        let all = if self.all && solution.is_some() { Some(self.solutions(solver)?) } else { None };
        if job.json {
            return self.json(solver, all.as_deref());
        }
        let is_templated = if solution.is_some() { &rules.solved } else { &rules.unsolved }.is_some();
        let heading = if is_templated && !self.trace { String::new() } else { job.heading(solver.space) };
        let Some(walks) = all else { return Ok(heading + &self.text(solver, solution)?) };
        let shown = walks.iter().map(|walk| self.text(solver, Some(walk))).collect::<Run<Vec<_>>>()?;
        let gap = if shown.iter().all(|text| text.lines().count() == 1) { "" } else { "\n" };
        Ok(heading + &shown.join(gap))
    }

    fn text(&self, solver: &Solver, solution: Option<&Walk>) -> Run<String> {
        if let Some(walk) = solution.filter(|_| self.trace) {
            return text::trace(solver.space, walk);
        }
        let mut answer = answer::for_reading(solver, solution)?;
        if self.why && solution.is_none() && answer.printed.is_some() {
            answer.why = solver.why()?;
        }
        text::answer(solver.space, &answer)
    }

    fn json(&self, solver: &Solver, all: Option<&[Walk]>) -> Run<String> {
        let (space, answer) = (solver.space, answer::find(solver)?);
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
}

fn row(job: &Job, solver: &Solver) -> Run<Row> {
    if job.json {
        return json::answer(solver.space, &answer::find(solver)?).map(Row::Object);
    }
    Ok(match solver.solution()? {
        Some(walk) => {
            Row::Cells(vec!["solved".into(), walk.steps.len().to_string(), solver.cost(walk)?.to_string()])
        }
        None => Row::Cells(vec!["impossible".into()]),
    })
}
