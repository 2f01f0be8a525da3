//! Streams of sorted records, stored as blocks of a [`BlockStorage`] and written and read sequentially, and the
//! multiway merge of such streams.

use std::borrow::Cow;

use itertools::Itertools;

use super::sorted::words_through;
use super::volume::{Block, Volume};
use crate::base::limits::{Limits, Run};

pub type Stream = Vec<Block>;

pub struct Writer<'v> {
    volume: &'v Volume,
    stride: usize,
    block_words: usize,
    pending: Vec<u64>,
    stream: Stream,
}

impl<'v> Writer<'v> {
    /// Creates a writer whose blocks hold about `block_words` words.
    pub fn new(volume: &'v Volume, stride: usize, block_words: usize) -> Self {
        let block_words = block_words.next_multiple_of(stride);
        Self { volume, stride, block_words, pending: Vec::new(), stream: Stream::new() }
    }

    pub fn push(&mut self, records: &[u64]) -> Run<()> {
        let (to_fill_up, rest) = records.split_at(records.len().min(self.block_words - self.pending.len()));
        self.pending.extend_from_slice(to_fill_up);
        if self.pending.len() == self.block_words {
            let full = rest.chunks_exact(self.block_words);
            let left_over = full.remainder();
            self.stream.extend(self.volume.write([&self.pending[..]].into_iter().chain(full), self.stride)?);
            left_over.clone_into(&mut self.pending);
        }
        Ok(())
    }

    pub fn finish(mut self) -> Run<Stream> {
        if !self.pending.is_empty() {
            self.stream.extend(self.volume.write([&self.pending[..]].into_iter(), self.stride)?);
        }
        Ok(self.stream)
    }
}

pub struct Reader<'v> {
    volume: &'v Volume,
    stride: usize,
    unread: &'v [Block],
    buffer: Cow<'v, [u64]>,
    /// How many words of the buffer have been taken.
    taken: usize,
}

impl<'v> Reader<'v> {
    pub fn new(volume: &'v Volume, stream: &'v [Block], stride: usize) -> Self {
        Self { volume, stride, unread: stream, buffer: Cow::default(), taken: 0 }
    }

    /// A reader over records that are already in memory.
    pub fn of(volume: &'v Volume, records: &'v [u64], stride: usize) -> Self {
        Self { buffer: records.into(), ..Self::new(volume, &[], stride) }
    }

    /// The next records, at most `max_records` of them. The result is empty only at the end of the stream.
    pub fn next(&mut self, most: usize, limits: &Limits) -> Run<&[u64]> {
        self.top_up(limits)?;
        Ok(self.take(self.at_hand().len().min(most.saturating_mul(self.stride))))
    }

    fn at_hand(&self) -> &[u64] {
        &self.buffer[self.taken..]
    }

    fn take(&mut self, words: usize) -> &[u64] {
        self.taken += words;
        &self.buffer[self.taken - words..self.taken]
    }

    /// Reads the next block, unless more than half a block's worth is still buffered.
    fn top_up(&mut self, limits: &Limits) -> Run<()> {
        if let [block, later @ ..] = self.unread
            && 2 * self.at_hand().len() <= block.records as usize * self.stride
        {
            let buffer = self.buffer.to_mut();
            buffer.drain(..std::mem::take(&mut self.taken));
            self.volume.read(*block, self.stride, buffer, limits)?;
            self.unread = later;
        }
        Ok(())
    }

    /// The last buffered key, up to which a merge can safely go. `None` if the whole rest of the stream is buffered.
    fn horizon(&self, key: usize) -> Option<&[u64]> {
        (!self.unread.is_empty()).then(|| &self.buffer[self.buffer.len() - self.stride..][..key])
    }
}

/// Reads several sorted streams in step. Each call of `visit` gets the next records of each stream up to a common key,
/// so all the records that share a key come in one call.
pub fn side_by_side(
    readers: &mut [Reader],
    key: usize,
    limits: &Limits,
    mut visit: impl FnMut(&[&[u64]]) -> Run<()>,
) -> Run<()> {
    loop {
        limits.poll()?;
        readers.iter_mut().try_for_each(|reader| reader.top_up(limits))?;
        let bound = readers.iter().filter_map(|reader| reader.horizon(key)).min().map(<[u64]>::to_vec);
        let stretches = readers.iter_mut().map(|reader| {
            let (all, stride) = (reader.at_hand(), reader.stride);
            reader.take(bound.as_ref().map_or(all.len(), |bound| words_through(all, stride, bound)))
        });
        visit(&stretches.collect_vec())?;
        if bound.is_none() {
            return Ok(());
        }
    }
}
