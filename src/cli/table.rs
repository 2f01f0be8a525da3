//! A table whose rows are printed as they are found. Its widths are therefore fixed in advance.

use itertools::Itertools;

/// Each column's heading, and the width of its usual cells.
pub struct Table<'a>(pub Vec<(&'a str, usize)>);

impl Table<'_> {
    pub fn header(&self) -> String {
        self.line(self.0.iter().map(|(name, _)| name.to_string()))
    }

    /// A row, which may leave out its last cells.
    pub fn line(&self, cells: impl IntoIterator<Item = String>) -> String {
        let pad = |(cell, (name, width)): (String, &(&str, usize))| {
            // Pad by hand: `format!` panics at a width over 65,535, and the puzzle's author chooses the name.
            " ".repeat(name.chars().count().max(*width).saturating_sub(cell.chars().count())) + &cell
        };
        cells.into_iter().zip(&self.0).map(pad).join("  ") + "\n"
    }
}
