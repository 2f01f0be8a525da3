//! The model: a puzzle rewritten as *tokens* that each move acts on independently of one another.
//!
//! A token is a piece in puzzles where pieces move about, and a cell in puzzles where cells stay put and change value.
//! A *site* is a cell, or a few cells that travel together. A token's *place* is a site together with the value there:
//! "the third cell holds tile 7", "the first disc is on peg 2". A move is one table from place to place, and is
//! available in a state if it blocks none of the tokens.
//!
//! This form makes heuristics easy to derive. Leaving tokens out gives an abstraction, inverting a table gives the move
//! backward, and two sequences of moves are equivalent if their composed tables are equal.
//!
//! Unlike the actions that it is built from, a model is valid only for states that are reachable from its starts. In
//! return, different descriptions of one puzzle usually give the same model.

mod automorphisms;
mod build;
mod cooccurrence;
mod goals;
mod place_table;
mod sites;
mod transfer;

use std::fmt;
use std::ops::Range;

use fixedbitset::FixedBitSet;
use itertools::Itertools;

use crate::actions::Obstacle;
use crate::base::limits::{Limit, Limits};
pub use automorphisms::Automorphism;
pub use build::{ModelBinding, Purpose};

pub type Place = u16;
pub type Places = FixedBitSet;

/// The entry of [`Move::next`] for a place at which a token makes the move unavailable.
pub const BLOCKED: Place = Place::MAX;
/// The highest cost of a move, in multiples of the greatest common divisor of all costs.
pub const MAX_COST: u32 = 16;
const MAX_PLACES: usize = 1 << 13;

/// A puzzle whose state is a list of places, one for each token. Cases with equal models can share their tables.
#[derive(PartialEq, Eq, Hash)]
pub struct Model {
    /// The site of each place. No two tokens are ever at one site.
    pub sites: Vec<u16>,
    /// The places that each token can be at. Identical tokens have the same range, and are adjacent in this list.
    pub tokens: Vec<Range<Place>>,
    /// The first `hubs` tokens are *hubs*: tokens that each move needs at one exact place, such as the hole of a
    /// sliding puzzle.
    pub hubs: usize,
    /// In move order: the order of the puzzle file.
    pub moves: Vec<Move>,
    /// A state is a goal if any one of these sets contains the places of all its tokens.
    pub goals: Vec<Places>,
    /// False if tokens that move were left out because they cannot affect a solution.
    pub is_whole: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Move {
    pub cost: u32,
    /// The place that a token goes to from each place, or [`BLOCKED`]. No two places lead to the same place.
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
enum BuildError {
    NoModel(NoModel),
    Stopped(Limit),
}

impl From<NoModel> for BuildError {
    fn from(no_model: NoModel) -> Self {
        Self::NoModel(no_model)
    }
}

impl From<Limit> for BuildError {
    fn from(limit: Limit) -> Self {
        Self::Stopped(limit)
    }
}

/// Worded to follow "as" in a log line: "tables: none, as a move copies a cell".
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
    /// Writes the successor of `before` to `after`, and returns whether the move is available.
    #[inline]
    pub fn apply(&self, before: &[Place], after: &mut [Place]) -> bool {
        let mut all = 0;
        for (after, &before) in after.iter_mut().zip(before) {
            *after = self.next[usize::from(before)];
            all |= *after;
        }
        all != BLOCKED
    }

    /// The successor of `before`, if the move is available.
    pub fn after(&self, before: &[Place]) -> Option<Vec<Place>> {
        let mut after = before.to_vec();
        self.apply(before, &mut after).then_some(after)
    }

    /// Whether the move takes a token at `place` to a different place.
    pub fn changes(&self, place: Place) -> bool {
        ![place, BLOCKED].contains(&self.next[usize::from(place)])
    }

    /// Whether this move is available wherever `other` is, and has the same effect there.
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

    /// Whether every move has another move that undoes it in every state.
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

    pub fn has_identical_tokens(&self) -> bool {
        self.tokens.windows(2).any(|pair| pair[0] == pair[1])
    }

    /// Whether every move changes at most one token besides the hubs. If so, a move's cost can be assigned to that
    /// token, and pattern databases over disjoint tokens can be added.
    pub fn moves_one_token(&self) -> bool {
        let places = || self.tokens[self.hubs..].iter().flat_map(Range::clone);
        self.moves.iter().all(|step| {
            let mut sites = places().filter(|&place| step.changes(place)).map(|place| self.site(place));
            sites.next().is_none_or(|first| sites.all(|site| site == first))
        })
    }

    /// Estimates the number of ways to put `tokens` at distinct sites. Identical tokens count as distinguishable.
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

    /// Estimates the number of states of `tokens`, which must be in ascending order. Arrangements that differ only by a
    /// permutation of identical tokens count once.
    pub fn estimate_states(&self, tokens: &[usize]) -> f64 {
        let kinds = tokens.iter().map(|&token| &self.tokens[token]).dedup_with_count();
        let permutations: f64 = kinds.flat_map(|(count, _)| 1..=count).map(|n| n as f64).product();
        self.arrangements(tokens) / permutations
    }
}
