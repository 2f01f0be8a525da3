//! A puzzle whose moves generate a permutation group: how many positions it has, a random one, and whether a goal is
//! among them.

mod backtrack;
mod chain;
mod obstruction;
mod permutation;
mod pieces;

use std::sync::{Arc, Mutex};

use itertools::Itertools;
use num_bigint::BigUint;

use super::Obstruction;
use super::meter::{Meter, Try};
use super::tokens::{TokenSet, Tokens};
use crate::base::limits::lock;
use backtrack::Backtrack;
pub use chain::Chain;
use obstruction::Examiner;
pub use obstruction::{Kind, PieceCells};
pub use permutation::{Permutation, Point};
pub use pieces::{Fits, Orbit, Pieces};

pub struct Group {
    pub pieces: Pieces,
    /// The latest chain. The next question most often wants one with the same base.
    chain: Mutex<Option<Arc<Chain>>>,
}

/// What a word must do to reach a goal.
pub struct Target {
    pub fits: Fits,
    /// One element under which every point fits.
    pub element: Permutation,
}

impl Group {
    pub fn of(tokens: &Tokens, meter: &mut Meter) -> Try<Self> {
        Ok(Self { pieces: Pieces::of(tokens, meter)?, chain: Mutex::default() })
    }

    /// A chain whose base suits a backtrack search for `fits`.
    pub fn chain_for(&self, fits: &Fits, meter: &mut Meter) -> Try<Arc<Chain>> {
        let (base, mut latest) = (self.pieces.base_for(fits), lock(&self.chain));
        latest.take_if(|chain| !chain.levels.iter().map(|level| level.base).eq(base.iter().copied()));
        Ok(match &*latest {
            Some(chain) => chain.clone(),
            None => latest
                .insert(Chain::new(&self.pieces.generators, self.pieces.degree, &base, meter)?.into())
                .clone(),
        })
    }

    /// How many states can be reached: the index of the subgroup that only exchanges like pieces.
    pub fn count(&self, tokens: &Tokens, meter: &mut Meter) -> Try<BigUint> {
        let alike = self.pieces.fits(&tokens.start());
        let chain = self.chain_for(&alike, meter)?;
        Ok(chain.order() / Backtrack::new(&chain, &alike).order(meter)?)
    }

    /// An element that reaches a goal, or else the reason that none does.
    pub fn judge(
        &self,
        tokens: &Tokens,
        goal: &TokenSet,
        meter: &mut Meter,
    ) -> Try<Result<Target, Obstruction>> {
        meter.spend(tokens.list.len() + self.pieces.degree.pow(2))?;
        let (fits, examiner) = (self.pieces.fits(goal), Examiner { tokens, pieces: &self.pieces });
        if let Some(obstruction) = examiner.simple_obstruction(goal, &fits) {
            return Ok(Err(obstruction));
        }
        let chain = self.chain_for(&fits, meter)?;
        let mut search = Backtrack::new(&chain, &fits);
        if let Some(element) = search.find(meter)? {
            return Ok(Ok(Target { fits, element }));
        }
        let (passed, rest) = chain.levels.split_at(search.deepest);
        let placed =
            passed.iter().filter(|level| level.transversal.len() > 1).map(|level| level.base).collect_vec();
        let misfits = search.misfits.iter().filter(|point| !placed.contains(point));
        Ok(Err(Obstruction::Settled {
            placed: placed.iter().map(|&point| examiner.cells_of(point)).collect(),
            misfits: misfits.map(|&point| examiner.cells_of(point)).collect(),
            settles_all: rest.iter().all(|level| level.transversal.len() == 1),
            order: chain.order(),
        }))
    }
}
