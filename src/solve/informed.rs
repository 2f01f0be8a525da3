//! A case whose estimate is the greater of the author's and of the derived bounds, for A* to search.

use std::sync::Arc;

use crate::actions::cells_of;
use crate::engine::{Space, Worker};
use crate::limits::{Halt, Run};
use crate::reach::{Binding, Bounds};
use crate::search::{Expand, Failure, Path, Profile, Resources, Successors, System};

pub struct Informed<'a> {
    pub space: &'a Space<'a>,
    pub binding: Arc<Binding>,
    pub bounds: Bounds,
}

pub struct InformedWorker<'a> {
    system: &'a Informed<'a>,
    inner: Worker<'a>,
}

impl System for Informed<'_> {
    type Worker<'w>
        = InformedWorker<'w>
    where
        Self: 'w;

    fn profile(&self) -> Profile {
        Profile { has_estimate: true, ..self.space.profile() }
    }

    fn resources(&self) -> Resources<'_> {
        self.space.resources()
    }

    fn starts(&self) -> &[u64] {
        self.space.starts()
    }

    fn worker(&self) -> InformedWorker<'_> {
        InformedWorker { system: self, inner: self.space.worker() }
    }

    fn blame(&self, halt: Halt, path: &Path) -> Halt {
        self.space.blame(halt, path)
    }

    fn check(&self, state: &[u64]) -> Run<()> {
        self.space.check(state)
    }

    fn inconsistent(&self) -> Halt {
        System::inconsistent(self.space)
    }
}

impl Expand for InformedWorker<'_> {
    fn successors(&mut self, states: &[u64], count: usize, out: &mut Successors) -> Result<(), Failure> {
        self.inner.successors(states, count, out)
    }

    fn goals(&mut self, states: &[u64], out: &mut [u64]) -> Result<(), Failure> {
        self.inner.goals(states, out)
    }

    fn forms(&mut self, states: &[u64], out: &mut [u64]) -> Result<(), Failure> {
        self.inner.forms(states, out)
    }

    fn estimates(&mut self, states: &[u64], out: &mut [u64]) -> Result<(), Failure> {
        let Informed { space, binding, bounds } = self.system;
        match space.profile().has_estimate {
            true => self.inner.estimates(states, out)?,
            false => out.fill(0),
        }
        let bound_of = bounds.current();
        for (state, estimate) in states.chunks(space.width()).zip(out) {
            let derived = binding.state(&cells_of(space, state)).map_or(0, |state| bound_of(&state));
            *estimate = i64::from(derived).saturating_mul(binding.unit).max(*estimate as i64) as u64;
        }
        Ok(())
    }
}
