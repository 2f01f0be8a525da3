//! Solves one orbit by inserting 3-cycles into a word, as in a fewest-moves contest.
//!
//! A 3-cycle of three pieces has the same effect wherever in the word it is made, but the pieces are then in other places.
//! So each is inserted where its word is shortest and cancels the most. A beam search chooses the cycles.

use itertools::Itertools;

use super::alphabet::{Alphabet, Cost, Letter, Word};
use super::arrangement::{Arrangement, ONE_CYCLE, Wanted};
use super::cycle_table::CycleTable;
use crate::algebra::meter::{Meter, Try};

/// How many letters on each side of an insertion are looked at for cancellations.
const CONTEXT: usize = 4;

pub struct Inserter<'a> {
    pub alphabet: &'a Alphabet,
    pub table: &'a CycleTable,
    pub wanted: &'a Wanted<'a>,
}

/// A point in a word at which another can be inserted: before the letter at `index`, or within it if it is split.
#[derive(Clone, Copy)]
struct Gap {
    index: usize,
    split: Option<(Letter, Letter)>,
}

/// A gap with the letters around it.
struct Surroundings {
    gap: Gap,
    before: Word,
    after: Word,
    cost: Cost,
}

struct Insertion<'a> {
    /// The expected cost of a whole solution, in units of [`ONE_CYCLE`].
    promise: Cost,
    parent: usize,
    gap: Gap,
    inserted: &'a Word,
}

impl<'a> Inserter<'a> {
    /// The expected cost of a solution that goes on from a word of some cost, at some distance from the goal.
    pub fn promise(&self, cost: Cost, distance: u64) -> Cost {
        cost * ONE_CYCLE + distance * (self.table.least_cost + self.table.mean_cost) * 2 / 5
    }

    /// Up to `width` words that solve the orbit, cheapest first. There are none if the search is stuck.
    pub fn solve(&self, mut layer: Vec<Word>, width: usize, meter: &mut Meter) -> Try<Vec<Word>> {
        let (alphabet, mut solved) = (self.alphabet, Vec::<Word>::new());
        for _ in 0..self.wanted.orbit.pieces + 8 {
            let mut insertions = Vec::new();
            for (parent, word) in layer.iter().enumerate() {
                meter.spend(word.len() * alphabet.degree / 16)?;
                let product = alphabet.product(word);
                let arrangement = Arrangement::new(
                    self.wanted,
                    self.wanted.orbit.leaders().map(|point| product.image(point)),
                );
                if arrangement.distance() == 0 {
                    solved.push(word.clone());
                } else if solved.iter().take(1).all(|first| alphabet.cost(word) < alphabet.cost(first)) {
                    self.list_insertions(parent, word, &arrangement, &mut insertions, meter)?;
                }
                if insertions.len() > 8 * width {
                    insertions.sort_by_key(|insertion| insertion.promise);
                    insertions.truncate(4 * width);
                }
            }
            insertions.sort_by_key(|insertion| insertion.promise);
            let words = insertions.iter().map(|Insertion { parent, gap, inserted, .. }| {
                let (before, after) = gap.sides(&layer[*parent], usize::MAX);
                alphabet.join(&[&before, inserted, &after])
            });
            layer = words.unique().take(width).collect();
            solved.sort_by_key(|word| alphabet.cost(word));
            solved.truncate(width);
        }
        Ok(solved)
    }

    /// Adds the best insertion of each 3-cycle that helps.
    fn list_insertions(
        &self,
        parent: usize,
        word: &Word,
        arrangement: &Arrangement,
        insertions: &mut Vec<Insertion<'a>>,
        meter: &mut Meter,
    ) -> Try<()> {
        let (gaps, cost, distance) = (self.gaps(word), self.alphabet.cost(word), arrangement.distance());
        let tolerance = if arrangement.is_endgame() { ONE_CYCLE } else { 0 };
        let (mut changed, mut scratch) = (arrangement.clone(), Vec::new());
        meter.spend(16 * gaps.len())?;
        for cycle in arrangement.useful_cycles().into_iter().unique_by(|&cycle| self.table.number(cycle)) {
            meter.spend(8 + self.wanted.orbit.pieces)?;
            changed.cycle(cycle);
            let remaining = changed.distance();
            changed.cycle([cycle[0], cycle[2], cycle[1]]);
            if remaining < distance + tolerance {
                meter.spend(3 * gaps.len())?;
                let (added, gap, inserted) = self.best_gap(word, &gaps, cycle, &mut scratch);
                let promise = self.promise(cost.saturating_add_signed(added), remaining);
                insertions.push(Insertion { promise, parent, gap, inserted });
            }
        }
        Ok(())
    }

    /// Every gap of a word, from the last to the first.
    fn gaps(&self, word: &Word) -> Vec<Surroundings> {
        let gaps = (0..=word.len()).rev().flat_map(|index| {
            let splits =
                word.get(index).into_iter().flat_map(|&letter| &self.alphabet.splits[usize::from(letter)]);
            splits.copied().map(Some).chain([None]).map(move |split| Gap { index, split })
        });
        let surroundings = |gap: Gap| {
            let (before, after) = gap.sides(word, CONTEXT);
            Surroundings {
                gap,
                cost: self.alphabet.cost(&before) + self.alphabet.cost(&after),
                before,
                after,
            }
        };
        gaps.map(surroundings).collect()
    }

    /// What it adds to a word's cost to cycle the pieces that end in three places, and where and how that is cheapest.
    fn best_gap(
        &self,
        word: &Word,
        gaps: &[Surroundings],
        mut places: [usize; 3],
        scratch: &mut Word,
    ) -> (i64, Gap, &'a Word) {
        let (alphabet, mut index) = (self.alphabet, word.len());
        let mut best = (i64::MAX, gaps[0].gap, &self.table.words_for(places)[0].1);
        for Surroundings { gap, before, after, cost: around } in gaps {
            if gap.index < index {
                index = gap.index;
                places = places
                    .map(|place| alphabet.element(alphabet.inverses[usize::from(word[index])]).image(place));
            }
            let here =
                gap.split.map_or(places, |(head, _)| places.map(|place| alphabet.element(head).image(place)));
            for (cost, inserted) in self.table.words_for(here) {
                let mut added = *cost as i64;
                if !alphabet.are_unrelated(before.last(), inserted.first())
                    || !alphabet.are_unrelated(inserted.last(), after.first())
                {
                    scratch.clone_from(before);
                    alphabet.append(scratch, inserted);
                    alphabet.append(scratch, after);
                    added = alphabet.cost(scratch) as i64 - *around as i64;
                }
                if added < best.0 {
                    best = (added, *gap, inserted);
                }
            }
        }
        best
    }
}

impl Gap {
    /// Up to so many whole letters on each side of this gap, with the parts of a split letter.
    fn sides(&self, word: &Word, most: usize) -> (Word, Word) {
        let before = word[self.index.saturating_sub(most)..self.index].iter().copied();
        let after = word[self.index + usize::from(self.split.is_some())..].iter().copied().take(most);
        let (head, tail) = self.split.unzip();
        (before.chain(head).collect(), tail.into_iter().chain(after).collect())
    }
}
