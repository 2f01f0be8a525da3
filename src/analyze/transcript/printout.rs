//! Recognizes the text that `solve` prints around the moves of a solution, so that its output can be read back as a
//! move list.
//!
//! Each part is recognized by its words and never by its position on a line, so that no move is skipped along with it.

use super::spelling::strip;
use super::split_digits;
use crate::base::diagnostic::printable;
use crate::lang::instance::Instance;

/// The text after "Solved in 5 moves, at a cost of 17. This is proved best."
pub fn after_heading(text: &str) -> Option<&str> {
    let rest = after_number(strip(text, "Solved in")?)?;
    let rest = phrase(rest, "moves").or_else(|| phrase(rest, "move"))?;
    let with_cost = rest.strip_prefix(',').and_then(|rest| after_number(phrase(rest, "at a cost of")?));
    let rest = with_cost.unwrap_or(rest).strip_prefix('.')?;
    let unproved = || Some(phrase(rest, "This is not proved best;")?.split_once('.')?.1);
    Some(phrase(rest, "This is proved best.").or_else(unproved).unwrap_or(rest))
}

/// Whether `text` is what `solve` prints for an impossible goal, with or without a reason.
pub fn says_impossible(text: &str) -> bool {
    phrase(text, "The goal is impossible").is_some()
}

/// If `text` begins with the words that introduce a start state, the text from that state on.
pub fn at_start_state<'t>(instance: &Instance, text: &'t str) -> Option<&'t str> {
    let rest = phrase(text, "start").or_else(|| phrase(text, "It starts from"))?;
    begins_with_state(instance, rest).then_some(rest)
}

pub fn begins_with_state(instance: &Instance, text: &str) -> bool {
    let first = instance.case.rules.variables.first();
    first.is_some_and(|variable| phrase(text, &format!("{} =", variable.name)).is_some())
}

/// If `text` begins with the description of `state`, the text after that description.
pub fn after_state<'t>(instance: &Instance, text: &'t str, state: &[u64]) -> Option<&'t str> {
    let rest = phrase(text, &printable(&instance.describe(state)))?;
    let rest = rest.strip_prefix('.').unwrap_or(rest);
    rest.chars().next().is_none_or(char::is_whitespace).then_some(rest)
}

/// The text after "(cost 2)".
pub fn after_cost(text: &str) -> Option<&str> {
    after_number(phrase(text, "(cost")?)?.strip_prefix(')')
}

/// The number in a leading label such as "3." or "3)", and the text after the label.
pub fn label(text: &str) -> Option<(usize, &str)> {
    let (digits, rest) = split_digits(text);
    let rest = rest.strip_prefix(['.', ')'])?;
    let is_followed = !rest.trim_start().is_empty() && split_digits(rest).0.is_empty();
    digits.parse().ok().filter(|_| is_followed).map(|number| (number, rest))
}

fn phrase<'t>(text: &'t str, words: &str) -> Option<&'t str> {
    strip(text.trim_start(), words)
}

/// The text after a leading number, which may have a minus sign and commas between its thousands.
fn after_number(text: &str) -> Option<&str> {
    let text = text.trim_start();
    let (digits, mut rest) = split_digits(text.strip_prefix('-').unwrap_or(text));
    while let Some((thousands, further)) = rest.strip_prefix(',').map(split_digits)
        && thousands.len() == 3
    {
        rest = further;
    }
    (!digits.is_empty()).then_some(rest)
}
