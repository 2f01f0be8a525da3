//! `puzzlerun check`

use std::path::{Path, PathBuf};

use serde_json::json;

use super::cases::report;
use super::options::SearchOptions;
use super::{Outcome, Status, console, files, read_failure};
use crate::api::Session;
use crate::api::host::Settings;
use crate::base::diagnostic::{counted, one_line};
use crate::lang::typing::Extras;
use crate::render::escaped_json;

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
    search: SearchOptions,
}

/// The most warnings that are shown for one file.
const SHOWN_WARNINGS: usize = 50;

#[derive(Default)]
struct Summary {
    examples: usize,
    failed: usize,
    warnings: usize,
}

pub fn run(args: Args) -> Outcome {
    console::ignore_broken_pipe();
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
    let settings = settings.with_limits(settings.limits.narrowed(None, None));
    let file = files::read_puzzle(path, &settings.limits);
    let load = |file| {
        let included = files::read_included(path, &file, &settings.limits)?;
        Session::load(file, &Extras { included: &included, ..Extras::default() }, settings)
    };
    let session = match file.and_then(load) {
        Ok(session) => session,
        Err(halt) => {
            console::diagnostic(&read_failure::give_up(halt, false));
            return Status::Wrong;
        }
    };
    let (rules, findings) = (&session.rules, session.examine());
    *summary = Summary {
        examples: rules.examples.len(),
        failed: findings.failed,
        warnings: findings.warnings.len(),
    };
    findings.failures.iter().for_each(console::diagnostic);
    for warning in findings.warnings.into_iter().take(SHOWN_WARNINGS) {
        console::warn(&warning.locate(&rules.sources));
    }
    match findings.halt {
        Some((halt, example)) => report(halt, rules, example.map(|number| format!("in example {number}"))),
        None if findings.failed > 0 => Status::Refuted,
        None => Status::Answered,
    }
}
