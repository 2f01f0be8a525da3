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
//! Where a best solution is too far, [`Case::solve_any`] gives a good one. [`Options`] sets the limits of a search,
//! and lets a program watch its progress and cancel it.

// Only machine code reads some of what is prepared for it.
#![cfg_attr(not(feature = "native"), allow(dead_code))]

mod actions;
mod analyze;
mod api;
#[doc(hidden)]
pub mod cli;
mod diagnostic;
mod engine;
mod eval;
mod input;
mod instance;
mod invariant;
mod ir;
mod layout;
mod limits;
mod native;
#[cfg(test)]
mod properties;
mod ranking;
mod reach;
mod render;
mod search;
mod solve;
mod spec;
mod symmetry;
mod syntax;
mod typing;
mod value;

pub use api::{Answer, Case, Error, Options, Puzzle, Solution};
pub use diagnostic::Diagnostic;
pub use engine::Engine;
pub use limits::{Limit, Progress};
pub use search::bfs::Census;
pub use spec::Hint;
