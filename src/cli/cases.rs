//! Runs a command on each case of an input, and prints the replies in order.
//!
//! A case has all the cores to itself, until the cases show themselves to be quick. Then they run side by side.
//! The limit on memory is the whole process's, so if they run short of it none can be blamed: whatever has not been
//! printed is thrown away, and the run goes on from there in turn.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::job::Job;
use super::printout::Printout;
use super::{Status, cluster, console, external, memory};
use crate::api::host::{ExternalContext, Role, Solver, in_parallel};
use crate::base::diagnostic::Diagnostic;
use crate::base::limits::{During, Halt, Limit, Run, Stop, Task, keep_unless_halted, lock};
use crate::lang::eval::Case;
use crate::lang::typing::rules::Rules;
use crate::render::{json, stop};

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

impl From<Printout<'_>> for Reply {
    fn from(printout: Printout) -> Self {
        printout.rest().into()
    }
}

/// A case as it was read.
struct Entry {
    number: u64,
    case: Run<Case>,
    place: Option<String>,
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
    /// Runs a command that prints only through its reply or a [`Printout`], so that cases may run side by side.
    pub fn answer(&self, command: impl Fn(&Solver) -> Run<Reply> + Sync) -> Status {
        self.run(
            !console::is_verbose() && self.settings.threads() > 1 && self.settings.external.is_none(),
            command,
        )
    }

    /// Runs a command that may also write notes, or whose answer may depend on the memory that it has.
    pub fn in_turn(&self, command: impl Fn(&Solver) -> Run<Reply> + Sync) -> Status {
        self.run(false, command)
    }

    /// The heading and the gap that tell apart the cases of an output that is for people.
    pub fn heading(&self, solver: &Solver) -> String {
        match solver.case.number {
            _ if solver.case.is_alone || self.json => String::new(),
            1 => "Case 1\n".into(),
            number => format!("\nCase {number}\n"),
        }
    }

    /// A case that has been read, if there is still time and room to begin on it.
    pub fn admit(&self, case: Run<Case>) -> Run<Case> {
        keep_unless_halted(case.during(Task::Input)?, |_| Ok(self.settings.limits.poll()?))
            .during(Task::Input)
    }

    /// Makes ready for the cases after one that has no answer, and says whether they are to be run. They are not if
    /// the memory is still full once that case's is free, since each of them would be stopped before it began.
    pub fn recover(&self, halt: &Halt) -> bool {
        if !halt.is(Limit::Memory) {
            return halt.is(Limit::States) || halt.is(Limit::Unconfirmed);
        }
        let limits = self.limits();
        memory::release_freed();
        limits.spare_memory() > 0 || self.settings.clear_tables() && limits.spare_memory() > 0
    }

    fn run(&self, may_share: bool, command: impl Fn(&Solver) -> Run<Reply> + Sync) -> Status {
        let mut printer = Printer {
            job: self,
            waiting: BTreeMap::new(),
            next: 1,
            status: Status::Answered,
            is_over: false,
        };
        let mut entries = self.entries_from(1);
        if !self.one_by_one(&mut entries, may_share, &mut printer, &command) {
            return printer.status;
        }
        let is_crowded = self.side_by_side(entries, &mut printer, &command);
        if is_crowded && !printer.is_over {
            printer.waiting.clear();
            // The tables may have been cut down to fit beside other cases.
            self.settings.clear_tables();
            self.one_by_one(self.entries_from(printer.next), false, &mut printer, &command);
        }
        printer.status
    }

    /// The cases from this number on. A failure to read an earlier one again stands in for the first of them.
    fn entries_from(&self, first: u64) -> impl Iterator<Item = Entry> + Send {
        let mut reader = self.cases();
        let cases = std::iter::from_fn(move || Some((reader.next()?, reader.place())));
        let cases = cases.skip_while(move |(case, _)| case.as_ref().is_ok_and(|case| case.number < first));
        cases.zip(first..).map(|((case, place), number)| Entry { number, case, place })
    }

    /// Says whether it has left off because the rest had better run side by side.
    fn one_by_one(
        &self,
        entries: impl Iterator<Item = Entry>,
        may_share: bool,
        printer: &mut Printer,
        command: &impl Fn(&Solver) -> Run<Reply>,
    ) -> bool {
        for entry in entries {
            let (number, started) = (entry.number, Instant::now());
            printer.take(number, self.finish(entry, false, command));
            if printer.is_over {
                break;
            }
            if may_share && number > 1 && started.elapsed() < QUICK {
                return true;
            }
        }
        false
    }

    /// Says whether it has left off for want of memory.
    fn side_by_side(
        &self,
        entries: impl Iterator<Item = Entry> + Send,
        printer: &mut Printer,
        command: &(impl Fn(&Solver) -> Run<Reply> + Sync),
    ) -> bool {
        let (entries, printer, limits) = (Mutex::new(entries), Mutex::new(printer), self.limits());
        let next_entry = || lock(&entries).next();
        let work = |_| {
            while let Some(entry) = next_entry() {
                let (number, finished) = (entry.number, self.finish(entry, true, command));
                if limits.is_crowded() {
                    break;
                }
                let mut printer = lock(&printer);
                printer.take(number, finished);
                if printer.is_over {
                    break;
                }
            }
            if limits.is_crowded() {
                memory::release_freed();
            }
        };
        limits.share(|| drop(in_parallel(0..self.settings.threads(), work)))
    }

    fn finish(&self, entry: Entry, shares_cores: bool, command: &impl Fn(&Solver) -> Run<Reply>) -> Finished {
        let mut notes = Vec::new();
        let reply = self.admit(entry.case).and_then(|case| {
            let reply = self.ask(&case, Role { counts_forms: self.counts_forms, shares_cores }, |solver| {
                notes.clone_from(&solver.notes);
                command(solver).during(Task::Output)
            });
            // The program is about to end, and freeing a large input takes as long as reading it.
            if case.is_alone || self.settings.limits.poll_clock().is_err() {
                std::mem::forget(case);
            }
            reply
        });
        Finished { notes, reply, place: entry.place }
    }
}

impl Printer<'_> {
    /// Prints whatever is now due.
    fn take(&mut self, number: u64, case: Finished) {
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
            halt.as_ref().map_or(status, Status::of).record();
            console::print(&text);
            if let Some(halt) = halt {
                self.is_over = !self.job.recover(&halt)
                    || self.job.settings.external.as_ref().is_some_and(ExternalContext::is_out_of_step);
                let notes = place.into_iter().chain(external::advice(self.job, &halt));
                status = report(halt, &self.job.rules, notes);
            }
            (self.status, self.next) = (self.status.max(status), self.next + 1);
        }
        if self.is_over {
            // Later cases may be running, and their answers are no longer wanted.
            self.job.settings.limits.interrupted.store(true, Relaxed);
        }
    }
}

/// Says on standard error why there is no answer. The notes say in which case, if there are several.
pub fn report(halt: Halt, rules: &Rules, notes: impl IntoIterator<Item = String>) -> Status {
    let status = Status::of(&halt);
    let message = match halt {
        Halt::Error(error) => error,
        Halt::Stopped(stop) => explain(*stop, rules),
    };
    console::diagnostic(&notes.into_iter().fold(message.locate(&rules.sources), Diagnostic::note));
    status
}

fn explain(stop: Stop, rules: &Rules) -> Diagnostic {
    let text = stop::describe_seeking(rules.sought(), stop);
    let message = match stop.task {
        Some(Task::Definition(span)) => Diagnostic::at(span, text),
        _ => Diagnostic::new(text),
    };
    if let Some((note, help)) = stop::trust_advice(stop.unconfirmed) {
        return message.note(note).help(help);
    }
    let is_search = stop.task.is_none();
    let help = match stop.limit {
        Limit::Interrupt | Limit::Unconfirmed => return message,
        Limit::Memory if !is_search || rules.is_claim => "give more with `--max-memory`",
        Limit::Memory if stop.bound.is_some() => {
            "give more with `--max-memory`, or settle for a good solution with `solve --any`"
        }
        Limit::Memory => "give more with `--max-memory`, or count like states as one with `[symmetry]`",
        Limit::States => "raise `--max-states` to search further",
        Limit::Time if stop.has_fallen_back => {
            "memory ran out first, and a slower search took over: raise `--max-memory`, or else `--timeout`"
        }
        Limit::Time if is_search => "raise `--timeout` to search further",
        Limit::Time => "give more time with `--timeout`",
        Limit::Peer => {
            let message = cluster::loss().iter().fold(message, Diagnostic::note);
            return message.help("see what that process has said, and start them all again");
        }
    };
    message.help(help)
}
