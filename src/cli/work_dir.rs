//! `--work-dir DIR`: what a folder is for, and that only one process is at work in it. The search keeps its own files
//! there. `docs/large-searches.md` gives the format.

use std::fs::{self, File, TryLockError};
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::console;
use super::question::{Question, checksum};
use crate::diagnostic::{Diagnostic, Source, shorten};
use crate::search::partitioned::{Draft, Folder, damaged, failure};

const MANIFEST: &str = "puzzlerun.json";
const LOCK: &str = "puzzlerun.lock";
const FORMAT: u32 = 1;
/// How every manifest begins.
const MAGIC: &str = "{\n  \"puzzlerun work folder\": ";

#[derive(Serialize, Deserialize)]
struct Manifest<P> {
    #[serde(rename = "puzzlerun work folder")]
    format: u32,
    purpose: P,
    checksum: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Purpose {
    #[serde(flatten)]
    pub question: Question,
    /// The name of the puzzle's file, if it is a shipped one.
    pub shipped: Option<String>,
    pub process: usize,
    pub processes: usize,
}

/// The shipped puzzle that a folder was begun with. A later release may have written that puzzle differently.
pub fn shipped_edition(path: &Path) -> Option<Source> {
    let purpose = read_manifest(path).ok()??.purpose;
    Some(Source::new(&purpose.shipped?, &purpose.question.puzzle.text))
}

/// Makes or opens a folder, for this process alone.
pub fn claim(path: &Path, purpose: &Purpose) -> Result<Folder, Diagnostic> {
    // A file that grows past `ulimit -f` is then an error like a full disk, where the signal would end the program.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default());
    fs::create_dir_all(path).map_err(|error| failure("make the folder", path, &error))?;
    let lock = lock(path)?;
    let stamp = match read_manifest(path)? {
        Some(manifest) => require_same(path, &manifest.purpose, purpose).map(|()| manifest.checksum)?,
        None => write_manifest(path, purpose)?,
    };
    Ok(Folder { path: path.to_owned(), stamp, tell: console::note, _lock: Some(lock) })
}

/// The system lets go of it however the process ends.
fn lock(folder: &Path) -> Result<File, Diagnostic> {
    let path = folder.join(LOCK);
    let file = File::options().read(true).write(true).create(true).truncate(false).open(&path);
    let file = file.map_err(|error| failure("write", &path, &error))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => {
            Err(Diagnostic::new(format!("another process is at work in {}", folder.display()))
                .help("wait for it to end, or give each process a `--work-dir` of its own"))
        }
        Err(TryLockError::Error(error)) => {
            Err(failure("lock", &path, &error).help("give a `--work-dir` on a disk of this machine"))
        }
    }
}

fn read_manifest(folder: &Path) -> Result<Option<Manifest<Purpose>>, Diagnostic> {
    let path = folder.join(MANIFEST);
    if path.symlink_metadata().is_err() {
        return Ok(None);
    }
    if !path.is_file() {
        return Err(damaged(&path, "it is not a file"));
    }
    let text = fs::read(&path).map_err(|error| failure("read", &path, &error))?;
    let unreadable = |_| damaged(&path, "it does not say what the folder is for");
    let Manifest::<serde::de::IgnoredAny> { format, .. } =
        serde_json::from_slice(&text).map_err(unreadable)?;
    if format != FORMAT {
        let message =
            format!("{} has format {format}, and this release reads format {FORMAT}", path.display());
        return Err(Diagnostic::new(message).help("use the release that made it, or a later one"));
    }
    let manifest: Manifest<Purpose> = serde_json::from_slice(&text).map_err(unreadable)?;
    match manifest.checksum == checksum(&manifest.purpose) {
        true => Ok(Some(manifest)),
        false => Err(damaged(&path, "it does not match its checksum")),
    }
}

/// Gives its checksum.
fn write_manifest(folder: &Path, purpose: &Purpose) -> Result<u64, Diagnostic> {
    let path = folder.join(MANIFEST);
    if Folder::has_layers(folder)? {
        return Err(damaged(folder, &format!("it has layers, but no {MANIFEST} to say what they are of")));
    }
    let manifest = Manifest { format: FORMAT, purpose, checksum: checksum(purpose) };
    let text = serde_json::to_string_pretty(&manifest).expect("it is plain data") + "\n";
    Draft::new(path, MAGIC.as_bytes())?.commit(&text.as_bytes()[MAGIC.len()..])?;
    Ok(manifest.checksum)
}

fn require_same(folder: &Path, old: &Purpose, new: &Purpose) -> Result<(), Diagnostic> {
    let (Question { puzzle, input }, wanted) = (&old.question, &new.question);
    let quoted = |text: &Option<String>| {
        text.as_ref().map_or("none".into(), |text| format!("`{}`", shorten(text, 60)))
    };
    let other = if puzzle.text != wanted.puzzle.text {
        "another puzzle, or with this one before it was edited".into()
    } else if puzzle.goal != wanted.puzzle.goal {
        format!("another `--goal`: {}", quoted(&puzzle.goal))
    } else if input.text != wanted.input.text {
        format!("another input: {}", quoted(&input.text))
    } else if *input != wanted.input {
        "another input, by `--set` or `--after`".into()
    } else if (old.process, old.processes) != (new.process, new.processes) {
        match old.processes {
            1 => "one process alone".into(),
            all => format!("{all} processes, as that of process {}", old.process),
        }
    } else {
        return Ok(());
    };
    Err(Diagnostic::new(format!("the folder {} was begun with {other}", folder.display()))
        .note(format!("{} says what it was given", folder.join(MANIFEST).display()))
        .help("run the same command as before, or give another `--work-dir`"))
}
