//! Standard output for answers, and standard error for everything else.

use std::io::{ErrorKind, IsTerminal, Write};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use annotate_snippets::Renderer;
use bytesize::ByteSize;
use indicatif::{ProgressBar, ProgressStyle};

use super::Status;
use crate::diagnostic::{Diagnostic, grouped, printable};
use crate::limits::{Progress, memory_in_use};

const PROGRESS_AFTER: Duration = Duration::from_millis(500);
const PROGRESS_EVERY: Duration = Duration::from_millis(100);

static ARGS: OnceLock<Args> = OnceLock::new();
/// The line that shows progress, while there is one.
static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);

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

/// Writes to standard output, and ends the program if that cannot be done.
pub fn print(text: &str) {
    clear_progress();
    // Looking for styles to strip takes longer than a deep search takes to make its list of layers.
    let written = match text.contains('\x1b') {
        true => anstream::stdout().write_all(text.as_bytes()),
        false => std::io::stdout().write_all(text.as_bytes()),
    };
    match written.and_then(|()| std::io::stdout().flush()) {
        Ok(()) => {}
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Status::Answered.exit(),
        Err(error) => {
            diagnostic(&Diagnostic::new(format!("cannot write the output: {error}")));
            Status::Wrong.exit()
        }
    }
}

pub fn diagnostic(diagnostic: &Diagnostic) {
    tell(&diagnostic.render(Renderer::styled()));
}

pub fn warn(warning: &Diagnostic) {
    if !is_quiet() {
        diagnostic(warning);
    }
}

pub fn note(note: &str) {
    if !is_quiet() {
        tell(&format!("note: {}", printable(note)));
    }
}

/// Writes a line to standard error. If that fails there is nowhere left to say so.
pub fn tell(line: &str) {
    clear_progress();
    let _ = anstream::stderr().write_all(format!("{line}\n").as_bytes());
}

pub fn clear_progress() {
    if let Some(bar) = BAR.lock().unwrap_or_else(PoisonError::into_inner).take() {
        bar.finish_and_clear();
    }
}

/// The meter as it was when progress was last shown, or when the search began.
struct Reading {
    time: Instant,
    states: u64,
    next_after: Duration,
}

impl Reading {
    fn now(states: u64, next_after: Duration) -> Self {
        Self { time: Instant::now(), states, next_after }
    }
}

/// What shows a search's progress, if standard error is a terminal.
pub fn progress_meter() -> Option<Box<dyn Fn(Progress) + Send + Sync>> {
    if is_quiet() || !std::io::stderr().is_terminal() {
        return None;
    }
    let last = Mutex::new(Reading::now(0, PROGRESS_AFTER));
    Some(Box::new(move |Progress { depth, states }| {
        let Ok(mut last) = last.try_lock() else { return };
        let (elapsed, before) = (last.time.elapsed(), last.states);
        // Threads report a little out of order, so only a great fall is a new search.
        if states < before / 2 {
            *last = Reading::now(states, PROGRESS_AFTER);
        } else if states >= before && elapsed >= last.next_after {
            let rate = grouped(((states - before) as f64 / elapsed.as_secs_f64()) as u64);
            let (memory, states_so_far) = (ByteSize(memory_in_use()), grouped(states));
            let spinner = || ProgressBar::new_spinner().with_style(ProgressStyle::default_spinner());
            let mut bar = BAR.lock().unwrap_or_else(PoisonError::into_inner);
            let bar = bar.get_or_insert_with(spinner);
            bar.set_message(format!("depth {depth}, {states_so_far} states, {rate} a second, {memory}"));
            bar.tick();
            *last = Reading::now(states, PROGRESS_EVERY);
        }
    }))
}
