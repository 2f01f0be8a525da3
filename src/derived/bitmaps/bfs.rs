//! Breadth-first search on bitmaps, a layer at a time. A state is one bit (*lane*) of a word (*row*) in a *block*.
//!
//! Each block that the last layer has an edge into pulls its own part of the next layer from its neighbours, so no two
//! threads write to the same memory. A layer lists only its nonempty rows, so a sparse layer takes time in proportion
//! to its own size.

use std::sync::Mutex;

use fixedbitset::FixedBitSet;

use super::Word;
use super::axis::BLOCKED_ELEMENT;
use super::block_graph::{BitAddress, BlockGraph};
use super::shuffle::{RowBatch, RowBuffer, Vectors};
use super::split::SplitMove;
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
const BATCHES_PER_THREAD: usize = 16;

/// The states of a layer that lie in one block: `words[i]` has the lanes of row `rows[i]`.
#[derive(Clone, Copy)]
pub struct LayerPart<'a> {
    pub block: usize,
    pub rows: &'a [u16],
    pub words: &'a [Word],
}

/// The states at one depth. Each block has room for all its rows, with the nonempty ones packed at the front.
struct BitmapLayer {
    rows: Pages<u16>,
    words: Pages<Word>,
    /// How many nonempty rows each block has.
    lens: Vec<u16>,
    /// The blocks that have a nonempty row, in order.
    blocks: Vec<usize>,
}

pub struct BitmapBfs<'a> {
    graph: &'a BlockGraph,
    pub vectors: Vectors,
    seen: Pages<Word>,
    /// For each block, how many of its states are not in `seen`. A block with none is skipped.
    unseen: Vec<u32>,
    layer: BitmapLayer,
    /// The buffer that the next layer is written to.
    spare: BitmapLayer,
    /// For each thread, a buffer in which the rows that arrive at a block are ORed together. It is all zeros between
    /// blocks.
    incoming: Vec<Box<RowBuffer>>,
}

/// Everything that one thread writes while it fills one block of the next layer.
struct TargetBlock<'a> {
    block: usize,
    seen: &'a mut [Word],
    unseen: &'a mut u32,
    rows: &'a mut [u16],
    words: &'a mut [Word],
    len: &'a mut u16,
}

impl BitmapLayer {
    fn new(graph: &BlockGraph, limits: &Limits) -> Result<Self, Limit> {
        let size = graph.blocks() * graph.rows();
        let (rows, words) = (Pages::new(size, limits)?, Pages::new(size, limits)?);
        Ok(Self { rows, words, lens: vec![0; graph.blocks()], blocks: Vec::new() })
    }

    #[inline]
    fn part(&self, block: usize, rows: usize) -> LayerPart<'_> {
        let own = block * rows..block * rows + usize::from(self.lens[block]);
        LayerPart { block, rows: &self.rows[own.clone()], words: &self.words[own] }
    }
}

impl<'a> BitmapBfs<'a> {
    /// The memory that a search takes.
    pub fn bytes(graph: &BlockGraph) -> usize {
        (graph.blocks() * graph.rows()).saturating_mul(3 * size_of::<Word>() + 2 * size_of::<u16>())
    }

    /// A search whose first layer is `starts`, which must be the states that `graph` was built from.
    pub fn new(graph: &'a BlockGraph, starts: &[Vec<Place>], meter: &Meter) -> Result<Self, Limit> {
        let (limits, rows) = (meter.resources.limits, graph.rows());
        limits.claim(Self::bytes(graph))?;
        let mut bfs = Self {
            graph,
            vectors: Vectors::widest(meter.resources.thresholds.vector_bits),
            seen: Pages::new(graph.blocks() * rows, limits)?,
            unseen: vec![(rows * graph.lanes()) as u32; graph.blocks()],
            layer: BitmapLayer::new(graph, limits)?,
            spare: BitmapLayer::new(graph, limits)?,
            incoming: Vec::new(),
        };
        let Self { seen, unseen, layer, .. } = &mut bfs;
        for start in starts {
            let BitAddress { block, row, lane } = graph.address(start).expect("a block graph has its starts");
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
        Ok(bfs)
    }

    /// The parts of the present layer.
    pub fn layer(&self) -> impl Iterator<Item = LayerPart<'_>> {
        self.layer.blocks.iter().map(|&block| self.layer.part(block, self.graph.rows()))
    }

    /// How many of the states seen so far pass one of the [filters](BlockGraph::filters). No state may pass two.
    pub fn count(&self, filters: &[SplitMove], meter: &Meter) -> Metered<u64> {
        let mut pending_work = PendingWork::new(meter);
        filters.iter().map(|filter| self.graph.count(&self.seen, filter, &mut pending_work)).sum()
    }

    /// Computes the next layer, calls `visit` on each of its parts, and returns its number of states.
    pub fn advance(&mut self, meter: &Meter, visit: impl Fn(LayerPart) + Sync) -> Metered<u64> {
        meter.charge(0, (WORK_PER_LAYER + self.graph.blocks() / 1024) as u64)?;
        let (blocks, load) = self.blocks_to_fill();
        let Self { graph, vectors, seen, unseen, layer, spare, incoming } = self;
        let threads =
            if load < meter.resources.thresholds.parallel_layer { 1 } else { meter.resources.threads };
        incoming.resize_with(incoming.len().max(threads), bytemuck::zeroed_box);
        spare.blocks.iter().for_each(|&block| spare.lens[block] = 0);

        let rows = graph.rows();
        let (mut all_seen, mut all_unseen) = (seen.chunks_mut(rows), unseen.iter_mut());
        let (mut all_rows, mut all_words) = (spare.rows.chunks_mut(rows), spare.words.chunks_mut(rows));
        let (mut all_lens, mut passed) = (spare.lens.iter_mut(), 0);
        let targets = Mutex::new(blocks.iter().filter_map(move |&block| {
            let gap = block - std::mem::replace(&mut passed, block + 1);
            let (seen, unseen, len) = (all_seen.nth(gap)?, all_unseen.nth(gap)?, all_lens.nth(gap)?);
            Some(TargetBlock {
                block,
                seen,
                unseen,
                rows: all_rows.nth(gap)?,
                words: all_words.nth(gap)?,
                len,
            })
        }));
        let blocks_per_batch = blocks.len().div_ceil(threads * BATCHES_PER_THREAD).min(256);
        let found = in_parallel(&mut incoming[..threads], |incoming| {
            let (mut pending_work, mut found, mut taken) =
                (PendingWork::new(meter), 0, Vec::with_capacity(blocks_per_batch));
            loop {
                taken.extend(lock(&targets).by_ref().take(blocks_per_batch));
                if taken.is_empty() {
                    return pending_work.flush().map(|()| found);
                }
                for mut target in taken.drain(..) {
                    let (states, work) = target.fill(graph, layer, *vectors, incoming);
                    let len = usize::from(*target.len);
                    visit(LayerPart {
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
        let (mut blocks, mut load) = (FixedBitSet::with_capacity(self.graph.blocks()), 0);
        for &source in &self.layer.blocks {
            let targets = self.graph.edges.targets_of(source);
            blocks.extend(targets.iter().map(|&target| target as usize));
            load += targets.len() * (usize::from(self.layer.lens[source]) + ROWS_PER_WORK * WORK_PER_EDGE);
        }
        (blocks.ones().filter(|&block| self.unseen[block] > 0).collect(), load)
    }
}

impl TargetBlock<'_> {
    /// Computes this block's part of the next layer. Returns its number of states, and the work that it took.
    fn fill(
        &mut self,
        graph: &BlockGraph,
        last: &BitmapLayer,
        vectors: Vectors,
        incoming: &mut RowBuffer,
    ) -> (usize, usize) {
        let (edges, rows) = (&graph.edges, graph.rows());
        let batches = edges.leading_to(self.block).iter().filter(|edge| last.lens[edge.source as usize] > 0);
        let batches = batches.map(|edge| {
            let (LayerPart { rows, words, .. }, [shuffle, table]) =
                (last.part(edge.source as usize, rows), edge.tables);
            (RowBatch { rows, words, table: &edges.rows[table as usize] }, &edges.shuffles[shuffle as usize])
        });
        let (mut carried, mut work) = (0, 1);
        for (batch, shuffle) in batches.clone() {
            vectors.carry(batch, shuffle, incoming);
            carried += batch.rows.len();
            work += WORK_PER_EDGE;
        }
        let states = vectors.run(
            #[inline(always)]
            || {
                if 2 * carried >= rows {
                    return self.take(0..rows as u16, incoming);
                }
                let arrivals = batches
                    .flat_map(|(batch, _)| batch.rows.iter().map(move |&row| batch.table[usize::from(row)]));
                self.take(arrivals.filter(|&row| row != BLOCKED_ELEMENT), incoming)
            },
        );
        *self.unseen -= states;
        (states as usize, work + (carried + rows.min(2 * carried)) / ROWS_PER_WORK)
    }

    /// Moves the unseen states of the rows in `arrivals`, which may repeat, from `incoming` to the layer, and counts
    /// them. Whether a row has a new state is unpredictable, so each row is written first and then kept or not without
    /// a branch.
    #[inline(always)]
    fn take(&mut self, arrivals: impl Iterator<Item = u16>, incoming: &mut RowBuffer) -> u32 {
        let (seen, rows, words) = (&mut *self.seen, &mut *self.rows, &mut *self.words);
        let (mut len, mut states) = (0, 0);
        for row in arrivals {
            let seen = &mut seen[usize::from(row)];
            let new = std::mem::take(&mut incoming[usize::from(row)]) & !*seen;
            *seen |= new;
            (rows[len], words[len]) = (row, new);
            len += usize::from(new != 0);
            states += new.count_ones();
        }
        *self.len = len as u16;
        states
    }
}
