//! Puzzles that are small graphs written out, and their answers by trying every walk.

use std::collections::BTreeSet;

use fastrand::Rng;
use itertools::Itertools;

use super::harness::{Specimen, pick};
use crate::lang::typing::rules::Objective::{self, MaxMin, MaxSum, MinMax, MinSum};

#[derive(Clone)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub cost: i64,
    /// Whether it leads to the other of the two mirror images that a symmetric network has.
    pub crosses: bool,
}

#[derive(Clone)]
pub struct Network {
    pub objective: Objective,
    pub edges: Vec<Edge>,
    /// Each is a node and a side. They may repeat.
    starts: Vec<(usize, bool)>,
    pub is_goal: Vec<bool>,
    has_costs: bool,
    is_symmetric: bool,
    /// True bounds, but otherwise arbitrary, and so as a rule inconsistent.
    pub estimates: Option<Vec<i64>>,
    guides: Option<Vec<i64>>,
    /// Whether the file trusts its estimates, so that no second search hides a fault of the first.
    trusts_estimates: bool,
}

/// A node, and the numbers of the edges followed from it.
#[derive(Clone, Debug, PartialEq)]
pub struct Route {
    pub start: usize,
    pub edges: Vec<usize>,
}

impl Edge {
    pub fn changes_nothing(&self) -> bool {
        self.from == self.to && !self.crosses
    }
}

impl Network {
    pub fn random(rng: &mut Rng) -> Self {
        let (nodes, objective) =
            (rng.usize(3..=7), pick(rng, [MinSum, MinSum, MinSum, MaxSum, MinMax, MaxMin]));
        let (has_costs, is_symmetric) = (rng.u8(..4) > 0, rng.u8(..4) == 0);
        let is_acyclic = rng.u8(..10) < if objective == MaxSum { 7 } else { 2 };
        let costs = pick(rng, [0, 1, if objective == MinSum { 0 } else { -3 }])..=pick(rng, [1, 2, 9]);
        let costs = if rng.u8(..6) == 0 { 3..=3 } else { costs };
        let scale = pick(rng, [1, 1, 1, 1 << 54]);
        let edges = (1..=rng.usize(nodes..=13)).map(|number| {
            // The first edges lead to each node in turn, so that most nodes are reached, some from far away.
            let (from, to) = if number < nodes && rng.u8(..10) > 0 {
                (rng.usize(number.saturating_sub(2)..number), number)
            } else {
                let from = rng.usize(..nodes);
                (from, rng.usize(if is_acyclic { from } else { from.saturating_sub(3) }..nodes.min(from + 3)))
            };
            let cost = if has_costs { rng.i64(costs.clone()) * scale } else { 1 };
            Edge { from, to, cost, crosses: is_symmetric && rng.bool() && !(is_acyclic && from == to) }
        });
        let mut edges = edges.collect_vec();
        rng.shuffle(&mut edges);
        let starts = (0..pick(rng, [1, 1, 2, 3]))
            .map(|start| (rng.usize(..nodes.min(1 + 2 * start)), is_symmetric && rng.bool()));
        let starts = starts.collect();
        let is_goal = (0..nodes).map(|node| rng.u8(..10) < if node + 1 == nodes { 8 } else { 1 }).collect();
        let mut network = Self {
            objective,
            edges,
            starts,
            is_goal,
            has_costs,
            is_symmetric,
            estimates: None,
            guides: None,
            trusts_estimates: true,
        };
        if rng.bool() {
            network.estimates = network.true_estimates(rng, scale);
        }
        network
    }

    /// One for "max-sum" with no cycle, and with many paths that meet and tie.
    pub fn tangled(rng: &mut Rng) -> Self {
        let (nodes, costs) = (rng.usize(5..=10), pick(rng, [-2, 0, 0])..=pick(rng, [1, 2, 6]));
        let is_symmetric = rng.u8(..4) == 0;
        let edges = (0..rng.usize(12..=26)).map(|number| {
            let from = number % (nodes - 1);
            let to = rng.usize(from + 1..nodes.min(from + 4));
            Edge { from, to, cost: rng.i64(costs.clone()), crosses: is_symmetric && rng.bool() }
        });
        let mut network = Self {
            objective: MaxSum,
            edges: edges.collect(),
            starts: (0..rng.usize(1..=2)).map(|_| (rng.usize(..2), is_symmetric && rng.bool())).collect(),
            is_goal: (0..nodes).map(|node| rng.usize(..nodes + 2) <= node).collect(),
            has_costs: true,
            is_symmetric,
            estimates: None,
            guides: None,
            trusts_estimates: true,
        };
        if rng.bool() {
            network.estimates = network.true_estimates(rng, 1);
        }
        network
    }

    /// Bounds on what remains from each node, if the objective takes any. Under "max-sum" they could hide a cycle.
    fn true_estimates(&self, rng: &mut Rng, scale: i64) -> Option<Vec<i64>> {
        let ahead = (0..self.is_goal.len()).map(|start| {
            let routes = self.solutions_from(&Route { start, edges: Vec::new() }, 1);
            routes.iter().map(|route| self.cost(route)).collect_vec()
        });
        let lower = |costs: Vec<i64>, rng: &mut Rng| {
            let exact = costs.into_iter().min().unwrap_or(20 * scale);
            let less = rng.i64(-1..=exact);
            pick(rng, [0, less, exact, exact])
        };
        let upper = |costs: Vec<i64>, rng: &mut Rng| {
            costs.into_iter().max().unwrap_or(-20 * scale) + pick(rng, [0, 0, 1, scale, 9 * scale])
        };
        let goes_onward = |edge: &Edge| edge.from < edge.to || edge.changes_nothing();
        match self.objective {
            MinSum => Some(ahead.map(|costs| lower(costs, rng)).collect()),
            MaxSum if self.edges.iter().all(goes_onward) => {
                Some(ahead.map(|costs| upper(costs, rng)).collect())
            }
            _ => None,
        }
    }

    /// One whose guide and estimate, where it has them, are mere noise.
    pub fn misleading(rng: &mut Rng) -> Self {
        let mut network = Self::random(rng);
        let nodes = network.is_goal.len();
        let mut noise = || (rng.u8(..3) > 0).then(|| (0..nodes).map(|_| rng.i64(-5..30)).collect());
        (network.guides, network.trusts_estimates) = (noise(), false);
        network.estimates = noise().filter(|_| matches!(network.objective, MinSum | MaxSum));
        network
    }

    /// The same rules from only the first start, with no symmetry, estimate or guide. Edges still cross between the sides.
    pub fn without_hints(&self) -> Self {
        let starts = self.starts[..1].to_vec();
        Self { starts, is_symmetric: false, estimates: None, guides: None, ..self.clone() }
    }

    /// A route of no moves from each start, counting mirror images once.
    pub fn starts(&self) -> impl Iterator<Item = Route> {
        self.starts.iter().map(|start| start.0).unique().map(|start| Route { start, edges: Vec::new() })
    }

    pub fn nodes(&self, route: &Route) -> Vec<usize> {
        [route.start].into_iter().chain(route.edges.iter().map(|&edge| self.edges[edge].to)).collect()
    }

    /// Each node and side that a solution can be at, if it is as good as these and begins at the first of two mirror
    /// images. It may go round a cycle that costs nothing as often as it likes, and so change sides.
    pub fn places_on(&self, best: &[&Route]) -> BTreeSet<(usize, bool)> {
        let edges: BTreeSet<_> = best.iter().flat_map(|route| &route.edges).collect();
        let first_of_each = self.starts.iter().copied().unique_by(|&(node, _)| node);
        let mut places: BTreeSet<_> =
            first_of_each.filter(|&(node, _)| best.iter().any(|route| route.start == node)).collect();
        for _ in 0..2 * self.is_goal.len() {
            for (edge, side) in edges.iter().map(|&&edge| &self.edges[edge]).cartesian_product([false, true])
            {
                if places.contains(&(edge.from, side)) {
                    places.insert((edge.to, side ^ edge.crosses));
                }
            }
        }
        places
    }

    pub fn end(&self, route: &Route) -> usize {
        route.edges.last().map_or(route.start, |&edge| self.edges[edge].to)
    }

    pub fn cost(&self, route: &Route) -> i64 {
        let costs = route.edges.iter().map(|&edge| match &self.edges[edge] {
            idle if self.objective == MaxSum && idle.changes_nothing() => idle.cost.min(0),
            edge => edge.cost,
        });
        match self.objective {
            MinSum | MaxSum => costs.sum(),
            MinMax => costs.max().unwrap_or(0),
            MaxMin => costs.min().unwrap_or(0),
        }
    }

    /// Less is better.
    pub fn badness(&self, route: &Route) -> i64 {
        match self.objective {
            MinMax | MaxMin if route.edges.is_empty() => i64::MIN,
            MinSum | MinMax => self.cost(route),
            MaxSum | MaxMin => -self.cost(route),
        }
    }

    /// In move order, every way to go on from `route` that is at no node more than `visits` times on the way.
    pub fn routes_from(&self, route: &Route, visits: usize) -> Vec<Route> {
        let (mut routes, mut pending) = (Vec::new(), vec![route.clone()]);
        while let Some(longer) = pending.pop() {
            let since = &self.nodes(&longer)[route.edges.len()..];
            for (number, edge) in self.edges.iter().enumerate().rev() {
                let has_room = since.iter().filter(|&&node| node == edge.to).count() < visits;
                if edge.from == self.end(&longer) && !edge.changes_nothing() && has_room {
                    pending.push(Route { edges: [&longer.edges[..], &[number]].concat(), ..longer });
                }
            }
            routes.push(longer);
        }
        routes
    }

    /// Those of [`Self::routes_from`] that end at a goal.
    pub fn solutions_from(&self, route: &Route, visits: usize) -> Vec<Route> {
        self.routes_from(route, visits).into_iter().filter(|route| self.is_goal[self.end(route)]).collect()
    }
}

/// The name of the move along an edge.
pub fn name(edge: usize) -> char {
    char::from(b'a' + edge as u8)
}

impl Specimen for Network {
    fn toml(&self) -> String {
        let starts = self.starts.iter().map(|&(node, side)| [node, side.into()]).collect_vec();
        let best = match self.objective {
            MinSum => "min-sum",
            MaxSum => "max-sum",
            MinMax => "min-max",
            MaxMin => "max-min",
        };
        let mut lines = vec![
            format!("state.at = {{ type = '0..<{}', start = 0 }}", self.is_goal.len()),
            "state.side = { type = '0..1', start = 0 }".into(),
            format!("start = {{ for = '[n, s] in {starts:?}', do = 'at, side = n, s' }}"),
            format!("goal.when = '{:?}[at]'\ngoal.best = '{best}'", self.is_goal),
            "output = { draw = '[at, side]', solved = '{result.on_best}' }".into(),
        ];
        let trusted = [
            ("estimate", self.estimates.is_some() && self.trusts_estimates),
            ("symmetry", self.is_symmetric),
        ];
        lines.push(format!(
            "trust = {:?}",
            trusted.iter().filter(|hint| hint.1).map(|hint| hint.0).collect_vec()
        ));
        lines.extend(self.estimates.iter().map(|estimates| format!("goal.estimate = '{estimates:?}[at]'")));
        lines.extend(self.guides.iter().map(|guides| format!("goal.guide = '{guides:?}[at]'")));
        lines.extend(self.is_symmetric.then(|| "symmetry.do = 'side = 0'".into()));
        let moves = self.edges.iter().enumerate().map(|(number, Edge { from, to, cost, crosses })| {
            let (name, crosses) = (name(number), u8::from(*crosses));
            let cost = if self.has_costs { format!(", cost = {cost}") } else { String::new() };
            format!(
                "  {{ name = '{name}', when = 'at == {from}', do = 'at = {to}; side ^= {crosses}'{cost} }},\n"
            )
        });
        format!("{}\nmove = [\n{}]\n", lines.join("\n"), moves.format(""))
    }

    /// Taking away an edge or a start leaves every estimate a true bound.
    fn simpler(&self) -> impl Iterator<Item = Self> {
        fn each_without_one<T: Clone>(items: &[T]) -> impl Iterator<Item = Vec<T>> {
            items.iter().cloned().combinations(items.len() - 1).filter(|rest| !rest.is_empty())
        }
        let fewer_edges = each_without_one(&self.edges).map(|edges| Self { edges, ..self.clone() });
        fewer_edges.chain(each_without_one(&self.starts).map(|starts| Self { starts, ..self.clone() }))
    }
}
