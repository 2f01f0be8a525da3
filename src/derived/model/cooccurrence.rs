//! A reachability analysis: which places each token (a piece or cell) can be at, for each position of the hubs.
//!
//! A *hub* is a token that each move needs at one exact place, such as a hole or a Sokoban keeper. The analysis follows
//! each token separately, together with the hubs, so it over-approximates the reachable states. It is what proves that
//! a variable which stores the hole's position always agrees with the hole itself.

use indexmap::IndexMap;
use itertools::Itertools;

use super::place_table::PlaceTable;
use super::{BLOCKED, Move, Place, Places};
use crate::base::limits::{Limit, Limits};

pub struct Cooccurrence {
    /// The hubs, as indices into [`PlaceTable::kinds`].
    pub hubs: Vec<usize>,
    /// For each reachable position of the hubs (a place for each hub), the places that tokens may be at meanwhile.
    pub places_by_position: IndexMap<Vec<Place>, Places>,
}

/// The place at which `step` needs the token of `kind`, if the kind has one token and the move allows one place.
fn required_place(place_table: &PlaceTable, kind: usize, step: &Move) -> Option<Place> {
    let kind = Some(&place_table.kinds[kind]).filter(|kind| kind.count == 1 && kind.places.len() > 1)?;
    let place = kind.places.clone().filter(|&place| step.next[place] != BLOCKED).exactly_one().ok()?;
    Some(place as Place)
}

impl Cooccurrence {
    /// Runs the analysis from `starts` to a fixpoint.
    pub fn new(
        place_table: &PlaceTable,
        moves: &[Move],
        starts: &[Vec<Place>],
        limits: &Limits,
    ) -> Result<Self, Limit> {
        let is_hub = |&kind: &usize| {
            !moves.is_empty() && moves.iter().all(|step| required_place(place_table, kind, step).is_some())
        };
        let hubs = (0..place_table.kinds.len()).filter(is_hub).collect_vec();
        let mut cooccurrence = Self { hubs, places_by_position: IndexMap::new() };
        let from = moves.iter().into_group_map_by(|step| cooccurrence.required_position(place_table, step));

        let mut pending = Vec::new();
        for start in starts {
            let is_hub = |place: &Place| {
                cooccurrence
                    .hubs
                    .iter()
                    .any(|&hub| place_table.kinds[hub].places.contains(&usize::from(*place)))
            };
            let position = start.iter().copied().filter(is_hub).collect();
            pending.extend(cooccurrence.add(place_table, position, start.iter().copied()));
        }
        while let Some(number) = pending.pop() {
            limits.poll()?;
            let (position, here) = cooccurrence
                .places_by_position
                .get_index(number)
                .map(|(a, b)| (a.clone(), b.clone()))
                .unwrap_or_default();
            for step in from.get(&position).into_iter().flatten() {
                let arrivals = here.ones().map(|place| step.next[place]).filter(|&place| place != BLOCKED);
                let after = position.iter().map(|&place| step.next[usize::from(place)]).collect();
                pending.extend(
                    cooccurrence.add(place_table, after, arrivals).filter(|grown| !pending.contains(grown)),
                );
            }
        }
        cooccurrence.places_by_position.sort_unstable_keys();
        Ok(cooccurrence)
    }

    /// Records that `places` can occur while the hubs are at `position`. Returns the position's index if any is new.
    fn add(
        &mut self,
        place_table: &PlaceTable,
        position: Vec<Place>,
        places: impl Iterator<Item = Place>,
    ) -> Option<usize> {
        let entry = self.places_by_position.entry(position);
        let number = entry.index();
        let known = entry.or_insert_with(|| Places::with_capacity(place_table.places.len()));
        (places.filter(|&place| !known.put(place.into())).count() > 0).then_some(number)
    }

    /// The position of the hubs in which `step` is available.
    fn required_position(&self, place_table: &PlaceTable, step: &Move) -> Vec<Place> {
        self.hubs.iter().filter_map(|&hub| required_place(place_table, hub, step)).collect()
    }

    /// Blocks `step` at the places where no token can be when the move is made. Returns false if the move can never be
    /// made.
    pub fn tighten(&self, place_table: &PlaceTable, step: &mut Move) -> bool {
        let Some(possible) = self.places_by_position.get(&self.required_position(place_table, step)) else {
            return false;
        };
        possible.zeroes().for_each(|place| step.next[place] = BLOCKED);
        has_room(place_table, |place| step.next[place] != BLOCKED)
    }

    /// Splits the states whose places all lie in `within` by the position of the hubs, and narrows each part to the
    /// places that are reachable. Parts that can hold no state are left out.
    pub fn cases(&self, place_table: &PlaceTable, within: &Places) -> impl Iterator<Item = Places> {
        let cases = self.places_by_position.values().map(move |possible| possible & within);
        cases.filter(|case| has_room(place_table, |place| case.contains(place)))
    }
}

/// Whether every kind has at least as many open places as it has tokens.
fn has_room(place_table: &PlaceTable, is_open: impl Fn(usize) -> bool) -> bool {
    place_table
        .kinds
        .iter()
        .all(|kind| kind.places.clone().filter(|&place| is_open(place)).count() >= kind.count)
}
