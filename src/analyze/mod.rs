//! The questions that can be asked of a case: what is its answer, is this list of moves right, is this a good puzzle?
//!
//! Most are methods of [`Solver`](crate::solve::Solver). Each does all the searching that it needs and returns plain
//! data, so that showing a result starts no search.

pub mod answer;
pub mod appraisal;
pub mod design;
pub mod difficulty;
pub mod examples;
pub mod generate;
mod guess;
pub mod listing;
pub mod match_play;
pub mod neighbourhood;
pub mod play;
pub mod reference;
mod sampling;
pub mod side_limits;
mod sole_goal;
pub mod strategy;
pub mod survey;
pub mod transcript;
pub mod valuation;
pub mod verify;
pub mod whole_graph;
