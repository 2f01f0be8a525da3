//! Sets of codes, and sets of states that are a product of those.

use std::ops::{BitAnd, BitOr, Deref, DerefMut, Sub};

/// Some of the 256 codes that a cell may have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Codes([u64; 4]);

impl Codes {
    pub fn only(code: u8) -> Self {
        [code].into_iter().collect()
    }

    #[inline]
    pub fn contains(&self, code: u8) -> bool {
        self.0[usize::from(code / 64)] >> (code % 64) & 1 == 1
    }

    pub fn insert(&mut self, code: u8) {
        self.0[usize::from(code / 64)] |= 1 << (code % 64);
    }

    pub fn retain(&mut self, is_wanted: impl Fn(u8) -> bool) {
        *self = self.iter().filter(|&code| is_wanted(code)).collect();
    }

    pub fn len(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.0 == [0; 4]
    }

    /// The code, if there is just one.
    pub fn single(&self) -> Option<u8> {
        self.iter().next().filter(|_| self.len() == 1)
    }

    /// One more than the greatest code.
    pub fn end(&self) -> usize {
        let last = self.0.iter().rposition(|&word| word != 0);
        last.map_or(0, |at| 64 * (at + 1) - self.0[at].leading_zeros() as usize)
    }

    /// In ascending order.
    pub fn iter(&self) -> impl Iterator<Item = u8> + Clone + use<> {
        let (mut words, mut at) = (self.0, 0);
        std::iter::from_fn(move || {
            while *words.get(at)? == 0 {
                at += 1;
            }
            let bit = words[at].trailing_zeros() as usize;
            words[at] &= words[at] - 1;
            Some((64 * at + bit) as u8)
        })
    }
}

impl FromIterator<u8> for Codes {
    fn from_iter<I: IntoIterator<Item = u8>>(codes: I) -> Self {
        let mut set = Self::default();
        codes.into_iter().for_each(|code| set.insert(code));
        set
    }
}

impl BitAnd for Codes {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at] & other.0[at]))
    }
}

impl BitOr for Codes {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at] | other.0[at]))
    }
}

impl Sub for Codes {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at] & !other.0[at]))
    }
}

/// The states in which each cell has one of its own set of codes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Cube(pub Vec<Codes>);

impl Cube {
    #[inline]
    pub fn contains(&self, state: &[u8]) -> bool {
        self.iter().zip(state).all(|(codes, &code)| codes.contains(code))
    }

    pub fn is_empty(&self) -> bool {
        self.iter().any(Codes::is_empty)
    }
}

impl Deref for Cube {
    type Target = [Codes];

    fn deref(&self) -> &[Codes] {
        &self.0
    }
}

impl DerefMut for Cube {
    fn deref_mut(&mut self) -> &mut [Codes] {
        &mut self.0
    }
}
