//! The key under which a browser keeps a player's moves and record for one level.
//!
//! The key is a hash of the rules, the level's setting and its first start, so a record belongs to its level on whichever
//! page that stands, and no file name counts. The text that is hashed is a stored format: if it changes for the same
//! rules and level, players lose their records. `tests/suite/documents.rs` pins some keys.

use itertools::Itertools;
use regex_syntax::hir::{Class, Hir, HirKind, Look};
use serde_json::{Value as Json, json};
use xxhash_rust::xxh3::xxh3_64;

const ASCII_WORD: &str = "[0-9A-Za-z_]";
const WORD: &str = r"[\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control}]";

/// `patterns` has the regular expression of each `matches`. In the key they stand in for the setting's automata, whose
/// states depend on the version of the library that builds them.
pub fn of_level(program: &Json, setting: &Json, patterns: &[String], start: Option<&Json>) -> String {
    let spelt = |pattern: &String| Some(json!([spell(&regex_syntax::parse(pattern).ok()?), pattern]));
    let mut setting = setting.clone();
    setting["patterns"] = patterns.iter().filter_map(spelt).collect();
    format!("{:016x}", xxh3_64(json!([program, setting, start]).to_string().as_bytes()))
}

/// A pattern with its flags and classes written out. This text is only hashed, and nothing runs it.
fn spell(hir: &Hir) -> String {
    let escaped = |c: char| format!("\\u{{{:x}}}", u32::from(c));
    let class = |ranges: Vec<[char; 2]>| {
        format!("[{}]", ranges.into_iter().map(|ends| ends.map(escaped).join("-")).format(""))
    };
    match hir.kind() {
        HirKind::Empty => String::new(),
        HirKind::Literal(text) => String::from_utf8_lossy(&text.0).chars().map(escaped).collect(),
        HirKind::Class(Class::Unicode(set)) => class(set.iter().map(|it| [it.start(), it.end()]).collect()),
        HirKind::Class(Class::Bytes(set)) => {
            class(set.iter().map(|it| [it.start(), it.end()].map(char::from)).collect())
        }
        HirKind::Look(look) => assertion(*look),
        HirKind::Repetition(repeated) => {
            let most = repeated.max.map(|most| most.to_string()).unwrap_or_default();
            let lazily = if repeated.greedy { "" } else { "?" };
            format!("(?:{}){{{},{most}}}{lazily}", spell(&repeated.sub), repeated.min)
        }
        HirKind::Capture(group) => spell(&group.sub),
        HirKind::Concat(parts) => parts.iter().map(spell).collect(),
        HirKind::Alternation(choices) => format!("(?:{})", choices.iter().map(spell).format("|")),
    }
}

/// `W` stands for a character of a word.
fn assertion(look: Look) -> String {
    let spelling = match look {
        Look::Start => "^",
        Look::End => "$",
        Look::StartLF => r"(?<![^\n])",
        Look::EndLF => r"(?![^\n])",
        Look::StartCRLF => r"(?<![^\r\n])(?!(?<=\r)\n)",
        Look::EndCRLF => r"(?![^\r\n])(?!(?<=\r)\n)",
        Look::WordAscii | Look::WordUnicode => "(?:(?<=W)(?!W)|(?<!W)(?=W))",
        Look::WordAsciiNegate | Look::WordUnicodeNegate => "(?:(?<=W)(?=W)|(?<!W)(?!W))",
        Look::WordStartAscii | Look::WordStartUnicode => "(?<!W)(?=W)",
        Look::WordEndAscii | Look::WordEndUnicode => "(?<=W)(?!W)",
        Look::WordStartHalfAscii | Look::WordStartHalfUnicode => "(?<!W)",
        Look::WordEndHalfAscii | Look::WordEndHalfUnicode => "(?!W)",
    };
    let is_ascii = regex_syntax::hir::LookSet::singleton(look).contains_word_ascii();
    spelling.replace('W', if is_ascii { ASCII_WORD } else { WORD })
}
