//! `--cache DIR`: derived tables on disk, a file for each.
//!
//! A wrong table would give a wrong answer, so a file counts only if its header, its size and its checksum all
//! agree. A table is written under another name and then renamed, so processes that share a folder need no lock.
//! Nothing that goes wrong here is an error: it costs a note, and the time to build the table again.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

use super::console;
use crate::api::host::{Key, Store, is_own_beginning};
use crate::base::limits::lock;

const MAGIC: &[u8; 16] = b"puzzlerun table\n";
/// A table is read in pieces of this size, so that each is still in the processor's cache when it is summed.
const PIECE: usize = 1 << 18;

pub struct Cache {
    folder: PathBuf,
    /// The tables whose files are known to be of no use.
    refused: Mutex<HashSet<Key>>,
    is_unwritable: AtomicBool,
}

/// What follows the magic in a file. The table follows this.
struct Header {
    key: Key,
    length: u128,
    checksum: u128,
}

/// Why a file is of no use.
enum Flaw {
    Foreign,
    Stale,
    Damaged,
    Unreadable(io::Error),
}

impl From<io::Error> for Flaw {
    fn from(error: io::Error) -> Self {
        if error.kind() == ErrorKind::UnexpectedEof { Self::Damaged } else { Self::Unreadable(error) }
    }
}

impl Header {
    const BYTES: u64 = (MAGIC.len() + 3 * size_of::<u128>()) as u64;

    fn to_bytes(&self) -> Vec<u8> {
        [*MAGIC, self.key.to_le_bytes(), self.length.to_le_bytes(), self.checksum.to_le_bytes()].concat()
    }

    fn read(file: &mut File) -> Result<Self, Flaw> {
        let mut magic = Vec::new();
        Read::take(&mut *file, MAGIC.len() as u64).read_to_end(&mut magic)?;
        if magic != MAGIC {
            return Err(if is_own_beginning(&magic, MAGIC) { Flaw::Damaged } else { Flaw::Foreign });
        }
        let mut field = || {
            let mut bytes = [0; size_of::<u128>()];
            file.read_exact(&mut bytes).map(|()| u128::from_le_bytes(bytes))
        };
        Ok(Self { key: field()?, length: field()?, checksum: field()? })
    }
}

/// Opens the file of a table, and reads up to where the table begins.
fn open(path: &Path, key: Key) -> Result<(File, Header), Flaw> {
    // Opening a pipe would wait for its writer.
    if !path.metadata()?.is_file() {
        return Err(Flaw::Foreign);
    }
    let mut file = File::open(path)?;
    let header = Header::read(&mut file)?;
    if header.key != key {
        return Err(Flaw::Stale);
    }
    if file.metadata()?.len().checked_sub(Header::BYTES).map(u128::from) != Some(header.length) {
        return Err(Flaw::Damaged);
    }
    Ok((file, header))
}

/// Says whether it has filled `table`. Since the size was asked, another process may have saved a table of another size.
fn read(path: &Path, key: Key, table: &mut [u8]) -> Result<bool, Flaw> {
    let (mut file, header) = open(path, key)?;
    if header.length != table.len() as u128 {
        return Ok(false);
    }
    let mut checksum = Xxh3Default::new();
    for piece in table.chunks_mut(PIECE) {
        file.read_exact(piece)?;
        checksum.update(piece);
    }
    if header.checksum == checksum.digest128() { Ok(true) } else { Err(Flaw::Damaged) }
}

impl Cache {
    /// The folder is made when there is first a table to keep in it.
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, refused: Mutex::default(), is_unwritable: false.into() }
    }

    fn path(&self, key: Key) -> PathBuf {
        self.folder.join(format!("{key:032x}.table"))
    }

    fn refused(&self) -> MutexGuard<'_, HashSet<Key>> {
        lock(&self.refused)
    }

    /// Says once why a table's file is not used, if there is such a file.
    fn refuse(&self, key: Key, flaw: Flaw) {
        let problem = match flaw {
            Flaw::Unreadable(error) if is_absence(&error) => return,
            Flaw::Unreadable(error) => format!("cannot be read: {error}"),
            Flaw::Foreign => "is not a table of puzzlerun's, and is left as it is".into(),
            Flaw::Stale => "holds another table than its name says".into(),
            Flaw::Damaged => "is damaged".into(),
        };
        if self.refused().insert(key) {
            console::note(&format!("{} {problem}; its table is built afresh", self.path(key).display()));
        }
    }

    /// A crash may lose some of the bytes, as they are not forced to the disk. The checksum would then tell.
    fn write(&self, key: Key, table: &[u8]) -> io::Result<()> {
        let path = self.path(key);
        let may_replace = match open(&path, key) {
            Ok(_) | Err(Flaw::Stale | Flaw::Damaged) if !path.is_symlink() => true,
            Err(Flaw::Unreadable(error)) if is_absence(&error) => false,
            _ => return Ok(()),
        };
        std::fs::create_dir_all(&self.folder)?;
        let create = |draft: &Path| File::create_new(draft);
        let mut draft = tempfile::Builder::new().prefix("draft-").make_in(&self.folder, create)?;
        let header = Header { key, length: table.len() as u128, checksum: xxh3_128(table) };
        draft.as_file_mut().write_all(&header.to_bytes())?;
        draft.as_file_mut().write_all(table)?;
        match if may_replace { draft.persist(&path) } else { draft.persist_noclobber(&path) } {
            // Another process has just written the same table.
            Err(refusal) if refusal.error.kind() == ErrorKind::AlreadyExists => {}
            Err(refusal) => return Err(refusal.error),
            Ok(_) => {
                self.refused().remove(&key);
            }
        }
        Ok(())
    }
}

fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

impl Store for Cache {
    fn size(&self, key: Key) -> Option<usize> {
        if self.refused().contains(&key) {
            return None;
        }
        let (_, header) = open(&self.path(key), key).map_err(|flaw| self.refuse(key, flaw)).ok()?;
        header.length.try_into().ok()
    }

    fn load(&self, key: Key, bytes: &mut [u8]) -> bool {
        read(&self.path(key), key, bytes).map_err(|flaw| self.refuse(key, flaw)) == Ok(true)
    }

    fn save(&self, key: Key, bytes: &[u8]) {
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
