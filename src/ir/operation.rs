//! The operations on one or two integers: their values and their intervals.

use num_integer::Integer;

use super::Interval;
use crate::lang::eval::integer;
use crate::lang::typing::rules::Arithmetic;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    Popcount,
    TrailingZeros,
    /// 0 for a negative number.
    Isqrt,
    IsPrime,
}

/// Results wrap, and shifts take their count modulo 64.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Mul,
    /// Rounds down. Whoever makes this node or a `Mod` sees to it that the division cannot fail.
    Div,
    Mod,
    Min,
    Max,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    ShrUnsigned,
    Less,
    AddOverflows,
    SubOverflows,
    MulOverflows,
    /// 0 where it fails.
    Pow,
    PowFails,
    /// -1 where it overflows.
    Gcd,
}

impl Unary {
    #[inline]
    pub fn apply(self, n: i64) -> i64 {
        match self {
            Self::Popcount => n.count_ones().into(),
            Self::TrailingZeros => n.trailing_zeros().into(),
            Self::Isqrt => n.checked_isqrt().unwrap_or(0),
            Self::IsPrime => integer::is_prime(n).into(),
        }
    }

    pub fn interval(self, n: Interval) -> Interval {
        match self {
            Self::Popcount if n.low >= 0 => Interval::new(0, (64 - n.high.leading_zeros()).into()),
            Self::Popcount | Self::TrailingZeros => Interval::new(0, 64),
            Self::Isqrt => Interval::new(self.apply(n.low), self.apply(n.high)),
            Self::IsPrime => Interval::BOOL,
        }
    }
}

impl Binary {
    #[inline]
    pub fn apply(self, a: i64, b: i64) -> i64 {
        let checked = |op| integer::arithmetic(op, a, b);
        match self {
            Self::Mul => a.wrapping_mul(b),
            Self::Div => checked(Arithmetic::Div).unwrap_or(0),
            Self::Mod => checked(Arithmetic::Rem).unwrap_or(0),
            Self::Min => a.min(b),
            Self::Max => a.max(b),
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Shl => a.wrapping_shl(b as u32),
            Self::Shr => a.wrapping_shr(b as u32),
            Self::ShrUnsigned => (a as u64).wrapping_shr(b as u32) as i64,
            Self::Less => (a < b).into(),
            Self::AddOverflows => a.checked_add(b).is_none().into(),
            Self::SubOverflows => a.checked_sub(b).is_none().into(),
            Self::MulOverflows => a.checked_mul(b).is_none().into(),
            Self::Pow => checked(Arithmetic::Pow).unwrap_or(0),
            Self::PowFails => checked(Arithmetic::Pow).is_none().into(),
            Self::Gcd => integer::gcd(a, b).unwrap_or(-1),
        }
    }

    pub fn commutes(self) -> bool {
        matches!(self, Self::Mul | Self::Min | Self::Max | Self::And | Self::Or | Self::Xor | Self::Gcd)
    }

    pub fn interval(self, a: Interval, b: Interval) -> Interval {
        self.bounded_interval(a, b).unwrap_or(Interval::ALL)
    }

    fn bounded_interval(self, a: Interval, b: Interval) -> Option<Interval> {
        let is_shift = Interval::new(0, 63).covers(b);
        let are_natural = a.low >= 0 && b.low >= 0;
        let flag = |is_impossible: bool| Some(Interval::new(0, (!is_impossible).into()));
        let magnitude = |n: Interval| i64::try_from(n.low.unsigned_abs().max(n.high.unsigned_abs())).ok();
        match self {
            Self::Mul => a.corners(b, |a, b| a * b),
            Self::Div if b.low > 0 || b.high < 0 => a.corners(b, |a, b| Integer::div_floor(&a, &b)),
            Self::Div => magnitude(a).map(|most| Interval::new(-most, most)),
            Self::Mod if are_natural => Some(Interval::new(0, a.high.min(b.high.max(1) - 1))),
            Self::Mod => Some(Interval::new(b.low.min(-1) + 1, b.high.max(1) - 1)),
            Self::Min => a.corners(b, i128::min),
            Self::Max => a.corners(b, i128::max),
            Self::And => [a, b].iter().filter(|n| n.low >= 0).map(|n| Interval::new(0, n.high)).min(),
            Self::Or | Self::Xor if are_natural => {
                Some(Interval::new(0, u64::MAX.unbounded_shr((a.high | b.high).leading_zeros()) as i64))
            }
            Self::Shl if is_shift => a.corners(b, |a, b| a << b),
            Self::Shr if is_shift => a.corners(b, |a, b| a >> b),
            Self::Shr => Some(a.hull(Interval::new(-1, 0))),
            Self::ShrUnsigned if a.low >= 0 => Some(Interval::new(0, a.high)),
            Self::Less => Some(Interval::new((a.high < b.low).into(), (a.low < b.high).into())),
            Self::AddOverflows => flag(a.corners(b, |a, b| a + b).is_some()),
            Self::SubOverflows => flag(a.corners(b, |a, b| a - b).is_some()),
            Self::MulOverflows => flag(Self::Mul.bounded_interval(a, b).is_some()),
            Self::Pow => {
                let most = integer::arithmetic(Arithmetic::Pow, magnitude(a)?.max(1), b.high.max(0))?;
                Some(Interval::new(if a.low >= 0 { 0 } else { -most }, most))
            }
            Self::PowFails => flag(b.low >= 0 && Self::Pow.bounded_interval(a, b).is_some()),
            Self::Gcd => Some(Interval::new(0, magnitude(a)?.max(magnitude(b)?))),
            Self::Or | Self::Xor | Self::Shl | Self::ShrUnsigned => None,
        }
    }
}
