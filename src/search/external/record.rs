//! The stored form of a state in external BFS: a *record* of words. The key comes first. The path follows if a solution
//! is wanted. Under symmetry the key is a standard form, so the concrete state comes last.
//!
//! A path is a bit string, encoded so that paths with the same number of moves compare in move order. So of the records
//! with one key, the least is the one that a serial BFS would have met first.

/// How many partitions each process owns.
pub const PARTITIONS: usize = 64;

/// The most bits that one move adds to a path.
const LONGEST_CODE: usize = 63;

/// The words in each part of a record.
#[derive(Clone, Copy)]
pub struct RecordLayout {
    pub key: usize,
    pub path: usize,
    pub is_symmetric: bool,
}

impl RecordLayout {
    /// The words in a record.
    pub fn stride(self) -> usize {
        self.key + self.path + if self.is_symmetric { self.key } else { 0 }
    }

    pub fn path(self, record: &[u64]) -> &[u64] {
        &record[self.key..][..self.path]
    }

    pub fn state(self, record: &[u64]) -> &[u64] {
        if self.is_symmetric { &record[self.key + self.path..] } else { &record[..self.key] }
    }

    /// The states of `records`, end to end. They are copied into `buffer` unless a record is only its state.
    pub fn states<'a>(self, records: &'a [u64], buffer: &'a mut Vec<u64>) -> &'a [u64] {
        if self.stride() == self.key {
            return records;
        }
        buffer.clear();
        records.chunks_exact(self.stride()).for_each(|record| buffer.extend(self.state(record)));
        buffer
    }
}

/// The partition of a key, out of the `partitions` of all processes. This function is part of the on-disk format, so
/// changing it invalidates existing work folders.
#[inline]
pub fn partition_of(key: &[u64], partitions: usize) -> usize {
    // The finalizer of SplitMix64, by Steele, Lea and Flood.
    let mix = |hash: u64, &word: &u64| {
        let hash = hash ^ word;
        let hash = (hash ^ hash >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let hash = (hash ^ hash >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        hash ^ hash >> 31
    };
    ((u128::from(key.iter().fold(0, mix)) * partitions as u128) >> u64::BITS) as usize
}

/// The words needed for any path that is one move longer than a path of `bits` bits.
pub fn words_for_longer_path(bits: usize) -> usize {
    (bits + 1 + LONGEST_CODE).div_ceil(64)
}

/// The length of an encoded path in bits. The path is terminated by a 1, and padded with zeros.
#[inline]
pub fn length(path: &[u64]) -> usize {
    let last = path.iter().rposition(|&word| word != 0);
    last.map_or(0, |last| 64 * last + 63 - path[last].trailing_zeros() as usize)
}

/// Appends a choice to a path of `length` bits. With `n` one more than the choice, the code is a 1 for each binary
/// digit of `n` after the first, then a 0, then those digits. That is Elias's gamma code with its prefix inverted, so
/// that codes sort in numeric order.
#[inline]
pub fn add_choice(path: &mut [u64], length: usize, choice: u32) {
    let n = u64::from(choice) + 1;
    let digits = n.ilog2();
    let ones = (1 << digits) - 1;
    let code = ones << (digits + 1) | n & ones;
    let with_end = u128::from(code << 1 | 1) << (128 - (2 * digits + 2)) >> (length % 64);
    path[length / 64] &= !(1 << 63 >> (length % 64));
    path[length / 64] |= (with_end >> 64) as u64;
    if with_end as u64 != 0 {
        path[length / 64 + 1] = with_end as u64;
    }
}

/// Decodes a path: the index of the start state, and then the index of each move among those available.
pub fn choices(path: &[u64]) -> impl Iterator<Item = u32> {
    let mut bits = (0..length(path)).map(|at| path[at / 64] << (at % 64) >> 63).peekable();
    std::iter::from_fn(move || {
        bits.peek()?;
        let digits = bits.by_ref().take_while(|&bit| bit == 1).count();
        let n = bits.by_ref().take(digits).fold(1_u64, |n, bit| n << 1 | bit);
        Some(n.wrapping_sub(1) as u32)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn encode(choices: &[u32]) -> Vec<u64> {
        choices.iter().fold(Vec::new(), |mut path, &choice| {
            let bits = length(&path);
            path.resize(words_for_longer_path(bits), 0);
            add_choice(&mut path, bits, choice);
            path
        })
    }

    #[test]
    fn paths_read_back_and_compare_in_move_order() {
        let mut rng = fastrand::Rng::with_seed(1);
        for moves in (1..40).cycle().take(4000) {
            let mut choice = || rng.u32(..u32::MAX) >> rng.choice([0, 20, 29, 31]).unwrap();
            let first: Vec<_> = (0..moves).map(|_| choice()).collect();
            let mut second = first.clone();
            second[choice() as usize % moves] = choice();
            assert_eq!(choices(&encode(&first)).collect::<Vec<_>>(), first);
            let padded = |choices| encode(choices).into_iter().chain(std::iter::repeat(0)).take(50);
            assert_eq!(padded(&first).cmp(padded(&second)), first.cmp(&second));
        }
    }
}
