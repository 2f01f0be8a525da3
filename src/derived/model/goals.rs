//! Enumerates a model's goal states by backtracking.
//!
//! A goal is stored as a set of allowed places. Its states are all the ways to put each token (a piece or cell) at an
//! allowed place, with no two tokens at one site.

use super::{Model, Place, Places};

/// Whether states that differ only by a permutation of identical tokens are all listed, or only one of them.
#[derive(Clone, Copy, PartialEq)]
enum Orders {
    All,
    One,
}

struct GoalEnumeration<'a> {
    model: &'a Model,
    tokens: &'a [usize],
    orders: Orders,
    /// How many more placements may be tried before the enumeration gives up.
    tries_left: usize,
    state: Vec<Place>,
    visit: &'a mut dyn FnMut(&[Place]) -> Option<()>,
}

impl Model {
    /// Every goal state, up to permutations of identical tokens. `None` if there are more than `most`, or if finding
    /// them takes too much backtracking.
    pub fn goal_states(&self, most: usize) -> Option<Vec<Vec<Place>>> {
        let (tokens, mut states) = (Vec::from_iter(0..self.tokens.len()), Vec::new());
        let tries_left = 4 * most * tokens.len().max(1);
        self.list(&tokens, Orders::One, tries_left, &mut |state| {
            states.push(state.to_vec());
            (states.len() <= most).then_some(())
        })?;
        Some(states)
    }

    /// Calls `visit` with each way that `tokens` can be placed in a goal, and stops at its first error. A placement
    /// that several goals allow is visited once for each.
    pub fn each_goal_of<E>(
        &self,
        tokens: &[usize],
        mut visit: impl FnMut(&[Place]) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut failure = None;
        self.list(tokens, Orders::All, usize::MAX, &mut |places| {
            visit(places).map_err(|error| failure = Some(error)).ok()
        });
        failure.map_or(Ok(()), Err)
    }

    fn list(
        &self,
        tokens: &[usize],
        orders: Orders,
        tries_left: usize,
        visit: &mut dyn FnMut(&[Place]) -> Option<()>,
    ) -> Option<()> {
        let mut enumeration =
            GoalEnumeration { model: self, tokens, orders, tries_left, state: Vec::new(), visit };
        self.goals.iter().try_for_each(|goal| enumeration.extend(goal))
    }
}

impl GoalEnumeration<'_> {
    /// Tries each place for the next token, and recurses. `None` means that the enumeration was abandoned.
    fn extend(&mut self, goal: &Places) -> Option<()> {
        let (model, at) = (self.model, self.state.len());
        let Some(&token) = self.tokens.get(at) else {
            return (self.visit)(&self.state);
        };
        let places = &model.tokens[token];
        let mut open: Vec<_> = places.clone().filter(|&place| goal.contains(place.into())).collect();
        if self.orders == Orders::One {
            // Identical tokens take their places in ascending order, each leaving enough places for the later ones.
            let to_come =
                self.tokens[at + 1..].iter().take_while(|&&later| model.tokens[later] == *places).count();
            open.truncate(open.len().saturating_sub(to_come));
            open.retain(|place| self.state.last().is_none_or(|last| !places.contains(last) || last < place));
        }
        open.retain(|&place| self.state.iter().all(|&other| model.site(other) != model.site(place)));
        for place in open {
            self.tries_left = self.tries_left.checked_sub(1)?;
            self.state.push(place);
            self.extend(goal)?;
            self.state.pop();
        }
        Some(())
    }
}
