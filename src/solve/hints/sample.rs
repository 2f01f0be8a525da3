//! Tests of a hint on a sample of states. A test can show that a hint is wrong, and shows that it is right only if the
//! sample is every reachable state.
//!
//! The size of a sample goes by counted work, so every run tests the same states.

use super::estimate::{find_misjudged_solution, require_bound_along};
use crate::base::limits::{During, Halt, Limit, Run, Task, unless_failed};
use crate::engine::Space;
use crate::lang::instance::Walk;

/// The states of a search, for each that is added to a sample.
const SEARCHED_PER_SAMPLED: u64 = 16;
/// The most states in a sample.
const MAX_SAMPLE: u64 = 500_000;
/// The fewest steps of the evaluator that a state is taken to need.
const STEPS_PER_STATE: u64 = 20;

#[derive(Clone, Copy)]
pub enum Thoroughness {
    /// Adds under a millisecond to a run.
    Quick,
    /// Adds some hundredths of a second.
    Careful,
    /// Takes about a second, which is enough for every state of a small case.
    Full,
}

/// How many states to test, beside a search that has visited so many.
fn sample_size(space: &Space, thoroughness: Thoroughness, searched: u64) -> Run<usize> {
    let factor = match thoroughness {
        Thoroughness::Quick => 1,
        Thoroughness::Careful => 1 << 7,
        Thoroughness::Full => 1 << 12,
    };
    // An input may have a million cases. With a share that falls in this way, all take as long as 15 would.
    let steps = space.settings.thresholds.sample_steps * factor / space.case.number.max(1);
    let per_state = if steps < STEPS_PER_STATE { None } else { unless_failed(steps_at_start(space))? };
    let affordable = per_state.map_or(0, |per_state| steps / per_state);
    Ok((affordable + searched / SEARCHED_PER_SAMPLED).min(MAX_SAMPLE) as usize)
}

/// The evaluator's steps for testing the first start.
fn steps_at_start(space: &Space) -> Run<u64> {
    let Some(start) = space.starts.chunks(space.width()).next() else { return Ok(STEPS_PER_STATE) };
    let (mut machine, mut successors) = (space.machine_at(start), 0);
    machine.each_move(&mut |_, attempt| {
        successors += u64::from(attempt.outcome.is_ok());
        Ok(())
    })?;
    let for_moves = machine.steps;
    machine.standardize()?;
    Ok(STEPS_PER_STATE + for_moves + (machine.steps - for_moves) * (1 + successors))
}

/// Fails with two states that show the symmetry to be wrong, if the sample has any.
pub fn test_symmetry(space: &Space, thoroughness: Thoroughness, searched: u64) -> Run<()> {
    let found = sample_size(space, thoroughness, searched).and_then(|size| space.find_asymmetry(size));
    match evidence(found)? {
        Some(asymmetry) => Err(space.wrong_symmetry(Some(asymmetry)).into()),
        None => Ok(()),
    }
}

/// Fails with moves that show the estimate to be wrong, if the states around the starts and a solution have any.
pub fn test_estimate(space: &Space, solution: Option<&Walk>, thoroughness: Thoroughness) -> Run<()> {
    let found =
        sample_size(space, thoroughness, 0).and_then(|size| find_misjudged_solution(space, solution, size));
    evidence(found)?.map_or(Ok(()), |walk| require_bound_along(space, &walk))
}

/// What a test has found. A sample has states that a search need not meet, so a rule that fails in one of them says
/// nothing of the hint, and neither does a lack of memory.
fn evidence<T>(found: Run<Option<T>>) -> Run<Option<T>> {
    match found {
        Err(halt) if matches!(halt, Halt::Error(_)) || halt.is(Limit::Memory) => Ok(None),
        found => found.during(Task::Hints),
    }
}
