//! Sorting, set difference and binary search on fixed-size records that lie end to end in a slice of words.

use itertools::Itertools;

/// Sorts records of `stride` words, and keeps only the least of those that share their first `key` words. Runs that are
/// already sorted are only merged.
pub fn sort_and_dedup(records: &mut Vec<u64>, stride: usize, key: usize) {
    // The sort is monomorphised for the most common strides, so that it moves the records themselves and not pointers
    // to them.
    match stride {
        1 => sort_and_dedup_arrays::<1>(records, key),
        2 => sort_and_dedup_arrays::<2>(records, key),
        3 => sort_and_dedup_arrays::<3>(records, key),
        4 => sort_and_dedup_arrays::<4>(records, key),
        5 => sort_and_dedup_arrays::<5>(records, key),
        6 => sort_and_dedup_arrays::<6>(records, key),
        7 => sort_and_dedup_arrays::<7>(records, key),
        8 => sort_and_dedup_arrays::<8>(records, key),
        _ => {
            let sorted = records.chunks_exact(stride).sorted();
            let unique = sorted.dedup_by(|a, b| a[..key] == b[..key]).collect_vec().concat();
            records.clone_from(&unique);
        }
    }
}

fn sort_and_dedup_arrays<const STRIDE: usize>(words: &mut Vec<u64>, key: usize) {
    let (records, _) = words.as_chunks_mut::<STRIDE>();
    records.sort();
    let mut kept = records.len().min(1);
    for at in 1..records.len() {
        let (record, before) = (records[at], records[kept - 1]);
        let is_new =
            (0..STRIDE).fold(false, |is_new, word| is_new | (word < key && record[word] != before[word]));
        records[kept] = record;
        kept += usize::from(is_new);
    }
    words.truncate(kept * STRIDE);
}

/// Removes the records whose keys are in `known`. Both lists must be sorted and free of duplicates.
pub fn subtract(records: &mut Vec<u64>, stride: usize, known: &[u64], key: usize) {
    let (mut known, mut kept) = (known.chunks_exact(key).peekable(), 0);
    for at in (0..records.len()).step_by(stride) {
        let own = &records[at..at + key];
        while known.next_if(|other| other.iter().lt(own)).is_some() {}
        if known.peek().is_none_or(|other| other.iter().ne(own)) {
            (0..stride).for_each(|word| records[kept + word] = records[at + word]);
            kept += stride;
        }
    }
    records.truncate(kept);
}

/// The length in words of the prefix of the sorted `records` whose keys are at most `bound`.
pub fn words_through(records: &[u64], stride: usize, bound: &[u64]) -> usize {
    let (mut low, mut high) = (0, records.len() / stride);
    while low < high {
        let middle = low.midpoint(high);
        if records[middle * stride..][..bound.len()] <= *bound { low = middle + 1 } else { high = middle }
    }
    low * stride
}
