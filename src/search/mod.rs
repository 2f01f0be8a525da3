//! The search algorithms. They see only a [`System`] of packed states, and know nothing of the puzzle language or of
//! how moves are executed.
//!
//! Duplicate detection is always exact: a set of states holds whole states or a perfect hash of them (the *dense
//! index*), and never a lossy fingerprint.

mod ancestors;
mod batch_size;
pub mod best_first;
pub mod bfs;
mod bounded_dfs;
mod bucket_queue;
pub mod chance;
pub mod depth_first;
pub mod dijkstra;
pub mod external;
pub mod game;
pub mod graded;
pub mod graph;
mod heuristic;
pub mod ida_star;
pub mod memory;
mod novelty;
mod objective;
pub mod optimal;
mod path;
pub mod path_count;
mod portfolio;
pub mod positions;
pub mod restarts;
mod sharded_set;
mod successors;
mod system;
pub mod table;
#[cfg(test)]
mod tests;
mod thresholds;
mod tie_break;
mod tree;
mod visited;

use std::sync::Mutex;

pub use heuristic::Heuristic;
pub use objective::{Objective, Score, total_overflows};
pub use path::Path;
pub use portfolio::{Budget, Portfolio, Search, Status, Work, work_of};
pub use successors::{Buffers, Successors, Sweep};
pub use system::{Expand, Failure, Profile, Resources, System, answers};
pub use thresholds::Thresholds;

/// The answer of a search for a goal.
#[derive(Debug, PartialEq)]
pub enum Found {
    Goal(Path),
    /// Every reachable state was searched, and none is a goal. A search that stores no states cannot count them.
    Exhausted {
        states: Option<u64>,
    },
    /// An invariant, or algebra, proves that no goal is reachable.
    Disproved,
    /// A search that pruned states by derived bounds has proved that no goal is reachable.
    Refuted,
}

/// Hashes a key. The high bits of the result depend on every bit of the key, so tables choose the slot by them.
#[inline(always)]
pub fn hash(key: &[u64]) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let fold = |hash: u64, &word: &u64| {
        let product = u128::from(hash ^ word) * u128::from(ODD);
        product as u64 ^ (product >> 64) as u64
    };
    key.iter().fold(ODD, fold).wrapping_mul(0xd6e8_feb8_6659_fd93)
}

/// Appends `words` to `out`. For up to three words this is much faster than a call of `memcpy`.
#[inline(always)]
fn append(out: &mut Vec<u64>, words: &[u64]) {
    match *words {
        [a] => out.push(a),
        [a, b] => out.extend_from_slice(&[a, b]),
        [a, b, c] => out.extend_from_slice(&[a, b, c]),
        _ => out.extend_from_slice(words),
    }
}

/// Appends to `out` the states at the given positions in `states`.
#[inline(always)]
fn copy(states: &[u64], width: usize, positions: impl Iterator<Item = usize>, out: &mut Vec<u64>) {
    match width {
        1 => out.extend(positions.map(|position| states[position])),
        _ => positions.for_each(|position| out.extend_from_slice(&states[position * width..][..width])),
    }
}

/// Runs `work` on each item in its own thread, and returns the results in order. If the operating system refuses a
/// thread, the calling thread does that item.
pub fn in_parallel<I: Send, T: Send>(
    items: impl IntoIterator<Item = I>,
    work: impl Fn(I) -> T + Sync,
) -> Vec<T> {
    struct Task<I, T> {
        item: Option<I>,
        result: Option<T>,
    }
    let tasks: Vec<_> =
        items.into_iter().map(|item| Mutex::new(Task { item: Some(item), result: None })).collect();
    let run = |task: &Mutex<Task<I, T>>| {
        if let Ok(mut task) = task.try_lock()
            && let Some(item) = task.item.take()
        {
            task.result = Some(work(item));
        }
    };
    std::thread::scope(|scope| {
        for task in tasks.iter().skip(1) {
            let thread = std::thread::Builder::new().stack_size(crate::base::limits::STACK_BYTES);
            let _ = thread.spawn_scoped(scope, || run(task));
        }
        tasks.iter().for_each(run);
    });
    tasks.into_iter().filter_map(|task| task.into_inner().ok()?.result).collect()
}
