//! Where a puzzle's input comes from, and notes where that may not be what was meant.

use std::io::IsTerminal;
use std::path::Path;

use itertools::Itertools;

use super::options::{Needs, Target};
use super::{console, files};
use crate::diagnostic::{Diagnostic, Source};
use crate::input::Given;
use crate::limits::{Limits, Run};
use crate::typing::rules::{Cases, Cell, Input, Rules};

impl Target {
    /// What the inputs that are not given by name are read from. With nothing, they take their defaults.
    pub fn text(&self, rules: &Rules, given: &Given, needs: &Needs, limits: &Limits) -> Run<Option<Source>> {
        match (&self.input, &self.input_file) {
            (Some(text), _) => Ok(Given::text("--input", text).text),
            (_, Some(path)) if needs.takes_stdin && path == Path::new("-") => {
                Err(Diagnostic::new("standard input cannot hold both the input and the moves")
                    .help("give the input with `--input`, or in a file")
                    .into())
            }
            (_, Some(path)) => {
                let source = files::read_input(path, limits)?;
                if is_blank(&source) && rules.reads_stdin && given.unnamed(rules).next().is_some() {
                    return Err(Diagnostic::new(format!("{} is empty", source.name))
                        .help("to solve the puzzle's own sample, leave out `--input-file`")
                        .into());
                }
                if is_blank(&source) {
                    console::note(&format!("{} is empty", source.name));
                }
                Ok(Some(source))
            }
            _ if given.unnamed(rules).all(|input| input.default.is_some()) => {
                let has_use = given.unnamed(rules).next().is_some() && !needs.takes_stdin;
                if has_use && rules.reads_stdin && !std::io::stdin().is_terminal() {
                    return Ok(files::read_offered_input(limits)?.filter(|source| !is_blank(source)));
                }
                if has_use && is_stdin_redirected() {
                    console::note(
                        "using the inputs' defaults; to read standard input, give `--input-file -`",
                    );
                }
                Ok(None)
            }
            _ if needs.takes_stdin || std::io::stdin().is_terminal() => {
                Err(self.no_input(rules, given).into())
            }
            _ => match files::read_input(Path::new("-"), limits)? {
                source if is_blank(&source) && !matches!(rules.cases, Cases::Until(_)) => {
                    Err(self.no_input(rules, given).into())
                }
                source => Ok(Some(source)),
            },
        }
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
            let optional = if input.default.is_some() { " (optional)" } else { "" };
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

/// Whoever lists moves has a start in mind, and a default may be another, such as a sample scramble.
pub fn note_defaults(rules: &Rules, given: &Given) {
    let names = given.unnamed(rules).map(|input| format!("`{}`", input.name)).collect_vec();
    if given.text.as_ref().is_none_or(is_blank) && !names.is_empty() {
        let (noun, names) = (if names.len() == 1 { "default" } else { "defaults" }, names.join(", "));
        console::note(&format!("`--after` begins from the {noun} of {names}; `--input` gives another start"));
    }
}

fn is_blank(source: &Source) -> bool {
    source.text.trim().is_empty()
}

/// Whether standard input is a pipe or a file, and so probably holds something meant for this program.
fn is_stdin_redirected() -> bool {
    #[cfg(unix)]
    if let Ok(metadata) = std::fs::metadata("/dev/stdin") {
        return metadata.is_file() || std::os::unix::fs::FileTypeExt::is_fifo(&metadata.file_type());
    }
    !std::io::stdin().is_terminal()
}
