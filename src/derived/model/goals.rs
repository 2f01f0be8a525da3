//! The goal states, one by one.

use super::{Model, Place, Places};

/// Whether tokens that are alike are listed in every order, or in one.
#[derive(Clone, Copy, PartialEq)]
enum Orders {
    All,
    One,
}

struct Listing<'a> {
    model: &'a Model,
    tokens: &'a [usize],
    orders: Orders,
    /// How many more places may be tried.
    patience: usize,
    state: Vec<Place>,
    visit: &'a mut dyn FnMut(&[Place]) -> Option<()>,
}

impl Model {
    /// Every goal state, unless there are more than `most`.
    pub fn goal_states(&self, most: usize) -> Option<Vec<Vec<Place>>> {
        let (tokens, mut states) = (Vec::from_iter(0..self.tokens.len()), Vec::new());
        let patience = 4 * most * tokens.len().max(1);
        self.list(&tokens, Orders::One, patience, &mut |state| {
            states.push(state.to_vec());
            (states.len() <= most).then_some(())
        })?;
        Some(states)
    }

    /// Visits the places that some tokens may have in a goal, perhaps more than once, until that fails.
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
        patience: usize,
        visit: &mut dyn FnMut(&[Place]) -> Option<()>,
    ) -> Option<()> {
        let mut listing = Listing { model: self, tokens, orders, patience, state: Vec::new(), visit };
        self.goals.iter().try_for_each(|goal| listing.extend(goal))
    }
}

impl Listing<'_> {
    fn extend(&mut self, goal: &Places) -> Option<()> {
        let (model, at) = (self.model, self.state.len());
        let Some(&token) = self.tokens.get(at) else {
            return (self.visit)(&self.state);
        };
        let places = &model.tokens[token];
        let mut open: Vec<_> = places.clone().filter(|&place| goal.contains(place.into())).collect();
        if self.orders == Orders::One {
            // Like tokens take their places in ascending order, and leave room for those to come.
            let to_come =
                self.tokens[at + 1..].iter().take_while(|&&later| model.tokens[later] == *places).count();
            open.truncate(open.len().saturating_sub(to_come));
            open.retain(|place| self.state.last().is_none_or(|last| !places.contains(last) || last < place));
        }
        open.retain(|&place| self.state.iter().all(|&other| model.site(other) != model.site(place)));
        for place in open {
            self.patience = self.patience.checked_sub(1)?;
            self.state.push(place);
            self.extend(goal)?;
            self.state.pop();
        }
        Some(())
    }
}
