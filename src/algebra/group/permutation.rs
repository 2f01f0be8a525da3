//! Permutations of points. They act on the right: `a.then(b)` does `a` first.

use std::ops::Deref;

use itertools::Itertools;

pub type Point = u16;

/// The image of each point.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Permutation(pub Vec<Point>);

impl Deref for Permutation {
    type Target = [Point];

    fn deref(&self) -> &[Point] {
        &self.0
    }
}

impl Permutation {
    pub fn identity(degree: usize) -> Self {
        Self((0..degree as Point).collect())
    }

    #[inline]
    pub fn image(&self, point: usize) -> usize {
        self[point].into()
    }

    pub fn then(&self, other: &Self) -> Self {
        Self(self.iter().map(|&point| other[usize::from(point)]).collect())
    }

    /// Makes this `self.then(other)`.
    pub fn follow_with(&mut self, other: &Self) {
        self.0.iter_mut().for_each(|point| *point = other[usize::from(*point)]);
    }

    pub fn inverse(&self) -> Self {
        let mut inverse = vec![0; self.len()];
        self.iter().zip(0..).for_each(|(&image, point)| inverse[usize::from(image)] = point);
        Self(inverse)
    }

    pub fn is_identity(&self) -> bool {
        self.iter().copied().eq(0..self.len() as Point)
    }

    /// The length of each cycle, fixed points included.
    pub fn cycle_lengths(&self) -> Vec<usize> {
        let mut is_seen = vec![false; self.len()];
        let length = |first: usize| {
            let cycle = std::iter::successors(Some(first), |&point| Some(self.image(point)));
            cycle.take_while(|&point| !std::mem::replace(&mut is_seen[point], true)).count()
        };
        (0..self.len()).map(length).filter(|&length| length > 0).collect_vec()
    }

    /// The portfolio's work that one product takes.
    pub fn work(&self) -> usize {
        2 + self.len() / 16
    }
}
