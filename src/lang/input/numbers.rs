//! Reads an integer, and notices the ways of writing numbers that would be misread: `1,500`, `1,5;2,5`, and a table
//! whose lines are not its rows.

use std::num::{IntErrorKind, ParseIntError};
use std::ops::Range;

use itertools::Itertools;

use super::comments::without_comment;
use super::scanner::{Scanner, is_separator};
use super::values::Wanted;
use crate::base::diagnostic::{Diagnostic, Source, counted, is_hidden};

/// A row of more cells than this may be wrapped over several lines of equal length.
const LONG_ROW: usize = 16;
/// Lines of this many cells or more, and then a shorter one, are a text that is wrapped with no heed to its rows.
const LONG_LINE: usize = 10;

/// Whether a word reads like `1,500`.
pub fn looks_grouped(word: &str) -> bool {
    let mut groups = word.trim_start_matches(['-', '+']).trim_end_matches(',').split(',');
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    groups
        .next()
        .is_some_and(|first| (1..=3).contains(&first.len()) && is_digits(first) && !first.starts_with('0'))
        && groups.clone().next().is_some()
        && groups.all(|group| group.len() == 3 && is_digits(group))
}

/// The first word that reads like `1,500`, and the text with each such word made one number. It is `None` if there is no
/// such word, or if a word such as `12,5` shows that this text separates numbers with commas.
pub fn with_thousands_joined(source: &Source) -> Option<(Range<usize>, Source)> {
    if !source.text.contains(',') {
        return None;
    }
    let (mut text, mut first) = (String::new(), None);
    for piece in source.text.split_inclusive(char::is_whitespace) {
        let word = piece.trim_end().trim_end_matches(',');
        if looks_grouped(word) {
            first.get_or_insert(text.len()..text.len() + word.len());
            text += &(word.replace(',', "") + &piece[word.len()..]);
        } else if word
            .bytes()
            .tuple_windows()
            .any(|(a, b, c)| a.is_ascii_digit() && b == b',' && c.is_ascii_digit())
        {
            return None;
        } else {
            text += piece;
        }
    }
    Some((first?, Source { name: source.name.clone(), text, base: source.base }))
}

/// The error for a word like `1,500` in an input that can be read both ways.
pub fn ambiguous_comma(source: &Source, word: Range<usize>) -> Diagnostic {
    let written = &source.text[word.clone()];
    let (one, several) = (written.replace(',', ""), written.replace(',', " "));
    Diagnostic::at(word.into(), format!("`{written}` can be one number, or several with commas between them"))
        .help(format!("write {one}, or else {several}"))
        .locate([source])
}

impl Scanner<'_> {
    /// The next number, bool or label. A semicolon ends it too, and comment lines before it are passed over.
    pub fn numeric_token(&mut self) -> Range<usize> {
        self.skip_to_number();
        let token = self.token(|c| is_separator(c) || c == ';');
        self.at += usize::from(self.rest().starts_with(';'));
        token
    }

    pub fn skip_to_number(&mut self) {
        self.skip(is_separator);
        while self.is_at_comment_line() {
            self.at += self.line().len();
            self.skip(is_separator);
        }
    }

    /// The integer at `token`, or else advice.
    pub fn integer(&self, token: &Range<usize>) -> Result<i64, &'static str> {
        let (text, all) = (self.text(token), &self.source.text);
        let is_digit = |c: char| c.is_ascii_digit();
        let (before, after) = (&all[..token.start], &all[token.end..self.end]);
        let follows_comma = before.strip_suffix(',').is_some_and(|before| before.ends_with(is_digit));
        if text.len() == 3 && text.starts_with('0') && follows_comma {
            return Err("a comma separates two numbers: write 1000, not 1,000");
        }
        let before_comma =
            before.trim_end_matches(' ').strip_suffix(',').map(|before| before.trim_end_matches(' '));
        let is_first_field_empty = before.ends_with("\n,") && after.starts_with(',');
        if is_first_field_empty || before_comma.is_some_and(|before| before.ends_with(',')) {
            return Err("the field before it is empty: fill that in, or take out a comma");
        }
        // A spreadsheet that separates by semicolons writes a decimal comma, and some programs end a row with a semicolon.
        let is_mixed = match after.starts_with(';') {
            true => before.trim_end_matches([',', ' ', '\t']).ends_with(is_digit),
            false => {
                before.trim_end_matches(' ').ends_with(';')
                    && after.trim_start_matches([',', ' ', '\t']).starts_with(is_digit)
            }
        };
        if is_mixed {
            return Err(
                "separate all the numbers of a line in one way, and write each row on a line of its own",
            );
        }
        text.parse().map_err(|error: ParseIntError| match error.kind() {
            IntErrorKind::PosOverflow | IntErrorKind::NegOverflow => "it does not fit in 64 bits",
            _ if text.contains(is_hidden) => "delete it, or type the number again",
            _ if text.contains(['“', '”', '‘', '’', '"', '\'']) => {
                "remove the quotes; a shell understands only straight ones"
            }
            _ if text.contains(['−', '–']) => "write the plain minus sign, `-`",
            _ if text.contains('.') && text.parse::<f64>().is_ok() => "numbers are whole: write 3, not 3.0",
            _ => "write plain digits, with white space or commas between numbers",
        })
    }

    /// Refuses a table of `height` rows of `width` cells, just read from `start` on, if its lines make another rectangle,
    /// or if it has a line for each row but they differ in length.
    pub fn require_shape(
        &self,
        wanted: Wanted,
        start: usize,
        [height, width]: [usize; 2],
    ) -> Result<(), Diagnostic> {
        let lines = || {
            self.source.text[start..self.at]
                .lines()
                .map(without_comment)
                .filter(|line| !line.trim().is_empty())
        };
        let cells_in = |line: &str| match wanted.cells[0].is_numeric() && !wanted.has_cells_side_by_side(line)
        {
            true => line.split(|c| is_separator(c) || c == ';').filter(|cell| !cell.is_empty()).count(),
            false if wanted.has_cells_side_by_side(line) => line
                .chars()
                .filter(|&c| !is_separator(c) || c == ',' && !wanted.cells[0].is_numeric())
                .count(),
            false => line.split_whitespace().count(),
        };
        let lengths = lines().map(cells_in).collect_vec();
        if lengths.len() <= 1 || lengths.iter().sum::<usize>() != width * height {
            return Ok(());
        }
        let (full_lines, last) = (&lengths[..lengths.len() - 1], lengths[lengths.len() - 1]);
        let is_wrapped_evenly =
            |length: usize| length == 1 || width > LONG_ROW && width.is_multiple_of(length);
        let written = match full_lines.iter().copied().all_equal_value() {
            Ok(length) if length == last && (length == width || is_wrapped_evenly(length)) => return Ok(()),
            Ok(length) if length == last => format!("{} of {length}", counted(lengths.len(), "line")),
            Ok(length) if length > last && length >= LONG_LINE => return Ok(()),
            _ if lengths.len() != height => return Ok(()),
            _ => format!("lines of {}", lengths.iter().dedup().take(4).join(" and ")),
        };
        let message = format!(
            "`{}` has {} of {width}, but this is {written}",
            wanted.input.name,
            counted(height, "row")
        );
        Err(self
            .error(start..self.at, message)
            .help("write each row on a line of its own, and check the sizes"))
    }
}
