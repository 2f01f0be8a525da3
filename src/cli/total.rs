//! The file's `total`, which `solve` prints after the last case, and only if every case has been answered.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::cases::report;
use super::job::Job;
use super::{Status, console};
use crate::diagnostic::{counted, grouped, printable};
use crate::limits::{During, Task, lock};
use crate::render::json;
use crate::solve::total;

pub struct Scores<'a> {
    job: &'a Job,
    /// By case, as cases may end in any order and be run again. One that has no solution has no score.
    by_case: Mutex<BTreeMap<u64, Option<i64>>>,
}

impl<'a> Scores<'a> {
    pub fn new(job: &'a Job) -> Self {
        Self { job, by_case: Mutex::default() }
    }

    pub fn record(&self, case: u64, score: Option<i64>) {
        if self.job.rules.total.is_some() {
            lock(&self.by_case).insert(case, score);
        }
    }

    /// Ends a run whose cases have come to this status, and gives the status of the whole.
    pub fn print_total(self, status: Status) -> Status {
        let (Job { rules, settings, .. }, by_case) = (self.job, lock(&self.by_case));
        if rules.total.is_some() && status != Status::Answered {
            console::note("there is no total, as not every case was answered");
            return status;
        }
        let scores: Vec<_> = by_case.values().copied().flatten().collect();
        let impossible = by_case.len() - scores.len();
        match total(rules, &scores, &settings.limits).during(Task::Output) {
            Err(halt) => return report(halt, rules, None),
            Ok(None) => {}
            Ok(Some(text)) if self.job.json => console::print(&json::total(&text, &scores, impossible)),
            Ok(Some(text)) => {
                console::print(&printable(&text));
                if impossible > 0 {
                    let (some, all) = (grouped(impossible), counted(by_case.len(), "case"));
                    console::note(&format!(
                        "the total leaves out {some} of {all}, where the goal is impossible"
                    ));
                }
            }
        }
        status
    }
}
