//! Numbers the places, and partitions them into *kinds*.
//!
//! A *place* is a site (a cell, or cells that travel together) with one of its values. A kind is a connected component
//! of the graph in which moves lead from place to place. So a token (a piece or cell) never leaves its kind, and tokens
//! of the same kind are interchangeable.

use std::ops::Range;

use itertools::Itertools;

use super::sites::Sites;
use super::transfer::Rearrangement;
use super::{BLOCKED, NoModel, Place, Places};
use crate::actions::Codes;

/// `count` identical tokens, and the places that they move among.
pub struct TokenKind {
    pub places: Range<usize>,
    pub count: usize,
}

impl TokenKind {
    pub fn is_mobile(&self) -> bool {
        self.count > 0 && self.places.len() > 1
    }
}

pub struct PlaceTable {
    pub sites: Sites,
    /// The place of each value of each site.
    place_of: Vec<Vec<Place>>,
    /// The site and the value of each place, sorted by kind and then by site.
    pub places: Vec<(usize, u8)>,
    pub kinds: Vec<TokenKind>,
}

impl PlaceTable {
    pub fn new(sites: Sites, moves: &[Rearrangement], starts: &[Vec<u8>]) -> Result<Self, NoModel> {
        let all = sites.tuples.iter().enumerate();
        let all = all
            .flat_map(|(site, tuples)| (0..tuples.len()).map(move |value| (site, value as u8)))
            .collect_vec();
        let leaders = components(&all, moves);
        let order = (0..all.len()).sorted_by_key(|&at| leaders[at]).collect_vec();
        let places = order.iter().map(|&at| all[at]).collect_vec();
        let mut place_of = sites.tuples.iter().map(|tuples| vec![0; tuples.len()]).collect_vec();
        for (&(site, value), place) in places.iter().zip(0..) {
            place_of[site][usize::from(value)] = place;
        }
        let mut place_table = Self { sites, place_of, places, kinds: Vec::new() };

        let starts = starts.iter().filter_map(|start| place_table.tokens_in(start)).collect_vec();
        for kind in order.chunk_by(|&a, &b| leaders[a] == leaders[b]) {
            let first = place_table.kinds.last().map_or(0, |kind| kind.places.end);
            let places = first..first + kind.len();
            let counts =
                starts.iter().map(|start| start.iter().filter(|&&at| places.contains(&at.into())).count());
            let count = counts.dedup().exactly_one().map_err(|_| NoModel::StartsDiffer)?;
            place_table.kinds.push(TokenKind { places, count });
        }
        Ok(place_table)
    }

    pub fn place(&self, site: usize, value: u8) -> Place {
        self.place_of[site][usize::from(value)]
    }

    /// The places of all the tokens in `state`, sorted. Never `None` for a reachable state.
    pub fn tokens_in(&self, state: &[u8]) -> Option<Vec<Place>> {
        let places =
            (0..self.sites.len()).map(|site| Some(self.place(site, self.sites.value_in(site, state)?)));
        places.collect::<Option<Vec<_>>>().map(|places| places.into_iter().sorted_unstable().collect())
    }

    /// Writes the cells that a place stands for.
    pub fn write(&self, place: Place, state: &mut [u8]) {
        let (site, value) = self.places[usize::from(place)];
        let codes = &self.sites.tuples[site][usize::from(value)];
        self.sites.cells[site].iter().zip(codes).for_each(|(&cell, &code)| state[cell] = code);
    }

    fn kind_of(&self, place: Place) -> usize {
        self.kinds.partition_point(|kind| kind.places.end <= place.into())
    }

    /// The kind of token that is at `site` when it has one of `values`, if only one kind can be.
    fn sole_kind(&self, site: usize, values: Codes) -> Option<usize> {
        let kinds = values.iter().map(|value| self.kind_of(self.place(site, value)));
        kinds.filter(|&kind| self.kinds[kind].count > 0).dedup().exactly_one().ok()
    }

    /// The places that tokens may be at if each site has one of its `allowed` values. `None` if some kind would need
    /// more tokens than it has, or would have too few sites. When the sites that require a kind use up all its tokens,
    /// that kind is allowed at no other site.
    pub fn within(&self, allowed: &[Codes]) -> Option<Places> {
        let sole =
            allowed.iter().enumerate().map(|(site, &values)| self.sole_kind(site, values)).collect_vec();
        let mut within = Places::with_capacity(self.places.len());
        for (number, kind) in self.kinds.iter().enumerate().filter(|(_, kind)| kind.count > 0) {
            let needed = sole.iter().filter(|&&sole| sole == Some(number)).count();
            let open = kind.places.clone().filter(|&place| {
                let (site, value) = self.places[place];
                allowed[site].contains(value) && (needed < kind.count || sole[site] == Some(number))
            });
            let sites = open.clone().map(|place| self.places[place].0).dedup().count();
            if needed > kind.count || sites < kind.count {
                return None;
            }
            within.extend(open);
        }
        Some(within)
    }

    /// A rearrangement as a table from place to place. `None` if no state satisfies its guard.
    pub fn destinations(&self, rearrangement: &Rearrangement) -> Option<Vec<Place>> {
        let within = self.within(&rearrangement.allowed)?;
        let mut next = (0..self.places.len() as Place).collect_vec();
        for transfer in &rearrangement.transfers {
            for &(before, after) in &transfer.values {
                next[usize::from(self.place(transfer.from, before))] = self.place(transfer.to, after);
            }
        }
        within.zeroes().for_each(|place| next[place] = BLOCKED);
        Some(next)
    }

    /// Whether `cells` are sure to hold distinct codes, because each code can be brought there by only one token.
    pub fn keeps_distinct(&self, cells: &Range<usize>) -> bool {
        let mut taken = Codes::default();
        self.kinds.iter().filter(|kind| kind.count > 0).all(|kind| {
            let mut brought = Codes::default();
            for &(site, value) in &self.places[kind.places.clone()] {
                let parts = self.sites.cells[site].iter().zip(&self.sites.tuples[site][usize::from(value)]);
                let codes = parts.filter(|(cell, _)| cells.contains(cell)).map(|(_, &code)| code);
                if !codes.clone().all_unique() {
                    return false;
                }
                brought = brought | codes.collect();
            }
            let is_alone = (kind.count == 1 || brought.is_empty()) && (brought & taken).is_empty();
            taken = taken | brought;
            is_alone
        })
    }
}

/// Union-find over the `(site, value)` pairs in `all`: returns for each the index of the first pair that moves connect
/// it with. If nothing ever moves away from a site, that site is itself a token, so all its values are joined.
fn components(all: &[(usize, u8)], moves: &[Rearrangement]) -> Vec<usize> {
    let mut leaders = (0..all.len()).collect_vec();
    let leader = |leaders: &mut [usize], mut at: usize| {
        while leaders[at] != at {
            leaders[at] = leaders[leaders[at]];
            at = leaders[at];
        }
        at
    };
    let transfers = || moves.iter().flat_map(|rearrangement| &rearrangement.transfers);
    let moving: Vec<_> = transfers().filter(|it| it.from != it.to).map(|it| it.from).unique().collect();
    let first_of = |site| all.partition_point(|&(other, _)| other < site);
    let resting = all.iter().enumerate().filter(|(_, (site, _))| !moving.contains(site));
    let resting = resting.map(|(at, &(site, _))| (at, first_of(site)));
    let carried = transfers().flat_map(|transfer| {
        let (from, to) = (first_of(transfer.from), first_of(transfer.to));
        transfer
            .values
            .iter()
            .map(move |&(before, after)| (from + usize::from(before), to + usize::from(after)))
    });
    for (a, b) in resting.chain(carried) {
        let (a, b) = (leader(&mut leaders, a), leader(&mut leaders, b));
        leaders[a.max(b)] = a.min(b);
    }
    (0..all.len()).map(|at| leader(&mut leaders, at)).collect()
}
