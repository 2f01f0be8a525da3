//! Counts and lists all the optimal solutions in a [`StateGraph`], under any objective.
//!
//! First the best score of each state is computed: by breadth-first search, by Dijkstra's algorithm (1959), or under
//! "max-sum" by longest paths in topological order. A move is then *tight* if a best path to its source, followed by
//! the move, is a best path to its target (under "min-max" and "max-min": if the move is no worse than the optimum).
//! The optimal solutions are exactly the paths of tight moves from a start to a best goal, so they can be counted and
//! listed without a search for each.

use indexmap::IndexSet;
use num_bigint::BigUint;
use rustc_hash::{FxHashMap, FxHashSet};

use super::bucket_queue::BucketQueue;
use super::graph::{NONE, StateGraph};
use super::table::StateTable;
use super::{Expand, Objective, Path, Successors, System, total_overflows};
use crate::base::diagnostic::Diagnostic;
use crate::base::limits::{Halt, Run};

/// The score of a state that no path reaches.
const UNREACHED: i128 = i128::MAX;

/// A move that the listing of solutions has yet to try.
struct PendingMove {
    /// The length of the path that the move extends.
    depth: usize,
    choice: usize,
    /// The state that the move leads to. `number` is that state's number in the graph.
    state: Vec<u64>,
    number: u32,
}

/// The set of optimal solutions in a graph, held implicitly as the best score of each state.
pub struct OptimalSolutions<'g, S> {
    graph: &'g StateGraph<'g, S>,
    objective: Objective,
    /// The score of the best path to each state. Less is better, so under "max-sum" a score is minus the total.
    scores: Vec<i128>,
    best: i128,
    /// Whether each state lies on a best solution.
    on_solution: Vec<bool>,
    /// Whether the empty solution is the only optimal one. Under "min-max" and "max-min", a start that is a goal beats
    /// every solution with moves.
    only_empty_solution: bool,
}

impl<'g, S: System> OptimalSolutions<'g, S> {
    /// The graph must hold every best solution, and under "max-sum" every state.
    pub fn new(graph: &'g StateGraph<'g, S>) -> Run<Self> {
        let (profile, limits) = (graph.system.profile(), graph.limits());
        let scores = match profile.objective {
            Objective::MaxSum => longest_path_scores(graph)?,
            _ if !graph.scores.is_empty() => {
                limits.claim(graph.len() * size_of::<i128>())?;
                graph.scores.iter().map(|&score| score.into()).collect()
            }
            _ if profile.counts_moves() => {
                let distances = graph.distances_from_start()?;
                limits.claim(distances.len() * size_of::<i128>())?;
                let cost = |moves: u32| i128::from(moves) * i128::from(profile.unit_cost);
                distances.iter().map(|&moves| if moves == NONE { UNREACHED } else { cost(moves) }).collect()
            }
            objective => dijkstra_scores(graph, objective)?,
        };
        let goals = || graph.numbers().filter(|&number| graph.is_goal[number as usize]);
        let best = goals().map(|goal| scores[goal as usize]).min().unwrap_or(UNREACHED);
        // Scores saturate, so with a total beyond 64 bits no move would be recognised as tight.
        if profile.objective == Objective::MinSum && best != UNREACHED && best > i64::MAX.into() {
            return Err(total_overflows().into());
        }
        let only_empty_solution = matches!(profile.objective, Objective::MinMax | Objective::MaxMin)
            && goals().any(|goal| goal < graph.starts);
        let mut optimal = Self {
            graph,
            objective: profile.objective,
            scores,
            best,
            on_solution: Vec::new(),
            only_empty_solution,
        };

        optimal.on_solution = optimal.find_states_on_solutions()?;
        Ok(optimal)
    }

    fn find_states_on_solutions(&self) -> Run<Vec<bool>> {
        let graph = self.graph;
        let profile = graph.system.profile();
        if profile.counts_moves() {
            let is_on = |(&score, &rest): (&i128, &u32)| {
                score != UNREACHED
                    && rest != NONE
                    && score + i128::from(rest) * i128::from(profile.unit_cost) == self.best
            };
            return Ok(self.scores.iter().zip(graph.distances_to_goal()?).map(is_on).collect());
        }
        let ends = graph.numbers().filter(|&number| self.ends_at(number));
        let is_tight =
            |source, target, cost| self.may_have_tight_moves(source) && self.is_tight(source, target, cost);
        Ok(graph.distances_to(ends, is_tight)?.iter().map(|&distance| distance != NONE).collect())
    }

    /// Whether a best solution may end at this state.
    pub fn ends_at(&self, state: u32) -> bool {
        let is_in_reach = !self.only_empty_solution || state < self.graph.starts;
        self.graph.is_goal[state as usize]
            && self.scores[state as usize] == self.best
            && self.best != UNREACHED
            && is_in_reach
    }

    /// Whether a best solution may begin at this start.
    pub fn begins_at(&self, start: u32) -> bool {
        self.on_solution[start as usize] && self.scores[start as usize] == 0
    }

    /// Whether a prefix of an optimal solution that ends at `source` is still such a prefix after this move.
    pub fn continues(&self, source: u32, target: u32, cost: i64) -> bool {
        target != NONE && self.on_solution[target as usize] && self.is_tight(source, target, cost)
    }

    #[inline]
    fn is_tight(&self, source: u32, target: u32, cost: i64) -> bool {
        let (from, to) = (self.scores[source as usize], || self.scores[target as usize]);
        match self.objective {
            Objective::MinSum => from + i128::from(cost) <= self.best && from + i128::from(cost) == to(),
            Objective::MaxSum => from - i128::from(cost) == to(),
            objective => !self.only_empty_solution && i128::from(objective.extend(0, cost)) <= self.best,
        }
    }

    /// Whether any move from this state could be tight.
    fn may_have_tight_moves(&self, state: u32) -> bool {
        self.best != UNREACHED
            && (self.scores[state as usize] <= self.best || self.objective == Objective::MaxSum)
    }

    fn tight_moves(&self, source: u32) -> impl Iterator<Item = u32> + Clone {
        let moves =
            self.may_have_tight_moves(source).then(|| self.graph.edges.of(source)).into_iter().flatten();
        moves.filter(move |&(target, cost)| self.is_tight(source, target, cost)).map(|(target, _)| target)
    }

    /// Counts the optimal solutions, by dynamic programming in topological order. Returns `None` if a cycle of tight
    /// moves makes them infinitely many.
    pub fn ways(&self) -> Run<Option<BigUint>> {
        let onward = |source| self.tight_moves(source).filter(|&target| self.on_solution[target as usize]);
        let useful = || self.graph.numbers().filter(|&number| self.on_solution[number as usize]);
        let mut in_degrees = self.graph.limits().filled(0_u32, self.graph.len())?;
        useful().flat_map(onward).for_each(|target| in_degrees[target as usize] += 1);

        // To save memory, only the states that have been reached and not yet processed hold a count.
        let starts = (0..self.graph.starts).filter(|&start| self.begins_at(start));
        let mut counts: FxHashMap<_, _> = starts.map(|start| (start, BigUint::from(1_u8))).collect();
        let mut ready: std::collections::VecDeque<_> =
            useful().filter(|&number| in_degrees[number as usize] == 0).collect();
        let (mut total, mut processed) = (BigUint::ZERO, 0);
        while let Some(state) = ready.pop_front() {
            let count = counts.remove(&state).unwrap_or_default();
            for target in onward(state) {
                *counts.entry(target).or_default() += &count;
                in_degrees[target as usize] -= 1;
                if in_degrees[target as usize] == 0 {
                    ready.push_back(target);
                }
            }
            if self.ends_at(state) {
                total += count;
            }
            processed += 1;
            if processed % 1024 == 0 {
                self.graph.limits().poll()?;
            }
        }
        Ok((processed == useful().count()).then_some(total))
    }

    /// The concrete states that optimal solutions pass through, packed, in breadth-first order along those solutions.
    /// Like [`Self::ways`], this uses only the first of the start states that share a standard form.
    pub fn states(&self) -> Run<Vec<u64>> {
        let (graph, system) = (self.graph, self.graph.system);
        let (mut worker, mut out) = (system.worker(), Successors::new(system));
        // `numbers` has, for each state in the queue, the number of its standard form in the graph.
        let (mut queue, mut numbers) = (StateTable::new(out.width()), Vec::new());
        let (mut positions, mut forms) = (Vec::new(), FxHashSet::default());
        out.start(system, &mut worker)?;
        let mut source = None;
        for head in 0.. {
            for (choice, target) in graph.find_all(&mut worker, out.keys())?.into_iter().enumerate() {
                let is_on = match source {
                    None => forms.insert(target) && self.begins_at(target),
                    Some(source) => self.continues(source, target, out.cost(choice)),
                };
                if is_on {
                    queue.intern(out.state(choice), &mut positions, graph.limits())?;
                    numbers.resize(queue.len(), target);
                }
            }
            let Some(&number) = numbers.get(head) else { break };
            source = Some(number);
            // A state that the search did not expand is not expanded here either, as one of its moves may fail.
            let count = usize::from(!graph.edges.range(number).is_empty());
            worker.expand(queue.key(head as u32), count, &mut out)?;
            graph.limits().poll()?;
        }
        Ok(queue.keys().to_vec())
    }

    /// The first `limit` optimal solutions in move order. If there is a cycle of zero cost, only the solutions that
    /// repeat no state are listed.
    pub fn solutions(&self, limit: usize) -> Run<Vec<Path>> {
        let (graph, system) = (self.graph, self.graph.system);
        let (mut worker, mut out) = (system.worker(), Successors::new(system));
        out.start(system, &mut worker)?;
        let (mut forms, mut pending) = (FxHashSet::default(), Vec::new());
        for (choice, number) in graph.find_all(&mut worker, out.keys())?.into_iter().enumerate() {
            if forms.insert(number) && self.begins_at(number) {
                pending.push(PendingMove { depth: 0, choice, state: out.state(choice).to_vec(), number });
            }
        }
        pending.reverse();

        let (mut found, mut path, mut on_path) = (Vec::new(), Path::default(), IndexSet::new());
        // A state that led to no solution is blocked for as long as the states that may have barred its way are on the
        // path. Those are the first `solved_prefix` states of the path, which the latest solution passed through.
        let (mut blocked, mut solved_prefix) = (FxHashSet::default(), 0);
        while let Some(PendingMove { depth, choice, state, number }) =
            pending.pop().filter(|_| found.len() < limit)
        {
            path.0.truncate(depth);
            on_path.truncate(depth);
            if depth < solved_prefix {
                blocked.clear();
                solved_prefix = depth;
            }
            if on_path.contains(&number) || !blocked.insert(number) {
                continue;
            }
            path.0.push(choice as u32);
            on_path.insert(number);
            if self.ends_at(number) {
                blocked.clear();
                solved_prefix = on_path.len();
                found.push(path.clone());
            }
            if graph.edges.range(number).is_empty() {
                continue;
            }
            graph.limits().poll()?;
            worker.expand(&state, 1, &mut out)?;
            for (choice, target) in graph.find_all(&mut worker, out.keys())?.into_iter().enumerate().rev() {
                if !out.is_self_loop(choice, &state) && self.continues(number, target, out.cost(choice)) {
                    let state = out.state(choice).to_vec();
                    pending.push(PendingMove { depth: depth + 1, choice, state, number: target });
                }
            }
        }
        if found.is_empty() && self.best != UNREACHED && limit > 0 {
            Err(system.inconsistent())
        } else {
            Ok(found)
        }
    }
}

/// The best score of a path to each state, by Dijkstra's algorithm.
fn dijkstra_scores(graph: &StateGraph<impl System>, objective: Objective) -> Run<Vec<i128>> {
    let mut scores = graph.limits().filled(UNREACHED, graph.len())?;
    scores[..graph.starts as usize].fill(0);
    let mut frontier = BucketQueue::default();
    frontier.at(0).extend(0..graph.starts);
    while let Some((score, sources)) = frontier.pop() {
        for source in sources {
            if i128::from(score) > scores[source as usize] {
                continue;
            }
            if source % 1024 == 0 {
                graph.limits().poll()?;
            }
            for (target, cost) in graph.edges.of(source) {
                let further = objective.extend(score, cost);
                if i128::from(further) < scores[target as usize] {
                    scores[target as usize] = further.into();
                    frontier.at(further).push(target);
                }
            }
        }
    }
    Ok(scores)
}

/// Minus the greatest total of a path to each state, computed in topological order. A cycle is an error.
fn longest_path_scores(graph: &StateGraph<impl System>) -> Run<Vec<i128>> {
    let limits = graph.limits();
    let (mut scores, mut in_degrees) =
        (limits.filled(UNREACHED, graph.len())?, limits.filled(0_u32, graph.len())?);
    scores[..graph.starts as usize].fill(0);
    graph
        .numbers()
        .flat_map(|source| graph.edges.of(source))
        .for_each(|(target, _)| in_degrees[target as usize] += 1);
    let mut ready: Vec<_> = (0..graph.starts).filter(|&start| in_degrees[start as usize] == 0).collect();
    while let Some(source) = ready.pop() {
        for (target, cost) in graph.edges.of(source) {
            let (further, target) = (scores[source as usize] - i128::from(cost), target as usize);
            scores[target] = scores[target].min(further);
            in_degrees[target] -= 1;
            if in_degrees[target] == 0 {
                i64::try_from(-scores[target]).map_err(|_| total_overflows())?;
                ready.push(target as u32);
            }
        }
    }
    match in_degrees.iter().position(|&count| count > 0) {
        Some(stuck) => Err(cycle_error(graph, &in_degrees, stuck as u32).unwrap_or_else(|halt| halt)),
        None => Ok(scores),
    }
}

/// Builds the error that shows a cycle. `in_degrees` is what a topological sort has left: each state with a count above
/// zero, such as `stuck`, has a predecessor whose count is also above zero.
fn cycle_error(graph: &StateGraph<impl System>, in_degrees: &[u32], stuck: u32) -> Run<Halt> {
    let reversed = graph.reversed()?;
    let sources = |state| reversed.of(state).map(|(source, _)| source);
    let (mut backwards, mut seen) = (vec![stuck], FxHashMap::default());
    let first = loop {
        let state = backwards[backwards.len() - 1];
        if let Some(first) = seen.insert(state, backwards.len() - 1) {
            break first;
        }
        backwards.extend(sources(state).find(|&source| in_degrees[source as usize] > 0));
    };
    backwards.drain(..first);
    let cycle_len = backwards.len() - 1;
    // States are numbered in BFS order, so a state's first predecessor is its BFS parent.
    while let Some(&state) = backwards.last().filter(|&&state| state >= graph.starts) {
        backwards.extend(sources(state).next());
    }
    backwards.reverse();

    let error = Diagnostic::new("under \"max-sum\" no state may be reached from itself")
        .help("make every move use something up, such as a count of moves left");
    Ok(graph.system.blame_cycle(error, &graph.follow(&backwards)?, cycle_len))
}
