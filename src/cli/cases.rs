//! Runs a command on each case of an input, and prints the replies in order.
//!
//! A case has all the cores to itself, until the cases show themselves to be quick. Then they run side by side.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::options::Job;
use super::{Status, console};
use crate::diagnostic::Diagnostic;
use crate::engine::Space;
use crate::eval::Case;
use crate::input::Reader;
use crate::limits::{Halt, Limit, Run};
use crate::render::{json, text};
use crate::search::in_parallel;
use crate::typing::rules::{Cases, Rules};

/// A case that takes longer than this may well have a use for every core.
const QUICK: Duration = Duration::from_millis(200);

/// What a command prints for a case, and what that means for the exit status.
pub struct Reply {
    pub text: String,
    pub status: Status,
    /// What kept the text from being a whole answer, if anything did.
    pub halt: Option<Halt>,
}

impl From<String> for Reply {
    fn from(text: String) -> Self {
        Self { text, status: Status::Answered, halt: None }
    }
}

/// All that there is to say of one case.
struct Finished {
    notes: Vec<String>,
    reply: Run<Reply>,
    place: Option<String>,
}

/// The replies that wait for earlier ones.
struct Printer<'a> {
    job: &'a Job,
    waiting: BTreeMap<u64, Finished>,
    next: u64,
    status: Status,
    is_over: bool,
}

impl Job {
    /// Runs a command that only returns its text, so that cases may run side by side.
    pub fn answer(&self, command: impl Fn(&Space) -> Run<Reply> + Sync) -> Status {
        self.run(!console::is_verbose() && self.settings.threads() > 1, command)
    }

    /// Runs a command that prints as it goes.
    pub fn in_turn(&self, command: impl Fn(&Space) -> Run<Reply> + Sync) -> Status {
        self.run(false, command)
    }

    /// The heading and the gap that tell apart the cases of an output that is for people.
    pub fn heading(&self, space: &Space) -> String {
        match space.case.number {
            _ if self.rules.cases == Cases::One || self.json => String::new(),
            1 => "Case 1\n".into(),
            number => format!("\nCase {number}\n"),
        }
    }

    fn run(&self, may_share: bool, command: impl Fn(&Space) -> Run<Reply> + Sync) -> Status {
        let mut reader = Reader::new(&self.rules, &self.given, &self.settings.limits);
        let reader = Mutex::new(std::iter::from_fn(|| Some((reader.next()?, reader.place()))).zip(1..));
        let printer = Printer {
            job: self,
            waiting: BTreeMap::new(),
            next: 1,
            status: Status::Answered,
            is_over: false,
        };
        let printer = Mutex::new(printer);
        let next_case = |shares_cores: bool| {
            let ((case, place), number) = reader.lock().unwrap_or_else(PoisonError::into_inner).next()?;
            let mut notes = Vec::new();
            let reply = case.and_then(|case: Case| {
                self.settings.limits.poll()?;
                let mut space = Space::new(&case, &self.settings)?;
                (notes, space.shares_cores) = (std::mem::take(&mut space.instance.notes), shares_cores);
                space.log_actions()?;
                command(&space)
            });
            printer
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .take(number, Finished { notes, reply, place })
        };
        for done in 1.. {
            let started = Instant::now();
            if next_case(false).is_none() {
                break;
            }
            if may_share && done > 1 && started.elapsed() < QUICK {
                in_parallel(0..self.settings.threads(), |_| while next_case(true).is_some() {});
                break;
            }
        }
        printer.into_inner().unwrap_or_else(PoisonError::into_inner).status
    }
}

impl Printer<'_> {
    /// Prints whatever is now due. It is `None` once nothing more will be.
    fn take(&mut self, number: u64, case: Finished) -> Option<()> {
        self.waiting.insert(number, case);
        while let Some(Finished { notes, reply, place }) =
            self.waiting.remove(&self.next).filter(|_| !self.is_over)
        {
            notes.iter().for_each(|note| console::note(note));
            let Reply { text, mut status, halt } = reply.unwrap_or_else(|halt| {
                let text = match &halt {
                    Halt::Stopped(stop) if self.job.json => json::line(self.next, &json::stop(**stop)),
                    _ => String::new(),
                };
                Reply { halt: Some(halt), ..Reply::from(text) }
            });
            console::print(&text);
            if let Some(halt) = halt {
                self.is_over = !halt.is(Limit::States) && !halt.is(Limit::Memory);
                status = report(halt, &self.job.rules, place);
            }
            (self.status, self.next) = (self.status.max(status), self.next + 1);
        }
        if self.is_over {
            // Later cases may be running, and their answers are no longer wanted.
            self.job.settings.limits.interrupted.store(true, Relaxed);
        }
        (!self.is_over).then_some(())
    }
}

/// Says on standard error why there is no answer, and in which `place` if there are several.
pub fn report(halt: Halt, rules: &Rules, place: Option<String>) -> Status {
    let (message, status) = match halt {
        Halt::Error(error) => (error.locate(&rules.sources), Status::Wrong),
        Halt::Stopped(stop) => {
            let message = Diagnostic::new(text::stop(*stop));
            match stop.limit {
                Limit::Memory if stop.bound.is_some() => (
                    message.help(
                        "give more with `--max-memory`, or settle for a good solution with `solve --any`",
                    ),
                    Status::Stopped,
                ),
                Limit::Memory => (
                    message
                        .help("give more with `--max-memory`, or count like states as one with `[symmetry]`"),
                    Status::Stopped,
                ),
                Limit::States => (message.help("raise `--max-states` to search further"), Status::Stopped),
                Limit::Time => (message.help("raise `--timeout` to search further"), Status::Stopped),
                Limit::Interrupt => (message, Status::Interrupted),
            }
        }
    };
    console::diagnostic(&place.into_iter().fold(message, Diagnostic::note));
    status
}
