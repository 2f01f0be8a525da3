//! The successors of a layer, which wait by partition until they can be told from the states that are known.

use std::sync::Mutex;

use itertools::Itertools;

use super::record::{PARTITIONS, Shape};
use super::sorted::settle;
use super::stream::{Reader, Stream, Writer, side_by_side};
use super::volume::Volume;
use crate::base::limits::{Limits, Run, lock};
use crate::search::Resources;

/// What the memory allows. It changes no answer, and a search may be resumed with another.
#[derive(Clone, Copy)]
pub struct Sizes {
    /// The words that a partition gathers before they are sorted and written out.
    pub bucket: usize,
    /// The words that are compressed together.
    pub block: usize,
    /// The most streams that are merged at once.
    pub fan_in: usize,
}

impl Sizes {
    /// Takes half of the memory that is left: a bucket for each partition, and about eight for each thread's merging.
    pub fn new(Resources { limits, threads, thresholds, .. }: Resources) -> Self {
        const LEAST_BUCKET: u64 = 1 << 12;
        let words = limits.spare_memory() / 2 / size_of::<u64>() as u64;
        let share = (words / (PARTITIONS + 8 * threads) as u64).max(LEAST_BUCKET);
        let bucket = share.min(thresholds.bucket_words as u64) as usize;
        Self { bucket, block: bucket.div_ceil(16), fan_in: thresholds.fan_in }
    }
}

/// The candidates of one partition.
pub struct Bucket {
    records: Vec<u64>,
    /// What was in it each time that it was full.
    spilled: Vec<Stream>,
}

impl Bucket {
    pub fn one_for_each_partition(sizes: Sizes) -> Vec<Mutex<Self>> {
        let empty = || Mutex::new(Self { records: Vec::with_capacity(sizes.bucket), spilled: Vec::new() });
        std::iter::repeat_with(empty).take(PARTITIONS).collect()
    }
}

pub struct Candidates<'a> {
    /// They are empty at first, and again once each has been drained.
    pub buckets: &'a [Mutex<Bucket>],
    pub scratch: Volume,
    pub shape: Shape,
    pub sizes: Sizes,
}

impl Candidates<'_> {
    /// A full bucket is swapped for the empty `spare`, so that other threads need not wait while it is sorted.
    pub fn add(&self, partition: usize, records: &[u64], spare: &mut Vec<u64>) -> Run<()> {
        let mut bucket = lock(&self.buckets[partition]);
        if bucket.records.len() + records.len() > self.sizes.bucket {
            spare.reserve_exact(self.sizes.bucket);
            std::mem::swap(&mut bucket.records, spare);
        }
        bucket.records.extend_from_slice(records);
        drop(bucket);
        if !spare.is_empty() {
            settle(spare, self.shape.stride(), self.shape.key);
            let mut writer = self.writer();
            writer.push(spare)?;
            let stream = writer.finish()?;
            lock(&self.buckets[partition]).spilled.push(stream);
            spare.clear();
        }
        Ok(())
    }

    /// Empties a partition, going through it side by side with `others`. Each call of `visit` has their next
    /// stretches, and the least candidate for each key in that range.
    pub fn drain(
        &self,
        partition: usize,
        others: Vec<Reader>,
        limits: &Limits,
        visit: impl FnMut(&[&[u64]], &mut Vec<u64>) -> Run<()>,
    ) -> Run<()> {
        let Bucket { records, spilled } = &mut *lock(&self.buckets[partition]);
        while spilled.len() > self.sizes.fan_in {
            let (oldest, mut merged) = (spilled.drain(..self.sizes.fan_in).collect_vec(), self.writer());
            self.merge(Vec::new(), &oldest, &[], limits, |_, records| merged.push(records))?;
            spilled.push(merged.finish()?);
        }
        settle(records, self.shape.stride(), self.shape.key);
        self.merge(others, &std::mem::take(spilled), records, limits, visit)?;
        records.clear();
        Ok(())
    }

    fn merge(
        &self,
        others: Vec<Reader>,
        streams: &[Stream],
        unspilled: &[u64],
        limits: &Limits,
        mut visit: impl FnMut(&[&[u64]], &mut Vec<u64>) -> Run<()>,
    ) -> Run<()> {
        let (stride, key) = (self.shape.stride(), self.shape.key);
        let (first_own, mut readers) = (others.len(), others);
        readers.extend(streams.iter().map(|stream| Reader::new(&self.scratch, stream, stride)));
        readers.push(Reader::of(&self.scratch, unspilled, stride));
        let mut merged = Vec::new();
        side_by_side(&mut readers, key, limits, |stretches| {
            merged.clear();
            let (others, own) = stretches.split_at(first_own);
            own.iter().for_each(|stretch| merged.extend_from_slice(stretch));
            settle(&mut merged, stride, key);
            visit(others, &mut merged)
        })
    }

    fn writer(&self) -> Writer<'_> {
        Writer::new(&self.scratch, self.shape.stride(), self.sizes.block)
    }

    /// The bytes that have been written out.
    pub fn spilled_bytes(&self) -> u64 {
        let bytes = |bucket| {
            lock::<Bucket>(bucket).spilled.iter().flatten().map(|block| u64::from(block.bytes)).sum::<u64>()
        };
        self.buckets.iter().map(bytes).sum()
    }
}
