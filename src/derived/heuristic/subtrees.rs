//! The top of the tree of sequences, cut into subtrees for threads to share.

use crate::derived::heuristic::move_pruning::{History, MovePruning};
use crate::derived::model::{Move, Place};

/// A level is left half expanded once it has this many times the roots that are wanted, as where moves are very many.
const SURPLUS: usize = 16;

/// One of the starts, and the numbers of the model's moves from there.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Route {
    pub start: usize,
    pub moves: Vec<u16>,
}

/// The moves in one direction.
#[derive(Clone, Copy)]
pub struct Tree<'a> {
    pub moves: &'a [Move],
    pub sequences: &'a MovePruning,
}

pub struct Root {
    pub route: Route,
    pub state: Vec<Place>,
    pub history: History,
    /// What may still be spent.
    pub left: u32,
}

pub struct Top {
    /// In move order.
    pub roots: Vec<Root>,
    /// Whether a move above the roots was too dear to be made.
    pub is_cut: bool,
}

impl Tree<'_> {
    /// Goes down from the starts, within a budget, until there are `enough` roots. It visits each state on the way.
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
