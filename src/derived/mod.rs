//! Heuristics and searches that are derived from a puzzle's actions alone, for spaces too large to enumerate.
//!
//! The [`model`] rewrites the puzzle as *tokens*: pieces or cells that each move acts on independently. The admissible
//! heuristics of [`heuristic`] are computed from that model, and drive the searches of [`search`]: IDA*, bidirectional
//! search and beam search. [`bitmaps`] uses the same model for a breadth-first search with one bit for each state.
//!
//! Every exact search here returns the optimal solution that comes first in move order. So the choice of search,
//! tables, memory or threads cannot change an answer.

mod bitmaps;
mod heuristic;
mod meter;
mod model;
mod placement;
mod search;
mod work_queue;

pub use bitmaps::BitmapCounter;
pub use heuristic::cache::{TableCache, TableKey, TableStore};
pub use heuristic::subtrees::Route;
pub use model::{Model, ModelBinding, NoModel, Place, Purpose};
pub use placement::PlacementSolver;
pub use search::ida_star::{Estimate, Estimator};
pub use search::planner::{Method, Planner};
