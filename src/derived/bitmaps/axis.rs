//! Numbers the rows, or the lanes, and makes tables of what moves do to them.
//!
//! An *element* of an axis has a symbol at each *position*: each site that holds one of its tokens, in order. Elements
//! are numbered as moves lead to them, so one that an invariant rules out, such as a lone twisted corner, takes no room.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::split::Renamings;
use crate::derived::meter::{Metered, PendingWork};

pub const MAX_POSITIONS: usize = 16;
/// The symbol, and the number of an element, that stand for a move that is blocked.
pub const CLOSED: u8 = u8::MAX;
pub const NOWHERE: u16 = u16::MAX;
pub const MAX_ELEMENTS: usize = NOWHERE as usize;

pub type Element = [u8; MAX_POSITIONS];
/// Where a move takes each element, or [`NOWHERE`].
pub type Table = Box<[u16]>;

/// Where the symbol at a position comes from, and how it is renamed on the way.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Origin {
    pub position: u16,
    pub renaming: u16,
}

/// The ways in which moves act on an axis. Each has an origin for each position.
pub type Effects = IndexSet<Box<[Origin]>, FxBuildHasher>;

pub struct Axis {
    /// Each as one number, which is quicker to hash.
    elements: IndexSet<u128, FxBuildHasher>,
}

impl Axis {
    /// All that some effects make of some elements, with a table for each effect, unless there are more than `most`.
    pub fn explore(
        starts: impl Iterator<Item = Element>,
        effects: &Effects,
        renamings: &Renamings,
        most: usize,
        pending_work: &mut PendingWork,
    ) -> Metered<Option<(Self, Vec<Table>)>> {
        let mut elements: IndexSet<_, _> = starts.map(u128::from_le_bytes).collect();
        let (mut tables, mut done) = (vec![Vec::new(); effects.len()], 0);
        while let Some(&element) = elements.get_index(done) {
            for (effect, table) in effects.iter().zip(&mut tables) {
                let after = apply(effect, renamings, element);
                table.push(after.map_or(NOWHERE, |after| elements.insert_full(after).0 as u16));
            }
            if elements.len() > most {
                return Ok(None);
            }
            pending_work.add(0, 2 * effects.len())?;
            done += 1;
        }
        Ok(Some((Self { elements }, tables.into_iter().map(Table::from).collect())))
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

    /// Whether an effect lets each element through.
    pub fn admitted(&self, effect: &[Origin], renamings: &Renamings) -> impl Iterator<Item = bool> {
        self.elements.iter().map(move |&element| apply(effect, renamings, element).is_some())
    }
}

/// An effect may meet an element that belongs to another block, with a symbol that it does not know. That is blocked.
fn apply(effect: &[Origin], renamings: &Renamings, element: u128) -> Option<u128> {
    let before = element.to_le_bytes();
    effect.iter().rev().try_fold(0, |after: u128, origin| {
        let symbol = before[usize::from(origin.position)];
        let renamed = *renamings[usize::from(origin.renaming)].get(usize::from(symbol))?;
        (renamed != CLOSED).then(|| after << 8 | u128::from(renamed))
    })
}
