//! The work folder of external searches, and the naming scheme that says which files belong to which search.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::SearchRequest;
use super::storage::failure;
use crate::base::diagnostic::Diagnostic;

/// A work folder that this process has to itself.
pub struct WorkFolder {
    pub path: PathBuf,
    /// A checksum of the job that the folder belongs to. Each file records it.
    pub stamp: u64,
    pub unmarked: UnmarkedFiles,
    /// Receives a notice for the user when a search resumes from the folder's files, or cannot use them.
    pub tell: fn(&str),
    /// The lock file, which keeps other processes out for as long as it is open.
    pub _lock: Option<File>,
}

/// Whether a search uses symmetry, if its file names do not say. A search that differs from this default has
/// `with-symmetry` or `no-symmetry` in its file names. The defaults are the behaviour of release 0.2, which marked no
/// names.
#[derive(Clone, Copy)]
pub struct UnmarkedFiles {
    pub solve_is_symmetric: bool,
    /// `None` if release 0.2 gave the same file names to counts with and without symmetry. That release would even
    /// resume one kind of count from a layer of the other, so such a file may mix both, and no search may use it.
    pub count_is_symmetric: Option<bool>,
}

impl WorkFolder {
    /// The names of the files in a folder, omitting any that are not valid Unicode.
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

    /// The prefix of the names of a search's files. The depth of a layer follows the prefix.
    pub(super) fn prefix(&self, request: SearchRequest) -> String {
        let mark = match request.is_symmetric {
            is_symmetric if self.is_unmarked_symmetric(request) == Some(is_symmetric) => "",
            true => "with-symmetry-",
            false => "no-symmetry-",
        };
        unmarked_prefix(request) + mark
    }

    /// Tells the user if a search that starts from scratch has files from release 0.2 that it cannot use.
    pub(super) fn report_ambiguous_files(&self, request: SearchRequest) -> Result<(), Diagnostic> {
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
