//! The answer to `solve`, for the Rust API and the command line alike.
//!
//! Explaining why a goal is impossible, or filling in the file's output template, may cost an extra search. So each is
//! computed only for a caller that will show it.

use super::listing::sorted_states;
use super::sole_goal::sole_goal;
use super::valuation::{Valuation, Wanted};
use crate::base::limits::Run;
use crate::base::tuning::AnyBudgets;
use crate::lang::instance::Walk;
use crate::lang::typing::rules::{Facts, Hint};
use crate::solve::{Rated, Rating, Reason, Solver, Value, unless_stopped};

/// When the goal is impossible, the reachable states are listed only if there are at most this many.
const MAX_LISTED_STATES: u64 = 50;

#[derive(Default)]
pub struct Answer {
    /// The solution, or `None` if no goal can be reached.
    pub solution: Option<Walk>,
    /// How good the solution is, under [`Quality::Any`]. If this is `None`, the solution is optimal.
    pub rating: Option<Rating>,
    /// Why there is no solution, if the caller will show that.
    pub why: Option<Reason>,
    /// The puzzle file's output template, filled in.
    pub printed: Option<String>,
    /// The solution's score, if the caller will show that.
    pub score: Option<i64>,
    /// The goal, if it is impossible and is one state, and the caller will show it.
    pub goal: Option<Vec<u64>>,
    /// The reachable states, if the goal is impossible and they are few enough to list.
    pub reachable: Option<Reachable>,
    /// The file's hints that were trusted without confirmation in finding this answer, if the caller will show them.
    pub trusted: Vec<Hint>,
}

pub struct Reachable {
    pub count: u64,
    /// The states, packed and sorted by their cells.
    pub states: Vec<u64>,
}

/// What `puzzlerun FILE` gives for a case.
pub enum Output {
    Answer(Box<Answer>),
    /// The value of a game, or of a puzzle with chance.
    Valuation(Box<Valuation>),
    /// The packed states of a puzzle that has no goal, sorted by their cells.
    States(Vec<u64>),
    /// Nothing is printed for this case: it only contributes to the file's `total`.
    Nothing,
}

/// Which solution is wanted.
#[derive(Clone, Copy, PartialEq)]
pub enum Quality {
    Best,
    /// A good solution that is found quickly, and need not be optimal.
    Any,
}

impl Solver<'_> {
    /// A solution or the reason there is none, as plain data. The file's output template is not filled in.
    pub fn answer(&self, quality: Quality) -> Run<Answer> {
        self.answer_with_facts(quality, Facts::default())
    }

    /// The answer with the solution's score.
    pub fn scored_answer(&self, quality: Quality) -> Run<Answer> {
        let answer = self.answer_with_facts(quality, self.case.rules.scored_facts())?;
        let score = answer.solution.as_ref().map_or(Ok(None), |walk| self.score(walk))?;
        Ok(Answer { score, ..answer })
    }

    fn answer_with_facts(&self, quality: Quality, wanted: Facts) -> Run<Answer> {
        let answer = match self.rated(quality, wanted)? {
            Some(Rated { walk, rating }) => Answer {
                solution: Some(walk),
                rating: (quality == Quality::Any).then_some(rating),
                ..Answer::default()
            },
            None => Answer { why: Some(self.why()?), ..Answer::default() },
        };
        Ok(Answer { trusted: self.trusted()?, ..answer })
    }

    /// A solution from which the `wanted` facts can be computed. Facts about all optimal solutions always get an
    /// optimal solution, whatever the `quality`, because the search for those facts finds one anyway.
    pub fn rated(&self, quality: Quality, wanted: Facts) -> Run<Option<Rated>> {
        match quality {
            Quality::Any if !wanted.need_all_best() => self.any(AnyBudgets::default()),
            _ => self.rated_best(),
        }
    }

    /// The answer to show a person for `solution`, or for there being none. It uses the file's output template, if any.
    pub fn answer_for_reading(&self, solution: Option<&Walk>) -> Run<Answer> {
        let printed = self.templated(solution)?;
        let copy = solution.map(|walk| walk.copy(self.limits())).transpose()?;
        let mut answer = Answer { solution: copy, printed, ..Answer::default() };
        if solution.is_none() && answer.printed.is_none() {
            answer.why = Some(self.why()?);
            if !self.starts.is_empty() {
                answer.goal = unless_stopped(sole_goal(self.space))?.flatten();
            }
            if let Some(count @ 1..=MAX_LISTED_STATES) = self.searched() {
                answer.reachable = Some(Reachable { count, states: self.as_searched(sorted_states)? });
            }
        }
        Ok(answer)
    }

    pub fn output(&self) -> Run<Output> {
        if self.case.rules.valued.is_some() {
            let found = self.valuation(Wanted { template: true, ..Wanted::default() })?;
            let is_silent = self.case.rules.is_silent(found.value != Value::Impossible);
            return Ok(if is_silent { Output::Nothing } else { Output::Valuation(found.into()) });
        }
        match self.case.rules.goal {
            Some(_) if self.case.rules.is_silent(self.solution()?.is_some()) => Ok(Output::Nothing),
            Some(_) => self.answer_for_reading(self.solution()?).map(|answer| Output::Answer(answer.into())),
            None => sorted_states(self.space).map(Output::States),
        }
    }
}
