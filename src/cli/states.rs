//! `puzzlerun states`

use itertools::Itertools;
use serde::Serialize;

use super::case_output::CaseOutput;
use super::cases::Reply;
use super::job::Job;
use super::options::{Needs, Target};
use super::{Outcome, Status};
use crate::api::host::{Drawn, Order, Solver, Value};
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
  puzzlerun states rubik --where \"depth == 2\" --paths
  puzzlerun states rubik --count
  puzzlerun states rubik --random 5 --paths
  puzzlerun states nim --verdict lost")]
pub struct Args {
    #[command(flatten)]
    options: ListingOptions,
    /// List only the states where this holds. It may name `depth`, the fewest moves from a start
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
    #[arg(long = "strategy")]
    shows_strategy: bool,
    /// Print only how many states there are. Where it can, this uses algebra, and lists none of them
    #[arg(long, conflicts_with_all = ["order", "paths", "draw", "shows_strategy", "random"])]
    count: bool,
    /// Print N random states, each equally likely to be any that can be reached. With --paths, these are fair scrambles
    #[arg(long, value_name = "N", conflicts_with_all = ["order", "verdict", "shows_strategy"])]
    random: Option<usize>,
    /// The seed for --random [default: a new one each time]
    #[arg(long, value_name = "S", requires = "random")]
    seed: Option<u64>,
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
    let seed = options.seed.unwrap_or_else(|| fastrand::u64(..));
    job.answer_sequentially(|solver| {
        if options.count {
            return count(solver, options.verdict, job.json);
        } else if let Some(count) = options.random {
            return random(solver, &solver.random_states(count, seed, options.paths)?, options, job.json);
        }
        let (listing, values) =
            solver.valued_listing(options.order, options.paths, options.verdict, options.shows_strategy)?;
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
            let entry = |(index, &number): (usize, &usize)| Entry {
                state: listing.state(number),
                moves: paths.as_ref().map(|paths| paths.to(number)).unwrap_or_default(),
                value: values.as_ref().map(|values| &values[index]),
            };
            lines(solver, || listing.shown.iter().enumerate().map(entry), options.draw, &mut out)?;
        }
        Ok(Reply::from(out))
    })
}

fn count(solver: &Solver, verdict: Option<Verdict>, as_json: bool) -> Run<Reply> {
    let count = match verdict {
        None => solver.count_states()?,
        Some(_) => solver.valued_listing(Order::Bfs, false, verdict, false)?.0.shown.len().into(),
    };
    let mut out = CaseOutput::new(solver);
    if as_json {
        out.json(serde_json::json!({"status": "complete", "count": count.to_string()}))?
    } else {
        out.lines(&format!("{count}\n"))?
    }
    Ok(Reply::from(out))
}

fn random(solver: &Solver, drawn: &[Drawn], options: &ListingOptions, as_json: bool) -> Run<Reply> {
    let mut out = CaseOutput::new(solver);
    let states = || drawn.iter().map(|one| &one.state[..]);
    let moves = || drawn.iter().map(|one| one.moves.iter().flatten().map(String::as_str).collect_vec());
    if as_json {
        out.json(json::listing(solver, drawn.len(), states, options.paths.then_some(Lazy(moves))))?;
    } else {
        let entries = || states().zip(moves()).map(|(state, moves)| Entry { state, moves, value: None });
        lines(solver, entries, options.draw, &mut out)?;
    }
    Ok(Reply::from(out))
}

/// What is printed of one state.
struct Entry<'a> {
    state: &'a [u64],
    moves: Vec<&'a str>,
    /// Its value, and its first best move.
    value: Option<&'a (Value, Option<String>)>,
}

fn lines<'a, I: Iterator<Item = Entry<'a>>>(
    solver: &Solver,
    entries: impl Fn() -> I,
    draws: bool,
    out: &mut CaseOutput,
) -> Run<()> {
    let (separator, mut text) = (separator(solver, entries())?, String::new());
    out.lines(if solver.case.number > 1 { "\n" } else { "" })?;
    for (index, Entry { state, moves, value }) in entries().enumerate() {
        let mut is_tall = false;
        if draws {
            let lines = Picture::of(solver, state)?.lines(None);
            is_tall = lines.len() > 1;
            text += if is_tall && index > 0 { "\n" } else { "" };
            text += &lines.join("\n");
        } else {
            text::write_cells(solver, state, &mut text);
        }
        if !moves.is_empty() {
            text.push(if is_tall { '\n' } else { '\t' });
            text += &one_line(&moves.join(separator));
        }
        if let Some((value, best)) = value {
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
fn separator<'a>(solver: &Solver, entries: impl Iterator<Item = Entry<'a>>) -> Run<&'static str> {
    for entry in entries.filter(|entry| !entry.moves.is_empty()) {
        solver.limits().poll()?;
        if entry.moves.iter().any(|name| name.chars().count() != 1) {
            return Ok(" ");
        }
    }
    Ok("")
}
