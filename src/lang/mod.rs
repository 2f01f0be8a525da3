//! The puzzle language: from the text of a file and an input to one case, and what its rules mean.

pub mod eval;
pub mod input;
pub mod instance;
pub mod layout;
pub mod spec;
pub mod syntax;
pub mod typing;
