//! The built-in functions on texts, which take real input apart.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::pattern::Pattern;
use super::{Machine, check_size};
use crate::base::diagnostic::{Diagnostic, Span, shorten};
use crate::base::limits::{Limits, Run};
use crate::base::value::{Ty, Value};
use crate::lang::typing::rules::TextFunction;

/// How many compiled regular expressions a thread keeps.
const KEPT_REGEXES: usize = 64;
/// The limits are polled after so many items of a result.
const POLL_EVERY: usize = 1 << 10;

pub fn apply(machine: &mut Machine, function: TextFunction, arguments: &[Value], span: Span) -> Run<Value> {
    let ty = if matches!(arguments[0], Value::Int(_)) { Ty::Char } else { Ty::text() };
    let texts: Vec<_> = arguments.iter().map(|argument| argument.show(&ty)).collect();
    let (text, other) = (texts[0].as_str(), texts.get(1).map_or("", String::as_str));
    let refuse_empty = |name: &str| match other.is_empty() {
        true => Err(Diagnostic::at(span, format!("`{name}` cannot look for an empty text"))),
        false => Ok(()),
    };
    let limits = machine.limits;
    let value: Value = match function {
        TextFunction::Ints => array_of(integers(text).map(|digits| Ok(number(digits, span)?)), limits)?,
        TextFunction::Number => number(text.trim(), span)?,
        TextFunction::Words => texts_of(text.split_whitespace(), limits)?,
        TextFunction::Split => {
            refuse_empty("split")?;
            texts_of(text.split(other), limits)?
        }
        TextFunction::Matches => matches(text, other, span, limits)?,
        TextFunction::Replace => {
            refuse_empty("replace")?;
            machine.reserve(text.matches(other).count().saturating_mul(arguments[2].items().len()), span)?;
            text_value(&text.replace(other, &texts[2]), limits)?
        }
        TextFunction::Upper => recased(&arguments[0], text_value(&text.to_uppercase(), limits)?),
        TextFunction::Lower => recased(&arguments[0], text_value(&text.to_lowercase(), limits)?),
        TextFunction::Find => Value::Int(text.find(other).map_or(-1, |at| text[..at].chars().count() as i64)),
    };
    check_size(value.cells(), span)?;
    Ok(value)
}

/// A text as a value, if the limit on memory leaves room for it.
pub fn text_value(text: &str, limits: &Limits) -> Run<Value> {
    limits.claim(text.chars().count() * size_of::<Value>())?;
    Ok(Value::text(text))
}

fn texts_of<'t>(texts: impl Iterator<Item = &'t str>, limits: &Limits) -> Run<Value> {
    array_of(texts.map(|text| text_value(text, limits)), limits)
}

/// Polls the limits as an array grows. A short text takes many times more memory as an item than inside a long text.
fn array_of(items: impl Iterator<Item = Run<Value>>, limits: &Limits) -> Run<Value> {
    let polled = items.zip(1_usize..).map(|(item, count)| {
        if count % POLL_EVERY == 0 {
            limits.poll()?;
        }
        item
    });
    polled.collect()
}

/// A character stays a character, and so stays as it is if its other case is several, as that of `ß` is.
fn recased(before: &Value, after: Value) -> Value {
    match (before, after) {
        (Value::Int(_), after) if after.items().len() == 1 => after.items()[0].clone(),
        (Value::Int(_), _) => before.clone(),
        (_, after) => after,
    }
}

/// Each run of digits, with the minus sign before it unless that follows a digit.
fn integers(text: &str) -> impl Iterator<Item = &str> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let digits = end + text[end..].find(|c: char| c.is_ascii_digit())?;
        let unsigned =
            text[..digits].strip_suffix(['-', '−']).filter(|before| end == 0 || before.len() > end);
        end = text[digits..].find(|c: char| !c.is_ascii_digit()).map_or(text.len(), |length| digits + length);
        Some(&text[unsigned.map_or(digits, str::len)..end])
    })
}

fn number(text: &str, span: Span) -> Result<Value, Diagnostic> {
    use std::num::IntErrorKind::{NegOverflow, PosOverflow};
    text.replacen('−', "-", 1).parse().map(Value::Int).map_err(|error: std::num::ParseIntError| {
        let text = Value::text(&shorten(text, 40)).literal(&Ty::text());
        match error.kind() {
            PosOverflow | NegOverflow => {
                Diagnostic::at(span, format!("overflow: {text} does not fit in 64 bits"))
            }
            _ => Diagnostic::at(span, format!("{text} is not an integer"))
                .help("`ints` finds the integers in a longer text"),
        }
    })
}

fn matches(text: &str, pattern: &str, span: Span, limits: &Limits) -> Run<Value> {
    thread_local!(static COMPILED: RefCell<FxHashMap<String, Pattern>> = RefCell::default());
    COMPILED.with_borrow_mut(|compiled| {
        if !compiled.contains_key(pattern) {
            if compiled.len() == KEPT_REGEXES {
                compiled.clear();
            }
            compiled.insert(pattern.to_owned(), Pattern::compile(pattern, span, limits)?);
        }
        let ranges = compiled[pattern].find_all(text, limits)?;
        texts_of(ranges.into_iter().map(|range| &text[range]), limits)
    })
}
