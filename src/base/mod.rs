//! What every other layer may use.

pub mod attempts;
pub mod bits;
pub mod diagnostic;
pub mod label;
pub mod limits;
pub mod tuning;
pub mod value;
