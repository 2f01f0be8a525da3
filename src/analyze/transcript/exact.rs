//! Parses a move list in which every name is spelt exactly as the puzzle file spells it.
//!
//! In each state, the parser takes the longest available move name that the text begins with (maximal munch). Different
//! states offer different names, so different readings may split the text differently. All readings are followed
//! together, in order of their position in the text.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::reading_tree::{Ends, ReadingTree};
use super::spelling::{splits_number, strip};
use super::{IllegalMove, Readings, no_such_move, skip};
use crate::base::limits::Run;
use crate::engine::Space;

/// A move that the text names but that is not available, with the reason and the text after the name.
pub struct RefusedMove<'t> {
    name: String,
    cause: String,
    unread: &'t str,
}

/// Parses `text` from each start state. Messages number the moves as if `made` moves came before the list.
pub fn parse(space: &Space, text: &str, made: usize) -> Run<Readings> {
    let (mut tree, starts) = ReadingTree::new(space);
    // The unread text at each node of the tree.
    let mut unread = vec![skip(text); starts.len()];
    // The readings still to be extended, keyed by the length of their unread text.
    let mut frontier: BTreeMap<usize, Ends> = BTreeMap::from([(skip(text).len(), starts)]);
    let mut furthest = 0;
    while let Some((left, ends)) = frontier.pop_last() {
        if left == 0 {
            return Ok(Ok(tree.walks_to(&ends)));
        }
        furthest = ends[0];
        for parent in ends.into_values() {
            for (step, rest) in longest(tree.steps_from(parent)?, |step| &step.name, unread[parent]) {
                if !splits_refused_number(space, &tree.step(parent).state, unread[parent], rest)?
                    && tree.extend(parent, step, frontier.entry(rest.len()).or_default())
                {
                    unread.push(rest);
                }
            }
        }
    }
    illegal(space, &tree, &unread, furthest, made).map(Err)
}

/// Whether the name just read is only the start of a longer number that names an unavailable move, as `1` is of `12`.
fn splits_refused_number(space: &Space, state: &[u64], text: &str, rest: &str) -> Run<bool> {
    let splits = splits_number(&text[..text.len() - rest.len()], rest);
    Ok(splits && refusal(space, state, text)?.is_some_and(|longer| longer.unread.len() < rest.len()))
}

/// Explains why the reading that ends at `node` cannot go on.
fn illegal(space: &Space, tree: &ReadingTree, unread: &[&str], node: usize, made: usize) -> Run<IllegalMove> {
    let mut walk = tree.walk_to(node);
    let mut refused = refusal(space, walk.end(), unread[node])?;
    // The last move read may be a prefix of a longer name whose move is unavailable. If so, blame the longer name.
    if let Some(parent) = tree.parent(node)
        && let Some(longer) = refusal(space, &tree.step(parent).state, unread[parent])?
        && longer.unread.len() < unread[node].len()
    {
        walk.steps.pop();
        refused = Some(longer);
    }
    let number = made + walk.steps.len() + 1;
    let problem = match refused {
        Some(RefusedMove { name, cause, .. }) => format!("Move {number}, {name}, is illegal: {cause}."),
        None => no_such_move(space, walk.end(), number, unread[node])?,
    };
    Ok(IllegalMove { walk, problem, unread: unread[node].len() })
}

/// The unavailable move whose name `text` begins with, if any.
pub fn refusal<'t>(space: &Space, state: &[u64], text: &'t str) -> Run<Option<RefusedMove<'t>>> {
    let first = longest(space.refusals(state)?, |(name, _)| name, text).into_iter().next();
    Ok(first.map(|((name, cause), unread)| RefusedMove { name, cause, unread }))
}

/// The moves with the longest name that `text` begins with, each with the text after it.
fn longest<T>(moves: Vec<T>, name: impl Fn(&T) -> &String, text: &str) -> Vec<(T, &str)> {
    let matches =
        moves.into_iter().filter_map(|move_| strip(text, name(&move_)).map(|rest| (move_, skip(rest))));
    matches.min_set_by_key(|(_, rest)| rest.len())
}
