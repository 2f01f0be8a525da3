//! `--work-dir DIR`: the folder's manifest, which records the search that the folder belongs to, and its lock, which
//! keeps other processes out. The search itself manages the other files there. `docs/large-searches.md` gives the
//! format.

use std::fs::{self, File, TryLockError};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::console;
use super::run_spec::{RunSpec, checksum};
use crate::api::host::{AtomicFile, UnmarkedFiles, WorkFolder, damaged, failure, sync_folder};
use crate::base::diagnostic::{Diagnostic, Source, shorten};
use crate::lang::spec::Included;
use crate::lang::typing::rules::{Fact, Rules};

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

/// The search that a work folder belongs to, and which process of that search.
#[derive(Serialize, Deserialize)]
pub struct Purpose {
    #[serde(flatten)]
    pub spec: RunSpec,
    /// The name of the puzzle's file, if it is a shipped one.
    pub shipped: Option<String>,
    pub process: usize,
    pub processes: usize,
}

/// The text of the shipped puzzle that a folder was begun with. A later release may ship a different text under that
/// name.
pub fn shipped_source(path: &Path) -> Option<(Source, Vec<Included>)> {
    let purpose = read_manifest(path).ok()??.purpose;
    let (file, included) =
        (Source::new(&purpose.shipped?, &purpose.spec.puzzle.text), purpose.spec.puzzle.included);
    let included = included
        .into_iter()
        .map(|(name, text)| Included { source: Source::new(&format!("{name}.toml"), &text), name });
    Some((file, included.collect()))
}

/// A work folder that is locked, and is either new or was begun for the same purpose.
pub struct LockedFolder<'a> {
    path: &'a Path,
    purpose: &'a Purpose,
    lock: File,
    /// The checksum in the manifest, if the folder has one yet.
    stamp: Option<u64>,
}

impl<'a> LockedFolder<'a> {
    /// Creates or opens a folder, and locks it. A new folder gets no manifest until [`Self::commit`].
    pub fn new(path: &'a Path, purpose: &'a Purpose) -> Result<Self, Diagnostic> {
        make_folder(path)?;
        let lock = lock(path)?;
        let stamp = match read_manifest(path)? {
            Some(manifest) => {
                Some(require_same(path, &manifest.purpose, purpose).map(|()| manifest.checksum)?)
            }
            None if WorkFolder::has_states(path)? => {
                return Err(damaged(
                    path,
                    &format!("it has layers, but no {MANIFEST} to say what they are of"),
                ));
            }
            None => None,
        };
        Ok(Self { path, purpose, lock, stamp })
    }

    /// Writes the manifest of a new folder, which ties the folder to its purpose for good. Call this only after the
    /// processes have connected and agreed, so that a process that was started wrongly can be restarted with the same
    /// folder.
    pub fn commit(self, rules: &Rules) -> Result<WorkFolder, Diagnostic> {
        let stamp = self.stamp.map_or_else(|| write_manifest(self.path, self.purpose), Ok)?;
        let (path, unmarked) = (self.path.to_owned(), unmarked_files(rules));
        Ok(WorkFolder { path, stamp, unmarked, tell: console::note, _lock: Some(self.lock) })
    }
}

/// Which searches release 0.2 ran with the symmetry, as its files carry no mark to say so. This is part of the folder's
/// format, so it must not follow the choices of later releases.
fn unmarked_files(rules: &Rules) -> UnmarkedFiles {
    if !rules.sees_past_symmetry {
        let is_symmetric = rules.symmetry.is_some();
        return UnmarkedFiles { solve_is_symmetric: is_symmetric, count_is_symmetric: Some(is_symmetric) };
    }
    // Under a `--goal` that reads a variable which the symmetry assigns, `stats` kept the symmetry and `solve` did not.
    let unsolved = rules.template(false).map(|template| template.facts).unwrap_or_default();
    let named = rules.output_facts().union(unsolved);
    let solve_counts = [Fact::States, Fact::Goals, Fact::Farthest].into_iter().any(|fact| named.has(fact));
    UnmarkedFiles { solve_is_symmetric: false, count_is_symmetric: (!solve_counts).then_some(true) }
}

/// Creates a folder and any missing parents, and syncs them so that they survive a power cut.
fn make_folder(path: &Path) -> Result<(), Diagnostic> {
    let new = path.ancestors().take_while(|folder| !folder.exists());
    let parents_of_new: Vec<_> = new.filter_map(Path::parent).collect();
    fs::create_dir_all(path).map_err(|error| failure("make the folder", path, &error))?;
    parents_of_new.into_iter().try_for_each(sync_folder)
}

/// Locks a folder. The operating system releases the lock however the process ends.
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

/// Writes the manifest, and returns its checksum.
fn write_manifest(folder: &Path, purpose: &Purpose) -> Result<u64, Diagnostic> {
    let path = folder.join(MANIFEST);
    let manifest = Manifest { format: FORMAT, purpose, checksum: checksum(purpose) };
    let text = serde_json::to_string_pretty(&manifest).expect("it is plain data") + "\n";
    AtomicFile::new(path, MAGIC.as_bytes())?.commit(&text.as_bytes()[MAGIC.len()..])?;
    Ok(manifest.checksum)
}

fn require_same(folder: &Path, old: &Purpose, new: &Purpose) -> Result<(), Diagnostic> {
    let (RunSpec { puzzle, input }, wanted) = (&old.spec, &new.spec);
    let quoted = |text: &Option<String>| {
        text.as_ref().map_or("none".into(), |text| format!("`{}`", shorten(text, 60)))
    };
    let other = if (&puzzle.text, &puzzle.included) != (&wanted.puzzle.text, &wanted.puzzle.included) {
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
