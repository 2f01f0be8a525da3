//! Cells of the state, shown by their places in the picture that the file draws.

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use crate::base::value::Ty;
use crate::lang::instance::Instance;
use crate::lang::spec::Shape;
use crate::render::legend::{Entry, legend};

/// A larger picture is no help in a reason.
const MAX_ROWS: usize = 24;
const MAX_WIDTH: usize = 38;

/// The text of each cell, row by row.
type Cells = Vec<Vec<String>>;

/// The picture of the first start.
pub struct Marks<'a> {
    instance: &'a Instance<'a>,
    start: Cells,
    gap: &'static str,
}

/// Where a cell of the state is drawn, and the sign that shows there while the cell has its greatest value.
pub struct Spot {
    pub place: (usize, usize),
    pub sign: String,
}

fn cells(instance: &Instance, state: &[u64]) -> Option<Cells> {
    let (value, ty) = (instance.draw(state)?.ok()?, &instance.case.rules.draw.as_ref()?.1);
    let rows = value
        .at_depth(ty.depth().checked_sub(1).filter(|depth| *depth < 2 && !instance.case.rules.draws_words)?)
        .into_iter();
    Some(
        rows.map(|row| row.items().iter().map(|cell| cell.show(&ty.descend(ty.depth()))).collect()).collect(),
    )
}

impl<'a> Marks<'a> {
    pub fn of(instance: &'a Instance) -> Option<Self> {
        let ty = &instance.case.rules.draw.as_ref()?.1;
        let gap = if ty.descend(ty.depth()) == Ty::Char { "" } else { " " };
        let marks = Self { instance, start: cells(instance, instance.start(0))?, gap };
        let lines = marks.start();
        let fits = |line: &String| line.width() <= MAX_WIDTH && !line.contains('\n');
        (lines.len() <= MAX_ROWS && lines.iter().all(fits)).then_some(marks)
    }

    pub fn start(&self) -> Vec<String> {
        self.lines(&self.start, self.gap)
    }

    fn lines(&self, cells: &Cells, gap: &str) -> Vec<String> {
        let width =
            cells.iter().flatten().map(|cell| cell.width()).max().filter(|_| !gap.is_empty()).unwrap_or(0);
        let line = |row: &Vec<String>| row.iter().map(|cell| format!("{cell:>width$}")).join(gap);
        cells.iter().map(|row| format!("  {}", line(row)).trim_end().to_owned()).collect()
    }

    /// Changes a cell of the start to see where the picture changes, which must be in one place.
    pub fn spot(&self, variable: usize, cell: usize) -> Option<Spot> {
        let (field, mut state) = (&self.instance.layout.fields[variable], self.instance.start(0).to_vec());
        let stays_in_type = field.codes.len() == 1 && field.codes[0].0 == 0 && field.codes[0].1 > 0;
        if !stays_in_type || !field.is_plain() {
            return None;
        }
        let (code, (word, shift)) = (field.code(&state, cell), field.place(cell));
        state[word] ^= if code == 0 { 1 } else { code } << shift;
        let other = cells(self.instance, &state)?;
        let places = self.start.iter().enumerate().flat_map(|(r, row)| (0..row.len()).map(move |c| (r, c)));
        let (r, c) = places
            .filter(|&(r, c)| other.get(r).and_then(|row| row.get(c)) != Some(&self.start[r][c]))
            .exactly_one()
            .ok()?;
        let sign = if code == 0 { other.get(r)?.get(c)? } else { &self.start[r][c] };
        Some(Spot { place: (r, c), sign: sign.clone() })
    }

    /// The start, with a text in place of some of its cells.
    pub fn marked(&self, marks: &[((usize, usize), String)]) -> Vec<String> {
        let mut cells = self.start.clone();
        let is_wall = |entry: &Entry| {
            matches!(entry.shape, Some(Shape::Wall)) && entry.signs.iter().any(|sign| sign == "#")
        };
        let has_walls = legend(self.instance).is_ok_and(|legend| legend.iter().any(is_wall));
        let is_blank = |cell: &String| cell.trim().is_empty() || has_walls && cell == "#";
        cells.iter_mut().flatten().filter(|cell| !is_blank(cell)).for_each(|cell| *cell = ".".into());
        marks.iter().for_each(|((r, c), mark)| cells[*r][*c].clone_from(mark));
        self.lines(&cells, if marks.iter().any(|(_, mark)| mark.len() > 1) { " " } else { self.gap })
    }
}
