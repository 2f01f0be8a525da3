//! The puzzle file's output templates and scores. Only the `result.` facts that they name are computed.

use std::sync::Arc;

use super::{Outcome, Solver};
use crate::base::limits::{Halt, Limits, Run};
use crate::base::value::Value;
use crate::lang::eval::{Case, Machine};
use crate::lang::instance::Walk;
use crate::lang::typing::rules::{Body, Fact, Facts, Rules};

impl Solver<'_> {
    /// Renders the file's `solved` template for a solution, or its `unsolved` one for `None`, if the file has it.
    pub fn templated(&self, solution: Option<&Walk>) -> Run<Option<String>> {
        let Some(template) = self.space.case.rules.template(solution.is_some()) else { return Ok(None) };
        let facts = self.facts(template.facts, solution)?;
        let text = match solution {
            None => self.space.machine().render(template, facts)?,
            Some(walk) => self.at_end(walk, |machine| machine.render(template, facts))?,
        };
        Ok(Some(with_line_end(text)))
    }

    /// What a solution is worth, if the file has a `score` or a `total`.
    pub fn score(&self, walk: &Walk) -> Run<Option<i64>> {
        let rules = &self.space.case.rules;
        match &rules.score {
            Some(score) => self.evaluate_on(score, walk).map(Some),
            None => rules.total.as_ref().map(|_| self.cost(walk)).transpose(),
        }
    }

    /// Whether a solution meets the condition of `generate --where`, if there is one.
    pub fn is_wanted(&self, walk: &Walk) -> Run<bool> {
        let Some(condition) = &self.space.case.rules.solution_filter else { return Ok(true) };
        Ok(self.evaluate_on(condition, walk)? != 0)
    }

    /// The value of an expression at the end of a solution, given the results that the expression names.
    fn evaluate_on(&self, (body, named): &(Body, Facts), walk: &Walk) -> Run<i64> {
        let facts = self.facts(*named, Some(walk))?;
        Ok(self.at_end(walk, |machine| machine.run_knowing(body, facts))?.int())
    }

    fn at_end<T>(&self, walk: &Walk, evaluate: impl FnOnce(&mut Machine) -> Run<T>) -> Run<T> {
        evaluate(&mut self.space.machine_at(walk.end()))
            .map_err(|halt| walk.blame(halt.explain(|error| self.space.in_state(error, walk.end()))))
    }

    fn facts(&self, named: Facts, solution: Option<&Walk>) -> Run<Vec<(Fact, Value)>> {
        let named = Fact::NAMED.into_iter().map(|(_, fact)| fact).filter(|&fact| named.has(fact));
        named.map(|fact| self.fact(fact, solution).map(|value| (fact, value))).collect()
    }

    fn fact(&self, fact: Fact, solution: Option<&Walk>) -> Run<Value> {
        let number = match (fact, solution) {
            (Fact::Verdict | Fact::Move | Fact::Value | Fact::PreciseValue | Fact::Player, _) => {
                unreachable!("only a value has these")
            }
            (Fact::Case, _) => self.space.case.number as i64,
            (Fact::States, None)
                if let Some(&Outcome::Exhausted { states: Some(states), counts_forms }) =
                    self.outcome.get()
                    && counts_forms == self.space.is_symmetric() =>
            {
                states as i64
            }
            (Fact::States, _) => self.census()?.states as i64,
            (Fact::Goals, _) => self.census()?.goals as i64,
            (Fact::Farthest, _) => self.farthest()?,
            (Fact::Scores | Fact::ScoreSum | Fact::ScoreExtremes | Fact::ScoreCount, _) => {
                unreachable!("only `total` is checked to name the scores")
            }
            (_, None) => unreachable!("`unsolved` is checked to name nothing about a solution"),
            (Fact::Length, Some(walk)) => walk.steps.len() as i64,
            (Fact::Cost, Some(walk)) => self.cost(walk)?,
            (Fact::Moves, Some(walk)) => return Ok(walk.names().map(Value::text).collect()),
            (Fact::Path, Some(walk)) => return self.pictures(walk.states()),
            (Fact::OnBest, Some(_)) => {
                return self.pictures(self.states_on_best()?.chunks(self.space.width()));
            }
            (Fact::Ways, Some(_)) => return Ok(Value::text(&self.ways()?.to_string())),
            (Fact::AllWays, Some(_)) => return Ok(Value::text(&self.all_ways()?.to_string())),
        };
        Ok(Value::Int(number))
    }

    fn pictures<'s>(&self, states: impl Iterator<Item = &'s [u64]>) -> Run<Value> {
        let pictures = states.flat_map(|state| self.space.draw(state));
        pictures.map(|picture| self.space.limits().poll().map_err(Halt::from).and(picture)).collect()
    }
}

/// The file's `total`, if it has one, for a run whose solved cases have these scores.
pub fn total(rules: &Arc<Rules>, scores: &[i64], limits: &Limits) -> Run<Option<String>> {
    let Some(template) = &rules.total else { return Ok(None) };
    // The template is checked to use no input, so a case that has none will do.
    let case = Case::new(rules.clone(), 0);
    let extremes = scores.iter().min().into_iter().chain(scores.iter().max());
    let mut facts = vec![
        (Fact::ScoreSum, partial_sum(scores)),
        (Fact::ScoreExtremes, extremes.copied().map(Value::Int).collect()),
        (Fact::ScoreCount, Value::Int(scores.len() as i64)),
    ];
    if rules.total_lists_scores {
        limits.claim(scores.len() * size_of::<Value>())?;
        facts.push((Fact::Scores, scores.iter().copied().map(Value::Int).collect()));
    }
    Ok(Some(with_line_end(Machine::new(&case, limits).render(template, facts)?)))
}

/// An array that holds the sum of the scores. If a score overflows the sum, it follows the sum so far, and the
/// template's own `sum` then reports the overflow.
fn partial_sum(scores: &[i64]) -> Value {
    let sum = scores.iter().try_fold(0_i64, |sum, &score| sum.checked_add(score).ok_or([sum, score]));
    sum.map_or_else(Vec::from, |sum| vec![sum]).into_iter().map(Value::Int).collect()
}

fn with_line_end(text: String) -> String {
    if text.ends_with('\n') { text } else { text + "\n" }
}
