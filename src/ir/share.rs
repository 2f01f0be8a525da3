//! Moves each flood out to where all who need it can share it.
//!
//! A node is computed where it is first needed, and again in the next block if that one may have been skipped. For
//! arithmetic that is cheaper than keeping it, but a flood costs as much as all the moves that look at it.

use itertools::Itertools;

use super::{Graph, Id, Instruction, Op, Program};

impl Program {
    pub(super) fn share_floods(&mut self) {
        let roots = self.roots();
        if !floods(&self.graph, &roots).is_empty() {
            share(&self.graph, &mut self.steps, &[]);
        }
    }
}

fn floods(graph: &Graph, roots: &[Id]) -> Vec<Id> {
    let mut nodes = graph.reachable(roots, |_| false);
    nodes.retain(|&id| matches!(graph.op(id), Op::Flood(..)));
    nodes
}

/// `counters` are those of the loops around the steps.
fn share(graph: &Graph, steps: &mut Vec<Instruction>, counters: &[Id]) {
    let needed = steps.iter_mut().map(|step| {
        let mut roots = Vec::new();
        step.each_node(&mut |id| roots.push(*id));
        floods(graph, &roots)
    });
    let needed = needed.collect_vec();
    let mut users = needed.iter().flatten().counts();
    let is_ready = |flood: Id| {
        let is_missing = |id: &Id| matches!(graph.op(*id), Op::Unknown(_)) && !counters.contains(id);
        !graph.reachable(&[flood], |_| false).iter().any(is_missing)
    };
    for (mut step, needed) in std::mem::take(steps).into_iter().zip(&needed) {
        let repeats = matches!(step, Instruction::Loop { .. } | Instruction::While { .. });
        for flood in needed {
            if users.remove(flood).is_some_and(|users| users > 1 || repeats) && is_ready(*flood) {
                steps.push(Instruction::Compute(*flood));
            }
        }
        match &mut step {
            Instruction::Block(body) => share(graph, body, counters),
            Instruction::Loop { counter, body, .. } => share(graph, body, &[counters, &[*counter]].concat()),
            _ => {}
        }
        steps.push(step);
    }
}
