//! The evidence that an `estimate` is wrong: a solution on which it misjudges what remains.
//!
//! Under "min-sum" an estimate must be admissible, which is to say no more than any way to a goal costs. Under "max-sum"
//! it must be no less than any way to a goal earns.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::base::diagnostic::{Diagnostic, counted};
use crate::base::limits::{Halt, Run};
use crate::engine::Space;
use crate::lang::instance::{Walk, abridge};
use crate::search::table::StateTable;
use crate::search::{Expand, Objective, Path, Successors, System};

/// Fails if the estimate is on the wrong side of what remains of a solution, at any of its states.
pub fn require_bound_along(space: &Space, walk: &Walk) -> Run<()> {
    let Some(estimate) = &space.case.rules.estimate else { return Ok(()) };
    let mut remaining: i128 = walk.steps.iter().map(|step| i128::from(step.cost)).sum();
    for made in 0..=walk.steps.len() {
        let (state, rest) = (walk.state_after(made), &walk.steps[made..]);
        let blame = |halt: Halt| {
            let so_far = Walk { start: walk.start.clone(), steps: walk.steps[..made].to_vec() };
            so_far.blame(halt.explain(|error| space.in_state(error, state)))
        };
        let promised = space.machine_at(state).run(estimate).map_err(blame)?.int();
        if is_misjudged(space, promised, remaining) {
            let (problem, help) = match space.profile().objective {
                Objective::MaxSum => (
                    format!("this estimate is {promised}, but {remaining} can still be earned"),
                    "under \"max-sum\" an estimate must never be too low; correct it, or remove it",
                ),
                _ => (
                    format!("this estimate is {promised}, but a goal can be reached for {remaining}"),
                    "an estimate must never be too high; a guess that may be too high belongs in `goal.guide`, for `--any`",
                ),
            };
            let onward = match rest {
                [] => "that state is a goal".into(),
                _ => format!(
                    "from there, a goal is reached in {}: {}",
                    counted(rest.len(), "move"),
                    abridge(rest.iter().map(|step| step.name.as_str()).collect())
                ),
            };
            let error = Diagnostic::at(estimate.expr.span, problem).help(help);
            return Err(blame(error.into()).explain(|error| error.note(onward)));
        }
        remaining -= rest.first().map_or(0, |step| step.cost.into());
        if made % 256 == 255 {
            space.limits().poll()?;
        }
    }
    Ok(())
}

fn is_misjudged(space: &Space, promised: i64, remaining: i128) -> bool {
    match space.profile().objective {
        Objective::MaxSum => i128::from(promised) < remaining,
        _ => i128::from(promised) > remaining,
    }
}

/// A solution that [`require_bound_along`] refuses, if there is one among the `size` states nearest to the starts and
/// to `solution`.
pub fn find_misjudged_solution(space: &Space, solution: Option<&Walk>, size: usize) -> Run<Option<Walk>> {
    if size == 0 {
        return Ok(None);
    }
    let graph = Subgraph::around(space, solution, size)?;
    let ways = match space.profile().objective {
        Objective::MaxSum => graph.longest_ways(),
        _ => graph.shortest_ways(),
    };
    let mut worker = space.worker();
    for (number, way) in (0..).zip(&ways) {
        let (Some(way), mut promised) = (way, [0]) else { continue };
        worker.estimates(graph.states.key(number), &mut promised)?;
        if is_misjudged(space, promised[0] as i64, way.total) {
            return space.replay(&graph.path_through(number, &ways)).map(Some);
        }
        if number % 256 == 255 {
            space.limits().poll()?;
        }
    }
    Ok(None)
}

/// A move between two states of a subgraph, by their numbers.
#[derive(Clone, Copy)]
struct Edge {
    source: u32,
    target: u32,
    /// Its place among the moves that are available at the source.
    choice: u32,
    cost: i64,
}

/// The best way from a state to a goal that keeps to a subgraph.
#[derive(Clone, Copy)]
struct Way {
    total: i128,
    /// There is none if the way ends where it begins.
    first_move: Option<Edge>,
}

/// Some of the reachable states, and the moves between them. The starts come first, in order.
struct Subgraph {
    states: StateTable,
    starts: usize,
    is_goal: Vec<bool>,
    /// The moves into each state.
    incoming: Vec<Vec<Edge>>,
}

impl Subgraph {
    fn around(space: &Space, solution: Option<&Walk>, size: usize) -> Run<Self> {
        let (limits, mut numbers, mut states) = (space.limits(), Vec::new(), StateTable::new(space.width()));
        let (mut worker, mut out) = (space.worker(), Successors::new(space));
        states.intern(&space.starts, &mut numbers, limits)?;
        let starts = states.len();
        // The solution's states are added only if the sample has room for them, as they are reached through each other.
        for state in
            solution.into_iter().filter(|walk| starts + walk.steps.len() <= size).flat_map(Walk::states)
        {
            states.intern(state, &mut numbers, limits)?;
        }
        let (mut is_goal, mut incoming) = (Vec::new(), Vec::<Vec<Edge>>::new());
        while is_goal.len() < states.len().min(size) {
            let (source, mut goal) = (is_goal.len() as u32, [0]);
            let state = states.key(source).to_vec();
            worker.goals(&state, &mut goal)?;
            is_goal.push(goal[0] != 0);
            out.clear(1);
            worker.successors(&state, 1, &mut out)?;
            states.intern(out.states(), &mut numbers, limits)?;
            incoming.resize(states.len().min(size), Vec::new());
            for (choice, &target) in (0..).zip(&numbers) {
                if let Some(edges) = incoming.get_mut(target as usize).filter(|_| target != source) {
                    edges.push(Edge { source, target, choice, cost: out.cost(choice as usize) });
                }
            }
            limits.poll()?;
        }
        Ok(Self { states, starts, is_goal, incoming })
    }

    fn ways_of_no_moves(&self) -> Vec<Option<Way>> {
        self.is_goal.iter().map(|is_goal| is_goal.then_some(Way { total: 0, first_move: None })).collect()
    }

    /// Dijkstra's algorithm, backward from the goals.
    fn shortest_ways(&self) -> Vec<Option<Way>> {
        let mut ways = self.ways_of_no_moves();
        let goals = (0_u32..).zip(&self.is_goal).filter(|(_, is_goal)| **is_goal);
        let mut frontier: BinaryHeap<_> = goals.map(|(goal, _)| Reverse((0, goal))).collect();
        while let Some(Reverse((rest, state))) = frontier.pop() {
            if ways[state as usize].is_some_and(|way| way.total < rest) {
                continue;
            }
            for &edge in &self.incoming[state as usize] {
                let total = rest + i128::from(edge.cost);
                if ways[edge.source as usize].is_none_or(|way| total < way.total) {
                    ways[edge.source as usize] = Some(Way { total, first_move: Some(edge) });
                    frontier.push(Reverse((total, edge.source)));
                }
            }
        }
        ways
    }

    /// Longest paths in reverse topological order. A state that can reach a cycle gets a way that avoids the cycle.
    fn longest_ways(&self) -> Vec<Option<Way>> {
        let (mut ways, mut waiting) = (self.ways_of_no_moves(), vec![0_u32; self.is_goal.len()]);
        self.incoming.iter().flatten().for_each(|edge| waiting[edge.source as usize] += 1);
        let mut ready: Vec<_> = (0..waiting.len()).filter(|&state| waiting[state] == 0).collect();
        while let Some(state) = ready.pop() {
            for &edge in &self.incoming[state] {
                let (source, total) =
                    (edge.source as usize, ways[state].map(|way| way.total + i128::from(edge.cost)));
                if total > ways[source].map(|way| way.total) {
                    ways[source] = total.map(|total| Way { total, first_move: Some(edge) });
                }
                waiting[source] -= 1;
                ready.extend((waiting[source] == 0).then_some(source));
            }
        }
        ways
    }

    /// A path from a start to this state, and on by its best way to a goal.
    fn path_through(&self, state: u32, ways: &[Option<Way>]) -> Path {
        // The first move into a state that is no start comes from an earlier state.
        let (mut choices, mut at) = (Vec::new(), state);
        while at as usize >= self.starts {
            let edge = self.incoming[at as usize][0];
            choices.push(edge.choice);
            at = edge.source;
        }
        choices.push(at);
        choices.reverse();
        let onward = |state: u32| ways[state as usize]?.first_move;
        choices
            .extend(std::iter::successors(onward(state), |edge| onward(edge.target)).map(|edge| edge.choice));
        Path(choices)
    }
}
