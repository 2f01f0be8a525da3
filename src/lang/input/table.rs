//! Reads `lines of T`. A line is a row of CSV, with commas, semicolons or tabs, or else it has its values between spaces.
//! A header row and comment lines are passed over, but only if they cannot be read as data.

use std::ops::Range;

use csv_core::{ReadRecordResult, ReaderBuilder};
use itertools::Itertools;

use super::comments::without_comment;
use super::scanner::Scanner;
use super::values::{Gathered, Wanted};
use crate::base::limits::{Halt, Run};
use crate::base::value::Value;
use crate::lang::typing::rules::Cell;

const DELIMITERS: [u8; 3] = *b"\t;,";

/// How the values of a row are separated.
#[derive(Clone, Copy, PartialEq)]
enum Convention {
    Csv,
    Spaces,
}

/// What one line can be read as.
enum Row {
    Item(Value, Convention),
    /// The line reads differently by the two conventions, as `New York,Boston` does for two words.
    Ambiguous {
        csv: Value,
        spaces: Value,
    },
    Unreadable,
}

/// Splits lines into the fields of CSV. A parser takes a while to build, so there is one for each delimiter in use.
#[derive(Default)]
pub struct Splitter([Option<Box<csv_core::Reader>>; DELIMITERS.len()]);

impl Splitter {
    /// The fields of a line, by the first delimiter that gives `count` of them.
    pub fn fields(&mut self, line: &str, count: usize) -> Option<Vec<String>> {
        let line = without_comment(line);
        let present =
            DELIMITERS.iter().zip(&mut self.0).filter(|(delimiter, _)| line.as_bytes().contains(delimiter));
        present.into_iter().find_map(|(&delimiter, parser)| {
            let parser =
                parser.get_or_insert_with(|| ReaderBuilder::new().delimiter(delimiter).build().into());
            // A spreadsheet pads a row with empty fields, to the width of the widest.
            let line = line.trim().trim_end_matches(char::from(delimiter)).to_owned() + "\n";
            let (mut bytes, mut ends) = (vec![0; line.len()], vec![0; count]);
            parser.reset();
            let (result, _, _, found) = parser.read_record(line.as_bytes(), &mut bytes, &mut ends);
            let field = |(from, to)| {
                let text = String::from_utf8_lossy(&bytes[from..to]);
                // CSV takes single quotes, and any quotes after a space, for a part of the field.
                let unquoted = ['"', '\'']
                    .into_iter()
                    .find_map(|quote| text.trim().strip_prefix(quote)?.strip_suffix(quote));
                unquoted.unwrap_or(text.trim()).to_owned()
            };
            (result == ReadRecordResult::Record && found == count)
                .then(|| [0].into_iter().chain(ends.iter().copied()).tuple_windows().map(field).collect())
        })
    }
}

/// `None` in place of an error in the input.
fn if_readable<T>(result: Run<T>) -> Run<Option<T>> {
    match result {
        Err(Halt::Error(_)) => Ok(None),
        other => other.map(Some),
    }
}

impl Scanner<'_> {
    /// An item of these sizes from each line, up to a blank line or the end.
    pub fn table(&mut self, wanted: Wanted, sizes: &[Option<usize>]) -> Run<Value> {
        self.find_line(wanted)?;
        let (mut splitter, mut convention, mut has_header) = (Splitter::default(), None, false);
        Gathered::by(|items| {
            loop {
                let row = self.table_row(wanted, sizes, &mut splitter)?;
                if !matches!(row, Row::Unreadable) {
                    self.require_data(wanted, items.items.is_empty(), &mut splitter)?;
                }
                let item = match row {
                    Row::Item(item, own) => {
                        convention.get_or_insert(own);
                        Some(item)
                    }
                    Row::Ambiguous { csv, spaces } => {
                        let settled = match convention {
                            Some(settled) => settled,
                            None => *convention.insert(self.convention_below(wanted, &mut splitter)?),
                        };
                        Some(if settled == Convention::Csv { csv } else { spaces })
                    }
                    Row::Unreadable if self.is_at_comment_line() || self.is_at_empty_row() => None,
                    Row::Unreadable
                        if items.items.is_empty()
                            && !has_header
                            && self.is_at_header(wanted, &mut splitter) =>
                    {
                        self.require_column_order(wanted, &mut splitter)?;
                        has_header = true;
                        None
                    }
                    Row::Unreadable => Some(self.strict_row(wanted, sizes, &mut splitter)?),
                };
                if let Some(item) = item {
                    self.gather(wanted, items, item)?;
                }
                if !self.next_line() {
                    return if items.items.is_empty() { Err(self.missing(wanted).into()) } else { Ok(()) };
                }
            }
        })
    }

    /// Whether this line has only delimiters, as a spreadsheet writes an empty row.
    fn is_at_empty_row(&self) -> bool {
        self.line().trim().bytes().all(|byte| DELIMITERS.contains(&byte))
    }

    /// Tries both conventions on this line, and stays where it is.
    fn table_row(&self, wanted: Wanted, sizes: &[Option<usize>], splitter: &mut Splitter) -> Run<Row> {
        let attempt = Self { is_tentative: true, ..*self };
        let by_spaces = || if_readable({ attempt }.spaced_row(wanted, sizes));
        if let Some(fields) = self.csv_fields(wanted, sizes, splitter)
            && let Some(csv) = if_readable({ attempt }.csv_row(wanted, &fields))?
        {
            let has_line = wanted.cells.iter().any(|cell| matches!(cell, Cell::Line));
            let is_clear =
                self.line().contains(['\t', '"']) || !fields.iter().any(|field| field.contains(' '));
            return Ok(match if is_clear && !has_line { None } else { by_spaces()? } {
                Some(spaces) if has_line => Row::Item(spaces, Convention::Spaces),
                Some(spaces) if spaces != csv => Row::Ambiguous { csv, spaces },
                _ => Row::Item(csv, Convention::Csv),
            });
        }
        Ok(by_spaces()?.map_or(Row::Unreadable, |item| Row::Item(item, Convention::Spaces)))
    }

    /// Reads a line that [`Self::table_row`] could not, for the sake of its error.
    fn strict_row(&mut self, wanted: Wanted, sizes: &[Option<usize>], splitter: &mut Splitter) -> Run<Value> {
        match self.csv_fields(wanted, sizes, splitter) {
            Some(fields) => self.csv_row(wanted, &fields),
            None if sizes.is_empty()
                && wanted.cells.len() > 1
                && !self.line().trim().contains(' ')
                && self.line().contains([',', ';']) =>
            {
                let message = format!(
                    "a row of `{}` has {} fields, and this one does not",
                    wanted.input.name,
                    wanted.cells.len()
                );
                Err(self.error(self.line_range(), message).help("check its commas and its quotes").into())
            }
            None => self.spaced_row(wanted, sizes),
        }
    }

    fn csv_fields(
        &self,
        wanted: Wanted,
        sizes: &[Option<usize>],
        splitter: &mut Splitter,
    ) -> Option<Vec<String>> {
        let is_tuple = sizes.is_empty() && wanted.cells.len() > 1;
        let is_literal = self.line().trim_start().starts_with(['(', '['])
            && self.line().trim_end_matches([',', ' ']).ends_with([')', ']']);
        (is_tuple && !is_literal).then(|| splitter.fields(self.line(), wanted.cells.len()))?
    }

    pub fn line_range(&self) -> Range<usize> {
        self.at..self.at + self.line().len()
    }

    fn spaced_row(&mut self, wanted: Wanted, sizes: &[Option<usize>]) -> Run<Value> {
        self.within(self.line_range(), |line| {
            let item = line.array(wanted, sizes)?;
            line.skip(super::scanner::is_separator);
            if line.rest().is_empty() {
                return Ok(item);
            }
            let error = line.left_over(&format!("an item of `{}`", wanted.input.name));
            Err(error.help("write one item on each line, and a blank line after the last").into())
        })
    }

    fn csv_row(&mut self, wanted: Wanted, fields: &[String]) -> Run<Value> {
        let line = self.line_range();
        let part = |(part, field): (usize, &String)| {
            let found =
                self.source.text[self.at..line.end].find(field.as_str()).filter(|_| !field.is_empty());
            let place = found.map(|offset| self.at + offset..self.at + offset + field.len());
            match (&wanted.cells[part], place) {
                (Cell::Word | Cell::Line, place) if !field.is_empty() => {
                    self.at = place.map_or(self.at, |place| place.end);
                    self.word(wanted, field)
                }
                (_, Some(place)) => self.within(place, |field| {
                    field.after_token = false;
                    let value = field.cell(wanted, part)?;
                    field.finish(&format!("field {} of this row", part + 1))?;
                    Ok(value)
                }),
                _ => Err(self
                    .error(line.clone(), format!("field {} of this row has no value", part + 1))
                    .into()),
            }
        };
        fields.iter().enumerate().map(part).collect()
    }

    /// The convention of the first row below this one that fits only one.
    fn convention_below(&self, wanted: Wanted, splitter: &mut Splitter) -> Run<Convention> {
        let mut below = *self;
        while below.next_line() {
            if let Row::Item(_, convention) = below.table_row(wanted, &[], splitter)? {
                return Ok(convention);
            }
            below.spend(below.line().len())?;
        }
        let error =
            self.error(self.line_range(), "this row can be split at its commas or at its spaces".into());
        Err(error.help("put each value in double quotes").into())
    }
}
