//! Questions beyond one best solution: is this list of moves right, and is this a good puzzle?

pub mod budget;
pub mod design;
pub mod examples;
pub mod game;
pub mod listing;
pub mod neighbourhood;
pub mod survey;
pub mod transcript;
pub mod verify;
