//! A place in an input text, the steps from it to the next word or line, and errors that point there.

use std::ops::Range;

use super::numbers::looks_grouped;
use super::rewriting::Prepared;
use crate::base::diagnostic::{Diagnostic, Source, code_point, is_hidden, shorten};
use crate::base::limits::{Limits, Run};
use crate::base::value::Value;
use crate::lang::typing::rules::Cell;

/// Limits are polled about this many cells apart.
const POLL_EVERY: usize = 4096;

#[derive(Clone, Copy)]
pub struct Scanner<'a> {
    pub prepared: &'a Prepared<'a>,
    pub source: &'a Source,
    pub limits: &'a Limits,
    pub at: usize,
    /// The end of the text, or of the part that is being read, such as the line of a `[] T`.
    pub end: usize,
    /// Whether the last thing read was a number or a word, which something has to end.
    pub after_token: bool,
    /// Whether errors will be thrown away, so that no time should go on finding their lines.
    pub is_tentative: bool,
    /// Whether a bracket must begin a literal, even if the texts in it have no quotes.
    pub reads_bare_literals: bool,
    pub unpolled: usize,
}

/// Where a scanner has got to between two cases.
#[derive(Clone, Copy, Default)]
pub struct Bookmark {
    at: usize,
    after_token: bool,
}

pub fn is_separator(c: char) -> bool {
    c.is_whitespace() || c == ','
}

impl<'a> Scanner<'a> {
    pub fn new(
        prepared: &'a Prepared<'a>,
        limits: &'a Limits,
        Bookmark { at, after_token }: Bookmark,
    ) -> Self {
        let (source, end) = (&*prepared.source, prepared.source.text.len());
        Self {
            prepared,
            source,
            limits,
            at,
            end,
            after_token,
            is_tentative: false,
            reads_bare_literals: false,
            unpolled: 0,
        }
    }

    pub fn bookmark(&self) -> Bookmark {
        Bookmark { at: self.at, after_token: self.after_token }
    }

    /// Where the next thing that is not white space begins.
    pub fn ahead(&self) -> usize {
        self.end - self.rest().trim_start().len()
    }

    pub fn is_done(&self) -> bool {
        let mut ahead = *self;
        ahead.skip(is_separator);
        // After a grid, a line that begins with `#` is more likely a row than a comment.
        if self.after_token {
            ahead.skip_to_number();
        }
        ahead.rest().is_empty()
    }

    /// Whether nothing is left that could be a cell of this kind.
    pub fn has_run_out(&self, cell: &Cell) -> bool {
        match cell {
            _ if cell.is_numeric() => Self { after_token: true, ..*self }.is_done(),
            _ => self.rest().chars().all(char::is_whitespace),
        }
    }

    /// Whether these words come next.
    pub fn comes_to(&self, words: &[String]) -> bool {
        let ahead = self.rest().split(is_separator).filter(|word| !word.is_empty());
        !words.is_empty() && ahead.take(words.len()).eq(words)
    }

    /// The number of cases.
    pub fn count(&mut self) -> Result<u64, Diagnostic> {
        let token = self.numeric_token();
        self.skip_comment();
        self.text(&token).parse().map_err(|_| {
            self.error(token, "the input must start with the number of cases".into())
                .help("the puzzle says `cases = \"counted\"`")
        })
    }

    /// Refuses anything that is left after `what`.
    pub fn finish(&mut self, what: &str) -> Result<(), Diagnostic> {
        if !self.is_done() {
            return Err(self.left_over(what));
        }
        self.at = self.end;
        Ok(())
    }

    /// The error for the next word, which should not follow `what`.
    pub fn left_over(&mut self, what: &str) -> Diagnostic {
        let token = self.token(is_separator);
        let message = format!("`{}` is left over after {what}", shorten(self.text(&token), 40));
        let has_thousands =
            !self.is_tentative && self.source.text[..token.end].split_whitespace().any(looks_grouped);
        let help = if has_thousands {
            "a comma separates two numbers: write 1500, not 1,500"
        } else {
            "remove it, or check the sizes given before it"
        };
        self.error(token, message).help(help)
    }

    /// An error just after the last thing that was read.
    pub fn error_here(&self, message: String) -> Diagnostic {
        let at = self.source.text[..self.at].trim_end().len();
        self.error(at..at, message)
    }

    pub fn rest(&self) -> &'a str {
        &self.source.text[self.at..self.end]
    }

    pub fn text(&self, range: &Range<usize>) -> &'a str {
        &self.source.text[range.clone()]
    }

    pub fn error(&self, range: Range<usize>, message: String) -> Diagnostic {
        if self.is_tentative {
            return Diagnostic::new(message);
        }
        let hidden =
            self.source.text.get(range.clone()).and_then(|text| text.chars().find(|&c| is_hidden(c)));
        let error = self.prepared.locate(Diagnostic::new(message), range);
        match hidden {
            Some(c) => {
                error.note(format!("{} is a hidden character, which an editor may not show", code_point(c)))
            }
            None => error,
        }
    }

    pub fn skip(&mut self, skipped: impl Fn(char) -> bool) {
        self.at = self.end - self.rest().trim_start_matches(skipped).len();
    }

    pub fn take(&mut self, bytes: usize) -> Range<usize> {
        self.at += bytes;
        self.at - bytes..self.at
    }

    pub fn token(&mut self, separates: fn(char) -> bool) -> Range<usize> {
        self.skip(separates);
        self.after_token = true;
        self.take(self.rest().find(separates).unwrap_or(self.rest().len()))
    }

    /// What is left of this line.
    pub fn line(&self) -> &'a str {
        self.rest().split('\n').next().unwrap_or_default()
    }

    /// Whether only white space is left of this line.
    pub fn is_line_done(&self) -> bool {
        self.rest().chars().find(|&c| c == '\n' || !c.is_whitespace()).is_none_or(|c| c == '\n')
    }

    /// Whether a part of this line has been read, and a part is left.
    pub fn is_within_line(&self) -> bool {
        !self.is_line_done() && !self.source.text[..self.at].ends_with('\n')
    }

    /// Whether a blank line lies between what has been read and what is left.
    pub fn is_at_blank_line(&self) -> bool {
        let after_last = &self.source.text[self.source.text[..self.at].trim_end().len()..];
        after_last.chars().take_while(|c| c.is_whitespace()).filter(|&c| c == '\n').nth(1).is_some()
    }

    /// Goes to the start of the next line, and says whether it has anything on it.
    pub fn next_line(&mut self) -> bool {
        self.at = self.end.min(self.at + self.line().len() + 1);
        self.after_token = false;
        !self.is_line_done()
    }

    /// Steps over the comma that ends a number, which would else begin the text after it.
    pub fn skip_comma(&mut self) {
        if self.after_token && self.rest().starts_with(',') {
            self.at += 1;
        }
    }

    /// Runs `read` on no more than this part of the text.
    pub fn within<T>(&mut self, part: Range<usize>, read: impl FnOnce(&mut Self) -> Run<T>) -> Run<T> {
        let end = std::mem::replace(&mut self.end, part.end);
        self.at = part.start;
        let result = read(self);
        self.end = end;
        result
    }

    /// Counts work, so that a long input notices the limits.
    pub fn spend(&mut self, steps: usize) -> Run<()> {
        self.unpolled += steps;
        if self.unpolled >= POLL_EVERY {
            self.unpolled = 0;
            self.limits.poll()?;
        }
        Ok(())
    }

    /// Makes sure that there is memory for this many cells.
    pub fn claim(&self, cells: usize) -> Run<()> {
        Ok(self.limits.claim(cells.saturating_mul(size_of::<Value>()))?)
    }
}
