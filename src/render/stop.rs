//! What is said of work that a limit has cut short.

use std::fmt::Display;

use crate::base::diagnostic::counted;
use crate::base::limits::{Bound, Limit, Progress, Stop, Task, ValueBounds};

/// Which limit stopped the work, what that was, and how far any search had got.
pub fn describe(stop: Stop) -> String {
    describe_seeking("solution", stop)
}

/// The same, where a way to the goal has another name.
pub fn describe_seeking(sought: &str, stop: Stop) -> String {
    let Stop { limit, progress: Progress { depth, states }, bound, task, .. } = stop;
    let mut text = cause(limit).to_owned();
    if let Some(task) = task {
        text += &format!(", while {}", doing(task));
    }
    if states > 0 && depth == 0 && stop.value.is_some() {
        text += &format!(", after {}", counted(states, "position"));
    } else if states > 0 {
        text += &format!(", at depth {depth} after {}", counted(states, "state"));
    }
    if let Some(bound) = bound.filter(|bound| bound.value() != 0) {
        text += &format!("; {}", bound_on(sought, bound));
    }
    for known in stop.value.into_iter().flat_map(bounds_on_value) {
        text += &format!("; {known}");
    }
    text
}

fn bounds_on_value(bounds: ValueBounds) -> Vec<String> {
    let ruled_out = |player: &str, fewest: Option<u32>| match fewest {
        None => Some(format!("{player} cannot force a win")),
        Some(fewest) => {
            (fewest > 1).then(|| format!("{player} cannot force a win in fewer than {fewest} moves"))
        }
    };
    match bounds {
        ValueBounds::Verdict { to_win, to_lose } => {
            [ruled_out("the player to move", to_win), ruled_out("the opponent", to_lose)]
                .into_iter()
                .flatten()
                .collect()
        }
        ValueBounds::Margin { low, high } => range_of("the margin", low, high).into_iter().collect(),
        ValueBounds::Number { low, high } => range_of("the value", low, high).into_iter().collect(),
    }
}

fn range_of<T: Display>(subject: &str, low: Option<T>, high: Option<T>) -> Option<String> {
    match (low, high) {
        (Some(low), Some(high)) => Some(format!("{subject} is at least {low} and at most {high}")),
        (Some(low), None) => Some(format!("{subject} is at least {low}")),
        (None, Some(high)) => Some(format!("{subject} is at most {high}")),
        (None, None) => None,
    }
}

/// A note and a help for a stop in the confirming of an answer, if that was to do without these hints.
pub fn trust_advice(hints: &[&str]) -> Option<(String, String)> {
    let (subject, verb, pronoun) = match hints {
        [] => return None,
        [hint] => (format!("the file's {hint}"), "is", "it"),
        _ => (format!("the file's {}", hints.join(" and ")), "are", "them"),
    };
    let note =
        format!("{subject} {verb} not proved, and this search was to confirm the answer without {pronoun}");
    let help = format!(
        "if you are sure of {pronoun}, write `trust = {hints:?}` at the top of the file, or give `--trust {}`",
        hints.join(",")
    );
    Some((note, help))
}

fn doing(task: Task) -> &'static str {
    match task {
        Task::Input => "reading the input",
        Task::Definition(_) => "computing a definition",
        Task::Starts => "building the start states",
        Task::Compiling => "compiling the rules",
        Task::Actions => "deriving actions from the moves",
        Task::Tables => "building a table",
        Task::Algebra => "working on the algebra of the moves",
        Task::Proof => "looking for a proof that the goal is impossible",
        Task::Hints => "testing the file's hints",
        Task::Replay => "replaying the moves that were found",
        Task::Analysis => "analysing the states",
        Task::Ordering => "putting the states in order",
        Task::Output => "preparing the answer",
    }
}

pub fn cause(limit: Limit) -> &'static str {
    match limit {
        Limit::Memory => "stopped at the limit on memory",
        Limit::States => "stopped at the limit on states",
        Limit::Time => "stopped at the limit on time",
        Limit::Interrupt => "interrupted",
        Limit::Peer => "stopped for want of another process",
        Limit::Unconfirmed => "stopped before the answer was confirmed",
    }
}

pub fn bound(bound: Bound) -> String {
    bound_on("solution", bound)
}

fn bound_on(sought: &str, bound: Bound) -> String {
    match bound {
        Bound::Moves(moves) => format!("no {sought} has fewer than {}", counted(moves as u64, "move")),
        Bound::LeastCost(cost) => format!("no {sought} costs less than {cost}"),
        Bound::GreatestCost(cost) => format!("no {sought} is worth more than {cost}"),
    }
}
