//! Reading and writing files, and the puzzles that are built into the program.

use std::io::{Read, Write};
use std::path::Path;

use include_dir::{Dir, File, include_dir};

use crate::diagnostic::{Diagnostic, Source};
use crate::input::MAX_INPUT_BYTES;
use crate::spec::MAX_FILE_BYTES;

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

/// The puzzle file at `path` or, where no such file exists, the shipped puzzle of that name.
pub fn read_puzzle(path: &Path) -> Result<Source, Diagnostic> {
    let is_meant =
        |puzzle: &Shipped| path == Path::new(puzzle.name) || path == puzzle.path.with_extension("");
    if let Some(puzzle) = shipped().find(is_meant).filter(|_| !path.is_file()) {
        return Ok(Source::new(&format!("{}.toml", puzzle.name), puzzle.text));
    }
    read(path, MAX_FILE_BYTES).map_err(|error| match path.exists() {
        true => error,
        false => error.help("give the path of a puzzle file, or a name from `puzzlerun list`").suggest(
            &path.file_stem().unwrap_or_default().to_string_lossy(),
            shipped().map(|puzzle| puzzle.name),
        ),
    })
}

/// An input or a list of moves. `-` is standard input.
pub fn read_input(path: &Path) -> Result<Source, Diagnostic> {
    read(path, MAX_INPUT_BYTES)
}

fn read(path: &Path, limit: usize) -> Result<Source, Diagnostic> {
    let is_stdin = path == Path::new("-");
    let name = if is_stdin { "standard input".into() } else { path.to_string_lossy() };
    let mut bytes = Vec::new();
    let mut fill = |reader: &mut dyn Read| reader.take(limit as u64 + 1).read_to_end(&mut bytes);
    match is_stdin {
        true => fill(&mut std::io::stdin()),
        false => std::fs::File::open(path).and_then(|mut file| fill(&mut file)),
    }
    .map_err(|error| Diagnostic::new(format!("cannot read {name}: {error}")))?;
    if bytes.len() > limit {
        return Err(Diagnostic::new(format!("{name} is larger than the limit of {} MiB", limit >> 20)));
    }

    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
    let source = Source::new(&name, &text);
    match source.text.find(|c| c == '\0' || is_damaged && c == char::REPLACEMENT_CHARACTER) {
        None => Ok(source),
        Some(at) => Err(Diagnostic::at((at..at + 1).into(), "this is not UTF-8 text")
            .help("save the file with the encoding UTF-8")
            .locate([&source])),
    }
}

/// Writes a file whole or not at all. Unless `may_replace`, one that exists is left alone.
pub fn write(path: &Path, text: &str, may_replace: bool) -> Result<(), Diagnostic> {
    let write = || {
        // A device or a pipe must not be replaced by a file.
        if may_replace && path.exists() && !path.is_file() {
            return std::fs::write(path, text);
        }
        let path = path.canonicalize().unwrap_or_else(|_| path.into());
        let create = |draft: &Path| std::fs::File::create_new(draft);
        let mut draft = tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), create)?;
        draft.as_file_mut().write_all(text.as_bytes())?;
        draft.as_file().sync_all()?;
        if may_replace { draft.persist(&path) } else { draft.persist_noclobber(&path) }?;
        Ok(())
    };
    write().map_err(|error| Diagnostic::new(format!("cannot write {}: {error}", path.display())))
}
