//! `--cache DIR`: keeps derived tables, such as pattern databases, on disk, with one file per table.
//!
//! A wrong table would give a wrong answer, so a file is used only if its header, size and checksum are all right. A
//! table is written to a temporary file and then renamed, so processes that share a folder need no lock. No failure
//! here is fatal: the user gets a note, and the table is built again.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

use super::console;
use crate::api::host::{TableKey, TableStore, matches_magic};
use crate::base::limits::lock;

const MAGIC: &[u8; 16] = b"puzzlerun table\n";
/// A table is read in chunks of this size, so that each chunk is still in the CPU cache when it is checksummed.
const CHUNK_BYTES: usize = 1 << 18;

pub struct DiskCache {
    folder: PathBuf,
    /// The keys whose files are known to be unusable.
    rejected: Mutex<HashSet<TableKey>>,
    is_unwritable: AtomicBool,
}

/// The header of a cache file. It comes after [`MAGIC`] and before the table's bytes.
struct CacheHeader {
    key: TableKey,
    length: u128,
    checksum: u128,
}

/// Why a cache file cannot be used.
enum FileProblem {
    /// puzzlerun did not write the file, and so must not replace it.
    Foreign,
    /// The header has a different key from the file's name.
    Stale,
    Damaged,
    Unreadable(io::Error),
}

impl From<io::Error> for FileProblem {
    fn from(error: io::Error) -> Self {
        if error.kind() == ErrorKind::UnexpectedEof { Self::Damaged } else { Self::Unreadable(error) }
    }
}

impl CacheHeader {
    const BYTES: u64 = (MAGIC.len() + 3 * size_of::<u128>()) as u64;

    fn to_bytes(&self) -> Vec<u8> {
        [*MAGIC, self.key.to_le_bytes(), self.length.to_le_bytes(), self.checksum.to_le_bytes()].concat()
    }

    fn read(file: &mut File) -> Result<Self, FileProblem> {
        let mut magic = Vec::new();
        Read::take(&mut *file, MAGIC.len() as u64).read_to_end(&mut magic)?;
        if magic != MAGIC {
            return Err(if matches_magic(&magic, MAGIC) {
                FileProblem::Damaged
            } else {
                FileProblem::Foreign
            });
        }
        let mut field = || {
            let mut bytes = [0; size_of::<u128>()];
            file.read_exact(&mut bytes).map(|()| u128::from_le_bytes(bytes))
        };
        Ok(Self { key: field()?, length: field()?, checksum: field()? })
    }
}

/// Opens a cache file and checks its header, leaving the file positioned at the table's first byte.
fn open(path: &Path, key: TableKey) -> Result<(File, CacheHeader), FileProblem> {
    // Opening a pipe would wait for its writer.
    if !path.metadata()?.is_file() {
        return Err(FileProblem::Foreign);
    }
    let mut file = File::open(path)?;
    let header = CacheHeader::read(&mut file)?;
    if header.key != key {
        return Err(FileProblem::Stale);
    }
    if file.metadata()?.len().checked_sub(CacheHeader::BYTES).map(u128::from) != Some(header.length) {
        return Err(FileProblem::Damaged);
    }
    Ok((file, header))
}

/// Reads a cache file into `table`. Returns false if the sizes differ, which happens when another process has saved a
/// table of another size since [`TableStore::size`] was called.
fn read(path: &Path, key: TableKey, table: &mut [u8]) -> Result<bool, FileProblem> {
    let (mut file, header) = open(path, key)?;
    if header.length != table.len() as u128 {
        return Ok(false);
    }
    let mut checksum = Xxh3Default::new();
    for chunk in table.chunks_mut(CHUNK_BYTES) {
        file.read_exact(chunk)?;
        checksum.update(chunk);
    }
    if header.checksum == checksum.digest128() { Ok(true) } else { Err(FileProblem::Damaged) }
}

impl DiskCache {
    /// The folder is not created until the first table is saved.
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, rejected: Mutex::default(), is_unwritable: false.into() }
    }

    fn path(&self, key: TableKey) -> PathBuf {
        self.folder.join(format!("{key:032x}.table"))
    }

    fn rejected(&self) -> MutexGuard<'_, HashSet<TableKey>> {
        lock(&self.rejected)
    }

    /// Marks a table's file as unusable, and tells the user why, once. A missing file is not reported.
    fn reject(&self, key: TableKey, problem: FileProblem) {
        let problem = match problem {
            FileProblem::Unreadable(error) if is_not_found(&error) => return,
            FileProblem::Unreadable(error) => format!("cannot be read: {error}"),
            FileProblem::Foreign => "is not a table of puzzlerun's, and is left as it is".into(),
            FileProblem::Stale => "holds another table than its name says".into(),
            FileProblem::Damaged => "is damaged".into(),
        };
        if self.rejected().insert(key) {
            console::note(&format!("{} {problem}; its table is built afresh", self.path(key).display()));
        }
    }

    /// Saves a table. The file is not synced, so a crash may lose some bytes, but the checksum would reveal that.
    fn write(&self, key: TableKey, table: &[u8]) -> io::Result<()> {
        let path = self.path(key);
        let may_replace = match open(&path, key) {
            Ok(_) | Err(FileProblem::Stale | FileProblem::Damaged) if !path.is_symlink() => true,
            Err(FileProblem::Unreadable(error)) if is_not_found(&error) => false,
            _ => return Ok(()),
        };
        std::fs::create_dir_all(&self.folder)?;
        let create = |temporary: &Path| File::create_new(temporary);
        let mut temporary = tempfile::Builder::new().prefix("draft-").make_in(&self.folder, create)?;
        let header = CacheHeader { key, length: table.len() as u128, checksum: xxh3_128(table) };
        temporary.as_file_mut().write_all(&header.to_bytes())?;
        temporary.as_file_mut().write_all(table)?;
        match if may_replace { temporary.persist(&path) } else { temporary.persist_noclobber(&path) } {
            // Another process has just written the same table.
            Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => {}
            Err(failure) => return Err(failure.error),
            Ok(_) => {
                self.rejected().remove(&key);
            }
        }
        Ok(())
    }
}

fn is_not_found(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

impl TableStore for DiskCache {
    fn size(&self, key: TableKey) -> Option<usize> {
        if self.rejected().contains(&key) {
            return None;
        }
        let (_, header) = open(&self.path(key), key).map_err(|problem| self.reject(key, problem)).ok()?;
        header.length.try_into().ok()
    }

    fn load(&self, key: TableKey, bytes: &mut [u8]) -> bool {
        read(&self.path(key), key, bytes).map_err(|problem| self.reject(key, problem)) == Ok(true)
    }

    fn save(&self, key: TableKey, bytes: &[u8]) {
        if let Err(error) = self.write(key, bytes)
            && !self.is_unwritable.swap(true, Relaxed)
        {
            let folder = self.folder.display();
            console::note(&format!(
                "cannot keep tables in {folder}: {error}; give `--cache` a folder that can be written"
            ));
        }
    }
}
