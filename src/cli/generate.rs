//! `puzzlerun generate`

use std::num::NonZero;
use std::ops::RangeInclusive;

use itertools::Itertools;
use serde_json::json;

use super::cases::report;
use super::job::Job;
use super::options::{Needs, Target, positive};
use super::{Outcome, Status, console};
use crate::api::host::{Level, LevelSummary, Request, Requirements};
use crate::base::diagnostic::{Diagnostic, counted, printable};
use crate::base::limits::{Halt, Progress, Run, Stop};
use crate::lang::input::{Reader, index_of, runs_to_a_blank_line};
use crate::lang::typing::rules::Cases;
use crate::render::json;

/// Search for inputs that make good levels, starting from the input given
#[derive(clap::Args)]
#[command(mut_arg("after", |after| after.hide(true)), after_help = "Examples:
  puzzlerun generate sokoban --vary level --count 3 --minimal > levels.txt
  puzzlerun generate rush-hour --vary board --length 20..30
  puzzlerun generate pots --input \"3 5 4\" --vary A,B,C

`--max-states` applies to each candidate, and is 1,000,000 unless it is given.")]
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
    /// Want levels with no piece that could be removed without changing the length
    #[arg(long)]
    minimal: bool,
    /// The moves that a best solution may have, such as 10..20, 16.. or 12
    #[arg(long, value_name = "RANGE", default_value = "1..", value_parser = lengths)]
    length: RangeInclusive<usize>,
    #[command(flatten)]
    target: Target,
}

fn lengths(text: &str) -> Result<RangeInclusive<usize>, &'static str> {
    let end = |text: &str, open| if text.trim().is_empty() { Some(open) } else { text.trim().parse().ok() };
    let ends = match (text.split_once("..<"), text.split_once("..")) {
        (Some((low, high)), _) => end(low, 1).zip(end(high, 0).and_then(|high: usize| high.checked_sub(1))),
        (_, Some((low, high))) => end(low, 1).zip(end(high, usize::MAX)),
        _ => text.trim().parse().ok().map(|only| (only, only)),
    };
    ends.map(|(low, high)| low..=high)
        .filter(|range| !range.is_empty())
        .ok_or("give lengths such as 10..20, 16.. or 12")
}

pub fn run(args: Args) -> Outcome {
    let job = args.target.open(Needs::default())?;
    if job.after.is_some() {
        return Err(Diagnostic::new("a level is an input, and no input holds the moves of `--after`")
            .help("leave it out"));
    }
    let varied: Vec<_> = args.vary.iter().map(|name| index_of(&job.rules, name.trim())).try_collect()?;
    let mut printer = LevelPrinter { job: &job, printed: 0, held: Vec::new() };
    let summary = search(&args, &job, &varied, &mut printer);
    printer.finish();
    Ok(match summary {
        Ok(summary) if summary.levels == args.count.get() => Status::Answered,
        Ok(summary) => {
            console::diagnostic(&shortfall(&args, &summary));
            Status::Stopped
        }
        Err(Halt::Stopped(stop)) => {
            // The progress of one candidate's search says nothing about the generation as a whole, so it is left out.
            let stop = Stop { progress: Progress::default(), bound: None, task: None, ..*stop };
            if job.json {
                console::print(&json::line(printer.printed + 1, &json::stop(stop)));
            }
            let found = format!("found {} of {}", printer.printed, counted(args.count, "level"));
            report(Halt::Stopped(stop.into()), &job.rules, [found])
        }
        Err(error) => report(error, &job.rules, None),
    })
}

fn search(args: &Args, job: &Job, varied: &[usize], printer: &mut LevelPrinter) -> Run<LevelSummary> {
    let mut cases = Reader::of_levels(&job.rules, &job.given, job.limits());
    let first = cases.next().ok_or_else(|| Diagnostic::new("the input has no case to start from"))??;
    if cases.next().transpose()?.is_some() {
        console::note("the input has several cases; the search starts from the first");
    }
    let requirements =
        Requirements { lengths: args.length.clone(), is_unique: args.unique, is_minimal: args.minimal };
    let request = Request {
        first: &first,
        given: &job.given,
        varied,
        requirements,
        count: args.count.get(),
        seed: args.seed,
    };
    job.find_levels(&request, &mut |level| printer.print(level))
}

fn shortfall(args: &Args, summary: &LevelSummary) -> Diagnostic {
    let error = Diagnostic::new(format!(
        "gave up after finding {} of {}",
        summary.levels,
        counted(args.count, "level")
    ));
    match summary.longest {
        None => error
            .note("no candidate had a solution within the limit on states")
            .help("start from an input that has one, or raise `--max-states`"),
        Some(longest) => error
            .note(format!("the longest solution of any candidate had {}", counted(longest, "move")))
            .help("ask for less, start from a larger input, or try another `--seed`"),
    }
}

struct LevelPrinter<'a> {
    job: &'a Job,
    printed: u64,
    /// Levels held back until the end, for a format in which the count of cases comes first.
    held: Vec<String>,
}

impl LevelPrinter<'_> {
    fn print(&mut self, Level { text, length }: Level) {
        self.printed += 1;
        if self.job.json {
            let input = self.job.rules.cases.only(&text);
            let level = json!({ "status": "level", "input": input, "length": length });
            return console::print(&json::line(self.printed, &level));
        }
        let gap = if self.printed > 1
            && (text.contains('\n') || self.job.rules.inputs.iter().any(runs_to_a_blank_line))
        {
            "\n"
        } else {
            ""
        };
        let text = format!("{gap}{}\n", printable(&text));
        if self.job.rules.cases == Cases::Counted {
            self.held.push(text);
        } else {
            console::print(&text);
        }
        console::note(&format!("level {} takes {}", self.printed, counted(length, "move")));
    }

    fn finish(&self) {
        if !self.held.is_empty() {
            console::print(&format!("{}\n{}", self.held.len(), self.held.concat()));
        }
    }
}
