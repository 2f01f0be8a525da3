//! The `native` engine: [`ir`](crate::ir) as machine code.

#[cfg(feature = "native")]
mod codegen;
#[cfg(feature = "native")]
mod expression;
#[cfg(feature = "native")]
mod kernel;
#[cfg(feature = "native")]
mod scratch;
#[cfg(feature = "native")]
mod sweep;

use std::sync::atomic::AtomicU64;

#[cfg(feature = "native")]
pub use kernel::Kernel;

/// What a kernel makes of each state.
#[derive(Clone, Copy, PartialEq)]
pub enum Yield {
    /// Any number of successors, and their costs if moves have any.
    Successors { has_costs: bool },
    /// This many words.
    Answer(usize),
}

/// Where a kernel puts successors. It writes only below `capacity`.
pub struct Sink<'a> {
    pub words: &'a mut [u64],
    pub costs: &'a mut [i64],
    /// For each state, how many successors there are once its own are in.
    pub ends: &'a mut [u32],
    pub len: usize,
    pub capacity: usize,
}

/// What a sweep reads its states from, and adds the new ones to.
pub struct Frontier<'a> {
    /// The states from the word `head` on are yet to be expanded.
    pub queue: &'a mut Vec<u64>,
    pub head: usize,
    /// The place of each new state among the successors.
    pub places: &'a mut Vec<u32>,
    /// A bit for each index.
    pub visited: &'a mut [AtomicU64],
}

/// How far a kernel got through its states.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Reached {
    pub states: usize,
    /// 1 if it stopped for want of room for successors.
    pub is_full: usize,
}

/// Stands in for machine code in a build that cannot make any.
#[cfg(not(feature = "native"))]
pub enum Kernel {}

#[cfg(not(feature = "native"))]
impl Kernel {
    pub fn compile(
        _: &crate::ir::Program,
        _: usize,
        _: Yield,
        _: Option<&crate::ranking::Ranking>,
        _: &crate::base::limits::Limits,
    ) -> crate::base::limits::Run<Result<Self, String>> {
        Ok(Err("this build of puzzlerun has no `native` feature".into()))
    }

    pub fn with_parameters(&self, _: Vec<i64>) -> Self {
        match *self {}
    }

    pub fn expand(&self, _: &[u64], _: usize, _: Sink) -> Reached {
        match *self {}
    }

    pub fn sweep(&self, _: Frontier, _: usize, _: Sink) -> Reached {
        match *self {}
    }

    pub fn answer(&self, _: &[u64], _: usize, _: &mut [u64]) -> usize {
        match *self {}
    }
}
