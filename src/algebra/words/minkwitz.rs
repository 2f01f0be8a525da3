//! A stabiliser chain with a short word for each coset (Minkwitz, 1998). It gives a word for any element of any group.

use itertools::Itertools;

use super::alphabet::{Alphabet, Cost, Letter, Word};
use crate::algebra::group::{Chain, Permutation};
use crate::algebra::meter::{Meter, Try};

/// The words that are tried in one round, for each entry of the table.
const TRIES_PER_ENTRY: usize = 8;
/// The rounds that go on shortening the words once every entry has one.
const IMPROVING_ROUNDS: usize = 12;

#[derive(Clone)]
struct Spelt {
    word: Word,
    cost: Cost,
    element: Permutation,
}

struct Level {
    base: usize,
    /// For each point, an element that fixes the earlier base points, and carries this one to the base point.
    entries: Vec<Option<Spelt>>,
    /// The points that have entries.
    filled: Vec<usize>,
}

pub struct WordTable {
    levels: Vec<Level>,
}

impl WordTable {
    /// A table for the first levels of a chain. Their base points must settle where all points of their orbits go.
    pub fn new(chain: &Chain, depth: usize, alphabet: &Alphabet, meter: &mut Meter) -> Try<Self> {
        let wanted = chain.levels[..depth].iter().filter(|level| level.transversal.len() > 1);
        let entries: usize = wanted.clone().map(|level| level.transversal.len() - 1).sum();
        let level = |base| Level { base, entries: vec![None; chain.degree], filled: Vec::new() };
        let mut table = Self { levels: wanted.map(|wanted| level(wanted.base)).collect() };
        let (mut random, mut rounds_left) = (fastrand::Rng::with_seed(0), IMPROVING_ROUNDS);
        let mut limit = 4 * alphabet.costs.iter().min().copied().unwrap_or(1);
        for round in 0.. {
            if table.levels.iter().map(|level| level.filled.len()).sum::<usize>() < entries {
                limit += limit / 4;
            } else if rounds_left == 0 {
                break;
            } else {
                rounds_left -= 1;
            }
            meter.limits.claim(entries * (2 * chain.degree + limit as usize))?;
            for _ in 0..TRIES_PER_ENTRY * entries {
                let (depth, word) = table.random_word(2 + round, alphabet, &mut random);
                table.offer(depth, word, limit, alphabet, meter)?;
            }
        }
        Ok(table)
    }

    /// A random word, or a product of two entries, with the first level whose base point it may move.
    fn random_word(&self, longest: usize, alphabet: &Alphabet, random: &mut fastrand::Rng) -> (usize, Spelt) {
        let depth = random.usize(..self.levels.len());
        let mut entry = |depth: usize| {
            let level = &self.levels[depth];
            random.choice(&level.filled).and_then(|&point| level.entries[point].as_ref())
        };
        let (first, near, deeper) =
            (entry(depth), entry(depth), entry((depth + 1).min(self.levels.len() - 1)));
        match first.zip(if random.bool() { near } else { deeper }) {
            Some((first, second)) if random.u8(..4) > 0 => (depth, second.then(first, alphabet)),
            _ => {
                let letters = (0..random.usize(1..=longest)).collect_vec();
                let word = alphabet
                    .join(&[&letters.iter().map(|_| random.usize(..alphabet.len()) as Letter).collect_vec()]);
                (0, Spelt { cost: alphabet.cost(&word), element: alphabet.product(&word), word })
            }
        }
    }

    /// Sifts a word for as long as it is within the limit, and keeps it or its inverse wherever that is an improvement.
    fn offer(
        &mut self,
        depth: usize,
        mut spelt: Spelt,
        limit: Cost,
        alphabet: &Alphabet,
        meter: &mut Meter,
    ) -> Try<()> {
        meter.spend(8 * spelt.element.work())?;
        for level in &mut self.levels[depth..] {
            let point = spelt.element.image(level.base);
            if spelt.cost > limit {
                break;
            } else if point == level.base {
                continue;
            }
            meter.spend(4 * spelt.element.work() + spelt.word.len())?;
            let rest = level.entries[point].as_ref().map(|entry| spelt.then(entry, alphabet));
            let word = alphabet.inverse(&spelt.word);
            let inverse = Spelt { cost: alphabet.cost(&word), word, element: spelt.element.inverse() };
            level.keep(inverse.element.image(level.base), spelt);
            level.keep(point, inverse);
            let Some(rest) = rest else { break };
            spelt = rest;
        }
        Ok(())
    }

    /// A word that begins with `prefix`, and that carries the base points as an element does.
    pub fn word_for(&self, element: &Permutation, prefix: &[Letter], alphabet: &Alphabet) -> Word {
        let (mut rest, mut word) =
            (element.inverse().then(&alphabet.product(prefix)), alphabet.join(&[prefix]));
        for level in &self.levels {
            if let Some(entry) = &level.entries[rest.image(level.base)] {
                rest.follow_with(&entry.element);
                alphabet.append(&mut word, &entry.word);
            }
        }
        word
    }
}

impl Level {
    fn keep(&mut self, point: usize, spelt: Spelt) {
        self.filled.extend(self.entries[point].is_none().then_some(point));
        if self.entries[point].as_ref().is_none_or(|entry| spelt.cost < entry.cost) {
            self.entries[point] = Some(spelt);
        }
    }
}

impl Spelt {
    fn then(&self, other: &Self, alphabet: &Alphabet) -> Self {
        let word = alphabet.join(&[&self.word, &other.word]);
        Self { cost: alphabet.cost(&word), word, element: self.element.then(&other.element) }
    }
}
