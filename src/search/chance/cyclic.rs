//! One strongly connected component that has a cycle, made ready to be solved: end components that cost nothing are
//! collapsed (de Alfaro, 1997), and moves that might never let play end are dropped where it has to end.

use std::ops::Range;

use itertools::Itertools;

use super::components::Components;
use super::{Aim, unbounded};
use crate::base::limits::{Limits, Run};
use crate::search::positions::{Edge, PositionGraph};

/// Stands for a position outside the component.
pub const OUTSIDE: u32 = u32::MAX;

pub struct Cyclic<'g> {
    /// The node of each position of the graph, or [`OUTSIDE`]. The positions of one end component share a node.
    node_of: Vec<u32>,
    pub members: &'g [u32],
    /// Each move with its node, in order of node. A move with no outcomes stops play there, for a value of 0.
    pub moves: Vec<(u32, &'g [Edge])>,
    /// Where the moves of each node are. A node with none is merged into another, or is hopeless.
    ranges: Vec<Range<usize>>,
}

/// The expected amount of a move, times the sum of its weights.
fn total_amount(outcomes: &[Edge]) -> i128 {
    outcomes.iter().map(|edge| i128::from(edge.label().weight()) * i128::from(edge.label().amount())).sum()
}

impl<'g> Cyclic<'g> {
    pub fn for_graph(graph: &PositionGraph, limits: &Limits) -> Run<Self> {
        Ok(Self {
            node_of: limits.filled(OUTSIDE, graph.len())?,
            members: &[],
            moves: Vec::new(),
            ranges: Vec::new(),
        })
    }

    #[inline]
    pub fn node_of(&self, position: u32) -> u32 {
        self.node_of[position as usize]
    }

    /// The nodes are numbered below this.
    pub fn len(&self) -> usize {
        self.members.len()
    }

    pub fn moves_of(&self, node: usize) -> Range<usize> {
        self.ranges[node].clone()
    }

    /// Makes this the component of these positions. `is_hopeless` tells the earlier positions whose value is minus infinity.
    pub fn enter(
        &mut self,
        graph: &'g PositionGraph,
        members: &'g [u32],
        aim: Aim,
        is_hopeless: impl Fn(u32) -> bool,
        limits: &Limits,
    ) -> Run<()> {
        std::mem::replace(&mut self.members, members)
            .iter()
            .for_each(|&position| self.node_of[position as usize] = OUTSIDE);
        self.moves.clear();
        for (&position, node) in members.iter().zip(0..) {
            self.node_of[position as usize] = node;
            self.moves.extend(graph.moves(position).map(|outcomes| (node, outcomes)));
        }
        if !aim.is_game() {
            self.collapse(aim, limits)?;
        }
        if aim == Aim::MaxExpected
            && self.end_components(|outcomes| total_amount(outcomes) >= 0, limits)?.1.contains(&true)
        {
            return Err(unbounded());
        }
        if matches!(aim, Aim::MinExpected | Aim::MaxExpected) {
            self.drop_hopeless(is_hopeless, limits)?;
        }
        self.find_ranges();
        Ok(())
    }

    fn find_ranges(&mut self) {
        self.ranges.clear();
        self.ranges.resize(self.members.len(), 0..0);
        let mut start = 0;
        for moves in self.moves.chunk_by(|a, b| a.0 == b.0) {
            self.ranges[moves[0].0 as usize] = start..start + moves.len();
            start += moves.len();
        }
    }

    /// The maximal end components of the moves that are `allowed`: the sets of nodes within which such moves can keep play
    /// for ever. Gives the last node of each node's set, and whether each move stays inside such a set.
    fn end_components(
        &mut self,
        allowed: impl Fn(&[Edge]) -> bool,
        limits: &Limits,
    ) -> Run<(Vec<u32>, Vec<bool>)> {
        self.find_ranges();
        let targets = |number: usize| self.moves[number].1.iter().map(|edge| self.node_of(edge.target));
        let may_stay = |number| {
            targets(number).len() > 0 && !targets(number).contains(&OUTSIDE) && allowed(self.moves[number].1)
        };
        let (mut stays, mut sets) =
            ((0..self.moves.len()).map(may_stay).collect_vec(), (0..self.len() as u32).collect_vec());
        let mut has_changed = stays.contains(&true);
        while has_changed {
            // Dropping the moves into nodes that cannot stay is cheaper than finding components, and often leaves nothing.
            self.sweep_until_stable(limits, |number| {
                let leaves = stays[number]
                    && targets(number).any(|node| !stays[self.moves_of(node as usize)].contains(&true));
                stays[number] &= !leaves;
                leaves
            })?;
            let successors =
                |node: u32| self.moves_of(node as usize).filter(|&number| stays[number]).flat_map(targets);
            for set in Components::of(self.len(), successors, limits)?.iter() {
                set.iter().for_each(|&node| sets[node as usize] = set[set.len() - 1]);
            }
            has_changed = false;
            for (number, stays) in stays.iter_mut().enumerate().filter(|(_, stays)| **stays) {
                *stays =
                    targets(number).all(|node| sets[node as usize] == sets[self.moves[number].0 as usize]);
                has_changed |= !*stays;
            }
        }
        Ok((sets, stays))
    }

    /// Calls `update` on the number of each move, forward and then backward, until it reports no change.
    fn sweep_until_stable(&self, limits: &Limits, mut update: impl FnMut(usize) -> bool) -> Run<()> {
        while (0..self.moves.len())
            .chain((0..self.moves.len()).rev())
            .filter(|&number| update(number))
            .count()
            > 0
        {
            limits.poll()?;
        }
        Ok(())
    }

    /// Merges each end component whose moves cost nothing into one node, as play can get from any of its positions to any
    /// other. Without that, the equations of the values would have many solutions.
    fn collapse(&mut self, aim: Aim, limits: &Limits) -> Run<()> {
        let (sets, stays) = self
            .end_components(|outcomes| aim == Aim::MaxProbability || total_amount(outcomes) == 0, limits)?;
        if !stays.contains(&true) {
            return Ok(());
        }
        self.members.iter().zip(&sets).for_each(|(&position, &set)| self.node_of[position as usize] = set);
        let merged =
            std::mem::take(&mut self.moves).into_iter().zip(stays).filter_map(|((node, outcomes), stays)| {
                // To stay for ever is as good as to stop, except where the goal must be reached.
                (!stays || aim != Aim::MinExpected)
                    .then_some((sets[node as usize], if stays { &[][..] } else { outcomes }))
            });
        self.moves = merged.sorted_by_key(|&(node, _)| node).collect();
        Ok(())
    }

    /// Keeps only the moves after which play can still be made to end with probability 1.
    fn drop_hopeless(&mut self, is_hopeless: impl Fn(u32) -> bool, limits: &Limits) -> Run<()> {
        let mut can_leave = vec![true; self.len()];
        loop {
            let is_lost = |edge: &Edge| match self.node_of[edge.target as usize] {
                OUTSIDE => is_hopeless(edge.target),
                node => !can_leave[node as usize],
            };
            self.moves.retain(|(node, outcomes)| can_leave[*node as usize] && !outcomes.iter().any(is_lost));
            let now = self.ways_out(limits)?.iter().map(Option::is_some).collect_vec();
            if std::mem::replace(&mut can_leave, now) == can_leave {
                return Ok(());
            }
        }
    }

    /// For each node from which play can leave the component, a move that may bring it nearer to leaving.
    pub fn ways_out(&self, limits: &Limits) -> Run<Vec<Option<usize>>> {
        let mut ways = vec![None; self.len()];
        self.sweep_until_stable(limits, |number| {
            let (node, outcomes) = self.moves[number];
            let leads_out =
                |edge: &Edge| ways.get(self.node_of(edge.target) as usize).is_none_or(Option::is_some);
            let is_new =
                ways[node as usize].is_none() && (outcomes.is_empty() || outcomes.iter().any(leads_out));
            if is_new {
                ways[node as usize] = Some(number);
            }
            is_new
        })?;
        Ok(ways)
    }
}
