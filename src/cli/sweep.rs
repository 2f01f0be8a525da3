//! `--sweep`: runs a command for each combination of values of some inputs, and prints the results as a table.

use std::collections::HashSet;
use std::ops::RangeInclusive;
use std::str::FromStr;

use itertools::{Either, Itertools};
use serde::Serialize;
use serde_json::Value as Json;

use super::case_output::CaseOutput;
use super::cases::report;
use super::job::Job;
use super::options::assignment;
use super::table::Table;
use super::{Outcome, Status, console};
use crate::api::host::{Layers, Role, Solver};
use crate::base::diagnostic::one_line;
use crate::base::limits::{During, Halt, Run, Task, keep_unless_halted};
use crate::lang::typing::rules::Cases;
use crate::render::json;

#[derive(Clone)]
pub struct Sweep {
    name: String,
    /// The items of the list, of which there is at least one.
    items: Vec<Item>,
}

#[derive(Clone)]
enum Item {
    /// A range that is not empty, or one number.
    Numbers(RangeInclusive<i64>),
    Word(String),
}

/// Receives a command's result for one combination of values.
pub struct Row<'a> {
    /// The values of the swept inputs, as a JSON object keyed by name.
    sweep: &'a Json,
    cells: Option<Vec<String>>,
    /// The layers that `stats` had finished counting, if a limit stopped it.
    pub finished: Option<Layers>,
}

impl Row<'_> {
    pub fn cells(&mut self, cells: Vec<String>) {
        self.cells = Some(cells);
    }

    /// Prints the row as JSON.
    pub fn object(&self, solver: &Solver, object: impl Serialize) -> Run<()> {
        let mut out = CaseOutput::new(solver);
        out.json(self.swept(object))?;
        console::print(&out.rest());
        Ok(())
    }

    fn swept(&self, object: impl Serialize) -> impl Serialize {
        #[derive(Serialize)]
        struct Swept<'a, T> {
            #[serde(flatten)]
            object: T,
            sweep: &'a Json,
        }
        Swept { object, sweep: self.sweep }
    }
}

impl FromStr for Sweep {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, list) = assignment(text)?;
        let items = list.split(',').map(|item| Item::parse(item.trim())).collect::<Option<_>>();
        Ok(Self {
            name,
            items: items.ok_or("give a range that is not empty, as in n=1..10, or a list, as in n=5,7,9")?,
        })
    }
}

impl Item {
    fn parse(text: &str) -> Option<Self> {
        let number = |text: &str| text.trim().parse::<i64>().ok();
        let numbers = match (text.split_once(".."), number(text)) {
            (Some((low, high)), _) => match high.strip_prefix('<') {
                Some(end) => number(low)?..=number(end)?.checked_sub(1)?,
                None => number(low)?..=number(high)?,
            },
            // A word such as `0110` keeps its spelling.
            (None, Some(only)) if only.to_string() == text => only..=only,
            _ => return (!text.is_empty()).then(|| Self::Word(text.into())),
        };
        (!numbers.is_empty()).then_some(Self::Numbers(numbers))
    }
}

impl Sweep {
    /// The input that is swept.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn first(&self) -> String {
        self.values().next().as_ref().map(text_of).unwrap_or_default()
    }

    fn values(&self) -> impl Iterator<Item = Json> + Clone {
        self.items.iter().flat_map(|item| match item {
            Item::Numbers(range) => Either::Left(range.clone().map(Json::from)),
            Item::Word(word) => Either::Right(std::iter::once(word.as_str().into())),
        })
    }

    fn width(&self) -> usize {
        let width = |item: &Item| match item {
            Item::Numbers(range) => range.start().to_string().len().max(range.end().to_string().len()),
            Item::Word(word) => word.chars().count(),
        };
        self.items.iter().map(width).max().unwrap_or(0)
    }
}

fn text_of(value: &Json) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

/// Runs the sweep. Each of `columns` is a heading and a width.
///
/// A combination of values that the file refuses as input is marked, and the sweep goes on. That is an error only if
/// the file refuses them all, since the cause is then probably in the rest of the input.
pub fn run(
    mut job: Job,
    sweeps: &[Sweep],
    columns: &[(&str, usize)],
    command: impl Fn(&Job, &Solver, &mut Row) -> Run<()>,
) -> Outcome {
    let has_cases = !matches!(job.rules.cases, Cases::One | Cases::OneOrMore) || job.cases().nth(1).is_some();
    let keys = sweeps
        .iter()
        .map(|sweep| (sweep.name.as_str(), sweep.width()))
        .chain(has_cases.then_some(("case", 4)));
    let table = Table(keys.chain(columns.iter().copied()).collect());
    let mut header = (!job.json).then(|| table.header());

    let (mut status, mut noted) = (Status::Answered, HashSet::new());
    let (mut first_refusal, mut has_read_any) = (None, false);
    for values in sweeps.iter().map(Sweep::values).multi_cartesian_product() {
        let named = || sweeps.iter().map(Sweep::name).zip(&values);
        for (name, value) in named() {
            job.given.set(&job.session.rules, name, &text_of(value))?;
        }
        let sweep: Json = named().map(|(name, value)| (name, value.clone())).collect();
        let place = || {
            format!("with {}", named().map(|(name, value)| format!("{name} = {}", text_of(value))).join(", "))
        };
        for (case, number) in job.cases().zip(1..) {
            let mut row = Row { sweep: &sweep, cells: None, finished: None };
            let is_refused = matches!(case, Err(Halt::Error(_)));
            has_read_any |= !is_refused;
            let outcome = job.check_limits(case).and_then(|case| {
                keep_unless_halted(case, |case| {
                    job.ask(case, Role { counts_forms: job.counts_forms, ..Role::default() }, |solver| {
                        let is_new = |note: &&String| noted.insert((*note).clone());
                        solver.notes.iter().filter(is_new).for_each(|note| console::note(note));
                        command(&job, solver, &mut row).during(Task::Output)
                    })
                })
                .map(drop)
            });
            outcome.as_ref().err().filter(|_| !is_refused).map_or(status, Status::of).record();
            match &outcome {
                Err(Halt::Stopped(stop)) if job.json => {
                    console::print(&match &row.finished {
                        Some(layers) => json::line(number, &row.swept(json::stopped_stats(**stop, layers))),
                        None => json::line(number, &row.swept(json::stop(**stop))),
                    });
                }
                Err(Halt::Stopped(_)) => row.cells(vec!["stopped".into()]),
                Err(Halt::Error(error)) if is_refused && job.json => {
                    let refused = serde_json::json!({ "status": "refused", "why": [error.message()] });
                    console::print(&json::line(number, &row.swept(refused)));
                }
                Err(Halt::Error(_)) if is_refused => row.cells(vec!["refused".into()]),
                Ok(()) | Err(Halt::Error(_)) => {}
            }
            if let Some(cells) = row.cells {
                let keys = values.iter().map(|value| one_line(&text_of(value)).into_owned());
                let keys = keys.chain(has_cases.then(|| number.to_string()));
                console::print(&(header.take().unwrap_or_default() + &table.line(keys.chain(cells))));
            }
            match outcome {
                Ok(()) => {}
                Err(Halt::Error(error)) if is_refused => {
                    console::note(&format!("refused {}: {}", place(), error.message()));
                    first_refusal.get_or_insert_with(|| (error, place()));
                    // A refusal takes no search, so nothing else would notice a limit in a long run of them.
                    if let Err(limit) = job.limits().poll_clock() {
                        return Ok(report(limit.into(), &job.rules, Some(place())));
                    }
                }
                Err(halt) => {
                    let goes_on = job.recover(&halt);
                    status = status.max(report(halt, &job.rules, Some(place())));
                    if !goes_on {
                        return Ok(status);
                    }
                }
            }
        }
    }
    Ok(match first_refusal.filter(|_| !has_read_any) {
        Some((error, place)) => report(error.into(), &job.rules, Some(place)),
        None => status,
    })
}
