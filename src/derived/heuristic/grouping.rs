//! Pattern selection: decides which tokens (pieces or cells) share a pattern database.
//!
//! A pattern database sees only the conflicts among its own tokens. So each pair of tokens gets an *affinity* for how
//! likely they are to conflict near the goal, and hill climbing with random restarts partitions the tokens into groups
//! with high total affinity. A token's *home* is its place in a goal.

use std::collections::VecDeque;

use fastrand::Rng;
use itertools::Itertools;

use crate::derived::heuristic::projection::CostPartition;
use crate::derived::model::{BLOCKED, Model, Place};

/// The factor on the affinity of two tokens that an earlier variant grouped together, so that variants differ.
const REPEAT_DISCOUNT: f64 = 0.3;

/// For each pair of tokens, how likely they are to get in each other's way near the goal.
pub struct Affinity(Vec<Vec<f64>>);

impl Affinity {
    pub fn new(model: &Model, partition: CostPartition) -> Self {
        let homes = homes(model);
        let row = |token: usize| match partition {
            // Tokens that move one at a time conflict if their homes are close together.
            CostPartition::Additive => {
                let distances = distances_from(model, homes[token]);
                let own = &model.tokens[token];
                let nearness = |(other, &home): (usize, &Place)| {
                    let there = own.clone().nth(usize::from(home - model.tokens[other].start));
                    there
                        .and_then(|there| distances[usize::from(there)])
                        .map_or(0.0, |steps| 0.25_f64.powi(steps))
                };
                homes.iter().enumerate().map(nearness).collect()
            }
            // Tokens that move together conflict if the same moves take them from their homes.
            CostPartition::FullCost => {
                let movers = model.moves.iter().filter(|step| step.changes(homes[token])).collect_vec();
                homes
                    .iter()
                    .map(|&home| movers.iter().filter(|step| step.changes(home)).count() as f64)
                    .collect()
            }
        };
        let mut rows: Vec<Vec<f64>> = (0..homes.len()).map(row).collect();
        // Identical tokens belong together: in separate patterns, each could count the distance to the same home.
        let most = rows.iter().flatten().copied().fold(1.0, f64::max);
        for (a, b) in
            (0..rows.len()).tuple_combinations().filter(|&(a, b)| model.tokens[a] == model.tokens[b])
        {
            rows[a][b] += 4.0 * most;
        }
        // So do the tokens that a last move may bring home: only together do they show that one of them must come last.
        if partition == CostPartition::Additive && model.hubs > 0 {
            let before_goal = model.inverses().iter().filter_map(|step| step.after(&homes)).collect_vec();
            let is_last = |&token: &usize| before_goal.iter().any(|state| state[token] != homes[token]);
            for (a, b) in (model.hubs..rows.len()).filter(is_last).tuple_combinations() {
                rows[a][b] += 2.0 * most;
            }
        }
        Self(rows)
    }

    /// Partitions the tokens other than the hubs into groups of `size`, with a smaller last group if need be. Each
    /// `variant` avoids the pairs that lower variants grouped together.
    pub fn groups(&self, model: &Model, size: usize, variant: usize) -> Vec<Vec<usize>> {
        let mut affinity = Self(self.0.clone());
        for _ in 0..variant {
            for group in affinity.best_groups(model, size) {
                group
                    .iter()
                    .cartesian_product(&group)
                    .for_each(|(&a, &b)| affinity.0[a][b] *= REPEAT_DISCOUNT);
            }
        }
        affinity.best_groups(model, size)
    }

    /// The best result of several hill climbs. A grouping is an order of the tokens, cut into chunks of `size`.
    fn best_groups(&self, model: &Model, size: usize) -> Vec<Vec<usize>> {
        let (mut order, mut rng) = (Vec::from_iter(model.hubs..model.tokens.len()), Rng::with_seed(0));
        if size == 1 {
            return order.into_iter().map(|token| vec![token]).collect();
        }
        let climbs = ((1 << 16) / (order.len() * order.len() * size).max(1)).clamp(1, 32);
        let mut best = (f64::MIN, Vec::new());
        for _ in 0..climbs {
            while self.climb(&mut order, size) {}
            let score = (0..order.len()).map(|at| self.group_affinity(&order, size, at)).sum();
            if score > best.0 {
                best = (score, order.clone());
            }
            rng.shuffle(&mut order);
        }
        best.1.chunks(size).map(|group| group.iter().copied().sorted().collect()).collect()
    }

    /// Tries swapping each pair of tokens in different groups, and keeps the swaps that help. Returns whether any did.
    fn climb(&self, order: &mut [usize], size: usize) -> bool {
        let mut has_improved = false;
        for (a, b) in (0..order.len()).tuple_combinations().filter(|(a, b)| a / size != b / size) {
            let before = self.group_affinity(order, size, a) + self.group_affinity(order, size, b);
            order.swap(a, b);
            if self.group_affinity(order, size, a) + self.group_affinity(order, size, b) > before + 1e-9 {
                has_improved = true;
            } else {
                order.swap(a, b);
            }
        }
        has_improved
    }

    /// The total affinity between the token `order[at]` and the rest of its group.
    fn group_affinity(&self, order: &[usize], size: usize, at: usize) -> f64 {
        let (token, group) = (order[at], order[at / size * size..].iter().take(size));
        group.filter(|&&other| other != token).map(|&other| self.0[token][other] + self.0[other][token]).sum()
    }
}

/// A place that each token may have in a goal.
pub fn homes(model: &Model) -> Vec<Place> {
    let home = |(token, places): (usize, &std::ops::Range<Place>)| {
        let earlier = model.tokens[..token].iter().filter(|other| *other == places).count();
        let mut open = places
            .clone()
            .filter(|&place| model.goals.first().is_some_and(|goal| goal.contains(place.into())));
        open.nth(earlier).unwrap_or(places.start)
    };
    model.tokens.iter().enumerate().map(home).collect()
}

/// The fewest moves that take a lone token from `home` to each place, by breadth-first search.
fn distances_from(model: &Model, home: Place) -> Vec<Option<i32>> {
    let (mut distances, mut queue) = (vec![None; model.sites.len()], VecDeque::from([(home, 0)]));
    distances[usize::from(home)] = Some(0);
    while let Some((place, steps)) = queue.pop_front() {
        for next in
            model.moves.iter().map(|step| step.next[usize::from(place)]).filter(|&next| next != BLOCKED)
        {
            if distances[usize::from(next)].is_none() {
                distances[usize::from(next)] = Some(steps + 1);
                queue.push_back((next, steps + 1));
            }
        }
    }
    distances
}
