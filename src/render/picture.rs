//! A state as rows of cells: from the file's `draw`, or else from its variables.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use itertools::{Itertools, izip};
use unicode_width::UnicodeWidthStr;

use super::row::Row;
use crate::base::diagnostic::one_line;
use crate::base::limits::Run;
use crate::base::value::{Ty, Value};
use crate::lang::eval::{Domain, Values};
use crate::lang::instance::Instance;

const CHANGED: Style = AnsiColor::Yellow.on_default().bold().invert();
/// The columns of a terminal, and those between two things that stand side by side.
pub const TERMINAL: usize = 80;
pub const GAP: usize = 3;

pub struct Picture {
    pub panels: Vec<Panel>,
}

/// One value.
pub struct Panel {
    /// The variable's name. `draw` has none.
    pub name: Option<String>,
    /// An empty row lies between the planes of a deeper array.
    pub rows: Vec<Row>,
    /// Whether the cells are characters, which touch each other.
    pub is_text: bool,
    /// The least and the greatest value, if the cells are amounts: a variable's integers, in one row.
    pub bounds: Option<(i64, i64)>,
}

impl Picture {
    pub fn of(instance: &Instance, state: &[u64]) -> Run<Self> {
        let rules = &instance.case.rules;
        let panels = match instance.draw(state).zip(rules.draw.as_ref()) {
            Some((value, (_, ty))) if rules.draws_words => vec![Panel::of_words(&value?, ty)],
            Some((value, (_, ty))) => vec![Panel::new(None, &value?, ty)],
            None => izip!(&rules.variables, &instance.case.domains, instance.layout.unpack(state))
                .map(|(variable, domain, value)| Panel {
                    bounds: amounts(domain, &variable.type_.ty),
                    ..Panel::new(Some(variable.name.clone()), &value, &variable.type_.ty)
                })
                .collect(),
        };
        Ok(Self { panels })
    }

    /// Keeps the top left corner, and says whether there was more.
    pub fn crop(&mut self, mut rows: usize, columns: usize) -> bool {
        let mut was_larger = false;
        self.panels.retain_mut(|panel| {
            was_larger |= panel.rows.len() > rows || panel.rows.iter().any(|row| row.len() > columns);
            panel.rows.truncate(rows);
            panel.rows.iter_mut().for_each(|row| row.truncate(columns));
            rows -= panel.rows.len();
            !panel.rows.is_empty()
        });
        was_larger
    }

    /// The lines for a terminal, with the cells that differ from `before` highlighted.
    pub fn lines(&self, before: Option<&Self>) -> Vec<String> {
        let earlier = |index: usize| before.and_then(|before| before.panels.get(index));
        let panels = self.panels.iter().enumerate().map(|(index, panel)| panel.lines(earlier(index)));
        if self.panels.is_empty() {
            Vec::new()
        } else if self.panels.iter().all(|panel| panel.rows.len() == 1) {
            vec![panels.flatten().join(", ")]
        } else {
            panels.flatten().collect()
        }
    }
}

impl Panel {
    fn new(name: Option<String>, value: &Value, ty: &Ty) -> Self {
        let is_text = ty.descend(ty.depth()) == Ty::Char;
        let mut rows = Vec::new();
        if is_text {
            let text = value.show(ty);
            rows.extend(text.trim_end_matches('\n').split('\n').map(Row::of_characters));
        } else {
            add_rows(value, ty, &mut rows);
        }
        // An empty array keeps a row, for its name.
        rows.resize_with(rows.len().max(1), Row::default);
        Self { name, rows, is_text, bounds: None }
    }

    /// A row of texts, or several rows, in which each text is a cell.
    fn of_words(value: &Value, ty: &Ty) -> Self {
        let word = |word: &Value, text: &mut String| *text += &word.show(&Ty::text()).replace('\t', " ");
        let mut rows =
            value.at_depth(ty.depth() - 2).into_iter().map(|row| Row::of(row.items(), word)).collect_vec();
        rows.resize_with(rows.len().max(1), Row::default);
        Self { name: None, rows, is_text: false, bounds: None }
    }

    pub fn lines(&self, before: Option<&Self>) -> Vec<String> {
        let is_table = !self.is_text && self.rows.len() > 1;
        let width = is_table.then(|| self.rows.iter().flat_map(Row::cells).map(str::width).max()).flatten();
        let label = self.name.as_ref().map_or(String::new(), |name| format!("{name} = "));
        let no_row = Row::default();
        let line = |(r, row): (usize, &Row)| {
            let mut line = if r == 0 { label.clone() } else { " ".repeat(label.width()) };
            let earlier = before.map_or(row, |before| before.rows.get(r).unwrap_or(&no_row));
            if self.is_text && row == earlier {
                line += &one_line(row.text());
            } else {
                self.write_cells(row, earlier, width, &mut line);
            }
            line.truncate(line.trim_end().len());
            line
        };
        self.rows.iter().enumerate().map(line).collect()
    }

    /// Appends a row, with each cell padded to `width`, and highlighted if it differs from the `earlier` one.
    fn write_cells(&self, row: &Row, earlier: &Row, width: Option<usize>, line: &mut String) {
        let mut earlier = earlier.cells();
        for (c, cell) in row.cells().enumerate() {
            let gap = usize::from(c > 0 && !self.is_text) + width.map_or(0, |width| width - cell.width());
            line.extend(std::iter::repeat_n(' ', gap));
            if earlier.next() == Some(cell) {
                line.push_str(&one_line(cell));
            } else {
                _ = write!(line, "{CHANGED}{}{CHANGED:#}", one_line(cell));
            }
        }
    }
}

/// A line of a picture that stands under a heading.
pub fn indented(line: String) -> String {
    format!("  {line}").trim_end().to_owned()
}

/// Pictures in rows, with as many in each as a terminal has room for.
pub fn side_by_side(pictures: &[Vec<String>]) -> String {
    let column = pictures.iter().flatten().map(|line| line.width()).max().unwrap_or(0) + GAP;
    let row = |pictures: &[Vec<String>]| {
        let height = pictures.iter().map(Vec::len).max().unwrap_or(0);
        let lines = (0..height).map(|at| {
            let parts = pictures.iter().map(|lines| lines.get(at).map_or("", String::as_str));
            // A formatter panics at a width of over 65,535.
            let line: String =
                parts.map(|part| part.to_owned() + &" ".repeat(column - part.width())).collect();
            format!("{}\n", line.trim_end())
        });
        lines.chain((height > 1).then(|| "\n".into())).collect::<String>()
    };
    pictures.chunks(((TERMINAL + GAP) / column).max(1)).map(row).collect::<String>().trim_end().to_owned()
        + "\n"
}

/// Distinct integers are names, like the numbers on tiles, and so are no amounts.
pub fn amounts(domain: &Domain, ty: &Ty) -> Option<(i64, i64)> {
    let is_row = ty.depth() <= 1 && ty.descend(ty.depth()) == Ty::Int;
    match domain.parts[..] {
        [Values::Between(low, high)] if is_row && !domain.distinct && domain.lists.is_empty() => {
            Some((low, high))
        }
        _ => None,
    }
}

fn add_rows(value: &Value, ty: &Ty, rows: &mut Vec<Row>) {
    let item = ty.item();
    let cell = |cell: &Value, text: &mut String| match item {
        Ty::Tuple => _ = write!(text, "({})", cell.items().iter().map(Value::int).format(",")),
        _ => cell.write(&item, text),
    };
    match ty.depth() {
        0 => rows.push(Row::of([value], |value, text| value.write(ty, text))),
        depth if depth == 1 || item == Ty::Tuple => rows.push(Row::of(value.items(), cell)),
        depth => {
            for (index, part) in value.items().iter().enumerate() {
                rows.extend((index > 0 && depth > 2).then(Row::default));
                add_rows(part, &item, rows);
            }
        }
    }
}
