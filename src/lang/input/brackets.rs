//! Reads the value of a `--set`, which may be written in brackets as the program prints an array.

use std::ops::Range;
use std::slice;

use super::scanner::{Bookmark, Scanner, is_separator};
use super::values::{Gathered, Wanted};
use crate::base::diagnostic::Source;
use crate::base::limits::{Halt, Limits, Run};
use crate::base::value::Value;
use crate::lang::typing::rules::Cell;

/// A bracket may be a character of a word or a grid, so a text is first read as any input would be.
pub fn read_named(source: &Source, wanted: Wanted, limits: &Limits) -> Run<Value> {
    let read = |how: fn(&mut Scanner, Wanted) -> Run<Value>| {
        let mut scanner = Scanner::new(source, limits, Bookmark::default());
        let value = how(&mut scanner, wanted)?;
        scanner.finish(&format!("`{}`", wanted.input.name))?;
        Ok(value)
    };
    let is_compound = wanted.input.type_.ty.depth() > 0 || wanted.cells.len() > 1;
    match read(|scanner, wanted| scanner.input(wanted)) {
        Err(Halt::Error(_)) if is_compound && source.text.trim_start().starts_with(['[', '(']) => {
            read(|scanner, wanted| scanner.bracketed_input(wanted))
        }
        plain => plain,
    }
}

impl Scanner<'_> {
    fn bracketed_input(&mut self, wanted: Wanted) -> Run<Value> {
        let (start, sizes) = (self.ahead(), &wanted.domain.sizes);
        let Cell::Grid(square) = &wanted.cells[0] else {
            let value = self.bracketed(wanted, sizes)?;
            return self.checked(wanted, value, start);
        };
        let mut domain = wanted.domain.clone();
        domain.sizes.extend([None, None]);
        let as_array = Wanted { domain: &domain, cells: slice::from_ref(square), ..wanted };
        let rows = self.bracketed(as_array, &domain.sizes)?;
        let value = wanted.rectangles(&rows, sizes.len(), self.limits).map_err(|halt| {
            halt.explain(|error| error.placed((start..self.at).into()).locate([self.source]))
        })?;
        self.checked(wanted, value, start)
    }

    /// A list in brackets, or else one item that is written without.
    fn bracketed(&mut self, wanted: Wanted, sizes: &[Option<usize>]) -> Run<Value> {
        self.skip(char::is_whitespace);
        let opening = self.at..self.at + 1;
        let is_list = !sizes.is_empty() || wanted.cells.len() > 1;
        let closer = match self.rest().chars().next() {
            Some('[') if is_list => ']',
            Some('(') if is_list => ')',
            _ => return self.item(wanted, |item| item.array(wanted, sizes)),
        };
        self.at += 1;
        let mut list = Gathered::default();
        loop {
            self.skip(is_separator);
            let part = list.items.len();
            let item = match (self.rest().chars().next(), sizes) {
                (Some(c), _) if c == closer => break,
                (None | Some(']' | ')'), _) => {
                    let error = self.error(opening, "this bracket is never closed".into());
                    return Err(error.help(format!("add a `{closer}`")).into());
                }
                (_, [_, inner @ ..]) => self.bracketed(wanted, inner)?,
                _ if part < wanted.cells.len() => self.item(wanted, |item| item.cell(wanted, part))?,
                _ => return Err(self.left_over(&format!("a tuple of `{}`", wanted.input.name)).into()),
            };
            self.gather(wanted, &mut list, item)?;
        }
        self.at += 1;
        Ok(list.items.into())
    }

    /// What `read` makes of the whole of the next item.
    fn item(&mut self, wanted: Wanted, read: impl FnOnce(&mut Self) -> Run<Value>) -> Run<Value> {
        let (content, end) = self.extent()?;
        self.after_token = false;
        let value = self.within(content, |item| {
            let value = read(item)?;
            item.finish(&format!("an item of `{}`", wanted.input.name))?;
            Ok(value)
        })?;
        self.at = end;
        Ok(value)
    }

    /// The text of the next item, without any quotes around it, and where the item ends.
    fn extent(&self) -> Run<(Range<usize>, usize)> {
        let rest = self.rest();
        let Some(quote) = rest.chars().next().filter(|c| matches!(c, '"' | '\'')) else {
            let end = self.at + rest.find(|c| is_separator(c) || c == ']' || c == ')').unwrap_or(rest.len());
            return Ok((self.at..end, end));
        };
        let start = self.at + 1;
        match rest[1..].find([quote, '\\']).map(|length| start + length) {
            Some(end) if self.source.text[end..].starts_with(quote) => Ok((start..end, end + 1)),
            Some(escape) => {
                let error = self.error(escape..escape + 1, "a text in brackets has no escapes".into());
                Err(error.help("write the value without brackets and quotes").into())
            }
            None => Err(self.error(self.at..start, "this text is never closed".into()).into()),
        }
    }
}
