//! Runs a command on each case of an input, and prints the replies in order.
//!
//! Cases run sequentially at first, each with all the cores. Once a case after the first finishes quickly, the rest run
//! in parallel. The memory limit applies to the whole process, so if parallel cases reach it, no single case can be
//! blamed. Then the replies not yet printed are discarded, and the run continues sequentially from the first of them.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::case_output::CaseOutput;
use super::job::Job;
use super::{Status, cluster, console, external, memory};
use crate::api::host::{ExternalContext, Role, Solver, in_parallel};
use crate::base::diagnostic::Diagnostic;
use crate::base::limits::{During, Halt, Limit, Run, Stop, Task, keep_unless_halted, lock};
use crate::lang::eval::Case;
use crate::lang::typing::rules::Rules;
use crate::render::{json, stop};

/// A case that takes longer than this may well have a use for every core, so it does not trigger parallel runs.
const QUICK_CASE: Duration = Duration::from_millis(200);

/// What a command prints for a case, and what that means for the exit status.
pub struct Reply {
    pub text: String,
    pub status: Status,
    /// The error or limit that kept `text` from being a complete answer, if any.
    pub halt: Option<Halt>,
}

impl From<String> for Reply {
    fn from(text: String) -> Self {
        Self { text, status: Status::Answered, halt: None }
    }
}

impl From<CaseOutput<'_>> for Reply {
    fn from(case_output: CaseOutput) -> Self {
        case_output.rest().into()
    }
}

/// A case as it was read from the input, or the failure to read it.
struct PendingCase {
    number: u64,
    case: Run<Case>,
    /// A note that says which case this is, for error messages.
    place: Option<String>,
}

/// Everything that is to be printed for one case.
struct FinishedCase {
    notes: Vec<String>,
    reply: Run<Reply>,
    place: Option<String>,
}

/// Prints replies in the order of their cases, holding back those that finish early.
struct OrderedPrinter<'a> {
    job: &'a Job,
    waiting: BTreeMap<u64, FinishedCase>,
    next: u64,
    status: Status,
    is_over: bool,
}

impl Job {
    /// Runs a command on each case, in parallel where that helps. The command must print only through its reply or a
    /// [`CaseOutput`].
    pub fn answer(&self, command: impl Fn(&Solver) -> Run<Reply> + Sync) -> Status {
        self.run(
            !console::is_verbose() && self.settings.threads() > 1 && self.settings.external.is_none(),
            command,
        )
    }

    /// Runs a command on one case at a time. This is for a command that writes notes, or whose answer may depend on how
    /// much memory it has.
    pub fn answer_sequentially(&self, command: impl Fn(&Solver) -> Run<Reply> + Sync) -> Status {
        self.run(false, command)
    }

    /// The heading that separates one case from the last in text output. Empty for JSON, or if there is only one case.
    pub fn heading(&self, solver: &Solver) -> String {
        match solver.case.number {
            _ if solver.case.is_alone || self.json => String::new(),
            1 => "Case 1\n".into(),
            number => format!("\nCase {number}\n"),
        }
    }

    /// Passes on a case that has been read, unless a limit has already been reached.
    pub fn check_limits(&self, case: Run<Case>) -> Run<Case> {
        keep_unless_halted(case.during(Task::Input)?, |_| Ok(self.settings.limits.poll()?))
            .during(Task::Input)
    }

    /// Cleans up after a case that ended in `halt`, and returns whether the later cases should run. After a memory
    /// limit they run only if freeing memory has made some room, since otherwise each would be stopped before it began.
    pub fn recover(&self, halt: &Halt) -> bool {
        if !halt.is(Limit::Memory) {
            return halt.is(Limit::States) || halt.is(Limit::Unconfirmed);
        }
        let limits = self.limits();
        memory::release_freed();
        limits.spare_memory() > 0 || self.settings.clear_tables() && limits.spare_memory() > 0
    }

    fn run(&self, may_parallelize: bool, command: impl Fn(&Solver) -> Run<Reply> + Sync) -> Status {
        let mut printer = OrderedPrinter {
            job: self,
            waiting: BTreeMap::new(),
            next: 1,
            status: Status::Answered,
            is_over: false,
        };
        let mut entries = self.entries_from(1);
        if !self.run_sequentially(&mut entries, may_parallelize, &mut printer, &command) {
            return printer.status;
        }
        let ran_out_of_memory = self.run_in_parallel(entries, &mut printer, &command);
        if ran_out_of_memory && !printer.is_over {
            printer.waiting.clear();
            // The cached tables may have been made smaller to fit in memory beside other cases.
            self.settings.clear_tables();
            self.run_sequentially(self.entries_from(printer.next), false, &mut printer, &command);
        }
        printer.status
    }

    /// Reads the input again, and yields the cases from number `first` on. If an earlier case fails to be read this
    /// time, its failure is yielded as case `first`.
    fn entries_from(&self, first: u64) -> impl Iterator<Item = PendingCase> + Send {
        let mut reader = self.cases();
        let cases = std::iter::from_fn(move || Some((reader.next()?, reader.place())));
        let cases = cases.skip_while(move |(case, _)| case.as_ref().is_ok_and(|case| case.number < first));
        cases.zip(first..).map(|((case, place), number)| PendingCase { number, case, place })
    }

    /// Runs cases one at a time. Returns true if it stopped early because the remaining cases should run in parallel.
    fn run_sequentially(
        &self,
        entries: impl Iterator<Item = PendingCase>,
        may_parallelize: bool,
        printer: &mut OrderedPrinter,
        command: &impl Fn(&Solver) -> Run<Reply>,
    ) -> bool {
        for entry in entries {
            let (number, started) = (entry.number, Instant::now());
            printer.submit(number, self.run_case(entry, false, command));
            if printer.is_over {
                break;
            }
            if may_parallelize && number > 1 && started.elapsed() < QUICK_CASE {
                return true;
            }
        }
        false
    }

    /// Runs cases in parallel. Returns true if it stopped early because memory ran out.
    fn run_in_parallel(
        &self,
        entries: impl Iterator<Item = PendingCase> + Send,
        printer: &mut OrderedPrinter,
        command: &(impl Fn(&Solver) -> Run<Reply> + Sync),
    ) -> bool {
        let (entries, printer, limits) = (Mutex::new(entries), Mutex::new(printer), self.limits());
        let next_entry = || lock(&entries).next();
        let work = |_| {
            while let Some(entry) = next_entry() {
                let (number, finished) = (entry.number, self.run_case(entry, true, command));
                if limits.ran_out_of_shared_memory() {
                    break;
                }
                let mut printer = lock(&printer);
                printer.submit(number, finished);
                if printer.is_over {
                    break;
                }
            }
            if limits.ran_out_of_shared_memory() {
                memory::release_freed();
            }
        };
        limits.share(|| drop(in_parallel(0..self.settings.threads(), work)))
    }

    fn run_case(
        &self,
        entry: PendingCase,
        shares_cores: bool,
        command: &impl Fn(&Solver) -> Run<Reply>,
    ) -> FinishedCase {
        let mut notes = Vec::new();
        let reply = self.check_limits(entry.case).and_then(|case| {
            let reply = self.ask(&case, Role { counts_forms: self.counts_forms, shares_cores }, |solver| {
                notes.clone_from(&solver.notes);
                command(solver).during(Task::Output)
            });
            // Leak the case if the program is about to end, as freeing a large input takes as long as reading it.
            if case.is_alone || self.settings.limits.poll_clock().is_err() {
                std::mem::forget(case);
            }
            reply
        });
        FinishedCase { notes, reply, place: entry.place }
    }
}

impl OrderedPrinter<'_> {
    /// Accepts a finished case, and prints every reply that is now next in order.
    fn submit(&mut self, number: u64, case: FinishedCase) {
        self.waiting.insert(number, case);
        while let Some(FinishedCase { notes, reply, place }) =
            self.waiting.remove(&self.next).filter(|_| !self.is_over)
        {
            console::notes(&notes);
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

/// The message for a run that a limit stopped, with advice on which option to change.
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
            let message = cluster::lost_peers().iter().fold(message, Diagnostic::note);
            return message.help("see what that process has said, and start them all again");
        }
    };
    message.help(help)
}
