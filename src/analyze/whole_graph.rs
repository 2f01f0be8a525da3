//! Every reachable state and every move, with its name, for `graph --json`.

use indexmap::IndexMap;

use crate::base::limits::{Footprint, Progress, Run};
use crate::lang::instance::Step;
use crate::solve::Solver;

pub struct WholeGraph {
    /// The states in breadth-first order, by their standard forms.
    pub nodes: IndexMap<Vec<u64>, Node>,
    pub edges: Vec<Edge>,
    footprint: Footprint,
}

pub struct Node {
    pub state: Vec<u64>,
    pub depth: i64,
    pub is_goal: bool,
}

pub struct Edge {
    pub source: usize,
    pub target: usize,
    pub name: String,
    /// What the move costs, or in a game the points that it gains.
    pub cost: i64,
    /// The chance of this outcome, if the move has `chance`.
    pub chance: Option<f64>,
}

impl Solver<'_> {
    /// Searches breadth first on the evaluator, since only the evaluator names moves. A move that changes nothing is
    /// left out, except as an outcome of chance or in a game, where it passes the turn.
    pub fn whole_graph(&self) -> Run<WholeGraph> {
        self.confirm_forms()?;
        let mut graph =
            WholeGraph { nodes: IndexMap::new(), edges: Vec::new(), footprint: self.limits().footprint() };
        for start in self.starts.chunks(self.width()) {
            self.add_node(&mut graph, start, 0)?;
        }
        let mut source = 0;
        while let Some((_, Node { state, depth, .. })) = graph.nodes.get_index(source) {
            let depth = *depth;
            self.limits().report(Progress { depth, states: graph.nodes.len() as u64 })?;
            for (Step { name, cost, state, .. }, chance) in self.outcomes(state)? {
                let target = self.add_node(&mut graph, &state, depth + 1)?;
                graph.edges.push(Edge { source, target, name, cost, chance });
            }
            let node_bytes = 2 * (size_of::<Node>() + self.width() * size_of::<u64>()) + 32;
            graph.footprint.set(graph.nodes.len() * node_bytes + graph.edges.len() * 2 * size_of::<Edge>());
            source += 1;
        }
        Ok(graph)
    }

    fn add_node(&self, graph: &mut WholeGraph, state: &[u64], depth: i64) -> Run<usize> {
        let form = self.form(state)?;
        if let Some(number) = graph.nodes.get_index_of(&form) {
            return Ok(number);
        }
        let is_goal = self.case.rules.goal.is_some() && self.is_goal(state)?;
        Ok(graph.nodes.insert_full(form, Node { state: state.to_vec(), depth, is_goal }).0)
    }

    /// Each move or outcome from a state, with its plain cost, and the chance of an outcome.
    fn outcomes(&self, state: &[u64]) -> Run<Vec<(Step, Option<f64>)>> {
        if self.case.rules.valued.is_none() {
            return Ok(self
                .steps_from(state)?
                .into_iter()
                .filter(|step| step.state != state)
                .map(|step| (step, None))
                .collect());
        }
        let outcomes = self.choices(state)?.into_iter().flat_map(|choice| {
            let total: f64 = choice.outcomes.iter().map(|step| f64::from(step.label().weight())).sum();
            choice.outcomes.into_iter().map(move |step| {
                let label = step.label();
                (
                    Step { cost: label.amount(), ..step },
                    label.is_outcome().then(|| f64::from(label.weight()) / total),
                )
            })
        });
        Ok(outcomes.collect())
    }
}
