//! A plain queue on the evaluator: what every breadth-first search must agree with.

use indexmap::IndexMap;

use crate::base::limits::{Halt, Limit, Run};
use crate::engine::Space;
use crate::search::bfs::Census;
use crate::search::{Path, System};

pub struct Reached {
    pub state: Vec<u64>,
    pub path: Path,
    pub is_goal: bool,
}

pub struct Plain {
    /// By standard form, in queue order. The search goes on past errors, to find more states to test.
    pub reached: IndexMap<Vec<u64>, Reached>,
    /// The first error or limit, and how many states had been found and tested without one.
    pub halt: Option<(Halt, usize)>,
}

impl Plain {
    pub fn search(space: &Space, max_states: u64) -> Self {
        let mut plain = Self { reached: IndexMap::new(), halt: None };
        let starts = space.starts.chunks(space.width()).map(<[u64]>::to_vec).collect();
        plain.admit(space, &Path::default(), starts, max_states);
        let mut next = 0;
        while let Some((_, Reached { state, path, .. })) = plain.reached.get_index(next) {
            let path = path.clone();
            match space.steps_from(state) {
                Ok(steps) => {
                    plain.admit(space, &path, steps.into_iter().map(|step| step.state).collect(), max_states);
                }
                Err(halt) => plain.note(space, halt, &path),
            }
            next += 1;
        }
        plain
    }

    fn admit(&mut self, space: &Space, Path(before): &Path, successors: Vec<Vec<u64>>, max_states: u64) {
        let path = |choice: usize| Path([before, &[choice as u32][..]].concat());
        let mut forms = Vec::new();
        for state in &successors {
            match standard_form(space, state) {
                Ok(form) => forms.push(form),
                Err(halt) => return self.note(space, halt, &path(forms.len())),
            }
        }
        for (choice, (form, state)) in forms.into_iter().zip(successors).enumerate() {
            if self.reached.contains_key(&form) {
                continue;
            }
            if self.reached.len() as u64 == max_states {
                return self.note(space, Limit::States.into(), &Path::default());
            }
            let path = path(choice);
            let is_goal = space.is_goal(&state).map_err(|halt| self.note(space, halt, &path)) == Ok(true);
            self.reached.insert(form, Reached { state, path, is_goal });
        }
    }

    fn note(&mut self, space: &Space, halt: Halt, path: &Path) {
        self.halt.get_or_insert_with(|| (space.blame(halt, path), self.reached.len()));
    }

    /// Every state that was found, packed.
    pub fn states(&self) -> Vec<u64> {
        self.reached.values().flat_map(|reached| &reached.state).copied().collect()
    }

    /// The states that were found before any error or limit.
    pub fn sound(&self) -> impl DoubleEndedIterator<Item = &Reached> {
        self.reached.values().take(self.halt.as_ref().map_or(usize::MAX, |halt| halt.1))
    }

    /// The census and the packed states up to a depth, all of which must have been found.
    pub fn up_to(&self, depth: usize) -> (Census, Vec<u64>) {
        let (mut census, mut layers, mut states) = (Census::default(), Vec::new(), Vec::new());
        for reached in self.sound().filter(|reached| reached.depth() <= depth) {
            layers.resize(reached.depth() + 1, 0);
            layers[reached.depth()] += 1;
            census.states += 1;
            census.goals += u64::from(reached.is_goal);
            states.extend(&reached.state);
        }
        layers.into_iter().for_each(|size| census.layers.push(size));
        (census, states)
    }

    pub fn enumerate(&self) -> Run<(Census, Vec<u64>)> {
        self.unless_halted(self.up_to(usize::MAX))
    }

    pub fn shortest(&self) -> Run<Option<Path>> {
        match self.sound().find(|reached| reached.is_goal) {
            Some(goal) => Ok(Some(goal.path.clone())),
            None => self.unless_halted(None),
        }
    }

    fn unless_halted<T>(&self, answer: T) -> Run<T> {
        self.halt.as_ref().map_or(Ok(answer), |(halt, _)| Err(halt.clone()))
    }
}

impl Reached {
    pub fn depth(&self) -> usize {
        self.path.0.len() - 1
    }
}

fn standard_form(space: &Space, state: &[u64]) -> Run<Vec<u64>> {
    if !space.is_symmetric() {
        return Ok(state.to_vec());
    }
    let mut machine = space.machine_at(state);
    machine.standardize().map_err(|halt| halt.explain(|error| space.in_state(error, state)))?;
    Ok(space.layout.pack(&machine.state))
}
