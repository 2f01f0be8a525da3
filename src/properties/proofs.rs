//! A proof of "impossible" never contradicts a plain search.

use fastrand::Rng;

use super::grammar::File;
use super::harness::{ensure, for_all, on_eval, told};
use super::plain::Plain;
use crate::invariant::prove;
use crate::space::Space;

const MAX_STATES: u64 = 600;

fn puzzle(rng: &mut Rng) -> File {
    if rng.u8(..4) == 0 { File::any(rng) } else { File::regular(rng) }
}

#[test]
fn what_is_proved_impossible_is_never_reached() {
    for_all(600, puzzle, |_, case, _| {
        let settings = on_eval();
        let Ok(space) = Space::new(case, &settings) else { return Ok(()) };
        let plain = Plain::search(&space, MAX_STATES);
        let mut proofs = vec![told(case, prove(&space, None))?];
        // Neither a part of the states nor one of each form can stand for them all.
        if plain.halt.is_none() && !space.is_symmetric() {
            proofs.push(told(case, prove(&space, Some(&plain.states())))?);
        }
        let Some(goal) = plain.reached.values().find(|reached| reached.is_goal) else { return Ok(()) };
        ensure(proofs.iter().all(Option::is_none), || {
            let goal = case.describe(&space.layout.unpack(&goal.state));
            format!("the goal {goal} is reached, but the moves and the states prove {proofs:?}")
        })
    });
}
