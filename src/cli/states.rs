//! `puzzlerun states`

use serde_json::{Value as Json, json};

use super::cases::Reply;
use super::options::{Job, Needs, Target};
use super::{Outcome, Status, console};
use crate::analyze::listing::{Listing, Order};
use crate::diagnostic::{Diagnostic, printable};
use crate::engine::Space;
use crate::limits::Run;
use crate::render::picture::Picture;
use crate::render::{json, text};

/// About how many bytes are printed at once.
const CHUNK: usize = 1 << 16;

/// List the states that can be reached
#[derive(clap::Args)]
#[command(after_help = "Examples:
  puzzlerun states balls --order dfs --paths
  puzzlerun states pots -i \"3 5 4\" --where \"a + b == 4\"")]
pub struct Args {
    #[command(flatten)]
    form: Form,
    /// List only the states where this holds
    #[arg(long = "where", value_name = "EXPR", allow_hyphen_values = true)]
    filter: Option<String>,
    #[command(flatten)]
    target: Target,
}

#[derive(clap::Args, Default)]
pub struct Form {
    /// The order of the list
    #[arg(long, value_enum, default_value_t)]
    order: Order,
    /// Add the moves that lead to each state
    #[arg(long)]
    paths: bool,
    /// Draw each state
    #[arg(long)]
    draw: bool,
}

pub fn run(args: Args, is_implied: bool) -> Outcome {
    let job = args.target.open(Needs { filter: args.filter.as_deref(), ..Needs::default() })?;
    if is_implied && job.rules.goal.is_some() {
        return Err(Diagnostic::new("these options are for `states`, and a puzzle with a goal is solved")
            .help(format!("write `puzzlerun states {} ...`", args.target.file.display())));
    }
    Ok(list(&job, &args.form))
}

pub fn list(job: &Job, form: &Form) -> Status {
    job.in_turn(|space| {
        let listing = Listing::new(space, form.order, form.paths)?;
        let names = if form.paths { listing.last_moves()? } else { Vec::new() };
        let path = |number| {
            let mut path: Vec<_> = listing.way_back(number).map(|state| names[state].as_str()).collect();
            path.reverse();
            path
        };
        let path = form.paths.then_some(&path as &Paths);
        if job.json { Ok(object(space, &listing, path)) } else { lines(space, &listing, path, form.draw) }
            .map(Reply::from)
    })
}

/// The names of the moves to a state.
type Paths<'a> = dyn Fn(usize) -> Vec<&'a str> + 'a;

fn object(space: &Space, listing: &Listing, path: Option<&Paths>) -> String {
    let states: Json =
        listing.shown.iter().map(|&number| json::state(space, listing.state(number))).collect();
    let mut object = json!({ "status": "complete", "count": listing.shown.len(), "states": states });
    if let Some(path) = path {
        object["paths"] = listing.shown.iter().map(|&number| path(number)).collect();
    }
    json::line(space.case.number, &object)
}

/// Prints the list but for its last part, which it returns.
fn lines(space: &Space, listing: &Listing, path: Option<&Paths>, draws: bool) -> Run<String> {
    let is_letter = |name: &str| name.chars().count() == 1;
    let are_letters =
        path.is_some_and(|path| listing.shown.iter().all(|&n| path(n).into_iter().all(is_letter)));
    let mut text = String::from(if space.case.number > 1 { "\n" } else { "" });
    for (index, &number) in listing.shown.iter().enumerate() {
        let mut is_tall = false;
        if draws {
            let lines = Picture::of(space, listing.state(number))?.lines(None);
            is_tall = lines.len() > 1;
            text += if is_tall && index > 0 { "\n" } else { "" };
            text += &lines.join("\n");
        } else {
            text::write_cells(space, listing.state(number), &mut text);
        }
        if let Some(moves) = path.map(|path| path(number)).filter(|moves| !moves.is_empty()) {
            text.push(if is_tall { '\n' } else { '\t' });
            text += &moves.join(if are_letters { "" } else { " " });
        }
        text.push('\n');
        if text.len() >= CHUNK {
            console::print(&printable(&std::mem::take(&mut text)));
            space.limits().poll()?;
        }
    }
    Ok(printable(&text).into_owned())
}
