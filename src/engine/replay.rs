//! The replay of a path on the evaluator, which gives it its move names and vouches for it.
//!
//! A path has each move's place among those available, so to find one the evaluator must try them all. Once that has
//! added up, native code counts the moves of each `[[move]]`, and the evaluator tries only the one that the place
//! falls in. Either way it is the evaluator that makes the move.

use super::{Engine, Function, Query, Space};
use crate::base::limits::{During, Run, Task};
use crate::lang::eval::Machine;
use crate::lang::instance::{Step, Walk};
use crate::search::Path;

const TALLY: Function = Function::Query(Query::Tally);

impl Space<'_> {
    pub fn replay(&self, path: &Path) -> Run<Walk> {
        self.walk_along(&self.among_all_moves(path)?).during(Task::Replay)
    }

    fn walk_along(&self, Path(choices): &Path) -> Run<Walk> {
        let start = self.start(choices[0] as usize).to_vec();
        let mut walk = Walk { start, steps: Vec::with_capacity(choices.len() - 1) };
        let (mut machine, mut tally) = (self.machine(), vec![0; Query::Tally.size(self)]);
        for (made, &choice) in choices[1..].iter().enumerate() {
            if made % 256 == 255 {
                self.limits().poll()?;
            }
            let step = self.make_move(&mut machine, &mut tally, walk.end(), choice);
            walk.steps.push(step.map_err(|halt| walk.blame(halt))?);
        }
        Ok(walk)
    }

    fn make_move(&self, machine: &mut Machine, tally: &mut [u64], state: &[u64], choice: u32) -> Run<Step> {
        let rules = &self.case.rules.moves;
        if self.count_moves(state, tally)
            && let Some((rule, place)) = locate(choice, &tally[..rules.len()])
        {
            return self.step_among(machine, &rules[rule..=rule], state, place);
        }
        let before = machine.steps;
        let step = self.step_among(machine, rules, state, choice)?;
        self.record_steps(TALLY, machine.steps - before);
        Ok(step)
    }

    /// Fills in a state's tally, if native code has been earned for that and can, and says whether it has.
    fn count_moves(&self, state: &[u64], tally: &mut [u64]) -> bool {
        // `Engine::Native` would compile it for the shortest of paths.
        if self.settings.engine != Engine::Auto || self.case.rules.moves.len() == 1 {
            return false;
        }
        // A limit that stops the compiling need not cost an answer that has been found.
        let Ok(Some(kernel)) = self.kernel(TALLY) else { return false };
        tally.fill(0);
        let counted = kernel.answer(state, 1, tally);
        self.record_states(TALLY, counted);
        counted == 1
    }
}

/// The `[[move]]` that a place among all moves falls in, and the place among its own, given how many each has.
fn locate(mut place: u32, counts: &[u64]) -> Option<(usize, u32)> {
    for (rule, &count) in counts.iter().enumerate() {
        if u64::from(place) < count {
            return Some((rule, place));
        }
        place -= count as u32;
    }
    None
}
