//! Moves as the evaluator makes them, with their names, and walks of such moves.

use super::Instance;
use crate::base::diagnostic::{Diagnostic, counted};
use crate::base::limits::{Halt, Limits, Run};
use crate::base::value::Value;
use crate::lang::eval::Machine;
use crate::lang::typing::rules::{Move, Objective};

/// How many moves an error shows at each end of a long path.
const SHOWN_MOVES: usize = 20;

/// An available move, made.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// Which `[[move]]` it comes from.
    pub rule: usize,
    pub name: String,
    pub cost: i64,
    pub state: Vec<u64>,
}

/// A start state and the moves made from it.
#[derive(Clone, Debug)]
pub struct Walk {
    pub start: Vec<u64>,
    pub steps: Vec<Step>,
}

impl Walk {
    pub fn states(&self) -> impl DoubleEndedIterator<Item = &[u64]> {
        std::iter::once(&self.start[..]).chain(self.steps.iter().map(|step| &step.state[..]))
    }

    pub fn end(&self) -> &[u64] {
        self.state_after(self.steps.len())
    }

    pub fn state_after(&self, moves: usize) -> &[u64] {
        self.steps[..moves].last().map_or(&self.start, |step| &step.state)
    }

    /// A clone that heeds the limits, as a walk may have millions of moves.
    pub fn copy(&self, limits: &Limits) -> Run<Self> {
        let mut steps = Vec::with_capacity(self.steps.len());
        for batch in self.steps.chunks(1 << 12) {
            if !steps.is_empty() {
                limits.poll()?;
            }
            steps.extend_from_slice(batch);
        }
        Ok(Self { start: self.start.clone(), steps })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.steps.iter().map(|step| step.name.as_str())
    }
}

impl Instance<'_> {
    /// The moves available in a state, in order.
    pub fn steps_from(&self, state: &[u64]) -> Run<Vec<Step>> {
        let mut steps = Vec::new();
        self.each_step(
            &mut self.machine(),
            &self.case.rules.moves,
            state,
            |_| true,
            |step| steps.push(step),
        )?;
        Ok(steps)
    }

    /// One of the moves available in a state, by its place among them.
    pub fn step(&self, state: &[u64], choice: u32) -> Run<Step> {
        self.step_among(&mut self.machine(), &self.case.rules.moves, state, choice)
    }

    /// The same, by its place among the moves of some of the `[[move]]`s.
    pub fn step_among(&self, machine: &mut Machine, rules: &[Move], state: &[u64], choice: u32) -> Run<Step> {
        let mut chosen = None;
        self.each_step(machine, rules, state, |ordinal| ordinal == choice, |step| chosen = Some(step))?;
        chosen.ok_or_else(|| self.lost_path())
    }

    /// Makes the available moves whose places are wanted.
    fn each_step(
        &self,
        machine: &mut Machine,
        rules: &[Move],
        state: &[u64],
        wanted: impl Fn(u32) -> bool,
        mut visit: impl FnMut(Step),
    ) -> Run<()> {
        let mut ordinal = 0;
        machine.state = self.layout.unpack(state);
        let tried = machine.each_move_of(rules, &mut |machine, attempt| {
            let Ok(after) = attempt.outcome else { return Ok(()) };
            if wanted(ordinal) && !machine.is_beginning(attempt.rule) {
                let (name, cost) = (machine.name(attempt.rule)?, machine.cost(attempt.rule)?);
                let rule = self.case.rules.moves.element_offset(attempt.rule).unwrap_or(0);
                let after = self.layout.pack(after);
                // Standing still is no cycle, so it must not be a way to earn.
                let is_self_loop = self.case.rules.objective == Objective::MaxSum && after == state;
                visit(Step { rule, name, cost: if is_self_loop { cost.min(0) } else { cost }, state: after });
            }
            ordinal += 1;
            Ok(())
        });
        tried.map_err(|halt| halt.explain(|error| self.in_state(error, state)))
    }

    pub fn is_goal(&self, state: &[u64]) -> Run<bool> {
        let Some(goal) = &self.case.rules.goal else { return Ok(false) };
        self.machine_at(state).holds(goal).map_err(|halt| halt.explain(|error| self.in_state(error, state)))
    }

    /// The value of `draw` in a state, if the file has one.
    pub fn draw(&self, state: &[u64]) -> Option<Run<Value>> {
        let picture = self.machine_at(state).run(&self.case.rules.draw.as_ref()?.0);
        Some(picture.map_err(|halt| halt.explain(|error| self.in_state(error, state))))
    }

    /// The error for a path that does not replay as it was found.
    pub fn lost_path(&self) -> Halt {
        Diagnostic::new("the search found a path that the evaluator cannot follow")
            .help("this is a fault in puzzlerun; `--engine eval` avoids it")
            .into()
    }
}

impl Walk {
    /// Adds this walk's moves to an error that arose at its end.
    pub fn blame(&self, halt: Halt) -> Halt {
        halt.explain(|error| match self.steps.len() {
            0 => error.note("which is a start state"),
            count => error.note(format!(
                "reached by {}: {}",
                counted(count, "move"),
                abridge(self.names().collect())
            )),
        })
    }
}

/// Move names with commas between, and dots for the middle of a long list.
pub fn abridge(mut names: Vec<&str>) -> String {
    if names.len() > 2 * SHOWN_MOVES + 1 {
        names.splice(SHOWN_MOVES..names.len() - SHOWN_MOVES, ["..."]);
    }
    names.join(", ")
}
