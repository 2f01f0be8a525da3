//! Short words for every 3-cycle of one orbit's pieces. They are found from a few by conjugation, cheapest first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use smallvec::SmallVec;

use super::alphabet::{Alphabet, Cost, Letter, Word};
use crate::algebra::group::Orbit;
use crate::algebra::meter::{Meter, Try};
use crate::base::limits::Footprint;

/// The most points in an orbit that has a table.
pub const MAX_POINTS: usize = 128;
/// How many words are kept for each cycle. More of them give more chances that one cancels with its neighbours.
const WORDS_PER_CYCLE: usize = 2;

pub struct CycleTable {
    pub orbit: Orbit,
    /// The mean cost of a cycle's cheapest word, and the least.
    pub mean_cost: Cost,
    pub least_cost: Cost,
    /// For each three points, the index of their cycle in `words`, if they are on three pieces.
    numbers: Vec<u32>,
    /// The words for each cycle, cheapest first.
    words: Vec<SmallVec<[(Cost, Word); WORDS_PER_CYCLE]>>,
    _footprint: Footprint,
}

impl CycleTable {
    /// The table, if every 3-cycle is a conjugate of one of these.
    pub fn new<'w>(
        orbit: Orbit,
        seeds: impl Iterator<Item = ([usize; 3], &'w Word)>,
        alphabet: &Alphabet,
        meter: &mut Meter,
    ) -> Try<Option<Self>> {
        let cycles = all_cycles(orbit);
        meter.limits.claim(orbit.points().len().pow(3) * 4 + cycles.len() * 256)?;
        let mut table = Self {
            orbit,
            mean_cost: 0,
            least_cost: 0,
            numbers: vec![u32::MAX; orbit.points().len().pow(3)],
            words: vec![SmallVec::new(); cycles.len()],
            _footprint: meter.limits.footprint().of(orbit.points().len().pow(3) * 4 + cycles.len() * 256),
        };
        for (&cycle, number) in cycles.iter().zip(0..) {
            for turn in 0..orbit.sides {
                let [x, y, z] = cycle.map(|point| orbit.turned(point, turn));
                for index in [[x, y, z], [y, z, x], [z, x, y]].map(|points| table.index(points)) {
                    table.numbers[index] = number;
                }
            }
        }
        let mut queue = BinaryHeap::new();
        for (cycle, word) in seeds {
            queue.extend(table.keep(cycle, word.clone(), alphabet));
            queue.extend(table.keep([cycle[0], cycle[2], cycle[1]], alphabet.inverse(word), alphabet));
        }
        while let Some(Reverse((cost, number, word))) = queue.pop() {
            if !table.words[number].iter().any(|(_, kept)| *kept == word) {
                continue;
            }
            meter.spend(4 * alphabet.len())?;
            for letter in 0..alphabet.len() as Letter {
                let (before, after) = ([alphabet.inverses[usize::from(letter)]], [letter]);
                let cycle = cycles[number].map(|point| alphabet.element(letter).image(point));
                let is_longer = alphabet.are_unrelated(before.first(), word.first())
                    && alphabet.are_unrelated(word.last(), after.first());
                let least = if is_longer { cost + alphabet.cost(&before) + alphabet.cost(&after) } else { 0 };
                if table.words_for(cycle).get(WORDS_PER_CYCLE - 1).is_none_or(|(worst, _)| least < *worst) {
                    meter.spend(4 + word.len() / 2)?;
                    queue.extend(table.keep(cycle, alphabet.join(&[&before, &word, &after]), alphabet));
                }
            }
        }
        let costs: Option<Vec<_>> =
            table.words.iter().map(|words| words.first().map(|(cost, _)| *cost)).collect();
        let Some(costs) = costs.filter(|costs| !costs.is_empty()) else { return Ok(None) };
        table.mean_cost = costs.iter().sum::<Cost>() / costs.len() as Cost;
        table.least_cost = costs.iter().copied().min().unwrap_or(0);
        Ok(Some(table))
    }

    /// Keeps a word if it is among the cheapest for its cycle, and then gives its entry for the queue.
    fn keep(
        &mut self,
        cycle: [usize; 3],
        word: Word,
        alphabet: &Alphabet,
    ) -> Option<Reverse<(Cost, usize, Word)>> {
        let (number, cost) = (self.number(cycle), alphabet.cost(&word));
        let words = &mut self.words[number];
        let place = words.partition_point(|(other, _)| *other <= cost);
        if place == WORDS_PER_CYCLE || words.iter().any(|(_, other)| *other == word) {
            return None;
        }
        words.truncate(WORDS_PER_CYCLE - 1);
        words.insert(place, (cost, word.clone()));
        Some(Reverse((cost, number, word)))
    }

    #[inline]
    fn index(&self, points: [usize; 3]) -> usize {
        points.iter().fold(0, |index, point| index * self.orbit.points().len() + point - self.orbit.first)
    }

    /// A number that two triples of points share if they are the same cycle.
    #[inline]
    pub fn number(&self, cycle: [usize; 3]) -> usize {
        self.numbers[self.index(cycle)] as usize
    }

    /// Words that carry each of three points to the next, with their costs.
    #[inline]
    pub fn words_for(&self, cycle: [usize; 3]) -> &[(Cost, Word)] {
        &self.words[self.number(cycle)]
    }
}

/// Each 3-cycle once: it begins at side 0 of its first piece.
fn all_cycles(orbit: Orbit) -> Vec<[usize; 3]> {
    let mut cycles = Vec::new();
    for x in orbit.leaders() {
        let later = x + orbit.sides..orbit.points().end;
        for y in later.clone() {
            cycles.extend(later.clone().filter(|&z| orbit.piece(z) != orbit.piece(y)).map(|z| [x, y, z]));
        }
    }
    cycles
}
