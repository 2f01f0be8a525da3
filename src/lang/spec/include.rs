//! The `include` key, by which a puzzle file takes its inputs and definitions from another, and the shipped files that
//! it can name.

use std::path::Path;

use include_dir::{Dir, File, include_dir};

use super::{Spec, Text};
use crate::base::diagnostic::{Diagnostic, Source};

static PUZZLES: Dir = include_dir!("$CARGO_MANIFEST_DIR/puzzles");

/// A puzzle file that is built into the program.
pub struct Shipped {
    /// The name by which the user runs or includes the file.
    pub name: &'static str,
    /// The file's path under `puzzles/`.
    pub path: &'static Path,
    pub text: &'static str,
}

impl Shipped {
    pub fn source(&self) -> Source {
        Source::new(&format!("{}.toml", self.name), self.text)
    }
}

/// All the shipped files: those at the top of `puzzles/` first, and then those of each subfolder.
pub fn shipped() -> impl Iterator<Item = Shipped> {
    let files = PUZZLES.files().chain(PUZZLES.dirs().flat_map(Dir::files));
    files.filter_map(|file: &'static File| {
        let name = file.path().file_name()?.to_str()?.strip_suffix(".toml")?;
        Some(Shipped { name, path: file.path(), text: file.contents_utf8()? })
    })
}

/// A file that a puzzle includes.
#[derive(Clone, Debug)]
pub struct Included {
    /// What `include` calls the file.
    pub name: String,
    pub source: Source,
}

/// Whether `include` names a file beside the puzzle's own. A path is not allowed, as a page shows the text of what its
/// puzzle includes, and a puzzle from someone else should not be able to reach any other file.
pub fn is_file_beside(name: &str) -> bool {
    name.ends_with(".toml") && !name.contains(['/', '\\', ':'])
}

impl Spec {
    /// Parses `file` and the chain of files that it includes, which are taken from `supplied` or else are shipped. Each
    /// included file is appended to `found`, with its spans after those of the file before it.
    pub fn parse_with_included(
        file: &Source,
        supplied: &[Included],
        found: &mut Vec<Included>,
    ) -> Result<Self, Diagnostic> {
        let mut spec = Self::parse(file)?;
        while let Some(name) = spec.include.take() {
            if found.iter().any(|included| included.name == name.value) {
                return Err(Diagnostic::at(name.span, format!("`{}` includes itself", name.value)));
            }
            let base = found.last().map_or(file, |included| &included.source).end() + 1;
            let source = Source { base, ..find(&name, supplied)? };
            found.push(Included { name: name.value, source });
            spec.take_reading_from(Self::parse(&found[found.len() - 1].source)?);
        }
        Ok(spec)
    }

    /// Adds what another file says about reading input. Its inputs, rules and checks come before this file's own.
    fn take_reading_from(&mut self, mut other: Self) {
        self.include = other.include;
        self.cases = self.cases.take().or(other.cases);
        self.stdin = self.stdin.or(other.stdin);
        self.ignore = self.ignore.take().or(other.ignore);
        self.included_accepts.splice(0..0, other.accept);
        self.rewrites.splice(0..0, other.rewrites);
        other.input.append(&mut self.input);
        other.enums.append(&mut self.enums);
        other.define.append(&mut self.define);
        (self.input, self.enums, self.define) = (other.input, other.enums, other.define);
    }
}

fn find(name: &Text, supplied: &[Included]) -> Result<Source, Diagnostic> {
    if name.value.contains(['/', '\\']) {
        let error = Diagnostic::at(name.span, "`include` takes no path");
        return Err(error.help("put the file in the same folder as this one, and give only its name"));
    }
    let given =
        supplied.iter().find(|included| included.name == name.value).map(|included| included.source.clone());
    given.or_else(|| shipped().find(|file| file.name == name.value).map(|file| file.source())).ok_or_else(|| {
        let error = Diagnostic::at(name.span, format!("there is no file `{}` to include", name.value))
            .help("give a name from `puzzlerun list`, or that of a `.toml` file in the same folder as this one");
        if name.value.ends_with(".toml") { error } else { error.suggest(&name.value, shipped().map(|file| file.name)) }
    })
}
