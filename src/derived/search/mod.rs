//! The searches that run on a model and its heuristics. The [`planner`] chooses among them for one case.

pub mod beam;
pub mod bidirectional;
pub mod ida_star;
pub mod planner;
