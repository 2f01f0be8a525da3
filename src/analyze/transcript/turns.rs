//! Singmaster's notation for twisty puzzles, in which `R` is a turn, `R'` its inverse and `R2` a double turn.
//!
//! In that notation a small letter is a wide turn, `2R` turns an inner layer, and `x` turns the whole puzzle. So where the
//! moves are named in it, letter case is never guessed, and neither `2R` nor `x2` is a repeat.

use itertools::Itertools;

use super::spelling::plain;
use crate::base::limits::Run;
use crate::engine::Space;
use crate::lang::instance::Step;

/// Whether some name is a letter with a prime.
pub fn is_used_by<'n>(mut names: impl Iterator<Item = &'n str>) -> bool {
    names.any(|name| matches!(name.chars().collect_vec()[..], [letter, '\''] if letter.is_alphabetic()))
}

/// A list without the length that solvers print after it, such as `(21f)` or `(18q*)`.
pub fn without_length(text: &str) -> &str {
    let inner = text.trim_end().strip_suffix(')').and_then(|text| text.rsplit_once('('));
    let is_length = |length: &str| {
        length
            .trim_end_matches('*')
            .strip_suffix(['f', 'q'])
            .is_some_and(|digits| digits.parse::<u32>().is_ok())
    };
    inner.filter(|(_, length)| is_length(length)).map_or(text, |(moves, _)| moves)
}

/// Reads a power of a turn that is no move's name, such as `R3` or `F2'`, by what it does in `state`. Gives the move of
/// that letter which does the same, and the text after the power.
pub fn power<'t>(space: &Space, state: &[u64], text: &'t str) -> Run<Option<(String, &'t str)>> {
    let mut chars = text.chars();
    let (Some(letter), Some(times @ 1..)) = (chars.next(), chars.next().and_then(|digit| digit.to_digit(10)))
    else {
        return Ok(None);
    };
    let after_prime = chars.as_str().strip_prefix(|c| plain(c) == '\'');
    let rest = after_prime.unwrap_or(chars.as_str());
    if !letter.is_alphabetic() || rest.starts_with(|c: char| c.is_ascii_digit()) {
        return Ok(None);
    }
    let (turn, mut end) =
        (format!("{letter}{}", if after_prime.is_some() { "'" } else { "" }), state.to_vec());
    for _ in 0..times {
        match space.steps_from(&end)?.into_iter().find(|step| step.name == turn) {
            Some(step) => end = step.state,
            None => return Ok(None),
        }
    }
    let is_power = |step: &Step| {
        step.name.strip_prefix(letter).is_some_and(|power| !power.contains(char::is_alphabetic))
    };
    let same = space.steps_from(state)?.into_iter().filter(|step| step.state == end && is_power(step));
    // Where like pieces make several turns look alike, the power is not read at all.
    Ok(same.exactly_one().ok().map(|step| (step.name, rest)))
}
