//! A puzzle as *tokens*, each of which a move takes from place to place without regard to the others.
//!
//! A token is a piece where pieces move about, and a cell where cells stay put. Its *place* is a site together with
//! what is there: "the third cell holds tile 7", "the first disc is on peg 2". A move is one table from place to
//! place, and is available if it blocks no token. So leaving tokens out is an abstraction, reading a table from right
//! to left is the move backward, and two sequences of moves are the same if their tables are.
//!
//! Unlike actions, a model holds only for the states that can be reached from its starts. In return, ways to spell
//! one puzzle come to one model.

mod build;
mod cooccurrence;
mod goals;
mod place_table;
mod sites;
mod transfer;

use std::fmt;
use std::ops::Range;

use fixedbitset::FixedBitSet;

use crate::actions::Obstacle;
use crate::base::limits::{Limit, Limits};
pub use build::{Binding, Purpose};

pub type Place = u16;
pub type Places = FixedBitSet;

/// Where a move takes a token that it cannot be made with.
pub const BLOCKED: Place = Place::MAX;
/// The dearest move, in multiples of what divides all costs.
pub const MAX_COST: u32 = 16;
const MAX_PLACES: usize = 1 << 13;

/// A state is the place of each token. Cases with equal models can share their tables.
#[derive(PartialEq, Eq, Hash)]
pub struct Model {
    /// The site of each place. No two tokens are ever at one site.
    pub sites: Vec<u16>,
    /// The places of each token. Tokens that are alike have the same, and are neighbours.
    pub tokens: Vec<Range<Place>>,
    /// How many of the first tokens are hubs, which every move needs at one place.
    pub hubs: usize,
    /// In the file's order.
    pub moves: Vec<Move>,
    /// A state is a goal if one of these has the places of all its tokens.
    pub goals: Vec<Places>,
    /// Whether no token that moves has been left out as of no consequence.
    pub is_whole: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Move {
    pub cost: u32,
    /// Where it takes a token from each place. No two places lead to the same.
    pub next: Vec<Place>,
}

/// Why a puzzle that has actions has no model.
#[derive(Clone, Debug, PartialEq)]
pub enum NoModel {
    Copies,
    Costs,
    MayFail,
    MayRepeat,
    StartsDiffer,
    TooLarge,
    Goal(Obstacle),
}

/// Why the building of a model ended early.
enum Unbuilt {
    NoModel(NoModel),
    Stopped(Limit),
}

impl From<NoModel> for Unbuilt {
    fn from(unsuited: NoModel) -> Self {
        Self::NoModel(unsuited)
    }
}

impl From<Limit> for Unbuilt {
    fn from(limit: Limit) -> Self {
        Self::Stopped(limit)
    }
}

/// As it follows "as".
impl fmt::Display for NoModel {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Copies => write!(out, "a move copies a cell"),
            Self::Costs => write!(out, "a move is free, or the costs are too unlike"),
            Self::MayFail => write!(out, "a move or the goal may fail to evaluate"),
            Self::MayRepeat => write!(out, "`distinct` may refuse a move"),
            Self::StartsDiffer => write!(out, "the starts have different pieces"),
            Self::TooLarge => write!(out, "there are too many pieces, places or moves"),
            Self::Goal(obstacle) => write!(out, "for the goal {obstacle}"),
        }
    }
}

impl Move {
    /// Writes the state after the move, and says whether the move is available.
    #[inline]
    pub fn apply(&self, before: &[Place], after: &mut [Place]) -> bool {
        let mut all = 0;
        for (after, &before) in after.iter_mut().zip(before) {
            *after = self.next[usize::from(before)];
            all |= *after;
        }
        all != BLOCKED
    }

    pub fn after(&self, before: &[Place]) -> Option<Vec<Place>> {
        let mut after = before.to_vec();
        self.apply(before, &mut after).then_some(after)
    }

    /// Whether it takes a token from this place to another.
    pub fn changes(&self, place: Place) -> bool {
        ![place, BLOCKED].contains(&self.next[usize::from(place)])
    }

    /// Whether it does what another move does, wherever that one is available.
    pub fn covers(&self, other: &Self) -> bool {
        self.next.iter().zip(&other.next).all(|(own, &wanted)| wanted == BLOCKED || *own == wanted)
    }

    fn inverse(&self) -> Self {
        let mut next = vec![BLOCKED; self.next.len()];
        for (&after, before) in self.next.iter().zip(0..).filter(|(after, _)| **after != BLOCKED) {
            debug_assert_eq!(next[usize::from(after)], BLOCKED, "two places lead to one");
            next[usize::from(after)] = before;
        }
        Self { cost: self.cost, next }
    }
}

impl Model {
    pub fn site(&self, place: Place) -> usize {
        self.sites[usize::from(place)].into()
    }

    /// The moves of the puzzle run backward.
    pub fn inverses(&self) -> Vec<Move> {
        self.moves.iter().map(Move::inverse).collect()
    }

    /// Whether each move has one that undoes it, in any state.
    pub fn is_reversible(&self, limits: &Limits) -> Result<bool, Limit> {
        for inverse in self.inverses() {
            limits.poll()?;
            if !self.moves.iter().any(|step| step.covers(&inverse)) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub fn is_goal(&self, state: &[Place]) -> bool {
        self.goals.iter().any(|goal| state.iter().all(|&place| goal.contains(place.into())))
    }

    pub fn has_like_tokens(&self) -> bool {
        self.tokens.windows(2).any(|pair| pair[0] == pair[1])
    }

    /// Whether no move changes more than one token besides the hubs, so that its cost can go to that token alone.
    pub fn moves_one_token(&self) -> bool {
        let places = || self.tokens[self.hubs..].iter().flat_map(Range::clone);
        self.moves.iter().all(|step| {
            let mut sites = places().filter(|&place| step.changes(place)).map(|place| self.site(place));
            sites.next().is_none_or(|first| sites.all(|site| site == first))
        })
    }

    /// About how many ways there are to put some of the tokens at different sites.
    pub fn arrangements(&self, tokens: &[usize]) -> f64 {
        let mut taken = vec![0.0; self.sites.len()];
        let mut ways = 1.0;
        for places in tokens.iter().map(|&token| self.tokens[token].clone()) {
            let free: f64 = places.clone().map(|place| 1.0 - taken[self.site(place)]).sum();
            ways *= free.max(1.0);
            let share = 1.0 / places.len() as f64;
            places.for_each(|place| taken[self.site(place)] += share);
        }
        ways
    }
}
