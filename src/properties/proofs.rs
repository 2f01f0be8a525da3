//! Invariants hold in every reachable state, and a proof of "impossible" never contradicts a plain search.

use fastrand::Rng;
use itertools::Itertools;

use super::grammar::File;
use super::harness::{Check, Specimen, ensure, for_all, on_eval, told};
use super::plain::Plain;
use crate::diagnostic::Source;
use crate::engine::Space;
use crate::eval::{Case, Machine};
use crate::invariant::{Coset, model, prove};
use crate::typing::{self, Extras};

const MAX_STATES: u64 = 600;

fn puzzle(rng: &mut Rng) -> File {
    if rng.u8(..4) == 0 { File::any(rng) } else { File::regular(rng) }
}

#[test]
fn what_is_proved_impossible_is_never_reached() {
    for_all(600, puzzle, |file, case, _| {
        let settings = on_eval();
        let Ok(space) = Space::new(case, &settings) else { return Ok(()) };
        let plain = Plain::search(&space, MAX_STATES);
        let mut proofs = vec![told(case, prove(&space, None))?];
        // Neither a part of the states nor one of each form can stand for them all.
        if plain.halt.is_none() && !space.is_symmetric() {
            proofs.push(told(case, prove(&space, Some(&plain.states())))?);
        }
        check_coset(&space, &plain.states())?;
        proofs.iter().flatten().try_for_each(|proof| check_wording(file, &space, proof, &plain.states()))?;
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

fn check_coset(space: &Space, states: &[u64]) -> Check {
    let Some(mut model) = told(space.case, model(space))? else { return Ok(()) };
    let Some((coset, _)) = told(space.case, Coset::of_moves(space, &mut model))? else { return Ok(()) };
    states.chunks(space.width()).try_for_each(|state| {
        ensure(coset.contains(space, &model, state), || {
            format!(
                "{} is reached, but breaks an invariant",
                space.case.describe(&space.layout.unpack(state))
            )
        })
    })
}

/// Reads the printed invariants back as expressions, and has the evaluator try them on every state.
fn check_wording(file: &File, space: &Space, proof: &str, states: &[u64]) -> Check {
    let claims =
        ["No move changes ", "Every reachable state has "].map(|opening| proof.strip_prefix(opening));
    let Some((claim, _)) = claims.into_iter().flatten().find_map(|rest| rest.split_once(", but ")) else {
        return Ok(());
    };
    // Patterns and the places of characters are no part of the language.
    let laws = claim.split(" or ").flat_map(|laws| laws.split(" and "));
    let laws =
        laws.filter(|law| law.contains(" = ") && !law.contains(" P") && !proof.contains("A character"));
    for law in laws {
        let mut text = law.replace(" mod ", " % ").replace(" = ", " == ");
        for (variable, field) in space.case.rules.variables.iter().zip(&space.layout.fields) {
            let cells =
                (1..field.shape.len()).fold(variable.name.clone(), |cells, _| format!("flat({cells})"));
            let pairs = format!("count({cells}[i] > {cells}[j] for j in 0..<len({cells}) for i in 0..<j)");
            text = text.replace(&format!("inversions({})", variable.name), &pairs);
        }
        let extras = Extras { filter: Some(&text), ..Extras::default() };
        let rules = match typing::load(Source::new("random.toml", &file.toml()), &extras) {
            Ok(rules) => rules,
            Err(error) if error.message().contains("64 bits") => continue,
            Err(error) => return Err(error.to_string()),
        };
        let case = Case::new(rules.into(), 1);
        let mut machine = Machine::new(&case, space.limits());
        let mut breaks = |state: &&[u64]| {
            machine.state = space.layout.unpack(state);
            case.rules.filter.iter().any(|law| matches!(machine.holds(law), Ok(false)))
        };
        let broken = states.chunks(space.width()).filter(&mut breaks).collect_vec();
        ensure(broken.is_empty(), || format!("`{law}` does not hold in {broken:?}"))?;
    }
    Ok(())
}
