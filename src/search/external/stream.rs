//! Streams of sorted records, stored as blocks of a [`BlockStorage`] and written and read sequentially, and the
//! multiway merge of such streams.

use std::borrow::Cow;

use itertools::Itertools;

use super::sorted::words_through;
use super::storage::{BlockRef, BlockStorage};
use crate::base::limits::{Limits, Run};

pub type SortedStream = Vec<BlockRef>;

pub struct StreamWriter<'v> {
    storage: &'v BlockStorage,
    stride: usize,
    block_words: usize,
    pending: Vec<u64>,
    stream: SortedStream,
}

impl<'v> StreamWriter<'v> {
    /// Creates a writer whose blocks hold about `block_words` words.
    pub fn new(storage: &'v BlockStorage, stride: usize, block_words: usize) -> Self {
        let block_words = block_words.next_multiple_of(stride);
        Self { storage, stride, block_words, pending: Vec::new(), stream: SortedStream::new() }
    }

    pub fn push(&mut self, records: &[u64]) -> Run<()> {
        let (to_fill_up, rest) = records.split_at(records.len().min(self.block_words - self.pending.len()));
        self.pending.extend_from_slice(to_fill_up);
        if self.pending.len() == self.block_words {
            let full = rest.chunks_exact(self.block_words);
            let left_over = full.remainder();
            self.stream.extend(self.storage.write([&self.pending[..]].into_iter().chain(full), self.stride)?);
            left_over.clone_into(&mut self.pending);
        }
        Ok(())
    }

    pub fn finish(mut self) -> Run<SortedStream> {
        if !self.pending.is_empty() {
            self.stream.extend(self.storage.write([&self.pending[..]].into_iter(), self.stride)?);
        }
        Ok(self.stream)
    }
}

pub struct StreamReader<'v> {
    storage: &'v BlockStorage,
    stride: usize,
    unread: &'v [BlockRef],
    buffer: Cow<'v, [u64]>,
    /// How many words of the buffer have been taken.
    taken: usize,
}

impl<'v> StreamReader<'v> {
    pub fn new(storage: &'v BlockStorage, stream: &'v [BlockRef], stride: usize) -> Self {
        Self { storage, stride, unread: stream, buffer: Cow::default(), taken: 0 }
    }

    /// A reader over records that are already in memory.
    pub fn of(storage: &'v BlockStorage, records: &'v [u64], stride: usize) -> Self {
        Self { buffer: records.into(), ..Self::new(storage, &[], stride) }
    }

    /// The next records, at most `max_records` of them. The result is empty only at the end of the stream.
    pub fn next(&mut self, max_records: usize, limits: &Limits) -> Run<&[u64]> {
        self.refill(limits)?;
        Ok(self.take(self.buffered().len().min(max_records.saturating_mul(self.stride))))
    }

    fn buffered(&self) -> &[u64] {
        &self.buffer[self.taken..]
    }

    fn take(&mut self, words: usize) -> &[u64] {
        self.taken += words;
        &self.buffer[self.taken - words..self.taken]
    }

    /// Reads the next block, unless more than half a block's worth is still buffered.
    fn refill(&mut self, limits: &Limits) -> Run<()> {
        if let [block, later @ ..] = self.unread
            && 2 * self.buffered().len() <= block.records as usize * self.stride
        {
            let buffer = self.buffer.to_mut();
            buffer.drain(..std::mem::take(&mut self.taken));
            self.storage.read(*block, self.stride, buffer, limits)?;
            self.unread = later;
        }
        Ok(())
    }

    /// The last buffered key, up to which a merge can safely go. `None` if the whole rest of the stream is buffered.
    fn last_buffered_key(&self, key: usize) -> Option<&[u64]> {
        (!self.unread.is_empty()).then(|| &self.buffer[self.buffer.len() - self.stride..][..key])
    }
}

/// Reads several sorted streams in step. Each call of `visit` gets the next records of each stream up to a common key,
/// so all the records that share a key come in one call.
pub fn merge_streams(
    readers: &mut [StreamReader],
    key: usize,
    limits: &Limits,
    mut visit: impl FnMut(&[&[u64]]) -> Run<()>,
) -> Run<()> {
    loop {
        limits.poll()?;
        readers.iter_mut().try_for_each(|reader| reader.refill(limits))?;
        let bound =
            readers.iter().filter_map(|reader| reader.last_buffered_key(key)).min().map(<[u64]>::to_vec);
        let slices = readers.iter_mut().map(|reader| {
            let (all, stride) = (reader.buffered(), reader.stride);
            reader.take(bound.as_ref().map_or(all.len(), |bound| words_through(all, stride, bound)))
        });
        visit(&slices.collect_vec())?;
        if bound.is_none() {
            return Ok(());
        }
    }
}
