//! Breadth-first search of a [`Model`](super::Model) with one bit for each state, moving up to 128 states at a time.
//!
//! A state's bit is addressed by a *block*, a *row* within the block, and a *lane*: one bit of the row's 128-bit word.
//! Rows and lanes are the two *axes*. Each encodes one aspect of some tokens (pieces or cells): the order of a few
//! pieces, or the orientations of some pieces or cells. The block encodes the rest of the state.
//!
//! The [`split`] is chosen so that, given the block, a move acts on each axis independently. A move then takes a whole
//! block to one other block, by a table of rows and one [`shuffle`] of each row's lanes. No state is ever ranked or
//! unranked.
//!
//! | puzzle | lanes | rows | blocks |
//! | --- | --- | --- | --- |
//! | pancakes, sliding tiles | the order of five pieces | the order of six more | their sites, and the other pieces |
//! | a cube's corners | the order of five | the twists of all | where those five lie, and the other corners |
//! | Hanoi, Lights Out | the smallest discs, some lights | the next | the rest |

mod axis;
mod bfs;
mod block_graph;
mod count;
mod edges;
mod families;
mod pattern_fill;
mod shuffle;
mod split;

pub use count::BitmapCounter;
pub use pattern_fill::BitmapFiller;

/// A bit for each lane of a row.
type Word = u128;

/// The index of the lane axis in a `[T; 2]` that holds something for each axis.
const LANE: usize = 0;
/// The index of the row axis in such a pair.
const ROW: usize = 1;
