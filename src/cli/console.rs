//! Standard output for answers, and standard error for everything else.

use std::io::{ErrorKind, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use annotate_snippets::Renderer;
use clap::error::{ContextKind, ContextValue};

use super::{Status, progress};
use crate::base::diagnostic::{Diagnostic, one_line};
use crate::base::limits::Watcher;

static ARGS: OnceLock<Args> = OnceLock::new();
static IGNORES_BROKEN_PIPE: AtomicBool = AtomicBool::new(false);

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Messages")]
pub struct Args {
    /// Show no notes, warnings or progress
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    quiet: bool,
    /// Say which engine and visited set were chosen, and why
    #[arg(short, long, global = true)]
    verbose: bool,
    /// When to use colour; `auto` also heeds NO_COLOR
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    color: clap::ColorChoice,
}

impl Args {
    pub fn apply(self) {
        match self.color {
            clap::ColorChoice::Auto => {}
            clap::ColorChoice::Always => anstream::ColorChoice::Always.write_global(),
            clap::ColorChoice::Never => anstream::ColorChoice::Never.write_global(),
        }
        ARGS.get_or_init(|| self);
    }
}

pub fn is_verbose() -> bool {
    ARGS.get().is_some_and(|args| args.verbose)
}

fn is_quiet() -> bool {
    ARGS.get().is_some_and(|args| args.quiet)
}

/// Keeps the program running if standard output is closed, as by `| head`. This is for commands whose exit status is
/// their verdict, and which must therefore finish.
pub fn ignore_broken_pipe() {
    IGNORES_BROKEN_PIPE.store(true, Relaxed);
}

/// Writes to standard output. A failed write ends the program, unless [`ignore_broken_pipe`] covers the failure.
pub fn print(text: &str) {
    progress::clear();
    // Bypass `anstream` for text without escapes. Its scan for styles can take longer than a deep search takes to
    // produce its list of layers.
    let written = match text.contains('\x1b') {
        true => anstream::stdout().write_all(text.as_bytes()),
        false => std::io::stdout().write_all(text.as_bytes()),
    };
    match written.and_then(|()| std::io::stdout().flush()) {
        Ok(()) => {}
        Err(error) if error.kind() == ErrorKind::BrokenPipe => {
            if !IGNORES_BROKEN_PIPE.load(Relaxed) {
                Status::Answered.exit()
            }
        }
        Err(error) => {
            diagnostic(&Diagnostic::new(format!("cannot write the output: {error}")));
            Status::Wrong.exit()
        }
    }
}

pub fn diagnostic(diagnostic: &Diagnostic) {
    write_stderr(&diagnostic.render(Renderer::styled()));
}

/// Prints clap's help or its error about the command line, and ends the program.
pub fn exit_with_usage(mut error: clap::Error) -> ! {
    let unsafe_arguments = error.context().filter_map(|(kind, value)| match value {
        ContextValue::String(text) if one_line(text) != *text => Some((kind, one_line(text).into_owned())),
        _ => None,
    });
    for (kind, shown) in unsafe_arguments.collect::<Vec<_>>() {
        error.insert(kind, ContextValue::String(shown));
        // The tips quote the argument too, mixed with clap's own styles.
        error.remove(ContextKind::Suggested);
    }
    error.exit()
}

pub fn warn(warning: &Diagnostic) {
    if !is_quiet() {
        diagnostic(warning);
    }
}

pub fn note(note: &str) {
    if !is_quiet() {
        write_stderr(&format!("note: {}", one_line(note)));
    }
}

pub fn notes(notes: &[String]) {
    notes.iter().for_each(|text| note(text));
}

/// Writes a line to standard error. If that fails there is nowhere left to say so.
pub fn write_stderr(line: &str) {
    progress::clear();
    let _ = anstream::stderr().write_all(format!("{line}\n").as_bytes());
}

/// The progress display, unless standard error is not a terminal or `--quiet` was given.
pub fn watcher() -> Option<Arc<dyn Watcher>> {
    (!is_quiet() && std::io::stderr().is_terminal()).then(|| Arc::new(progress::TerminalWatcher) as _)
}
