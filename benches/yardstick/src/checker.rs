//! The `stateright` crate's breadth-first checker on two threads.

use crate::puzzles::Puzzle;
use stateright::{Checker, Model, Property};

struct Enumeration<P>(P);

impl<P: Puzzle> Model for Enumeration<P> {
    type State = P;
    type Action = usize;

    fn init_states(&self) -> Vec<P> {
        vec![self.0]
    }

    fn actions(&self, _: &P, actions: &mut Vec<usize>) {
        actions.extend(0..P::MOVES);
    }

    fn next_state(&self, state: &P, index: usize) -> Option<P> {
        state.apply(index)
    }

    /// The checker stops once every property is decided, so give it one that never is.
    fn properties(&self) -> Vec<Property<Self>> {
        vec![Property::always("keep going", |_, _| true)]
    }
}

/// The threads do not keep to layers, so the depth is only an upper bound.
pub fn search<P: Puzzle>() -> String {
    let checker = Enumeration(P::START).checker().threads(2).spawn_bfs().join();
    let states = checker.unique_state_count();
    format!("states {states}\ndepth {}", checker.max_depth() - 1)
}
