//! Write a puzzle's rules in a short TOML file, and get its shortest solution or the reason there is none.
//!
//! ```
//! use puzzlerun::{Answer, Options, Puzzle};
//!
//! let puzzle = Puzzle::parse("count.toml", r#"
//!     input.target = "1..1000"
//!     state.n = { type = "1..target", start = 1 }
//!     move = [{ name = "+1", do = "n += 1" }, { name = "*2", do = "n *= 2" }]
//!     goal.when = "n == target"
//! "#)?;
//! let case = &puzzle.cases("10")?[0];
//!
//! let Answer::Solved(solution) = case.solve(&Options::default())? else { panic!("10 can be reached") };
//! assert_eq!(solution.moves, ["+1", "*2", "+1", "*2"]);
//! assert_eq!(case.explore(&Options::default())?.states, 10);
//! # Ok::<(), puzzlerun::Error>(())
//! ```
//!
//! A [`Session`] answers every question that the `puzzlerun` program does, and shares machine code and tables among the
//! cases of its puzzle. [`Options`] sets the limits of a search, and lets a program watch its progress and cancel it.

// Some items are used only by machine code, by the command line or by a cluster.
#![cfg_attr(not(all(feature = "native", feature = "cluster")), allow(dead_code, unused_imports))]

mod actions;
mod algebra;
mod analyze;
mod api;
mod base;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod derived;
mod engine;
mod ir;
mod jit;
mod lang;
mod proof;
#[cfg(test)]
mod properties;
#[cfg(feature = "python")]
mod python;
mod ranking;
mod render;
mod search;
mod solve;

pub use analyze::difficulty::Difficulty;
pub use analyze::listing::Order;
pub use api::{
    Analysis, Answer, BestSolutions, Case, Check, Claim, Error, Level, LevelOptions, Move, Options, Puzzle,
    Session, Solution, State, Valuation, Verdict,
};
pub use base::diagnostic::Diagnostic;
pub use base::limits::{Limit, Progress};
pub use engine::{Engine, Strategy};
pub use lang::spec::{Hint, Verdict as GameVerdict};
pub use search::bfs::Census;
pub use solve::Value;

/// Runs the examples of the manual's page on the library.
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryPage;
