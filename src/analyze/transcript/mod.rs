//! Reads a list of move names, as a person or this program writes it, into walks.
//!
//! A list does not say which start it begins from, and two moves may share a name, so it can have several
//! readings. A list that spells every name exactly means just that. Only one that does not is read loosely.

mod exact;
mod loose;
mod printout;
mod repeats;
mod spelling;
mod trail;

use crate::base::diagnostic::{counted, shorten};
use crate::base::limits::Run;
use crate::engine::Space;
use crate::lang::instance::{Walk, abridge};
pub use printout::says_impossible;

/// Why a list of moves cannot be followed to its end.
pub struct IllegalMove {
    /// The moves that could be made.
    pub walk: Walk,
    pub problem: String,
    /// How much of the text was left.
    unread: usize,
}

/// The best reading that ends in each state, of which there is at least one.
pub type Readings = Result<Vec<Walk>, IllegalMove>;

/// Messages number the moves as if so many had been `made` before them.
pub fn read(space: &Space, text: &str, made: usize) -> Run<Readings> {
    read_telling_how(space, text, made).map(|(readings, _)| readings)
}

/// Also says whether the list spells every name as the file does.
pub fn read_telling_how(space: &Space, text: &str, made: usize) -> Run<(Readings, bool)> {
    if space.starts.is_empty() {
        let walk = Walk { start: Vec::new(), steps: Vec::new() };
        return Ok((
            Err(IllegalMove { walk, problem: "There is no start state.".into(), unread: text.len() }),
            false,
        ));
    }
    let strict = match with_or_without_length(space, text, |text| exact::follow(space, text, made))? {
        Ok(walks) => return Ok((Ok(walks), true)),
        Err(illegal) => illegal,
    };
    let lenient = with_or_without_length(space, text, |text| loose::follow(space, text, made))?;
    Ok((lenient.map_err(|lenient| if lenient.unread <= strict.unread { lenient } else { strict }), false))
}

/// Follows a list that may begin with the number of its moves.
fn with_or_without_length(
    space: &Space,
    text: &str,
    follow: impl Fn(&str) -> Run<Readings>,
) -> Run<Readings> {
    let text = skip(text);
    let (word, rest) = text.split_at(text.find(is_separator).unwrap_or(text.len()));
    let plain = follow(text)?;
    let Some(promised) = word.parse::<usize>().ok().filter(|_| !word.starts_with('+')) else {
        return Ok(plain);
    };
    if plain.as_ref().is_ok_and(|walks| walks[0].names().next().is_some_and(|name| name.len() >= word.len()))
    {
        return Ok(plain);
    }
    let counted_reading = follow(rest)?.and_then(|mut walks| {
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

/// The problem with a move that has no name like the beginning of `unread`.
fn no_such_move(space: &Space, state: &[u64], number: usize, unread: &str) -> Run<String> {
    let available = space.steps_from(state)?;
    let names = abridge(available.iter().map(|step| step.name.as_str()).collect());
    let offer =
        if available.is_empty() { "No move is available".into() } else { format!("Available are {names}") };
    Ok(format!("Move {number}, at {}, is illegal: there is no such move. {offer}.", quote(unread)))
}

/// The beginning of a text, to point at it.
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
