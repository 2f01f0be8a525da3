//! Where every solution is said to have one length, it has; and depth-first search gives the plain search's answer.

use fastrand::Rng;
use itertools::Itertools;

use super::harness::{Coverage, for_all, on_each_engine, on_eval, pick, same, told};
use crate::engine::{Settings, Space, Strategy};
use crate::solve::{Solver, cost_of_every_solution};

/// Cells to be filled under random constraints, or pegs that jump. Some have a last move that spoils the grading.
fn filling_or_jumping(rng: &mut Rng) -> String {
    let mut triple = || {
        let mut cells = (0..7).collect_vec();
        rng.shuffle(&mut cells);
        cells[..3].to_vec()
    };
    let triples = (0..16).map(|_| triple()).collect_vec();
    let (start, rule, goal) = match rng.bool() {
        true => (
            "[0, 0, 0, 0, 0, 0, 0]",
            format!(
                "for = 'i in {}, d in 1..3'\nwhen = 'i >= 0 and a[i] == 0 and all(a[j] != d for [k, j, _] in triples if k == i)'\ndo = 'a[i] = d'",
                pick(rng, ["[find(a, 0)]", "0..6"])
            ),
            pick(rng, ["0 not in a", "0 not in a and a[0] > a[6]", "a[6] > 0"]),
        ),
        false => (
            "[0, 1, 1, 1, 1, 1, 1]",
            "for = '[i, j, k] in triples'\nwhen = 'a[i] == 1 and a[j] == 1 and a[k] == 0'\ndo = 'a[i], a[j], a[k] = 0, 0, 1'".into(),
            pick(rng, ["sum(a) == 2", "sum(a) == 3", "sum(a) <= 2"]),
        ),
    };
    let spoiler = pick(
        rng,
        ["", "", "", "[[move]]\nname = 'two'\nwhen = 'a[4] + a[3] == 4'\ndo = 'a[5], a[6] = 1, 2'"],
    );
    format!(
        "define.triples = {triples:?}\nstate.a = {{ type = '[7] 0..3', start = {start} }}\ngoal.when = '{goal}'\n[[move]]\nname = 'one'\n{rule}\n{spoiler}"
    )
}

#[test]
fn graded_puzzles_get_the_first_best_solution() {
    let (graded, ungraded) = (Coverage::default(), Coverage::default());
    for_all(120, filling_or_jumping, |_, case, rng| {
        let best = |settings: &Settings| {
            let space = told(case, Space::new(case, settings))?;
            told(case, Solver::new(&space).solution().map(|walk| walk.map(|walk| walk.steps.clone())))
        };
        let expected = best(&Settings { strategy: Strategy::Plain, ..on_eval() })?;
        let cost = told(case, cost_of_every_solution(&told(case, Space::new(case, &on_eval()))?))?;
        ungraded.add_if(cost.is_none());
        if let Some((cost, steps)) = cost.zip(expected.as_ref()) {
            graded.add();
            same("the length", cost as usize, steps.len())?;
        }
        on_each_engine(rng, None, |settings, _| same("the solution", &best(settings)?, &expected))
    });
    graded.require("graded puzzles with a solution", 20);
    ungraded.require("others", 20);
}
