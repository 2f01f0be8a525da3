//! Every objective, search and analysis agrees with brute force on small graphs.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::fmt::Debug;

use fastrand::Rng;
use itertools::Itertools;
use num_bigint::BigUint;

use super::harness::{Check, ensure, for_all, on_each_engine, pick, same, told};
use super::network::{Network, Route, name};
use crate::analyze::verify::{FirstMistake, Verdict, judge};
use crate::base::limits::{Halt, Limit, Run};
use crate::base::tuning::AnyBudgets;
use crate::engine::Space;
use crate::lang::eval::Case;
use crate::lang::instance::Walk;
use crate::lang::typing::rules::Objective;
use crate::search::best_first::BestFirst;
use crate::search::depth_first::DepthFirst;
use crate::search::dijkstra::Dijkstra;
use crate::search::ida_star::IdaStar;
use crate::search::{Found, Search, Status, Work, work_of};
use crate::solve::{Rated, Solver};

/// What trying every walk shows.
struct Truth<'n> {
    network: &'n Network,
    /// For each reachable node, a best route to it.
    reachable: Vec<Route>,
    /// In move order, the best solutions that repeat no node.
    best: Vec<Route>,
    /// The nodes of all best solutions, each with its side.
    on_best: BTreeSet<(usize, bool)>,
    /// Whether some best solution does repeat a node.
    is_endless: bool,
    /// Whether a cycle leaves "max-sum" without a meaning.
    is_unbounded: bool,
}

impl<'n> Truth<'n> {
    fn of(network: &'n Network) -> Self {
        // A walk that is at one node three times can lose a cycle and still have one.
        let routes = network.starts().flat_map(|start| network.routes_from(&start, 2)).collect_vec();
        let is_simple = |route: &Route| network.nodes(route).iter().all_unique();
        let solutions = routes.iter().filter(|route| network.is_goal[network.end(route)]);
        let best = solutions.min_set_by_key(|route| network.badness(route));
        let by_badness = routes.iter().sorted_by_key(|route| network.badness(route));
        Self {
            network,
            reachable: by_badness.unique_by(|route| network.end(route)).cloned().collect(),
            on_best: network.places_on(&best),
            is_endless: !best.iter().copied().all(is_simple),
            best: best.into_iter().filter(|route| is_simple(route)).cloned().collect(),
            is_unbounded: network.objective == Objective::MaxSum && !routes.iter().all(is_simple),
        }
    }

    fn ways(&self) -> Option<BigUint> {
        (!self.is_endless).then(|| self.best.len().into())
    }

    fn is_as_good_as_any(&self, route: &Route) -> bool {
        let network = self.network;
        network.is_goal[network.end(route)] && network.badness(route) == network.badness(&self.best[0])
    }

    /// Requires a best solution if there is one, and else none.
    fn accepts(&self, solution: Option<Route>) -> Check {
        let is_right = match &solution {
            Some(route) => !self.best.is_empty() && self.is_as_good_as_any(route),
            None => self.best.is_empty(),
        };
        ensure(is_right, || format!("the solution is {solution:?}, but the best are {:?}", self.best))
    }
}

fn node(space: &Space, state: &[u64]) -> usize {
    space.layout.unpack(state)[0].int() as usize
}

fn route(space: &Space, walk: &Walk) -> Route {
    Route { start: node(space, &walk.start), edges: walk.steps.iter().map(|step| step.rule).collect() }
}

/// Requires `check` of random networks on every engine. One with no best solution must be refused instead.
fn for_all_networks(seeds: u64, check: fn(&Truth, &Solver, &mut Rng) -> Check) {
    for_all(seeds, Network::random, |network, case, rng| {
        let truth = Truth::of(network);
        on_each_engine(rng, None, |settings, rng| {
            let space = told(case, Space::new(case, settings))?;
            let solver = Solver::new(&space);
            if truth.is_unbounded {
                return fails_with("the cycle is", &space, solver.solution());
            }
            check(&truth, &solver, rng)
        })
    });
}

fn fails_with<T: Debug>(words: &str, space: &Space, result: Run<T>) -> Check {
    let result = told(space.case, result);
    ensure(result.as_ref().is_err_and(|error| error.contains(words)), || {
        format!("no `{words}` in {result:?}")
    })
}

#[test]
fn best_solutions_are_found_counted_and_listed() {
    for_all_networks(600, |truth, solver, rng| {
        let (network, space, case) = (truth.network, solver.space, solver.space.case);
        let solution = told(case, solver.solution())?;
        truth.accepts(solution.map(|walk| route(space, walk)))?;
        if let Some(walk) = solution {
            same("the cost", told(case, solver.cost(walk))?, network.cost(&truth.best[0]))?;
            let limit = rng.usize(1..=truth.best.len() + 3);
            let paths = told(case, solver.best_paths(limit))?;
            let listed = paths.iter().map(|path| space.replay(path).map(|walk| route(space, &walk)));
            let expected = truth.best.iter().take(limit).cloned().collect_vec();
            same("the solutions", told(case, listed.collect())?, expected)?;
        }
        match truth.ways() {
            Some(ways) => same("the ways", told(case, solver.ways())?, ways)?,
            None => fails_with("endlessly many", space, solver.ways())?,
        }
        if network.objective != Objective::MaxSum {
            let worst = &truth.reachable[truth.reachable.len() - 1];
            same("the farthest", told(case, solver.farthest())?, network.cost(worst))?;
        }
        Ok(())
    });
}

#[test]
fn each_state_of_a_best_solution_is_listed_once() {
    for_all_networks(800, |truth, solver, _| {
        let case = solver.space.case;
        let Some(walk) = told(case, solver.solution())? else { return Ok(()) };
        let printed = told(case, solver.templated(Some(walk)))?.unwrap_or_default();
        let expected = truth.on_best.iter().map(|&(node, side)| format!("{node} {}", u8::from(side)));
        same("the states", printed.lines().map(String::from).sorted().collect_vec(), expected.collect())?;
        let first = printed.split(' ').next().and_then(|node| node.parse().ok());
        same("the first state", first, Some(truth.best[0].start))
    });
}

#[test]
fn searches_for_the_least_total_find_the_first_best_solution_in_move_order() {
    for_all_networks(800, |truth, solver, _| {
        let (network, space, case) = (truth.network, solver.space, solver.space.case);
        if network.objective != Objective::MinSum {
            return Ok(());
        }
        let is_first = |search: &str, status: Run<Status>| {
            let solution = match told(case, status)? {
                Status::Done(Found::Goal(path)) => Some(route(space, &told(case, space.replay(&path))?)),
                _ => None,
            };
            same(&format!("the solution of {search}"), solution.as_ref(), truth.best.first())
        };
        is_first("IDA*", IdaStar::new(space).and_then(|mut search| search.run(Work::MAX)))?;
        let has_free_moves = network.edges.iter().any(|edge| edge.cost == 0);
        if !has_free_moves {
            is_first("Dijkstra's search", Dijkstra::new(space).and_then(|mut search| search.run(Work::MAX)))?;
        }
        match BestFirst::a_star(space).and_then(|mut search| search.run(Work::MAX)) {
            Err(halt) if halt.is(Limit::Memory) => {}
            status => is_first("A*", status)?,
        }
        if network.estimates.is_some() || !has_free_moves {
            let solution = told(case, solver.solution())?.map(|walk| route(space, walk));
            same("the solution", solution.as_ref(), truth.best.first())?;
        }
        Ok(())
    });
}

/// Requires the depth-first search to agree with the graph, and both with brute force.
fn finds_the_greatest_total(network: &Network, case: &Case, rng: &mut Rng) -> Check {
    if network.objective != Objective::MaxSum {
        return Ok(());
    }
    let truth = Truth::of(network);
    on_each_engine(rng, None, |settings, _| {
        let space = &told(case, Space::new(case, settings))?;
        let solution =
            told(case, Solver::new(space).solution().map(|walk| walk.map(|walk| route(space, walk))));
        let depth_first = |repeats| {
            told(case, DepthFirst::new(space, repeats).and_then(|mut search| search.run(Work::MAX)))
        };
        if truth.is_unbounded {
            same("the search round a cycle", depth_first(8)?, Status::GaveUp)?;
            return same(
                "the error",
                solution.err(),
                told(case, Solver::new(space).among_best(|_, _| Ok(()))).err(),
            );
        }
        same("the solution", solution?.as_ref(), truth.best.first())?;
        let found = match depth_first(u64::MAX)?.answer().ok_or("the depth-first search gave up")? {
            Found::Goal(path) => Some(route(space, &told(case, space.replay(&path))?)),
            _ => None,
        };
        same("the depth-first solution", found.as_ref(), truth.best.first())
    })
}

#[test]
fn searches_for_the_greatest_total_find_the_first_best_solution_in_move_order() {
    for_all(600, Network::random, finds_the_greatest_total);
    for_all(400, Network::tangled, finds_the_greatest_total);
}

/// Requires that a solution is legal, and that its rating claims nothing false.
fn is_rated_truly(truth: &Truth, space: &Space, Rated { walk, rating }: &Rated) -> Check {
    let (network, route) = (truth.network, route(space, walk));
    let is_legal = network.starts().any(|start| start.start == route.start)
        && route.edges.iter().zip(network.nodes(&route)).all(|(&edge, at)| network.edges[edge].from == at)
        && network.is_goal[network.end(&route)];
    ensure(is_legal, || format!("{route:?} is no solution"))?;
    ensure(!rating.is_best || truth.is_as_good_as_any(&route), || format!("{route:?} is called best"))?;
    let best = network.cost(&truth.best[0]);
    let holds = |bound| match network.objective {
        Objective::MinSum | Objective::MinMax => bound <= best,
        Objective::MaxSum | Objective::MaxMin => bound >= best,
    };
    ensure(rating.bound.is_none_or(holds), || format!("{rating:?}, but the best costs {best}"))?;
    ensure(!rating.is_best || rating.bound == Some(best), || format!("{rating:?} for a cost of {best}"))
}

#[test]
fn any_solution_is_legal_and_claims_nothing_false() {
    let (solved, unproved) = (Cell::new(0), Cell::new(0));
    for_all(600, Network::misleading, |network, case, rng| {
        let truth = Truth::of(network);
        if truth.is_unbounded {
            return Ok(());
        }
        on_each_engine(rng, None, |settings, rng| {
            let budgets = AnyBudgets {
                shortening: 0,
                exact: work_of(pick(rng, [0, 0, 0, 100])),
                guided: work_of(pick(rng, [0, 100])),
                beam: pick(rng, [0, 1 << 20]),
                improving: work_of(pick(rng, [0, 8, 100])),
                bounding: work_of(pick(rng, [0, 3, 100])),
            };
            let space = told(case, Space::new(case, settings))?;
            let Some(rated) = told(case, Solver::new(&space).any(budgets))? else {
                return truth.accepts(None);
            };
            solved.set(solved.get() + 1);
            unproved.set(unproved.get() + u32::from(!rated.rating.is_best));
            is_rated_truly(&truth, &space, &rated)
        })
    });
    assert!(unproved.get() >= solved.get() / 20, "only {unproved:?} of {solved:?} were left unproved");
}

#[test]
fn analysis_finds_the_dead_ends_and_the_hardest_states() {
    for_all_networks(200, |truth, solver, _| {
        let (network, space) = (truth.network, solver.space);
        let analysis = told(space.case, solver.analyze())?;
        truth.accepts(analysis.best.map(|walk| route(space, &walk)))?;
        same("the ways", analysis.ways, truth.ways())?;

        let nodes = truth.reachable.iter().map(|route| network.end(route)).collect_vec();
        let distance = |&start: &usize| {
            let solutions = network.solutions_from(&Route { start, edges: Vec::new() }, 1);
            solutions.iter().map(|route| route.edges.len() as u32).min()
        };
        let at = |length| BTreeSet::from_iter(nodes.iter().copied().filter(|node| distance(node) == length));
        same("the states", analysis.states, nodes.len())?;
        same("the goals", analysis.goals, at(Some(0)).len())?;
        same("the dead ends", analysis.dead_ends, at(None).len())?;
        let hardest = analysis.hardest.map(|hardest| {
            (hardest.length, hardest.count, hardest.states.iter().map(|state| node(space, state)).collect())
        });
        let most = nodes.iter().filter_map(distance).max();
        same("the hardest", hardest, most.map(|length| (length, at(most).len(), at(most))))?;
        let unused = network.edges.iter().positions(|edge| !nodes.contains(&edge.from));
        same("the unused moves", analysis.unused_moves, unused.map(|edge| name(edge).into()).collect())
    });
}

#[derive(Debug, PartialEq)]
enum Ruling {
    Best,
    /// With the number of moves that some best solution begins with.
    NotBest(Option<usize>),
    Unfinished,
    /// After this many legal moves.
    Illegal(usize),
}

/// A walk of at least one move, if a start has one, which now and then goes on with an illegal move.
fn wander(network: &Network, rng: &mut Rng) -> Option<(Route, Option<usize>)> {
    let mut route = rng.choice(network.starts().collect_vec())?;
    for _ in 0..rng.usize(1..6) {
        let onward = network.edges.iter().positions(|edge| edge.from == network.end(&route));
        route.edges.extend(rng.choice(onward.collect_vec()));
    }
    let elsewhere = network.edges.iter().positions(|edge| edge.from != network.end(&route)).collect_vec();
    let illegal = rng.choice(elsewhere).filter(|_| rng.u8(..6) == 0);
    (!route.edges.is_empty()).then_some((route, illegal))
}

fn ruling(truth: &Truth, route: &Route) -> Ruling {
    let network = truth.network;
    if !network.is_goal[network.end(route)] {
        return Ruling::Unfinished;
    }
    if truth.is_as_good_as_any(route) {
        return Ruling::Best;
    }
    let is_sound = |&made: &usize| {
        let beginning = Route { edges: route.edges[..made].to_vec(), ..*route };
        network.solutions_from(&beginning, 1).iter().any(|whole| truth.is_as_good_as_any(whole))
    };
    Ruling::NotBest((0..=route.edges.len()).take_while(is_sound).last())
}

#[test]
fn verify_rules_on_any_walk() {
    for_all_networks(300, |truth, solver, rng| {
        let network = truth.network;
        for (route, illegal) in (0..12).filter_map(|_| wander(network, rng)) {
            let moves = route.edges.iter().copied().chain(illegal).map(name).join(" ");
            let found = match told(solver.space.case, judge(solver, &moves))? {
                Verdict::Best(_) => Ruling::Best,
                Verdict::NotBest { fault: FirstMistake::After(sound), .. } => Ruling::NotBest(Some(sound)),
                Verdict::NotBest { fault: FirstMistake::Start, .. } => Ruling::NotBest(None),
                Verdict::Unfinished(_) => Ruling::Unfinished,
                Verdict::Illegal(illegal) => Ruling::Illegal(illegal.walk.steps.len()),
                _ => return Err(format!("`{moves}` is not judged as a list of moves, or not to the end")),
            };
            let expected =
                illegal.map_or_else(|| ruling(truth, &route), |_| Ruling::Illegal(route.edges.len()));
            same(&format!("the verdict on `{moves}`"), found, expected)?;
        }
        Ok(())
    });
}

#[test]
fn a_search_that_is_cut_short_gives_no_wrong_answer() {
    for_all(200, Network::random, |network, case, rng| {
        let (truth, max_states) = (Truth::of(network), rng.u64(0..=6));
        on_each_engine(rng, Some(max_states), |settings, _| {
            let space = told(case, Space::new(case, settings))?;
            match Solver::new(&space).solution() {
                Err(Halt::Stopped(stop)) if stop.limit == Limit::States => {
                    let best = truth.best.first().map(|route| network.cost(route));
                    let is_false = stop.bound.zip(best).is_some_and(|(bound, best)| bound.rules_out(best));
                    ensure(!is_false, || format!("{stop:?} rules out a cost of {best:?}"))?;
                    ensure(truth.reachable.len() as u64 > max_states, || {
                        format!("{max_states} states are enough")
                    })
                }
                result if truth.is_unbounded => fails_with("the cycle is", &space, result),
                result => truth.accepts(told(case, result)?.map(|walk| route(&space, walk))),
            }
        })
    });
}

#[test]
fn random_networks_are_worth_testing() {
    let networks = (0..300).map(|seed| Network::random(&mut Rng::with_seed(seed))).collect_vec();
    let truths = networks.iter().map(Truth::of).collect_vec();
    let count = |has: fn(&Truth) -> bool| truths.iter().filter(|truth| has(truth)).count();
    assert!(count(|truth| truth.best.is_empty()) >= 30);
    assert!(count(|truth| truth.best.len() > 1) >= 50);
    assert!(count(|truth| truth.best.iter().any(|route| route.edges.len() > 1)) >= 100);
    assert!(count(|truth| truth.is_endless) >= 20);
    assert!(count(|truth| truth.is_unbounded) >= 6);
    assert!(count(|truth| truth.network.estimates.is_some()) >= 50);
}
