//! Where a puzzle's input comes from, and notes where that may not be what was meant.
//!
//! The file and the command line alone decide whether standard input is read, and it is then read to its end. So no
//! answer depends on how fast a writer is. Data on a standard input that is not read is refused, if an input that it
//! might have been meant for is left to the file's own value.

use std::io::IsTerminal;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;

use super::options::{Needs, Target};
use super::stdin::Stream;
use super::{console, files};
use crate::base::diagnostic::{Diagnostic, Source};
use crate::base::limits::{Limits, Run};
use crate::lang::input::{Given, Reader};
use crate::lang::typing::rules::{Cases, Cell, Input, Rules, Stdin};

/// How long a pipe that will not be read has to show data, since its writer may have started at the same moment.
const GRACE: Duration = Duration::from_millis(100);

impl Target {
    /// What the inputs that are not given by name are read from. With nothing, they take their samples or defaults.
    pub fn text(&self, rules: &Rules, given: &Given, needs: &Needs, limits: &Limits) -> Run<Option<Source>> {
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
            return if self.sample { Ok(None) } else { Err(empty(&source).into()) };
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
            return Ok(Some(source.ok_or_else(|| self.no_input(rules, given))?));
        }
        let uses_sample = given.uses_sample(rules);
        let is_wanted = match rules.stdin {
            _ if self.sample || !can_run_sample(rules, given) => false,
            _ if given.unnamed(rules).any(|input| input.fallback(uses_sample).is_none()) => true,
            Some(Stdin::Always) => true,
            Some(Stdin::UnlessSet) => given.named.is_empty(),
            Some(Stdin::Never) | None => false,
        };
        if !is_wanted || !is_available || Stream::of_stdin().is_none() {
            return Ok(None);
        }
        let awaited = format!(
            "waiting for {} on standard input; `--sample` runs the puzzle's own sample instead",
            listed(given.unnamed(rules))
        );
        let source = files::await_stdin(&awaited, limits)?;
        if is_blank(&source) { Err(empty(&source).into()) } else { Ok(Some(source)) }
    }

    /// Refuses data on a standard input that has not been read, if an input is left to the file's own value.
    pub fn refuse_unread_stdin(
        &self,
        rules: &Arc<Rules>,
        given: &Given,
        needs: &Needs,
        limits: &Limits,
    ) -> Result<(), Diagnostic> {
        let has_read = given.text.is_some() && self.input.is_none();
        let is_settled = has_read || self.sample || needs.takes_stdin;
        let Some(stream) = Stream::of_stdin().filter(|_| !is_settled) else { return Ok(()) };
        let (read, left_out) = split_inputs(rules, given, limits);
        // A loop that pipes whole boards to `--input` shares its pipe with this program, and leaves out only options.
        let has_board = read.iter().any(|input| is_board(input));
        if left_out.is_empty() || stream == Stream::Pipe && has_board {
            return Ok(());
        }
        let left_out = listed(left_out);
        let grace = limits.time_left().map_or(GRACE, |left| GRACE.min(left / 2));
        if rules.stdin == Some(Stdin::Never) || !stream.has_data(grace) {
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

    /// Notes on what was typed as an input, where text would be taken as it is but was hardly meant so.
    pub fn doubts(&self, rules: &Rules) -> Vec<&'static str> {
        let doubt = |input: &Input| {
            let set = self.set.iter().find(|(name, _)| *name == input.name).map(|(_, text)| text);
            match (set.or(self.input.as_ref())?, &input.type_.cells[0]) {
                (text, Cell::Word) if text.contains(',') => {
                    Some("a comma is part of a word; only white space ends one")
                }
                (text, Cell::Grid(_)) if text.contains("\\n") => {
                    Some("`\\n` is two cells here; give several rows with `--input-file`")
                }
                (text, Cell::Word) if text.starts_with('[') && text.ends_with(']') => {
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
        rules.inputs.iter().filter_map(doubt).unique().collect()
    }

    fn no_input(&self, rules: &Rules, given: &Given) -> Diagnostic {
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

/// Whoever lists moves has a start in mind, and the file's own may be another, such as a sample scramble.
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

/// The inputs that the text gives to the first case, and those that it leaves to the file. If that case cannot be
/// read there are none of either, and its error is for the command to report.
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

/// Whether some inputs are left for a text to give, and `--sample` would give them all.
fn can_run_sample(rules: &Rules, given: &Given) -> bool {
    given.unnamed(rules).next().is_some() && given.unnamed(rules).all(|input| input.fallback(true).is_some())
}

fn empty(source: &Source) -> Diagnostic {
    Diagnostic::new(format!("{} is empty", source.name))
        .help("give the puzzle's input, or run its own sample with `--sample`")
}

fn listed<'r>(inputs: impl IntoIterator<Item = &'r Input>) -> String {
    inputs.into_iter().map(|input| format!("`{}`", input.name)).join(", ")
}

fn is_blank(source: &Source) -> bool {
    source.text.trim().is_empty()
}
