//! Seeded property tests. They live inside the crate so that they can lower the
//! [`Thresholds`](crate::engine::Thresholds), and so reach every method on puzzles of a few hundred states.
//!
//! A failure prints its seed and its puzzle, shrunk. `PUZZLERUN_SEED=N` runs that seed alone, and
//! `PUZZLERUN_FUZZ_SECONDS=N` makes each property go on with fresh seeds until it has run for that long.

mod actions;
mod algebra;
mod arena;
mod bitmaps;
mod chance;
mod dead_ends;
mod derived;
mod engines;
mod external;
mod families;
mod games;
mod graded;
mod grammar;
mod harness;
mod hints;
mod network;
mod objectives;
mod outsiders;
mod page;
mod plain;
mod proofs;
#[cfg(feature = "native")]
mod rankings;
#[cfg(feature = "native")]
mod shared;
mod symmetry_proofs;
