//! What the cases of one game share: the solver of a positional game, and which search has served best.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use super::{Space, Strategy};
use crate::actions::Placement;
use crate::base::limits::{During, Run, Task, lock};
use crate::base::tuning::QUICK_ACTION_WORK;
use crate::base::value::Value;
use crate::derived::PlacementSolver;

#[derive(Default)]
pub struct GameCache {
    /// The outcome of the last attempt to see the rules as a positional game, and the case that it holds for.
    placement: Mutex<Option<(Setting, Option<Arc<PlacementSolver>>)>>,
    /// Whether alpha-beta search has valued a case before the tabulation of all its positions could.
    pub favours_alpha_beta: AtomicBool,
}

/// All of a case that its moves and endings depend on.
#[derive(PartialEq)]
struct Setting {
    inputs: Vec<Value>,
    /// The layout of a state, as it prints.
    layout: String,
}

impl Space<'_> {
    /// The solver for the rules, if they are those of a positional game.
    pub fn placement(&self) -> Run<Option<Arc<PlacementSolver>>> {
        let Some(valued) =
            self.case.rules.valued.as_ref().filter(|_| self.settings.strategy == Strategy::Auto)
        else {
            return Ok(None);
        };
        let setting = Setting {
            inputs: self.case.inputs[..valued.inputs_in_play].to_vec(),
            layout: format!("{:?}", self.layout),
        };
        let mut last = lock(&self.settings.games.placement);
        if let Some((_, solver)) = last.as_ref().filter(|(known, _)| *known == setting) {
            return Ok(solver.clone());
        }
        let game = Placement::derive(self, QUICK_ACTION_WORK as usize).during(Task::Actions)?;
        Ok(last.insert((setting, game.and_then(PlacementSolver::new).map(Arc::new))).1.clone())
    }

    /// What tells a state apart from others in a search: its standard form, or else itself.
    pub fn key_of(&self, state: &[u64]) -> Run<Vec<u64>> {
        if self.is_symmetric() { self.form(state) } else { Ok(state.to_vec()) }
    }
}
