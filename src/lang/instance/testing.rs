//! An instance from the text of a file, for the tests of the modules that stand on it.

use std::sync::Arc;

use super::Instance;
use crate::base::diagnostic::Source;
use crate::base::limits::{Limits, with_stack};
use crate::lang::input::{Given, Reader};
use crate::lang::typing::{self, Extras};

/// Runs `test` on the case that a file's defaults make.
pub fn with_instance<T>(file: &str, test: impl FnOnce(&Instance) -> T) -> T {
    let rules = Arc::new(typing::load(Source::new("test.toml", file), &Extras::default()).unwrap());
    let (given, limits) = (Given::text("input", ""), Limits::default());
    let case = Reader::new(&rules, &given, &limits).next().unwrap().unwrap();
    with_stack(|| test(&Instance::new(&case, &limits).unwrap()))
}
