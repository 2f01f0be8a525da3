//! Backtrack search through a stabiliser chain, for the elements that carry each point to a place where it fits
//! (Sims, 1971). Where no two pieces are alike, it is plain sifting.

use indexmap::IndexSet;
use num_bigint::BigUint;

use super::chain::{Chain, Level};
use super::permutation::Permutation;
use super::pieces::Fits;
use crate::algebra::meter::{Meter, Try};
use crate::base::limits::with_stack;

pub struct Backtrack<'a> {
    chain: &'a Chain,
    fits: &'a Fits,
    /// For each level, the later base points whose images are settled once that level has been chosen.
    settled: Vec<Vec<usize>>,
    /// The deepest level that the search has got to.
    pub deepest: usize,
    /// The base points for which the search found no place that fits, other than those of the levels before `deepest`.
    pub misfits: IndexSet<usize>,
}

impl<'a> Backtrack<'a> {
    pub fn new(chain: &'a Chain, fits: &'a Fits) -> Self {
        let mut settled = vec![Vec::new(); chain.levels.len()];
        for (depth, level) in
            chain.levels.iter().enumerate().filter(|(_, level)| level.transversal.len() == 1)
        {
            let moves_it = |other: &Level| {
                other.transversal.iter().any(|element| element.image(level.base) != level.base)
            };
            if let Some(last) = chain.levels[..depth].iter().rposition(moves_it) {
                settled[last].push(level.base);
            }
        }
        Self { chain, fits, settled, deepest: 0, misfits: IndexSet::new() }
    }

    /// An element that makes every point fit, if there is one.
    pub fn find(&mut self, meter: &mut Meter) -> Try<Option<Permutation>> {
        self.complete(0, Permutation::identity(self.chain.degree), meter)
    }

    /// How many elements make every point fit. They must form a subgroup.
    pub fn order(&mut self, meter: &mut Meter) -> Try<BigUint> {
        let (chain, mut order, mut generators) = (self.chain, BigUint::from(1_u8), Vec::<Permutation>::new());
        for (depth, level) in chain.levels.iter().enumerate().rev() {
            let mut orbit = IndexSet::from([level.base]);
            for element in &level.transversal {
                let point = element.image(level.base);
                if orbit.contains(&point) || !self.fits[level.base][point] {
                    continue;
                }
                generators.extend(self.descend(depth, element.clone(), meter)?);
                for done in 0.. {
                    let Some(&point) = orbit.get_index(done) else { break };
                    orbit.extend(generators.iter().map(|generator| generator.image(point)));
                }
                meter.spend(orbit.len() * generators.len())?;
            }
            order *= orbit.len();
        }
        Ok(order)
    }

    /// Looks for an element that fits, among those that agree with `chosen` on the levels before `depth`.
    fn complete(&mut self, depth: usize, chosen: Permutation, meter: &mut Meter) -> Try<Option<Permutation>> {
        let Some(level) = self.chain.levels.get(depth) else { return Ok(Some(chosen)) };
        let mut has_place = false;
        meter.spend(level.transversal.len())?;
        for element in &level.transversal {
            if self.fits[level.base][chosen.image(element.image(level.base))] {
                has_place = true;
                if let Some(found) = self.descend(depth, element.then(&chosen), meter)? {
                    return Ok(Some(found));
                }
            }
        }
        self.misfits.extend((!has_place).then_some(level.base));
        Ok(None)
    }

    /// Goes on from a choice for the level at `depth`, if the points that it settles fit.
    fn descend(&mut self, depth: usize, chosen: Permutation, meter: &mut Meter) -> Try<Option<Permutation>> {
        meter.spend(chosen.work())?;
        self.deepest = self.deepest.max(depth + 1);
        if let Some(&misfit) =
            self.settled[depth].iter().find(|&&point| !self.fits[point][chosen.image(point)])
        {
            self.misfits.insert(misfit);
            return Ok(None);
        }
        with_stack(|| self.complete(depth + 1, chosen, meter))
    }
}
