//! The tables that are derived from a model: admissible heuristics, and the automaton for [`move_pruning`].
//!
//! The heuristics are pattern databases ([`pattern_database`]), the gap heuristic ([`gaps`]) and a [`perimeter`] around
//! the goal. Searches read them through [`lookup`]. [`selection`] decides which table to build next, and the [`cache`]
//! keeps the tables for later cases.

pub mod cache;
pub mod distances;
pub mod gaps;
pub mod grouping;
pub mod lookup;
pub mod move_pruning;
pub mod orbits;
pub mod pattern_database;
pub mod perimeter;
pub mod perimeter_hash;
pub mod projection;
pub mod selection;
pub mod subtrees;
pub mod survey;
pub mod zobrist;
