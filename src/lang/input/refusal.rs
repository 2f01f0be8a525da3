//! Refuses a case that has been read, by the file's `accept` or an input's `among`, and shows the place in the input.

use std::ops::Range;

use itertools::Itertools;

use super::Reader;
use super::scanner::Scanner;
use crate::base::diagnostic::{Diagnostic, shorten};
use crate::base::limits::Run;
use crate::lang::eval::Machine;

/// The most items of an `among` that an error lists.
const LISTED: usize = 8;

impl Reader<'_> {
    /// Shows where the case that has been read from `start` on came from. If the message quotes a part of that case in
    /// backticks, it points at that part.
    pub(super) fn point_at_case(
        &self,
        error: Diagnostic,
        scanner: Option<&Scanner>,
        start: usize,
    ) -> Diagnostic {
        let narrowed = |text: &str, whole: Range<usize>| {
            let quoted = error.message().split('`').nth(1).filter(|quoted| !quoted.is_empty());
            let found = quoted
                .and_then(|quoted| Some((whole.start + text[whole.clone()].find(quoted)?, quoted.len())));
            found.map_or(whole, |(at, length)| at..at + length)
        };
        match (scanner, &self.given.named[..]) {
            (Some(scanner), _) if scanner.at > start => {
                let end = scanner.source.text[..scanner.at].trim_end().len().max(start);
                let place = narrowed(&scanner.source.text, start..end);
                scanner.prepared.locate(error, place)
            }
            (_, []) if self.rules.has_sample() => error.note("the inputs have their samples"),
            (_, []) => error.note("the inputs have their defaults"),
            (_, [(_, only)]) => {
                let place = narrowed(&only.text, 0..only.text.len());
                error.placed(place.into()).locate([only])
            }
            (_, named) => {
                let names = named.iter().map(|(_, source)| format!("`{}`", source.name)).join(", ");
                error.note(format!("the inputs are given by {names}"))
            }
        }
    }

    /// Refuses an input that is no item of its `among`. If it came from the text, it was read at `place`.
    pub(super) fn require_among(
        &self,
        machine: &mut Machine,
        index: usize,
        scanner: Option<&Scanner>,
        place: Range<usize>,
    ) -> Run<()> {
        let (input, value) = (&self.rules.inputs[index], &machine.case.inputs[index]);
        let Some(among) = &input.among else { return Ok(()) };
        let allowed = machine.run(among)?;
        if allowed.items().contains(value) {
            return Ok(());
        }
        let written = value.show(&input.type_.ty);
        let known = allowed.items().iter().unique().map(|item| item.show(&input.type_.ty)).collect_vec();
        let listed = known.iter().take(LISTED).join(", ") + if known.len() > LISTED { ", ..." } else { "" };
        let array = self.rules.quote(among.expr.span);
        let error = Diagnostic::new(format!(
            "`{}` is `{}`, which is not among `{}`",
            input.name,
            shorten(&written, 40),
            shorten(&array, 40)
        ))
        .help(if known.is_empty() { "there are none".into() } else { format!("there are {listed}") })
        .suggest(&written, known.iter().map(String::as_str));
        Err(match (self.given.named(index), scanner) {
            (Some(source), _) => error.placed((0..source.text.len()).into()).locate([source]),
            (_, Some(scanner)) if !place.is_empty() => {
                let start = place.end - scanner.text(&place).trim_start().len();
                scanner.prepared.locate(error, start..place.end)
            }
            _ => error,
        }
        .into())
    }
}
