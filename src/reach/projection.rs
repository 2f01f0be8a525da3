//! Some of a model's tokens, packed into a word: a smaller copy of the puzzle, or all of a small one.
//!
//! Each token is a field of the *key*. A table is indexed by the same digits in mixed radix, the first token lowest.

use itertools::Itertools;

use super::model::{BLOCKED, Model, Move, Place};

/// The most bits of a key that one look at a table deals with.
const CHUNK_BITS: u32 = 10;

/// Numbers the arrangements of some tokens.
#[derive(Clone)]
pub struct Index {
    /// Each token, and the weight of its place.
    strides: Vec<(usize, usize)>,
    base: usize,
    pub size: usize,
}

impl Index {
    pub fn new(model: &Model, tokens: &[usize]) -> Option<Self> {
        let mut index = Self { strides: Vec::new(), base: 0, size: 1 };
        for &token in tokens {
            let places = &model.tokens[token];
            index.strides.push((token, index.size));
            index.base = index.base.checked_add(index.size.checked_mul(places.start.into())?)?;
            index.size = index.size.checked_mul(places.len()).filter(|&size| size as u64 <= 1 << 40)?;
        }
        Some(index)
    }

    #[inline]
    pub fn of(&self, state: &[Place]) -> usize {
        self.strides.iter().map(|&(token, stride)| usize::from(state[token]) * stride).sum::<usize>()
            - self.base
    }

    pub fn tokens(&self) -> impl Iterator<Item = usize> + Clone {
        self.strides.iter().map(|&(token, _)| token)
    }
}

/// Who pays for a move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Charge {
    Always,
    /// Only a projection in which it changes a token that is no hub. If moves change one such token each, then the
    /// distances in projections that share none may be added (Korf and Felner, 2002).
    ByToken,
}

#[derive(Clone, Copy)]
struct Field {
    first: Place,
    radix: usize,
    stride: usize,
    shift: u32,
    bits: u32,
}

/// A few neighbouring fields.
struct Chunk {
    shift: u32,
    mask: u64,
    /// For each value, its part of the index.
    index: Vec<usize>,
    /// For each value, a bit for each step that it does not block.
    open: Vec<u64>,
}

/// What a move does to one field: the bits that flip, for each value.
struct Change {
    shift: u32,
    mask: u64,
    flips: Box<[u16]>,
}

struct Step {
    cost: u32,
    changes: Vec<Change>,
}

pub struct Projection {
    fields: Vec<Field>,
    chunks: Vec<Chunk>,
    steps: Vec<Step>,
    /// The bits of a key in which a change is paid for.
    charged: u64,
    /// Whether a key is its own index.
    is_tight: bool,
}

impl Projection {
    pub fn new(model: &Model, moves: &[Move], index: &Index, charge: Charge) -> Self {
        let (mut fields, mut shift, mut charged) = (Vec::new(), 0, 0);
        for &(token, stride) in &index.strides {
            let places = &model.tokens[token];
            let bits = places.len().next_power_of_two().ilog2();
            fields.push(Field { first: places.start, radix: places.len(), stride, shift, bits });
            if charge == Charge::Always || token >= model.hubs {
                charged |= ((1 << bits) - 1) << shift;
            }
            shift += bits;
        }
        debug_assert!(shift <= u64::BITS, "an index of 40 bits has a key of at most 64");
        let seen = |step: &&Move| {
            (step.cost, fields.iter().flat_map(|field| field.part(step)).copied().collect_vec())
        };
        let is_seen = |step: &&Move| fields.iter().any(|field| field.is_changed_by(step));
        let moves = moves.iter().filter(is_seen).unique_by(seen).collect_vec();
        let step = |step: &&Move| {
            let changed = fields.iter().filter(|field| field.is_changed_by(step));
            Step { cost: step.cost, changes: changed.map(|field| field.change(step)).collect() }
        };
        let steps = moves.iter().map(step).collect();

        let (mut chunks, mut rest) = (Vec::new(), &fields[..]);
        while let Some(first) = rest.first() {
            let fitting = rest.partition_point(|field| field.shift + field.bits <= first.shift + CHUNK_BITS);
            chunks.extend(rest.split_off(..fitting.max(1)).map(|fields| Chunk::new(fields, &moves)));
        }
        let is_tight = fields.iter().all(|field| field.stride == 1 << field.shift);
        Self { fields, chunks, steps, charged, is_tight }
    }

    /// The key for the places of the projection's own tokens.
    pub fn key(&self, places: impl IntoIterator<Item = Place>) -> u64 {
        self.fields
            .iter()
            .zip(places)
            .map(|(field, place)| u64::from(place - field.first) << field.shift)
            .sum()
    }

    #[inline]
    pub fn index(&self, key: u64) -> usize {
        if self.is_tight {
            return key as usize;
        }
        self.chunks.iter().map(|chunk| chunk.index[chunk.value(key)]).sum()
    }

    /// Visits the key and the cost after each move that is available.
    #[inline(always)]
    pub fn each_successor(&self, key: u64, mut visit: impl FnMut(u64, u32)) {
        let words = self.steps.len().div_ceil(64);
        for (word, steps) in self.steps.chunks(64).enumerate() {
            let open = self.chunks.iter().map(|chunk| chunk.open[chunk.value(key) * words + word]);
            let mut open = open.fold(u64::MAX, |all, open| all & open);
            while open != 0 {
                let step = &steps[open.trailing_zeros() as usize];
                open &= open - 1;
                let flips = step.changes.iter().fold(0, |flips, change| {
                    flips
                        | u64::from(change.flips[(key >> change.shift & change.mask) as usize])
                            << change.shift
                });
                visit(key ^ flips, if flips & self.charged == 0 { 0 } else { step.cost });
            }
        }
    }
}

impl Field {
    /// Where a move takes this field's token from each of its places.
    fn part<'m>(&self, step: &'m Move) -> &'m [Place] {
        &step.next[self.first.into()..][..self.radix]
    }

    fn is_changed_by(&self, step: &Move) -> bool {
        (self.first..).take(self.radix).any(|place| step.changes(place))
    }

    fn change(&self, step: &Move) -> Change {
        let flip =
            |(&after, digit): (&Place, u16)| if after == BLOCKED { 0 } else { (after - self.first) ^ digit };
        Change {
            shift: self.shift,
            mask: (1 << self.bits) - 1,
            flips: self.part(step).iter().zip(0..).map(flip).collect(),
        }
    }
}

impl Chunk {
    fn new(fields: &[Field], moves: &[&Move]) -> Self {
        let (shift, bits) = (fields[0].shift, fields.iter().map(|field| field.bits).sum::<u32>());
        let words = moves.len().div_ceil(64);
        let mut chunk =
            Self { shift, mask: (1 << bits) - 1, index: vec![0; 1 << bits], open: vec![0; words << bits] };
        for digits in fields.iter().map(|field| 0..field.radix).multi_cartesian_product() {
            let pairs = || fields.iter().zip(&digits);
            let value: usize = pairs().map(|(field, digit)| digit << (field.shift - shift)).sum();
            chunk.index[value] = pairs().map(|(field, digit)| digit * field.stride).sum();
            for number in moves
                .iter()
                .positions(|step| pairs().all(|(field, &digit)| field.part(step)[digit] != BLOCKED))
            {
                chunk.open[value * words + number / 64] |= 1 << (number % 64);
            }
        }
        chunk
    }

    #[inline]
    fn value(&self, key: u64) -> usize {
        (key >> self.shift & self.mask) as usize
    }
}
