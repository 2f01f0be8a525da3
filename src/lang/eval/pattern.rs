//! A user's regular expression, compiled and run within the limits on time and memory.
//!
//! The `regex` crate cannot be interrupted. One search takes time in proportion to the size of the pattern times the
//! length of the text, and finding every match may take a search for each character. So the limits are polled between
//! searches, and work that may be long by itself runs on a thread that the caller stops waiting for at a limit.

use std::ops::Range;
use std::sync::Arc;

use regex::Regex;
use regex_syntax::hir::{Hir, HirKind};

use crate::base::diagnostic::Span;
use crate::base::limits::{Limit, Limits, Run, wait_for};
use crate::lang::typing::compile_regex;

/// A search of at most this many steps needs no poll of its own, as its caller counts the length of the text.
const SHORT_SEARCH: usize = 1 << 8;
/// A search of more steps than this, which take some hundredths of a second, gets a thread.
const LONG_SEARCH: usize = 1 << 22;
/// A pattern of more bytes than this is compiled on a thread. A class under `(?i)` can take milliseconds.
const LONG_PATTERN: usize = 128;

pub struct Pattern {
    regex: Regex,
    /// About how many states of the automaton a search can be in at once.
    size: usize,
    /// Whether it has an assertion such as `(?-u:\B)`, which can hold inside a character. The crate drops such a match
    /// and starts again one byte further on, so a single search can be quadratic.
    may_restart: bool,
}

impl Pattern {
    pub fn new(regex: Regex) -> Self {
        let hir = regex_syntax::parse(regex.as_str()).ok();
        let may_restart = hir.as_ref().is_some_and(|hir| hir.properties().look_set().contains_word_ascii());
        Self { size: hir.as_ref().map_or(usize::MAX, size), may_restart, regex }
    }

    /// An error in the pattern is reported at `span`.
    pub fn compile(source: &str, span: Span, limits: &Limits) -> Run<Self> {
        limits.poll()?;
        let owned = source.to_owned();
        let compile = move || compile_regex(&owned, span).map(Self::new);
        Ok(if source.len() <= LONG_PATTERN { compile() } else { on_thread(compile, limits)? }?)
    }

    pub fn is_match(&self, text: &str, limits: &Limits) -> Result<bool, Limit> {
        match self.worst_steps(text) {
            ..=SHORT_SEARCH => Ok(self.regex.is_match(text)),
            steps if steps <= LONG_SEARCH => limits.poll().map(|()| self.regex.is_match(text)),
            _ => {
                let (regex, text) = (self.regex.clone(), text.to_owned());
                on_thread(move || regex.is_match(&text), limits)
            }
        }
    }

    /// The bytes of each match, in order.
    pub fn find_all(&self, text: &str, limits: &Limits) -> Result<Vec<Range<usize>>, Limit> {
        match self.worst_steps(text) {
            ..=SHORT_SEARCH => Ok(ranges(&self.regex, text).collect()),
            steps if steps <= LONG_SEARCH => {
                limits.poll()?;
                ranges(&self.regex, text).map(|range| limits.poll().map(|()| range)).collect()
            }
            _ => {
                // The thread ends at its next match once this function has returned and dropped `waiting`.
                let waiting = Arc::new(());
                let (regex, text, caller) = (self.regex.clone(), text.to_owned(), Arc::downgrade(&waiting));
                on_thread(
                    move || ranges(&regex, &text).take_while(|_| caller.strong_count() > 0).collect(),
                    limits,
                )
            }
        }
    }

    /// The most steps that one search of a text can take.
    fn worst_steps(&self, text: &str) -> usize {
        let searches = if self.may_restart { text.len() + 1 } else { 1 };
        self.size.saturating_mul(text.len() + 1).saturating_mul(searches)
    }
}

fn ranges(regex: &Regex, text: &str) -> impl Iterator<Item = Range<usize>> {
    regex.find_iter(text).map(|found| found.range())
}

/// The nodes of a pattern, with counted repetitions written out. The parser limits the depth of this recursion.
fn size(hir: &Hir) -> usize {
    let inner = match hir.kind() {
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Repetition(repetition) => {
            size(&repetition.sub).saturating_mul(repetition.max.unwrap_or(repetition.min).max(1) as usize)
        }
        other => other.subs().iter().map(size).fold(0, usize::saturating_add),
    };
    inner.saturating_add(1)
}

/// The result of `work`, unless a limit comes first. The system refuses a thread only for want of memory.
fn on_thread<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
    limits: &Limits,
) -> Result<T, Limit> {
    limits.poll()?;
    wait_for(|| Ok(work()), || limits.poll())?.map_err(|_| Limit::Memory)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_finds_the_same_however_it_is_run() {
        let limits = Limits::default();
        let pattern =
            Pattern::compile(&format!("é+|{}", "x".repeat(LONG_PATTERN)), Span::default(), &limits).unwrap();
        let methods = [0, 100, 20_000].map(|count| {
            let text = "éé ".repeat(count);
            let expected: Vec<_> = (0..count).map(|index| 5 * index..5 * index + 4).collect();
            assert_eq!(pattern.find_all(&text, &limits), Ok(expected));
            assert_eq!(pattern.is_match(&text, &limits), Ok(count > 0));
            [SHORT_SEARCH, LONG_SEARCH].map(|most| pattern.worst_steps(&text) > most)
        });
        assert_eq!(methods, [[false, false], [true, false], [true, true]]);
    }
}
