//! Looks for short words that cycle three pieces of one orbit and leave the rest of that orbit alone.
//!
//! Two elements that move only one piece in common have such a 3-cycle as their commutator. So the search tries
//! commutators and powers, first of short words, and then of the elements found so far that move the fewest pieces.

use indexmap::IndexMap;
use itertools::Itertools;
use num_integer::Integer;

use super::alphabet::{Alphabet, Cost, Letter, Word};
use crate::algebra::group::{Orbit, Permutation};
use crate::algebra::meter::{Meter, Try};
use crate::base::tuning::COMMUTATOR_TRIALS;

/// The most letters in a word that is kept.
const MAX_LENGTH: usize = 400;

/// A set of orbits, with one bit for each.
pub type OrbitSet = u128;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Effect {
    pub orbit: usize,
    /// The word carries each of these points to the next.
    pub cycle: [usize; 3],
    /// The other orbits in which it moves something.
    pub disturbed: OrbitSet,
}

/// The cheapest word found for each effect. `orbits` have the first points, and each word fixes all later ones.
pub fn three_cycles(alphabet: &Alphabet, orbits: &[Orbit], meter: &mut Meter) -> Try<IndexMap<Effect, Word>> {
    let mut search = Search {
        alphabet,
        orbits,
        random: fastrand::Rng::with_seed(0),
        pool: IndexMap::new(),
        found: IndexMap::new(),
    };
    (0..alphabet.len())
        .for_each(|letter| search.consider(vec![letter as Letter], alphabet.elements[letter].clone()));
    let trials =
        alphabet.len().saturating_pow(3).saturating_mul(8).clamp(COMMUTATOR_TRIALS / 64, COMMUTATOR_TRIALS);
    for trial in (0..trials).take_while(|_| alphabet.len() > 0) {
        meter.spend(16 * alphabet.elements[0].work())?;
        let is_from_pool = trial > trials / 2;
        let (first, mut second) = (search.pick(is_from_pool), search.pick(is_from_pool && trial % 2 == 0));
        for _ in 0..search.random.usize(..8).div_ceil(6) {
            let setup = search.pick(false);
            second = search.product([&setup, &second, &search.inverse(&setup)]);
        }
        let (word, element) = match trial % 8 {
            7 => search.power(&search.product([&first, &second])),
            _ => search.product([&first, &second, &search.inverse(&first), &search.inverse(&second)]),
        };
        search.consider(word, element);
    }
    Ok(search.found)
}

type Spelt = (Word, Permutation);

struct Search<'a> {
    alphabet: &'a Alphabet,
    orbits: &'a [Orbit],
    random: fastrand::Rng,
    /// The cheapest element found that moves so many pieces, of these orbits.
    pool: IndexMap<(usize, OrbitSet), (Cost, Spelt)>,
    found: IndexMap<Effect, Word>,
}

impl Search<'_> {
    /// A random letter, or else an element of the pool that moves few pieces.
    fn pick(&mut self, is_from_pool: bool) -> Spelt {
        let letter = self.random.usize(..self.alphabet.len());
        let drawn =
            (0..if is_from_pool { 4 } else { 0 }).filter_map(|_| self.random.choice(0..self.pool.len()));
        let best = drawn.filter_map(|index| self.pool.get_index(index)).min_by_key(|(key, _)| key.0);
        best.map_or_else(
            || (vec![letter as Letter], self.alphabet.elements[letter].clone()),
            |(_, (_, spelt))| spelt.clone(),
        )
    }

    fn inverse(&self, (word, element): &Spelt) -> Spelt {
        (self.alphabet.inverse(word), element.inverse())
    }

    fn product<'s>(&self, factors: impl IntoIterator<Item = &'s Spelt>) -> Spelt {
        let mut product = (Vec::new(), Permutation::identity(self.alphabet.degree));
        for (word, element) in factors {
            self.alphabet.append(&mut product.0, word);
            product.1.follow_with(element);
        }
        product
    }

    /// The least power that undoes all the cycles of an element except those of one length.
    fn power(&mut self, spelt: &Spelt) -> Spelt {
        let (lengths, kept) = (spelt.1.cycle_lengths(), self.random.usize(2..=3));
        let undone = lengths.into_iter().filter(|&length| length != kept);
        let exponent = undone.fold(1, |exponent: usize, length| exponent.lcm(&length).min(MAX_LENGTH));
        self.product(std::iter::repeat_n(
            spelt,
            if exponent * spelt.0.len() < MAX_LENGTH { exponent } else { 1 },
        ))
    }

    fn consider(&mut self, word: Word, element: Permutation) {
        let moved_in = |orbit: &Orbit| orbit.leaders().filter(|&point| element.image(point) != point).count();
        let moved = self.orbits.iter().map(moved_in).collect_vec();
        let touched = moved.iter().positions(|&count| count > 0).fold(0, |set, orbit| set | 1 << orbit);
        if touched == 0 || word.len() > MAX_LENGTH {
            return;
        }
        let (cost, end) =
            (self.alphabet.cost(&word), self.orbits.last().map_or(0, |orbit| orbit.points().end));
        let fixes_the_rest = (end..element.len()).all(|point| element.image(point) == point);
        for index in moved.iter().positions(|&count| count == 3 && fixes_the_rest) {
            let orbit = &self.orbits[index];
            let Some(x) = orbit.leaders().find(|&point| element.image(point) != point) else { continue };
            let cycle = [x, element.image(x), element.image(element.image(x))];
            if element.image(cycle[2]) == x && cycle.iter().map(|&point| orbit.piece(point)).all_unique() {
                let effect = Effect { orbit: index, cycle, disturbed: touched & !(1 << index) };
                let known = self.found.entry(effect).or_insert_with(|| word.clone());
                if cost < self.alphabet.cost(known) {
                    known.clone_from(&word);
                }
            }
        }
        let key = (moved.iter().sum(), touched);
        if self.pool.get(&key).is_none_or(|(known, _)| cost <= *known) {
            self.pool.insert(key, (cost, (word, element)));
        }
    }
}
