//! A file that gets its name only when it is whole, and is removed if it never is.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::volume::{append, failure};
use crate::diagnostic::Diagnostic;

pub struct Draft {
    pub file: File,
    path: TempPath,
    destination: PathBuf,
}

impl Draft {
    /// What a draft's name has after that of its destination.
    pub const ENDING: &str = ".draft";

    fn path_for(destination: &Path) -> PathBuf {
        destination.with_added_extension(&Self::ENDING[1..])
    }

    /// Begins a file with `magic`, by which a draft that a killed run has left is told from a stranger's file.
    pub fn new(destination: PathBuf, magic: &[u8]) -> Result<Self, Diagnostic> {
        let path = Self::path_for(&destination);
        let create = || {
            Self::discard(&destination, magic)?;
            let mut file = File::options().read(true).write(true).create_new(true).open(&path)?;
            let path = TempPath::try_from_path(&path)?;
            file.write_all(magic).map(|()| Self { file, path, destination })
        };
        create().map_err(|error| refusal(&path, &error))
    }

    /// Removes the draft of a file, if there is one and it begins with as much of `magic` as it holds.
    pub fn discard(destination: &Path, magic: &[u8]) -> io::Result<()> {
        let path = Self::path_for(destination);
        if path.symlink_metadata().is_ok_and(|metadata| metadata.is_file()) {
            let mut beginning = Vec::new();
            File::open(&path)?.take(magic.len() as u64).read_to_end(&mut beginning)?;
            if magic.starts_with(&beginning) {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }

    /// Ends the file with these bytes, and names it. Once this returns, it outlasts even a cut in the power.
    pub fn commit(mut self, ending: &[u8]) -> Result<(), Diagnostic> {
        let finish = || {
            append(&mut self.file, ending)?;
            self.file.sync_all()?;
            self.path.persist_noclobber(&self.destination).map_err(|refused| refused.error)
        };
        finish().map_err(|error| refusal(&self.destination, &error))?;
        // Not every system lets a folder be opened. Those that do not write a new name at once.
        let _ = self.destination.parent().map(|folder| File::open(folder)?.sync_all());
        Ok(())
    }
}

fn refusal(path: &Path, error: &io::Error) -> Diagnostic {
    match error.kind() {
        io::ErrorKind::AlreadyExists => Diagnostic::new(format!("{} is in the way", path.display()))
            .help("this search did not make it, and needs its name: move it, or give another `--work-dir`"),
        _ => failure("write", path, error),
    }
}
