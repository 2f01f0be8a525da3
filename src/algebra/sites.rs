//! Finds the [`Tokens`] of a puzzle whose moves are always available, and its goal in terms of them.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::formulas::{Calculator, Formulas};
use super::meter::{Meter, Obstacle, Try, require};
use super::normal_form::{Atom, Disjunction, normal_form};
use super::tokens::{Token, TokenSet, Tokens};
use crate::ir::Id;
use crate::lang::instance::Instance;

const MAX_SITE_CELLS: usize = 8;

/// A partition of the cells into sites, such that each move computes each site from one site alone.
pub struct Sites<'f> {
    formulas: &'f Formulas,
    /// The site of each cell that can vary.
    site_of: Vec<usize>,
    cells: Vec<Vec<usize>>,
}

/// The cells of a `distinct` array, and how many of them make one item.
struct DistinctArray {
    cells: Range<usize>,
    parts: usize,
}

impl<'f> Sites<'f> {
    /// Finds the finest such partition in which no item of a `distinct` array is split.
    pub fn of(instance: &Instance, formulas: &'f Formulas, meter: &mut Meter) -> Try<Self> {
        let variable = formulas.variable_cells().collect_vec();
        let mut leaders = (0..formulas.cells.len()).collect_vec();
        for DistinctArray { cells, parts } in distinct_arrays(instance) {
            cells.clone().for_each(|cell| leaders[cell] = cell - (cell - cells.start) % parts);
        }
        let mut has_joined = true;
        while std::mem::take(&mut has_joined) {
            for one in &formulas.moves {
                meter.spend(variable.len())?;
                // For each site, a cell that it is computed from, and a cell that is computed from it.
                let (mut sources, mut readers) = (vec![None; leaders.len()], vec![None; leaders.len()]);
                for &cell in &variable {
                    let support = formulas.support(one.cells[cell]).filter(|cells| !cells.is_empty());
                    for &read in support.ok_or(Obstacle::NotPermutations)? {
                        let source = *sources[leaders[cell]].get_or_insert(read);
                        let reader = *readers[leaders[read]].get_or_insert(cell);
                        has_joined |= join(&mut leaders, source, read) | join(&mut leaders, reader, cell);
                    }
                }
            }
        }
        let groups = variable.iter().copied().into_group_map_by(|&cell| leaders[cell]);
        let cells = groups.into_values().sorted().collect_vec();
        require(cells.iter().all(|cells| cells.len() <= MAX_SITE_CELLS), Obstacle::NotPermutations)?;
        let mut site_of = vec![usize::MAX; leaders.len()];
        for (site, cells) in cells.iter().enumerate() {
            cells.iter().for_each(|&cell| site_of[cell] = site);
        }
        Ok(Self { formulas, site_of, cells })
    }

    /// Whether every move computes each site from itself.
    pub fn stay_in_place(&self) -> bool {
        let mut pairs = self.formulas.moves.iter().cartesian_product(self.cells.iter().enumerate());
        pairs.all(|(one, (site, cells))| self.site_read_by(one.cells[cells[0]]) == Some(site))
    }

    /// The tokens, with one generator for each move. It checks that every move is available in every reachable state.
    pub fn tokens(&self, instance: &Instance, start: &[i64], meter: &mut Meter) -> Try<Tokens> {
        let formulas = self.formulas;
        // For each move and each site: the site that it is carried to, and what the move requires of it.
        let mut routes = Vec::new();
        for one in &formulas.moves {
            let mut route = vec![(0, Vec::new()); self.cells.len()];
            for (site, cells) in self.cells.iter().enumerate() {
                route[self.site_read_by(one.cells[cells[0]]).ok_or(Obstacle::NotPermutations)?].0 = site;
            }
            let conditions =
                self.normal_form(&one.conditions).and_then(|all| all.into_iter().exactly_one().ok());
            for atom in conditions.ok_or(Obstacle::Guarded)? {
                route[self.site_of_atom(&atom)].1.push(atom);
            }
            routes.push(route);
        }
        let mut calculator = Calculator::new(formulas);
        let carry = |generator: usize, token: &Token| {
            let (site, conditions) = &routes[generator][token.site];
            calculator.set(&self.cells[token.site], &token.codes);
            require(
                conditions.iter().all(|atom| atom.accepts(calculator.value(atom.formula))),
                Obstacle::Guarded,
            )?;
            let codes =
                self.cells[*site].iter().map(|&cell| calculator.value(formulas.moves[generator].cells[cell]));
            Ok(Token { site: *site, codes: codes.collect() })
        };
        let tokens = Tokens::reachable(self.cells.clone(), start, routes.len(), carry, meter)?;

        for &failure in formulas.failures.iter().unique() {
            meter.spend(tokens.list.len())?;
            let sets = self.where_true(failure, &tokens).ok_or(Obstacle::Guarded)?;
            let sites_in = |set: &TokenSet| set.ones().map(|token| tokens.list[token].site).unique().count();
            require(sets.iter().all(|set| sites_in(set) < self.cells.len()), Obstacle::Guarded)?;
        }
        require(distinct_arrays(instance).all(|array| array.stays_distinct(&tokens)), Obstacle::Guarded)?;
        Ok(tokens)
    }

    /// Sets of tokens, such that a condition holds in just those states whose tokens all lie in one of the sets.
    pub fn where_true(&self, condition: Id, tokens: &Tokens) -> Option<Vec<TokenSet>> {
        let mut calculator = Calculator::new(self.formulas);
        let sets = self.normal_form(&[condition])?.into_iter().map(|atoms| {
            let atoms = atoms.into_iter().into_group_map_by(|atom| self.site_of_atom(atom));
            tokens.those(|token| {
                calculator.set(&self.cells[token.site], &token.codes);
                let mut atoms = atoms.get(&token.site).into_iter().flatten();
                atoms.all(|atom| atom.accepts(calculator.value(atom.formula)))
            })
        });
        Some(sets.collect())
    }

    fn normal_form(&self, conditions: &[Id]) -> Option<Disjunction> {
        normal_form(&self.formulas.graph, conditions, &|formula| self.site_read_by(formula).is_some())
    }

    /// The site that a formula reads, if it reads exactly one.
    fn site_read_by(&self, formula: Id) -> Option<usize> {
        self.formulas.support(formula)?.iter().map(|&cell| self.site_of[cell]).all_equal_value().ok()
    }

    fn site_of_atom(&self, atom: &Atom) -> usize {
        self.site_read_by(atom.formula).expect("the atoms of a normal form are local")
    }
}

/// Merges the sites of two cells, and says whether they differed. `leaders` has one cell of each cell's site.
fn join(leaders: &mut [usize], a: usize, b: usize) -> bool {
    let (kept, merged) = (leaders[a], leaders[b]);
    if kept != merged {
        leaders.iter_mut().filter(|leader| **leader == merged).for_each(|leader| *leader = kept);
    }
    kept != merged
}

fn distinct_arrays<'i>(instance: &'i Instance) -> impl Iterator<Item = DistinctArray> + 'i {
    let mut end = 0;
    instance.layout.fields.iter().filter_map(move |field| {
        end += field.len;
        field.distinct.then(|| DistinctArray { cells: end - field.len..end, parts: field.codes.len() })
    })
}

impl DistinctArray {
    /// Whether the items stay distinct, because they do so as wholes or in one of their parts.
    fn stays_distinct(&self, tokens: &Tokens) -> bool {
        self.keeps_apart(tokens, 0..self.parts)
            || (0..self.parts).any(|part| self.keeps_apart(tokens, part..part + 1))
    }

    /// Whether the items differ in some parts at the start, and no move makes two that differ there alike.
    fn keeps_apart(&self, tokens: &Tokens, parts: Range<usize>) -> bool {
        let key = |token: &Token| {
            let cells = tokens.sites[token.site].iter().zip(&token.codes);
            let is_in_key = |cell: usize| {
                self.cells.contains(&cell) && parts.contains(&((cell - self.cells.start) % self.parts))
            };
            cells.filter(|(cell, _)| is_in_key(**cell)).map(|(_, &code)| code).collect_vec()
        };
        let keys = tokens.list.iter().map(key).collect_vec();
        let at_start = keys[..tokens.sites.len()].iter().filter(|key| key.len() == parts.len());
        let is_injective = |images: &Vec<u32>| {
            let mut old_keys = FxHashMap::default();
            keys.iter().zip(images).all(|(old, &image)| {
                let new = &keys[image as usize];
                new.len() == old.len() && *old_keys.entry(new).or_insert(old) == old
            })
        };
        at_start.unique().count() == self.cells.len() / self.parts && tokens.images.iter().all(is_injective)
    }
}
