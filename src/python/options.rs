//! The keywords that every question takes, which are the options of every search.

use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use clap::ValueEnum;
use itertools::Itertools;
use pyo3::PyResult;
use pyo3::exceptions::PyValueError;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use crate::api::host::{Engine, Settings, Strategy};
use crate::base::limits::Limits;
use crate::cli::MAX_THREADS;
use crate::lang::typing::Extras;
use crate::lang::typing::rules::Hint;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    timeout: Option<f64>,
    max_states: Option<u64>,
    max_memory: Option<Size>,
    threads: Option<NonZero<usize>>,
    engine: Option<Choice<Engine>>,
    search: Option<Choice<Strategy>>,
    trust: Vec<Choice<Hint>>,
    pub cache: Option<PathBuf>,
    pub goal: Option<String>,
    pub after: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`max_memory` is a number of bytes, or a size such as '500M'")]
enum Size {
    Bytes(u64),
    Written(String),
}

/// A value that is spelt as it is on the command line.
#[derive(Clone, Copy)]
pub struct Choice<T>(pub T);

impl<'de, T: ValueEnum> Deserialize<'de> for Choice<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let word = String::deserialize(deserializer)?;
        T::from_str(&word, false).map(Self).map_err(|_| {
            let known = T::value_variants().iter().filter_map(T::to_possible_value);
            D::Error::custom(format!(
                "`{word}` is not one of {}",
                known.map(|value| value.get_name().to_owned()).join(", ")
            ))
        })
    }
}

/// What a question needs that a puzzle's own session does not have.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Variant {
    pub goal: Option<String>,
    pub claim: Option<String>,
    pub filter: Option<String>,
    pub cache: Option<PathBuf>,
}

impl Variant {
    pub fn conditions(&self) -> Extras<'_> {
        let [goal, claim, filter] = [&self.goal, &self.claim, &self.filter].map(Option::as_deref);
        Extras { goal, claim, filter, ..Extras::default() }
    }
}

impl Options {
    /// The limits of one question. The memory that the puzzle's tables hold counts against them.
    pub fn limits(&self, puzzle: &Limits) -> PyResult<Limits> {
        let timeout = self.timeout.map(Duration::try_from_secs_f64).transpose();
        let timeout = timeout
            .map_err(|_| PyValueError::new_err("`timeout` is a number of seconds, such as 10 or 0.5"))?;
        let max_memory = match &self.max_memory {
            None => None,
            Some(Size::Bytes(bytes)) => Some(*bytes),
            Some(Size::Written(text)) => Some(text.parse::<ByteSize>().map_err(PyValueError::new_err)?.0),
        };
        let room = address_space_room().map(|room| room + puzzle.gauge.bytes_in_use());
        let mut limits = Limits::new(self.max_states, max_memory.into_iter().chain(room).min(), timeout);
        limits.gauge = puzzle.gauge.clone();
        Ok(limits)
    }

    /// Settings that share their machine code and tables with `base`.
    pub fn settings(&self, base: &Settings, limits: Limits) -> Settings {
        Settings {
            engine: self.engine.map(|choice| choice.0).unwrap_or_default(),
            strategy: self.search.map(|choice| choice.0).unwrap_or_default(),
            threads: self.threads.map(|threads| threads.min(MAX_THREADS)),
            trust: self.trust.iter().map(|choice| choice.0).collect(),
            ..base.with_limits(limits)
        }
    }
}

/// How many bytes a search may hold under `ulimit -v`, if that is set. A refused allocation would abort the interpreter, and
/// a search reserves more addresses than it fills, so this is only a part of what is left.
#[cfg(unix)]
fn address_space_room() -> Option<u64> {
    let limit = rustix::process::getrlimit(rustix::process::Resource::As).current?;
    Some(limit.saturating_sub(memory_stats::memory_stats()?.virtual_mem as u64) / 4)
}

#[cfg(not(unix))]
fn address_space_room() -> Option<u64> {
    None
}
