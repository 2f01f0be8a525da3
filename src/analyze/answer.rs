//! The answer to `solve`, for the library and the command line alike.
//!
//! A reason or a template may cost a search of its own, so each is worked out only for a reader who will see it.

use super::listing::sorted_states;
use crate::instance::Walk;
use crate::limits::Run;
use crate::solve::{Patience, Rated, Rating, Solver};
use crate::typing::rules::{Facts, Hint};

/// The most states that are listed under "impossible".
const LISTED: u64 = 50;

#[derive(Default)]
pub struct Answer {
    /// `None` if no goal can be reached.
    pub solution: Option<Walk>,
    /// How good that is, if any solution would do. Otherwise it is a best one.
    pub rating: Option<Rating>,
    /// The sentences that say why there is none.
    pub why: Vec<String>,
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

/// A best solution or the reason there is none, as a program wants it.
pub fn find(solver: &Solver) -> Run<Answer> {
    let answer = match solver.solution()? {
        Some(walk) => Answer { solution: Some(walk.copy(solver.space.limits())?), ..Answer::default() },
        None => Answer { why: solver.why()?, ..Answer::default() },
    };
    Ok(Answer { trusted: solver.trusted()?, ..answer })
}

/// The same, where any solution will do.
pub fn find_any(solver: &Solver, wanted: Facts) -> Run<Answer> {
    Ok(match any(solver, wanted)? {
        Some(Rated { walk, rating }) => Answer {
            solution: Some(walk),
            rating: Some(rating),
            trusted: solver.trusted()?,
            ..Answer::default()
        },
        None => find(solver)?,
    })
}

/// Any solution of which these results can be told. To know all the best solutions is to find one, so results that
/// need them are given one.
pub fn any(solver: &Solver, wanted: Facts) -> Run<Option<Rated>> {
    match wanted.need_all_best() {
        true => solver.rated_best(),
        false => solver.any(Patience::default()),
    }
}

/// One of the solutions or the lack of any, as a person reads it: in the file's template if it has one.
pub fn for_reading(solver: &Solver, solution: Option<&Walk>) -> Run<Answer> {
    let printed = solver.templated(solution)?;
    let copy = solution.map(|walk| walk.copy(solver.space.limits())).transpose()?;
    let mut answer = Answer { solution: copy, printed, ..Answer::default() };
    if solution.is_none() && answer.printed.is_none() {
        answer.why = solver.why()?;
        if let Some(count @ 1..=LISTED) = solver.searched() {
            answer.reachable = Some(Reachable { count, states: solver.as_searched(sorted_states)? });
        }
    }
    Ok(answer)
}

pub fn output(solver: &Solver) -> Run<Output> {
    let rules = &solver.space.case.rules;
    match rules.goal {
        Some(_) if rules.is_silent(solver.solution()?.is_some()) => Ok(Output::Nothing),
        Some(_) => for_reading(solver, solver.solution()?).map(Output::Answer),
        None => sorted_states(solver.space).map(Output::States),
    }
}
