//! The least and greatest value that a node can have.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Interval {
    pub low: i64,
    pub high: i64,
}

impl Interval {
    pub const ALL: Self = Self::new(i64::MIN, i64::MAX);
    pub const BOOL: Self = Self::new(0, 1);
    pub const NATURAL: Self = Self::new(0, i64::MAX);

    pub const fn new(low: i64, high: i64) -> Self {
        Self { low, high }
    }

    pub const fn point(value: i64) -> Self {
        Self::new(value, value)
    }

    /// The smallest interval with these values, if they all fit 64 bits.
    pub fn around(values: impl IntoIterator<Item = i128>) -> Option<Self> {
        let mut points = values.into_iter().map(|value| value.try_into().ok().map(Self::point));
        let first = points.next()?;
        points.try_fold(first?, |hull, point| Some(hull.hull(point?)))
    }

    /// The interval of a constant plus terms, each with its factor, unless that may wrap.
    pub fn of_sum(terms: impl IntoIterator<Item = (Self, i64)>, constant: i64) -> Option<Self> {
        let ends = terms.into_iter().try_fold([i128::from(constant); 2], |[low, high], (term, factor)| {
            let [a, b] = term.ends().map(|end| end * i128::from(factor));
            Some([low.checked_add(a.min(b))?, high.checked_add(a.max(b))?])
        });
        Self::around(ends?)
    }

    pub fn ends(self) -> [i128; 2] {
        [self.low.into(), self.high.into()]
    }

    /// How many values there are, less one.
    pub fn span(self) -> u64 {
        self.high.abs_diff(self.low)
    }

    pub fn single(self) -> Option<i64> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn covers(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    pub fn hull(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub fn meet(self, other: Self) -> Option<Self> {
        Some(Self::new(self.low.max(other.low), self.high.min(other.high)))
            .filter(|both| both.low <= both.high)
    }

    /// The interval of an operation that is monotonic in each operand, unless it may overflow.
    pub fn corners(self, other: Self, apply: impl Fn(i128, i128) -> i128) -> Option<Self> {
        Self::around(itertools::iproduct!(self.ends(), other.ends()).map(|(a, b)| apply(a, b)))
    }
}
