//! `puzzlerun analyze`

use super::cases::Reply;
use super::job::Job;
use super::options::{Needs, Target};
use super::sweep::{self, Sweep};
use super::table::Table;
use super::{Outcome, console};
use crate::api::host::{Analysis, Quality, Solver};
use crate::api::objects;
use crate::base::diagnostic::one_line;
use crate::base::limits::Run;
use crate::lang::typing::rules::{Contest, Rules};
use crate::render::{json, review, text, valuation};

/// Count the best solutions and the dead ends, and say how hard a level is
#[derive(clap::Args)]
#[command(after_help = "Examples:
  puzzlerun analyze missionaries
  puzzlerun analyze sokoban --input-file levels.txt
  puzzlerun analyze hanoi --sweep discs=1..6

Several levels give one table, with a row for each.")]
pub struct Args {
    /// Analyze for each value of an input, as in n=1..10 or n=5,7,9, and print a table; may be repeated
    #[arg(long, value_name = "NAME=VALUES")]
    sweep: Vec<Sweep>,
    #[command(flatten)]
    target: Target,
}

pub fn run(args: Args) -> Outcome {
    let job =
        Job { takes_levels: true, ..args.target.open(Needs { swept: &args.sweep, ..Needs::default() })? };
    let columns = columns(&job.rules);
    if !args.sweep.is_empty() {
        return sweep::run(job, &args.sweep, &columns, |job, solver, row| match job.json {
            true => row.object(solver, objects::analyzed(solver)?),
            false => cells(solver).map(|cells| row.cells(cells)),
        });
    }
    if job.json {
        return Ok(
            job.answer(|solver| Ok(json::line(solver.case.number, &objects::analyzed(solver)?).into()))
        );
    }
    if job.cases().nth(1).is_none_or(|second| second.is_err()) {
        return Ok(job.answer(|solver| Ok(Reply::from(job.heading(solver) + &description(solver)?))));
    }
    let table = Table([("level", 5)].into_iter().chain(columns).collect());
    console::print(&table.header());
    Ok(job.answer(|solver| {
        Ok(table.line([solver.case.number.to_string()].into_iter().chain(cells(solver)?)).into())
    }))
}

fn description(solver: &Solver) -> Run<String> {
    if solver.case.rules.valued.is_some() {
        let census = solver.value_census()?;
        return text::gathered(|out| valuation::census(solver, &census, out));
    }
    let analysis = solver.analyze()?;
    let why = if analysis.hardest.is_none() { solver.answer(Quality::Best)?.why } else { None };
    review::analysis(solver, &analysis, why.as_ref())
}

/// The heading and the width of each column that [`cells`] fills.
fn columns(rules: &Rules) -> Vec<(&'static str, usize)> {
    match rules.valued.as_ref().map(|valued| valued.contest) {
        Some(Contest::Verdict) => {
            vec![("positions", 9), ("value", 16), ("move", 12), ("won", 9), ("lost", 9), ("drawn", 9)]
        }
        Some(_) => vec![("positions", 9), ("value", 16), ("move", 12)],
        None => {
            let cost = (!rules.counts_moves()).then_some((rules.cost_word(), 5));
            let rest = [
                ("solutions", 9),
                ("dead ends", 9),
                ("forced", 6),
                ("lost at", 7),
                ("at random", 9),
                ("in fewest", 9),
            ];
            [("states", 9), ("moves", 5)].into_iter().chain(cost).chain(rest).collect()
        }
    }
}

fn cells(solver: &Solver) -> Run<Vec<String>> {
    if solver.case.rules.valued.is_some() {
        let census = solver.value_census()?;
        let (value, best) = (&census.start.value, census.start.best.as_deref().unwrap_or("-"));
        let counts = census.verdicts.iter().flat_map(|counts| [counts.won, counts.lost, counts.drawn]);
        let cells = [
            census.positions.to_string(),
            value.decimal().unwrap_or_else(|| valuation::brief(value)),
            one_line(best).into(),
        ];
        return Ok(cells.into_iter().chain(counts.map(|count| count.to_string())).collect());
    }
    let Analysis { states, best, ways, dead_ends, difficulty, .. } = solver.analyze()?;
    let or_dash = |cell: Option<String>| cell.unwrap_or("-".into());
    let mut cells = vec![states.to_string(), or_dash(best.as_ref().map(|walk| walk.steps.len().to_string()))];
    if !solver.case.rules.counts_moves() {
        cells.push(or_dash(best.map(|walk| solver.cost(&walk)).transpose()?.map(|cost| cost.to_string())));
    }
    cells.extend([ways.map_or("endless".into(), |ways| ways.to_string()), dead_ends.to_string()]);
    if let Some(difficulty) = difficulty {
        cells.push(difficulty.forced_moves.to_string());
        cells.push(difficulty.first_losing_move.map_or("never".into(), |number| number.to_string()));
        cells.extend(review::chances(&difficulty));
    }
    Ok(cells)
}
