//! How many states can be reached, and uniform random ones, for the cases where algebra can tell without listing them.

use std::sync::Arc;

use num_bigint::BigUint;

use super::Solver;
use crate::algebra::{self, Algebra};
use crate::base::limits::Run;
use crate::base::tuning::MAX_ALGEBRA_WORK;

/// A reachable state, packed, and the names of some moves that lead to it if those were asked for.
pub struct Drawn {
    pub state: Vec<u64>,
    pub moves: Option<Vec<String>>,
}

impl Solver<'_> {
    /// The structure of the moves, unless only some states are wanted, or only one of each form.
    fn algebra_of_all_states(&self) -> Run<Option<Arc<Algebra>>> {
        if self.is_symmetric() || self.case.rules.any_filter().is_some() {
            Ok(None)
        } else {
            self.algebra_with_full_budget()
        }
    }

    /// How many states can be reached, if algebra can tell.
    pub fn count_without_search(&self) -> Run<Option<BigUint>> {
        let Some(algebra) = self.algebra_of_all_states()? else { return Ok(None) };
        let count = self.metered(MAX_ALGEBRA_WORK, |meter| algebra.count(meter))?;
        Ok(count.inspect_err(|obstacle| self.space.log(|| format!("algebra: no count, as {obstacle}"))).ok())
    }

    /// A state that is uniform over all that can be reached, if algebra can draw one.
    pub fn draw_without_search(&self, random: &mut fastrand::Rng, with_moves: bool) -> Run<Option<Drawn>> {
        let Some(algebra) = self.algebra_of_all_states()? else { return Ok(None) };
        let Ok(sample) = self.metered(MAX_ALGEBRA_WORK, |meter| algebra.sample(random, with_moves, meter))?
        else {
            return Ok(None);
        };
        let state = self.layout.pack_codes(sample.state.iter().map(|&code| code as u64)).to_vec();
        if !with_moves {
            return Ok(Some(Drawn { state, moves: None }));
        }
        let walk = self.replay(&algebra::path(sample.choices))?;
        if walk.end() != state {
            return Err(self.lost_path());
        }
        Ok(Some(Drawn { state, moves: Some(walk.names().map(str::to_owned).collect()) }))
    }
}
