//! Looks for the evidence that a `[symmetry]` is wrong: two reachable states that share a form and do not behave alike.
//!
//! A search by symmetry keeps one state of each form, and so cannot see this. Here every real state is visited, nearest
//! first, and compared with the first state of its form.

use std::ops::Range;

use super::Space;
use crate::base::limits::{Halt, Progress, Run};
use crate::lang::instance::Asymmetry;
use crate::search::table::StateTable;
use crate::search::{Expand, Objective, Successors, System, answers};

/// How many states are expanded at once.
const BATCH: usize = 64;

/// The first state met of a standard form, and how it behaves.
#[derive(Clone)]
struct Representative {
    state: u32,
    is_goal: bool,
    /// This state's range in the list of all exits.
    exits: Range<usize>,
}

impl Space<'_> {
    /// Looks for two unlike states of one form among the first `most` states. If those are all the states and there is
    /// no such pair, the symmetry is right for this case.
    pub fn find_asymmetry(&self, most: usize) -> Run<Option<Asymmetry>> {
        let (width, limits) = (self.width(), self.limits());
        let (mut worker, mut out) = (self.worker(), Successors::new(self));
        let (mut states, mut forms) = (StateTable::new(width), StateTable::new(width));
        let (mut batch, mut own_forms, mut goals) = (Vec::new(), Vec::new(), Vec::new());
        let (mut numbers, mut own_numbers) = (Vec::new(), Vec::new());
        let mut representatives = Vec::<Option<Representative>>::new();
        // An exit is a move that a search by symmetry can see, as the number of the form it leads to and its cost.
        let (mut all_exits, mut exits) = (Vec::new(), Vec::new());
        let earns = self.profile().objective == Objective::MaxSum;

        states.intern(&self.starts, &mut numbers, limits)?;
        let mut done = 0;
        while done < states.len().min(most) {
            let count = (states.len().min(most) - done).min(BATCH);
            batch.clear();
            batch.extend_from_slice(&states.keys()[done * width..][..count * width]);
            own_forms.resize(batch.len(), 0);
            worker.forms(&batch, &mut own_forms)?;
            answers(count, &mut goals, |out| worker.goals(&batch, out))?;
            worker.expand(&batch, count, &mut out)?;
            if states.len() < most {
                states.intern(out.states(), &mut numbers, limits)?;
            }
            forms.intern(&own_forms, &mut own_numbers, limits)?;
            forms.intern(out.keys(), &mut numbers, limits)?;
            representatives.resize(forms.len(), None);

            for (at, state) in batch.chunks(width).enumerate() {
                let (form, is_goal) = (own_numbers[at], goals[at] != 0 && self.is_goal_symmetric());
                let is_exit =
                    |&next: &usize| numbers[next] != form || earns && !out.is_self_loop(next, state);
                exits.clear();
                exits.extend(out.of(at).filter(is_exit).map(|next| (numbers[next], out.cost(next))));
                exits.sort_unstable();
                exits.dedup();
                let first = representatives[form as usize].get_or_insert_with(|| {
                    all_exits.extend_from_slice(&exits);
                    let exits = all_exits.len() - exits.len()..all_exits.len();
                    Representative { state: (done + at) as u32, is_goal, exits }
                });
                if first.is_goal != is_goal || all_exits[first.exits.clone()] != exits {
                    return self
                        .compare(states.key(first.state), state)?
                        .ok_or_else(|| self.lost_path())
                        .map(Some);
                }
            }
            done += count;
            limits
                .poll()
                .map_err(|limit| Halt::from(limit).after(Progress { depth: 0, states: done as u64 }))?;
        }
        Ok(None)
    }
}
