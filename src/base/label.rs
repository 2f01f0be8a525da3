//! What an engine reports with each successor, in a game or a puzzle with chance: who moves next, what is gained, and how
//! likely the outcome is. A label is packed into the word that holds a move's cost in any other puzzle, so the engines
//! need to know nothing about games.

/// A packed label. It is never negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub i64);

impl Label {
    /// The label of a move whose amount or weight is out of range.
    pub const INVALID: Self = Self(0);
    /// The label of the successor that begins each move with `chance`. It is no outcome, and changes nothing.
    pub const BEGINNING: Self = Self(Self::IS_OUTCOME);

    /// Amounts lie strictly between this and its negative, and weights below it.
    pub const RANGE: i64 = 1 << 30;
    pub const AGAIN: i64 = 1;
    pub const IS_OUTCOME: i64 = 2;
    pub const WEIGHT_UNIT: i64 = 1 << 2;
    /// The amount is stored with [`Self::RANGE`] added.
    pub const AMOUNT_UNIT: i64 = 1 << 32;

    /// Whether the same player moves next, as is always so in a puzzle for one.
    #[inline]
    pub fn again(self) -> bool {
        self.0 & Self::AGAIN != 0
    }

    /// Whether this successor is one outcome of the last move begun, and not a move of its own.
    #[inline]
    pub fn is_outcome(self) -> bool {
        self.0 & Self::IS_OUTCOME != 0
    }

    #[inline]
    pub fn weight(self) -> u32 {
        self.0 as u32 >> 2
    }

    /// The move's points in a game, and its cost in a puzzle.
    #[inline]
    pub fn amount(self) -> i64 {
        (self.0 >> 32) - Self::RANGE
    }
}
