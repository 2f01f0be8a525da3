//! Compresses sorted records by delta encoding and bit packing.
//!
//! A record is stored as its change from the previous record: the difference in the first word, which sorting keeps
//! small, and the exclusive or in the other words. Records are grouped in *frames* of 32. Within a frame, each column
//! of words stores only the range of bits in which some record changes. So bits that no variable uses cost nothing.

const FRAME: usize = 32;
/// The sizes of the two fields in a column's header: the lowest bit that changes, and the width of the changes.
const SHIFT_BITS: u32 = 6;
const WIDTH_BITS: u32 = 7;

/// Compresses at least one record.
pub fn pack(records: &[u64], stride: usize) -> Vec<u64> {
    let mut out = BitWriter { words: records[..stride].to_vec(), last: 0, used: 0 };
    out.words.reserve(records.len());
    let mut changes = [0; FRAME];
    let befores = records.chunks(FRAME * stride);
    for (frame, before) in records[stride..].chunks(FRAME * stride).zip(befores) {
        let changes = &mut changes[..frame.len() / stride];
        for column in 0..stride {
            let mut all = 0;
            for (row, change) in changes.iter_mut().enumerate() {
                let (new, old) = (frame[row * stride + column], before[row * stride + column]);
                *change = if column == 0 { new.wrapping_sub(old) } else { new ^ old };
                all |= *change;
            }
            let shift = all.trailing_zeros() % u64::BITS;
            let width = u64::BITS - (all >> shift).leading_zeros();
            out.put(u64::from(width << SHIFT_BITS | shift), SHIFT_BITS + WIDTH_BITS);
            changes.iter().for_each(|change| out.put(change >> shift, width));
        }
    }
    out.words.extend([out.last, 0]);
    out.words
}

/// Decompresses the output of [`pack`] into `records`, which must have the original length. Returns `None` if `packed`
/// is truncated.
pub fn unpack(packed: &[u64], stride: usize, records: &mut [u64]) -> Option<()> {
    let (first, rest) = packed.split_at_checked(stride)?;
    records.get_mut(..stride)?.copy_from_slice(first);
    let mut bits = BitReader { words: rest, at: 0 };
    for start in (stride..records.len()).step_by(FRAME * stride) {
        let (earlier, later) = records.split_at_mut(start);
        let rows = FRAME.min(later.len() / stride);
        for (column, &(mut word)) in earlier[start - stride..].iter().enumerate() {
            let header = bits.take(1, SHIFT_BITS + WIDTH_BITS)?.next()?;
            let (shift, width) = (header % (1 << SHIFT_BITS), (header >> SHIFT_BITS) as u32);
            for (change, out) in bits.take(rows, width)?.zip(later[column..].iter_mut().step_by(stride)) {
                word = if column == 0 { word.wrapping_add(change << shift) } else { word ^ change << shift };
                *out = word;
            }
        }
    }
    Some(())
}

/// Fills each word from its lowest bit up.
struct BitWriter {
    words: Vec<u64>,
    last: u64,
    used: u32,
}

impl BitWriter {
    #[inline(always)]
    fn put(&mut self, value: u64, width: u32) {
        self.last |= value << self.used;
        if self.used + width >= u64::BITS {
            self.words.push(self.last);
            self.last = value.unbounded_shr(u64::BITS - self.used);
        }
        self.used = (self.used + width) % u64::BITS;
    }
}

struct BitReader<'a> {
    words: &'a [u64],
    at: usize,
}

impl BitReader<'_> {
    /// The next `count` values of `width` bits, or `None` if the input is too short. Each read takes two words, which
    /// is safe because [`pack`] adds a spare word at the end.
    #[inline(always)]
    fn take(&mut self, count: usize, width: u32) -> Option<impl Iterator<Item = u64>> {
        let mask = u64::MAX.unbounded_shr(u64::BITS.checked_sub(width)?);
        let (start, width) = (self.at, width as usize);
        self.at += count * width;
        let words = self.words.get(..self.at / 64 + 2)?;
        Some((0..count).map(move |number| {
            let at = start + number * width;
            let pair = u128::from(words[at / 64 + 1]) << 64 | u128::from(words[at / 64]);
            (pair >> (at % 64)) as u64 & mask
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_records_read_back() {
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..2000 {
            let (stride, count) = (rng.usize(1..5), rng.usize(1..100));
            let mask = u64::MAX.unbounded_shr(rng.u32(0..=64)) << rng.choice([0, 0, 7, 63]).unwrap();
            let records: Vec<_> = (0..stride * count).map(|_| rng.u64(..) & mask).collect();
            let mut again = vec![0; records.len()];
            assert_eq!(unpack(&pack(&records, stride), stride, &mut again), Some(()));
            assert_eq!(again, records);
        }
    }

    #[test]
    fn close_keys_take_few_bits_and_unused_words_none() {
        let records: Vec<_> = (0..3201).flat_map(|n| [(1 << 60) + 3 * n, 7]).collect();
        // The first record, then 100 frames of two headers and 32 differences of two bits.
        assert_eq!(pack(&records, 2).len(), 2 + 100 * (2 * 13 + 32 * 2) / 64 + 2);
    }

    #[test]
    fn words_that_end_too_soon_are_refused() {
        let records: Vec<_> = (0..100).map(|n| n * n * n).collect();
        let packed = pack(&records, 1);
        assert_eq!(unpack(&packed[..packed.len() / 2], 1, &mut [0; 100]), None);
    }
}
