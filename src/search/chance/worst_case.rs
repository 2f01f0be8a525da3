//! The least cost that reaches a goal whatever the outcomes, by Knuth's generalisation (1977) of Dijkstra's algorithm. It
//! works back from the goals, and a move has its value once all its outcomes have theirs.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::base::limits::{Limits, Run};
use crate::search::positions::{Edge, PositionGraph};

pub struct WorstCase {
    /// The cost of each position and its place in the order of settling, unless no cost suffices there.
    settled: Vec<Option<(u64, u32)>>,
}

impl WorstCase {
    /// No cost may be negative.
    pub fn new(graph: &PositionGraph, limits: &Limits) -> Run<Self> {
        let incoming = graph.incoming(limits)?;
        // For each edge, the number of its move's first edge. At that number, how many of the move's outcomes are open.
        let mut first_of = limits.filled(0, graph.all_edges().len())?;
        let mut open = limits.filled((0_u32, 0_u64), graph.all_edges().len())?;
        let mut queue = BinaryHeap::new();
        for position in graph.numbers() {
            let mut first = graph.edge_numbers(position).start;
            for outcomes in graph.moves(position) {
                first_of[first..][..outcomes.len()].fill(first as u32);
                open[first].0 = outcomes.len() as u32;
                first += outcomes.len();
            }
            queue.extend((graph.ending(position) == Some(1)).then_some(Reverse((0, position))));
        }
        let (mut settled, mut count) = (limits.filled(None, graph.len())?, 0_u32);
        while let Some(Reverse((cost, position))) = queue.pop() {
            if settled[position as usize].is_some() {
                continue;
            }
            settled[position as usize] = Some((cost, count));
            for &(source, edge) in incoming.of(position) {
                let (left, worst) = &mut open[first_of[edge as usize] as usize];
                (*left, *worst) = (*left - 1, (*worst).max(cost + graph.edge(edge).label().amount() as u64));
                queue.extend(
                    (*left == 0 && settled[source as usize].is_none()).then_some(Reverse((*worst, source))),
                );
            }
            count += 1;
            if count.is_multiple_of(1024) {
                limits.poll()?;
            }
        }
        Ok(Self { settled })
    }

    pub fn cost(&self, position: u32) -> Option<u64> {
        self.settled[position as usize].map(|(cost, _)| cost)
    }

    pub fn cost_of_move(&self, outcomes: &[Edge]) -> Option<u64> {
        outcomes.iter().try_fold(0, |worst, edge| {
            Some((self.cost(edge.target)? + edge.label().amount() as u64).max(worst))
        })
    }

    /// The first of a position's moves that keeps to its cost, and cannot lead back to it.
    pub fn best_move(&self, position: u32, moves: &[Vec<Edge>]) -> Option<usize> {
        let own = self.settled[position as usize]?;
        let is_nearer = |edge: &Edge| self.settled[edge.target as usize].is_some_and(|theirs| theirs < own);
        moves
            .iter()
            .position(|outcomes| self.cost_of_move(outcomes) == Some(own.0) && outcomes.iter().all(is_nearer))
    }
}
