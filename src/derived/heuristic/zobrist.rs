//! Zobrist hashing (Zobrist, 1970) of a model's states, with addition in place of XOR.
//!
//! A state is a list of places, one for each token (a piece or cell). Its hash is the sum of a random number for each
//! place, so swapping identical tokens does not change it. A successor's hash can be had without making the successor.

use fastrand::Rng;

use crate::derived::model::{BLOCKED, Model, Move, Place};

/// The random numbers. Their low bytes are zero, so that the low byte of a sum can count the tokens that block a move.
pub struct Zobrist {
    of_place: Vec<u64>,
    /// For each move and place, the random number of the place that the move leads to, or 1 if the move is blocked.
    after: Vec<u64>,
}

impl Zobrist {
    pub fn new(model: &Model, moves: &[Move]) -> Self {
        let mut rng = Rng::with_seed(1);
        let of_place: Vec<_> = model.sites.iter().map(|_| rng.u64(..) << u8::BITS).collect();
        let number = |&next: &Place| if next == BLOCKED { 1 } else { of_place[usize::from(next)] };
        let after = moves.iter().flat_map(|step| step.next.iter().map(number)).collect();
        Self { of_place, after }
    }

    pub fn of(&self, state: &[Place]) -> u64 {
        sum(&self.of_place, state)
    }

    /// The hash of the successor of `state` by a move, if that move is available.
    #[inline]
    pub fn after(&self, number: u16, state: &[Place]) -> Option<u64> {
        let hash =
            sum(&self.after[usize::from(number) * self.of_place.len()..][..self.of_place.len()], state);
        (hash as u8 == 0).then_some(hash)
    }

    /// A digest of the random numbers, so that a stored table is not used by a build whose numbers differ.
    pub fn signature(&self) -> u64 {
        self.of_place.iter().fold(0, |all, &number| all.rotate_left(1) ^ number)
    }
}

#[inline]
fn sum(numbers: &[u64], state: &[Place]) -> u64 {
    state.iter().fold(0, |hash, &place| hash.wrapping_add(numbers[usize::from(place)]))
}
