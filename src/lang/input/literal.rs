//! Reads an array that is written as a JSON or Python literal, such as `[[1, 2], [3, 4]]` or `["#S.", "#.E"]`.
//!
//! A bracket can also be a character of a word or a grid. So where the cells are text, only a well-formed literal
//! counts as one, with quotes round its texts or a comma and a space between its words, and anything else is left to the plain reader.

use std::ops::Range;
use std::slice;

use super::comments::comment_at;
use super::scanner::{Scanner, is_separator};
use super::values::{Gathered, Wanted};
use crate::base::diagnostic::Diagnostic;
use crate::base::limits::{Halt, Run};
use crate::base::value::Value;
use crate::lang::syntax::MAX_NESTING;
use crate::lang::typing::rules::Cell;

/// A part of a literal, and where it is written.
struct Item {
    kind: ItemKind,
    range: Range<usize>,
}

enum ItemKind {
    List(Vec<Item>),
    /// A text in quotes, with its escapes decoded.
    Quoted(String),
    Bare,
}

impl Item {
    /// How many dimensions this can fill. With `texts_are_rows`, a quoted text fills one. An empty list fills any number.
    fn height(&self, texts_are_rows: bool) -> usize {
        match &self.kind {
            ItemKind::List(items) => {
                items.iter().map(|item| item.height(texts_are_rows) + 1).max().unwrap_or(MAX_NESTING)
            }
            ItemKind::Quoted(_) => texts_are_rows.into(),
            ItemKind::Bare => 0,
        }
    }

    fn has_quotes(&self) -> bool {
        match &self.kind {
            ItemKind::List(items) => items.iter().any(Self::has_quotes),
            kind => matches!(kind, ItemKind::Quoted(_)),
        }
    }
}

/// The text from the opening bracket on, if `text` begins with a bracket, or with an assignment such as `grid = [`.
pub fn from_opening_bracket(text: &str) -> Option<&str> {
    let text = text.trim_start();
    if !text.starts_with(char::is_alphabetic) {
        return text.starts_with(['[', '(']).then_some(text);
    }
    let after_name = text.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
    let value = after_name.trim_start_matches(' ').strip_prefix('=')?.trim_start();
    value.starts_with('[').then_some(value)
}

impl Scanner<'_> {
    /// The array of these sizes, if it comes next as a literal. A literal that is too shallow is left for an inner
    /// dimension, so that each row may have brackets of its own.
    pub fn literal(&mut self, wanted: Wanted, sizes: &[Option<usize>]) -> Run<Option<Value>> {
        let levels = sizes.len() + wanted.levels_in_a_cell();
        let Some(text) = from_opening_bracket(self.rest()).filter(|_| levels > 0) else { return Ok(None) };
        let is_certain = wanted.cells[0].is_numeric() || self.reads_bare_literals;
        let is_of_words = wanted.cells.len() > 1 || matches!(wanted.cells, [Cell::Word]);
        let mut ahead =
            Self { at: self.end - text.len(), is_tentative: self.is_tentative || !is_certain, ..*self };
        let item = match ahead.parse_item(0, is_certain || is_of_words) {
            Err(Halt::Error(_)) if !is_certain => return Ok(None),
            parsed => parsed?,
        };
        ahead.at += usize::from(ahead.rest().starts_with([',', ';']));
        ahead.skip_comment();

        let texts_are_rows = matches!(wanted.cells, [Cell::Char(_) | Cell::Grid(_)]);
        let height = item.height(texts_are_rows);
        let is_written_as_code = item.has_quotes()
            || is_of_words && self.text(&item.range).contains(", ")
            || texts_are_rows && (2..MAX_NESTING).contains(&height);
        let is_literal = is_certain || is_written_as_code && (wanted.cells.len() > 1 || ahead.is_line_done());
        let value = if !is_literal {
            return Ok(None);
        } else if height >= levels {
            self.convert(wanted, &item, sizes)?
        } else if wanted.cells[0].is_numeric() && self.holds_every_cell(wanted, &item, sizes) {
            self.within(item.range.start + 1..item.range.end - 1, |cells| cells.array(wanted, sizes))?
        } else {
            return Ok(None);
        };
        (self.at, self.after_token) = (ahead.at, false);
        Ok(Some(value))
    }

    /// Whether `item` is one flat list of all the cells of an array whose sizes are fixed.
    fn holds_every_cell(&self, wanted: Wanted, item: &Item, sizes: &[Option<usize>]) -> bool {
        let cells = sizes.iter().try_fold(wanted.cells.len(), |cells, size| cells.checked_mul((*size)?));
        matches!(&item.kind, ItemKind::List(items) if Some(items.len()) == cells && item.height(false) == 1)
    }

    /// Parses one item. Unless `allows_words`, an item without quotes must be a number.
    fn parse_item(&mut self, depth: usize, allows_words: bool) -> Run<Item> {
        let start = self.at;
        let kind = match self.rest().chars().next() {
            Some('[' | '(') if depth == MAX_NESTING => {
                return Err(self.error(start..start + 1, "these brackets are over 100 deep".into()).into());
            }
            Some('[') => ItemKind::List(self.parse_list(']', depth, allows_words)?),
            Some('(') => ItemKind::List(self.parse_list(')', depth, allows_words)?),
            Some(quote @ ('"' | '\'')) => ItemKind::Quoted(self.parse_quoted(quote)?),
            _ => {
                let token = self.token(|c| is_separator(c) || c == ']' || c == ')');
                if !allows_words && self.text(&token).parse::<i64>().is_err() {
                    return Err(self.error(token, "this text needs quotes".into()).into());
                }
                ItemKind::Bare
            }
        };
        self.spend(self.at - start)?;
        Ok(Item { kind, range: start..self.at })
    }

    fn parse_list(&mut self, closer: char, depth: usize, allows_words: bool) -> Run<Vec<Item>> {
        let (opening, mut items) = (self.take(1), Vec::new());
        loop {
            self.skip(is_separator);
            match self.rest().chars().next() {
                Some(c) if c == closer => break,
                None | Some(']' | ')') => {
                    let error = self.error(opening, "this bracket is never closed".into());
                    return Err(error.help(format!("add a `{closer}`")).into());
                }
                _ if comment_at(self.rest()) => self.at += self.line().len(),
                _ => {
                    if items.len() == items.capacity() {
                        self.limits.claim(2 * items.len() * size_of::<Item>())?;
                    }
                    items.push(self.parse_item(depth + 1, allows_words)?);
                }
            }
        }
        self.at += 1;
        Ok(items)
    }

    fn parse_quoted(&mut self, quote: char) -> Result<String, Diagnostic> {
        let start = self.at;
        if quote == '"' {
            let mut texts = serde_json::Deserializer::from_str(self.rest()).into_iter::<String>();
            if let Some(Ok(text)) = texts.next() {
                self.at += texts.byte_offset();
                return Ok(text);
            }
        }
        match self.rest()[1..].find([quote, '\\', '\n']).map(|length| start + 1 + length) {
            Some(end) if self.source.text[end..].starts_with(quote) => {
                self.at = end + 1;
                Ok(self.text(&(start + 1..end)).into())
            }
            Some(escape) if self.source.text[escape..].starts_with('\\') => Err(self
                .error(escape..escape + 1, "this escape cannot be read".into())
                .help("write the text in double quotes, with the escapes of JSON")),
            _ => Err(self.error(start..start + 1, "this text is never closed".into())),
        }
    }

    /// The value of an item, as an array of these sizes. The caller checks the sizes.
    fn convert(&mut self, wanted: Wanted, item: &Item, sizes: &[Option<usize>]) -> Run<Value> {
        match (&item.kind, sizes, wanted.cells) {
            (ItemKind::List(items), [_, inner @ ..], _) => Gathered::by(|array| {
                items.iter().try_for_each(|item| {
                    let value = self.convert(wanted, item, inner)?;
                    self.gather(wanted, array, value)
                })
            }),
            (ItemKind::List(_), [], [Cell::Grid(square)]) => {
                let rows =
                    self.convert(Wanted { cells: slice::from_ref(square), ..wanted }, item, &[None, None])?;
                wanted.rectangles(&rows, 0, self.limits).map_err(|halt| {
                    halt.explain(|error| self.error(item.range.clone(), error.message().into()))
                })
            }
            (ItemKind::List(_), [], [Cell::Lines]) => {
                self.convert(Wanted { cells: &[Cell::Line], ..wanted }, item, &[None])
            }
            (ItemKind::List(parts), [], cells) if cells.len() > 1 && parts.len() == cells.len() => {
                parts.iter().enumerate().map(|(part, item)| self.convert_cell(wanted, item, part)).collect()
            }
            (ItemKind::List(_), [], cells) => {
                let what = if cells.len() > 1 {
                    format!("a tuple of {} parts", cells.len())
                } else {
                    "no list".into()
                };
                Err(self
                    .error(item.range.clone(), format!("`{}` takes {what} here", wanted.input.name))
                    .into())
            }
            (ItemKind::Quoted(row), [_], [Cell::Char(_)]) => self.as_text(wanted, row),
            (_, [], [_]) => self.convert_cell(wanted, item, 0),
            (ItemKind::Quoted(digits), [_], [Cell::Int(..)])
                if matches!(wanted.input.type_.cells[0], Cell::Grid(_)) =>
            {
                let not_digits = || self.error(item.range.clone(), "each cell must be a digit".into()).into();
                digits
                    .chars()
                    .map(|c| c.to_digit(10).map(|n| Value::Int(n.into())).ok_or_else(not_digits))
                    .collect()
            }
            _ => self.read_plain(wanted, item, |plain| plain.array(wanted, sizes)),
        }
    }

    fn convert_cell(&mut self, wanted: Wanted, item: &Item, part: usize) -> Run<Value> {
        match (&item.kind, &wanted.cells[part]) {
            (ItemKind::Quoted(text), Cell::Word | Cell::Line) => self.as_text(wanted, text),
            (ItemKind::Quoted(text), Cell::Char(_)) if text.chars().count() == 1 => {
                Ok(Value::text(text).items()[0].clone())
            }
            _ => self.read_plain(wanted, item, |plain| plain.cell(wanted, part)),
        }
    }

    /// What `read` makes of the whole text of an item, without any quotes around it.
    fn read_plain(
        &mut self,
        wanted: Wanted,
        item: &Item,
        read: impl FnOnce(&mut Self) -> Run<Value>,
    ) -> Run<Value> {
        let quote = usize::from(matches!(item.kind, ItemKind::Quoted(_)));
        self.after_token = false;
        self.within(item.range.start + quote..item.range.end - quote, |plain| {
            let value = read(plain)?;
            plain.finish(&format!("an item of `{}`", wanted.input.name))?;
            Ok(value)
        })
    }
}
