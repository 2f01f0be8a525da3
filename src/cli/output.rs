//! Writes a document to the destination that `-o` names, without overwriting anything that the user might want to keep.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;
use tempfile::NamedTempFile;

use super::console;
use crate::base::diagnostic::Diagnostic;
use crate::render::format::Format;

/// The most symbolic links that are followed, as in Linux.
const MAX_SYMLINKS: usize = 40;

pub enum Destination<'a> {
    Stdout,
    /// A device, a pipe, or a file that the shell has opened. It is appended to, and never replaced.
    Stream(&'a Path),
    /// A regular file. It is written atomically, and may replace only an earlier document of the same format.
    File(&'a Path, Format),
}

impl<'a> Destination<'a> {
    /// Classifies `path`. A file that must not be replaced is refused now, before any time is spent on the document.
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
        // Replacing a file by renaming needs only write permission on its folder, so check the file's own permissions
        // here.
        if path.metadata().is_ok_and(|metadata| metadata.permissions().readonly()) {
            return Err(Diagnostic::new(format!("cannot write {}: it is read-only", path.display()))
                .help("give `-o` another name, or make the file writable"));
        }
        File::options().write(true).open(path).map_err(|error| write_error(path, &error))?;
        require_replaceable(path, format)?;
        Ok(Self::File(path, format))
    }

    pub fn write(self, text: &str) -> Result<(), Diagnostic> {
        match self {
            Self::Stdout => {
                console::print(text);
                Ok(())
            }
            Self::Stream(path) => append(path, text).map_err(|error| write_error(path, &error)),
            Self::File(path, format) => {
                // Another file may have been saved under this name during the search.
                require_replaceable(path, format)?;
                replace(path, text).map_err(|error| write_error(path, &error))
            }
        }
    }
}

/// Creates a file atomically. Fails if the file exists.
pub fn create(path: &Path, text: &str) -> Result<(), Diagnostic> {
    let created = write_temporary(path, text).and_then(|temporary| Ok(temporary.persist_noclobber(path)?));
    created.map(drop).map_err(|error| write_error(path, &error))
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

/// Reads a whole file if it starts like one of puzzlerun's documents. Any other file may be huge, so only its start is
/// read.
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
    let path = symlink_chain(path).last().unwrap_or_else(|| path.into());
    write_temporary(&path, text)?.persist(&path)?;
    Ok(())
}

/// Writes `text` to a temporary file in the same folder as `path`, with the permissions of any existing file at `path`.
fn write_temporary(path: &Path, text: &str) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(path);
    let mut temporary = tempfile::Builder::new().make_in(folder, |temporary| File::create_new(temporary))?;
    if let Ok(earlier) = path.metadata() {
        temporary.as_file().set_permissions(earlier.permissions())?;
    }
    temporary.as_file_mut().write_all(text.as_bytes())?;
    temporary.as_file().sync_all()?;
    Ok(temporary)
}

fn write_error(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot write {}: {error}", path.display()))
}

/// `path`, followed by each path in the chain of symbolic links that starts there.
fn symlink_chain(path: &Path) -> impl Iterator<Item = PathBuf> {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MAX_SYMLINKS)
}

/// The file descriptor that a path such as `/dev/stdout` or `/dev/fd/3` stands for.
fn descriptor(path: &Path) -> Option<u32> {
    let folder = fs::canonicalize("/dev/fd").ok()?;
    let is_in_folder = |link: &PathBuf| {
        link.parent().and_then(|parent| parent.canonicalize().ok()).is_some_and(|parent| parent == folder)
    };
    symlink_chain(path).find(is_in_folder)?.file_name()?.to_str()?.parse().ok()
}

/// Whether `source`, which may be `-`, is the regular file at `path`.
fn is_same_file(path: &Path, source: &Path) -> bool {
    let source = match source {
        _ if source == Path::new("-") => Handle::stdin(),
        _ if source.is_file() => Handle::from_path(source),
        // Opening a named pipe would block until it has a writer, and closing it would then break that writer's pipe.
        _ => return false,
    };
    source.is_ok_and(|source| Handle::from_path(path).is_ok_and(|file| file == source))
}
