//! Groups tokens (pieces or cells) into *families* that no move can tell apart, such as the corners of a cube.
//!
//! A move permutes the members of a family in the same way whichever member is where. That is what lets their order, or
//! their orientations, be an axis of the bitmaps. A *kind* is a set of identical tokens, and a *place* is a site
//! together with a kind and an orientation.

use std::ops::Range;

use itertools::Itertools;

use crate::derived::model::{BLOCKED, Model, Move, Place};

/// One kind of a family: `count` identical tokens, and the places that they move among.
pub struct FamilyMember {
    pub places: Range<Place>,
    pub count: usize,
    /// For each place, its orientation: its number among the kind's places at that site. All kinds of a family number
    /// their orientations consistently.
    pub orientations: Vec<u8>,
}

pub struct TokenFamily {
    pub kinds: Vec<FamilyMember>,
    /// Whether this is a hub: a token, such as a hole, that each move needs at one exact place. A hub is best left to
    /// the block, because each block then has few available moves.
    pub is_hub: bool,
}

impl TokenFamily {
    pub fn tokens(&self) -> usize {
        self.kinds.iter().map(|kind| kind.count).sum()
    }

    /// The most orientations that a token has at one site.
    pub fn orientations(&self) -> usize {
        self.kinds[0].orientations.iter().max().map_or(1, |&most| usize::from(most) + 1)
    }
}

/// The families of `tokens`, with those that move most freely first. States that differ only in such tokens are reached
/// at similar depths, so they fill the lanes of a row best.
pub fn families(model: &Model, tokens: &[usize]) -> Vec<TokenFamily> {
    let (moves, mut families) = (&model.moves, Vec::<TokenFamily>::new());
    for (count, &token) in tokens.iter().dedup_by_with_count(|&&a, &&b| model.tokens[a] == model.tokens[b]) {
        let (places, is_hub) = (model.tokens[token].clone(), token < model.hubs);
        let matching = families.iter_mut().filter(|family| !is_hub && !family.is_hub).find_map(|family| {
            let first = &family.kinds[0];
            let twins = KindComparison { model, from: &places, to: &first.places }.twins()?;
            let orientations =
                twins.iter().map(|twin| first.orientations[usize::from(twin - first.places.start)]).collect();
            Some((family, orientations))
        });
        match matching {
            Some((family, orientations)) => family.kinds.push(FamilyMember { places, count, orientations }),
            None => {
                let at_each_site = places.clone().map(|place| model.site(place)).dedup_with_count();
                let orientations = at_each_site
                    .flat_map(|(count, _)| 0..count)
                    .map(|orientation| orientation as u8)
                    .collect();
                families
                    .push(TokenFamily { kinds: vec![FamilyMember { places, count, orientations }], is_hub });
            }
        }
    }
    let blocked =
        moves.iter().map(|step| step.next.iter().filter(|&&next| next == BLOCKED).count()).collect_vec();
    families.sort_by_cached_key(|family| {
        let changes = |step: &Move| family.kinds[0].places.clone().any(|place| step.changes(place));
        moves
            .iter()
            .zip(&blocked)
            .filter(|(step, _)| changes(step))
            .map(|(_, &blocked)| blocked)
            .min()
            .unwrap_or(usize::MAX)
    });
    families
}

/// A test of whether every move treats two kinds alike. The kinds are given by their places.
struct KindComparison<'a> {
    model: &'a Model,
    from: &'a Range<Place>,
    to: &'a Range<Place>,
}

impl KindComparison<'_> {
    /// For each place in `from`, the corresponding place in `to`, if there is a bijection that all moves respect.
    fn twins(&self) -> Option<Vec<Place>> {
        let site = |place| self.model.site(place);
        if !self.from.clone().map(site).eq(self.to.clone().map(site)) {
            return None;
        }
        // Pieces that are described by their stickers may list their orientations in different orders. So if pairing
        // the places in order fails, each orientation is tried as the twin of the first place.
        let seeds = self.to.clone().take_while(|&place| site(place) == site(self.to.start));
        let guesses =
            std::iter::once(self.to.clone().collect()).chain(seeds.filter_map(|seed| self.follow(seed)));
        guesses.into_iter().find(|twins: &Vec<Place>| self.holds(twins))
    }

    /// Extends the pairing along moves, given that `seed` is the twin of the first place.
    fn follow(&self, seed: Place) -> Option<Vec<Place>> {
        let (mut twins, mut pending) = (vec![None; self.from.len()], vec![(self.from.start, seed)]);
        while let Some((place, twin)) = pending.pop() {
            let known = &mut twins[usize::from(place - self.from.start)];
            if known.is_none() {
                *known = Some(twin);
                let onward = |step: &Move| (step.next[usize::from(place)], step.next[usize::from(twin)]);
                pending.extend(
                    self.model.moves.iter().map(onward).filter(|&(a, b)| a != BLOCKED && b != BLOCKED),
                );
            }
        }
        twins.into_iter().collect()
    }

    /// Whether `twins` is one-to-one, keeps each place's site, and commutes with every move.
    fn holds(&self, twins: &[Place]) -> bool {
        let twin = |place: Place| {
            if place == BLOCKED { BLOCKED } else { twins[usize::from(place - self.from.start)] }
        };
        let is_matched = |place: Place| {
            let commutes =
                |step: &Move| twin(step.next[usize::from(place)]) == step.next[usize::from(twin(place))];
            self.model.site(place) == self.model.site(twin(place)) && self.model.moves.iter().all(commutes)
        };
        twins.iter().all_unique() && self.from.clone().all(is_matched)
    }
}
