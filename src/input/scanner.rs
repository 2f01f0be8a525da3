//! Reads values from an input text, as their types direct.

use std::num::IntErrorKind;
use std::ops::Range;

use super::MAX_INPUT_BYTES;
use crate::diagnostic::{Diagnostic, Source, Span, grouped, shorten};
use crate::eval::{Breach, Domain, Values, check_size};
use crate::limits::{Limits, Run};
use crate::typing::rules::{Cell, Input};
use crate::value::{Items, Value};

pub struct Scanner<'a> {
    source: &'a Source,
    at: usize,
    /// The end of the text, or of the line while `[] T` is read.
    end: usize,
    /// Whether the last thing read was a number or a word, which something has to end.
    after_token: bool,
}

/// The input being read.
#[derive(Clone, Copy)]
struct Wanted<'w> {
    input: &'w Input,
    domain: &'w Domain,
    limits: &'w Limits,
}

impl Wanted<'_> {
    /// Whether a space is one of the characters that a cell may hold.
    fn takes_spaces(self) -> bool {
        matches!(&self.domain.parts[0], letters @ Values::Alphabet(_) if letters.contains(' ' as i64))
    }
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || c == ','
}

impl<'a> Scanner<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self { source, at: 0, end: source.text.len(), after_token: false }
    }

    pub fn offset(&self) -> usize {
        self.at
    }

    pub fn check_size(&self) -> Result<(), Diagnostic> {
        if self.source.text.len() <= MAX_INPUT_BYTES {
            return Ok(());
        }
        Err(Diagnostic::new(format!("{} is larger than the limit of 64 MiB", self.source.name)))
    }

    pub fn is_done(&self) -> bool {
        self.rest().chars().all(is_separator)
    }

    /// Whether nothing is left that could be a cell of this kind.
    pub fn has_run_out(&self, cell: &Cell) -> bool {
        match cell {
            Cell::Char(_) | Cell::Word | Cell::Grid => self.rest().chars().all(char::is_whitespace),
            _ => self.is_done(),
        }
    }

    /// Whether these words come next.
    pub fn comes_to(&self, words: &[String]) -> bool {
        let ahead = self.rest().split(is_separator).filter(|word| !word.is_empty());
        !words.is_empty() && ahead.take(words.len()).eq(words)
    }

    /// The number of cases.
    pub fn count(&mut self) -> Result<u64, Diagnostic> {
        let token = self.token(is_separator);
        self.text(&token).parse().map_err(|_| {
            self.error(token, "the input must start with the number of cases".into())
                .help("the puzzle says `cases = \"counted\"`")
        })
    }

    /// Refuses anything that is left after `what`.
    pub fn finish(&mut self, what: &str) -> Result<(), Diagnostic> {
        let token = self.token(is_separator);
        if token.is_empty() {
            return Ok(());
        }
        let message = format!("`{}` is left over after {what}", shorten(self.text(&token), 40));
        let has_thousands = self.source.text[..token.end].split_whitespace().any(looks_grouped);
        let help = if has_thousands {
            "a comma separates two numbers: write 1500, not 1,500"
        } else {
            "remove it, or check the sizes given before it"
        };
        Err(self.error(token, message).help(help))
    }

    /// An error just after the last thing that was read.
    pub fn error_here(&self, message: String) -> Diagnostic {
        let at = self.source.text[..self.at].trim_end().len();
        self.error(at..at, message)
    }

    pub fn input(&mut self, input: &Input, domain: &Domain, limits: &Limits) -> Run<Value> {
        let start = self.end - self.rest().trim_start().len();
        let value = self.array(Wanted { input, domain, limits }, &domain.sizes)?;
        domain.check(&value).map_err(|breach| {
            self.error(start..self.at, domain.explain(&breach, &input.name, &input.type_.ty))
        })?;
        Ok(value)
    }

    fn rest(&self) -> &'a str {
        &self.source.text[self.at..self.end]
    }

    fn text(&self, range: &Range<usize>) -> &'a str {
        &self.source.text[range.clone()]
    }

    fn error(&self, range: Range<usize>, message: String) -> Diagnostic {
        Diagnostic::at(range.into(), message).locate([self.source])
    }

    fn skip(&mut self, skipped: impl Fn(char) -> bool) {
        self.at = self.end - self.rest().trim_start_matches(skipped).len();
    }

    fn take(&mut self, bytes: usize) -> Range<usize> {
        self.at += bytes;
        self.at - bytes..self.at
    }

    fn token(&mut self, separates: fn(char) -> bool) -> Range<usize> {
        self.skip(separates);
        self.after_token = true;
        self.take(self.rest().find(separates).unwrap_or(self.rest().len()))
    }

    /// What is left of this line.
    fn line(&self) -> &'a str {
        self.rest().split('\n').next().unwrap_or_default()
    }

    /// Whether only white space is left of this line.
    fn is_line_done(&self) -> bool {
        self.rest().chars().find(|&c| c == '\n' || !c.is_whitespace()).is_none_or(|c| c == '\n')
    }

    /// Goes to the start of the next line, and says whether it has anything on it.
    fn next_line(&mut self) -> bool {
        self.at = self.end.min(self.at + self.line().len() + 1);
        !self.is_line_done()
    }

    /// Goes on to a line that has something left on it.
    fn find_line(&mut self, wanted: Wanted) -> Result<(), Diagnostic> {
        let cell = &wanted.input.type_.cells[0];
        if self.has_run_out(cell) {
            return Err(self.missing(wanted));
        }
        while (Self { end: self.at + self.line().len(), ..*self }).has_run_out(cell) {
            self.next_line();
        }
        Ok(())
    }

    fn missing(&self, wanted: Wanted) -> Diagnostic {
        let (name, place) =
            (&wanted.input.name, if self.end < self.source.text.len() { "line" } else { "input" });
        let lack = if wanted.input.type_.ty.depth() == 0 { "has a value" } else { "is complete" };
        let about = wanted.input.about.as_ref().map_or(String::new(), |about| format!(": {about}"));
        let sizes: Option<Vec<_>> = wanted.domain.sizes.iter().map(|size| size.map(grouped)).collect();
        let what = match sizes.filter(|sizes| !sizes.is_empty()) {
            Some(sizes) => format!("an array of size {}", sizes.join(" by ")),
            None => wanted.input.type_.ty.to_string(),
        };
        self.error_here(format!("the {place} ends before `{name}` {lack}"))
            .help(format!("`{name}` is {what}{about}"))
    }

    fn array(&mut self, wanted: Wanted, sizes: &[Option<usize>]) -> Run<Value> {
        let [size, inner @ ..] = sizes else {
            return match wanted.input.type_.cells.len() {
                1 => self.cell(wanted, 0),
                parts => (0..parts).map(|part| self.cell(wanted, part)).collect(),
            };
        };
        if let (Some(width), [], [_, _, ..]) = (size, inner, &wanted.domain.sizes[..])
            && wanted.takes_spaces()
        {
            return self.row(wanted, *width);
        }
        let (end, is_lines) = (self.end, size.is_none() && inner.first() == Some(&None));
        if size.is_none() {
            self.find_line(wanted)?;
            self.end = if is_lines { end } else { self.at + self.line().len() };
        }
        let (mut items, mut cells) = (Items::new(), 0);
        while match size {
            Some(size) => items.len() < *size,
            None if is_lines => items.is_empty() || self.next_line(),
            None => !self.has_run_out(&wanted.input.type_.cells[0]),
        } {
            let (from, item) = (self.at, self.array(wanted, inner)?);
            if size.is_none() && !is_lines && self.at == from {
                let message =
                    format!("the items of `{}` are empty, so none can take this", wanted.input.name);
                return Err(self.error(from..self.end, message).into());
            }
            cells += item.cells();
            check_size(cells, wanted.input.type_.span).map_err(|error| error.help("give less input"))?;
            items.push(item);
            if items.len() % 4096 == 0 {
                wanted.limits.poll()?;
            }
        }
        self.end = end;
        Ok(items.into())
    }

    /// A row of a board that may hold spaces. Editors add and drop those at the end of a line unseen.
    fn row(&mut self, wanted: Wanted, width: usize) -> Run<Value> {
        let around = [self.source.text[..self.at].chars().next_back(), self.rest().chars().next()];
        let is_first_on_line = self.after_token || matches!(around, [None | Some('\n'), _] | [_, Some('\n')]);
        let cell = |column| match column > 0 && self.rest().chars().next().is_none_or(|c| c == '\n') {
            true => Ok(Value::Int(' ' as i64)),
            false => self.cell(wanted, 0),
        };
        let row = (0..width).map(cell).collect();
        if is_first_on_line && self.is_line_done() {
            self.take(self.line().len());
        }
        row
    }

    fn cell(&mut self, wanted: Wanted, part: usize) -> Run<Value> {
        let Wanted { input, domain, .. } = wanted;
        let (cell, values) = (&input.type_.cells[part], &domain.parts[part]);
        let token = match cell {
            Cell::Grid => return self.grid(wanted),
            Cell::Word => self.token(char::is_whitespace),
            Cell::Char(_) => self.character(wanted.takes_spaces()),
            Cell::Bool => {
                self.skip(is_separator);
                if self.rest().starts_with(['0', '1']) { self.take(1) } else { self.token(is_separator) }
            }
            Cell::Int(..) | Cell::Label(_) => self.token(is_separator),
        };
        let text = self.text(&token);
        let wrong = |what: &str| {
            self.error(token.clone(), format!("`{}` needs {what}, not `{}`", input.name, shorten(text, 40)))
        };
        let value = match (cell, text.chars().next()) {
            (_, None) => return Err(self.missing(wanted).into()),
            (Cell::Word, _) => {
                return Ok(check_size(text.len(), input.type_.span).map(|()| Value::text(text))?);
            }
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
        Err(self
            .error(token, domain.explain(&Breach::Bound { part, value }, &input.name, &input.type_.ty))
            .into())
    }

    /// The integer at `token`, or else advice.
    fn integer(&self, token: &Range<usize>) -> Result<i64, &'static str> {
        let text = self.text(token);
        let after_comma = self.source.text[..token.start].strip_suffix(',');
        if text.len() == 3
            && text.starts_with('0')
            && after_comma.is_some_and(|before| before.ends_with(|c: char| c.is_ascii_digit()))
        {
            return Err("a comma separates two numbers: write 1000, not 1,000");
        }
        text.parse().map_err(|error: std::num::ParseIntError| match error.kind() {
            IntErrorKind::PosOverflow | IntErrorKind::NegOverflow => "it does not fit in 64 bits",
            _ if text.contains(['“', '”', '‘', '’', '"', '\'']) => {
                "remove the quotes; a shell understands only straight ones"
            }
            _ if text.contains(['−', '–']) => "write the plain minus sign, `-`",
            _ if text.contains('.') && text.parse::<f64>().is_ok() => "numbers are whole: write 3, not 3.0",
            _ => "write plain digits, with white space or commas between numbers",
        })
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

    fn grid(&mut self, wanted: Wanted) -> Run<Value> {
        self.find_line(wanted)?;
        if self.at > 0 && !self.source.text[..self.at].ends_with('\n') {
            self.skip(char::is_whitespace);
        }
        let (mut rows, start) = (Vec::new(), self.at);
        while rows.is_empty() || self.next_line() {
            let line = self.line();
            let row = if line.ends_with('\t') { line.trim_end() } else { line };
            if let Some(tab) = row.find('\t') {
                let message =
                    format!("a tab has no fixed width, so it cannot be part of `{}`", wanted.input.name);
                return Err(self
                    .error(self.at + tab..self.at + tab + 1, message)
                    .help("write spaces")
                    .into());
            }
            check_size(self.at - start + row.len(), wanted.input.type_.span)?;
            rows.push(Value::text(row));
        }
        Ok(rectangle(&rows, wanted.input.type_.span)?)
    }
}

/// Whether a word reads like `1,500`.
fn looks_grouped(word: &str) -> bool {
    let mut groups = word.split(',');
    word.contains(',')
        && groups.next().is_some_and(|first| first.len() <= 3)
        && groups.all(|group| group.len() == 3)
}

/// Rows of text, padded with spaces to the longest.
pub fn rectangle(rows: &[Value], span: Span) -> Result<Value, Diagnostic> {
    let width = rows.iter().map(|row| row.items().len()).max().unwrap_or(0);
    check_size(width.saturating_mul(rows.len()), span)?;
    let spaces = std::iter::repeat(Value::Int(' ' as i64));
    Ok(rows
        .iter()
        .map(|row| row.items().iter().cloned().chain(spaces.clone()).take(width).collect())
        .collect())
}
