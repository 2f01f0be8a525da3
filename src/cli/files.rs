//! Reading files, and the puzzles that are built into the program.

use std::io::{BufRead, Read};
use std::path::Path;
use std::time::{Duration, Instant};

use include_dir::{Dir, File, include_dir};

use super::console;
use crate::diagnostic::{Diagnostic, Source};
use crate::input::MAX_INPUT_BYTES;
use crate::limits::{Limits, Run, wait_for};
use crate::spec::MAX_FILE_BYTES;

/// How long a pipe has to send its first byte, where the puzzle can do without it.
const SILENCE: Duration = Duration::from_secs(1);

static PUZZLES: Dir = include_dir!("$CARGO_MANIFEST_DIR/puzzles");

/// A puzzle that is built into the program.
pub struct Shipped {
    /// What it is run by.
    pub name: &'static str,
    /// Its place under `puzzles`.
    pub path: &'static Path,
    pub text: &'static str,
}

/// Those at the top first, and then each folder's.
pub fn shipped() -> impl Iterator<Item = Shipped> {
    let files = PUZZLES.files().chain(PUZZLES.dirs().flat_map(Dir::files));
    files.filter_map(|file: &'static File| {
        let name = file.path().file_name()?.to_str()?.strip_suffix(".toml")?;
        Some(Shipped { name, path: file.path(), text: file.contents_utf8()? })
    })
}

/// The shipped puzzle of that name, unless a file has it.
pub fn find_shipped(path: &Path) -> Option<Shipped> {
    let is_meant =
        |puzzle: &Shipped| path == Path::new(puzzle.name) || path == puzzle.path.with_extension("");
    shipped().find(is_meant).filter(|_| !path.is_file())
}

/// The puzzle file at `path`, or the shipped puzzle of that name.
pub fn read_puzzle(path: &Path, limits: &Limits) -> Run<Source> {
    if let Some(puzzle) = find_shipped(path) {
        return Ok(Source::new(&format!("{}.toml", puzzle.name), puzzle.text));
    }
    let advise = |error: Diagnostic| match path.exists() {
        true => error,
        false => error.help("give the path of a puzzle file, or a name from `puzzlerun list`").suggest(
            &path.file_stem().unwrap_or_default().to_string_lossy(),
            shipped().map(|puzzle| puzzle.name),
        ),
    };
    read(path, MAX_FILE_BYTES, limits).map_err(|halt| halt.explain(advise))
}

/// An input or a list of moves. `-` is standard input.
pub fn read_input(path: &Path, limits: &Limits) -> Run<Source> {
    read(path, MAX_INPUT_BYTES, limits)
}

/// Standard input, unless it stays open and silent, as it does under many programs that start others.
pub fn read_offered_input(limits: &Limits) -> Run<Option<Source>> {
    let (started, patience) = (Instant::now(), limits.timeout.map_or(SILENCE, |all| SILENCE.min(all / 2)));
    let first_byte = || std::io::stdin().lock().fill_buf().map(drop);
    let poll = || if started.elapsed() < patience { limits.poll().map_err(Some) } else { Err(None) };
    match wait_for(first_byte, poll) {
        Ok(_) => read_input(Path::new("-"), limits).map(Some),
        Err(Some(limit)) => Err(limit.into()),
        Err(None) => {
            // Even `--quiet` shows this, as the answer may be to another question than was meant.
            console::tell(
                "note: standard input sent nothing, so the inputs have their defaults; `--input-file -` waits for it",
            );
            Ok(None)
        }
    }
}

fn read(path: &Path, limit: usize, limits: &Limits) -> Run<Source> {
    let is_stdin = path == Path::new("-");
    let name = if is_stdin { "standard input".into() } else { path.to_string_lossy() };
    let owned = path.to_owned();
    let fetch = move || {
        let reader: Box<dyn Read> =
            if is_stdin { Box::new(std::io::stdin()) } else { Box::new(std::fs::File::open(owned)?) };
        let mut bytes = Vec::new();
        reader.take(limit as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
    };
    let may_block = is_stdin || path.exists() && !path.is_file();
    let bytes = if may_block { wait_for(fetch, || limits.poll())? } else { fetch() };
    let bytes = bytes.map_err(|error| Diagnostic::new(format!("cannot read {name}: {error}")))?;
    if bytes.len() > limit {
        return Err(Diagnostic::new(format!("{name} is larger than the limit of {} MiB", limit >> 20)).into());
    }

    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
    let source = Source::new(&name, &text);
    match source.text.find(|c| c == '\0' || is_damaged && c == char::REPLACEMENT_CHARACTER) {
        None => Ok(source),
        Some(at) => Err(Diagnostic::at((at..at + 1).into(), "this is not UTF-8 text")
            .help("save the file with the encoding UTF-8")
            .locate([&source])
            .into()),
    }
}
