//! `puzzlerun generate`

use std::num::NonZero;
use std::ops::RangeInclusive;

use itertools::Itertools;

use super::cases::report;
use super::job::Job;
use super::options::{Needs, Target, positive};
use super::{Outcome, Status, console};
use crate::api::host::{Generated, Level, NearMiss, Request, Requirements, SignCount};
use crate::base::diagnostic::{Diagnostic, counted, printable};
use crate::base::limits::{Halt, Progress, Run, Stop};
use crate::lang::input::{index_of, runs_to_a_blank_line};
use crate::lang::typing::rules::Cases;
use crate::render::json;

/// Search for inputs that make good levels, starting from the input given
#[derive(clap::Args)]
#[command(mut_arg("after", |after| after.hide(true)), after_help = "Examples:
  puzzlerun generate sokoban --vary level --count 3 --minimal > levels.txt
  puzzlerun generate sokoban --vary level --sign '$=3..4'
  puzzlerun generate rush-hour --vary board --length 20..30
  puzzlerun generate pots --input \"3 5 4\" --vary A,B,C \\
      --where \"count(m == 'DROP(1)' for m in result.moves) == 2\"

The levels are printed from easy to hard. `--max-states` applies to each candidate, and is 1,000,000 unless it is given.")]
pub struct Args {
    /// The inputs to change: a board is rearranged, and numbers are drawn from their types
    #[arg(long, value_name = "NAME", required = true, value_delimiter = ',')]
    vary: Vec<String>,
    /// How many levels to find
    #[arg(long, value_name = "N", default_value = "1", value_parser = positive)]
    count: NonZero<usize>,
    /// Each seed gives its own levels, and always the same
    #[arg(long, value_name = "N", default_value_t)]
    seed: u64,
    /// Want levels with only one best solution
    #[arg(long)]
    unique: bool,
    /// Remove every piece that can go without changing the length of the solution
    #[arg(long)]
    minimal: bool,
    /// The moves that a best solution may have, such as 10..20, 16.. or 12
    #[arg(long, value_name = "RANGE", default_value = "1..", value_parser = lengths)]
    length: RangeInclusive<usize>,
    /// How many of a sign the board may have, such as '$=2..4'; may be repeated
    #[arg(long = "sign", value_name = "SIGN=RANGE", allow_hyphen_values = true, value_parser = sign_count)]
    signs: Vec<SignCount>,
    /// A condition on the first best solution, which may name `result.moves` and the like
    #[arg(long = "where", value_name = "EXPR", allow_hyphen_values = true)]
    condition: Option<String>,
    #[command(flatten)]
    target: Target,
}

fn lengths(text: &str) -> Result<RangeInclusive<usize>, &'static str> {
    range(text, 1).ok_or("give lengths such as 10..20, 16.. or 12")
}

fn sign_count(text: &str) -> Result<SignCount, &'static str> {
    let count = text
        .rsplit_once('=')
        .and_then(|(sign, counts)| Some(SignCount { sign: sign.into(), range: range(counts, 0)? }));
    count.ok_or("give a sign, `=` and a range, such as '$=2..4'")
}

/// A range that is not empty. It begins at `least` if its first number is left out.
fn range(text: &str, least: usize) -> Option<RangeInclusive<usize>> {
    let end = |text: &str, open| if text.trim().is_empty() { Some(open) } else { text.trim().parse().ok() };
    let ends = match (text.split_once("..<"), text.split_once("..")) {
        (Some((low, high)), _) => {
            end(low, least).zip(end(high, 0).and_then(|high: usize| high.checked_sub(1)))
        }
        (_, Some((low, high))) => end(low, least).zip(end(high, usize::MAX)),
        _ => text.trim().parse().ok().map(|only| (only, only)),
    };
    ends.map(|(low, high)| low..=high).filter(|range| !range.is_empty())
}

pub fn run(args: Args) -> Outcome {
    let needs = Needs { solution_filter: args.condition.as_deref(), ..Needs::default() };
    let job = Job { takes_levels: true, ..args.target.open(needs)? };
    if job.after.is_some() {
        return Err(Diagnostic::new("a level is an input, and no input holds the moves of `--after`")
            .help("leave it out"));
    }
    let varied: Vec<_> = args.vary.iter().map(|name| index_of(&job.rules, name.trim())).try_collect()?;
    let Generated { levels, ending } = search(&args, &job, &varied)
        .unwrap_or_else(|halt| Generated { levels: Vec::new(), ending: Err(halt) });
    let found = format!("{} of {}", levels.len(), counted(args.count, "level"));
    let next_number = levels.len() as u64 + 1;
    let is_complete = levels.len() == args.count.get();
    ending
        .as_ref()
        .map_or_else(Status::of, |_| if is_complete { Status::Answered } else { Status::Stopped })
        .record();
    print_levels(&job, &levels);
    Ok(match ending {
        Ok(_) if is_complete => Status::Answered,
        Ok(nearest) => {
            give_up(&job, &found, next_number, nearest.as_ref());
            Status::Stopped
        }
        Err(Halt::Stopped(stop)) => {
            // The progress of one candidate's search says nothing about the generation as a whole, so it is left out.
            let stop = Stop { progress: Progress::default(), bound: None, task: None, ..*stop };
            if job.json {
                console::print(&json::line(next_number, &json::stop(stop)));
            }
            report(Halt::Stopped(stop.into()), &job.rules, [format!("found {found}")])
        }
        Err(error) => report(error, &job.rules, None),
    })
}

fn search(args: &Args, job: &Job, varied: &[usize]) -> Run<Generated> {
    let mut cases = job.cases();
    let first = cases.next().ok_or_else(|| Diagnostic::new("the input has no case to start from"))??;
    if cases.next().transpose()?.is_some() {
        console::note("the input has several cases; the search starts from the first");
    }
    let requirements = Requirements {
        lengths: args.length.clone(),
        signs: args.signs.clone(),
        is_unique: args.unique,
        is_minimal: args.minimal,
    };
    let (count, seed) = (args.count.get(), args.seed);
    Ok(job.find_levels(&Request { first: &first, given: &job.given, varied, requirements, count, seed }))
}

/// Prints the levels so that the file reads them back as its cases.
fn print_levels(job: &Job, levels: &[Level]) {
    let rules = &job.rules;
    if rules.cases == Cases::Counted && !job.json && !levels.is_empty() {
        console::print(&format!("{}\n", levels.len()));
    }
    let needs_gaps = rules.cases == Cases::One || rules.inputs.iter().any(runs_to_a_blank_line);
    for (level, number) in levels.iter().zip(1..) {
        if job.json {
            console::print(&json::line(number, &json::level(rules, level)));
            continue;
        }
        let gap = if number > 1 && (needs_gaps || level.text.contains('\n')) { "\n" } else { "" };
        console::print(&format!("{gap}{}\n", printable(&level.text)));
        console::note(&format!("level {number} takes {}", counted(level.length, "move")));
    }
}

/// Says that too few levels were found. The nearest candidate goes to standard error, as it is not a level.
fn give_up(job: &Job, found: &str, number: u64, nearest: Option<&NearMiss>) {
    if job.json {
        console::print(&json::line(number, &json::near_miss(&job.rules, nearest)));
    }
    let error = Diagnostic::new(format!("gave up after finding {found}"));
    let Some(NearMiss { level, flaws, .. }) = nearest else {
        let error = error.note("no other candidate had a solution within the limit on states");
        let help = "start from an input that has one, vary its signs with `--sign`, or raise `--max-states`";
        return console::diagnostic(&error.help(help));
    };
    let note = format!(
        "the nearest candidate is below; it takes {}, and {}",
        counted(level.length, "move"),
        flaws.join(", and ")
    );
    console::diagnostic(
        &error.note(note).help("ask for less, start from a larger input, or try another `--seed`"),
    );
    console::write_stderr(&printable(&level.text));
}
