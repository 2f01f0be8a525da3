//! Prepares an input's text for reading: it applies the file's `[[rewrite]]` rules and its `ignore`. Each edit is
//! recorded, so that an error still points into the text as the user wrote it.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::literal::from_opening_bracket;
use super::scanner::{Bookmark, Scanner};
use super::{Given, MAX_INPUT_BYTES};
use crate::base::diagnostic::{Diagnostic, Source, shorten};
use crate::base::limits::{Limits, Run};
use crate::base::value::Value;
use crate::lang::eval::pattern::Pattern;
use crate::lang::eval::{Case, Machine};
use crate::lang::typing::rules::{Input, Piece, Rewrite, Rules, Template};

/// A text as it is read, and the way back to the text that was given.
pub struct Prepared<'a> {
    original: &'a Source,
    pub source: Cow<'a, Source>,
    /// The edits of each pass over the text, in order.
    passes: Vec<Vec<Edit>>,
}

/// A replacement, as its bytes in the text before a pass and after it.
struct Edit {
    before: Range<usize>,
    after: Range<usize>,
}

impl<'a> Prepared<'a> {
    pub fn verbatim(original: &'a Source) -> Self {
        Self { original, source: Cow::Borrowed(original), passes: Vec::new() }
    }

    /// The whole text of a run that is `given` so much by name.
    pub fn new(original: &'a Source, given: &Given, rules: &Arc<Rules>, limits: &Limits) -> Run<Self> {
        let mut prepared = Self::verbatim(original);
        prepared.require_small(original.text.len())?;
        if let Some(first) = given.unnamed(rules).next() {
            prepared.flatten_literal(first, limits)?;
        }
        for rule in rules
            .rewrites
            .iter()
            .filter(|rule| rule.unless_set.is_none_or(|input| given.named(input).is_none()))
        {
            prepared.rewrite(rule, rules, limits)?;
        }
        if let Some(ignore) = &rules.ignore {
            prepared.empty_lines(&Pattern::new(ignore.clone()), limits)?;
        }
        // The file's own values must not stand in for a text that was meant as the input.
        if rules.expects_input() && prepared.source.text.trim().is_empty() && !original.text.trim().is_empty()
        {
            let given = Self::verbatim(original);
            let mut scanner = Scanner::new(&given, limits, Bookmark::default());
            scanner.skip(char::is_whitespace);
            let line = scanner.take(scanner.line().len());
            let error = scanner.error(line, "the puzzle ignores every line of this input".into());
            return Err(error.note("it takes each for a title or a comment").into());
        }
        Ok(prepared)
    }

    /// Points an error at the part of the original text that became `range`.
    pub fn locate(&self, error: Diagnostic, range: Range<usize>) -> Diagnostic {
        let original = self.passes.iter().rev().fold(range, |range, edits| {
            // A place inside a replacement stands for all that was replaced.
            let start = match edits[..edits.partition_point(|edit| edit.after.start <= range.start)].last() {
                Some(edit) if range.start < edit.after.end => edit.before.start,
                edit => edit.map_or(range.start, |edit| range.start - edit.after.end + edit.before.end),
            };
            let last = edits[..edits.partition_point(|edit| edit.after.start < range.end)].last();
            let end =
                last.map_or(range.end, |edit| range.end.saturating_sub(edit.after.end) + edit.before.end);
            if range.is_empty() { end..end } else { start..end.max(start) }
        });
        error.placed(original.into()).locate([self.original])
    }

    /// If the text is one literal of numbers whose depth is not that of `input`, writes it plainly, with a line for each
    /// innermost list or semicolon. So `[3, 5, 4]` can give three inputs, and a nested list a flat array.
    pub fn flatten_literal(&mut self, input: &Input, limits: &Limits) -> Run<()> {
        static GAP: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"^[^\[(]*[\[(][\s\[(]*|[\s,;\[\]()]+").expect("it is valid"));
        let text = self.source.text.trim_end().trim_end_matches(';');
        let is_numeric = input.type_.cells.iter().all(|cell| cell.is_numeric());
        let Some(literal) = from_opening_bracket(text).filter(|_| is_numeric) else { return Ok(()) };
        let mut depths = literal.chars().scan(0_isize, |depth, c| {
            *depth += isize::from(matches!(c, '[' | '(')) - isize::from(matches!(c, ']' | ')'));
            Some(*depth)
        });
        let is_one_literal = depths.position(|depth| depth == 0) == Some(literal.chars().count() - 1);
        let depth =
            literal.chars().filter(|c| !c.is_whitespace()).take_while(|c| matches!(c, '[' | '(')).count();
        let levels = input.type_.dimensions.len() + usize::from(input.type_.cells.len() > 1);
        if !is_one_literal || depth == levels || literal.trim_matches(['[', ']', ' ']).is_empty() {
            return Ok(());
        }
        let gaps = Pattern::new(GAP.clone()).find_all(&self.source.text, limits)?;
        self.replace(gaps, limits, |prepared, gap| {
            Ok(if prepared.source.text[gap].contains(['[', ']', '(', ')', ';']) { "\n" } else { " " }.into())
        })
    }

    fn rewrite(&mut self, rule: &Rewrite, rules: &Arc<Rules>, limits: &Limits) -> Run<()> {
        if let Some(condition) = &rule.condition
            && !Pattern::new(condition.clone()).is_match(&self.source.text, limits)?
        {
            return Ok(());
        }
        let matches = Pattern::new(rule.pattern.clone()).find_all(&self.source.text, limits)?;
        // The template is checked to use no input, so a case that has none will do.
        let case = Case::new(rules.clone(), 0);
        let mut machine = Machine::new(&case, limits);
        let mut render = |template: &Template, prepared: &Self, found: &Range<usize>| match &template.pieces[..]
        {
            [] => Ok(String::new()),
            [Piece::Prose(fixed)] => Ok(fixed.clone()),
            _ => {
                limits.claim(found.len() * size_of::<Value>())?;
                let groups = rule
                    .pattern
                    .captures_at(&prepared.source.text, found.start)
                    .expect("it has matched here");
                let groups = groups.iter().map(|group| Value::text(group.map_or("", |group| group.as_str())));
                let explain = |error: Diagnostic| {
                    error
                        .note(format!("in rewriting `{}`", shorten(&prepared.source.text[found.clone()], 60)))
                };
                machine.render_with(template, groups.collect()).map_err(|halt| halt.explain(explain))
            }
        };
        self.replace(matches, limits, |prepared, found| {
            match rule.refusal.as_ref().map(|refusal| render(refusal, prepared, &found)).transpose()? {
                Some(reason) if !reason.is_empty() => {
                    Err(prepared.locate(Diagnostic::new(reason), found).into())
                }
                _ => render(&rule.template, prepared, &found),
            }
        })
    }

    fn empty_lines(&mut self, ignore: &Pattern, limits: &Limits) -> Run<()> {
        let mut scanner = Scanner::new(self, limits, Bookmark::default());
        let mut ignored = Vec::new();
        while !scanner.rest().is_empty() {
            let line = scanner.line();
            if ignore.is_match(line, limits)? {
                ignored.push(scanner.at..scanner.at + line.len());
            }
            scanner.spend(line.len() + 1)?;
            scanner.next_line();
        }
        self.replace(ignored, limits, |_, _| Ok(String::new()))
    }

    /// Makes one pass, which replaces these ranges of the text. They are in order, and do not overlap.
    fn replace(
        &mut self,
        ranges: Vec<Range<usize>>,
        limits: &Limits,
        mut replacement: impl FnMut(&Self, Range<usize>) -> Run<String>,
    ) -> Run<()> {
        if ranges.is_empty() {
            return Ok(());
        }
        let old = &self.source.text;
        limits.claim(old.len() + ranges.len() * size_of::<Edit>())?;
        let (mut text, mut edits, mut copied) =
            (String::with_capacity(old.len()), Vec::with_capacity(ranges.len()), 0);
        for (before, count) in ranges.into_iter().zip(1_u64..) {
            let new = replacement(self, before.clone())?;
            if new != old[before.clone()] {
                text += &old[copied..before.start];
                self.require_small(text.len() + new.len())?;
                copied = before.end;
                edits.push(Edit { before, after: text.len()..text.len() + new.len() });
                text += &new;
            }
            if count % 1024 == 0 {
                limits.poll()?;
            }
        }
        text += &old[copied..];
        self.source = Cow::Owned(Source { name: self.original.name.clone(), text, base: self.original.base });
        self.passes.push(edits);
        Ok(())
    }

    fn require_small(&self, bytes: usize) -> Result<(), Diagnostic> {
        if bytes > MAX_INPUT_BYTES {
            return Err(Diagnostic::new(format!(
                "{} is larger than the limit of 64 MiB",
                self.original.name
            )));
        }
        Ok(())
    }
}
