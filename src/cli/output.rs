//! Where `-o` sends a document, with care for what is there already.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;
use tempfile::NamedTempFile;

use super::console;
use crate::base::diagnostic::Diagnostic;
use crate::render::format::Format;

/// The most symbolic links that are followed, as in Linux.
const LINKS: usize = 40;

pub enum Output<'a> {
    Stdout,
    /// A device, a pipe, or a file that the shell has opened. It is added to, and never replaced.
    Stream(&'a Path),
    /// A regular file, which is written whole or not at all, and only over a document of the same format.
    File(&'a Path, Format),
}

impl<'a> Output<'a> {
    /// Refuses a file that must not be replaced, before any time is spent on what would replace it.
    pub fn new(
        path: Option<&'a Path>,
        format: Format,
        puzzle: &Path,
        input: Option<&Path>,
    ) -> Result<Self, Diagnostic> {
        let Some(path) = path.filter(|path| *path != Path::new("-")) else { return Ok(Self::Stdout) };
        match descriptor(path) {
            Some(1) => return Ok(Self::Stdout),
            Some(_) => return Ok(Self::Stream(path)),
            None if !path.exists() => return Ok(Self::File(path, format)),
            None if !path.is_file() => return Ok(Self::Stream(path)),
            None => {}
        }
        for (source, role) in [(puzzle, "the puzzle file"), (input.unwrap_or(Path::new("-")), "the input")] {
            if is_same_file(path, source) {
                return Err(Diagnostic::new(format!("the output would replace {role}"))
                    .help("give `-o` another name"));
            }
        }
        // A file is replaced by renaming another, which asks only for the right to write in its folder.
        if path.metadata().is_ok_and(|metadata| metadata.permissions().readonly()) {
            return Err(Diagnostic::new(format!("cannot write {}: it is read-only", path.display()))
                .help("give `-o` another name, or make the file writable"));
        }
        File::options().write(true).open(path).map_err(|error| unwritten(path, &error))?;
        require_replaceable(path, format)?;
        Ok(Self::File(path, format))
    }

    pub fn write(self, text: &str) -> Result<(), Diagnostic> {
        match self {
            Self::Stdout => {
                console::print(text);
                Ok(())
            }
            Self::Stream(path) => append(path, text).map_err(|error| unwritten(path, &error)),
            Self::File(path, format) => {
                // Another file may have been saved under this name during the search.
                require_replaceable(path, format)?;
                replace(path, text).map_err(|error| unwritten(path, &error))
            }
        }
    }
}

/// Writes a file whole or not at all, and leaves alone one that exists.
pub fn create(path: &Path, text: &str) -> Result<(), Diagnostic> {
    let created = draft(path, text).and_then(|draft| Ok(draft.persist_noclobber(path)?));
    created.map(drop).map_err(|error| unwritten(path, &error))
}

/// Refuses a file that holds anything but an earlier document of this format. An empty file has nothing to lose.
fn require_replaceable(path: &Path, format: Format) -> Result<(), Diagnostic> {
    let refuse = |problem: String| {
        Err(Diagnostic::new(format!("the output would replace {}, which {problem}", path.display()))
            .help("give `-o` another name, or remove that file first"))
    };
    let bytes = match read_if_ours(path) {
        Ok(bytes) => bytes,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        Err(error) => return refuse(format!("cannot be read: {error}")),
    };
    match Format::of(&bytes) {
        found if bytes.is_empty() || found == Some(format) => Ok(()),
        Some(other) => refuse(format!("is {}, not {}", other.noun(), format.noun())),
        None => refuse(format!("is not {} that puzzlerun wrote", format.noun())),
    }
}

/// The whole of a file that starts as one of our documents does, and only the start of any other, which may be huge.
fn read_if_ours(path: &Path) -> io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    (&file).take(Format::START_BYTES).read_to_end(&mut bytes)?;
    if Format::ALL.iter().any(|format| format.may_start_with(&bytes)) {
        file.read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

fn append(path: &Path, text: &str) -> io::Result<()> {
    File::options().append(true).open(path)?.write_all(text.as_bytes())
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    let path = links(path).last().unwrap_or_else(|| path.into());
    draft(&path, text)?.persist(&path)?;
    Ok(())
}

/// A file beside `path` that holds the text, and has the mode of any file that is there.
fn draft(path: &Path, text: &str) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(path);
    let mut draft = tempfile::Builder::new().make_in(folder, |draft| File::create_new(draft))?;
    if let Ok(earlier) = path.metadata() {
        draft.as_file().set_permissions(earlier.permissions())?;
    }
    draft.as_file_mut().write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    Ok(draft)
}

fn unwritten(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot write {}: {error}", path.display()))
}

/// The path, and each that it leads to by a symbolic link.
fn links(path: &Path) -> impl Iterator<Item = PathBuf> {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(LINKS)
}

/// The number of the open file that a path such as `/dev/stdout` or `/dev/fd/3` stands for.
fn descriptor(path: &Path) -> Option<u32> {
    let folder = fs::canonicalize("/dev/fd").ok()?;
    let is_in_folder = |link: &PathBuf| {
        link.parent().and_then(|parent| parent.canonicalize().ok()).is_some_and(|parent| parent == folder)
    };
    links(path).find(is_in_folder)?.file_name()?.to_str()?.parse().ok()
}

/// Whether `source`, which may be `-`, is the regular file at `path`.
fn is_same_file(path: &Path, source: &Path) -> bool {
    let source = match source {
        _ if source == Path::new("-") => Handle::stdin(),
        _ if source.is_file() => Handle::from_path(source),
        // To open a named pipe would wait for its writer, and then hang up on it.
        _ => return false,
    };
    source.is_ok_and(|source| Handle::from_path(path).is_ok_and(|file| file == source))
}
