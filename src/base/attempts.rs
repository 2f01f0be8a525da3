//! Remembers the result of a derivation that is tried again with more work each time that it runs short.

use std::sync::{Arc, Mutex};

use super::limits::{Run, lock};

/// The latest attempt: its result or the obstacle `O` that it met, and the work that it was given.
pub struct Attempts<T, O>(Mutex<Option<Attempt<T, O>>>);

type Attempt<T, O> = (Result<Arc<T>, O>, u64);

/// An obstacle to a derivation.
pub trait Retry: Clone {
    /// Whether more work might overcome it.
    fn is_lack_of_work(&self) -> bool;
}

impl<T, O> Default for Attempts<T, O> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T, O: Retry> Attempts<T, O> {
    /// The latest result. `derive` is run first if there is none, or if that one ran short with less than this `work`.
    pub fn get_or_try(
        &self,
        work: u64,
        derive: impl FnOnce() -> Run<Result<T, O>>,
    ) -> Run<Result<Arc<T>, O>> {
        let mut latest = lock(&self.0);
        latest.take_if(|(result, given)| result.as_ref().is_err_and(O::is_lack_of_work) && *given < work);
        if let Some((result, _)) = &*latest {
            return Ok(result.clone());
        }
        let result = derive()?.map(Arc::new);
        Ok(latest.insert((result, work)).0.clone())
    }

    /// Whether the latest attempt succeeded, or might have with more work.
    pub fn is_promising(&self) -> bool {
        lock(&self.0).as_ref().is_some_and(|(result, _)| result.as_ref().err().is_none_or(O::is_lack_of_work))
    }
}
