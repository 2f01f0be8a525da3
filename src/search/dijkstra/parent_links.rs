//! Path reconstruction for Dijkstra's algorithm, from a log of parent links in the order in which they were settled.
//!
//! The links into a state come before the links out of it, so one backward pass finds every link on a way from a start
//! to a given state.

use rustc_hash::FxHashSet;

use super::cost_table::CostTable;
use crate::base::limits::Run;
use crate::search::table::NONE;
use crate::search::{Expand, Path, Successors, System};

/// A move, as the slots of its two ends. A start has [`NONE`] for a parent.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ParentLink {
    pub parent: u32,
    pub slot: u32,
}

impl ParentLink {
    #[inline(always)]
    pub fn packed(self) -> u64 {
        u64::from(self.parent) << 32 | u64::from(self.slot)
    }

    #[inline(always)]
    pub fn unpacked(word: u64) -> Self {
        Self { parent: (word >> 32) as u32, slot: word as u32 }
    }

    /// The same move, given the new slot for each old one.
    pub fn renumbered(self, slots: &[u64]) -> Self {
        let new = |old: u32| slots.get(old as usize).map_or(NONE, |&new| new as u32);
        Self { parent: new(self.parent), slot: new(self.slot) }
    }
}

/// The first path in move order that uses only `parent_links` and reaches one of the slots in `ends`.
pub fn first_path(
    system: &impl System,
    cost_table: &CostTable,
    parent_links: &[ParentLink],
    ends: &[u32],
) -> Run<Path> {
    let ends: FxHashSet<_> = ends.iter().copied().collect();
    let (mut wanted, mut useful) = (ends.clone(), FxHashSet::default());
    for &link in parent_links.iter().rev() {
        if wanted.contains(&link.slot) {
            wanted.insert(link.parent);
            useful.insert(link);
        }
    }

    let (mut worker, mut out, mut slots) = (system.worker(), Successors::new(system), Vec::new());
    let (objective, mut path, mut parent) = (system.profile().objective, Path::default(), NONE);
    out.start(system, &mut worker)?;
    loop {
        cost_table.find(&mut worker, out.keys(), out.width(), &mut slots)?;
        let is_useful = |&choice: &usize| {
            let is_tight = || {
                objective.extend(cost_table.score(parent.into()), out.cost(choice))
                    == cost_table.score(slots[choice])
            };
            useful.contains(&ParentLink { parent, slot: slots[choice] as u32 })
                && (parent == NONE || is_tight())
        };
        let choice = (0..out.len()).find(is_useful).ok_or_else(|| system.inconsistent())?;
        path.0.push(choice as u32);
        parent = slots[choice] as u32;
        if ends.contains(&parent) {
            return Ok(path);
        }
        let state = out.state(choice).to_vec();
        worker.expand(&state, 1, &mut out)?;
    }
}
