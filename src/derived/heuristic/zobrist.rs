//! Hashes of a model's states, which can be had for a successor without making it.

use fastrand::Rng;

use crate::derived::model::{BLOCKED, Model, Move, Place};

/// A state's hash is the sum of a random number for each token's place, so like tokens may change places. Its low
/// byte counts the tokens that are blocked.
pub struct Zobrist {
    of_place: Vec<u64>,
    /// For each move, the number for where it takes each place.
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

    /// The hash after a move, if that is available.
    #[inline]
    pub fn after(&self, number: u16, state: &[Place]) -> Option<u64> {
        let hash =
            sum(&self.after[usize::from(number) * self.of_place.len()..][..self.of_place.len()], state);
        (hash as u8 == 0).then_some(hash)
    }

    /// Tells these hashes from those of a build whose random numbers differ.
    pub fn signature(&self) -> u64 {
        self.of_place.iter().fold(0, |all, &number| all.rotate_left(1) ^ number)
    }
}

#[inline]
fn sum(numbers: &[u64], state: &[Place]) -> u64 {
    state.iter().fold(0, |hash, &place| hash.wrapping_add(numbers[usize::from(place)]))
}
