//! Counts all the paths from a start that end at their first goal, whatever they cost.

use indexmap::IndexSet;
use itertools::Itertools;
use num_bigint::BigUint;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::{Expand, Successors, System, answers};
use crate::base::limits::{Progress, Run};

/// The states that can be reached without passing a goal. A goal has no moves, and standing still is no move.
struct Graph {
    starts: usize,
    is_goal: Vec<bool>,
    /// The state after each move of each state.
    targets: Vec<SmallVec<[u32; 4]>>,
}

/// How many such paths there are, or `None` if one can go round a cycle, so that they are endless.
pub fn count_paths(system: &impl System) -> Run<Option<BigUint>> {
    let limits = system.resources().limits;
    let Graph { starts, is_goal, mut targets } = explore(system)?;
    limits.claim(targets.len() * 2 * size_of::<SmallVec<[u32; 4]>>())?;
    let mut sources = vec![SmallVec::<[u32; 4]>::new(); targets.len()];
    for (state, targets) in targets.iter().enumerate() {
        targets.iter().for_each(|&target| sources[target as usize].push(state as u32));
    }
    let (mut leads_to_goal, mut pending) =
        (is_goal.clone(), is_goal.iter().positions(|&is| is).collect_vec());
    while let Some(state) = pending.pop() {
        let earlier = sources[state].iter().map(|&source| source as usize);
        pending.extend(earlier.filter(|&source| !std::mem::replace(&mut leads_to_goal[source], true)));
    }
    targets.iter_mut().for_each(|targets| targets.retain(|target| leads_to_goal[*target as usize]));

    // A state hands on its count once all the states before it have. Those on a cycle never do.
    let mut waiting = sources.iter().map(|sources| sources.len()).collect_vec();
    let mut counts = (0..targets.len()).map(|state| BigUint::from(state < starts)).collect_vec();
    let mut ready = (0..starts).filter(|&state| waiting[state] == 0).collect_vec();
    let mut total = BigUint::ZERO;
    while let Some(state) = ready.pop() {
        limits.poll()?;
        let count = std::mem::take(&mut counts[state]);
        for target in targets[state].iter().map(|&target| target as usize) {
            counts[target] += &count;
            waiting[target] -= 1;
            ready.extend((waiting[target] == 0).then_some(target));
        }
        if is_goal[state] {
            total += count;
        }
    }
    Ok(is_goal.iter().zip(waiting).all(|(&is_goal, waiting)| !is_goal || waiting == 0).then_some(total))
}

fn explore(system: &impl System) -> Run<Graph> {
    let (limits, mut worker, mut out) = (system.resources().limits, system.worker(), Successors::new(system));
    let (mut footprint, mut goals, mut moves) = (limits.footprint(), Vec::new(), 0);
    let (mut forms, mut states) = (IndexSet::<SmallVec<[u64; 2]>, FxBuildHasher>::default(), Vec::new());
    let mut number = |out: &Successors, at: usize, states: &mut Vec<u64>| {
        let (number, is_new) = forms.insert_full(out.key(at).into());
        states.extend(if is_new { out.state(at) } else { &[] });
        number as u32
    };
    out.start(system, &mut worker)?;
    (0..out.len()).for_each(|at| _ = number(&out, at, &mut states));
    let width = system.profile().width;
    let mut graph = Graph { starts: states.len() / width, is_goal: Vec::new(), targets: Vec::new() };
    while let Some(state) = states.chunks(width).nth(graph.targets.len()).map(SmallVec::<[u64; 2]>::from) {
        answers(1, &mut goals, |out| worker.goals(&state, out))?;
        let mut targets = SmallVec::new();
        if goals[0] == 0 {
            worker.expand(&state, 1, &mut out)?;
            targets.extend(
                (0..out.len())
                    .filter(|&at| !out.is_self_loop(at, &state))
                    .map(|at| number(&out, at, &mut states)),
            );
        }
        moves += targets.len();
        graph.is_goal.push(goals[0] != 0);
        graph.targets.push(targets);
        let count = states.len() / width;
        footprint.set(count * (96 + 16 * width) + 4 * moves);
        limits.admit(count as u64)?;
        if graph.targets.len().is_multiple_of(1024) {
            limits.report(Progress { depth: 0, states: count as u64 })?;
        }
    }
    Ok(graph)
}
