//! Permutes the bits (*lanes*) of 128-bit words (*rows*), with the widest SIMD instructions that the processor has.
//!
//! With AVX2 or AVX-512, each bit of the result gets a byte of a vector. A byte shuffle fetches the source byte, a mask
//! tests the one bit, and the outcomes are gathered into a word. Without SIMD, the result is the OR of one table lookup
//! for each four bits of the source.

use std::sync::OnceLock;

#[cfg(target_arch = "x86_64")]
use pulp::x86::{V3, V4};

use super::Word;
use super::axis::BLOCKED_ELEMENT;

const LANES: usize = Word::BITS as usize;

/// A word for every `u16` row number. Blocked rows are written to the entry for [`BLOCKED_ELEMENT`], so that the inner
/// loops need neither a test for them nor a bounds check.
pub type RowBuffer = [Word; 1 << u16::BITS];

pub enum Shuffle {
    /// These lanes stay where they are, and the others are dropped.
    Mask(Word),
    Picks(Box<Picks>),
}

/// Lane `i` of the result is the bit `bits[i]` of the source's byte `bytes[i]`.
pub struct Picks {
    bytes: [u8; LANES],
    bits: [u8; LANES],
    /// The tables for the portable code, built on first use.
    nibbles: OnceLock<Box<[[Word; 16]; LANES / 4]>>,
}

#[derive(Clone, Copy, Debug)]
pub enum Vectors {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2(V3),
    #[cfg(target_arch = "x86_64")]
    Avx512(V4),
}

/// Some rows of a block with their words, and the table of where a move takes each row.
#[derive(Clone, Copy)]
pub struct RowBatch<'a> {
    pub rows: &'a [u16],
    pub words: &'a [Word],
    pub table: &'a [u16],
}

impl Shuffle {
    /// `sources` says where each lane comes from.
    pub fn new(sources: &[u16]) -> Self {
        let filled = || {
            sources
                .iter()
                .map(|&source| usize::from(source))
                .enumerate()
                .filter(|&(_, source)| source != usize::from(BLOCKED_ELEMENT))
        };
        if filled().all(|(lane, source)| lane == source) {
            return Self::Mask(filled().map(|(lane, _)| 1 << lane).sum());
        }
        let mut picks = Picks { bytes: [0; LANES], bits: [0; LANES], nibbles: OnceLock::new() };
        for (lane, source) in filled() {
            (picks.bytes[lane], picks.bits[lane]) = ((source / 8) as u8, 1 << (source % 8));
        }
        Self::Picks(picks.into())
    }
}

impl Picks {
    fn nibbles(&self) -> &[[Word; 16]; LANES / 4] {
        self.nibbles.get_or_init(|| {
            let mut tables = Box::new([[0; 16]; LANES / 4]);
            for (lane, (&byte, &bit)) in self.bytes.iter().zip(&self.bits).enumerate() {
                let (half, bit) = if bit < 16 { (0, bit) } else { (1, bit >> 4) };
                for (entry, nibble) in tables[2 * usize::from(byte) + half].iter_mut().zip(0..) {
                    *entry |= Word::from(nibble & bit != 0) << lane;
                }
            }
            tables
        })
    }
}

impl Vectors {
    /// The widest instruction set that the processor has, with vectors of at most `bits` bits.
    #[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
    pub fn widest(bits: u32) -> Self {
        #[cfg(target_arch = "x86_64")]
        match (V4::try_new(), V3::try_new()) {
            (Some(simd), _) if bits >= 512 => return Self::Avx512(simd),
            (_, Some(simd)) if bits >= 256 => return Self::Avx2(simd),
            _ => {}
        }
        Self::Portable
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Portable => "no vectors",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "AVX2",
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => "AVX-512",
        }
    }

    /// Runs `work` with this instruction set enabled. Only code that is inlined into `work` benefits.
    #[inline(always)]
    pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
        match self {
            Self::Portable => work(),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(simd) => simd.vectorize(work),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(simd) => simd.vectorize(work),
        }
    }

    /// Shuffles each word of `batch`, and ORs it into `incoming` at the row that the move takes it to.
    pub fn carry(self, batch: RowBatch, shuffle: &Shuffle, incoming: &mut RowBuffer) {
        match (shuffle, self) {
            (&Shuffle::Mask(mask), _) => self.run(
                #[inline(always)]
                || scatter(batch, incoming, |word| word & mask),
            ),
            (Shuffle::Picks(picks), Self::Portable) => by_nibbles(batch, picks, incoming),
            #[cfg(target_arch = "x86_64")]
            (Shuffle::Picks(picks), Self::Avx2(simd)) => simd.vectorize(
                #[inline(always)]
                || by_avx2(simd, batch, picks, incoming),
            ),
            #[cfg(target_arch = "x86_64")]
            (Shuffle::Picks(picks), Self::Avx512(simd)) => simd.vectorize(
                #[inline(always)]
                || by_avx512(simd, batch, picks, incoming),
            ),
        }
    }
}

#[inline(always)]
fn scatter(
    RowBatch { rows, words, table }: RowBatch,
    incoming: &mut RowBuffer,
    shuffled: impl Fn(&Word) -> Word,
) {
    if rows.len() == table.len() {
        // A batch that has all the rows has them in order, so their numbers need not be read.
        for (&to, word) in table.iter().zip(words) {
            incoming[usize::from(to)] |= shuffled(word);
        }
    } else {
        for (&row, word) in rows.iter().zip(words) {
            incoming[usize::from(table[usize::from(row)])] |= shuffled(word);
        }
    }
}

fn by_nibbles(batch: RowBatch, picks: &Picks, incoming: &mut RowBuffer) {
    let (pairs, _) = picks.nibbles().as_chunks();
    scatter(batch, incoming, |word| {
        let parts = word.to_le_bytes().into_iter().zip(pairs);
        parts.fold(0, |all, (byte, [low, high])| {
            all | low[usize::from(byte % 16)] | high[usize::from(byte / 16)]
        })
    });
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn by_avx2(V3 { avx, avx2, .. }: V3, batch: RowBatch, picks: &Picks, incoming: &mut RowBuffer) {
    use std::arch::x86_64::__m256i;
    let [bytes, bits]: [[__m256i; 4]; 2] = [bytemuck::cast(picks.bytes), bytemuck::cast(picks.bits)];
    scatter(
        batch,
        incoming,
        #[inline(always)]
        |&word| {
            let (source, mut clear) = (avx2._mm256_broadcastsi128_si256(bytemuck::cast(word)), 0);
            for part in 0..4 {
                let picked = avx2._mm256_and_si256(avx2._mm256_shuffle_epi8(source, bytes[part]), bits[part]);
                let zeros =
                    avx2._mm256_movemask_epi8(avx2._mm256_cmpeq_epi8(picked, avx._mm256_setzero_si256()));
                clear |= Word::from(zeros as u32) << (32 * part);
            }
            !clear
        },
    );
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn by_avx512(V4 { avx512f, avx512bw, .. }: V4, batch: RowBatch, picks: &Picks, incoming: &mut RowBuffer) {
    use std::arch::x86_64::__m512i;
    let [bytes, bits]: [[__m512i; 2]; 2] = [pulp::cast(picks.bytes), pulp::cast(picks.bits)];
    scatter(
        batch,
        incoming,
        #[inline(always)]
        |&word| {
            let source = avx512f._mm512_broadcast_i32x4(bytemuck::cast(word));
            let low = avx512bw._mm512_test_epi8_mask(avx512bw._mm512_shuffle_epi8(source, bytes[0]), bits[0]);
            let high =
                avx512bw._mm512_test_epi8_mask(avx512bw._mm512_shuffle_epi8(source, bytes[1]), bits[1]);
            Word::from(low) | Word::from(high) << 64
        },
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_width_moves_each_bit_to_its_lane() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut incoming: Box<RowBuffer> = bytemuck::zeroed_box();
        for _ in 0..200 {
            let lanes = rng.u16(1..=128);
            let sources: Vec<_> = (0..lanes)
                .map(|_| if rng.u8(..) < 40 { BLOCKED_ELEMENT } else { rng.u16(..lanes) })
                .collect();
            let word = rng.u128(..);
            let is_set = |&(_, &source): &(usize, &u16)| source != BLOCKED_ELEMENT && word >> source & 1 == 1;
            let expected: Word = sources.iter().enumerate().filter(is_set).map(|(lane, _)| 1 << lane).sum();
            for vectors in [0, 256, 512].map(Vectors::widest) {
                vectors.carry(
                    RowBatch { rows: &[1], words: &[word], table: &[0, 7] },
                    &Shuffle::new(&sources),
                    &mut incoming,
                );
                assert_eq!(std::mem::take(&mut incoming[7]), expected, "{} on {sources:?}", vectors.name());
            }
        }
    }
}
