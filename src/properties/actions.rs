//! Actions are exactly the evaluator's moves and goal, in any state inside the types.

use fastrand::Rng;
use itertools::Itertools;

use super::grammar::File;
use super::harness::{Check, Specimen, ensure, for_all, on_eval, same};
use super::plain::Plain;
use crate::actions::{Actions, Cube, Goal, cells_of, packed};
use crate::engine::Space;
use crate::lang::instance::Instance;

const STEPS: usize = 1_000_000;

/// A puzzle that is drawn again, for a while, if it has no actions.
fn with_actions(rng: &mut Rng) -> File {
    let has_actions = |file: &File| {
        let (Ok(case), settings) = (file.load(), on_eval()) else { return false };
        let Ok(space) = Space::new(&case, &settings) else { return false };
        matches!(Actions::derive(&space, STEPS), Ok(Ok(actions)) if !actions.actions.is_empty())
    };
    let mut files = std::iter::repeat_with(|| if rng.bool() { File::any(rng) } else { File::regular(rng) });
    files.by_ref().take(100).find(has_actions).expect("one puzzle in a hundred has actions")
}

#[test]
fn actions_agree_with_the_evaluator() {
    for_all(150, with_actions, |_, case, rng| {
        let settings = on_eval();
        let Ok(space) = Space::new(case, &settings) else { return Ok(()) };
        let Ok(Ok(actions)) = Actions::derive(&space, STEPS) else { return Ok(()) };
        let goal = actions.goal(&space, STEPS, &|_| true).ok().and_then(Result::ok);

        let reachable = Plain::search(&space, 40).states();
        let reachable = reachable.chunks(space.width()).map(|state| cells_of(&space, state));
        let anywhere = (0..60).map(|_| pick_state(&actions.bounds, rng)).collect_vec();
        for state in reachable.chain(anywhere).filter(|state| is_inside_types(&space, state)) {
            let check = check_moves(&space, &actions, &state)
                .and_then(|()| goal.iter().try_for_each(|goal| check_goal(&space, goal, &state)));
            check.map_err(|failure| format!("{failure}\nin the state {state:?}"))?;
        }
        Ok(())
    });
}

fn check_moves(instance: &Instance, actions: &Actions, state: &[u8]) -> Check {
    let steps = instance.steps_from(&packed(instance, state));
    let fails = actions.failures.iter().any(|failure| failure.contains(state));
    let Ok(steps) = steps else { return ensure(fails, || "a failure is missed".into()) };
    // `[always]` and `cost` are not evaluated for a move that breaks `distinct`, which a cube cannot say.
    ensure(!fails || !actions.distinct.is_empty(), || "a sound state is taken for a failure".into())?;
    if fails {
        return Ok(());
    }
    let successors = actions.successors(state).collect_vec();
    let ids = successors.iter().map(|(action, _)| action.id).collect_vec();
    ensure(ids.is_sorted_by(|a, b| a < b), || format!("each move should apply once, in order: {ids:?}"))?;
    same(
        "the rule, the cost and the result of each move",
        successors.into_iter().map(|(action, after)| (action.id.rule, action.cost, after)).collect_vec(),
        steps.iter().map(|step| (step.rule, step.cost, cells_of(instance, &step.state))).collect(),
    )
}

fn check_goal(instance: &Instance, goal: &Goal, state: &[u8]) -> Check {
    let fails = goal.failures.iter().any(|failure| failure.contains(state));
    let cubes = goal.cubes.iter().filter(|cube| cube.contains(state)).count();
    let expected = instance.is_goal(&packed(instance, state)).ok().map(usize::from);
    same("the goal's cubes that hold, unless it fails", (!fails).then_some(cubes), expected)
}

/// A state of a cube, with few repeats.
fn pick_state(cube: &Cube, rng: &mut Rng) -> Vec<u8> {
    let (mut state, avoids_repeats) = (Vec::new(), rng.bool());
    for codes in cube.iter() {
        let unused = codes.iter().filter(|code| avoids_repeats && !state.contains(code)).collect_vec();
        state.extend(rng.choice(if unused.is_empty() { codes.iter().collect() } else { unused }));
    }
    state
}

fn is_inside_types(instance: &Instance, cells: &[u8]) -> bool {
    let values = instance.layout.unpack(&packed(instance, cells));
    instance.case.domains.iter().zip(&values).all(|(domain, value)| domain.check(value).is_ok())
}
