//! A work folder as the searches see it, and which of its files belong to which search.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::SearchRequest;
use super::volume::failure;
use crate::base::diagnostic::Diagnostic;

/// A work folder that this process has to itself.
pub struct Folder {
    pub path: PathBuf,
    /// The checksum of what the folder is for.
    pub stamp: u64,
    pub unmarked: UnmarkedFiles,
    /// Is told when a search goes on from what the folder holds, or cannot.
    pub tell: fn(&str),
    /// Keeps other processes out while it is open.
    pub _lock: Option<File>,
}

/// Whether the searches whose file names do not mention symmetry use it. A search that differs from this has
/// `with-symmetry` or `no-symmetry` in its names. Release 0.2 marked no names, so this is what it did.
#[derive(Clone, Copy)]
pub struct UnmarkedFiles {
    pub solve_is_symmetric: bool,
    /// `None` where release 0.2 gave both kinds of count the same names. It would even go on with one kind from a
    /// layer of the other, so the records in such a file do not show which kind it is, and no search may use it.
    pub count_is_symmetric: Option<bool>,
}

impl Folder {
    /// The names of the files in a folder, as far as they are text.
    pub(super) fn names(path: &Path) -> Result<Vec<String>, Diagnostic> {
        let entries = fs::read_dir(path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let entries = entries.map_err(|error| failure("read", path, &error))?;
        Ok(entries.into_iter().filter_map(|entry| entry.file_name().into_string().ok()).collect())
    }

    /// Whether a folder holds the files of any search.
    pub fn has_states(path: &Path) -> Result<bool, Diagnostic> {
        let is_of_search =
            |name: &String| name.starts_with("case") && (name.ends_with(".layer") || name.ends_with(".keys"));
        Ok(Self::names(path)?.iter().any(is_of_search))
    }

    /// How the names of a search's files begin. The depth of a layer comes next.
    pub(super) fn prefix(&self, request: SearchRequest) -> String {
        let mark = match request.is_symmetric {
            is_symmetric if self.is_unmarked_symmetric(request) == Some(is_symmetric) => "",
            true => "with-symmetry-",
            false => "no-symmetry-",
        };
        unmarked_prefix(request) + mark
    }

    /// Says so if a search that begins from nothing has files of release 0.2 that it cannot use.
    pub(super) fn tell_of_ambiguous_files(&self, request: SearchRequest) -> Result<(), Diagnostic> {
        let prefix = unmarked_prefix(request);
        let is_unmarked = |name: &String| {
            name.strip_prefix(&prefix).is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
        };
        if self.is_unmarked_symmetric(request).is_none() && Self::names(&self.path)?.iter().any(is_unmarked) {
            (self.tell)(&format!(
                "counting from the start, as release 0.2 did not record whether its count in {} uses `[symmetry]`",
                self.path.display()
            ));
        }
        Ok(())
    }

    fn is_unmarked_symmetric(&self, request: SearchRequest) -> Option<bool> {
        if request.seeks_goal {
            Some(self.unmarked.solve_is_symmetric)
        } else {
            self.unmarked.count_is_symmetric
        }
    }
}

fn unmarked_prefix(request: SearchRequest) -> String {
    format!("case{}-{}-", request.case, if request.seeks_goal { "solve" } else { "count" })
}
