//! Every derived search gives the first best solution, and no derived bound is above the true distance.

use std::num::NonZero;

use fastrand::Rng;
use indexmap::IndexSet;
use itertools::Itertools;

use super::families;
use super::grammar::File;
use super::harness::{
    Check, Coverage, Specimen, bitmap_thresholds, ensure, for_all, on_each_engine, on_eval, pick, same, told,
};
use crate::base::limits::Limits;
use crate::base::tuning::FIRST_BEAM_WIDTH;
use crate::derived::Method;
use crate::engine::{Settings, Space};
use crate::lang::eval::Case;
use crate::lang::instance::Walk;
use crate::search::{Found, Objective, Path, Search, Status, System, Work};
use crate::solve::{Alone, Beam, Derived, Solver};

const MAX_STATES: usize = 2500;
/// IDA* may need far more where short cycles abound.
const MAX_WORK: u64 = 1 << 19;

/// All the states, by the evaluator alone.
struct Truth {
    states: IndexSet<Vec<u64>>,
    starts: usize,
    /// The target and the cost of each state's moves.
    moves: Vec<Vec<(usize, i64)>>,
    /// The least cost from each state to a goal.
    distances: Vec<Option<i64>>,
}

impl Truth {
    /// `Ok(None)` if there are too many states, and an error if something fails to evaluate.
    fn of(space: &Space) -> Result<Option<Self>, String> {
        let mut states: IndexSet<_> = space.starts.chunks(space.width()).map(<[u64]>::to_vec).collect();
        let (starts, mut moves, mut distances) = (states.len(), Vec::new(), Vec::<Option<i64>>::new());
        while let Some(state) = states.get_index(moves.len()) {
            if states.len() > MAX_STATES {
                return Ok(None);
            }
            distances.push(told(space.case, space.is_goal(state))?.then_some(0));
            let steps = told(space.case, space.steps_from(state))?;
            moves.push(
                steps.into_iter().map(|step| (states.insert_full(step.state).0, step.cost)).collect_vec(),
            );
        }
        let mut has_improved = true;
        while std::mem::take(&mut has_improved) {
            for (state, moves) in moves.iter().enumerate() {
                let onward = moves.iter().filter_map(|&(target, cost)| distances[target]?.checked_add(cost));
                let best = onward.chain(distances[state]).min();
                has_improved |= std::mem::replace(&mut distances[state], best) != best;
            }
        }
        Ok(Some(Self { states, starts, moves, distances }))
    }

    /// The first best solution in move order, given that every move costs something.
    fn first_best(&self) -> Option<Path> {
        let (mut left, mut state) =
            (0..self.starts).filter_map(|start| Some((self.distances[start]?, start))).min()?;
        let mut path = vec![state as u32];
        while left > 0 {
            let is_best = |&&(target, cost): &&(usize, i64)| self.distances[target] == Some(left - cost);
            let (choice, &(target, cost)) = self.moves[state].iter().find_position(is_best)?;
            path.push(choice as u32);
            (state, left) = (target, left - cost);
        }
        Some(Path(path))
    }

    fn check_bounds(&self, space: &Space, derived: &Derived) -> Check {
        let least = self.distances[..self.starts].iter().flatten().min();
        ensure(least.is_none_or(|&least| derived.bound() <= least as u64), || {
            format!("the bound is {}", derived.bound())
        })?;
        self.states.iter().zip(&self.distances).try_for_each(|(state, distance)| {
            let bound = derived.bound_for(state);
            ensure(bound.zip(*distance).is_none_or(|(bound, distance)| bound <= distance), || {
                let state = space.describe(state);
                format!("the bound for {state} is {bound:?}, and its distance {distance:?}")
            })
        })
    }
}

const METHODS: [Method; 3] = [Method::IdaStar, Method::Bidirectional, Method::AStar];

/// Runs each method by itself, and counts the answers that each gives.
fn check_methods(case: &Case, rng: &mut Rng, answers: &[Coverage; 3]) -> Check {
    let eval = on_eval();
    let Ok(reference) = Space::new(case, &eval) else { return Ok(()) };
    if reference.profile().objective != Objective::MinSum || case.rules.goal.is_none() {
        return Ok(());
    }
    let Some(truth) = Truth::of(&reference).transpose() else { return Ok(()) };
    for (method, answers) in METHODS.into_iter().zip(answers) {
        let mut settings = Settings { threads: NonZero::new(pick(rng, [1, 3])), ..on_eval() };
        settings.thresholds.method = method;
        settings.thresholds.search = bitmap_thresholds(rng);
        let mut space = told(case, Space::new(case, &settings))?;
        // A random symmetry may be wrong, and only a `Solver` confirms what A* finds with it.
        space.use_symmetry(false);
        let mut derived = Derived::new(&space, Work::MAX);
        told(case, derived.build_model(1 << 22))?;
        let truth = match &truth {
            _ if !derived.has_model() => return Ok(()),
            Ok(truth) => truth,
            Err(error) => return Err(format!("there is a model, and yet:\n{error}")),
        };
        let mut allowance = 1;
        while derived.has_model() && allowance <= MAX_WORK {
            derived.expect(pick(rng, [0, 0, 1 << 10, 1 << 16]));
            let is_own_search = derived.method() == Some(method);
            // A* runs only beside the plain search, where it takes a multiple of the budget.
            let status = if method == Method::AStar {
                derived.run(allowance)
            } else {
                Alone(&mut derived).run(allowance)
            };
            if let Status::Done(found) = told(case, status)? {
                let path = if let Found::Goal(path) = found { Some(path) } else { None };
                same(&format!("the path by {method:?}"), path, truth.first_best())?;
                answers.add_if(is_own_search);
                break;
            }
            truth.check_bounds(&space, &derived)?;
            allowance *= 8;
        }
    }
    Ok(())
}

#[test]
fn each_method_finds_the_first_best_solution_within_true_bounds() {
    let answers = Default::default();
    for_all(300, families::any, |_, case, rng| check_methods(case, rng, &answers));
    for (method, (answers, least)) in METHODS.iter().zip(answers.iter().zip([200, 60, 200])) {
        answers.require(&format!("answers by {method:?}"), least);
    }
}

#[test]
fn so_it_does_in_any_puzzle_that_has_a_model() {
    let without_estimate = |rng: &mut Rng| {
        File(File::regular(rng).0.lines().filter(|line| !line.contains("estimate")).join("\n"))
    };
    let answers = Default::default();
    for_all(400, without_estimate, |_, case, rng| check_methods(case, rng, &answers));
    for (method, (answers, least)) in METHODS.iter().zip(answers.iter().zip([30, 5, 30])) {
        answers.require(&format!("answers by {method:?}"), least);
    }
}

/// A ring of pieces, whose moves are one random cycle at every turn of the ring, and its mirror image.
fn symmetric_ring(rng: &mut Rng) -> String {
    let (size, cost) = (rng.usize(5..=7), rng.usize(1..=2));
    let (mut start, mut cycle) = ((0..size).collect_vec(), (0..size).collect_vec());
    rng.shuffle(&mut start);
    rng.shuffle(&mut cycle);
    cycle.truncate(rng.usize(2..=4));
    let images = format!("for = 'k in 0..<{size}, way in [1, -1]'");
    format!(
        "state.a = {{ type = '[{size}] distinct 0..<{size}', start = {start:?} }}\ngoal.when = 'a == 0..<{size}'\n\
         [[move]]\nname = 'cycle'\n{images}\ndo = 'a = cycled(a, [[(k + way * i) % {size} for i in {cycle:?}]])'\n\
         [[move]]\nname = 'swap'\nfor = 'k in 0..<{}'\ncost = {cost}\ndo = 'a = cycled(a, [[k, (k + 1) % {size}]])'",
        pick(rng, [0, size])
    )
}

#[test]
fn tables_that_use_symmetry_hold_true_bounds() {
    let symmetric = Coverage::default();
    for_all(40, symmetric_ring, |_, case, _| {
        let mut settings = on_eval();
        settings.thresholds.method = Method::IdaStar;
        let space = told(case, Space::new(case, &settings))?;
        let Some(truth) = Truth::of(&space)? else { return Ok(()) };
        let mut derived = Derived::new(&space, Work::MAX);
        told(case, derived.build_model(1 << 22))?;
        derived.expect(1 << 22);
        let found = told(case, Alone(&mut derived).run(1 << 22))?.answer();
        symmetric.add_if(derived.has_symmetric_perimeter());
        truth.check_bounds(&space, &derived)?;
        found.map_or(Ok(()), |found| {
            same(
                "the path",
                if let Found::Goal(path) = found { Some(path) } else { None },
                truth.first_best(),
            )
        })
    });
    symmetric.require("perimeters of classes", 10);
}

#[test]
fn an_estimate_that_is_too_high_refutes_nothing() {
    let toml = r#"
        state.a = { type = "[10] 0..1", start = 0 }
        move = [{ name = "set {i}", for = "i in 0..<10", do = "require a[i] == 0; a[i] = 1" }]
        goal = { when = "a == [int(i < 3) for i in 0..<10]", estimate = "1000 - sum(a)" }
    "#;
    let (case, settings) = (toml.load().unwrap(), on_eval());
    let space = Space::new(&case, &settings).unwrap();
    let mut derived = Derived::new(&space, Work::MAX);
    derived.build_model(1 << 22).unwrap();
    assert!(derived.has_model());
    assert_eq!(Alone(&mut derived).run(1 << 30).unwrap(), Status::GaveUp);
}

#[test]
fn whichever_search_ends_first_the_answer_is_the_same() {
    for_all(80, families::any, |_, case, rng| {
        let eval = on_eval();
        let reference = told(case, Space::new(case, &eval))?;
        let Some(truth) = Truth::of(&reference)? else { return Ok(()) };
        let outline = |walk: &Walk| (walk.start.clone(), walk.names().join(" "));
        let expected = told(case, truth.first_best().map(|path| reference.replay(&path)).transpose())?;
        on_each_engine(rng, None, |settings, _| {
            let space = told(case, Space::new(case, settings))?;
            let solver = Solver::new(&space);
            let found = told(case, solver.solution())?;
            same("the solution", found.map(outline), expected.as_ref().map(outline))
        })
    });
}

#[test]
fn a_beam_finds_only_solutions() {
    let found = Coverage::default();
    for_all(60, families::any, |_, case, _| {
        let settings = Settings { limits: Limits::new(Some(200_000), None, None), ..on_eval() };
        let space = told(case, Space::new(case, &settings))?;
        let mut derived = Derived::new(&space, Work::MAX);
        told(case, derived.build_model(1 << 22))?;
        let Status::Done(Found::Goal(path)) =
            told(case, Beam { derived: &mut derived, width: FIRST_BEAM_WIDTH }.run(MAX_WORK))?
        else {
            return Ok(());
        };
        found.add();
        let walk = told(case, space.replay(&path))?;
        ensure(told(case, space.is_goal(walk.end()))?, || "it ends at no goal".into())
    });
    found.require("solutions by a beam", 30);
}
