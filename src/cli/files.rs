//! Reads puzzle files, inputs and lists of moves.

use std::cell::Cell;
use std::io::Read;
use std::path::Path;
use std::time::{Duration, Instant};

use super::console;
use crate::base::diagnostic::{Diagnostic, Source};
use crate::base::limits::{Limit, Limits, Run, wait_for, with_stack};
use crate::lang::input::MAX_INPUT_BYTES;
use crate::lang::spec::{Included, MAX_FILE_BYTES, Shipped, Spec, is_file_beside, shipped};

/// How long standard input is waited for before a note says so.
const QUIET_WAIT: Duration = Duration::from_secs(1);
/// A file of up to this many bytes is read and decoded too quickly for a limit to matter.
const SMALL_FILE: u64 = 1 << 20;

/// The shipped puzzle that `path` names. A real file at `path` takes precedence, and gives `None`.
pub fn find_shipped(path: &Path) -> Option<Shipped> {
    let is_meant =
        |puzzle: &Shipped| path == Path::new(puzzle.name) || path == puzzle.path.with_extension("");
    shipped().find(is_meant).filter(|_| !path.is_file())
}

/// The puzzle file at `path`, or the shipped puzzle of that name.
pub fn read_puzzle(path: &Path, limits: &Limits) -> Run<Source> {
    if let Some(puzzle) = find_shipped(path) {
        return Ok(puzzle.source());
    }
    let advise = |error: Diagnostic| match path.exists() {
        true => error,
        false => error.help("give the path of a puzzle file, or a name from `puzzlerun list`").suggest(
            &path.file_stem().unwrap_or_default().to_string_lossy(),
            shipped().map(|puzzle| puzzle.name),
        ),
    };
    read(path, MAX_FILE_BYTES, || limits.poll_clock()).map_err(|halt| halt.explain(advise))
}

/// The files beside the puzzle at `path` that it includes. What is wrong with any of them is left for loading to report.
pub fn read_included(path: &Path, puzzle: &Source, limits: &Limits) -> Run<Vec<Included>> {
    let mut found = Vec::<Included>::new();
    loop {
        let last = Some(found.last().map_or(puzzle, |included| &included.source))
            .filter(|last| last.text.contains("include"));
        let name =
            last.and_then(|last| with_stack(|| Spec::parse(last)).ok()?.include).map(|name| name.value);
        let is_new = |name: &String| {
            is_file_beside(name)
                && path.with_file_name(name).is_file()
                && found.iter().all(|included| included.name != *name)
        };
        let Some(name) = name.filter(is_new) else { return Ok(found) };
        let source = read(&path.with_file_name(&name), MAX_FILE_BYTES, || limits.poll_clock())?;
        found.push(Included { name, source });
    }
}

/// Reads a puzzle's input or a list of moves. `-` is standard input.
pub fn read_input(path: &Path, limits: &Limits) -> Run<Source> {
    read(path, MAX_INPUT_BYTES, || limits.poll_clock())
}

/// Reads standard input to its end. If that takes a while, shows the note `awaited`.
pub fn await_stdin(awaited: &str, limits: &Limits) -> Run<Source> {
    let (started, has_noted) = (Instant::now(), Cell::new(false));
    read(Path::new("-"), MAX_INPUT_BYTES, || {
        if started.elapsed() >= QUIET_WAIT && !has_noted.replace(true) {
            console::note(awaited);
        }
        limits.poll_clock()
    })
}

/// Reads and decodes at most `limit` bytes. A source that may be slow or large is read on another thread, so that an
/// error from `poll` can end the wait.
fn read(path: &Path, limit: usize, poll: impl Fn() -> Result<Duration, Limit>) -> Run<Source> {
    let is_stdin = path == Path::new("-");
    let name = if is_stdin { "standard input".into() } else { path.to_string_lossy().into_owned() };
    let unreadable = |error| Diagnostic::new(format!("cannot read {name}: {error}"));
    let (owned, owned_name) = (path.to_owned(), name.clone());
    let fetch = move || {
        let reader: Box<dyn Read> =
            if is_stdin { Box::new(std::io::stdin()) } else { Box::new(std::fs::File::open(owned)?) };
        let mut bytes = Vec::new();
        reader.take(limit as u64 + 1).read_to_end(&mut bytes)?;
        Ok(decode(&owned_name, &bytes, limit))
    };
    let is_slow = is_stdin || path.metadata().is_ok_and(|file| !file.is_file() || file.len() > SMALL_FILE);
    let decoded = if is_slow { wait_for(fetch, || poll().map(drop))? } else { fetch() };
    Ok(decoded.map_err(unreadable)??)
}

fn decode(name: &str, bytes: &[u8], limit: usize) -> Result<Source, Diagnostic> {
    if bytes.len() > limit {
        return Err(Diagnostic::new(format!("{name} is larger than the limit of {} MiB", limit >> 20)));
    }
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(bytes);
    let source = Source::new(name, &text);
    match source.text.find(|c| c == '\0' || is_damaged && c == char::REPLACEMENT_CHARACTER) {
        None => Ok(source),
        Some(at) => Err(Diagnostic::at((at..at + 1).into(), "this is not UTF-8 text")
            .help("save the file with the encoding UTF-8")
            .locate([&source])),
    }
}
