//! Regular expressions in JavaScript's spelling. Its flags and classes differ from ours, so all of them are spelt out.

use itertools::Itertools;
use regex_syntax::hir::{Class, Hir, HirKind, Look};

use crate::typing::rules::{Expr, Kind};

const ASCII_WORD: &str = "[0-9A-Za-z_]";
const WORD: &str = r"[\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control}]";

/// Whether a pattern is known before play begins.
pub fn is_fixed(pattern: &Expr) -> bool {
    matches!(pattern.kind, Kind::Literal(_) | Kind::Input(_) | Kind::Constant(_))
}

/// For the flag `u`. It is `None` if this is no regular expression.
pub fn for_javascript(pattern: &str) -> Option<String> {
    regex_syntax::parse(pattern).ok().as_ref().map(spell)
}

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
