//! The `eval` engine: unpacks a state, runs the evaluator on it, and packs what comes out.

use super::{Query, Space};
use crate::base::limits::Run;
use crate::lang::eval::{Breach, Machine, Refusal};
use crate::search::Successors;

pub struct Interpreter<'a> {
    space: &'a Space<'a>,
    machine: Machine<'a>,
}

impl<'a> Interpreter<'a> {
    pub fn new(space: &'a Space<'a>) -> Self {
        Self { space, machine: space.machine() }
    }

    /// The evaluator's work so far.
    pub fn steps(&self) -> u64 {
        self.machine.steps
    }

    /// Appends the successors of one state, all of them or none.
    pub fn expand(&mut self, state: &[u64], out: &mut Successors) -> Run<()> {
        out.add_parent(|out| self.push_successors(state, out))
    }

    fn push_successors(&mut self, state: &[u64], out: &mut Successors) -> Run<()> {
        let layout = &self.space.layout;
        self.at(state, |machine| {
            machine.each_move(&mut |machine, attempt| {
                let Ok(after) = attempt.outcome else { return Ok(()) };
                let words = out.push(state, machine.cost(attempt.rule)?, self.space.limits())?;
                for (variable, (now, was)) in after.iter().zip(&machine.state).enumerate() {
                    if !now.is(was) {
                        layout.write(variable, now, words);
                    }
                }
                machine.spend(4 + state.len())
            })
        })
    }

    /// Adds to the counts that [`Query::Tally`] describes.
    fn tally(machine: &mut Machine, counts: &mut [u64]) -> Run<()> {
        let moves = &machine.case.rules.moves;
        machine.each_move(&mut |_, attempt| {
            match (attempt.outcome, moves.element_offset(attempt.rule)) {
                (Ok(_), Some(rule)) => counts[rule] += 1,
                (Err(Refusal::Type(variable, Breach::Bound { .. } | Breach::TooLong { .. })), _) => {
                    counts[moves.len() + variable] += 1
                }
                _ => {}
            }
            Ok(())
        })
    }

    pub fn answer(&mut self, query: Query, state: &[u64], out: &mut [u64]) -> Run<()> {
        let (rules, layout) = (&self.space.case.rules, &self.space.layout);
        self.at(state, |machine| {
            let body = match query {
                Query::Goal => &rules.goal,
                Query::Estimate => &rules.estimate,
                Query::Guide => &rules.guide,
                Query::Ending => rules.valued.as_ref().map_or(&None, |valued| &valued.ending_value),
                Query::Form => {
                    return machine.standardize().map(|()| out.copy_from_slice(&layout.pack(&machine.state)));
                }
                Query::Tally => {
                    out.fill(0);
                    return Self::tally(machine, out);
                }
                Query::Filter => &rules.filter,
                Query::Index => unreachable!("there is an index only where there is native code for it"),
            };
            out[0] = body.as_ref().map_or(Ok(0), |body| machine.run(body).map(|value| value.int() as u64))?;
            Ok(())
        })
    }

    fn at(&mut self, state: &[u64], work: impl FnOnce(&mut Machine<'a>) -> Run<()>) -> Run<()> {
        self.machine.state = self.space.layout.unpack(state);
        self.machine.spend(4 + self.machine.state.iter().map(|value| value.cells()).sum::<usize>())?;
        work(&mut self.machine).map_err(|halt| halt.explain(|error| self.space.in_state(error, state)))
    }
}
