//! Decides where a puzzle's input comes from, and warns when that may not be what the user meant.
//!
//! Only the puzzle file and the command line decide whether standard input is read, and it is then read to its end. So
//! no answer depends on how fast a pipe's writer is. Unread data on standard input is an error if some input falls back
//! to the file's sample or default, since the data was probably meant for that input.

use std::io::IsTerminal;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;

use super::options::{Needs, Target};
use super::stdin::StdinKind;
use super::{console, files};
use crate::base::diagnostic::{Diagnostic, Source};
use crate::base::limits::{Limits, Run};
use crate::lang::input::{Given, Reader};
use crate::lang::typing::rules::{Cases, Cell, Input, Rules, Stdin};

/// How long to wait for data on a pipe that will not be read, since its writer may have started at the same moment as
/// this program.
const GRACE: Duration = Duration::from_millis(100);

impl Target {
    /// The text from which to read the inputs that `--set` does not give. With `None`, they take their samples or
    /// defaults.
    pub fn input_text(
        &self,
        rules: &Rules,
        given: &Given,
        needs: &Needs,
        limits: &Limits,
    ) -> Run<Option<Source>> {
        let source = match (&self.input, &self.input_file) {
            (Some(text), _) => Source::new("--input", text),
            (_, Some(path)) if needs.takes_stdin && path == Path::new("-") => {
                return Err(Diagnostic::new("standard input cannot hold both the input and the moves")
                    .help("give the input with `--input`, or in a file")
                    .into());
            }
            (_, Some(path)) => files::read_input(path, limits)?,
            (None, None) => return self.standard_input(rules, given, needs, limits),
        };
        if is_blank(&source) && can_run_sample(rules, given) && rules.expects_input() {
            return if self.sample { Ok(None) } else { Err(empty_input_error(&source).into()) };
        }
        if is_blank(&source) && self.input_file.is_some() {
            console::note(&format!("{} is empty", source.name));
        }
        Ok(Some(source))
    }

    /// All of standard input, if the inputs need it or the file asks for it.
    fn standard_input(
        &self,
        rules: &Rules,
        given: &Given,
        needs: &Needs,
        limits: &Limits,
    ) -> Run<Option<Source>> {
        let is_available = !needs.takes_stdin && !std::io::stdin().is_terminal();
        if given.unnamed(rules).any(|input| input.fallback(true).is_none()) {
            let source = is_available.then(|| files::read_input(Path::new("-"), limits)).transpose()?;
            let source = source.filter(|source| !is_blank(source) || matches!(rules.cases, Cases::Until(_)));
            return Ok(Some(source.ok_or_else(|| self.missing_input_error(rules, given))?));
        }
        let uses_sample = given.uses_sample(rules);
        let is_wanted = match rules.stdin {
            _ if self.sample || !can_run_sample(rules, given) => false,
            _ if given.unnamed(rules).any(|input| input.fallback(uses_sample).is_none()) => true,
            Some(Stdin::Always) => true,
            Some(Stdin::UnlessSet) => given.named.is_empty(),
            Some(Stdin::Never) | None => false,
        };
        if !is_wanted || !is_available || StdinKind::of_stdin().is_none() {
            return Ok(None);
        }
        let awaited = format!(
            "waiting for {} on standard input; `--sample` runs the puzzle's own sample instead",
            listed(given.unnamed(rules))
        );
        let source = files::await_stdin(&awaited, limits)?;
        if is_blank(&source) { Err(empty_input_error(&source).into()) } else { Ok(Some(source)) }
    }

    /// Fails if standard input holds unread data while some input falls back to the file's sample or default.
    pub fn refuse_unread_stdin(
        &self,
        rules: &Arc<Rules>,
        given: &Given,
        needs: &Needs,
        limits: &Limits,
    ) -> Result<(), Diagnostic> {
        let has_read = given.text.is_some() && self.input.is_none();
        let is_settled = has_read || self.sample || needs.takes_stdin;
        let Some(kind) = StdinKind::of_stdin().filter(|_| !is_settled) else { return Ok(()) };
        let (read, left_out) = split_inputs(rules, given, limits);
        // In a shell loop that reads boards from a pipe and passes each to `--input`, this program inherits that pipe.
        // The inputs that such a loop leaves out are only options, so the data is not meant for them.
        let has_board = read.iter().any(|input| is_board(input));
        if left_out.is_empty() || kind == StdinKind::Pipe && has_board {
            return Ok(());
        }
        let left_out = listed(left_out);
        let grace = limits.time_left().map_or(GRACE, |left| GRACE.min(left / 2));
        if rules.stdin == Some(Stdin::Never) || !kind.has_data(grace) {
            if given.text.is_none() {
                console::note("using the inputs' defaults; to read standard input, give `--input-file -`");
            }
            return Ok(());
        }
        let remedy = match self.input {
            Some(_) => {
                "to read it, give the other inputs with `--set`, and `--input-file -` in place of `--input`"
            }
            None => "to read it, give `--input-file -`",
        };
        Err(Diagnostic::new("standard input holds data that would not be read")
            .note(format!("the puzzle's own value would be used for {left_out}"))
            .help(format!("{remedy}; to leave it alone, give `--sample` or `< /dev/null`")))
    }

    /// Notes about typed inputs that are valid but probably mistakes, such as a file's name given as a grid.
    pub fn likely_mistakes(&self, rules: &Rules) -> Vec<&'static str> {
        let mistake = |input: &Input| {
            let set = self.set.iter().find(|(name, _)| *name == input.name).map(|(_, text)| text);
            match (set.or(self.input.as_ref())?, &input.type_.cells[0]) {
                (text, Cell::Word)
                    if text.contains(',')
                        && !text.contains(['[', '(', '"'])
                        && input.type_.lines_of.is_none()
                        && rules.rewrites.is_empty() =>
                {
                    Some("a comma is part of a word; only white space ends one")
                }
                (text, Cell::Grid(_)) if text.contains("\\n") => {
                    Some("`\\n` is two cells here; give several rows with `--input-file`")
                }
                (text, Cell::Word)
                    if !text.contains(['"', '\''])
                        && !text.contains(", ")
                        && text.starts_with('[')
                        && text.ends_with(']') =>
                {
                    Some("brackets are part of a word; a list of words needs only white space")
                }
                (text, Cell::Grid(_)) if Path::new(text).is_file() => {
                    Some("a file's name is taken as the grid; to read the file, give `--input-file`")
                }
                (text, Cell::Word | Cell::Line | Cell::Lines) if Path::new(text).is_file() => {
                    Some("a file's name is taken as the input's text; to read the file, give `--input-file`")
                }
                _ => None,
            }
        };
        rules.inputs.iter().filter_map(mistake).unique().collect()
    }

    fn missing_input_error(&self, rules: &Rules, given: &Given) -> Diagnostic {
        let mut error = Diagnostic::new("this puzzle needs input");
        for input in given.unnamed(rules) {
            let optional = if input.fallback(given.wants_sample).is_some() { " (optional)" } else { "" };
            let about = input.about.as_ref().map_or(String::new(), |about| format!(", {about}"));
            error = error.note(format!("{}: {}{optional}{about}", input.name, rules.quote(input.type_.span)));
        }
        let examples = rules.examples.iter().filter_map(|example| example.input.as_ref());
        let example = examples.map(|input| input.value.0.trim()).find(|text| text.len() < 200);
        error.help(format!(
            "for example: puzzlerun {} --input \"{}\"",
            self.file.display(),
            example.unwrap_or("...")
        ))
    }
}

/// Notes that `--after` begins from the file's sample or defaults. A user who lists moves has a start state in mind,
/// and the file's may be a different one, such as a sample scramble.
pub fn note_defaults(rules: &Rules, given: &Given) {
    let inputs = given.unnamed(rules).collect_vec();
    if given.text.as_ref().is_none_or(is_blank) && !inputs.is_empty() {
        let noun = match inputs.len() {
            _ if given.uses_sample(rules) && inputs.iter().any(|input| input.sample.is_some()) => "sample",
            1 => "default",
            _ => "defaults",
        };
        let names = listed(inputs);
        console::note(&format!("`--after` begins from the {noun} of {names}; `--input` gives another start"));
    }
}

/// Splits the first case's inputs into those read from the text and those that fall back to the file's values. If that
/// case cannot be read, both lists are empty, and the command reports the error later.
fn split_inputs<'r>(
    rules: &'r Arc<Rules>,
    given: &Given,
    limits: &Limits,
) -> (Vec<&'r Input>, Vec<&'r Input>) {
    if given.text.is_none() {
        return (Vec::new(), given.unnamed(rules).collect());
    }
    let has_optional = given.unnamed(rules).any(|input| input.default.is_some());
    let first = has_optional.then(|| Reader::new(rules, given, limits).next()?.ok()).flatten();
    let Some(case) = first else { return Default::default() };
    let is_left_out =
        |input: &Input| case.defaulted.iter().any(|&index| rules.inputs[index].name == input.name);
    given.unnamed(rules).partition(|input| !is_left_out(input))
}

/// Whether an input holds many values, as a board, a stack or a list does.
fn is_board(input: &Input) -> bool {
    !input.type_.dimensions.is_empty() || matches!(input.type_.cells[0], Cell::Grid(_) | Cell::Lines)
}

/// Whether some inputs are not given by `--set`, and `--sample` could supply all of those.
fn can_run_sample(rules: &Rules, given: &Given) -> bool {
    given.unnamed(rules).next().is_some() && given.unnamed(rules).all(|input| input.fallback(true).is_some())
}

fn empty_input_error(source: &Source) -> Diagnostic {
    Diagnostic::new(format!("{} is empty", source.name))
        .help("give the puzzle's input, or run its own sample with `--sample`")
}

fn listed<'r>(inputs: impl IntoIterator<Item = &'r Input>) -> String {
    inputs.into_iter().map(|input| format!("`{}`", input.name)).join(", ")
}

fn is_blank(source: &Source) -> bool {
    source.text.trim().is_empty()
}
