//! Reads the value of one input that is given by name, as with `--set`.

use super::literal::from_opening_bracket;
use super::numbers::{ambiguous_comma, with_thousands_joined};
use super::rewriting::Prepared;
use super::scanner::{Bookmark, Scanner};
use super::values::Wanted;
use crate::base::diagnostic::Source;
use crate::base::limits::{Halt, Limits, Run, unless_failed};
use crate::base::value::Value;
use crate::lang::typing::rules::Cell;

pub fn read(source: &Source, wanted: Wanted, limits: &Limits) -> Run<Value> {
    let is_one_word = wanted.domain.sizes.is_empty() && matches!(wanted.cells, [Cell::Word]);
    let value = match read_whole(source, wanted, limits, false) {
        // The value has its own ends, so a name such as New York needs no quotes.
        Err(Halt::Error(_)) if is_one_word && source.text.trim().lines().count() == 1 => {
            Value::text(source.text.trim())
        }
        // The program prints a list of words without quotes, and a bracket that is no part of a word can only begin one.
        Err(Halt::Error(_)) if from_opening_bracket(&source.text).is_some() => {
            read_whole(source, wanted, limits, true)?
        }
        plain => plain?,
    };
    if wanted.cells.iter().all(Cell::is_numeric)
        && let Some((word, joined)) = with_thousands_joined(source)
        && unless_failed(read_whole(&joined, wanted, limits, false))?.is_some()
    {
        return Err(ambiguous_comma(source, word).into());
    }
    Ok(value)
}

fn read_whole(source: &Source, wanted: Wanted, limits: &Limits, reads_bare_literals: bool) -> Run<Value> {
    let mut prepared = Prepared::verbatim(source);
    prepared.flatten_literal(wanted.input, limits)?;
    let mut scanner = Scanner { reads_bare_literals, ..Scanner::new(&prepared, limits, Bookmark::default()) };
    let value = scanner.input(wanted)?;
    scanner.finish(&format!("`{}`", wanted.input.name))?;
    Ok(value)
}
