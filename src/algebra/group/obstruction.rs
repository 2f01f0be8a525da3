//! The reasons that a position of a permutation puzzle cannot be solved. The simple ones need no stabiliser chain.

use itertools::Itertools;
use num_integer::Integer;

use super::permutation::{Permutation, Point};
use super::pieces::{Fits, Orbit, Pieces};
use crate::algebra::Obstruction;
use crate::algebra::tokens::{TokenSet, Tokens};

/// The most kinds of piece whose parities are added up in one reason.
const MAX_PARITIES: usize = 3;

/// The cells in which a piece lies at the start.
pub type PieceCells = Vec<usize>;

/// The pieces of one orbit, as a reason describes them.
#[derive(Clone, Debug)]
pub struct Kind {
    pub pieces: usize,
    pub sides: usize,
    pub example: PieceCells,
}

pub struct Examiner<'a> {
    pub tokens: &'a Tokens,
    pub pieces: &'a Pieces,
}

impl Examiner<'_> {
    pub fn cells_of(&self, point: usize) -> PieceCells {
        self.pieces
            .sites_of(point)
            .into_iter()
            .flat_map(|site| self.tokens.sites[site].clone())
            .sorted()
            .collect()
    }

    fn kind(&self, orbit: &Orbit) -> Kind {
        Kind { pieces: orbit.pieces, sides: orbit.sides, example: self.cells_of(orbit.first) }
    }

    /// A reason that is plain from the pieces and the moves, if there is one.
    pub fn simple_obstruction(&self, goal: &TokenSet, fits: &Fits) -> Option<Obstruction> {
        let is_stuck =
            |&site: &usize| !goal[site] && self.tokens.orbit(site).into_iter().all(|token| !goal[token]);
        if let Some(site) = (0..self.tokens.sites.len()).find(is_stuck) {
            return Some(Obstruction::NoPlace { pieces: vec![self.tokens.sites[site].clone()], places: 0 });
        }
        if let Some(found) = self.pieces.orbits.iter().find_map(|orbit| self.shortage(orbit, fits)) {
            return Some(found);
        }
        // On the orbits where each piece has one place, this is the only permutation that could solve the puzzle.
        let needed = Permutation(fits.iter().map(|places| places.minimum().unwrap_or(0) as Point).collect());
        let rigid = self.pieces.orbits.iter().filter(|orbit| orbit.is_rigid(fits)).collect_vec();
        rigid
            .iter()
            .find_map(|orbit| self.wrong_twist(orbit, &needed))
            .or_else(|| self.wrong_parity(&rigid, &needed))
    }

    /// Some pieces that fit in fewer places than they number, if there are such. A failed search for an augmenting path
    /// of a bipartite matching shows them (Hall, 1935).
    fn shortage(&self, orbit: &Orbit, fits: &Fits) -> Option<Obstruction> {
        let places = |point: usize| fits[point].ones().map(|place| orbit.piece(place)).dedup().collect_vec();
        let (places, mut owners) = (orbit.leaders().map(places).collect_vec(), vec![None; orbit.pieces]);
        (0..orbit.pieces).find_map(|piece| {
            let mut is_tried = vec![false; orbit.pieces];
            if augment(piece, &places, &mut owners, &mut is_tried) {
                return None;
            }
            let rivals =
                owners.iter().zip(is_tried).filter_map(|(owner, is_tried)| owner.filter(|_| is_tried));
            let pieces = rivals
                .chain([piece])
                .sorted()
                .map(|piece| self.cells_of(orbit.first + piece * orbit.sides))
                .collect_vec();
            Some(Obstruction::NoPlace { places: pieces.len() - 1, pieces })
        })
    }

    fn wrong_twist(&self, orbit: &Orbit, needed: &Permutation) -> Option<Obstruction> {
        let modulus =
            self.pieces.generators.iter().fold(orbit.sides, |modulus, one| modulus.gcd(&orbit.twist(one)));
        let remainder = orbit.twist(needed) % modulus;
        (remainder != 0).then(|| Obstruction::Twist { kind: self.kind(orbit), modulus })
    }

    fn wrong_parity(&self, rigid: &[&Orbit], needed: &Permutation) -> Option<Obstruction> {
        let elements = self.pieces.generators.iter().chain([needed]);
        let parities = rigid
            .iter()
            .map(|&orbit| (orbit, elements.clone().map(|element| orbit.parity(element)).collect_vec()));
        let parities = parities.filter(|(_, parities)| parities.contains(&1)).take(24).collect_vec();
        let moves = self.pieces.generators.len();
        let found =
            (1..=MAX_PARITIES).flat_map(|size| parities.iter().combinations(size)).find(|orbits| {
                let is_odd = |element: usize| {
                    orbits.iter().map(|(_, parities)| parities[element]).sum::<usize>() % 2 == 1
                };
                is_odd(moves) && !(0..moves).any(is_odd)
            })?;
        Some(Obstruction::Parity { kinds: found.into_iter().map(|(orbit, _)| self.kind(orbit)).collect() })
    }
}

/// Gives a piece a place, moving the owners of places on to others where it must, and says whether it could.
fn augment(piece: usize, places: &[Vec<usize>], owners: &mut [Option<usize>], is_tried: &mut [bool]) -> bool {
    let free = places[piece].iter().filter(|&&place| owners[place].is_none()).take(1).copied().collect_vec();
    for &place in free.iter().chain(&places[piece]) {
        if !std::mem::replace(&mut is_tried[place], true)
            && owners[place].is_none_or(|owner| augment(owner, places, owners, is_tried))
        {
            owners[place] = Some(piece);
            return true;
        }
    }
    false
}
