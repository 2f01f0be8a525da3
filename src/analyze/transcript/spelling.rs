//! Whether a text begins with a move's name, and how nearly it spells it.

use super::skip;
use crate::base::diagnostic::one_line;

/// The nearest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    Exact,
    /// With other spaces, or typographic signs.
    SameCase,
    OtherCase,
}

/// A name at the beginning of a text.
#[derive(Clone, Copy)]
pub struct Match<'n, 't> {
    pub name: &'n str,
    pub likeness: Likeness,
    /// The text after it.
    pub rest: &'t str,
}

/// A character that is not white space, as a keyboard has it.
struct Sign {
    plain: char,
    follows_space: bool,
    /// Where it ends in its text.
    end: usize,
}

/// What follows `name` at the beginning of `text`, which may have its control characters spelt out as they are printed.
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

/// A name never ends in the middle of a number.
pub fn find<'n, 't>(text: &'t str, name: &'n str) -> Option<Match<'n, 't>> {
    let exact = strip(text, name).map(|rest| Match { name, likeness: Likeness::Exact, rest });
    exact.or_else(|| resemble(text, name)).filter(|found| !splits_number(name, found.rest))
}

/// Whether a cut between these two would fall inside a number.
pub fn splits_number(before: &str, after: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    before.ends_with(is_digit) && after.starts_with(is_digit)
}

fn resemble<'n, 't>(text: &'t str, name: &'n str) -> Option<Match<'n, 't>> {
    let (mut written, mut likeness) = (signs(text), Likeness::SameCase);
    let mut last: Option<Sign> = None;
    for wanted in signs(skip(name)) {
        let sign = written.next()?;
        if sign.plain != wanted.plain {
            likeness = Likeness::OtherCase;
        }
        let is_spaced_well = last.is_none_or(|last| may_stand_for(last.plain, &sign, &wanted));
        if !is_spaced_well || !sign.plain.to_lowercase().eq(wanted.plain.to_lowercase()) {
            return None;
        }
        last = Some(sign);
    }
    Some(Match { name, likeness, rest: &text[last?.end..] })
}

/// Space beside punctuation is free. Elsewhere none may be added, as `R 2` is not `R2`, and it may be left out
/// only between a word and a number.
fn may_stand_for(before: char, written: &Sign, wanted: &Sign) -> bool {
    let is_by_punctuation = !before.is_alphanumeric() || !written.plain.is_alphanumeric();
    let joins_word_and_number = !written.follows_space && before.is_numeric() != written.plain.is_numeric();
    written.follows_space == wanted.follows_space || is_by_punctuation || joins_word_and_number
}

fn signs(text: &str) -> impl Iterator<Item = Sign> {
    let visible = text.char_indices().filter(|(_, c)| !c.is_whitespace());
    visible.flat_map(|(at, c)| {
        let (follows_space, end) = (text[..at].ends_with(char::is_whitespace), at + c.len_utf8());
        let (first, second) = if c == '→' { ('-', Some('>')) } else { (plain(c), None) };
        let second = second.map(|plain| Sign { plain, follows_space: false, end });
        std::iter::once(Sign { plain: first, follows_space, end }).chain(second)
    })
}

/// The character that was typed, before a word processor or a web page set it.
fn plain(c: char) -> char {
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
