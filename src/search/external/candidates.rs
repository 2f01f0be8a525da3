//! The buffers of delayed duplicate detection. The successors of a layer, called *candidates*, wait here by partition
//! until they can be checked against the known states.
//!
//! This is an external merge sort: a full buffer is sorted and spilled as a run, and the runs are merged when the
//! partition is drained.

use std::sync::Mutex;

use itertools::Itertools;

use super::record::{PARTITIONS, RecordLayout};
use super::sorted::sort_and_dedup;
use super::storage::BlockStorage;
use super::stream::{SortedStream, StreamReader, StreamWriter, merge_streams};
use crate::base::limits::{Limits, Run, lock};
use crate::search::Resources;

/// Buffer sizes, chosen to fit the memory. They change no answer, and a search may be resumed with different sizes.
#[derive(Clone, Copy)]
pub struct BufferSizes {
    /// How many words a partition buffers before they are sorted and spilled.
    pub bucket: usize,
    /// How many words are compressed together as one block.
    pub block: usize,
    /// The most streams that are merged at once.
    pub fan_in: usize,
}

impl BufferSizes {
    /// Uses half of the spare memory: one bucket for each partition, and about eight for each thread's merging.
    pub fn new(Resources { limits, threads, thresholds, .. }: Resources) -> Self {
        const MIN_BUCKET: u64 = 1 << 12;
        let words = limits.spare_memory() / 2 / size_of::<u64>() as u64;
        let share = (words / (PARTITIONS + 8 * threads) as u64).max(MIN_BUCKET);
        let bucket = share.min(thresholds.bucket_words as u64) as usize;
        Self { bucket, block: bucket.div_ceil(16), fan_in: thresholds.fan_in }
    }
}

/// The candidates of one partition.
pub struct PartitionBucket {
    records: Vec<u64>,
    /// A sorted run for each time that the bucket filled up.
    spilled: Vec<SortedStream>,
}

impl PartitionBucket {
    pub fn one_for_each_partition(sizes: BufferSizes) -> Vec<Mutex<Self>> {
        let empty = || Mutex::new(Self { records: Vec::with_capacity(sizes.bucket), spilled: Vec::new() });
        std::iter::repeat_with(empty).take(PARTITIONS).collect()
    }
}

pub struct CandidateBuffers<'a> {
    /// One bucket for each partition. A bucket is empty at the start of a step, and again once it has been drained.
    pub buckets: &'a [Mutex<PartitionBucket>],
    pub scratch: BlockStorage,
    pub layout: RecordLayout,
    pub sizes: BufferSizes,
}

impl CandidateBuffers<'_> {
    /// Adds records to a partition. A full bucket is swapped for the empty `spare`, so that other threads need not wait
    /// while its records are sorted and spilled.
    pub fn add(&self, partition: usize, records: &[u64], spare: &mut Vec<u64>) -> Run<()> {
        let mut bucket = lock(&self.buckets[partition]);
        if bucket.records.len() + records.len() > self.sizes.bucket {
            spare.reserve_exact(self.sizes.bucket);
            std::mem::swap(&mut bucket.records, spare);
        }
        bucket.records.extend_from_slice(records);
        drop(bucket);
        if !spare.is_empty() {
            sort_and_dedup(spare, self.layout.stride(), self.layout.key);
            let mut writer = self.writer();
            writer.push(spare)?;
            let stream = writer.finish()?;
            lock(&self.buckets[partition]).spilled.push(stream);
            spare.clear();
        }
        Ok(())
    }

    /// Empties a partition by merging its candidates in key order, in step with the streams `others`. Each call of
    /// `visit` covers one range of keys. It gets the records of each of `others` in that range, and the least candidate
    /// for each key in that range.
    pub fn drain(
        &self,
        partition: usize,
        others: Vec<StreamReader>,
        limits: &Limits,
        visit: impl FnMut(&[&[u64]], &mut Vec<u64>) -> Run<()>,
    ) -> Run<()> {
        let PartitionBucket { records, spilled } = &mut *lock(&self.buckets[partition]);
        while spilled.len() > self.sizes.fan_in {
            let (oldest, mut merged) = (spilled.drain(..self.sizes.fan_in).collect_vec(), self.writer());
            self.merge(Vec::new(), &oldest, &[], limits, |_, records| merged.push(records))?;
            spilled.push(merged.finish()?);
        }
        sort_and_dedup(records, self.layout.stride(), self.layout.key);
        self.merge(others, &std::mem::take(spilled), records, limits, visit)?;
        records.clear();
        Ok(())
    }

    fn merge(
        &self,
        others: Vec<StreamReader>,
        streams: &[SortedStream],
        unspilled: &[u64],
        limits: &Limits,
        mut visit: impl FnMut(&[&[u64]], &mut Vec<u64>) -> Run<()>,
    ) -> Run<()> {
        let (stride, key) = (self.layout.stride(), self.layout.key);
        let (first_own, mut readers) = (others.len(), others);
        readers.extend(streams.iter().map(|stream| StreamReader::new(&self.scratch, stream, stride)));
        readers.push(StreamReader::of(&self.scratch, unspilled, stride));
        let mut merged = Vec::new();
        merge_streams(&mut readers, key, limits, |slices| {
            merged.clear();
            let (others, own) = slices.split_at(first_own);
            own.iter().for_each(|slice| merged.extend_from_slice(slice));
            sort_and_dedup(&mut merged, stride, key);
            visit(others, &mut merged)
        })
    }

    fn writer(&self) -> StreamWriter<'_> {
        StreamWriter::new(&self.scratch, self.layout.stride(), self.sizes.block)
    }

    /// The bytes of candidates that have been spilled.
    pub fn spilled_bytes(&self) -> u64 {
        let bytes = |bucket| {
            lock::<PartitionBucket>(bucket)
                .spilled
                .iter()
                .flatten()
                .map(|block| u64::from(block.bytes))
                .sum::<u64>()
        };
        self.buckets.iter().map(bytes).sum()
    }
}
