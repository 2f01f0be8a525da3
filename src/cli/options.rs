//! The options that several commands share, and how they are turned into a [`Job`].

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bytesize::ByteSize;
use clap::CommandFactory;
use itertools::Itertools;

use super::cache::DiskCache;
use super::job::Job;
use super::run_spec::{self, RunSpec};
use super::sweep::Sweep;
use super::{Cli, console, exit, files, input, read_failure};
use crate::api::Session;
use crate::api::host::{Engine, Settings, Strategy, TableCache};
use crate::base::diagnostic::{Diagnostic, Source, shorten};
use crate::base::limits::Limits;
use crate::lang::input::Given;
use crate::lang::spec::Included;
use crate::lang::typing::Extras;
use crate::lang::typing::rules::Hint;

/// The cap on `--threads`. More threads would only use more memory.
pub const MAX_THREADS: NonZero<usize> = NonZero::new(256).unwrap();

/// A puzzle, its input, and how to search it.
#[derive(clap::Args)]
pub struct Target {
    /// A puzzle file, or the name of a shipped puzzle
    pub file: PathBuf,
    /// Caught so that the error can name the likely cause
    #[arg(hide = true, allow_negative_numbers = true)]
    pub stray: Vec<String>,
    /// The input, in quotes if it has spaces
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true, help_heading = "Input")]
    pub input: Option<String>,
    /// A file that holds the input; `-` is standard input
    #[arg(long, value_name = "PATH", conflicts_with = "input", help_heading = "Input")]
    pub input_file: Option<PathBuf>,
    /// Give one input by name; the rest are read without it
    #[arg(long, value_name = "NAME=TEXT", value_parser = assignment, help_heading = "Input")]
    pub set: Vec<(String, String)>,
    /// Take the inputs that are not given from the puzzle's own sample, and do not wait for standard input
    #[arg(long, help_heading = "Input")]
    pub sample: bool,
    /// Replace the file's goal condition, and drop its estimate, its guide and any symmetry that may not fit
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true, help_heading = "Input")]
    goal: Option<String>,
    /// Make these moves first, and go on from there
    #[arg(long, value_name = "MOVES", allow_hyphen_values = true, help_heading = "Input")]
    after: Option<String>,
    #[command(flatten)]
    search: SearchOptions,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Search")]
pub struct SearchOptions {
    /// Print one JSON object a line
    #[arg(long)]
    pub json: bool,
    /// How many threads to use [default: all cores]
    #[arg(long, value_name = "N", value_parser = positive)]
    threads: Option<NonZero<usize>>,
    /// What runs the moves
    #[arg(long, value_enum, default_value_t)]
    engine: Engine,
    /// What a search for a solution may derive from the rules
    #[arg(long = "search", value_name = "HOW", value_enum, default_value_t)]
    strategy: Strategy,
    /// Believe this hint of the file without confirming it; may be repeated
    #[arg(long, value_name = "HINT", value_enum, value_delimiter = ',')]
    trust: Vec<Hint>,
    /// Keep derived tables in this folder, for later runs
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// Stop before using more memory, such as 500M or 2GiB [default: most of what is free]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    max_memory: Option<ByteSize>,
    /// Stop before visiting more states
    #[arg(long, value_name = "N")]
    max_states: Option<u64>,
    /// Stop after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
}

pub fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write the input's name, `=` and its value")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

pub fn positive(text: &str) -> Result<NonZero<usize>, &'static str> {
    text.parse().or(Err("give a whole number of at least 1"))
}

fn size(text: &str) -> Result<ByteSize, &'static str> {
    text.parse().or(Err("give a size such as 500M or 2GiB"))
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.ok_or("give a number of seconds, such as 10 or 0.5")
}

impl SearchOptions {
    /// Builds the settings. This also starts the clock for `--timeout`, and installs the Ctrl-C handler.
    pub fn settings(&self) -> Settings {
        let mut limits = Limits::new(self.max_states, self.max_memory.map(|size| size.0), self.timeout);
        limits.gauge = super::memory::GAUGE;
        limits.watcher = console::watcher();
        exit::catch_interrupt(limits.interrupted.clone());
        let log = console::is_verbose().then_some(console::note as fn(&str));
        let threads = self.threads.map(|threads| threads.min(MAX_THREADS));
        let table_cache =
            self.cache.clone().map(|folder| TableCache::with_store(Box::new(DiskCache::new(folder))));
        Settings {
            engine: self.engine,
            strategy: self.strategy,
            trust: self.trust.clone(),
            table_cache: table_cache.unwrap_or_default().into(),
            threads,
            limits,
            log,
            warn: Some(console::note),
            ..Settings::default()
        }
    }
}

/// What a command needs when it opens its [`Target`], beyond the shared options.
#[derive(Default)]
pub struct Needs<'a> {
    pub filter: Option<&'a str>,
    pub solution_filter: Option<&'a str>,
    pub claim: Option<&'a str>,
    /// The inputs whose values `--sweep` supplies.
    pub swept: &'a [Sweep],
    /// Whether the command reads moves from standard input, which then cannot hold the puzzle's input.
    pub takes_stdin: bool,
    /// Whether the command counts or lists states, and so treats states that are equal under `[symmetry]` as one.
    pub counts_forms: bool,
    /// The files to use in place of the shipped puzzle of the same name, so that a work folder resumes with the version of
    /// the puzzle that it began with.
    pub pinned_source: Option<(Source, Vec<Included>)>,
}

impl Target {
    /// Loads the puzzle and reads its input.
    pub fn open(&self, needs: Needs) -> Result<Job, Diagnostic> {
        self.refuse_strays()?;
        let (settings, json) = (self.search.settings(), self.search.json);
        let give_up = |halt| read_failure::give_up(halt, json);
        let file = files::read_puzzle(&self.file, &settings.limits).map_err(give_up)?;
        let is_meant =
            |(pinned, _): &(Source, _)| pinned.name == file.name && files::find_shipped(&self.file).is_some();
        let (file, included) = match needs.pinned_source.clone().filter(is_meant) {
            Some(pinned) => pinned,
            None => {
                let included = files::read_included(&self.file, &file, &settings.limits).map_err(give_up)?;
                (file, included)
            }
        };
        let extras = Extras {
            goal: self.goal.as_deref(),
            claim: needs.claim,
            filter: needs.filter,
            solution_filter: needs.solution_filter,
            included: &included,
        };
        let mut session = Session::load(file, &extras, settings).map_err(give_up)?;
        session.after.clone_from(&self.after);
        let (rules, limits) = (&session.rules, session.limits());
        if rules.sees_past_symmetry {
            note_symmetry(needs.counts_forms);
        }
        let set_names = self.set.iter().map(|(name, _)| name.as_str()).unique();
        if let Some(name) = set_names.chain(needs.swept.iter().map(Sweep::name)).duplicates().next() {
            return Err(Diagnostic::new(format!("`{name}` is swept, and also given another value"))
                .help("name it in one `--sweep`, and in no `--set`"));
        }
        let mut given = Given { wants_sample: self.sample, ..Given::default() };
        for (name, text) in &self.set {
            given.set(rules, name, text)?;
        }
        for sweep in needs.swept {
            given.set(rules, sweep.name(), &sweep.first())?;
        }
        given.text = self.input_text(rules, &given, &needs, limits).map_err(give_up)?;
        self.refuse_unread_stdin(rules, &given, &needs, limits)?;
        self.likely_mistakes(rules).into_iter().for_each(console::note);
        if self.after.is_some() {
            input::note_defaults(rules, &given);
        }
        Ok(Job {
            session,
            given,
            json,
            could_use_disk: false,
            takes_levels: false,
            counts_forms: needs.counts_forms,
        })
    }

    pub fn wants_json(&self) -> bool {
        self.search.json
    }

    pub fn run_spec(&self, job: &Job) -> RunSpec {
        // Trim the final newline, so that an input from a file equals the same input from `--input`.
        let text = job.given.text.as_ref().map(|source| source.text.trim_end_matches('\n').to_owned());
        let mut set: BTreeMap<_, _> = self.set.iter().cloned().collect();
        // `--sample` is recorded where it changes the case. It is stored among the `--set` values, as no input can have
        // that name.
        if self.sample && job.rules.has_sample() && job.given.begins_case(&job.rules) {
            set.insert("--sample".into(), String::new());
        }
        RunSpec {
            puzzle: run_spec::PuzzleSpec {
                text: job.rules.sources[0].text.clone(),
                included: job
                    .rules
                    .included
                    .iter()
                    .map(|it| (it.name.clone(), it.source.text.clone()))
                    .collect(),
                goal: self.goal.clone(),
            },
            input: run_spec::InputSpec { text, set, after: self.after.clone() },
        }
    }

    /// Fails on extra positional arguments, with a guess at what the user meant.
    fn refuse_strays(&self) -> Result<(), Diagnostic> {
        let Some(first) = self.stray.first() else { return Ok(()) };
        let words = self.input.iter().chain(&self.stray).join(" ");
        let commands = Cli::command();
        if let Some(command) = commands.find_subcommand(&self.file) {
            return Err(Diagnostic::new(format!("the command `{command}` comes too late"))
                .help(format!("put it first: `puzzlerun {command} {first} ...`")));
        }
        let help = match Path::new(&words).is_file() {
            true => format!("to read the input from that file, write `--input-file {words}`"),
            false => {
                format!("an input is one argument, so put it in quotes: --input \"{}\"", shorten(&words, 200))
            }
        };
        Err(Diagnostic::new(format!("unexpected argument `{first}`"))
            .help(help)
            .suggest(&self.file.to_string_lossy(), commands.get_subcommands().map(clap::Command::get_name)))
    }
}

/// Tells the user how `[symmetry]` is treated under a condition that may distinguish symmetric states.
fn note_symmetry(counts_forms: bool) {
    if counts_forms {
        console::note("under `[symmetry]`, the condition is tested on only one state of each form");
    } else {
        console::note(
            "`[symmetry]` is not used, as `--goal` may tell like states apart; if it cannot, put it in the file",
        );
    }
}
