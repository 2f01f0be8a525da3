//! Rewrites actions as *rearrangements*: the content of each site (a cell, or cells that travel together) goes to
//! exactly one site, and different values stay different. That makes every move of the model invertible.
//!
//! An action that copies a cell has no such form. An action that merges values is split into several rearrangements.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::sites::{Sites, Tuple};
use super::{BuildError, NoModel};
use crate::actions::{Action, Actions, Codes};
use crate::base::limits::Limits;

const MAX_MOVES: usize = 1 << 14;
/// The limit on the total size of all the moves' tables.
const MAX_ENTRIES: usize = 1 << 23;

/// The content of site `from` goes to site `to`, which may be the same site, and may change value on the way.
#[derive(Clone)]
pub struct Transfer {
    pub from: usize,
    pub to: usize,
    /// Each value that `from` may have, with the value that `to` then gets.
    pub values: Vec<(u8, u8)>,
}

#[derive(Clone)]
pub struct Rearrangement {
    /// The index of the action that this rearrangement is all or part of.
    pub action: usize,
    /// The guard: the values allowed at each site.
    pub allowed: Vec<Codes>,
    pub transfers: Vec<Transfer>,
}

pub struct Rearrangements {
    pub moves: Vec<Rearrangement>,
    /// The sets of states that `moves` do not cover, each as the values allowed at each site. They were guessed to be
    /// unreachable, which the caller must prove.
    pub assumed_unreachable: Vec<Vec<Codes>>,
}

struct TransferBuilder<'a> {
    sites: &'a Sites,
    /// Whether an action that requires `a == 1` and `b == 2`, and writes `a = 2; b = 1`, is read as a swap.
    sees_swaps: bool,
    guesses: bool,
    assumed_unreachable: Vec<Vec<Codes>>,
}

/// Rewrites every action that can apply. If `guesses` is set, `a = b; b = 0` is read as a swap in which `a` held 0,
/// which is right when `a` is always the hole. The states that such a guess leaves out are returned too.
pub(super) fn rearrangements(
    actions: &Actions,
    sites: &Sites,
    guesses: bool,
    limits: &Limits,
) -> Result<Rearrangements, BuildError> {
    let most_moves = MAX_MOVES.min(MAX_ENTRIES / sites.places().max(1));
    let mut live = Vec::new();
    for (number, action) in actions.actions.iter().enumerate() {
        limits.poll()?;
        live.extend(sites.allowed(&action.guard).map(|allowed| (number, action, allowed)));
    }
    // If every action requires one exact value at some site, then cells hold the positions of pieces. Each cell is then
    // a token that changes in place, and nothing is swapped.
    let steers = |site: usize| {
        sites.tuples[site].len() > 1 && live.iter().all(|(.., allowed)| allowed[site].len() == 1)
    };
    let sees_swaps = !(0..sites.len()).any(steers);
    let (mut builder, mut moves) =
        (TransferBuilder { sites, sees_swaps, guesses, assumed_unreachable: Vec::new() }, Vec::new());
    for (number, action, mut allowed) in live {
        let transfers = builder.transfers(action, &mut allowed)?;
        for one_to_one in one_to_one(Rearrangement { action: number, allowed, transfers }) {
            limits.poll()?;
            moves.push(one_to_one);
            if moves.len() > most_moves {
                return Err(NoModel::TooLarge.into());
            }
        }
    }
    Ok(Rearrangements { moves, assumed_unreachable: builder.assumed_unreachable })
}

impl TransferBuilder<'_> {
    /// Pairs each site that `action` writes with the site whose content it receives. A guess may narrow `allowed`.
    fn transfers(&mut self, action: &Action, allowed: &mut [Codes]) -> Result<Vec<Transfer>, NoModel> {
        let written = self.sites.written(action);
        let (mut pairs, mut overwritten, mut constants) = (Vec::new(), written.clone(), Vec::new());
        for &to in &written {
            match self.sites.source(action, to) {
                Some(from) => {
                    let at = overwritten.iter().position(|&site| site == from).ok_or(NoModel::Copies)?;
                    pairs.push((overwritten.remove(at), to));
                }
                None => constants.push((to, self.sites.result(action, to, to, 0))),
            }
        }
        pairs.extend(self.swapped(&overwritten, &constants, allowed).unwrap_or_else(|| {
            let (in_place, elsewhere): (Vec<_>, Vec<_>) =
                constants.iter().partition(|(to, _)| overwritten.contains(to));
            overwritten.retain(|&site| in_place.iter().all(|(to, _)| *to != site));
            let moved = elsewhere.into_iter().map(|(to, constant)| {
                let at = overwritten.iter().position(|&site| self.is_pinned_to(site, constant, allowed));
                let from = overwritten.remove(at.unwrap_or(0));
                self.guess(from, constant, allowed);
                (from, *to)
            });
            moved.chain(in_place.into_iter().map(|(to, _)| (*to, *to))).collect()
        }));
        let transfer = |(from, to): (usize, usize)| {
            let arrival = |value| self.sites.value_of(to, &self.sites.result(action, to, from, value));
            let values = allowed[from].iter().filter_map(|value| Some((value, arrival(value)?))).collect();
            Transfer { from, to, values }
        };
        Ok(pairs.into_iter().map(transfer).collect())
    }

    /// Whether `tuple` is the only content that the guard allows at `site`.
    fn is_pinned_to(&self, site: usize, tuple: &Tuple, allowed: &[Codes]) -> bool {
        allowed[site].single().is_some_and(|value| self.sites.tuples[site][usize::from(value)] == *tuple)
    }

    /// Pairs each constant with the overwritten site that is known to have held it, if all can be paired. Sites with
    /// only two values, as in peg solitaire, are not paired: it is simpler to let each change in place.
    fn swapped(
        &self,
        overwritten: &[usize],
        constants: &[(usize, Tuple)],
        allowed: &[Codes],
    ) -> Option<Vec<(usize, usize)>> {
        let mut left = overwritten.to_vec();
        let source = |(to, constant): &(usize, Tuple)| {
            let at = left.iter().position(|&site| self.is_pinned_to(site, constant, allowed))?;
            (self.sees_swaps && self.sites.tuples[*to].len() > 2).then(|| (left.remove(at), *to))
        };
        constants.iter().map(source).collect()
    }

    /// Assumes that the overwritten `site` held the `constant` that the action writes elsewhere, and records the states
    /// that this assumption leaves out.
    fn guess(&mut self, site: usize, constant: &Tuple, allowed: &mut [Codes]) {
        let value = self.sites.value_of(site, constant).filter(|&value| allowed[site].contains(value));
        if let Some(value) = value.filter(|_| self.guesses && allowed[site].len() > 1) {
            let mut otherwise = allowed.to_vec();
            otherwise[site] = allowed[site] - Codes::only(value);
            self.assumed_unreachable.push(otherwise);
            allowed[site] = Codes::only(value);
        }
    }
}

/// Splits a rearrangement into cases in which no two values are mapped to the same value, so that each is invertible.
fn one_to_one(whole: Rearrangement) -> impl Iterator<Item = Rearrangement> {
    let cases_of = |transfer: &Transfer| {
        let (mut cases, mut arrivals) = (Vec::<Transfer>::new(), FxHashMap::<u8, usize>::default());
        for &(before, after) in &transfer.values {
            let case = arrivals.entry(after).or_default();
            if *case == cases.len() {
                cases.push(Transfer { values: Vec::new(), ..*transfer });
            }
            cases[*case].values.push((before, after));
            *case += 1;
        }
        cases
    };
    let cases = whole.transfers.iter().map(cases_of).collect_vec();
    cases.into_iter().multi_cartesian_product().map(move |transfers| {
        let mut allowed = whole.allowed.clone();
        for transfer in &transfers {
            allowed[transfer.from] = transfer.values.iter().map(|(before, _)| *before).collect();
        }
        Rearrangement { action: whole.action, allowed, transfers }
    })
}
