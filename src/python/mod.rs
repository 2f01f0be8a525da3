//! The extension module of the Python package, whose own code is in `puzzlerun/`.
//!
//! Questions, options and answers cross the boundary as JSON. The answers are the objects that `--json` prints, and the
//! package turns them into Python values. `puzzlerun/_native.pyi` lists what is exported here.

mod options;
mod question;
mod read_ahead;
mod state;
mod waiting;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use indexmap::IndexMap;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::api::Session;
use crate::api::host::{Settings, TableCache};
use crate::base::diagnostic::{Diagnostic, Source};
use crate::base::limits::{Halt, Limits, Run, lock};
use crate::cli::cache::DiskCache;
use crate::cli::files;
use crate::lang::eval;
use crate::lang::input::{Given, Reader, index_of};
use crate::lang::instance::Instance;
use crate::lang::spec::{Included, shipped};
use crate::lang::typing::Extras;
use crate::lang::typing::rules::Rules;
use crate::render::{json, sketch, stop};
use options::{Options, Variant};
use question::{Listed, Listing, Question};
use read_ahead::{Batch, Lookup};
use waiting::Waiter;

pyo3::import_exception!(puzzlerun._errors, PuzzleError);
pyo3::import_exception!(puzzlerun._errors, Stopped);

/// How many sessions with other goals or conditions a puzzle keeps, with their machine code and tables.
const KEPT_VARIANTS: usize = 8;

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Case, Puzzle, States, load, main, parse, shipped_names};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}

/// Runs the `puzzlerun` program, which ends the process.
#[pyfunction]
fn main(py: Python, args: Vec<OsString>) {
    py.detach(|| crate::cli::main(args));
}

#[pyfunction]
fn shipped_names() -> Vec<&'static str> {
    shipped().map(|puzzle| puzzle.name).collect()
}

#[pyfunction]
fn load(py: Python, path: PathBuf) -> PyResult<Puzzle> {
    Puzzle::new(py, |limits| {
        let file = files::read_puzzle(&path, limits)?;
        Ok((files::read_included(&path, &file, limits)?, file))
    })
}

#[pyfunction]
fn parse(py: Python, text: &str, name: &str) -> PyResult<Puzzle> {
    Puzzle::new(py, |_| Ok((Vec::new(), Source::new(name, text.trim_start_matches('\u{feff}')))))
}

#[pyclass(frozen)]
struct Puzzle(Arc<Shared>);

/// What the cases of a puzzle share.
struct Shared {
    session: Session,
    variants: Mutex<IndexMap<Variant, Arc<Session>>>,
    /// Whether the last question was answered quickly, and so the next probably will be.
    is_quick: AtomicBool,
}

impl Puzzle {
    fn new(py: Python, read: impl Fn(&Limits) -> Run<(Vec<Included>, Source)> + Sync) -> PyResult<Self> {
        let loaded = Waiter::default().run(py, &Limits::default(), |limits| {
            let (included, file) = read(&limits)?;
            Session::load(
                file,
                &Extras { included: &included, ..Extras::default() },
                Settings { limits, ..Settings::default() },
            )
        })?;
        let session = loaded.map_err(|halt| raise(halt, None))?;
        Ok(Self(Arc::new(Shared { session, variants: Mutex::default(), is_quick: AtomicBool::new(false) })))
    }
}

#[pymethods]
impl Puzzle {
    /// The title and the names of the inputs.
    fn about(&self) -> (Option<String>, Vec<String>) {
        let rules = &self.0.session.rules;
        (rules.title.clone(), rules.inputs.iter().map(|input| input.name.clone()).collect())
    }

    fn cases(
        &self,
        py: Python,
        text: Option<&str>,
        named: Vec<(String, String)>,
        wants_sample: bool,
    ) -> PyResult<Vec<Case>> {
        let rules = &self.0.session.rules;
        let mut given =
            Given { text: text.map(|text| Source::new("input", text)), named: Vec::new(), wants_sample };
        for (name, text) in &named {
            let index = index_of(rules, name).map_err(|error| raise(error.into(), Some(rules)))?;
            given.named.push((index, Source::new(name, text)));
        }
        let waiter = Waiter { is_quick: Some(&AtomicBool::new(true)), progress: None };
        let cases = waiter.run(py, &Limits::default(), |limits| {
            Reader::new(rules, &given, &limits).map(|case| case.map(Arc::new)).collect::<Run<_>>()
        })?;
        let batch = Arc::new(Batch::new(cases.map_err(|halt| raise(halt, Some(rules)))?));
        Ok((0..batch.cases.len())
            .map(|index| Case { shared: self.0.clone(), batch: batch.clone(), index })
            .collect())
    }

    fn check(&self, py: Python, options: &str, progress: Option<Py<PyAny>>) -> PyResult<String> {
        self.0.run(py, &decode(options)?, Variant::default(), progress, |session| {
            let findings = session.examine();
            if let Some((halt, _)) = findings.halt {
                return Err(halt);
            }
            let warnings =
                findings.warnings.iter().map(|warning| warning.clone().locate(&session.rules.sources));
            let messages =
                findings.failures.iter().cloned().chain(warnings).map(|message| message.to_string());
            let report = json!({
                "status": if findings.failed > 0 { "failed" } else { "ok" },
                "examples": session.rules.examples.len(),
                "failed": findings.failed,
                "warnings": findings.warnings.len(),
                "messages": messages.collect::<Vec<_>>(),
            });
            Ok(report.to_string())
        })
    }
}

impl Shared {
    /// Does some work in a session that has the options' settings, and the rules of a variant.
    fn run<T: Send>(
        &self,
        py: Python,
        options: &Options,
        variant: Variant,
        progress: Option<Py<PyAny>>,
        work: impl Fn(&Session) -> Run<T> + Sync,
    ) -> PyResult<T> {
        let waiter = Waiter { is_quick: Some(&self.is_quick), progress };
        let done = waiter.run(py, &options.limits(self.session.limits())?, |limits| {
            let session = self.session(options, &variant, limits)?;
            work(&session).map_err(|halt| halt.explain(|error| error.locate(&session.rules.sources)))
        })?;
        done.map_err(|halt| raise(halt, Some(&self.session.rules)))
    }

    fn session(&self, options: &Options, variant: &Variant, limits: Limits) -> Run<Session> {
        let variant = Variant { goal: options.goal.clone(), cache: options.cache.clone(), ..variant.clone() };
        let kept = (variant != Variant::default()).then(|| self.variant(&variant, &limits)).transpose()?;
        let base = kept.as_deref().unwrap_or(&self.session);
        Ok(Session {
            rules: base.rules.clone(),
            settings: options.settings(&base.settings, limits),
            after: options.after.clone(),
        })
    }

    fn variant(&self, variant: &Variant, limits: &Limits) -> Run<Arc<Session>> {
        if let Some(session) = lock(&self.variants).get(variant) {
            return Ok(session.clone());
        }
        let mut session =
            self.session.with_limits(limits.narrowed(None, None)).with_conditions(variant.conditions())?;
        if let Some(folder) = &variant.cache {
            session.settings.table_cache =
                TableCache::with_store(Box::new(DiskCache::new(folder.clone()))).into();
        }
        let mut variants = lock(&self.variants);
        if variants.len() == KEPT_VARIANTS {
            variants.shift_remove_index(0);
        }
        Ok(variants.entry(variant.clone()).or_insert(session.into()).clone())
    }
}

#[pyclass(frozen)]
struct Case {
    shared: Arc<Shared>,
    batch: Arc<Batch>,
    /// Which case of the batch this is.
    index: usize,
}

impl Case {
    /// Like [`Shared::run`], with this case as the session's rules see it.
    fn run<T: Send>(
        &self,
        py: Python,
        options: &str,
        variant: Variant,
        progress: Option<Py<PyAny>>,
        work: impl Fn(&Session, &eval::Case) -> Run<T> + Sync,
    ) -> PyResult<T> {
        self.shared.run(py, &decode(options)?, variant, progress, |session| {
            as_seen_by(session, &self.batch.cases[self.index], &work)
        })
    }

    fn read_ahead(&self, py: Python, asked: [&str; 2], question: &Question) -> PyResult<()> {
        let (shared, options) = (&self.shared, decode::<Options>(asked[1])?);
        let outer = options.limits(shared.session.limits())?;
        let threads = options.settings(&shared.session.settings, Limits::default()).threads();
        let answer = |case: &eval::Case, deadline| {
            let mut limits = outer.for_part(outer.max_states, outer.timeout);
            limits.interrupt_at = Some(deadline);
            let session = shared.session(&options, &question.variant(), limits).ok()?;
            as_seen_by(&session, case, |session, case| question.answer(session, case)).ok()
        };
        if threads > 1 {
            py.detach(|| self.batch.fill(asked, self.index, threads, answer));
        }
        Ok(())
    }
}

/// Does work on a case, after adapting it to the session's rules if those are a variant.
fn as_seen_by<T>(
    session: &Session,
    case: &eval::Case,
    work: impl Fn(&Session, &eval::Case) -> Run<T>,
) -> Run<T> {
    if Arc::ptr_eq(&session.rules, &case.rules) {
        work(session, case)
    } else {
        work(session, &session.adopt(case))
    }
}

#[pymethods]
impl Case {
    fn ask(
        &self,
        py: Python,
        question: &str,
        options: &str,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<String> {
        let asked = [question, options];
        let may_read_ahead = match self.batch.look_up(asked, self.index) {
            Lookup::Ready(answer) => return Ok(answer),
            Lookup::InSequence => progress.is_none(),
            Lookup::Alone => false,
        };
        let question: Question = decode(question)?;
        let answer = self
            .run(py, options, question.variant(), progress, |session, case| question.answer(session, case))?;
        if may_read_ahead && question.is_repeatable() && self.shared.is_quick.load(Relaxed) {
            self.read_ahead(py, asked, &question)?;
        }
        Ok(answer)
    }

    fn states(
        &self,
        py: Python,
        listing: &str,
        options: &str,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<States> {
        let listing: Listing = decode(listing)?;
        let listed = self
            .run(py, options, listing.variant(), progress, |session, case| listing.answer(session, case))?;
        Ok(States { case: self.batch.cases[self.index].clone(), listed })
    }

    /// A state as SVG.
    fn picture(&self, py: Python, state: &str) -> PyResult<String> {
        let variables = decode(state)?;
        self.run(py, "{}", Variant::default(), None, |session, case| {
            let instance = Instance::without_starts(case, session.limits())?;
            sketch::state(&instance, &state::packed(&instance, &variables)?)
        })
    }
}

/// States that have been found. They stay packed until Python asks for them.
#[pyclass(frozen)]
struct States {
    case: Arc<eval::Case>,
    listed: Listed,
}

#[pymethods]
impl States {
    /// An array of up to `count` states from number `first` on. Each is a pair of its variables and what else was asked.
    fn batch(&self, first: usize, count: usize) -> PyResult<String> {
        let limits = Limits::default();
        let instance = Instance::without_starts(&self.case, &limits)
            .map_err(|halt| raise(halt, Some(&self.case.rules)))?;
        let states = self.listed.packed.chunks(instance.width()).enumerate().skip(first).take(count);
        let pairs = states
            .map(|(number, state)| json!([json::state(&instance, state), self.listed.extras.get(number)]));
        Ok(pairs.collect::<serde_json::Value>().to_string())
    }
}

fn decode<T: DeserializeOwned>(text: &str) -> PyResult<T> {
    // The position in the JSON would mean nothing to the caller.
    serde_json::from_str(text)
        .map_err(|error| PyTypeError::new_err(error.to_string().split(" at line ").next().map(String::from)))
}

fn raise(halt: Halt, rules: Option<&Rules>) -> PyErr {
    match halt {
        Halt::Error(error) => {
            PuzzleError::new_err(error.locate(rules.iter().flat_map(|rules| &rules.sources)).to_string())
        }
        Halt::Stopped(halted) => {
            let mut message =
                Diagnostic::new(stop::describe_seeking(rules.map_or("solution", Rules::sought), *halted));
            if let Some((note, help)) = stop::trust_advice(halted.unconfirmed) {
                message = message.note(note).help(help);
            }
            Stopped::new_err((message.to_string(), json::stop(*halted).to_string()))
        }
    }
}
