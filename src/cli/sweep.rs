//! `--sweep`: runs a command for each combination of values of some inputs, and prints the results as a table.

use std::collections::HashSet;
use std::ops::RangeInclusive;
use std::str::FromStr;

use itertools::Itertools;
use serde::Serialize;
use serde_json::Value as Json;

use super::case_output::CaseOutput;
use super::cases::report;
use super::job::Job;
use super::options::assignment;
use super::{Outcome, Status, console};
use crate::api::host::{Layers, Role, Solver};
use crate::base::limits::{During, Halt, Run, Task, keep_unless_halted};
use crate::lang::typing::rules::Cases;
use crate::render::json;

#[derive(Clone)]
pub struct Sweep {
    name: String,
    values: RangeInclusive<i64>,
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
        let (name, range) = assignment(text)?;
        let number = |text: &str| text.trim().parse::<i64>().ok();
        let values = range.split_once("..").and_then(|(low, high)| match high.strip_prefix('<') {
            Some(end) => Some(number(low)?..=number(end)?.checked_sub(1)?),
            None => Some(number(low)?..=number(high)?),
        });
        let values = values.filter(|values| !values.is_empty());
        Ok(Self { name, values: values.ok_or("give a range of integers that is not empty, as in n=1..10")? })
    }
}

impl Sweep {
    /// The input that is swept.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn first(&self) -> i64 {
        *self.values.start()
    }
}

/// Runs the sweep. Each of `columns` is a heading and a width. Widths are fixed in advance, as rows are printed as they
/// are found.
pub fn run(
    mut job: Job,
    sweeps: &[Sweep],
    columns: &[(&str, usize)],
    command: impl Fn(&Job, &Solver, &mut Row) -> Run<()>,
) -> Outcome {
    let digits =
        |sweep: &Sweep| sweep.values.start().to_string().len().max(sweep.values.end().to_string().len());
    let has_cases = !matches!(job.rules.cases, Cases::One | Cases::OneOrMore) || job.cases().nth(1).is_some();
    let keys = sweeps
        .iter()
        .map(|sweep| (sweep.name.as_str(), digits(sweep)))
        .chain(has_cases.then_some(("case", 4)));
    let columns: Vec<_> = keys.chain(columns.iter().copied()).collect();
    let line = |cells: Vec<String>| {
        let pad = |(cell, (name, width)): (String, &(&str, usize))| {
            // Pad by hand: `format!` panics at a width over 65,535, and the puzzle's author chooses the name.
            " ".repeat(name.chars().count().max(*width).saturating_sub(cell.chars().count())) + &cell
        };
        cells.into_iter().zip(&columns).map(pad).join("  ") + "\n"
    };
    let mut header = (!job.json).then(|| line(columns.iter().map(|(name, _)| name.to_string()).collect()));

    let (mut status, mut noted) = (Status::Answered, HashSet::new());
    for values in sweeps.iter().map(|sweep| sweep.values.clone()).multi_cartesian_product() {
        let named = || sweeps.iter().map(Sweep::name).zip(&values);
        for (name, value) in named() {
            job.given.set(&job.session.rules, name, &value.to_string())?;
        }
        let sweep: Json = named().map(|(name, &value)| (name, value)).collect();
        for (case, number) in job.cases().zip(1..) {
            let mut row = Row { sweep: &sweep, cells: None, finished: None };
            let outcome = job.check_limits(case).and_then(|case| {
                keep_unless_halted(case, |case| {
                    job.ask(case, Role { counts_forms: job.counts_forms, ..Role::default() }, |solver| {
                        solver
                            .notes
                            .iter()
                            .filter(|&note| noted.insert(note.clone()))
                            .for_each(|note| console::note(note));
                        command(&job, solver, &mut row).during(Task::Output)
                    })
                })
                .map(drop)
            });
            outcome.as_ref().err().map_or(status, Status::of).record();
            match &outcome {
                Err(Halt::Stopped(stop)) if job.json => {
                    console::print(&match &row.finished {
                        Some(layers) => json::line(number, &row.swept(json::stopped_stats(**stop, layers))),
                        None => json::line(number, &row.swept(json::stop(**stop))),
                    });
                }
                Err(Halt::Stopped(_)) => row.cells(vec!["stopped".into()]),
                Ok(()) | Err(Halt::Error(_)) => {}
            }
            if let Some(cells) = row.cells {
                let keys = values.iter().map(i64::to_string).chain(has_cases.then(|| number.to_string()));
                console::print(&(header.take().unwrap_or_default() + &line(keys.chain(cells).collect())));
            }
            let Err(halt) = outcome else { continue };
            let goes_on = job.recover(&halt);
            let place =
                format!("with {}", named().map(|(name, value)| format!("{name} = {value}")).join(", "));
            status = status.max(report(halt, &job.rules, Some(place)));
            if !goes_on {
                return Ok(status);
            }
        }
    }
    Ok(status)
}
