//! Where a word leaves the pieces of one orbit, how far that is from a goal, and which 3-cycles bring it nearer.

use itertools::{Itertools, iproduct};

use crate::algebra::group::{Fits, Orbit, Point};

/// The units of [`Arrangement::distance`] in one 3-cycle.
pub const ONE_CYCLE: u64 = 12;
/// With no more than this many pieces out of place, a 3-cycle may also move a piece that is in place.
const ENDGAME: usize = 4;

/// What is wanted of one orbit.
pub struct Wanted<'a> {
    pub orbit: Orbit,
    pub fits: &'a Fits,
    /// The place of each point of the orbit, if each has only one.
    homes: Option<Vec<usize>>,
}

impl<'a> Wanted<'a> {
    pub fn new(orbit: Orbit, fits: &'a Fits) -> Self {
        let homes = orbit.points().map(|point| fits[point].ones().exactly_one().ok()).collect();
        Self { orbit, fits, homes }
    }
}

#[derive(Clone)]
pub struct Arrangement<'a> {
    wanted: &'a Wanted<'a>,
    /// The point that lies in each place of the orbit.
    occupants: Vec<Point>,
}

impl<'a> Arrangement<'a> {
    /// The arrangement in which side 0 of each piece lies in these places.
    pub fn new(wanted: &'a Wanted<'a>, places: impl Iterator<Item = usize>) -> Self {
        let orbit = wanted.orbit;
        let mut occupants = vec![0; orbit.points().len()];
        for ((point, place), side) in
            orbit.leaders().zip(places).flat_map(|pair| (0..orbit.sides).map(move |side| (pair, side)))
        {
            occupants[orbit.turned(place, side) - orbit.first] = (point + side) as Point;
        }
        Self { wanted, occupants }
    }

    fn occupant(&self, place: usize) -> usize {
        self.occupants[place - self.wanted.orbit.first].into()
    }

    fn is_wrong(&self, place: usize) -> bool {
        !self.wanted.fits[self.occupant(place)][place]
    }

    /// Carries what lies in each of three places to the next.
    pub fn cycle(&mut self, places: [usize; 3]) {
        let orbit = self.wanted.orbit;
        for side in 0..orbit.sides {
            let [x, y, z] = places.map(|place| orbit.turned(place, side) - orbit.first);
            self.occupants.swap(x, y);
            self.occupants.swap(x, z);
        }
    }

    /// About how many 3-cycles are needed, in units of [`ONE_CYCLE`]. It is 0 only at a goal.
    pub fn distance(&self) -> u64 {
        let orbit = self.wanted.orbit;
        let Some(homes) = &self.wanted.homes else {
            // Among like pieces, most 3-cycles can put three in place.
            let wrong = orbit.leaders().filter(|&place| self.is_wrong(place)).count() as u64;
            return if wrong == 0 { 0 } else { wrong.max(3) * ONE_CYCLE / 3 + 2 };
        };
        // A 3-cycle shortens a cycle of pieces by two. A cycle that comes back twisted, or is even, needs a partner.
        let (mut seen, mut halves) = (0_u128, 0);
        for first in orbit.leaders() {
            let (mut place, mut length) = (first, 0);
            while seen >> orbit.piece(place) & 1 == 0 {
                seen |= 1 << orbit.piece(place);
                (place, length) = (homes[self.occupant(place) - orbit.first], length + 1);
            }
            halves += if place == first { length / 2 * 2 } else { length + 1 };
        }
        halves * ONE_CYCLE / 2
    }

    /// Some 3-cycles of places that may help. A cycle may be listed more than once.
    pub fn useful_cycles(&self) -> Vec<[usize; 3]> {
        let Wanted { orbit, fits, homes } = self.wanted;
        let wrong = orbit.points().filter(|&place| self.is_wrong(place)).collect_vec();
        let leaders = wrong.iter().copied().filter(|&place| orbit.side(place) == 0);
        let homes_of = |place: usize| fits[self.occupant(place)].ones().filter(|&home| self.is_wrong(home));
        let has_three_pieces = |cycle: &[usize; 3]| {
            let [x, y, z] = cycle.map(|place| orbit.piece(place));
            x != y && y != z && z != x
        };
        let mut cycles = Vec::new();
        for (x, y) in leaders.clone().flat_map(|x| homes_of(x).map(move |y| (x, y))) {
            match homes.is_some() || wrong.len() <= 2 * ENDGAME * orbit.sides {
                true => cycles.extend(wrong.iter().map(|&z| [x, y, z])),
                false => cycles.extend(homes_of(y).map(|z| [x, y, z])),
            }
        }
        cycles.retain(has_three_pieces);
        if cycles.is_empty() || self.is_endgame() {
            let partners = if wrong.len() > orbit.sides { wrong.clone() } else { orbit.points().collect() };
            cycles.extend(iproduct!(leaders.take(ENDGAME), partners, orbit.points()).map(<[usize; 3]>::from));
            cycles.retain(has_three_pieces);
        }
        cycles
    }

    /// Whether a 3-cycle that brings the goal no nearer may be needed, as it may among the last few of some like pieces.
    pub fn is_endgame(&self) -> bool {
        self.wanted.homes.is_none()
            && self.wanted.orbit.leaders().filter(|&place| self.is_wrong(place)).count() <= ENDGAME
    }
}
