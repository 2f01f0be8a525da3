//! State variables that are not plain: lists, and cells that hold whole items of a `one of`.
//!
//! To the packing, such a cell is an integer: the item's place, or -1 for what is no item. Only reading makes it an array.

use itertools::Itertools;

use super::{Sym, Translator, Try};
use crate::ir::Id;

impl Translator<'_> {
    /// What a cell of a variable stands for, given its value.
    pub fn cell(&mut self, variable: usize, value: Id) -> Sym {
        let Some(items) = &self.field(variable).items else { return Sym::Int(value) };
        match self.constant(items) {
            Sym::Table(rows, at) if !items.items().is_empty() => self.table_item(&rows, at, value),
            none => none,
        }
    }

    /// The value of a cell that stands for this.
    pub fn cell_value(&mut self, variable: usize, cell: &Sym) -> Try<Id> {
        let Some(items) = &self.field(variable).items else { return Ok(cell.int()) };
        self.place_among(items, cell)
    }

    /// The value of each cell of a variable that has no lists.
    pub fn cells_of(&mut self, variable: usize, whole: &Sym) -> Try<Vec<Id>> {
        let mut cells = vec![whole.clone()];
        for _ in &self.field(variable).shape {
            cells = cells.iter().map(|part| self.items(part)).flatten_ok().try_collect()?;
        }
        cells.iter().map(|cell| self.cell_value(variable, cell)).collect()
    }

    /// A value that is to be stored this many levels into a variable. It gives up where a length is wrong that may not
    /// vary. What is surely an item is kept as its place, so that choosing between two of them is one operation.
    pub fn fitted(&mut self, variable: usize, level: usize, value: &Sym) -> Try<Sym> {
        let field = self.field(variable);
        if matches!(value, Sym::View(view) if (view.variable, view.level) == (variable, level)) {
            return Ok(value.clone());
        }
        if level >= field.shape.len() {
            let is_picked = level == field.shape.len() && matches!(value, Sym::Table(..));
            let place = is_picked.then(|| self.cell_value(variable, value)).transpose()?;
            let place = place.filter(|&place| self.graph.interval(place).low >= 0);
            return Ok(place.map_or_else(|| value.clone(), |place| self.cell(variable, place)));
        }
        let entries = match field.lengths[level] {
            Some(_) => self.entries_of(value)?,
            None => {
                self.unpack(value, field.shape[level])?.into_iter().map(|item| (Id::TRUE, item)).collect()
            }
        };
        let len = if field.lengths[level].is_some() { self.len(value) } else { self.number(entries.len()) };
        let mut items = Vec::new();
        for (is_there, item) in entries {
            // No state gets past an item that never fits, nor uses one that is never there.
            let Some(fitted) =
                self.guarded(is_there, |translator| translator.fitted(variable, level + 1, &item))?
            else {
                break;
            };
            items.push(fitted);
        }
        Ok(self.list(items, len))
    }
}
