//! `--sweep`: one command for each value of some inputs, as a table.

use std::ops::RangeInclusive;
use std::str::FromStr;

use itertools::Itertools;
use serde_json::{Map, Value as Json};

use super::cases::report;
use super::options::{Job, assignment};
use super::{Outcome, Status, console};
use crate::engine::Space;
use crate::input::Reader;
use crate::limits::{Halt, Limit, Run};
use crate::render::json;
use crate::typing::rules::Cases;

#[derive(Clone)]
pub struct Sweep {
    name: String,
    values: RangeInclusive<i64>,
}

/// What a command has found for one combination of values.
pub enum Row {
    Cells(Vec<String>),
    Object(Json),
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

pub fn names(sweeps: &[Sweep]) -> Vec<&str> {
    sweeps.iter().map(|sweep| sweep.name.as_str()).collect()
}

/// Rows are printed as they are found, so each of the command's `columns` comes with its width.
pub fn run(
    mut job: Job,
    sweeps: &[Sweep],
    columns: &[(&str, usize)],
    command: impl Fn(&Job, &Space) -> Run<Row>,
) -> Outcome {
    let digits =
        |sweep: &Sweep| sweep.values.start().to_string().len().max(sweep.values.end().to_string().len());
    let has_cases = job.rules.cases != Cases::One;
    let keys = sweeps
        .iter()
        .map(|sweep| (sweep.name.as_str(), digits(sweep)))
        .chain(has_cases.then_some(("case", 4)));
    let columns: Vec<_> = keys.chain(columns.iter().copied()).collect();
    let line = |cells: Vec<String>| {
        let pad = |(cell, (name, width)): (String, &(&str, usize))| {
            format!("{cell:>0$}", name.chars().count().max(*width))
        };
        cells.into_iter().zip(&columns).map(pad).join("  ") + "\n"
    };
    let mut header = (!job.json).then(|| line(columns.iter().map(|(name, _)| name.to_string()).collect()));

    let mut status = Status::Answered;
    for values in sweeps.iter().map(|sweep| sweep.values.clone()).multi_cartesian_product() {
        let named = || names(sweeps).into_iter().zip(&values);
        for (name, value) in named() {
            job.given.set(&job.rules, name, &value.to_string())?;
        }
        for (case, number) in Reader::new(&job.rules, &job.given, &job.settings.limits).zip(1..) {
            let row = case.and_then(|case| {
                job.settings.limits.poll()?;
                command(&job, &Space::new(&case, &job.settings)?)
            });
            let (row, halt) = match row {
                Ok(row) => (Some(row), None),
                Err(halt) => (stopped(&halt, job.json), Some(halt)),
            };
            match row {
                Some(Row::Object(mut object)) => {
                    object["sweep"] =
                        named().map(|(name, &n)| (name.to_owned(), n.into())).collect::<Map<_, _>>().into();
                    console::print(&json::line(number, &object));
                }
                Some(Row::Cells(cells)) => {
                    let keys = values.iter().map(i64::to_string).chain(has_cases.then(|| number.to_string()));
                    console::print(&(header.take().unwrap_or_default() + &line(keys.chain(cells).collect())));
                }
                None => {}
            }
            let Some(halt) = halt else { continue };
            let goes_on = halt.is(Limit::States) || halt.is(Limit::Memory);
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

fn stopped(halt: &Halt, as_json: bool) -> Option<Row> {
    let Halt::Stopped(stop) = halt else { return None };
    Some(if as_json { Row::Object(json::stop(**stop)) } else { Row::Cells(vec!["stopped".into()]) })
}
