//! Splits a depth-first search into subtrees for threads to share, by expanding the top of the tree breadth first.

use crate::derived::heuristic::move_pruning::{MoveHistory, MovePruning};
use crate::derived::model::{Move, Place};

/// A level stops being expanded once it has this many times the subtrees that were asked for. That bounds the memory
/// when a state has very many moves.
const SURPLUS: usize = 16;

/// A path in a model: the index of a start state, and the indices of the moves made from there.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Route {
    pub start: usize,
    pub moves: Vec<u16>,
}

/// The search tree that `moves` span under move pruning. The moves may be a model's own or their inverses.
#[derive(Clone, Copy)]
pub struct MoveTree<'a> {
    pub moves: &'a [Move],
    pub move_pruning: &'a MovePruning,
}

/// The root of a subtree, and the path to it.
pub struct Subtree {
    pub route: Route,
    pub state: Vec<Place>,
    pub history: MoveHistory,
    /// The cost threshold minus the cost of `route`.
    pub remaining: u32,
}

pub struct TreeTop {
    /// In move order.
    pub subtrees: Vec<Subtree>,
    /// Whether a move above the subtrees was skipped because it exceeded the threshold.
    pub is_cut: bool,
}

impl MoveTree<'_> {
    /// Expands the tree from `starts`, up to cost `threshold`, until it has `enough` subtrees or cannot grow. Calls
    /// `visit` on every state generated, including the starts and the subtrees' roots.
    pub fn split(
        &self,
        starts: &[Vec<Place>],
        threshold: u32,
        enough: usize,
        mut visit: impl FnMut(&[Place]),
    ) -> TreeTop {
        let subtree = |(start, state): (usize, &Vec<Place>)| {
            let route = Route { start, moves: Vec::new() };
            Subtree { route, state: state.clone(), history: MovePruning::START, remaining: threshold }
        };
        let mut top = TreeTop { subtrees: starts.iter().enumerate().map(subtree).collect(), is_cut: false };
        starts.iter().for_each(|start| visit(start));
        while top.subtrees.len() < enough && top.subtrees.iter().any(|subtree| subtree.remaining > 0) {
            for subtree in std::mem::take(&mut top.subtrees) {
                if subtree.remaining == 0 || top.subtrees.len() > SURPLUS * enough {
                    top.subtrees.push(subtree);
                    continue;
                }
                for transition in self.move_pruning.after(subtree.history) {
                    let Some(state) = self.moves[usize::from(transition.move_index)].after(&subtree.state)
                    else {
                        continue;
                    };
                    let Some(remaining) = subtree.remaining.checked_sub(transition.cost.into()) else {
                        top.is_cut = true;
                        continue;
                    };
                    visit(&state);
                    let mut route = subtree.route.clone();
                    route.moves.push(transition.move_index);
                    top.subtrees.push(Subtree { route, state, history: transition.history, remaining });
                }
            }
        }
        top
    }
}
