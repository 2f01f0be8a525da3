//! Writes an element of a permutation group as a short word in the moves.
//!
//! The orbits are solved one after another. Those that have no 3-cycles come first, by Minkwitz's table. Each of the others
//! is then solved by inserting 3-cycles that leave the earlier orbits alone.
//!
//! A 3-cycle changes no orbit's parity and no sum of twists, so those must be right before the first insertion. Each is
//! followed as a few extra points, its *marker*, which the moves permute like any others.

mod alphabet;
mod arrangement;
mod commutators;
mod cycle_table;
mod insertion;
mod minkwitz;
mod skeleton;

use fixedbitset::FixedBitSet;
use itertools::Itertools;

use super::group::{Chain, Fits, Orbit, Permutation, Pieces, Point, Target};
use super::meter::{Meter, Obstacle, Try, require};
use crate::base::tuning::{SKELETON_STATES_PER_WORD, WORD_TABLE_PREFIXES_PER_WORD};
pub use alphabet::Cost;
use alphabet::{Alphabet, Letter, Word};
use arrangement::Wanted;
use commutators::OrbitSet;
use cycle_table::CycleTable;
use insertion::Inserter;
use minkwitz::WordTable;

/// The greatest cost of a solution that is written out.
const MAX_COST: Cost = 1 << 24;

/// An orbit's parity under an element, or the sum of its twists.
type Measure = fn(&Orbit, &Permutation) -> usize;

/// Points that go round by an orbit's parity, or by the sum of its twists.
struct Marker {
    orbit: Orbit,
    first: usize,
    size: usize,
    measure: Measure,
}

pub struct Speller {
    alphabet: Alphabet,
    markers: Vec<Marker>,
    /// The table for the markers and for the orbits that have no 3-cycles.
    word_table: WordTable,
    has_hard_orbits: bool,
    /// The tables of the other orbits, in the order in which those are solved.
    cycle_tables: Vec<CycleTable>,
}

impl Speller {
    pub fn new(pieces: &Pieces, costs: &[Cost], meter: &mut Meter) -> Try<Self> {
        let markers = markers(pieces);
        let degree = markers.last().map_or(pieces.degree, |last| last.first + last.size);
        let generators = pieces.generators.iter().map(|generator| marked(generator, &markers)).collect_vec();
        let alphabet = Alphabet::new(&generators, costs, degree, meter)?;
        let cycle_tables = cycle_tables(&pieces.orbits, &alphabet, meter)?;

        let has_cycles = |orbit: &&Orbit| cycle_tables.iter().any(|table| table.orbit.first == orbit.first);
        let (easy, hard): (Vec<&Orbit>, Vec<_>) = pieces.orbits.iter().partition(has_cycles);
        let mut base = markers
            .iter()
            .map(|marker| marker.first)
            .chain(hard.iter().flat_map(|orbit| orbit.leaders()))
            .collect_vec();
        let depth = base.len();
        base.extend(easy.iter().flat_map(|orbit| orbit.leaders()));
        let word_table =
            WordTable::new(&Chain::new(&generators, degree, &base, meter)?, depth, &alphabet, meter)?;
        Ok(Self { alphabet, markers, word_table, has_hard_orbits: !hard.is_empty(), cycle_tables })
    }

    /// Some generators whose product reaches a target, and their cost. The search follows `width` words at a time.
    pub fn spell(&self, target: &Target, width: usize, meter: &mut Meter) -> Try<(Cost, Vec<usize>)> {
        let element = marked(&target.element, &self.markers);
        let mut word = self.search(&element, &target.fits, width, meter)?;
        if word.is_none() {
            // Like pieces can lead the search astray. With one place for each piece, every step makes progress.
            let only = |&place: &Point| {
                let mut places = FixedBitSet::with_capacity(element.len());
                places.insert(place.into());
                places
            };
            word = self.search(&element, &target.element.iter().map(only).collect(), width, meter)?;
        }
        let word = word.ok_or(Obstacle::Effort)?;
        require(self.alphabet.cost(&word) <= MAX_COST, Obstacle::TooLarge)?;
        Ok((self.alphabet.cost(&word), self.alphabet.spell(&word).collect()))
    }

    fn search(
        &self,
        element: &Permutation,
        fits: &Fits,
        width: usize,
        meter: &mut Meter,
    ) -> Try<Option<Word>> {
        let alphabet = &self.alphabet;
        let mut words = self.words_from_table(element, width, meter)?;
        for (index, table) in self.cycle_tables.iter().enumerate() {
            let inserter = Inserter { alphabet, table, wanted: &Wanted::new(table.orbit, fits) };
            if index == 0 && !self.has_hard_orbits && table.orbit.pieces <= skeleton::MAX_PIECES && width > 1
            {
                // Where pieces are alike, two of them can be exchanged to mend a parity.
                let markers =
                    self.markers.iter().filter(|marker| marker.orbit.is_rigid(fits) || marker.size > 2);
                let markers = markers.map(|marker| (marker.first, element.image(marker.first))).collect_vec();
                let beam = skeleton::Beam::new(&inserter, &markers, meter)?;
                words.truncate(1);
                words.extend(beam.search(width * SKELETON_STATES_PER_WORD, width, meter)?);
            }
            words = inserter.solve(words, width, meter)?;
        }
        Ok(words.into_iter().next())
    }

    /// The cheapest of many words that solve the markers and the orbits without 3-cycles. Each begins at random.
    fn words_from_table(&self, element: &Permutation, width: usize, meter: &mut Meter) -> Try<Vec<Word>> {
        let (alphabet, mut random, mut words) = (&self.alphabet, fastrand::Rng::with_seed(0), Vec::new());
        for attempt in 0..width * WORD_TABLE_PREFIXES_PER_WORD {
            let length = if alphabet.len() == 0 { 0 } else { attempt.min(random.usize(1..8)) };
            let prefix = (0..length).map(|_| random.usize(..alphabet.len()) as Letter).collect_vec();
            let word = self.word_table.word_for(element, &prefix, alphabet);
            meter.spend((8 + word.len()) * element.work())?;
            words.push((alphabet.cost(&word), word));
            if words.len() > 2 * width {
                words = words.into_iter().sorted().dedup().take(width).collect();
            }
        }
        Ok(words.into_iter().sorted().dedup().take(width).map(|(_, word)| word).collect())
    }
}

/// A marker for each parity and each sum of twists that some move changes.
fn markers(pieces: &Pieces) -> Vec<Marker> {
    let (mut markers, mut first) = (Vec::new(), pieces.degree);
    for &orbit in &pieces.orbits {
        let measures: [(_, Measure); 2] = [(2, Orbit::parity), (orbit.sides, Orbit::twist)];
        for (size, measure) in measures {
            if pieces.generators.iter().any(|generator| measure(&orbit, generator) != 0) {
                markers.push(Marker { orbit, first, size, measure });
                first += size;
            }
        }
    }
    markers
}

/// An element with the markers' points added.
fn marked(element: &Permutation, markers: &[Marker]) -> Permutation {
    let images = markers.iter().flat_map(|Marker { orbit, first, size, measure }| {
        let shift = measure(orbit, element);
        (0..*size).map(move |index| (first + (index + shift) % size) as Point)
    });
    Permutation(element.iter().copied().chain(images).collect())
}

/// Chooses the order of the orbits from last to first, as the 3-cycles of each may disturb only later ones. Last comes the
/// orbit that loses least by having to leave the others alone.
fn cycle_tables(orbits: &[Orbit], alphabet: &Alphabet, meter: &mut Meter) -> Try<Vec<CycleTable>> {
    if orbits.len() > OrbitSet::BITS as usize {
        return Ok(Vec::new());
    }
    let seeds = commutators::three_cycles(alphabet, orbits, meter)?;
    let usable = |orbit: usize, later: OrbitSet| {
        seeds.iter().filter(move |(effect, _)| effect.orbit == orbit && effect.disturbed & !later == 0)
    };
    let least_cost = |orbit, later| usable(orbit, later).map(|(_, word)| alphabet.cost(word)).min();
    let (mut tables, mut later) = (Vec::new(), 0);
    'orbits: loop {
        let open = (0..orbits.len()).filter(|&index| {
            later >> index & 1 == 0 && orbits[index].points().len() <= cycle_table::MAX_POINTS
        });
        let loss = |index: usize| {
            Some(
                (least_cost(index, later)? - least_cost(index, OrbitSet::MAX)?)
                    * orbits[index].pieces as Cost,
            )
        };
        for (_, index) in open.filter_map(|index| Some((loss(index)?, index))).sorted() {
            let seeds = usable(index, later).map(|(effect, word)| (effect.cycle, word));
            if let Some(table) = CycleTable::new(orbits[index], seeds, alphabet, meter)? {
                tables.insert(0, table);
                later |= 1 << index;
                continue 'orbits;
            }
        }
        return Ok(tables);
    }
}
