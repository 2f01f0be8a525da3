//! The files of one external search: a file for each set of records in a work folder, or memory if there is no folder.
//! `docs/large-searches.md` gives the file format.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::SearchRequest;
use super::atomic_file::{AtomicFile, sync_folder};
use super::folder::WorkFolder;
use super::layer::{LayerMetadata, RecordSet};
use super::record::PARTITIONS;
use super::storage::{BlockStorage, damaged, failure, read_at};
use super::stream::SortedStream;
use crate::base::diagnostic::Diagnostic;
use crate::base::limits::{Limits, Run};

const MAGIC: &[u8; 16] = b"puzzlerun state\n";
/// The bytes that follow a file's index: the index's length and its checksum.
const TRAILER: u64 = 16;

/// Identifies a file of a search, by its kind and by the depth of the layer that it was written with.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum FileId {
    /// A frontier, with its [`LayerMetadata`]. Committing this file commits the layer.
    Layer(usize),
    Keys(usize),
}

/// The committed files of a search. A frontier's file also has its layer's metadata.
pub type Inventory = BTreeMap<FileId, (RecordSet, Option<LayerMetadata>)>;

/// Identifies the folder and the search that a file was written for, so that a misplaced file is detected.
#[derive(Serialize, Deserialize)]
struct FileLabel {
    folder: u64,
    name: String,
    /// The checksum of the packed start states. It detects a change in how states are packed.
    starts: u64,
    /// `None` in the files of release 0.2, where only the file name tells whether symmetry was used.
    is_symmetric: Option<bool>,
}

impl FileLabel {
    fn fits(&self, expected: &Self) -> bool {
        (self.folder, &self.name, self.starts) == (expected.folder, &expected.name, expected.starts)
            && (self.is_symmetric.is_none() || self.is_symmetric == expected.is_symmetric)
    }
}

/// The JSON at the end of a file, which says where each partition's blocks are.
#[derive(Serialize, Deserialize)]
struct FileIndex<C, S> {
    label: FileLabel,
    layer: Option<C>,
    partitions: S,
}

/// A set that is being written.
pub struct PendingSet {
    pub storage: BlockStorage,
    draft: Option<(AtomicFile, FileLabel)>,
}

impl PendingSet {
    pub fn commit(self, streams: Vec<SortedStream>, layer: Option<&LayerMetadata>) -> Run<RecordSet> {
        if let Some((draft, label)) = self.draft {
            let index = FileIndex { label, layer, partitions: &streams };
            let mut ending = serde_json::to_vec(&index).expect("an index is plain data");
            let trailer = [ending.len() as u64, xxh3_64(&ending)];
            ending.extend(trailer.into_iter().flat_map(u64::to_le_bytes));
            draft.commit(&ending)?;
        }
        Ok(RecordSet { storage: self.storage, streams })
    }
}

pub struct LayerStore<'a> {
    folder: Option<&'a WorkFolder>,
    /// The prefix of the names of this search's files.
    prefix: String,
    /// The checksum of the packed start states.
    pub starts: u64,
    is_symmetric: bool,
}

impl<'a> LayerStore<'a> {
    pub fn new(folder: Option<&'a WorkFolder>, request: SearchRequest, starts: &[u64]) -> Self {
        Self {
            folder,
            prefix: folder.map(|folder| folder.prefix(request)).unwrap_or_default(),
            is_symmetric: request.is_symmetric,
            starts: xxh3_64(&starts.iter().flat_map(|word| word.to_le_bytes()).collect_vec()),
        }
    }

    fn file_name(&self, name: FileId) -> String {
        match name {
            FileId::Layer(depth) => format!("{}{depth}.layer", self.prefix),
            FileId::Keys(depth) => format!("{}{depth}.keys", self.prefix),
        }
    }

    /// A file's path, and the label that the file must have. `None` if there is no work folder.
    fn path_and_label(&self, name: FileId) -> Option<(PathBuf, FileLabel)> {
        let (folder, name) = (self.folder?, self.file_name(name));
        let (path, is_symmetric) = (folder.path.join(&name), Some(self.is_symmetric));
        Some((path, FileLabel { folder: folder.stamp, name, starts: self.starts, is_symmetric }))
    }

    /// Temporary storage. On disk it is a file with no name, so the operating system removes it however the process
    /// ends.
    pub fn scratch(&self) -> Run<BlockStorage> {
        let Some(WorkFolder { path, .. }) = self.folder else { return Ok(BlockStorage::in_memory()) };
        let file = tempfile::tempfile_in(path).map_err(|error| failure("write in", path, &error))?;
        Ok(BlockStorage::on_disk(file, path.join("(scratch)")))
    }

    pub fn begin(&self, name: FileId) -> Run<PendingSet> {
        let Some((path, label)) = self.path_and_label(name) else {
            return Ok(PendingSet { storage: BlockStorage::in_memory(), draft: None });
        };
        let draft = AtomicFile::new(path.clone(), MAGIC)?;
        let file = draft.file.try_clone().map_err(|error| failure("write", &path, &error))?;
        Ok(PendingSet { storage: BlockStorage::on_disk(file, path), draft: Some((draft, label)) })
    }

    /// Flushes the folder's entries to the disk, so that committed files survive a power failure.
    pub fn sync(&self) -> Run<()> {
        Ok(self.folder.map_or(Ok(()), |folder| sync_folder(&folder.path))?)
    }

    pub fn remove(&self, name: FileId) -> Run<()> {
        let Some((path, _)) = self.path_and_label(name) else { return Ok(()) };
        Ok(fs::remove_file(&path).map_err(|error| failure("remove", &path, &error))?)
    }

    pub fn missing(&self, name: FileId) -> Diagnostic {
        let folder = self.folder.map_or(Path::new("the search"), |folder| &folder.path);
        damaged(folder, &format!("{} is missing", self.file_name(name)))
    }

    /// Opens the committed files of this search. Only their indices are checked, and not their records.
    pub fn inventory(&self, limits: &Limits) -> Run<Inventory> {
        self.files("")?
            .into_iter()
            .map(|(name, path, label)| Ok((name, open(path, &label, limits)?)))
            .collect()
    }

    /// Removes the unfinished files that a killed run has left.
    pub fn discard_drafts(&self) -> Run<()> {
        for (_, destination, _) in self.files(AtomicFile::ENDING)? {
            AtomicFile::discard(&destination, MAGIC)
                .map_err(|error| failure("remove the draft of", &destination, &error))?;
        }
        Ok(())
    }

    /// The files of this search whose names, with `ending` appended, exist in the folder.
    fn files(&self, ending: &str) -> Run<Vec<(FileId, PathBuf, FileLabel)>> {
        let Some(folder) = self.folder else { return Ok(Vec::new()) };
        let recognize = |found: &String| {
            let found = found.strip_suffix(ending)?;
            let depth = found.strip_prefix(&self.prefix)?.split('.').next()?.parse::<u32>().ok()? as usize;
            let name = [FileId::Layer(depth), FileId::Keys(depth)]
                .into_iter()
                .find(|&name| self.file_name(name) == found)?;
            self.path_and_label(name).map(|(path, label)| (name, path, label))
        };
        Ok(WorkFolder::names(&folder.path)?.iter().sorted().filter_map(recognize).collect())
    }
}

/// Opens a committed file, and checks its magic, the checksum of its index, and its label.
fn open(path: PathBuf, label: &FileLabel, limits: &Limits) -> Run<(RecordSet, Option<LayerMetadata>)> {
    let unreadable = |error| failure("read", &path, &error);
    // Opening a pipe would wait for its writer.
    let metadata = path.metadata().map_err(unreadable)?;
    if !metadata.is_file() {
        return Err(damaged(&path, "it is not a file").into());
    }
    let (mut file, mut magic, mut trailer) = (File::open(&path).map_err(unreadable)?, [0; 16], [[0; 8]; 2]);
    read_at(&mut file, 0, &mut magic).map_err(unreadable)?;
    if magic != *MAGIC {
        return Err(damaged(&path, "it does not begin as a file of states does").into());
    }
    let end = metadata.len().saturating_sub(TRAILER);
    read_at(&mut file, end, trailer.as_flattened_mut()).map_err(unreadable)?;
    let [length, checksum] = trailer.map(u64::from_le_bytes);
    let start = end.checked_sub(length).ok_or_else(|| damaged(&path, "it does not end in an index"))?;
    let mut text = limits.filled(0, length as usize)?;
    read_at(&mut file, start, &mut text).map_err(unreadable)?;

    let index = serde_json::from_slice::<FileIndex<LayerMetadata, Vec<SortedStream>>>(&text).ok();
    let index = index.filter(|index| xxh3_64(&text) == checksum && index.partitions.len() <= PARTITIONS);
    let index = index.ok_or_else(|| damaged(&path, "its index does not match its checksum"))?;
    if !index.label.fits(label) {
        return Err(Diagnostic::new(format!("{} belongs to another search", path.display()))
            .help("put back the file that had this name, or begin again with another `--work-dir`")
            .into());
    }
    Ok((RecordSet { storage: BlockStorage::on_disk(file, path), streams: index.partitions }, index.layer))
}
