//! A stabiliser chain, by the Schreier-Sims algorithm in Knuth's form (Sims, 1970; Knuth, 1991).
//!
//! Every Schreier generator is sifted, so the order is certain, and not merely probable.

use itertools::Itertools;
use num_bigint::BigUint;

use super::permutation::Permutation;
use crate::algebra::meter::{Meter, Try};
use crate::base::limits::Footprint;

pub struct Chain {
    pub degree: usize,
    pub levels: Vec<Level>,
    footprint: Footprint,
}

/// The subgroup that fixes the base points of all earlier levels.
pub struct Level {
    pub base: usize,
    /// For each point in the base point's orbit, an element that carries the base point there. The identity comes first.
    pub transversal: Vec<Permutation>,
    /// For each point, the inverse of its element of the transversal, if it has one.
    inverses: Vec<Option<Permutation>>,
    generators: Vec<Permutation>,
}

/// A product of an element of a level's transversal and one of its generators, which has yet to be sifted.
struct Pending {
    level: usize,
    element: usize,
    generator: usize,
}

impl Chain {
    /// Only the identity may fix every point of `base`.
    pub fn new(generators: &[Permutation], degree: usize, base: &[usize], meter: &mut Meter) -> Try<Self> {
        meter.spend(base.len() * degree / 4)?;
        let level = |&base: &usize| {
            let (identity, mut inverses) = (Permutation::identity(degree), vec![None; degree]);
            inverses[base] = Some(identity.clone());
            Level { base, transversal: vec![identity], inverses, generators: Vec::new() }
        };
        let mut chain =
            Self { degree, levels: base.iter().map(level).collect(), footprint: meter.limits.footprint() };
        // A few long products most often generate the whole group, and then no level needs many generators.
        let mut random = fastrand::Rng::with_seed(0);
        let mut product = || {
            let factors = (0..8 * generators.len() + random.usize(..8)).collect_vec();
            let factors = factors.iter().filter_map(|_| random.choice(generators));
            factors.fold(Permutation::identity(degree), |product, factor| product.then(factor))
        };
        for generator in [product(), product()].iter().chain(generators) {
            chain.include(generator.clone(), meter)?;
        }
        Ok(chain)
    }

    /// Extends the group by an element.
    fn include(&mut self, element: Permutation, meter: &mut Meter) -> Try<()> {
        let (mut pending, mut bytes) = (Vec::new(), 0);
        self.add_generator(0, element, &mut pending, meter)?;
        // Taking the latest first completes each level before anything is tested against it.
        while let Some(Pending { level: depth, element, generator }) = pending.pop() {
            let level = &mut self.levels[depth];
            let mut product = level.transversal[element].then(&level.generators[generator]);
            let point = product.image(level.base);
            if let Some(inverse) = &level.inverses[point] {
                product.follow_with(inverse);
                self.add_generator(depth + 1, product, &mut pending, meter)?;
                continue;
            }
            let element = level.transversal.len();
            pending.extend((0..level.generators.len()).map(|generator| Pending {
                level: depth,
                element,
                generator,
            }));
            level.inverses[point] = Some(product.inverse());
            level.transversal.push(product);
            bytes += 4 * self.degree;
            self.footprint.set(bytes);
        }
        let elements: usize = self.levels.iter().map(|level| level.transversal.len()).sum();
        self.footprint.set(4 * self.degree * elements);
        Ok(())
    }

    /// Makes an element a generator of a level, unless it is in that level's subgroup already.
    fn add_generator(
        &mut self,
        depth: usize,
        element: Permutation,
        pending: &mut Vec<Pending>,
        meter: &mut Meter,
    ) -> Try<()> {
        let (mut residue, mut products) = (element.clone(), 2);
        let is_member = self.levels[depth..].iter().all(|level| {
            let point = residue.image(level.base);
            let inverse = level.inverses[point].as_ref();
            if let Some(inverse) = inverse.filter(|_| point != level.base) {
                residue.follow_with(inverse);
                products += 1;
            }
            inverse.is_some()
        });
        meter.spend(products * element.work())?;
        if !is_member {
            let level = &mut self.levels[depth];
            let generator = level.generators.len();
            level.generators.push(element);
            pending.extend((0..level.transversal.len()).map(|element| Pending {
                level: depth,
                element,
                generator,
            }));
        }
        Ok(())
    }

    pub fn order(&self) -> BigUint {
        self.levels.iter().map(|level| BigUint::from(level.transversal.len())).product()
    }

    /// A uniform random element. Each element is in exactly one way a product of one element of each transversal.
    pub fn random_element(&self, random: &mut fastrand::Rng) -> Permutation {
        let factors =
            self.levels.iter().rev().map(|level| &level.transversal[random.usize(..level.transversal.len())]);
        factors.fold(Permutation::identity(self.degree), |product, factor| product.then(factor))
    }
}
