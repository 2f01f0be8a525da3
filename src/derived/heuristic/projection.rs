//! Projections: the abstract puzzle that is left when only some of a model's tokens (pieces or cells) are kept.
//!
//! An abstract state has two encodings. Its *key* packs each token's place into a bit field of one word, which makes
//! moves fast. Its *index* has the same digits in mixed radix, first token lowest, which makes tables compact. A
//! projection onto all the tokens is the puzzle itself.

use itertools::Itertools;

use crate::derived::model::{BLOCKED, Model, Move, Place};

/// The most bits of a key that one [`KeyChunk`] covers, which keeps its lookup tables small.
const CHUNK_BITS: u32 = 10;
/// A set of moves is read so many words at a time, as a vector.
const WORDS_AT_ONCE: usize = 4;

/// The words in a bit set of so many moves.
fn words_for(moves: usize) -> usize {
    moves.div_ceil(64).next_multiple_of(WORDS_AT_ONCE)
}

/// A perfect hash of the places of some tokens, in mixed radix.
#[derive(Clone)]
pub struct PatternIndex {
    /// Each token, with the weight of its digit.
    strides: Vec<(usize, usize)>,
    pub size: usize,
}

impl PatternIndex {
    /// `None` if there would be more than 2^40 indices.
    pub fn new(model: &Model, tokens: &[usize]) -> Option<Self> {
        let mut index = Self { strides: Vec::new(), size: 1 };
        for &token in tokens {
            let places = &model.tokens[token];
            index.strides.push((token, index.size));
            index.size = index.size.checked_mul(places.len()).filter(|&size| size as u64 <= 1 << 40)?;
        }
        Some(index)
    }

    /// The index of the pattern that has the tokens of `group` and the model's hubs, which every move involves.
    pub fn with_hubs(model: &Model, group: Vec<usize>) -> Option<Self> {
        Self::new(model, &(0..model.hubs).chain(group).collect_vec())
    }

    /// For each place, what a token there adds to the index. Valid only if no two of the tokens are identical.
    pub fn weights(&self, model: &Model) -> Vec<usize> {
        let mut weights = vec![0; model.sites.len()];
        for &(token, stride) in &self.strides {
            for (digit, place) in model.tokens[token].clone().enumerate() {
                weights[usize::from(place)] = digit * stride;
            }
        }
        weights
    }

    /// Each token, with the weight of its digit.
    pub fn strides(&self) -> impl Iterator<Item = (usize, usize)> {
        self.strides.iter().copied()
    }

    pub fn tokens(&self) -> impl Iterator<Item = usize> + Clone {
        self.strides.iter().map(|&(token, _)| token)
    }
}

/// How the cost of a move is divided among projections.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CostPartition {
    /// Every projection pays the full cost, so their distances can be maximised but not added.
    FullCost,
    /// A projection pays only for moves that change one of its tokens other than the hubs (such as the hole). If each
    /// move changes one such token, distances in disjoint projections can be added (Korf and Felner, 2002).
    Additive,
}

/// The bits of a key that hold one token's place, as an offset from the place `first`.
#[derive(Clone, Copy)]
struct KeyField {
    first: Place,
    radix: usize,
    stride: usize,
    shift: u32,
    bits: u32,
}

/// A few adjacent fields of a key, with lookup tables indexed by their combined bits.
struct KeyChunk {
    shift: u32,
    mask: u64,
    /// For each value of the bits, what the fields add to the index.
    index: Vec<usize>,
    /// For each value of the bits, a bit set of the abstract moves that these fields do not block.
    open: Vec<u64>,
}

/// What a move does to one field.
#[derive(Clone, Copy, Default)]
struct FieldChange {
    shift: u8,
    mask: u16,
    /// Where this change's XOR masks, one for each value of the field, begin in [`Projection::flips`].
    flips: u32,
}

/// A successor of a key. While [`Projection::successors`] is still listing moves, `key` holds the parent's key.
#[derive(Clone, Copy, Default)]
pub struct Successor {
    pub key: u64,
    pub cost: u32,
    step: u32,
}

pub struct Projection {
    fields: Vec<KeyField>,
    chunks: Vec<KeyChunk>,
    /// The cost of each abstract move. Moves that act alike on these tokens are merged, and those that change none of
    /// them are dropped.
    costs: Vec<u32>,
    /// `changes_each` entries for each abstract move, padded with changes that do nothing.
    changes: Vec<FieldChange>,
    changes_each: usize,
    flips: Vec<u16>,
    /// The bits of the key that carry cost. A move that changes none of them is free.
    charged: u64,
    /// Whether a key is its own index.
    key_is_index: bool,
}

impl Projection {
    pub fn new(model: &Model, moves: &[Move], index: &PatternIndex, partition: CostPartition) -> Self {
        let (mut fields, mut shift, mut charged) = (Vec::new(), 0, 0);
        for &(token, stride) in &index.strides {
            let places = &model.tokens[token];
            let bits = places.len().next_power_of_two().ilog2();
            fields.push(KeyField { first: places.start, radix: places.len(), stride, shift, bits });
            if partition == CostPartition::FullCost || token >= model.hubs {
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
        let changed = |step: &Move| fields.iter().filter(|field| field.is_changed_by(step)).collect_vec();
        let changes_each = moves.iter().map(|step| changed(step).len()).max().unwrap_or(0);
        let (mut changes, mut flips) = (Vec::new(), vec![0]);
        for step in &moves {
            let own = changed(step).into_iter().map(|field| field.change(step, &mut flips));
            changes.extend(own.pad_using(changes_each, |_| FieldChange::default()));
        }
        let costs = moves.iter().map(|step| step.cost).collect();

        let (mut chunks, mut rest) = (Vec::new(), &fields[..]);
        while let Some(first) = rest.first() {
            let fitting = rest.partition_point(|field| field.shift + field.bits <= first.shift + CHUNK_BITS);
            chunks.extend(rest.split_off(..fitting.max(1)).map(|fields| KeyChunk::new(fields, &moves)));
        }
        let key_is_index = fields.iter().all(|field| field.stride == 1 << field.shift);
        Self { fields, chunks, costs, changes, changes_each, flips, charged, key_is_index }
    }

    /// The key for `places`, which has one place for each token of the projection.
    pub fn key(&self, places: impl IntoIterator<Item = Place>) -> u64 {
        self.fields
            .iter()
            .zip(places)
            .map(|(field, place)| u64::from(place - field.first) << field.shift)
            .sum()
    }

    #[inline]
    pub fn index(&self, key: u64) -> usize {
        if self.key_is_index {
            return key as usize;
        }
        self.chunks.iter().map(|chunk| chunk.index[chunk.value(key)]).sum()
    }

    /// What a token at this place gives to a key.
    pub fn bits_of(&self, place: Place) -> u64 {
        let has_it = |field: &&KeyField| (field.first..field.first + field.radix as Place).contains(&place);
        self.fields.iter().find(has_it).map_or(0, |field| u64::from(place - field.first) << field.shift)
    }

    /// For each chunk of a key: its shift, and the places that each value of its bits stands for.
    pub fn chunk_places(&self) -> impl Iterator<Item = (u32, Vec<Vec<Place>>)> {
        self.chunks.iter().map(|chunk| {
            let fields = self
                .fields
                .iter()
                .filter(|field| (chunk.mask << chunk.shift) >> field.shift & 1 == 1 && field.bits > 0);
            let places = |value: u64| {
                let digit = |field: &KeyField| {
                    (value << chunk.shift >> field.shift & ((1 << field.bits) - 1)) as Place
                };
                fields.clone().map(|field| field.first + digit(field).min(field.radix as Place - 1)).collect()
            };
            (chunk.shift, (0..=chunk.mask).map(places).collect())
        })
    }

    /// The least that a move can cost.
    pub fn least_cost(&self) -> u32 {
        let is_all_charged = self.fields.iter().all(|field| self.charged >> field.shift & 1 == 1);
        self.costs.iter().copied().min().filter(|_| is_all_charged).unwrap_or(0)
    }

    /// Writes the successors of all `keys` to the front of `buffer`, in no particular order, and returns them.
    ///
    /// A loop over each key's moves would be mispredicted, as their number varies. So the available moves are first
    /// listed in fixed groups of four, writing past the end if need be, and then all applied in one straight loop.
    pub fn successors<'b>(&self, keys: &[u64], buffer: &'b mut Vec<Successor>) -> &'b mut [Successor] {
        const AT_ONCE: usize = 4;
        let (words, mut count) = (words_for(self.costs.len()), 0);
        for &key in keys {
            if buffer.len() < count + self.costs.len() + AT_ONCE {
                buffer.resize(2 * (count + self.costs.len() + AT_ONCE), Successor::default());
            }
            for group in 0..words / WORDS_AT_ONCE {
                let mut opens = [u64::MAX; WORDS_AT_ONCE];
                for chunk in &self.chunks {
                    let open =
                        &chunk.open[chunk.value(key) * words + group * WORDS_AT_ONCE..][..WORDS_AT_ONCE];
                    opens = std::array::from_fn(|word| opens[word] & open[word]);
                }
                for (word, mut open) in (group * WORDS_AT_ONCE..).zip(opens) {
                    while open != 0 {
                        for successor in &mut buffer[count..][..AT_ONCE] {
                            successor.key = key;
                            successor.step = 64 * word as u32 + open.trailing_zeros();
                            count += usize::from(open != 0);
                            open &= open.wrapping_sub(1);
                        }
                    }
                }
            }
        }
        // Most moves change one token, and that case needs no loop.
        match self.changes_each {
            1 => self.apply(1, &mut buffer[..count]),
            changes_each => self.apply(changes_each, &mut buffer[..count]),
        }
        &mut buffer[..count]
    }

    /// Makes the move of each successor, whose key is still its parent's.
    #[inline(always)]
    fn apply(&self, changes_each: usize, successors: &mut [Successor]) {
        for successor in successors {
            let (key, step) = (successor.key, successor.step as usize);
            let flips =
                self.changes[step * changes_each..][..changes_each].iter().fold(0, |flips, change| {
                    let value = (key >> change.shift) as usize & usize::from(change.mask);
                    flips | u64::from(self.flips[change.flips as usize + value]) << change.shift
                });
            successor.key ^= flips;
            successor.cost = self.costs[step] * u32::from(flips & self.charged != 0);
        }
    }
}

impl KeyField {
    /// Where a move takes this field's token from each of its places.
    fn part<'m>(&self, step: &'m Move) -> &'m [Place] {
        &step.next[self.first.into()..][..self.radix]
    }

    fn is_changed_by(&self, step: &Move) -> bool {
        (self.first..).take(self.radix).any(|place| step.changes(place))
    }

    /// Appends to `flips` the XOR mask that `step` applies to each value of this field.
    fn change(&self, step: &Move, flips: &mut Vec<u16>) -> FieldChange {
        let change =
            FieldChange { shift: self.shift as u8, mask: (1 << self.bits) - 1, flips: flips.len() as u32 };
        let flip =
            |(&after, digit): (&Place, u16)| if after == BLOCKED { 0 } else { (after - self.first) ^ digit };
        flips.extend(self.part(step).iter().zip(0..).map(flip));
        change
    }
}

impl KeyChunk {
    fn new(fields: &[KeyField], moves: &[&Move]) -> Self {
        let (shift, bits) = (fields[0].shift, fields.iter().map(|field| field.bits).sum::<u32>());
        let words = words_for(moves.len());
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
