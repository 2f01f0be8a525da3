//! Splits a depth-first search into subtrees for threads to share, by expanding the top of the tree breadth first.

use crate::derived::heuristic::move_pruning::{History, MovePruning};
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
pub struct Tree<'a> {
    pub moves: &'a [Move],
    pub sequences: &'a MovePruning,
}

/// The root of a subtree, and the path to it.
pub struct Root {
    pub route: Route,
    pub state: Vec<Place>,
    pub history: History,
    /// The cost threshold minus the cost of `route`.
    pub left: u32,
}

pub struct Top {
    /// In move order.
    pub roots: Vec<Root>,
    /// Whether a move above the subtrees was skipped because it exceeded the threshold.
    pub is_cut: bool,
}

impl Tree<'_> {
    /// Expands the tree from `starts`, up to cost `threshold`, until it has `enough` subtrees or cannot grow. Calls
    /// `visit` on every state generated, including the starts and the subtrees' roots.
    pub fn top(
        &self,
        starts: &[Vec<Place>],
        budget: u32,
        enough: usize,
        mut visit: impl FnMut(&[Place]),
    ) -> Top {
        let root = |(start, state): (usize, &Vec<Place>)| {
            let route = Route { start, moves: Vec::new() };
            Root { route, state: state.clone(), history: MovePruning::START, left: budget }
        };
        let mut top = Top { roots: starts.iter().enumerate().map(root).collect(), is_cut: false };
        starts.iter().for_each(|start| visit(start));
        while top.roots.len() < enough && top.roots.iter().any(|root| root.left > 0) {
            for root in std::mem::take(&mut top.roots) {
                if root.left == 0 || top.roots.len() > SURPLUS * enough {
                    top.roots.push(root);
                    continue;
                }
                for follow in self.sequences.after(root.history) {
                    let Some(state) = self.moves[usize::from(follow.number)].after(&root.state) else {
                        continue;
                    };
                    let Some(left) = root.left.checked_sub(follow.cost.into()) else {
                        top.is_cut = true;
                        continue;
                    };
                    visit(&state);
                    let mut route = root.route.clone();
                    route.moves.push(follow.number);
                    top.roots.push(Root { route, state, history: follow.history, left });
                }
            }
        }
        top
    }
}
