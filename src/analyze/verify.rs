//! Verifies a list of moves: are they legal, do they reach the goal, and are they an optimal solution?

use std::cmp::Ordering;

use super::side_limits::{SideLimits, catch_limit};
use super::transcript::{self, IllegalMove};
use crate::base::limits::{Halt, Limit, Run, Stop};
use crate::engine::Space;
use crate::lang::instance::Walk;
use crate::lang::typing::rules::{Hint, Objective, Piece};
use crate::solve::{Solver, badness, cost};

pub enum Verdict {
    Best(Walk),
    /// The text claims that the goal is impossible, in the words that `solve` uses, and the claim is true.
    RightlyImpossible,
    /// The text claims that the goal is impossible, but the walk held here is a solution.
    WronglyImpossible(Walk),
    Illegal(IllegalMove),
    /// The moves are legal, but they end at no goal.
    Unfinished(Walk),
    NotBest {
        walk: Walk,
        /// A better solution. It is optimal, unless `fault` is `Unknown(Limit::Unconfirmed)`.
        best: Walk,
        fault: FirstMistake,
    },
    /// The moves are a solution, and the search for a better one was cut short.
    Unproved {
        walk: Walk,
        stop: Stop,
    },
}

impl Verdict {
    /// The `status` of `verify --json`.
    pub fn status(&self) -> &'static str {
        match self {
            Self::Best(_) | Self::RightlyImpossible => "best",
            Self::WronglyImpossible(_) | Self::NotBest { .. } => "not-best",
            Self::Illegal(_) => "illegal",
            Self::Unfinished(_) => "unfinished",
            Self::Unproved { .. } => "stopped",
        }
    }

    /// The number of the first wrong move, from 1, if one is known.
    pub fn wrong_move(&self) -> Option<usize> {
        match self {
            Self::Illegal(illegal) => Some(illegal.walk.steps.len() + 1),
            Self::NotBest { fault: FirstMistake::After(sound), .. } => Some(sound + 1),
            _ => None,
        }
    }
}

/// Where a solution that is not best goes wrong.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FirstMistake {
    /// No optimal solution begins at this solution's start state.
    Start,
    /// This many of the solution's first moves also begin an optimal solution, and the next move is the mistake.
    After(usize),
    /// The search for the first mistake was cut short.
    Unknown(Limit),
}

impl Solver<'_> {
    /// The verdict on a list of moves, and the file's hints that were trusted without confirmation in reaching it.
    pub fn verify(&self, moves: &str) -> Run<(Verdict, Vec<Hint>)> {
        Ok(match judge(self, moves)? {
            verdict @ (Verdict::Illegal(_) | Verdict::Unfinished(_)) => (verdict, Vec::new()),
            verdict => (verdict, self.trusted()?),
        })
    }
}

pub fn judge(solver: &Solver, moves: &str) -> Run<Verdict> {
    let space = solver.space;
    solver.require_goal()?;
    let failing = match transcript::read(space, moves, 0)? {
        Err(illegal) => Verdict::Illegal(illegal),
        Ok(mut walks) => {
            walks.sort_by_key(|walk| badness(space, walk));
            for walk in &walks {
                if space.is_goal(walk.end()).map_err(|halt| walk.blame(halt))? {
                    return judge_solution(solver, walk.clone());
                }
            }
            Verdict::Unfinished(walks.swap_remove(0))
        }
    };
    Ok(match claims_impossible(solver, moves)? {
        true => solver.solution()?.cloned().map_or(Verdict::RightlyImpossible, Verdict::WronglyImpossible),
        false => failing,
    })
}

/// Whether `answer` is what `solve` would print for an impossible goal.
fn claims_impossible(solver: &Solver, answer: &str) -> Run<bool> {
    let Some(template) = &solver.space.case.rules.unsolved else {
        return Ok(transcript::says_impossible(answer));
    };
    // Filling in the template may take a search, which a list with a typo should not have to wait for. So first check
    // that the answer has the template's fixed words.
    let may_match = |piece: &Piece| match piece {
        Piece::Prose(prose) => prose.split_whitespace().all(|word| answer.contains(word)),
        Piece::Hole(..) => true,
    };
    Ok(template.pieces.iter().all(may_match)
        && solver
            .templated(None)?
            .is_some_and(|words| words.split_whitespace().eq(answer.split_whitespace())))
}

fn judge_solution(solver: &Solver, walk: Walk) -> Run<Verdict> {
    let (space, rules) = (solver.space, &solver.space.case.rules);
    let (is_sum, paid) = (rules.objective == Objective::MinSum, cost(space, &walk).ok());
    // Ruling out a cheaper solution is enough, so the search can stop just below this solution's cost. The exception is
    // a file with an estimate: only finding a solution can reveal that the estimate is too high.
    let horizon = paid.filter(|_| is_sum && rules.estimate.is_none()).map(|paid| paid - 1);
    let settings = SideLimits { horizon, ..SideLimits::remaining(space.limits()) }.settings(space.settings);
    let bounded_space = horizon.map(|_| space.under(&settings, space.starts.clone())).transpose()?;
    let bounded_solver = bounded_space.as_ref().map(Solver::new);
    let (searched, unconfirmed) = bounded_solver.as_ref().map_or_else(|| search(solver), search);
    let best = match searched {
        Ok(Some(best)) => best,
        Ok(None) => return Err(solver.error_for_missed(walk)),
        Err(Halt::Stopped(mut stop)) => {
            if stop.bound.is_some_and(|bound| Some(bound.value()) == paid) {
                return Ok(Verdict::Best(walk));
            }
            match unconfirmed.map(|other| (badness(space, &other).cmp(&badness(space, &walk)), other)) {
                Some((Ordering::Less, best)) => {
                    return Ok(Verdict::NotBest {
                        walk,
                        best,
                        fault: FirstMistake::Unknown(Limit::Unconfirmed),
                    });
                }
                Some((Ordering::Greater, _)) => return Err(solver.error_for_missed(walk)),
                _ => {}
            }
            stop.bound.take_if(|bound| paid.is_some_and(|paid| bound.rules_out(paid)));
            return Ok(Verdict::Unproved { walk, stop: *stop });
        }
        Err(error) => return Err(error),
    };
    match badness(space, &walk).cmp(&badness(space, &best)) {
        Ordering::Less => return Err(solver.error_for_missed(walk)),
        Ordering::Equal => return Ok(Verdict::Best(walk)),
        Ordering::Greater => {}
    }
    let fault = catch_limit(find_fault(solver, &walk, &best))?;
    Ok(Verdict::NotBest { fault: fault.unwrap_or_else(|stop| FirstMistake::Unknown(stop.limit)), walk, best })
}

/// The result of searching for an optimal solution, and any solution that was found but not confirmed to be optimal.
fn search(solver: &Solver) -> (Run<Option<Walk>>, Option<Walk>) {
    (solver.solution().map(Option::<&Walk>::cloned), solver.unconfirmed_solution().cloned())
}

/// An optimal solution from `starts`. The search may stop once it has ruled out a cost of `max_cost` or less.
fn solve_within(space: &Space, starts: &[u64], max_cost: i64) -> Run<Option<Walk>> {
    SideLimits { horizon: Some(max_cost), ..SideLimits::remaining(space.limits()) }.solve(space, starts)
}

fn find_fault(solver: &Solver, walk: &Walk, best: &Walk) -> Run<FirstMistake> {
    let space = solver.space;
    if space.case.rules.objective != Objective::MinSum {
        return fault_in_graph(solver, walk);
    }
    match fault_by_bisection(space, walk, best) {
        // Bisection searches a little beyond the optimal solutions, and may meet a failing rule or the state limit
        // there.
        Err(halt) if matches!(halt, Halt::Error(_)) || halt.is(Limit::States) => fault_in_graph(solver, walk),
        result => result,
    }
}

/// Finds the first mistake by binary search along the walk. It takes only a few searches from states of the walk, and
/// so works on any puzzle that is small enough to solve.
fn fault_by_bisection(space: &Space, walk: &Walk, best: &Walk) -> Run<FirstMistake> {
    let least = cost(space, best)?;
    // The optimal cost minus the cost so far, at each state of the walk until that becomes negative.
    let mut remaining_costs = vec![least];
    for step in &walk.steps {
        match remaining_costs[remaining_costs.len() - 1] - step.cost {
            ..0 => break,
            left => remaining_costs.push(left),
        }
    }
    let is_optimal_prefix = |made: usize| can_finish(space, walk.state_after(made), remaining_costs[made]);

    let mut good = 0;
    if walk.start == best.start {
        let pairs = walk.steps.iter().zip(&best.steps);
        good = pairs.take_while(|(own, best)| own.state == best.state && own.cost == best.cost).count();
    } else if !is_optimal_prefix(0)? {
        return Ok(FirstMistake::Start);
    }
    let mut bad = remaining_costs.len();
    while good + 1 < bad {
        let middle = good.midpoint(bad);
        if is_optimal_prefix(middle)? {
            good = middle;
        } else {
            bad = middle;
        }
    }
    Ok(FirstMistake::After(good))
}

/// Whether a goal can be reached from `state` at a cost of at most `max_cost`.
fn can_finish(space: &Space, state: &[u64], max_cost: i64) -> Run<bool> {
    match solve_within(space, state, max_cost) {
        Ok(rest) => Ok(rest.is_some_and(|rest| badness(space, &rest) <= max_cost.into())),
        Err(Halt::Stopped(stop)) if stop.bound.is_some_and(|bound| bound.rules_out(max_cost)) => Ok(false),
        Err(halt) => Err(halt),
    }
}

/// Finds the first mistake from the graph of optimal solutions, which must hold every state that one might pass
/// through.
fn fault_in_graph(solver: &Solver, walk: &Walk) -> Run<FirstMistake> {
    solver.among_best(|graph, optimal| {
        let mut source = graph.number_of(&walk.start)?;
        if !optimal.begins_at(source) {
            return Ok(FirstMistake::Start);
        }
        for (made, step) in walk.steps.iter().enumerate() {
            let target = graph.number_of(&step.state)?;
            if !optimal.continues(source, target, step.cost) {
                return Ok(FirstMistake::After(made));
            }
            source = target;
        }
        Ok(FirstMistake::After(walk.steps.len()))
    })
}
