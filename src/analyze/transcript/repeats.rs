//! Repeat notation in move lists: `3r`, `2(rU)`, `(R U)2` and `(R U)x2`.
//!
//! A repeat is never expanded as text. Its body is parsed again for each iteration, since the same letters may name a
//! different move in a different state.

use super::split_digits;

/// The most moves that repeats may add to a list.
pub const MAX_MOVES: usize = 100_000;
/// How deeply repeats may be nested.
pub const MAX_DEPTH: usize = 32;

/// A repeat that is being read.
pub struct Repeat<'t> {
    /// The text from the repeat's count or opening bracket on.
    pub written: &'t str,
    /// The text from the repeat's first move on.
    pub body: &'t str,
    /// A repeat without brackets applies to a single move.
    pub is_bracketed: bool,
    /// `None` while a count may yet come after the bracket.
    pub count: Option<usize>,
    /// How many iterations are finished.
    pub iterations: usize,
    /// How many moves had been read before the current iteration.
    pub moves_before: usize,
}

impl<'t> Repeat<'t> {
    /// The repeat that a text begins with.
    pub fn open(written: &'t str, moves_before: usize) -> Option<Self> {
        let (count, rest) =
            leading_count(written).map_or((None, written), |(count, rest)| (Some(count), rest));
        let (body, is_bracketed) = rest.strip_prefix('(').map_or((rest, false), |body| (body, true));
        (is_bracketed || count.is_some()).then_some(Self {
            written,
            body,
            is_bracketed,
            count,
            iterations: 0,
            moves_before,
        })
    }
}

/// A leading count above 0, and the text after it. A count that overflows becomes `usize::MAX`.
fn leading_count(text: &str) -> Option<(usize, &str)> {
    let (digits, rest) = split_digits(text);
    digits.starts_with(|first| first != '0').then(|| (digits.parse().unwrap_or(usize::MAX), rest))
}

/// The count that stands after a closing bracket, and the text after it.
pub fn trailing_count(text: &str) -> Option<(usize, &str)> {
    let after_sign = text.trim_start_matches(' ').strip_prefix(['x', '×', '*', '^']);
    leading_count(after_sign.map_or(text, |rest| rest.trim_start_matches(' ')))
}
