//! The letters that solutions are written in: the generators and their powers, each spelt as cheaply as is known.

use indexmap::IndexMap;
use itertools::Itertools;
use num_integer::Integer;

use crate::algebra::group::Permutation;
use crate::algebra::meter::{Meter, Obstacle, Try, require};

/// The highest power of a generator, or of its inverse, that is a letter.
const MAX_POWER: u64 = 24;
const MAX_LETTERS: usize = 3000;
/// The greatest cost of a letter. Only the inverse of a generator with a huge order comes near it.
const MAX_COST: u64 = 1 << 20;

pub type Letter = u16;
pub type Word = Vec<Letter>;
pub type Cost = u64;

/// What can be done with two letters that stand side by side.
#[derive(Clone, Copy, PartialEq)]
enum Relation {
    None,
    Commute,
    Cancel,
    Merge(Letter),
}

#[derive(Clone)]
struct Spelling {
    cost: Cost,
    /// Each generator, and how many times in a row it is made.
    runs: Vec<(usize, u64)>,
}

pub struct Alphabet {
    pub degree: usize,
    pub elements: Vec<Permutation>,
    pub costs: Vec<Cost>,
    pub inverses: Vec<Letter>,
    /// The letters that are one move.
    pub moves: Vec<Letter>,
    /// For each letter, the pairs of letters that make it at no greater cost.
    pub splits: Vec<Vec<(Letter, Letter)>>,
    spellings: Vec<Spelling>,
    relations: Vec<Relation>,
}

impl Alphabet {
    pub fn new(generators: &[Permutation], costs: &[Cost], degree: usize, meter: &mut Meter) -> Try<Self> {
        let letters = spelt_powers(generators, costs, meter)?;
        let letter = |element: &Permutation| letters.get_index_of(element).map(|index| index as Letter);
        let (elements, spellings): (Vec<_>, Vec<_>) = letters.clone().into_iter().unzip();
        let costs = spellings.iter().map(|spelling| spelling.cost).collect_vec();
        let (mut relations, mut splits) = (Vec::new(), vec![Vec::new(); elements.len()]);
        for ((a, first), (b, second)) in
            elements.iter().enumerate().cartesian_product(elements.iter().enumerate())
        {
            meter.spend(4 * first.work())?;
            let product = first.then(second);
            relations.push(match letter(&product) {
                Some(merged) if costs[usize::from(merged)] <= costs[a] + costs[b] => {
                    let is_free = costs[usize::from(merged)] == costs[a] + costs[b];
                    splits[usize::from(merged)].extend(is_free.then_some((a as Letter, b as Letter)));
                    Relation::Merge(merged)
                }
                _ if product.is_identity() => Relation::Cancel,
                _ if product == second.then(first) => Relation::Commute,
                _ => Relation::None,
            });
        }
        let inverses = elements
            .iter()
            .map(|element| letter(&element.inverse()).expect("powers come in pairs"))
            .collect();
        let moves = generators.iter().filter_map(letter).unique().collect();
        Ok(Self { degree, elements, costs, inverses, moves, splits, spellings, relations })
    }

    pub fn len(&self) -> usize {
        self.elements.len()
    }

    pub fn element(&self, letter: Letter) -> &Permutation {
        &self.elements[usize::from(letter)]
    }

    pub fn product(&self, word: &[Letter]) -> Permutation {
        let mut product = Permutation::identity(self.degree);
        word.iter().for_each(|&letter| product.follow_with(self.element(letter)));
        product
    }

    pub fn cost(&self, word: &[Letter]) -> Cost {
        word.iter().map(|&letter| self.costs[usize::from(letter)]).sum()
    }

    pub fn inverse(&self, word: &[Letter]) -> Word {
        word.iter().rev().map(|&letter| self.inverses[usize::from(letter)]).collect()
    }

    /// Whether nothing can be saved where two letters meet. A letter that is not there saves nothing.
    #[inline]
    pub fn are_unrelated(&self, first: Option<&Letter>, second: Option<&Letter>) -> bool {
        first.zip(second).is_none_or(|(&first, &second)| self.relation(first, second) == Relation::None)
    }

    #[inline]
    fn relation(&self, first: Letter, second: Letter) -> Relation {
        self.relations[usize::from(first) * self.len() + usize::from(second)]
    }

    /// Appends letters to a word. Each merges with the latest letter that it can, across those that it commutes with.
    #[inline]
    pub fn append(&self, word: &mut Word, letters: &[Letter]) {
        for &letter in letters {
            let met = word.iter().rposition(|&other| self.relation(other, letter) != Relation::Commute);
            match met.map(|at| (at, self.relation(word[at], letter))) {
                Some((at, Relation::Cancel)) => _ = word.remove(at),
                Some((at, Relation::Merge(merged))) => word[at] = merged,
                _ => word.push(letter),
            }
        }
    }

    /// Some words one after the other, simplified.
    pub fn join(&self, parts: &[&[Letter]]) -> Word {
        let mut word = Vec::with_capacity(parts.iter().map(|part| part.len()).sum());
        parts.iter().for_each(|part| self.append(&mut word, part));
        word
    }

    /// The generators that make a word.
    pub fn spell(&self, word: &[Letter]) -> impl Iterator<Item = usize> {
        let runs = word.iter().flat_map(|&letter| &self.spellings[usize::from(letter)].runs);
        runs.flat_map(|&(generator, times)| std::iter::repeat_n(generator, times as usize))
    }
}

fn spelt_powers(
    generators: &[Permutation],
    costs: &[Cost],
    meter: &mut Meter,
) -> Try<IndexMap<Permutation, Spelling>> {
    let mut letters = IndexMap::<_, Spelling>::new();
    for (index, generator) in generators.iter().enumerate() {
        let widen = |order: u64, length: usize| order.lcm(&(length as u64)).min(u32::MAX.into());
        let order = generator.cycle_lengths().into_iter().fold(1, widen);
        let mut power = generator.clone();
        for exponent in 1..order.min(MAX_POWER + 1) {
            for (element, times) in [(power.clone(), exponent), (power.inverse(), order - exponent)] {
                let spelling =
                    Spelling { cost: costs[index].saturating_mul(times), runs: vec![(index, times)] };
                let known = letters.entry(element).or_insert_with(|| spelling.clone());
                if spelling.cost < known.cost {
                    *known = spelling;
                }
            }
            power.follow_with(generator);
        }
        require(letters.len() <= MAX_LETTERS, Obstacle::TooLarge)?;
    }
    // A letter may be cheaper as another letter and then one move.
    let mut has_improved = true;
    while std::mem::take(&mut has_improved) {
        for (letter, (index, generator)) in
            (0..letters.len()).cartesian_product(generators.iter().enumerate())
        {
            meter.spend(2 * generator.work())?;
            let (element, first) = letters.get_index(letter).expect("it is a letter");
            let (product, cost) = (element.then(generator), first.cost.saturating_add(costs[index]));
            if letters.get(&product).is_some_and(|known| cost < known.cost) {
                let runs = [&first.runs[..], &[(index, 1)]].concat();
                has_improved = letters.insert(product, Spelling { cost, runs }).is_some();
            }
        }
    }
    require(letters.values().all(|spelling| spelling.cost <= MAX_COST), Obstacle::TooLarge)?;
    Ok(letters)
}
