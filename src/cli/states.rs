//! `puzzlerun states`

use serde::Serialize;

use super::case_output::CaseOutput;
use super::cases::Reply;
use super::job::Job;
use super::options::{Needs, Target};
use super::{Outcome, Status};
use crate::api::host::{Listing, Order, Paths, Solver, Value};
use crate::base::diagnostic::{Diagnostic, one_line};
use crate::base::limits::Run;
use crate::lang::spec::Verdict;
use crate::render::json::{self, Lazy};
use crate::render::picture::Picture;
use crate::render::{text, valuation};

/// List the states that can be reached
#[derive(clap::Args)]
#[command(after_help = "Examples:
  puzzlerun states balls --order dfs --paths
  puzzlerun states pots -i \"3 5 4\" --where \"a + b == 4\"
  puzzlerun states nim --verdict lost")]
pub struct Args {
    #[command(flatten)]
    options: ListingOptions,
    /// List only the states where this holds
    #[arg(long = "where", value_name = "EXPR", allow_hyphen_values = true)]
    filter: Option<String>,
    #[command(flatten)]
    target: Target,
}

#[derive(clap::Args, Default)]
pub struct ListingOptions {
    /// The order of the list
    #[arg(long, value_enum, default_value_t)]
    order: Order,
    /// Add the moves that lead to each state
    #[arg(long)]
    paths: bool,
    /// Draw each state
    #[arg(long)]
    draw: bool,
    /// In a game, list only the positions that have this verdict for the player to move
    #[arg(long, value_enum)]
    verdict: Option<Verdict>,
    /// In a game or a puzzle with chance, add each position's value and its first best move
    #[arg(long)]
    strategy: bool,
}

pub fn run(args: Args, is_implied: bool) -> Outcome {
    let job =
        args.target.open(Needs { filter: args.filter.as_deref(), counts_forms: true, ..Needs::default() })?;
    if is_implied && job.rules.goal.is_some() {
        return Err(Diagnostic::new("these options are for `states`, and a puzzle with a goal is solved")
            .help(format!("write `puzzlerun states {} ...`", args.target.file.display())));
    }
    Ok(list(&job, &args.options))
}

pub fn list(job: &Job, options: &ListingOptions) -> Status {
    job.answer_sequentially(|solver| {
        let mut listing = solver.listing(options.order, options.paths)?;
        let is_valued = options.verdict.is_some() || options.strategy;
        let values = is_valued
            .then(|| solver.value_listing(&mut listing, options.verdict, options.strategy))
            .transpose()?;
        let values = values.filter(|_| options.strategy);
        let paths = options.paths.then(|| listing.paths()).transpose()?;
        let mut out = CaseOutput::new(solver);
        if job.json {
            let numbers = || listing.shown.iter().copied();
            let paths =
                paths.as_ref().map(|paths| Lazy(move || numbers().map(move |number| paths.to(number))));
            let states = || numbers().map(|number| listing.state(number));
            #[derive(Serialize)]
            struct Object<L, V> {
                #[serde(flatten)]
                listing: L,
                #[serde(skip_serializing_if = "Option::is_none")]
                strategy: Option<V>,
            }
            let strategy = values.as_ref().map(|values| {
                Lazy(move || values.iter().map(|(value, best)| valuation::with_move(value, best.as_deref())))
            });
            out.json(Object {
                listing: json::listing(solver, listing.shown.len(), states, paths),
                strategy,
            })?;
        } else {
            lines(solver, &listing, paths.as_ref(), values.as_deref(), options.draw, &mut out)?;
        }
        Ok(Reply::from(out))
    })
}

fn lines(
    solver: &Solver,
    listing: &Listing,
    paths: Option<&Paths>,
    values: Option<&[(Value, Option<String>)]>,
    draws: bool,
    out: &mut CaseOutput,
) -> Run<()> {
    let separator = paths.map_or(Ok(""), |paths| separator(solver, listing, paths))?;
    let mut text = String::new();
    out.lines(if solver.case.number > 1 { "\n" } else { "" })?;
    for (index, &number) in listing.shown.iter().enumerate() {
        let mut is_tall = false;
        if draws {
            let lines = Picture::of(solver, listing.state(number))?.lines(None);
            is_tall = lines.len() > 1;
            text += if is_tall && index > 0 { "\n" } else { "" };
            text += &lines.join("\n");
        } else {
            text::write_cells(solver, listing.state(number), &mut text);
        }
        if let Some(moves) = paths.map(|paths| paths.to(number)).filter(|moves| !moves.is_empty()) {
            text.push(if is_tall { '\n' } else { '\t' });
            text += &one_line(&moves.join(separator));
        }
        if let Some((value, best)) = values.map(|values| &values[index]) {
            text.push(if is_tall { '\n' } else { '\t' });
            text += &valuation::brief(value);
            text.extend(best.iter().map(|best| format!("\t{}", one_line(best))));
        }
        text.push('\n');
        out.lines(&text)?;
        text.clear();
    }
    Ok(())
}

/// The separator between moves: nothing if every name that is shown is a single character, and otherwise a space.
fn separator(solver: &Solver, listing: &Listing, paths: &Paths) -> Run<&'static str> {
    for &number in &listing.shown {
        solver.limits().poll()?;
        if paths.to(number).iter().any(|name| name.chars().count() != 1) {
            return Ok(" ");
        }
    }
    Ok("")
}
