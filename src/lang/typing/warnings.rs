//! Warnings about a file that is valid, but probably not what its author meant.

use itertools::Itertools;

use super::Loader;
use super::scope::{Checker, Global};
use crate::base::diagnostic::{Diagnostic, Span};

impl Loader<'_> {
    pub(super) fn warnings(&self) -> Vec<Diagnostic> {
        self.unused_names().into_iter().chain(self.doubtful_xors()).collect()
    }

    fn doubtful_xors(&self) -> impl Iterator<Item = Diagnostic> {
        self.checker.doubtful_xors.iter().sorted_by_key(|span| span.start).map(|&span| {
            Diagnostic::at(span, "`^` is exclusive or, and not a power")
                .help("write `**` for a power; if exclusive or is meant, write the number in hexadecimal, as in `n ^ 0x2`")
                .warning()
        })
    }

    fn unused_names(&self) -> Vec<Diagnostic> {
        let Checker { expected, used, globals, .. } = &self.checker;
        // A file that only reads input is there for others to include, and those need not use all that it has.
        let rules = &self.checker.rules;
        let is_format = rules.variables.is_empty() && rules.moves.is_empty() && rules.goal.is_none();
        let is_own = |span: &Span| !is_format && span.start as usize <= self.own_end;
        let unused = expected
            .iter()
            .filter(|(span, name)| is_own(span) && !used.contains(span) && !name.starts_with('_'));
        let warn = |(span, name): (&Span, &String)| {
            let help = match globals.get(name) {
                Some((Global::Variable(..), declared)) if declared != span => {
                    "this only hides the state variable; assign that without `let`".into()
                }
                _ => format!("remove it, or call it `_{name}` if it must stay"),
            };
            Diagnostic::at(*span, format!("`{name}` is never used")).help(help).warning()
        };
        unused.sorted_by_key(|(span, _)| span.start).map(warn).collect()
    }
}
