//! The objectives, which define when one path is better than another.
//!
//! Under every objective but "max-sum", a path can only get worse as it grows. Those three objectives are mapped to a
//! [`Score`] to be minimised, so that one search serves them all.

use crate::base::diagnostic::Diagnostic;

const SIGN: u64 = 1 << 63;

/// The cost of a path, encoded so that less is better under any objective. The empty path scores 0.
pub type Score = u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Objective {
    /// The least total cost. No cost is negative.
    MinSum,
    /// The greatest total cost.
    MaxSum,
    /// Minimises the cost of the most expensive move.
    MinMax,
    /// Maximises the cost of the cheapest move.
    MaxMin,
}

impl Objective {
    /// The score of a path after one more move.
    #[inline]
    pub fn extend(self, score: Score, cost: i64) -> Score {
        debug_assert!(cost >= 0 || self != Self::MinSum);
        match self {
            Self::MinMax => score.max(cost as u64 ^ SIGN),
            Self::MaxMin => score.max(!(cost as u64 ^ SIGN)),
            Self::MinSum | Self::MaxSum => score.saturating_add(cost as u64),
        }
    }

    /// Decodes the score of a non-empty path into its cost.
    pub fn cost_of(self, score: Score) -> i64 {
        match self {
            Self::MinMax => (score ^ SIGN) as i64,
            Self::MaxMin => (!score ^ SIGN) as i64,
            Self::MinSum | Self::MaxSum => score.try_into().unwrap_or(i64::MAX),
        }
    }
}

pub fn total_overflows() -> Diagnostic {
    Diagnostic::new("overflow: the total cost of a path does not fit in 64 bits").help("use smaller costs")
}
