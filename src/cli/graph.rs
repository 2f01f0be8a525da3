//! `puzzlerun graph`

use std::path::{Path, PathBuf};

use super::case_output::CaseOutput;
use super::options::{Needs, Target};
use super::{Outcome, document};
use crate::base::diagnostic::Diagnostic;
use crate::render::format::Format;
use crate::render::{dot, json, svg};

/// Draw the state graph as DOT or SVG, or print it as JSON
#[derive(clap::Args)]
#[command(after_help = "Examples:
  puzzlerun graph pots --input \"3 5 4\" -o pots.svg
  puzzlerun graph river --json > river.json
  puzzlerun graph river | dot -Tpdf -o river.pdf

Of more than 500 states, it draws those around the solution. Unless told otherwise, the search for the
solution stops after 20 seconds or at 1 GiB, and any solution is then searched for. With --json it prints the
whole graph, in the node-link form of networkx.")]
pub struct Args {
    /// Write to this file: SVG if it ends in .svg, and DOT if in .dot or .gv [default: `-`, DOT on standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    target: Target,
}

pub fn run(Args { output, target }: Args) -> Outcome {
    if target.wants_json() {
        return print_json(&target, output.as_deref());
    }
    let extension = output.as_ref().and_then(|path| path.extension());
    match extension.map(|extension| extension.to_string_lossy().to_lowercase()).as_deref() {
        Some("svg") => document::publish(&target, output.as_deref(), Format::Svg, false, svg::document),
        Some("dot" | "gv") | None => {
            document::publish(&target, output.as_deref(), Format::Dot, false, dot::document)
        }
        Some("json") => Err(json_goes_to_standard_output()),
        Some(other) => Err(Diagnostic::new(format!("`graph` cannot write a .{other} file"))
            .help("end the name in .svg or .dot; Graphviz turns DOT into other formats")),
    }
}

fn print_json(target: &Target, output: Option<&Path>) -> Outcome {
    if output.is_some_and(|path| path != Path::new("-")) {
        return Err(json_goes_to_standard_output());
    }
    let job = target.open(Needs::default())?;
    document::limit_memory(&job);
    Ok(job.answer_sequentially(|solver| {
        let mut out = CaseOutput::new(solver);
        out.json(json::graph(solver, &solver.whole_graph()?))?;
        Ok(out.into())
    }))
}

fn json_goes_to_standard_output() -> Diagnostic {
    Diagnostic::new("JSON is printed on standard output")
        .help("in place of `-o`, write `--json > graph.json`")
}
