//! A state as rows of cells: from the file's `draw`, or else from its variables.

use anstyle::{AnsiColor, Style};
use itertools::{Itertools, izip};
use unicode_width::UnicodeWidthStr;

use crate::diagnostic::printable;
use crate::eval::{Domain, Values};
use crate::instance::Instance;
use crate::limits::Run;
use crate::value::{Ty, Value};

const CHANGED: Style = AnsiColor::Yellow.on_default().bold().invert();

pub struct Picture {
    pub panels: Vec<Panel>,
}

/// One value.
pub struct Panel {
    /// The variable's name. `draw` has none.
    pub name: Option<String>,
    /// An empty row lies between the planes of a deeper array.
    pub rows: Vec<Vec<String>>,
    /// Whether the cells are characters, which touch each other.
    pub is_text: bool,
    /// The least and the greatest value, if the cells are amounts: a variable's integers, in one row.
    pub bounds: Option<(i64, i64)>,
}

impl Picture {
    pub fn of(instance: &Instance, state: &[u64]) -> Run<Self> {
        let rules = &instance.case.rules;
        let panels = match instance.draw(state).zip(rules.draw.as_ref()) {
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
            let cells = |line: &str| line.chars().map(String::from).collect();
            rows.extend(text.trim_end_matches('\n').split('\n').map(cells));
        } else {
            add_rows(value, ty, &mut rows);
        }
        // An empty array keeps a row, for its name.
        rows.resize(rows.len().max(1), Vec::new());
        Self { name, rows, is_text, bounds: None }
    }

    pub fn lines(&self, before: Option<&Self>) -> Vec<String> {
        let is_table = !self.is_text && self.rows.len() > 1;
        let width =
            self.rows.iter().flatten().filter(|_| is_table).map(|cell| cell.width()).max().unwrap_or(0);
        let label = self.name.as_ref().map_or(String::new(), |name| format!("{name} = "));
        let line = |(r, row): (usize, &Vec<String>)| {
            let cell = |(c, cell): (usize, &String)| {
                let is_new =
                    before.is_some_and(|before| before.rows.get(r).and_then(|row| row.get(c)) != Some(cell));
                let (style, padding) =
                    (if is_new { CHANGED } else { Style::new() }, width.saturating_sub(cell.width()));
                format!("{}{style}{}{style:#}", " ".repeat(padding), printable(cell))
            };
            let margin = if r == 0 { label.clone() } else { " ".repeat(label.width()) };
            (margin + &row.iter().enumerate().map(cell).join(if self.is_text { "" } else { " " }))
                .trim_end()
                .to_owned()
        };
        self.rows.iter().enumerate().map(line).collect()
    }
}

/// Distinct integers are names, like the numbers on tiles, and so are no amounts.
fn amounts(domain: &Domain, ty: &Ty) -> Option<(i64, i64)> {
    let is_row = ty.depth() <= 1 && ty.descend(ty.depth()) == Ty::Int;
    match domain.parts[..] {
        [Values::Between(low, high)] if is_row && !domain.distinct => Some((low, high)),
        _ => None,
    }
}

fn add_rows(value: &Value, ty: &Ty, rows: &mut Vec<Vec<String>>) {
    let item = ty.item();
    let cell = |cell: &Value| match item {
        Ty::Tuple => format!("({})", cell.items().iter().map(Value::int).join(",")),
        _ => cell.show(&item),
    };
    match ty.depth() {
        0 => rows.push(vec![value.show(ty)]),
        depth if depth == 1 || item == Ty::Tuple => rows.push(value.items().iter().map(cell).collect()),
        depth => {
            for (index, part) in value.items().iter().enumerate() {
                rows.extend((index > 0 && depth > 2).then(Vec::new));
                add_rows(part, &item, rows);
            }
        }
    }
}
