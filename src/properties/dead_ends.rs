//! No state that is called a dead end can reach a goal, and leaving such states out changes no answer.

use fastrand::Rng;
use itertools::Itertools;

use super::harness::{Coverage, ensure, for_all, on_each_engine, on_eval, pick, same, told};
use crate::engine::{Settings, Space, Strategy};
use crate::search::bfs;
use crate::solve::{Solver, dead_ends_of};

/// Boxes that are pushed about a small room. The keeper steps, or else walks anywhere for free. In some rooms a box at
/// the top left can be pulled, which revives it.
fn pushing(rng: &mut Rng) -> String {
    let mut squares = (0..4).cartesian_product(0..4).map(|(r, c)| [r, c]).collect_vec();
    let mut inner = [[1, 1], [1, 2], [2, 1], [2, 2]];
    rng.shuffle(&mut inner);
    let boxes = &inner[..rng.usize(1..=3)];
    squares.retain(|square| !boxes.contains(square));
    rng.shuffle(&mut squares);
    let (keeper, walls) = (squares[0], &squares[1..rng.usize(2..4)]);
    let mut goals = [&squares[4..7], &inner].concat().into_iter().unique().collect_vec();
    rng.shuffle(&mut goals);
    goals.truncate(boxes.len());
    let walking = "for = 's in step'\ndo = '''keeper = add(keeper, s)\nrequire is_floor(keeper)\n\
                   if box[keeper] { require is_free(add(keeper, s)); box[keeper], box[add(keeper, s)] = false, true }'''";
    let jumping = "for = 'p in squares, s in step'\ndo = '''let behind = add(p, [-s[0], -s[1]])\n\
                   require box[p] and is_free(add(p, s)) and is_free(behind) and walk[behind] >= 0\n\
                   keeper, box[p], box[add(p, s)] = p, false, true'''";
    let pulling = "[[move]]\nname = 'pull'\nwhen = 'box[0][0] and is_free([1, 1]) and keeper != [1, 1]'\ndo = 'box[0][0], box[1][1] = false, true'";
    format!(
        "goal.when = 'box == marked({goals:?})'
        state.keeper = {{ type = '(0..3, 0..3)', start = {keeper:?} }}
        state.box = {{ type = '[4][4] bool', start = 'marked({boxes:?})' }}
        [define]
        step = [[0, -1], [-1, 0], [0, 1], [1, 0]]
        squares = '[[r, c] for r in 0..3 for c in 0..3]'
        'marked(some)' = '[[[r, c] in some for c in 0..3] for r in 0..3]'
        'is_floor(p)' = 'inside(box, p) and p not in {walls:?}'
        'is_free(p)' = 'is_floor(p) and not box[p]'
        walk = 'distances([[is_free([r, c]) for c in 0..3] for r in 0..3], keeper)'
        [[move]]\nname = 'push'\n{}\n{}\n{}",
        pick(rng, [walking, jumping]),
        pick(rng, ["", "", "cost = '2 + s[0]'"]),
        pick(rng, ["", "", pulling]),
    )
}

#[test]
fn dead_ends_are_dead_and_change_no_answer() {
    let (pruned, solved) = (Coverage::default(), Coverage::default());
    for_all(40, pushing, |_, case, rng| {
        let (settings, plain) = (on_eval(), Settings { strategy: Strategy::Plain, ..on_eval() });
        let space = told(case, Space::new(case, &settings))?;
        let Ok(Some(dead_ends)) = told(case, dead_ends_of(&space, 1 << 27))? else { return Ok(()) };
        let (_, states) = told(case, bfs::enumerate(&space, None))?;
        let dead = states.chunks(space.width()).filter(|state| dead_ends.contains(state)).collect_vec();
        pruned.add_if(!dead.is_empty());
        let from_dead = told(case, space.under(&plain, dead.concat()))?;
        ensure(told(case, bfs::census(&from_dead))?.goals == 0, || "a dead end leads to a goal".into())?;

        let answers = |settings: &Settings| {
            let space = told(case, Space::new(case, settings))?;
            let solver = Solver::new(&space);
            told(case, solver.without_dead_ends(1 << 27))?;
            let steps = told(case, solver.solution())?.map(|walk| walk.steps.clone());
            Ok::<_, String>((steps, told(case, solver.ways())?, told(case, solver.best_paths(3))?))
        };
        let expected = answers(&plain)?;
        solved.add_if(expected.0.is_some());
        on_each_engine(rng, None, |settings, _| {
            // IDA* cannot finish a room that has no solution, so the plain search must keep a share of the work.
            let mut settings = settings.with_limits(settings.limits.narrowed(None, None));
            settings.thresholds.eagerness = settings.thresholds.eagerness.min(50);
            same("the answers", &answers(&settings)?, &expected)
        })
    });
    pruned.require("rooms with dead ends", 25);
    solved.require("rooms with a solution", 5);
}
