//! Atomic file creation: a file is written under a temporary name, and renamed only when complete. A draft that is
//! never committed is removed.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::storage::{append, failure};
use crate::base::diagnostic::Diagnostic;

pub struct AtomicFile {
    pub file: File,
    path: TempPath,
    destination: PathBuf,
}

impl AtomicFile {
    /// The suffix that a draft's name adds to the name of its destination.
    pub const ENDING: &str = ".draft";

    fn path_for(destination: &Path) -> PathBuf {
        destination.with_added_extension(&Self::ENDING[1..])
    }

    /// Creates a draft that begins with `magic`. The magic distinguishes a draft left by a killed run from an unrelated
    /// file of the same name.
    pub fn new(destination: PathBuf, magic: &[u8]) -> Result<Self, Diagnostic> {
        let path = Self::path_for(&destination);
        let create = || {
            Self::discard(&destination, magic)?;
            let mut file = File::options().read(true).write(true).create_new(true).open(&path)?;
            let path = TempPath::try_from_path(&path)?;
            file.write_all(magic).map(|()| Self { file, path, destination })
        };
        create().map_err(|error| write_error(&path, &error))
    }

    /// Removes the draft of `destination`, unless the file of that name does not begin with `magic`.
    pub fn discard(destination: &Path, magic: &[u8]) -> io::Result<()> {
        let path = Self::path_for(destination);
        if path.symlink_metadata().is_ok_and(|metadata| metadata.is_file()) {
            let mut beginning = Vec::new();
            File::open(&path)?.take(magic.len() as u64).read_to_end(&mut beginning)?;
            if matches_magic(&beginning, magic) {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }

    /// Appends `ending`, and renames the draft to its destination. Once this returns, the file survives a power
    /// failure.
    pub fn commit(mut self, ending: &[u8]) -> Result<(), Diagnostic> {
        let finish = || {
            append(&mut self.file, ending)?;
            self.file.sync_all()?;
            self.path.persist_noclobber(&self.destination).map_err(|refused| refused.error)
        };
        finish().map_err(|error| write_error(&self.destination, &error))?;
        self.destination.parent().map_or(Ok(()), sync_folder)
    }
}

/// Whether a file that begins with these bytes could be one that this program began with `magic`. A killed run may have
/// written only part of the magic, and after a power failure, bytes that never reached the disk read as zeros.
pub fn matches_magic(beginning: &[u8], magic: &[u8]) -> bool {
    beginning.iter().zip(magic).all(|(&found, &expected)| found == expected || found == 0)
}

/// Flushes a folder's entries to the disk, so that a rename survives a power failure.
pub fn sync_folder(folder: &Path) -> Result<(), Diagnostic> {
    use io::ErrorKind::{InvalidInput, PermissionDenied, Unsupported};
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    let synced = match File::open(folder) {
        // Windows cannot open a folder as a file, and Unix cannot open a folder that the user may not list.
        Err(error) if error.kind() == PermissionDenied => Ok(()),
        opened => opened.and_then(|folder| folder.sync_all()),
    };
    match synced {
        // Some file systems, such as SMB, cannot sync a folder. Every other error means that data may be lost.
        Err(error) if !matches!(error.kind(), InvalidInput | Unsupported) => {
            Err(Diagnostic::new(format!("cannot sync the folder {} to its disk: {error}", folder.display()))
                .help("every finished layer is kept: check the disk, and run the same command again"))
        }
        _ => Ok(()),
    }
}

fn write_error(path: &Path, error: &io::Error) -> Diagnostic {
    match error.kind() {
        io::ErrorKind::AlreadyExists => Diagnostic::new(format!("{} is in the way", path.display()))
            .help("this search did not make it, and needs its name: move it, or give another `--work-dir`"),
        _ => failure("write", path, error),
    }
}
