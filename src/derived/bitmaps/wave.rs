//! Breadth-first search on bitmaps, a layer at a time. A state is one bit (*lane*) of a word (*row*) in a *block*.
//!
//! Each block that the last layer has an edge into pulls its own part of the next layer from its neighbours, so no two
//! threads write to the same memory. A layer lists only its nonempty rows, so a sparse layer takes time in proportion
//! to its own size.

use std::sync::Mutex;

use fixedbitset::FixedBitSet;

use super::Word;
use super::axis::NOWHERE;
use super::network::{Address, Network};
use super::shuffle::{Load, Rows, Vectors};
use super::split::Passages;
use crate::base::limits::{Limit, Limits, lock};
use crate::derived::meter::{Meter, Metered, PendingWork};
use crate::derived::model::Place;
use crate::search::in_parallel;
use crate::search::memory::Pages;

/// How many rows are moved along an edge in one unit of work.
const ROWS_PER_WORK: usize = 6;
/// The fixed work of following an edge, besides that for its rows.
const WORK_PER_EDGE: usize = 2;
const WORK_PER_LAYER: usize = 64;
/// How many batches of blocks each thread takes in a layer, if the load is even.
const HELPINGS: usize = 16;

/// The states of a layer that lie in one block: `words[i]` has the lanes of row `rows[i]`.
#[derive(Clone, Copy)]
pub struct Fresh<'a> {
    pub block: usize,
    pub rows: &'a [u16],
    pub words: &'a [Word],
}

/// The states at one depth. Each block has room for all its rows, with the nonempty ones packed at the front.
struct Layer {
    rows: Pages<u16>,
    words: Pages<Word>,
    /// How many nonempty rows each block has.
    lens: Vec<u16>,
    /// The blocks that have a nonempty row, in order.
    blocks: Vec<usize>,
}

pub struct Wave<'a> {
    network: &'a Network,
    pub vectors: Vectors,
    seen: Pages<Word>,
    /// For each block, how many of its states are not in `seen`. A block with none is skipped.
    unseen: Vec<u32>,
    layer: Layer,
    /// The buffer that the next layer is written to.
    spare: Layer,
    /// For each thread, a buffer in which the rows that arrive at a block are ORed together. It is all zeros between
    /// blocks.
    sums: Vec<Box<Rows>>,
}

/// Everything that one thread writes while it fills one block of the next layer.
struct Target<'a> {
    block: usize,
    seen: &'a mut [Word],
    unseen: &'a mut u32,
    rows: &'a mut [u16],
    words: &'a mut [Word],
    len: &'a mut u16,
}

impl Layer {
    fn new(network: &Network, limits: &Limits) -> Result<Self, Limit> {
        let size = network.blocks() * network.rows();
        let (rows, words) = (Pages::new(size, limits)?, Pages::new(size, limits)?);
        Ok(Self { rows, words, lens: vec![0; network.blocks()], blocks: Vec::new() })
    }

    #[inline]
    fn part(&self, block: usize, rows: usize) -> Fresh<'_> {
        let own = block * rows..block * rows + usize::from(self.lens[block]);
        Fresh { block, rows: &self.rows[own.clone()], words: &self.words[own] }
    }
}

impl<'a> Wave<'a> {
    /// The memory that a search takes.
    pub fn bytes(network: &Network) -> usize {
        (network.blocks() * network.rows()).saturating_mul(3 * size_of::<Word>() + 2 * size_of::<u16>())
    }

    /// A search whose first layer is `starts`, which must be the states that `graph` was built from.
    pub fn new(network: &'a Network, starts: &[Vec<Place>], meter: &Meter) -> Result<Self, Limit> {
        let (limits, rows) = (meter.resources.limits, network.rows());
        limits.claim(Self::bytes(network))?;
        let mut wave = Self {
            network,
            vectors: Vectors::widest(meter.resources.thresholds.vector_bits),
            seen: Pages::new(network.blocks() * rows, limits)?,
            unseen: vec![(rows * network.lanes()) as u32; network.blocks()],
            layer: Layer::new(network, limits)?,
            spare: Layer::new(network, limits)?,
            sums: Vec::new(),
        };
        let Self { seen, unseen, layer, .. } = &mut wave;
        for start in starts {
            let Address { block, row, lane } = network.address(start).expect("a network has its starts");
            seen[block * rows + row] |= 1 << lane;
            layer.blocks.push(block);
        }
        layer.blocks.sort_unstable();
        layer.blocks.dedup();
        for &block in &layer.blocks {
            for (row, &word) in
                seen[block * rows..][..rows].iter().enumerate().filter(|(_, word)| **word != 0)
            {
                let at = block * rows + usize::from(layer.lens[block]);
                (layer.rows[at], layer.words[at]) = (row as u16, word);
                layer.lens[block] += 1;
                unseen[block] -= word.count_ones();
            }
        }
        Ok(wave)
    }

    /// The parts of the present layer.
    pub fn layer(&self) -> impl Iterator<Item = Fresh<'_>> {
        self.layer.blocks.iter().map(|&block| self.layer.part(block, self.network.rows()))
    }

    /// How many of the states seen so far pass one of the [filters](BlockGraph::filters). No state may pass two.
    pub fn count(&self, filters: &[Passages], meter: &Meter) -> Metered<u64> {
        let mut pending_work = PendingWork::new(meter);
        filters.iter().map(|filter| self.network.count(&self.seen, filter, &mut pending_work)).sum()
    }

    /// Computes the next layer, calls `visit` on each of its parts, and returns its number of states.
    pub fn advance(&mut self, meter: &Meter, visit: impl Fn(Fresh) + Sync) -> Metered<u64> {
        meter.charge(0, (WORK_PER_LAYER + self.network.blocks() / 1024) as u64)?;
        let (blocks, load) = self.blocks_to_fill();
        let Self { network, vectors, seen, unseen, layer, spare, sums } = self;
        let threads = if load < meter.resources.thresholds.wide_layer { 1 } else { meter.resources.threads };
        sums.resize_with(sums.len().max(threads), bytemuck::zeroed_box);
        spare.blocks.iter().for_each(|&block| spare.lens[block] = 0);

        let rows = network.rows();
        let (mut all_seen, mut all_unseen) = (seen.chunks_mut(rows), unseen.iter_mut());
        let (mut all_rows, mut all_words) = (spare.rows.chunks_mut(rows), spare.words.chunks_mut(rows));
        let (mut all_lens, mut passed) = (spare.lens.iter_mut(), 0);
        let targets = Mutex::new(blocks.iter().filter_map(move |&block| {
            let gap = block - std::mem::replace(&mut passed, block + 1);
            let (seen, unseen, len) = (all_seen.nth(gap)?, all_unseen.nth(gap)?, all_lens.nth(gap)?);
            Some(Target { block, seen, unseen, rows: all_rows.nth(gap)?, words: all_words.nth(gap)?, len })
        }));
        let helping = blocks.len().div_ceil(threads * HELPINGS).min(256);
        let found = in_parallel(&mut sums[..threads], |sums| {
            let (mut pending_work, mut found, mut taken) =
                (PendingWork::new(meter), 0, Vec::with_capacity(helping));
            loop {
                taken.extend(lock(&targets).by_ref().take(helping));
                if taken.is_empty() {
                    return pending_work.settle().map(|()| found);
                }
                for mut target in taken.drain(..) {
                    let (states, work) = target.fill(network, layer, *vectors, sums);
                    let len = usize::from(*target.len);
                    visit(Fresh {
                        block: target.block,
                        rows: &target.rows[..len],
                        words: &target.words[..len],
                    });
                    found += states as u64;
                    pending_work.add(states, work)?;
                }
            }
        });
        spare.blocks = blocks.iter().copied().filter(|&block| spare.lens[block] > 0).collect();
        std::mem::swap(layer, spare);
        found.into_iter().sum()
    }

    /// The blocks that the next layer may have states in, in order, and how many rows are to be carried there.
    fn blocks_to_fill(&self) -> (Vec<usize>, usize) {
        let (mut blocks, mut load) = (FixedBitSet::with_capacity(self.network.blocks()), 0);
        for &source in &self.layer.blocks {
            let targets = self.network.edges.targets_of(source);
            blocks.extend(targets.iter().map(|&target| target as usize));
            load += targets.len() * (usize::from(self.layer.lens[source]) + ROWS_PER_WORK * WORK_PER_EDGE);
        }
        (blocks.ones().filter(|&block| self.unseen[block] > 0).collect(), load)
    }
}

impl Target<'_> {
    /// Computes this block's part of the next layer. Returns its number of states, and the work that it took.
    fn fill(&mut self, network: &Network, last: &Layer, vectors: Vectors, sums: &mut Rows) -> (usize, usize) {
        let (edges, rows) = (&network.edges, network.rows());
        let loads = edges.leading_to(self.block).iter().filter(|edge| last.lens[edge.source as usize] > 0);
        let loads = loads.map(|edge| {
            let (Fresh { rows, words, .. }, [shuffle, table]) =
                (last.part(edge.source as usize, rows), edge.tables);
            (Load { rows, words, table: &edges.rows[table as usize] }, &edges.shuffles[shuffle as usize])
        });
        let (mut carried, mut work) = (0, 1);
        for (load, shuffle) in loads.clone() {
            vectors.carry(load, shuffle, sums);
            carried += load.rows.len();
            work += WORK_PER_EDGE;
        }
        let states = vectors.run(
            #[inline(always)]
            || {
                if 2 * carried >= rows {
                    return self.take(0..rows as u16, sums);
                }
                let arrivals = loads
                    .flat_map(|(load, _)| load.rows.iter().map(move |&row| load.table[usize::from(row)]));
                self.take(arrivals.filter(|&row| row != NOWHERE), sums)
            },
        );
        *self.unseen -= states;
        (states as usize, work + (carried + rows.min(2 * carried)) / ROWS_PER_WORK)
    }

    /// Moves the unseen states of the rows in `arrivals`, which may repeat, from `incoming` to the layer, and counts
    /// them. Whether a row has a new state is unpredictable, so each row is written first and then kept or not without
    /// a branch.
    #[inline(always)]
    fn take(&mut self, arrivals: impl Iterator<Item = u16>, sums: &mut Rows) -> u32 {
        let (seen, rows, words) = (&mut *self.seen, &mut *self.rows, &mut *self.words);
        let (mut len, mut states) = (0, 0);
        for row in arrivals {
            let seen = &mut seen[usize::from(row)];
            let new = std::mem::take(&mut sums[usize::from(row)]) & !*seen;
            *seen |= new;
            (rows[len], words[len]) = (row, new);
            len += usize::from(new != 0);
            states += new.count_ones();
        }
        *self.len = len as u16;
        states
    }
}
