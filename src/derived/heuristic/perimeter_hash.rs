//! The hash by which the perimeter knows a state. Under a large group of symmetries, a state and all its images have one
//! hash, and so the perimeter needs only one entry for them all.

use fastrand::Rng;
use itertools::Itertools;

use crate::derived::heuristic::zobrist::Zobrist;
use crate::derived::model::{Automorphism, BLOCKED, Model, Move, Place};
use crate::search::hash;

/// The most symmetries that a hash is made for. The rotations and reflections of a cube are as many.
pub const LANES: usize = 48;

pub enum PerimeterHash {
    Plain(Zobrist),
    Symmetric(SymmetricHash),
}

/// A short Zobrist hash of each image of a state, combined in a way that does not depend on their order.
pub struct SymmetricHash {
    group: Vec<Automorphism>,
    /// For each place, the random number of each of its images.
    lanes: Vec<Lanes>,
    moves: Vec<Move>,
    #[cfg(target_arch = "x86_64")]
    avx2: Option<pulp::x86::V3>,
}

#[derive(Clone, Copy)]
#[repr(align(32))]
struct Lanes([i16; LANES]);

impl PerimeterHash {
    /// The hash under a group of symmetries, for states that these moves lead to.
    pub fn new(model: &Model, moves: &[Move], group: &[Automorphism]) -> Self {
        if group.len() <= 1 {
            return Self::Plain(Zobrist::new(model, moves));
        }
        let mut rng = Rng::with_seed(1);
        let numbers = model.sites.iter().map(|_| rng.i16(..)).collect_vec();
        let lanes = |place: usize| {
            Lanes(std::array::from_fn(|lane| {
                group.get(lane).map_or(0, |images| numbers[usize::from(images[place])])
            }))
        };
        Self::Symmetric(SymmetricHash {
            lanes: (0..numbers.len()).map(lanes).collect(),
            group: group.to_vec(),
            moves: moves.to_vec(),
            #[cfg(target_arch = "x86_64")]
            avx2: pulp::x86::V3::try_new(),
        })
    }

    /// The symmetries under which states have one hash. There are none for a plain hash.
    pub fn group(&self) -> &[Automorphism] {
        if let Self::Symmetric(symmetric) = self { &symmetric.group } else { &[] }
    }

    pub fn of(&self, state: &[Place]) -> u64 {
        match self {
            Self::Plain(zobrist) => zobrist.of(state),
            Self::Symmetric(symmetric) => {
                symmetric.of(state.iter().copied()).expect("no token of a state is blocked")
            }
        }
    }

    /// The hash of the successor of `state` by a move, if that move is available.
    #[inline]
    pub fn after(&self, number: u16, state: &[Place]) -> Option<u64> {
        match self {
            Self::Plain(zobrist) => zobrist.after(number, state),
            Self::Symmetric(symmetric) => symmetric.after(number, state),
        }
    }

    /// The units of work that one hash takes.
    pub fn work(&self) -> usize {
        if self.group().is_empty() { 1 } else { 2 }
    }

    /// A digest of the random numbers, so that a stored table is not used by a build whose numbers differ.
    pub fn signature(&self) -> u64 {
        match self {
            Self::Plain(zobrist) => zobrist.signature(),
            Self::Symmetric(symmetric) => hash(
                &symmetric.lanes.iter().flat_map(|lanes| lanes.0).map(|number| number as u64).collect_vec(),
            ),
        }
    }
}

impl SymmetricHash {
    fn after(&self, number: u16, state: &[Place]) -> Option<u64> {
        let next = &self.moves[usize::from(number)].next[..];
        let places = state.iter().map(|&place| next[usize::from(place)]);
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = self.avx2 {
            return avx2.vectorize(
                #[inline(always)]
                || self.of(places),
            );
        }
        self.of(places)
    }

    /// The hash of the state with tokens at these places, unless one of them is [`BLOCKED`].
    #[inline(always)]
    fn of(&self, places: impl Iterator<Item = Place>) -> Option<u64> {
        const _: () = assert!(BLOCKED == Place::MAX, "it is past the end of every table");
        let mut sums = [0_i16; LANES];
        for place in places {
            let Lanes(numbers) = self.lanes.get(usize::from(place))?;
            (0..LANES).for_each(|lane| sums[lane] = sums[lane].wrapping_add(numbers[lane]));
        }
        let (mut low, mut high) = (0_i32, 0_i32);
        for sum in sums {
            let mixed = sum.wrapping_mul(0x6a09) ^ sum >> 5;
            low = low.wrapping_add(i32::from(sum) * i32::from(mixed));
            high = high.wrapping_add(i32::from(mixed) * i32::from(mixed));
        }
        Some(hash(&[u64::from(high as u32) << u32::BITS | u64::from(low as u32)]))
    }
}
