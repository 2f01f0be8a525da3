//! Append-only storage for compressed, checksummed blocks of records, in a file or in memory.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::frames;
use crate::base::diagnostic::Diagnostic;
use crate::base::limits::{Limits, Run, lock};

/// The location of a group of records that were compressed together.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct BlockRef {
    /// The block's byte offset in a file, or its index in memory.
    at: u64,
    pub bytes: u32,
    pub records: u32,
    checksum: u64,
}

pub enum BlockStorage {
    Memory(Mutex<Vec<Box<[u64]>>>),
    /// The path is used only in error messages.
    Disk(Mutex<File>, PathBuf),
}

impl BlockStorage {
    pub fn in_memory() -> Self {
        Self::Memory(Mutex::default())
    }

    pub fn on_disk(file: File, path: PathBuf) -> Self {
        Self::Disk(Mutex::new(file), path)
    }

    /// Compresses each slice of records into a block, and appends the blocks.
    pub fn write<'r>(&self, slices: impl Iterator<Item = &'r [u64]>, stride: usize) -> Run<Vec<BlockRef>> {
        let (mut words, mut blocks) = (Vec::new(), Vec::new());
        for records in slices {
            let start = words.len();
            words.extend(frames::pack(records, stride).into_iter().map(u64::to_le));
            let bytes: &[u8] = bytemuck::cast_slice(&words[start..]);
            blocks.push(BlockRef {
                at: (start * size_of::<u64>()) as u64,
                bytes: bytes.len() as u32,
                records: (records.len() / stride) as u32,
                checksum: xxh3_64(bytes),
            });
        }
        match self {
            Self::Memory(kept) => {
                let (mut kept, mut rest) = (lock(kept), &words[..]);
                for block in &mut blocks {
                    block.at = kept.len() as u64;
                    kept.extend(rest.split_off(..block.bytes as usize / size_of::<u64>()).map(Box::from));
                }
            }
            Self::Disk(file, path) => {
                let start = append(&mut lock(file), bytemuck::cast_slice(&words));
                let start = start.map_err(|error| failure("write", path, &error))?;
                blocks.iter_mut().for_each(|block| block.at += start);
            }
        }
        Ok(blocks)
    }

    /// Adds the records of a block to `out`.
    pub fn read(&self, block: BlockRef, stride: usize, out: &mut Vec<u64>, limits: &Limits) -> Run<()> {
        let mut packed = match self {
            Self::Memory(kept) => lock(kept)[block.at as usize].to_vec(),
            Self::Disk(file, path) => {
                let mut packed = limits.filled(0, block.bytes as usize / size_of::<u64>())?;
                read_at(&mut lock(file), block.at, bytemuck::cast_slice_mut(&mut packed))
                    .map_err(|error| failure("read", path, &error))?;
                packed
            }
        };
        if xxh3_64(bytemuck::cast_slice(&packed)) != block.checksum {
            return Err(self.damaged("a block does not match its checksum").into());
        }
        packed.iter_mut().for_each(|word| *word = u64::from_le(*word));
        let (start, words) = (out.len(), block.records as usize * stride);
        limits.claim(words * size_of::<u64>())?;
        out.resize(start + words, 0);
        let unpacked = frames::unpack(&packed, stride, &mut out[start..]);
        Ok(unpacked.ok_or_else(|| self.damaged("a block is too short for its states"))?)
    }

    pub fn damaged(&self, flaw: &str) -> Diagnostic {
        match self {
            Self::Memory(_) => Diagnostic::new(format!("the states in memory are damaged: {flaw}")),
            Self::Disk(_, path) => damaged(path, flaw),
        }
    }
}

/// Appends `bytes` to a file, and returns the offset at which they begin.
pub fn append(file: &mut File, bytes: &[u8]) -> io::Result<u64> {
    let start = file.seek(SeekFrom::End(0))?;
    file.write_all(bytes).map(|()| start)
}

pub fn read_at(file: &mut File, at: u64, bytes: &mut [u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(at))?;
    file.read_exact(bytes)
}

pub fn damaged(path: &Path, flaw: &str) -> Diagnostic {
    Diagnostic::new(format!("{} is damaged: {flaw}", path.display()))
        .help("restore it from a copy, or begin again with another `--work-dir`")
}

/// The error for a failed file operation, which `verb` names.
pub fn failure(verb: &str, path: &Path, error: &io::Error) -> Diagnostic {
    let message = Diagnostic::new(format!("cannot {verb} {}: {error}", path.display()));
    match error.kind() {
        ErrorKind::UnexpectedEof => damaged(path, "it ends too soon"),
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => message.help(
            "the disk is full, but every finished layer is kept: make room, and run the same command again",
        ),
        _ => message,
    }
}
