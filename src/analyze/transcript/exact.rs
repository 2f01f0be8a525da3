//! A list in which every name is spelt as the file spells it.
//!
//! In each state the longest name among the available moves is taken, so readings may divide the text
//! differently. They are all followed, a position in the text at a time.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::spelling::{splits_number, strip};
use super::trail::{Ends, Trail};
use super::{IllegalMove, Readings, no_such_move, skip};
use crate::base::limits::Run;
use crate::engine::Space;

/// A move that a text names and that is not available, and the text after it.
pub struct Refused<'t> {
    name: String,
    cause: String,
    unread: &'t str,
}

pub fn follow(space: &Space, text: &str, made: usize) -> Run<Readings> {
    let (mut trail, starts) = Trail::new(space);
    // The text that is left at each node.
    let mut unread = vec![skip(text); starts.len()];
    // By the length of that text.
    let mut frontier: BTreeMap<usize, Ends> = BTreeMap::from([(skip(text).len(), starts)]);
    let mut furthest = 0;
    while let Some((left, ends)) = frontier.pop_last() {
        if left == 0 {
            return Ok(Ok(trail.walks_to(&ends)));
        }
        furthest = ends[0];
        for parent in ends.into_values() {
            for (step, rest) in longest(trail.steps_from(parent)?, |step| &step.name, unread[parent]) {
                if !splits_refused_number(space, &trail.step(parent).state, unread[parent], rest)?
                    && trail.extend(parent, step, frontier.entry(rest.len()).or_default())
                {
                    unread.push(rest);
                }
            }
        }
    }
    illegal(space, &trail, &unread, furthest, made).map(Err)
}

/// Whether a name has been read out of a longer number that is a refused move, as `1` may be out of `12`.
fn splits_refused_number(space: &Space, state: &[u64], text: &str, rest: &str) -> Run<bool> {
    let splits = splits_number(&text[..text.len() - rest.len()], rest);
    Ok(splits && refusal(space, state, text)?.is_some_and(|longer| longer.unread.len() < rest.len()))
}

fn illegal(space: &Space, trail: &Trail, unread: &[&str], node: usize, made: usize) -> Run<IllegalMove> {
    let mut walk = trail.walk_to(node);
    let mut refused = refusal(space, walk.end(), unread[node])?;
    // The last move may have been read out of the beginning of a longer name, which is refused.
    if let Some(parent) = trail.parent(node)
        && let Some(longer) = refusal(space, &trail.step(parent).state, unread[parent])?
        && longer.unread.len() < unread[node].len()
    {
        walk.steps.pop();
        refused = Some(longer);
    }
    let number = made + walk.steps.len() + 1;
    let problem = match refused {
        Some(Refused { name, cause, .. }) => format!("Move {number}, {name}, is illegal: {cause}."),
        None => no_such_move(space, walk.end(), number, unread[node])?,
    };
    Ok(IllegalMove { walk, problem, unread: unread[node].len() })
}

/// The refused move that `text` begins with.
pub fn refusal<'t>(space: &Space, state: &[u64], text: &'t str) -> Run<Option<Refused<'t>>> {
    let first = longest(space.refusals(state)?, |(name, _)| name, text).into_iter().next();
    Ok(first.map(|((name, cause), unread)| Refused { name, cause, unread }))
}

/// The moves with the longest name that `text` begins with, each with the text after it.
fn longest<T>(moves: Vec<T>, name: impl Fn(&T) -> &String, text: &str) -> Vec<(T, &str)> {
    let matches =
        moves.into_iter().filter_map(|move_| strip(text, name(&move_)).map(|rest| (move_, skip(rest))));
    matches.min_set_by_key(|(_, rest)| rest.len())
}
