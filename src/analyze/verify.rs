//! A judge for a list of moves: are they legal, do they reach the goal, and are they a best solution?

use super::transcript::{self, Stumble, badness};
use crate::instance::Walk;
use crate::limits::Run;
use crate::solve::Solver;

pub enum Verdict {
    Best(Walk),
    /// The answer is the file's own words for "impossible", and that is right.
    RightlyImpossible,
    /// The answer is the file's own words for "impossible", but this is a solution.
    WronglyImpossible(Walk),
    Illegal(Stumble),
    /// The moves are legal, but they end at no goal.
    Unfinished(Walk),
    NotBest {
        walk: Walk,
        best: Walk,
        /// How many of the moves some best solution begins with, unless none begins at their start.
        sound: Option<usize>,
    },
}

pub fn judge(solver: &Solver, moves: &str) -> Run<Verdict> {
    let space = solver.space;
    solver.require_goal()?;
    let mut walks = match transcript::read(space, moves, 0)? {
        Ok(walks) => walks,
        Err(_) if claims_impossible(solver, moves)? => {
            return Ok(solver
                .solution()?
                .cloned()
                .map_or(Verdict::RightlyImpossible, Verdict::WronglyImpossible));
        }
        Err(stumble) => return Ok(Verdict::Illegal(stumble)),
    };
    walks.sort_by_key(|walk| badness(space, walk));
    for walk in &walks {
        if space.is_goal(walk.end()).map_err(|halt| walk.blame(halt))? {
            let (walk, best) = (walk.clone(), solver.solution()?.ok_or_else(|| space.inconsistent())?);
            if badness(space, &walk) <= badness(space, best) {
                return Ok(Verdict::Best(walk));
            }
            return Ok(Verdict::NotBest { sound: sound_moves(solver, &walk)?, walk, best: best.clone() });
        }
    }
    Ok(Verdict::Unfinished(walks.swap_remove(0)))
}

fn claims_impossible(solver: &Solver, answer: &str) -> Run<bool> {
    Ok(solver.templated(None)?.is_some_and(|words| words.split_whitespace().eq(answer.split_whitespace())))
}

fn sound_moves(solver: &Solver, walk: &Walk) -> Run<Option<usize>> {
    let (graph, optimal) = solver.optimal()?;
    let mut source = graph.number_of(&walk.start)?;
    if !optimal.begins_at(source) {
        return Ok(None);
    }
    for (made, step) in walk.steps.iter().enumerate() {
        let target = graph.number_of(&step.state)?;
        if !optimal.continues(source, target, step.cost) {
            return Ok(Some(made));
        }
        source = target;
    }
    Ok(Some(walk.steps.len()))
}
