//! A linear form in the coordinates, perhaps up to a modulus, and ways to make one simpler to state.

use itertools::Itertools;
use num_integer::Integer;

use super::lattice::add_multiple;

/// The most multipliers, or divisors of a modulus, that are tried.
const TRIES: i128 = 64;

#[derive(Clone, Debug, PartialEq)]
pub struct Law {
    /// Coordinates in order, each with a factor that is not zero.
    pub terms: Vec<(usize, i128)>,
    /// 0 for none.
    pub modulus: i128,
}

impl Law {
    pub fn new(factors: &[i128], modulus: i128) -> Self {
        let nearest = |factor: i128| match factor.checked_rem_euclid(modulus) {
            Some(rest) => {
                if rest > modulus / 2 {
                    rest - modulus
                } else {
                    rest
                }
            }
            None => factor,
        };
        Self {
            terms: factors
                .iter()
                .map(|&factor| nearest(factor))
                .enumerate()
                .filter(|term| term.1 != 0)
                .collect(),
            modulus,
        }
    }

    pub fn coordinate(index: usize) -> Self {
        Self { terms: vec![(index, 1)], modulus: 0 }
    }

    pub fn value(&self, point: &[i128]) -> Option<i128> {
        let add =
            |sum: i128, &(index, factor): &(usize, i128)| sum.checked_add(factor.checked_mul(point[index])?);
        let sum = self.terms.iter().try_fold(0, add).filter(|sum| sum.unsigned_abs() < 1 << 126)?;
        Some(sum.checked_rem_euclid(self.modulus).unwrap_or(sum))
    }

    pub fn factors(&self, len: usize) -> Vec<i128> {
        let mut factors = vec![0; len];
        self.terms.iter().for_each(|&(index, factor)| factors[index] = factor);
        factors
    }

    /// Less is simpler to state.
    pub fn weight(&self) -> impl Ord + use<> {
        let size = self.terms.iter().fold(0_i128, |size, term| size.saturating_add(term.1.abs()));
        (
            self.terms.len(),
            size,
            self.modulus,
            self.terms.iter().map(|&(index, factor)| (index, -factor)).collect_vec(),
        )
    }

    /// The simplest law that `is_useful` and that a few steps can make of this one and `others`.
    pub fn simplify(mut self, others: &[Self], len: usize, is_useful: impl Fn(&Self) -> bool) -> Self {
        for _ in 0..TRIES {
            let useful = self.variants(others, len).filter(|law| is_useful(law));
            match useful.min_by_key(Self::weight).filter(|law| law.weight() < self.weight()) {
                Some(simpler) => self = simpler,
                None => break,
            }
        }
        self
    }

    /// Laws that follow from this one and `others`.
    fn variants<'l>(&'l self, others: &'l [Self], len: usize) -> impl Iterator<Item = Self> {
        let (factors, modulus) = (self.factors(len), self.modulus);
        let combine = move |own: i128, times: i128, other: &Self, modulus| {
            let mut sum = vec![0; len];
            add_multiple(&mut sum, own, &factors)?;
            add_multiple(&mut sum, times, &other.factors(len))?;
            let sign = Self::new(&sum, modulus).terms.first()?.1.signum();
            Some(Self::new(&sum.iter().map(|factor| factor * sign).collect_vec(), modulus))
        };
        let multiples = (1..modulus.clamp(2, TRIES)).map(move |own| (own, 0, self, modulus));
        let divisors = (2..modulus.min(TRIES))
            .filter(move |small| modulus % small == 0)
            .map(move |small| (1, 0, self, small));
        let sums = others.iter().filter(move |other| other.modulus.is_multiple_of(&modulus)).flat_map(
            move |other| {
                let cancelling = other.terms.iter().filter_map(|&(index, factor)| {
                    self.terms
                        .binary_search_by_key(&index, |term| term.0)
                        .ok()
                        .map(|at| -self.terms[at].1 / factor)
                });
                cancelling.chain([1, -1]).unique().map(move |times| (1, times, other, modulus))
            },
        );
        multiples
            .chain(divisors)
            .chain(sums)
            .filter_map(move |(own, times, other, modulus)| combine(own, times, other, modulus))
    }
}
