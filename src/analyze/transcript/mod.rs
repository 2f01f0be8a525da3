//! Parses a list of move names, as a person or this program writes it, into walks.
//!
//! A list does not say which start state it begins from, and two moves may share a name. So a list can have several
//! readings, each of which is a walk that fits the text. The [`exact`] parser is tried first, and the [`loose`] parser
//! only if that fails, so a list that spells every name exactly is never reinterpreted.

mod exact;
mod loose;
mod printout;
mod reading_tree;
mod repeats;
mod spelling;
mod turns;

use crate::base::diagnostic::{counted, shorten};
use crate::base::limits::Run;
use crate::engine::Space;
use crate::lang::instance::{Walk, abridge};
pub use printout::says_impossible;

/// Why a list of moves cannot be followed to its end.
pub struct IllegalMove {
    /// The legal moves before the problem.
    pub walk: Walk,
    pub problem: String,
    /// How many bytes of the text were left unread. Of two failed parses, the one that read further is reported.
    unread: usize,
}

/// For each state in which the list can end, the best walk that ends there. There is at least one.
pub type Readings = Result<Vec<Walk>, IllegalMove>;

/// Parses a move list. Messages number the moves as if `made` moves came before the list.
pub fn read(space: &Space, text: &str, made: usize) -> Run<Readings> {
    read_with_exactness(space, text, made).map(|(readings, _)| readings)
}

/// Like [`read`], but also returns whether the list spells every name exactly as the file does.
pub fn read_with_exactness(space: &Space, text: &str, made: usize) -> Run<(Readings, bool)> {
    if space.starts.is_empty() {
        let walk = Walk { start: Vec::new(), steps: Vec::new() };
        return Ok((
            Err(IllegalMove { walk, problem: "There is no start state.".into(), unread: text.len() }),
            false,
        ));
    }
    let strict = match with_or_without_length(space, text, |text| exact::parse(space, text, made))? {
        Ok(walks) => return Ok((Ok(walks), true)),
        Err(illegal) => illegal,
    };
    let lenient = with_or_without_length(space, text, |text| loose::parse(space, text, made))?;
    Ok((lenient.map_err(|lenient| if lenient.unread <= strict.unread { lenient } else { strict }), false))
}

/// Runs `parse` on a list whose first word may be either a move or the number of moves in the list.
fn with_or_without_length(space: &Space, text: &str, parse: impl Fn(&str) -> Run<Readings>) -> Run<Readings> {
    let text = skip(text);
    let (word, rest) = text.split_at(text.find(is_separator).unwrap_or(text.len()));
    let plain = parse(text)?;
    let Some(promised) = word.parse::<usize>().ok().filter(|_| !word.starts_with('+')) else {
        return Ok(plain);
    };
    if plain.as_ref().is_ok_and(|walks| walks[0].names().next().is_some_and(|name| name.len() >= word.len()))
    {
        return Ok(plain);
    }
    let counted_reading = parse(rest)?.and_then(|mut walks| {
        let walk = walks[0].clone();
        let listed = counted(walk.steps.len(), "move");
        walks.retain(|walk| walk.steps.len() == promised);
        let problem = format!("The list begins with the number {promised}, but it has {listed}.");
        if walks.is_empty() { Err(IllegalMove { walk, problem, unread: 0 }) } else { Ok(walks) }
    });
    Ok(match (counted_reading, plain) {
        (Ok(walks), _) | (_, Ok(walks)) => Ok(walks),
        (Err(counted), Err(plain)) => {
            let is_name =
                plain.unread <= rest.len() || exact::refusal(space, plain.walk.end(), text)?.is_some();
            let reads_further = counted.unread < plain.unread && !counted.walk.steps.is_empty();
            Err(if is_name && !reads_further { plain } else { counted })
        }
    })
}

/// The message for when `unread` does not begin with the name of any move.
fn no_such_move(space: &Space, state: &[u64], number: usize, unread: &str) -> Run<String> {
    let available = space.steps_from(state)?;
    let names = abridge(available.iter().map(|step| step.name.as_str()).collect());
    let offer =
        if available.is_empty() { "No move is available".into() } else { format!("Available are {names}") };
    Ok(format!("Move {number}, at {}, is illegal: there is no such move. {offer}.", quote(unread)))
}

/// The beginning of `text` in backticks, to show a position in a message.
fn quote(text: &str) -> String {
    format!("`{}`", shorten(text.lines().next().unwrap_or_default(), 30))
}

/// The digits that a text begins with, and the rest.
fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()))
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || c == ','
}

fn skip(text: &str) -> &str {
    text.trim_start_matches(is_separator)
}
