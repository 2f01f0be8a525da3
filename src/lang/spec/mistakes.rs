//! Errors that name an author's likely mistake with TOML, in place of those of toml and serde.

use itertools::Itertools;
use toml::de::{DeTable, DeValue};

use crate::base::diagnostic::{Diagnostic, Span};

/// The top-level keys that are no tables, and so belong above the first header.
const LOOSE_KEYS: [&str; 9] =
    ["title", "about", "source", "format", "include", "cases", "stdin", "ignore", "accept"];

/// serde's words for the kinds of value, and an author's.
const JARGON: [(&str, &str); 8] = [
    ("invalid type: ", "found "),
    ("invalid value: ", "found "),
    ("found map", "found a table"),
    ("found sequence", "found an array"),
    ("expected a map", "expected a table"),
    ("expected a sequence", "expected an array"),
    ("expected u64", "expected a count"),
    ("expected i64", "expected an integer"),
];

pub fn explain(text: &str, error: &toml::de::Error) -> Diagnostic {
    let range = error.span().unwrap_or_default();
    let at = text.floor_char_boundary(range.start);
    let line = text[text[..at].rfind('\n').map_or(0, |end| end + 1)..].lines().next().unwrap_or_default();
    let (span, message) = (Span::from(range), error.message().trim());

    // serde quotes the offending word and then each one it would have taken.
    let mut quoted = message.split('`').skip(1).step_by(2);
    for (prefix, noun) in [("unknown field", "key"), ("unknown variant", "value")] {
        if message.starts_with(prefix) {
            let (word, known) = (quoted.next().unwrap_or_default(), quoted.collect_vec());
            if let Some(help) = pointer_to_games(word, &known) {
                return Diagnostic::at(span, format!("unknown {noun} `{word}`")).help(help);
            }
            let choices = known.iter().map(|name| format!("`{name}`")).join(", ");
            return Diagnostic::at(span, format!("unknown {noun} `{word}`"))
                .help(format!("the {noun}s here are {choices}"))
                .suggest(word, known);
        }
    }
    if message.starts_with("missing field") {
        let key = quoted.next().unwrap_or_default();
        return Diagnostic::at(span, format!("the key `{key}` is missing"))
            .help(format!("add `{key} = ...`"));
    }
    if message.contains("recursion depth") {
        return Diagnostic::at(span, "this is nested deeper than TOML's limit of 80 levels");
    }
    if message.contains("128, expected") || message.contains("overflow") {
        return Diagnostic::at(span, "this number does not fit in 64 bits");
    }
    let message = JARGON.iter().fold(message.to_owned(), |text, (theirs, ours)| text.replace(theirs, ours));
    let diagnostic = Diagnostic::at(span, &message);
    match hint(line.trim(), &message) {
        Some(help) => diagnostic.help(help),
        None => diagnostic,
    }
}

/// Where to find what an author is after, who has used a word of games or of chance where only `known` words may stand.
fn pointer_to_games(word: &str, known: &[&str]) -> Option<&'static str> {
    const OPPONENT: &str = "for an opponent, write `[game]` in place of `[goal]`; for the worst outcome of a `chance`, write `best = \"min-worst\"`";
    const CHANCE: &str = "for chance, give a `[[move]]` the key `chance = \"die in 1..6\"`, and a `weight` if the outcomes differ in their odds";
    let has = |parts: &[&str]| {
        parts.iter().any(|part| word.to_lowercase().replace(['-', '_', ' '], "").contains(part))
    };
    Some(match () {
        () if known.contains(&"min-sum")
            && has(&["minimax", "maximin", "minmax", "negamax", "worst", "win", "game", "advers"]) =>
        {
            OPPONENT
        }
        () if known.contains(&"min-sum") && has(&["expect", "average", "mean", "prob"]) => {
            "with a `chance` on a move, `best` is \"max-probability\", \"min-expected\", \"max-expected\" or \"min-worst\""
        }
        () if known.contains(&"chance") && has(&["player", "turn", "side"]) => {
            "in a `[game]` the players take turns: test `player` in `when`, and write `again` for an extra turn"
        }
        () if !known.contains(&"players")
            && !known.contains(&"won")
            && matches!(
                word,
                "players" | "player" | "opponent" | "won" | "lost" | "drawn" | "stuck" | "begins" | "winner"
            ) =>
        {
            "a game for two has a table `[game]` in place of `[goal]`, with the keys `players`, `begins`, `won`, `lost` and `drawn`"
        }
        () if !matches!(word, "chances" | "weights")
            && has(&["prob", "odds", "dice", "random", "outcome", "chance", "weight"]) =>
        {
            CHANCE
        }
        () => return None,
    })
}

fn hint(line: &str, message: &str) -> Option<String> {
    let (key, value) = line.split_once('=').map_or((line, ""), |(key, value)| (key.trim(), value.trim()));
    let header =
        line.split('#').next()?.trim().strip_prefix('[').map(|name| name.trim_matches(['[', ']', ' ']));
    let unquoted = value.split(['"', '\'']).step_by(2).join(" ");
    let has_thousands = unquoted.split(',').skip(1).any(|after| after.starts_with(char::is_numeric));
    Some(match header {
        Some(name @ ("move" | "example" | "rewrite")) if !line.starts_with("[[") => {
            format!("there may be several, so each is headed `[[{name}]]`")
        }
        Some(name) if line.starts_with("[[") && !matches!(name, "move" | "example" | "rewrite") => {
            format!("there is only one, headed `[{name}]`")
        }
        _ if line.contains(['“', '”', '‘', '’']) => {
            "replace the curly quotes with straight ones: \" or '".into()
        }
        _ if line.starts_with("```") => {
            "remove the lines of backticks that were around the pasted text".into()
        }
        _ if message.starts_with("found string")
            && ["a count", "an integer", "a boolean"].iter().any(|kind| message.ends_with(kind)) =>
        {
            "write it without quotes".into()
        }
        _ if key.contains('(') && !key.starts_with(['"', '\'']) => {
            format!("put a function's name and parameters in quotes: \"{key}\" = ...")
        }
        _ if message == "found an array, expected a string" && key == "do" => {
            "write the statements in one string, with `;` or a line end between them".into()
        }
        _ if message == "found an array, expected a string" && line.contains("type") => {
            "to choose among names, list them under `[enum]`, and give the enum's name as the type".into()
        }
        _ if message.starts_with("found a table, expected a string,") && value.starts_with('{') => {
            "there are no maps: list the keys under `[enum]`, and index an array by them".into()
        }
        _ if message.contains("floating point") => "numbers are whole: write `3`, not `3.0`".into(),
        _ if has_thousands && !unquoted.contains('[') => "write a number without commas".into(),
        _ if matches!(value, "True" | "False" | "TRUE" | "FALSE") => "write it in small letters".into(),
        _ if message.contains("duplicate") => "a table has each key once; rename or remove one".into(),
        _ if message.contains("escape") => {
            "write a backslash as `\\\\`, or put the string in single quotes".into()
        }
        _ if message.contains("basic string") => {
            "close the quotes; a string of several lines takes \"\"\"".into()
        }
        _ if message.contains("expected newline") && value.matches('"').count() > 2 => {
            "inside \"...\", write a text in single quotes: \"c == 'x'\"".into()
        }
        _ if !message.starts_with("found") && !value.is_empty() && !value.starts_with(['"', '\'', '[']) => {
            "put types and expressions in quotes, as in `when = \"a == 1\"`".into()
        }
        _ => return None,
    })
}

/// serde would fill a table's keys, in order, from an array that stands in its place.
pub fn refuse_arrays_as_tables(file: &DeTable) -> Result<(), Diagnostic> {
    let mut tables = file.iter().flat_map(|(key, value)| match (key.get_ref().as_ref(), value.get_ref()) {
        ("start" | "symmetry" | "goal" | "game" | "output", _) => vec![value],
        ("state", DeValue::Table(variables)) => variables.values().collect(),
        ("move" | "example" | "rewrite", DeValue::Array(entries)) => entries.iter().collect(),
        _ => Vec::new(),
    });
    match tables.find(|value| value.get_ref().is_array()) {
        Some(array) => Err(Diagnostic::at(array.span().into(), "found an array, expected a table")
            .help("write `{ key = value, ... }`, or a header in single brackets such as `[goal]`")),
        None => Ok(()),
    }
}

/// Replaces an error inside an entry such as `cases = "counted"` that has slipped under a table.
pub fn blame_misplaced_key(text: &str, error: Diagnostic) -> Diagnostic {
    let (Some(span), Ok(file)) = (error.span(), DeTable::parse(text)) else { return error };
    for (section, value) in file.get_ref() {
        let tables = match value.get_ref() {
            DeValue::Array(tables) => &tables[..],
            _ => std::slice::from_ref(value),
        };
        for (key, value) in tables.iter().filter_map(|table| table.get_ref().as_table()).flatten() {
            let (name, entry) = (key.get_ref(), key.span().start..value.span().end);
            let is_loose = LOOSE_KEYS.contains(&name.as_ref()) && !value.get_ref().is_table();
            if is_loose && entry.contains(&(span.start as usize)) {
                let message = format!("`{name}` has slipped under `[{}]`", section.get_ref());
                return Diagnostic::at(key.span().into(), message)
                    .note(format!("read as part of that table: {}", error.message()))
                    .help("move it above the first `[table]` of the file");
            }
        }
    }
    error
}

/// `"0110"` is one number, which would fill a whole array without a word.
pub fn refuse_row_of_digits(code: &str, span: Span) -> Result<(), Diagnostic> {
    match code.trim().as_bytes() {
        digits @ [b'0', _, ..] if digits.iter().all(u8::is_ascii_digit) => {
            Err(Diagnostic::at(span, "this number begins with a zero").help(
                "write a row of digits as an array, such as [0, 1, 1, 0], and a number without the zero",
            ))
        }
        _ => Ok(()),
    }
}

/// Gives better advice if `code`, which did not parse, looks like a board drawn in a string.
pub fn blame_picture(code: &str, error: Diagnostic) -> Diagnostic {
    let rows = code.lines().map(str::trim).filter(|row| !row.is_empty()).collect_vec();
    let is_walled = rows.iter().all(|row| row.starts_with('#'));
    let is_even = !code.contains('=') && rows.iter().map(|row| row.chars().count()).all_equal();
    if rows.len() < 2 || !(is_walled || is_even) {
        return error;
    }
    error
        .note("a string here is an expression, in which `#` starts a comment")
        .help(r##"write a board as an array of its rows: ["#S.", "#.E"]"##)
}
