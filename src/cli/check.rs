//! `puzzlerun check`

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::json;

use super::cases::report;
use super::options::Search;
use super::{Outcome, Status, console, files, loading, waiting};
use crate::analyze::examples::Examiner;
use crate::diagnostic::{counted, one_line};
use crate::engine::{Settings, Space};
use crate::input::{Given, Reader};
use crate::limits::Run;
use crate::render::{escaped_json, text};
use crate::solve::hints::test_fully;
use crate::typing::Extras;
use crate::typing::rules::Rules;

/// Look for errors in puzzle files, and test their examples
#[derive(clap::Args)]
#[command(after_help = "Examples:
  puzzlerun check mine.toml
  puzzlerun check puzzles/*.toml --engine native")]
pub struct Args {
    /// Puzzle files, or names of shipped puzzles
    #[arg(required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    search: Search,
}

/// The most failures, and the most warnings, that are shown for one file.
const SHOWN: usize = 50;

#[derive(Default)]
struct Summary {
    examples: usize,
    failed: usize,
    warnings: usize,
}

pub fn run(args: Args) -> Outcome {
    console::outlive_reader();
    let (settings, mut worst) = (args.search.settings(), Status::Answered);
    for path in &args.files {
        let mut summary = Summary::default();
        let status = check(path, &settings, &mut summary);
        let Summary { examples, failed, warnings } = summary;
        let (word, verdict) = match status {
            Status::Answered => ("ok", format!("ok, {}", counted(examples, "example"))),
            Status::Refuted => ("failed", format!("{failed} of {} failed", counted(examples, "example"))),
            Status::Wrong => ("error", "has an error".into()),
            Status::Stopped | Status::Interrupted => ("stopped", "stopped".into()),
        };
        let file = path.to_string_lossy();
        let line = match (args.search.json, warnings) {
            (true, _) => {
                let object = json!({
                    "file": file,
                    "status": word,
                    "examples": examples,
                    "failed": failed,
                    "warnings": warnings,
                });
                escaped_json::to_string(&object)
            }
            (_, 0) => format!("{}: {verdict}", one_line(&file)),
            _ => format!("{}: {verdict}, {}", one_line(&file), counted(warnings, "warning")),
        };
        console::print(&(line + "\n"));
        worst = worst.max(status);
        if status == Status::Interrupted {
            break;
        }
    }
    Ok(worst)
}

fn check(path: &Path, settings: &Settings, summary: &mut Summary) -> Status {
    let file = files::read_puzzle(path, &settings.limits);
    let loaded = file.and_then(|file| loading::load(file, &Extras::default(), &settings.limits));
    let rules = match loaded.map_err(|halt| waiting::give_up(halt, false)) {
        Ok(rules) => Arc::new(rules),
        Err(error) => {
            console::diagnostic(&error);
            return Status::Wrong;
        }
    };
    if rules.examples.is_empty()
        && let Err(halt) = try_defaults(&rules, settings)
    {
        return report(halt, &rules, None);
    }
    let (mut examiner, mut status) = (Examiner::new(&rules, settings, text::plain_output), Status::Answered);
    let mut room = 0..SHOWN;
    summary.examples = rules.examples.len();
    for (example, number) in rules.examples.iter().zip(1..) {
        let examined = examiner.examine(example, number);
        if !examiner.failures.is_empty() {
            (summary.failed, status) = (summary.failed + 1, Status::Refuted);
        }
        for (failure, _) in examiner.failures.drain(..).zip(&mut room) {
            console::diagnostic(&failure.locate(&rules.sources));
        }
        if let Err(halt) = examined {
            return report(halt, &rules, Some(format!("in example {number}")));
        }
    }
    for warning in rules.warnings.iter().cloned().chain(examiner.warnings()) {
        summary.warnings += 1;
        if summary.warnings <= SHOWN {
            console::warn(&warning.locate(&rules.sources));
        }
    }
    status
}

/// Builds the start states and tests the hints, if the file needs no input for that.
fn try_defaults(rules: &Arc<Rules>, settings: &Settings) -> Run<()> {
    if rules.inputs.iter().any(|input| input.fallback(true).is_none()) {
        return Ok(());
    }
    Reader::new(rules, &Given::default(), &settings.limits)
        .try_for_each(|case| test_fully(&Space::new(&case?, settings)?))
}
