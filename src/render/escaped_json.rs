//! Writes JSON that is safe to show on a terminal and to split into lines.
//!
//! JSON requires escapes only below U+0020. This also escapes every other character that [`is_display_control`]
//! names, so a parser gets the same strings, and no reader sees a raw control.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

use crate::base::diagnostic::is_display_control;

/// The compact format of `serde_json`, with more escapes.
struct Escaping;

impl Formatter for Escaping {
    fn write_string_fragment<W: Write + ?Sized>(&mut self, writer: &mut W, text: &str) -> io::Result<()> {
        let mut written = 0;
        for (at, control) in text.char_indices().filter(|&(_, c)| is_display_control(c)) {
            // Every display control is below U+10000, so none needs a surrogate pair.
            write!(writer, "{}\\u{:04x}", &text[written..at], u32::from(control))?;
            written = at + control.len_utf8();
        }
        writer.write_all(&text.as_bytes()[written..])
    }
}

pub fn to_writer(writer: impl Write, value: &impl Serialize) -> serde_json::Result<()> {
    value.serialize(&mut Serializer::with_formatter(writer, Escaping))
}

pub fn to_string(value: &impl Serialize) -> String {
    let mut bytes = Vec::new();
    to_writer(&mut bytes, value).expect("plain data can be written to memory");
    String::from_utf8(bytes).expect("JSON is UTF-8")
}
