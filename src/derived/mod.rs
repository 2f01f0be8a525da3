//! Searches of spaces that are far too large to enumerate, with bounds that are derived from a puzzle's actions alone.
//!
//! The [`model`] puts the puzzle as tokens that move independently. From the model come the lower bounds of
//! [`heuristic`], and those drive the searches of [`search`]: IDA*, bidirectional search and beam search. The same model
//! lets whole layers of a breadth-first search be found at once, on [`bitmaps`].
//!
//! Every exact search here gives the first best solution in move order. So no choice of search, table, memory or
//! threads can change an answer.

mod bitmaps;
mod heuristic;
mod meter;
mod model;
mod search;
mod work_queue;

pub use bitmaps::Counter;
pub use heuristic::cache::{Key, Store, TableCache};
pub use heuristic::subtrees::Route;
pub use model::{Binding, Model, NoModel, Place, Purpose};
pub use search::ida_star::{Estimate, Estimator};
pub use search::planner::{Method, Planner};
