//! Reads arrays, tuples and single values, as their types direct.

use std::cell::RefCell;
use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::scanner::Scanner;
use crate::base::diagnostic::{Diagnostic, grouped, shorten};
use crate::base::limits::{Run, keep_unless_halted};
use crate::base::value::{Items, Value};
use crate::lang::eval::{Breach, Domain, check_size};
use crate::lang::typing::rules::{Cell, Input};

const MAX_SHARED_WORDS: usize = 1 << 18;
/// One step that cannot poll, over this many cells or more, runs on a thread that a timeout need not wait for.
const LARGE: usize = 1 << 19;

/// The input being read.
#[derive(Clone, Copy)]
pub struct Wanted<'w> {
    pub input: &'w Input,
    pub domain: &'w Domain,
    /// The input's own, or a grid's square while that is read as an array.
    pub cells: &'w [Cell],
    pub words: &'w Words,
}

/// The words that have been read. One that comes again shares its value, so that a list of roads is as small and as
/// quick to compare as if its places had numbers.
#[derive(Default)]
pub struct Words(RefCell<FxHashMap<SmallVec<[u8; 16]>, Value>>);

impl<'w> Wanted<'w> {
    pub fn new(input: &'w Input, domain: &'w Domain, words: &'w Words) -> Self {
        Self { input, domain, cells: &input.type_.cells, words }
    }

    /// Whether this part of a cell is a character that may be a space.
    fn takes_spaces(self, part: usize) -> bool {
        matches!(self.cells[part], Cell::Char(Some(_))) && self.domain.parts[part].contains(' ' as i64)
    }

    /// The levels of brackets that one cell has in a literal.
    pub fn levels_in_a_cell(self) -> usize {
        match self.cells {
            [Cell::Grid(_)] => 2,
            [Cell::Lines] | [_, _, ..] => 1,
            _ => 0,
        }
    }

    /// Whether each character of this line is a cell, as in `0110`.
    pub fn has_cells_side_by_side(self, line: &str) -> bool {
        matches!(self.cells[0], Cell::Char(_))
            || matches!(self.cells[0], Cell::Bool) && !line.contains(char::is_alphabetic)
    }

    pub fn explain(self, breach: &Breach) -> String {
        self.domain.explain(breach, &self.input.name, &self.input.type_.ty)
    }

    pub fn check_size(self, cells: usize) -> Result<(), Diagnostic> {
        check_size(cells, self.input.type_.span).map_err(|error| error.help("give less input"))
    }
}

/// The items of an array, so far.
#[derive(Default)]
pub struct Gathered {
    pub items: Items,
    cells: usize,
}

impl Gathered {
    /// The array of the items that `fill` gathers.
    pub fn by(fill: impl FnOnce(&mut Self) -> Run<()>) -> Run<Value> {
        Ok(keep_unless_halted(Self::default(), fill)?.items.into())
    }
}

impl Scanner<'_> {
    pub fn input(&mut self, wanted: Wanted) -> Run<Value> {
        let start = self.ahead();
        let value = self.array(wanted, &wanted.domain.sizes)?;
        self.checked(wanted, value, start)
    }

    /// Refuses a value, read from `start` on, that is outside its type.
    pub fn checked(&self, wanted: Wanted, value: Value, start: usize) -> Run<Value> {
        if wanted.domain.distinct {
            self.claim(value.cells())?;
        }
        keep_unless_halted(value, |value| {
            let verdict = if value.cells() < LARGE {
                wanted.domain.check(value)
            } else {
                let (domain, value) = (wanted.domain.clone(), value.clone());
                self.limits.wait_for(move || domain.check(&value))?
            };
            Ok(verdict.map_err(|breach| self.error(start..self.at, wanted.explain(&breach)))?)
        })
    }

    /// Goes on to a line that has something left on it.
    pub fn find_line(&mut self, wanted: Wanted) -> Run<()> {
        let cell = &wanted.cells[0];
        if self.has_run_out(cell) {
            return Err(self.missing(wanted).into());
        }
        loop {
            let mut line = *self;
            line.end = self.at + self.line().len();
            if !line.has_run_out(cell) {
                return Ok(());
            }
            self.next_line();
            self.spend(1)?;
        }
    }

    pub fn missing(&self, wanted: Wanted) -> Diagnostic {
        let (name, place) =
            (&wanted.input.name, if self.end < self.source.text.len() { "line" } else { "input" });
        let lack = if wanted.input.type_.ty.depth() == 0 && wanted.cells.len() == 1 {
            "has a value"
        } else {
            "is complete"
        };
        let about = wanted.input.about.as_ref().map_or(String::new(), |about| format!(": {about}"));
        let sizes: Option<Vec<_>> = wanted.domain.sizes.iter().map(|size| size.map(grouped)).collect();
        let what = match sizes.filter(|sizes| !sizes.is_empty()) {
            Some(sizes) => format!("an array of size {}", sizes.join(" by ")),
            None => wanted.input.type_.ty.to_string(),
        };
        self.error_here(format!("the {place} ends before `{name}` {lack}"))
            .help(format!("`{name}` is {what}{about}"))
    }

    pub fn gather(&mut self, wanted: Wanted, array: &mut Gathered, item: Value) -> Run<()> {
        array.cells += item.cells();
        wanted.check_size(array.cells)?;
        if array.items.len() == array.items.capacity() {
            self.claim(array.items.len())?;
        }
        self.spend(item.cells())?;
        array.items.push(item);
        Ok(())
    }

    /// The array that has these last sizes of the input's, or a cell if there are none.
    pub fn array(&mut self, wanted: Wanted, sizes: &[Option<usize>]) -> Run<Value> {
        if let Some(value) = self.literal(wanted, sizes)? {
            return Ok(value);
        }
        let dimensions = wanted.domain.sizes.len();
        match sizes {
            [] => self.tuple(wanted),
            [Some(width)] if dimensions > 1 && wanted.cells.len() == 1 && wanted.takes_spaces(0) => {
                self.row(wanted, *width)
            }
            [Some(size), inner @ ..] => Gathered::by(|array| {
                let start = self.ahead();
                for _ in 0..*size {
                    let item = self.array(wanted, inner)?;
                    self.gather(wanted, array, item)?;
                }
                if let ([Some(width)], [_]) = (inner, wanted.cells)
                    && start < self.at
                    && !wanted.takes_spaces(0)
                    && !matches!(wanted.cells[0], Cell::Line | Cell::Lines | Cell::Grid(_))
                {
                    self.require_shape(wanted, start, [*size, *width])?;
                }
                Ok(())
            }),
            [None, inner @ ..] if wanted.input.type_.lines_of == dimensions.checked_sub(sizes.len()) => {
                self.table(wanted, inner)
            }
            [None, None, ..] => self.each_line(wanted, |scanner| scanner.array(wanted, &sizes[1..])),
            [None, inner @ ..] => {
                self.find_line(wanted)?;
                self.within(self.at..self.at + self.line().len(), |line| line.remaining_items(wanted, inner))
            }
        }
    }

    /// Items for as long as anything is left.
    fn remaining_items(&mut self, wanted: Wanted, sizes: &[Option<usize>]) -> Run<Value> {
        Gathered::by(|array| {
            while !self.has_run_out(&wanted.cells[0]) {
                let (from, item) = (self.at, self.array(wanted, sizes)?);
                if self.at == from {
                    let message =
                        format!("the items of `{}` are empty, so none can take this", wanted.input.name);
                    return Err(self.error(from..self.end, message).into());
                }
                self.gather(wanted, array, item)?;
            }
            Ok(())
        })
    }

    /// A row of a board that may hold spaces. Editors add and drop those at the end of a line unseen.
    fn row(&mut self, wanted: Wanted, width: usize) -> Run<Value> {
        let around = [self.source.text[..self.at].chars().next_back(), self.rest().chars().next()];
        let is_first_on_line = self.after_token || matches!(around, [None | Some('\n'), _] | [_, Some('\n')]);
        let mut row = Gathered::default();
        for column in 0..width {
            let is_cut_short = column > 0 && self.rest().chars().next().is_none_or(|c| c == '\n');
            let cell = if is_cut_short { Value::Int(' ' as i64) } else { self.cell(wanted, 0)? };
            self.gather(wanted, &mut row, cell)?;
        }
        if is_first_on_line && self.is_line_done() {
            self.take(self.line().len());
        }
        Ok(row.items.into())
    }

    /// The parts of a tuple, or the one cell that stands in its place.
    fn tuple(&mut self, wanted: Wanted) -> Run<Value> {
        if wanted.cells.len() == 1 {
            return self.cell(wanted, 0);
        }
        let part = |part: usize| {
            if matches!(wanted.cells[part], Cell::Word | Cell::Char(_)) {
                self.skip_comma();
            }
            self.cell(wanted, part)
        };
        (0..wanted.cells.len()).map(part).collect()
    }

    pub fn cell(&mut self, wanted: Wanted, part: usize) -> Run<Value> {
        let (cell, values) = (&wanted.cells[part], &wanted.domain.parts[part]);
        let token = match cell {
            Cell::Grid(_) => return self.grid(wanted),
            Cell::Line => return self.rest_of_line(wanted),
            Cell::Lines => return self.each_line(wanted, |scanner| scanner.rest_of_line(wanted)),
            Cell::Word => self.word_token(),
            Cell::Char(_) => self.character(wanted.takes_spaces(part)),
            Cell::Bool => {
                self.skip_to_number();
                if self.rest().starts_with(['0', '1']) { self.digit_token() } else { self.numeric_token() }
            }
            Cell::OneOf(..) => unreachable!("an input is never `one of`"),
            Cell::Int(..) | Cell::Label(_) => self.numeric_token(),
        };
        // A word may itself begin with `#`, so there a comment needs a space after its mark.
        let may_be_word = || {
            self.rest().trim_start().trim_start_matches(['#', '/']).starts_with(|c: char| !c.is_whitespace())
        };
        if cell.is_numeric() || !wanted.takes_spaces(part) && !may_be_word() {
            self.skip_comment();
        }
        let text = self.text(&token);
        let wrong = |what: &str| {
            let message = format!("`{}` needs {what}, not `{}`", wanted.input.name, shorten(text, 40));
            self.error(token.clone(), message)
        };
        let value = match (cell, text.chars().next()) {
            (_, None) if self.source.text[token.end..].starts_with(';') => {
                return Err(self
                    .error(token.end..token.end + 1, "a value is missing before this `;`".into())
                    .into());
            }
            (_, None) => return Err(self.missing(wanted).into()),
            (Cell::Word, _) => return self.word(wanted, text),
            (Cell::Char(_), Some(c)) => c as i64,
            (Cell::Bool, _) => match text.to_lowercase().as_str() {
                "0" | "false" => 0,
                "1" | "true" => 1,
                _ => return Err(wrong("a bool").help("write `true`, `false`, `0` or `1`").into()),
            },
            (Cell::Label(names), _) => names.find(text).ok_or_else(|| {
                wrong(&format!("a `{}` label", names.name))
                    .help(format!("the labels are {}", names.labels.join(", ")))
                    .suggest(text, names.labels.iter().map(String::as_str))
            })? as i64,
            _ => self.integer(&token).map_err(|help| wrong("an integer").help(help))?,
        };
        if values.contains(value) {
            return Ok(Value::Int(value));
        }
        Err(self.error(token, wanted.explain(&Breach::Bound { part, value: Value::Int(value) })).into())
    }

    /// A word, or the text between double quotes, which may have spaces in it and a comma after it.
    fn word_token(&mut self) -> Range<usize> {
        let word = self.token(char::is_whitespace);
        let Some(inner) = self.source.text[word.start..self.end].strip_prefix('"') else { return word };
        let Some((text, rest)) = inner.find(['"', '\n']).map(|length| inner.split_at(length)) else {
            return word;
        };
        let Some(after_quote) = rest.strip_prefix('"').filter(|_| !text.is_empty()) else { return word };
        let after_comma = after_quote.strip_prefix(',');
        let after = after_comma.unwrap_or(after_quote);
        let ends_word = |c: char| c.is_whitespace() || c == '"' && after_comma.is_some();
        if !after.chars().next().is_none_or(ends_word) {
            return word;
        }
        self.at = self.end - after.len();
        word.start + 1..word.start + 1 + text.len()
    }

    /// One digit, and any semicolon after it.
    fn digit_token(&mut self) -> Range<usize> {
        let digit = self.take(1);
        self.at += usize::from(self.rest().starts_with(';'));
        digit
    }

    pub fn word(&self, wanted: Wanted, text: &str) -> Run<Value> {
        let mut words = wanted.words.0.borrow_mut();
        if let Some(known) = words.get(text.as_bytes()) {
            return Ok(known.clone());
        }
        let word = self.as_text(wanted, text)?;
        if words.len() < MAX_SHARED_WORDS {
            words.insert(text.as_bytes().into(), word.clone());
        }
        Ok(word)
    }

    pub fn as_text(&self, wanted: Wanted, text: &str) -> Run<Value> {
        wanted.check_size(text.len())?;
        self.claim(text.len())?;
        if text.len() < LARGE {
            return Ok(Value::text(text));
        }
        let text = text.to_owned();
        Ok(self.limits.wait_for(move || Value::text(&text))?)
    }

    /// One character. Where a space can be one, only the space that ends a number or a word is skipped.
    fn character(&mut self, may_be_space: bool) -> Range<usize> {
        let after_token = std::mem::take(&mut self.after_token);
        if !may_be_space {
            self.skip(char::is_whitespace);
        } else if after_token {
            self.at +=
                if self.is_line_done() { self.line().len() } else { self.rest().starts_with(' ').into() };
        }
        self.skip(|c| c == '\n');
        self.take(self.rest().chars().next().map_or(0, char::len_utf8))
    }
}
