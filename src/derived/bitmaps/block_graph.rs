//! The graph of the blocks that moves can reach, and the mapping between states and their bits.
//!
//! A state is split into a *block*, a *row* and a *lane* (a bit of the row's word). The block lists each token's
//! *outline*: what is left of a piece's or cell's place without the parts that the row and the lane encode. An edge is
//! a move from one block to another, with a table for the rows and a shuffle for the lanes.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::axis::{Axis, Effects, Element, MAX_ELEMENTS, MAX_POSITIONS, Origin};
use super::bfs::LayerPart;
use super::edges::{BlockEdge, BlockEdges};
use super::split::{Renamings, Split, SplitMove};
use super::{LANE, ROW, Word};
use crate::derived::meter::{Meter, Metered, PendingWork};
use crate::derived::model::{BLOCKED, Move, Place, Places};

/// The outline of each token, in order of site. All the states of a block share these.
type BlockKey = Box<[u16]>;

pub struct BlockGraph {
    split: Split,
    renamings: Renamings,
    blocks: IndexSet<BlockKey, FxBuildHasher>,
    axes: [Axis; 2],
    pub edges: BlockEdges,
}

/// Where a state's bit is.
pub struct BitAddress {
    pub block: usize,
    pub row: usize,
    pub lane: usize,
}

/// Applies a move to a block. The buffers hold the result, and are reused for the next move.
struct BlockMove<'a> {
    split: &'a Split,
    /// The outline that each token has come to, and its origin on each axis.
    arrivals: Vec<(u16, [Origin; 2])>,
    /// The block that the move leads to.
    after: Vec<u16>,
    /// What the move does to the lanes and to the rows.
    effects: [Vec<Origin>; 2],
}

impl<'a> BlockMove<'a> {
    fn new(split: &'a Split) -> Self {
        Self { split, arrivals: Vec::new(), after: Vec::new(), effects: Default::default() }
    }

    /// Fills in `after` and `effects`, and returns whether the move is available in `block`.
    fn apply(&mut self, block: &[u16], split_move: &SplitMove) -> bool {
        self.arrivals.clear();
        let mut positions = [0; 2];
        for &outline in block {
            let Some(outline_move) = split_move[usize::from(outline)] else { return false };
            let origins = [LANE, ROW]
                .map(|axis| Origin { position: positions[axis], renaming: outline_move.renamings[axis] });
            self.arrivals.push((outline_move.to, origins));
            let is_on = self.split.outlines[usize::from(outline)].is_on;
            positions = [LANE, ROW].map(|axis| positions[axis] + u16::from(is_on[axis]));
        }
        self.arrivals.sort_unstable_by_key(|&(outline, _)| outline);
        self.after.clear();
        self.after.extend(self.arrivals.iter().map(|&(outline, _)| outline));
        for (axis, effect) in self.effects.iter_mut().enumerate() {
            let own = self
                .arrivals
                .iter()
                .filter(|(outline, _)| self.split.outlines[usize::from(*outline)].is_on[axis]);
            effect.clear();
            effect.extend(own.map(|(_, origins)| origins[axis]));
        }
        true
    }
}

impl BlockGraph {
    /// Estimates the work of building the graph for this many moves and filters, and of clearing the search's memory.
    pub fn setup_work(split: &Split, moves: usize, filters: usize) -> f64 {
        let words = split.states / split.sizes[LANE] as f64;
        words + words / split.sizes[ROW] as f64 * (8 * moves + filters) as f64
    }

    /// Finds the blocks, rows and lanes that `moves` can reach from `starts`. `None` if a move does not act on the two
    /// axes independently, or if an axis has too many elements.
    pub fn new(split: Split, moves: &[Move], starts: &[Vec<Place>], meter: &Meter) -> Metered<Option<Self>> {
        let (mut renamings, mut pending_work) = (Renamings::default(), PendingWork::new(meter));
        let moves =
            moves.iter().map(|step| split.split_move(|place| step.next[usize::from(place)], &mut renamings));
        let Some(moves) = moves.collect::<Option<Vec<_>>>() else { return Ok(None) };
        let (blocks, elements): (Vec<_>, Vec<_>) =
            starts.iter().map(|start| take_apart(&split, start)).unzip();

        let mut blocks: IndexSet<_, _> = blocks.into_iter().collect();
        let (mut effects, mut edges) = (<[Effects; 2]>::default(), Vec::new());
        let (mut block_move, mut source) = (BlockMove::new(&split), 0);
        while let Some(block) = blocks.get_index(source).cloned() {
            for split_move in &moves {
                let is_available = block_move.apply(&block, split_move);
                if is_available {
                    let target = intern(&mut blocks, &block_move.after);
                    let tables =
                        [LANE, ROW].map(|axis| intern(&mut effects[axis], &block_move.effects[axis]));
                    edges.push(BlockEdge { source: source as u32, target, tables });
                }
                pending_work.add(0, if is_available { 4 + block.len() } else { 1 })?;
            }
            source += 1;
        }

        let mut explore = |axis: usize, most| {
            Axis::explore(
                elements.iter().map(|both| both[axis]),
                &effects[axis],
                &renamings,
                most,
                &mut pending_work,
            )
        };
        let Some((lanes, lane_tables)) = explore(LANE, Word::BITS as usize)? else { return Ok(None) };
        let Some((rows, row_tables)) = explore(ROW, MAX_ELEMENTS)? else { return Ok(None) };
        pending_work.flush()?;
        let edges = BlockEdges::new(edges, blocks.len(), lane_tables, row_tables);
        Ok(Some(Self { split, renamings, blocks, axes: [lanes, rows], edges }))
    }

    pub fn blocks(&self) -> usize {
        self.blocks.len()
    }

    pub fn rows(&self) -> usize {
        self.axes[ROW].len()
    }

    pub fn lanes(&self) -> usize {
        self.axes[LANE].len()
    }

    pub fn address(&self, state: &[Place]) -> Option<BitAddress> {
        let (block, elements) = take_apart(&self.split, state);
        let [lane, row] = [LANE, ROW].map(|axis| self.axes[axis].number(elements[axis]));
        Some(BitAddress { block: self.blocks.get_index_of(&block)?, row: row?, lane: lane? })
    }

    /// Turns each set of places into a *filter*: a move that changes nothing, and is available only in states whose
    /// places all lie in the set. `None` if a set does not test the two axes independently.
    pub fn filters(&mut self, sets: &[Places]) -> Option<Vec<SplitMove>> {
        let filter = |set: &Places| {
            self.split.split_move(
                |place| if set.contains(place.into()) { place } else { BLOCKED },
                &mut self.renamings,
            )
        };
        sets.iter().map(filter).collect()
    }

    /// How many of the states in a bitmap pass a filter.
    pub fn count(&self, bitmap: &[Word], filter: &SplitMove, pending_work: &mut PendingWork) -> Metered<u64> {
        let (mut block_move, mut masks, mut count) = (BlockMove::new(&self.split), FxHashMap::default(), 0);
        for (block, words) in self.blocks.iter().zip(bitmap.chunks(self.rows())) {
            let is_available = block_move.apply(block, filter);
            if is_available {
                let (lanes, rows): &(Word, Vec<bool>) =
                    masks.entry(block_move.effects.clone()).or_insert_with(|| {
                        let [lanes, rows] = [LANE, ROW]
                            .map(|axis| self.axes[axis].admitted(&block_move.effects[axis], &self.renamings));
                        (lanes.positions(|is_in| is_in).map(|lane| 1 << lane).sum(), rows.collect())
                    });
                let words = words.iter().zip(rows).filter(|(_, is_in)| **is_in);
                count += words.map(|(word, _)| u64::from((word & lanes).count_ones())).sum::<u64>();
            }
            pending_work.add(0, if is_available { self.rows() / 4 } else { 1 })?;
        }
        Ok(count)
    }

    /// For each state in a part of a layer, calls `visit` with the sum of the `weights` of its tokens' places. With the
    /// right weights, that sum is the state's index in a pattern database.
    pub fn each_sum(
        &self,
        LayerPart { block, rows, words }: LayerPart,
        weights: &[usize],
        mut visit: impl FnMut(usize),
    ) {
        let outlines = self.blocks[block].iter().map(|&outline| &self.split.outlines[usize::from(outline)]);
        // For each position of the lane axis, the place that each symbol there stands for.
        let mut choices: [&[Place]; MAX_POSITIONS] = [&[]; MAX_POSITIONS];
        for (&row, &word) in rows.iter().zip(words) {
            let (mut row_symbols, mut base, mut positions) =
                (self.axes[ROW].element(row.into()).into_iter(), 0, 0);
            for outline in outlines.clone() {
                let symbol = if outline.is_on[ROW] { row_symbols.next().unwrap_or(0) } else { 0 };
                let places = &outline.places[usize::from(symbol) * outline.radix[LANE]..];
                if outline.is_on[LANE] {
                    choices[positions] = places;
                    positions += 1;
                } else {
                    base += weights[usize::from(places[0])];
                }
            }
            let mut lanes = word;
            while lanes != 0 {
                let symbols = self.axes[LANE].element(lanes.trailing_zeros() as usize);
                let places = choices[..positions]
                    .iter()
                    .zip(symbols)
                    .map(|(places, symbol)| places[usize::from(symbol)]);
                visit(base + places.map(|place| weights[usize::from(place)]).sum::<usize>());
                lanes &= lanes - 1;
            }
        }
    }
}

/// A state's block, and its element of each axis.
fn take_apart(split: &Split, state: &[Place]) -> (BlockKey, [Element; 2]) {
    let split_places = state
        .iter()
        .map(|&place| split.split_places[usize::from(place)])
        .sorted_by_key(|split_place| split_place.outline)
        .collect_vec();
    let element = |axis: usize| {
        let mut element = Element::default();
        let own = split_places
            .iter()
            .filter(|split_place| split.outlines[usize::from(split_place.outline)].is_on[axis]);
        element.iter_mut().zip(own).for_each(|(symbol, split_place)| *symbol = split_place.symbols[axis]);
        element
    };
    (split_places.iter().map(|split_place| split_place.outline).collect(), [LANE, ROW].map(element))
}

/// The index of `list` in `set`, after adding it if it is new.
fn intern<T: Copy + Eq + std::hash::Hash>(set: &mut IndexSet<Box<[T]>, FxBuildHasher>, list: &[T]) -> u32 {
    set.get_index_of(list).unwrap_or_else(|| set.insert_full(list.into()).0) as u32
}
