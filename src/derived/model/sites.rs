//! Groups cells that always travel together, such as a cube's corner and its twist, into *sites*.
//!
//! A cell holds a *code* (a byte), so a site holds a tuple of codes. This file also finds every tuple that each site
//! may come to hold, by a fixpoint over the actions that treats the sites as independent.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::{BuildError, MAX_PLACES, NoModel};
use crate::actions::{Action, Actions, Codes, Cube, Effect};
use crate::base::limits::{Limit, Limits};

const MAX_CELLS_IN_SITE: usize = 4;

/// The codes of a site's cells.
pub type Tuple = SmallVec<[u8; MAX_CELLS_IN_SITE]>;

pub struct Sites {
    /// The cells of each site.
    pub cells: Vec<Vec<usize>>,
    site_of: Vec<usize>,
    /// The tuples that each site may come to hold, sorted. A site's *value* is an index into its list.
    pub tuples: Vec<IndexSet<Tuple, FxBuildHasher>>,
}

/// The cell whose old code determines the new code of `cell` under `action`. `None` if the action writes a constant.
fn source_of(action: &Action, cell: usize) -> Option<usize> {
    match action.effect_on(cell) {
        None => Some(cell),
        Some(Effect::Set(_)) => None,
        Some(Effect::Map { source, .. }) => Some(*source),
    }
}

impl Sites {
    pub(super) fn new(actions: &Actions, starts: &[Vec<u8>], limits: &Limits) -> Result<Self, BuildError> {
        let mut sites = Self::grouped(actions, limits)?;
        if !sites.fill(actions, starts, limits)? {
            sites = Self::of((0..actions.bounds.len()).map(|cell| vec![cell]).collect());
            if !sites.fill(actions, starts, limits)? {
                return Err(NoModel::TooLarge.into());
            }
        }
        Ok(sites)
    }

    fn of(mut cells: Vec<Vec<usize>>) -> Self {
        cells.sort();
        let mut site_of = vec![0; cells.iter().map(Vec::len).sum()];
        for (site, own) in cells.iter().enumerate() {
            own.iter().for_each(|&cell| site_of[cell] = site);
        }
        Self { tuples: vec![IndexSet::default(); cells.len()], cells, site_of }
    }

    /// Groups the cells that exactly the same actions fill from other cells, then breaks up any group that some action
    /// fills from several sites. A cell that the puzzle stores twice, as where two rings cross, is grouped only with
    /// its copy.
    fn grouped(actions: &Actions, limits: &Limits) -> Result<Self, Limit> {
        let twin = |cell: usize| {
            let copied = |action: &Action| {
                let source = source_of(action, cell)?;
                action
                    .effects
                    .iter()
                    .map(|(other, _)| *other)
                    .find(|&other| other != cell && source_of(action, other) == Some(source))
            };
            actions
                .actions
                .iter()
                .filter(|action| action.effect_on(cell).is_some())
                .find_map(copied)
                .map(|other| other.min(cell))
        };
        let with_movers = |cell: usize| {
            let is_mover = |action: &Action| source_of(action, cell).is_some_and(|source| source != cell);
            limits
                .poll()
                .map(|()| ((actions.actions.iter().positions(is_mover).collect_vec(), twin(cell)), cell))
        };
        let apart = |cells: &[usize]| cells.iter().map(|&cell| vec![cell]).collect_vec();
        let cells: Vec<_> = (0..actions.bounds.len()).map(with_movers).try_collect()?;
        let groups = cells.into_iter().into_group_map().into_iter().flat_map(|((movers, _), cells)| {
            if movers.is_empty() || cells.len() > MAX_CELLS_IN_SITE { apart(&cells) } else { vec![cells] }
        });
        let mut sites = Self::of(groups.collect());
        while let Some(site) = (0..sites.len()).find(|&site| sites.is_torn(site, actions)) {
            limits.poll()?;
            let torn = sites.cells.remove(site);
            sites = Self::of([sites.cells, apart(&torn)].concat());
        }
        Ok(sites)
    }

    /// Whether some action fills the cells of `site` from more than one site, so that they do not travel together.
    fn is_torn(&self, site: usize, actions: &Actions) -> bool {
        self.cells[site].len() > 1
            && actions.actions.iter().any(|action| !self.sources(action, site).all_equal())
    }

    fn sources(&self, action: &Action, site: usize) -> impl Iterator<Item = usize> {
        self.cells[site].iter().filter_map(move |&cell| Some(self.site_of[source_of(action, cell)?]))
    }

    /// Finds every tuple that each site may come to hold. Returns false if there are too many for a model.
    fn fill(&mut self, actions: &Actions, starts: &[Vec<u8>], limits: &Limits) -> Result<bool, Limit> {
        for start in starts {
            limits.poll()?;
            for site in 0..self.len() {
                let tuple = self.tuple_in(site, start);
                self.tuples[site].insert(tuple);
            }
        }
        if !self.fits() {
            return Ok(false);
        }
        let mut is_growing = true;
        while std::mem::take(&mut is_growing) {
            for action in &actions.actions {
                limits.poll()?;
                let Some(allowed) = self.allowed(&action.guard) else { continue };
                for site in self.written(action) {
                    let source = self.source(action, site).unwrap_or(site);
                    for value in allowed[source].iter() {
                        let tuple = self.result(action, site, source, value);
                        is_growing |= self.tuples[site].insert(tuple);
                    }
                }
                if !self.fits() {
                    return Ok(false);
                }
            }
        }
        // Sorting makes the numbering independent of the starts, so that different cases can get equal models.
        self.tuples.iter_mut().for_each(IndexSet::sort_unstable);
        Ok(true)
    }

    /// Whether each site's values can be numbered by a byte, and there are not too many places.
    fn fits(&self) -> bool {
        self.tuples.iter().all(|tuples| tuples.len() <= 256) && self.places() <= MAX_PLACES
    }

    /// The number of values at all the sites together.
    pub fn places(&self) -> usize {
        self.tuples.iter().map(IndexSet::len).sum()
    }

    pub fn len(&self) -> usize {
        self.cells.len()
    }

    fn tuple_in(&self, site: usize, state: &[u8]) -> Tuple {
        self.cells[site].iter().map(|&cell| state[cell]).collect()
    }

    pub fn value_of(&self, site: usize, tuple: &Tuple) -> Option<u8> {
        self.tuples[site].get_index_of(tuple).map(|value| value as u8)
    }

    /// The value of `site` in `state`. Never `None` for a reachable state.
    pub fn value_in(&self, site: usize, state: &[u8]) -> Option<u8> {
        self.value_of(site, &self.tuple_in(site, state))
    }

    /// The values that `cube` (a set of codes for each cell) allows at each site. `None` if some site has none.
    pub fn allowed(&self, cube: &Cube) -> Option<Vec<Codes>> {
        let at_site = |(cells, tuples): (&Vec<usize>, &IndexSet<Tuple, _>)| {
            let fits =
                |tuple: &Tuple| cells.iter().zip(tuple).all(|(&cell, &code)| cube[cell].contains(code));
            let values: Codes = tuples.iter().positions(fits).map(|value| value as u8).collect();
            (!values.is_empty()).then_some(values)
        };
        self.cells.iter().zip(&self.tuples).map(at_site).collect()
    }

    /// The codes that each cell may come to have.
    pub fn codes(&self) -> Cube {
        let of_cell = |(cell, &site): (usize, &usize)| {
            self.tuples[site].iter().map(|tuple| tuple[self.part_of(cell)]).collect()
        };
        Cube(self.site_of.iter().enumerate().map(of_cell).collect())
    }

    /// The sites that `action` writes to.
    pub fn written(&self, action: &Action) -> Vec<usize> {
        action.effects.iter().map(|(cell, _)| self.site_of[*cell]).unique().collect()
    }

    /// The site from which `action` fills `site`. `None` if the action writes only constants there.
    pub fn source(&self, action: &Action, site: usize) -> Option<usize> {
        self.sources(action, site).next()
    }

    /// The tuple that `action` writes at `site` when the site `source` has `value`, which the guard must allow.
    pub fn result(&self, action: &Action, site: usize, source: usize, value: u8) -> Tuple {
        let old = |cell| self.tuples[source][usize::from(value)][self.part_of(cell)];
        let new = |&cell: &usize| match action.effect_on(cell) {
            None => old(cell),
            Some(Effect::Set(code)) => *code,
            Some(Effect::Map { source, table }) => table[usize::from(old(*source))],
        };
        self.cells[site].iter().map(new).collect()
    }

    /// The index of `cell` within its site's tuple.
    fn part_of(&self, cell: usize) -> usize {
        self.cells[self.site_of[cell]].partition_point(|&other| other < cell)
    }
}
