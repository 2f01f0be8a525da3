//! Matches a move's name against the beginning of a text, exactly or with differences of case, spacing and typography.

use super::skip;
use crate::base::diagnostic::one_line;

/// How closely a text spells a name. Closer sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Closeness {
    Exact,
    /// The text differs only in spacing, or in typographic characters such as curly quotes.
    SameCase,
    OtherCase,
}

/// A name at the beginning of a text.
#[derive(Clone, Copy)]
pub struct Match<'n, 't> {
    pub name: &'n str,
    pub closeness: Closeness,
    /// The text after the name.
    pub rest: &'t str,
}

/// A character other than white space, with typographic forms replaced by their plain equivalents.
struct NormalizedChar {
    plain: char,
    follows_space: bool,
    /// The byte offset at which the character ends in its text.
    end: usize,
}

/// The text after `name`, if `text` begins with it. The name's control characters may be escaped, as they are in
/// output.
pub fn strip<'t>(text: &'t str, name: &str) -> Option<&'t str> {
    match one_line(name) {
        shown if shown == name => strip_words(text, name),
        shown => strip_words(text, &shown).or_else(|| strip_words(text, name)),
    }
}

/// What follows the words of `name` at the beginning of `text`. One run of white space matches another.
fn strip_words<'t>(text: &'t str, name: &str) -> Option<&'t str> {
    let mut words = skip(name).split_whitespace();
    let rest = text.strip_prefix(words.next()?)?;
    words.try_fold(rest, |rest, word| rest.strip_prefix(char::is_whitespace)?.trim_start().strip_prefix(word))
}

/// Matches `name` at the beginning of `text`, exactly if possible. A match never ends in the middle of a number.
pub fn find<'n, 't>(text: &'t str, name: &'n str) -> Option<Match<'n, 't>> {
    let exact = strip(text, name).map(|rest| Match { name, closeness: Closeness::Exact, rest });
    exact.or_else(|| find_inexact(text, name)).filter(|found| !splits_number(name, found.rest))
}

/// Whether the boundary between `before` and `after` falls inside a number.
pub fn splits_number(before: &str, after: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    before.ends_with(is_digit) && after.starts_with(is_digit)
}

fn find_inexact<'n, 't>(text: &'t str, name: &'n str) -> Option<Match<'n, 't>> {
    let (mut written, mut closeness) = (normalized_chars(text), Closeness::SameCase);
    let mut last: Option<NormalizedChar> = None;
    for wanted in normalized_chars(skip(name)) {
        let found = written.next()?;
        if found.plain != wanted.plain {
            closeness = Closeness::OtherCase;
        }
        let is_spaced_well = last.is_none_or(|last| spacing_matches(last.plain, &found, &wanted));
        if !is_spaced_well || !found.plain.to_lowercase().eq(wanted.plain.to_lowercase()) {
            return None;
        }
        last = Some(found);
    }
    Some(Match { name, closeness, rest: &text[last?.end..] })
}

/// Whether the spacing before `written` is acceptable where the name has `wanted`. Any spacing will do next to
/// punctuation. Elsewhere no space may be added, as `R 2` is not `R2`, and a space may be left out only between a word
/// and a number.
fn spacing_matches(before: char, written: &NormalizedChar, wanted: &NormalizedChar) -> bool {
    let is_by_punctuation = !before.is_alphanumeric() || !written.plain.is_alphanumeric();
    let joins_word_and_number = !written.follows_space && before.is_numeric() != written.plain.is_numeric();
    written.follows_space == wanted.follows_space || is_by_punctuation || joins_word_and_number
}

fn normalized_chars(text: &str) -> impl Iterator<Item = NormalizedChar> {
    let visible = text.char_indices().filter(|(_, c)| !c.is_whitespace());
    visible.flat_map(|(at, c)| {
        let (follows_space, end) = (text[..at].ends_with(char::is_whitespace), at + c.len_utf8());
        let (first, second) = if c == '→' { ('-', Some('>')) } else { (plain(c), None) };
        let second = second.map(|plain| NormalizedChar { plain, follows_space: false, end });
        std::iter::once(NormalizedChar { plain: first, follows_space, end }).chain(second)
    })
}

/// Undoes the typographic substitutions that word processors and web pages make, such as curly quotes and dashes.
pub fn plain(c: char) -> char {
    /// How far the full-width forms are from ASCII.
    const FULL_WIDTH: u32 = '！' as u32 - '!' as u32;
    match c {
        '’' | '‘' | '′' | 'ʼ' | '´' | '`' => '\'',
        '“' | '”' | '″' => '"',
        '‐'..='―' | '−' => '-',
        '×' | '∗' => '*',
        '÷' | '⁄' => '/',
        '²' => '2',
        '³' => '3',
        '！'..='～' => char::from_u32(u32::from(c) - FULL_WIDTH).unwrap_or(c),
        _ => c,
    }
}
