//! Errors and warnings that point at a place in a source text.
//!
//! Every stage reports through [`Diagnostic`], so every message has the same parts: the cause, the place
//! and, where one is known, the fix.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use regex::Regex;

/// How many characters of a long line are shown on each side of an error.
const CONTEXT: usize = 50;

/// A range of bytes. The sources of one puzzle are laid end to end, so an offset also names its source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn to(self, last: Self) -> Self {
        Self { start: self.start, end: last.end }
    }
}

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Self {
        Self { start: range.start as u32, end: range.end as u32 }
    }
}

/// A named text: a puzzle file, an input, or an expression from the command line.
#[derive(Clone, Debug)]
pub struct Source {
    pub name: String,
    pub text: String,
    /// The offset of the first byte.
    pub base: usize,
}

impl Source {
    /// Drops the differences that editors make and authors cannot see.
    pub fn new(name: &str, text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        Self { name: name.to_owned(), text: text.replace(['\u{a0}', '\u{202f}'], " "), base: 0 }
    }

    /// The name without any folders, for documents that are sent to other people.
    pub fn file_name(&self) -> &str {
        Path::new(&self.name).file_name().and_then(|name| name.to_str()).unwrap_or_default()
    }

    pub fn end(&self) -> usize {
        self.base + self.text.len()
    }

    fn range(&self, span: Span) -> Option<Range<usize>> {
        let start = (span.start as usize).checked_sub(self.base).filter(|&at| at <= self.text.len())?;
        let end = (span.end as usize).saturating_sub(self.base).max(start);
        Some(self.text.floor_char_boundary(start)..self.text.ceil_char_boundary(end))
    }

    /// The text at `span`, if it lies in this source.
    pub fn quote(&self, span: Span) -> Option<&str> {
        self.range(span).map(|range| &self.text[range])
    }
}

/// The part of one line that a message shows.
#[derive(Clone, Debug)]
struct Excerpt {
    name: String,
    line: usize,
    column: usize,
    text: String,
    marked: Range<usize>,
}

impl Excerpt {
    fn new(source: &Source, span: Span) -> Option<Self> {
        let range = source.range(span)?;
        let (above, below) = source.text.split_at(range.start);
        let before = above.rsplit('\n').next()?;
        let rest = below.split('\n').next()?;
        let (marked, after) = rest.split_at(range.len().min(rest.len()));
        let column = before.chars().count();

        let before: String = match column.checked_sub(CONTEXT + 20) {
            Some(_) => "...".chars().chain(before.chars().skip(column - CONTEXT)).collect(),
            None => before.to_owned(),
        };
        let mut text = reveal(&before).into_owned();
        let start = text.len();
        text += &reveal(&shorten(marked, CONTEXT + 20));
        let end = text.len();
        text += &reveal(&shorten(after, CONTEXT));
        let line = above.matches('\n').count() + 1;
        Some(Self { name: source.name.clone(), line, column: column + 1, text, marked: start..end })
    }
}

/// Something wrong with a puzzle file, an input or a move.
///
/// It displays as a compiler's error does: the cause, the file, line and column, the line itself with
/// the place marked, and a hint.
#[derive(Clone, Debug)]
pub struct Diagnostic(Box<Parts>);

#[derive(Clone, Debug, Default)]
struct Parts {
    warning: bool,
    message: String,
    span: Option<Span>,
    excerpt: Option<Excerpt>,
    notes: Vec<String>,
    help: Option<String>,
}

impl Diagnostic {
    /// The cause alone, in one line.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Parts { message: message.into(), ..Parts::default() }))
    }

    pub(crate) fn at(span: Span, message: impl Into<String>) -> Self {
        let mut diagnostic = Self::new(message);
        diagnostic.0.span = Some(span);
        diagnostic
    }

    pub(crate) fn warning(mut self) -> Self {
        self.0.warning = true;
        self
    }

    pub(crate) fn note(mut self, note: impl Into<String>) -> Self {
        self.0.notes.push(note.into());
        self
    }

    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Replaces the help with "did you mean", if one of `known` is close to `word`.
    pub(crate) fn suggest<'a>(self, word: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        match nearest(word, known) {
            Some(name) => self.help(format!("did you mean `{name}`?")),
            None => self,
        }
    }

    pub(crate) fn placed(mut self, span: Span) -> Self {
        self.0.span = Some(span);
        self
    }

    pub(crate) fn span(&self) -> Option<Span> {
        self.0.span
    }

    /// Copies in the line that the span points at. Does nothing if that has been done.
    pub(crate) fn locate<'a>(mut self, sources: impl IntoIterator<Item = &'a Source>) -> Self {
        if let Some(span) = self.0.span.take() {
            self.0.excerpt = sources.into_iter().find_map(|source| Excerpt::new(source, span));
        }
        self
    }

    pub(crate) fn render(&self, renderer: Renderer) -> String {
        let Parts { warning, message, excerpt, notes, help, .. } = &*self.0;
        let level = if *warning { Level::WARNING } else { Level::ERROR };
        let mut group = Group::with_title(level.primary_title(brief(message)));
        if let Some(Excerpt { name, line, text, marked, .. }) = excerpt {
            let mark = AnnotationKind::Primary.span(marked.clone());
            group =
                group.element(Snippet::source(text).path(one_line(name)).line_start(*line).annotation(mark));
        }
        let notes = notes.iter().map(|note| Level::NOTE.message(brief(note)));
        let help = help.iter().map(|help| Level::HELP.message(brief(help)));
        let rendered = renderer.term_width(300).render(&[group.elements(notes).elements(help)]);
        let Some(Excerpt { line, column, text, marked, .. }) = excerpt else { return rendered };
        // The renderer counts columns in what it is shown, which may be only a part of the line.
        let counted = text[..marked.start].chars().count() + 1;
        rendered.replacen(&format!(":{line}:{counted}\n"), &format!(":{line}:{column}\n"), 1)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.render(Renderer::plain()))
    }
}

impl std::error::Error for Diagnostic {}

/// A sentence that may quote anything, made fit to show on one line.
fn brief(text: &str) -> String {
    let words: Vec<_> = shorten(text, 1000).split(' ').map(|word| shorten(word, 200).into_owned()).collect();
    one_line(&reveal(&words.join(" "))).into_owned()
}

/// The known name that `word` is most likely a slip for.
fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = shorten(word, 64).to_lowercase();
    let distance = |name: &str| strsim::osa_distance(&word, &shorten(name, 64).to_lowercase());
    let (edits, name) = known.into_iter().map(|name| (distance(name), name)).min()?;
    (edits <= word.chars().count() / 3).then_some(name)
}

/// At most `limit` characters of `text`, with dots for the rest.
pub fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((cut, _)) => format!("{}...", &text[..cut]).into(),
        None => text.into(),
    }
}

/// Whether a character cannot be seen, or cannot be told from a space.
pub fn is_hidden(c: char) -> bool {
    static HIDDEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}\u{2800}]").expect("this is a class")
    });
    match c {
        '\n' | '\t' => false,
        _ if c.is_ascii() => c.is_control(),
        _ => HIDDEN.is_match(c.encode_utf8(&mut [0; 4])),
    }
}

/// `U+200B`
pub fn code_point(c: char) -> String {
    format!("U+{:04X}", u32::from(c))
}

/// Names each hidden character, since a message about one makes no sense otherwise.
fn reveal(text: &str) -> Cow<'_, str> {
    if !text.contains(is_hidden) {
        return text.into();
    }
    text.chars().map(|c| if is_hidden(c) { format!("<{}>", code_point(c)) } else { c.into() }).collect()
}

/// Whether a character changes how the text around it is displayed: it may drive a terminal, end a line, or reorder
/// what follows. Joiners and variation selectors do not count, since emoji and many scripts need them.
pub fn is_display_control(c: char) -> bool {
    let is_line_or_paragraph_separator = matches!(c, '\u{2028}' | '\u{2029}');
    // Unicode's `Bidi_Control`, and the deprecated controls of mirroring and shaping at U+206A to U+206F.
    let is_bidirectional =
        matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{206f}');
    c.is_control() || is_line_or_paragraph_separator || is_bidirectional
}

/// Makes a user's text of any number of lines safe to show: every display control but `\n` and tab is spelt out.
pub fn printable(text: &str) -> Cow<'_, str> {
    spell_out(text, |c| is_display_control(c) && c != '\n' && c != '\t')
}

/// Like [`printable`], for a name or another field that takes one line: `\n` is spelt out too, so that the rest of the
/// field cannot pass for a line of its own.
pub fn one_line(text: &str) -> Cow<'_, str> {
    spell_out(text, |c| is_display_control(c) && c != '\t')
}

fn spell_out(text: &str, is_unsafe: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&is_unsafe) {
        return text.into();
    }
    let spelling = |c: char| match c {
        _ if !is_unsafe(c) => c.to_string(),
        '\n' => r"\n".into(),
        _ => c.escape_unicode().to_string(),
    };
    text.chars().map(spelling).collect()
}

/// A number with commas between its thousands.
pub fn grouped(number: impl ToString) -> String {
    let mut digits = number.to_string();
    for at in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(at, ',');
    }
    digits
}

/// "1 state", "25,955 states".
pub fn counted(number: impl ToString, noun: &str) -> String {
    let number = grouped(number);
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}
