//! Questions beyond one best solution: is this list of moves right, and is this a good puzzle?

pub mod design;
pub mod examples;
pub mod listing;
pub mod transcript;
pub mod verify;
