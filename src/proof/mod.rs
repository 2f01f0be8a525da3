//! What can be proved from the rules with no search: that no goal is reachable, which patterns are dead ends, and that a
//! symmetry is right.

pub mod dead_ends;
pub mod invariant;
pub mod symmetry;
