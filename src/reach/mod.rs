//! Best solutions in spaces far too large to enumerate, from a puzzle's actions alone.
//!
//! The [`model`] puts the puzzle as tokens that move independently. From that come lower bounds ([`patterns`],
//! [`links`], the [`perimeter`]) and the [`sequences`] worth trying, and two searches: IDA* ([`deepening`]) and, where
//! short cycles abound, one from both ends that remembers its states ([`meeting`]). The [`stock`] decides which table
//! is worth building next, and the [`planner`] what to do for one case. When any solution will do, there is a [`beam`].
//! The same model lets whole layers be searched at once, on bitmaps ([`lanes`]).
//!
//! Every exact search here gives the first best solution in move order. So no choice of method, table, memory or
//! threads can change an answer.

mod affinity;
mod beam;
mod bounds;
mod dealer;
mod deepening;
mod flood;
mod hashes;
mod lanes;
mod library;
mod links;
mod meeting;
mod meter;
mod model;
mod patterns;
mod perimeter;
mod planner;
mod projection;
mod sequences;
mod stock;
mod survey;
mod tree;

pub use deepening::{Estimate, Estimator};
pub use lanes::Counter;
pub use library::{Key, Library, Store};
pub use model::{Binding, Misfit, Model, Place, Purpose};
pub use planner::{Method, Planner};
pub use tree::Route;
