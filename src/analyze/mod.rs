//! The questions that can be asked of a case: what is its answer, is this list of moves right, is this a good puzzle?
//!
//! Each is a method of [`Solver`](crate::solve::Solver). It does all the searching that it needs and returns plain data, so that showing a result starts no search.

pub mod answer;
pub mod design;
pub mod examples;
pub mod game;
pub mod generate;
pub mod listing;
pub mod neighbourhood;
pub mod par;
pub mod side_limits;
pub mod survey;
pub mod transcript;
pub mod verify;
