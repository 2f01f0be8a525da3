//! What can be proved from the rules with no search: that no goal is reachable, and that a symmetry is right.

pub mod invariant;
pub mod symmetry;
