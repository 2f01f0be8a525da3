//! The answers that other programs are given. Each owns its data.

use std::fmt;

use num_bigint::BigUint;

use crate::analyze::difficulty::Difficulty;
use crate::base::diagnostic::Diagnostic;
use crate::lang::typing::rules::Hint;
use crate::solve::Value;

/// Whether a goal can be reached.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Answer {
    /// A goal can be reached, by this solution.
    Solved(Solution),
    /// No goal can be reached.
    #[non_exhaustive]
    Impossible {
        /// The reason, in sentences whose wording may change.
        why: Vec<String>,
        /// The trusted hints that this verdict rests on.
        trusted: Vec<Hint>,
    },
}

/// A way to a goal. It is a best one unless `is_best` says otherwise.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Solution {
    /// The names of the moves.
    pub moves: Vec<String>,
    /// The value of the puzzle's objective.
    pub cost: i64,
    /// Whether it is proved that no solution is better.
    pub is_best: bool,
    /// No solution has a better cost than this.
    pub bound: Option<i64>,
    /// The trusted hints that `is_best` and `bound` rest on.
    pub trusted: Vec<Hint>,
}

/// What a game, or a puzzle with chance, is worth to the player to move.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Valuation {
    /// The verdict or the number.
    pub value: Value,
    /// The name of the first best move, if there is a move and the goal is not impossible.
    pub best_move: Option<String>,
    /// The trusted hints that this value rests on.
    pub trusted: Vec<Hint>,
}

/// The best solutions of a case.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BestSolutions {
    /// The first of them in move order, each as the names of its moves.
    pub listed: Vec<Vec<String>>,
    /// How many there are in all, or `None` if a cycle that costs nothing makes them endless.
    pub count: Option<BigUint>,
}

/// One state of a case. It displays as `a = 3, b = [1, 2]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct State {
    /// An object with a key for each state variable, as `--json` prints it.
    pub variables: serde_json::Value,
    pub(super) text: String,
    pub(super) packed: Vec<u64>,
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// A move that is available in some state.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Move {
    /// Its name, with the `for` names filled in.
    pub name: String,
    /// What it costs, or in a game the points that it gains.
    pub cost: i64,
    /// The state that it leads to.
    pub result: State,
}

/// What the graph of all states shows.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Analysis {
    /// How many states can be reached.
    pub states: usize,
    /// How many of them are goals.
    pub goals: usize,
    /// A best solution, if there is any solution.
    pub best: Option<Solution>,
    /// How many best solutions there are, or `None` if they are endless.
    pub ways: Option<BigUint>,
    /// From how many states no goal can be reached.
    pub dead_ends: usize,
    /// The most moves that any other state needs to reach a goal.
    pub hardest_length: Option<u32>,
    /// The first ten states that need that many.
    pub hardest_states: Vec<State>,
    /// The `name` of each `[[move]]` that is never available.
    pub unused_moves: Vec<String>,
    /// What makes the case hard for a person, if it has a solution.
    pub difficulty: Option<Difficulty>,
}

/// The judgement of a list of moves.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verdict {
    /// `"best"`, `"not-best"`, `"unfinished"` or `"illegal"`, as `verify --json` prints it.
    pub status: String,
    /// The first wrong move, counted from 1, if one is known.
    pub wrong_move: Option<u64>,
    /// The explanation, in sentences whose wording may change.
    pub why: Vec<String>,
    /// The trusted hints that this verdict rests on.
    pub trusted: Vec<Hint>,
}

/// Whether a condition holds in every reachable state.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Claim {
    /// The condition always holds, for the reason that these sentences give.
    Holds(Vec<String>),
    /// These are the fewest moves that lead to a state in which the condition fails.
    Fails(Vec<String>),
}

/// What a test of a file's examples and hints has found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Check {
    /// How many examples the file has.
    pub examples: usize,
    /// The first fifty things that an example claims and that are not so.
    pub failures: Vec<Diagnostic>,
    /// What looks like a mistake in the file.
    pub warnings: Vec<Diagnostic>,
}

/// A level that has been generated.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Level {
    /// The level as text, for [`Puzzle::cases`](crate::Puzzle::cases).
    pub input: String,
    /// The moves in a best solution.
    pub length: usize,
}
