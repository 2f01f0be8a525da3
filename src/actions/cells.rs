//! Converts between packed states and the *cells* that actions speak of, each of which holds a code of one byte.
//!
//! As a rule those are the cells of the layout. But each small tuple of a `distinct` array is one cell, so that a move
//! which sends a piece from one row and column to another is a table of that cell.

use smallvec::SmallVec;

use crate::lang::instance::Instance;
use crate::lang::layout::Field;

/// How many cells a variable has.
pub fn cells_in(field: &Field) -> usize {
    field.len / field.joined_sizes().map_or(1, |sizes| sizes.len())
}

/// The code of each cell of a packed state, in a puzzle that has actions.
pub fn cells_of(instance: &Instance, state: &[u64]) -> Vec<u8> {
    let mut cells = Vec::new();
    for field in &instance.layout.fields {
        let mut codes = field.codes_in(state);
        let Some(sizes) = field.joined_sizes() else {
            cells.extend(codes.map(|code| code as u8));
            continue;
        };
        for _ in 0..cells_in(field) {
            let parts = sizes.iter().zip(&field.codes).zip(&mut codes);
            cells.push(parts.fold(0, |whole, ((size, (low, _)), code)| whole * size + code - low) as u8);
        }
    }
    cells
}

/// The packed state whose cells have these codes.
pub fn packed(instance: &Instance, mut cells: &[u8]) -> SmallVec<[u64; 4]> {
    let mut codes = Vec::with_capacity(cells.len());
    for field in &instance.layout.fields {
        let own = cells.split_off(..cells_in(field)).unwrap_or_default().iter().map(|&cell| u64::from(cell));
        match field.joined_sizes() {
            Some(_) => own.for_each(|whole| codes.extend(field.parts_of(whole))),
            None => codes.extend(own),
        }
    }
    instance.layout.pack_codes(codes)
}
