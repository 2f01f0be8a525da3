//! An array that is made of parts of the word, and how many of each letter it has.

use itertools::{Itertools, iproduct};

use super::path::{Exit, LENGTH, Path, Sum, Try};

/// The most letters that are read in order to know all of a part of the word.
const MAX_READ: i128 = 8;

#[derive(Clone)]
pub enum Part {
    Item(i64),
    /// The letters of the word from one position to just before another, which is no less.
    Slice(Sum, Sum),
}

#[derive(Clone, Default)]
pub struct Word(pub Vec<Part>);

/// For each letter, a count is so many `times` that in the word, plus the letter's own number.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Effect {
    pub times: i128,
    pub plus: Vec<i128>,
}

impl Part {
    fn len(&self) -> Try<Sum> {
        match self {
            Self::Item(_) => Ok(Sum::of(1)),
            Self::Slice(from, to) => to.plus(-1, from),
        }
    }
}

impl Word {
    pub fn whole() -> Self {
        Self(vec![Part::Slice(Sum::of(0), Sum::symbol(LENGTH))])
    }

    pub fn len(&self) -> Try<Sum> {
        self.0.iter().try_fold(Sum::of(0), |len, part| len.plus(1, &part.len()?))
    }

    /// What comes before a position, and the rest. A position outside closes the path, as the rule fails there.
    pub fn split(&self, at: &Sum, path: &mut Path) -> Try<(Self, Self)> {
        path.require_at_least(at, &Sum::of(0))?;
        path.require_at_least(&self.len()?, at)?;
        let mut left = at.clone();
        for (index, part) in self.0.iter().enumerate() {
            let (mut before, mut after) = (self.0[..index].to_vec(), self.0[index..].to_vec());
            match part {
                Part::Item(_) if path.is_at_least(&left, &Sum::of(1))? => {}
                Part::Item(_) => return Ok((Self(before), Self(after))),
                Part::Slice(..) if index + 1 < self.0.len() && path.is_at_least(&left, &part.len()?)? => {}
                Part::Slice(from, to) => {
                    let cut = from.plus(1, &left)?;
                    before.push(Part::Slice(from.clone(), cut.clone()));
                    after[0] = Part::Slice(cut, to.clone());
                    return Ok((Self(before), Self(after)));
                }
            }
            left = left.plus(-1, &part.len()?)?;
        }
        Ok((self.clone(), Self::default()))
    }

    pub fn item(&self, at: &Sum, alphabet: &[i64], path: &mut Path) -> Try<i64> {
        self.split(at, path)?.1.first(alphabet, path)?.ok_or(Exit::Closed)
    }

    pub fn first(&self, alphabet: &[i64], path: &mut Path) -> Try<Option<i64>> {
        for part in &self.0 {
            match part {
                Part::Item(item) => return Ok(Some(*item)),
                Part::Slice(from, to) if path.is_at_least(from, to)? => {}
                Part::Slice(from, _) => return Ok(Some(alphabet[path.letter_at(from, alphabet.len())?])),
            }
        }
        Ok(None)
    }

    /// Its items, if they are few enough to read.
    pub fn items(&self, alphabet: &[i64], path: &mut Path) -> Try<Vec<i64>> {
        let mut items = Vec::new();
        for part in &self.0 {
            match part {
                Part::Item(item) => items.push(*item),
                Part::Slice(from, to) => {
                    for offset in 0..path.gap(to, from).filter(|len| *len <= MAX_READ).ok_or(Exit::Unknown)? {
                        items.push(alphabet[path.letter_at(&from.shifted(offset as i64), alphabet.len())?]);
                    }
                }
            }
        }
        Ok(items)
    }

    /// A slice has the letters before its end, less those before its beginning. Each such position is moved back over
    /// the letters that have been read, and then they must all cancel, but for that of the word's end.
    pub fn effect(&self, alphabet: &[i64], path: &mut Path) -> Try<Effect> {
        loop {
            let mut plus = vec![0; alphabet.len()];
            let mut ends: Vec<(Sum, i128)> = Vec::new();
            let mut before_end = plus.clone();
            let end = rewound(Sum::symbol(LENGTH), 1, path, &mut before_end);
            for part in &self.0 {
                match part {
                    Part::Item(item) => plus[alphabet.binary_search(item).or(Err(Exit::Closed))?] += 1,
                    Part::Slice(from, to) => {
                        ends.extend(
                            [(from, -1), (to, 1)]
                                .map(|(at, sign)| (rewound(at.clone(), sign, path, &mut plus), sign)),
                        );
                    }
                }
            }
            let is_at = |a: &Sum, b: &Sum| path.gap(a, b) == Some(0);
            let net = |at: &Sum| {
                ends.iter().filter(|(other, _)| is_at(at, other)).map(|(_, sign)| sign).sum::<i128>()
            };
            let settled = [Sum::of(0), end.clone()];
            let loose = ends
                .iter()
                .map(|(at, _)| at)
                .filter(|at| net(at) != 0 && !settled.iter().any(|it| is_at(at, it)));
            let loose = loose.collect_vec();
            if loose.is_empty() {
                let times = if is_at(&end, &settled[0]) { 1 } else { net(&end) };
                plus.iter_mut().zip(before_end).for_each(|(count, read)| *count -= times * read);
                return Ok(Effect { times, plus });
            }
            // Reading one more letter brings two of them nearer to each other.
            let pairs = iproduct!(loose.iter().copied(), loose.iter().copied().chain(&settled));
            let pairs = pairs.flat_map(|(a, b)| [(a, b), (b, a)]);
            let near = pairs
                .filter_map(|(a, b)| Some((path.gap(a, b).filter(|gap| (1..=MAX_READ).contains(gap))?, a)));
            let (unread, known) =
                (near.min_by_key(|(gap, _)| *gap).ok_or(Exit::Unknown)?.1.shifted(-1), path.letters.len());
            path.letter_at(&unread, alphabet.len())?;
            if path.letters.len() == known
                && path.letters.iter().all(|(at, _)| path.gap(at, &unread) != Some(0))
            {
                return Err(Exit::Unknown);
            }
        }
    }
}

/// Moves a position back over the letters that have been read, and adds `sign` to the count of each.
fn rewound(mut at: Sum, sign: i128, path: &Path, counts: &mut [i128]) -> Sum {
    while let Some((position, letter)) =
        path.letters.iter().find(|(position, _)| path.gap(&at, position) == Some(1))
    {
        counts[*letter] += sign;
        at = position.clone();
    }
    at
}
