//! A proof of "impossible" never contradicts a plain search.

use fastrand::Rng;

use super::grammar::File;
use super::harness::{Specimen, ensure, for_all, on_eval, told};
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

#[test]
fn many_random_puzzles_have_a_proof() {
    let (settings, mut from_moves, mut from_states) = (on_eval(), 0, 0);
    for case in (0..150).flat_map(|seed| puzzle(&mut Rng::with_seed(seed)).load()) {
        let Ok(space) = Space::new(&case, &settings) else { continue };
        let plain = Plain::search(&space, 100);
        let has_proof = |states: Option<&[u64]>| u32::from(matches!(prove(&space, states), Ok(Some(_))));
        from_moves += has_proof(None);
        if plain.halt.is_none() && !space.is_symmetric() {
            from_states += has_proof(Some(&plain.states()));
        }
    }
    println!("{from_moves} proofs from the moves, and {from_states} from the states");
    assert!(from_moves >= 25 && from_states >= 15);
}
