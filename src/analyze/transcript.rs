//! Reads a list of move names, as a person or this program writes it, into walks.
//!
//! A list does not say which start it begins from, and two moves may share a name, so it can have several
//! readings. They are all followed, a position in the text at a time.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use crate::diagnostic::{counted, shorten};
use crate::engine::Space;
use crate::instance::{Step, Walk, abridge};
use crate::limits::Run;
use crate::search;
use crate::typing::rules::Objective;

/// Why a list of moves cannot be followed to its end.
pub struct Stumble {
    /// The moves that could be made.
    pub walk: Walk,
    pub problem: String,
    /// How much of the text was left.
    unread: usize,
}

/// The best reading that ends in each state, of which there is at least one.
pub type Readings = Result<Vec<Walk>, Stumble>;

/// A state reached by a part of the text, the node before it, and the text that was left there.
struct Node<'t> {
    step: Step,
    parent: Option<usize>,
    badness: i128,
    unread: &'t str,
}

/// A move that a text names and that is not available, and the text after it.
struct Refused<'t> {
    name: String,
    cause: String,
    unread: &'t str,
}

/// Messages number the moves as if so many had been `made` before them.
pub fn read(space: &Space, text: &str, made: usize) -> Run<Readings> {
    let text = skip(text);
    let (word, rest) = text.split_at(text.find(is_separator).unwrap_or(text.len()));
    let plain = follow(space, text, made)?;
    let Ok(promised) = word.parse::<usize>() else { return Ok(plain) };
    if plain.as_ref().is_ok_and(|walks| walks[0].names().next().is_some_and(|name| name.len() >= word.len()))
    {
        return Ok(plain);
    }
    let counted_reading = follow(space, rest, made)?.and_then(|mut walks| {
        let walk = walks[0].clone();
        let listed = counted(walk.steps.len(), "move");
        walks.retain(|walk| walk.steps.len() == promised);
        let problem = format!("The list begins with the number {promised}, but it has {listed}.");
        if walks.is_empty() { Err(Stumble { walk, problem, unread: 0 }) } else { Ok(walks) }
    });
    Ok(match (counted_reading, plain) {
        (Ok(walks), _) | (_, Ok(walks)) => Ok(walks),
        (Err(counted), Err(plain)) => {
            let is_name = plain.unread <= rest.len() || is_refused(space, &plain, text)?;
            let reads_further = counted.unread < plain.unread && !counted.walk.steps.is_empty();
            Err(if is_name && !reads_further { plain } else { counted })
        }
    })
}

fn is_refused(space: &Space, stumble: &Stumble, text: &str) -> Run<bool> {
    Ok(!space.starts.is_empty() && refusal(space, stumble.walk.end(), text)?.is_some())
}

fn follow(space: &Space, text: &str, made: usize) -> Run<Readings> {
    let (mut nodes, unread) = (Vec::new(), skip(text));
    // By the length of the text that is left, the best node for each state.
    let mut frontier: BTreeMap<usize, IndexMap<Vec<u64>, usize>> = BTreeMap::new();
    for start in space.starts.chunks(space.width()) {
        frontier.entry(unread.len()).or_default().insert(start.to_vec(), nodes.len());
        let step = Step { rule: 0, name: String::new(), cost: 0, state: start.to_vec() };
        nodes.push(Node { step, parent: None, badness: 0, unread });
    }
    let mut furthest = None;
    while let Some((left, reached)) = frontier.pop_last() {
        if left == 0 {
            return Ok(Ok(reached.values().map(|&node| walk_to(&nodes, node)).collect()));
        }
        furthest = reached.values().next().copied();
        for (state, parent) in reached {
            space.limits().poll()?;
            let steps = space.steps_from(&state).map_err(|halt| walk_to(&nodes, parent).blame(halt))?;
            for (step, unread) in longest(steps, |step| &step.name, nodes[parent].unread) {
                let badness = worsen(space.case.rules.objective, nodes[parent].badness, step.cost);
                let best = frontier.entry(unread.len()).or_default().entry(step.state.clone());
                let best = best.or_insert(nodes.len());
                if nodes.get(*best).is_none_or(|rival| badness < rival.badness) {
                    *best = nodes.len();
                    nodes.push(Node { step, parent: Some(parent), badness, unread });
                }
            }
        }
    }
    Ok(Err(match furthest {
        Some(node) => stumble(space, &nodes, node, made)?,
        None => {
            let walk = Walk { start: Vec::new(), steps: Vec::new() };
            Stumble { walk, problem: "There is no start state.".into(), unread: text.len() }
        }
    }))
}

fn stumble(space: &Space, nodes: &[Node], node: usize, made: usize) -> Run<Stumble> {
    let (mut walk, unread) = (walk_to(nodes, node), nodes[node].unread);
    let mut refused = refusal(space, walk.end(), unread)?;
    // The last move may have been read out of the beginning of a longer name, which is refused.
    if let Some(parent) = nodes[node].parent.map(|parent| &nodes[parent])
        && let Some(longer) = refusal(space, &parent.step.state, parent.unread)?
        && longer.unread.len() < unread.len()
    {
        walk.steps.pop();
        refused = Some(longer);
    }
    let number = made + walk.steps.len() + 1;
    let problem = match refused {
        Some(Refused { name, cause, .. }) => format!("Move {number}, {name}, is illegal: {cause}."),
        None => {
            let available = space.steps_from(walk.end())?;
            let names = abridge(available.iter().map(|step| step.name.as_str()).collect());
            let written = shorten(unread.lines().next().unwrap_or_default(), 30);
            let offer = if available.is_empty() {
                "No move is available".into()
            } else {
                format!("Available are {names}")
            };
            format!("Move {number}, at `{written}`, is illegal: there is no such move. {offer}.")
        }
    };
    Ok(Stumble { walk, problem, unread: unread.len() })
}

/// The refused move that `text` begins with.
fn refusal<'t>(space: &Space, state: &[u64], text: &'t str) -> Run<Option<Refused<'t>>> {
    let first = longest(space.refusals(state)?, |(name, _)| name, text).into_iter().next();
    Ok(first.map(|((name, cause), unread)| Refused { name, cause, unread }))
}

/// The moves with the longest name that `text` begins with, each with the text after it.
fn longest<T>(moves: Vec<T>, name: impl Fn(&T) -> &String, text: &str) -> Vec<(T, &str)> {
    let matches = moves.into_iter().filter_map(|move_| strip(text, name(&move_)).map(|rest| (move_, rest)));
    itertools::Itertools::min_set_by_key(matches, |(_, rest)| rest.len())
}

/// What follows `name` at the beginning of `text`. One run of white space matches another.
fn strip<'t>(text: &'t str, name: &str) -> Option<&'t str> {
    let mut words = skip(name).split_whitespace();
    let rest = text.strip_prefix(words.next()?)?;
    words
        .try_fold(rest, |rest, word| rest.strip_prefix(char::is_whitespace)?.trim_start().strip_prefix(word))
        .map(skip)
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || c == ','
}

fn skip(text: &str) -> &str {
    text.trim_start_matches(is_separator)
}

/// Less is better, whatever the objective. A walk of no moves has badness 0.
pub fn badness(space: &Space, walk: &Walk) -> i128 {
    walk.steps.iter().fold(0, |badness, step| worsen(space.case.rules.objective, badness, step.cost))
}

/// How bad a walk is after one more move.
fn worsen(objective: Objective, badness: i128, cost: i64) -> i128 {
    match objective {
        Objective::MinSum => badness + i128::from(cost),
        Objective::MaxSum => badness - i128::from(cost),
        bottleneck => badness.max(search::Objective::from(bottleneck).extend(0, cost).into()),
    }
}

fn walk_to(nodes: &[Node], node: usize) -> Walk {
    let chain = std::iter::successors(Some(node), |&node| nodes[node].parent);
    let mut steps: Vec<_> = chain.map(|node| nodes[node].step.clone()).collect();
    let start = steps.pop().map(|step| step.state).unwrap_or_default();
    steps.reverse();
    Walk { start, steps }
}
