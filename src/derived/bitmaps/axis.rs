//! Numbers the elements of an *axis* (the rows of a block, or the lanes of a row), and tabulates how moves act on them.
//!
//! An axis encodes one aspect of some tokens (pieces or cells). An *element* has a *symbol* for each of those tokens,
//! such as its identity or its orientation. The tokens' *positions* in an element follow the order of their sites.
//! Elements are numbered as moves reach them, so those that an invariant rules out, such as a lone twisted corner, take
//! no room.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::split::Renamings;
use crate::derived::meter::{Metered, PendingWork};

pub const MAX_POSITIONS: usize = 16;
/// The result of renaming a symbol that blocks the move.
pub const BLOCKED_SYMBOL: u8 = u8::MAX;
/// The table entry for an element that blocks the move.
pub const BLOCKED_ELEMENT: u16 = u16::MAX;
pub const MAX_ELEMENTS: usize = BLOCKED_ELEMENT as usize;

pub type Element = [u8; MAX_POSITIONS];
/// The element that a move takes each element to, or [`BLOCKED_ELEMENT`].
pub type AxisTable = Box<[u16]>;

/// The position that a symbol comes from, and the index in [`Renamings`] of how it changes on the way.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Origin {
    pub position: u16,
    pub renaming: u16,
}

/// The distinct ways in which moves act on an axis. An effect has an [`Origin`] for each position of the result.
pub type Effects = IndexSet<Box<[Origin]>, FxBuildHasher>;

pub struct Axis {
    /// Each element is packed into one integer, which is quicker to hash than an array.
    elements: IndexSet<u128, FxBuildHasher>,
}

impl Axis {
    /// Finds every element that `effects` can reach from `starts`, and returns the axis with a table for each effect.
    /// `None` if there are more than `most` elements.
    pub fn explore(
        starts: impl Iterator<Item = Element>,
        effects: &Effects,
        renamings: &Renamings,
        most: usize,
        pending_work: &mut PendingWork,
    ) -> Metered<Option<(Self, Vec<AxisTable>)>> {
        let mut elements: IndexSet<_, _> = starts.map(u128::from_le_bytes).collect();
        let (mut tables, mut done) = (vec![Vec::new(); effects.len()], 0);
        while let Some(&element) = elements.get_index(done) {
            for (effect, table) in effects.iter().zip(&mut tables) {
                let after = apply(effect, renamings, element);
                table.push(after.map_or(BLOCKED_ELEMENT, |after| elements.insert_full(after).0 as u16));
            }
            if elements.len() > most {
                return Ok(None);
            }
            pending_work.add(0, 2 * effects.len())?;
            done += 1;
        }
        Ok(Some((Self { elements }, tables.into_iter().map(AxisTable::from).collect())))
    }

    pub fn len(&self) -> usize {
        self.elements.len()
    }

    pub fn number(&self, element: Element) -> Option<usize> {
        self.elements.get_index_of(&u128::from_le_bytes(element))
    }

    pub fn element(&self, number: usize) -> Element {
        self.elements[number].to_le_bytes()
    }

    /// For each element in order, whether `effect` leaves it unblocked.
    pub fn admitted(&self, effect: &[Origin], renamings: &Renamings) -> impl Iterator<Item = bool> {
        self.elements.iter().map(move |&element| apply(effect, renamings, element).is_some())
    }
}

/// The element after `effect`, or `None` if it is blocked. All blocks share one axis, so an effect may meet an element
/// of another block, with a symbol that its renaming lacks. That counts as blocked too.
fn apply(effect: &[Origin], renamings: &Renamings, element: u128) -> Option<u128> {
    let before = element.to_le_bytes();
    effect.iter().rev().try_fold(0, |after: u128, origin| {
        let symbol = before[usize::from(origin.position)];
        let renamed = *renamings[usize::from(origin.renaming)].get(usize::from(symbol))?;
        (renamed != BLOCKED_SYMBOL).then(|| after << 8 | u128::from(renamed))
    })
}
