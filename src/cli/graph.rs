//! `puzzlerun graph`

use std::path::PathBuf;

use super::options::Target;
use super::{Outcome, document};
use crate::base::diagnostic::Diagnostic;
use crate::render::format::Format;
use crate::render::{dot, svg};

/// Draw the state graph, as DOT or SVG
#[derive(clap::Args)]
#[command(mut_arg("json", |json| json.hide(true)), after_help = "Examples:
  puzzlerun graph pots --input \"3 5 4\" -o pots.svg
  puzzlerun graph river | dot -Tpdf -o river.pdf

Of more than 500 states, it draws those around the solution. Unless told otherwise, the search for the
solution stops after 20 seconds or at 1 GiB.")]
pub struct Args {
    /// Write to this file: SVG if it ends in .svg, and DOT if in .dot or .gv [default: `-`, DOT on standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    target: Target,
}

pub fn run(Args { output, target }: Args) -> Outcome {
    let extension = output.as_ref().and_then(|path| path.extension());
    match extension.map(|extension| extension.to_string_lossy().to_lowercase()).as_deref() {
        Some("svg") => document::publish(&target, output.as_deref(), Format::Svg, false, svg::document),
        Some("dot" | "gv") | None => {
            document::publish(&target, output.as_deref(), Format::Dot, false, dot::document)
        }
        Some(other) => Err(Diagnostic::new(format!("`graph` cannot write a .{other} file"))
            .help("end the name in .svg or .dot; Graphviz turns DOT into other formats")),
    }
}
