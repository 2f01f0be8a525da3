//! Breadth-first search of a [`Model`](super::Model) on bitmaps, up to 128 states in an instruction.
//!
//! A state's number is a *block*, a *row* and a *lane*. Rows and lanes are two *axes*, each one aspect of some tokens:
//! the order of a few pieces, or how some pieces or cells are turned. The block is all the rest. The [`split`] is so
//! chosen that, given the block, a move acts on each axis by itself. It then takes a whole block to one other, by a table
//! of rows and one [`shuffle`] of the lanes in each, and no state is ever ranked or unranked.
//!
//! | puzzle | lanes | rows | blocks |
//! | --- | --- | --- | --- |
//! | pancakes, sliding tiles | the order of five pieces | the order of six more | where those lie, and the other pieces |
//! | a cube's corners | the order of five | the twists of all | where those five lie, and the other corners |
//! | Hanoi, Lights Out | the smallest discs, some lights | the next | the rest |

mod axis;
mod count;
mod distances;
mod edges;
mod kinds;
mod network;
mod shuffle;
mod split;
mod wave;

pub use count::Counter;
pub use distances::Filler;

/// A bit for each lane of a row.
type Word = u128;

/// The two axes, as they index a pair.
const LANE: usize = 0;
const ROW: usize = 1;
