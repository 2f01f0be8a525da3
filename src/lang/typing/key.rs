//! What a move's `key` may come to.

use crate::base::diagnostic::{Diagnostic, Span, shorten};

pub const ARROWS: [&str; 4] = ["up", "down", "left", "right"];

/// The key that a filled template names. An empty one names none.
pub fn key_named(text: &str, span: Span) -> Result<Option<String>, Diagnostic> {
    match text.chars().count() {
        0 => Ok(None),
        1 => Ok(Some(text.to_owned())),
        _ if ARROWS.contains(&text.to_lowercase().as_str()) => Ok(Some(text.to_lowercase())),
        _ => Err(Diagnostic::at(span, format!("`{}` is not a key", shorten(text, 40)))
            .help("a key is one character, or `up`, `down`, `left` or `right`")),
    }
}
