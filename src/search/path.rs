//! Paths, and path reconstruction for the searches that store the states of a path but not its moves.

use super::objective::Score;
use super::{Expand, Successors, System};
use crate::base::limits::Run;

/// A path as a list of *choices*: the index of a start state, and then the index of each move among those available.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Path(pub Vec<u32>);

/// Reconstructs a path through concrete states that have the given standard forms, the first of which is a start's.
/// Where several moves lead to the next form, it takes the first of those whose cost has the least `score`.
pub fn retrace<'f>(
    system: &impl System,
    forms: impl Iterator<Item = &'f [u64]>,
    score: impl Fn(i64) -> Score,
) -> Run<Path> {
    let (mut worker, mut out) = (system.worker(), Successors::new(system));
    let (mut path, mut state) = (Path::default(), Vec::new());
    for form in forms {
        if path.0.is_empty() {
            out.start(system, &mut worker)?;
        } else {
            worker.expand(&state, 1, &mut out)?;
        }
        let leads_there = |&choice: &usize| out.key(choice) == form && !out.is_self_loop(choice, &state);
        let best = (0..out.len()).filter(leads_there).min_by_key(|&choice| score(out.cost(choice)));
        let choice = best.ok_or_else(|| system.inconsistent())?;
        out.state(choice).clone_into(&mut state);
        path.0.push(choice as u32);
    }
    Ok(path)
}
