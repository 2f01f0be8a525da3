//! The number of reachable states, and random ones: by algebra where it applies, and otherwise from a list of them all.

use num_bigint::BigUint;

use super::listing::Order;
use crate::base::diagnostic::Diagnostic;
use crate::base::limits::Run;
use crate::solve::{Drawn, Solver};

impl Solver<'_> {
    /// How many states [`Self::listing`] would show.
    pub fn count_states(&self) -> Run<BigUint> {
        Ok(match self.count_without_search()? {
            Some(count) => count,
            None if self.case.rules.any_filter().is_some() => {
                self.listing(Order::Bfs, false)?.shown.len().into()
            }
            None => self.stats(None)?.states.into(),
        })
    }

    /// So many states, each uniform over those that [`Self::listing`] would show, and independent of the others.
    pub fn random_states(&self, count: usize, seed: u64, with_moves: bool) -> Run<Vec<Drawn>> {
        let mut random = fastrand::Rng::with_seed(seed.wrapping_add(self.case.number));
        let (mut drawn, mut footprint, mut bytes) = (Vec::new(), self.limits().footprint(), 0);
        let mut keep = |drawn: &mut Vec<Drawn>, one: Drawn| {
            bytes += 2 * size_of::<Drawn>()
                + size_of_val(&one.state[..])
                + 56 * one.moves.as_ref().map_or(0, Vec::len);
            footprint.set(bytes);
            drawn.push(one);
            self.limits().poll()
        };
        while drawn.len() < count {
            let Some(one) = self.draw_without_search(&mut random, with_moves)? else { break };
            keep(&mut drawn, one)?;
        }
        if drawn.len() == count {
            return Ok(drawn);
        }
        // The sorted order is the same on any number of threads.
        let listing = self.listing(Order::Sorted, with_moves)?;
        let paths = with_moves.then(|| listing.paths()).transpose()?;
        while drawn.len() < count {
            let &number = random.choice(&listing.shown).ok_or_else(|| {
                Diagnostic::new("there is no state to choose from")
                    .help("`states --count` says how many there are")
            })?;
            let moves = paths.as_ref().map(|paths| paths.to(number).into_iter().map(str::to_owned).collect());
            keep(&mut drawn, Drawn { state: listing.state(number).to_vec(), moves })?;
        }
        Ok(drawn)
    }
}
