//! `--work-dir` and `--hosts`: external-memory and distributed search, for the commands that can search one
//! breadth-first layer at a time.
//!
//! Only process 0, the leader, runs the command. The followers take part in each search that the leader orders, and
//! exit when it does.

use std::path::PathBuf;
use std::time::Duration;

use super::cases::report;
use super::cluster::Member;
use super::job::Job;
use super::options::{Needs, Target};
use super::work_dir::{self, LockedFolder, Purpose};
use super::{Status, console, files};
use crate::api::host::{ExternalContext, Instruction, Role, Solver};
use crate::base::diagnostic::Diagnostic;
use crate::base::limits::{Halt, Limit, Limits, Run};
use crate::render::json;

/// How long the leader waits for the followers to hear that the run is over.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(10);

pub const OPTIONS: [&str; 3] = ["--work-dir", "--hosts", "--process"];

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Large searches")]
pub struct Args {
    /// Keep the states on disk, in this folder; the same command goes on from where it stopped
    #[arg(long, value_name = "DIR", conflicts_with = "sweep")]
    work_dir: Option<PathBuf>,
    /// Share the search among processes: the file has a `host:port` a line, and all need one PUZZLERUN_SECRET
    #[arg(long, value_name = "FILE", requires = "process", conflicts_with = "sweep")]
    hosts: Option<PathBuf>,
    /// Which line of `--hosts` this process is, counting from 0; process 0 prints the answer
    #[arg(long, value_name = "I", requires = "hosts")]
    process: Option<usize>,
}

/// The error for giving `--work-dir` or `--hosts` to a search that does not go one layer at a time.
pub fn refusal(search: &str) -> Diagnostic {
    Diagnostic::new(format!("{search} cannot use `--work-dir` or `--hosts`"))
        .help("they are for `stats`, and for `solve` where every move costs 1")
}

/// A note for a stopped search: either that it can resume from its work folder, or that a work folder would have
/// helped.
pub fn advice(job: &Job, halt: &Halt) -> Option<String> {
    let Halt::Stopped(stop) = halt else { return None };
    let is_search_too_large = stop.has_fallen_back || stop.limit == Limit::Memory && stop.task.is_none();
    match job.settings.external.as_ref().and_then(|external| external.folder.as_ref()) {
        Some(folder) => Some(format!("the search can go on from the layers in {}", folder.path.display())),
        None => (job.could_use_disk && is_search_too_large).then(|| {
            "`--work-dir` keeps the states on disk, and `--hosts` shares them among machines".into()
        }),
    }
}

impl Args {
    pub fn are_given(&self) -> bool {
        self.work_dir.is_some() || self.hosts.is_some()
    }

    pub fn open(&self, target: &Target, needs: Needs) -> Result<Job, Diagnostic> {
        target.open(Needs {
            pinned_source: self.work_dir.as_deref().and_then(work_dir::shipped_source),
            ..needs
        })
    }

    /// Runs `command`, on disk or across processes if these options ask for that. In that event the first case must
    /// pass `require_supported`.
    pub fn run(
        &self,
        target: &Target,
        mut job: Job,
        require_supported: impl Fn(&Solver) -> Result<(), Diagnostic>,
        command: impl FnOnce(&Job) -> Status,
    ) -> Status {
        if !self.are_given() {
            return command(&job);
        }
        match check_first_case(&job, require_supported).and_then(|()| self.context(target, &job)) {
            Ok(external) => job.session.settings.external = Some(external),
            Err(halt) => return self.give_up(halt, &job),
        }
        let external = job.settings.external.as_ref().expect("it has just been set");
        match external.process {
            0 => finish_as_leader(external, command(&job), job.limits()),
            _ => follow(external, &job).unwrap_or_else(|halt| self.give_up(halt, &job)),
        }
    }

    fn context(&self, target: &Target, job: &Job) -> Run<ExternalContext> {
        let (limits, process) = (job.limits(), self.process.unwrap_or(0));
        let member = self.hosts.as_ref().map(|hosts| Member::new(hosts, process, limits)).transpose()?;
        let processes = member.as_ref().map_or(1, Member::processes);
        let shipped = files::find_shipped(&target.file).map(|_| job.rules.sources[0].name.clone());
        let purpose = Purpose { spec: target.run_spec(job), shipped, process, processes };
        let locked = self.work_dir.as_ref().map(|path| LockedFolder::new(path, &purpose)).transpose()?;
        let transport = member.map(|member| member.join(&purpose.spec, limits)).transpose()?;
        let folder = locked.map(|locked| locked.commit(&job.rules)).transpose()?;
        Ok(match transport {
            Some(transport) => ExternalContext::shared(folder, process, processes, transport),
            None => ExternalContext::alone(folder),
        })
    }

    fn give_up(&self, halt: Halt, job: &Job) -> Status {
        if let Halt::Stopped(stop) = &halt
            && job.json
            && self.process.is_none_or(|process| process == 0)
        {
            console::print(&json::line(1, &json::stop(**stop)));
        }
        report(halt, &job.rules, None)
    }
}

/// Checks the first case early, before a work folder is tied to it and before waiting for other processes.
fn check_first_case(job: &Job, require_supported: impl Fn(&Solver) -> Result<(), Diagnostic>) -> Run<()> {
    let Some(case) = job.cases().next() else { return Ok(()) };
    job.ask(&case?, Role::default(), |solver| Ok(require_supported(solver)?))
}

/// Ends the leader's run: sends `status` to the followers, if they are waiting for an instruction.
fn finish_as_leader(external: &ExternalContext, status: Status, limits: &Limits) -> Status {
    // Use fresh limits, since the run's own limits may be what ended the run.
    let mut shutdown_limits = Limits::new(None, Some(u64::MAX), Some(SHUTDOWN_TIMEOUT));
    shutdown_limits.abandoned = limits.abandoned.clone();
    if !external.is_out_of_step() && external.give(Instruction::End(status.code()), &shutdown_limits).is_ok()
    {
        external.close();
    }
    status
}

/// Runs a follower until the leader ends the run.
fn follow(external: &ExternalContext, job: &Job) -> Run<Status> {
    let status = Status::of_code(job.follow(external, &job.given)?);
    if status != Status::Answered {
        console::note("process 0 has ended without an answer, and says why");
    }
    Ok(status)
}
