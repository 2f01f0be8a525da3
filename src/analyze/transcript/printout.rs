//! Recognizes the text that `solve` prints around the moves of a solution, so that its output can be read back as a
//! move list.
//!
//! Each part is recognized by its words and never by its position on a line, so that no move is skipped along with it.

use super::spelling::strip;
use super::split_digits;
use crate::base::diagnostic::{one_line, printable};
use crate::lang::instance::Instance;

/// The most lines that `solve --trace` prints before the start.
const MAX_VERDICT_LINES: usize = 4;

/// The text after "Solved in 5 moves, at a cost of 17. This is proved best."
pub fn after_heading(text: &str) -> Option<&str> {
    let rest = after_number(strip(text, "Solved in")?)?;
    let rest = phrase(rest, "moves").or_else(|| phrase(rest, "move"))?;
    let with_cost = rest.strip_prefix(',').and_then(|rest| {
        after_number(phrase(rest, "at a cost of").or_else(|| phrase(rest, "for a gain of"))?)
    });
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

/// The text after "(cost 2)" or "(gain 2)".
pub fn after_cost(text: &str) -> Option<&str> {
    after_number(phrase(text, "(cost").or_else(|| phrase(text, "(gain"))?)?.strip_prefix(')')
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

/// If `text` is laid out as `--trace` prints it, the text from the line that is labelled `start`, and that line's indent.
/// What comes before that line is the verdict.
pub fn at_trace(text: &str) -> Option<(&str, usize)> {
    let is_start = |line: &str| {
        line.trim_start().strip_prefix("start").is_some_and(|rest| rest.is_empty() || rest.starts_with("  "))
    };
    let starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1));
    let mut lines = starts.map(|at| &text[at..]).take(MAX_VERDICT_LINES + 1);
    let trace = lines.find(|rest| is_start(rest.lines().next().unwrap_or_default()))?;
    // A list whose first move is called `start` is no trace.
    let next = after_picture(trace, indent(trace)).trim_start();
    let is_trace =
        if next.is_empty() { after_heading(text).is_some() } else { matches!(label(next), Some((1, _))) };
    is_trace.then(|| (trace, indent(trace)))
}

/// The text after the first line and the rest of its picture. A picture stands to the right of the word `start`.
pub fn after_picture(text: &str, start_indent: usize) -> &str {
    let is_drawn = |line: &&str| line.trim().is_empty() || indent(line) > start_indent + "start".len();
    let mut lines = text.split_inclusive('\n');
    let first = lines.next().map_or(0, str::len);
    &text[first + lines.take_while(is_drawn).map(str::len).sum::<usize>()..]
}

/// The move's name in a line of a trace, which is cut off after its label. The name is the longest of `names` that ends
/// where a cost or a picture can begin. If there is none, it is all before the first wide gap.
pub fn traced_name<'t, 'n>(line: &'t str, names: impl IntoIterator<Item = &'n str>) -> &'t str {
    let ends_name = |rest: &&str| rest.trim().is_empty() || rest.starts_with("  ") || rest.starts_with(" (");
    let rests = names.into_iter().filter_map(|name| line.strip_prefix(&*one_line(name))).filter(ends_name);
    match rests.map(str::len).min() {
        Some(rest) => &line[..line.len() - rest],
        None => line.split("  ").next().unwrap_or(line),
    }
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}
