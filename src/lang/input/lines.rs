//! Reads the types that go by lines: `line`, `lines` and grids.

use std::ops::Range;

use super::comments::without_comment;
use super::scanner::Scanner;
use super::values::{Gathered, Wanted};
use crate::base::diagnostic::{Diagnostic, counted};
use crate::base::limits::{Limits, Run};
use crate::base::value::Value;
use crate::lang::eval::Breach;
use crate::lang::typing::rules::Cell;

const SPACE: Value = Value::Int(' ' as i64);

impl Wanted<'_> {
    fn is_of_digits(self) -> bool {
        matches!(&self.cells[0], Cell::Grid(square) if matches!(**square, Cell::Int(..)))
    }

    /// Whether a grid may hold spaces, so that a short row can be filled up.
    fn is_padded(self) -> bool {
        !self.is_of_digits() && self.domain.parts[0].contains(SPACE.int())
    }

    fn uneven(self, first: usize, other: usize) -> String {
        let name = &self.input.name;
        format!("the first row of `{name}` has {}, and a later one has {other}", counted(first, "cell"))
    }

    /// Makes a rectangle of each grid in a value that was not read from lines. They lie `depth` levels down.
    pub fn rectangles(self, value: &Value, depth: usize, limits: &Limits) -> Run<Value> {
        let rows = value.items();
        if let Some(inner) = depth.checked_sub(1) {
            return rows.iter().map(|item| self.rectangles(item, inner, limits)).collect();
        }
        let widths = || rows.iter().map(|row| row.items().len());
        let first = widths().next().unwrap_or(0);
        match widths().find(|&width| width != first) {
            None => return Ok(value.clone()),
            Some(other) if !self.is_padded() => {
                return Err(Diagnostic::at(self.input.type_.span, self.uneven(first, other)).into());
            }
            Some(_) => {}
        }
        let width = widths().max().unwrap_or(0);
        let cells = width.saturating_mul(rows.len());
        self.check_size(cells)?;
        limits.claim(cells * size_of::<Value>())?;
        Ok(rows.iter().map(|row| padded(row.items().iter().cloned(), width)).collect())
    }
}

impl Scanner<'_> {
    /// What `read` makes of each line, up to a blank one or the end.
    pub fn each_line(&mut self, wanted: Wanted, mut read: impl FnMut(&mut Self) -> Run<Value>) -> Run<Value> {
        self.find_line(wanted)?;
        Gathered::by(|lines| {
            while lines.items.is_empty() || self.next_line() {
                // Comment lines may stand among rows of numbers. `find_line` has passed those before the first row.
                if wanted.cells[0].is_numeric() && self.is_at_comment_line() {
                    continue;
                }
                let item = read(self)?;
                self.gather(wanted, lines, item)?;
            }
            Ok(())
        })
    }

    /// A `line`. Its indentation is kept, but not the white space at its end, which editors add unseen.
    pub fn rest_of_line(&mut self, wanted: Wanted) -> Run<Value> {
        self.skip_comma();
        self.find_text(wanted)?;
        let line = self.take(self.line().len());
        self.as_text(wanted, self.text(&line).trim_end())
    }

    /// Goes to the start of a line with text on it, or else to the text that is left on this one.
    fn find_text(&mut self, wanted: Wanted) -> Run<()> {
        self.find_line(Wanted { cells: &[Cell::Line], ..wanted })?;
        if self.at > 0 && !self.source.text[..self.at].ends_with('\n') {
            self.skip(char::is_whitespace);
        }
        Ok(())
    }

    /// A grid is measured first, so that its memory is claimed as a whole and each row is built once.
    pub fn grid(&mut self, wanted: Wanted) -> Run<Value> {
        self.find_text(wanted)?;
        let mut ahead = *self;
        let (mut height, mut width) = (0_usize, 0);
        while height == 0 || ahead.next_line() {
            let row = ahead.grid_row(wanted);
            ahead.check_squares(wanted, &row)?;
            let length = ahead.text(&row).chars().count();
            if height > 0 && length != width && !wanted.is_padded() {
                let error = ahead.error(row, wanted.uneven(width, length));
                return Err(error
                    .help("give every row the same length, and end the grid with a blank line")
                    .into());
            }
            (height, width) = (height + 1, width.max(length));
            wanted.check_size(height.saturating_mul(width))?;
            ahead.spend(length)?;
        }
        self.claim(height * width)?;

        let zero = if wanted.is_of_digits() { '0' as i64 } else { 0 };
        self.each_line(wanted, |scanner| {
            let row = scanner.text(&scanner.grid_row(wanted));
            Ok(padded(row.chars().map(|c| Value::Int(c as i64 - zero)), width))
        })
    }

    /// What is left of this line, without the white space at its end that can be no square.
    fn grid_row(&self, wanted: Wanted) -> Range<usize> {
        let (whole, bare) = (self.line(), without_comment(self.line()));
        let is_square = |c: char| !wanted.is_of_digits() && wanted.domain.parts[0].contains(c as i64);
        let line = if whole[bare.len()..].chars().all(is_square) { whole } else { bare };
        let row = if wanted.is_padded() && !line.ends_with('\t') { line } else { line.trim_end() };
        self.at..self.at + row.len()
    }

    fn check_squares(&self, wanted: Wanted, row: &Range<usize>) -> Result<(), Diagnostic> {
        let (name, is_of_digits) = (&wanted.input.name, wanted.is_of_digits());
        for (offset, c) in self.text(row).char_indices() {
            let error = |message| self.error(row.start + offset..row.start + offset + c.len_utf8(), message);
            let value = match c.to_digit(10) {
                _ if c == '\t' => {
                    let message = format!("a tab has no fixed width, so it cannot be part of `{name}`");
                    return Err(error(message).help(if wanted.is_padded() {
                        "write spaces"
                    } else {
                        "remove it"
                    }));
                }
                _ if !is_of_digits => c as i64,
                Some(digit) => digit.into(),
                None => {
                    return Err(error(format!("each cell of `{name}` must be a digit, not `{c}`"))
                        .help("write the digits of a row side by side"));
                }
            };
            if !wanted.domain.parts[0].contains(value) {
                return Err(error(wanted.explain(&Breach::Bound { part: 0, value: Value::Int(value) })));
            }
        }
        Ok(())
    }
}

fn padded(row: impl Iterator<Item = Value>, width: usize) -> Value {
    row.chain(std::iter::repeat(SPACE)).take(width).collect()
}
