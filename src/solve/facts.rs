//! The author's own output: a template, filled in with the results that it names.

use itertools::Itertools;

use super::Solver;
use crate::diagnostic::{Diagnostic, grouped};
use crate::instance::Walk;
use crate::limits::Run;
use crate::typing::rules::Fact;
use crate::value::Value;

impl Solver<'_> {
    /// What `solved` makes of a solution, or `unsolved` of none, if the file has that template.
    pub fn templated(&self, solution: Option<&Walk>) -> Run<Option<String>> {
        let (space, rules) = (self.space, &self.space.case.rules);
        let Some(template) = (if solution.is_some() { &rules.solved } else { &rules.unsolved }) else {
            return Ok(None);
        };
        let named = Fact::NAMED.into_iter().map(|(_, fact)| fact).filter(|&fact| template.facts.has(fact));
        let facts = named.map(|fact| self.fact(fact, solution).map(|value| (fact, value))).try_collect()?;
        let mut text = match solution {
            None => space.machine().render(template, facts)?,
            Some(walk) => (space.machine_at(walk.end()).render(template, facts))
                .map_err(|halt| walk.blame(halt.explain(|error| space.in_state(error, walk.end()))))?,
        };
        if !text.ends_with('\n') {
            text.push('\n');
        }
        Ok(Some(text))
    }

    fn fact(&self, fact: Fact, solution: Option<&Walk>) -> Run<Value> {
        let number = match (fact, solution) {
            (Fact::Case, _) => self.space.case.number as i64,
            (Fact::States, _) => self.census()?.states as i64,
            (Fact::Goals, _) => self.census()?.goals as i64,
            (Fact::Farthest, _) => self.farthest()?,
            (_, None) => unreachable!("`unsolved` is checked to name nothing about a solution"),
            (Fact::Length, Some(walk)) => walk.steps.len() as i64,
            (Fact::Cost, Some(walk)) => self.cost(walk)?,
            (Fact::Moves, Some(walk)) => return Ok(walk.names().map(Value::text).collect()),
            (Fact::Path, Some(walk)) => {
                return walk.states().flat_map(|state| self.space.draw(state)).collect();
            }
            (Fact::Ways, Some(_)) => {
                let ways = self.ways()?;
                i64::try_from(&ways).map_err(|_| {
                    Diagnostic::new(format!(
                        "overflow: `result.ways` is {}, which passes 64 bits",
                        grouped(ways)
                    ))
                    .help("`puzzlerun analyze` prints a count of any size")
                })?
            }
        };
        Ok(Value::Int(number))
    }
}
