//! One way through a rule, for a word of which nothing is known at first.
//!
//! Whatever is asked and not yet known is *chosen*, and the rule is run again for each other choice. So every real run
//! follows some path. A path that no word could take only weakens what is learnt.

use std::collections::BTreeMap;

use itertools::iproduct;

use crate::base::limits::Halt;

/// The symbols that every path has: 0, the word's length, and from there on the count of each letter.
const ZERO: usize = 0;
pub const LENGTH: usize = 1;
pub const COUNTS: usize = 2;

const MAX_SYMBOLS: usize = 32;
/// Beyond every number that a sum may hold, and so small that three of it do not overflow.
const FAR: i128 = 1 << 100;

/// Why a path is not followed to its end.
pub enum Exit {
    /// The move is refused or fails there, or no word goes that way.
    Closed,
    /// It does what cannot be reasoned about.
    Unknown,
    Halted(Halt),
}

pub type Try<T> = Result<T, Exit>;

/// A constant plus multiples of symbols.
#[derive(Clone, Default, PartialEq)]
pub struct Sum {
    pub terms: BTreeMap<usize, i128>,
    pub constant: i128,
}

impl Sum {
    pub fn of(constant: impl Into<i128>) -> Self {
        Self { terms: BTreeMap::new(), constant: constant.into() }
    }

    pub fn symbol(symbol: usize) -> Self {
        Self { terms: [(symbol, 1)].into(), constant: 0 }
    }

    pub fn known(&self) -> Option<i64> {
        self.constant.try_into().ok().filter(|_| self.terms.is_empty())
    }

    pub fn shifted(&self, by: i64) -> Self {
        Self { constant: self.constant + i128::from(by), ..self.clone() }
    }

    /// This, plus so many times the other.
    pub fn plus(&self, times: i64, other: &Self) -> Try<Self> {
        let add = |own: &mut i128, more: i128| {
            let sum = more.checked_mul(times.into()).and_then(|more| more.checked_add(*own));
            sum.filter(|sum| sum.unsigned_abs() < 1 << 70).map(|sum| *own = sum).ok_or(Exit::Unknown)
        };
        let mut sum = self.clone();
        add(&mut sum.constant, other.constant)?;
        other
            .terms
            .iter()
            .try_for_each(|(&symbol, &factor)| add(sum.terms.entry(symbol).or_default(), factor))?;
        sum.terms.retain(|_, factor| *factor != 0);
        Ok(sum)
    }

    /// The symbols `a` and `b`, if its terms are `a - b`.
    fn difference(&self) -> Option<[usize; 2]> {
        let mut ends = [ZERO; 2];
        for (&symbol, factor) in &self.terms {
            let end = &mut ends[[1, -1].iter().position(|unit| unit == factor)?];
            *end = Some(symbol).filter(|_| *end == ZERO)?;
        }
        Some(ends)
    }
}

#[derive(Default)]
pub struct Path {
    /// Each choice, and how many there were to choose from.
    choices: Vec<(usize, usize)>,
    chosen: usize,
    /// `gaps[a][b]` is the most that `a - b` can be (Dill's difference-bound matrix, 1989).
    gaps: Vec<Vec<i128>>,
    /// The letters that have been read, each by its place in the alphabet, after its position.
    pub letters: Vec<(Sum, usize)>,
    /// Sums that are multiples of a number, which may be 0.
    pub multiples: Vec<(Sum, i128)>,
    /// Whether what is being evaluated may fail without ending the path, so that nothing follows from its not failing.
    pub is_supposing: bool,
}

impl Path {
    /// The path that comes after this one, if any does.
    pub fn successor(mut self) -> Option<Self> {
        while let Some((choice, options)) = self.choices.pop() {
            if choice + 1 < options {
                self.choices.push((choice + 1, options));
                return Some(Self { choices: self.choices, ..Self::default() });
            }
        }
        None
    }

    pub fn choose(&mut self, options: usize) -> Try<usize> {
        if options == 0 {
            return Err(Exit::Closed);
        }
        if self.chosen == self.choices.len() {
            self.choices.push((0, options));
        }
        self.chosen += 1;
        Ok(self.choices[self.chosen - 1].0)
    }

    /// A number of which nothing is known. The first few are [`ZERO`], [`LENGTH`] and the [`COUNTS`].
    pub fn fresh(&mut self) -> Try<Sum> {
        let symbol = Some(self.gaps.len()).filter(|count| *count < MAX_SYMBOLS).ok_or(Exit::Unknown)?;
        self.gaps.iter_mut().for_each(|row| row.push(FAR));
        self.gaps.push((0..=symbol).map(|other| if other == symbol { 0 } else { FAR }).collect());
        Ok(Sum::symbol(symbol))
    }

    /// The least and the greatest that `a - b` can be.
    fn reach(&self, a: &Sum, b: &Sum) -> Try<(Sum, [i128; 2])> {
        let gap = a.plus(-1, b)?;
        let ends = gap.difference().map_or([-FAR, FAR], |[a, b]| [-self.gaps[b][a], self.gaps[a][b]]);
        let ends = ends.map(|end| end + gap.constant);
        Ok((gap, ends))
    }

    /// `a - b`, if that is known.
    pub fn gap(&self, a: &Sum, b: &Sum) -> Option<i128> {
        self.reach(a, b).ok().filter(|(_, [least, most])| least == most).map(|(_, [least, _])| least)
    }

    pub fn is_at_least(&mut self, a: &Sum, b: &Sum) -> Try<bool> {
        let (gap, [least, most]) = self.reach(a, b)?;
        if least >= 0 || most < 0 {
            return Ok(least >= 0);
        }
        let holds = self.choose(2)? == 0;
        match gap.difference() {
            Some([a, b]) if holds => self.narrow(b, a, gap.constant),
            Some([a, b]) => self.narrow(a, b, -1 - gap.constant),
            None => {}
        }
        Ok(holds)
    }

    /// Records that `a - b` is at most so much.
    fn narrow(&mut self, a: usize, b: usize, most: i128) {
        for (from, to) in iproduct!(0..self.gaps.len(), 0..self.gaps.len()) {
            if self.gaps[from][a] < FAR && self.gaps[b][to] < FAR {
                self.gaps[from][to] = self.gaps[from][to].min(self.gaps[from][a] + most + self.gaps[b][to]);
            }
        }
    }

    /// Goes on only where `a` is at least `b`.
    pub fn require_at_least(&mut self, a: &Sum, b: &Sum) -> Try<()> {
        let (gap, [least, most]) = self.reach(a, b)?;
        match gap.difference() {
            _ if most < 0 => return Err(Exit::Closed),
            Some(_) if least < 0 && self.is_supposing => return Err(Exit::Unknown),
            Some([a, b]) if least < 0 => self.narrow(b, a, gap.constant),
            _ => {}
        }
        Ok(())
    }

    pub fn are_equal(&mut self, a: &Sum, b: &Sum) -> Try<bool> {
        let are_equal = self.is_at_least(a, b)? && self.is_at_least(b, a)?;
        let gap = a.plus(-1, b)?;
        if are_equal && !gap.terms.is_empty() {
            self.multiples.push((gap, 0));
        }
        Ok(are_equal)
    }

    /// The letter at a position of the word, which has so many to choose from.
    pub fn letter_at(&mut self, position: &Sum, alphabet: usize) -> Try<usize> {
        self.require_at_least(position, &Sum::of(0))?;
        self.require_at_least(&Sum::symbol(LENGTH), &position.shifted(1))?;
        for index in 0..self.letters.len() {
            let (other, letter) = self.letters[index].clone();
            if self.is_at_least(position, &other)? && self.is_at_least(&other, position)? {
                return Ok(letter);
            }
        }
        let letter = self.choose(alphabet)?;
        self.letters.push((position.clone(), letter));
        Ok(letter)
    }
}
