//! Search of a permutation puzzle, 120 states at a time.
//!
//! Call five pieces small. A permutation is then the set of slots that hold
//! small pieces (a block), the order of the large ones (a row in that block)
//! and the order of the small ones (one of 120 bits in that row). Once the
//! block is known a move acts on rows and bits independently, so it is a table
//! of rows and one shuffle of bits, and no state is ever ranked or unranked.
//!
//! Each block pulls from its neighbours, so threads share nothing that they
//! write. That needs every move to have an inverse among the moves.

use super::huge;
use crate::layers::Layers;
use rustc_hash::FxHashMap;
use std::sync::{Arc, Mutex};

const SMALL: usize = 5;
/// Rows times edges from which a second thread pays for its start in each layer.
const PARALLEL_WORK: usize = 200_000;

pub struct Move {
    /// The mode after the move. A state's mode says which moves it has.
    pub mode: usize,
    /// For each slot, the slot that its piece comes from.
    pub from: Vec<u8>,
    /// The move's table for a coordinate that is independent of the permutation.
    pub extra: Vec<u16>,
}

/// Where one move takes the states of one block.
struct Edge {
    block: usize,
    rows: Arc<[u16]>,
    bits: Option<Arc<Shuffle>>,
}

/// Output bit `i` is the bit `masks[i]` of input byte `bytes[i]`.
#[repr(align(64))]
struct Shuffle {
    bytes: [u8; 128],
    masks: [u8; 128],
}

impl Shuffle {
    fn new(sources: &[u16]) -> Self {
        let (mut bytes, mut masks) = ([0; 128], [0; 128]);
        for (i, source) in sources.iter().enumerate() {
            (bytes[i], masks[i]) = ((source / 8) as u8, 1 << (source % 8));
        }
        Self { bytes, masks }
    }

    #[cfg(target_feature = "avx512bw")]
    #[inline(always)]
    fn apply(&self, word: &u128) -> u128 {
        use std::arch::x86_64::*;
        // SAFETY: the target has AVX-512BW, and the loads stay inside their values.
        unsafe {
            let input = _mm512_broadcast_i32x4(_mm_loadu_si128(std::ptr::from_ref(word).cast()));
            let half = |at: usize| {
                let bytes = _mm512_loadu_si512(self.bytes[at..].as_ptr().cast());
                let masks = _mm512_loadu_si512(self.masks[at..].as_ptr().cast());
                u128::from(_mm512_test_epi8_mask(_mm512_shuffle_epi8(input, bytes), masks))
            };
            half(0) | half(64) << 64
        }
    }

    /// Correct anywhere, but far from the limit.
    #[cfg(not(target_feature = "avx512bw"))]
    fn apply(&self, word: &u128) -> u128 {
        if *word == 0 {
            return 0;
        }
        let input = word.to_le_bytes();
        (0..128)
            .rev()
            .fold(0, |out, i| out << 1 | u128::from(input[usize::from(self.bytes[i])] & self.masks[i] != 0))
    }
}

/// For each order of `from.len()` pieces, by rank, its rank after the move.
fn order_table(from: &[u8]) -> Vec<u16> {
    let count = from.len();
    let moved = |mut rank: usize| {
        let mut order = [0; 8];
        for i in (0..count).rev() {
            let digit = (rank % (count - i)) as u8;
            rank /= count - i;
            order[i] = digit;
            for later in &mut order[i + 1..count] {
                *later += u8::from(*later >= digit);
            }
        }
        let mut used = 0u32;
        from.iter().enumerate().fold(0, |rank, (i, &slot)| {
            let bit = 1 << order[usize::from(slot)];
            used |= bit;
            rank * (count - i) as u16 + (!used & (bit - 1)).count_ones() as u16
        })
    };
    (0..(1..=count).product()).map(moved).collect()
}

/// The move as seen by only the pieces in the set `slots`, padded with zeros.
fn restrict(from: &[u8], slots: u32) -> [u8; 8] {
    let mut restricted = [0; 8];
    let inside = from.iter().filter(|&&slot| slots >> slot & 1 == 1);
    for (out, slot) in restricted.iter_mut().zip(inside) {
        *out = (slots & ((1 << slot) - 1)).count_ones() as u8;
    }
    restricted
}

/// The edges of each block. The first blocks are the modes of the solved order.
fn edges(modes: &[Vec<Move>]) -> Vec<Vec<Edge>> {
    let pieces = modes[0][0].from.len();
    let sets: Vec<u32> = (0..1u32 << pieces).filter(|set| set.count_ones() as usize == SMALL).collect();
    let mut shuffles = FxHashMap::default();
    let mut row_tables = FxHashMap::default();
    let mut edge = |set: u32, step: &Move, key: usize| {
        let (small, large) = (restrict(&step.from, set), restrict(&step.from, !set));
        let bits = shuffles.entry(small).or_insert_with(|| {
            let small = &small[..SMALL];
            (!small.is_sorted()).then(|| Arc::new(Shuffle::new(&order_table(small))))
        });
        let rows = row_tables.entry((key, large)).or_insert_with(|| {
            let orders = order_table(&large[..pieces - SMALL]);
            let count = orders.len() as u16;
            let extras = step.extra.iter();
            let rows = extras.flat_map(|extra| orders.iter().map(move |to| extra * count + to));
            rows.collect::<Arc<[u16]>>()
        });
        let slots = step.from.iter().rev();
        let moved = slots.fold(0, |moved, slot| moved << 1 | set >> slot & 1);
        Edge {
            block: sets.partition_point(|&set| set < moved) * modes.len() + step.mode,
            rows: rows.clone(),
            bits: bits.clone(),
        }
    };

    let mut blocks = Vec::new();
    for &set in &sets {
        for moves in modes {
            // Moves with equal `extra` tables share their row tables.
            let key = |step: &Move| match step.extra.len() {
                1 => 0,
                _ => step.extra.as_ptr().addr(),
            };
            blocks.push(moves.iter().map(|m| edge(set, m, key(m))).collect());
        }
    }
    blocks
}

/// One layer. The rows of a block whose count is zero are stale.
struct Frontier {
    rows: &'static mut [u128],
    counts: Vec<usize>,
}

/// Fills `next` with one block's unseen neighbours of `frontier`; returns how many.
fn expand(edges: &[Edge], frontier: &Frontier, seen: &mut [u128], next: &mut [u128]) -> usize {
    let live = |edge: &&Edge| frontier.counts[edge.block] > 0;
    if !edges.iter().any(|edge| live(&edge)) {
        return 0;
    }
    next.fill(0);
    for edge in edges.iter().filter(live) {
        let source = &frontier.rows[edge.block * next.len()..][..next.len()];
        let words = edge.rows.iter().map(|&row| &source[usize::from(row)]);
        let pairs = next.iter_mut().zip(words);
        match edge.bits.as_deref() {
            Some(bits) => pairs.for_each(|(out, word)| *out |= bits.apply(word)),
            None => pairs.for_each(|(out, word)| *out |= word),
        }
    }
    let mut count = 0;
    for (next, seen) in next.iter_mut().zip(seen) {
        *next &= !*seen;
        *seen |= *next;
        count += next.count_ones() as usize;
    }
    count
}

/// Searches from the solved order in mode `start`, given each mode's moves.
pub fn search(modes: &[Vec<Move>], start: usize) -> Layers {
    let blocks = edges(modes);
    let rows = blocks[0][0].rows.len();
    let words = blocks.len() * rows;
    let parallel = rows * blocks.iter().map(Vec::len).sum::<usize>() >= PARALLEL_WORK;

    let (seen, rest) = huge::zeroed::<u128>(3 * words).split_at_mut(words);
    let halves: [_; 2] = rest.split_at_mut(words).into();
    let [mut frontier, mut next] = halves.map(|rows| Frontier { rows, counts: vec![0; blocks.len()] });
    seen[start * rows] = 1;
    frontier.rows[start * rows] = 1;
    frontier.counts[start] = 1;

    let mut layers = Layers::default();
    while let size @ 1.. = frontier.counts.iter().sum() {
        layers.push(size);
        // Threads take a few thousand rows at a time.
        let batch = 4096usize.div_ceil(rows);
        let inputs = blocks.chunks(batch).zip(seen.chunks_mut(batch * rows));
        let outputs = next.rows.chunks_mut(batch * rows);
        let jobs = Mutex::new(inputs.zip(outputs.zip(next.counts.chunks_mut(batch))));
        let take = || jobs.lock().expect("no thread panics").next();
        let work = || {
            while let Some(((blocks, seen), (next, counts))) = take() {
                for (i, (edges, count)) in blocks.iter().zip(counts).enumerate() {
                    let at = i * rows..(i + 1) * rows;
                    *count = expand(edges, &frontier, &mut seen[at.clone()], &mut next[at]);
                }
            }
        };
        std::thread::scope(|scope| {
            if parallel {
                scope.spawn(work);
            }
            work();
        });
        std::mem::swap(&mut frontier, &mut next);
    }
    layers
}
