//! The answer to `solve`, for the library and the command line alike.
//!
//! A reason or a template may cost a search of its own, so each is worked out only for a reader who will see it.

use super::listing::sorted_states;
use crate::base::limits::Run;
use crate::base::tuning::AnyBudgets;
use crate::lang::instance::Walk;
use crate::lang::typing::rules::{Facts, Hint};
use crate::solve::{Rated, Rating, Reason, Solver};

/// The most states that are listed under "impossible".
const LISTED: u64 = 50;

#[derive(Default)]
pub struct Answer {
    /// `None` if no goal can be reached.
    pub solution: Option<Walk>,
    /// How good that is, if any solution would do. Otherwise it is a best one.
    pub rating: Option<Rating>,
    /// Why there is no solution, if the reader is to be told.
    pub why: Option<Reason>,
    /// The file's own template, filled in.
    pub printed: Option<String>,
    /// What the solution is worth, for a reader who is shown that.
    pub score: Option<i64>,
    /// What can be reached instead of a goal, if that is little enough to list.
    pub reachable: Option<Reachable>,
    /// The trusted hints that the answer rests on, for a reader who is shown them.
    pub trusted: Vec<Hint>,
}

pub struct Reachable {
    pub count: u64,
    /// Packed, and sorted by their cells.
    pub states: Vec<u64>,
}

/// What `puzzlerun FILE` gives for a case.
pub enum Output {
    Answer(Answer),
    /// The packed states of a puzzle that has no goal, sorted by their cells.
    States(Vec<u64>),
    /// The total speaks for the case.
    Nothing,
}

/// Which solution is wanted.
#[derive(Clone, Copy, PartialEq)]
pub enum Quality {
    Best,
    /// A good one, soon.
    Any,
}

impl Solver<'_> {
    /// A solution or the reason there is none, as a program wants it.
    pub fn answer(&self, quality: Quality) -> Run<Answer> {
        self.answer_telling(quality, Facts::default())
    }

    /// The answer with the solution's score.
    pub fn scored_answer(&self, quality: Quality) -> Run<Answer> {
        let answer = self.answer_telling(quality, self.case.rules.scored_facts())?;
        let score = answer.solution.as_ref().map_or(Ok(None), |walk| self.score(walk))?;
        Ok(Answer { score, ..answer })
    }

    fn answer_telling(&self, quality: Quality, wanted: Facts) -> Run<Answer> {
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

    /// A solution of which the `wanted` results can be told. Results that speak of all best solutions are always given
    /// a best one, as the search for those finds it anyway.
    pub fn rated(&self, quality: Quality, wanted: Facts) -> Run<Option<Rated>> {
        match quality {
            Quality::Any if !wanted.need_all_best() => self.any(AnyBudgets::default()),
            _ => self.rated_best(),
        }
    }

    /// One of the solutions or the lack of any, as a person reads it: in the file's template if it has one.
    pub fn answer_for_reading(&self, solution: Option<&Walk>) -> Run<Answer> {
        let printed = self.templated(solution)?;
        let copy = solution.map(|walk| walk.copy(self.limits())).transpose()?;
        let mut answer = Answer { solution: copy, printed, ..Answer::default() };
        if solution.is_none() && answer.printed.is_none() {
            answer.why = Some(self.why()?);
            if let Some(count @ 1..=LISTED) = self.searched() {
                answer.reachable = Some(Reachable { count, states: self.as_searched(sorted_states)? });
            }
        }
        Ok(answer)
    }

    pub fn output(&self) -> Run<Output> {
        match self.case.rules.goal {
            Some(_) if self.case.rules.is_silent(self.solution()?.is_some()) => Ok(Output::Nothing),
            Some(_) => self.answer_for_reading(self.solution()?).map(Output::Answer),
            None => sorted_states(self.space).map(Output::States),
        }
    }
}
