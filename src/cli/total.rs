//! The file's `total`, which `solve` prints after the last case, and only if every case has been answered.

use std::sync::Mutex;

use fixedbitset::FixedBitSet;

use super::cases::report;
use super::job::Job;
use super::{Status, console};
use crate::base::diagnostic::{counted, grouped, printable};
use crate::base::limits::lock;
use crate::render::json;

pub struct Scores<'a> {
    job: &'a Job,
    by_case: Mutex<ByCase>,
}

/// The scores, indexed by case, as cases may finish in any order and may be run again. There may be millions of cases,
/// so the storage is compact.
#[derive(Default)]
struct ByCase {
    scores: Vec<i64>,
    /// A case whose goal is impossible has no score.
    has_score: FixedBitSet,
}

impl<'a> Scores<'a> {
    pub fn new(job: &'a Job) -> Self {
        Self { job, by_case: Mutex::default() }
    }

    pub fn record(&self, case: u64, score: Option<i64>) {
        if self.job.rules.total.is_some() {
            let (ByCase { scores, has_score }, index) = (&mut *lock(&self.by_case), case as usize - 1);
            scores.resize(scores.len().max(index + 1), 0);
            has_score.grow(scores.capacity());
            scores[index] = score.unwrap_or(0);
            has_score.set(index, score.is_some());
        }
    }

    /// Prints the total, given the worst `status` of the cases. Returns the status of the whole run.
    pub fn print_total(self, status: Status) -> Status {
        let rules = &self.job.rules;
        if rules.total.is_some() && status != Status::Answered {
            console::note("there is no total, as not every case was answered");
            return status;
        }
        let ByCase { mut scores, has_score } = std::mem::take(&mut *lock(&self.by_case));
        let (cases, mut indices) = (scores.len(), 0..);
        scores.retain(|_| indices.next().is_some_and(|index| has_score[index]));
        let impossible = cases - scores.len();
        match self.job.total(&scores) {
            Err(halt) => return report(halt, rules, None),
            Ok(None) => {}
            Ok(Some(text)) if self.job.json => console::print(&json::total(&text, &scores, impossible)),
            Ok(Some(text)) => {
                console::print(&printable(&text));
                if impossible > 0 {
                    let (some, all) = (grouped(impossible), counted(cases, "case"));
                    console::note(&format!(
                        "the total leaves out {some} of {all}, where the goal is impossible"
                    ));
                }
            }
        }
        status
    }
}
