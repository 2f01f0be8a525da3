//! The searches. They see packed states and a [`Worker`](crate::engine::Worker), and nothing of the language.
//!
//! Every set of states here is exact: it holds whole states or a perfect index of them.

pub mod best_first;
pub mod bfs;
pub mod deepening;
pub mod graph;
mod hashed;
mod memory;
pub mod optimal;
mod table;
mod visited;

use crate::engine::Path;
use crate::limits::Run;

/// How a search for a goal ended.
pub enum Found {
    Goal(Path),
    /// Every state was searched and none is a goal. Not every search can count them.
    Nothing {
        states: Option<u64>,
    },
    /// It was called off, because there is a proof that no goal can be reached.
    Hopeless,
}

/// Asked once a search has grown: is it known to be hopeless?
pub type Doubt<'a> = &'a (dyn Fn() -> Run<bool> + Sync);

/// Mixes every bit of a key into the high bits, which choose the slot.
#[inline(always)]
fn hash(key: &[u64]) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let fold = |hash: u64, &word: &u64| {
        let product = u128::from(hash ^ word) * u128::from(ODD);
        product as u64 ^ (product >> 64) as u64
    };
    key.iter().fold(ODD, fold).wrapping_mul(0xd6e8_feb8_6659_fd93)
}

/// Runs `work` on each item, on a thread each, and returns the results in order. An item whose thread the
/// system refuses is done by the calling one.
pub fn in_parallel<I: Send, T: Send>(
    items: impl IntoIterator<Item = I>,
    work: impl Fn(I) -> T + Sync,
) -> Vec<T> {
    let slots: Vec<_> = items.into_iter().map(|item| std::sync::Mutex::new((Some(item), None))).collect();
    let run = |slot: &std::sync::Mutex<(Option<I>, Option<T>)>| {
        if let Ok(mut slot) = slot.try_lock()
            && let Some(item) = slot.0.take()
        {
            slot.1 = Some(work(item));
        }
    };
    std::thread::scope(|scope| {
        for slot in slots.iter().skip(1) {
            let thread = std::thread::Builder::new().stack_size(crate::limits::STACK_BYTES);
            let _ = thread.spawn_scoped(scope, || run(slot));
        }
        slots.iter().for_each(run);
    });
    slots.into_iter().filter_map(|slot| slot.into_inner().ok()?.1).collect()
}
